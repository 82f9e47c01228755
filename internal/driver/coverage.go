// This file tells how much of the mapped loops a simulation put to the test.

package driver

import (
	"cmp"
	"slices"
	"strings"

	"cgramap/arch"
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

// conditions returns a loop's decisions as a reader of its source knows them, in the order of their lines.
// Only one that missed a way gets a place in the source.
func (p *Program) conditions(loop *Block, decisions []sim.Decision) (all []Condition) {
	if len(decisions) == 0 {
		return nil
	}
	index := indexLoop(loop)
	for _, d := range decisions {
		if index.isCountedElsewhere(d) {
			continue
		}
		node := index.placed[d.At]
		c := Condition{Loop: loop.Name, Node: node.Name, Opcode: d.Op.String(), WasTrue: d.WasTrue, WasFalse: d.WasFalse}
		if kernel, isC := p.Kernel.(*C); isC && (!d.WasTrue || !d.WasFalse) {
			c.Line = index.lineOf(node)
			c.File = kernel.Written.FileOfCondition(loop.File(), c.Line)
		}
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(x, y Condition) int { return cmp.Or(x.Line-y.Line, strings.Compare(x.Node, y.Node)) })
	return all
}

// loopIndex leads from a loop's slots to its nodes.
type loopIndex struct {
	graph   *opgraph.Graph
	placed  map[arch.Slot]Node
	ids     map[string]opgraph.NodeID
	lines   map[string]int // a saved graph has none, but its placement has
	decides []bool         // by node: some node reads it as its condition
	isData  []bool         // by node: some node reads it as anything else
}

func indexLoop(loop *Block) *loopIndex {
	g := loop.Graph
	index := &loopIndex{g, map[arch.Slot]Node{}, map[string]opgraph.NodeID{}, map[string]int{}, make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes))}
	for _, n := range loop.Nodes {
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
func (x *loopIndex) isCountedElsewhere(d sim.Decision) bool {
	id, known := x.ids[x.placed[d.At].Name]
	return known && d.Op.IsComparison() && x.graph.Nodes[id].Op == d.Op && x.decides[id] && !x.isData[id]
}

// lineOf returns the line of a node's comparison, which is where a reader looks for the condition, or else the node's own.
func (x *loopIndex) lineOf(placed Node) int {
	if id, known := x.ids[placed.Name]; known {
		n := &x.graph.Nodes[id]
		if at, has := n.ConditionOperand(); has {
			if condition := &x.graph.Nodes[n.Args[at].Node]; condition.Op.IsComparison() {
				return cmp.Or(x.lines[condition.Name], placed.Line)
			}
		}
	}
	return placed.Line
}
