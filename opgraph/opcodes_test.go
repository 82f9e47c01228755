package opgraph_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// Each row is an opcode, its type, the type of its operands, the operands and the result.
var arithmetic = `
	add i8 i8 127 1 -128;  sub u16 u16 0 1 65535;  mul i32 i32 65536 65537 65536;  mov u8 i32 -1 255
	div i32 i32 -7 2 -3;  div u32 u32 4294967295 2 2147483647;  div i32 i32 5 0 0
	div i64 i64 -9223372036854775808 -1 -9223372036854775808
	rem i32 i32 -7 2 -1;  rem u8 u8 250 7 5;  rem i32 i32 5 0 5
	and i32 i32 12 10 8;  or i32 i32 12 10 14;  xor i32 i32 12 10 6
	shl i32 i32 1 33 2;  shl i64 i64 1 33 8589934592;  shl u8 u8 1 8 0;  lshr i8 i8 -128 1 64;  ashr u8 u8 128 1 192
	eq u8 i32 256 0 1;  ne i32 i32 1 2 1;  slt i32 i32 -1 0 1;  ult i32 i32 -1 0 0;  sle i32 i32 2 2 1;  ule i32 i32 3 2 0
	smin i32 i32 -1 1 -1;  smax i32 i32 -1 1 1;  umin i32 i32 -1 1 1;  umax i32 i32 -1 1 -1;  abs i8 i8 -128 -128;  abs i32 i32 -4 4
	clz u32 u32 1 31;  clz u64 u64 4294967296 31;  clz i8 i8 -1 0;  clz u16 u16 0 16
	mulh i32 i32 -2147483648 3 -2;  mulh u8 u8 255 1 255;  mulh i64 i64 -4294967296 -12884901888 3;  mulhu i8 i8 -1 -1 -2;  mulhu u64 u64 18446744073709551615 5 4
	saddsat i16 i16 32767 1 32767;  saddsat i8 i8 -100 -29 -128;  saddsat i32 i32 -5 3 -2;  ssubsat i32 i32 0 -2147483648 2147483647;  ssubsat i8 i8 -2 127 -128
	uaddsat u8 u8 200 56 255;  uaddsat u32 u32 2 3 5;  usubsat u16 u16 3 4 0;  usubsat u64 u64 9 4 5
	ssat i32 i32 -300 127 -128;  ssat i32 i32 300 127 127;  ssat i32 i32 -7 127 -7;  usat i32 i32 -1 255 0;  usat i16 i16 256 255 255
	rotl u8 u8 129 9 3;  rotl u32 u32 5 0 5;  rotr u32 u32 1 1 2147483648;  rotr i16 i16 -32768 15 1
	dot4 i32 i32 33521791 50495615 10 32524;  dot2 i32 i32 196607 196613 1 2;  dot2 i32 u32 2147516416 2147516416 0 -2147483648
	select i32 i64 4294967296 1 2 1;  select i32 i32 0 1 2 2;  br i32 i32 7 1;  exit i32 i32 0 0
	cast u64 i8 -1 18446744073709551615;  cast i64 u8 255 255;  cast i8 i32 200 -56
	int2fp f32 i64 1152921573326323713 1.1529216e18;  int2fp f64 u64 18446744073709551615 1.8446744073709552e19
	int2fp f32 u32 16777217 16777216;  int2fp f64 i8 -3 -3
	fp2int i32 f64 -2.9 -2;  fp2int i8 f32 1000 -24;  fp2int u8 f32 -5 251;  fp2int i32 f64 nan 0;  fp2int i64 f64 -inf -9223372036854775808
	fp2int u16 f64 2147483647.5 65535;  fp2int u16 f64 4294967295 0;  fp2int i16 f32 -nan 0;  fp2int u32 f64 -1 0;  fp2int i32 f32 1e10 2147483647
	fpcast f64 f32 -nan -nan;  fpcast f32 f64 1e300 inf;  fpcast f64 f32 0.1 0.10000000149011612
	fadd f32 f32 16777216 1 16777216;  fsub f64 f64 inf inf -nan;  fmul f64 f64 -0 3 -0;  fdiv f32 f32 1 0 inf
	fadd f64 f64 -nan nan nan;  fsub f32 f32 -nan nan -nan;  fsub f64 f64 1 nan nan;  fmul f32 f32 2 -nan -nan;  fdiv f64 f64 0 0 -nan
	fneg f32 f32 nan -nan;  fabs f64 f64 -nan nan;  copysign f32 f32 2 -nan -2;  copysign f64 f64 nan -0 -nan
	log2 f64 f64 -1 -nan;  log10 f64 f64 -1 nan;  asin f32 f32 2 nan;  acos f64 f64 -2 nan
	sqrt f64 f64 -1 -nan;  sqrt f32 f32 2.25 1.5;  fneg f32 f32 0 -0;  fabs f64 f64 -2 2
	log f64 f64 5e-324 -744.4400719213812;  pow f64 f64 5e-324 0.5 2.2227587494850775e-162;  atan2 f64 f64 -1e-300 -1e300 -3.141592653589793
	feq f32 f32 0 -0 1;  fne f64 f64 nan nan 1;  flt f64 f64 nan 1 0;  fle f32 f32 1 1 1
	fmin f32 f32 -1 2 -1;  fmin f64 f64 nan 2 2;  fmin f64 f64 2 nan 2;  fmin f32 f32 0 -0 -0;  fmin f32 f32 -0 0 0
	fmax f32 f32 -1 2 2;  fmax f64 f64 nan -2 -2;  fmax f64 f64 -2 nan -2;  fmax f32 f32 0 -0 -0;  fmax f32 f32 -0 0 0`

