// A view is a place that reads its targets as another type than they were declared with: through a converted pointer, or as a member
// of a union or a bit-field. Objects keep their typed leaves, and only the view's position counts bytes.
//
// Those bytes are counted in the target's span: the nearest array or union's storage that holds the target, or else the whole object.
// As with a typed place, the spans in all the elements of an outer array follow one another.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// position is a number of bytes, kept as a sum so that its alignment is known. That of a view is never empty.
type position []term

type term struct {
	count ir.Expr // an i32
	bytes int64
}

func (at position) plus(count ir.Expr, bytes int64) position {
	return append(slices.Clip(at), term{count, bytes})
}

// grain returns a number of bytes that divides the position, whatever the counts are.
func (at position) grain() (grain int64) {
	for _, t := range at {
		grain = shape.GCD(grain, t.bytes)
	}
	return grain
}

// in returns the position in units that divide each term.
func (at position) in(unit int64) ir.Expr {
	var sum ir.Expr = ir.Int(0)
	for _, t := range at {
		sum = ir.Apply(opgraph.Add, sum, ir.Apply(opgraph.Mul, t.count, ir.Int(int(t.bytes/unit))))
	}
	return sum
}

// expanded multiplies out the counts, so that 4*i+1 bytes are known to be the second byte of a word. It returns the constant part apart.
func (at position) expanded() (varying position, constant int64) {
	var add func(count ir.Expr, bytes int64)
	add = func(count ir.Expr, bytes int64) {
		const large = 1 << 24 // products of two such factors stay exact
		factor := func(e ir.Expr) (int64, bool) {
			n, ok := ir.IntValue(e)
			return n, ok && max(n, -n, bytes, -bytes) < large
		}
		if n, isConstant := ir.IntValue(ir.Convert(count, opgraph.I32)); isConstant || bytes == 0 {
			constant += n * bytes
			return
		}
		if op, ok := count.(*ir.Op); ok && op.Type().Bits() >= 32 {
			x, y := op.Args[0], op.Args[len(op.Args)-1]
			if _, isFirst := factor(x); isFirst && op.Code == opgraph.Mul {
				x, y = y, x
			}
			switch n, isFactor := factor(y); {
			case op.Code == opgraph.Add:
				add(x, bytes)
				add(y, bytes)
				return
			case op.Code == opgraph.Sub:
				add(x, bytes)
				add(y, -bytes)
				return
			case op.Code == opgraph.Mul && isFactor:
				add(x, bytes*n)
				return
			case op.Code == opgraph.Shl && isFactor && n >= 0 && n < 24:
				add(x, bytes<<n)
				return
			case op.Code == opgraph.Cast:
				add(x, bytes)
				return
			}
		}
		varying = varying.plus(ir.Convert(count, opgraph.I32), bytes)
	}
	for _, t := range at {
		add(t.count, t.bytes)
	}
	return varying, constant
}

// innermostOffset returns how many of the scalars or structs that the place's type is made of precede it.
func (p place) innermostOffset() ir.Expr {
	offset := p.offset()
	for s := p.shape; s.Kind == shape.Array && s.Len != nil && !ir.IsInt(offset, 0); s = s.Inner {
		offset = ir.Apply(opgraph.Mul, offset, s.Len)
	}
	return offset
}

// position returns where a view lies, with its subscripts.
func (p place) position() position {
	return p.view.plus(p.innermostOffset(), max(p.shape.Innermost().Bytes, 1))
}

func (p place) viewing(s *shape.Shape, at position) place {
	return place{shape: s, targets: p.targets, chosen: p.chosen, tag: p.tag, view: at}
}

// overlay returns any member of a struct or union.
func (p place) overlay(m shape.Overlay) place {
	if p.view != nil || m.Storage == "" {
		return p.member(m.Field)
	}
	storage, _ := p.shape.Member(m.Storage)
	return p.member(storage.Field).viewing(m.Shape.Completed(), position{{p.offset(), storage.Shape.FixedSize()}, {ir.Int(1), m.Offset - storage.Offset}})
}

