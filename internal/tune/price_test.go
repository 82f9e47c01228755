package tune_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/frontend"
	"cgramap/internal/backend/ring"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/internal/testkit/runtest"
	"cgramap/internal/tune"
	"cgramap/opgraph/passes"
)

const solver = `void f(const int a[24][24], int x[24]) {
  for (int i = 0; i < 24; i++) {
    for (int j = 0; j < i; j++) x[i] -= a[i][j] * x[j];
    x[i] ^= a[i][i];
  }
}`

func TestTheForecastIsWithinAFifthOfTheSimulation(t *testing.T) {
	t.Parallel()
	const alternating = `void f(int a[16][6], int b[16][6]) {
	  for (int t = 0; t < 8; t++) {
	    for (int i = 0; i < 16; i++) _Pragma("unroll 1") for (int j = 0, s = t; j < 6; j++) b[i][j] = s = (s * 3 + a[i][j] ^ t) * 5 + 1;
	    for (int i = 0; i < 16; i++) _Pragma("unroll 1") for (int j = 0, s = t; j < 6; j++) a[i][j] = s = (s * 7 + b[i][j] ^ t) * 9 + 2;
	  }
	}`
	for name, c := range map[string]struct {
		text     string
		contexts map[string]int // by the kind of control, if too few for the kernel
	}{
		"triangle": {solver, nil},
		"jammed product": {`void f(const int a[8][8], const int b[8][8], int c[8][8]) {
		  for (int i = 0; i < 8; i++)
		    #pragma cgra unroll_and_jam(4)
		    for (int j = 0; j < 8; j++) for (int k = 0; k < 8; k++) c[i][j] += a[i][k] * b[k][j];
		}`, nil},
		"resident loops": {alternating, nil},
		"reloaded loops": {alternating, map[string]int{"array": 16, "host": 6}},
	} {
		for _, control := range []string{"array", "host"} {
			t.Run(name+"/"+control, func(t *testing.T) {
				m := runtest.Machine(t, "4x4", "control="+control, fmt.Sprint("contexts=", cmp.Or(c.contexts[control], 64)))
				_, report := runtest.Verify(t, runOf(t, c.text), m, cgramap.Options{Seed: 1})
				require.Empty(t, report.HostCode)
				assert.Equal(t, c.contexts != nil, report.Regions[len(report.Regions)-1].Loads > 1)
				k := kerneltest.Compile(t, c.text)
				cycles, err := tune.Cycles(t.Context(), tune.Task{
					Kernel: k, Data: kerneltest.Inputs(t, k), Operations: 1 << 20, Plan: frontend.Plan{HasRoutines: control == "array"},
					IRPasses: frontend.DefaultPasses(), GraphPasses: passes.Default(), Target: ring.New(m.Machine),
				})
				require.NoError(t, err)
				t.Log(report.Cycles, cycles)
				assert.InEpsilon(t, report.Cycles.Total, cycles, 0.2)
			})
		}
	}
}

func TestTheForecastSeesDMAAndMainMemory(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"hidden":   "void f(const int a[2000], int b[2000]) { for (int i = 0, s = 0; i < 2000; i++) b[i] = s = (s * 3 ^ a[i]) * 5; }",
		"too slow": "void f(const int a[2000], const int b[2000], int c[2000]) { for (int i = 0; i < 2000; i++) c[i] = a[i] + b[i]; }",
		"far":      "int f(const int a[2048], const unsigned b[50]) { int s = 0; for (int i = 0; i < 50; i++) s += a[b[i] & 2047]; return s; }",
	} {
		t.Run(name, func(t *testing.T) {
			m := runtest.Machine(t, "edge", "scratchpad.bytes=4096")
			_, report := runtest.Verify(t, runOf(t, text), m, cgramap.Options{Seed: 1})
			k, target := kerneltest.Compile(t, text), ring.New(m.Machine)
			cycles, err := tune.Cycles(t.Context(), tune.Task{
				Kernel: k, Data: kerneltest.Inputs(t, k), Operations: 1 << 20, Plan: frontend.Plan{Limits: target.Limits(), HasRoutines: true},
				IRPasses: frontend.DefaultPasses(), GraphPasses: passes.Default(), Target: target,
			})
			require.NoError(t, err)
			t.Log(report.Cycles, cycles)
			assert.InEpsilon(t, report.Cycles.Total, cycles, 0.2)
		})
	}
}
