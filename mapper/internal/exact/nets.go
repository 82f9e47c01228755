// This file models routes. A net has a variable for each state that it can reach from a source and
// leave for a reader in time. A net is in a state only if it came from a predecessor.

package exact

import (
	"math"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/route"
	"cgramap/schedule"
)

// net is an operation's value, or a constant on its way to one operation.
type net struct {
	producer    schedule.OpID // or noProducer
	readers     []reader
	first, last int32
	width       int
	held        []lit // by cycle and Node: a route holds it
	made        []lit // by cycle and Node: the producer delivers it
}

const noProducer schedule.OpID = -1

type reader struct {
	op       schedule.OpID
	operand  int
	distance int32
}

func (n *net) index(node fabric.Node, time int32) int { return int(time-n.first)*n.width + int(node) }

func (n *net) covers(time int32) bool { return time >= n.first && time <= n.last }

func (n *net) at(node fabric.Node, time int32) lit { return n.held[n.index(node, time)] }

// appendPresent appends the literals under which the net is in a state.
func (n *net) appendPresent(lits []lit, node fabric.Node, time int32) []lit {
	if !n.covers(time) {
		return lits
	}
	for _, l := range [...]lit{n.at(node, time), n.made[n.index(node, time)]} {
		if l != 0 {
			lits = append(lits, l)
		}
	}
	return lits
}

func (m *Model) addNets() {
	j := m.job
	m.netOf = make([][fabric.NumPorts]*net, len(j.Ops))
	for op, edges := range j.Readers {
		n := &net{producer: schedule.OpID(op)}
		for _, id := range edges {
			n.readers = append(n.readers, reader{j.Edges[id].To, j.Edges[id].Operand, j.Edges[id].Distance})
		}
		m.addNet(n)
	}
	for id, op := range j.Ops {
		for i, operand := range op.Operands {
			if operand.Source != schedule.FromConstant || m.netOf[id][i] != nil {
				continue
			}
			n := &net{producer: noProducer}
			for k, other := range op.Operands {
				if other.Source == schedule.FromConstant && other.Constant == operand.Constant {
					n.readers = append(n.readers, reader{op: schedule.OpID(id), operand: k})
				}
			}
			m.addNet(n)
		}
	}
}

// eachUse calls visit for each start of a reader, and each port at which it may then take the operand.
// unless is the literal that rules the port out, or 0.
func (m *Model) eachUse(n *net, r reader, visit func(s start, target *fabric.Target, unless lit)) {
	for _, s := range m.starts[r.op] {
		ports, swapped := &m.fabric.Sites[s.site].Ports, m.swapped[r.op]
		for side, unless := range [...]lit{swapped, -swapped} {
			if target := ports[schedule.Port(r.operand, side == 1)]; (side == 0 || swapped != 0) && (n.producer != noProducer || !target.OwnConstant) {
				visit(s, target, unless)
			}
		}
	}
}

func (m *Model) addNet(n *net) {
	n.first, n.last, n.width = math.MaxInt32, -1, len(m.fabric.Nodes)
	var ends []route.State
	for _, r := range n.readers {
		m.netOf[r.op][r.operand] = n
		m.eachUse(n, r, func(s start, target *fabric.Target, _ lit) {
			use := s.time + r.distance*m.II
			n.first, n.last = min(n.first, max(0, use-m.lead)), max(n.last, use)
			for _, source := range target.Constants {
				n.first = min(n.first, max(0, use-m.lead-source.Delay))
			}
			for _, input := range target.Inputs {
				ends = append(ends, route.State{Node: input, Time: use})
			}
		})
	}
	if n.last < 0 {
		return
	}
	if n.producer != noProducer {
		n.first = min(m.windows[n.producer].First, n.last)
	}
	n.held = make([]lit, int(n.last-n.first+1)*n.width)
	n.made = make([]lit, len(n.held))
	m.nets = append(m.nets, n)
	states := m.addStates(n, ends)
	for _, s := range states {
		if !m.fabric.IsConstant(s.Node) {
			m.requirePredecessor(n, s)
		}
	}
	var clause []lit
	for _, r := range n.readers {
		m.eachUse(n, r, func(s start, target *fabric.Target, unless lit) {
			clause = append(clause[:0], -s.lit)
			if unless != 0 {
				clause = append(clause, unless)
			}
			for _, input := range target.Inputs {
				clause = n.appendPresent(clause, input, s.time+r.distance*m.II)
			}
			// An operation that reads its own last value may meet its own start among the sources.
			if !slices.Contains(clause, s.lit) {
				m.Clause(clause...)
			}
		})
	}
}

// addStates makes the variables of the states that lie between a source and an end.
func (m *Model) addStates(n *net, ends []route.State) []route.State {
	var sources, states []route.State
	if n.producer != noProducer {
		for _, s := range m.starts[n.producer] {
			result := route.State{Node: m.fabric.Sites[s.site].Result, Time: s.time + int32(m.job.TimingAt(m.job.Ops[n.producer].Class, s.site).Delay)}
			if n.covers(result.Time) {
				sources, n.made[n.index(result.Node, result.Time)] = append(sources, result), s.lit
			}
		}
	}
	for node := range fabric.Node(n.width) {
		for time := n.first; time <= n.last && n.producer == noProducer && m.fabric.IsConstant(node); time++ {
			sources = append(sources, route.State{Node: node, Time: time})
		}
	}
	reached, useful := m.spread(n, sources, 1), m.spread(n, ends, -1)
	for _, s := range ends {
		if n.covers(s.Time) {
			useful[n.index(s.Node, s.Time)] = true
		}
	}
	for i := range n.held {
		s := route.State{Node: fabric.Node(i % n.width), Time: n.first + int32(i/n.width)}
		if useful[i] && (reached[i] || n.producer == noProducer && m.fabric.IsConstant(s.Node)) {
			n.held[i], states = m.Var(), append(states, s)
			m.use(s.Node, s.Time, n.held[i])
		}
	}
	return states
}

// spread marks the states that lie one arc or more beyond the given ones, forwards (1) or backwards (-1) in time.
func (m *Model) spread(n *net, from []route.State, direction int32) []bool {
	marked := make([]bool, len(n.held))
	pending := slices.Clone(from)
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		arcs := m.fabric.Nodes[at.Node].Out
		if direction < 0 {
			arcs = m.fabric.Nodes[at.Node].In
		}
		for _, arc := range arcs {
			next := route.State{Node: arc.Node, Time: at.Time + direction*arc.Delay}
			copies := m.fabric.Nodes[arc.Node].Site != fabric.Absent
			if n.covers(next.Time) && !marked[n.index(next.Node, next.Time)] && (n.producer != noProducer || !copies) {
				marked[n.index(next.Node, next.Time)], pending = true, append(pending, next)
			}
		}
	}
	return marked
}

func (m *Model) requirePredecessor(n *net, s route.State) {
	clause := []lit{-n.at(s.Node, s.Time)}
	for _, arc := range m.fabric.Nodes[s.Node].In {
		before := len(clause)
		clause = n.appendPresent(clause, arc.Node, s.Time-arc.Delay)
		if len(clause) > before && m.isSelected(arc.Node, s.Node) {
			selected := m.selection(arc.Node, s.Node, s.Time-arc.Delay)
			m.Clause(append([]lit{clause[0], -selected}, clause[before:]...)...)
			clause = append(clause[:before], selected)
		} else if m.isSelected(arc.Node, s.Node) {
			m.Clause(clause[0], -m.selection(arc.Node, s.Node, s.Time-arc.Delay))
		}
	}
	m.Clause(clause...)
}
