// This file notes which ways the array's conditions go. A condition that has gone both ways costs nothing more.

package sim

import (
	"math"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Decision is an operation that has two ways to go, and those that it went in iterations that count: not those past an exit.
// A minimum or maximum is true when its first operand is strictly the result, and an abs when its operand is negative.
type Decision struct {
	At                arch.Slot
	Op                opgraph.Opcode // for a fused operation, one of its pattern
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
		s.findInPattern(fused.Pattern, false)
	case s.predicate != noPredicate:
		s.addDecision(op, operand(int(s.predicate)))
	default:
		s.findInPattern(arch.Pattern{Op: op, Args: []arch.Pattern{{Operand: 0}, {Operand: 1}, {Operand: 2}}}, false)
	}
}

// findInPattern skips a comparison that is a select's condition, since the select stands for it.
func (s *step) findInPattern(p arch.Pattern, isCondition bool) {
	if len(p.Args) == 0 {
		return
	}
	less := func(op opgraph.Opcode, a, b arch.Pattern) opgraph.EvalFunc {
		return evaluatorOf(arch.Pattern{Op: op, Args: []arch.Pattern{a, b}})
	}
	extremum, isExtremum := p.Op.Extremum()
	switch first := p.Args[0]; {
	case p.Op.Role(0) == opgraph.RoleCondition:
		s.addDecision(p.Op, evaluatorOf(first))
	case isExtremum && extremum.Greatest:
		s.addDecision(p.Op, less(extremum.Less, p.Args[1], first))
	case isExtremum:
		s.addDecision(p.Op, less(extremum.Less, first, p.Args[1]))
	case p.Op == opgraph.Abs:
		value, slt := evaluatorOf(first), opgraph.Slt.Evaluator()
		s.addDecision(p.Op, func(f opgraph.Form, a, b, c opgraph.Word) opgraph.Word { return slt(f, value(f, a, b, c), 0, 0) })
	case p.Op.IsComparison() && !isCondition:
		s.addDecision(p.Op, evaluatorOf(p))
	}
	for i, arg := range p.Args {
		s.findInPattern(arg, p.Op == opgraph.Select && i == 0)
	}
}

func evaluatorOf(p arch.Pattern) opgraph.EvalFunc {
	if len(p.Args) == 0 {
		return operand(p.Operand)
	}
	root, args := p.Op.Evaluator(), [...]opgraph.EvalFunc{operand(0), operand(1), operand(2)}
	isPlain := true // its operands are the unit's, in order
	for i, arg := range p.Args {
		args[i], isPlain = evaluatorOf(arg), isPlain && len(arg.Args) == 0 && arg.Operand == i
	}
	if isPlain {
		return root
	}
	return func(f opgraph.Form, a, b, c opgraph.Word) opgraph.Word {
		return root(f, args[0](f, a, b, c), args[1](f, a, b, c), args[2](f, a, b, c))
	}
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
