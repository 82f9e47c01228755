// This file converts between pointers and integers. An object has no place in one address space, so the integer is the pointer's word, with
// an offset in bytes from a base that is aligned for any type. That serves to test or raise alignment, to measure within an object, and to get the pointer back.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// baseAddress keeps the low half of an address away from 0, and from a borrow.
const baseAddress = 1 << 30

func isPointerToInteger(n *cc.CastExpression) bool {
	return n.Case == cc.CastExpressionCast && cc.IsIntegerType(n.Type()) && n.Type().Kind() != cc.Bool && isDataPointer(n.CastExpression.Type()) && !isOffsetOf(n)
}

func isIntegerToPointer(n *cc.CastExpression) bool {
	from := n.CastExpression
	return n.Case == cc.CastExpressionCast && isDataPointer(n.Type()) && cc.IsIntegerType(from.Type()) && from.Value() == cc.Unknown && calleeName(asPostfix(from)) == ""
}

// noteMasked records the operands of which only the low bits count, as in a test of alignment.
func (a *activation) noteMasked(n cc.Node) {
	var mark func(cc.ExpressionNode)
	mark = func(e cc.ExpressionNode) {
		a.isMasked[unwrap(e)] = true
		if either, ok := unwrap(e).(*cc.InclusiveOrExpression); ok {
			mark(either.InclusiveOrExpression)
			mark(either.ExclusiveOrExpression)
		}
	}
	left, operator, right, isBinary := binaryParts(asExpression(n))
	if !isBinary || operator.SrcStr() != "&" && operator.SrcStr() != "%" {
		return
	}
	var bound int64
	switch v := right.Value().(type) {
	case cc.Int64Value:
		bound = int64(v)
	case cc.UInt64Value:
		bound = int64(v)
	}
	if bound > 0 && bound <= ir.OriginAlignment {
		mark(left)
	}
}

func asExpression(n cc.Node) cc.ExpressionNode {
	e, _ := n.(cc.ExpressionNode)
	return e
}

// number follows a pointer into an integer. The integers of two objects must never need to be equal or near, since they cannot be.
func (a *activation) number(n *cc.CastExpression) {
	for _, g := range a.value(n.CastExpression).targets {
		if g.root == nil || a.isMasked[n] || a.shapes[g.root].Kind == shape.Void {
			continue
		}
		g = spanIn(a.shapes[g.root], g).target
		if slices.ContainsFunc(a.numbered, func(other target) bool {
			return other != g && (other.root == g.root || a.mayOverlap(g, other) || a.mayOverlap(other, g) || n.Type().Size() < 8)
		}) {
			refuseWithHint(n, "converting to integers pointers that may overlap, that lie in different members, or that the integer cannot tell apart", "compare or subtract the pointers themselves")
		}
		all := union(a.numbered, []target{g})
		a.numbered, a.grew = all, a.grew || len(all) > len(a.numbered)
	}
}

// mayOverlap reports whether the function's caller can aim a pointer into another object.
func (s *storage) mayOverlap(pointer, other target) bool {
	d, _ := pointer.root.(*cc.Declarator)
	_, isInput := pointer.root.(*input)
	return (isInput || isPointerVariable(d) && !isRestrict(d)) && s.isVisible(other.root)
}

// fromNumber returns what a pointer that is made from an integer may point into.
func (s *storage) fromNumber() place {
	return place{shape: byteShape, targets: union(s.numbered, []target{{}})}.atUnits(ir.Int(0), 1)
}

// baseOf returns the low half of the address at which a span starts.
func (m *memory) baseOf(g target) ir.Expr {
	if g.root == nil {
		return ir.Int(0)
	}
	base := int64(baseAddress)
	if span := m.spanOf(g); span.fields != "" {
		base += m.object(g.root).shape.OffsetOf(fieldpath.Of(span.fields))
	}
	if o := m.object(g.root); g.fields == "" && o.arrays[""] != nil && o.arrays[""].Storage == ir.Parameter { // the caller decides how it is aligned
		start := ir.Apply(opgraph.And, &ir.Origin{Array: o.arrays[""]}, ir.Int(ir.OriginAlignment-1))
		return ir.Apply(opgraph.Add, ir.Int(int(base)), ir.Apply(opgraph.Mul, start, ir.Int(o.arrays[""].Scalar.Bits()/8)))
	}
	return ir.Int(int(base))
}

// asNumber translates the conversion of a pointer to an integer.
func (t *translator) asNumber(n *cc.CastExpression) value {
	p := t.value(n.CastExpression).place
	if !hasObject(p.targets) {
		if !isNullConstant(n) && len(descendants[*cc.TypeName](n.CastExpression)) > 0 {
			refuseWithHint(n, "an address that is computed from a null pointer", "use offsetof")
		}
		return scalarValue(ir.Int(0))
	}
	tag := p.choose(func(g target) ir.Expr {
		if g.root != nil {
			g = t.spanOf(g).target
		}
		return t.tagOf(g)
	})
	word := t.pack(halves{p.withPiece(tag), ir.Apply(opgraph.Add, t.offsetIn(n, t.viewOf(p, byteShape), 1), p.choose(t.baseOf))})
	if !t.plan.isMasked[n] {
		word = ir.Select(t.truth(p), word, ir.Number(opgraph.U64, 0))
	}
	return scalarValue(word)
}

// asPointer translates the conversion of an integer to a pointer.
func (t *translator) asPointer(n *cc.CastExpression) value {
	word, p := t.freeze(ir.Convert(t.integer(n.CastExpression), opgraph.U64)), t.storage.fromNumber()
	if p.targets = slices.DeleteFunc(slices.Clone(p.targets), t.isAllocatedLater); !hasObject(p.targets) {
		refuseWithHint(n, "making a pointer of a number that is no object's address", "pass the object, or keep the number in an integer")
	}
	h := t.unpack(word)
	p = t.tagged(p, h.tag)
	isKnown := ir.Not(word)
	for i, g := range p.targets {
		if g.root != nil {
			isKnown = ir.Apply(opgraph.Or, isKnown, p.chosen[i])
		}
	}
	t.emit(t.trapIf(ir.Not(isKnown), "this makes a pointer of a number that is no object's address"))
	p = p.atUnits(ir.Apply(opgraph.Sub, h.offset, p.choose(t.baseOf)), 1)
	return pointerTo(p)
}
