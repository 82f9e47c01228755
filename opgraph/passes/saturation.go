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

// opcode returns the operation that applies both limits, given the upper one.
func (c clamp) opcode() (op opgraph.Opcode, exists bool) {
	if c.limits.Min == 0 {
		return opgraph.Usat, c.t.IsSigned()
	}
	return opgraph.Ssat, c.t.IsSigned() && c.limits.Min == ^c.limits.Max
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
	op, exists := c.opcode()
	if sides < 2 || !exists {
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
// If the sum would take two of the machine's words, tighter limits will do too, and are applied after it.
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
		if t.Bits() >= c.t.Bits() || exact.Fits(t) {
			continue
		}
		wanted, saturated := exact.Within(c.limits), exact.Within(analysis.RangeOfType(t))
		takesTwoWords := !s.has(sum.Op, opgraph.IntType(2*t.Bits(), true)) && !exact.Fits(opgraph.IntType(t.Bits(), !t.IsSigned()))
		if wanted != saturated && (!takesTwoWords || wanted.Min > wanted.Max || !wanted.Fits(t)) {
			continue
		}
		op, second := saturating[t.IsSigned()][sum.Op], b
		if step, isLiteral := s.number(b, c.t); isLiteral && step < 0 && op == opgraph.UaddSat {
			op, second = opgraph.UsubSat, s.addConstant(id, c.t, opgraph.Word(-step))
		}
		switch {
		case !s.has(op, t) || !s.allFit(t, c.t, a, second):
		case wanted == saturated:
			return s.replace(id, op, t, analysis.RangeOfType(t), a, second)
		default:
			return s.replaceWithClamp(id, clamp{s.addOperation(id, op, t, a, second), t, wanted}, saturated)
		}
	}
	return false
}

// replaceWithClamp makes a node a clamp in the fewest operations. Its limits lie inside the values that c.x has.
func (s *selector) replaceWithClamp(id opgraph.NodeID, c clamp, values analysis.Range) bool {
	least, greatest := opgraph.Umin, opgraph.Umax
	if c.t.IsSigned() {
		least, greatest = opgraph.Smin, opgraph.Smax
	}
	op, limit := least, c.limits.Max
	switch both, exists := c.opcode(); {
	case c.limits.Min == values.Min:
	case c.limits.Max == values.Max:
		op, limit = greatest, c.limits.Min
	case exists && s.has(both, c.t):
		op = both
	default:
		c.x = s.addOperation(id, greatest, c.t, c.x, s.addConstant(id, c.t, opgraph.Word(c.limits.Min)))
	}
	return s.replace(id, op, c.t, c.limits, c.x, s.addConstant(id, c.t, opgraph.Word(limit)))
}

// saturating has the opcodes by whether they are signed, and by the operation that they stop from wrapping.
var saturating = map[bool]map[opgraph.Opcode]opgraph.Opcode{
	true:  {opgraph.Add: opgraph.SaddSat, opgraph.Sub: opgraph.SsubSat},
	false: {opgraph.Add: opgraph.UaddSat, opgraph.Sub: opgraph.UsubSat},
}
