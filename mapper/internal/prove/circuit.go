// Package prove decides whether two expressions of opcodes have the same value for all operands.
//
// It bit-blasts both into one and-inverter graph, in which equal structure is shared, and asks a SAT solver for operands
// on which they differ. Products of unknowns, quotients and floating point are uninterpreted functions, of which it knows
// only that equal operands give equal results. So a proof is always right, but a true equality may go unproved.
//
// This package may change in any release.
package prove

import (
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// bit is twice the number of a gate, plus one for its negation.
type bit int32

const (
	low bit = iota
	high
)

func (b bit) not() bit  { return b ^ 1 }
func (b bit) gate() int { return int(b >> 1) }

// gate is the conjunction of two bits. The zero gate is an unknown.
type gate [2]bit

// Word is an [opgraph.Word] that may depend on unknowns, lowest bit first.
type Word [64]bit

// Circuit makes words. Its zero value is not ready; use [New].
type Circuit struct {
	gates   []gate
	made    map[gate]bit
	calls   []call
	assumed []bit
	negated map[lowBits]Word // what each negation that was made here negates
}

// lowBits is a word of which only so many bits count. The others are 0.
type lowBits struct {
	word  Word
	width int
}

// call is a use of an uninterpreted function.
type call struct {
	op     opgraph.Opcode
	form   opgraph.Form
	args   []Word
	result Word
}

// New returns an empty circuit.
func New() *Circuit {
	return &Circuit{gates: make([]gate, 1), made: map[gate]bit{}, negated: map[lowBits]Word{}}
}

// Literal returns a word that is known.
func Literal(value opgraph.Word) (w Word) {
	for i := range w {
		w[i] = bit(value >> i & 1)
	}
	return w
}

// Unknown returns a word that may have any value of a range.
func (c *Circuit) Unknown(r analysis.Range) Word {
	width, signed := bits.Len64(uint64(max(r.Max, ^r.Min))), r.Min < 0
	if signed {
		width++
	}
	w := c.unknown(width).extended(width, signed)
	c.assumed = append(c.assumed, c.less(w, Literal(opgraph.Word(r.Min)), true).not(), c.less(Literal(opgraph.Word(r.Max)), w, true).not())
	return w
}

func (c *Circuit) unknown(width int) (w Word) {
	for i := range width {
		w[i], c.gates = bit(2*len(c.gates)), append(c.gates, gate{})
	}
	return w
}

func (w Word) extended(width int, signed bool) Word {
	fill := low
	if signed {
		fill = w[width-1]
	}
	for i := width; i < len(w); i++ {
		w[i] = fill
	}
	return w
}

// Wrapped is [opgraph.Type.Wrap].
func (w Word) Wrapped(t opgraph.Type) Word { return w.extended(t.Bits(), t.IsSigned()) }

// isPlain reports whether w is a literal, or at most its lowest bit is unknown, as a condition's is.
func (w Word) isPlain() bool { return slices.Max(w[1:]) <= high }

// shifted moves w's bits up, or down for a negative count.
func (w Word) shifted(count int, fill bit) (moved Word) {
	for i := range moved {
		if moved[i] = fill; i-count >= 0 && i-count < len(w) {
			moved[i] = w[i-count]
		}
	}
	return moved
}

// Apply returns an operation's result. The opcode must have an evaluator.
func (c *Circuit) Apply(op opgraph.Opcode, form opgraph.Form, args ...Word) Word {
	var read [3]Word
	for i, arg := range args {
		if op.Role(i) != opgraph.RoleIgnored {
			read[i] = arg.Wrapped(op.ReadsAs(op.OperandType(form, i, opgraph.U64)))
		}
	}
	return c.apply(op, form, read).Wrapped(op.ResultType(form))
}

// apply takes operands that are extended as the opcode reads them, and may leave anything above the bits of the result's type.
func (c *Circuit) apply(op opgraph.Opcode, form opgraph.Form, args [3]Word) Word {
	x, y, width, signed := args[0], args[1], form.Type.Bits(), op.ReadsAs(form.Type).IsSigned()
	switch op {
	case opgraph.Mov, opgraph.Cast:
		return x
	case opgraph.Select:
		return c.choose(c.same(x, Word{}, len(x)), args[2], y)
	case opgraph.And:
		return bitwise(c.and, x, y)
	case opgraph.Or:
		return bitwise(c.or, x, y)
	case opgraph.Xor:
		return bitwise(c.xor, x, y)
	case opgraph.Add:
		return c.add(x, y, width)
	case opgraph.Sub:
		return c.subtract(x, y, width)
	case opgraph.Shl:
		return c.shift(x, y, form.Type, 1, low)
	case opgraph.Lshr:
		return c.shift(x, y, form.Type, -1, low)
	case opgraph.Ashr:
		return c.shift(x, y, form.Type, -1, x[len(x)-1])
	case opgraph.Eq:
		return Word{c.same(x, y, width)}
	case opgraph.Ne:
		return Word{c.same(x, y, width).not()}
	case opgraph.Slt, opgraph.Ult:
		return Word{c.less(x, y, signed)}
	case opgraph.Sle, opgraph.Ule:
		return Word{c.less(y, x, signed).not()}
	case opgraph.Mul:
		if y.isPlain() {
			return c.scale(x, y, width)
		} else if x.isPlain() {
			return c.scale(y, x, width)
		}
	}
	if formula := op.Expansion(form.Type); formula != nil {
		return c.expand(formula, form.Type, args, map[*opgraph.Formula]Word{})
	}
	return c.uninterpreted(op, form, args[:])
}

func (c *Circuit) expand(f *opgraph.Formula, t opgraph.Type, operands [3]Word, done map[*opgraph.Formula]Word) Word {
	switch f.Op {
	case 0:
		return operands[f.Operand]
	case opgraph.Const:
		return Literal(opgraph.Word(f.Literal))
	}
	if _, isDone := done[f]; !isDone {
		var args []Word
		for _, arg := range f.Args {
			args = append(args, c.expand(arg, t, operands, done))
		}
		done[f] = c.Apply(f.Op, f.Form(t), args...)
	}
	return done[f]
}

// uninterpreted returns the result of an earlier call that has the same operands, and else an unknown.
// Calls of a modular opcode in different types agree in the bits that both have.
func (c *Circuit) uninterpreted(op opgraph.Opcode, form opgraph.Form, args []Word) Word {
	if !op.IsConversion() {
		form.From = form.Type
	}
	result := c.unknown(form.Type.Bits())
	if op.IsComparison() {
		result = Word{result[0]}
	}
	for _, earlier := range c.calls {
		width := len(result)
		if earlier.op != op || earlier.form != form && !op.IsModular() {
			continue
		} else if op.IsModular() {
			width = min(form.Type.Bits(), earlier.form.Type.Bits())
		}
		same := func(mine, theirs int) bit { return c.same(args[mine], earlier.args[theirs], width) }
		agree := c.and(same(0, 0), same(1, 1))
		if op.IsCommutative() {
			agree = c.or(agree, c.and(same(0, 1), same(1, 0)))
		}
		if agree = c.and(agree, same(2, 2)); agree == high && width >= form.Type.Bits() {
			return earlier.result
		}
		chosen := c.choose(agree, earlier.result, result)
		copy(result[:width], chosen[:])
	}
	c.calls = append(c.calls, call{op, form, args, result})
	return result
}

func (c *Circuit) and(a, b bit) bit {
	a, b = min(a, b), max(a, b)
	switch {
	case a == low || a == b.not():
		return low
	case a == high || a == b:
		return b
	}
	out, isMade := c.made[gate{a, b}]
	if !isMade {
		out, c.gates = bit(2*len(c.gates)), append(c.gates, gate{a, b})
		c.made[gate{a, b}] = out
	}
	return out
}

func (c *Circuit) or(a, b bit) bit { return c.and(a.not(), b.not()).not() }

// xor takes negations out first, so that they do not hide equal structure.
func (c *Circuit) xor(a, b bit) bit {
	negated := (a ^ b) & 1
	a, b = a&^1, b&^1
	return c.or(c.and(a, b.not()), c.and(a.not(), b)) ^ negated
}

func (c *Circuit) mux(condition, then, otherwise bit) bit {
	if then == otherwise {
		return then
	}
	return c.or(c.and(condition, then), c.and(condition.not(), otherwise))
}

func bitwise(op func(a, b bit) bit, x, y Word) Word {
	for i := range x {
		x[i] = op(x[i], y[i])
	}
	return x
}

func (c *Circuit) choose(condition bit, then, otherwise Word) Word {
	return bitwise(func(a, b bit) bit { return c.mux(condition, a, b) }, then, otherwise)
}

func (c *Circuit) same(x, y Word, width int) bit {
	all := high
	for i := range width {
		if i == 0 || x[i] != x[i-1] || y[i] != y[i-1] {
			all = c.and(all, c.xor(x[i], y[i]).not())
		}
	}
	return all
}

// less compares whole words. It skips the bits that only repeat a sign, so the width of the words' type leaves no trace.
func (c *Circuit) less(x, y Word, signed bool) bit {
	top := len(x) - 1
	for top > 0 && x[top] == x[top-1] && y[top] == y[top-1] {
		top--
	}
	if signed {
		x[top], y[top] = y[top], x[top]
	}
	isLess := low
	for i := range top + 1 {
		isLess = c.majority(x[i].not(), y[i], isLess)
	}
	return isLess
}

func (c *Circuit) majority(a, b, carry bit) bit { return c.or(c.and(a, b), c.and(carry, c.or(a, b))) }

func (c *Circuit) sum(x, y Word, carry bit, width int) (total Word) {
	for i := range width {
		total[i], carry = c.xor(c.xor(x[i], y[i]), carry), c.majority(x[i], y[i], carry)
	}
	return total
}

// add subtracts where it can, so that x + y * -2 has the structure of x - y * 2.
func (c *Circuit) add(x, y Word, width int) Word {
	for _, sides := range [...][2]Word{{x, y}, {y, x}} {
		if positive, isNegated := c.negated[lowBits{sides[1].extended(width, false), width}]; isNegated {
			return c.subtract(sides[0], positive, width)
		}
	}
	return c.sum(x, y, low, width)
}

func (c *Circuit) subtract(x, y Word, width int) Word {
	return c.sum(x, bitwise(c.xor, y, Literal(^opgraph.Word(0))), high, width)
}

// scale multiplies by a plain word. A small negative one would take an adder for nearly every bit, so it negates instead.
func (c *Circuit) scale(x, factor Word, width int) (product Word) {
	if opposite := c.subtract(Word{}, factor, width); factor[0] <= high && factor[width-1] == high && opposite[width-1] == low {
		positive := c.scale(x, opposite, width)
		product = c.subtract(Word{}, positive, width)
		c.negated[lowBits{product, width}] = positive
		return product
	}
	for i := range width {
		if factor[i] != low {
			product = c.sum(product, c.choose(factor[i], x.shifted(i, low), Word{}), low, width)
		}
	}
	return product
}

func (c *Circuit) shift(x, count Word, t opgraph.Type, direction int, fill bit) Word {
	for i := 0; t.ShiftCount(1<<i) != 0; i++ {
		x = c.choose(count[i], x.shifted(direction<<i, fill), x)
	}
	return x
}
