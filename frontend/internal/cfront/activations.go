// This file decides how each call is translated. A call in the IR names one array for each pointer, and returns only numbers. One that needs more
// gets an activation: its callee is expanded in place or, in a recursion, outlined as a function of its own for that recursion alone.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
)

// mostExpansions bounds the copies of callees in one function, which can grow exponentially.
const mostExpansions = 2000

// activation is one copy of a function's body.
type activation struct {
	*storage
	*module
	function  *cc.FunctionDefinition
	caller    *activation
	site      *cc.PostfixExpression // the caller's call
	nodes     []cc.Node             // of the body
	unread    map[cc.Node]bool      // what is only printed, assigned, or has its address taken
	isMasked  map[cc.Node]bool      // see noteMasked
	params    map[string]*cc.Declarator
	instances map[cc.Node]*instance
	expanded  map[*cc.PostfixExpression]*activation

	isNeeded   bool // no ordinary call could stand for it
	isOutlined bool
	recursion  *recursion // that it runs in
}

// recursion is the outlined functions that one call from outside them leads to.
type recursion struct {
	outlines map[*cc.FunctionDefinition]*activation
}

// activate adds an activation. Without a function, it is one for expressions at file scope.
func (s *storage) activate(caller *activation, callee request) *activation {
	a := &activation{
		storage: s, module: callee.in, function: callee.definition, caller: caller, params: map[string]*cc.Declarator{},
		instances: map[cc.Node]*instance{}, expanded: map[*cc.PostfixExpression]*activation{},
	}
	if a.function == nil {
		if len(s.activations) == 0 {
			s.activations = append(s.activations, a)
		}
		return a
	}
	s.activations, s.grew = append(s.activations, a), true
	a.nodes = descendants[cc.Node](a.function.CompoundStatement)
	a.unread = a.onlyPrinted(a.nodes)
	a.isMasked = map[cc.Node]bool{}
	for _, n := range a.nodes {
		a.noteMasked(n)
		if assignment, ok := n.(*cc.AssignmentExpression); ok && assignment.Case == cc.AssignmentExpressionAssign {
			a.unread[unwrap(assignment.UnaryExpression)] = true
		} else if address, ok := n.(*cc.UnaryExpression); ok && address.Case == cc.UnaryExpressionAddrof {
			a.unread[unwrap(address.CastExpression)] = true
		}
	}
	a.within(func() {
		for _, p := range parameters(signatureOf(a.function)) {
			if p.Declarator == nil || p.Name() == "" {
				refuseWithHint(a.function.Declarator, "a parameter without a name", "data and reports go by names; give it one")
			}
			a.params[p.Name()] = p.Declarator
		}
	})
	return a
}

// within runs a step on a unit's syntax, so that a refusal gets its place from that unit.
func (u *Unit) within(step func()) {
	if err := u.guard(step); err != nil {
		panic(err)
	}
}

// result returns the place that a return statement assigns.
func (a *activation) result() place {
	return a.whole(a.instanceOf(a.function.CompoundStatement), func() *shape.Shape { return shapeOf(signatureOf(a.function).Result(), noExtent) })
}

// slot returns the place through which an outlined function gets an argument.
func (a *activation) slot(p *cc.Parameter) place {
	return a.whole(a.instanceOf(p), func() *shape.Shape { return variableShape(p.Declarator, noExtent) })
}

// call gives a call an activation if the translator may want one, and passes the arguments on to that.
func (a *activation) call(n *cc.PostfixExpression) {
	callee, isDefined := a.resolve(calleeName(n))
	if !isDefined {
		a.libraryCall(n)
		return
	}
	params, args := parameters(signatureOf(callee.definition)), arguments(n)
	if len(params) != len(args) || callee.in.skipped[calleeName(n)] != nil {
		return
	}
	if a.expanded[n] == nil && a.recursion != nil && a.recursion.outlines[callee.definition] != nil {
		a.expanded[n] = a.recursion.outlines[callee.definition]
	}
	if a.expanded[n] == nil || !a.expanded[n].isNeeded {
		isNeeded, isUseful := a.reasons(n, callee)
		if a.expanded[n] == nil && isNeeded && len(a.activations) > mostExpansions {
			panic(cpp.PastLimit(a.token(n).Line(), "the calls that pass or keep pointers need more than %s copies of their functions in one", mostExpansions).
				WithHint("make the calls in loops, or use indices"))
		}
		if a.expanded[n] == nil && (isNeeded || isUseful && a.isCheapToExpand(callee) && len(a.activations) <= mostExpansions/2) {
			a.expanded[n] = a.enter(n, callee)
		}
		if a.expanded[n] == nil {
			return
		}
		a.expanded[n].isNeeded = isNeeded
	}
	plan := a.expanded[n]
	for i, p := range params {
		if !isPointerVariable(p.Declarator) && !holdsPointers(p.Type()) {
			continue
		}
		v := a.value(args[i])
		if plan.isOutlined {
			a.store(plan.slot(p), v)
			v = a.load(plan.slot(p))
		}
		a.store(plan.variable(p.Declarator), v)
	}
}

