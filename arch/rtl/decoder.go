// This file writes the decoder of a tile whose contexts are compact. It gives the unit and the muxes the settings that a full context would hold.

package rtl

import (
	"fmt"

	"cgramap/arch"
	"cgramap/arch/signals"
	"cgramap/opgraph"
)

// runsOf returns the bits of fields, with neighbours joined.
func runsOf(places []arch.Place) (runs []bitRange) {
	for _, p := range places {
		if last := len(runs) - 1; last >= 0 && runs[last].first+runs[last].width == p.First {
			runs[last].width += p.Width
		} else {
			runs = append(runs, bitRange{p.First, p.Width})
		}
	}
	return runs
}

// compactPadding selects the bits of a compact context that lie in no field.
func (d *Design) compactPadding() (gaps []string) {
	next := 0
	for _, run := range append(runsOf(d.machine.Layout()), bitRange{first: d.contextWords * hostWidth}) {
		if run.first > next {
			gaps = append(gaps, d.settings(bitRange{next, run.first - next}))
		}
		next = run.first + run.width
	}
	return gaps
}

// decoder is a tile's. It knows each field and setting by its role, owner and operand.
type decoder struct {
	*tileWriter
	unit   *arch.Unit
	widths map[arch.Place]int
}

func keyOf(p arch.Place) arch.Place {
	return arch.Place{Role: p.Role, Owner: p.Owner, Operand: p.Operand}
}

func (d *decoder) key(role arch.Role, operand int) arch.Place {
	return arch.Place{Role: role, Owner: d.unit.Result, Operand: operand}
}

// name returns that of one of the decoder's signals.
func (d *decoder) name(of string) string {
	return d.names.Resources[d.unit.Result] + signals.OwnMark + of
}

func (d *decoder) define(width int, name, expression string) string {
	d.wire(width, d.name(name), expression)
	return d.name(name)
}

// writeDecoder fills in w.decoded. That starts as the fields, many of which are settings as they are.
func (w *tileWriter) writeDecoder() {
	d := &decoder{w, &w.machine.Units[w.tile.units[0]], map[arch.Place]int{}}
	w.decoded = map[arch.Place]string{}
	w.section("The decoder of this context's fields")
	for i, run := range runsOf(w.stored) {
		name := fmt.Sprint("cg_fields", i)
		w.join("input", run.width, name, w.settings(run))
		for _, p := range w.stored {
			if p.First >= run.first && p.First < run.first+run.width {
				d.decoded[keyOf(p)], d.widths[keyOf(p)] = run.slice(name, p), p.Width
			}
		}
	}
	own := d.writeImmediates()
	d.writeFunction(own)
	d.decoded[d.key(arch.RoleValue, 0)] = own
	if d.unit.Generator {
		d.decoded[d.key(arch.RoleStart, 0)] = d.takeShort(0, d.decoded[d.key(arch.RoleGenerated, 0)], addressWidth)
		d.decoded[d.key(arch.RoleStride, 0)] = withSign(own, w.word, 0, min(w.word, addressWidth), addressWidth)
	}
	for i := range d.unit.Operands {
		d.writeInitial(i, own)
	}
}

// withSign extends bits of a signal that has the given total of them.
func withSign(signal string, total, first, width, to int) string {
	if width == to {
		return slice(signal, total, first, width)
	}
	return fmt.Sprintf("{{%d{%s}}, %s}", to-width, slice(signal, total, first+width-1, 1), slice(signal, total, first, width))
}

// takeShort returns the short immediate in an operand's fields. While it is in use, the operand selects nothing and has no initial value.
func (d *decoder) takeShort(operand int, isInUse string, width int) string {
	choice, origin := arch.Place{Role: arch.RoleSelect, Owner: d.unit.Operands[operand]}, d.key(arch.RoleOrigin, operand)
	total := d.widths[choice] + d.widths[origin]
	both := d.define(total, operandNames[operand]+"_short", concatenate([]string{d.decoded[choice], d.decoded[origin]}))
	d.decoded[choice] = fmt.Sprintf("%s ? %s : %s", isInUse, number(d.widths[choice], 0), slice(both, total, 0, d.widths[choice]))
	d.decoded[origin] = fmt.Sprintf("%s ? %s : %s", isInUse, number(d.widths[origin], 0), slice(both, total, d.widths[choice], d.widths[origin]))
	return withSign(both, total, 0, d.machine.ShortBits(), width)
}

