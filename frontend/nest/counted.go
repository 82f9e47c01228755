// While pragmas are applied, each loop is one statement: a scope that holds its counter's start, its pragmas and the
// loop itself, with its test as written in an empty If where that differs. So the IR's own walks, copies and liveness
// serve, and a transformation can replace a loop whole.

package nest

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// The names of the scopes around loops, which no label of C can have.
const countedScope, otherScope = "<counted>", "<loop>"

// counted is a loop whose counter moves from start by step, and stops short of limit. Nothing in
// the body changes the counter, the start or the limit, or leaves the loop.
type counted struct {
	ir.At
	counter      *ir.Var
	start, limit ir.Expr
	step         int64
	test         ir.Expr // as written, if that says the same as the limit only where nothing wraps
	isShort      bool    // the counter's type holds the distance from the start to the limit
	pragmas      ir.Block
	body         ir.Block
}

// loopIn returns the loop that s wraps, and its pragmas.
func loopIn(s ir.Stmt) (*ir.Loop, ir.Block) {
	scope, ok := s.(*ir.Scope)
	if !ok || scope.Label.Name != countedScope && scope.Label.Name != otherScope {
		return nil, nil
	}
	last := len(scope.Body) - 1
	return scope.Body[last].(*ir.Loop), slices.DeleteFunc(slices.Clone(scope.Body[:last]), func(s ir.Stmt) bool { return !isPragma(s) })
}

func isLoop(s ir.Stmt) bool {
	loop, _ := loopIn(s)
	return loop != nil
}

func isPragma(s ir.Stmt) bool {
	_, is := s.(*ir.Pragma)
	return is
}

func hasLoop(b ir.Block) bool { return ir.Has[*ir.Loop](b) }

// asCounted returns the counted loop that s wraps, or nil.
func asCounted(s ir.Stmt) *counted {
	loop, pragmas := loopIn(s)
	if loop == nil || s.(*ir.Scope).Label.Name != countedScope {
		return nil
	}
	start, test := s.(*ir.Scope).Body[0].(*ir.Assign), loop.Cond.(*ir.Op)
	c := &counted{At: loop.At, counter: start.Var, start: start.Value, limit: test.Args[1], pragmas: pragmas, body: loop.Body}
	if _, c.step = increment(loop.Next[0]); c.step < 0 {
		c.limit = test.Args[0]
	}
	if written, ok := s.(*ir.Scope).Body[1].(*ir.If); ok {
		c.test = written.Cond
	}
	return c
}

func (c *counted) stmt() ir.Stmt {
	code := opgraph.Add
	if c.step < 0 {
		code = opgraph.Sub
	}
	next := c.assign(c.counter, ir.Apply(code, c.counter, c.number(c.stride())))
	loop := &ir.Loop{At: c.At, Label: &ir.Label{Name: c.counter.Name}, Cond: c.before(c.counter, c.limit), Body: c.body, Next: ir.Block{next}}
	head := ir.Block{c.assign(c.counter, c.start)}
	if c.test != nil {
		head = append(head, &ir.If{At: c.At, Cond: c.test})
	}
	return &ir.Scope{At: c.At, Label: &ir.Label{Name: countedScope}, Body: slices.Concat(head, c.pragmas.Clone(), ir.Block{loop})}
}

func (c *counted) stride() int64 { return max(c.step, -c.step) }

func (c *counted) direction() int64 { return c.step / c.stride() }

// goesOn returns the loop's test.
func (c *counted) goesOn() ir.Expr {
	if c.test != nil {
		return c.test
	}
	return c.before(c.counter, c.limit)
}

func wrap(loop *ir.Loop, pragmas ir.Block) ir.Stmt {
	return &ir.Scope{At: loop.At, Label: &ir.Label{Name: otherScope}, Body: append(slices.Clip(pragmas), loop)}
}

// with returns the same loop around another body.
func (c counted) with(body ir.Block) *counted {
	c.body = body
	return &c
}

func (c *counted) assign(v *ir.Var, e ir.Expr) ir.Stmt { return &ir.Assign{At: c.At, Var: v, Value: e} }

func (c *counted) number(n int64) ir.Expr { return ir.Number(c.counter.Scalar, n) }

// before returns whether the counter meets a before b.
func (c *counted) before(a, b ir.Expr) ir.Expr {
	if c.step < 0 {
		a, b = b, a
	}
	return ir.Apply(bySign(c.counter.Scalar, opgraph.Slt, opgraph.Ult), a, b)
}

func bySign(t opgraph.Type, signed, unsigned opgraph.Opcode) opgraph.Opcode {
	if t.IsSigned() {
		return signed
	}
	return unsigned
}

// after returns the counter's value so many iterations after it is e.
func (c *counted) after(e, iterations ir.Expr) ir.Expr {
	return tidy(ir.Apply(opgraph.Add, e, ir.Apply(opgraph.Mul, ir.Convert(iterations, c.counter.Scalar), c.number(c.step))))
}

