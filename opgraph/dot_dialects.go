// The words that other tools' DOT files use for our opcodes, types, attributes and operands.

package opgraph

import (
	"strconv"
	"strings"

	"cgramap/opgraph/internal/dotfile"
)

// The names of one attribute, ours first.
var (
	valueKeys    = []string{"value", "constval", "const_value"}
	memoryKeys   = []string{"memory", "memname"}
	distanceKeys = []string{"distance", "dist"}
)

// dialectMarks says whose own words a file has, for the one construct that two dialects read differently.
type dialectMarks struct{ ours, elastic bool }

func findMarks(source *dotfile.Graph) (marks dialectMarks) {
	for _, n := range source.Nodes {
		_, ours := n.Attributes.First("value", "memory", "offset")
		_, elastic := n.Attributes.First("const_value")
		marks = dialectMarks{marks.ours || ours, marks.elastic || elastic || strings.EqualFold(n.Attributes["opcode"], "icmp")}
	}
	for _, e := range source.Edges {
		_, ours := e.Attributes.First("distance", "init")
		marks.ours = marks.ours || ours
	}
	return marks
}

// spelling is what an opcode's name says.
type spelling struct {
	op       Opcode
	unsigned bool // it reads its operands as unsigned
	signed   bool // it reads them as signed
	swapped  bool // its two operands are op's in the other order
}

var foreignOpcodes = map[string]spelling{
	"nop": {op: Mov}, "gep": {op: Add}, "mult": {op: Mul}, "sel": {op: Select},
	"sl": {op: Shl}, "sr": {op: Lshr}, "sra": {op: Ashr}, "shra": {op: Ashr}, "shrl": {op: Lshr},
	"icmp": {op: Eq}, "eql": {op: Eq}, "lt": {op: Slt}, "gt": {op: Slt, swapped: true},
	"sgt": {op: Slt, swapped: true}, "sge": {op: Sle, swapped: true},
	"ugt": {op: Ult, swapped: true}, "uge": {op: Ule, swapped: true},
	"sdiv": {op: Div}, "srem": {op: Rem}, "udiv": {op: Div, unsigned: true}, "urem": {op: Rem, unsigned: true},
	"trunc": {op: Cast}, "sext": {op: Cast, signed: true}, "zext": {op: Cast, unsigned: true},
}

func parseSpelling(name string) (spelling, bool) {
	if op, ok := ParseOpcode(name); ok {
		return spelling{op: op}, true
	}
	s, ok := foreignOpcodes[strings.ToLower(name)]
	return s, ok
}

var foreignTypes = map[string]Type{"int": I32, "float": F32, "double": F64}

// genMapRoles holds the values of GenMap's type attribute. An op has an opcode beside it.
var genMapRoles = map[string]string{"input": "input", "output": "output", "const": "const", "op": ""}

// anyOperand stands for the first operand that no other edge claims.
const anyOperand = -1

var operandNames = []string{"LHS", "RHS", "any2input", "any3input", "addr", "data", "pred", "branch_cond", "branch_true", "branch_false"}

// parseOperand reads an operand's number, or its name in CGRA-ME's dialect.
func parseOperand(text string, op Opcode) (index int, ok bool) {
	firstValue := 0
	if op == Select || op.Stores() {
		firstValue = 1
	}
	switch strings.ToLower(text) {
	case "", "any2input", "any3input":
		return anyOperand, true
	case "addr", "branch_cond":
		return 0, true
	case "branch_true":
		return 1, true
	case "branch_false":
		return 2, true
	case "data":
		return firstValue, true
	case "lhs":
		return firstSide(op), true
	case "rhs":
		return firstSide(op) + 1, true
	case "pred":
		if op == Select || op == Br || op == Exit {
			return 0, true
		}
		least, _ := op.Arity()
		return least, true
	}
	index, err := strconv.Atoi(text)
	return index, err == nil && index >= 0
}

func firstSide(op Opcode) int {
	if op == Select {
		return 1
	}
	return 0
}