// writeImmediates decodes the tile's constant, and returns the operation's own immediate.
func (d *decoder) writeImmediates() string {
	constant, width, half := arch.Place{Role: arch.RoleWord, Owner: d.machine.ConstantOf(d.unit)}, d.widths[d.key(arch.RoleSharing, 0)], d.word/2
	word, sharing := d.define(d.word, "word", d.decoded[constant]), d.define(width, "sharing", d.decoded[d.key(arch.RoleSharing, 0)])
	is := func(s arch.Sharing) string { return sharing + " == " + number(width, int(s)) }
	short := d.takeShort(arch.MaxOperands-1, is(arch.ShortConstant)+" || "+is(arch.ShortOwn), d.word)
	d.decoded[constant] = fmt.Sprintf("%s ? %s : %s ? %s : %s", is(arch.Halves), withSign(word, d.word, 0, half, d.word), is(arch.ShortConstant), short, word)
	return d.define(d.word, "own", fmt.Sprintf("%s ? %s : %s ? %s : %s ? %s : %s",
		is(arch.Halves), withSign(word, d.word, half, half, d.word), is(arch.ShortConstant), word, is(arch.ShortOwn), short, number(d.word, 0)))
}

// choose gives a setting the value that a field numbers.
func (d *decoder) choose(setting, field arch.Place, width int, values []string) {
	name := d.name(unitPort(setting))
	code := d.define(d.widths[field], unitPort(setting)+"_code", d.decoded[field])
	d.line("reg %s%s;", span(width), name)
	d.line("always @* case (%s)", code)
	for i, value := range values {
		d.line("  %s: %s = %s;", number(d.widths[field], i), name, value)
	}
	d.line("  default: %s = %s;", name, number(width, 0))
	d.line("endcase")
	d.decoded[setting] = name
}

func (d *decoder) writeFunction(own string) {
	function, to := d.key(arch.RoleFunction, 0), d.key(arch.RoleType, 0)
	functionWidth, typeWidth := d.place(d.unit.Result, arch.RoleFunction, 0).Width, d.place(d.unit.Result, arch.RoleType, 0).Width
	var functions, types []string
	converts := "1'b0"
	for code, f := range d.machine.FunctionCodes(d.unit) {
		functions = append(functions, number(functionWidth, int(f)))
		if f.Opcode().IsConversion() {
			converts += fmt.Sprintf(" || %s == %s", d.decoded[function], number(d.widths[function], code))
		}
	}
	for _, t := range d.unit.TypeCodes() {
		types = append(types, number(typeWidth, int(t)))
	}
	d.choose(function, function, functionWidth, functions)
	d.choose(to, to, typeWidth, types)
	d.decoded[d.key(arch.RoleFrom, 0)] = d.define(typeWidth, "type_from",
		fmt.Sprintf("%s ? %s : %s", converts, slice(own, d.word, 0, typeWidth), number(typeWidth, int(opgraph.I32))))
}

func (d *decoder) writeInitial(operand int, own string) {
	zero, initial, origin := number(d.word, 0), d.key(arch.RoleInit, operand), d.key(arch.RoleOrigin, operand)
	words := []string{arch.NoInitial: zero, arch.FromZero: zero, arch.FromOwn: own, arch.FromConstant: d.signal(d.machine.ConstantOf(d.unit))}
	for _, register := range d.machine.InitialRegisters(d.unit) {
		words = append(words, d.signal(register))
	}
	d.choose(initial, origin, d.word, words)
	d.decoded[d.key(arch.RoleCount, operand)] = "|" + d.name(unitPort(initial)+"_code")
}

// codesOf returns what each value of a compact context's field stands for, if a decoder looks it up.
func (d *Design) codesOf(p arch.Place) (codes []string) {
	m := d.machine
	if !m.IsCompact() {
		return nil
	}
	switch p.Role {
	case arch.RoleFunction:
		codes = []string{"idle"}
		for _, f := range m.FunctionCodes(&m.Units[d.unitOf(p.Owner)])[1:] {
			codes = append(codes, m.FunctionName(f))
		}
	case arch.RoleType:
		for _, t := range m.Units[d.unitOf(p.Owner)].TypeCodes() {
			codes = append(codes, t.String())
		}
	case arch.RoleSharing:
		codes = []string{arch.ConstantOnly: "constant_only", arch.Halves: "halves", arch.ShortConstant: "short_constant", arch.ShortOwn: "short_own"}
	case arch.RoleOrigin:
		codes = []string{arch.NoInitial: "none", arch.FromZero: "zero", arch.FromOwn: "own", arch.FromConstant: "constant"}
		for _, register := range m.InitialRegisters(&m.Units[d.unitOf(p.Owner)]) {
			codes = append(codes, m.Resources[register].Name)
		}
	}
	return codes
}
