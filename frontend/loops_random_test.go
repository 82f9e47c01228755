package frontend_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

var randomNests = flag.Int("random-nests", 48, "the number of nests that get random pragmas")

// transformations is the number of pragmas that the writers use.
const transformations = 13

// nestWriter writes nests whose subscripts stay within 64 elements while n and m are at most 7.
type nestWriter struct{ *rand.Rand }

func (w nestWriter) one(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w nestWriter) subscript(counters []string) string {
	c := w.one(counters...)
	return fmt.Sprint(w.one(c, c, c, c, c+" + "+w.one(counters...), "-"+c, "2 * "+c, "1"), " + ", 28+w.IntN(2)*w.IntN(3))
}

func (w nestWriter) element(counters []string) string {
	first, last := counters[0], counters[len(counters)-1]
	return w.one(
		fmt.Sprintf("%s[%s][%s]", w.one("a", "b"), w.subscript(counters), w.subscript(counters)),
		fmt.Sprintf("%s[%s + %d][%s + %d]", w.one("a", "b"), first, 28+w.IntN(2), last, 28+w.IntN(3)),
		fmt.Sprintf("c[%s + 28][%s + 28]", first, last),
		fmt.Sprintf("v[%s]", w.subscript(counters)),
	)
}

func (w nestWriter) statement(counters []string) string {
	value := fmt.Sprintf("in[%s] * 3 + %s", w.subscript(counters), w.one(w.element(counters), w.element(counters), w.one(counters...), "in[28]"))
	switch w.IntN(12) {
	case 0:
		return fmt.Sprintf("sum += %s;\n", value)
	case 1:
		return fmt.Sprintf("t = %s;\n%s = t ^ 5;\n", value, w.element(counters))
	case 2:
		return fmt.Sprintf("if (%s) %s = %s;\n", w.one("in[30 + "+w.one(counters...)+"] & 1", w.one(counters...)+" < 3"), w.element(counters), value)
	case 4, 5, 6:
		neighbour := func() string {
			return fmt.Sprintf("%s[%s + %d]", w.one("v", "v", "in", "a[28]"), counters[len(counters)-1], 26+w.IntN(5))
		}
		return fmt.Sprintf("%s%s = %s - %s * 3;\n", w.one("", "", "if (t & 1) "), strings.Replace(neighbour(), "in", "v", 1), neighbour(), neighbour())
	case 3:
		return w.one("t = 1;\n", "t = t * 3 + 1;\n", w.element(counters)+" = t;\n")
	}
	return fmt.Sprintf("%s %s %s;\n", w.element(counters), w.one("=", "=", "+="), value)
}

func (w nestWriter) pragma(counters []string) string {
	own, size := len(counters)-1, func() string { return w.one("2", "3", "4") }
	i, j := []string{"i", "j", "k", "l"}[own], []string{"i", "j", "k", "l"}[own+1]
	return "#pragma " + w.one(
		"hlt block("+size()+")", "hlt block("+size()+", "+size()+")", "hlt block(2, "+size()+", 3)", "unroll "+size(), "unroll",
		"cgra unroll_and_jam("+size()+")", "cgra unroll_and_jam(2)", "cgra interchange", "cgra interchange(k, i, j)", "cgra skew("+w.one("1", "-1", "2")+")",
		"cgra fuse("+w.one("0", "1", "-1")+")", "cgra together", "cgra distribute", "cgra flatten", "cgra reuse", "cgra reuse", "cgra split("+size()+")", "cgra specialize(n=5)",
		fmt.Sprintf("cgra schedule(%s)", w.one(i+" + "+j+", "+j, "-"+i, "2 * "+j+" + "+i, "("+i+" + "+j+") / 3, "+i)),
	) + "\n"
}

