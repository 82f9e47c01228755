// This file is the one definition of every opcode. The CPU run, constant
// folding and the simulator all evaluate through it, so they agree bit for bit.
//
// An operation reads its operands as values of its type, ignoring higher bits,
// and wraps its result to that type. The exceptions: a condition or predicate is
// true when any bit of its word is set; an address is an i32; a conversion reads
// its operand as Form.From; a comparison gives 0 or 1. No operation faults.

package opgraph

import (
	"math"
	"strings"

	"cgramap/opgraph/internal/libm"
)

// Opcode says what an operation does.
type Opcode uint8

// The opcodes. Configurations store these numbers, so new ones go last.
const (
	Const  Opcode = iota + 1 // Node.Value, a literal
	LiveIn                   // Node.Value, a word that the host writes before a launch; it needs no unit
	Input                    // as LiveIn, but a port or unit delivers it in every iteration
	Output                   // (value, predicate): the host reads the last value delivered, by the node's name
	Exit                     // (condition): when true, this iteration is the last
	Phi                      // (first, later): first while later's distance reaches back before iteration 0
	Br                       // (condition, target, target): a branch that the controller has replaced
	Load                     // (address, predicate)
	Store                    // (address, value, predicate)
	Mov
	Select // (condition, then, else)
	Add
	Sub
	Mul
	Div
	Rem
	And
	Or
	Xor
	Shl
	Lshr
	Ashr
	Eq
	Ne
	Slt
	Sle
	Ult
	Ule
	Smin
	Smax
	Umin
	Umax
	Abs
	Cast
	IntToFloat
	FloatToInt
	FloatCast
	Fadd
	Fsub
	Fmul
	Fdiv
	Fneg
	Feq
	Fne
	Flt
	Fle
	Fabs
	Sqrt
	Exp
	Log
	Pow
	Sin
	Cos
	Tan
	Tanh
	Atan2
	Floor
	Ceil
	Round
	Fmod
	Copysign
	Log2
	Log10
	Cbrt
	Hypot
	Sinh
	Cosh
	Asin
	Acos
	numOpcodes
)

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

// typeSet is the set of types that an opcode accepts in one place.
type typeSet uint8

const (
	ints typeSet = 1 << iota
	floats
	anyType = ints | floats
)

func (s typeSet) has(t Type) bool {
	if t.IsFloat() {
		return s&floats != 0
	}
	return s&ints != 0
}

type trait uint8

const (
	commutative trait = 1 << iota
	comparison
	effect // it acts outside the graph, so it is never dead or merged
)

// Form holds an operation's types. From matters to conversions only.
type Form struct{ Type, From Type }

// EvalFunc computes an operation's result. It ignores the operands that the opcode lacks.
type EvalFunc func(f Form, a, b, c Word) Word

type opcodeInfo struct {
	name               string
	class              Class
	minArity, maxArity int
	types              typeSet
	from               typeSet // not empty for a conversion
	traits             trait
	eval               EvalFunc // nil where the result depends on more than the operands
}

