// This file answers questions about a function together with all that it may call, from their syntax alone.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
)

// trait is a set of things that code may do.
type trait uint8

const (
	// touchesPointersInMemory also covers a void *, whose type only the caller knows, and a result that holds an array.
	touchesPointersInMemory trait = 1 << iota
	testsForNull
)

// summary is what one function's own body shows.
type summary struct {
	traits  trait
	callees []request
	reached []request // through one call or more; nil until it is asked for
}

// has reports whether a function, or any that it may call, has a trait.
func (m *module) has(function request, wanted trait) bool {
	hasOwn := func(f request) bool { return m.summaryOf(f).traits&wanted != 0 }
	return hasOwn(function) || slices.ContainsFunc(m.reachedFrom(function), hasOwn)
}

func (m *module) isRecursive(function request) bool {
	return slices.Contains(m.reachedFrom(function), function)
}

func (m *module) reachedFrom(function request) []request {
	own := m.summaryOf(function)
	if own.reached != nil {
		return own.reached
	}
	own.reached = []request{}
	isSeen := map[request]bool{}
	for pending := slices.Clone(own.callees); len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !isSeen[next] {
			isSeen[next], own.reached = true, append(own.reached, next)
			pending = append(pending, m.summaryOf(next).callees...)
		}
	}
	return own.reached
}

func (m *module) summaryOf(function request) *summary {
	if s := m.summaries[function.definition]; s != nil {
		return s
	}
	s := &summary{}
	m.summaries[function.definition] = s
	if signature, ok := function.definition.Declarator.Type().(*cc.FunctionType); ok {
		isOpaque := func(p *cc.Parameter) bool { // an ordinary call would pass no array for it, or leave a pointer out
			ct := p.Type().Decay()
			if !isDataPointer(ct) {
				return holdsPointers(ct)
			}
			pointee := shapeOf(ct, noExtent).Inner
			return pointee.Innermost().Kind != shape.Unsupported && !slices.ContainsFunc(pointee.Leaves(), func(l shape.Leaf) bool { return l.Pointer == nil })
		}
		if result := signature.Result(); m.alwaysExpanded[function.definition] || slices.ContainsFunc(parameters(signature), isOpaque) ||
			!isDataPointer(result) && holdsPointers(result) || holdsArrays(shapeOf(result, noExtent)) {
			s.traits |= touchesPointersInMemory
		}
	}
	nodes := descendants[cc.Node](function.definition.CompoundStatement)
	isPrinted := function.in.onlyPrinted(nodes)
	for _, n := range nodes {
		if !isPrinted[n] {
			s.traits |= traitsOf(n)
		}
		if call, ok := n.(*cc.PostfixExpression); ok && call.Case == cc.PostfixExpressionCall {
			for _, direct := range append(slices.Clip(function.in.alternatives(call)), alternative{call: call}) {
				if callee, isDefined := function.in.resolve(calleeName(direct.call)); isDefined && !slices.Contains(s.callees, callee) {
					s.callees = append(s.callees, callee)
				}
			}
		}
	}
	return s
}

// onlyPrinted returns the nodes in those arguments of printf and its kin that are not translated.
func (m *module) onlyPrinted(nodes []cc.Node) map[cc.Node]bool {
	printed := map[cc.Node]bool{}
	for _, n := range nodes {
		call, ok := n.(*cc.PostfixExpression)
		if !ok || !slices.Contains(printing, calleeName(call)) {
			continue
		}
		if _, isDefined := m.resolve(calleeName(call)); !isDefined {
			for _, arg := range slices.DeleteFunc(arguments(call), hasEffect) {
				walk(arg, func(n cc.Node) { printed[n] = true })
			}
		}
	}
	return printed
}

