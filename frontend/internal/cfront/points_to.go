// This file evaluates expressions for the points-to analysis. A place here has a shape and targets, and no subscripts.
// What the translator will refuse adds nothing, so the sets stay finite.

package cfront

import (
	"cmp"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
)

// nowhere is what an expression that will be refused points to. A void shape also marks a null pointer and an object without a type yet, which take any.
var nowhere = place{shape: voidShape}

func null() place { return wholeOf(nil, voidShape) }

func union(targets, more []target) []target {
	for _, g := range more {
		if !slices.Contains(targets, g) {
			targets = append(slices.Clip(targets), g)
		}
	}
	return targets
}

// viewedAs converts a pointer. An allocation, or what a void * in the kernel's data leads to, takes the first type that it is converted to.
func (s *storage) viewedAs(p place, pointee *shape.Shape) place {
	if pointee.Kind == shape.Void {
		return p
	}
	isView := p.view != nil
	for _, g := range p.targets {
		if g.root == nil {
			continue
		}
		if s.shapes[g.root].Kind == shape.Void {
			s.giveType(g.root, pointee)
		}
		held, _ := s.shapeAt(g)
		isView = isView || !held.Alike(pointee.Innermost())
	}
	if !isView {
		return place{shape: pointee, targets: p.targets}
	}
	return s.viewFrom(p, pointee)
}

func (s *storage) giveType(root cc.Node, pointee *shape.Shape) {
	s.shapes[root], s.grew = pointee.Innermost(), true
	if s.asBytes[syntaxOf(root)] || pointee.HasFlexible() {
		s.shapes[root] = byteShape
	} else if site, ok := root.(*instance); ok {
		site.hasRows = pointee.Kind == shape.Array && !site.isPool
	}
}

// displace notes that a pointer may move away from where it points.
func (s *storage) displace(p place) place {
	s.stray(p)
	for _, g := range p.targets {
		if g.root != nil && g.fields == "" && !s.indexed[g.root] {
			s.indexed[g.root], s.grew = true, s.grew || s.usesMemory
		}
	}
	return p
}

// asPostfix returns an empty node for an expression of another kind.
func asPostfix(n cc.ExpressionNode) *cc.PostfixExpression {
	if postfix, ok := unwrap(n).(*cc.PostfixExpression); ok {
		return postfix
	}
	return &cc.PostfixExpression{}
}

// location returns what an lvalue lies in.
func (a *activation) location(n cc.ExpressionNode) place {
	switch n := unwrap(n).(type) {
	case *cc.PrimaryExpression:
		if d := a.named(n); d != nil {
			return a.variable(d)
		} else if isString(n) {
			return a.whole(n, func() *shape.Shape { return shapeOf(n.Type().Undecay(), noExtent) })
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref {
			return a.value(n.CastExpression)
		}
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionIndex:
			return a.sum(n.PostfixExpression, n.ExpressionList)
		case cc.PostfixExpressionSelect, cc.PostfixExpressionPSelect:
			whole := a.value(n.PostfixExpression)
			if m, ok := whole.shape.Member(n.Token2.SrcStr()); ok {
				return whole.overlay(m)
			}
		case cc.PostfixExpressionComplit:
			if a.function == nil {
				a.homes[n] = a.module
			}
			return a.whole(a.rootOf(n), func() *shape.Shape { return shapeOf(n.Type().Undecay(), noExtent) })
		}
	}
	return nowhere
}

// sum returns what a pointer plus an integer, in either order, points into.
func (a *activation) sum(pointer, distance cc.ExpressionNode) place {
	if cc.IsArithmeticType(pointer.Type()) {
		pointer, distance = distance, pointer
	}
	if distance.Value() == cc.Int64Value(0) {
		return a.value(pointer)
	}
	if ct, ok := pointer.Type().(*cc.PointerType); ok && ct.Elem().Kind() == cc.Void {
		return a.displace(a.viewedAs(a.value(pointer), byteShape))
	}
	return a.displace(a.value(pointer))
}

