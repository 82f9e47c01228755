// This file writes a unit: what surrounds its operator. That is liveness, initial words, the ways to
// memory, the host and the controller, and the pipeline.

package rtl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

const (
	tripsWidth = 32
	roundWidth = tripsWidth + 1 // and of iterations
)

var operandNames = [arch.MaxOperands]string{"a", "b", "c"}

func (d *Design) writeUnits(text *strings.Builder) {
	operators := map[string]string{} // names, by text
	for _, k := range d.kinds {
		var operator, definition string
		if slices.ContainsFunc(k.functions, func(f arch.Function) bool { return d.machine.Evaluator(f) != nil && f != arch.FunctionOf(opgraph.Exit) }) {
			key := operatorModule("operator", d.machine, k.unit)
			if operators[key] == "" {
				operators[key] = fmt.Sprintf("cgra_operator%d", len(operators))
				definition = "\n" + operatorModule(operators[key], d.machine, k.unit)
			}
			operator = operators[key]
		}
		w := &unitWriter{Design: d, unitKind: k, word: d.machine.Bits}
		w.write(operator)
		fmt.Fprintf(text, "\n// A unit, such as %s.\nmodule %s%s%s", d.path(k.unit.Result), k.name, w.text(), definition)
	}
	if slices.ContainsFunc(d.kinds, func(k *unitKind) bool { return len(carriers(k.unit)) > 0 }) {
		text.WriteString("\n// Gives the value of a type that has a word's low bits.\nmodule cgra_port_wrap" + d.wrapper().text())
	}
}

func (d *Design) wrapper() *module {
	w, word := &module{}, d.machine.Bits
	typeWidth := d.place(d.machine.Units[0].Result, arch.RoleType, 0).Width
	w.port("input", typeWidth, "type_to")
	w.port("input", word, "word")
	w.port("output reg", word, "wrapped")
	w.line("always @* case (type_to)")
	for _, t := range opgraph.Types() {
		fill := "1'b0"
		if t.IsSigned() {
			fill = fmt.Sprintf("word[%d]", t.Bits()-1)
		}
		if t.Bits() < word {
			w.line("  %s: wrapped = {{%d{%s}}, word[%d:0]}; // %s", number(typeWidth, int(t)), word-t.Bits(), fill, t.Bits()-1, t)
		}
	}
	w.line("  default: wrapped = word;")
	w.line("endcase")
	return w
}

type unitWriter struct {
	*Design
	*unitKind
	module
	word int
}

func (w *unitWriter) write(operator string) {
	w.writePorts()
	w.writeOperands()
	value := number(w.word, 0)
	if operator != "" {
		w.section("Arithmetic")
		w.wire(w.word, "computed", "")
		w.instance(operator, "operator", append(sameNames("func", "type_to", "type_from", "a", "b", "c"), connect("y", "computed"))...)
		value = "starts ? computed : " + value
	}
	if exits(w.unit) {
		w.section("An exit tells the controller its stage, from which its iteration follows.")
		w.wire(1, "ends", fmt.Sprintf("starts && %s && a != %s", w.is(arch.FunctionOf(opgraph.Exit)), number(w.word, 0)))
		w.line("assign exit = ends ? {1'b1, stage} : %s;", number(w.exitWidth(), 0))
		value = fmt.Sprintf("ends ? %s : %s", number(w.word, 1), value)
	}
	if len(carriers(w.unit)) > 0 {
		value = w.writeCarriers() + " ? carried : " + value
	}
	w.writeLateLoads()
	w.writePipeline(value)
	w.writeUnused(operator != "")
}

func (w *unitWriter) writePorts() {
	if w.depth() > 0 {
		for _, name := range []string{"clk", "clear", "step"} {
			w.port("input", 1, name)
		}
	}
	w.port("input", roundWidth, "round")
	w.port("input", tripsWidth, "trips")
	for _, p := range w.unitFields(w.unit) {
		w.port("input", p.Width, unitPort(p))
	}
	for i := range w.unit.Operands {
		w.port("input", w.word, operandNames[i]+"_routed")
	}
	for _, i := range predicatesOf(w.unit) {
		w.port("input", 1, operandNames[i]+"_selected")
	}
	if w.unit.Offset != arch.NoResource {
		w.port("input", w.word, "offset")
	}
	for _, r := range w.reaches {
		w.port(r.kind, r.width, r.name)
	}
	if w.tellsLive {
		w.port("output", 1, "live")
	}
	w.port("output", w.word, "result")
}

// fieldName is a field's name in the field map.
func fieldName(p arch.Place) string {
	if p.Role == arch.RoleInit || p.Role == arch.RoleCount || p.Role == arch.RoleInitSelect || p.Role == arch.RoleOrigin {
		return operandNames[p.Operand] + "_" + p.Role.String()
	}
	return p.Role.String()
}

// unitSignals renames the fields whose names Verilog reserves, or that would be unclear.
var unitSignals = map[arch.Role]string{arch.RoleFunction: "func", arch.RoleType: "type_to", arch.RoleFrom: "type_from", arch.RoleValue: "live_in"}

func unitPort(p arch.Place) string { return cmp.Or(unitSignals[p.Role], fieldName(p)) }

