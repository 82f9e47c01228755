package baseline

import (
	"cgramap/opgraph"
)

// OfGraph returns the instructions of so many iterations of a graph. It prices each operation as it stands, with a branch for
// the loop, one for each predicate, and an addition that makes each index an address.
func OfGraph(g *opgraph.Graph, trips int) Instructions {
	iteration, hasExit := account{}, false
	for _, n := range g.Nodes {
		switch {
		case n.IsImmediate(), n.Op == opgraph.Phi, n.Op == opgraph.Input, n.Op == opgraph.Output:
		case n.Op == opgraph.Exit, n.Op == opgraph.Br:
			hasExit = true
			iteration.operations++
		case n.Op.Loads(), n.Op.Stores():
			if iteration.accesses++; isPair(n.Type) {
				iteration.accesses++
			}
			operands := 1
			if n.Op.Stores() {
				operands = 2
			}
			iteration.operations += float64(1 + len(n.Args) - operands)
		case n.Op == opgraph.Select:
			iteration.operations += 1.5
		default:
			iteration.operations += nodeCost(g, &n)
		}
	}
	if !hasExit {
		iteration.operations++
	}
	return account{times(iteration.operations, float64(trips)), times(iteration.accesses, float64(trips))}.rounded()
}

func nodeCost(g *opgraph.Graph, n *opgraph.Node) float64 {
	v := &value{kind: operation, code: n.Op, Form: n.Form}
	for _, arg := range n.Args {
		operand := &value{kind: given}
		if from := &g.Nodes[arg.Node]; from.Op == opgraph.Const {
			operand = &value{kind: constant, word: from.Value.Word}
		}
		v.args = append(v.args, operand)
	}
	w := low
	if isPair(n.ResultType()) {
		w = whole
	}
	instructions, _ := costOf(v, w)
	return instructions
}
