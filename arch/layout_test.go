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
	c := m.NewConfig(rapid.IntRange(1, 3).Draw(t, "ii"))
	c.Length = rapid.IntRange(1, 1<<20).Draw(t, "length")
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
			require.Len(t, bits, 1+len(config.Contexts)*m.ContextWords())
			decoded, err := m.Decode(bits)
			require.NoError(t, err)
			require.Equal(t, config, decoded)
		})
	}
}

// The words follow from the table in docs/guide/hardware.md. Saved programs depend on them.
func TestLayoutIsAsDocumented(t *testing.T) {
	m := parse(t, general, "rows=1", "cols=1", "word=32")
	c := m.NewConfig(1)
	c.Length = 3
	context := c.Contexts[0]
	context.Constants[0] = 0xdead_beef
	copy(context.Selects, []arch.Select{0, 1, 0, 2, 1}) // k, out, alu, alu.a, alu.b
	context.Operations[0] = arch.Operation{Function: arch.FunctionOf(opgraph.Add), Form: opgraph.Form{Type: opgraph.U32}, Stage: 5}
	context.Operations[0].Init[0] = arch.Initial{Word: 1, Count: 2}
	bits, err := m.Encode(c)
	require.NoError(t, err)
	assert.Equal(t, arch.Bitstream{1 | 3<<11, 0xdead_beef, 1 | 2<<1 | 1<<3 | 12<<4 | 1<<11 | 5<<19 | 1<<31, 0, 1, 0}, bits)
}

func TestPlacesAreWhereEncodePutsFields(t *testing.T) {
	m := parse(t, "rows = 1\ncols = 2\nmemory = { cols = 0, offset = true, generator = true }")
	_, places := m.Layout()
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t, m)
		bits, err := m.Encode(config)
		require.NoError(t, err)
		context, next := config.Contexts[0], 0
		for _, p := range places {
			require.Equal(t, next, p.First)
			var got opgraph.Word
			for ; next < p.First+p.Width; next++ {
				got |= opgraph.Word(bits[1+next/32]>>(next%32)&1) << (next - p.First)
			}
			op := context.Operations[max(slices.IndexFunc(m.Units, func(u arch.Unit) bool { return u.Result == p.Owner }), 0)]
			if want, checked := map[arch.Role]opgraph.Word{
				arch.RoleWord: context.Constants[p.Owner], arch.RoleSelect: opgraph.Word(context.Selects[p.Owner]),
				arch.RoleInit: op.Init[p.Operand].Word, arch.RoleCount: opgraph.Word(op.Init[p.Operand].Count), arch.RoleValue: op.Value,
				arch.RoleStage: opgraph.Word(op.Stage), arch.RoleLength: opgraph.Word(op.Len), arch.RoleStride: opgraph.Word(op.Stride),
			}[p.Role]; checked {
				require.Equal(t, want, got, p)
			}
		}
		require.Equal(t, m.ContextWords(), (next+31)/32)
	})
}

func TestEncodeRefusesWhatDoesNotFit(t *testing.T) {
	m := parse(t, size+"contexts = 2")
	_, err := m.Encode(m.NewConfig(3))
	assert.ErrorContains(t, err, "the machine takes 1 to 2")
	c := m.NewConfig(1)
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
		c := m.NewConfig(1)
		damage(c.Contexts[0])
		bits, err := m.Encode(c)
		require.NoError(t, err)
		_, err = m.Decode(bits)
		assert.ErrorContains(t, err, want)
	}
	bits, err := m.Encode(m.NewConfig(2))
	require.NoError(t, err)
	for _, wrongSize := range []arch.Bitstream{nil, bits[:1], bits[:len(bits)-1], append(bits, 0)} {
		_, err = m.Decode(wrongSize)
		assert.ErrorContains(t, err, "the configuration has")
	}
}
