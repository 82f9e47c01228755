// This file tells how much of the mapped loops a simulation put to the test.

package cgramap

import (
	"cmp"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/sim"
)

// Coverage says which of the conditions on the array went both ways. Those of the host program are not among them.
type Coverage struct {
	Conditions int               `json:"conditions"`
	BothWays   int               `json:"both_ways"`
	Missed     []MissedCondition `json:"missed"`
	// GeneratedGlobals names a C kernel's globals whose values came from the seed.
	GeneratedGlobals []string `json:"generated_globals"`
}

// MissedCondition is a branch, select or predicate that did not go both ways. If it was neither true nor false, it never ran.
type MissedCondition struct {
	Loop     string `json:"loop"`
	Node     string `json:"node"`
	Opcode   string `json:"opcode"`
	File     string `json:"file,omitempty"` // of a C kernel
	Line     int    `json:"line,omitempty"`
	WasTrue  bool   `json:"was_true"`
	WasFalse bool   `json:"was_false"`
}

// addCoverage fills in the report's conditions from what the simulators saw.
func (a *array) addCoverage() {
	c := &a.report.Coverage
	c.Missed = []MissedCondition{}
	for i, s := range a.simulators {
		loop, before := &a.program.loops[i], len(c.Missed)
		decisions := s.Decisions()
		if len(decisions) == 0 {
			continue
		}
		index := indexLoop(loop, a.program.machine)
		for _, d := range decisions {
			if index.isCountedElsewhere(d) {
				continue
			}
			c.Conditions++
			if d.WasTrue && d.WasFalse {
				c.BothWays++
				continue
			}
			placed := index.placed[d.At]
			missed := MissedCondition{Loop: loop.Name, Node: placed.Name, Opcode: d.Op.String(), WasTrue: d.WasTrue, WasFalse: d.WasFalse}
			if source, isC := a.program.kernel.source.(*cSource); isC {
				missed.Line = index.lineOf(placed)
				missed.File = source.kernel.FileOfCondition(loop.Name[:max(strings.LastIndex(loop.Name, ":"), 0)], missed.Line)
			}
			c.Missed = append(c.Missed, missed)
		}
		slices.SortStableFunc(c.Missed[before:], func(x, y MissedCondition) int { return cmp.Or(x.Line-y.Line, strings.Compare(x.Node, y.Node)) })
	}
}

// loopIndex leads from a loop's slots to its nodes.
type loopIndex struct {
	graph   *opgraph.Graph
	placed  map[arch.Slot]Placement
	ids     map[string]opgraph.NodeID
	lines   map[string]int // a saved graph has none, but its placement has
	decides []bool         // by node: some node reads it as its condition
	isData  []bool         // by node: some node reads it as anything else
}

func indexLoop(loop *mappedLoop, m *Machine) *loopIndex {
	g := loop.Graph.Graph
	index := &loopIndex{g, map[arch.Slot]Placement{}, map[string]opgraph.NodeID{}, map[string]int{}, make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes))}
	units := map[string]arch.UnitID{}
	for id := range m.Units {
		units[m.Units[id].Name] = arch.UnitID(id)
	}
	for _, p := range loop.Placement {
		index.placed[arch.Slot{Unit: units[p.Unit], Context: p.Cycle % loop.II}], index.lines[p.Name] = p, p.Line
	}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		index.ids[n.Name] = opgraph.NodeID(id)
		for i, arg := range n.Args {
			if i == conditionOperand(n) {
				index.decides[arg.Node] = true
			} else {
				index.isData[arg.Node] = true
			}
		}
	}
	return index
}

// conditionOperand returns the number of the operand that decides a node, which the node may lack, or -1.
func conditionOperand(n *opgraph.Node) int {
	switch n.Op {
	case opgraph.Select, opgraph.Exit, opgraph.Br:
		return 0
	case opgraph.Load, opgraph.Store, opgraph.Output:
		_, most := n.Op.Arity()
		return most - 1
	}
	return -1
}

// isCountedElsewhere reports whether a decision is a comparison that serves only as the condition of other decisions.
func (x *loopIndex) isCountedElsewhere(d sim.Decision) bool {
	id, known := x.ids[x.placed[d.At].Name]
	return known && d.Op.IsComparison() && x.graph.Nodes[id].Op == d.Op && x.decides[id] && !x.isData[id]
}

// lineOf returns the line of a node's comparison, which is where a reader looks for the condition, or else the node's own.
func (x *loopIndex) lineOf(placed Placement) int {
	if id, known := x.ids[placed.Name]; known {
		n := &x.graph.Nodes[id]
		if at := conditionOperand(n); at >= 0 && at < len(n.Args) {
			if condition := &x.graph.Nodes[n.Args[at].Node]; condition.Op.IsComparison() {
				return cmp.Or(x.lines[condition.Name], placed.Line)
			}
		}
	}
	return placed.Line
}
