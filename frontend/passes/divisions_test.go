package passes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/internal/testkit/irtest"
	"cgramap/opgraph"
)

// operands returns the values of a type around each of some powers of two, and random ones of every length.
func operands(t opgraph.Type) (words []opgraph.Word) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, power := range []int{0, 1, 2, 7, 15, 16, 30, 31, 32, 62, 63} {
		for _, near := range []opgraph.Word{1<<power - 1, 1 << power, 1<<power + 1, opgraph.Word(random.Uint64() >> (63 - power))} {
			words = append(words, t.Wrap(near), t.Wrap(-near))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func TestExpandedDivisionsMeanWhatTheTableSays(t *testing.T) {
	for _, c := range []struct {
		dividend, divisor, result string
		steps                     int64 // of the loop for a divisor that varies
	}{
		{"int", "int", "int", 32}, {"unsigned", "unsigned", "unsigned", 32}, {"int", "unsigned", "unsigned", 32},
		{"unsigned char", "int", "int", 8}, {"short", "signed char", "int", 16}, {"unsigned short", "unsigned", "unsigned", 16},
		{"unsigned char", "unsigned", "unsigned", 8}, {"int", "unsigned char", "int", 32}, {"unsigned", "unsigned short", "unsigned", 32},
		{"long long", "long long", "long long", 64}, {"unsigned long long", "unsigned long long", "unsigned long long", 64},
		{"int", "int", "long long", 32}, {"unsigned", "unsigned", "long long", 32}, {"short", "int", "long long", 16}, {"unsigned", "int", "long long", 32},
	} {
		for _, divisor := range []string{"b[i]", "d"} {
			t.Run(fmt.Sprint(c, divisor), func(t *testing.T) {
				p := irtest.Compile(t, fmt.Sprintf(`void f(int n, %[1]s *a, %[2]s *b, %[2]s d, %[3]s *q, %[3]s *r) {
					for (int i = 0; i < n; i++) { q[i] = (%[3]s)a[i] / (%[3]s)%[4]s; r[i] = (%[3]s)a[i] %% (%[3]s)%[4]s; }
				}`, c.dividend, c.divisor, c.result, divisor), "simplify")
				passes.ExpandDivisions(p)
				require.NoError(t, p.Verify())
				loops := slices.Collect(ir.Find[*ir.Loop](p.Kernel().Body))
				if divisor != "d" {
					require.Len(t, loops, 2)
					require.True(t, ir.IsInt(loops[1].Cond.(*ir.Op).Args[1], c.steps), irtest.Expr(loops[1].Cond))
				}
				ir.Block{loops[0]}.Inspect(func(e ir.Expr) {
					op, isOp := e.(*ir.Op)
					require.False(t, isOp && ir.IsDivision(op.Code))
				})
				compareWithTable(t, p)
			})
		}
	}
}

func compareWithTable(t *testing.T, p *ir.Program) {
	arrays, memory := p.Kernel().Arrays(), &opgraph.Memory{}
	dividends, form := operands(arrays[0].Scalar), opgraph.Form{Type: arrays[2].Scalar}
	for _, a := range arrays {
		memory.Add(a.Name, a.Scalar, len(dividends))
	}
	elements := func(array int) opgraph.Elements { return memory.Elements(memory.Arrays[array]) }
	elements(0).SetWords(dividends)
	for _, divisor := range operands(arrays[1].Scalar) {
		elements(1).SetWords(slices.Repeat([]opgraph.Word{divisor}, len(dividends)))
		_, err := interp.Run(t.Context(), p, interp.State{Memory: memory, Scalars: map[string]opgraph.Word{"n": opgraph.Word(len(dividends)), "d": divisor}}, interp.Options{})
		require.NoError(t, err)
		for i, dividend := range dividends {
			want := [2]opgraph.Word{opgraph.Div.Evaluator()(form, dividend, divisor, 0), opgraph.Rem.Evaluator()(form, dividend, divisor, 0)}
			require.Equal(t, want, [2]opgraph.Word{elements(2).At(i), elements(3).At(i)}, "%#x by %#x", dividend, divisor)
		}
	}
}

func TestTheLongestDividendsThatOneProductDivides(t *testing.T) {
	p := irtest.Compile(t, `int f(int d) {
		int wrong = 0;
		for (int n = 32000; n < 32768; n++) wrong += (unsigned)(n - n / d * d) >= d;
		return wrong;
	}`, "simplify")
	passes.ExpandDivisions(p)
	require.NotContains(t, p.String(), "64")
	for d := opgraph.Word(1); d < 70000; d += 1 + d/50 {
		state := interp.State{Memory: &opgraph.Memory{}, Scalars: map[string]opgraph.Word{"d": d}}
		_, err := interp.Run(t.Context(), p, state, interp.Options{})
		require.NoError(t, err)
		require.Zero(t, state.Scalars[p.Kernel().Results[0].Name], d)
	}
}
