// This file propagates constants, copies and the orderings that tests establish, in one forward walk.

package analysis

import (
	"maps"
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Knowledge is what holds at one point of a function. None of its expressions reads memory.
type Knowledge struct {
	Values     map[*ir.Var]ir.Expr // a literal, a variable, or a short sum of products of those
	Conditions []*ir.Op            // signed orderings that are true
	Presumed   []*ir.Op            // those that are true unless a counter has wrapped
}

// Walk calls visit on each statement of b, outer ones first, with what is known before it. If visit
// returns false, the block that it returns takes the statement's place and is not entered.
// For a loop, visit gets what is known before the loop; Inside gives what holds at each test.
func Walk(b ir.Block, visit func(s ir.Stmt, known *Knowledge) (replacement ir.Block, keep bool)) ir.Block {
	return (&Knowledge{Values: map[*ir.Var]ir.Expr{}}).walk(b, visit)
}

func (k *Knowledge) walk(b ir.Block, visit func(ir.Stmt, *Knowledge) (ir.Block, bool)) ir.Block {
	var result ir.Block
	for _, s := range b {
		if replacement, keep := visit(s, k); !keep {
			k.forget(slices.Concat(ir.Block{s}, replacement).Assigned())
			result = append(result, replacement...)
			continue
		}
		result = append(result, s)
		switch s := s.(type) {
		case *ir.Assign:
			k.assign(s.Var, s.Value)
			continue
		case *ir.Unchecked:
			s.Body = k.walk(s.Body, visit)
			continue
		case *ir.If:
			then, otherwise := k.assuming(s.Cond), k.assuming(ir.Not(s.Cond))
			s.Then, s.Else = then.walk(s.Then, visit), otherwise.walk(s.Else, visit)
			k.forget(ir.Block{s}.Assigned())
			for v, e := range then.Values {
				if other := otherwise.Values[v]; other != nil && ir.Equal(e, other) {
					k.Values[v] = e
				}
			}
			continue
		case *ir.Scope:
			s.Body = k.clone().walk(s.Body, visit)
		case *ir.Loop:
			head := k.Inside(s)
			s.Body = head.assuming(s.Cond).walk(s.Body, visit)
			s.Next = head.walk(s.Next, visit)
		}
		k.forget(ir.Block{s}.Assigned())
	}
	return result
}

func (k *Knowledge) clone() *Knowledge {
	return &Knowledge{maps.Clone(k.Values), slices.Clone(k.Conditions), slices.Clone(k.Presumed)}
}

// Mentions reports whether e reads any of the variables.
func Mentions(e ir.Expr, vars ...*ir.Var) bool {
	return ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && slices.Contains(vars, v) })
}

func (k *Knowledge) forget(vars []*ir.Var) {
	if len(vars) == 0 {
		return
	}
	maps.DeleteFunc(k.Values, func(v *ir.Var, e ir.Expr) bool { return slices.Contains(vars, v) || Mentions(e, vars...) })
	isStale := func(c *ir.Op) bool { return Mentions(c, vars...) }
	k.Conditions, k.Presumed = slices.DeleteFunc(k.Conditions, isStale), slices.DeleteFunc(k.Presumed, isStale)
}

// IsLeaf reports whether e is a literal or a variable.
func IsLeaf(e ir.Expr) bool {
	switch e.(type) {
	case *ir.Const, *ir.Var:
		return true
	}
	return false
}

func (k *Knowledge) assign(v *ir.Var, e ir.Expr) {
	k.forget([]*ir.Var{v})
	if isOffset(e) && !Mentions(e, v) {
		k.Values[v] = e
	}
}

// isOffset reports whether e is a short sum of products, such as the place of a row.
func isOffset(e ir.Expr) bool {
	const longest = 9
	return Size(e) <= longest && !ir.Contains(e, func(e ir.Expr) bool {
		op, isOp := e.(*ir.Op)
		return !IsLeaf(e) && (!isOp || !MayBeLinear(op.Code) && op.Code != opgraph.Cast)
	})
}

func (k *Knowledge) assuming(cond ir.Expr) *Knowledge {
	c := k.clone()
	for _, test := range Conjuncts(cond) {
		if op, ok := test.(*ir.Op); ok && IsOrdering(op) && op.Form.Type.IsSigned() && !ir.ReadsMemory(op) {
			c.Conditions = append(c.Conditions, op)
		}
	}
	return c
}

// Inside returns what holds at each test of a loop and after its Body, given what holds before it.
// A signed counter that only rises stays at or above its start, and likewise one that only falls, unless it wraps.
func (k *Knowledge) Inside(loop *ir.Loop) *Knowledge {
	inside, assigned := k.clone(), ir.Block{loop}.Assigned()
	inside.forget(assigned)
	finals := finalValues(loop)
	for _, v := range assigned {
		start := k.Values[v]
		if start != nil && finals[v] != nil && ir.Equal(start, finals[v]) && !Mentions(start, assigned...) {
			inside.Values[v] = start
			continue
		}
		if start == nil || Mentions(start, assigned...) || !v.Scalar.IsSigned() || v.Scalar.Bits() < 32 {
			continue
		}
		rises, falls := directions(loop, v)
		ordering := &ir.Op{Code: opgraph.Sle, Form: opgraph.Form{Type: v.Scalar}, Args: []ir.Expr{start, v}}
		if falls {
			slices.Reverse(ordering.Args)
		}
		switch {
		case rises && falls:
		case stopsShortOfEnd(loop, v):
			inside.Conditions = append(inside.Conditions, ordering)
		default:
			inside.Presumed = append(inside.Presumed, ordering)
		}
	}
	return inside
}

// finalValues returns the expression that every whole iteration assigns last to a variable, as one that rewinds a pointer does.
func finalValues(loop *ir.Loop) map[*ir.Var]ir.Expr {
	for next := range ir.Find[*ir.Continue](loop.Body) {
		if next.Label == loop.Label {
			return nil
		}
	}
	finals := map[*ir.Var]ir.Expr{}
	for _, s := range loop.Body {
		for _, v := range (ir.Block{s}).Assigned() {
			delete(finals, v)
		}
		if assign, ok := s.(*ir.Assign); ok {
			finals[assign.Var] = assign.Value
		}
	}
	for _, v := range loop.Next.Assigned() {
		delete(finals, v)
	}
	return finals
}

// stopsShortOfEnd reports whether a counter takes one step of 1 after a test that fails at the end of its type.
func stopsShortOfEnd(loop *ir.Loop, v *ir.Var) bool {
	if len(loop.Next) != 1 || slices.Contains(loop.Body.Assigned(), v) {
		return false
	}
	l, ok := LimitOf(loop.Cond, func(e ir.Expr) int64 {
		if counter, step := constantIncrement(loop.Next[0]); counter == v && e == ir.Expr(v) {
			return step
		}
		return 0
	})
	if !ok || l.Moving != ir.Expr(v) || l.Stride() != 1 || l.Test.Code == opgraph.Ne {
		return false
	}
	end, constant := ir.IntValue(l.End)
	return !l.IsInclusive() || constant && end > math.MinInt32 && end < math.MaxInt32
}

// directions reports whether a loop may raise a variable, and whether it may lower it.
func directions(loop *ir.Loop, v *ir.Var) (rises, falls bool) {
	for s := range (ir.Block{loop}).All() {
		if !slices.ContainsFunc(ir.Targets(s), func(target **ir.Var) bool { return *target == v }) {
			continue
		}
		_, step := constantIncrement(s)
		rises, falls = rises || step >= 0, falls || step <= 0
	}
	return rises, falls
}