// reasons reports whether a call needs an activation, and whether one would let more of its accesses be tested against their objects' lengths.
func (a *activation) reasons(n *cc.PostfixExpression, callee request) (isNeeded, isUseful bool) {
	signature := signatureOf(callee.definition)
	visible, _ := a.activations[0].resolve(calleeName(n)) // to the function that the code ends up in
	isNeeded = isDataPointer(signature.Result()) || visible != callee || callee.in.isSupplied(callee.definition) || a.has(callee, touchesPointersInMemory)
	for i, p := range parameters(signature) {
		if !isPointerVariable(p.Declarator) {
			continue
		}
		pointee := variableShape(p.Declarator, noExtent).Inner
		v := a.viewedAs(a.value(arguments(n)[i]), pointee)
		isNeeded = isNeeded || v.view != nil || isAmbiguous(v.targets) || slices.ContainsFunc(v.targets, func(g target) bool {
			return a.itemAt(g).Elem.Scalar != pointee.Innermost().Elem.Scalar || a.mayBeAbsent(g) && a.has(callee, testsForNull)
		})
		isNeeded = isNeeded || slices.ContainsFunc(v.targets, a.isLoneMember) && !isOnlyFollowed(p.Declarator, callee.definition.CompoundStatement, true)
		isUseful = isUseful || slices.ContainsFunc(v.targets, mayBeComputed)
	}
	return isNeeded, isUseful
}

func (a *activation) isCheapToExpand(callee request) bool {
	return !needsOwnFrame(callee.definition) && !hasStatic(callee.definition) && !a.isRunning(callee.definition)
}

func (a *activation) isRunning(function *cc.FunctionDefinition) bool {
	return a != nil && (a.function == function || a.caller.isRunning(function))
}

// enter makes the activation for a call.
func (a *activation) enter(n *cc.PostfixExpression, callee request) *activation {
	isAlways := a.has(callee, touchesPointersInMemory)
	if !isAlways && hasStatic(callee.definition) && !callee.in.isSupplied(callee.definition) {
		panic(sharedStatic{callee.definition})
	}
	plan := a.activate(a, callee)
	plan.site, plan.recursion = n, a.recursion
	isAlways = isAlways || isDataPointer(signatureOf(callee.definition).Result())
	if a.isRunning(callee.definition) || isAlways && a.isRecursive(callee) {
		if plan.recursion == nil {
			plan.recursion = &recursion{outlines: map[*cc.FunctionDefinition]*activation{}}
		}
		plan.isOutlined, plan.isNeeded, plan.recursion.outlines[callee.definition], a.hasOutlines = true, true, plan, true
	}
	return plan
}

// sharedStatic is the panic that starts the translation again. A function with a static variable is to be expanded,
// so all its calls must be, into the one function that then has the variable.
type sharedStatic struct{ function *cc.FunctionDefinition }

func (sharedStatic) Error() string { return "a function with a static variable must be expanded" }

func hasStatic(function *cc.FunctionDefinition) bool {
	return slices.ContainsFunc(descendants[*cc.Declarator](function.CompoundStatement), func(d *cc.Declarator) bool { return d.IsStatic() && !d.IsConst() })
}

// isAmbiguous reports whether a pointer is more than a call in the IR can pass: it may be null, or in several objects.
func isAmbiguous(targets []target) bool {
	return len(targets) > 1 || slices.Contains(targets, target{})
}

// mayBeComputed reports whether only the run may know the length of a target.
func mayBeComputed(g target) bool {
	if d, ok := syntaxOf(g.root).(*cc.Declarator); ok {
		array, isArray := d.Type().(*cc.ArrayType)
		return isArray && !d.IsParam() && array.IsVLA()
	}
	return isAllocation(g) || isPool(g)
}

// needsOwnFrame reports whether a function allocates, or has a guard, which speaks of its own parameters.
func needsOwnFrame(function *cc.FunctionDefinition) bool {
	return slices.ContainsFunc(descendants[*cc.PostfixExpression](function), func(n *cc.PostfixExpression) bool {
		return isAllocator(strings.TrimPrefix(calleeName(n), "__builtin_")) || calleeName(n) == ir.GuardFunction
	})
}

// mayRepeat reports whether a call may run more than once in one run of the function that it ends up in.
func (a *activation) mayRepeat(n *cc.PostfixExpression) bool {
	return a.recursion != nil || a.isSpanned(a.function, n.Token) || a.caller != nil && a.caller.mayRepeat(a.site) || slices.ContainsFunc(a.nodes, func(node cc.Node) bool {
		loop, ok := node.(*cc.IterationStatement)
		if !ok || !a.encloses(loop, n) {
			return false
		}
		isInitial := loop.Declaration != nil && a.encloses(loop.Declaration, n) || loop.Case == cc.IterationStatementFor && loop.ExpressionList != nil && a.encloses(loop.ExpressionList, n)
		return !isInitial
	})
}

// encloses goes by the call's parenthesis, which the direct calls that stand for an indirect one share with it.
func (u *Unit) encloses(outer cc.Node, call *cc.PostfixExpression) bool {
	return u.indexOf(outer) <= u.indexOf(call.Token) && slices.ContainsFunc(descendants[*cc.PostfixExpression](outer), func(n *cc.PostfixExpression) bool {
		return n.Token.Position() == call.Token.Position()
	})
}
