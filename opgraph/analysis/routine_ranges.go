// The ranges of a routine's variables, by a forward data-flow analysis over its blocks. A branch on a comparison bounds the
// variables that take its operands. A range that keeps growing is widened to the next number that some comparison names.

package analysis

import (
	"maps"
	"math"
	"slices"

	"cgramap/opgraph"
)

// VariableRanges bounds variables, and the trip count. It lacks those that have no value yet.
type VariableRanges map[opgraph.VariableID]Range

func (vs VariableRanges) add(v opgraph.VariableID, r Range) {
	if before, has := vs[v]; has {
		r = r.union(before)
	}
	vs[v] = r
}

type routineRanges struct {
	*opgraph.Routine
	host       opgraph.Known
	atStart    []VariableRanges // by BlockID; nil until a path reaches it
	growths    []int
	thresholds []int64
	written    VariableRanges
}

// BoundRoutine returns what is known at the start of each block, given what is known of the launch, and all that each variable is given.
func BoundRoutine(r *opgraph.Routine, launch opgraph.Known) (byBlock []opgraph.Known, written VariableRanges) {
	f := &routineRanges{
		Routine: r, host: launch, atStart: make([]VariableRanges, len(r.Blocks)), growths: make([]int, len(r.Blocks)),
		thresholds: thresholdsOf(r), written: VariableRanges{},
	}
	f.atStart[0] = VariableRanges{opgraph.TripCount: {0, tripsOf(launch)}}
	if len(r.Blocks) > 1 { // its blocks set the count
		clear(f.atStart[0])
	}
	for pending := []opgraph.BlockID{0}; len(pending) > 0; {
		id := pending[0]
		pending = pending[1:]
		next, taken := f.after(id)
		for i, to := range [...]opgraph.BlockID{r.Blocks[id].Next, r.Blocks[id].Taken} {
			if to != opgraph.Leave && f.reach(to, [...]VariableRanges{next, taken}[i], to <= id) && !slices.Contains(pending, to) {
				pending = append(pending, to)
				slices.Sort(pending)
			}
		}
	}
	for id := range opgraph.BlockID(len(r.Blocks)) {
		byBlock = append(byBlock, f.known(id))
	}
	return byBlock, f.written
}

func thresholdsOf(r *opgraph.Routine) []int64 {
	all := []int64{math.MinInt64, math.MinInt32, math.MinInt16, -1, 0, math.MaxInt16, math.MaxUint16, math.MaxInt32, math.MaxInt64}
	for _, b := range r.Blocks {
		for _, n := range b.Graph.Nodes {
			for _, arg := range n.Args {
				if limit, isKnown := b.Graph.Literal(arg); isKnown && n.Op.IsComparison() && !b.IsLoop {
					all = append(all, int64(limit)-1, int64(limit), int64(limit)+1)
				}
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (f *routineRanges) known(id opgraph.BlockID) opgraph.Known {
	b, state := &f.Blocks[id], f.atStart[id]
	k := opgraph.Known{LiveIns: map[string]opgraph.Interval{}}
	if trips := state[opgraph.TripCount]; b.IsLoop && trips.Min >= 0 {
		k.MostTrips = min(trips.Max, mostTrips)
	}
	for name := range b.Graph.LiveIns() {
		if v, isVariable := b.Reads[name]; isVariable {
			if r, has := state[v]; has {
				k.LiveIns[name] = opgraph.Interval(r)
			}
		} else if r, has := f.host.LiveIns[name]; has {
			k.LiveIns[name] = r
		}
	}
	return k
}

// after returns the ranges on the way to a block's Next, and to its Taken.
func (f *routineRanges) after(id opgraph.BlockID) (next, taken VariableRanges) {
	b := &f.Blocks[id]
	order, _ := b.Graph.TopologicalOrder() // a routine's graphs have been verified
	bounds := FindBounds(b.Graph, order, f.known(id))
	next, taken = maps.Clone(f.atStart[id]), maps.Clone(f.atStart[id])
	var test *opgraph.Node
	for _, n := range b.Graph.Nodes {
		if v, isWrite := b.Writes[n.Name]; isWrite && v == opgraph.Condition {
			test = &b.Graph.Nodes[n.Args[0].Node]
		}
	}
	for _, n := range b.Graph.Nodes {
		v, isWrite := b.Writes[n.Name]
		if !isWrite || v == opgraph.Condition {
			continue
		}
		value := bounds.Of(n.Args[0])
		f.written.add(v, value.Wrapped(n.Type))
		next[v], taken[v] = bounds.where(test, false, n.Args[0]).Wrapped(n.Type), bounds.where(test, true, n.Args[0]).Wrapped(n.Type)
	}
	return next, taken
}

// where bounds an operand of a straight block, given the outcome of a test, which may be nil.
func (b Bounds) where(test *opgraph.Node, holds bool, arg opgraph.Operand) Range {
	r := b.Of(arg)
	if test == nil || !slices.Contains([]opgraph.Opcode{opgraph.Slt, opgraph.Sle, opgraph.Ult, opgraph.Ule}, test.Op) {
		return r
	}
	lesser, greater, isStrict := test.Args[0], test.Args[1], test.Op == opgraph.Slt || test.Op == opgraph.Ult
	if !holds {
		lesser, greater, isStrict = greater, lesser, !isStrict
	}
	t, low, high, gap := test.Op.ReadsAs(test.Type), b.Of(lesser), b.Of(greater), int64(0)
	if isStrict {
		gap = 1
	}
	switch both := low.union(high); {
	case !both.Fits(t) || !t.IsSigned() && both.Min < 0 || low.Min >= high.Max:
	case arg.Node == lesser.Node:
		r.Max = min(r.Max, high.Max-gap)
	case arg.Node == greater.Node:
		r.Min = max(r.Min, low.Min+gap)
	}
	return r
}

// reach reports whether a block's ranges have grown. Every cycle has an edge that goes back, so only those widen.
func (f *routineRanges) reach(id opgraph.BlockID, arriving VariableRanges, goesBack bool) (grew bool) {
	const patience = 64 // growths, after which a range passes over all thresholds
	state := f.atStart[id]
	if state == nil {
		f.atStart[id] = arriving
		return true
	}
	thresholds := f.thresholds
	if f.growths[id] > patience {
		thresholds = []int64{math.MinInt64, math.MaxInt64}
	}
	for v, r := range arriving {
		before, has := state[v]
		if has {
			r = r.union(before)
		}
		if has && goesBack && r.Max > before.Max {
			at, _ := slices.BinarySearch(thresholds, r.Max)
			r.Max = thresholds[at]
		}
		if at, isThere := slices.BinarySearch(thresholds, r.Min); has && goesBack && r.Min < before.Min && !isThere {
			r.Min = thresholds[at-1]
		}
		state[v], grew = r, grew || !has || r != before
	}
	if grew {
		f.growths[id]++
	}
	return grew
}
