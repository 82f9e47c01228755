// Value ranges, by interval arithmetic. One transfer function bounds a node's word from the bounds of its operands.
// RangeOf applies it a few operations deep, so that a pass may ask while it changes the graph.
// FindRanges iterates a closer one over the whole graph to a fixpoint, with widening, and also bounds accumulators.

package analysis

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"cgramap/opgraph"
)

// Range bounds a word, read as an int64. So a u64 from 2⁶³ on counts as negative, and a float as its bits.
type Range struct{ Min, Max int64 }

var anyWord = Range{math.MinInt64, math.MaxInt64}

func exactly(w opgraph.Word) Range { return Range{int64(w), int64(w)} }

// RangeOfType returns the words that a type has.
func RangeOfType(t opgraph.Type) Range {
	switch {
	case t.Bits() == 64:
		return anyWord
	case t.IsSigned():
		return Range{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return Range{0, 1<<t.Bits() - 1}
}

// Fits reports whether wrapping to t changes no word of the range.
func (r Range) Fits(t opgraph.Type) bool { return r.union(RangeOfType(t)) == RangeOfType(t) }

// TypeOf returns an integer type of some width that the range fits, with a sign if it can.
func (r Range) TypeOf(width int) (_ opgraph.Type, fits bool) {
	t := opgraph.IntType(width, r.Fits(opgraph.IntType(width, true)))
	return t, r.Fits(t)
}

// FitsUnsigned reports whether no word of the range has a bit set above the lowest so many.
func (r Range) FitsUnsigned(width int) bool { return width >= 64 || r.Min >= 0 && r.Max>>width == 0 }

func (r Range) union(other Range) Range { return Range{min(r.Min, other.Min), max(r.Max, other.Max)} }

// Within returns the words that both ranges hold, of which there must be one.
func (r Range) Within(other Range) Range { return Range{max(r.Min, other.Min), min(r.Max, other.Max)} }

// Wrapped bounds the words of the range as t reads them.
func (r Range) Wrapped(t opgraph.Type) Range {
	switch {
	case r.Min == r.Max:
		return exactly(t.Wrap(opgraph.Word(r.Min)))
	case r.Fits(t):
		return r
	}
	return RangeOfType(t)
}

func (r Range) plus(other Range) Range {
	sum := Range{r.Min + other.Min, r.Max + other.Max}
	if (sum.Min < r.Min) != (other.Min < 0) || (sum.Max < r.Max) != (other.Max < 0) {
		return anyWord
	}
	return sum
}

func (r Range) minus(other Range) Range {
	if other.Min == math.MinInt64 {
		return anyWord
	}
	return r.plus(Range{-other.Max, -other.Min})
}

func (r Range) times(other Range) Range {
	product := Range{math.MaxInt64, math.MinInt64}
	for _, x := range [...]int64{r.Min, r.Max} {
		for _, y := range [...]int64{other.Min, other.Max} {
			if high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y))); high != 0 || low > math.MaxInt64 {
				return anyWord
			}
			product = product.union(Range{x * y, x * y})
		}
	}
	return product
}

// filled returns the range of all words that need no more bits than r's do, which bitwise operations cannot leave.
func (r Range) filled() Range {
	ones := int64(1)<<bits.Len64(uint64(max(r.Max, ^r.Min))) - 1
	if r.Min >= 0 {
		return Range{0, ones}
	}
	return Range{^ones, ones}
}

func (r Range) withInitial(values []opgraph.Immediate) Range {
	for _, m := range values {
		r = r.union(RangeOfImmediate(m))
	}
	return r
}

// RangeOfImmediate bounds a literal exactly, and a live-in not at all.
func RangeOfImmediate(m opgraph.Immediate) Range {
	if m.LiveIn != "" {
		return anyWord
	}
	return exactly(m.Word)
}

