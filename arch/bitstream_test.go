package arch_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/arch"
	"cgramap/opgraph"
)

func drawBlocks(t *rapid.T, m *arch.Machine) *arch.Config {
	contexts, length := rapid.IntRange(1, 3), rapid.IntRange(1, arch.MaxStage)
	if m.Control == arch.HostControl {
		return m.NewConfig(contexts.Draw(t, "ii"), length.Draw(t, "length"))
	}
	c, targets := &arch.Config{}, []arch.Target{arch.Halt}
	for range rapid.IntRange(1, 3).Draw(t, "blocks") {
		var b arch.Block
		if n := contexts.Draw(t, "contexts"); rapid.Bool().Draw(t, "loops") {
			b = m.AddBlock(c, n, true, length.Draw(t, "length"))
		} else {
			b = m.AddBlock(c, n, false, n)
			tap := rapid.IntRange(0, len(m.Units))
			c.Contexts[b.First].Condition, c.Contexts[b.First].Count = arch.Tap(tap.Draw(t, "condition")), arch.Tap(tap.Draw(t, "count"))
		}
		targets = append(targets, arch.Target(1+b.First))
		c.Contexts[b.Last()].Next, c.Contexts[b.Last()].Taken = rapid.SampledFrom(targets).Draw(t, "next"), rapid.SampledFrom(targets).Draw(t, "taken")
	}
	return c
}

func drawConfig(t *rapid.T, m *arch.Machine) *arch.Config {
	word := func() opgraph.Word { return m.WordType().Wrap(opgraph.Word(rapid.Uint64().Draw(t, "word"))) }
	c := drawBlocks(t, m)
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
			op.Value = word()
			if context.Loops {
				op.Stage = rapid.Uint16Max(arch.MaxStage).Draw(t, "stage")
			}
			for i := range op.Init {
				op.Init[i] = arch.Initial{Word: word(), Count: rapid.Uint16Max(arch.MaxInitCount).Draw(t, "count")}
				inputs := m.Resources[m.Units[id].Operands[i]].Inputs
				input := rapid.IntRange(0, len(inputs)-1).Draw(t, "initial input")
				if m.Control == arch.ArrayControl && m.Resources[inputs[input]].Kind == arch.Register {
					op.Init[i].Select = arch.Select(1 + input)
				}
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
	for _, overrides := range [][]string{{"word=32", "control=array"}, {"word=64", "control=host"}} {
		m := parse(t, "rows = 1\ncols = 2\nmemory = { cols = 0, offset = true, generator = true }", overrides...)
		rapid.Check(t, func(t *rapid.T) {
			config := drawConfig(t, m)
			bits, err := m.Encode(config)
			require.NoError(t, err)
			require.False(t, slices.ContainsFunc(bits, func(w arch.Write) bool { return w.Index != 0 && w.Word == 0 }), "a word of 0 is written")
			decoded, err := m.Decode(bits)
			require.NoError(t, err)
			require.Equal(t, config, decoded)
		})
	}
}

// The words follow from the table in docs/guide/hardware.md. Saved programs depend on them.
func TestLayoutIsAsDocumented(t *testing.T) {
	const operation = 12 | 1<<7 | 2<<11 | 1<<13 | 5<<14 | 1<<26 // function, type, the operands' selects, stage, the select of out
	for control, want := range map[string][2]uint32{
		"host":  {1 | 1<<1 | 2<<2, operation | 2<<27},
		"array": {1 | 1<<1 | 1<<2 | 2<<19, operation | 2<<29},
	} {
		m := parse(t, general, "rows=1", "cols=1", "word=32", "control="+control)
		c := m.NewConfig(1, 3)
		context := c.Contexts[0]
		context.Constants[0] = 0xdead_beef
		copy(context.Selects, []arch.Select{0, 1, 0, 2, 1}) // k, out, alu, alu.a, alu.b
		context.Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Form: opgraph.Form{Type: opgraph.U32}, Stage: 5}
		context.Operations[0].Init[0] = arch.Initial{Word: 1, Count: 2}
		bits, err := m.Encode(c)
		require.NoError(t, err)
		assert.Equal(t, arch.Bitstream{{Word: want[0]}, {Index: 1, Word: want[1]}, {Index: 3, Word: 0xdead_beef}, {Index: 4, Word: 1}}, bits, control)
	}
}

