// This file defers the operations that a function applies to the result r of its last call of itself.
//
// Each depth maps r to scale*r + offset, or to r op x for an associative op. Such maps compose to one of the
// same kind, so the loop keeps the composition and applies it to the base case's result. Integers wrap
// around, which makes that exact. Floating point does not associate, so it needs Options.FastMath.

package passes

import (
	"math"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// accumulations returns a deferral for each kind of operation.
func (t *tails) accumulations() []deferral {
	scalar := t.f.Results[0].Scalar
	if scalar.IsFloat() && !t.fastMath {
		return nil
	}
	all, monoids := []deferral{t.affine()}, []monoid{extremum(scalar, false), extremum(scalar, true)}
	for _, code := range opgraph.Opcodes() {
		// affine takes the operations that are not idempotent and do not cancel: sums and products.
		identity, ok := code.Identity(scalar)
		isMonoid := code.IsExtremum() || code.IsAssociative() && (code.IsIdempotent() || code.Cancels())
		if ok && isMonoid && code.Accepts(opgraph.Form{Type: scalar}) {
			monoids = append(monoids, monoidOf(code, &ir.Const{Scalar: scalar, Word: identity}))
		}
	}
	if !scalar.IsFloat() {
		all = append(all, t.truth())
	}
	for _, m := range monoids {
		all = append(all, t.associative(m))
	}
	return all
}

// truth defers the r != 0 that is left of "x && f()" and "x || f()".
func (t *tails) truth() deferral {
	result := t.f.Results[0]
	var alike []*continuation
	for _, s := range t.altering {
		if zeroAlike, tested := zeroWith(s.results[0], s.call.Results[0]); zeroAlike && tested {
			alike = append(alike, s)
		}
	}
	return t.once(alike, t.assign(result, ir.Convert(ir.Truth(result), result.Scalar)))
}

// zeroWith reports whether e is zero exactly when r is, and whether it is otherwise 1 because it tests r.
func zeroWith(e ir.Expr, r *ir.Var) (alike, tested bool) {
	op, isOp := e.(*ir.Op)
	if !isOp {
		return e == ir.Expr(r), false
	}
	alike, tested = zeroWith(op.Args[0], r)
	if op.Code == opgraph.Ne && ir.IsInt(op.Args[1], 0) {
		return alike, true
	}
	return alike && op.Code == opgraph.Cast && (tested || op.Form.Type.Bits() >= op.From.Bits()), tested
}

// monoid is an associative and commutative operation.
type monoid struct {
	identity ir.Expr
	combine  func(a, b ir.Expr) ir.Expr
	operands func(op *ir.Op) []ir.Expr // nil if op is another operation
}

func monoidOf(code opgraph.Opcode, identity ir.Expr) monoid {
	return monoid{
		identity: identity,
		combine:  func(a, b ir.Expr) ir.Expr { return ir.Apply(code, a, b) },
		operands: func(op *ir.Op) []ir.Expr {
			if op.Code == code && op.Type() == identity.Type() || code.IsModular() && (op.Code == code || analysis.KeepsBits(op, identity.Type())) {
				return op.Args
			}
			return nil
		},
	}
}

func extremum(scalar opgraph.Type, greatest bool) monoid {
	less, atMost := analysis.BySign(scalar, opgraph.Slt, opgraph.Ult), analysis.BySign(scalar, opgraph.Sle, opgraph.Ule)
	low, high := analysis.Ends(scalar)
	least, most := opgraph.Word(low), opgraph.Word(high)
	if scalar.IsFloat() {
		less, atMost, least, most = opgraph.Flt, opgraph.Fle, scalar.FromFloat(math.Inf(-1)), scalar.FromFloat(math.Inf(1))
	}
	identity, picked := most, 0
	if greatest {
		identity, picked = least, 1
	}
	return monoid{
		identity: &ir.Const{Scalar: scalar, Word: identity},
		combine: func(a, b ir.Expr) ir.Expr {
			pair := []ir.Expr{a, b}
			return ir.Select(ir.Apply(less, a, b), pair[picked], pair[1-picked])
		},
		operands: func(op *ir.Op) []ir.Expr {
			test, ok := op.Args[0].(*ir.Op)
			if ok && op.Code == opgraph.Select && (test.Code == less || test.Code == atMost) &&
				ir.Equal(op.Args[1], test.Args[picked]) && ir.Equal(op.Args[2], test.Args[1-picked]) {
				return test.Args
			}
			return nil
		},
	}
}

// unpromoted undoes C's promotion of a narrow type to int in the comparisons and choices of e, where it changes nothing.
func unpromoted(e ir.Expr, narrow opgraph.Type) ir.Expr {
	if narrow.Bits() >= opgraph.I32.Bits() {
		return e
	}
	orderings := map[opgraph.Opcode]opgraph.Opcode{opgraph.Slt: opgraph.Ult, opgraph.Sle: opgraph.Ule}
	if narrow.IsSigned() {
		orderings = map[opgraph.Opcode]opgraph.Opcode{opgraph.Slt: opgraph.Slt, opgraph.Sle: opgraph.Sle}
	}
	return ir.Map(e, func(e ir.Expr) ir.Expr {
		op, isOp := e.(*ir.Op)
		if !isOp {
			return e
		}
		a, b := analysis.BeforePromotion(op.Args[max(len(op.Args)-2, 0)], narrow), analysis.BeforePromotion(op.Args[len(op.Args)-1], narrow)
		switch ordering, orders := orderings[op.Code]; {
		case a == nil || b == nil:
		case orders:
			return ir.Apply(ordering, a, b)
		case op.Code == opgraph.Select:
			return ir.Convert(ir.Select(op.Args[0], a, b), opgraph.I32)
		case op.Code == opgraph.Cast && op.Type() == narrow:
			return a
		}
		return e
	})
}

// others returns the x for which e combines r with each x, or false if e does something else.
func (m monoid) others(e ir.Expr, r *ir.Var) (xs []ir.Expr, ok bool) {
	op, isOp := e.(*ir.Op)
	if !isOp {
		return nil, e == ir.Expr(r)
	}
	for _, operand := range m.operands(op) {
		if !analysis.Mentions(operand, r) {
			xs = append(xs, ir.Convert(operand, r.Scalar))
			continue
		}
		inner, fits := m.others(operand, r)
		if !fits || ok {
			return nil, false
		}
		xs, ok = append(xs, inner...), true
	}
	return xs, ok
}

func (t *tails) associative(m monoid) deferral {
	result := t.f.Results[0]
	total := ir.NewVar("total", result.Scalar)
	d := deferral{
		before: ir.Block{t.assign(total, m.identity)}, after: ir.Block{t.assign(result, m.combine(total, result))},
		instead: map[*ir.Call]ir.Block{},
	}
	for _, s := range t.altering {
		if xs, ok := m.others(unpromoted(s.results[0], result.Scalar), s.call.Results[0]); ok {
			var record ir.Block
			for _, x := range xs {
				record = append(record, &ir.Assign{At: s.call.At, Var: total, Value: m.combine(total, x)})
			}
			d.instead[s.call] = record
		}
	}
	return d
}

// ring is the arithmetic of one type. It drops the zeros and ones that ir.Fold must keep for floats.
type ring struct {
	scalar        opgraph.Type
	add, sub, mul opgraph.Opcode
	zero, one     ir.Expr
}

func ringOf(scalar opgraph.Type) ring {
	zero, one := ir.Number(scalar, 0), ir.Number(scalar, 1)
	if scalar.IsFloat() {
		return ring{scalar, opgraph.Fadd, opgraph.Fsub, opgraph.Fmul, zero, one}
	}
	return ring{scalar, opgraph.Add, opgraph.Sub, opgraph.Mul, zero, one}
}

func (g ring) apply(code opgraph.Opcode, a, b ir.Expr) ir.Expr {
	identity := g.zero
	if code == g.mul {
		identity = g.one
	}
	switch {
	case ir.Equal(b, identity):
		return a
	case ir.Equal(a, identity) && code != g.sub:
		return b
	case code == g.mul && (ir.Equal(a, g.zero) || ir.Equal(b, g.zero)):
		return g.zero
	}
	return ir.Apply(code, a, b)
}

// line is scale*r + offset.
type line struct{ scale, offset ir.Expr }

// lineIn writes e as a line in r, or returns false.
func (g ring) lineIn(e ir.Expr, r *ir.Var) (line, bool) {
	op, isOp := e.(*ir.Op)
	switch {
	case !analysis.Mentions(e, r):
		return line{g.zero, ir.Convert(e, g.scalar)}, true
	case !isOp:
		return line{g.one, g.zero}, e == ir.Expr(r)
	case analysis.KeepsBits(op, g.scalar):
		return g.lineIn(op.Args[0], r)
	case op.Code == opgraph.Fneg:
		return g.lineIn(ir.Apply(g.mul, op.Args[0], ir.Number(op.Type(), -1)), r)
	case op.Code == opgraph.Shl && !analysis.Mentions(op.Args[1], r):
		return g.lineIn(ir.Apply(g.mul, op.Args[0], ir.Apply(opgraph.Shl, ir.Number(op.Type(), 1), op.Args[1])), r)
	case op.Code != g.add && op.Code != g.sub && op.Code != g.mul && (op.Code != opgraph.Select || analysis.Mentions(op.Args[0], r)):
		return line{}, false
	}
	a, aFits := g.lineIn(op.Args[len(op.Args)-2], r)
	b, bFits := g.lineIn(op.Args[len(op.Args)-1], r)
	switch {
	case !aFits || !bFits:
		return line{}, false
	case op.Code == opgraph.Select:
		return line{choose(op.Args[0], a.scale, b.scale), choose(op.Args[0], a.offset, b.offset)}, true
	case op.Code == g.mul:
		scale := g.apply(g.add, g.apply(g.mul, a.scale, b.offset), g.apply(g.mul, a.offset, b.scale))
		return line{scale, g.apply(g.mul, a.offset, b.offset)}, ir.Equal(a.scale, g.zero) || ir.Equal(b.scale, g.zero)
	}
	return line{g.apply(op.Code, a.scale, b.scale), g.apply(op.Code, a.offset, b.offset)}, true
}

// choose is ir.Select, without the test if both sides are the same.
func choose(cond, then, otherwise ir.Expr) ir.Expr {
	if ir.Equal(then, otherwise) {
		return then
	}
	return ir.Select(cond, then, otherwise)
}

func (t *tails) affine() deferral {
	result := t.f.Results[0]
	g, lines := ringOf(result.Scalar), map[*ir.Call]line{}
	scale, offset := ir.NewVar("scale", g.scalar), ir.NewVar("total", g.scalar)
	whole := line{g.one, g.zero} // a part that no call changes stays a constant
	for _, s := range t.altering {
		l, ok := g.lineIn(s.results[0], s.call.Results[0])
		if !ok {
			continue
		}
		lines[s.call] = l
		if !ir.Equal(l.scale, g.one) {
			whole.scale = scale
		}
		if !ir.Equal(l.offset, g.zero) {
			whole.offset = offset
		}
	}
	d := deferral{
		before:  ir.Block{t.assign(scale, g.one), t.assign(offset, g.zero)},
		after:   ir.Block{t.assign(result, g.apply(g.add, whole.offset, g.apply(g.mul, whole.scale, result)))},
		instead: map[*ir.Call]ir.Block{},
	}
	for call, l := range lines {
		d.instead[call] = ir.Block{
			&ir.Assign{At: call.At, Var: offset, Value: g.apply(g.add, offset, g.apply(g.mul, whole.scale, l.offset))},
			&ir.Assign{At: call.At, Var: scale, Value: g.apply(g.mul, scale, l.scale)},
		}
	}
	return d
}
