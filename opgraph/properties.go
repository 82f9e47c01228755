// This file defines the columns of the table in opcodes.go, and the methods through which every stage reads them.
// A law stated here holds bit for bit, for all operands; the tests hold each against the opcode's evaluator.

package opgraph

import (
	"slices"
	"strings"
)

// opcodeInfo is a row of the table. A column that does not apply is zero.
type opcodeInfo struct {
	name     string
	encoding uint8
	shape
	circuit             Circuit
	traits              trait
	rounding            Rounding
	identity, absorbing func(Type) Word
	opposite, unsigned  Opcode
	picks               Extremum
	expansion           func(Type) *Formula
	c                   C
	eval                EvalFunc
}

// Opcodes returns every opcode.
func Opcodes() []Opcode {
	all := make([]Opcode, 0, numOpcodes)
	for op := Const; op < numOpcodes; op++ {
		all = append(all, op)
	}
	return all
}

// findOpcode returns the first opcode that passes a test.
func findOpcode(test func(Opcode) bool) (Opcode, bool) {
	for op := Const; op < numOpcodes; op++ {
		if test(op) {
			return op, true
		}
	}
	return 0, false
}

// ParseOpcode returns the opcode that String gives this name, in any letter case.
func ParseOpcode(name string) (Opcode, bool) {
	return findOpcode(func(op Opcode) bool { return strings.EqualFold(name, op.String()) })
}

func (op Opcode) String() string { return opcodeTable[op].name }

// Valid reports whether op is one of the opcodes.
func (op Opcode) Valid() bool { return op >= Const && op < numOpcodes }

// Form holds an operation's types. From matters to conversions only.
type Form struct{ Type, From Type }

// EvalFunc computes an operation's result. It ignores the operands that the opcode lacks.
type EvalFunc func(f Form, a, b, c Word) Word

// Evaluator returns op's function, or nil if its result depends on more than its operands.
func (op Opcode) Evaluator() EvalFunc { return opcodeTable[op].eval }

// Class groups opcodes as machines' files name them.
type Class uint8

// The classes.
const (
	ClassImmediate Class = iota // no unit runs these
	ClassIO
	ClassMemory
	ClassInteger
	ClassFloat
	ClassMath
)

// Role says how an operation reads one of its operands.
type Role uint8

// The roles.
const (
	RoleValue     Role = iota // as Form.Type
	RoleConverted             // as Form.From
	RoleAddress               // as an i32
	RoleCondition             // true if any bit is set
	RoleIgnored               // a branch's target
)

// typeSet is the set of types that an opcode accepts in one place.
type typeSet uint8

const (
	ints typeSet = 1 << iota
	floats
	packedWords // i32 alone
	anyType     = ints | floats
)

func (s typeSet) has(t Type) bool {
	if t.IsFloat() {
		return s&floats != 0
	}
	return s&ints != 0 || s&packedWords != 0 && t == I32
}

// shape is an opcode's class, types and operands.
type shape struct {
	class    Class
	types    typeSet
	from     typeSet // not empty for a conversion
	operands []Role
	optional int // how many of the last operands may be absent
}

var (
	intUnary    = shapeOf(ClassInteger, ints, RoleValue)
	intBinary   = shapeOf(ClassInteger, ints, RoleValue, RoleValue)
	floatUnary  = shapeOf(ClassFloat, floats, RoleValue)
	floatBinary = shapeOf(ClassFloat, floats, RoleValue, RoleValue)
	mathUnary   = shapeOf(ClassMath, floats, RoleValue)
	mathBinary  = shapeOf(ClassMath, floats, RoleValue, RoleValue)
)

func shapeOf(class Class, types typeSet, operands ...Role) shape {
	return shape{class: class, types: types, operands: operands}
}

func (s shape) with(optional ...Role) shape {
	s.operands, s.optional = slices.Concat(s.operands, optional), len(optional)
	return s
}

func conversion(class Class, from, to typeSet) shape {
	return shape{class: class, types: to, from: from, operands: []Role{RoleConverted}}
}

// Class returns the group that op belongs to.
func (op Opcode) Class() Class { return opcodeTable[op].class }

// Arity returns the least and the most operands that op takes.
func (op Opcode) Arity() (least, most int) {
	info := &opcodeTable[op]
	return len(info.operands) - info.optional, len(info.operands)
}

// Accepts reports whether op works in the given types.
func (op Opcode) Accepts(f Form) bool {
	info := &opcodeTable[op]
	return f.Type.Valid() && f.From.Valid() && info.types.has(f.Type) && (info.from == 0 || info.from.has(f.From))
}

// IsConversion reports whether op reads its operand as Form.From.
func (op Opcode) IsConversion() bool { return opcodeTable[op].from != 0 }

// Role says how op reads an operand. It ignores those past its last.
func (op Opcode) Role(index int) Role {
	if roles := opcodeTable[op].operands; index < len(roles) {
		return roles[index]
	}
	return RoleIgnored
}