func TestArithmetic(t *testing.T) {
	tested := map[opgraph.Opcode]bool{}
	for _, row := range graphtest.Statements(arithmetic) {
		fields := strings.Fields(row)
		op, _ := opgraph.ParseOpcode(fields[0])
		n := opgraph.Node{Op: op}
		n.Type, _ = opgraph.ParseType(fields[1])
		n.From, _ = opgraph.ParseType(fields[2])
		var operands [3]opgraph.Word
		for i, text := range fields[3 : len(fields)-1] {
			var err error
			operands[i], err = n.From.Parse(text)
			require.NoError(t, err, row)
		}
		want, err := n.ResultType().Parse(fields[len(fields)-1])
		require.NoError(t, err, row)
		require.Equal(t, want, op.Evaluator()(n.Form, operands[0], operands[1], operands[2]), row)
		tested[op] = true
	}
	for _, op := range opgraph.Opcodes() {
		require.True(t, tested[op] || op.Evaluator() == nil || op.Class() == opgraph.ClassMath, "%s: add an example of it to this test", op)
	}
}

func TestOpcodesKeepTheTablesLaws(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		for _, typ := range opgraph.Types() {
			if form := (opgraph.Form{Type: typ, From: typ}); op.Evaluator() != nil && op.Accepts(form) {
				words := edgeWords(typ)
				for i, a := range words {
					for j, b := range words {
						if law := brokenLaw(op, form, a, b, words[(i+3*j)%len(words)]); law != "" {
							t.Fatalf("%s in %s of %#x and %#x breaks its law: %s", op, typ, a, b, law)
						}
					}
				}
			}
		}
	}
}

func edgeWords(t opgraph.Type) (words []opgraph.Word) {
	sign := opgraph.Word(1) << (t.Bits() - 1)
	sizes := []opgraph.Word{0, 1, 2, 7, 33, 200, sign - 1, 0x1234_5678_9abc_def1 & (sign - 1)}
	if t.IsFloat() {
		infinity := t.FromFloat(math.Inf(1))
		sizes = []opgraph.Word{0, 1, t.FromFloat(1), t.FromFloat(0.1), t.FromFloat(3e30), infinity, infinity + 1, t.FromFloat(math.NaN())}
	}
	for _, size := range sizes {
		words = append(words, t.Wrap(size), t.Wrap(size|sign))
	}
	return words
}