func TestTheHostWritesAFieldWithoutTouchingAnother(t *testing.T) {
	m := parse(t, "rows = 1\ncols = 2\nmemory = { cols = 0, generator = true }", "control=array")
	constant := arch.ResourceID(slices.IndexFunc(m.Resources, func(r arch.Resource) bool { return r.Kind == arch.Constant }))
	rapid.Check(t, func(t *rapid.T) {
		config, words := drawConfig(t, m), map[arch.Write]uint32{}
		field := arch.Field{Kind: arch.FieldKind(rapid.IntRange(0, int(arch.FieldLength)).Draw(t, "kind")), Resource: constant, Operand: 1}
		value := opgraph.Word(rapid.Uint64().Draw(t, "value"))
		before, err := m.Encode(config)
		require.NoError(t, err)
		for _, w := range m.AppendField(before, field, value) {
			words[arch.Write{Context: w.Context, Index: w.Index}] = w.Word
		}
		config.Set(field, value)
		after, err := m.Encode(config)
		require.NoError(t, err)
		for _, w := range after {
			words[arch.Write{Context: w.Context, Index: w.Index}] ^= w.Word
		}
		for at, difference := range words {
			require.Zero(t, difference, at)
		}
	})
}

func TestAWriteIsAListInJSON(t *testing.T) {
	bits := arch.Bitstream{{Context: 1, Index: 2, Word: math.MaxUint32}}
	text, err := json.Marshal(bits)
	require.NoError(t, err)
	assert.Equal(t, "[[1,2,4294967295]]", string(text))
	var read arch.Bitstream
	require.NoError(t, json.Unmarshal(text, &read))
	assert.Equal(t, bits, read)
	assert.Error(t, json.Unmarshal([]byte("[[0,-1,0]]"), &read))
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

func TestDecodeRefusesContextsThatFormNoBlocks(t *testing.T) {
	m := parse(t, general, "rows=1", "cols=1", "control=array")
	for want, damage := range map[string]func(straight, loop []arch.Context){
		"context 2 does not fit the block that starts at context 0":      func(straight, _ []arch.Context) { straight[1].Ends = false },
		"context 3 does not fit the block that starts at context 2":      func(_, loop []arch.Context) { loop[1].Ends = true },
		"the block that starts at context 2 has no end":                  func(_, loop []arch.Context) { loop[1].Wraps = false },
		"context 0 mixes the settings of a loop and of a straight block": func(straight, _ []arch.Context) { straight[0].Wraps = true },
		"context 3 mixes the settings of a loop and of a straight block": func(_, loop []arch.Context) { loop[1].Count = 1 },
		"context 1 branches to a context at which no block starts":       func(straight, _ []arch.Context) { straight[1].Taken = 2 },
		"context 2 branches to a context at which no block starts":       func(_, loop []arch.Context) { loop[0].Next = 5 },
		"context 0: r0c0.alu has a stage, and is in no loop": func(straight, _ []arch.Context) {
			straight[0].Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Stage: 1}
		},
		"context 2: r0c0.alu.a takes an initial value from input 1, which is no register": func(_, loop []arch.Context) { loop[0].Operations[0].Init[0].Select = 1 },
	} {
		c := &arch.Config{}
		m.AddBlock(c, 2, false, 2)
		m.AddBlock(c, 2, true, 3)
		damage(c.Contexts[:2], c.Contexts[2:])
		bits, err := m.Encode(c)
		require.NoError(t, err)
		_, err = m.Decode(bits)
		assert.EqualError(t, err, want)
	}
}

func TestDecodeRefusesWritesOutOfPlace(t *testing.T) {
	m := parse(t, general, "rows=1", "cols=1", "word=32", "contexts=2")
	whole := arch.Write{Word: 0b11} // it wraps and ends
	for want, bits := range map[string]arch.Bitstream{
		"has 0 contexts":                             nil,
		"has 3 contexts":                             {whole, {Context: 1}, {Context: 2}},
		"lacks word 0 of context 0":                  {{Index: 1}},
		"lacks word 0 of context 1":                  {whole, {Context: 2}},
		"word 1 is out of order":                     {whole, {Index: 2}, {Index: 1}},
		"word 6 is out of order, or past the 6 that": {whole, {Index: 6}},
	} {
		_, err := m.Decode(bits)
		assert.ErrorContains(t, err, want)
	}
}
