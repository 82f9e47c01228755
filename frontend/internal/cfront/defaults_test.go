package cfront_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/diag"
	"cgramap/internal/testkit/kerneltest"
)

// compileParts takes a text whose files have a line of dashes between them.
func compileParts(text string, options frontend.Options) (*frontend.Kernel, error) {
	var sources []frontend.Source
	for i, file := range strings.Split(text, "\n--\n") {
		sources = append(sources, frontend.Source{Name: fmt.Sprintf("k%d.c", i), Text: file})
	}
	return frontend.Compile(sources, options)
}

// Each number is what gcc's build gets from the kernel's first call.
func TestGlobalsStartAsTheProgramLeavesThem(t *testing.T) {
	const (
		scalar = " g; int kernel(void) { return g++; }\n"
		five   = " g = 5; int kernel(void) { return g; }\n"
		array  = " g[4]; int kernel(void) { g[1]++; return g[0] + g[2]; }\n"
		table  = " g[4] = {1, 2, 3}; int kernel(void) { return g[2]; }\n"
		record = " struct { int x, v[2]; } g; int kernel(void) { return g.v[1]; }\n"
	)
	const generated = -1
	for text, want := range map[string]int{
		"int seen; static int hits[4]; int kernel(void) { hits[1]++; return seen + hits[0] + hits[2]; }": 0,
		"static int" + array: 0,
		"static" + record:    0,
		"static int" + array + "static void unused(void) { g[0] = 1; }":               0,
		"static int" + array + "int get(int i) { return g[i] + sizeof g; }":           0,
		"static int" + array + "void set(int x) { *(g + 1) = x; }":                    generated,
		"static int" + array + "int *all(void) { return g; }":                         generated,
		"static int" + array + "int *first = g;":                                      generated,
		"static" + record + "void set(int x) { int *v = g.v; v[1] = x; }":             generated,
		"static int" + scalar + "#define G g\nvoid set(void) { unknown_t x; G = x; }": generated,
		"int" + array:         generated,
		"extern int" + scalar: generated,
		"int" + five + "void set(int x) { g = x; }": 5,

		"int" + array + "int main() { return kernel(); }":                                                                                     0,
		"int" + array + "void set(void) { g[0] = 1; } int main() { kernel(); set(); kernel(); }":                                              0,
		"int" + array + "void set(void) { g[0] = 1; } int main() { set(); kernel(); }":                                                        generated,
		"int" + array + "void set(void) { g[0] = 1; } void (*hook)(void) = set; int main() { hook(); kernel(); }":                             generated,
		"int" + array + "void set(void); int main() { set(); kernel(); }":                                                                     generated,
		"static int" + array + "void set(void); int main() { set(); kernel(); }":                                                              0,
		"#include <stdio.h>\nint" + array + "int main() { printf(\"%d\", g[0]); kernel(); }":                                                  0,
		"#include <stdio.h>\nint" + scalar + "int main() { scanf(\"%d\", &g); kernel(); }":                                                    generated,
		"static int g; static void set(void) { g = 4; } int kernel(void) { int old = g; set(); return old; } int main() { set(); kernel(); }": 4,
		"int" + scalar + "int main() { g = 5 * 10; kernel(); }":                                                                               50,
		"int" + scalar + "int main() { kernel(); g = 50; }":                                                                                   0,
		"int" + scalar + "int main() { int g; g = 70; kernel(); }":                                                                            0,
		"int" + scalar + "int main(int c) { if (c > 1) g = 50; kernel(); }":                                                                   generated,
		"int" + scalar + "int main(int c) { if (c > 1) kernel(); g = 50; kernel(); }":                                                         generated,
		"int" + scalar + "int main() { goto run; g = 50; run: kernel(); }":                                                                    0,
		"int" + scalar + "int main() { if (unknown.x)\n{ g = 50; }\nkernel(); }":                                                              generated,
		"int" + five + "int main() { g = 6; g = 7; kernel(); g = 8; }":                                                                        7,
		"int" + five + "void set(void) { g = 1; } int main() { set(); g = 7; set(); kernel(); }":                                              1,
		"int" + five + "int main() { g += 1; kernel(); }":                                                                                     generated,
		"int" + table + "int main() { g[2] = 9; kernel(); }":                                                                                  generated,
		"void show(int *); int" + table + "int main() { for (int i = 0; i < 3; i++) kernel(); show(g); }":                                     3,
		"void show(const int *); int" + table + "int main() { show(g); kernel(); }":                                                           3,

		"extern int" + array + "--\nint g[4]; int kernel(void); int main() { kernel(); }":                             0,
		"extern int" + array + "--\nint g[4]; int kernel(void); int main() { g[0] = 1; kernel(); }":                   generated,
		"int" + scalar + "--\nextern int g; int kernel(void); int main() { g = 9; kernel(); }":                        9,
		"int" + scalar + "--\nstatic int g; int kernel(void); int main() { g = 9; kernel(); }":                        0,
		"int" + five + "void set(void); int main() { set(); kernel(); }\n--\nextern int g; void set(void) { g = 6; }": 6,

		"int kernel(int n) { return n; } int n; int main() { kernel(n); n = 9; }":                              0,
		"int kernel(int n) { return n; } int main() { int n = 3, m = n + 1; n = 8; kernel(m); }":               4,
		"int kernel(int n) { return n; } int main() { for (int i = 0; i < 2; i++) { int n = 6; kernel(n); } }": 6,
	} {
		k, err := compileParts(text, frontend.Options{})
		require.NoError(t, err, text)
		stored, err := frontend.ParseIR("k.ir", k.IR())
		require.NoError(t, err, text)
		in := kerneltest.Inputs(t, stored)
		if want == generated {
			assert.NotEmpty(t, in.GeneratedGlobals, text)
		} else {
			assert.Empty(t, in.GeneratedGlobals, text)
			assert.EqualValues(t, want, kerneltest.Leaf(t, kerneltest.Run(t, stored, in), "return").Words[0], text)
		}
	}
}