var opcodeTable = [numOpcodes]opcodeInfo{
	Const:  {"const", ClassImmediate, 0, 0, anyType, 0, 0, nil},
	LiveIn: {"livein", ClassImmediate, 0, 0, anyType, 0, 0, nil},
	Input:  {"input", ClassIO, 0, 0, anyType, 0, 0, nil},
	Output: {"output", ClassIO, 1, 2, anyType, 0, effect, nil},
	Exit:   {"exit", ClassIO, 1, 1, ints, 0, effect, evalIsSet},
	Phi:    {"phi", ClassInteger, 2, 2, anyType, 0, 0, nil},
	Br:     {"br", ClassInteger, 1, 3, ints, 0, 0, evalIsSet},
	Load:   {"load", ClassMemory, 1, 2, anyType, 0, 0, nil},
	Store:  {"store", ClassMemory, 2, 3, anyType, 0, effect, nil},
	Mov:    {"mov", ClassInteger, 1, 1, anyType, 0, 0, func(f Form, a, _, _ Word) Word { return f.Type.Wrap(a) }},
	Select: {"select", ClassInteger, 3, 3, anyType, 0, 0, evalSelect},

	Add:  binary("add", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a + b) }),
	Sub:  binary("sub", 0, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a - b) }),
	Mul:  binary("mul", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a * b) }),
	Div:  binary("div", 0, evalDiv),
	Rem:  binary("rem", 0, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a - evalDiv(f, a, b, 0)*b) }),
	And:  binary("and", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a & b) }),
	Or:   binary("or", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a | b) }),
	Xor:  binary("xor", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a ^ b) }),
	Shl:  binary("shl", 0, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a << f.Type.ShiftCount(b)) }),
	Lshr: binary("lshr", 0, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(f.Type.Unsigned(a) >> f.Type.ShiftCount(b)) }),
	Ashr: binary("ashr", 0, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(f.Type.asSigned(a) >> f.Type.ShiftCount(b))) }),

	Eq:   binary("eq", comparison|commutative, func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a^b) == 0) }),
	Ne:   binary("ne", comparison|commutative, func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a^b) != 0) }),
	Slt:  binary("slt", comparison, func(f Form, a, b, _ Word) Word { return truth(f.Type.asSigned(a) < f.Type.asSigned(b)) }),
	Sle:  binary("sle", comparison, func(f Form, a, b, _ Word) Word { return truth(f.Type.asSigned(a) <= f.Type.asSigned(b)) }),
	Ult:  binary("ult", comparison, func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a) < f.Type.Unsigned(b)) }),
	Ule:  binary("ule", comparison, func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a) <= f.Type.Unsigned(b)) }),
	Smin: binary("smin", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(min(f.Type.asSigned(a), f.Type.asSigned(b)))) }),
	Smax: binary("smax", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(max(f.Type.asSigned(a), f.Type.asSigned(b)))) }),
	Umin: binary("umin", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(min(f.Type.Unsigned(a), f.Type.Unsigned(b))) }),
	Umax: binary("umax", commutative, func(f Form, a, b, _ Word) Word { return f.Type.Wrap(max(f.Type.Unsigned(a), f.Type.Unsigned(b))) }),
	Abs: {"abs", ClassInteger, 1, 1, ints, 0, 0, func(f Form, a, _, _ Word) Word {
		return f.Type.Wrap(Word(max(f.Type.asSigned(a), -f.Type.asSigned(a))))
	}},

	Cast:       {"cast", ClassInteger, 1, 1, ints, ints, 0, func(f Form, a, _, _ Word) Word { return f.Type.Wrap(f.From.Wrap(a)) }},
	IntToFloat: {"int2fp", ClassFloat, 1, 1, floats, ints, 0, evalIntToFloat},
	FloatToInt: {"fp2int", ClassFloat, 1, 1, ints, floats, 0, evalFloatToInt},
	FloatCast:  {"fpcast", ClassFloat, 1, 1, floats, floats, 0, func(f Form, a, _, _ Word) Word { return f.Type.FromFloat(f.From.Float(a)) }},

	// A double has more than twice a float's digits, so these five round correctly in both types.
	Fadd: floatArithmetic("fadd", ClassFloat, commutative, func(x, y float64) float64 { return x + y }),
	Fsub: floatArithmetic("fsub", ClassFloat, 0, func(x, y float64) float64 { return x - y }),
	Fmul: floatArithmetic("fmul", ClassFloat, commutative, func(x, y float64) float64 { return x * y }),
	Fdiv: floatArithmetic("fdiv", ClassFloat, 0, func(x, y float64) float64 { return x / y }),
	Sqrt: unaryArithmetic("sqrt", math.Sqrt),

	// These never round.
	Floor: unaryArithmetic("floor", math.Floor),
	Ceil:  unaryArithmetic("ceil", math.Ceil),
	Round: unaryArithmetic("round", math.Round),
	Fmod:  floatArithmetic("fmod", ClassMath, 0, math.Mod),

	Exp:   floatUnary("exp", ClassMath, libm.Exp),
	Log:   floatUnary("log", ClassMath, libm.Log),
	Log2:  floatUnary("log2", ClassMath, libm.Log2),
	Log10: floatUnary("log10", ClassMath, libm.Log10),
	Cbrt:  floatUnary("cbrt", ClassMath, libm.Cbrt),
	Sin:   floatUnary("sin", ClassMath, libm.Sin),
	Cos:   floatUnary("cos", ClassMath, libm.Cos),
	Tan:   floatUnary("tan", ClassMath, libm.Tan),
	Asin:  floatUnary("asin", ClassMath, libm.Asin),
	Acos:  floatUnary("acos", ClassMath, libm.Acos),
	Sinh:  floatUnary("sinh", ClassMath, libm.Sinh),
	Cosh:  floatUnary("cosh", ClassMath, libm.Cosh),
	Tanh:  floatUnary("tanh", ClassMath, libm.Tanh),
	Pow:   floatBinary("pow", ClassMath, libm.Pow),
	Atan2: floatBinary("atan2", ClassMath, libm.Atan2),
	Hypot: floatBinary("hypot", ClassMath, libm.Hypot),

	// These three set the sign of a NaN too.
	Fneg:     floatUnary("fneg", ClassFloat, func(x float64) float64 { return -x }),
	Fabs:     floatUnary("fabs", ClassFloat, math.Abs),
	Copysign: floatBinary("copysign", ClassFloat, math.Copysign),

	Feq: floatComparison("feq", commutative, func(x, y float64) bool { return x == y }),
	Fne: floatComparison("fne", commutative, func(x, y float64) bool { return x != y }),
	Flt: floatComparison("flt", 0, func(x, y float64) bool { return x < y }),
	Fle: floatComparison("fle", 0, func(x, y float64) bool { return x <= y }),
}

