// This file states a loop as an [ir.For], where induction.go finds it counted and its statements can be put in that form:
// one of them steps the counter, none leaves the loop, and the whole test is a limit, or the nearer of several.

package analysis

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// LongestStep bounds the step of a For.
const LongestStep = 1 << 24

// AsFor returns a loop as a counted one, or nil. That has a copy of the body, and no Start: see [TakeStart].
func AsFor(loop *ir.Loop) *ir.For {
	body := Iteration(loop)
	if Escape(body) != nil {
		return nil
	}
	for i, s := range body {
		counter, step := constantIncrement(s)
		if step == 0 || step > LongestStep || step < -LongestStep || !IsWide(counter.Scalar) {
			continue
		}
		f := &ir.For{At: loop.At, Counter: counter, Step: step, Promises: loop.Promises, Body: slices.Delete(slices.Clone(body), i, i+1)}
		f.Limit = exclusiveLimit(f, loop.Cond)
		if f.Limit == nil || slices.Contains(f.Body.Assigned(), counter) || !EffectsOf(body).Leaves(f.Limit) {
			continue
		}
		if !limitSaysAll(f, loop.Cond.(*ir.Op)) {
			f.Test = loop.Cond
		}
		Bindings{counter: Tidy(ir.Apply(opgraph.Add, counter, ir.Number(counter.Scalar, step)))}.Apply(f.Body[i:])
		return f
	}
	return nil
}

// Iteration returns a copy of a loop's body and its next step as one block, which has no continue.
func Iteration(loop *ir.Loop) ir.Block {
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
	return append(body, loop.Next...).Duplicate()
}

// exclusiveLimit returns the first value of f's counter at which a test fails if nothing wraps, or nil.
func exclusiveLimit(f *ir.For, test ir.Expr) ir.Expr {
	if op, ok := test.(*ir.Op); ok && op.Code == opgraph.Select {
		return nearerLimit(f, op)
	}
	l, ok := LimitOf(test, func(e ir.Expr) int64 {
		if Mentions(e, f.Counter) {
			return f.Step
		}
		return 0
	})
	own := f.Counter.Scalar
	if !ok || l.Test.Code == opgraph.Ne && !own.IsSigned() && (f.Step > 0 || !ir.IsInt(l.End, 0)) { // it may be meant to get there by wrapping
		return nil
	}
	moving, limit := l.Moving, l.End
	if l.IsInclusive() {
		limit = Tidy(ir.Apply(opgraph.Add, limit, ir.Number(limit.Type(), l.Direction())))
	}
	if cast, ok := moving.(*ir.Op); ok && cast.Code == opgraph.Cast && f.Step > 0 && own.IsSigned() && limit.Type().Bits() >= own.Bits() {
		moving = cast.Args[0]
	}
	switch {
	case moving == ir.Expr(f.Counter):
		return ir.Convert(limit, own)
	case moving.Type() != own || l.Test.Code == opgraph.Ne || moving != l.Moving && !limit.Type().IsSigned():
		return nil
	}
	return withoutOffset(f, FormOf(moving, Modular).Minus(Whole(f.Counter)), ir.Convert(limit, own))
}

// withoutOffset moves to the limit what a test adds to the counter, as in i + 3 < n.
func withoutOffset(f *ir.For, offset Form, limit ir.Expr) ir.Expr {
	own := f.Counter.Scalar
	if !own.IsSigned() {
		if !offset.IsConstant() || offset.Constant < 0 || f.Step < 0 {
			return nil
		}
		limit = Extreme(true, limit, Build(offset, own))
	}
	return Tidy(ir.Apply(opgraph.Sub, limit, Build(offset, own)))
}

// nearerLimit takes a test such as j < n && j < i. It leaves <= and wider types, whose limits hold only if the counter gets there.
func nearerLimit(f *ir.For, test *ir.Op) ir.Expr {
	var limits [2]ir.Expr
	for i := range limits {
		if part, ok := test.Args[i].(*ir.Op); ok && (part.Code == opgraph.Select || IsStrict(part.Code) && part.Form.Type == f.Counter.Scalar) {
			limits[i] = exclusiveLimit(f, part)
		}
	}
	if limits[0] == nil || limits[1] == nil || !ir.IsInt(test.Args[2], 0) || MayFault(limits[1]) {
		return nil
	}
	return Extreme(f.Step < 0, limits[0], limits[1])
}

