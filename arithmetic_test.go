package cgramap

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/driver"
	"cgramap/internal/testkit/gcctest"
	"cgramap/internal/testkit/kerneltest"
)

const arithmeticPrelude = `#include <math.h>
#include <stdint.h>
#define EACH for (int i = 0; i < 16; i++)
#define CLAMP(x, lo, hi) ((x) < (lo) ? (lo) : (x) > (hi) ? (hi) : (x))
#define ROT(v, n) ((v) >> (n) | (v) << (32 - (n)))
`

// verifyLoop maps a kernel of one loop, and compares the array's results with gcc's.
func verifyLoop(t *testing.T, text, inputs string, m *Machine) LoopReport {
	inputs = cmp.Or(inputs, "{}")
	run := runText(t, "k.c", arithmeticPrelude+text, Inputs{Seed: 1, JSON: inputs})
	_, report := mustVerify(t, run, m)
	given, err := kerneltest.FromJSON(t, run.kernel.source.(*driver.C).Written, inputs)
	require.NoError(t, err)
	gcctest.Check(t, native.Kernel{Sources: kerneltest.Source(arithmeticPrelude + text), Options: frontend.Options{Func: "f"}}, given, report.final.(*data.Set), 0)
	return report.Loops[0]
}

func TestRecurrencesAreAsShortAsTheLoopAllows(t *testing.T) {
	t.Parallel()
	const (
		zeros = `{"a": [-1, "nan", -0.0, 0.0, "nan", "nan", -0.0, -2, 0.0, "-inf", "nan", -3, -0.0, "nan", -5, -4]}`
		trail = "void f(float a[16], float o[16]) { float m = -9; EACH { STEP; o[i] = m; } }"
	)
	step := func(s string) string { return strings.Replace(trail, "STEP", s, 1) }
	for name, c := range map[string]struct {
		text, inputs string
		ii           int
	}{
		"bytes":            {"uint8_t f(uint8_t a[16]) { uint8_t s = 0; EACH s += a[i]; return s; }", "", 1},
		"guarded shorts":   {"void f(short a[16], int o[16], short s) { EACH { if (a[i] > 0) s -= a[i]; o[i] = s; } }", "", 1},
		"two bytes a step": {"uint8_t f(uint8_t a[16]) { uint8_t s = 0; EACH { s += a[i]; s += i; } return s; }", "", 1},
		"guarded maximum":  {"int f(int a[16]) { int m = -9; EACH if (i % 4 == 1 && a[i] > m) m = a[i]; return m; }", "", 1},
		"clamp in stores":  {"void f(int a[16], uint8_t o[16]) { EACH { if (a[i] > 255) o[i] = 255; else if (a[i] < 0) o[i] = 0; else o[i] = a[i]; } }", "", 1},
		"masked":           {"unsigned f(unsigned a[16]) { unsigned s = 0; EACH s = (s + a[i]) % 4096; return s; }", "", 1},
		"least byte":       {"int f(int8_t a[16]) { int8_t m = a[3]; EACH if (a[i] < m) m = a[i]; return m; }", "", 1},
		"late term":        {"unsigned f(unsigned a[16], unsigned p, unsigned q) { EACH { unsigned t = ROT(p, 5) + q + a[i] + p; q = p; p = t; } return p; }", "", 3},
		"maximum":          {step("if (a[i] > m) m = a[i]"), zeros, 1},
		"last maximum":     {step("if (a[i] >= m) m = a[i]"), zeros, 1},
		"macro":            {step("m = m > a[i] ? m : a[i]"), zeros, 1},
		"fminf":            {"float f(float a[16]) { float m = a[1]; EACH m = fminf(m, a[i]); return m; }", zeros, 1},
		"arg-maximum":      {"int f(double a[16]) { double m = a[0]; int k = 0; EACH if (a[i] > m) { m = a[i]; k = i; } return k; }", zeros, 1},
		"guarded sum":      {"float f(float a[16]) { float s = -0.0f; EACH if (a[i] > 0) s += a[i]; return s; }", zeros, 1},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.ii, verifyLoop(t, c.text, c.inputs, mustMachine(t, "4x4")).II)
		})
	}
}

