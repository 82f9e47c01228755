// This file holds what the rules write with. It folds, so that a rule can state the general case and still be cheap for a special one.

package expand

import (
	"math"
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// emitter makes operations of one type.
type emitter[V comparable] struct {
	Builder[V]
	t     opgraph.Type
	rules []rule[V]
}

func (e emitter[V]) in(t opgraph.Type) emitter[V] { return emitter[V]{e.Builder, t, e.rules} }

func (e emitter[V]) withSign(signed bool) emitter[V] {
	return e.in(opgraph.IntType(e.t.Bits(), signed))
}

// asBits treats a float as the integer of its bits.
func (e emitter[V]) asBits() emitter[V] { return e.withSign(e.t.IsSigned()) }

func (e emitter[V]) literal(value int64) V {
	return e.Literal(e.t, int64(e.t.Wrap(opgraph.Word(value))))
}

// known returns v's value, if it has only one.
func (e emitter[V]) known(v V) (int64, bool) {
	r := e.Range(v, e.t)
	return int64(e.t.Wrap(opgraph.Word(r.Min))), r.Min == r.Max
}

func (e emitter[V]) is(v V, value int64) bool {
	got, isKnown := e.known(v)
	return isKnown && got == int64(e.t.Wrap(opgraph.Word(value)))
}

func (e emitter[V]) signedRange(v V) analysis.Range { return e.Range(v, e.withSign(true).t) }

func (e emitter[V]) unsignedRange(v V) (least, most uint64) {
	r := e.Range(v, e.withSign(false).t)
	if r.Min < 0 && r.Max >= 0 {
		return 0, math.MaxUint64
	}
	return uint64(r.Min), uint64(r.Max)
}

// mayBeNegative reports whether the type has a sign, and v may have it set.
func (e emitter[V]) mayBeNegative(v V) bool { return e.t.IsSigned() && e.signedRange(v).Min < 0 }

// do returns op's result: folded, from the machine, or by a rule.
func (e emitter[V]) do(op opgraph.Opcode, args ...V) V {
	if result, ok := e.fold(op, args); ok {
		return result
	}
	if !e.Has(op, e.t) || op == opgraph.Mul && e.hasPowerOfTwo(op, args) {
		if result, ok := e.expand(op, args); ok {
			return result
		}
	}
	return e.Apply(op, e.t, args...)
}

func (e emitter[V]) fold(op opgraph.Opcode, args []V) (result V, ok bool) {
	if op == opgraph.Select {
		condition, isKnown := e.in(opgraph.I32).known(args[0])
		if condition == 0 {
			return args[2], isKnown || args[1] == args[2]
		}
		return args[1], isKnown || args[1] == args[2]
	}
	if len(args) != 2 {
		return result, false
	}
	a, aKnown := e.known(args[0])
	b, bKnown := e.known(args[1])
	form := opgraph.Form{Type: e.t}
	switch {
	case aKnown && bKnown:
		return e.in(op.ResultType(form)).literal(int64(op.Evaluator()(form, opgraph.Word(a), opgraph.Word(b), 0))), true
	case e.t.IsFloat():
	case op.IsComparison():
		return e.foldComparison(op, args[0], args[1])
	case aKnown && op.IsCommutative():
		return e.foldConstant(op, args[1], a)
	case aKnown && a == 0 && op.KeepsZero():
		return e.literal(0), true
	case bKnown:
		return e.foldConstant(op, args[0], b)
	}
	return result, false
}

func (e emitter[V]) foldConstant(op opgraph.Opcode, v V, constant int64) (result V, ok bool) {
	if identity, has := op.Identity(e.t); has && int64(identity) == constant {
		return v, true
	}
	if absorbing, has := op.Absorbing(e.t); has && int64(absorbing) == constant {
		return e.literal(constant), true
	}
	_, most := e.unsignedRange(v)
	maySet := uint64(1)<<bits.Len64(most) - 1
	switch isRightShift := op == opgraph.Lshr || op == opgraph.Ashr && e.signedRange(v).Min >= 0; {
	case op == opgraph.And && maySet&^uint64(constant) == 0:
		return v, true
	case op == opgraph.And && maySet&uint64(constant) == 0, isRightShift && most>>e.t.ShiftCount(opgraph.Word(constant)) == 0:
		return e.literal(0), true
	}
	return result, false
}

// foldComparison decides a comparison that comes out the same at both ends of its operands' ranges.
func (e emitter[V]) foldComparison(op opgraph.Opcode, a, b V) (result V, ok bool) {
	ends := func(v V) (least, most opgraph.Word) {
		if op == opgraph.Ult || op == opgraph.Ule {
			least, most := e.unsignedRange(v)
			return opgraph.Word(least), opgraph.Word(most)
		}
		r := e.signedRange(v)
		return opgraph.Word(r.Min), opgraph.Word(r.Max)
	}
	aLeast, aMost := ends(a)
	bLeast, bMost := ends(b)
	form, compare := opgraph.Form{Type: e.t}, op.Evaluator()
	overlap := int64(aLeast) <= int64(bMost) && int64(bLeast) <= int64(aMost)
	outcome := compare(form, aLeast, bMost, 0)
	if outcome != compare(form, aMost, bLeast, 0) || overlap && slices.Contains(equalities, op) {
		return result, false
	}
	return e.Literal(opgraph.I32, int64(outcome)), true
}

func (e emitter[V]) add(a, b V) V { return e.do(opgraph.Add, a, b) }
func (e emitter[V]) sub(a, b V) V { return e.do(opgraph.Sub, a, b) }
func (e emitter[V]) mul(a, b V) V { return e.do(opgraph.Mul, a, b) }
func (e emitter[V]) and(a, b V) V { return e.do(opgraph.And, a, b) }
func (e emitter[V]) or(a, b V) V  { return e.do(opgraph.Or, a, b) }
func (e emitter[V]) xor(a, b V) V { return e.do(opgraph.Xor, a, b) }
func (e emitter[V]) neg(a V) V    { return e.sub(e.literal(0), a) }

func (e emitter[V]) shl(a V, by int) V  { return e.do(opgraph.Shl, a, e.literal(int64(by))) }
func (e emitter[V]) lshr(a V, by int) V { return e.do(opgraph.Lshr, a, e.literal(int64(by))) }
func (e emitter[V]) ashr(a V, by int) V { return e.do(opgraph.Ashr, a, e.literal(int64(by))) }

// shr shifts right as the type's sign says.
func (e emitter[V]) shr(a V, by int) V {
	if e.t.IsSigned() {
		return e.ashr(a, by)
	}
	return e.lshr(a, by)
}

// sign returns -1 if a is negative, and 0 otherwise.
func (e emitter[V]) sign(a V) V {
	if !e.mayBeNegative(a) {
		return e.literal(0)
	}
	return e.ashr(a, e.t.Bits()-1)
}

// sum adds terms, of which there is at least one, in a balanced tree.
func (e emitter[V]) sum(terms []V) V {
	if len(terms) == 1 {
		return terms[0]
	}
	return e.add(e.sum(terms[:len(terms)/2]), e.sum(terms[len(terms)/2:]))
}
