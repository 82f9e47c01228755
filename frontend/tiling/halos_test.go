package tiling_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

func TestARecurrenceFillsOnlyItsHalo(t *testing.T) {
	written, passed, plan, runs := prepare(t, `// 4096 bytes; h=60 w=50
void f(int h, int w, unsigned *d) {
  for (int y = 1; y < h; y++)
    for (int x = 0; x < w; x++) d[y * w + x] = 3 * d[(y - 1) * w + x] + x;
}`)
	split, err := passed.Lower(plan)
	require.NoError(t, err)
	in := kerneltest.Inputs(t, written, runs[0]...)
	check(t, written, split, plan, in)
	counts, err := split.Host.Run(t.Context(), in, func(number int, l opgraph.Launch) (opgraph.Outcome, error) {
		return split.Routines[number].Evaluate(l, nil)
	})
	require.NoError(t, err)
	assert.Less(t, 5*counts.WordsIn, counts.WordsOut)
}

func TestRandomRecurrences(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/3; seed++ {
		w := &writer{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		form := w.pick("d[%s][%s]", "p[(%s) * w + %s]")
		near := func() string {
			return fmt.Sprintf(form, "y"+w.pick("", "", " - 1", " - 1", " - 2", " + 1"), "x"+w.pick("", "", " - 1", " - 2", " + 1"))
		}
		own := fmt.Sprintf(form, "y", "x")
		w.printf("// %d bytes; n=24 m=22 w=33\nvoid f(int n, int m, int w, unsigned short d[32][32], unsigned short *p) {\n", 128<<w.IntN(4))
		w.printf("for (%s) {\n%s\n", w.pick("int y = 2; y < n; y++", "int y = 2; y < 25; y++", "int y = n; y > 2; y--"), w.pick("", "", fmt.Sprintf(form, "y", "1")+" = y;"))
		w.printf("%s\nfor (%s) {\n", w.pick("", "", "#pragma unroll 2", "#pragma unroll 3"), w.pick("int x = 2; x < m; x++", "int x = 2; x < 27; x++", "int x = m; x > 2; x--"))
		w.printf("%s %s = 3 * %s + %s;\n", w.pick("", "", "", "if (y > 4)", "if (m > 9)"), own, near(), w.pick("x", near()))
		w.printf("%s\n}\n}\n}\n", w.pick("", "", "", own+" ^= "+near()+";", "if (x & 1) "+near()+" = 7;"))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(w.String())
			written, passed, plan, _ := prepare(t, w.String())
			plan.Tiling, plan.HasRoutines = tiling.Choice{When: tiling.Always, Rank: w.IntN(4)}, w.IntN(4) > 0
			split, err := passed.Lower(plan)
			require.NoError(t, err)
			for range 3 {
				check(t, written, split, plan, kerneltest.Inputs(t, written, fmt.Sprint("n=", w.IntN(30)), fmt.Sprint("m=", w.IntN(30)), "w=32"))
			}
		})
	}
}
