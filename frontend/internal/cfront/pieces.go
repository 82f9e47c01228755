// This file reads and writes a view. An access is cut into pieces that each lie in one element of a leaf, and is put together from
// typed accesses to those, with shifts and masks. Where only the run knows which element or field it is, the pieces are as large as the known alignment allows.
// Padding holds nothing: it reads as zero.

package cfront

import (
	"cmp"
	"math/bits"
	"strings"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// stretch is a run of bits of the value that is read or written.
type stretch struct {
	varying position // with bit, where it lies in the object at hand
	bit     int64
	bits    int64
	inValue int64   // its first bit in the value
	when    ir.Expr // 1 if it lies in the object at hand; nil if it always does
}

// part returns the bits of s from start up to end, both counted as bit is.
func (s stretch) part(start, end int64) stretch {
	start, end = max(start, s.bit), min(end, s.bit+s.bits)
	s.bit, s.bits, s.inValue = start, end-start, s.inValue+start-s.bit
	return s
}

// piece is a stretch that lies in one scalar.
type piece struct {
	stretch
	scalar place
}

func (p piece) shift() ir.Expr {
	return ir.Apply(opgraph.Add, ir.Apply(opgraph.Shl, p.varying.in(1), ir.Int(3)), ir.Int(int(p.bit)))
}

func (p piece) scalarBits() int64 { return int64(p.scalar.shape.Elem.Scalar.Bits()) }

func both(a, b ir.Expr) ir.Expr {
	if a == nil {
		return b
	}
	return ir.Apply(opgraph.And, a, b)
}

// items cuts a stretch of an array at the boundaries of its items, and passes each on with its index.
func items(item *shape.Shape, s stretch, visit func(index ir.Expr, s stretch)) {
	var whole, within position
	for _, t := range s.varying {
		if t.bytes%item.Bytes == 0 {
			whole = append(whole, t)
		} else {
			within = append(within, t)
		}
	}
	grain := item.Bytes
	if within != nil {
		grain = shape.GCD(within.grain(), item.Grain())
	}
	first := s.bit / (8 * grain)
	if s.bit%(8*grain) < 0 {
		first--
	}
	for n := first; n*8*grain < s.bit+s.bits; n++ {
		part := s.part(n*8*grain, (n+1)*8*grain)
		index, rest := divideDown(ir.Apply(opgraph.Add, within.in(grain), ir.Int(int(n))), item.Bytes/grain)
		part.bit, part.varying = part.bit-n*8*grain, nil
		if within != nil {
			part.varying = position{{rest, grain}}
		}
		visit(ir.Apply(opgraph.Add, whole.in(item.Bytes), index), part)
	}
}

// divideDown divides with a remainder that is never negative.
func divideDown(x ir.Expr, by int64) (quotient, remainder ir.Expr) {
	divisor, last := ir.Int(int(by)), ir.Int(int(by-1))
	if by&(by-1) == 0 {
		return ir.Apply(opgraph.Ashr, x, ir.Int(bits.TrailingZeros64(uint64(by)))), ir.Apply(opgraph.And, x, last)
	}
	quotient = ir.Apply(opgraph.Div, ir.Apply(opgraph.Sub, x, ir.Apply(opgraph.And, ir.Apply(opgraph.Ashr, x, ir.Int(31)), last)), divisor)
	return quotient, ir.Apply(opgraph.Sub, x, ir.Apply(opgraph.Mul, quotient, divisor))
}

// cut appends the pieces of a stretch that lies in the typed place p.
func cut(pieces []piece, p place, s stretch) []piece {
	switch p.shape.Kind {
	case shape.Array:
		if item := p.shape.Innermost(); item.Bytes > 0 {
			first := p.innermostOffset()
			p.shape = item
			items(item, s, func(index ir.Expr, s stretch) { pieces = cut(pieces, p.at(ir.Apply(opgraph.Add, first, index)), s) })
		}
	case shape.Struct:
		for _, field := range p.shape.Fields {
			inField, size := s, field.Shape.FixedSize()
			inField.bit -= 8 * field.Offset
			switch {
			case s.varying == nil:
				inField = inField.part(0, 8*size)
			case size < p.shape.Bytes:
				at := ir.Apply(opgraph.Add, s.varying.in(1), ir.Int(int(inField.bit>>3)))
				inField.when = both(s.when, ir.Apply(opgraph.Ult, ir.Convert(at, opgraph.U32), ir.Number(opgraph.U32, size)))
			}
			if inField.bits > 0 && size > 0 {
				pieces = cut(pieces, p.member(field), inField)
			}
		}
	default:
		for _, leaf := range p.shape.Leaves() {
			if s.bits == 8*p.shape.Bytes {
				s.varying, s.bit = nil, 0
			}
			pieces = append(pieces, piece{s, p.leaf(leaf, ir.Int(0))})
		}
	}
	return pieces
}

// piecesOf returns the pieces of a scalar view in all its targets.
func (m *memory) piecesOf(p place) (pieces []piece) {
	m.checkNull(p)
	varying, constant := p.position().expanded()
	for i, g := range p.targets {
		if g.root == nil {
			continue
		}
		s := stretch{varying: varying, bit: 8*constant + p.shape.Shift, bits: cmp.Or(p.shape.Bits, int64(p.shape.Elem.Scalar.Bits()))}
		if len(p.chosen) > 0 {
			s.when = p.chosen[i]
		}
		span := m.spanOf(g)
		if span.item.Bytes <= 0 {
			continue
		}
		items(span.item, s, func(index ir.Expr, s stretch) {
			if span.isSingle { // it may be variables, whose bounds nothing else checks
				m.check(both(s.when, ir.Truth(index)), "out of bounds: this lies outside "+m.object(g.root).nameOf(span.fields))
				index = ir.Int(0)
			}
			pieces = cut(pieces, place{shape: span.item, targets: []target{span.target}, tag: p.tag}.at(index), s)
		})
	}
	return pieces
}

// nameOf returns the name of a part of an object, for a message.
func (o *object) nameOf(fields string) string {
	name := "its object"
	for _, v := range o.vars {
		name = fieldpath.Of(v.Name).Root()
	}
	for _, a := range o.arrays {
		name = fieldpath.Of(a.Name).Root()
	}
	return strings.TrimSuffix(name+"."+strings.Split(fields, ir.StoragePrefix)[0], ".")
}

// onlyIf runs a step whose statements take effect only if a condition, which may be nil, holds.
func (m *memory) onlyIf(cond ir.Expr, step func()) {
	if cond == nil {
		step()
		return
	}
	body := m.collect(step)
	if tests, isAll := checksIn(body); !isAll {
		m.emit(&ir.If{At: m.at(), Cond: cond, Then: body})
	} else if len(tests) > 0 {
		m.emit(&ir.Guard{At: m.at(), Body: ir.Block{&ir.If{At: m.at(), Cond: cond, Then: tests}}})
	}
}

// workType is the unsigned type in which a number of bits are shifted and masked.
func workType(bits int64) opgraph.Type {
	if bits > 32 {
		return opgraph.U64
	}
	return opgraph.U32
}

// rawBits returns the bits of a value, extended by zeros to a work type.
func rawBits(e ir.Expr) ir.Expr {
	bits := e.Type().Bits()
	return ir.Convert(ir.Bitcast(e, opgraph.IntType(bits, false)), workType(int64(bits)))
}

// fromBits returns the value of type t that has the low bits of an integer.
func fromBits(e ir.Expr, t opgraph.Type) ir.Expr {
	if t.IsFloat() {
		return ir.Bitcast(ir.Convert(e, workType(int64(t.Bits()))), t)
	}
	return ir.Convert(e, t)
}

func lowBits(t opgraph.Type, bits int64) ir.Expr { return ir.Number(t, int64(^uint64(0)>>(64-bits))) }

// readView returns the value of a scalar view.
func (m *memory) readView(p place) ir.Expr {
	t := p.shape.Elem.Scalar
	width := int64(t.Bits())
	work := workType(width)
	if !hasObject(p.targets) {
		m.accessNothing(p)
	}
	var all ir.Expr = ir.Number(work, 0)
	pieces := m.piecesOf(p)
	m.noteReadPadding(p, pieces)
	for _, piece := range pieces {
		var x ir.Expr
		m.onlyIf(piece.when, func() { x = m.read(piece.scalar) })
		if len(pieces) == 1 && piece.when == nil && piece.bits == width && piece.scalarBits() == width {
			return ir.Bitcast(x, t)
		}
		x = ir.Convert(ir.Apply(opgraph.Lshr, rawBits(x), piece.shift()), work)
		endsScalar, endsValue := piece.varying == nil && piece.bit+piece.bits == piece.scalarBits(), piece.inValue+piece.bits == width
		if isExtended := p.shape.Bits > 0 && t.IsSigned() && piece.inValue+piece.bits == p.shape.Bits; !endsScalar && !endsValue && !isExtended {
			x = ir.Apply(opgraph.And, x, lowBits(work, piece.bits))
		}
		if x = ir.Apply(opgraph.Shl, x, ir.Int(int(piece.inValue))); piece.when != nil {
			x = ir.Select(piece.when, x, ir.Number(work, 0))
		}
		all = ir.Apply(opgraph.Or, all, x)
	}
	if p.shape.Bits > 0 && t.IsSigned() {
		return fitted(ir.Convert(all, opgraph.IntType(work.Bits(), true)), p.shape)
	}
	return fromBits(all, t)
}

// writeView stores in a scalar view a value of its type.
func (m *memory) writeView(p place, e ir.Expr) {
	if !hasObject(p.targets) {
		m.accessNothing(p)
	}
	p, e = m.freezePlace(p), m.freeze(e) // one piece's store may change what the next one's would read
	pieces := m.piecesOf(p)
	m.noteWrittenPadding(p, pieces, e)
	for _, piece := range pieces {
		m.onlyIf(piece.when, func() {
			m.write(piece.scalar, piece.merged(e, func() ir.Expr { return m.read(piece.scalar) }))
		})
	}
}

// merged returns what the piece's scalar holds once it has its part of a value. It calls old only if the piece does not fill the scalar.
func (p piece) merged(value ir.Expr, old func() ir.Expr) ir.Expr {
	t, work := p.scalar.shape.Elem.Scalar, workType(p.scalarBits())
	if p.bits == p.scalarBits() && p.bits == int64(value.Type().Bits()) {
		return ir.Bitcast(value, t)
	}
	x := ir.Convert(ir.Apply(opgraph.Lshr, rawBits(value), ir.Int(int(p.inValue))), work)
	if p.bits == p.scalarBits() {
		return fromBits(x, t)
	}
	mask := lowBits(work, p.bits)
	if endsScalar := p.varying == nil && p.bit+p.bits == p.scalarBits(); !endsScalar && p.inValue+p.bits < int64(value.Type().Bits()) {
		x = ir.Apply(opgraph.And, x, mask)
	}
	kept := ir.Apply(opgraph.And, rawBits(old()), ir.Apply(opgraph.Xor, ir.Apply(opgraph.Shl, mask, p.shift()), ir.Number(work, -1)))
	return fromBits(ir.Apply(opgraph.Or, kept, ir.Apply(opgraph.Shl, x, p.shift())), t)
}
