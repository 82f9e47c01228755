// Idioms are what C must spell out and a machine may have as one operation. This file finds those that hang on
// a select, or on shifts; saturation.go then finds clamps that are saturations.

package passes

import (
	"math"
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Has reports whether a machine runs an opcode in a type.
type Has func(opgraph.Opcode, opgraph.Type) bool

// selector replaces nodes with the operations that a machine has.
type selector struct {
	*rewriter
	has      Has
	ranges   analysis.Ranges // nil until asked for
	replaced bool
}

// SelectIdioms returns g with the machine's own absolute values, minima, maxima, rotations, saturations and high halves of products,
// or g itself if it has no use for them. It keeps the contract of the passes. New nodes get their names from newName.
func SelectIdioms(g *opgraph.Graph, newName func(stem string) string, has Has) (*opgraph.Graph, error) {
	for _, round := range []struct {
		hangsOn func(opgraph.Opcode) bool
		rule    func(*selector, opgraph.NodeID) bool
	}{
		{func(op opgraph.Opcode) bool { return op == opgraph.Select || op == opgraph.Smax || isRightShift(op) }, (*selector).selectIdiom},
		{func(op opgraph.Opcode) bool { return op.IsExtremum() && hasSaturation(has) }, (*selector).selectSaturation},
	} {
		if !slices.ContainsFunc(g.Nodes, func(n opgraph.Node) bool { return !n.Type.IsFloat() && round.hangsOn(n.Op) }) {
			continue
		}
		s, trial := selector{has: has}, g.Clone()
		err := rewrite(trial, newName, func(r *rewriter) {
			s.rewriter = r
			for id := range opgraph.NodeID(len(r.Nodes)) {
				if n := &r.Nodes[id]; !n.Type.IsFloat() && round.rule(&s, id) {
					s.replaced = true
				}
			}
		})
		if err != nil {
			return nil, err
		}
		if s.replaced { // a clamp that has become plain may show that a narrowing on its cycle changes nothing
			if g, err = trial, rewrite(trial, newName, unwrapRecurrences); err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}

func isRightShift(op opgraph.Opcode) bool { return op == opgraph.Lshr || op == opgraph.Ashr }

// hasSome serves opcodes that later passes can narrow, or expand at no loss.
func (s *selector) hasSome(op opgraph.Opcode) bool { return s.has(op, opgraph.I8) }

// bounds returns an operand's range, as t reads it.
func (s *selector) bounds(arg opgraph.Operand, t opgraph.Type) analysis.Range {
	if s.ranges == nil {
		s.ranges = s.findRanges()
	}
	if !s.isOriginal(arg.Node) {
		return analysis.RangeOf(s.Graph, arg).Wrapped(t)
	}
	return s.ranges.Of(arg).Wrapped(t)
}

// replace gives a node the value of an operation, whose results lie in a range, wrapped to the node's type.
func (s *selector) replace(id opgraph.NodeID, op opgraph.Opcode, t opgraph.Type, results analysis.Range, args ...opgraph.Operand) bool {
	own := s.Nodes[id].Type
	for _, arg := range s.Nodes[id].Args {
		s.release(arg.Node)
	}
	if own.Bits() == t.Bits() {
		t = own
	} else if !results.Fits(own) {
		return s.become(id, opgraph.Mov, own, s.addOperation(id, op, t, args...))
	}
	s.become(id, op, t, args...)
	s.bypassCopies(id, anyNode)
	return true
}

func (s *selector) selectIdiom(id opgraph.NodeID) bool {
	n := s.Nodes[id]
	if n.Op == opgraph.Select {
		c, isOrdering := s.asChoice(&n)
		return isOrdering && (s.selectByThreshold(id, c) || s.selectDifference(id, c) || s.selectCarry(id, c))
	}
	return len(n.Args) == 2 && (s.selectBranchFreeAbs(id) || s.selectRotation(id) || s.selectHighHalf(id) || s.selectRoundedProduct(id))
}

// choice is a < b ? then : otherwise, in the type t.
type choice struct {
	t                     opgraph.Type
	a, b, then, otherwise opgraph.Operand
}

func (s *selector) asChoice(n *opgraph.Node) (choice, bool) {
	test := s.direct(n.Args[0])
	switch t := test.Op.ReadsAs(test.Type); test.Op {
	case opgraph.Slt, opgraph.Ult:
		return choice{t, test.Args[0], test.Args[1], n.Args[1], n.Args[2]}, true
	case opgraph.Sle, opgraph.Ule:
		return choice{t, test.Args[1], test.Args[0], n.Args[2], n.Args[1]}, true
	}
	return choice{}, false
}

// number returns a literal as t reads it, if an int64 holds that and its neighbours.
func (s *selector) number(arg opgraph.Operand, t opgraph.Type) (int64, bool) {
	word, isLiteral := s.Literal(arg)
	value := int64(t.Wrap(word))
	return value, isLiteral && value > math.MinInt64+1 && value < math.MaxInt64-1 && (value >= 0 || t.IsSigned())
}

// isDifference reports whether an operand is a - b in so many low bits.
func (s *selector) isDifference(arg, a, b opgraph.Operand, bits int) bool {
	n := s.direct(arg)
	if n.Op == opgraph.Add && n.Type.Bits() >= bits { // as propagate-constants writes it
		word, isLiteral := s.Literal(b)
		return isLiteral && s.sameOperand(n.Args[0], a) && s.isConstant(n.Args[1], -word, bits)
	}
	return n.Op == opgraph.Sub && n.Type.Bits() >= bits && s.sameOperand(n.Args[0], a) && s.sameOperand(n.Args[1], b)
}

func (s *selector) isNegative(arg, of opgraph.Operand, bits int) bool {
	n := s.direct(arg)
	return n.Type.Bits() >= bits && (n.Op == opgraph.Sub && s.isConstant(n.Args[0], 0, bits) && s.sameOperand(n.Args[1], of) ||
		n.Op == opgraph.Mul && s.isConstant(n.Args[1], ^opgraph.Word(0), bits) && s.sameOperand(n.Args[0], of))
}

// replaceWithAbs needs a node no wider than t.
func (s *selector) replaceWithAbs(id opgraph.NodeID, t opgraph.Type, x opgraph.Operand, values analysis.Range) bool {
	results := analysis.RangeOfType(t)
	if values.Min > results.Min {
		results = analysis.Range{Max: max(-values.Min, values.Max)}
	}
	return s.replace(id, opgraph.Abs, t, results, x)
}

// selectByThreshold finds an absolute value, or one side of a clamp, in a select that compares with a literal.
func (s *selector) selectByThreshold(id opgraph.NodeID, c choice) bool {
	x, low, high := c.a, c.then, c.otherwise
	threshold, ok := s.number(c.b, c.t) // the least x that gives high
	if !ok {
		if threshold, ok = s.number(c.a, c.t); !ok {
			return false
		}
		x, low, high, threshold = c.b, high, low, threshold+1
	}
	bits, strict := s.Nodes[id].Type.Bits(), opgraph.Ult
	if c.t.IsSigned() {
		strict = opgraph.Slt
	}
	if bits > c.t.Bits() && !s.bounds(x, opgraph.I64).Fits(c.t) {
		return false
	}
	low, high = s.lowBitsOf(low, bits), s.lowBitsOf(high, bits)
	least, greatest, _ := strict.Extrema()
	for _, limit := range [...]int64{threshold - 1, threshold} {
		if limit == 0 && c.t.IsSigned() && bits <= c.t.Bits() && s.hasSome(opgraph.Abs) && s.sameOperand(high, x) && s.isNegative(low, x, bits) {
			return s.replaceWithAbs(id, c.t, x, s.bounds(x, c.t))
		}
		if !(analysis.Range{Min: limit, Max: limit}).Fits(c.t) || limit < 0 && !c.t.IsSigned() {
			continue
		}
		if floor, ok := s.otherLimit(low, x, greatest, c.t); ok && floor.Max <= limit && s.isConstant(high, opgraph.Word(limit), bits) && s.hasSome(least) {
			return s.replace(id, least, c.t, analysis.Range{Min: floor.Min, Max: limit}, low, s.addConstant(id, c.t, opgraph.Word(limit)))
		}
		if ceiling, ok := s.otherLimit(high, x, least, c.t); ok && ceiling.Min >= limit && s.isConstant(low, opgraph.Word(limit), bits) && s.hasSome(greatest) {
			return s.replace(id, greatest, c.t, analysis.Range{Min: limit, Max: ceiling.Max}, high, s.addConstant(id, c.t, opgraph.Word(limit)))
		}
	}
	return false
}

// otherLimit returns the range of the k for which side is the extremum op of x and k. For x itself, that is op's identity.
func (s *selector) otherLimit(side, x opgraph.Operand, op opgraph.Opcode, t opgraph.Type) (analysis.Range, bool) {
	if s.sameOperand(side, x) {
		limit := analysis.RangeOfType(t).Max
		if extremum, _ := op.Extremum(); extremum.Greatest {
			limit = analysis.RangeOfType(t).Min
		}
		return analysis.Range{Min: limit, Max: limit}, true
	}
	if n := s.direct(side); n.Op == op && n.Type.Bits() == t.Bits() {
		for i, arg := range n.Args {
			if s.sameOperand(arg, x) {
				limit := s.bounds(n.Args[1-i], t)
				return limit, (t.IsSigned() || limit.Min >= 0) && (n.Type == t || s.bounds(side, n.Type).Fits(t))
			}
		}
	}
	return analysis.Range{}, false
}

// selectDifference finds a < b ? b - a : a - b, and the same with 0 for either side.
func (s *selector) selectDifference(id opgraph.NodeID, c choice) bool {
	bits := s.Nodes[id].Type.Bits()
	rises, falls := s.isDifference(c.then, c.b, c.a, bits), s.isDifference(c.otherwise, c.a, c.b, bits)
	switch {
	case bits > c.t.Bits():
	case rises && falls && s.hasSome(opgraph.Abs) && s.Nodes[c.otherwise.Node].Type.Bits() == c.t.Bits() && s.isDifference(c.otherwise, c.a, c.b, c.t.Bits()):
		t := opgraph.IntType(c.t.Bits(), true)
		exact, isKnown := s.exactRange(opgraph.Sub, c.a, c.b, c.t)
		return isKnown && exact.Fits(t) && s.replaceWithAbs(id, t, c.otherwise, exact)
	case falls && s.isConstant(c.then, 0, bits):
		return s.replaceWithFlooredDifference(id, c.t, c.a, c.b)
	case rises && s.isConstant(c.otherwise, 0, bits):
		return s.replaceWithFlooredDifference(id, c.t, c.b, c.a)
	}
	return false
}

// exactRange bounds a sum or difference before it wraps. It knows only operands of up to 32 bits.
func (s *selector) exactRange(op opgraph.Opcode, a, b opgraph.Operand, t opgraph.Type) (analysis.Range, bool) {
	x, y := s.bounds(a, t), s.bounds(b, t)
	isSmall := func(r analysis.Range) bool { return r.Fits(opgraph.U32) || t.IsSigned() && r.Fits(opgraph.I32) }
	return analysis.RangeAfter(op, opgraph.Form{Type: opgraph.I64}, x, y), isSmall(x) && isSmall(y)
}

// selectBranchFreeAbs finds max(x, -x), (x ^ sign) - sign and (x + sign) ^ sign.
func (s *selector) selectBranchFreeAbs(id opgraph.NodeID) bool {
	n := s.Nodes[id]
	bits, t := n.Type.Bits(), opgraph.IntType(n.Type.Bits(), true)
	innerOp := opgraph.Xor
	if n.Op == opgraph.Xor {
		innerOp = opgraph.Add
	} else if n.Op != opgraph.Sub && n.Op != opgraph.Smax {
		return false
	}
	for side, arg := range n.Args {
		if side == 1 && !n.Op.IsCommutative() || !s.hasSome(opgraph.Abs) {
			break
		}
		other := n.Args[1-side]
		if n.Op == opgraph.Smax {
			if s.isNegative(other, arg, bits) {
				return s.replaceWithAbs(id, t, arg, analysis.RangeOfType(t))
			}
			continue
		}
		inner, sign := s.direct(arg), s.direct(other)
		if inner.Op != innerOp || inner.Type.Bits() < bits || sign.Op != opgraph.Ashr || sign.Type.Bits() != bits || !s.isConstant(sign.Args[1], opgraph.Word(bits-1), bits) {
			continue
		}
		if x := sign.Args[0]; s.hasOperands(&inner, x, other) {
			return s.replaceWithAbs(id, t, x, analysis.RangeOfType(t))
		}
	}
	return false
}

// hasOperands reports whether a node reads a and b, in either order.
func (s *selector) hasOperands(n *opgraph.Node, a, b opgraph.Operand) bool {
	return s.sameOperand(n.Args[0], a) && s.sameOperand(n.Args[1], b) || s.sameOperand(n.Args[0], b) && s.sameOperand(n.Args[1], a)
}

// selectHighHalf finds a product of double width that is shifted down by the width of its factors.
func (s *selector) selectHighHalf(id opgraph.NodeID) bool {
	n := s.Nodes[id]
	product := s.direct(n.Args[0])
	count, isLiteral := s.Literal(n.Args[1])
	if !isRightShift(n.Op) || !isLiteral || product.Op != opgraph.Mul || product.Type.Bits() != n.Type.Bits() || count != opgraph.Word(n.Type.Bits()/2) || count < 8 {
		return false
	}
	op, t := opgraph.MulHighUnsigned, opgraph.IntType(int(count), n.Op == opgraph.Ashr)
	if t.IsSigned() {
		op = opgraph.MulHigh
	}
	return s.has(op, t) && s.allFit(t, n.Op.ReadsAs(n.Type), product.Args...) && s.replace(id, op, t, analysis.RangeOfType(t), product.Args...)
}

// selectRoundedProduct finds the low word of (a * b + c) >> count in 64 bits, as fixed-point code rounds a product.
// The constant's low zeros leave room to add it within the product's low word, so that no carry has to be found.
func (s *selector) selectRoundedProduct(id opgraph.NodeID) bool {
	const word = 32
	n := s.Nodes[id]
	sum := s.direct(n.Args[0])
	count, isLiteral := s.Literal(n.Args[1])
	if !isRightShift(n.Op) || n.Type.Bits() != 2*word || !isLiteral || count == 0 || count >= word || sum.Op != opgraph.Add || sum.Type.Bits() != 2*word {
		return false
	}
	product := s.direct(sum.Args[0])
	c, isLiteral := s.Literal(sum.Args[1])
	if product.Op != opgraph.Mul || product.Type.Bits() != 2*word || !isLiteral || c%2 != 0 || c >= 1<<word ||
		!s.has(opgraph.MulHigh, opgraph.I32) || s.has(opgraph.Mul, opgraph.I64) || !s.allFit(opgraph.I32, opgraph.I64, product.Args...) {
		return false
	}
	readsHighWord := func(user opgraph.NodeID) bool {
		for i, arg := range s.Nodes[user].Args {
			if arg.Node == id && s.Nodes[user].BitsRead(i) > word {
				return true
			}
		}
		return false
	}
	if !s.wasRead[id] || slices.ContainsFunc(s.users[id], readsHighWord) || len(s.users[n.Args[0].Node]) > 1 || len(s.users[sum.Args[0].Node]) > 1 {
		return false
	}
	with := func(op opgraph.Opcode, x opgraph.Operand, literal opgraph.Word) opgraph.Operand {
		return s.addOperation(id, op, opgraph.U32, x, s.addConstant(id, opgraph.U32, literal))
	}
	zeros := min(opgraph.Word(bits.TrailingZeros64(uint64(c))), count)
	low := with(opgraph.Add, with(opgraph.Lshr, s.addOperation(id, opgraph.Mul, opgraph.U32, product.Args...), zeros), c>>zeros)
	if zeros < count {
		low = with(opgraph.Lshr, low, count-zeros)
	}
	high := with(opgraph.Mul, s.addOperation(id, opgraph.MulHigh, opgraph.I32, product.Args...), 1<<(word-count))
	rounded := s.addOperation(id, opgraph.Add, opgraph.I32, high, low)
	for _, user := range s.users[id] {
		for i, arg := range s.Nodes[user].Args {
			if arg.Node == id {
				arg.Node = rounded.Node
				s.setOperand(user, i, arg)
			}
		}
	}
	for _, old := range [...]opgraph.NodeID{id, n.Args[0].Node, sum.Args[0].Node} {
		s.release(old)
	}
	return true
}

// allFit reports whether t holds some operands, as the type read gives them.
func (s *selector) allFit(t, read opgraph.Type, args ...opgraph.Operand) bool {
	return !slices.ContainsFunc(args, func(arg opgraph.Operand) bool { return !s.bounds(arg, read).Fits(t) })
}
