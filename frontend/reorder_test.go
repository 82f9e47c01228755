package frontend_test

import (
	"math/rand/v2"

	"cgramap/frontend/interp"
	"cgramap/frontend/region"
	"cgramap/opgraph"
)

// reordering returns a launcher that runs a graph as a pipeline may: each node runs its iterations
// in order, but otherwise only the edges hold it back. So a missing order edge shows in the results.
func reordering(routines []region.Routine) interp.Launcher {
	random := rand.New(rand.NewPCG(1, 2))
	return func(number int, l opgraph.Launch) (opgraph.Outcome, error) {
		r := routines[number]
		return r.Evaluate(l, func(id opgraph.BlockID, l opgraph.Launch) (opgraph.Outcome, error) {
			return reorder(r.Blocks[id].Graph, l, random)
		})
	}
}

func reorder(g *opgraph.Graph, l opgraph.Launch, random *rand.Rand) (opgraph.Outcome, error) {
	inOrder := l
	inOrder.Memory = l.Memory.Clone()
	outcome, err := g.Evaluate(inOrder, nil)
	if err != nil {
		return outcome, err
	}
	p := &pipeline{g, l, make([][]opgraph.Word, len(g.Nodes)), outcome.Outputs}
	for moved := true; moved; {
		moved = false
		for _, id := range random.Perm(len(g.Nodes)) {
			for len(p.values[id]) < outcome.Trips && p.step(opgraph.NodeID(id)) {
				moved = true
			}
		}
	}
	return outcome, nil
}

type pipeline struct {
	*opgraph.Graph
	opgraph.Launch
	values  [][]opgraph.Word // by node, then by iteration
	outputs map[string]opgraph.Word
}

// step runs a node's next iteration if its edges allow. It knows the plain form of a graph, in which only phis reach back.
func (p *pipeline) step(id opgraph.NodeID) bool {
	n, iteration := &p.Nodes[id], len(p.values[id])
	for _, order := range p.Orders {
		if order.To == id && len(p.values[order.From]) <= iteration-order.Distance {
			return false
		}
	}
	args := n.Args
	if n.Op == opgraph.Phi {
		args = args[min(iteration, 1):][:1]
	}
	operands := [3]opgraph.Word{2: 1}
	for i, arg := range args {
		if len(p.values[arg.Node]) <= iteration-arg.Distance {
			return false
		}
		operands[i] = p.values[arg.Node][iteration-arg.Distance]
	}
	p.values[id] = append(p.values[id], p.run(n, operands))
	return true
}

func (p *pipeline) run(n *opgraph.Node, operands [3]opgraph.Word) opgraph.Word {
	switch n.Op {
	case opgraph.Const:
		return n.Value.Word
	case opgraph.LiveIn:
		return p.Launch.LiveIns[n.Value.LiveIn]
	case opgraph.Output:
		p.outputs[n.Name] = operands[0]
		return operands[0]
	case opgraph.Phi:
		return operands[0]
	case opgraph.Load, opgraph.Store:
		array, _ := p.Memory.Find(n.Array)
		if array.Len == 0 { // a straight block may load ahead of the test that would have skipped it
			return 0
		}
		elements, i := p.Memory.Elements(array), opgraph.ElementIndex(operands[0], array.Len)
		if n.Op == opgraph.Store && operands[2] != 0 {
			elements.Set(i, operands[1])
		}
		return elements.At(i)
	case opgraph.PackedLoad, opgraph.PackedStore:
		array, _ := p.Memory.Find(n.Array)
		elements, first := p.Memory.Elements(array), opgraph.ElementIndex(operands[0], array.PackedLen())&^(array.Lanes()-1)
		if n.Op.Stores() {
			elements.SetPacked(first, operands[1])
		}
		return elements.Packed(first)
	}
	return n.Op.Evaluator()(n.Form, operands[0], operands[1], operands[2])
}
