// This file is the one definition of every opcode. The CPU run, constant folding and the simulator all evaluate
// through it, so they agree bit for bit, and every pass takes its algebra from it; properties.go explains the columns.
//
// An operation reads its operands as values of its type, ignoring higher bits,
// and wraps its result to that type. The exceptions: a condition or predicate is
// true when any bit of its word is set; an address is an i32; a conversion reads
// its operand as Form.From; a comparison gives 0 or 1. No operation faults.
//
// A new opcode needs a constant and a row here, a case in the Verilog of package arch/rtl, and examples in
// opcodes_test.go. It takes the next free encoding. Only a machine whose file names it has it, so give it an
// expansion for the others.

package opgraph

import (
	"math"
	"math/bits"

	"cgramap/opgraph/internal/libm"
)

// Opcode says what an operation does.
type Opcode uint8

// The opcodes. No file stores their numbers, so they may change.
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
	Clz
	MulHigh
	MulHighUnsigned
	SaddSat
	SsubSat
	UaddSat
	UsubSat
	Ssat // (value, limit): clamped to between -limit-1 and limit
	Usat // (value, limit): clamped to between 0 and limit, both read with a sign
	Rotl
	Rotr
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
	Fmin
	Fmax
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
	PackedLoad  // (address): the packed word in which the element lies
	PackedStore // (address, value)
	Dot4        // (packed word, packed word, sum)
	Dot2
	numOpcodes
)

