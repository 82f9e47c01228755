// This file picks, among the data that a seed gives, those on which most of a graph's conditions go both ways.

package opgraph

import "slices"

const (
	trialTrips  = 64
	trialBudget = 1 << 21 // nodes evaluated and elements drawn, in all trials together
	mostTrials  = 16
)

// landmarks returns the literals that g compares with, each as an integer and as a float, in rising order.
func (g *Graph) landmarks() (integers []int64, floats []float64) {
	for id := range g.Nodes {
		n := &g.Nodes[id]
		if !n.Op.IsComparison() && !n.Op.IsExtremum() {
			continue
		}
		for _, arg := range n.Args {
			literal := &g.Nodes[arg.Node]
			switch word := n.Type.Wrap(literal.Type.Wrap(literal.Value.Word)); {
			case literal.Op != Const:
			case !n.Type.IsFloat():
				integers, floats = append(integers, int64(word)), append(floats, float64(int64(word)))
			case n.Type.Float(word) > -1<<62 && n.Type.Float(word) < 1<<62:
				integers, floats = append(integers, int64(n.Type.Float(word))), append(floats, n.Type.Float(word))
			}
		}
	}
	slices.Sort(integers)
	slices.Sort(floats)
	return slices.Compact(integers), slices.Compact(floats)
}

// bestLaunch returns the first of the launches that draw gives on which the most conditions go both ways.
// A launch that an exit ends early loses to any that lasts.
func (g *Graph) bestLaunch(draw func(attempt int) Launch) Launch {
	var conditions []NodeID
	for id := range NodeID(len(g.Nodes)) {
		n := &g.Nodes[id]
		if at, decides := n.ConditionOperand(); decides && n.Op != Br {
			conditions = append(conditions, n.Args[at].Node)
		} else if n.Op.IsComparison() {
			conditions = append(conditions, id)
		}
	}
	best, bestScore := draw(0), -1
	trials := min(mostTrials, trialBudget/(1+trialTrips*len(g.Nodes)+2*best.Memory.Len()))
	if len(conditions) == 0 || trials < 2 {
		return best
	}
	lasting := 2*len(conditions) + 1
	for attempt := 0; attempt < trials && bestScore < lasting+2*len(conditions); attempt++ {
		l := draw(attempt)
		ways := make([][2]int, len(conditions))
		outcome, err := g.Evaluate(Launch{Memory: l.Memory.Clone(), LiveIns: l.LiveIns, Trips: trialTrips}, func(_ int, values []Word) {
			for i, id := range conditions {
				ways[i][min(values[id], 1)] = 1
			}
		})
		if err != nil { // whoever runs the graph reports it
			break
		}
		score := min(4*outcome.Trips/trialTrips, 1) * lasting
		for _, way := range ways {
			score += way[0] + way[1]
		}
		if score > bestScore {
			best, bestScore = l, score
		}
	}
	return best
}
