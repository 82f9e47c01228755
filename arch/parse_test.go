package arch_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

const (
	size = "rows = 3\ncols = 3\n"
	// general is the smallest machine in the general form; tests append keys to its tile.
	general = size + `[tiles.pe]
constants = ["k"]
registers.out = { from = ["alu"] }
units.alu = { ops = ["add"], operands = [["k", "out", "west.out"], ["k", "north.out"]] }
`
)

func parse(t *testing.T, text string, overrides ...string) *arch.Machine {
	t.Helper()
	m, err := arch.Parse("m.toml", text, overrides)
	require.NoError(t, err)
	return m
}

func resource(t *testing.T, m *arch.Machine, name string) *arch.Resource {
	t.Helper()
	id := slices.IndexFunc(m.Resources, func(r arch.Resource) bool { return r.Name == name })
	require.NotEqual(t, -1, id, "there is no resource %s", name)
	return &m.Resources[id]
}

func inputs(t *testing.T, m *arch.Machine, name string) string {
	t.Helper()
	var names []string
	for _, id := range resource(t, m, name).Inputs {
		names = append(names, m.Resources[id].Name)
	}
	return strings.Join(names, " ")
}

// picture draws the grid row by row, with x for each tile that runs op.
func picture(m *arch.Machine, op opgraph.Opcode) string {
	grid := []byte(strings.Repeat(strings.Repeat(".", m.Cols)+" ", m.Rows))
	for i := range m.Units {
		if u := &m.Units[i]; u.Has(arch.FunctionOf(op)) {
			grid[u.Row*(m.Cols+1)+u.Col] = 'x'
		}
	}
	return strings.TrimSpace(string(grid))
}

func TestShortFormConnections(t *testing.T) {
	crossbar := parse(t, size+"registers = 1")
	assert.Equal(t, "r0c0.const r0c0.reg0 r0c0.in_e r0c0.in_s", inputs(t, crossbar, "r0c0.alu.c"))
	assert.Equal(t, "r0c0.alu r0c0.in_e r0c0.in_s", inputs(t, crossbar, "r0c0.reg0"))
	assert.Equal(t, "r0c0.alu r0c0.in_e r0c0.in_s r0c0.reg0", inputs(t, crossbar, "r0c1.in_w"))

	units := parse(t, size+"registers = 1\nrouting = 'units'\ntopology = 'Torus'")
	assert.Equal(t, "r0c0.const r0c0.reg0 r0c0.out r2c0.out r0c1.out r1c0.out r0c2.out", inputs(t, units, "r0c0.alu.a"))
	assert.Equal(t, "r0c0.alu", inputs(t, units, "r0c0.reg0"))

	far := parse(t, size+"registers = 0\nrouting = 'units'\nlinks = ['diagonal', 'two-hop']")
	assert.Equal(t, "r0c0.const r0c0.out r1c1.out r0c2.out r2c0.out", inputs(t, far, "r0c0.alu.a"))
}

func TestASlowLinkIsAChainOfRegisters(t *testing.T) {
	crossbar := parse(t, size+"registers = 1\nlink_latency = 3")
	assert.Equal(t, "r0c0.alu r0c0.in_e r0c0.in_s r0c0.reg0", inputs(t, crossbar, "r0c1.wire_w1"))
	assert.Equal(t, "r0c1.wire_w1", inputs(t, crossbar, "r0c1.wire_w2"))
	assert.Equal(t, "r0c1.wire_w2", inputs(t, crossbar, "r0c1.in_w"))
	assert.Equal(t, "r0c0.const r0c0.reg0 r0c0.in_e r0c0.in_s", inputs(t, crossbar, "r0c0.alu.c"))

	units := parse(t, size+"registers = 0\nrouting = 'units'\nlink_latency = 2")
	assert.Equal(t, "r0c0.const r0c0.out r0c0.wire_e1 r0c0.wire_s1", inputs(t, units, "r0c0.alu.a"))
	assert.Equal(t, "r0c1.out", inputs(t, units, "r0c0.wire_e1"))
	assert.Empty(t, append(crossbar.Warnings, units.Warnings...))
}

func TestReadersMirrorInputs(t *testing.T) {
	m := parse(t, size)
	for id, r := range m.Resources {
		for _, input := range r.Inputs {
			assert.Contains(t, m.Resources[input].Readers, arch.ResourceID(id))
		}
		for _, reader := range r.Readers {
			assert.Contains(t, m.Resources[reader].Inputs, arch.ResourceID(id))
		}
	}
}

