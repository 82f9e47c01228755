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
			values = append(values, w.instance(family.name+"_ops", family, opcodes, "func", operandNames[:]))
		}
	}
	for _, f := range functions {
		if fused := m.FusedOf(f); fused != nil {
			fmt.Fprintf(w, "\n  // The fused operation %+q.\n", fused.Name)
			values = append(values, w.pattern(fmt.Sprintf("fused%d", f), f, fused.Pattern))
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
	return u.Has(f) && !slices.ContainsFunc(opcodesIn(m, f), func(op opgraph.Opcode) bool {
		family := familyOf(op)
		return family == nil || u.Bits < family.leastBits
	})
}

func opcodesIn(m *arch.Machine, f arch.Function) []opgraph.Opcode {
	if fused := m.FusedOf(f); fused != nil {
		return patternOpcodes(fused.Pattern)
	}
	return []opgraph.Opcode{f.Opcode()}
}

func patternOpcodes(p arch.Pattern) []opgraph.Opcode {
	if len(p.Args) == 0 {
		return nil
	}
	opcodes := []opgraph.Opcode{p.Op}
	for _, arg := range p.Args {
		opcodes = append(opcodes, patternOpcodes(arg)...)
	}
	return opcodes
}

type operatorWriter struct {
	strings.Builder
	word, bits int
}

// instance writes an instance of a family's module, and returns the wire that it drives.
func (w *operatorWriter) instance(name string, family *operatorFamily, opcodes []opgraph.Opcode, op string, operands []string) string {
	parameters := []string{fmt.Sprintf(".W(%d)", w.word), fmt.Sprintf(".BITS(%d)", w.bits)}
	for _, opcode := range opcodes {
		parameters = append(parameters, fmt.Sprintf(".HAS_%s(1'b1)", opcodeConstant(opcode)))
	}
	ports := []string{fmt.Sprintf(".op(%s)", op), ".type_to(type_to)"}
	if family.converts {
		ports = append(ports, ".type_from(type_from)")
	}
	for i, port := range operandNames[:family.operands] {
		operand := fmt.Sprintf("%d'b0", w.word)
		if i < len(operands) {
			operand = operands[i]
		}
		ports = append(ports, fmt.Sprintf(".%s(%s)", port, operand))
	}
	fmt.Fprintf(w, "  wire [%d:0] %s_y;\n  cgra_op_%s #(\n    %s\n  ) %[2]s (%[5]s, .y(%[2]s_y));\n",
		w.word-1, name, family.name, inRows(parameters, ",", 6), strings.Join(ports, ", "))
	return name + "_y"
}

// pattern writes the instances that compute p while the function is f, and returns the wire of p's value.
func (w *operatorWriter) pattern(name string, f arch.Function, p arch.Pattern) string {
	if len(p.Args) == 0 {
		return operandNames[p.Operand]
	}
	var operands []string
	for i, arg := range p.Args {
		operands = append(operands, w.pattern(name+"_"+operandNames[i], f, arg))
	}
	op := fmt.Sprintf("func == 7'd%d ? 7'd%d : 7'd0", f, arch.FunctionOf(p.Op))
	return w.instance(name+"_"+p.Op.String(), familyOf(p.Op), []opgraph.Opcode{p.Op}, op, operands)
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
