package tiling_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/kerneltest"
)

var firstSeed, seeds = flag.Int("first", 0, "the seed of the first random kernel"), flag.Int("seeds", 60, "how many random kernels to try")

// writer makes a kernel whose counters stay from 2 to 13, and its subscripts from 0 to 31.
type writer struct {
	*rand.Rand
	strings.Builder
	forms    [4]int // how each array is declared
	counters []string
	sums     []string
	names    int
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

func (w *writer) subscript(depth int) string {
	i, j := w.counters[max(len(w.counters)-depth, 0)], w.pick(w.counters...)
	if w.IntN(4) == 0 {
		i = w.pick(w.counters...)
	}
	if w.IntN(3) > 0 {
		return w.pick(i, i, i, i+" - 1", i+" + 1", i+" + 2")
	}
	return w.pick(i+" + "+j, "2 * "+i, "2 * "+i+" + 1", "20 - "+i, i+" / 2", "5", "n", i+" + m", fmt.Sprintf("(%s < 5 ? 5 : %s)", i, i), i+" % 4", "(e["+j+"] & 15)", "("+i+" & ~1)")
}

func (w *writer) element(array int) string {
	name, row, column := string(rune('a'+array)), w.subscript(2), w.subscript(1)
	switch w.forms[array] {
	case 0, 1:
		return fmt.Sprintf("%s[%s][%s]", name, row, column)
	case 2:
		return fmt.Sprintf("%s[(%s) * w + %s]", name, row, column)
	case 3:
		return fmt.Sprintf("%s[(%s) * 32 + %s]", name, row, column)
	}
	return fmt.Sprintf("%s[%s]", name, column)
}

func (w *writer) value() string {
	value := w.element(w.IntN(2))
	for range w.IntN(3) {
		value += w.pick(" + ", " ^ ") + w.pick(w.element(w.IntN(2)), w.element(w.IntN(4)), w.pick(w.sums...), w.pick(w.counters...))
	}
	return value
}

func (w *writer) statement() {
	switch element := w.element(2 + w.IntN(2)); w.IntN(16) {
	case 0:
		w.printf("if (e[%s] & 2) %s += 3; else %s = 4;\n", w.pick(w.counters...), element, w.pick(element, element, w.element(2)))
		return
	case 1:
		w.printf("switch (%s) { case 11: %s = %s; %s case 3: case 4: total += %s; break; %s: %s = 9; }\n",
			w.pick("m", "n", w.pick(w.counters...)), element, w.value(), w.pick("break;", "break;", ""), w.value(), w.pick("case 12", "default"), w.element(3))
		return
	case 2, 3:
		w.printf("%s = %s + 1;\n", w.element(2), w.element(2))
		return
	}
	if i := w.pick(w.counters...); w.IntN(5) == 0 {
		w.printf("if (%s) ", w.pick(i+" > 4", i+" != 2", i+" < m", i+" >= "+w.pick(w.counters...), i+" % 2", "e["+i+"] & 1", i+" == 7",
			"("+i+" ^ "+w.pick(w.counters...)+" + m) & 2", "("+i+" + "+w.pick(w.counters...)+") % 3 == 1", "("+i+" - 6) % 3 == 1"))
	}
	switch sum := w.sums[len(w.sums)-1]; w.IntN(8) {
	case 0, 1:
		w.printf("%s %s %s;\n", sum, w.pick("+=", "+=", "= 3 * "+sum+" +"), w.value())
	case 2:
		w.printf("*p++ = %s;\n", w.value())
	default:
		w.printf("%s %s %s;\n", w.element(2+w.IntN(2)), w.pick("=", "=", "+="), w.pick(w.value(), w.value(), sum))
	}
}

func (w *writer) loop() {
	i, low, high := string(rune('i'+len(w.counters))), w.pick("2", "2", "3"), w.pick("n", "m", "14", "13")
	if w.counters != nil && w.IntN(5) == 0 {
		low = w.pick(w.counters...)
	} else if w.counters != nil && w.IntN(5) == 0 {
		high = w.pick(w.counters...)
	}
	if w.IntN(5) == 0 {
		w.printf("#pragma %s\n", w.pick("unroll 2", "unroll 3", "cgra unroll_and_jam(2)", "cgra flatten", "cgra reuse", "hlt block(4)"))
	}
	end := "}\n"
	if kind := w.IntN(12); kind == 1 {
		w.printf("{ int %s = %s; do {\n", i, low)
		end = fmt.Sprintf("} while (++%s < %s); }\n", i, high)
	} else if kind == 2 {
		w.printf("for (%[4]s %[1]s = %[2]s, %[1]s2 = %[3]s - 1 + !%[3]s; %[1]s %[5]s %[1]s2; %[1]s += %[6]s, %[1]s2--) {\n", i, low, high, w.pick("int", "unsigned"), w.pick("<", "<="), w.pick("1", "2"))
	} else if kind == 3 {
		w.printf("for (int %[1]s = %[2]s; %[1]s < %[3]s && %[1]s <= %[4]s; %[1]s++) {\n", i, low, high, w.pick(append([]string{"m"}, w.counters...)...))
	} else if kind == 0 {
		w.printf("for (int %[1]s = %[3]s - 1; %[1]s >= (int)%[2]s; %[1]s--) {\n", i, low, high)
	} else {
		w.printf("for (%[5]s %[1]s = %[2]s; %[1]s < %[3]s; %[1]s += %[4]s) {\n", i, low, high, w.pick("1", "1", "1", "1", "2", "3"), w.pick("int", "int", "int", "unsigned", "long"))
	}
	defer func(counters, sums []string) { w.counters, w.sums = counters, sums }(w.counters, w.sums)
	w.counters = append(w.counters, i)
	if len(w.counters) < 3 && w.IntN(len(w.counters)+2) < 3 && w.IntN(6) > 0 {
		if w.IntN(2) == 0 {
			w.names++
			w.printf("unsigned s%d = %s;\n", w.names, w.pick("1", w.element(0)))
			w.sums = append(w.sums, fmt.Sprint("s", w.names))
		}
		for _, odds := range []int{5, 1, 6, 2} {
			if isLoop := odds == 1 || odds == 6; isLoop && w.IntN(odds) == 0 {
				w.loop()
			} else if !isLoop && w.IntN(odds) == 0 {
				w.statement()
			}
		}
	} else {
		for range 1 + w.IntN(2) {
			w.statement()
		}
	}
	w.WriteString(end)
}

func randomKernel(random *rand.Rand) string {
	w := &writer{Rand: random, sums: []string{"total"}}
	w.printf("unsigned f(int n, int m, int w, const unsigned char e[16], unsigned short *p")
	for i := range w.forms {
		w.forms[i] = w.IntN(6)
		w.printf(", unsigned %s "+[]string{"%c[32][32]", "%c[32][w]", "*%c", "*%c", "%c[32]", "*%c"}[w.forms[i]], w.pick("char", "short", "int", "long"), 'a'+i)
	}
	w.printf(") {\nunsigned total = 0;\n")
	for range 1 + w.IntN(4)/3 {
		w.loop()
	}
	w.printf("return total;\n}\n")
	return w.String()
}

func TestRandomNestsOnTinyScratchpads(t *testing.T) {
	tiled, cut := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			c := randomKernel(random)
			defer func() {
				if t.Failed() {
					t.Log(c)
				}
			}()
			written := kerneltest.Compile(t, c)
			passed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			if err != nil { // a pragma is refused
				written = kerneltest.Compile(t, strings.ReplaceAll(c, "#pragma", "//"))
				passed, err = written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			}
			require.NoError(t, err)
			typical := kerneltest.Inputs(t, written, "n=12", "m=11", "w=33")
			other := kerneltest.Inputs(t, written, fmt.Sprint("n=", random.IntN(15)), fmt.Sprint("m=", random.IntN(15)), fmt.Sprint("w=", 32+random.IntN(3)))
			plan := planFor(128<<random.IntN(4), tiling.Choice{When: tiling.Always, Rank: random.IntN(3) * random.IntN(5), Unpadded: random.IntN(2) == 0}, typical)
			plan.HasRoutines, plan.Scratchpad.Latency = random.IntN(4) > 0, 20*random.IntN(8)
			split, err := passed.Lower(plan)
			require.NoError(t, err)
			check(t, written, split, plan, typical)
			check(t, written, split, plan, other)
			for _, n := range split.Tiling.Nests {
				if tiled++; len(n.Tiles) > 1 {
					cut++
				}
			}
		})
	}
	t.Logf("%d nests have buffers, and %d are cut along several axes", tiled, cut)
	assert.Greater(t, tiled, *seeds/2)
	assert.Greater(t, cut, *seeds/20)
}
