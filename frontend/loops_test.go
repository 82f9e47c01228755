package frontend_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/kerneltest"
)

// withoutFallbacks drops from printed C the guard against overlap, and each loop that starts with the mark of a fallback.
func withoutFallbacks(printed string) string {
	printed = regexp.MustCompile(`(?ms)^#ifdef __CGRAMAP__.*?^#endif|^  if \(cgra_overlap\(.*?^  }`).ReplaceAllString(printed, "")
	for {
		mark := regexp.MustCompile(`(?m)^( *)\S.*\n *#pragma cgramap fallback\n`).FindStringSubmatchIndex(printed)
		if mark == nil {
			return printed
		}
		_, rest, _ := strings.Cut(printed[mark[0]:], "\n"+printed[mark[2]:mark[3]]+"}")
		printed = printed[:mark[0]] + rest
	}
}

func TestPragmasTransformLoopsOrNameTheObstacle(t *testing.T) {
	b := newBatch(t)
	eachCase(t, "testdata/loops.txtar", func(t *testing.T, name, text string) {
		expected, _, _ := strings.Cut(strings.TrimPrefix(text, "// "), "\n")
		k := kerneltest.Compile(t, text)
		transformed, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
		if strings.HasPrefix(name, "refused") {
			require.ErrorContains(t, err, "k.c:"+expected)
			return
		}
		require.NoError(t, err)
		printed, err := transformed.C()
		require.NoError(t, err)
		fast := withoutFallbacks(printed)
		assert.Equal(t, expected, fmt.Sprint(strings.Count(fast, "for (")+strings.Count(fast, "while (")), printed)
		assert.NotContains(t, fast, "#pragma")
		var in, out *data.Set
		for _, n := range []int{0, 1, 4, 5, 9} {
			in = kerneltest.Inputs(t, k, fmt.Sprint("n=", n))
			out = checkLowering(t, k, in)
		}
		b.check(t, printed, k.Name(), in, out, 0)
	})
}