func TestAnArgumentThatMainDoesNotDecideIsNotTakenFromIt(t *testing.T) {
	for _, main := range []string{
		"int main(int c) { if (c) kernel(3, 0); kernel(4, 0); }",
		"int main() { for (int n = 0; n < 9; n++) kernel(n, 0); }",
		"void set(int *); int main() { int n = 3, *p = &n; set(p); kernel(n, 0); }",
		"int main() { int n = 3;\nn = unknown.x;\nkernel(n, 0); }",
	} {
		in := kerneltest.Inputs(t, kerneltest.Compile(t, "void kernel(int n, int *a) { for (int i = 0; i < n; i++) a[i]++; }\n"+main))
		assert.Equal(t, []string{"nothing decides n, so it is 32; set it with " + string(diag.Args) + " n=VALUE"}, in.Notes, main)
	}
}

func TestNothingIsGeneratedForMain(t *testing.T) {
	const main = "extern int x; int x; extern int y[2]; struct { float f; } s;\nint main(int argc, char **argv) { return 10 * argc + x + y[1] + s.f; }"
	k, err := compileParts(main+"\n--\nint y[2];", frontend.Options{Func: "main"})
	require.NoError(t, err)
	in := kerneltest.Inputs(t, k)
	assert.Empty(t, in.GeneratedGlobals)
	assert.EqualValues(t, 10, kerneltest.Leaf(t, kerneltest.Run(t, k, in), "return").Words[0])
	_, err = compileParts(main, frontend.Options{Func: "main"})
	require.ErrorContains(t, err, "k0.c:1:33: the global y is not defined")
}

func TestAnInitialiserThatMainOverwritesStaysInPrintedC(t *testing.T) {
	for _, main := range []string{"g += 1;", "g = g + 1;"} {
		text, err := kerneltest.Compile(t, "int g = 57; int kernel(void) { return g; } int main() { "+main+" kernel(); }").C()
		require.NoError(t, err)
		assert.Contains(t, text, "g = 57")
	}
}

func TestInputsOverlapAsMainsArgumentsDo(t *testing.T) {
	const shift = "void kernel(int n, int *dst, int *src) { for (int i = 0; i < n; i++) dst[i] = src[i] + 1; }"
	for main, want := range map[string]string{
		"int a[5]; int main(void) { kernel(4, a + 1, a); }":                                      `{"dst": "&src[1]", "src": [0, 1, 2, 3, 4]}`,
		"int main(void) { int a[4] = {7, 0, 0, 9}, *p = &a[1]; kernel(2, p + 1, p); }":           `{"dst": "&src[1]", "src": [0, 1, 2]}`,
		"struct { int m[2][2]; } s = {{{5}}}; int main(void) { kernel(3, &s.m[0][1], s.m[0]); }": `{"dst": "&src[1]", "src": [5, 6, 7, 8]}`,
	} {
		k, err := frontend.ParseIR("k.ir", kerneltest.Compile(t, shift+main).IR())
		require.NoError(t, err)
		assert.JSONEq(t, want, string(kerneltest.Run(t, k, kerneltest.Inputs(t, k)).JSON()), main)
	}
	for main, pointer := range map[string]string{
		"int main(void) { int *p = malloc(20); kernel(4, p, p + 1); }": "src",
		"int a[4], b[4]; int main(void) { kernel(4, a, b); }":          "",
	} {
		assert.Equal(t, pointer, kerneltest.Inputs(t, kerneltest.Compile(t, "#include <stdlib.h>\n"+shift+main)).Overlap(), main)
	}
	var results struct{ G []int }
	k := kerneltest.Compile(t, "int g[4] = {1}; void kernel(int *p) { for (int i = 0; i < 3; i++) p[i] = 2 * g[i]; } int main(void) { kernel(g + 1); }")
	require.NoError(t, json.Unmarshal(kerneltest.Run(t, k, kerneltest.Inputs(t, k)).JSON(), &results))
	assert.Equal(t, []int{1, 2, 4, 8}, results.G)
}
