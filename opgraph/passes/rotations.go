// The idiom of a rotation: two opposite shifts of one value, by counts that add up to its width.

package passes

import (
	"math/bits"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func (s *selector) selectRotation(id opgraph.NodeID) bool {
	n := s.Nodes[id]
	left, right := s.direct(n.Args[0]), s.direct(n.Args[1])
	if right.Op == opgraph.Shl {
		left, right = right, left
	}
	if n.Op != opgraph.Or && n.Op != opgraph.Xor && n.Op != opgraph.Add || left.Op != opgraph.Shl || !isRightShift(right.Op) {
		return false
	}
	for _, t := range [...]opgraph.Type{opgraph.U8, opgraph.U16, opgraph.U32, opgraph.U64} {
		width, x := t.Bits(), right.Args[0]
		if !s.has(opgraph.Rotl, t) && !s.has(opgraph.Rotr, t) || width > min(n.Type.Bits(), left.Type.Bits(), right.Type.Bits()) {
			break
		}
		shiftsInZeros := right.Op == opgraph.Lshr && right.Type.Bits() == width || right.Type.Bits() > width && s.bounds(x, right.Type).Fits(t)
		if !shiftsInZeros || !s.sameOperand(s.lowBitsOf(left.Args[0], width), s.lowBitsOf(x, width)) {
			continue
		}
		op, count, ok := s.rotationBy(n.Op, t, &left, &right)
		if !ok || width < n.Type.Bits() && !s.dropHighBits(id, t) {
			continue
		}
		return s.replace(id, op, t, analysis.RangeOfType(t), x, count)
	}
	return false
}

// dropHighBits gives a node a narrower type, if only that type's bits of it are used.
func (s *selector) dropHighBits(id opgraph.NodeID, t opgraph.Type) bool {
	used := s.usedBits()
	if used[id] > t.Bits() {
		return false
	}
	s.renameFrom([]opgraph.NodeID{id}, used)
	s.Nodes[id].Type = t
	return true
}

// lowBitsOf follows an operand back through the copies and masks that keep so many of its low bits.
func (s *selector) lowBitsOf(arg opgraph.Operand, bits int) opgraph.Operand {
	for arg.Distance == 0 && s.keptBits(arg.Node) >= bits {
		arg = s.Nodes[arg.Node].Args[0]
	}
	return arg
}

// rotationBy returns the machine's rotation that has the effect of two shifts which join combines.
func (s *selector) rotationBy(join opgraph.Opcode, t opgraph.Type, left, right *opgraph.Node) (op opgraph.Opcode, count opgraph.Operand, ok bool) {
	width := t.Bits()
	up, down := s.bounds(left.Args[1], left.Type), s.bounds(right.Args[1], right.Type)
	if _, isLiteral := s.Literal(left.Args[1]); isLiteral {
		ok = down.Min == down.Max && up.Min > 0 && down.Min > 0 && up.Min+down.Min == int64(width)
	} else {
		// Counts of 0 give x twice, which only an or makes x again. Shifts that are as wide as the rotation wrap their counts as it does.
		wraps := width >= 32 && left.Type.Bits() == width && right.Type.Bits() == width
		isWithin := min(up.Min, down.Min) >= 0 && max(up.Max, down.Max) <= int64(width) && min(up.Max, down.Max) < int64(width)
		ok = join == opgraph.Or && (wraps || isWithin) && (s.areOpposite(left.Args[1], right.Args[1], width) || s.areOpposite(right.Args[1], left.Args[1], width))
	}
	op, count, other := opgraph.Rotl, left.Args[1], right.Args[1]
	if !s.has(op, t) || s.has(opgraph.Rotr, t) && s.areOpposite(other, count, width) {
		op, count = opgraph.Rotr, other
	}
	return op, s.lowBitsOf(count, countBits(width)), ok
}

// areOpposite reports whether negated is computed as the negative of count, modulo width.
func (s *selector) areOpposite(count, negated opgraph.Operand, width int) bool {
	bits := countBits(width)
	n := s.direct(s.lowBitsOf(negated, bits))
	return n.Op == opgraph.Sub && s.isConstant(n.Args[0], 0, bits) && s.sameOperand(s.lowBitsOf(n.Args[1], bits), s.lowBitsOf(count, bits))
}

func countBits(width int) int { return bits.Len(uint(width - 1)) }