func (w nestWriter) loop(counters []string) string {
	c, low, high := []string{"i", "j", "k"}[len(counters)], w.one("0", "0", "1", "-2"), w.one("n", "m", "n - 1", "5", "6")
	if len(counters) > 0 && w.IntN(3) == 0 {
		low, high = w.one(low, w.one(counters...)), w.one(high, w.one(counters...)+" + 1")
	}
	head := w.one("%[1]s = %[2]s; %[1]s < %[3]s; %[1]s++", "%[1]s = %[2]s; %[1]s < %[3]s; %[1]s++", "%[1]s = %[2]s; %[1]s <= %[3]s; ++%[1]s",
		"%[1]s = %[2]s; %[1]s < %[3]s; %[1]s += 2", "%[1]s = %[3]s; %[1]s > %[2]s; %[1]s--")
	counters = append(counters[:len(counters):len(counters)], c)
	text := fmt.Sprintf("@%s\nfor (%s) {\n", strings.Join(counters, ""), fmt.Sprintf(head, c, low, high))
	for range 1 + w.IntN(2)*w.IntN(3) {
		if len(counters) < 3 && w.IntN(1+len(counters)) < 2 && w.IntN(4) > 0 {
			text += w.loop(counters)
		} else {
			text += w.statement(counters)
		}
	}
	return text + "}\n"
}

// program returns a kernel in lines, of which those that start with @ are places for pragmas.
func (w nestWriter) program() []string {
	return strings.SplitAfter("unsigned f(int n, int m, const unsigned in[64], unsigned a[64][64], unsigned b[64][64], unsigned c[64][64], unsigned v[64]) {\n"+
		"int i = 0, j = 0, k = 0; unsigned t = 0, sum = 0;\n"+w.loop(nil)+w.one("", "", w.loop(nil))+
		"return sum + n + m"+w.one("", "", "", " + t", " + i + 9 * j + 81 * k")+";\n}\n", "\n")
}

func TestRandomPragmasAreRefusedOrKeepTheResults(t *testing.T) {
	t.Parallel()
	accepted, refusedForDependence := map[string]int{}, 0
	for seed := range uint64(*randomNests) {
		w := nestWriter{rand.New(rand.NewPCG(seed, 6))}
		lines := w.program()
		// Pragmas are added one at a time, and stay if they are accepted.
		for range 6 {
			at := w.IntN(len(lines))
			for !strings.HasPrefix(lines[at], "@") {
				at = (at + 1) % len(lines)
			}
			before, pragma := lines[at], w.pragma(strings.Split(strings.Fields(lines[at])[0][1:], ""))
			lines[at] += pragma
			text := strings.ReplaceAll(strings.Join(lines, ""), "@", "// ")
			k := kerneltest.Compile(t, text)
			transformed, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
			if err != nil {
				require.ErrorContains(t, err, "#pragma ", text)
				lines[at], refusedForDependence = before, refusedForDependence+strings.Count(err.Error(), "dependence")
				continue
			}
			accepted[strings.FieldsFunc(strings.NewReplacer("#pragma", "", "cgra", "", "hlt", "").Replace(pragma), func(r rune) bool { return strings.ContainsRune(" (\n", r) })[0]]++
			for _, sizes := range [][]string{{"n=5", "m=7"}, {fmt.Sprint("n=", w.IntN(9)-1), fmt.Sprint("m=", w.IntN(8))}} {
				in := kerneltest.Inputs(t, k, sizes...)
				require.Nil(t, kerneltest.Run(t, transformed, in).Difference(kerneltest.Run(t, k, in)), "seed %d, %v\n%s", seed, sizes, text)
			}
			if seed%4 == 0 {
				t.Run(fmt.Sprint(seed), func(t *testing.T) { checkLowering(t, k, kerneltest.Inputs(t, k, "n=5", "m=6")) })
			}
		}
	}
	assert.Len(t, accepted, transformations, "every transformation is accepted somewhere: %v", accepted)
	assert.Greater(t, refusedForDependence, *randomNests/4)
}
