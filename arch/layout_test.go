package arch_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/opgraph"
)

func drawConfig(t *rapid.T, m *arch.Machine) *arch.Config {
	word := func() opgraph.Word { return m.WordType().Wrap(opgraph.Word(rapid.Uint64().Draw(t, "word"))) }
	c := m.NewConfig(rapid.IntRange(1, 3).Draw(t, "ii"), rapid.IntRange(1, arch.MaxStage).Draw(t, "length"))
	for _, context := range c.Contexts {
		for id, r := range m.Resources {
			if r.Kind == arch.Constant {
				context.Constants[id] = word()
			}
			context.Selects[id] = arch.Select(rapid.IntRange(0, len(r.Inputs)).Draw(t, "select"))
		}
		for id := range m.Units {
			op := &context.Operations[id]
			op.Function = arch.FunctionOf(rapid.SampledFrom([]opgraph.Opcode{opgraph.Add, opgraph.Cast, opgraph.Input}).Draw(t, "opcode"))
			op.Form = opgraph.Form{Type: opgraph.U16, From: opgraph.I8}
			op.Stage, op.Value = rapid.Uint16Max(arch.MaxStage).Draw(t, "stage"), word()
			for i := range op.Init {
				op.Init[i] = arch.Initial{Word: word(), Count: rapid.Uint16Max(arch.MaxInitCount).Draw(t, "count")}
			}
			if m.Units[id].AccessesMemory() {
				op.Generated = rapid.Bool().Draw(t, "generated")
				op.Base, op.Len, op.Start, op.Stride = uint32(word()), uint32(word()), uint32(word()), uint32(word())
			}
		}
	}
	return c
}

func TestConfigurationsRoundTrip(t *testing.T) {
	for _, word := range []string{"word=32", "word=64"} {
		m := parse(t, "rows = 1\ncols = 2\nmemory = { cols = 0, offset = true, generator = true }", word)
		rapid.Check(t, func(t *rapid.T) {
			config := drawConfig(t, m)
			bits, err := m.Encode(config)
			require.NoError(t, err)
			decoded, err := m.Decode(bits)
			require.NoError(t, err)
			require.Equal(t, config, decoded)
		})
	}
}

func TestEncodeRefusesWhatDoesNotFit(t *testing.T) {
	m := parse(t, size+"contexts = 2")
	_, err := m.Encode(m.NewConfig(3, 3))
	assert.ErrorContains(t, err, "the machine takes 1 to 2")
	c := m.NewConfig(1, 1)
	c.Contexts[0].Operations[0].Stage = arch.MaxStage + 1
	_, err = m.Encode(c)
	assert.ErrorContains(t, err, "4096 does not fit its field of 12 bits")
}

func TestDecodeRefusesWhatHasNoMeaning(t *testing.T) {
	m := parse(t, general+`files.rf = { registers = 2, write = [["alu"]], read = ["port"] }
		units.io = { ops = ["output"], operands = [["port"]] }`, "word=32")
	id := func(name string) int {
		return slices.IndexFunc(m.Resources, func(r arch.Resource) bool { return r.Name == name })
	}
	for want, damage := range map[string]func(c arch.Context){
		"r0c0.alu.a selects input 3 of 2":          func(c arch.Context) { c.Selects[id("r0c0.alu.a")] = 3 },
		"the port r0c0.rf.w0 writes two registers": func(c arch.Context) { c.Selects[id("r0c0.rf.r0")], c.Selects[id("r0c0.rf.r1")] = 1, 1 },
		"r0c0.alu has no function number 127":      func(c arch.Context) { c.Operations[0].Function = 127 },
		"r0c0.alu cannot run add in type number 6": func(c arch.Context) {
			c.Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Form: opgraph.Form{Type: opgraph.I64}}
		},
	} {
		c := m.NewConfig(1, 1)
		damage(c.Contexts[0])
		bits, err := m.Encode(c)
		require.NoError(t, err)
		_, err = m.Decode(bits)
		assert.ErrorContains(t, err, want)
	}
}
