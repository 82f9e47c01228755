package area

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/opgraph"
)

func machine(t testing.TB, name string, overrides ...string) *arch.Machine {
	text, _ := archs.Text(name)
	m, err := arch.Parse(name, text, overrides)
	require.NoError(t, err)
	return m
}

func TestStoredWeightsNameEveryTerm(t *testing.T) {
	require.Len(t, termNames, int(NumTerms))
	text, err := Stored().JSON()
	require.NoError(t, err)
	assert.JSONEq(t, string(storedWeights), string(text), "run make area")
}

func TestEveryOpcodeWithHardwareHasArea(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		isModel, isControl := op.Circuit() == opgraph.CircuitModel, op == opgraph.Br || op == opgraph.Exit
		if op.Evaluator() == nil || isModel || isControl {
			continue
		}
		var counts Counts
		counts.addOperator(64, op)
		counts[integerBit] = 0 // which every integer opcode gets
		assert.NotZero(t, counts, "%s: give it a circuit in the table of opcodes", op)
	}
}

func TestEachFeatureAddsToItsOwnComponent(t *testing.T) {
	base := []string{"ops=add,output", "word=32"}
	before := Stored().Estimate(Count(machine(t, "4x4", base...)))
	for override, component := range map[string]Component{
		"ops=add,output,mul": Units, "ops=add,output,div": Units, "ops=add,output,fadd": Units, "latency.add=3": Units, "memory.generator=true": Units,
		"links=neighbour,diagonal": Muxes, "registers=8": Registers, "contexts=128": ContextMemory, "banks=4": Control, "word=64": Units,
	} {
		after := Stored().Estimate(Count(machine(t, "4x4", append(base[:2:2], override)...)))
		assert.Greater(t, after[component], before[component], override)
	}
	hosted := Stored().Estimate(Count(machine(t, "4x4", append(base[:2:2], "control=host")...)))
	for _, component := range []Component{Muxes, ContextMemory, Control} {
		assert.Less(t, hosted[component], before[component], "%s under host control", component)
	}
	assert.Equal(t, before, Stored().Estimate(Count(machine(t, "4x4", "ops=add,output,sqrt", "word=32"))), "a simulation model has no area")
}

func BenchmarkEstimate16x16(b *testing.B) {
	m := machine(b, "16x16")
	for b.Loop() {
		Stored().Estimate(Count(m))
	}
}
