package expand

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// step is an operation of a program. An input has no opcode.
type step struct {
	op     opgraph.Opcode
	t      opgraph.Type
	args   []int
	bounds analysis.Range
}

// program is a Builder that neither folds nor shares.
type program struct {
	ops   []opgraph.Opcode
	steps []step
	words []opgraph.Word
}

func (p *program) add(s step) int {
	p.steps, p.words = append(p.steps, s), append(p.words, opgraph.Word(s.bounds.Min))
	return len(p.steps) - 1
}

func (p *program) Has(op opgraph.Opcode, _ opgraph.Type) bool { return slices.Contains(p.ops, op) }

func (p *program) Literal(t opgraph.Type, value int64) int {
	return p.add(step{op: opgraph.Const, t: t, bounds: analysis.Range{Min: value, Max: value}})
}

func (p *program) Apply(op opgraph.Opcode, t opgraph.Type, args ...int) int {
	var ranges []analysis.Range
	for _, arg := range args {
		ranges = append(ranges, p.steps[arg].bounds)
	}
	return p.add(step{op, t, args, analysis.RangeAfter(op, opgraph.Form{Type: t}, ranges...)})
}

func (p *program) Range(v int, t opgraph.Type) analysis.Range { return p.steps[v].bounds.Wrapped(t) }

func (p *program) run(t *testing.T) {
	for id, s := range p.steps {
		var args [3]opgraph.Word
		for i, arg := range s.args {
			args[i] = p.words[arg]
		}
		if s.args != nil {
			p.words[id] = s.op.Evaluator()(opgraph.Form{Type: s.t}, args[0], args[1], args[2])
		}
		if word := int64(p.words[id]); word < s.bounds.Min || word > s.bounds.Max {
			t.Fatalf("%v of %d gives %d", s, args, word)
		}
	}
}

// cost returns the number of operations that some results need, and their longest chain.
func (p *program) cost(results ...int) (size, depth int) {
	below := map[int]int{}
	for _, id := range results {
		below[id] = 1
	}
	for id, s := range slices.Backward(p.steps) {
		if below[id] > 0 && s.args != nil {
			size, depth = size+1, max(depth, below[id])
			for _, arg := range s.args {
				below[arg] = max(below[arg], below[id]+1)
			}
		}
	}
	return size, depth
}

var (
	flags    = slices.Concat(basics, equalities, list(opgraph.Mul, opgraph.Select, opgraph.Slt, opgraph.Sle))
	machines = [][]opgraph.Opcode{
		flags, basics, slices.Concat(basics, comparisons, list(opgraph.Mul)), slices.Concat(basics, list(opgraph.Mul, opgraph.Ult, opgraph.Eq)),
		slices.Concat(flags, list(opgraph.MulHigh)), slices.Concat(flags, list(opgraph.MulHighUnsigned)), slices.Concat(flags, list(opgraph.MulHigh, opgraph.MulHighUnsigned)),
	}
	integers = slices.DeleteFunc(opgraph.Types(), opgraph.Type.IsFloat)
	built    = slices.Concat(comparisons, divisions, divisions, divisions,
		list(opgraph.Select, opgraph.Mul, opgraph.Smin, opgraph.Smax, opgraph.Umin, opgraph.Umax, opgraph.Abs, opgraph.Clz))
)

func exactly(value int64) analysis.Range { return analysis.Range{Min: value, Max: value} }

func whole(t opgraph.Type) analysis.Range {
	return analysis.Range{Min: math.MinInt64, Max: math.MaxInt64}.Wrapped(t)
}

// drawWord favours small numbers and the neighbours of powers of two.
func drawWord(random *rand.Rand) int64 {
	word := [...]int64{1<<random.IntN(64) + random.Int64N(3) - 1, random.Int64() >> random.IntN(64), random.Int64N(70), random.Int64()}[random.IntN(4)]
	return word * [...]int64{1, 1, -1}[random.IntN(3)]
}

func drawRange(random *rand.Rand, t opgraph.Type) analysis.Range {
	a, b := int64(t.Wrap(opgraph.Word(drawWord(random)))), int64(t.Wrap(opgraph.Word(drawWord(random))))
	narrower := integers[random.IntN(len(integers))]
	return [...]analysis.Range{whole(t), whole(narrower), exactly(a), exactly(a), {Min: min(a, b), Max: max(a, b)}}[random.IntN(5)]
}

