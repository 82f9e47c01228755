// Package isel selects OpenEdgeCGRA's operations for a routine.
//
// Each block's graph becomes terms over 32-bit words (convert.go, memory.go), and each loop a block with variables and a branch (loop.go).
// The routine as a whole is then cleaned (flow.go), so that only the words that something reads are left. Last, terms become
// operations (select.go), and those that are known before the launch become the host's part (setup.go).
package isel

import (
	"cmp"
	"maps"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/frontend/region"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/opgraph"
)

// Selection is a routine in the chip's operations.
type Selection struct {
	place.Routine
	Sources      []opgraph.BlockID // by block: the one that it stands for, or next to which it was added
	Setup        *opgraph.Graph
	ScratchWords int
}

type routine struct {
	*terms
	blocks                []*block
	variables             map[opgraph.VariableID]value
	types                 map[opgraph.VariableID]opgraph.Type
	liveIns               map[string]opgraph.Type
	layouts               map[string]opgraph.Layout
	forms                 map[*term]linear
	freeReads, freeWrites int // pointers
	scratchWords          int
}

type block struct {
	source    *opgraph.Block // nil if the block was added
	id        opgraph.BlockID
	sets      map[*term]*term // the new values of variables
	accesses  []*access
	orders    []accessOrder
	needed    []*term // what it must compute, though nothing reads it
	condition *term   // nil, or what leads to taken if it is not 0; a loop's leads to the next iteration
	// These are nil where the routine ends.
	next, taken       *block
	predecessors      []*block // of a loop, without itself
	isRepeated        bool     // it may be entered several times in a launch
	leastTrips, trips int
}

func (b *block) isLoop() bool { return b.source != nil && b.source.IsLoop }

func (b *block) assigned() []*term { return slices.SortedFunc(maps.Keys(b.sets), (*term).Compare) }

func (b *block) successors() []*block {
	return slices.DeleteFunc(slices.Compact([]*block{b.next, b.taken}), func(s *block) bool { return s == nil })
}

func (b *block) rewrite(change func(*term) *term) {
	for _, a := range b.accesses {
		a.address, a.stored = change(a.address), change(a.stored)
	}
	for _, v := range b.assigned() {
		b.sets[v] = change(b.sets[v])
	}
	b.condition = change(b.condition)
}

// atEnd returns what a term over the variables after a block is in terms of those before it.
func (r *routine) atEnd(b *block, t *term) *term {
	return r.rewriter(func(t *term) *term { return b.sets[t] })(t)
}

// before returns a term's value at the end of each of a block's predecessors.
func (r *routine) before(b *block, t *term) (values []*term) {
	defer func(kept origin) { r.origin = kept }(r.origin)
	for _, p := range b.predecessors {
		values = append(values, r.atEnd(p, t))
	}
	return values
}

func (r *routine) newVariable(name string, t opgraph.Type) value {
	return r.ofType(pair{Low: r.variable(name, steady, anyWord.Wrapped(t)), High: r.variable(name+".high", steady, anyWord)}, t)
}

// Select fails only for an operation that the chip cannot run, with an [Unsupported].
func Select(source *region.Routine, chip openedge.Chip) (*Selection, error) {
	r := &routine{
		terms: &terms{known: map[termKey]*term{}}, variables: map[opgraph.VariableID]value{}, types: map[opgraph.VariableID]opgraph.Type{},
		liveIns: source.LiveIns, layouts: map[string]opgraph.Layout{}, forms: map[*term]linear{},
		freeReads: chip.Cols - 1, freeWrites: chip.Cols - 1, // one column is left for the inputs, and one for the results
	}
	for _, a := range source.Arrays {
		r.layouts[a.Name] = a.Layout()
	}
	r.variables[opgraph.TripCount] = r.newVariable("trips", opgraph.U32)
	for id, v := range source.Variables {
		r.variables[opgraph.VariableID(id)], r.types[opgraph.VariableID(id)] = r.newVariable(v.Name, v.Type), v.Type
	}
	r.addBlocks(source)
	order := slices.Clone(r.blocks) // a loop needs to know what the blocks before it set
	slices.SortStableFunc(order, func(a, b *block) int { return cmp.Compare(bit(a.isLoop()), bit(b.isLoop())) })
	for _, b := range order {
		if b.source == nil {
			continue
		}
		if err := r.convert(b); err != nil {
			return nil, err
		}
	}
	r.clean()
	return r.selectAll()
}

func bit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

// addBlocks sees that the routine starts with a straight block to which nothing leads, and that one follows each loop.
func (r *routine) addBlocks(source *region.Routine) {
	of := map[opgraph.BlockID]*block{}
	for id := range opgraph.BlockID(len(source.Blocks)) {
		of[id] = &block{source: &source.Blocks[id], id: id, sets: map[*term]*term{}}
		r.blocks = append(r.blocks, of[id])
	}
	for _, b := range r.blocks {
		b.next, b.taken = of[b.source.Next], of[b.source.Taken]
		if b.isLoop() && b.next == nil {
			b.next = &block{id: b.id, sets: map[*term]*term{}}
			b.taken, r.blocks = b.next, append(r.blocks, b.next)
		}
	}
	r.link()
	if first := r.blocks[0]; first.isLoop() || len(first.predecessors) > 0 {
		trips := r.word(r.liveIn(openedge.Trips, opgraph.U32))
		if source.Trips > 0 {
			trips = r.number(source.Trips)
		}
		entry := &block{sets: map[*term]*term{r.variables[opgraph.TripCount].Low: trips}, next: first, taken: first}
		r.blocks = slices.Insert(r.blocks, 0, entry)
		r.link()
	}
	for _, b := range r.blocks {
		b.isRepeated = reached(b.successors()...)[b]
	}
}

func reached(from ...*block) map[*block]bool {
	all := map[*block]bool{}
	for ; len(from) > 0; from = from[1:] {
		if !all[from[0]] {
			all[from[0]], from = true, append(from, from[0].successors()...)
		}
	}
	return all
}

// link drops the blocks that nothing reaches, and finds the predecessors of the others.
func (r *routine) link() {
	isReached := reached(r.blocks[0])
	r.blocks = slices.DeleteFunc(r.blocks, func(b *block) bool { b.predecessors = nil; return !isReached[b] })
	for _, b := range r.blocks {
		for _, s := range b.successors() {
			s.predecessors = append(s.predecessors, b)
		}
	}
}