func TestSpans(t *testing.T) {
	for span, want := range map[string]string{
		`2`: "..x..", `"last"`: "....x", `"last-1"`: "...x.", `"1..3"`: ".xxx.", `"3.."`: "...xx", `"..1"`: "xx...",
		`"0../2"`: "x.x.x", `"1..last-1"`: ".xxx.", `"3..99"`: "...xx", `[0, "last"]`: "x...x", `"0, 3"`: "x..x.", `"all"`: "xxxxx", `[]`: ".....",
	} {
		assert.Equal(t, want, picture(parse(t, "rows = 1\ncols = 5\nmemory.cols = "+span), opgraph.Load), span)
	}
}

func TestOverridesChangeTheirTiles(t *testing.T) {
	m := parse(t, size+`ops = ["integer", "-mul"]
		overrides.centre = { rows = 1, cols = 1, ops = ["mul", "float"] }
		overrides.top = { rows = 0, registers = 6 }`)
	assert.Equal(t, "... .x. ...", picture(m, opgraph.Mul))
	assert.Equal(t, "xxx x.x xxx", picture(m, opgraph.Add))
	assert.True(t, resource(t, m, "r0c2.reg5").Holds)
	assert.NotContains(t, inputs(t, m, "r1c2.alu.a"), "reg4")
}

func TestLatencyGoesFromTheGeneralToTheParticular(t *testing.T) {
	unit := parse(t, size+"unpipelined = ['fdiv']\nlatency = { fdiv = 9, float = 4, default = 2 }").Units[0]
	for op, want := range map[opgraph.Opcode]arch.Timing{
		opgraph.Add: {Delay: 1, Busy: 1}, opgraph.Load: {Delay: 1, Busy: 1}, opgraph.Fmul: {Delay: 3, Busy: 1}, opgraph.Fdiv: {Delay: 8, Busy: 9},
	} {
		assert.Equal(t, want, unit.Timing(arch.FunctionOf(op)), op)
	}
}

func TestSetReachesEveryKindOfKey(t *testing.T) {
	m := parse(t, size+"[Memory]\ncols = 0", "rows=2", " Cols = 4", "memory.cols=0,last", "ops=integer,-div", "prices.launch=9", "description=two words")
	assert.Equal(t, "x..x x..x", picture(m, opgraph.Store))
	assert.Equal(t, ".... ....", picture(m, opgraph.Div))
	assert.Equal(t, 9, m.Prices.Launch)
	assert.Equal(t, 2, m.Prices.HostMemory)
	assert.Equal(t, "two words", m.Description)
}

func TestReferences(t *testing.T) {
	for reference, want := range map[string]string{
		"north.out": "r0c1.out", "southwest.out": "r2c0.out", "[-1,+1].out": "r0c2.out", "[+0,0].out": "r1c0.out",
		"[*,last].out": "r0c2.out r1c2.out r2c2.out", "o*": "r1c1.out", "[+3,+0].out": "", "[+2,+0].out": "",
	} {
		m := parse(t, general+`muxes.m = ["k", "`+reference+`"]`+"\nunits.io = { ops = ['output'], operands = [['m'], ['out']] }")
		assert.Equal(t, strings.TrimSpace("r1c1.k "+want), inputs(t, m, "r1c1.m"), reference)
	}
}

func TestRegisterFiles(t *testing.T) {
	text := general + `files.rf = { registers = 2, write = [["alu"]], read = ["port"] }
		units.io = { ops = ["output"], operands = [["port"]] }`
	private := parse(t, text, "rows=1")
	assert.Equal(t, "r0c1.rf.r0 r0c1.rf.r1", inputs(t, private, "r0c1.port"))
	assert.Equal(t, "r0c1.rf.w0", inputs(t, private, "r0c1.rf.r0"))
	assert.True(t, resource(t, private, "r0c1.rf.w0").OneReader)

	shared := parse(t, text, "rows=1", "tiles.pe.files.rf.shared=true")
	assert.Equal(t, "r0c0.rf.r0 r0c0.rf.r1", inputs(t, shared, "r0c2.port"))
	assert.Equal(t, "r0c0.rf.w0 r0c1.rf.w0 r0c2.rf.w0", inputs(t, shared, "r0c0.rf.r1"))
}

func TestAGroupLeavesOutWhatNeedsMoreOperands(t *testing.T) {
	unit := parse(t, general, "tiles.pe.units.alu.ops=integer", "tiles.pe.units.alu.bits=16").Units[0]
	assert.True(t, unit.Has(arch.FunctionOf(opgraph.Xor)))
	assert.False(t, unit.Has(arch.FunctionOf(opgraph.Select)))
	assert.True(t, unit.Fits(opgraph.Xor, opgraph.Form{Type: opgraph.U16}))
	assert.False(t, unit.Fits(opgraph.Cast, opgraph.Form{Type: opgraph.U16, From: opgraph.I32}))
}