// drawOperands favours the ends of the ranges, equal operands, and dividends next to a large multiple of the divisor.
func drawOperands(random *rand.Rand, ranges []analysis.Range) (words [3]opgraph.Word) {
	var next int64
	for i, r := range slices.Backward(ranges) {
		spread := r.Min + int64(random.Uint64N(max(uint64(r.Max-r.Min), 1)))
		word := [...]int64{r.Min, r.Max, -1, next, spread, drawWord(random), drawWord(random)}[random.IntN(7)]
		if next != 0 && random.IntN(2) == 0 {
			word += random.Int64N(3) - 1 - word%next
		}
		next = min(max(word, r.Min), r.Max)
		words[i] = opgraph.Word(next)
	}
	return words
}

func drawRanges(random *rand.Rand, op opgraph.Opcode, t opgraph.Type) (ranges []analysis.Range) {
	for count, _ := op.Arity(); len(ranges) < count; {
		ranges = append(ranges, drawRange(random, t))
	}
	return ranges
}

// narrow expands an operation, whose inputs are the program's first steps.
func narrow(ops []opgraph.Opcode, op opgraph.Opcode, t opgraph.Type, ranges ...analysis.Range) (p *program, result int, ok bool) {
	p = &program{ops: ops}
	var args []int
	for _, r := range ranges {
		args = append(args, p.add(step{bounds: r}))
	}
	result, ok = Operation(p, op, t, args...)
	return p, result, ok
}

func (p *program) check(t *testing.T, op opgraph.Opcode, in opgraph.Type, result int, words [3]opgraph.Word) {
	count, _ := op.Arity()
	copy(p.words, words[:count])
	p.run(t)
	got := p.words[result]
	if !op.IsComparison() {
		got = in.Wrap(got)
	}
	if want := op.Evaluator()(opgraph.Form{Type: in}, words[0], words[1], words[2]); got != want {
		t.Fatalf("%s on %s of %#x in %v, with %v: got %#x, want %#x", op, in, words, p.steps[:count], p.ops, got, want)
	}
}

func TestRulesKeepMeaningAndAskOnlyForWhatTheMachineHas(t *testing.T) {
	t.Parallel()
	random, used := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for range 12000 {
		op, in, ops := built[random.IntN(len(built))], integers[random.IntN(len(integers))], machines[random.IntN(len(machines))]
		isWhole := random.IntN(3) > 0
		ops = slices.DeleteFunc(slices.Clone(ops), func(has opgraph.Opcode) bool {
			return has == op && op != opgraph.Mul || !isWhole && random.IntN(5) == 0
		})
		ranges := drawRanges(random, op, in)
		if op == opgraph.Select {
			ranges[0] = analysis.Range{Max: 1}
		}
		p, result, ok := narrow(ops, op, in, ranges...)
		if !ok {
			require.True(t, !isWhole || op == opgraph.Mul, "no rule for %s with %v", op, ops)
			continue
		}
		for _, s := range p.steps {
			if s.args != nil && !p.Has(s.op, s.t) {
				t.Fatalf("%s on %s in %v asks for %s, with %v", op, in, ranges, s.op, ops)
			}
		}
		used[emitter[int]{p, in, table[int]()}.ruleFor(op, []int{0, 1, 2}[:len(ranges)]).name] = true
		for range 30 {
			p.check(t, op, in, result, drawOperands(random, ranges))
		}
	}
	for _, r := range table[int]() {
		assert.True(t, used[r.name], "no case for %s", r.name)
	}
}

func TestEveryPairOfBytes(t *testing.T) {
	t.Parallel()
	for _, in := range []opgraph.Type{opgraph.I8, opgraph.U8} {
		all := whole(in)
		for _, op := range slices.Concat(comparisons, divisions, list(opgraph.Mul, opgraph.Smin, opgraph.Umax)) {
			general, result, isGeneral := narrow(basics, op, in, all, all)
			require.Equal(t, op != opgraph.Mul, isGeneral)
			for b := all.Min; b <= all.Max; b++ {
				special, specialResult, ok := narrow(flags, op, in, all, exactly(b))
				require.True(t, ok)
				for a := all.Min; a <= all.Max; a++ {
					words := [3]opgraph.Word{opgraph.Word(a), opgraph.Word(b)}
					special.check(t, op, in, specialResult, words)
					if isGeneral {
						general.check(t, op, in, result, words)
					}
				}
			}
		}
	}
}

// The estimate depends only on the divisor's upper 16 bits, and its error weighs most with the largest quotient that the rounds allow.
func TestEveryEstimateOfAReciprocal(t *testing.T) {
	t.Parallel()
	for _, most := range []int64{1<<(2*bitsPerRound) - 1, math.MaxUint32} {
		p, result, _ := narrow(flags, opgraph.Div, opgraph.U32, analysis.Range{Max: most}, whole(opgraph.U32))
		for b := int64(1); b < 1<<16; b++ {
			p.check(t, opgraph.Div, opgraph.U32, result, [3]opgraph.Word{opgraph.Word(most - most%b), opgraph.Word(b)})
		}
	}
}