// value returns what a pointer points into, or where a struct lies. The only number that can stand for a pointer is null.
func (a *activation) value(n cc.ExpressionNode) place {
	if cc.IsArithmeticType(unwrap(n).Type()) && calleeName(asPostfix(n)) == "" {
		return null()
	}
	switch n := unwrap(n).(type) {
	case *cc.ExpressionList:
		for n.ExpressionList != nil {
			n = n.ExpressionList
		}
		return a.value(n.AssignmentExpression)
	case *cc.AssignmentExpression:
		if n.Case != cc.AssignmentExpressionAssign {
			return a.value(n.UnaryExpression)
		} else if to := a.location(n.UnaryExpression).shape; to.Kind == shape.Pointer {
			return a.viewedAs(a.value(n.AssignmentExpression), to.Inner)
		}
		return a.value(n.AssignmentExpression)
	case *cc.ConditionalExpression:
		return a.either(a.value(cmp.Or(n.ExpressionList, n.LogicalOrExpression)), a.value(n.ConditionalExpression))
	case *cc.AdditiveExpression:
		return a.sum(n.AdditiveExpression, n.MultiplicativeExpression)
	case *cc.CastExpression:
		if to := shapeOf(n.TypeName.Type(), noExtent); isIntegerToPointer(n) {
			return a.viewedAs(a.fromNumber(), to.Inner)
		} else if to.Kind == shape.Pointer {
			return a.viewedAs(a.value(n.CastExpression), to.Inner)
		}
		return a.value(n.CastExpression)
	case *cc.UnaryExpression:
		switch n.Case {
		case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
			return a.value(n.UnaryExpression)
		case cc.UnaryExpressionAddrof:
			p := a.location(n.CastExpression)
			if a.mayStray(p) {
				return a.viewFrom(p, p.shape)
			}
			return p
		}
	case *cc.PostfixExpression:
		switch n.Case {
		case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
			return a.value(n.PostfixExpression)
		case cc.PostfixExpressionCall:
			return a.returned(n)
		}
	case *cc.PrimaryExpression:
		if n.Case == cc.PrimaryExpressionGeneric && n.GenericSelection.Associated() != nil {
			return a.value(n.GenericSelection.Associated().AssignmentExpression)
		} else if n.Case == cc.PrimaryExpressionStmt && lastExpression(n.CompoundStatement) != nil {
			return a.value(lastExpression(n.CompoundStatement))
		}
	}
	p := a.load(a.location(n))
	if a.caller == nil && slices.ContainsFunc(p.targets, isAllocation) {
		p.targets = slices.DeleteFunc(slices.Clone(p.targets), func(g target) bool { // an allocation further on that runs only once
			site, _ := g.root.(*instance)
			return isAllocation(g) && site.in == a && !site.isPool && a.indexOf(site) > a.indexOf(n)
		})
	}
	return p
}

func (s *storage) either(x, y place) place {
	if x.shape.Kind == shape.Void {
		x.shape = y.shape
	}
	return eitherOf(s.viewedAs(x, x.shape), s.viewedAs(y, x.shape))
}

// returned is value for a call.
func (a *activation) returned(n *cc.PostfixExpression) place {
	name, args := strings.TrimPrefix(calleeName(n), "__builtin_"), arguments(n)
	switch _, isDefined := a.resolve(name); {
	case a.isIndirect(n):
		all := nowhere
		for _, direct := range a.alternatives(n) {
			all = a.either(all, a.returned(direct.call))
		}
		return all
	case a.expanded[n] != nil:
		return a.load(a.expanded[n].result())
	case isDefined || len(args) == 0:
	case isAllocator(name):
		site := a.allocation(n)
		return wholeOf(site, a.shapes[site])
	case isMemoryFunction(name):
		return a.value(withoutByteCast(args[0]))
	case name == "assume_aligned":
		return a.value(args[0])
	case calleeName(n) == "__builtin_choose_expr":
		return a.value(a.chosen(n))
	}
	return nowhere
}

// allocation returns the root of what a call of malloc, calloc or realloc makes.
func (a *activation) allocation(n *cc.PostfixExpression) *instance {
	site := a.instanceOf(n)
	if a.shapes[site] == nil {
		a.shapes[site], site.isPool = voidShape, a.mayRepeat(n) || strings.HasSuffix(calleeName(n), "realloc")
	}
	return site
}

func isAllocation(g target) bool {
	call, ok := syntaxOf(g.root).(*cc.PostfixExpression)
	return ok && call.Case == cc.PostfixExpressionCall
}

// libraryCall follows the pointers that a function of C's library copies or clears.
func (a *activation) libraryCall(n *cc.PostfixExpression) {
	name, args := strings.TrimPrefix(calleeName(n), "__builtin_"), arguments(n)
	if name == "calloc" && len(args) > 0 {
		site := a.allocation(n)
		a.initialize(wholeOf(site, a.shapes[site]), nil)
	}
	if name == "realloc" && len(args) == 2 {
		site := a.allocation(n)
		a.copyBytes(wholeOf(site, a.shapes[site]), a.displace(a.value(args[0])))
	}
	if !isMemoryFunction(name) || len(args) != 3 || !a.usesMemory {
		return
	}
	items := func(arg cc.ExpressionNode) place {
		p := a.value(withoutByteCast(arg))
		if p.shape = p.shape.Innermost(); !isNumber(args[2], p.shape.Bytes) {
			a.displace(p)
		}
		return p
	}
	to := items(args[0])
	if a.markMoved(to); name == "memset" {
		a.initialize(to, nil)
	} else {
		a.copyBytes(to, items(args[1]))
	}
}
