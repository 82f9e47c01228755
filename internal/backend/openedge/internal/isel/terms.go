// This file is the values of a routine as 32-bit words. Equal values are one term, which is folded as it is made.
// What the chip lacks comes from the rules of package expand, and what is known before the launch is left to the host.

package isel

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

// level says when a term's value is known.
type level uint8

const (
	literal level = iota
	atLaunch
	steady  // it follows from variables that no loop changes
	varying // it follows from a load, or from a loop's own variable
)

type termKind uint8

const (
	isOperation termKind = iota // or a literal or a live-in, by its opcode
	isVariable                  // as it is when a block or an iteration starts
	isLoaded
	isFixedProduct // bits 46 to 15 of the product of its operands
	isRefused      // the chip cannot compute it, and name says what it is
)

// origin is what a term was made for.
type origin struct {
	name    string
	line    int
	decides bool // a select here stands for a condition of the source
}

// term is an i32, unless the host computes it.
type term struct {
	termKey
	origin
	id     int
	level  level
	bounds analysis.Range
	access *access // of a load
}

type termKey struct {
	kind termKind
	op   opgraph.Opcode
	opgraph.Form
	args  [3]*term
	value opgraph.Immediate
}

// Compare orders terms by age.
func (t *term) Compare(other *term) int { return cmp.Compare(t.id, other.id) }

func (t *term) operands() []*term {
	if i := slices.Index(t.args[:], nil); i >= 0 {
		return t.args[:i]
	}
	return t.args[:]
}

func (t *term) is(op opgraph.Opcode) bool { return t.kind == isOperation && t.op == op }

func (t *term) equals(n int64) bool { return t.level == literal && t.number() == n }

func (t *term) number() int64 { return int64(t.value.Word) }

func (t *term) isTruth() bool { return t.bounds.FitsUnsigned(1) }

var anyWord = analysis.Range{Min: math.MinInt64, Max: math.MaxInt64}

const wordBits = 32

// terms is an [expand.Builder].
type terms struct {
	known map[termKey]*term
	count int
	origin
}

func (x *terms) fresh(key termKey, l level, bounds analysis.Range) *term {
	x.count++
	return &term{termKey: key, origin: x.origin, id: x.count, level: l, bounds: bounds.Wrapped(key.op.ResultType(key.Form))}
}

func (x *terms) shared(key termKey, l level, bounds analysis.Range) *term {
	if x.known[key] == nil {
		x.known[key] = x.fresh(key, l, bounds)
	}
	return x.known[key]
}

func (x *terms) variable(name string, l level, bounds analysis.Range) *term {
	v := x.fresh(termKey{kind: isVariable}, l, bounds)
	v.name = name
	return v
}

func (x *terms) refused(what string) *term {
	t := x.fresh(termKey{kind: isRefused}, varying, anyWord)
	t.name = what
	return t
}

func (x *terms) constant(t opgraph.Type, w opgraph.Word) *term {
	w = t.Wrap(w)
	return x.shared(termKey{op: opgraph.Const, Form: opgraph.Form{Type: t}, value: opgraph.Immediate{Word: w}}, literal, analysis.Range{Min: int64(w), Max: int64(w)})
}

func (x *terms) liveIn(name string, t opgraph.Type) *term {
	return x.shared(termKey{op: opgraph.LiveIn, Form: opgraph.Form{Type: t}, value: opgraph.Immediate{LiveIn: name}}, atLaunch, anyWord)
}

func (x *terms) number(n int64) *term { return x.constant(opgraph.I32, opgraph.Word(n)) }

func (x *terms) Literal(_ opgraph.Type, n int64) *term { return x.number(n) }

func (x *terms) Range(v *term, t opgraph.Type) analysis.Range { return v.bounds.Wrapped(t) }

func (x *terms) Has(op opgraph.Opcode, t opgraph.Type) bool {
	_, isDirect := opcodes[op]
	return t.Bits() == wordBits && !t.IsFloat() && (isDirect || op == opgraph.Select || isSignedComparison(op))
}

func isSignedComparison(op opgraph.Opcode) bool {
	return op == opgraph.Eq || op == opgraph.Ne || op == opgraph.Slt || op == opgraph.Sle
}

func levelOf(args []*term) (l level) {
	for _, arg := range args {
		l = max(l, arg.level)
	}
	return l
}

