// This file is machines, in both forms, and the built-in ones. Each is connected and has memory and I/O; all else varies.

package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cgramap/archs"
)

type machineWriter struct {
	dice
	Features
	lines      []*tree
	rows, cols int
	named      []string // the opcodes that its units have beside those of the groups
	// The units that compute may all have 16 bits although the links have more, or some may be narrower than the others.
	hasShortUnits, mixesWidths bool
}

func (w *machineWriter) must(format string, args ...any) {
	w.lines = append(w.lines, text(fmt.Sprintf(format, args...)+"\n"))
}

// may writes, with the given chance, a line that the machine works without.
func (w *machineWriter) may(percent int, format string, args ...any) {
	if w.chance(percent) {
		w.lines = append(w.lines, or("", fmt.Sprintf(format, args...)+"\n"))
	}
}

func quoted(names ...string) string { return `["` + strings.Join(names, `", "`) + `"]` }

var controlLine = regexp.MustCompile(`(?m)^control = .*\n`)

// builtInMachine returns one with a program counter, whether its file has one or not.
func builtInMachine(name string) *tree {
	file, _ := archs.Text(name)
	return text("control = \"array\"\n" + controlLine.ReplaceAllString(file, ""))
}

// newOpenEdge often has more instructions than the chip, so that more of a random kernel fits.
func newOpenEdge(d dice) *tree {
	w := &machineWriter{dice: d}
	w.must(`chip = "openedge"`)
	if w.chance(20) {
		w.must("rows = %d\ncols = %d", w.between(2, 5), w.between(2, 5))
	} else {
		w.must("rows = 4\ncols = 4")
	}
	w.may(50, "instructions = %d", pick(d, 16, 64, 64, 128))
	w.may(50, "bus = %q", pick(d, "shared", "interleaved"))
	return join(w.lines)
}

func newMachine(d dice, has Features) *tree {
	w := &machineWriter{dice: d, Features: has, rows: pick(d, 2, 3, 3, 4, 4, 4, 5, 6), cols: pick(d, 2, 3, 3, 4, 4, 4, 5)}
	w.named = someNamedOnly(d)
	if w.chance(4) {
		w.rows = 1
	} else if w.chance(4) {
		w.rows, w.cols = w.between(6, 9), w.between(5, 9)
	}
	w.must("rows = %d\ncols = %d", w.rows, w.cols)
	w.may(35, `topology = "torus"`)
	if w.chance(70) {
		w.may(100, `control = "array"`)
		w.may(50, "contexts = %d", pick(d, 3, 4, 6, 8, 8, 12, 16, 16, 32, 128))
	} else {
		w.may(25, "contexts = %d", pick(d, 32, 100, 128))
	}
	lines := len(w.lines)
	w.may(20, "banks = %d", w.between(1, 5))
	hasBanks := len(w.lines) > lines
	isShort := !has.Wide && !has.Float && !has.Packed && w.chance(40)
	if isShort && w.chance(65) {
		w.may(100, "word = 16")
	} else {
		w.may(when(!has.Wide, 85), "word = 32")
		w.hasShortUnits = isShort
		w.mixesWidths = !isShort && !has.Packed && w.cols > 2 && w.chance(15)
	}
	operands := pick(d, 3, 3, 3, 3, 3, 2)
	w.may(when(operands == 3, 20), `fused.mac = "%s"`, pick(d, "add(mul(a, b), c)", "add(mul(a, b), c)", "sub(a, mul(b, c))", "add(shl(a, b), c)", "xor(and(a, b), a)", "add(add(a, b), c)"))
	w.may(when(operands == 3 && has.Float, 10), `fused.fmac = "%s"`, pick(d, "fadd(fmul(a, b), c)", "fsub(a, fmul(b, c))"))
	own := pick(d, ownOperations...)
	if isShort {
		own = strings.NewReplacer("int ", "short ", "unsigned own", "unsigned short own", "unsigned a", "unsigned short a", "unsigned b", "unsigned short b").Replace(own)
	}
	w.may(25, `fused.own = "%s"`, own)
	if operands == 3 && w.chance(65) {
		w.shortForm()
	} else {
		w.generalForm(operands)
	}
	if !hasBanks && w.chance(35) {
		w.scratchpad()
	}
	return join(w.lines)
}

