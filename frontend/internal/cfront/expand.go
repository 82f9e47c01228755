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

// argumentValue returns an argument's value. A pointer keeps its type, on which the way of the call depends.
func (t *translator) argumentValue(n cc.ExpressionNode, param *shape.Shape) value {
	v := t.value(n)
	if param.Kind != shape.Pointer || v.shape.Kind != shape.Pointer {
		v = t.cast(n, v, param)
	}
	return v
}

// expansion returns the plan of a call that is to be expanded, and nil for an ordinary one. A callee that gets an
// array of a computed length is expanded where it can be, since only then are its accesses tested against that length.
func (t *translator) expansion(n *cc.PostfixExpression, result *shape.Shape, params []*shape.Shape, args []value) *activation {
	isNeeded, isUseful := result.HasPointers(), false
	for i, v := range args {
		if v.shape.Kind == shape.Pointer {
			isNeeded = isNeeded || isAmbiguous(v.place.targets) || needsView(v.place, params[i].Inner)
			isUseful = isUseful || slices.ContainsFunc(v.place.targets, func(g target) bool { return isPool(g) || t.locals[g.root] != nil && t.locals[g.root].used != nil })
		}
	}
	switch plan := t.plan.expanded[n]; {
	case plan != nil && (isNeeded || isUseful || plan.isNeeded):
		return plan
	case !isNeeded:
		return nil
	case t.skipped[calleeName(n)] != nil:
		panic(t.skipped[calleeName(n)].fault)
	}
	if callee, isDefined := t.resolve(calleeName(n)); isDefined && callee.in.skipped[calleeName(n)] != nil {
		panic(callee.in.skipped[calleeName(n)].fault)
	}
	refuseWithHint(n, "a call that returns a pointer, or passes one that may be null, in several arrays or converted, to a function without its source",
		"name the C file that defines "+calleeName(n))
	return nil
}

// expand translates a callee's body in place of a call.
func (t *translator) expand(n *cc.PostfixExpression, plan *activation, args []value) value {
	for i := range args {
		args[i] = t.freezeValue(args[i])
	}
	if plan.isOutlined {
		return t.callOutlined(n, plan, args)
	}
	defer t.placeInCall(n, t.pos, len(t.block))
	var result place
	t.inCallee(plan, func() {
		t.returnTo = &ir.Label{Name: calleeName(n)}
		for i, p := range parameters(signatureOf(plan.function)) {
			t.bind(p, args[i])
		}
		if result = plan.result(); holdsArrays(result.shape) {
			root := result.targets[0].root
			t.locals[root] = t.newLocal(root, calleeName(n)+"_result", result.shape)
			result = t.whole(root)
		} else {
			result, _ = t.resultPlace(plan.function.Declarator, plan, calleeName(n)+"_result")
		}
		t.result = result
		start := len(t.block)
		t.body()
		t.closeScope(start, t.returnTo)
	})
	if result.shape.Kind == shape.Void {
		return voidValue
	}
	return t.load(n, result)
}

func holdsArrays(s *shape.Shape) bool {
	return s.Kind == shape.Struct && slices.ContainsFunc(s.Leaves(), func(l shape.Leaf) bool { return len(l.Dims) > 0 })
}

// inCallee runs a step in the frame and the unit of an activation.
func (t *translator) inCallee(plan *activation, step func()) {
	outer := t.module
	defer func(caller frame, pos diag.Pos, isKernel, isExpansion bool) {
		t.module, t.frame, t.pos, t.isKernel, t.isExpansion = outer, caller, pos, isKernel, isExpansion
	}(t.frame, t.pos, t.isKernel, t.isExpansion)
	t.enter(plan)
	if t.isKernel, t.isExpansion = false, true; plan.module == outer {
		step()
	} else {
		plan.within(step)
	}
}

// bind makes a parameter of an expanded callee a local that holds the argument.
func (t *translator) bind(p *cc.Parameter, arg value) {
	d, root := p.Declarator, t.plan.rootOf(p.Declarator)
	s, _ := parameterShape(p, t.extent(parameterExtent))
	t.locals[root] = t.newLocal(root, p.Name(), s)
	if s.Kind == shape.Scalar { // a copy that nothing assigns, for the lengths of later parameters
		t.arguments[d] = ir.NewVar(p.Name(), arg.expr.Type())
		t.assign(t.arguments[d], arg.expr)
		if isConstant(arg.expr) {
			t.constantArguments[t.arguments[d]] = arg.expr
		}
	}
	t.store(d, t.whole(root), arg)
}

// withConstantArguments replaces the parameters of expanded callees with the constants that they were given.
func (t *translator) withConstantArguments(e ir.Expr) ir.Expr {
	return ir.Map(e, func(e ir.Expr) ir.Expr { return cmp.Or(t.constantArguments[e], e) })
}
