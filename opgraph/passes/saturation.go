// The idioms of saturation: a clamp to the limits of a type, and the tests by which C sees an unsigned sum or difference wrap.

package passes

import (
	"math"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func hasSaturation(has Has) bool {
	return slices.ContainsFunc(opgraph.Opcodes(), func(op opgraph.Opcode) bool {
		return (op.Circuit() == opgraph.CircuitSaturatingAdder || op.Circuit() == opgraph.CircuitClamp) && has(op, opgraph.I8)
	})
}

// selectCarry finds a + b < a ? all ones : a + b.
func (s *selector) selectCarry(id opgraph.NodeID, c choice) bool {
	sum, bits := s.direct(c.a), c.t.Bits()
	return !c.t.IsSigned() && s.has(opgraph.UaddSat, c.t) && s.Nodes[id].Type.Bits() == bits &&
		sum.Op == opgraph.Add && sum.Type.Bits() >= bits && (s.sameOperand(sum.Args[0], c.b) || s.sameOperand(sum.Args[1], c.b)) &&
		s.isConstant(c.then, math.MaxUint64, bits) && s.sameOperand(c.otherwise, c.a) &&
		s.replace(id, opgraph.UaddSat, c.t, analysis.RangeOfType(c.t), sum.Args...)
}

// replaceWithFlooredDifference makes a node a - b, or 0 where a is the less as the type read has them.
func (s *selector) replaceWithFlooredDifference(id opgraph.NodeID, read opgraph.Type, a, b opgraph.Operand) bool {
	for _, t := range [...]opgraph.Type{opgraph.U8, opgraph.U16, opgraph.U32, opgraph.U64} {
		if t.Bits() <= read.Bits() && s.has(opgraph.UsubSat, t) && (t == read || t.Bits() < 64 && s.allFit(t, read, a, b)) {
			return s.replace(id, opgraph.UsubSat, t, analysis.RangeOfType(t), a, b)
		}
	}
	return false
}

// clamp is x held within limits, all read as t.
type clamp struct {
	x      opgraph.Operand
	t      opgraph.Type
	limits analysis.Range
}

// asClamp reads a minimum or maximum with a literal, and the opposite one before it if there is one.
func (s *selector) asClamp(n opgraph.Node) (c clamp, sides int) {
	c = clamp{t: n.Op.ReadsAs(n.Type), limits: analysis.RangeOfType(opgraph.I64)}
	for last := opgraph.Opcode(0); sides < 2 && n.Op.IsExtremum() && n.Op != last && n.Op.ReadsAs(n.Type) == c.t; sides++ {
		x, literal := n.Args[0], n.Args[1]
		if _, isLiteral := s.Literal(x); isLiteral {
			x, literal = literal, x
		}
		limit, ok := s.number(literal, c.t)
		if !ok || limit < c.limits.Min || limit > c.limits.Max {
			break
		}
		if extremum, _ := n.Op.Extremum(); extremum.Greatest {
			c.limits.Min = limit
		} else {
			c.limits.Max = limit
		}
		c.x, last, n = x, n.Op, s.direct(x)
	}
	return c, sides
}

func (s *selector) selectSaturation(id opgraph.NodeID) bool {
	c, sides := s.asClamp(s.Nodes[id])
	if sides == 0 {
		return false
	}
	if s.selectSaturatingSum(id, c) {
		return true
	}
	op := opgraph.Ssat
	if c.limits.Min == 0 {
		op = opgraph.Usat
	}
	if sides < 2 || !c.t.IsSigned() || c.limits.Min != 0 && c.limits.Min != ^c.limits.Max {
		return false
	}
	for _, t := range [...]opgraph.Type{c.t, opgraph.I32, opgraph.I16} {
		if s.has(op, t) && t.Bits() <= c.t.Bits() && c.limits.Fits(t) && s.allFit(t, c.t, c.x) {
			return s.replace(id, op, t, c.limits, c.x, s.addConstant(id, t, opgraph.Word(c.limits.Max)))
		}
	}
	return false
}

// selectSaturatingSum finds a sum or difference in a wider type than its operands need, which is clamped to theirs.
func (s *selector) selectSaturatingSum(id opgraph.NodeID, c clamp) bool {
	sum := s.direct(c.x)
	if sum.Op != opgraph.Add && sum.Op != opgraph.Sub || sum.Type.Bits() != c.t.Bits() {
		return false
	}
	a, b := sum.Args[0], sum.Args[1]
	exact, isKnown := s.exactRange(sum.Op, a, b, c.t)
	if !isKnown || !exact.Fits(c.t) || exact.Min < 0 && !c.t.IsSigned() {
		return false
	}
	for _, t := range [...]opgraph.Type{opgraph.I8, opgraph.U8, opgraph.I16, opgraph.U16, opgraph.I32, opgraph.U32} {
		if t.Bits() >= c.t.Bits() || exact.Fits(t) || exact.Within(c.limits) != exact.Within(analysis.RangeOfType(t)) {
			continue
		}
		op, second := saturating[t.IsSigned()][sum.Op], b
		if step, isLiteral := s.number(b, c.t); isLiteral && step < 0 && op == opgraph.UaddSat {
			op, second = opgraph.UsubSat, s.addConstant(id, c.t, opgraph.Word(-step))
		}
		if s.has(op, t) && s.allFit(t, c.t, a, second) {
			return s.replace(id, op, t, analysis.RangeOfType(t), a, second)
		}
	}
	return false
}

// saturating has the opcodes by whether they are signed, and by the operation that they stop from wrapping.
var saturating = map[bool]map[opgraph.Opcode]opgraph.Opcode{
	true:  {opgraph.Add: opgraph.SaddSat, opgraph.Sub: opgraph.SsubSat},
	false: {opgraph.Add: opgraph.UaddSat, opgraph.Sub: opgraph.UsubSat},
}