// scratchpad is often too small for a kernel's arrays, which are then tiled or stay in main memory.
func (w *machineWriter) scratchpad() {
	banks := pick(w.dice, 1, 2, 4, 4, 8)
	w.may(100, "[scratchpad]\nbytes = %d\nbanks = %d\narrays = %d\n[dma]\nbytes_per_cycle = %d\nlatency = %d\nqueue = %d",
		pick(w.dice, 64, 128, 192, 320, 512, 1024, 4096), banks, pick(w.dice, 32, 32, 32, 50, 12),
		min(pick(w.dice, 1, 2, 4, 4, 8, 16), 4*banks), pick(w.dice, 0, 3, 4, 7, 20), pick(w.dice, 1, 2, 3, 16, 16))
}

// ownOperations are fused operations of up to two operands, short enough to turn up in random kernels.
var ownOperations = []string{
	"add(mul(a, b), 1)", "select(slt(a, b), a, 0)", "and(add(a, b), 7)", "xor(lshr(a, 1), b)",
	"int own(int a, int b) { return a + b + 1; }",
	"int own(int a, int b) { return a < b ? a : b + 1; }",
	"unsigned char own(int a, int b) { return a + b; }",
	"short own(short a, int b) { return a ^ b; }",
	"unsigned own(unsigned a, unsigned b) { return a % b; }",
	"int own(int a, int b) { return (long long)a * b >> 32; }",
	"_Bool own(int a, int b) { return a & b; }",
}

// ops lists all that the features call for, without the given ones.
func (w *machineWriter) ops(without ...string) []string {
	if !w.Float {
		without = append(without, "float", "math")
	}
	if !w.Division {
		without = append(without, "div", "rem")
	}
	ops := append([]string{"all"}, w.named...)
	for _, op := range without {
		ops = append(ops, "-"+op)
	}
	return ops
}

// timing writes slow operations under the keys of one form.
func (w *machineWriter) timing(unit, cycles string) {
	w.may(25, "%s%s.mul = %d", unit, cycles, w.between(2, 3))
	w.may(when(w.Float, 25), "%s%s.float = %d", unit, cycles, w.between(2, 4))
	w.may(when(w.Division, 20), "%s%s.div = %d\n%[1]sunpipelined = [\"div\"]", unit, cycles, w.between(2, 4))
}

func (w *machineWriter) shortForm() {
	w.may(30, "links = %s", quoted("neighbour", pick(w.dice, "diagonal", "two-hop")))
	w.may(20, `routing = "units"`)
	w.may(15, "link_latency = %d", pick(w.dice, 2, 2, 3))
	w.may(60, "registers = %d", pick(w.dice, 1, 2, 2, 3, 6, 8))
	w.timing("", "latency")
	w.may(8, "latency.default = 2")
	w.may(20, "latency.%s = %d", pick(w.dice, "load", "load", "store", "memory"), w.between(2, 3))
	w.may(60, "memory.%s = %s", pick(w.dice, "rows", "cols"), pick(w.dice, "0", "0", `"last"`, `"0,last"`, `"0../2"`))
	w.may(50, "memory.offset = true")
	w.may(25, "memory.generator = true")
	if w.Packed {
		w.must("memory.packed = true")
	}
	if w.chance(25) { // some tiles have more than the others
		w.must("ops = %s", quoted(w.ops(pick(w.dice, "io", "shl", "select", "xor"))...))
		w.must("overrides.rich = {cols = %s, ops = %s}", pick(w.dice, "0", `"last"`, `"0../2"`), quoted(append(w.ops(), w.dotProducts()...)...))
	} else {
		w.must("ops = %s", quoted(append(w.ops(), w.dotProducts()...)...))
	}
	w.may(when(w.hasShortUnits, 100), "bits = 16")
	w.may(when(w.mixesWidths, 100), "overrides.small = {cols = 1, bits = %d}", pick(w.dice, 8, 16, 16))
	w.may(10, `overrides.roomy = {rows = "last", registers = 8}`)
	w.may(30, `encoding = "compact"`)
}