// transfer bounds a node's value. It asks for no operand that it does not need.
func transfer(n *opgraph.Node, of func(opgraph.Operand) Range) Range {
	t := n.Type
	operand := func(index int) Range { return of(n.Args[index]).Wrapped(t) }
	r := anyWord
	switch op := n.Op; {
	case op.IsComparison(), op == opgraph.Br, op == opgraph.Exit:
		return Range{0, 1}
	case op == opgraph.Const:
		r = exactly(n.Value.Word)
	case op == opgraph.Mov:
		r = operand(0)
	case op == opgraph.Output: // 0 under a false predicate
		r = operand(0).union(Range{})
	case op == opgraph.Cast:
		r = of(n.Args[0]).Wrapped(n.From)
	case op == opgraph.Select:
		r = operand(1).union(operand(2))
	case op == opgraph.Phi, op.IsExtremum():
		r = operand(0).union(operand(1))
	case op == opgraph.Add:
		r = of(n.Args[0]).plus(of(n.Args[1]))
	case op == opgraph.Or, op == opgraph.Xor:
		r = operand(0).union(operand(1)).filled()
	case op == opgraph.And:
		a, b := operand(0), operand(1)
		r = a.union(b).filled()
		for _, mask := range [...]Range{a, b} {
			if mask.Min >= 0 {
				r = Range{0, min(r.Max, mask.Max)}
			}
		}
	case op == opgraph.Div, op == opgraph.Rem:
		if dividend := operand(0); dividend.Min >= 0 && (!t.IsSigned() || operand(1).Min >= 0) {
			r = Range{0, dividend.Max}
		}
	case op == opgraph.Lshr, op == opgraph.Ashr:
		r = shiftedRight(n, of(n.Args[0]).Wrapped(op.ReadsAs(t)), operand(1))
	}
	return r.Wrapped(t)
}

func shiftedRight(n *opgraph.Node, value, count Range) Range {
	var least opgraph.Word
	if count.Min == count.Max {
		least = n.Type.ShiftCount(opgraph.Word(count.Min))
	}
	switch {
	case n.Op == opgraph.Ashr || value.Min >= 0:
		return Range{min(value.Min>>least, 0), max(value.Max>>least, 0)}
	case least > 0:
		return Range{0, int64(^opgraph.Word(0) >> least)}
	}
	return anyWord
}

// closeTransfer is transfer with more opcodes, and with closer bounds for some.
func closeTransfer(n *opgraph.Node, of func(opgraph.Operand) Range) Range {
	t := n.Type
	operand := func(index int) Range { return of(n.Args[index]).Wrapped(n.Op.ReadsAs(t)) }
	switch picks, isExtremum := n.Op.Extremum(); {
	case n.Op == opgraph.Sub:
		return of(n.Args[0]).minus(of(n.Args[1])).Wrapped(t)
	case n.Op == opgraph.Mul:
		return operand(0).times(operand(1)).Wrapped(t)
	case n.Op == opgraph.Shl:
		if count := of(n.Args[1]); count.Min >= 0 && count.Max < int64(t.Bits()-1) {
			return operand(0).times(Range{1 << count.Min, 1 << count.Max}).Wrapped(t)
		}
	case t.Bits() == 64 || t.IsFloat(): // the rest needs numbers that a Range orders and can negate
	case n.Op == opgraph.Abs:
		return Range{0, operand(0).magnitude()}.Wrapped(t)
	case isExtremum && picks.Greatest:
		return Range{max(operand(0).Min, operand(1).Min), max(operand(0).Max, operand(1).Max)}.Wrapped(t)
	case isExtremum:
		return Range{min(operand(0).Min, operand(1).Min), min(operand(0).Max, operand(1).Max)}.Wrapped(t)
	case n.Op == opgraph.Div && operand(1).Min > 0:
		return Range{min(operand(0).Min/operand(1).Min, 0), max(operand(0).Max/operand(1).Min, 0)}
	case n.Op == opgraph.Div && operand(1).Min < 0:
		return Range{-operand(0).magnitude(), operand(0).magnitude()}.Wrapped(t)
	case n.Op == opgraph.Rem && operand(1).Min > 0:
		return operand(0).union(Range{}).Within(Range{1 - operand(1).Max, operand(1).Max - 1})
	case n.Op == opgraph.Div, n.Op == opgraph.Rem:
		return operand(0).union(Range{})
	}
	return transfer(n, of)
}

func (r Range) magnitude() int64 { return max(-r.Min, r.Max) }

// RangeAfter bounds an operation's result, given the ranges of its operands. It knows more opcodes than RangeOf.
func RangeAfter(op opgraph.Opcode, form opgraph.Form, args ...Range) Range {
	n := opgraph.Node{Op: op, Form: form, Args: []opgraph.Operand{{Node: 0}, {Node: 1}, {Node: 2}}}
	return closeTransfer(&n, func(arg opgraph.Operand) Range { return args[arg.Node] })
}