func binary(name string, traits trait, eval EvalFunc) opcodeInfo {
	return opcodeInfo{name, ClassInteger, 2, 2, ints, 0, traits, eval}
}

func floatUnary(name string, class Class, fn func(x float64) float64) opcodeInfo {
	return opcodeInfo{name, class, 1, 1, floats, 0, 0, func(f Form, a, _, _ Word) Word {
		return f.Type.FromFloat(fn(f.Type.Float(a)))
	}}
}

func floatBinary(name string, class Class, fn func(x, y float64) float64) opcodeInfo {
	return opcodeInfo{name, class, 2, 2, floats, 0, 0, func(f Form, a, b, _ Word) Word {
		return f.Type.FromFloat(fn(f.Type.Float(a), f.Type.Float(b)))
	}}
}

// floatArithmetic is floatBinary for a function whose NaNs depend on the processor.
func floatArithmetic(name string, class Class, traits trait, fn func(x, y float64) float64) opcodeInfo {
	return opcodeInfo{name, class, 2, 2, floats, 0, traits, func(f Form, a, b, _ Word) Word {
		result := fn(f.Type.Float(a), f.Type.Float(b))
		if math.IsNaN(result) {
			result = nanOf(f.Type.Float(a), f.Type.Float(b), traits)
		}
		return f.Type.FromFloat(result)
	}}
}

// unaryArithmetic is floatArithmetic for one operand.
func unaryArithmetic(name string, fn func(x float64) float64) opcodeInfo {
	return opcodeInfo{name, ClassMath, 1, 1, floats, 0, 0, func(f Form, a, _, _ Word) Word {
		x := f.Type.Float(a)
		result := fn(x)
		if math.IsNaN(result) {
			result = nanOf(x, x, 0)
		}
		return f.Type.FromFloat(result)
	}}
}

func floatComparison(name string, traits trait, fn func(x, y float64) bool) opcodeInfo {
	return opcodeInfo{name, ClassFloat, 2, 2, floats, 0, traits | comparison, func(f Form, a, b, _ Word) Word {
		return truth(fn(f.Type.Float(a), f.Type.Float(b)))
	}}
}

// Opcodes returns every opcode.
func Opcodes() []Opcode {
	all := make([]Opcode, 0, numOpcodes)
	for op := Const; op < numOpcodes; op++ {
		all = append(all, op)
	}
	return all
}

// ParseOpcode returns the opcode that String gives this name, in any letter case.
func ParseOpcode(name string) (Opcode, bool) {
	for op := Const; op < numOpcodes; op++ {
		if strings.EqualFold(name, op.String()) {
			return op, true
		}
	}
	return 0, false
}

func (op Opcode) String() string { return opcodeTable[op].name }

// Valid reports whether op is one of the opcodes.
func (op Opcode) Valid() bool { return op >= Const && op < numOpcodes }

// Class returns the group that op belongs to.
func (op Opcode) Class() Class { return opcodeTable[op].class }

// Arity returns the least and the most operands that op takes.
func (op Opcode) Arity() (least, most int) { return opcodeTable[op].minArity, opcodeTable[op].maxArity }

// Accepts reports whether op works in the given types.
func (op Opcode) Accepts(f Form) bool {
	info := &opcodeTable[op]
	return f.Type.Valid() && f.From.Valid() && info.types.has(f.Type) && (info.from == 0 || info.from.has(f.From))
}

// IsCommutative reports whether op's two operands may change places.
func (op Opcode) IsCommutative() bool { return opcodeTable[op].traits&commutative != 0 }

// IsComparison reports whether op gives 0 or 1, whatever its type.
func (op Opcode) IsComparison() bool { return opcodeTable[op].traits&comparison != 0 }

// IsConversion reports whether op reads its operand as Form.From.
func (op Opcode) IsConversion() bool { return opcodeTable[op].from != 0 }

// HasEffect reports whether op acts outside the graph: on memory, the host or the controller.
func (op Opcode) HasEffect() bool { return opcodeTable[op].traits&effect != 0 }

// Evaluator returns op's function, or nil if its result depends on more than its operands.
func (op Opcode) Evaluator() EvalFunc { return opcodeTable[op].eval }
