// This file tells how much of the mapped code a simulation put to the test. In a loop each operation that decides counts.
// The code around loops is copied from block to block and holds tests that the compiler has added, so there
// only the conditions that the source spells out count, and each once for all its copies.

package driver

import (
	"cmp"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/opgraph"
	"cgramap/sim"
)

// Condition is a branch, select or predicate on the array, with the ways that it went.
type Condition struct {
	Loop, Node, Opcode string
	File               string // of a C kernel
	Line               int
	WasTrue, WasFalse  bool
}

// conditions returns those of each loop and then those around the loops, each group in the order of its lines.
func (p *Program) conditions(device backend.Device) (all []Condition) {
	kernel, isC := p.Kernel.(*C)
	var around []Condition
	var isWritten map[int]bool
	known := map[sourceTest]copyOf{}
	for i := range p.Blocks {
		b, decisions := &p.Blocks[i], device.Decisions(i)
		switch {
		case len(decisions) == 0:
		case b.IsLoop:
			all = append(all, inOrder(indexBlock(b).loopConditions(decisions))...)
		case isC && !b.IsCold:
			if isWritten == nil {
				isWritten = kernel.Written.LinesOfConditions()
			}
			around = indexBlock(b).mergeCopies(around, known, decisions, isWritten)
		}
	}
	all = append(all, inOrder(around)...)
	for i := range all {
		if c := &all[i]; !isC {
			c.Line = 0
		} else if !c.WasTrue || !c.WasFalse {
			c.File = kernel.Written.FileOfCondition(fileOf(c.Loop), c.Line)
		}
	}
	return all
}

func inOrder(conditions []Condition) []Condition {
	slices.SortStableFunc(conditions, func(x, y Condition) int { return cmp.Or(x.Line-y.Line, strings.Compare(x.Node, y.Node)) })
	return conditions
}

func (x *blockIndex) loopConditions(decisions []sim.Decision) (all []Condition) {
	for _, d := range decisions {
		if _, isOfGraph := x.ids[x.placed[d.At].Name]; isOfGraph && !x.isCountedElsewhere(d) { // a back end may add tests of its own
			all = append(all, x.condition(d))
		}
	}
	return all
}

// sourceTest stands for a condition of the source: the nth test of its kind on a line. A comparison and its opposite are of one kind.
type sourceTest struct {
	line, nth int
	kind      opgraph.Opcode
}

// copyOf is the first copy of a sourceTest: its place in a list of conditions, and the opcode that it tests with.
type copyOf struct {
	index int
	op    opgraph.Opcode
}

// mergeCopies adds a straight block's decisions to the conditions of the blocks before it.
func (x *blockIndex) mergeCopies(all []Condition, known map[sourceTest]copyOf, decisions []sim.Decision, isWritten map[int]bool) []Condition {
	type tested struct {
		Condition
		id opgraph.NodeID
		op opgraph.Opcode
	}
	var own []tested
	for _, d := range decisions {
		if id, op, isTest := x.testOf(d); isTest && isWritten[x.lineOf(x.placed[d.At])] {
			own = append(own, tested{x.condition(d), id, op})
		}
	}
	slices.SortStableFunc(own, func(a, b tested) int { return cmp.Compare(a.id, b.id) })
	seen := map[sourceTest][]opgraph.NodeID{}
	for _, t := range own {
		key := sourceTest{line: t.Line, kind: t.op}
		if opposite, _, exists := t.op.Opposite(); exists {
			key.kind = min(t.op, opposite)
		}
		if !slices.ContainsFunc(seen[key], func(id opgraph.NodeID) bool { return x.areOneTest(id, t.id) }) {
			seen[key] = append(seen[key], t.id)
		}
		key.nth = slices.IndexFunc(seen[key], func(id opgraph.NodeID) bool { return x.areOneTest(id, t.id) })
		first, isKnown := known[key]
		if !isKnown {
			known[key], all = copyOf{len(all), t.op}, append(all, t.Condition)
			continue
		}
		if first.op != t.op {
			t.WasTrue, t.WasFalse = t.WasFalse, t.WasTrue
		}
		c := &all[first.index]
		c.WasTrue, c.WasFalse = c.WasTrue || t.WasTrue, c.WasFalse || t.WasFalse
	}
	return all
}

// testOf returns the node whose outcome a decision follows, and that node's test. It reports false for a condition
// that only joins others, which count themselves.
func (x *blockIndex) testOf(d sim.Decision) (id opgraph.NodeID, op opgraph.Opcode, isTest bool) {
	id, isKnown := x.ids[x.placed[d.At].Name]
	if !isKnown {
		return id, d.Op, false
	}
	n := &x.Graph.Nodes[id]
	at, hasCondition := n.ConditionOperand()
	if !hasCondition || n.Op != d.Op {
		return id, d.Op, true
	}
	id = n.Args[at].Node
	return id, x.Graph.Nodes[id].Op, x.Graph.Nodes[id].Op.IsComparison()
}

// areOneTest reports whether two nodes are the same, or opposite comparisons of the same values.
func (x *blockIndex) areOneTest(a, b opgraph.NodeID) bool {
	one, other := &x.Graph.Nodes[a], &x.Graph.Nodes[b]
	opposite, swapped, exists := one.Op.Opposite()
	if !exists || other.Op != opposite {
		return a == b
	}
	first, second := other.Args[0].Node, other.Args[1].Node
	if swapped {
		first, second = second, first
	}
	return one.Args[0].Node == first && one.Args[1].Node == second
}

func (x *blockIndex) condition(d sim.Decision) Condition {
	node := x.placed[d.At]
	return Condition{Loop: x.Name, Node: node.Name, Opcode: d.Op.String(), Line: x.lineOf(node), WasTrue: d.WasTrue, WasFalse: d.WasFalse}
}

// blockIndex leads from a block's slots to its nodes.
type blockIndex struct {
	*Block
	placed  map[arch.Slot]Node
	ids     map[string]opgraph.NodeID
	lines   map[string]int // a saved graph has none, but its placement has
	decides []bool         // by node: some node reads it as its condition
	isData  []bool         // by node: some node reads it as anything else
}

func indexBlock(b *Block) *blockIndex {
	g := b.Graph
	index := &blockIndex{b, map[arch.Slot]Node{}, map[string]opgraph.NodeID{}, map[string]int{}, make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes))}
	for _, n := range b.Nodes {
		index.placed[n.Slot], index.lines[n.Name] = n, n.Line
	}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		index.ids[n.Name] = opgraph.NodeID(id)
		condition, hasCondition := n.ConditionOperand()
		for i, arg := range n.Args {
			if hasCondition && i == condition {
				index.decides[arg.Node] = true
			} else {
				index.isData[arg.Node] = true
			}
		}
	}
	return index
}

// isCountedElsewhere reports whether a decision is a comparison that serves only as the condition of other decisions.
func (x *blockIndex) isCountedElsewhere(d sim.Decision) bool {
	id, known := x.ids[x.placed[d.At].Name]
	return known && d.Op.IsComparison() && x.Graph.Nodes[id].Op == d.Op && x.decides[id] && !x.isData[id]
}

// lineOf returns the line of a node's comparison, which is where a reader looks for the condition, or else the node's own.
func (x *blockIndex) lineOf(placed Node) int {
	if id, known := x.ids[placed.Name]; known {
		n := &x.Graph.Nodes[id]
		if at, has := n.ConditionOperand(); has {
			if condition := &x.Graph.Nodes[n.Args[at].Node]; condition.Op.IsComparison() {
				return cmp.Or(x.lines[condition.Name], placed.Line)
			}
		}
	}
	return placed.Line
}
