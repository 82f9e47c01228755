package prove

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Gates fold literals, so this holds each circuit against the table.
func TestCircuitsAgreeWithTheEvaluators(t *testing.T) {
	random, types, checked := rand.New(rand.NewPCG(1, 2)), opgraph.Types(), map[opgraph.Opcode]bool{}
	for _, op := range opgraph.Opcodes() {
		for range 300 {
			form := opgraph.Form{Type: types[random.IntN(len(types))], From: types[random.IntN(len(types))]}
			if op.Evaluator() == nil || !op.Accepts(form) {
				continue
			}
			var words [3]opgraph.Word
			for i := range words {
				words[i] = opgraph.Word(int64(random.Uint64()) >> (random.IntN(2) * random.IntN(64)))
			}
			got := New().Apply(op, form, Literal(words[0]), Literal(words[1]), Literal(words[2]))
			if slices.Max(got[:]) <= high {
				checked[op] = true
				require.Equal(t, Literal(op.Evaluator()(form, words[0], words[1], words[2])), got, "%s.%s %x", op, form.Type, words)
			}
		}
	}
	for _, op := range []opgraph.Opcode{opgraph.Select, opgraph.Mul, opgraph.Ashr, opgraph.Ule, opgraph.Smin, opgraph.Abs, opgraph.Clz, opgraph.Cast} {
		assert.True(t, checked[op], op)
	}
}

func TestEqual(t *testing.T) {
	const add, sub, mul, slt, sel = opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.Slt, opgraph.Select
	c := New()
	in := func(t opgraph.Type) func(opgraph.Opcode, ...Word) Word {
		return func(op opgraph.Opcode, args ...Word) Word { return c.Apply(op, opgraph.Form{Type: t}, args...) }
	}
	i, short, f := in(opgraph.I32), in(opgraph.I16), in(opgraph.F32)
	k := func(n int64) Word { return Literal(opgraph.Word(n)) }
	all := analysis.Range{Min: math.MinInt64, Max: math.MaxInt64}
	x, y, z, digit := c.Unknown(all), c.Unknown(all), c.Unknown(all), c.Unknown(analysis.Range{Max: 9})
	squash := i(sel, i(slt, x, k(0)), i(opgraph.Ashr, x, k(3)), i(opgraph.Smin, x, k(60)))
	for name, test := range map[string]struct {
		a, b  Word
		width int
		want  bool
	}{
		"tests in another order": {squash, i(sel, i(slt, k(59), x), k(60), i(sel, i(slt, k(0), x), x, i(opgraph.Ashr, x, k(3)))), 64, true},
		"one value apart":        {squash, i(sel, i(opgraph.Eq, x, k(123456789)), k(59), squash), 64, false},
		"regrouped":              {i(add, i(sub, x, y), z), i(add, x, i(sub, z, y)), 64, true},
		"scaled":                 {i(mul, x, k(5)), i(add, x, i(opgraph.Shl, x, k(2))), 64, true},
		"commuted":               {f(opgraph.Fadd, f(opgraph.Fmul, x, y), z), f(opgraph.Fadd, z, f(opgraph.Fmul, y, x)), 64, true},
		"regrouped floats":       {f(opgraph.Fadd, f(opgraph.Fadd, x, y), z), f(opgraph.Fadd, x, f(opgraph.Fadd, y, z)), 64, false},
		"a NaN":                  {f(sel, f(opgraph.Flt, x, y), x, y), f(sel, f(opgraph.Fle, y, x), y, x), 64, false},
		"low bits of a product":  {short(mul, x, y), i(mul, y, x), 16, true},
		"more bits of a product": {short(mul, x, y), i(mul, y, x), 17, false},
		"equal dividends":        {i(opgraph.Div, i(sub, i(add, x, z), z), y), i(opgraph.Div, x, y), 64, true},
		"swapped quotient":       {i(opgraph.Div, y, x), i(opgraph.Div, x, y), 64, false},
		"within a range":         {i(opgraph.Smin, digit, k(9)), digit, 64, true},
		"at a range's end":       {i(opgraph.Smin, digit, k(8)), digit, 64, false},
	} {
		assert.Equal(t, test.want, c.Equal(test.a, test.b, test.width), name)
	}
}

func TestAddingANegativeMultipleNeedsNoSearch(t *testing.T) {
	c, form := New(), opgraph.Form{Type: opgraph.I32}
	x, y := c.Unknown(analysis.RangeOfType(form.Type)), c.Unknown(analysis.RangeOfType(form.Type))
	times := func(factor int64) Word { return c.Apply(opgraph.Mul, form, y, Literal(opgraph.Word(factor))) }
	assert.Equal(t, c.Apply(opgraph.Sub, form, x, times(6)), c.Apply(opgraph.Add, form, times(-6), x))
	assert.False(t, c.Equal(c.Apply(opgraph.Sub, form, x, times(6)), c.Apply(opgraph.Add, form, times(-5), x), 32))
}

// Two operands of three bits have few enough values to try them all.
func TestProofsAgreeWithExhaustiveSearch(t *testing.T) {
	ops := []opgraph.Opcode{opgraph.Add, opgraph.Sub, opgraph.And, opgraph.Or, opgraph.Xor, opgraph.Slt, opgraph.Smin, opgraph.Umax, opgraph.Select}
	random, form := rand.New(rand.NewPCG(3, 4)), opgraph.Form{Type: opgraph.I8}
	verdicts := map[bool]int{}
	for range 30 {
		c, small := New(), analysis.Range{Min: -4, Max: 3}
		words, tables := []Word{c.Unknown(small), c.Unknown(small)}, make([][64]opgraph.Word, 2)
		for row := range 64 {
			tables[0][row], tables[1][row] = opgraph.Word(row/8-4), opgraph.Word(row%8-4)
		}
		for n := 2; n < 14; n++ {
			op, p, q, r := ops[random.IntN(len(ops))], random.IntN(n), random.IntN(n), random.IntN(n)
			words, tables = append(words, c.Apply(op, form, words[p], words[q], words[r])), append(tables, [64]opgraph.Word{})
			for row := range 64 {
				tables[n][row] = op.Evaluator()(form, tables[p][row], tables[q][row], tables[r][row])
			}
			for other := range n {
				verdicts[tables[n] == tables[other]]++
				require.Equal(t, tables[n] == tables[other], c.Equal(words[n], words[other], 64))
			}
		}
	}
	assert.Greater(t, verdicts[true], 50)
}
