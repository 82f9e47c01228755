package timing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/opgraph"
)

func machine(t testing.TB, name, overrides string) *arch.Machine {
	text, _ := archs.Text(name)
	m, err := arch.Parse(name, text, strings.Fields(overrides))
	require.NoError(t, err)
	return m
}

func TestTheStoredModelHasEveryTermAndOperator(t *testing.T) {
	text, err := Stored().JSON()
	require.NoError(t, err)
	assert.JSONEq(t, string(storedModel), string(text), "run make area")
	for _, op := range opgraph.Opcodes() {
		if op.Circuit() != 0 && op.Circuit() != opgraph.CircuitModel {
			assert.Positive(t, Stored().opcodeDepth(op, 64), "%s: run make area", op)
		}
	}
}

func TestEachFeatureOnThePathLengthensIt(t *testing.T) {
	const alu, port = "word=32 ops=add,output memory.cols=[] control=host", "word=32 ops=xor,output memory.offset=false control=host"
	const near = port + " scratchpad.bytes=4096"
	for _, c := range []struct{ name, before, change string }{
		{"4x4", alu, "word=64"}, {"4x4", alu, "ops=add,mul,output"}, {"4x4", alu, "ops=add,io"}, {"4x4", alu, "control=array"},
		{"4x4", alu + " ops=add,io", "rows=8"}, {"4x4", alu + " ops=add,io", "contexts=512"},
		{"fused", alu + " ops=mul,add,output", "ops=mac,add,output"},
		{"4x4", port, "memory.offset=true"}, {"4x4", port, "memory.generator=true"}, {"4x4", port + " banks=4", "banks=3"},
		{"4x4", near, "scratchpad.banks=32"}, {"4x4", near, "memory.cols=0..3"}, {"4x4", near, "memory.generator=true"},
	} {
		assert.Greater(t, Depth(machine(t, c.name, c.before+" "+c.change)), Depth(machine(t, c.name, c.before)), c)
	}
}

func TestALatencyLeavesAnOperatorAsDeep(t *testing.T) {
	const base = "word=32 ops=add,div,output control=host memory.cols=[]"
	assert.Equal(t, Depth(machine(t, "4x4", base)), Depth(machine(t, "4x4", base+" latency.div=8")))
	assert.Greater(t, Depth(machine(t, "4x4", base+" latency.default=8")), Stored().opcodeDepth(opgraph.Div, 32))
}

func TestAPipelineRegisterKeepsAResultFromTheBranch(t *testing.T) {
	const base = "word=32 ops=add,div,output memory.cols=[] latency.default=2"
	assert.Equal(t, Depth(machine(t, "4x4", base+" control=host")), Depth(machine(t, "4x4", base+" control=array")))
}

func TestAPathGoesRoundALoopOfMuxesAtMostOnce(t *testing.T) {
	small, large := machine(t, "hycube", "rows=2 cols=2"), machine(t, "hycube", "")
	assert.Greater(t, Depth(large), Depth(small))
	assert.Less(t, Stored().Longest(large).Steps[muxLevel], 3*len(large.Resources))
}

func TestEveryBuiltInMachineWithOurVerilogHasADepth(t *testing.T) {
	for _, name := range archs.Names() {
		m := machine(t, name, "")
		assert.Equal(t, m.OpenEdge == nil, Depth(m) > 0, name)
	}
}

func BenchmarkDepth16x16(b *testing.B) {
	m := machine(b, "16x16", "")
	for b.Loop() {
		Depth(m)
	}
}
