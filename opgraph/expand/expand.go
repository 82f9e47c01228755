// Package expand builds the operations that a machine lacks from those that it has. Its rules serve every back end, through a [Builder].
// Where there is a choice, they prefer a short chain of operations to a small number.
//
// This package may change in any release.
package expand

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Builder makes values of type V. It may fold them and share them. It must drop those that no result reads.
type Builder[V comparable] interface {
	// Has reports whether the machine runs op in t, without a rule from here.
	Has(op opgraph.Opcode, t opgraph.Type) bool
	Literal(t opgraph.Type, value int64) V
	// Apply has the meaning of the opcode's row in package opgraph. [Operation] asks only for what the machine has.
	Apply(op opgraph.Opcode, t opgraph.Type, args ...V) V
	// Range bounds v as t reads it. A literal has Min == Max.
	Range(v V, t opgraph.Type) analysis.Range
}

// Operation returns op in terms of other operations that are no wider than t, or false if no rule applies.
// A select's condition must be 0 or 1, as a comparison's result is. Of any other result only the bits of t count: it may be one of args.
func Operation[V comparable](b Builder[V], op opgraph.Opcode, t opgraph.Type, args ...V) (result V, ok bool) {
	return emitter[V]{b, t, table[V]()}.expand(op, args)
}

// rule is one way to build some opcodes. Its functions get an emitter for the operation's type.
type rule[V comparable] struct {
	name, summary string
	builds        []opgraph.Opcode
	// needs lists integer operations of the same width. The machine must have them, or earlier rules must build them
	// for all operands, so no chain of rules leads back to its start.
	needs func(op opgraph.Opcode) []opgraph.Opcode
	when  func(e emitter[V], op opgraph.Opcode, args []V) bool // nil if all operands will do
	build func(e emitter[V], op opgraph.Opcode, args []V) V
}

func list(ops ...opgraph.Opcode) []opgraph.Opcode { return ops }

func always(ops ...opgraph.Opcode) func(opgraph.Opcode) []opgraph.Opcode {
	return func(opgraph.Opcode) []opgraph.Opcode { return ops }
}

var (
	equalities  = list(opgraph.Eq, opgraph.Ne)
	orderings   = list(opgraph.Slt, opgraph.Sle, opgraph.Ult, opgraph.Ule)
	comparisons = slices.Concat(equalities, orderings)
	divisions   = list(opgraph.Div, opgraph.Rem)
	withFormula = slices.DeleteFunc(opgraph.Opcodes(), func(op opgraph.Opcode) bool { return op.Expansion(opgraph.I32) == nil })
	// basics are what every long rule needs. A product with a constant can be made from them.
	basics = list(opgraph.Add, opgraph.Sub, opgraph.And, opgraph.Or, opgraph.Xor, opgraph.Shl, opgraph.Lshr, opgraph.Ashr)
)

// table returns the rules. The first that applies is taken.
func table[V comparable]() []rule[V] {
	type e = emitter[V]
	return []rule[V]{
		{"negate-opposite", "a <= b is not b < a, and likewise for the other comparisons",
			comparisons, func(op opgraph.Opcode) []opgraph.Opcode { return list(opposite(op), opgraph.Xor) }, nil, e.negateOpposite},
		{"flip-sign-bits", "compare with the other sign, after inverting the top bit of both operands",
			orderings, func(op opgraph.Opcode) []opgraph.Opcode { return list(otherSign[op], opgraph.Xor) }, nil, e.flipSignBits},
		{"order-by-subtracting", "take the sign of the difference, corrected for overflow",
			orderings, always(opgraph.Sub, opgraph.And, opgraph.Xor, opgraph.Lshr), nil, e.orderBySubtracting},
		{"equal-by-negating", "only 0 has the sign bit clear both in itself and in its negative",
			equalities, always(opgraph.Sub, opgraph.Or, opgraph.Xor, opgraph.Lshr), nil, e.equalByNegating},
		{"select-by-multiplying", "else + (then - else) * condition",
			list(opgraph.Select), always(opgraph.Add, opgraph.Sub, opgraph.Mul), nil, e.selectByMultiplying},
		{"select-by-masking", "else + ((then - else) & -condition)",
			list(opgraph.Select), always(opgraph.Add, opgraph.Sub, opgraph.And), nil, e.selectByMasking},
		{"opcode-formula", "the expansion in the table of opcodes, as for minima, maxima, abs and saturation",
			withFormula, always(), e.hasFormula, e.byFormula},
		{"multiply-by-power-of-two", "shift left",
			list(opgraph.Mul), always(opgraph.Shl), e.hasPowerOfTwo, e.multiplyByShifting},
		{"multiply-by-constant", "add and subtract shifted copies, one for each end of a run of ones",
			list(opgraph.Mul), always(opgraph.Shl, opgraph.Add, opgraph.Sub), e.hasConstant, e.multiplyByShifting},
		{"divide-by-power-of-two", "shift right, after biasing a negative dividend so that it rounds towards zero",
			divisions, always(opgraph.Add, opgraph.Sub, opgraph.And, opgraph.Lshr, opgraph.Ashr), e.dividesByPowerOfTwo, e.divideByPowerOfTwo},
		{"divide-by-constant", "multiply by the reciprocal, with as few of its bits as the dividend's range allows",
			divisions, always(basics...), e.dividesByConstant, e.divideByConstant},
		{"divide-by-estimate", "estimate the divisor's reciprocal, and take 12 bits of the quotient with each product",
			divisions, always(append(list(opgraph.Mul), basics...)...), e.hasLongQuotient, e.divideByEstimate},
		{"long-division", "compare and subtract once for each bit that the quotient may have",
			divisions, always(basics...), nil, e.divideLong},
	}
}

func (e emitter[V]) expand(op opgraph.Opcode, args []V) (result V, ok bool) {
	if r := e.ruleFor(op, args); r != nil {
		return r.build(e, op, args), true
	}
	return result, false
}

func (e emitter[V]) ruleFor(op opgraph.Opcode, args []V) *rule[V] {
	for i, r := range e.rules {
		if slices.Contains(r.builds, op) && e.meetsNeeds(i, op) && (r.when == nil || r.when(e, op, args)) {
			return &e.rules[i]
		}
	}
	return nil
}

func (e emitter[V]) meetsNeeds(rule int, op opgraph.Opcode) bool {
	return !slices.ContainsFunc(e.rules[rule].needs(op), func(need opgraph.Opcode) bool { return !e.asBits().can(need, rule) })
}

// can reports whether op is to be had for all operands, from the machine or from one of the first so many rules.
func (e emitter[V]) can(op opgraph.Opcode, rules int) bool {
	if e.Has(op, e.t) {
		return true
	}
	for i, r := range e.rules[:rules] {
		if r.when == nil && slices.Contains(r.builds, op) && e.meetsNeeds(i, op) {
			return true
		}
	}
	return false
}