func TestIdiomsBecomeTheMachinesOwnOperations(t *testing.T) {
	t.Parallel()
	checkIdioms(t, "word=32", []idiom{
		{"short", "x > 0 ? x : -x", "abs"},
		{"uint8_t", "x > y ? x - y : y - x", "sub abs"},
		{"int", "CLAMP(x, -100, 1000)", "smin smax"},
		{"int", "CLAMP(x, -128, 127)", "ssat"},
		{"short", "(uint8_t)CLAMP(x, 0, 255)", "usat"},
		{"short", "CLAMP(x + y, -32768, 32767)", "saddsat"},
		{"int", "CLAMP((int64_t)x - y, INT32_MIN, INT32_MAX)", "ssubsat"},
		{"uint8_t", "x + y > 255 ? 255 : x + y", "uaddsat"},
		{"unsigned", "x + y < x ? ~0u : x + y", "uaddsat"},
		{"unsigned", "x > y ? x - y : 0", "usubsat"},
		{"unsigned", "ROT(x, 7)", "rotl"},
		{"unsigned", "x >> (y & 31) | x << (-y & 31)", "rotr"},
		{"uint8_t", "x << 3 | x >> 5", "rotl"},
		{"unsigned", "(uint64_t)x * y >> 32", "mulhu"},
		{"int", "(int64_t)x * y >> 31", "mul mulh shl lshr or"},
		{"short", "CLAMP(x + y, 0, 255)", "add usat"},
		{"int", "CLAMP((int64_t)x + y, -128, 127)", "saddsat ssat"},
	})
	checkIdioms(t, "word=16", []idiom{
		{"short", "CLAMP(x + y, 0, 255)", "saddsat usat"},
		{"short", "CLAMP(x - y, -2048, 2047)", "ssubsat ssat"},
		{"short", "CLAMP(x - y, -32767, 32767)", "ssubsat smax"},
		{"short", "CLAMP(x + y, -100, 1000)", "saddsat smax smin"},
		{"uint16_t", "x + y > 50000 ? 50000 : x + y", "uaddsat umin"},
	})
}

// idiom is an expression of two elements x and y, with the opcodes that it should become.
type idiom struct{ element, value, want string }

func checkIdioms(t *testing.T, word string, idioms []idiom) {
	m := mustMachine(t, "4x4", word, "ops=integer,io,mulh,mulhu,saddsat,ssubsat,uaddsat,usubsat,ssat,usat,rotl,rotr")
	for _, c := range idioms {
		t.Run(c.value, func(t *testing.T) {
			text := strings.ReplaceAll("void f(T a[16], T b[16], T o[16]) { EACH { T x = a[i], y = b[i]; o[i] = ", "T", c.element) + c.value + "; } }"
			var computes []string
			for _, op := range verifyLoop(t, text, "", m).Placement {
				if op.Opcode != "load" && op.Opcode != "store" {
					computes = append(computes, op.Opcode)
				}
			}
			assert.ElementsMatch(t, strings.Fields("add "+c.want), computes, "a counter and the idiom")
		})
	}
}

func TestCoverageSaysWhetherTheDataSaturated(t *testing.T) {
	t.Parallel()
	const text = arithmeticPrelude + "short f(short a[16]) { short s = 0; EACH s = CLAMP(s + a[i], -32768, 32767); return s; }"
	for last, bothWays := range map[string]int{"7": 0, "32767": 1} {
		run := runText(t, "k.c", text, Inputs{JSON: `{"a": [` + strings.Repeat("1, ", 15) + last + "]}"})
		_, report := mustVerify(t, run, mustMachine(t, "4x4", "ops=all,saddsat"))
		assert.Equal(t, 1, report.Loops[0].II)
		assert.Equal(t, 1, report.Coverage.Conditions)
		assert.Equal(t, bothWays, report.Coverage.BothWays)
	}
}