// traitsOf returns what one node does, without those under it.
func traitsOf(n cc.Node) trait {
	when := func(holds bool, t trait) trait {
		if holds {
			return t
		}
		return 0
	}
	isPointer := func(e cc.ExpressionNode) bool { return e != nil && e.Type() != nil && isDataPointer(e.Type().Decay()) }
	tests := func(operands ...cc.ExpressionNode) trait {
		return when(slices.ContainsFunc(operands, isPointer), testsForNull)
	}
	holds := func(e cc.ExpressionNode) trait {
		return when(e.Type() != nil && holdsPointers(e.Type().Undecay()), touchesPointersInMemory)
	}
	switch n := n.(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(n); d != nil && n.Case == cc.PrimaryExpressionIdent {
			isVoid := isPointerVariable(d) && variableShape(d, noExtent).Inner.Kind == shape.Void
			return when(isVoid || !isPointerVariable(d) && holdsPointers(d.Type()), touchesPointersInMemory)
		}
	case *cc.PostfixExpression:
		if isMemoryFunction(strings.TrimPrefix(calleeName(n), "__builtin_")) {
			return when(slices.ContainsFunc(arguments(n), leadsToPointers), touchesPointersInMemory)
		} else if strings.HasSuffix(calleeName(n), "realloc") {
			return touchesPointersInMemory
		} else if n.Case == cc.PostfixExpressionCall {
			return when(takesBool(n.PostfixExpression.Type()), tests(arguments(n)...))
		} else if n.Case != cc.PostfixExpressionInc && n.Case != cc.PostfixExpressionDec {
			return holds(n)
		}
	case *cc.UnaryExpression:
		switch n.Case {
		case cc.UnaryExpressionDeref:
			return holds(n)
		case cc.UnaryExpressionNot, cc.UnaryExpressionAddrof: // the bytes of a pointer show whether it is null
			return tests(n.CastExpression)
		}
	case *cc.CastExpression:
		return when(leadsToPointers(n) || isPointerToInteger(n) || isIntegerToPointer(n), touchesPointersInMemory) | when(n.Type().Kind() == cc.Bool, tests(n.CastExpression))
	case *cc.EqualityExpression:
		return tests(n.EqualityExpression, n.RelationalExpression) // the other pointer may be null
	case *cc.RelationalExpression:
		return when(isNullConstant(n.RelationalExpression) || isNullConstant(n.ShiftExpression), tests(n.RelationalExpression, n.ShiftExpression))
	case *cc.Initializer:
		return when(n.Type() != nil && n.Type().Kind() == cc.Bool, tests(n.AssignmentExpression))
	case *cc.AssignmentExpression:
		return when(n.Type() != nil && n.Type().Kind() == cc.Bool, tests(n.AssignmentExpression))
	case *cc.JumpStatement:
		return tests(n.ExpressionList)
	case *cc.LogicalAndExpression:
		return tests(n.LogicalAndExpression, n.InclusiveOrExpression)
	case *cc.LogicalOrExpression:
		return tests(n.LogicalOrExpression, n.LogicalAndExpression)
	case *cc.ConditionalExpression:
		return tests(n.LogicalOrExpression)
	case *cc.SelectionStatement:
		return tests(n.ExpressionList)
	case *cc.IterationStatement:
		if n.Case == cc.IterationStatementFor {
			return tests(n.ExpressionList2)
		}
		return tests(n.ExpressionList)
	}
	return 0
}

// takesBool reports whether a function, or a pointer to one, has a parameter that would turn a pointer into its truth.
func takesBool(ct cc.Type) bool {
	switch ct := ct.(type) {
	case *cc.PointerType:
		return takesBool(ct.Elem())
	case *cc.FunctionType:
		return slices.ContainsFunc(parameters(ct), func(p *cc.Parameter) bool { return p.Type().Kind() == cc.Bool })
	}
	return false
}

func isNullConstant(n cc.ExpressionNode) bool {
	if cast, ok := unwrap(n).(*cc.CastExpression); ok {
		return isNullConstant(cast.CastExpression)
	}
	return n != nil && cc.IsIntegerType(n.Type())
}

// leadsToPointers reports whether an expression, under any casts, points to what holds pointers.
func leadsToPointers(n cc.ExpressionNode) bool {
	if n.Type() == nil {
		return false
	}
	if pointer, ok := n.Type().Decay().(*cc.PointerType); ok && holdsPointers(pointer.Elem()) {
		return true
	}
	cast, isCast := unwrap(n).(*cc.CastExpression)
	return isCast && leadsToPointers(cast.CastExpression)
}

func isDataPointer(ct cc.Type) bool {
	pointer, ok := ct.(*cc.PointerType)
	return ok && pointer.Elem().Kind() != cc.Function
}

// holdsPointers reports whether a type is a pointer to data, or has one among its elements or members.
func holdsPointers(ct cc.Type) bool {
	switch ct := ct.(type) {
	case *cc.ArrayType:
		return holdsPointers(ct.Elem())
	case record:
		for i := range ct.NumFields() {
			if field := ct.FieldByIndex(i); field != nil && holdsPointers(field.Type()) {
				return true
			}
		}
	}
	return isDataPointer(ct)
}
