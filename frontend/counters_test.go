package frontend_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func TestNarrowCountersKeepTheResultsOfEveryRunThatEnds(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	ends := []string{"-129", "-128", "-127", "-1", "0", "1", "2", "126", "127", "128", "252", "253", "254", "255", "256"}
	var widened, ended int
	for range 400 {
		limit, order := pick("n", "n", pick(ends...), pick(ends...)+"u"), pick(" < ", " <= ", " != ")
		sign := pick("+", "-")
		if sign == "-" {
			order = strings.Replace(order, "<", ">", 1)
		}
		header := pick("i", "i", "i + 2", "i - 1") + order + limit + pick("", "", "", " && s != 77") + "; i " + sign + "= " + pick("1", "1", "2", "3", "4")
		text := fmt.Sprintf("unsigned f(int first, %s n) { unsigned s = 0, trips = 0; %s i;\nfor (i = %s; %s) { s = 3 * s + i; %s }\nreturn s + i; }",
			pick("int", "unsigned", "long", "unsigned char", "signed char"), pick("unsigned char", "signed char"), pick("first", "0", "127"),
			pick(header, header, header, "i"+sign+sign+order+limit+";"), pick("", "", "if (++trips == 300) break;"))
		k := kerneltest.Compile(t, text)
		after, err := k.Transform(frontend.PassesNamed("simplify", "widen"), frontend.TransformOptions{})
		require.NoError(t, err, text)
		if !strings.Contains(after.IR(), "var i i32") {
			continue
		}
		widened++
		for range 12 {
			in, err := k.Inputs(t.Context(), 1, frontend.Given{Values: []string{"first=" + pick(ends...), "n=" + pick(ends...)}, MaxSteps: 10_000})
			if err != nil { // n's type does not hold the value
				continue
			}
			want := in.Clone()
			if _, err := k.Run(t.Context(), want); err == nil {
				ended++
				require.Nil(t, kerneltest.Run(t, after, in).Difference(want), "%s\n%s", text, in.JSON())
			}
		}
	}
	assert.Greater(t, widened, 100)
	assert.Greater(t, ended, 500)
}

func TestLoopsWithNarrowCountersAreCounted(t *testing.T) {
	for _, header := range []string{
		"uint8_t i = 0; i < 24; i++", "int16_t i = 0; i < n; i++", "uint8_t i = 0; i < u; i += 2", "uint8_t i = 0; i < *limit; i++", "uint8_t i = 0; i <= b; i++",
		"int8_t i = 23; i >= 0; i--", "uint8_t i = b; i-- > 0;", "uint16_t i = b; i; --i", "uint8_t i = 0; i != b; i++", "uint8_t i = 0; i + 3 <= b; i += 3", "; b > 0; b--",
	} {
		k := kerneltest.Compile(t, "#include <stdint.h>\nvoid f(int n, unsigned u, uint8_t b, int *limit, int a[8]) {\n#pragma cgra split(2)\nfor ("+header+") a[0] += n; }")
		_, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		assert.NoError(t, err, header)
	}
}
