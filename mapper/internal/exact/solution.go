// This file converts between a mapping and the values of the model's variables.

package exact

import (
	"maps"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/route"
	"cgramap/mapper/internal/solver"
	"cgramap/schedule"
)

// Read returns the mapping that a solution holds. States that no reader needs are left out.
func (m *Model) Read(values solver.Values) *route.Solution {
	count := len(m.job.Ops)
	s := &route.Solution{
		Placement: schedule.Placement{Site: make([]fabric.SiteID, count), Time: make([]int32, count), Swapped: make([]bool, count)},
		II:        m.II,
		Paths:     make([][fabric.NumPorts][]route.State, count),
	}
	for op, starts := range m.starts {
		chosen := starts[slices.IndexFunc(starts, func(s start) bool { return values.Has(s.lit) })]
		s.Site[op], s.Time[op], s.Swapped[op] = chosen.site, chosen.time, values.Has(m.swapped[op])
	}
	for _, n := range m.nets {
		present := func(node fabric.Node, time int32) bool { return values.Count(n.appendPresent(nil, node, time)) > 0 }
		for _, r := range n.readers {
			target := m.fabric.Sites[s.Site[r.op]].Ports[schedule.Port(r.operand, s.Swapped[r.op])]
			if n.producer == noProducer && target.OwnConstant {
				continue
			}
			at := route.State{Time: s.Time[r.op] + r.distance*m.II}
			at.Node = target.Inputs[slices.IndexFunc(target.Inputs, func(node fabric.Node) bool { return present(node, at.Time) })]
			path := []route.State{at}
			for values.Has(n.at(at.Node, at.Time)) && !m.fabric.IsConstant(at.Node) {
				arcs := m.fabric.Nodes[at.Node].In
				arc := arcs[slices.IndexFunc(arcs, func(arc fabric.Arc) bool {
					return present(arc.Node, at.Time-arc.Delay) && (!m.isSelected(arc.Node, at.Node) || values.Has(m.selection(arc.Node, at.Node, at.Time-arc.Delay)))
				})]
				at = route.State{Node: arc.Node, Time: at.Time - arc.Delay}
				path = append(path, at)
			}
			slices.Reverse(path)
			s.Paths[r.op][r.operand] = path
		}
	}
	if !m.job.HasPinnedCycles() {
		s.Shift(-s.First())
	}
	return s
}

// Require adds constraints that leave a solver only the given mapping, or nothing if the model lacks a part of it. It returns m.
func (m *Model) Require(s *route.Solution) *Model {
	needed := map[lit]bool{} // 0 stands for a part that has no variable
	for op, starts := range m.starts {
		var chosen lit
		if i := slices.IndexFunc(starts, func(st start) bool { return st.site == s.Site[op] && st.time == s.Time[op] }); i >= 0 {
			chosen = starts[i].lit
		}
		needed[chosen] = true
		if s.Swapped[op] {
			needed[m.swapped[op]] = true
		}
		for operand, path := range s.Paths[op] {
			for i, at := range path {
				if n := m.netOf[op][operand]; !n.covers(at.Time) {
					needed[0] = true
				} else if i > 0 || n.producer == noProducer {
					needed[n.at(at.Node, at.Time)] = true
				}
			}
		}
	}
	if needed[0] {
		m.Clause()
		return m
	}
	for _, l := range slices.Sorted(maps.Keys(needed)) {
		m.Clause(l)
	}
	absent := func(lits []lit) {
		for _, l := range lits {
			if l != 0 && !needed[l] {
				m.Clause(-l)
			}
		}
	}
	absent(m.swapped)
	for _, n := range m.nets {
		absent(n.held)
	}
	return m
}