// limitSaysAll reports whether f's limit says what a test does, for any values with which the loop ends.
func limitSaysAll(f *ir.For, test *ir.Op) bool {
	switch test.Code {
	case opgraph.Select:
		operands, _ := AsExtreme(f.Limit) // of which the test computes the second only if it gets that far
		return operands != nil && len(ir.Operands(operands[1])) == 0 && !slices.ContainsFunc(test.Args[:2], func(part ir.Expr) bool {
			sides := ir.Operands(part)
			return len(sides) != 2 || !slices.Contains(sides, ir.Expr(f.Counter)) || !slices.Contains(operands, sides[0]) && !slices.Contains(operands, sides[1])
		})
	case opgraph.Ne:
		return !f.Counter.Scalar.IsSigned()
	}
	return slices.Contains(test.Args, ir.Expr(f.Counter))
}

// TakeStart gives f its Start, and returns what must then stand before it. That is the statements that
// did, less the counter's last assignment or, if that cannot move, with one that notes the counter's value.
func TakeStart(f *ir.For, before ir.Block) ir.Block {
	for i, s := range slices.Backward(before) {
		assign, ok := s.(*ir.Assign)
		if ok && assign.Var == f.Counter {
			rest := EffectsOf(slices.Concat(before[i+1:], f.Body, ir.Block{assign}))
			if !EffectsOf(before[i+1:]).Reads[f.Counter] && rest.Leaves(assign.Value) {
				f.Start = assign.Value
				return slices.Delete(before, i, i+1)
			}
		}
		if !ok || assign.Var == f.Counter {
			break
		}
	}
	first := ir.NewVar(f.Counter.Name+"_first", f.Counter.Scalar)
	f.Start = first
	return append(before, &ir.Assign{At: f.At, Var: first, Value: f.Counter})
}

// Trips returns the number of f's iterations, which unlike [Count.Trips] is also right where that is 0. It has the unsigned
// type of the counter's size or, if the counter's own is known to hold it, that one. isShort says that the caller knows so.
func Trips(f *ir.For, isShort bool) ir.Expr {
	low, high := f.Ends()
	t, stride := opgraph.IntType(f.Counter.Scalar.Bits(), false), f.Stride()
	if gap, known := Difference(high, low); known {
		return ir.Number(t, (max(gap, 0)+stride-1)/stride)
	}
	if least, constant := ir.IntValue(low); isShort || constant && least >= 0 && f.Step >= -1 {
		t = f.Counter.Scalar
	}
	span := ir.Apply(opgraph.Sub, ir.Convert(Extreme(true, low, high), t), ir.Convert(low, t))
	return ir.Apply(opgraph.Div, Tidy(ir.Apply(opgraph.Add, span, ir.Number(t, stride-1))), ir.Number(t, stride))
}

// Shortened returns f's limit less so many steps, or the end of its type where that would wrap.
func Shortened(f *ir.For, steps int64) ir.Expr {
	t := f.Counter.Scalar
	end, most := Ends(t)
	if f.Step < 0 {
		end = most
	}
	clamp := &ir.Op{Code: extremeCode(f.Step > 0, t), Form: opgraph.Form{Type: t}, Args: []ir.Expr{f.Limit, ir.Number(t, end+f.Step*steps)}}
	clamp.IsClamp = t.IsSigned() || f.Step < 0 // an unsigned limit near 0 is an ordinary one
	return Tidy(ir.Apply(opgraph.Add, ir.Fold(clamp), ir.Number(t, -f.Step*steps)))
}

// AsSaturatedDifference matches the unsigned max(a, b) - b, which is how a limit is lowered without passing 0.
func AsSaturatedDifference(e ir.Expr) (a, b ir.Expr, ok bool) {
	if gap, ok := e.(*ir.Op); ok && gap.Code == opgraph.Sub {
		if clamp, ok := gap.Args[0].(*ir.Op); ok && clamp.Code == opgraph.Umax && ir.Equal(clamp.Args[1], gap.Args[1]) {
			return clamp.Args[0], gap.Args[1], true
		}
	}
	return nil, nil, false
}