func TestFusedPatternsEvaluate(t *testing.T) {
	m := parse(t, size+`fused.clamp = "select(slt(x, low), low, ADD(x, step))"`)
	f := m.Fused[0].Function
	assert.Equal(t, "clamp", m.FunctionName(f))
	assert.Equal(t, opgraph.Select, m.Opcode(f))
	assert.True(t, m.Units[0].Has(f))
	assert.EqualValues(t, 5, m.Evaluator(f)(opgraph.Form{}, 2, 5, 100))
	assert.EqualValues(t, 107, m.Evaluator(f)(opgraph.Form{}, 7, 5, 100))
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ text, set, want string }{
		{"", "", "m.toml: the machine has no size"},
		{"rows = 3\ncols =", "", "m.toml:2"},
		{size + "regsters = 2", "", "m.toml:3: regsters: unknown key\n    regsters = 2\n  hint: did you mean \"registers\"?"},
		{size + "[prices]\nlunch = 2", "", `m.toml:4: prices.lunch: unknown key`},
		{size + "Rows = 4", "", "given twice"},
		{size + "version = 2\nnovelty = 1", "", "m.toml:3: version: this is a file of version 2"},
		{size + "word = 8", "", "m.toml:3: word: a word has 16, 32 or 64 bits"},
		{size + "word = 16\nbits = 32", "", "m.toml:4: bits: width mismatch: the unit has 32 bits"},
		{size + "overrides.small = {cols = 1, bits = 12}", "", "m.toml:3: overrides.small.bits: a unit has 8, 16, 32 or 64 bits, not 12"},
		{size + "word = 'wide'", "", "m.toml:3"},
		{size + "topology = 'taurus'", "", `did you mean "torus"?`},
		{size + "latency = 2", "", "m.toml:3"},
		{size + "latency.mul = 0", "", "m.toml:3: latency.mul: 0 is outside the range 1 to 64"},
		{size + "ops = ['mull']", "", `did you mean "mul"?`},
		{size + "ops = ['load']", "", "[memory] selects"},
		{size + "memory.cols = 3", "", "m.toml:3: memory.cols: there is no column 3"},
		{size + "memory.rows = 'last-3'", "", "m.toml:3: memory.rows: there is no row -1"},
		{size + "memory.cols = '2..1'", "", "runs backwards"},
		{size + "memory.cols = 'left'", "", "selects no rows or columns"},
		{size + "overrides.a.registers = 1\noverrides.b = { rows = 2, registers = 2 }", "", "m.toml:4: overrides.b: it sets a key that overrides.a also sets"},
		{size + "overrides.a.rows = 1", "", "m.toml:3: overrides.a: it changes nothing"},
		{size + "fused.mac = 'add(a, b)'", "", "fuses nothing"},
		{size + "fused.mac = 'add(mul(a, b), mul(c, d))'", "", "4 operands"},
		{size + "fused.mac = 'add(load(a), b)'", "", "not an arithmetic opcode"},
		{size + "fused.mac = 'shr(add(a, b), 1)'", "", `did you mean "lshr" or "ashr"?`},
		{size + "fused.mac = 'add(mull(a, b), 1)'", "", `did you mean "mul"?`},
		{size + "fused.mac = 'a*b + c'", "", "only opcodes and names"},
		{size + "fused.f = 'add(mul(a, 0.5), b)'", "", "mixes integer and floating-point"},
		{size + "fused.f = 'add(mul(a, 0x10000000000000000), b)'", "", "not a number of up to 64 bits"},
		{size + "fused.f = 'add(mul(2, 3), 4)'", "", "computes nothing from an operand"},
		{size + "fused.f = 'select(1, abs(a), b)'", "", "condition of select is a constant"},
		{size + "fused.f = 'int f(int a) { return a * 3; }'", "", "use cgramap.ParseMachine"},
		{size + "link_latency = 0", "", "m.toml:3: link_latency: 0 is outside the range 1 to 16"},
		{size + "fused.add = 'add(mul(a, b), c)'", "", "no opcode or group has"},
		{size + "ops = ['add']\nfused.mac = 'add(mul(a, b), c)'", "", "m.toml:4: fused.mac: no unit has this operation"},
		{size, "rows", "`cgramap.LoadMachine` override rows: an override is KEY=VALUE"},
		{size, "rows=0", "`cgramap.LoadMachine` override rows=0: rows: 0 is outside the range 1 to 64"},
		{size, "rows=many", "`cgramap.LoadMachine` override rows=many: rows: expected a whole number, not a string"},
		{size, "prices=3", "`cgramap.LoadMachine` override prices=3: prices: expected a table, not a whole number"},
		{size, "rows=2 rows=0", "`cgramap.LoadMachine` override rows=0: rows: 0 is outside"},
		{size, "row=2", "`cgramap.LoadMachine` override row=2: row: unknown key\n  hint: did you mean \"rows\"?"},
		{size, "rows.x=2", "`cgramap.LoadMachine` override rows.x=2"},
		{size, "memory.cols=left", "`cgramap.LoadMachine` override memory.cols=left"},
		{general, "registers=2", "belongs to the short form"},
		{general + "muxes.m = ['k']", "", `m.toml:7: tiles.pe.muxes.m: nothing reads "m"`},
		{general + "muxes.m = ['west.uot']", "", `dangles: no tile has such an element`},
		{general + "muxes.m = ['up.out']", "", `there is no direction "up"`},
		{general + "muxes.k = ['out']", "", `two elements named "k"`},
		{general + "muxes.m = []", "", "nothing feeds it"},
		{general + "units.io = { ops = ['output'], operands = [['west.out']] }", "", "nothing can feed operand 0 of r0c0.io"},
		{general + "files.rf = { registers = 2, read = ['k2'] }", "", "needs a write port"},
		{general, "tiles.pe.units.alu.ops=select", "select takes 3 operands, and the unit has 2"},
		{general, "tiles.pe.units.alu.bits=128", "width mismatch"},
		{general, "tiles.pe.units.alu.generator=true", "only a unit that loads or stores"},
		{general, "tiles.pe.units.alu.delay.mul=2", `no unit here has an operation that "mul" names`},
		{general, "tiles.pe.units.alu.unpipelined=div", `no unit here has an operation that "div" names`},
	} {
		_, err := arch.Parse("m.toml", c.text, strings.Fields(c.set))
		assert.ErrorContains(t, err, c.want, "%s\n--set %s", c.text, c.set)
	}
}