// wide expands an operation, the words of whose inputs are the program's first steps.
func wide(t *testing.T, ops []opgraph.Opcode, op opgraph.Opcode, in opgraph.Type, ranges ...analysis.Range) (*program, Pair[int]) {
	p, half := &program{ops: ops}, in.Bits()/2
	var args []Pair[int]
	for _, r := range ranges {
		r = r.Wrapped(opgraph.IntType(in.Bits(), true))
		low, high := p.add(step{bounds: r.Wrapped(opgraph.IntType(half, true))}), p.add(step{bounds: analysis.Range{Min: r.Min >> half, Max: r.Max >> half}})
		args = append(args, Pair[int]{Low: low, High: high, Range: r})
	}
	result, ok := Wide(p, op, in, args...)
	require.True(t, ok, op)
	return p, result
}

func TestPairsKeepMeaning(t *testing.T) {
	t.Parallel()
	random, all := rand.New(rand.NewPCG(3, 4)), slices.Concat(built, onPairs, list(opgraph.Mul, opgraph.Mul))
	for range 5000 {
		op, in := all[random.IntN(len(all))], opgraph.IntType(32<<random.IntN(2), random.IntN(2) == 0)
		half := in.Bits() / 2
		word, both := opgraph.IntType(half, true), opgraph.IntType(in.Bits(), true)
		ranges := drawRanges(random, op, in)
		ranges[0] = ranges[0].Wrapped(in) // a condition too has only two words
		p, result := wide(t, machines[random.IntN(len(machines))], op, in, ranges...)
		for range 20 {
			words := drawOperands(random, ranges)
			for i := range ranges {
				p.words[2*i], p.words[2*i+1] = word.Wrap(words[i]), word.Wrap(words[i]>>half)
			}
			p.run(t)
			got := int64(both.Wrap(p.words[result.High]<<half | word.Unsigned(p.words[result.Low])))
			want := int64(both.Wrap(op.Evaluator()(opgraph.Form{Type: in, From: in}, words[0], words[1], words[2])))
			if r := result.Range; got != want || r != (analysis.Range{}) && (got < r.Min || got > r.Max) {
				t.Fatalf("%s on %s of %#x in %v, with %v: got %#x in %v, want %#x", op, in, words, ranges, p.ops, got, r, want)
			}
		}
	}
}

func TestRangesMakeRulesCheap(t *testing.T) {
	t.Parallel()
	i16, u8, i32, u32, i64 := whole(opgraph.I16), whole(opgraph.U8), whole(opgraph.I32), whole(opgraph.U32), whole(opgraph.I64)
	for _, c := range []struct {
		op          opgraph.Opcode
		in          opgraph.Type
		a, b        analysis.Range
		size, depth int
	}{
		{opgraph.Ult, opgraph.U32, u32, u32, 3, 2},
		{opgraph.Ult, opgraph.U32, u8, u8, 1, 1},
		{opgraph.Div, opgraph.I32, u8, exactly(8), 1, 1},
		{opgraph.Div, opgraph.I32, u8, exactly(9), 2, 2},
		{opgraph.Div, opgraph.I32, i16, exactly(10), 4, 3},
		{opgraph.Div, opgraph.I32, i32, exactly(10), 17, 9},
		{opgraph.Div, opgraph.U32, u32, exactly(10), 15, 8},
		{opgraph.Rem, opgraph.I32, u8, u8, 31, 17},
		{opgraph.Add, opgraph.I64, i64, i64, 6, 4},
		{opgraph.Mul, opgraph.I64, i16, i16, 2, 2},
		{opgraph.Mul, opgraph.I64, i32, i16, 8, 5},
		{opgraph.Mul, opgraph.I64, i32, i32, 17, 8},
		{opgraph.Mul, opgraph.U64, u32, u32, 17, 7},
		{opgraph.Ashr, opgraph.I64, i64, exactly(31), 4, 2},
		{opgraph.Slt, opgraph.I64, i64, exactly(0), 1, 1},
	} {
		var size, depth int
		if c.in.Bits() == 64 {
			p, result := wide(t, flags, c.op, c.in, c.a, c.b)
			size, depth = p.cost(result.Low, result.High)
		} else {
			p, result, _ := narrow(flags, c.op, c.in, c.a, c.b)
			size, depth = p.cost(result)
		}
		assert.Equal(t, [2]int{c.size, c.depth}, [2]int{size, depth}, fmt.Sprint(c))
	}
}