// OperandType returns the type in which op reads an operand. A condition is a whole word, of the type word.
func (op Opcode) OperandType(f Form, index int, word Type) Type {
	switch op.Role(index) {
	case RoleValue:
		return f.Type
	case RoleConverted:
		return f.From
	case RoleAddress:
		return I32
	}
	return word
}

// ResultType returns the type of op's result.
func (op Opcode) ResultType(f Form) Type {
	if op.IsComparison() {
		return I32
	}
	return f.Type
}

type trait uint16

const (
	commutative trait = 1 << iota
	associative
	idempotent
	cancels
	keepsZero
	modular
	comparison
	shift
	readsSigned
	readsUnsigned
	effect
	notInC

	lattice = commutative | associative | idempotent
)

func (op Opcode) has(t trait) bool { return opcodeTable[op].traits&t != 0 }

// IsCommutative reports whether x op y is y op x. No other opcode has a swapped form: a > b is written b < a.
func (op Opcode) IsCommutative() bool { return op.has(commutative) }

// IsAssociative reports whether (x op y) op z is x op (y op z).
func (op Opcode) IsAssociative() bool { return op.has(associative) }

// IsIdempotent reports whether x op x is x.
func (op Opcode) IsIdempotent() bool { return op.has(idempotent) }

// Cancels reports whether x op x is 0 op 0, whatever x is.
func (op Opcode) Cancels() bool { return op.has(cancels) }

// KeepsZero reports whether 0 op x is 0, for an opcode that is not commutative.
func (op Opcode) KeepsZero() bool { return op.has(keepsZero) }

// IsModular reports whether the low bits of op's result depend only on as many low bits of its operands, conditions aside.
func (op Opcode) IsModular() bool { return op.has(modular) }

// IsComparison reports whether op gives 0 or 1, whatever its type.
func (op Opcode) IsComparison() bool { return op.has(comparison) }

// IsShift reports whether op's second operand is a count, which Type.ShiftCount reduces.
func (op Opcode) IsShift() bool { return op.has(shift) }

// HasEffect reports whether op acts outside the graph: on memory, the host or the controller.
func (op Opcode) HasEffect() bool { return op.has(effect) }

// IsOnlyInGraphs reports whether op is one that C and the IR cannot name. The mapper selects it where a machine has it.
func (op Opcode) IsOnlyInGraphs() bool { return op.has(notInC) }

// ReadsAs returns t with the sign that op gives its operands: slt compares even a u32 as an i32.
func (op Opcode) ReadsAs(t Type) Type {
	if op.has(readsSigned | readsUnsigned) {
		return IntType(t.Bits(), op.has(readsSigned))
	}
	return t
}

func zero(Type) Word            { return 0 }
func one(Type) Word             { return 1 }
func allOnes(Type) Word         { return ^Word(0) }
func lowestSigned(t Type) Word  { return 1 << (t.Bits() - 1) }
func highestSigned(t Type) Word { return lowestSigned(t) - 1 }

func valueIn(t Type, value func(Type) Word) (Word, bool) {
	if value == nil {
		return 0, false
	}
	return t.Wrap(value(t)), true
}

// Identity returns the e of type t for which x op e is x.
func (op Opcode) Identity(t Type) (Word, bool) { return valueIn(t, opcodeTable[op].identity) }

// Absorbing returns the z of type t for which x op z is z.
func (op Opcode) Absorbing(t Type) (Word, bool) { return valueIn(t, opcodeTable[op].absorbing) }

// Opposite returns the comparison that is true where op is false, and whether it takes the operands in the other order.
func (op Opcode) Opposite() (opposite Opcode, swapped, ok bool) {
	opposite = opcodeTable[op].opposite
	return opposite, !op.IsCommutative(), opposite != 0
}

// Unsigned returns the opcode that gives op's result in every narrower unsigned type that holds the operands
// and that result, if a shift's count is below 32.
func (op Opcode) Unsigned() (Opcode, bool) {
	if op.IsModular() {
		return op, true
	}
	return opcodeTable[op].unsigned, opcodeTable[op].unsigned != 0
}

// Extremum describes a minimum or maximum: an opcode that gives one of its operands, unchanged.
type Extremum struct {
	Less     Opcode // the strict ordering that decides
	Greatest bool
}

// Extremum reports whether op is a minimum or maximum.
func (op Opcode) Extremum() (Extremum, bool) {
	return opcodeTable[op].picks, opcodeTable[op].picks.Less != 0
}

// IsExtremum reports whether op has an Extremum.
func (op Opcode) IsExtremum() bool { return opcodeTable[op].picks.Less != 0 }

