// This file chooses the bank in which each array starts. No schedule exists yet, so it keeps apart the accesses of
// iterations that are likely to overlap: two loads run in about the same stage, and a store runs a few stages after a load.

package banking

import (
	"cmp"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/region"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// mostStarts bounds the banks among which an array's start is chosen.
const mostStarts = 32

type layout struct {
	banks    opgraph.Banks
	choices  int
	isPacked map[string]bool
	free     []string
	words    map[string]int // that an element of a free array takes, and of which its start is a multiple
	pairs    []*pair
}

// pair is what two arrays cost, by how many words the first starts after the second, plus mostStarts.
// An array that the program places itself is "", and does not move.
type pair struct {
	first, second string
	costs         [2 * mostStarts]float64
}

func newLayout(routines []region.Routine, banks opgraph.Banks) *layout {
	l := &layout{banks: banks, choices: min(banks.Count, mostStarts), isPacked: map[string]bool{}, words: map[string]int{}}
	for _, r := range routines {
		for _, b := range r.Blocks {
			for _, n := range b.Graph.Nodes {
				l.isPacked[n.Array] = l.isPacked[n.Array] || n.Op.IsPackedAccess()
			}
		}
	}
	return l
}

// seat puts an array without an origin in the first bank, for now.
func (l *layout) seat(a *ir.Array, origin *opgraph.Samples) opgraph.Seat {
	seat := opgraph.Seat{Origin: cmp.Or(origin, analysis.Fixed(0)), Pitch: l.banks.WordBytes}
	if l.banks.IsScratchpad || l.isPacked[a.Name] && a.Scalar.Lanes() > 1 {
		seat.Pitch = a.Scalar.Size()
	}
	if origin == nil && !slices.Contains(l.free, a.Name) {
		l.free, l.words[a.Name] = append(l.free, a.Name), max(1, seat.Pitch/l.banks.WordBytes)
	}
	return seat
}

// weigh adds the costs of a block, whose routine runs so often.
func (l *layout) weigh(b *opgraph.Block, weight float64) {
	const likelyTrips, likelyStages, storeLag = 32, 4, 2
	c := analysis.FindClashes(b.Graph, typicalAccesses(b.Graph), b.Setting)
	if c == nil || b.IsCold {
		return
	}
	weight, stages := weight*b.Weight, int32(0)
	if b.IsLoop {
		weight, stages = weight*likelyTrips, likelyStages
	}
	stageOf := func(n *opgraph.Node) int32 {
		if b.IsLoop && n.Op.Stores() {
			return storeLag
		}
		return 0
	}
	for i := range c.Addresses {
		for j := range i {
			own, other := &b.Graph.Nodes[c.Addresses[i].Node], &b.Graph.Nodes[c.Addresses[j].Node]
			p := l.pairOf(own.Array, other.Array)
			for off := -stages; off <= stages && p != nil && c.DependsOnLayout(i, j); off++ {
				for words := 1 - l.choices; words < l.choices; words++ {
					share := c.IfMoved(i, j, stageOf(own)-stageOf(other)+off, int32(words*l.banks.WordBytes))
					p.costs[mostStarts+words] += weight * float64(share) / float64(1+off*off)
				}
			}
		}
	}
}

// typicalAccesses returns the first few loads and stores of each array. Those of an unrolled loop repeat their pattern.
func typicalAccesses(g *opgraph.Graph) (accesses []opgraph.NodeID) {
	const mostAlike = 4
	type kind struct {
		array string
		op    opgraph.Opcode
	}
	counts := map[kind]int{}
	for id, n := range g.Nodes {
		if k := (kind{n.Array, n.Op}); n.Op.Class() == opgraph.ClassMemory && counts[k] < mostAlike {
			accesses, counts[k] = append(accesses, opgraph.NodeID(id)), counts[k]+1
		}
	}
	return accesses
}

// pairOf returns nil if no choice moves one array against the other.
func (l *layout) pairOf(first, second string) *pair {
	if !slices.Contains(l.free, first) {
		first = ""
	}
	if !slices.Contains(l.free, second) {
		second = ""
	}
	if first == second {
		return nil
	}
	i := slices.IndexFunc(l.pairs, func(p *pair) bool { return p.first == first && p.second == second })
	if i < 0 {
		i, l.pairs = len(l.pairs), append(l.pairs, &pair{first: first, second: second})
	}
	return l.pairs[i]
}

// choose spreads the arrays evenly, and then gives one after another its cheapest bank.
func (l *layout) choose() Starts {
	const sweeps = 4
	starts := Starts{}
	for i, name := range l.free {
		starts[name] = i * l.choices / len(l.free) &^ (l.words[name] - 1)
	}
	costAt := func(name string, bank int) (cost float64) {
		for _, p := range l.pairs {
			switch name {
			case p.first:
				cost += p.costs[mostStarts+bank-starts[p.second]]
			case p.second:
				cost += p.costs[mostStarts+starts[p.first]-bank]
			}
		}
		return cost
	}
	for range sweeps {
		for _, name := range l.free {
			least := costAt(name, starts[name])
			for bank := 0; bank < l.choices; bank += l.words[name] {
				if cost := costAt(name, bank); cost < least {
					starts[name], least = bank, cost
				}
			}
		}
	}
	for name := range starts {
		starts[name] *= l.banks.WordBytes
	}
	return starts
}
