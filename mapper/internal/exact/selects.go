// Most arcs need no variable, since any predecessor that holds a value will do. This file has those that
// do: a write port may feed only one register, and combinational arcs must not close a loop, in which a value
// would be its own predecessor. Loops are banned by eliminating vertices (Rankooh and Rintanen, 2022).

package exact

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

type nodePair struct{ from, to fabric.Node }

type selectKey struct {
	nodePair
	slot int32
}

// combinational is the set of arcs without delay that lie on cycles of such arcs.
type combinational map[nodePair]bool

func findCombinational(f *fabric.Fabric) combinational {
	g := simple.NewDirectedGraph()
	for to, info := range f.Nodes {
		for _, arc := range info.In {
			if arc.Delay == 0 && int(arc.Node) != to {
				g.SetEdge(simple.Edge{F: simple.Node(arc.Node), T: simple.Node(to)})
			}
		}
	}
	component := make([]int, len(f.Nodes))
	for number, members := range topo.TarjanSCC(g) {
		for _, member := range members {
			component[member.ID()] = number
		}
	}
	arcs := combinational{}
	for to, info := range f.Nodes {
		for _, arc := range info.In {
			if arc.Delay == 0 && component[arc.Node] == component[to] {
				arcs[nodePair{arc.Node, fabric.Node(to)}] = true
			}
		}
	}
	return arcs
}

func (m *Model) isSelected(from, to fabric.Node) bool {
	return m.fabric.Nodes[from].OneReader || m.loops[nodePair{from, to}]
}

// selection returns the variable of an arc in the context in which it reads.
func (m *Model) selection(from, to fabric.Node, time int32) lit {
	key := selectKey{nodePair{from, to}, schedule.Slot(time, m.II)}
	if m.selects[key] == 0 {
		m.selects[key] = m.Var()
	}
	return m.selects[key]
}

func (m *Model) addWritePorts() {
	for port, info := range m.fabric.Nodes {
		for slot := int32(0); slot < m.II && info.OneReader; slot++ {
			var writes []lit
			for _, arc := range info.Out {
				writes = append(writes, m.selection(fabric.Node(port), arc.Node, slot))
			}
			m.AtMost(1, writes)
		}
	}
}

// banLoops removes vertices one at a time. Each path through one becomes a shortcut, and no shortcut may return to its start.
func (m *Model) banLoops() {
	arcs := slices.SortedFunc(maps.Keys(m.loops), func(a, b nodePair) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	detours := eliminate(arcs, len(m.fabric.Nodes))
	for slot := range m.II {
		reaches := map[nodePair]lit{}
		reach := func(from, to fabric.Node) lit {
			if reaches[nodePair{from, to}] == 0 {
				reaches[nodePair{from, to}] = m.Var()
			}
			return reaches[nodePair{from, to}]
		}
		for _, arc := range arcs {
			if selected := m.selection(arc.from, arc.to, slot); arc.from == arc.to {
				m.Clause(-selected)
			} else {
				m.Clause(-selected, reach(arc.from, arc.to))
			}
		}
		for _, d := range detours {
			if d.from == d.to {
				m.Clause(-reach(d.from, d.via), -reach(d.via, d.to))
			} else {
				m.Clause(-reach(d.from, d.via), -reach(d.via, d.to), reach(d.from, d.to))
			}
		}
	}
}

type detour struct{ from, via, to fabric.Node }

// eliminate always takes the vertex with the fewest paths through it, which keeps the shortcuts few.
func eliminate(arcs []nodePair, nodes int) []detour {
	in, out := make([][]fabric.Node, nodes), make([][]fabric.Node, nodes)
	join := func(from, to fabric.Node) {
		if from != to && !slices.Contains(out[from], to) {
			out[from], in[to] = append(out[from], to), append(in[to], from)
		}
	}
	var left []fabric.Node
	for _, arc := range arcs {
		join(arc.from, arc.to)
		left = append(left, arc.from)
	}
	var detours []detour
	for left = slices.Compact(left); len(left) > 0; {
		via := slices.MinFunc(left, func(a, b fabric.Node) int { return len(in[a])*len(out[a]) - len(in[b])*len(out[b]) })
		isVia := func(n fabric.Node) bool { return n == via }
		left = slices.DeleteFunc(left, isVia)
		for _, to := range out[via] {
			in[to] = slices.DeleteFunc(in[to], isVia)
		}
		for _, from := range in[via] {
			out[from] = slices.DeleteFunc(out[from], isVia)
			for _, to := range out[via] {
				detours = append(detours, detour{from, via, to})
				join(from, to)
			}
		}
	}
	return detours
}