var opcodeTable = [numOpcodes]opcodeInfo{
	Const:  {name: "const", shape: shape{class: ClassImmediate, types: anyType}},
	LiveIn: {name: "livein", shape: shape{class: ClassImmediate, types: anyType}},
	Input:  {name: "input", encoding: 3, shape: shape{class: ClassIO, types: anyType}},
	Output: {name: "output", encoding: 4, shape: shapeOf(ClassIO, anyType, RoleValue).with(RoleCondition), traits: effect, unsigned: Output},
	Exit:   {name: "exit", encoding: 5, shape: shapeOf(ClassIO, ints, RoleCondition), traits: effect, eval: evalIsSet},
	Phi:    {name: "phi", shape: shapeOf(ClassInteger, anyType, RoleValue, RoleValue), traits: modular},
	Br:     {name: "br", encoding: 7, shape: shapeOf(ClassInteger, ints, RoleCondition).with(RoleIgnored, RoleIgnored), eval: evalIsSet},
	Load:   {name: "load", encoding: 8, shape: shapeOf(ClassMemory, anyType, RoleAddress).with(RoleCondition)},
	Store:  {name: "store", encoding: 9, shape: shapeOf(ClassMemory, anyType, RoleAddress, RoleValue).with(RoleCondition), traits: effect},
	Mov: {name: "mov", encoding: 10, shape: shapeOf(ClassInteger, anyType, RoleValue), circuit: CircuitLogic, traits: modular,
		eval: func(f Form, a, _, _ Word) Word { return f.Type.Wrap(a) }},
	Select: {name: "select", encoding: 11, shape: shapeOf(ClassInteger, anyType, RoleCondition, RoleValue, RoleValue), circuit: CircuitLogic, traits: modular,
		eval: evalSelect},

	Add: {name: "add", encoding: 12, shape: intBinary, circuit: CircuitAdder, traits: commutative | associative | modular, identity: zero,
		c: C{Operator: "+"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a + b) }},
	Sub: {name: "sub", encoding: 13, shape: intBinary, circuit: CircuitAdder, traits: modular | cancels, identity: zero,
		c: C{Operator: "-"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a - b) }},
	Mul: {name: "mul", encoding: 14, shape: intBinary, circuit: CircuitMultiplier, traits: commutative | associative | modular, identity: one, absorbing: zero,
		c: C{Operator: "*"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a * b) }},
	Div: {name: "div", encoding: 15, shape: intBinary, circuit: CircuitDivider, traits: keepsZero, identity: one, absorbing: zero, unsigned: Div,
		c: C{Operator: "/"}, eval: evalDiv},
	Rem: {name: "rem", encoding: 16, shape: intBinary, circuit: CircuitDivider, traits: keepsZero | cancels, unsigned: Rem,
		c: C{Operator: "%"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a - evalDiv(f, a, b, 0)*b) }},
	And: {name: "and", encoding: 17, shape: intBinary, circuit: CircuitLogic, traits: lattice | modular, identity: allOnes, absorbing: zero,
		c: C{Operator: "&"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a & b) }},
	Or: {name: "or", encoding: 18, shape: intBinary, circuit: CircuitLogic, traits: lattice | modular, identity: zero, absorbing: allOnes,
		c: C{Operator: "|"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a | b) }},
	Xor: {name: "xor", encoding: 19, shape: intBinary, circuit: CircuitLogic, traits: commutative | associative | modular | cancels, identity: zero,
		c: C{Operator: "^"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a ^ b) }},
	Shl: {name: "shl", encoding: 20, shape: intBinary, circuit: CircuitLeftShifter, traits: shift | keepsZero, identity: zero,
		c: C{Operator: "<<"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(a << f.Type.ShiftCount(b)) }},
	Lshr: {name: "lshr", encoding: 21, shape: intBinary, circuit: CircuitRightShifter, traits: shift | keepsZero | readsUnsigned, identity: zero, unsigned: Lshr,
		c: C{Operator: ">>"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(f.Type.Unsigned(a) >> f.Type.ShiftCount(b)) }},
	Ashr: {name: "ashr", encoding: 22, shape: intBinary, circuit: CircuitRightShifter, traits: shift | keepsZero | readsSigned, identity: zero, unsigned: Lshr,
		c: C{Operator: ">>"}, eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(f.Type.asSigned(a) >> f.Type.ShiftCount(b))) }},

	Eq: {name: "eq", encoding: 23, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | commutative, opposite: Ne, unsigned: Eq,
		c: C{Operator: "=="}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a^b) == 0) }},
	Ne: {name: "ne", encoding: 24, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | commutative, opposite: Eq, unsigned: Ne,
		c: C{Operator: "!="}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a^b) != 0) }},
	Slt: {name: "slt", encoding: 25, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | readsSigned, opposite: Sle, unsigned: Ult,
		c: C{Operator: "<"}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.asSigned(a) < f.Type.asSigned(b)) }},
	Sle: {name: "sle", encoding: 26, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | readsSigned, opposite: Slt, unsigned: Ule,
		c: C{Operator: "<="}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.asSigned(a) <= f.Type.asSigned(b)) }},
	Ult: {name: "ult", encoding: 27, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | readsUnsigned, opposite: Ule, unsigned: Ult,
		absorbing: zero, c: C{Operator: "<"}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a) < f.Type.Unsigned(b)) }},
	Ule: {name: "ule", encoding: 28, shape: intBinary, circuit: CircuitComparator, traits: comparison | cancels | readsUnsigned, opposite: Ult, unsigned: Ule,
		c: C{Operator: "<="}, eval: func(f Form, a, b, _ Word) Word { return truth(f.Type.Unsigned(a) <= f.Type.Unsigned(b)) }},

	Smin: {name: "smin", encoding: 29, shape: intBinary, circuit: CircuitComparator, traits: lattice | readsSigned, unsigned: Umin,
		identity: highestSigned, absorbing: lowestSigned, picks: Extremum{Less: Slt}, expansion: pickIf(apply(Slt, first, second)), c: minInC,
		eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(min(f.Type.asSigned(a), f.Type.asSigned(b)))) }},
	Smax: {name: "smax", encoding: 30, shape: intBinary, circuit: CircuitComparator, traits: lattice | readsSigned, unsigned: Umax,
		identity: lowestSigned, absorbing: highestSigned, picks: Extremum{Less: Slt, Greatest: true}, expansion: pickIf(apply(Slt, second, first)), c: maxInC,
		eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(Word(max(f.Type.asSigned(a), f.Type.asSigned(b)))) }},
	Umin: {name: "umin", encoding: 31, shape: intBinary, circuit: CircuitComparator, traits: lattice | readsUnsigned, unsigned: Umin,
		identity: allOnes, absorbing: zero, picks: Extremum{Less: Ult}, expansion: pickIf(apply(Ult, first, second)), c: minInC,
		eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(min(f.Type.Unsigned(a), f.Type.Unsigned(b))) }},
	Umax: {name: "umax", encoding: 32, shape: intBinary, circuit: CircuitComparator, traits: lattice | readsUnsigned, unsigned: Umax,
		identity: zero, absorbing: allOnes, picks: Extremum{Less: Ult, Greatest: true}, expansion: pickIf(apply(Ult, second, first)), c: maxInC,
		eval: func(f Form, a, b, _ Word) Word { return f.Type.Wrap(max(f.Type.Unsigned(a), f.Type.Unsigned(b))) }},

	MulHigh:         machineRow("mulh", 73, CircuitFullMultiplier, commutative|readsSigned, fromHalves(Ashr), highHalf),
	MulHighUnsigned: machineRow("mulhu", 74, CircuitFullMultiplier, commutative|readsUnsigned, fromHalves(Lshr), highHalf),
	SaddSat:         machineRow("saddsat", 75, CircuitSaturatingAdder, commutative|readsSigned, signedSaturation(Add), saturatingSum),
	SsubSat:         machineRow("ssubsat", 76, CircuitSaturatingAdder, readsSigned, signedSaturation(Sub), saturatingDifference),
	UaddSat:         machineRow("uaddsat", 77, CircuitSaturatingAdder, commutative|readsUnsigned, sumOrAllOnes, saturatingSum),
	UsubSat:         machineRow("usubsat", 78, CircuitSaturatingAdder, readsUnsigned, differenceOrZero, saturatingDifference),
	Ssat:            machineRow("ssat", 79, CircuitClamp, readsSigned, clampFrom(apply(Xor, second, literal(-1))), clampSigned),
	Usat:            machineRow("usat", 80, CircuitClamp, readsSigned, clampFrom(literal(0)), clampUnsigned),
	Rotl:            machineRow("rotl", 81, CircuitRotator, readsUnsigned, fromShifts(Shl, Lshr), rotateLeft),
	Rotr:            machineRow("rotr", 82, CircuitRotator, readsUnsigned, fromShifts(Lshr, Shl), rotateRight),

	Abs: {name: "abs", encoding: 33, shape: intUnary, circuit: CircuitAdder, traits: readsSigned,
		c: C{Helper: "abs", Body: "a < 0 ? -a : a", Functions: []CFunction{{"abs", I32, I32}, {"labs", I64, I64}, {"llabs", I64, I64}}},
		eval: func(f Form, a, _, _ Word) Word {
			return f.Type.Wrap(Word(max(f.Type.asSigned(a), -f.Type.asSigned(a))))
		},
		expansion: func(t Type) *Formula {
			sign := apply(Ashr, first, literal(int64(t.Bits()-1)))
			return apply(Sub, apply(Xor, first, sign), sign)
		}},
	Clz: {name: "clz", encoding: 72, shape: intUnary, circuit: CircuitAdder, traits: readsUnsigned, expansion: leadingZeros,
		c: C{Helper: "clz", Body: "a == 0 ? BITS : BITS == 64 ? __builtin_clzll(a) : __builtin_clz(a) - (32 - BITS)",
			Functions: []CFunction{{"__builtin_clz", U32, I32}, {"__builtin_clzl", U64, I32}, {"__builtin_clzll", U64, I32}}},
		eval: func(f Form, a, _, _ Word) Word { return Word(f.Type.Bits() - bits.Len64(uint64(f.Type.Unsigned(a)))) }},

	PackedLoad:  {name: "pload", encoding: 106, shape: shapeOf(ClassMemory, packedWords, RoleAddress)},
	PackedStore: {name: "pstore", encoding: 107, shape: shapeOf(ClassMemory, packedWords, RoleAddress, RoleValue), traits: effect},
	Dot4:        dotProduct("dot4", 108, I8, CircuitByteProducts),
	Dot2:        dotProduct("dot2", 109, I16, CircuitHalfwordProducts),

	Cast: {name: "cast", encoding: 34, shape: conversion(ClassInteger, ints, ints), circuit: CircuitLogic, traits: modular,
		eval: func(f Form, a, _, _ Word) Word { return f.Type.Wrap(f.From.Wrap(a)) }},
	IntToFloat: {name: "int2fp", encoding: 35, shape: conversion(ClassFloat, ints, floats), circuit: CircuitIntToFloat, eval: evalIntToFloat},
	FloatToInt: {name: "fp2int", encoding: 36, shape: conversion(ClassFloat, floats, ints), circuit: CircuitFloatToInt, eval: evalFloatToInt},
	FloatCast: {name: "fpcast", encoding: 37, shape: conversion(ClassFloat, floats, floats), circuit: CircuitRounder,
		eval: func(f Form, a, _, _ Word) Word { return f.Type.FromFloat(f.From.Float(a)) }},

	Fadd: floatOperator("fadd", 38, CircuitFloatAdder, commutative, "+", func(x, y float64) float64 { return x + y }),
	Fsub: floatOperator("fsub", 39, CircuitFloatAdder, 0, "-", func(x, y float64) float64 { return x - y }),
	Fmul: floatOperator("fmul", 40, CircuitFloatMultiplier, commutative, "*", func(x, y float64) float64 { return x * y }),
	Fdiv: floatOperator("fdiv", 41, CircuitModel, 0, "/", func(x, y float64) float64 { return x / y }),

	// These three set the sign of a NaN too.
	Fneg: {name: "fneg", encoding: 42, shape: floatUnary, circuit: CircuitFloatLogic, rounding: NeverRounds,
		c: C{Operator: "-"}, eval: ofFloat(func(x float64) float64 { return -x })},
	Fabs: {name: "fabs", encoding: 47, shape: floatUnary, circuit: CircuitFloatSign, rounding: NeverRounds, c: inMathH("fabs"), eval: ofFloat(math.Abs)},
	Copysign: {name: "copysign", encoding: 61, shape: floatBinary, circuit: CircuitFloatSign, rounding: NeverRounds,
		c: inMathH("copysign"), eval: ofFloats(math.Copysign)},

	// The orderings have no opposite, because of NaN.
	Feq: {name: "feq", encoding: 43, shape: floatBinary, circuit: CircuitFloatLogic, traits: comparison | commutative, opposite: Fne,
		c: C{Operator: "=="}, eval: floatTest(func(x, y float64) bool { return x == y })},
	Fne: {name: "fne", encoding: 44, shape: floatBinary, circuit: CircuitFloatLogic, traits: comparison | commutative, opposite: Feq,
		c: C{Operator: "!="}, eval: floatTest(func(x, y float64) bool { return x != y })},
	Flt: {name: "flt", encoding: 45, shape: floatBinary, circuit: CircuitFloatLogic, traits: comparison,
		c: C{Operator: "<"}, eval: floatTest(func(x, y float64) bool { return x < y })},
	Fle: {name: "fle", encoding: 46, shape: floatBinary, circuit: CircuitFloatLogic, traits: comparison,
		c: C{Operator: "<="}, eval: floatTest(func(x, y float64) bool { return x <= y })},

	// These pass over a NaN. Of equal operands, such as 0 and -0, they give the second, as glibc does, so they do not commute.
	Fmin: {name: "fmin", encoding: 70, shape: floatBinary, circuit: CircuitFloatLogic, traits: idempotent, rounding: NeverRounds,
		identity: notANumber, picks: Extremum{Less: Flt}, c: inMathH("fmin"),
		expansion: pickIf(apply(Or, apply(Flt, first, second), apply(Fne, second, second))),
		eval: func(f Form, a, b, _ Word) Word {
			x, y := f.Type.Float(a), f.Type.Float(b)
			return evalSelect(f, truth(x < y || math.IsNaN(y)), a, b)
		}},
	Fmax: {name: "fmax", encoding: 71, shape: floatBinary, circuit: CircuitFloatLogic, traits: idempotent, rounding: NeverRounds,
		identity: notANumber, picks: Extremum{Less: Flt, Greatest: true}, c: inMathH("fmax"),
		expansion: pickIf(apply(Or, apply(Flt, second, first), apply(Fne, second, second))),
		eval: func(f Form, a, b, _ Word) Word {
			x, y := f.Type.Float(a), f.Type.Float(b)
			return evalSelect(f, truth(x > y || math.IsNaN(y)), a, b)
		}},

	Sqrt:  mathFunction("sqrt", 48, mathUnary, RoundsCorrectly, ieeeUnary(math.Sqrt)),
	Floor: mathFunction("floor", 57, mathUnary, NeverRounds, ieeeUnary(math.Floor)),
	Ceil:  mathFunction("ceil", 58, mathUnary, NeverRounds, ieeeUnary(math.Ceil)),
	Round: mathFunction("round", 59, mathUnary, NeverRounds, ieeeUnary(math.Round)),
	Fmod:  mathFunction("fmod", 60, mathBinary, NeverRounds, ieeeBinary(0, math.Mod)),
	Exp:   mathFunction("exp", 49, mathUnary, Approximates, ofFloat(libm.Exp)),
	Log:   mathFunction("log", 50, mathUnary, Approximates, ofFloat(libm.Log)),
	Log2:  mathFunction("log2", 62, mathUnary, Approximates, ofFloat(libm.Log2)),
	Log10: mathFunction("log10", 63, mathUnary, Approximates, ofFloat(libm.Log10)),
	Cbrt:  mathFunction("cbrt", 64, mathUnary, Approximates, ofFloat(libm.Cbrt)),
	Sin:   mathFunction("sin", 52, mathUnary, Approximates, ofFloat(libm.Sin)),
	Cos:   mathFunction("cos", 53, mathUnary, Approximates, ofFloat(libm.Cos)),
	Tan:   mathFunction("tan", 54, mathUnary, Approximates, ofFloat(libm.Tan)),
	Asin:  mathFunction("asin", 68, mathUnary, Approximates, ofFloat(libm.Asin)),
	Acos:  mathFunction("acos", 69, mathUnary, Approximates, ofFloat(libm.Acos)),
	Sinh:  mathFunction("sinh", 66, mathUnary, Approximates, ofFloat(libm.Sinh)),
	Cosh:  mathFunction("cosh", 67, mathUnary, Approximates, ofFloat(libm.Cosh)),
	Tanh:  mathFunction("tanh", 55, mathUnary, Approximates, ofFloat(libm.Tanh)),
	Pow:   mathFunction("pow", 51, mathBinary, Approximates, ofFloats(libm.Pow)),
	Atan2: mathFunction("atan2", 56, mathBinary, Approximates, ofFloats(libm.Atan2)),
	Hypot: mathFunction("hypot", 65, mathBinary, Approximates, ofFloats(libm.Hypot)),
}

