package banking_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// lowered returns the host program of a kernel with one loop, and that loop's accesses.
func lowered(t *testing.T, c string, hasRoutines bool) (*frontend.Host, *analysis.Clashes) {
	k, err := kerneltest.Compile(t, c).Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	split, err := k.Lower(frontend.Plan{Limits: frontend.Limits{Banks: opgraph.Banks{Count: 8, WordBytes: 4}}, HasRoutines: hasRoutines})
	require.NoError(t, err)
	for _, b := range split.Routines[0].Blocks {
		if b.IsLoop {
			return split.Host, analysis.AllClashes(b.Graph, b.Setting)
		}
	}
	require.FailNow(t, "the kernel has no loop")
	return nil, nil
}

func TestOuterCountersKeepTheirResiduesUnderEitherControl(t *testing.T) {
	for _, c := range []struct {
		first, second string
		share         analysis.Share
	}{
		{"16 * i", "24 * j", analysis.Always},
		{"16 * i", "24 * j + 3", 0},
		{"16 * i", "12 * j", analysis.Always / 2},
		{"i * n", "i * n + 1", 0},
		{"i * n", "j * n", analysis.Always / 8},
	} {
		for _, hasRoutines := range []bool{false, true} {
			_, clashes := lowered(t, `int f(const int *a, int n) {
				int sum = 0;
				for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) sum += a[`+c.first+` + k] * a[`+c.second+` + k];
				return sum;
			}`, hasRoutines)
			assert.Equal(t, c.share, clashes.Between(0, 1, 0), "%v %v", c, hasRoutines)
		}
	}
}

func TestArraysStartWhereTheirAccessesStayApart(t *testing.T) {
	host, clashes := lowered(t, `int f(const int *a, const int *b, int n) {
		int sum = 0;
		for (int i = 0; i < n; i++) sum += a[i + 4] * b[i];
		return sum;
	}`, false)
	for ahead := int32(-2); ahead <= 2; ahead++ {
		assert.Zero(t, clashes.Between(0, 1, ahead))
	}
	assert.Regexp(t, `device a bank \(\d of 8\)`, host.IR())
	again, err := frontend.ParseHost("host.ir", host.IR())
	require.NoError(t, err)
	assert.Equal(t, host.IR(), again.IR())
}