var sides = []string{"north", "east", "south", "west"}

// generalForm writes a tile whose outputs, storage and operands each have one of several designs.
func (w *machineWriter) generalForm(operands int) {
	outputs, inputs := []string{"out"}, []string{}
	if w.chance(60) {
		outputs = []string{"to_south", "to_west", "to_north", "to_east"}
	}
	for i, side := range sides {
		inputs = append(inputs, side+"."+outputs[i%len(outputs)])
	}
	if w.cols > 2 && w.chance(20) {
		inputs = append(inputs, "[+0,-2]."+outputs[0])
	}
	constants := pick(w.dice, []string{"k"}, []string{"k"}, []string{"k", "k2"})
	results := []string{"alu"}
	ownMemory, ownIO := w.chance(70), w.chance(40)
	if ownMemory {
		results = append(results, "mem")
	}
	if ownIO {
		results = append(results, "port")
	}

	w.must("[tiles.pe]\nconstants = %s", quoted(constants...))
	var stored []string
	if w.chance(50) {
		stored = []string{"read0", "read1"}
		ports := quoted(slices.Concat(results, inputs)...)
		shared := w.rows*w.cols <= 9 && w.chance(25)
		w.must("files.rf = {registers = %d, write = [%s], read = %s, shared = %t}",
			pick(w.dice, 2, 4, 4, 8)+when(shared, 12), pick(w.dice, ports, ports+", "+ports), quoted(stored...), shared)
	} else {
		for i := range w.between(2, 4) {
			stored = append(stored, fmt.Sprint("r", i))
			w.must("registers.r%d = {from = %s, hold = %t}", i, quoted(slices.Concat(results, inputs, stored[:i])...), i == 0 || w.chance(80))
		}
	}
	combinational := w.chance(25)
	for _, output := range outputs {
		from := quoted(slices.Concat(results, inputs, stored, constants[:w.IntN(2)])...)
		if combinational {
			w.must("muxes.%s = %s", output, from)
		} else {
			w.must("registers.%s = {from = %s, hold = %t}", output, from, w.chance(50))
		}
	}
	sources := slices.Concat(constants, stored, inputs)
	direct := func(count int) string { return repeat(count, func() string { return quoted(sources...) }) }
	aluOperands := direct(operands)
	if w.chance(20) {
		var latches []string
		for i := range operands {
			w.must("registers.op%d = {from = %s, hold = %t}", i, quoted(slices.Concat(results, sources)...), w.chance(50))
			latches = append(latches, quoted(fmt.Sprint("op", i)))
		}
		aluOperands = strings.Join(latches, ", ")
	}
	ops := w.ops()
	if ownIO {
		ops = append(ops, "-io")
	}
	if !ownMemory {
		ops = append(ops, w.accesses()...)
	}
	if operands == 3 {
		ops = append(ops, w.dotProducts()...)
	}
	w.must("units.alu.ops = %s\nunits.alu.operands = [%s]", quoted(ops...), aluOperands)
	w.may(20, "units.alu.delay.default = 1")
	w.may(when(w.hasShortUnits, 100), "units.alu.bits = 16")
	w.timing("units.alu.", "delay")
	if ownMemory {
		w.must("[tiles.memory]\ncols = %s", pick(w.dice, "0", `"last"`, `"0../2"`))
		w.must("units.mem.ops = %s\nunits.mem.operands = [%s]", quoted(w.accesses()...), direct(pick(w.dice, 2, 3)))
		w.may(70, "units.mem.delay.default = %d", w.between(1, 2))
		w.may(40, `units.mem.offset = ["k"]`)
		w.may(20, "units.mem.generator = true")
	}
	if ownIO {
		w.must("[tiles.edge]\nrows = 0\nunits.port.ops = [\"io\"]\nunits.port.operands = [%s]", direct(pick(w.dice, 1, 2, 2)))
		w.may(50, "units.port.delay.default = 1")
	}
}
