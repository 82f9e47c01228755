package cgramap

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/rtl"
)

const (
	squashInC       = "int f(int v) { return v < 0 ? v >> 3 : v > 60 ? 60 : v; }"
	squashAsPattern = "select(slt(v, 0), ashr(v, 3), select(slt(60, v), 60, v))"
	q31InC          = "int f(int a, int b) { return (long long)a * b >> 31; }"
	saturateInC     = "short f(short a, short b) { int s = a + b; return s > 32767 ? 32767 : s < -32768 ? -32768 : s; }"
)

// fusedCase is a loop over arrays a, b and o, on a mesh that has the operation f.
type fusedCase struct {
	definition string
	element    string
	statement  string // which may call the definition, if that is C
	machine    string // overrides
	want       int    // placements of f
}

func (c fusedCase) load(t *testing.T) (*Run, *Machine) {
	text := fmt.Sprintf("void kernel(%s a[24], %[1]s b[24], %[1]s o[24], int k) { int s = 0, v; for (int i = 0; i < 24; i++) { %s; } b[0] = s; }", c.element, c.statement)
	if strings.Contains(c.statement, "f(") {
		text = c.definition + "\n" + text
	}
	path := filepath.Join(t.TempDir(), "kernel.c")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return mustRun(t, path), mustMachine(t, "4x4", append(strings.Fields(c.machine), "fused.f="+c.definition)...)
}

func placementsOf(opcode string, r *Report) (count int) {
	for _, p := range r.Loops[0].Placement {
		if p.Opcode == opcode {
			count++
		}
	}
	return count
}

func TestFusedOperationsMatchByMeaning(t *testing.T) {
	t.Parallel()
	const call, callWithTwo = "o[i] = f(a[i])", "o[i] = f(a[i], b[i])"
	for name, c := range map[string]fusedCase{
		"a call":                       {squashInC, "int", call, "", 1},
		"two calls":                    {squashInC, "int", "o[i] = f(f(a[i]) * 9) + f(b[i])", "", 3},
		"a pattern":                    {squashAsPattern, "int", "v = a[i]; o[i] = v < 0 ? v >> 3 : v > 60 ? 60 : v", "", 1},
		"written otherwise":            {squashInC, "int", "v = a[i]; if (v >= 60) v = 60; else if (v <= -1) v >>= 3; o[i] = v", "", 1},
		"another bound":                {squashInC, "int", "v = a[i]; o[i] = v < 0 ? v >> 3 : v > 61 ? 61 : v", "", 0},
		"one value apart":              {"int f(int v) { return v == 77777 ? 1 : v * 3 + 2; }", "int", "o[i] = a[i] * 3 + 2", "", 0},
		"on a recurrence":              {squashInC, "int", "s = f(s + a[i])", "", 1},
		"narrow elements":              {squashInC, "signed char", call, "", 1},
		"a narrowed result":            {"int f(int a, int b) { return (a ^ b) * 5 + (a & b); }", "int", "s += (signed char)f(a[i], b[i])", "", 1},
		"narrow parameters":            {saturateInC, "short", callWithTwo, "", 1},
		"wider elements":               {saturateInC, "int", callWithTwo, "", 1},
		"a result that is cut":         {"unsigned char f(int a, int b) { return a * b + 7; }", "unsigned char", callWithTwo, "", 1},
		"a result that is not cut":     {"unsigned char f(int a, int b) { return a * b + 7; }", "int", "o[i] = a[i] * b[i] + 7", "", 0},
		"constants as operands":        {"int f(int v, int l, int h) { v >>= 1; return v < l ? l : v > h ? h : v; }", "int", "o[i] = f(a[i], -5, 9)", "", 1},
		"a count of bits":              {"int f(int v, int n) { int m = (1 << n - 1) - 1; return v > m ? m : v < ~m ? ~m : v; }", "int", "o[i] = f(a[i], 12)", "", 1},
		"a variable as an operand":     {"int f(int a, int b) { return a > b ? a - b : b - a; }", "int", "s += f(a[i], k)", "", 1},
		"work on a variable alone":     {"int f(int v, int m) { return v > m ? m : v < -m ? -m : v; }", "int", "o[i] = f(a[i], k)", "", 1},
		"a variable count of bits":     {"short f(int v, int n) { return v + (1 << n - 1) >> n; }", "short", "s += f(a[i], k % 8 * (k > 0) + 1)", "control=host", 1},
		"a narrow variable":            {saturateInC, "short", "o[i] = f(a[i], k)", "", 1},
		"a shared part":                {"unsigned f(unsigned x) { x ^= x << 13; x ^= x >> 17; return x ^ x << 5; }", "unsigned", call, "", 1},
		"an unrolled loop":             {"unsigned f(unsigned c) {\n#pragma unroll\nfor (int j = 0; j < 8; j++) c = c & 1 ? c >> 1 ^ 0xedb88320 : c >> 1;\nreturn c; }", "unsigned", call, "", 1},
		"floating point":               {"float f(float x) { return x > 0 ? x : x * 0.125f; }", "float", call, "", 1},
		"a floating-point pattern":     {"select(flt(0, x), x, fmul(x, 0.125))", "double", "o[i] = a[i] > 0 ? a[i] : 0.125 * a[i]", "", 1},
		"conversions":                  {"int f(int a, int b) { return a * 0.5f + b; }", "int", callWithTwo, "", 1},
		"wider inside than a word":     {q31InC, "int", callWithTwo, "word=32", 1},
		"a product on 16 bits":         {"short f(short a, short b) { return a * b + 0x4000 >> 15; }", "short", callWithTwo, "word=16", 1},
		"a saturating sum on 16 bits":  {saturateInC, "short", callWithTwo, "word=16", 1},
		"a pattern on 16 bits":         {squashAsPattern, "short", "v = a[i]; o[i] = v < 0 ? v >> 3 : v > 60 ? 60 : v", "word=16", 1},
		"opcodes that no unit has":     {squashInC, "int", call, "ops=all,-select,-smin", 1},
		"a division that no unit has":  {"int f(int a) { return a / 10 + 1; }", "int", call, "ops=all,-div,-rem", 1},
		"the only multiplier":          {"add(mul(a, b), c)", "int", "o[i] = a[i] * b[i]", "ops=all,-mul", 1},
		"slower than what it replaces": {"int f(int a) { return a * 3 + 1; }", "int", call, "latency.f=4 unpipelined=f", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, m := c.load(t)
			_, report := mustVerify(t, run, m)
			assert.Equal(t, c.want, placementsOf("f", report))
		})
	}
}