// operation makes a term of any opcode and type, and only folds what has one possible value.
func (x *terms) operation(op opgraph.Opcode, form opgraph.Form, args ...*term) *term {
	key, result := termKey{op: op, Form: form}, op.ResultType(form)
	var words [3]opgraph.Word
	var ranges []analysis.Range
	for i, arg := range args {
		key.args[i], words[i], ranges = arg, arg.value.Word, append(ranges, arg.bounds)
	}
	if levelOf(args) == literal {
		return x.constant(result, op.Evaluator()(form, words[0], words[1], words[2]))
	}
	bounds := analysis.RangeAfter(op, form, ranges...)
	if bounds.Min == bounds.Max {
		return x.constant(result, opgraph.Word(bounds.Min))
	}
	return x.shared(key, levelOf(args), bounds)
}

// word returns the low 32 bits of an integer that the host knows.
func (x *terms) word(t *term) *term {
	if from := t.op.ResultType(t.Form); from != opgraph.I32 {
		return x.operation(opgraph.Cast, opgraph.Form{Type: opgraph.I32, From: from}, t)
	}
	return t
}

func (x *terms) do(op opgraph.Opcode, args ...*term) *term { return x.Apply(op, opgraph.I32, args...) }

// Apply works on words, so only a division looks at the sign of t.
func (x *terms) Apply(op opgraph.Opcode, t opgraph.Type, args ...*term) *term {
	if op != opgraph.Div && op != opgraph.Rem {
		t = opgraph.I32
	}
	if op.IsCommutative() && cmp.Or(cmp.Compare(args[0].level, args[1].level), args[1].Compare(args[0])) < 0 {
		args = []*term{args[1], args[0]}
	}
	if simpler := x.simplified(op, args); simpler != nil {
		return simpler
	}
	if levelOf(args) <= atLaunch || x.Has(op, t) {
		return x.word(x.operation(op, opgraph.Form{Type: t}, args...))
	}
	if result, isBuilt := expand.Operation(x, op, t, args...); isBuilt {
		return result
	}
	return x.refused(op.String() + " on " + t.String())
}

// simplified returns nil if it knows nothing simpler. Of commutative operands, the one that is known earlier is the second.
func (x *terms) simplified(op opgraph.Opcode, args []*term) *term {
	a, b := args[0], args[len(args)-1]
	identity, hasIdentity := op.Identity(opgraph.I32)
	absorbing, absorbs := op.Absorbing(opgraph.I32)
	switch {
	case op == opgraph.Mov, hasIdentity && b.equals(int64(identity)), op.IsIdempotent() && a == b:
		return a
	case op == opgraph.Select:
		return x.simplifiedSelect(a, args[1], b)
	case op.IsComparison():
		return x.simplifiedComparison(op, a, b)
	case absorbs && b.equals(int64(absorbing)):
		return b
	case op.Cancels() && a == b:
		return x.number(0)
	case op == opgraph.Sub && b.level == literal:
		return x.do(opgraph.Add, a, x.number(-b.number()))
	case op.IsShift() && b.level == literal && b.number() != b.number()&(wordBits-1):
		return x.do(op, a, x.number(b.number()&(wordBits-1)))
	case op.IsAssociative() && a.is(op) && a.level > atLaunch && max(a.args[1].level, b.level) <= atLaunch:
		return x.do(op, a.args[0], x.do(op, a.args[1], b))
	case op == opgraph.And && b.level == literal && a.bounds.Min >= 0 && (1<<bits.Len64(uint64(a.bounds.Max))-1)&^b.number() == 0:
		return a
	}
	return nil
}

func (x *terms) simplifiedSelect(condition, then, otherwise *term) *term {
	switch {
	case condition.equals(0):
		return otherwise
	case condition.level == literal, then == otherwise:
		return then
	case then.is(opgraph.Select) && then.args[0] == condition:
		return x.do(opgraph.Select, condition, then.args[1], otherwise)
	case otherwise.is(opgraph.Select) && otherwise.args[0] == condition:
		return x.do(opgraph.Select, condition, then, otherwise.args[2])
	}
	return nil
}