// past is after(start, iterations), for iterations that trips gave, which may be too many for the counter's type.
func (c *counted) past(iterations ir.Expr) ir.Expr {
	t := iterations.Type()
	return ir.Convert(tidy(ir.Apply(opgraph.Add, ir.Convert(c.start, t), ir.Apply(opgraph.Mul, iterations, ir.Number(t, c.step)))), c.counter.Scalar)
}

// ends returns the start and the limit, the lesser first unless the loop has no iteration.
func (c *counted) ends() (low, high ir.Expr) {
	if c.step < 0 {
		return c.limit, c.start
	}
	return c.start, c.limit
}

// span returns how far the limit lies ahead of the start.
func (c *counted) span() ir.Expr {
	low, high := c.ends()
	return tidy(ir.Apply(opgraph.Sub, high, low))
}

// trips returns the number of iterations. It has the counter's type, or the unsigned one where that could overflow.
func (c *counted) trips() ir.Expr {
	low, high := c.ends()
	t := opgraph.IntType(c.counter.Scalar.Bits(), false)
	if gap, known := difference(high, low); known {
		return ir.Number(t, (max(gap, 0)+c.stride()-1)/c.stride())
	}
	if least, constant := ir.IntValue(low); c.isShort || constant && least >= 0 && c.step >= -1 {
		t = c.counter.Scalar
	}
	span := ir.Apply(opgraph.Sub, ir.Convert(extreme(true, low, high), t), ir.Convert(low, t))
	return ir.Apply(opgraph.Div, tidy(ir.Apply(opgraph.Add, span, ir.Number(t, c.stride()-1))), ir.Number(t, c.stride()))
}

// constantTrips leaves out counts so large that no run ends, so that a product with one fits 64 bits.
func (c *counted) constantTrips() (int64, bool) {
	trips, constant := ir.IntValue(c.trips())
	return trips, constant && trips >= 0 && trips < 1<<40
}

const longestStep = 1 << 24

// increment matches v = v + step, for an integer of 32 bits or more. The step is 0 if s is something else.
func increment(s ir.Stmt) (v *ir.Var, step int64) {
	assign, ok := s.(*ir.Assign)
	if !ok || !isWide(assign.Var.Scalar) {
		return nil, 0
	}
	change := linearOf(assign.Value, wrapping).plus(linearOf(assign.Var, wrapping), -1)
	if len(change.terms) > 0 || change.constant > longestStep || change.constant < -longestStep {
		return nil, 0
	}
	return assign.Var, change.constant
}

// wrapLoops gives each loop its scope. A pragma of ours moves down to the next loop in its block.
func wrapLoops(b ir.Block) (result ir.Block) {
	for _, s := range b {
		if ir.IsFallback(s) {
			result = append(result, s)
			continue
		}
		for _, inner := range ir.Blocks(s) {
			*inner = wrapLoops(*inner)
		}
		loop, ok := s.(*ir.Loop)
		if !ok {
			result = append(result, s)
			continue
		}
		var pragmas ir.Block
		for i, onlyAssigns := len(result)-1, true; i >= 0; i-- {
			_, isAssign := result[i].(*ir.Assign)
			if pragma, ok := result[i].(*ir.Pragma); ok && (onlyAssigns || joinsLoops(pragma)) {
				pragmas, result = slices.Insert(pragmas, 0, result[i]), slices.Delete(result, i, i+1)
			} else if !ok && !isAssign {
				onlyAssigns = false
			}
		}
		if c := recognise(loop); c != nil {
			c.pragmas, result = pragmas, c.takeStart(result)
			result = append(result, c.stmt())
		} else {
			result = append(result, wrap(loop, pragmas))
		}
	}
	return result
}

func unwrapLoops(b ir.Block) ir.Block {
	return b.Rewrite(func(s ir.Stmt) ir.Block {
		if c := asCounted(s); c != nil && c.test != nil {
			loop, _ := loopIn(s)
			loop.Cond = c.test
			return slices.Delete(slices.Clone(s.(*ir.Scope).Body), 1, 2)
		} else if isLoop(s) {
			return s.(*ir.Scope).Body
		}
		return ir.Block{s}
	})
}

// recognise returns a loop as a counted one that still lacks its start, or nil.
func recognise(loop *ir.Loop) *counted {
	test, ok := loop.Cond.(*ir.Op)
	body := iteration(loop)
	if !ok || escapes(body) != nil {
		return nil
	}
	for i, s := range body {
		c := &counted{At: loop.At, body: slices.Delete(slices.Clone(body), i, i+1)}
		if c.counter, c.step = increment(s); c.step == 0 || slices.Contains(c.body.Assigned(), c.counter) || !c.takeLimit(test) || !effectsOf(body).leaves(c.limit) {
			continue
		}
		if !c.isLimitOf(test) {
			c.test = test
		}
		substitute(c.body[i:], c.counter, c.after(c.counter, ir.Int(1)))
		return c
	}
	return nil
}

