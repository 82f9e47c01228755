package frontend_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func TestTransfersCopyWhatTheKernelMayTouch(t *testing.T) {
	const head = "void kernel(int n, unsigned long size, const unsigned char index[10], int a[1000], int m[10][10]) {"
	for body, want := range map[string][2]int64{
		"for (int i = 0; i < 4; i++) a[i] = i;":                                        {0, 4},
		"for (int i = n - 1; i >= 0; i--) a[i + 2] = i;":                               {0, 6},
		"for (unsigned long i = 0; i < size; i++) a[i] += a[i + 1];":                   {6, 5},
		"for (int i = 0; i < n; i++) a[2 * i] = i;":                                    {11, 11},
		"for (int i = 0; i < n; i += 2) { a[i] = i; a[i + 1] = -i; }":                  {0, 6},
		"for (int i = 0; i < n; i++) if (i & 1) a[i] = i;":                             {6, 6},
		"for (int i = 0; i < n; i++) if (i & 1) a[i] = i; else a[i] = 2;":              {0, 6},
		"if (n < 1) return; int *p = a + 3; while (n--) *p++ = n;":                     {0, 6},
		"for (int i = 0; i < n; i++) { if (i * i > 5) break; a[i] = i; }":              {6, 6},
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i * n + j] = j;":    {0, 36},
		"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) m[i][j] = j;":         {56, 56},
		"for (int i = 0; i < n; i++) for (int j = 0; j < 10; j++) m[i][j] = j;":        {0, 60},
		"for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) a[i + j] = j;":       {11, 11},
		"for (int i = 0; i < n; i++) a[index[i]]++;":                                   {6 + 256, 256},
		"for (int i = 0; i < n; i++) a[i * i] = 1;":                                    {1000, 1000},
		"for (unsigned char i = 250; i != n; i++) a[i] = 1;":                           {256, 256},
		"for (unsigned i = -2; i != size; i++) a[i + 2] = 1;":                          {1000, 1000},
		"int t[6]; for (int i = 0; i < 6; i++) t[i] = i; a[0] = t[n - 1];":             {0, 0},
		"int t[6]; for (int i = 0; i < 6; i++) t[i] += i; a[0] = t[n - 1];":            {6, 0},
		"for (int i = 0; i < n; i++) a[i] = i; for (int i = 0; i < n; i++) a[i] *= 3;": {0, 6},
	} {
		k := kerneltest.Compile(t, head+body+"}")
		counts := runLowered(t, k, k, kerneltest.Inputs(t, k, "n=6", "size=5"))
		assert.Equal(t, want, [2]int64{counts.WordsIn, counts.WordsOut}, body)
	}
}

func TestAMissingOrShortTransferGivesAWrongResult(t *testing.T) {
	k := kerneltest.Compile(t, "void kernel(int a[8], int b[8]) { for (int i = 0; i < 8; i++) b[i] = a[i] + 1; }")
	in := kerneltest.Inputs(t, k)
	host, loops := lowered(t, k)
	transfers := regexp.MustCompile(`copy(in|out) .*`).FindAllString(host.IR(), -1)
	require.Len(t, transfers, 2)
	for _, transfer := range transfers {
		for _, damaged := range []string{"", strings.Replace(transfer, "i64(8)", "i64(7)", 1)} {
			host, err := frontend.ParseHost("host", strings.Replace(host.IR(), transfer, damaged, 1))
			require.NoError(t, err)
			got := in.Clone()
			_, err = host.Run(t.Context(), got, evaluating(loops))
			require.NoError(t, err)
			assert.NotNil(t, got.Difference(kerneltest.Run(t, k, in)), "%q for %q", damaged, transfer)
		}
	}
}