func (x *terms) simplifiedComparison(op opgraph.Opcode, a, b *term) *term {
	// A limit that the host cuts to the greatest int compares with a small value as it would without a sign.
	cut := func(limit *term) *term {
		return x.do(opgraph.And, x.do(opgraph.Umin, limit, x.number(math.MaxInt32)), x.number(math.MaxInt32))
	}
	isSmall := func(t *term) bool { return t.level > atLaunch && t.bounds.Min >= 0 && t.bounds.Max < math.MaxInt32 }
	signed, isUnsigned := map[opgraph.Opcode]opgraph.Opcode{opgraph.Ult: opgraph.Slt, opgraph.Ule: opgraph.Sle}[op]
	switch {
	case op == opgraph.Ne && b.equals(0) && a.isTruth():
		return a
	case a.kind == isOperation && isSignedComparison(a.op) && a.level > atLaunch && (op == opgraph.Eq && b.equals(0) || op == opgraph.Ne && b.equals(1)):
		return x.opposite(a)
	case op == opgraph.Slt && a.bounds.Max < b.bounds.Min, op == opgraph.Sle && a.bounds.Max <= b.bounds.Min:
		return x.number(1)
	case op == opgraph.Slt && a.bounds.Min >= b.bounds.Max, op == opgraph.Sle && a.bounds.Min > b.bounds.Max:
		return x.number(0)
	case isUnsigned && a.bounds.Min >= 0 && b.bounds.Min >= 0:
		return x.do(signed, a, b)
	case isUnsigned && isSmall(a) && b.level <= atLaunch:
		return x.do(signed, a, cut(b))
	case isUnsigned && isSmall(b) && a.level <= atLaunch:
		return x.do(signed, cut(a), b)
	}
	return nil
}

func (x *terms) opposite(comparison *term) *term {
	op, _, _ := comparison.op.Opposite()
	return x.do(op, comparison.args[1], comparison.args[0])
}

func (x *terms) not(condition *term) *term { return x.do(opgraph.Eq, condition, x.number(0)) }

func (x *terms) fixedProduct(a, b *term) *term {
	if levelOf([]*term{a, b}) <= atLaunch {
		wide := opgraph.Form{Type: opgraph.I64}
		return x.word(x.operation(opgraph.Ashr, wide, x.operation(opgraph.Mul, wide, a, b), x.number(fixedPoint)))
	}
	return x.shared(termKey{kind: isFixedProduct, args: [3]*term{a, b}}, max(a.level, b.level), anyWord)
}

// fixedPoint is the number of low bits that FXPMUL drops.
const fixedPoint = 15

// lowBits returns a term with the same lowest so many bits, without the masks and extensions that only change the others.
func lowBits(t *term, width int) *term {
	switch spare := t.args[1]; {
	case t.level <= atLaunch:
	case t.is(opgraph.And) && spare.level == literal && ^spare.number()&(1<<width-1) == 0:
		return lowBits(t.args[0], width)
	case t.is(opgraph.Ashr) && t.args[0].is(opgraph.Shl) && t.args[0].args[1] == spare && spare.level == literal && int(spare.number())+width <= wordBits:
		return lowBits(t.args[0].args[0], width)
	}
	return t
}

// wrapped returns the word of the value of type to that has t's low bits.
func (x *terms) wrapped(t *term, to opgraph.Type) *term {
	if to.Bits() >= wordBits || t.bounds.Fits(to) {
		return t
	}
	if t = lowBits(t, to.Bits()); !to.IsSigned() {
		return x.do(opgraph.And, t, x.number(1<<to.Bits()-1))
	}
	spare := x.number(int64(wordBits - to.Bits()))
	return x.do(opgraph.Ashr, x.do(opgraph.Shl, t, spare), spare)
}

// rewriter returns a function that makes a term anew, with what replace gives in place of each part for which that is not nil.
func (x *terms) rewriter(replace func(*term) *term) func(*term) *term {
	done := map[*term]*term{nil: nil}
	var rewrite func(t *term) *term
	rewrite = func(t *term) *term {
		if result, isDone := done[t]; isDone {
			return result
		}
		result := replace(t)
		if result == nil && t.level > atLaunch && t.args[0] != nil {
			args := []*term{rewrite(t.args[0]), rewrite(t.args[1]), rewrite(t.args[2])}[:len(t.operands())]
			if x.origin = t.origin; t.kind == isFixedProduct {
				result = x.fixedProduct(args[0], args[1])
			} else {
				result = x.do(t.op, args...)
			}
		}
		done[t] = cmp.Or(result, t)
		return done[t]
	}
	return rewrite
}