// brokenLaw names a claim of the table that op's evaluator contradicts, or returns "".
func brokenLaw(op opgraph.Opcode, form opgraph.Form, a, b, c opgraph.Word) string {
	t := form.Type
	in := func(op opgraph.Opcode, t opgraph.Type, a, b opgraph.Word) opgraph.Word {
		return op.Evaluator()(opgraph.Form{Type: t, From: t}, a, b, c)
	}
	f := func(a, b opgraph.Word) opgraph.Word { return in(op, t, a, b) }
	result, high := f(a, b), opgraph.Word(0xa5)<<t.Bits()
	identity, hasIdentity := op.Identity(t)
	absorbing, hasAbsorbing := op.Absorbing(t)
	opposite, swapped, hasOpposite := op.Opposite()
	unsigned, hasUnsigned := op.Unsigned()
	picks, isExtremum := op.Extremum()
	least, greatest, isOrdering := op.Extrema()
	x, y := a, b
	if swapped && hasOpposite || picks.Greatest {
		x, y = b, a
	}
	switch formula := op.Expansion(t); {
	case op.ResultType(form).Wrap(result) != result:
		return "the result is wrapped"
	case op.Role(0) != opgraph.RoleCondition && f(a^high, b^high) != result:
		return "high bits are ignored"
	case op.IsCommutative() && f(b, a) != result:
		return "commutative"
	case op.IsAssociative() && f(result, c) != f(a, f(b, c)):
		return "associative"
	case op.IsIdempotent() && f(a, a) != a:
		return "idempotent"
	case op.Cancels() && f(a, a) != f(0, 0):
		return "cancels"
	case op.KeepsZero() && f(0, b) != 0:
		return "keeps zero"
	case op.IsModular() && opgraph.U8.Wrap(result) != in(op, opgraph.U8, a, b):
		return "modular"
	case hasIdentity && f(a, identity) != a:
		return "identity"
	case hasAbsorbing && f(a, absorbing) != absorbing:
		return "absorbing"
	case hasOpposite && in(opposite, t, x, y) != 1-result:
		return "opposite"
	case hasUnsigned && t.Bits() > 8 && max(a, b, result) <= math.MaxUint8 && (b < 32 || !op.IsShift()) && in(unsigned, opgraph.U8, a, b) != result:
		return "unsigned"
	case isExtremum && (result != a && result != b || in(picks.Less, t, x, y) == 1 && result != a):
		return "extremum"
	case isOrdering && (in(least, t, a, b) != []opgraph.Word{b, a}[result] || in(greatest, t, a, b) != []opgraph.Word{a, b}[result]):
		return "extrema"
	case formula != nil && valueOf(formula, t, map[*opgraph.Formula]opgraph.Word{}, a, b, c) != result:
		return "expansion"
	}
	return ""
}

func valueOf(f *opgraph.Formula, t opgraph.Type, known map[*opgraph.Formula]opgraph.Word, operands ...opgraph.Word) opgraph.Word {
	switch _, isKnown := known[f]; {
	case isKnown:
	case f.Op == opgraph.Const:
		return t.Wrap(word(f.Literal))
	case len(f.Args) == 0:
		return operands[f.Operand]
	default:
		var args [3]opgraph.Word
		for i, arg := range f.Args {
			args[i] = valueOf(arg, t, known, operands...)
		}
		known[f] = f.Op.Evaluator()(f.Form(t), args[0], args[1], args[2])
	}
	return known[f]
}

func TestNamesParseBack(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		parsed, _ := opgraph.ParseOpcode(strings.ToUpper(op.String()))
		require.Equal(t, op, parsed)
	}
	for _, typ := range opgraph.Types() {
		parsed, known := opgraph.ParseType(strings.ToUpper(typ.String()))
		require.True(t, known)
		require.Equal(t, typ, parsed)
	}
}

func TestWordsParseBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom(opgraph.Types()).Draw(t, "type")
		w := graphtest.Words(typ).Draw(t, "word")
		parsed, err := typ.Parse(typ.Format(w))
		require.NoError(t, err)
		require.Equal(t, w, parsed)
	})
	_, err := opgraph.I8.Parse("128")
	require.ErrorContains(t, err, "not a value of type i8")
}

func TestWholeNumbersAreReadExactly(t *testing.T) {
	for text, want := range map[string]string{
		"1e18": "1000000000000000000", "9007199254740993.0": "9007199254740993", "-9.223372036854775808E+18": "-9223372036854775808",
		"1200e-2": "12", "+.5e1": "5", "7.": "7", "-0.0": "0", "0e999999999999": "0", "0." + strings.Repeat("0", 400) + "3e401": "3",
		"4503599627370497.5": "", "1.0000000000000000000001": "", "9.223372036854775808e18": "", "1e-400": "", "1e999999999": "",
		"1e99999999999999999999": "", "1e-99999999999999999999": "", "": "", ".": "", "e5": "", "1e": "", "+-1": "", "inf": "", "nan": "",
	} {
		w, err := opgraph.I64.Parse(text)
		if want == "" {
			require.ErrorContains(t, err, "not a value of type i64", text)
		} else {
			require.NoError(t, err)
			require.Equal(t, want, opgraph.I64.Format(w), text)
		}
	}
	w, err := opgraph.U64.Parse("1.8446744073709551615e19")
	require.NoError(t, err)
	require.Equal(t, opgraph.Word(math.MaxUint64), w)
	_, err = opgraph.U8.Parse("-1e0")
	require.Error(t, err)
}

func TestElementIndexWraps(t *testing.T) {
	for address, want := range map[int64]int{0: 0, 9: 9, 10: 0, -1: 9, 1<<32 + 3: 3, math.MinInt32: 2} {
		require.Equal(t, want, opgraph.ElementIndex(word(address), 10), address)
	}
}

func word(n int64) opgraph.Word { return opgraph.Word(n) }
