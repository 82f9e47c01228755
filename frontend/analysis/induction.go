// This file holds the three steps by which any stage finds that a loop is counted. [Increase] finds the step of an
// induction variable. [LimitOf] finds a test that keeps such a variable short of a limit. [Limit.Count] gives the
// number of iterations, and the condition under which the counter gets there without wrapping.
//
// The caller says which values change in the loop, so the same steps serve statements as written and a body run on symbols.

package analysis

import (
	"math"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Increase returns next - start in start's type if next only adds to start what does not vary, and otherwise nil.
func Increase(next, start ir.Expr, varies func(ir.Expr) bool) ir.Expr {
	t := start.Type()
	switch op, isOp := next.(*ir.Op); {
	case t.IsFloat():
	case next == start:
		return ir.Number(t, 0)
	case !isOp || op.Type().Bits() < t.Bits():
	case op.Code == opgraph.Cast:
		return Increase(op.Args[0], start, varies)
	case op.Code == opgraph.Add || op.Code == opgraph.Sub:
		moving, fixed := op.Args[0], op.Args[1]
		if op.Code == opgraph.Add && varies(fixed) {
			moving, fixed = fixed, moving
		}
		if varies(fixed) {
			return nil
		}
		if step := Increase(moving, start, varies); step != nil {
			return ir.Apply(op.Code, step, ir.Convert(fixed, t))
		}
	}
	return nil
}

// Increment matches the statement v = v + step, where step does not read v. The step is nil for any other.
func Increment(s ir.Stmt) (v *ir.Var, step ir.Expr) {
	assign, ok := s.(*ir.Assign)
	if !ok {
		return nil, nil
	}
	return assign.Var, Increase(assign.Value, assign.Var, func(e ir.Expr) bool { return Mentions(e, assign.Var) })
}

// constantIncrement is Increment for a constant step, which is 0 if there is none.
func constantIncrement(s ir.Stmt) (*ir.Var, int64) {
	v, step := Increment(s)
	if step == nil {
		return v, 0
	}
	n, _ := SignedValue(Tidy(step))
	return v, n
}

// Conjuncts returns the tests that && joins, in the order in which they are evaluated.
func Conjuncts(cond ir.Expr) []ir.Expr {
	if op, ok := cond.(*ir.Op); ok && op.Code == opgraph.Select && ir.IsInt(op.Args[2], 0) {
		return append(Conjuncts(op.Args[0]), Conjuncts(op.Args[1])...)
	}
	return []ir.Expr{cond}
}

// LeadingExit matches a loop such as while (n--), which the IR has as an endless one that starts with assignments
// and a conditional break. It returns those assignments and that condition, which is nil for any other loop.
func LeadingExit(loop *ir.Loop) (head ir.Block, leaves ir.Expr) {
	for i, s := range loop.Body {
		if test, ok := s.(*ir.If); ok && ir.IsInt(loop.Cond, 1) && len(test.Then) == 1 && len(test.Else) == 0 {
			if jump, ok := test.Then[0].(*ir.Break); ok && jump.Label == loop.Label {
				return loop.Body[:i:i], test.Cond
			}
		}
		if _, ok := s.(*ir.Assign); !ok {
			break
		}
	}
	return nil, nil
}

// Limit is a test that holds until a counter, which moves by a constant step, reaches or passes an end.
type Limit struct {
	Test        *ir.Op  // <, <= or, with a step of 1 or -1, !=
	Moving, End ir.Expr // its sides
	Counter     ir.Expr // Moving, without the casts that widen it
	Step        int64
}

// LimitOf reads a test as a limit. stepOf returns by how much a value moves in each iteration, or 0 if that is
// not a constant. The caller must see to it that the loop does not change End.
func LimitOf(test ir.Expr, stepOf func(ir.Expr) int64) (Limit, bool) {
	op, ok := test.(*ir.Op)
	if !ok || !IsOrdering(op) && op.Code != opgraph.Ne {
		return Limit{}, false
	}
	for side, moving := range op.Args {
		l := Limit{Test: op, Moving: moving, End: op.Args[1-side], Counter: withoutWidening(moving, true)}
		l.Step = stepOf(l.Counter)
		switch {
		case l.Step == 0:
		case op.Code == opgraph.Ne:
			return l, l.Step == 1 || l.Step == -1
		default:
			return l, l.Step > 0 == (side == 0) && l.Step >= -math.MaxInt32 && l.Step <= math.MaxInt32
		}
	}
	return Limit{}, false
}

// withoutWidening stops at an inner cast to an unsigned type, where a negative counter would jump.
func withoutWidening(e ir.Expr, isOutermost bool) ir.Expr {
	if op, ok := e.(*ir.Op); ok && op.Code == opgraph.Cast && op.From.Bits() < op.Type().Bits() && (isOutermost || op.Type().IsSigned()) {
		return withoutWidening(op.Args[0], false)
	}
	return e
}

// Stride returns the size of the step.
func (l Limit) Stride() int64 { return max(l.Step, -l.Step) }

// Direction returns 1 for a rising counter, and -1 for a falling one.
func (l Limit) Direction() int64 { return l.Step / l.Stride() }

// IsInclusive reports whether the test still holds with the counter at End.
func (l Limit) IsInclusive() bool { return l.Test.Code != opgraph.Ne && !IsStrict(l.Test.Code) }

// Overshoot returns how far past End the counter may be when the test fails.
func (l Limit) Overshoot() int64 {
	if l.IsInclusive() {
		return l.Stride()
	}
	return l.Stride() - 1
}

// Count is what follows from a limit and the counter's first value. Its expressions are over that value and End.
type Count struct {
	Low, High ir.Expr // those two, the lesser first if there is an iteration
	Entered   ir.Expr // the test holds the first time
	Safe      ir.Expr // the counter does not wrap around before the test fails
	Trips     ir.Expr // unsigned; right if Entered and Safe
	// WrapsForever says that where Safe is false, the test never fails.
	WrapsForever bool
}

// Count returns false for a counter that is widened before a test of !=, since it may never get there.
func (l Limit) Count(first ir.Expr, ranges *Ranges) (Count, bool) {
	own, compared := l.Counter.Type(), l.Test.Form.Type
	c := Count{Low: ir.Convert(first, compared), High: l.End, Safe: ir.Int(1)}
	if l.Step < 0 {
		c.Low, c.High = c.High, c.Low
	}
	unsigned := opgraph.IntType(compared.Bits(), false)
	one, span := ir.Number(unsigned, 1), ir.Convert(ir.Apply(opgraph.Sub, c.High, c.Low), unsigned)
	c.Entered, c.Trips = ir.Apply(l.Test.Code, c.Low, c.High), span
	if l.Test.Code == opgraph.Ne {
		return c, own == compared
	}
	if l.Overshoot() > 0 {
		if !l.IsInclusive() {
			span = ir.Apply(opgraph.Sub, span, one)
		}
		c.Trips = ir.Apply(opgraph.Add, ir.Apply(opgraph.Div, span, ir.Number(unsigned, l.Stride())), one)
	}
	c.WrapsForever = l.Stride() == 1 && own.IsSigned() && IsWide(own) && compared.IsSigned()

	least, most := Ends(own)
	if !compared.IsSigned() {
		least = 0
	}
	switch {
	case own == compared && l.Overshoot() == 0:
	case l.Step > 0:
		c.Safe = ranges.AtMost(c.High, ir.Number(compared, most-l.Overshoot()))
	default:
		c.Safe = ir.Apply(opgraph.And, ranges.AtMost(ir.Number(compared, least+l.Overshoot()), c.Low), ranges.AtMost(c.High, ir.Number(compared, most)))
	}
	return c, true
}
