// Induction variables. An accumulator is an add that reads its own earlier value, directly or through a phi.
// A counter is one that adds an immediate to its value of the iteration before.

package analysis

import "cgramap/opgraph"

// Counter describes an add whose value in iteration k is Start + (k+1)*Step.
type Counter struct {
	Start opgraph.Immediate
	Step  opgraph.Operand // an immediate
}

// CounterOf reports whether a node is a counter that needs no phi.
func CounterOf(g *opgraph.Graph, id opgraph.NodeID) (Counter, bool) {
	state, step, ok := accumulatorOf(g, id)
	if !ok || state.Node != id || state.Distance != 1 || !g.IsImmediate(step) {
		return Counter{}, false
	}
	return Counter{state.Init[0], step}, true
}

// phiCounter reports whether a phi's value in iteration k is start + k*step, where both are immediates.
func phiCounter(g *opgraph.Graph, id opgraph.NodeID) (start, step opgraph.Operand, ok bool) {
	start, later := g.Nodes[id].Args[opgraph.PhiFirst], g.Nodes[id].Args[opgraph.PhiLater]
	state, step, ok := accumulatorOf(g, later.Node)
	return start, step, ok && state.Node == id && later.Distance == 1 && g.IsImmediate(start) && g.IsImmediate(step)
}

// accumulatorOf returns the operand that brings an accumulator its earlier value, and the other one.
func accumulatorOf(g *opgraph.Graph, id opgraph.NodeID) (state, step opgraph.Operand, ok bool) {
	if n := &g.Nodes[id]; n.Op == opgraph.Add {
		for side, arg := range n.Args {
			source := &g.Nodes[arg.Node]
			if arg.Node == id || source.Op == opgraph.Phi && arg.Distance == 0 && source.Args[opgraph.PhiLater].Node == id {
				return arg, n.Args[1-side], true
			}
		}
	}
	return state, step, false
}
