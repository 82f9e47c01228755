package arch_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

func TestAFusedOperationMayHaveTheNameOfALaterOpcode(t *testing.T) {
	m, err := arch.Parse("m.toml", "rows = 2\ncols = 2\nops = [\"all\"]\nlatency.hypot = 3\nfused.hypot = \"sqrt(fadd(fmul(a, a), fmul(b, b)))\"\n", nil)
	require.NoError(t, err)
	require.True(t, m.Units[0].Has(m.Fused[0].Function))
	require.True(t, m.Units[0].Has(arch.Function(opgraph.Cbrt)))
	require.False(t, m.Units[0].Has(arch.Function(opgraph.Hypot)))
}