func (w *unitWriter) writeOperands() {
	widen := func(role arch.Role, name string) string {
		return fmt.Sprintf("{%s, %s}", number(roundWidth-w.place(w.unit.Result, role, 0).Width, 0), name)
	}
	w.section("An iteration before the first wraps around, to a number above any trip count.")
	w.wire(roundWidth, "iteration", "round - "+widen(arch.RoleStage, "stage"))
	w.wire(1, "starts", fmt.Sprintf("func != %s && iteration < {1'b0, trips}", w.code(arch.Idle)))
	for i, name := range operandNames {
		if i < len(w.unit.Operands) {
			w.wire(w.word, name, fmt.Sprintf("iteration < %s ? %[2]s_init : %[2]s_routed", widen(arch.RoleCount, name+"_count"), name))
		} else {
			w.wire(w.word, name, number(w.word, 0))
		}
	}
}

func (w *unitWriter) code(f arch.Function) string {
	return number(w.place(w.unit.Result, arch.RoleFunction, 0).Width, int(f))
}

// is returns the test that the unit runs one of the functions.
func (w *unitWriter) is(functions ...arch.Function) string {
	tests := make([]string, len(functions))
	for i, f := range functions {
		tests[i] = fmt.Sprintf("func == %s /* is %s */", w.code(f), w.machine.FunctionName(f))
	}
	return strings.Join(tests, "\n    || ")
}

// acts returns the test that op starts and that its predicate is true.
func (w *unitWriter) acts(op opgraph.Opcode) string {
	if !has(w.unit, op) {
		return "1'b0"
	}
	test := "starts && " + w.is(arch.FunctionOf(op))
	if i, exists := predicateOf(w.unit, op); exists && op != opgraph.Input && !op.IsPackedAccess() {
		test += fmt.Sprintf(" && (!%[1]s_selected || %[1]s != %s)", operandNames[i], number(w.word, 0))
	}
	if op.Class() == opgraph.ClassMemory {
		test += " && " + w.hasElement()
	}
	return test
}

// writeCarriers writes the wire carried, and returns the test that it is the operation's value.
func (w *unitWriter) writeCarriers() string {
	w.section("Words that come from the host or memory, or go there")
	zero := number(w.word, 0)
	w.wire(w.word, "carried", "")
	var tests []string
	var word string
	carry := func(test, signal string) { tests, word = append(tests, test), word+test+" ? "+signal+" : " }
	if has(w.unit, opgraph.Input) {
		w.wire(1, "inputs", w.acts(opgraph.Input))
		carry("inputs", "live_in")
	}
	if delivers(w.unit) {
		w.line("assign delivers = %s;", w.acts(opgraph.Output))
		w.line("assign delivered = carried;")
		carry("delivers", "a")
	}
	if w.unit.AccessesMemory() {
		carry("loads", w.writeRequest())
		carry("stores", "b")
	}
	w.instance("cgra_port_wrap", "wrap", connect("type_to", "type_to"), connect("word", word+zero), connect("wrapped", "carried"))
	if w.unit.AccessesMemory() {
		w.writeAddress()
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

// writePipeline has a value enter at the register that lies its function's delay before the result.
func (w *unitWriter) writePipeline(value string) {
	w.section("The operation's value, and its way to the result")
	width, result := w.word, "result"
	if w.tellsLive {
		width, value, result = width+1, "{starts, "+value+"}", "{live, result}"
	}
	w.wire(width, "value", value)
	depth := w.depth()
	for delay := 1; delay <= depth; delay++ {
		w.line("reg %sdue_in_%d;", span(width), delay)
	}
	entry := func(delay int) string {
		later := w.due(delay + 1)
		if delay == depth {
			later = number(width, 0)
		}
		switch {
		case w.delays[delay] == nil:
			return later
		case len(w.delays) == 1:
			return "value"
		}
		return fmt.Sprintf("takes_%d ? value : %s", delay, later)
	}
	for delay := range depth + 1 {
		if functions := w.delays[delay]; functions != nil && len(w.delays) > 1 {
			w.wire(1, fmt.Sprintf("takes_%d", delay), w.is(functions...))
		}
	}
	w.line("assign %s = %s;", result, entry(0))
	if depth == 0 {
		return
	}
	w.line("always @(posedge clk)")
	w.line("  if (clear) begin")
	for delay := 1; delay <= depth; delay++ {
		w.line("    due_in_%d <= %s;", delay, number(width, 0))
	}
	w.line("  end else if (step) begin")
	for delay := 1; delay <= depth; delay++ {
		w.line("    due_in_%d <= %s;", delay, entry(delay))
	}
	w.line("  end")
}

// writeUnused names, as lint asks, the inputs of which none of the unit's functions needs every bit.
func (w *unitWriter) writeUnused(hasOperator bool) {
	var spare []string
	if !hasOperator {
		spare = []string{"type_to", "type_from", "a", "b", "c"}
	}
	spare = append(spare, w.spareAddressBits()...)
	if len(spare) > 0 {
		w.section("Not every bit of these has a use in this unit.")
		w.spare("unused", spare)
	}
}
