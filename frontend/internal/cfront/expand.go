// A call in the IR names one array for each pointer, and returns only numbers. A call that needs more is
// expanded in place: the callee's pointers become the caller's, which may point into several objects.

package cfront

import (
	"cmp"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

func isPointerToPointer(s *shape.Shape) bool {
	return s.Kind == shape.Pointer && s.Inner.Kind == shape.Pointer
}

// referenced returns the pointer variable that an expression is the address of.
func (t *translator) referenced(n cc.ExpressionNode) (place, bool) {
	switch n := unwrap(n).(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(n); d != nil {
			p, ok := t.references[t.plan.canonical(d)]
			return p, ok
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionAddrof {
			if name, ok := unwrap(n.CastExpression).(*cc.PrimaryExpression); ok {
				p, _ := t.tryPlace(name)
				return p, p.variable != nil
			}
		}
	}
	return place{}, false
}

// argumentValue returns an argument's value. That of a pointer's address has the pointer variable as its place.
func (t *translator) argumentValue(n cc.ExpressionNode, param *shape.Shape) value {
	if isPointerToPointer(param) {
		if p, ok := t.referenced(n); ok {
			return pointerTo(p)
		}
	}
	v := t.value(n)
	if param.Kind != shape.Pointer || v.shape.Kind != shape.Pointer {
		v = t.cast(n, v, param)
	}
	return v
}

// expansion returns the plan of a call that is to be expanded, and nil for an ordinary one. A callee that gets an
// array of a computed length is expanded where it can be, since only then are its accesses tested against that length.
func (t *translator) expansion(n *cc.PostfixExpression, result *shape.Shape, params []*shape.Shape, args []value) *activation {
	isNeeded, isUseful := result.Kind == shape.Pointer, false
	for i, v := range args {
		if v.shape.Kind == shape.Pointer {
			isNeeded = isNeeded || v.place.variable != nil || isAmbiguous(v.place.targets) || needsView(v.place, params[i].Inner)
			isUseful = isUseful || slices.ContainsFunc(v.place.targets, func(g target) bool { return t.locals[g.root] != nil && t.locals[g.root].used != nil })
		}
	}
	switch plan := t.plan.expanded[n]; {
	case plan != nil && (isNeeded || isUseful || t.isSupplied(plan.function)):
		return plan
	case !isNeeded:
		return nil
	case t.skipped[calleeName(n)] != nil:
		panic(t.skipped[calleeName(n)].fault)
	}
	obstacle, hint := t.plan.obstacle(n)
	refuseWithHint(n, "a call that returns a pointer, or passes one that may be null or in several arrays, or passes a pointer's address, "+cmp.Or(obstacle, "made in this way"), cmp.Or(hint, "use indices"))
	return nil
}

// expand translates a callee's body in place of a call.
func (t *translator) expand(n *cc.PostfixExpression, plan *activation, args []value) value {
	signature := signatureOf(plan.function)
	for i := range args {
		args[i] = t.freezeValue(args[i])
	}
	defer func(caller frame, pos diag.Pos, isKernel, isExpansion bool) {
		t.frame, t.pos, t.isKernel, t.isExpansion = caller, pos, isKernel, isExpansion
	}(t.frame, t.pos, t.isKernel, t.isExpansion)
	defer t.placeInCall(n, t.pos, len(t.block))
	t.enter(plan)
	t.isKernel, t.isExpansion, t.returnTo = false, true, &ir.Label{Name: calleeName(n)}
	for i, p := range parameters(signature) {
		t.bind(arguments(n)[i], p, args[i])
	}
	name := calleeName(n) + "_result"
	if s := shapeOf(signature.Result(), noExtent); s.Kind == shape.Pointer {
		checkStorable(n, s.Inner)
		t.result = newPointer(plan.result, name, s.Inner)
	} else {
		t.result, _ = t.resultPlace(n, name, s)
	}
	start := len(t.block)
	t.body()
	t.closeScope(start, t.returnTo)
	if t.result.shape.Kind == shape.Void {
		return voidValue
	}
	return t.load(n, t.result)
}

// bind makes a parameter of an expanded callee a local that holds the argument.
func (t *translator) bind(at cc.Node, p *cc.Parameter, arg value) {
	d := p.Declarator
	s, _ := parameterShape(p, t.extent(parameterExtent))
	switch {
	case arg.place.variable != nil:
		if !arg.place.shape.Inner.Alike(s.Inner.Inner) {
			refuse(at, "converting "+describe(arg.shape)+" to "+describe(s))
		}
		t.references[d] = arg.place
		return
	case s.Kind == shape.Pointer:
		checkStorable(d, s.Inner)
		t.pointers[d] = newPointer(t.plan.pointer(d), p.Name(), s.Inner)
	default:
		t.locals[d] = t.newLocal(d, p.Name(), s)
	}
	if s.Kind == shape.Scalar { // a copy that nothing assigns, for the lengths of later parameters
		t.arguments[d] = ir.NewVar(p.Name(), arg.expr.Type())
		t.assign(t.arguments[d], arg.expr)
	}
	t.store(at, t.variable(d, d), arg)
}
