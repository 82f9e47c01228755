package arch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/arch"
)

// sound is a machine in the general form with nothing to report; tests append keys to its tile, from line 8.
const sound = general + "units.io = { ops = ['output'], operands = [['out']] }\n"

func soundWith(old, replacement string) string { return strings.Replace(sound, old, replacement, 1) }

func alsoReading(input string) string { return soundWith(`"north.out"`, `"north.out", "`+input+`"`) }

func TestFlawsAreErrorsButWarningsInASweep(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{size + "links = []", "m.toml:3: links: the tile in row 0, column 0 is connected to no other"},
		{size + "links = ['two-hop']", "row 1, column 1 is connected to no other"},
		{size + "ops = ['integer']\nlatency.fadd = 3", `m.toml:4: latency.fadd: no unit here has an operation that "fadd" names`},
		{size + "ops = ['integer']\nunpipelined = ['float']", `m.toml:4: unpipelined: no unit here has an operation that "float"`},
		{size + "banks = 2\nmemory.cols = []", "m.toml:3: banks: no unit loads or stores"},
		{size + "memory = { cols = [], generator = true }", "m.toml:3: memory.generator: no tile loads"},
		{size + "memory = { cols = '5..', offset = true }", "m.toml:3: memory.offset: no tile loads"},
		{size + "routing = 'units'\nmemory.cols = 0\noverrides.a = { cols = 2, ops = [] }", "r0c2.alu has no operation"},
		{"banks = 2\n" + sound, "m.toml:1: banks: no unit loads or stores"},
		{strings.NewReplacer(`, "west.out"`, "", `, "north.out"`, "").Replace(sound), "is connected to no other"},
		{"topology = 'torus'\n" + strings.NewReplacer("west.", "[0,0].", "north.", "[*,*].").Replace(sound), "m.toml:1: topology: no input has a direction"},
		{alsoReading("[+0,1].c") + "[tiles.edge]\ncols = 0\nconstants = ['c']", `m.toml:6: tiles.pe.units.alu.operands: the link from "[+0,1].c" dangles`},
		{soundWith(`["alu"]`, `["alu", "out"]`), `m.toml:5: tiles.pe.registers.out: "out" names only the element itself`},
		{alsoReading("west.mul") + "units.mul = { ops = ['mul'], operands = [['k'], ['out']] }", "m.toml:8: tiles.pe.units.mul: the result of r0c2.mul goes nowhere"},
		{sound + "units.acc = { ops = ['add'], operands = [['k'], ['sum']] }\nregisters.sum.from = ['acc']", "the result of r0c0.acc goes nowhere"},
		{soundWith(`["add"]`, `["abs"]`), "none of the unit's operations reads operand 1"},
		{soundWith(`["add"]`, `["add", "float"], bits = 16`), `width mismatch: "float" needs at least 32 bits`},
		{soundWith(`['output']`, `['output', 'compare']`), `each operation of "compare" takes more operands than the unit's 1`},
		{sound + "[tiles.spare]\nrows = 0", "m.toml:8: tiles.spare: it adds nothing"},
	} {
		_, err := arch.Parse("m.toml", c.text, nil)
		assert.ErrorContains(t, err, c.want, c.text)
		assert.ErrorContains(t, err, "hint: ", c.text)
		assert.Contains(t, strings.Join(parse(t, c.text, "rows=3").Warnings, "\n"), c.want, c.text)
	}
}

func TestDoubtsAreWarnings(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{size + "unpipelined = ['div']", `m.toml:3: unpipelined: "div" is over within its first cycle`},
		{size + "overrides.far = { rows = '5..9', registers = 1 }", "m.toml:3: overrides.far: it selects no tile of the 3x3 grid"},
		{size + "memory.rows = '5..'", "m.toml:3: memory: it selects no tile"},
		{size + "registers = 2\noverrides.all.registers = 1", "m.toml:3: registers: overrides replace it in every tile"},
		{size + "ops = ['add']\noverrides.all.ops = ['all']", "m.toml:3: ops: overrides replace it in every tile"},
		{size + "links = ['diagonal']", "m.toml:3: links: the array falls into 2 parts"},
		{"rows = 2\ncols = 2\nlinks = ['Neighbor', 'two-hop']", "m.toml:3: links: the 2x2 grid is too small for any two-hop link"},
		{general, "no unit stores or outputs"},
		{alsoReading("[+0,+9].out"), `m.toml:6: tiles.pe.units.alu.operands: from every tile, "[+0,+9].out" points at no other tile`},
		{alsoReading("[7,0].out"), `"[7,0].out" points at no other tile`},
		{alsoReading("c") + "[tiles.far]\nrows = '4..'\nconstants = ['c']", "m.toml:8: tiles.far: it selects no tile"},
		{alsoReading("a") + "muxes = { a = ['b'], b = ['a'] }", `m.toml:8: tiles.pe.muxes.a: nothing can feed "a"`},
		{sound + "muxes = { a = ['b', 'k'], b = ['a'] }", `m.toml:8: tiles.pe.muxes.a: "a" leads to no unit`},
		{alsoReading("idle") + "units.idle = { ops = ['mov'], operands = [['idle']], delay.mov = 1 }", "no constant, input or generated address can reach r0c0.idle"},
		{soundWith(`['output']`, `['io']`), "m.toml:7: tiles.pe.units.io: the result of r0c0.io goes nowhere"},
		{soundWith(`["add"]`, `["add"], bits = 8`), "m.toml:6: tiles.pe.units.alu.bits: width mismatch: the unit works on 8 of its operands' 64 bits"},
	} {
		assert.Contains(t, strings.Join(parse(t, c.text).Warnings, "\n"), c.want, c.text)
	}
}

func TestSoundMachinesHaveNoWarning(t *testing.T) {
	for _, text := range []string{
		sound,
		size + "memory.cols = []",
		size + "links = ['neighbour', 'diagonal', 'two-hop']",
		size + "ops = []\noverrides.left = { cols = 0, ops = ['all'] }",
		alsoReading("small") + "units.small = { ops = ['add'], bits = 8, operands = [['k'], ['out']] }",
	} {
		assert.Empty(t, parse(t, text).Warnings, text)
		assert.Empty(t, parse(t, text, "rows=1", "cols=2").Warnings, text)
	}
}

func TestFaultsThatASweepDoesNotExcuse(t *testing.T) {
	for _, c := range []struct{ text, set, want string }{
		{size + "ops = []", "rows=2", "m.toml:3: ops: no tile has an operation"},
		{size + "ops = ['-div', 'integer']", "rows=2", `m.toml:3: ops: "-div" removes nothing`},
		{size + "fused.f = 'fadd(mul(a, b), c)'", "rows=2", "m.toml:3: fused.f: \"fadd(mul(a, b), c)\" mixes integer and floating-point"},
		{size, "links=[]", "`cgramap.LoadMachine` override links=[]: links: the tile in row 0, column 0 is connected to no other"},
		{sound, "tiles.pe.units.alu.bits=0", "not 0"},
		{alsoReading("north.otu"), "rows=2", `did you mean "out"?`},
	} {
		_, err := arch.Parse("m.toml", c.text, []string{c.set})
		assert.ErrorContains(t, err, c.want, c.text)
	}
}