func list(format string, count int) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.ReplaceAll(format, "#", strconv.Itoa(i)))
	}
	return b.String()
}

func TestMachinesPastALimitAreRefused(t *testing.T) {
	large := strings.ReplaceAll(general, "= 3", "= 64")
	sink := "\nunits.io = { ops = ['output'], operands = [['m*']] }\n"
	for want, text := range map[string]string{
		"m.toml:1: rows: the machine has more than the limit of 262144 resources": "rows = 64\ncols = 64\nregisters = 64",
		"limit of 262144 resources": large + list("muxes.m# = ['k']\n", 4000) + sink,
		"m.toml:7: tiles.pe.muxes.m: r0c0.m has more than the limit of 1024 inputs":    large + "muxes.m = ['[*,*].out']" + sink,
		"m.toml:7: tiles.pe.files.f: r0c0.f.r0 has more than the limit of 1024 inputs": large + "files.f = { registers = 64, shared = true, write = [['k']], read = ['m'] }" + sink,
		"limit of 8388608 inputs in all":                                               size + list("[tiles.t#]\nfiles.f# = { registers = 64, write = ["+list("['k'],", 1000)+"], read = ['m#'] }\n", 16) + general[len(size):] + sink,
		"m.toml:7: tiles.pe.muxes.m: finding the inputs":                               large + "muxes.m = [" + list("'[0..7,*].out',", 100) + "]" + sink,
		"m.toml:3: tiles: the elements have 4101 different names":                      general + list("muxes.m# = ['k']\n", 4097) + sink,
		"m.toml:3: tiles: it has more than the limit of 4096":                          size + list("[tiles.t#]\n", 4097),
		"m.toml:3: overrides: it has more than the limit of 4096":                      size + list("[overrides.o#]\n", 4097),
		"m.toml:3: ops: it has more than the limit of 1024":                            size + "ops = '" + list("add,", 1025) + "'",
		"m.toml:3: memory.cols: it has more than the limit of 128":                     size + "memory.cols = [" + list("0,", 129) + "]",
		"m.toml:3: fused.f: the pattern is longer":                                     size + "fused.f = '" + list("abs(", 300) + "a" + list(")", 300) + "'",
		"up to 64 in all": general + "muxes.m" + list("m", 64) + " = ['k']" + sink,
	} {
		_, err := arch.Parse("m.toml", text, nil)
		assert.ErrorContains(t, err, want)
	}
	_, err := arch.Parse("m.toml", size, slices.Repeat([]string{"rows=2"}, 257))
	assert.ErrorContains(t, err, "is given 257 times")
}

func FuzzParse(f *testing.F) {
	f.Add(general, "rows=1")
	f.Add(general+"files.f = { registers = 2, write = [['[+0,*].alu']], read = ['p'] }\nunits.m = { ops = 'memory', operands = [['p'], ['o*']], delay.load = 2 } # c", "")
	f.Add(size+"fused.mac = 'add(mul(a, b), c)'\n[memory]\ncols = '0../2'", "latency.mul=2")
	f.Fuzz(func(t *testing.T, text, override string) {
		if m, err := arch.Parse("m.toml", text, strings.Fields(override)); err == nil {
			bits, err := m.Encode(m.NewConfig(1, 1))
			require.NoError(t, err)
			_, err = m.Decode(bits)
			require.NoError(t, err)
		}
	})
}
