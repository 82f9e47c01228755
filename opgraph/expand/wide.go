// This file builds integers from pairs of words: 64 bits from words of 32, or 32 bits from words of 16. It is a Builder of pairs that has the simple operations,
// so the table of rules gives it the others, such as division.

package expand

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Pair is an integer as two words, of each of which only as many bits count as half of the integer's type has.
type Pair[V comparable] struct {
	Low, High V
	// Range bounds the whole value, read with a sign. The zero Range says nothing. Products and quotients are far cheaper with it.
	Range analysis.Range
	// IsCarried marks a value of an earlier iteration, which may lie on a recurrence.
	IsCarried bool
}

// Extend returns, as two words of so many bits, a value of an integer type that fits one. Its word must be wrapped to that type.
func Extend[V comparable](b Builder[V], v V, from opgraph.Type, wordBits int) Pair[V] {
	return Pair[V]{Low: v, High: emitter[V]{b, opgraph.IntType(wordBits, from.IsSigned()), table[V]()}.sign(v), Range: b.Range(v, from)}
}

// Wide returns an integer operation of 64 or 32 bits in terms of operations of half as many, or false if no rule applies.
// A comparison's result is in Low, and its High is 0. A select's condition is true if either of its words is not 0.
// The parts that its reader has no use for are for the builder to drop. It may ask for a product or a select that no rule builds.
func Wide[V comparable](b Builder[V], op opgraph.Opcode, t opgraph.Type, args ...Pair[V]) (result Pair[V], ok bool) {
	half := t.Bits() / 2
	w := pairs[V]{emitter[V]{b, opgraph.IntType(half, true), table[V]()}, half, opgraph.IntType(half, false), opgraph.IntType(t.Bits(), true)}
	if !analysis.IsWider(t, opgraph.ShortBits) || slices.ContainsFunc(basics, func(op opgraph.Opcode) bool { return !b.Has(op, w.word.t) }) {
		return result, false
	}
	if result, ok = w.inOneWord(op, t, args); ok {
		return result, true
	}
	if w.Has(op, t) {
		return w.Apply(op, t, args...), true
	}
	if result, ok = Operation(w, op, t, args...); ok {
		result = w.bounded(result, w.rangeAfter(op, t, args))
	}
	return result, ok
}

// pairs is a Builder of pairs.
type pairs[V comparable] struct {
	word            emitter[V]   // whose type has a sign
	bits            int          // of a word
	unsigned, whole opgraph.Type // a word without a sign, and a pair with one
}

var onPairs = slices.Concat(basics, comparisons, list(opgraph.Mov, opgraph.Cast, opgraph.Select, opgraph.Mul, opgraph.Clz))

func (w pairs[V]) Has(op opgraph.Opcode, _ opgraph.Type) bool { return slices.Contains(onPairs, op) }

func (w pairs[V]) Literal(_ opgraph.Type, value int64) Pair[V] {
	value = int64(w.whole.Wrap(opgraph.Word(value)))
	return Pair[V]{Low: w.word.literal(value), High: w.word.literal(value >> w.bits), Range: analysis.Range{Min: value, Max: value}}
}

func (w pairs[V]) Range(p Pair[V], t opgraph.Type) analysis.Range { return w.signedRange(p).Wrapped(t) }

func (w pairs[V]) signedRange(p Pair[V]) analysis.Range {
	high := w.word.signedRange(p.High)
	least, most := w.word.unsignedRange(p.Low)
	r := analysis.Range{Min: high.Min<<w.bits + int64(least), Max: high.Max<<w.bits + int64(most)}
	switch {
	case p.Range != analysis.Range{}:
		return r.Within(p.Range)
	case high == analysis.Range{Min: -1} && p.High == w.word.sign(p.Low): // the builder shares values, and this is a sign extension
		return w.word.signedRange(p.Low)
	}
	return r
}

func (w pairs[V]) fits(t opgraph.Type, args ...Pair[V]) bool {
	return !slices.ContainsFunc(args, func(p Pair[V]) bool { return !w.signedRange(p).Fits(t) })
}

func (w pairs[V]) rangeAfter(op opgraph.Opcode, t opgraph.Type, args []Pair[V]) analysis.Range {
	var ranges []analysis.Range
	for _, arg := range args {
		ranges = append(ranges, w.signedRange(arg))
	}
	return analysis.RangeAfter(op, opgraph.Form{Type: t, From: t}, ranges...).Wrapped(w.whole)
}

// bounded records a result's range, and makes its high word from the low one if the range allows.
func (w pairs[V]) bounded(p Pair[V], r analysis.Range) Pair[V] {
	switch p.Range = r.Within(w.signedRange(p)); {
	case p.Range.Fits(w.unsigned):
		p.High = w.word.literal(0)
	case p.Range.Fits(w.word.t):
		p.High = w.word.sign(p.Low)
	}
	return p
}

// inOneWord serves the operations that need only their operands' low words, if those hold the whole values.
func (w pairs[V]) inOneWord(op opgraph.Opcode, t opgraph.Type, args []Pair[V]) (result Pair[V], ok bool) {
	isDivision := slices.Contains(divisions, op)
	if !isDivision && !op.IsComparison() && !op.IsExtremum() {
		return result, false
	}
	narrow, overflows := w.word.t, isDivision && w.signedRange(args[0]).Min == -1<<(w.bits-1) && w.signedRange(args[1]).Min < 0
	switch {
	case w.fits(w.word.t, args...) && (!isDivision || t.IsSigned() && !overflows):
	case w.fits(w.unsigned, args...):
		narrow = w.unsigned
		op, _ = op.Unsigned()
	default:
		return result, false
	}
	result = Extend(w.word.Builder, w.word.in(narrow).do(op, args[0].Low, args[1].Low), narrow, w.bits)
	return w.bounded(result, w.rangeAfter(op, t, args)), true
}

