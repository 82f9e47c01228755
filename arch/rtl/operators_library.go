// This file is the modules that all units' operators share. Each runs a family of opcodes: those that its .v file
// names, in capitals. It has a parameter for each, without which synthesis leaves that opcode's hardware out.
// The numbers of opcodes and types come from package opgraph, in place of comments in the .v files.

package rtl

import (
	_ "embed" // for the Verilog
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cgramap/arch"
	"cgramap/opgraph"
)

var (
	//go:embed operators_integer.v
	integerVerilog string
	//go:embed operators_float.v
	floatVerilog string
	//go:embed operators_model.v
	modelVerilog string
	//go:embed operators_packed.v
	packedVerilog string
)

// operatorFamily is a shared module.
type operatorFamily struct {
	name      string // the module's, after cgra_op_
	verilog   string
	leastBits int // of a unit in which any of its types fits
	operands  int
	converts  bool // it has the port type_from
	opcodes   func() []opgraph.Opcode
}

var (
	integerFamily    = &operatorFamily{"integer", integerVerilog, 8, 3, true, opcodesNamedIn(integerVerilog)}
	floatFamily      = &operatorFamily{"float", floatVerilog, 32, 2, true, opcodesNamedIn(floatVerilog)}
	modelFamily      = &operatorFamily{"model", modelVerilog, 32, 2, false, opcodesNamedIn(modelVerilog)}
	packedFamily     = &operatorFamily{"packed", packedVerilog, opgraph.PackedBits, 3, false, opcodesNamedIn(packedVerilog)}
	operatorFamilies = []*operatorFamily{integerFamily, packedFamily, floatFamily, modelFamily}
)

// opcodesNamedIn returns a function that lists the opcodes whose constants the code uses, comments aside.
// It reads the code at the first call, since most commands write no Verilog.
func opcodesNamedIn(verilog string) func() []opgraph.Opcode {
	return sync.OnceValue(func() []opgraph.Opcode {
		commentsAndWords := regexp.MustCompile(`//.*|\w+`).FindAllString(verilog, -1)
		return slices.DeleteFunc(opgraph.Opcodes(), func(op opgraph.Opcode) bool { return !slices.Contains(commentsAndWords, opcodeConstant(op)) })
	})
}

// familyOf returns the module that runs op, or nil if op has no evaluator.
func familyOf(op opgraph.Opcode) *operatorFamily {
	for _, family := range operatorFamilies {
		if slices.Contains(family.opcodes(), op) {
			return family
		}
	}
	return nil
}

// operatorLibrary returns the modules that m's operators instantiate: those that are hardware,
// and those that are simulation models. Either may be empty.
func operatorLibrary(m *arch.Machine) (synthesizable, models string) {
	used := map[*operatorFamily]bool{}
	for _, f := range operatedFunctions(m) {
		for _, op := range opcodesIn(m, f) {
			used[familyOf(op)] = true
		}
	}
	var hardware []string
	for _, family := range operatorFamilies {
		switch {
		case !used[family]:
		case family == modelFamily:
			models = family.module()
		default:
			hardware = append(hardware, family.module())
		}
	}
	return strings.Join(hardware, "\n"), models
}

// modelledFunctions returns the names of m's functions that are simulation models, in whole or in part.
func modelledFunctions(m *arch.Machine) []string {
	var names []string
	for _, f := range operatedFunctions(m) {
		if slices.ContainsFunc(opcodesIn(m, f), func(op opgraph.Opcode) bool { return familyOf(op) == modelFamily }) {
			names = append(names, m.FunctionName(f))
		}
	}
	return names
}

// operatedFunctions returns the functions that the operator of any unit computes.
func operatedFunctions(m *arch.Machine) []arch.Function {
	return slices.DeleteFunc(m.Functions(), func(f arch.Function) bool {
		for id := range m.Units {
			if operates(m, &m.Units[id], f) {
				return false
			}
		}
		return true
	})
}

func (f *operatorFamily) module() string {
	var parameters, numbers, own []string
	for _, op := range f.opcodes() {
		name := opcodeConstant(op)
		parameters = append(parameters, fmt.Sprintf("HAS_%s = 1'b0", name))
		numbers = append(numbers, fmt.Sprintf("%s = 7'd%d", name, arch.FunctionOf(op)))
		own = append(own, fmt.Sprintf("{127'b0, HAS_%s} << %s", name, name))
	}
	return strings.NewReplacer(
		"// PARAMETERS", "parameter W = 64,     // the bits of a word\n  parameter BITS = 64,  // the bits of the widest type\n"+
			"  parameter [0:0]\n    "+inRows(parameters, ",", 5),
		"// OPCODES", "localparam [6:0]\n    "+inRows(numbers, ",", 6)+";\n"+
			"  localparam [127:0] OWN =  // a bit for each op that this instance runs\n    "+inRows(own, " |", 3)+";\n"+
			"  wire active = OWN[op];  // while it is not, a simulator skips the logic",
		"// INTEGER TYPES", integerTypesVerilog(),
		"// DOUBLE", fmt.Sprintf("localparam [3:0] F64 = 4'd%d;", opgraph.F64),
	).Replace(f.verilog)
}

func opcodeConstant(op opgraph.Opcode) string { return strings.ToUpper(op.String()) }

// inRows joins items, so many to a line.
func inRows(items []string, separator string, perRow int) string {
	var rows []string
	for row := range slices.Chunk(items, perRow) {
		rows = append(rows, strings.Join(row, separator+" "))
	}
	return strings.Join(rows, separator+"\n    ")
}

func integerTypesVerilog() string {
	where := func(holds func(opgraph.Type) bool) (set uint16) {
		for _, t := range opgraph.Types() {
			if holds(t) {
				set |= 1 << t
			}
		}
		return set
	}
	atLeast := func(bits int) uint16 { return where(func(t opgraph.Type) bool { return t.Bits() >= bits }) }
	return fmt.Sprintf(`// A bit for each type's number: whether it is signed, and whether it has at least so many bits.
  localparam [15:0] SIGNED_TYPES = 16'h%04x, TYPES_16 = 16'h%04x, TYPES_32 = 16'h%04x, TYPES_64 = 16'h%04x;
  localparam [BITS-1:0] ONES = {BITS{1'b1}}, MASK_8 = ~(ONES << 8), MASK_16 = ~(ONES << 16), MASK_32 = ~(ONES << 32);

  function [BITS-1:0] mask_of(input [3:0] kind);
    mask_of = TYPES_64[kind] ? ONES : TYPES_32[kind] ? MASK_32 : TYPES_16[kind] ? MASK_16 : MASK_8;
  endfunction`, where(opgraph.Type.IsSigned), atLeast(16), atLeast(32), atLeast(64))
}