var (
	minInC = C{Helper: "min", Body: "a < b ? a : b"}
	maxInC = C{Helper: "max", Body: "a < b ? b : a"}
)

// floatOperator returns the row of one of C's four operators on floats.
func floatOperator(name string, encoding uint8, circuit Circuit, traits trait, operator string, fn func(x, y float64) float64) opcodeInfo {
	return opcodeInfo{name: name, encoding: encoding, shape: floatBinary, circuit: circuit, traits: traits, rounding: RoundsCorrectly,
		c: C{Operator: operator}, eval: ieeeBinary(traits, fn)}
}

// mathFunction returns the row of an opcode that has the name of its function in math.h.
func mathFunction(name string, encoding uint8, s shape, rounding Rounding, eval EvalFunc) opcodeInfo {
	return opcodeInfo{name: name, encoding: encoding, shape: s, circuit: CircuitModel, rounding: rounding, c: inMathH(name), eval: eval}
}

// pickIf returns the expansion that gives the first operand if a condition holds, and else the second.
func pickIf(condition *Formula) func(Type) *Formula {
	return func(Type) *Formula { return apply(Select, condition, first, second) }
}

func notANumber(t Type) Word { return t.FromFloat(math.NaN()) }

// leadingZeros sets every bit below the highest 1, and counts the rest by adding neighbouring fields of twice the width each time.
func leadingZeros(t Type) *Formula {
	x, width := first, int64(t.Bits())
	for by := int64(1); by < width; by *= 2 {
		x = apply(Or, x, apply(Lshr, x, literal(by)))
	}
	x = apply(Xor, x, literal(-1))
	for i, mask := range []int64{0x5555_5555_5555_5555, 0x3333_3333_3333_3333, 0x0f0f_0f0f_0f0f_0f0f} {
		x = apply(Add, apply(And, x, literal(mask)), apply(And, apply(Lshr, x, literal(1<<i)), literal(mask)))
	}
	for by := int64(8); by < width; by *= 2 {
		x = apply(Add, x, apply(Lshr, x, literal(by)))
	}
	return apply(And, x, literal(0x7f))
}