func (w pairs[V]) Apply(op opgraph.Opcode, t opgraph.Type, args ...Pair[V]) Pair[V] {
	if result, ok := w.inOneWord(op, t, args); ok {
		return result
	}
	e, a, b := w.word, args[0], args[len(args)-1]
	var low, high V
	switch op {
	case opgraph.Mov, opgraph.Cast:
		return a
	case opgraph.And, opgraph.Or, opgraph.Xor:
		low, high = e.do(op, a.Low, b.Low), e.do(op, a.High, b.High)
	case opgraph.Add:
		low = e.add(a.Low, b.Low)
		if b.IsCarried {
			a, b = b, a
		}
		if carry := w.carry(a.Low, b.Low, low); a.IsCarried { // which leaves one addition on its recurrence
			high = e.add(a.High, e.add(b.High, carry))
		} else {
			high = e.add(e.add(a.High, b.High), carry)
		}
	case opgraph.Sub:
		low, high = e.sub(a.Low, b.Low), e.sub(e.sub(a.High, b.High), e.do(opgraph.Ult, a.Low, b.Low))
	case opgraph.Mul:
		low, high = e.mul(a.Low, b.Low), w.highOfProduct(a, b)
	case opgraph.Shl:
		high, low = w.shift(op, a.High, a.Low, b.Low)
	case opgraph.Lshr, opgraph.Ashr:
		low, high = w.shift(op, a.Low, a.High, b.Low)
	case opgraph.Select:
		condition := a.Low
		if !w.Range(a, t).FitsUnsigned(1) {
			condition = e.do(opgraph.Ne, e.or(a.Low, a.High), e.literal(0))
		}
		low, high = e.do(op, condition, args[1].Low, b.Low), e.do(op, condition, args[1].High, b.High)
	case opgraph.Clz:
		isShort := e.do(opgraph.Eq, a.High, e.literal(0))
		low, high = e.add(e.do(op, e.do(opgraph.Select, isShort, a.Low, a.High)), e.mul(isShort, e.literal(int64(w.bits)))), e.literal(0)
	default:
		low, high = w.compare(op, a, b), e.literal(0)
	}
	return w.bounded(Pair[V]{Low: low, High: high}, w.rangeAfter(op, t, args))
}

// carry returns the bit that sum = a + b has lost.
func (w pairs[V]) carry(a, b, sum V) V {
	_, aMost := w.word.unsignedRange(a)
	bLeast, bMost := w.word.unsignedRange(b)
	switch {
	case aMost+bMost < 1<<w.bits:
		return w.word.literal(0)
	case bLeast == bMost:
		return w.word.do(opgraph.Ult, sum, b)
	}
	return w.word.do(opgraph.Ult, sum, a)
}

// highOfProduct reads a factor that fits a signed word as its low word with a sign, which saves the product with its high word.
func (w pairs[V]) highOfProduct(a, b Pair[V]) V {
	e := w.word
	x, y := factor[V]{a.Low, w.fits(w.word.t, a)}, factor[V]{b.Low, w.fits(w.word.t, b)}
	cross := e.literal(0)
	if !x.signed {
		cross = e.mul(a.High, b.Low)
	}
	if !y.signed {
		cross = e.add(cross, e.mul(a.Low, b.High))
	}
	return e.add(e.highProduct(x, y), cross)
}

// shift moves bits out of the word from and into the word to, and returns both.
func (w pairs[V]) shift(op opgraph.Opcode, to, from, count V) (newTo, newFrom V) {
	e := w.word
	along, against, fill := opgraph.Lshr, opgraph.Shl, e.withSign(op == opgraph.Ashr).sign(from)
	if op == opgraph.Shl {
		along, against = against, along
	}
	wordBits := int64(w.bits)
	isFar := e.do(opgraph.Ne, e.and(count, e.literal(wordBits)), e.literal(0))
	if _, isKnown := e.known(count); isKnown || e.t.ShiftCount(opgraph.Word(wordBits)) != 0 { // a shift of 16 bits takes its count modulo 32
		count = e.and(count, e.literal(wordBits-1))
	}
	var crossing V
	switch by, isKnown := e.known(count); {
	case isKnown && by == 0:
		crossing = e.literal(0)
	case isKnown:
		crossing = e.do(against, from, e.literal(wordBits-by))
	default: // in two steps, since a count of the whole word would be taken as 0
		crossing = e.do(against, e.do(against, from, e.literal(1)), e.xor(count, e.literal(wordBits-1)))
	}
	moved := e.do(op, from, count)
	return e.do(opgraph.Select, isFar, moved, e.or(e.do(along, to, count), crossing)), e.do(opgraph.Select, isFar, fill, moved)
}

// compare lets the high words decide, unless they are equal. The low words have no sign.
func (w pairs[V]) compare(op opgraph.Opcode, a, b Pair[V]) V {
	e := w.word
	if slices.Contains(equalities, op) {
		return e.do(op, e.or(e.xor(a.Low, b.Low), e.xor(a.High, b.High)), e.literal(0))
	}
	strict := op
	if op == opgraph.Sle || op == opgraph.Ule {
		strict = opposite(op)
	}
	unsigned, _ := op.Unsigned()
	low := e.do(unsigned, a.Low, b.Low)
	if e.is(low, 1) {
		return e.do(opposite(strict), a.High, b.High)
	}
	return e.or(e.do(strict, a.High, b.High), e.and(e.do(opgraph.Eq, a.High, b.High), low))
}
