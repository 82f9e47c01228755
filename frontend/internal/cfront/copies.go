// This file translates memcpy, memmove and memset.
// Each goes by the elements of the destination, which are then written whole, and views the source as those. What is left of an element goes byte by byte.

package cfront

import (
	"fmt"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// longestTail is the most bytes after the last whole element that are handled without a loop.
const longestTail = 16

var byteShape = shape.Of(opgraph.U8)

// elements returns the first of the scalars or structs that a pointer argument points to.
func (l library) elements(n cc.ExpressionNode) place {
	v := l.value(withoutByteCast(n))
	if v.shape.Kind != shape.Pointer || len(v.place.shape.Leaves()) == 0 && v.place.view == nil {
		fail(n, "a pointer to an object is needed here, not %s", describe(v.shape))
	}
	if v.place.shape.Kind == shape.Void {
		return l.retype(n, v.place, byteShape)
	}
	return l.retype(n, v.place, v.place.shape.Innermost())
}

// withoutByteCast drops a conversion of a pointer to char *, which older code puts on the arguments of memcpy and the like.
func withoutByteCast(n cc.ExpressionNode) cc.ExpressionNode {
	if cast, ok := unwrap(n).(*cc.CastExpression); ok && cc.IsScalarType(cast.CastExpression.Type()) && !cc.IsArithmeticType(cast.CastExpression.Type()) {
		if to, ok := cast.TypeName.Type().(*cc.PointerType); ok && cc.IsIntegerType(to.Elem()) && to.Elem().Size() == 1 {
			return withoutByteCast(cast.CastExpression)
		}
	}
	return n
}

// memoryFunction translates memcpy, memmove or memset.
func (l library) memoryFunction(name string, args []cc.ExpressionNode) value {
	result := l.freezePlace(l.elements(args[0]))
	bytes, to := ir.Convert(l.integer(args[2]), opgraph.U64), result
	if l.checkRoom(to, bytes); name == "memset" {
		to = l.inUnits(to, bytes, !l.losesPadding(to) || isNumber(args[1], 0))
		count, tail := l.elementCount(bytes, to.shape.Bytes)
		l.fill(to, l.freeze(ir.Convert(l.integer(args[1]), opgraph.U8)), count, tail)
		return value{shape: shape.PointerTo(voidShape), place: result}
	}
	from := l.freezePlace(l.elements(args[1]))
	l.checkRoom(from, bytes)
	_, isWhole := wholeCount(bytes, to.shape.Bytes)
	isAlike := from.view == nil && from.shape.Alike(to.shape)
	to = l.inUnits(to, bytes, name == "memcpy" && !l.losesPadding(to) || isAlike && (isWhole || name == "memcpy"))
	count, tail := l.elementCount(bytes, to.shape.Bytes)
	from = l.retype(args[1], from, to.shape)
	if name == "memcpy" {
		l.copyElements(to, from, count)
		l.eachInTail(to.shape, tail, func(i ir.Expr) { l.write(l.byteAfter(to, count, i), l.read(l.byteAfter(from, count, i))) })
		return value{shape: shape.PointerTo(voidShape), place: result}
	}
	kept := map[int64]*ir.Var{} // the tail is read first and written last, which is right in either direction
	l.eachInTail(to.shape, tail, func(i ir.Expr) {
		n, _ := ir.IntValue(i)
		kept[n] = ir.NewVar("t", opgraph.U8)
		l.assign(kept[n], l.read(l.byteAfter(from, count, i)))
	})
	l.moveElements(args[0], to, from, count)
	l.eachInTail(to.shape, tail, func(i ir.Expr) {
		n, _ := ir.IntValue(i)
		l.write(l.byteAfter(to, count, i), kept[n])
	})
	return value{shape: shape.PointerTo(voidShape), place: result}
}

// checkRoom ends the run if a constant number of bytes is more than the member holds that a place lies in.
// Its accesses alone might not, since that member of the next struct follows in the same array.
func (m *memory) checkRoom(p place, bytes ir.Expr) {
	n, isConstant := ir.IntValue(bytes)
	if !isConstant || len(p.targets) != 1 || p.targets[0].root == nil {
		return
	}
	if span := m.spanOf(p.targets[0]); span.fields != "" && n > span.bytes {
		m.check(ir.Int(1), fmt.Sprintf("out of bounds: this takes %d bytes, but %s has %d", n, m.object(span.root).nameOf(span.fields), span.bytes))
	}
}

// inUnits returns a destination as the elements to go by. They are its own, unless it is a view, or a struct that is not allowed or not filled.
// Then they are the widest integers that lie each in one scalar.
func (m *memory) inUnits(to place, bytes ir.Expr, allowsStruct bool) place {
	n, isConstant := ir.IntValue(bytes)
	if to.view == nil && (to.shape.Kind != shape.Struct || allowsStruct && (!isConstant || n%to.shape.Bytes <= longestTail)) {
		return to
	}
	varying, constant := m.viewOf(to, to.shape).position().expanded()
	unit := shape.GCD(8, shape.GCD(varying.grain(), constant))
	for _, g := range to.targets {
		if g.root != nil {
			unit = shape.GCD(unit, m.spanOf(g).item.Grain())
		}
	}
	return m.viewOf(to, shape.Of(opgraph.IntType(int(8*unit), false)))
}

// wholeCount divides a number of bytes by the size of an element, if its form shows that nothing is left.
func wholeCount(bytes ir.Expr, size int64) (count ir.Expr, ok bool) {
	if product, ok := bytes.(*ir.Op); ok && product.Code == opgraph.Mul {
		for i, factor := range product.Args {
			if multiple, constant := ir.IntValue(factor); constant && multiple%size == 0 {
				return ir.Apply(opgraph.Mul, ir.Convert(product.Args[1-i], opgraph.I32), ir.Int(int(multiple/size))), true
			}
		}
	}
	if op, ok := bytes.(*ir.Op); ok && op.Code == opgraph.Cast && size > 1 && op.From.Bits() >= 32 {
		return wholeCount(op.Args[0], size)
	}
	if n, constant := ir.IntValue(bytes); constant && n%size == 0 {
		return ir.Int(int(min(uint64(n)/uint64(size), ir.MaxElements+1))), true
	}
	return nil, false
}

// elementCount returns how many whole elements a number of bytes holds, and how many bytes are left.
func (m *memory) elementCount(bytes ir.Expr, size int64) (count, tail ir.Expr) {
	if count, ok := wholeCount(bytes, size); ok {
		return count, ir.Int(0)
	}
	bytes = m.freeze(bytes)
	count = ir.Convert(ir.Apply(opgraph.Div, bytes, ir.Number(opgraph.U64, size)), opgraph.I32)
	if size == 1 {
		return count, ir.Int(0)
	}
	return count, ir.Convert(ir.Apply(opgraph.Rem, bytes, ir.Number(opgraph.U64, size)), opgraph.I32)
}

// eachInTail emits body for each index below tail, which is less than the size of an element.
func (m *memory) eachInTail(element *shape.Shape, tail ir.Expr, body func(index ir.Expr)) {
	if n, isConstant := ir.IntValue(tail); isConstant {
		for i := range int(n) {
			body(ir.Int(i))
		}
		return
	}
	m.onlyIf(ir.Truth(tail), func() {
		if element.Bytes > longestTail {
			start := len(m.block)
			m.repeat(tail, body)
			ir.MarkFallback(m.block[start:]) // few programs copy part of a struct, so the array need not hold this loop
			return
		}
		for i := range int(element.Bytes) - 1 {
			m.onlyIf(ir.Apply(opgraph.Slt, ir.Int(i), tail), func() { body(ir.Int(i)) })
		}
	})
}

// byteAfter returns a byte of what follows count elements.
func (m *memory) byteAfter(p place, count, index ir.Expr) place {
	p = m.viewOf(p.flattened().advanced(opgraph.Add, count), byteShape)
	return p.at(index)
}

// fill sets each byte of count elements, and of a tail after them.
func (m *memory) fill(to place, octet, count, tail ir.Expr) {
	count = m.freeze(count)
	for _, leaf := range to.shape.Leaves() {
		bits := opgraph.IntType(leaf.Elem.Scalar.Bits(), false)
		word := ir.Bitcast(ir.Apply(opgraph.Mul, ir.Convert(octet, bits), ir.Number(bits, 0x0101_0101_0101_0101)), leaf.Elem.Scalar)
		m.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(i ir.Expr) { m.write(to.leaf(leaf, i), word) })
	}
	m.eachInTail(to.shape, tail, func(i ir.Expr) { m.write(m.byteAfter(to, count, i), octet) })
}