// Extrema returns the opcodes for x op y ? x : y and x op y ? y : x, if op is a total ordering.
func (op Opcode) Extrema() (least, greatest Opcode, ok bool) {
	opposite, swapped, isTotal := op.Opposite()
	if !isTotal || !swapped {
		return 0, 0, false
	}
	find := func(greatest bool) (Opcode, bool) {
		return findOpcode(func(other Opcode) bool {
			picks := opcodeTable[other].picks
			return picks == Extremum{op, greatest} || picks == Extremum{opposite, greatest}
		})
	}
	least, _ = find(false)
	greatest, ok = find(true)
	return least, greatest, ok
}

// Rounding says how near the floating-point result of an operation is to the true one.
type Rounding uint8

// The roundings. Conversions, and opcodes that give integers, have none.
const (
	NeverRounds     Rounding = iota + 1
	RoundsCorrectly          // even through a double, which has more than twice a float's digits
	Approximates             // the last bits differ between libraries
)

// Rounding returns how op rounds.
func (op Opcode) Rounding() Rounding { return opcodeTable[op].rounding }

// Formula is an expression of an operation's operands, in its type; an integer opcode in a floating-point
// formula joins conditions, in I32. A part that two formulas point to is computed once.
type Formula struct {
	Op      Opcode // Const for a literal, and 0 for an operand
	Args    []*Formula
	Literal int64
	Operand int
}

var first, second = &Formula{Operand: 0}, &Formula{Operand: 1}

func apply(op Opcode, args ...*Formula) *Formula { return &Formula{Op: op, Args: args} }

func literal(n int64) *Formula { return &Formula{Op: Const, Literal: n} }

// Form returns the types of f's operation, in the expansion of an operation of type t.
func (f *Formula) Form(t Type) Form {
	if !f.Op.Accepts(Form{Type: t}) {
		return Form{Type: I32}
	}
	return Form{Type: t}
}

// Expansion returns op in terms of simpler opcodes, for a machine that lacks it, or nil.
func (op Opcode) Expansion(t Type) *Formula {
	if expand := opcodeTable[op].expansion; expand != nil {
		return expand(t)
	}
	return nil
}

// Encoding returns the number that stands for op in a machine's configuration, or 0 if no unit runs it.
// Saved programs hold these numbers, so none ever changes.
func (op Opcode) Encoding() uint8 { return opcodeTable[op].encoding }

// Circuit is the kind of hardware that computes an opcode. The estimates of area and energy go by it.
type Circuit uint8

// The circuits. An opcode that only moves a word into or out of the array has none.
const (
	CircuitLogic Circuit = iota + 1 // a gate or a mux for each bit
	CircuitAdder                    // a carry chain
	CircuitLeftShifter
	CircuitRightShifter
	CircuitComparator
	CircuitMultiplier
	CircuitFullMultiplier // one that keeps the high half too
	CircuitSaturatingAdder
	CircuitClamp
	CircuitRotator
	CircuitDivider
	CircuitByteProducts     // four multipliers of 8 bits, and their sum
	CircuitHalfwordProducts // two of 16 bits
	CircuitFloatLogic       // a comparison or a negation
	CircuitFloatSign
	CircuitFloatAdder
	CircuitFloatMultiplier
	CircuitIntToFloat
	CircuitFloatToInt
	CircuitRounder
	CircuitModel // the Verilog has only a simulation model
	NumCircuits
)

// Circuit returns the hardware that computes op.
func (op Opcode) Circuit() Circuit { return opcodeTable[op].circuit }

// C says how an opcode is written in C, with operands of the type that ReadsAs gives.
// It is printed as its operator, or else as its helper, or else as one of its functions.
type C struct {
	Operator string
	// Helper names a function that a printed program defines, and Body is its value,
	// in terms of a and b and of BITS, the width of their type.
	Helper, Body string
	Functions    []CFunction // whose calls become the opcode
}

// CFunction is a function of C's library, or a builtin of gcc.
type CFunction struct {
	Name            string
	Operand, Result Type
}

func inMathH(name string) C {
	return C{Functions: []CFunction{{name, F64, F64}, {name + "f", F32, F32}}}
}

// C returns op's spelling. Conversions, copies and selects, for which C has syntax, have none.
func (op Opcode) C() C { return opcodeTable[op].c }

// OpcodeOfOperator returns the opcode of a binary operator of C on operands of type t.
func OpcodeOfOperator(symbol string, t Type) (Opcode, bool) {
	return findOpcode(func(op Opcode) bool {
		info := &opcodeTable[op]
		return info.c.Operator == symbol && len(info.operands) == 2 && info.types.has(t) && op.ReadsAs(t) == t
	})
}

// OpcodeOfFunction returns the opcode that a function of C stands for.
func OpcodeOfFunction(name string) (Opcode, CFunction, bool) {
	for op := range numOpcodes {
		for _, f := range opcodeTable[op].c.Functions {
			if f.Name == name {
				return op, f, true
			}
		}
	}
	return 0, CFunction{}, false
}
