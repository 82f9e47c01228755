package arch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

func TestAFusedOperationMayHaveTheNameOfALaterOpcode(t *testing.T) {
	m, err := arch.Parse("m.toml", "rows = 2\ncols = 2\nops = [\"all\"]\nlatency.hypot = 3\nfused.hypot = \"sqrt(fadd(fmul(a, a), fmul(b, b)))\"\n", nil)
	require.NoError(t, err)
	require.True(t, m.Units[0].Has(m.Fused[0].Function))
	require.True(t, m.Units[0].Has(arch.FunctionOf(opgraph.Cbrt)))
	require.False(t, m.Units[0].Has(arch.FunctionOf(opgraph.Hypot)))
}

// The functions from 1 on, as saved programs hold them. No unit runs the opcodes that once had the numbers left free.
const storedFunctions = `- - input output exit - br load store mov select add sub mul div rem and or xor shl lshr ashr eq ne slt sle ult ule
	smin smax umin umax abs cast int2fp fp2int fpcast fadd fsub fmul fdiv fneg feq fne flt fle fabs sqrt exp log pow sin cos tan tanh atan2
	floor ceil round fmod copysign log2 log10 cbrt hypot sinh cosh asin acos`

func TestFunctionsKeepTheirNumbers(t *testing.T) {
	for i, name := range strings.Fields(storedFunctions) {
		require.Equal(t, strings.Trim(name, "-"), arch.Function(i+1).Opcode().String(), i+1)
	}
	m, err := arch.Parse("m.toml", "rows = 1\ncols = 1\n", nil)
	require.NoError(t, err)
	for _, op := range opgraph.Opcodes() {
		if op.Class() != opgraph.ClassImmediate && op != opgraph.Phi {
			require.Equal(t, op, m.Opcode(arch.FunctionOf(op)), "two opcodes have one encoding")
			require.Contains(t, m.Functions(), arch.FunctionOf(op), "%s has the encoding of a fused operation", op)
		}
	}
}

func TestAMachineHasALaterOpcodeOnlyByName(t *testing.T) {
	const groups = "rows = 1\ncols = 1\nlatency = {integer = 3, float = 3, math = 3}\nops = [\"all\", \"integer\", \"float\", \"math\""
	for _, op := range opgraph.Opcodes() {
		if f := arch.FunctionOf(op); int(f) > len(strings.Fields(storedFunctions)) && !op.IsPackedAccess() {
			m, err := arch.Parse("m.toml", groups+"]", nil)
			require.NoError(t, err)
			require.False(t, m.Units[0].Has(f), op)
			require.NotNil(t, op.Expansion(opgraph.I32), "%s needs an expansion, for the machines that lack it", op)

			m, err = arch.Parse("m.toml", fmt.Sprintf("%s, %q]", groups, op), nil)
			require.NoError(t, err)
			require.Equal(t, arch.Timing{Delay: 2, Busy: 1}, m.Units[0].Timing(f), "%s has the latency of its group", op)
		}
	}
}