// viewedLeaf is leaf for a view, in which the elements of a leaf are not neighbours.
func (p place) viewedLeaf(leaf shape.Leaf, index ir.Expr) place {
	at, scalar := p.position().plus(ir.Int(1), p.shape.OffsetOf(leaf.Fields)), &shape.Shape{Kind: shape.Scalar, Elem: leaf.Elem, Bytes: int64(leaf.Elem.Scalar.Bits() / 8)}
	stride := scalar.Bytes
	for depth, m := range slices.Backward(leaf.Members) {
		count := int64(1)
		for _, dim := range leaf.Dims {
			if n, _ := ir.IntValue(dim.Len); dim.Fields == depth+1 {
				count *= max(n, 1)
			}
		}
		if count > 1 {
			at, index = at.plus(ir.Apply(opgraph.Rem, index, ir.Int(int(count))), stride), ir.Apply(opgraph.Div, index, ir.Int(int(count)))
		}
		stride = int64(m.Of)
	}
	return p.viewing(scalar, at.plus(index, stride))
}

// unit returns a number of bytes that divides the position of a place, and of all that moving it can give.
func (p place) unit() int64 {
	switch {
	case p.view != nil:
		return p.position().grain()
	case p.shape.Kind == shape.Void:
		return 0
	}
	return p.shape.Grain()
}

// eitherOf returns, for the points-to analysis, a place that may be either of two of one shape.
func eitherOf(a, b place) place {
	either := place{shape: a.shape, targets: union(a.targets, b.targets)}
	if a.view == nil && b.view == nil {
		return either
	}
	return either.atUnits(ir.Int(0), shape.GCD(a.unit(), b.unit()))
}

// needsView reports whether a pointer is a view once it is converted.
func needsView(p place, pointee *shape.Shape) bool {
	return pointee.Kind != shape.Void && (p.view != nil || p.shape.Kind != shape.Void && hasObject(p.targets) && !p.shape.Innermost().Alike(pointee.Innermost()))
}

func hasObject(targets []target) bool {
	return slices.ContainsFunc(targets, func(g target) bool { return g.root != nil })
}

// atUnits is at for a pointer whose offset counts units of some bytes, or objects if unit is 0.
func (p place) atUnits(offset ir.Expr, unit int64) place {
	if unit == 0 {
		return p.at(offset)
	}
	return p.viewing(p.shape, position{{offset, unit}}).at(ir.Int(0))
}

// offsetIn returns the offset that atUnits takes for a place.
func (m *memory) offsetIn(at cc.Node, p place, unit int64) ir.Expr {
	if unit == 0 && p.view == nil {
		return p.offset()
	}
	varying, constant := m.viewOf(p, p.shape).position().expanded()
	if unit == 0 || varying.plus(ir.Int(1), constant).grain()%unit != 0 {
		refuseWithHint(at, "keeping a converted pointer to a member that is less aligned than its type", "make it a char *, and use memcpy")
	}
	return varying.plus(ir.Int(1), constant).in(unit)
}

// byteSpan is where the bytes of a view of a target are counted.
type byteSpan struct {
	target
	item     *shape.Shape // what it is an array of
	isSingle bool         // it has only one item
	offset   int64        // of the target in the item
	bytes    int64        // in each struct, if it is a field
}

func (m *memory) spanOf(g target) byteSpan { return spanIn(m.object(g.root).shape, g) }

func spanIn(s *shape.Shape, g target) byteSpan {
	found, here, isSingle := byteSpan{target{root: g.root}, s.Innermost(), s.Kind != shape.Array, 0, 0}, target{root: g.root}, s.Kind != shape.Array
	for _, name := range fieldpath.Of(g.fields) {
		outer := s.Innermost()
		field, ok := outer.Member(name)
		if !ok {
			break
		}
		s, here, isSingle = field.Shape, here.with(name), isSingle && field.Shape.Kind != shape.Array
		if found.offset += field.Offset; s.Kind == shape.Array || outer.IsStorage(name) {
			found = byteSpan{here, s.Innermost(), isSingle, 0, s.FixedSize()}
		}
	}
	return found
}