// iteration returns a copy of a loop's body and its next step as one block, which has no continue.
func iteration(loop *ir.Loop) ir.Block {
	end := &ir.Label{Name: "continue"}
	body := loop.Body.Clone().Rewrite(func(s ir.Stmt) ir.Block {
		if jump, ok := s.(*ir.Continue); ok && jump.Label == loop.Label {
			s = &ir.Break{At: jump.At, Label: end}
		}
		return ir.Block{s}
	})
	if ir.JumpsTo(body, end) {
		body = ir.Block{&ir.Scope{At: loop.At, Label: end, Body: body}}
	}
	return duplicate(append(body, loop.Next...))
}

// isLimitOf reports whether the limit says what a test does, for any values with which the loop ends.
func (c *counted) isLimitOf(test *ir.Op) bool {
	switch test.Code {
	case opgraph.Select:
		operands, _ := asExtreme(c.limit) // of which the test computes the second only if it gets that far
		return operands != nil && len(ir.Operands(operands[1])) == 0 && !slices.ContainsFunc(test.Args[:2], func(part ir.Expr) bool {
			sides := ir.Operands(part)
			return len(sides) != 2 || !slices.Contains(sides, ir.Expr(c.counter)) || !slices.Contains(operands, sides[0]) && !slices.Contains(operands, sides[1])
		})
	case opgraph.Ne:
		return !c.counter.Scalar.IsSigned()
	}
	return slices.Contains(test.Args, ir.Expr(c.counter))
}

func (c *counted) takeLimit(test *ir.Op) bool {
	if test.Code == opgraph.Select {
		return c.takeNearerLimit(test)
	}
	if !test.Code.IsComparison() {
		return false
	}
	own, side := c.counter.Scalar, 0
	if c.step < 0 && test.Code != opgraph.Ne {
		side = 1
	}
	moving, limit := test.Args[side], test.Args[1-side]
	switch test.Code {
	case opgraph.Slt, opgraph.Ult:
	case opgraph.Sle, opgraph.Ule:
		limit = tidy(ir.Apply(opgraph.Add, limit, ir.Number(limit.Type(), int64(1-2*side))))
	case opgraph.Ne: // an unsigned counter may be meant to reach its limit by wrapping
		if !own.IsSigned() && (c.step > 0 || !ir.IsInt(limit, 0)) || c.step*c.step != 1 {
			return false
		}
	default:
		return false
	}
	if cast, ok := moving.(*ir.Op); ok && cast.Code == opgraph.Cast && c.step > 0 && own.IsSigned() && limit.Type().Bits() >= own.Bits() {
		moving = cast.Args[0]
		if !limit.Type().IsSigned() && moving != ir.Expr(c.counter) {
			return false
		}
	}
	c.limit = ir.Convert(limit, own)
	return moving == ir.Expr(c.counter) || moving.Type() == own && test.Code != opgraph.Ne && c.takeOffset(moving)
}

// takeOffset moves to the limit what a test adds to the counter, as in i + 3 < n.
func (c *counted) takeOffset(moving ir.Expr) bool {
	own := c.counter.Scalar
	offset := linearOf(moving, wrapping).plus(atom(c.counter), -1)
	if !own.IsSigned() {
		if len(offset.terms) > 0 || offset.constant < 0 || c.step < 0 {
			return false
		}
		c.limit = extreme(true, c.limit, offset.expr(own))
	}
	c.limit = tidy(ir.Apply(opgraph.Sub, c.limit, offset.expr(own)))
	return true
}

// takeNearerLimit takes a test such as j < n && j < i. It leaves <= and wider types, whose limits hold only if the counter gets there.
func (c *counted) takeNearerLimit(test *ir.Op) bool {
	var limits [2]ir.Expr
	for i := range limits {
		part, ok := test.Args[i].(*ir.Op)
		if !ok || !slices.Contains([]opgraph.Opcode{opgraph.Slt, opgraph.Ult, opgraph.Select}, part.Code) ||
			part.Code != opgraph.Select && part.Form.Type != c.counter.Scalar || !c.takeLimit(part) {
			return false
		}
		limits[i] = c.limit
	}
	c.limit = extreme(c.step < 0, limits[0], limits[1])
	return ir.IsInt(test.Args[2], 0) && !mayFault(limits[1])
}

// takeStart takes the counter's last assignment from the statements before the loop or, if it cannot move, notes the counter's value.
func (c *counted) takeStart(before ir.Block) ir.Block {
	for i, s := range slices.Backward(before) {
		assign, ok := s.(*ir.Assign)
		if ok && assign.Var == c.counter {
			rest := effectsOf(slices.Concat(before[i+1:], c.body, ir.Block{assign}))
			if !effectsOf(before[i+1:]).reads[c.counter] && rest.leaves(assign.Value) {
				c.start = assign.Value
				return slices.Delete(before, i, i+1)
			}
		}
		if !ok || assign.Var == c.counter {
			break
		}
	}
	first := ir.NewVar(c.counter.Name+"_first", c.counter.Scalar)
	c.start = first
	return append(before, c.assign(first, c.counter))
}
