// This file writes a unit's operator: the logic that computes a function's value from its operands.
// It is an instance of each shared module that the unit needs, and one more for each opcode of a
// fused operation. An instance gives 0 unless the function is its own, so the value is their OR.

package rtl

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

// operatorModule returns a combinational module that gives the value of each function of u that has
// an evaluator, and 0 for any other. It needs the modules of operatorLibrary.
func operatorModule(name string, m *arch.Machine, u *arch.Unit) string {
	w := &operatorWriter{word: m.Bits, bits: u.Bits}
	functions := slices.DeleteFunc(m.Functions(), func(f arch.Function) bool { return !operates(m, u, f) })
	var values []string
	for _, family := range operatorFamilies {
		opcodes := slices.DeleteFunc(slices.Clone(family.opcodes()), func(op opgraph.Opcode) bool {
			return !slices.Contains(functions, arch.FunctionOf(op))
		})
		if len(opcodes) > 0 {
			w.WriteString("\n")
			values = append(values, w.instance(family.name+"_ops", family, opcodes, w.unitsOwn("func"), operandNames[:]))
		}
	}
	for _, f := range functions {
		if fused := m.FusedOf(f); fused != nil {
			fmt.Fprintf(w, "\n  // The fused operation %+q.\n", fused.Name)
			values = append(values, w.fused(fused))
		}
	}
	return fmt.Sprintf(`// The value of the function func, or 0 if this unit does not compute it from its operands alone.
module %s (
  input  wire [6:0] func,
  input  wire [3:0] type_to, type_from,
  input  wire [%d:0] a, b, c,
  output wire [%[2]d:0] y
);
  wire unused = &{1'b0, func, type_to, type_from, a, b, c};  // not every unit reads them all
%s
%sendmodule
`, name, m.Bits-1, w.String(), w.result(values))
}

// operates reports whether u's operator computes f. A group such as "all" gives floating point to units too narrow for it.
func operates(m *arch.Machine, u *arch.Unit, f arch.Function) bool {
	if fused := m.FusedOf(f); fused != nil {
		return u.Has(f) && u.Bits >= fused.LeastBits()
	}
	family := familyOf(f.Opcode())
	return u.Has(f) && family != nil && u.Bits >= family.leastBits
}

func opcodesIn(m *arch.Machine, f arch.Function) (opcodes []opgraph.Opcode) {
	fused := m.FusedOf(f)
	if fused == nil {
		return []opgraph.Opcode{f.Opcode()}
	}
	for _, n := range fused.Nodes() {
		if len(n.Args) > 0 {
			opcodes = append(opcodes, n.Op)
		}
	}
	return opcodes
}

// instanceSetting holds an instance's widths, and the expressions for its opcode and types.
type instanceSetting struct {
	word, bits   int
	op, to, from string
}

func (w *operatorWriter) unitsOwn(op string) instanceSetting {
	return instanceSetting{w.word, w.bits, op, "type_to", "type_from"}
}

type operatorWriter struct {
	strings.Builder
	word, bits int
}

// instance writes an instance of a family's module, and returns the wire that it drives.
func (w *operatorWriter) instance(name string, family *operatorFamily, opcodes []opgraph.Opcode, s instanceSetting, operands []string) string {
	parameters := []string{fmt.Sprintf(".W(%d)", s.word), fmt.Sprintf(".BITS(%d)", s.bits)}
	for _, opcode := range opcodes {
		parameters = append(parameters, fmt.Sprintf(".HAS_%s(1'b1)", opcodeConstant(opcode)))
	}
	ports := []string{fmt.Sprintf(".op(%s)", s.op), fmt.Sprintf(".type_to(%s)", s.to)}
	if family.converts {
		ports = append(ports, fmt.Sprintf(".type_from(%s)", s.from))
	}
	for i, port := range operandNames[:family.operands] {
		operand := fmt.Sprintf("%d'b0", s.word)
		if i < len(operands) {
			operand = operands[i]
		}
		ports = append(ports, fmt.Sprintf(".%s(%s)", port, operand))
	}
	fmt.Fprintf(w, "  wire [%d:0] %s_y;\n  cgra_op_%s #(\n    %s\n  ) %[2]s (%[5]s, .y(%[2]s_y));\n",
		s.word-1, name, family.name, inRows(parameters, ",", 6), strings.Join(ports, ", "))
	return name + "_y"
}

// fused writes the instances that compute a fused operation while it is the function, and returns its value.
// Those of a function in C have fixed types, and wires that may be wider than a word.
func (w *operatorWriter) fused(f *arch.Fused) string {
	nodes, width := f.Nodes(), w.word
	for id := 0; f.IsTyped && id < len(nodes); id++ {
		width = max(width, nodes[id].WidestBits())
	}
	values := make([]string, len(nodes))
	for id, n := range nodes {
		name := fmt.Sprintf("fused%d_%d_%s", f.Function, id, n.Op)
		switch n.Op {
		case opgraph.Input:
			values[id] = operandNames[id]
			if f.IsTyped {
				values[id] = extended(operandNames[id], n.Type, width)
			}
		case opgraph.Const:
			values[id] = literalIn(f, id, width)
		default:
			s := w.unitsOwn(fmt.Sprintf("func == 7'd%d ? 7'd%d : 7'd0", f.Function, arch.FunctionOf(n.Op)))
			if f.IsTyped {
				s = instanceSetting{width, n.WidestBits(), s.op, fmt.Sprintf("4'd%d", n.Type), fmt.Sprintf("4'd%d", n.From)}
			}
			var operands []string
			for _, arg := range n.Args {
				operands = append(operands, values[arg.Node])
			}
			values[id] = w.instance(name, familyOf(n.Op), []opgraph.Opcode{n.Op}, s, operands)
		}
	}
	result := values[len(nodes)-1]
	if width == w.word {
		return result
	}
	fmt.Fprintf(w, "  wire %s_unused = &{1'b0, %[1]s[%d:%d]};\n", result, width-1, w.word)
	return fmt.Sprintf("%s[%d:0]", result, w.word-1)
}

// extended returns a wire's low bits as a value of a type, in a word of the given width.
func extended(wire string, t opgraph.Type, width int) string {
	fill := "1'b0"
	if t.Bits() == width {
		return wire
	} else if t.IsSigned() {
		fill = fmt.Sprintf("%s[%d]", wire, t.Bits()-1)
	}
	return fmt.Sprintf("{{%d{%s}}, %s[%d:0]}", width-t.Bits(), fill, wire, t.Bits()-1)
}

// literalIn returns a constant of a body. The integer types share one, since each reads only its own bits of it.
func literalIn(f *arch.Fused, id, width int) (text string) {
	for _, t := range slices.Backward(f.Types()) {
		word := fmt.Sprintf("%d'h%x", width, uint64(opgraph.LowBits(f.Body(t).Nodes[id].Value.Word, width)))
		if t.IsFloat() && t != f.Types()[0] {
			text += fmt.Sprintf("type_to == 4'd%d ? %s : ", t, word)
		} else if t.Bits() == 64 || t == f.Types()[0] {
			return text + word
		}
	}
	return text
}

// result returns the statement that drives y. Icarus takes a continuous OR bit by bit, and one in a block by the word.
func (w *operatorWriter) result(values []string) string {
	switch len(values) {
	case 0:
		return fmt.Sprintf("  assign y = %d'b0;\n", w.word)
	case 1:
		return fmt.Sprintf("  assign y = %s;\n", values[0])
	}
	return fmt.Sprintf("  reg [%d:0] merged;\n  always @* merged = %s;\n  assign y = merged;\n", w.word-1, inRows(values, " |", 6))
}
