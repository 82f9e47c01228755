package tiling_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/kerneltest"
)

// inPlaceKernel updates one array, whose subscripts stay from 0 to 127 while n and k stay from 0 to 40.
func inPlaceKernel(random *rand.Rand) string {
	w, hasRows := &writer{Rand: random}, random.IntN(2) == 0
	subscript := func(i string) string {
		return w.pick(i, i, i, i+" + k", i+" + 1", i+" + 80", "2 * "+i, "2 * "+i+" + 1", "n - 1 - "+i, "127 - "+i, i+" / 2", i+" + n", "k")
	}
	element := func() string {
		if hasRows {
			return fmt.Sprintf("a[(%s) * 128 + %s]", w.pick("i", subscript("i")), w.pick("j", "j", subscript("j")))
		}
		return "a[" + subscript("i") + "]"
	}
	loop := func(i string) {
		w.printf(w.pick("for (int %[1]s = 0; %[1]s < n; %[1]s++) {\n", "for (int %[1]s = 0; %[1]s < n / 2; %[1]s++) {\n", "for (int %[1]s = n - 1; %[1]s >= 0; %[1]s--) {\n"), i)
	}
	w.printf("unsigned f(unsigned short *a, int n, int k) {\nunsigned s = 0;\n")
	end := "}\n"
	if loop("i"); hasRows {
		loop("j")
		end += end
	}
	for range 1 + w.IntN(2) {
		first, second := element(), element()
		w.printf("%s%s\n", w.pick("", "", "", "", "if (i & 1) ", "if (i > k) "), w.pick(first+" = "+second+" + 1;", first+" = "+second+" + s;", first+" += 3;", "s = 3 * s + "+first+";",
			fmt.Sprintf("{ int t = %[1]s; %[1]s = %[2]s; %[2]s = t; }", first, second)))
	}
	w.printf("%sreturn s;\n}\n", end)
	return w.String()
}

func TestRandomUpdatesInPlace(t *testing.T) {
	apart := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		c := inPlaceKernel(random)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(c)
			written := kerneltest.Compile(t, c)
			passed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			require.NoError(t, err)
			typical := kerneltest.Inputs(t, written, "n=37", fmt.Sprint("k=", random.IntN(41)))
			plan := planFor(64<<random.IntN(4), tiling.Choice{When: tiling.Always, Rank: random.IntN(4)}, typical)
			plan.Scratchpad.Latency = 20 * random.IntN(2)
			split, err := passed.Lower(plan)
			require.NoError(t, err)
			check(t, written, split, plan, typical)
			check(t, written, split, plan, kerneltest.Inputs(t, written, fmt.Sprint("n=", random.IntN(41)), fmt.Sprint("k=", random.IntN(41))))
			if nests := split.Tiling.Nests; len(nests) > 0 && len(nests[0].Buffers) > 1 {
				apart++
			}
		})
	}
	t.Logf("%d nests have several buffers", apart)
	assert.Greater(t, apart, *seeds/10)
}
