// This file notes which ways the array's conditions go. A condition that has gone both ways costs nothing more.

package sim

import (
	"math"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Decision is an operation that has two ways to go, and those that it went in iterations that count: not those past an exit.
// A minimum or maximum is true when its first operand is strictly the result, an abs when its operand is negative,
// and a saturating operation when it saturates.
type Decision struct {
	At                arch.Slot
	Op                opgraph.Opcode // for a fused operation, one of its body
	WasTrue, WasFalse bool
}

// decision is a Decision with the test that it watches.
type decision struct {
	Decision
	test opgraph.EvalFunc
	// The first iteration of this run of its block in which it was false, and true. Whether that counts is known only at the end.
	first [2]int
}

const notYet = math.MaxInt

// Decisions returns those of one of the region's blocks since Load. Their contexts count from its first.
func (s *Simulator) Decisions(block int) []Decision {
	var all []Decision
	for _, step := range s.blocks[block].deciding {
		for _, d := range step.decisions {
			all = append(all, d.Decision)
		}
	}
	return all
}

func operand(number int) opgraph.EvalFunc {
	return func(_ opgraph.Form, a, b, c opgraph.Word) opgraph.Word { return [...]opgraph.Word{a, b, c}[number] }
}

func (s *step) addDecision(op opgraph.Opcode, test opgraph.EvalFunc) {
	s.decisions = append(s.decisions, decision{Decision{At: s.at, Op: op}, test, [2]int{notYet, notYet}})
	s.isWatched = true
}

// findDecisions gives a step one for each condition that its function has.
func (s *step) findDecisions(m *arch.Machine) {
	op := s.config.Function.Opcode()
	switch fused := m.FusedOf(s.config.Function); {
	case fused != nil:
		s.findInBody(fused)
	case s.predicate != noPredicate:
		s.addDecision(op, operand(int(s.predicate)))
	default:
		s.findInOperation(op, func(test opgraph.EvalFunc) opgraph.EvalFunc { return test })
	}
}

// findInBody skips a comparison that is a select's condition, since the select stands for it.
func (s *step) findInBody(fused *arch.Fused) {
	nodes := fused.Body(s.form.Type).Nodes
	isCondition := make([]bool, len(nodes))
	for id, n := range slices.Backward(nodes) {
		if len(n.Args) == 0 || n.Op.IsComparison() && isCondition[id] {
			continue
		}
		isCondition[n.Args[0].Node] = isCondition[n.Args[0].Node] || n.Op == opgraph.Select
		s.findInOperation(n.Op, func(test opgraph.EvalFunc) opgraph.EvalFunc {
			return func(_ opgraph.Form, a, b, c opgraph.Word) opgraph.Word {
				values := arch.Trace(make([]opgraph.Word, 0, 16), nodes[:id], [...]opgraph.Word{a, b, c})
				return test(n.Form, values[n.Args[0].Node], values[n.Args[min(1, len(n.Args)-1)].Node], 0)
			}
		})
	}
}

// unsaturated has, for each opcode that saturates, the one that gives the same while it does not.
var unsaturated = map[opgraph.Opcode]opgraph.Opcode{
	opgraph.SaddSat: opgraph.Add, opgraph.UaddSat: opgraph.Add, opgraph.SsubSat: opgraph.Sub, opgraph.UsubSat: opgraph.Sub,
	opgraph.Ssat: opgraph.Mov, opgraph.Usat: opgraph.Mov,
}

// findInOperation gives a step the decision of an opcode, if it has one. ofUnit turns a test of
// the opcode's first two operands into one of the unit's.
func (s *step) findInOperation(op opgraph.Opcode, ofUnit func(opgraph.EvalFunc) opgraph.EvalFunc) {
	var test opgraph.EvalFunc
	switch extremum, isExtremum := op.Extremum(); {
	case op.Role(0) == opgraph.RoleCondition:
		test = operand(0)
	case isExtremum && extremum.Greatest:
		test = func(f opgraph.Form, a, b, _ opgraph.Word) opgraph.Word { return extremum.Less.Evaluator()(f, b, a, 0) }
	case isExtremum:
		test = extremum.Less.Evaluator()
	case op == opgraph.Abs:
		test = func(f opgraph.Form, a, _, _ opgraph.Word) opgraph.Word { return opgraph.Slt.Evaluator()(f, a, 0, 0) }
	case unsaturated[op] != 0:
		test = func(f opgraph.Form, a, b, _ opgraph.Word) opgraph.Word {
			return op.Evaluator()(f, a, b, 0) ^ unsaturated[op].Evaluator()(f, a, b, 0)
		}
	case op.IsComparison():
		test = op.Evaluator()
	default:
		return
	}
	s.addDecision(op, ofUnit(test))
}

func (s *step) watch(iteration int, a, b, c opgraph.Word) {
	s.isWatched = false
	for i := range s.decisions {
		d := &s.decisions[i]
		way := min(d.test(s.form, a, b, c), 1)
		d.first[way] = min(d.first[way], iteration)
		s.isWatched = s.isWatched || !d.WasFalse && d.first[0] == notYet || !d.WasTrue && d.first[1] == notYet
	}
}

// settleDecisions ends a block's run: it keeps the ways that were seen in the iterations that count.
func (b *block) settleDecisions(trips int) {
	for _, step := range b.deciding {
		step.isWatched = false
		for i := range step.decisions {
			d := &step.decisions[i]
			d.WasFalse, d.WasTrue = d.WasFalse || d.first[0] < trips, d.WasTrue || d.first[1] < trips
			d.first = [2]int{notYet, notYet}
			step.isWatched = step.isWatched || !d.WasFalse || !d.WasTrue
		}
	}
}
