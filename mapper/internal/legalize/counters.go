// This file trades operations for registers. A counter is alive all the time, so where a loop has
// several, each use can compute its value afresh from a single count of the iterations.

package legalize

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// countersOf returns the counters of one width.
func countersOf(g *opgraph.Graph, width int) map[opgraph.NodeID]analysis.Counter {
	counters := map[opgraph.NodeID]analysis.Counter{}
	for id := range opgraph.NodeID(len(g.Nodes)) {
		if c, ok := analysis.CounterOf(g, id); ok && g.Nodes[id].Type.Bits() == width {
			counters[id] = c
		}
	}
	return counters
}

// HasSeveralCounters reports whether Options.OneCounter applies to g.
func HasSeveralCounters(g *opgraph.Graph) bool { return len(countersOf(g, opgraph.I32.Bits())) > 1 }

func (r *rewriter) shareOneCounter() {
	t := r.addressType()
	counters, old := countersOf(r.graph, t.Bits()), opgraph.NodeID(len(r.graph.Nodes))
	done := r.emit(opgraph.Add, t, opgraph.Operand{}, r.literal(t, 1))
	before := opgraph.Operand{Node: done.Node, Distance: 1, Init: make([]opgraph.Immediate, 1)}
	r.node(done.Node).Args[0] = before
	for id := range old {
		_, isCounter := counters[id]
		r.line, r.absorbed[id] = r.node(id).Line, isCounter
		for i, arg := range slices.Clone(r.node(id).Args) {
			c, readsCounter := counters[arg.Node]
			if isCounter || !readsCounter || r.node(id).HasFixedDistance(i) || arg.Distance > 1 || arg.Distance == 1 && arg.Init[0] != c.Start {
				continue
			}
			value := r.countFrom(c, r.node(arg.Node).Type, []opgraph.Operand{done, before}[arg.Distance])
			r.node(id).Args[i] = value
		}
	}
}

// countFrom returns start + step * iterations.
func (r *rewriter) countFrom(c analysis.Counter, t opgraph.Type, iterations opgraph.Operand) opgraph.Operand {
	switch step, known := r.graph.Literal(c.Step); {
	case known && int32(step) == -1:
		return r.emit(opgraph.Sub, t, r.immediate(t, c.Start), iterations)
	case !known || int32(step) != 1:
		iterations = r.emit(opgraph.Mul, t, iterations, c.Step)
	}
	return r.emit(opgraph.Add, t, iterations, r.immediate(t, c.Start))
}