// RangeOf bounds an operand in constant time.
func RangeOf(g *opgraph.Graph, arg opgraph.Operand) Range {
	const depth = 4
	return lookBack(g, arg, depth)
}

func lookBack(g *opgraph.Graph, arg opgraph.Operand, depth int) Range {
	return transfer(&g.Nodes[arg.Node], func(arg opgraph.Operand) Range {
		if depth == 0 {
			return anyWord
		}
		return lookBack(g, arg, depth-1)
	}).withInitial(arg.Init)
}

// Fits reports whether wrapping an operand to t never changes it.
func Fits(g *opgraph.Graph, arg opgraph.Operand, t opgraph.Type) bool { return RangeOf(g, arg).Fits(t) }

// IsBoolean reports whether an operand is always 0 or 1.
func IsBoolean(g *opgraph.Graph, arg opgraph.Operand) bool { return RangeOf(g, arg).FitsUnsigned(1) }

// Ranges holds a range for each node.
type Ranges []Range

// Of returns the range of an operand.
func (rs Ranges) Of(arg opgraph.Operand) Range { return rs[arg.Node].withInitial(arg.Init) }

// mostTrips is the longest launch that FindRanges allows for.
const mostTrips = math.MaxInt32

func tripsOf(k opgraph.Known) int64 { return cmp.Or(k.MostTrips, mostTrips) }

// Bounds are a graph's ranges in the runs of which something is known.
type Bounds struct {
	Ranges
	known opgraph.Known
}

// OfImmediate bounds a literal exactly, and a live-in as far as it is known.
func (b Bounds) OfImmediate(m opgraph.Immediate) Range {
	if r, isKnown := b.known.LiveIns[m.LiveIn]; isKnown {
		return Range(r)
	}
	return RangeOfImmediate(m)
}

// Of returns the range of an operand.
func (b Bounds) Of(arg opgraph.Operand) Range { return b.orInitial(b.Ranges[arg.Node], arg) }

func (b Bounds) orInitial(r Range, arg opgraph.Operand) Range {
	for _, m := range arg.Init {
		r = r.union(b.OfImmediate(m))
	}
	return r
}

// FindRanges takes the nodes in topological order. Its ranges hold in a launch of fewer than 2³¹ trips.
func FindRanges(g *opgraph.Graph, order []opgraph.NodeID) Ranges {
	return FindBounds(g, order, opgraph.Known{}).Ranges
}

// FindBounds is FindRanges for a block of which more is known.
func FindBounds(g *opgraph.Graph, order []opgraph.NodeID, known opgraph.Known) Bounds {
	const patience = 8 // rounds, after which a node that still grows, and may close a cycle, gets the range of its type
	rs := make(Ranges, len(g.Nodes))
	b := Bounds{rs, known}
	for round, changed := 0, true; changed; round++ {
		changed = round == 0
		for _, id := range order {
			r, isAccumulator := b.accumulated(g, id)
			if n := &g.Nodes[id]; n.IsInvariant() {
				r = b.OfImmediate(n.Value).Wrapped(n.Type)
			} else if !isAccumulator {
				r = closeTransfer(n, b.Of)
			}
			switch grown := r.union(rs[id]); {
			case round == 0:
				rs[id] = r
			case grown == rs[id]:
			case round < patience || !slices.ContainsFunc(g.Nodes[id].Args, func(arg opgraph.Operand) bool { return arg.Distance > 0 }):
				rs[id], changed = grown, true
			default:
				rs[id], changed = grown.union(RangeOfType(g.Nodes[id].ResultType())), true
			}
		}
	}
	return b
}

// accumulated bounds an accumulator by its start plus from one step to one for each trip.
func (b Bounds) accumulated(g *opgraph.Graph, id opgraph.NodeID) (Range, bool) {
	state, input, ok := accumulatorOf(g, id)
	t := g.Nodes[id].Type
	if !ok || g.Nodes[state.Node].Type != t {
		return Range{}, false
	}
	step := b.Of(input)
	if step.Min < -math.MaxUint32 || step.Max > math.MaxUint32 {
		return Range{}, false
	}
	var start Range
	if state.Node == id {
		start = b.orInitial(b.OfImmediate(state.Init[0]), state)
	} else {
		start = b.Of(g.Nodes[state.Node].Args[opgraph.PhiFirst])
	}
	trips := tripsOf(b.known)
	return start.plus(step.union(Range{step.Min * trips, step.Max * trips})).Wrapped(t), true
}