// viewOf returns the place of another type that starts where p does.
func (m *memory) viewOf(p place, s *shape.Shape) place {
	if p.view != nil {
		return p.viewing(s, p.position()).at(ir.Int(0))
	}
	positionIn := func(g target) position {
		span := m.spanOf(g)
		if span.isSingle { // the offset is not 0 only in a pointer just past the target
			return position{{p.innermostOffset(), p.shape.Innermost().Bytes}, {ir.Int(1), span.offset}}
		}
		return position{{p.innermostOffset(), span.item.Bytes}, {ir.Int(1), span.offset}}
	}
	var all position
	isShared := true
	for _, g := range p.targets {
		if g.root != nil {
			all = append(all, positionIn(g)...)
			isShared = isShared && all[0].bytes == all[len(all)-2].bytes && all[1].bytes == all[len(all)-1].bytes
		}
	}
	at := position{{ir.Int(0), 0}}
	if len(all) > 0 && isShared {
		at = all[:2:2]
	} else if grain := max(all.grain(), 1); len(all) > 0 {
		at = at.plus(p.choose(func(g target) ir.Expr {
			if g.root == nil {
				return nil
			}
			return positionIn(g).in(grain)
		}), grain)
	}
	return p.viewing(s, at).at(ir.Int(0))
}

// viewAddresses is addresses for two places of which one is a view. The numbers count bytes, and stay within 64 bits.
func (m *memory) viewAddresses(a, b place) (x, y, unit ir.Expr) {
	a, b, unit = m.viewOf(a, a.shape), m.viewOf(b, b.shape), ir.Convert(a.shape.Size(), opgraph.I32)
	if len(a.targets) == 1 && slices.Equal(a.targets, b.targets) {
		return a.position().in(1), b.position().in(1), unit
	}
	address := func(p place) ir.Expr {
		return p.choose(func(g target) ir.Expr {
			if g.root == nil {
				return ir.Number(opgraph.I64, -1)
			}
			return m.addressInBytes(m.spanOf(g), p.position().in(1))
		})
	}
	return address(a), address(b), ir.Convert(unit, opgraph.I64)
}

// addressInBytes returns a number for a position in a span that is the same through whichever member it was reached.
// The origin of the object's first leaf tells objects apart: it goes in the high half, unless the object is a plain array that a parameter may point into.
func (m *memory) addressInBytes(s byteSpan, at ir.Expr) ir.Expr {
	o := m.object(s.root)
	wide := func(e ir.Expr) ir.Expr { return ir.Convert(e, opgraph.I64) }
	item, leaves := o.shape.Innermost(), o.shape.Innermost().Leaves()
	if s.fields != "" {
		path := fieldpath.Of(s.fields)
		for depth := len(path); depth > 0; depth-- {
			outer := item
			for _, name := range path[:depth-1] {
				field, _ := outer.Member(name)
				outer = field.Shape.Innermost()
			}
			field, _ := outer.Member(path[depth-1])
			if size := ir.Int(int(field.Shape.FixedSize())); o.shape.Kind == shape.Array || depth > 1 {
				at = ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, ir.Apply(opgraph.Div, at, size), ir.Int(int(outer.Bytes))), ir.Apply(opgraph.Rem, at, size))
			}
			at = ir.Apply(opgraph.Add, at, ir.Int(int(field.Offset)))
		}
	}
	first := slices.IndexFunc(leaves, func(l shape.Leaf) bool { return o.arrays[l.Fields.String()] != nil })
	if first < 0 {
		return ir.Apply(opgraph.Sub, wide(at), ir.Apply(opgraph.Shl, wide(m.tagOf(target{root: s.root})), ir.Int(32)))
	}
	items := ir.Apply(opgraph.Div, &ir.Origin{Array: o.arrays[leaves[first].Fields.String()]}, leaves[first].Count())
	return ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, wide(items), ir.Number(opgraph.I64, item.Bytes)), wide(at))
}

// unionOf translates GNU C's cast of a number to a union that has a member of its type.
func (t *translator) unionOf(n *cc.CastExpression, union *cc.UnionType, s *shape.Shape) value {
	v, members := t.value(n.CastExpression), membersOf(union)
	i := slices.IndexFunc(members, func(m shape.Field) bool {
		return m.Shape.Kind == shape.Scalar && m.Shape.Bits == 0 && m.Shape.Elem == v.shape.Elem
	})
	if i < 0 {
		fail(n, "this union has no member of type %s", describe(v.shape))
	}
	whole := t.anonymous(t.newLocal(n, "literal", s))
	member, _ := s.Member(members[i].Name)
	t.store(n, whole.overlay(member), v)
	return value{shape: s, place: whole}
}