func TestASavedProgramHoldsItsFusedOperations(t *testing.T) {
	t.Parallel()
	run, _ := fusedCase{definition: squashInC, element: "int", statement: "o[i] = f(a[i])"}.load(t)
	m, err := ParseMachine("gone.toml", fmt.Sprintf("rows = 3\ncols = 3\nops = ['all', '-squash']\nfused.squash = %q\noverrides.one = {rows = 1, cols = 2, ops = ['all']}", squashInC))
	require.NoError(t, err)
	program, _ := mustVerify(t, run, m)
	report, err := verifySaved(t, written(t, encoded(t, program)), 2)
	require.NoError(t, err)
	assert.True(t, report.Verified)
	assert.Equal(t, 1, placementsOf("squash", report))
}

func TestFusedOperationsRunInVerilog(t *testing.T) {
	t.Parallel()
	const small = "rows=2 cols=2 ops=add,mov,io,compare,f " + slowHost + " "
	for _, c := range []fusedCase{
		{saturateInC, "short", "o[i] = f(a[i], b[i])", small, 1},
		{saturateInC, "short", "o[i] = f(a[i], b[i])", "rows=2 cols=2 word=16 ops=integer,io,f " + slowHost, 1},
		{q31InC, "int", "o[i] = f(a[i], b[i])", "rows=2 cols=2 word=32 ops=integer,io,f " + slowHost, 1},
		{"int f(int a) { return a * 0.375f; }", "int", "o[i] = f(a[i])", small, 1},
	} {
		run, m := c.load(t)
		simulated, _ := sameOnRTL(t, newRunner(t, rtl.Icarus), run, m, Options{Seed: 1})
		require.NotNil(t, simulated)
		assert.Equal(t, c.want, placementsOf("f", simulated))
	}
}

func TestFusedFunctionsThatAreRefused(t *testing.T) {
	t.Parallel()
	header := filepath.Join(t.TempDir(), "own.h")
	require.NoError(t, os.WriteFile(header, []byte("#define K 3\n"), 0o600))
	for definition, want := range map[string]string{
		"int f(int a) {\nreturn a + b; }":                                  "in line 2 of its C",
		"int f(int *a) { return *a + 1; }":                                 "must take numbers",
		"void f(int a) { }":                                                "must take numbers",
		"int g; int f(int a) { return g = a + 1; }":                        "uses the variable g",
		"int f(int a) { static int s; return s += a; }":                    "no memory, tables or state",
		"const int t[4] = {3, 1, 4, 1}; int f(int a) { return t[a & 3]; }": "no memory, tables or state",
		"int f(int a) { while (a > 9) a /= 3; return a; }":                 "fully unrolled",
		"int f(int a) { return a < 2 ? 1 : f(a - 1) + f(a - 2); }":         "fully unrolled",
		"int f(int a) { return a; }":                                       "computes nothing",
		"int f(int a, int b, int c, int d) { return a + b + c + d; }":      "4 operands",
		"long f(long a) { return a * 3 + 1; }":                             "a word has 32",
		fmt.Sprintf("#include %q\nint f(int a) { return a * K; }", header): "only standard headers",
		"unit.c": "the whole text of a function",
	} {
		_, err := ParseMachine("m.toml", fmt.Sprintf("rows = 2\ncols = 2\nword = 32\nfused.f = %q", definition))
		if assert.ErrorContains(t, err, want, definition) {
			assert.ErrorContains(t, err, "m.toml:4: fused.f: ")
		}
	}
	_, err := ParseMachine("m.toml", "rows = 2\ncols = 2\nfused.Half = '''\n#include <stdint.h>\n#include <stdlib.h>\nstatic int8_t mean(int8_t a, int8_t b) { return abs(a + b) >> 1; }'''")
	assert.NoError(t, err)
}
