package sim_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/opgraph"
	"cgramap/sim"
)

// testbench builds a configuration by hand, by the names of resources.
type testbench struct {
	t       testing.TB
	machine *arch.Machine
	config  *arch.Config
	block   arch.Block // the last one added, whose cycles the methods name
	program arch.Program
}

// newTestbench starts with one loop.
func newTestbench(t testing.TB, machine string, ii, length int, overrides ...string) *testbench {
	t.Helper()
	b := emptyTestbench(t, machine, overrides...)
	b.loop(ii, length)
	return b
}

func emptyTestbench(t testing.TB, machine string, overrides ...string) *testbench {
	t.Helper()
	text, _ := archs.Text(machine)
	m, err := arch.Parse(machine, text, overrides)
	require.NoError(t, err)
	return &testbench{t: t, machine: m, config: &arch.Config{}}
}

func (b *testbench) loop(ii, length int) arch.Block {
	b.block = b.machine.AddBlock(b.config, ii, true, length)
	return b.block
}

func (b *testbench) straight(cycles int) arch.Block {
	b.block = b.machine.AddBlock(b.config, cycles, false, cycles)
	return b.block
}

func (b *testbench) resource(name string) arch.ResourceID {
	b.t.Helper()
	id := slices.IndexFunc(b.machine.Resources, func(r arch.Resource) bool { return r.Name == name })
	require.NotEqual(b.t, -1, id, "there is no resource %s", name)
	return arch.ResourceID(id)
}

func (b *testbench) slot(cycle int, unit string) arch.Slot {
	b.t.Helper()
	id := slices.IndexFunc(b.machine.Units, func(u arch.Unit) bool { return u.Name == unit })
	require.NotEqual(b.t, -1, id, "there is no unit %s", unit)
	return arch.Slot{Unit: arch.UnitID(id), Context: b.block.First + cycle%b.block.Contexts}
}

func (b *testbench) context(cycle int) *arch.Context {
	return &b.config.Contexts[b.block.First+cycle%b.block.Contexts]
}

// connect makes each resource of a path select the one before it, all in one cycle.
func (b *testbench) connect(cycle int, path ...string) {
	b.t.Helper()
	for i, name := range path[1:] {
		to := b.resource(name)
		input := slices.Index(b.machine.Resources[to].Inputs, b.resource(path[i]))
		require.NotEqual(b.t, -1, input, "%s cannot read %s", name, path[i])
		b.context(cycle).Selects[to] = arch.Select(input + 1)
	}
}

func (b *testbench) constant(cycle int, tile string, value int64) {
	b.context(cycle).Constants[b.resource(tile+".const")] = opgraph.Word(value)
}

// place starts an i32 operation in a cycle of its iteration. An empty operand stays unconnected.
func (b *testbench) place(cycle int, unit string, op opgraph.Opcode, operands ...string) *arch.Operation {
	b.t.Helper()
	for i, from := range operands {
		if from != "" {
			b.connect(cycle, from, fmt.Sprintf("%s.%c", unit, 'a'+i))
		}
	}
	operation := &b.context(cycle).Operations[b.slot(cycle, unit).Unit]
	*operation = arch.Operation{Function: arch.FunctionOf(op), Stage: uint16(cycle / b.block.Contexts)}
	return operation
}

// counter makes a mesh tile count from 0, with the count in reg0 in the next cycle.
func (b *testbench) counter(cycle int, tile string) *arch.Operation {
	b.t.Helper()
	b.constant(cycle, tile, 1)
	op := b.place(cycle, tile+".alu", opgraph.Add, tile+".reg0", tile+".const")
	op.Init[0] = arch.Initial{Word: word(-1), Count: 1}
	b.connect(cycle, tile+".alu", tile+".reg0")
	return op
}

func (b *testbench) access(cycle int, unit string, op opgraph.Opcode, array string, operands ...string) *arch.Operation {
	b.t.Helper()
	b.program.Arrays = append(b.program.Arrays, arch.ArrayPatch{Name: array, Slot: b.slot(cycle, unit)})
	return b.place(cycle, unit, op, operands...)
}

func (b *testbench) output(cycle int, unit, name string, operands ...string) {
	b.t.Helper()
	b.program.Outputs = append(b.program.Outputs, arch.OutputPort{Name: name, Slot: b.slot(cycle, unit)})
	b.place(cycle, unit, opgraph.Output, operands...)
}

func (b *testbench) load() (*sim.Simulator, error) {
	b.t.Helper()
	var err error
	b.program.Bits, err = b.machine.Encode(b.config)
	require.NoError(b.t, err)
	return sim.Load(b.machine, &b.program)
}

func (b *testbench) mustLoad() *sim.Simulator {
	b.t.Helper()
	s, err := b.load()
	require.NoError(b.t, err)
	return s
}

// run also returns the i32 values that each slot gave, by iteration.
func (b *testbench) run(l opgraph.Launch) (sim.Result, map[arch.Slot][]int32) {
	b.t.Helper()
	values := map[arch.Slot][]int32{}
	result, err := b.mustLoad().Run(b.t.Context(), l, func(at arch.Slot, iteration int, value opgraph.Word) {
		require.Len(b.t, values[at], iteration)
		values[at] = append(values[at], int32(value))
	})
	require.NoError(b.t, err)
	return result, values
}

func word(n int64) opgraph.Word { return opgraph.Word(n) }

func addArray(memory *opgraph.Memory, name string, values ...int64) {
	elements := memory.Elements(memory.Add(name, opgraph.I32, len(values)))
	for i, value := range values {
		elements.Set(i, word(value))
	}
}

func contents(memory *opgraph.Memory, name string) (values []int64) {
	array, _ := memory.Find(name)
	for _, w := range memory.Elements(array).All() {
		values = append(values, int64(w))
	}
	return values
}
