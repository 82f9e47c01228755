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
		counts[integerBit], counts[opcode] = 0, 0 // which every integer opcode gets
		assert.NotZero(t, counts, "%s: give it a circuit in the table of opcodes", op)
	}
}

func TestEachFeatureAddsToItsOwnComponent(t *testing.T) {
	base := []string{"ops=add,output", "word=32"}
	before := Of(machine(t, "4x4", base...))
	for override, component := range map[string]Component{
		"ops=add,output,mul": Units, "ops=add,output,div": Units, "ops=add,output,fadd": Units, "latency.add=3": Units, "memory.generator=true": Units,
		"links=neighbour,diagonal": Muxes, "registers=8": Registers, "contexts=128": ContextMemory, "banks=4": Control, "word=64": Units,
	} {
		after := Of(machine(t, "4x4", append(base[:2:2], override)...))
		assert.Greater(t, after[component], before[component], override)
	}
	hosted := Of(machine(t, "4x4", append(base[:2:2], "control=host")...))
	for _, component := range []Component{Muxes, ContextMemory, Control} {
		assert.Less(t, hosted[component], before[component], "%s under host control", component)
	}
	assert.Equal(t, before, Of(machine(t, "4x4", "ops=add,output,sqrt", "word=32")), "a simulation model has no area")
}

func TestAProductInAFunctionHasCellsOnlyForBitsThatCanBeSet(t *testing.T) {
	of := func(id opgraph.NodeID) []opgraph.Operand { return []opgraph.Operand{{Node: id}} }
	nodes := []opgraph.Node{
		{Op: opgraph.Input, Form: opgraph.Form{Type: opgraph.U8}},
		{Op: opgraph.Cast, Form: opgraph.Form{Type: opgraph.I32, From: opgraph.U8}, Args: of(0)},
		{Op: opgraph.Input, Form: opgraph.Form{Type: opgraph.I8}},
	}
	assert.EqualValues(t, 0xff, possibleOnes(nodes, 1))
	assert.Equal(t, ^opgraph.Word(0), possibleOnes(nodes, 2), "a sign fills the word")
	var counts Counts
	counts.addProduct(32, 0xff, 0b101)
	assert.EqualValues(t, 2*8*2, counts[multiplyCell])
}

func TestEachPartOfAScratchpadCostsArea(t *testing.T) {
	before := Of(machine(t, "edge"))
	for _, override := range []string{
		"scratchpad.bytes=65536", "scratchpad.banks=16", "scratchpad.arrays=64", "dma.bytes_per_cycle=16", "dma.queue=64", "memory.cols=0..3",
	} {
		assert.Greater(t, Of(machine(t, "edge", override))[Scratchpad], before[Scratchpad], override)
	}
	assert.Zero(t, Of(machine(t, "banked"))[Scratchpad])
}

func TestBanksWithoutAScratchpadCostTheirCrossbar(t *testing.T) {
	few, many := machine(t, "banked", "banks=4"), machine(t, "banked", "banks=16")
	assert.Equal(t, Count(few), Count(many), "the Verilog has only their arbiter")
	assert.Greater(t, Of(many)[Control], Of(few)[Control])
}

func TestAMacroIsItsCellsAndAPeriphery(t *testing.T) {
	// 256 rows of 4 words: 256 x 129 cells, 256 decoders and drivers, 128 columns, 32 data bits, 10 address bits and the control.
	assert.EqualValues(t, 256*129*6+256*12+128*5+32*45+10*22+200, RAM{Count: 1, Words: 1024, Width: 32, Ports: 1}.Transistors())
	assert.Greater(t, RAM{Count: 2, Words: 512, Width: 32, Ports: 1}.Transistors(), RAM{Count: 1, Words: 1024, Width: 32, Ports: 1}.Transistors())
}

func BenchmarkEstimate16x16(b *testing.B) {
	m := machine(b, "16x16")
	for b.Loop() {
		Of(m)
	}
}
