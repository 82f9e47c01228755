// This file finds, for the points-to analysis, two uses of bytes that typed leaves cannot serve, though no conversion need show them.
//
// A typed pointer to a member counts the structs that hold it, so one that moves on to the next member, as in (&v.x)[i], must be a view.
// And leaves have no room for padding, so a local struct whose padding may be read lies in integers, like a member of a union.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
)

// isLoneMember reports whether a target is a member that is not an array.
func (s *storage) isLoneMember(g target) bool {
	return g.fields != "" && spanIn(s.shapes[g.root], g).fields != g.fields
}

// stray notes that a pointer may leave the one object that it points to.
func (s *storage) stray(p place) {
	for _, g := range p.targets {
		if p.view == nil && s.isLoneMember(g) && !s.strays[g] {
			s.strays[g], s.grew = true, true
		}
	}
}

func (s *storage) mayStray(p place) bool {
	return p.view == nil && slices.ContainsFunc(p.targets, func(g target) bool { return s.strays[g] })
}

// viewFrom returns the view that starts where a place does.
func (s *storage) viewFrom(p place, pointee *shape.Shape) place {
	s.loosen(p)
	s.keepPadding(p)
	unit := p.unit()
	for _, g := range p.targets {
		if p.view == nil && s.isLoneMember(g) {
			span := spanIn(s.shapes[g.root], g)
			unit = shape.GCD(unit, shape.GCD(span.offset, span.item.Bytes))
		}
	}
	return p.viewing(pointee, position{{ir.Int(0), max(unit, 1)}})
}

// visitBytes follows the expressions that matter here even if their values reach no pointer variable.
func (a *activation) visitBytes(n cc.Node) {
	movesPointer := func(operands ...cc.ExpressionNode) {
		if i := slices.IndexFunc(operands, func(e cc.ExpressionNode) bool { return isDataPointer(e.Type()) }); i >= 0 && a.pointsToMembers && !isNumber(operands[1-i], 0) {
			a.stray(a.value(operands[i]))
		}
	}
	switch n := n.(type) {
	case *cc.UnaryExpression:
		if member := asPostfix(n.CastExpression).Case; n.Case == cc.UnaryExpressionAddrof && !a.pointsToMembers &&
			(member == cc.PostfixExpressionSelect || member == cc.PostfixExpressionPSelect) {
			a.pointsToMembers, a.grew = true, true
		}
	case *cc.AdditiveExpression:
		if n.AdditiveExpression != nil && isDataPointer(n.Type()) {
			movesPointer(n.AdditiveExpression, n.MultiplicativeExpression)
		}
	case *cc.CastExpression:
		if n.TypeName != nil && !a.unread[n] && isDataPointer(n.Type()) && (a.pointsToMembers || pointsToPadding(n.CastExpression)) {
			a.value(n)
		}
	case *cc.PostfixExpression:
		name, args := strings.TrimPrefix(calleeName(n), "__builtin_"), arguments(n)
		if n.Case == cc.PostfixExpressionIndex {
			movesPointer(n.PostfixExpression, n.ExpressionList)
		} else if isMemoryFunction(name) && len(args) == 3 {
			a.visitCopy(name, args)
		}
	}
}

func isNumber(n cc.ExpressionNode, number int64) bool {
	return n.Value() == cc.Int64Value(number) || n.Value() == cc.UInt64Value(number)
}

func pointsToPadding(n cc.ExpressionNode) bool {
	return isDataPointer(n.Type()) && shapeOf(n.Type().Decay(), noExtent).Inner.HasPadding()
}

// visitCopy is visitBytes for memcpy, memmove and memset.
func (a *activation) visitCopy(name string, args []cc.ExpressionNode) {
	items := func(arg cc.ExpressionNode) place {
		p := a.value(withoutByteCast(arg))
		p.shape = p.shape.Innermost()
		if !isNumber(args[2], p.shape.Bytes) {
			a.stray(p)
		}
		return p
	}
	if to := items(args[0]); name != "memset" {
		if from := items(args[1]); to.view != nil || !to.shape.Alike(from.shape) {
			a.keepPadding(from)
		}
	}
}

// keepPadding notes that the bytes of a place may be read.
func (s *storage) keepPadding(p place) {
	for _, g := range p.targets {
		d, _ := syntaxOf(g.root).(*cc.Declarator)
		switch {
		case g.root == nil || !spanIn(s.shapes[g.root], g).item.HasPadding():
		case d == nil || d.IsParam() || d.IsStatic() || isGlobal(d) || holdsPointers(d.Type()) || s.shapes[g.root].FixedSize() <= 0:
			s.losesPadding[g.root] = true
		default:
			s.padded[d] = true
		}
	}
}

// storedShape returns the shape of the object of a variable that is declared with another.
func (s *storage) storedShape(d *cc.Declarator, declared *shape.Shape) *shape.Shape {
	if !s.asBytes[d] || isPointerVariable(d) {
		return declared
	}
	return shape.UnionOf(declared.FixedSize(), declared.FixedSize(), []shape.Field{{Name: d.Name(), Shape: declared}})
}

// declaredIn returns the place of a variable, given that of its object.
func (s *storage) declaredIn(d *cc.Declarator, whole place) place {
	if !s.asBytes[d] || isPointerVariable(d) {
		return whole
	}
	return whole.overlay(whole.shape.Overlays[0])
}

// isOnlyFollowed reports whether a body names a pointer only before ->, or if orStar also after *, so that it cannot leave the object that it points to.
func isOnlyFollowed(d *cc.Declarator, body cc.Node, orStar bool) bool {
	followed := map[cc.Node]bool{}
	for _, n := range descendants[cc.ExpressionNode](body) {
		switch n := n.(type) {
		case *cc.PostfixExpression:
			if n.Case == cc.PostfixExpressionPSelect {
				followed[unwrap(n.PostfixExpression)] = true
			}
		case *cc.UnaryExpression:
			if orStar && n.Case == cc.UnaryExpressionDeref {
				followed[unwrap(n.CastExpression)] = true
			}
		}
	}
	return !slices.ContainsFunc(descendants[*cc.PrimaryExpression](body), func(n *cc.PrimaryExpression) bool {
		return n.Case == cc.PrimaryExpressionIdent && n.Token.SrcStr() == d.Name() && !followed[n]
	})
}
