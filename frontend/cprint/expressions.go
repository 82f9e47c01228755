// The C for an expression has the expression's value, and its type or, if that is narrower, int.

package cprint

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// level is how tightly an operator binds.
type level uint8

const (
	conditional level = iota
	logicalOr
	logicalAnd
	bitwise
	comparison
	shift
	additive
	multiplicative
	unary
	primary
)

type code struct {
	text  string
	level level
}

// within returns the text for a place that needs at least this level.
func (c code) within(least level) string {
	if c.level < least {
		return "(" + c.text + ")"
	}
	return c.text
}

// levels holds C's binary operators.
var levels = map[string]level{
	"*": multiplicative, "/": multiplicative, "%": multiplicative, "+": additive, "-": additive, "<<": shift, ">>": shift,
	"==": comparison, "!=": comparison, "<": comparison, "<=": comparison, "&": bitwise, "|": bitwise, "^": bitwise,
}

// compounds reports whether x = x op y may be written with C's op=.
func compounds(op *ir.Op) bool {
	return op.Code.C().Operator != "" && len(op.Args) == 2 && !op.Code.IsShift() && !op.Code.IsComparison()
}

// helperNames returns every name that an operation may be printed with. Those of the library count only if p calls them, so that
// a parameter named log2 keeps its name.
func helperNames(p *ir.Program) []string {
	var names []string
	for _, op := range opgraph.Opcodes() {
		for _, t := range opgraph.Types() {
			if op.C().Helper != "" {
				names = append(names, functionName(op, t))
			}
		}
	}
	for _, f := range p.Funcs {
		f.Body.Inspect(func(e ir.Expr) {
			if op, ok := e.(*ir.Op); ok {
				if name := functionName(op.Code, op.Form.Type); name != "" && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		})
	}
	return names
}

// functionName returns the function that an operation is printed as a call of, or "".
func functionName(op opgraph.Opcode, t opgraph.Type) string {
	spelling := op.C()
	if spelling.Helper != "" {
		return spelling.Helper + "_" + t.String()
	}
	if i := slices.IndexFunc(spelling.Functions, func(f opgraph.CFunction) bool { return f.Operand == t }); i >= 0 {
		return spelling.Functions[i].Name
	}
	return ""
}

func (f *function) expr(e ir.Expr) code {
	switch e := e.(type) {
	case *ir.Const:
		return literal(e)
	case *ir.Var:
		return code{f.vars[e], primary}
	case *ir.Load:
		if f.firmware != nil && f.firmware.Places[e.Array].Type != "" {
			return cast(code{f.element(e.Access), primary}, e.Type())
		}
		return code{f.element(f.shadowed(e.Access)), primary}
	case *ir.Origin:
		return f.origin(e.Array)
	case Address:
		return f.addressInPlace(e.Array)
	case Text:
		return code{string(e), unary}
	}
	return f.operation(e.(*ir.Op))
}

var suffixes = map[opgraph.Type]string{opgraph.U32: "u", opgraph.I64: "LL", opgraph.U64: "ULL", opgraph.F32: "f"}

func literal(c *ir.Const) code {
	t := c.Scalar
	text, suffix := t.Format(c.Word), suffixes[t]
	switch {
	case t.IsFloat() && math.IsNaN(t.Float(c.Word)):
		sign, payload, _ := strings.Cut(strings.Replace(text, "_", "0x", 1), "nan")
		name := sign + "__builtin_nan"
		if t.FromFloat(math.NaN())&^c.Word != 0 { // its quiet bit is clear
			name += "s"
		}
		return code{name + suffix + `("` + payload + `")`, unary} // the sign of 0.0 / 0.0 depends on the compiler
	case t.IsFloat() && math.IsInf(t.Float(c.Word), 0):
		return code{strings.Replace(text, "inf", "1.0", 1) + suffix + " / 0.0" + suffix, multiplicative}
	case t.IsFloat() && !strings.ContainsAny(text, ".e"):
		text += ".0"
	case t.IsSigned() && t.Bits() >= 32 && t.Wrap(c.Word) == t.Wrap(1<<(t.Bits()-1)): // its magnitude is too large for the type
		return code{t.Format(c.Word+1) + suffix + " - 1", additive}
	}
	if text[0] == '-' {
		return code{text + suffix, unary}
	}
	return code{text + suffix, primary}
}

func (f *function) element(a ir.Access) string {
	leaf := f.places[a.Array]
	switch {
	case f.firmware != nil:
		return f.elementInPlace(a)
	case len(a.Index) == len(leaf.Dims) || len(leaf.Dims) == 0:
		return ir.Subscripted(leaf.Array, func(dim int) string { return f.expr(a.Index[dim]).text })
	case !leaf.object.isStruct() && !ir.IsInt(a.Index[0], 0):
		return fmt.Sprintf("((%s *)%s)[%s]", typeName(leaf.Elem), leaf.Name, f.expr(a.Index[0]).text)
	}
	// Other fields lie between a leaf's elements, so a flat index has to be taken apart.
	return ir.Subscripted(leaf.Array, func(dim int) string {
		if ir.IsInt(a.Index[0], 0) {
			return "0"
		}
		index := ir.Apply(opgraph.Div, ir.Convert(a.Index[0], opgraph.I32), leaf.Stride(dim))
		if dim > 0 {
			index = ir.Apply(opgraph.Rem, index, leaf.Dims[dim].Len)
		}
		return f.expr(index).text
	})

}

// originMacro gives the address of an array's first element, where each unit of memory holds count of its elements.
const originMacro = `#ifdef __CGRAMAP__
int ` + ir.OriginFunction + `(const void *);
#define cgra_origin(first, unit, count) ` + ir.OriginFunction + `(&first)
#else
#define cgra_origin(first, unit, count) (int)((unsigned long long)&first / sizeof unit * (count))
#endif`

// origin returns an array's address, counted in its elements.
func (f *function) origin(a *ir.Array) code {
	if f.firmware != nil {
		return f.originInPlace(a)
	}
	first := f.element(ir.Access{Array: a, Index: []ir.Expr{ir.Int(0)}})
	unit, count := first, "1"
	if f.places[a].object.isStruct() && len(a.Dims) > 0 {
		unit = first[:strings.IndexByte(first, ']')+1]
		if !ir.IsInt(a.Stride(0), 1) {
			count = f.expr(a.Stride(0)).text
		}
	}
	f.helpers["cgra_origin"] = originMacro
	return code{fmt.Sprintf("cgra_origin(%s, %s, %s)", first, unit, count), primary}
}

func cast(c code, t opgraph.Type) code {
	return code{"(" + typeNames[t] + ")" + c.within(unary), unary}
}

func (f *function) operation(op *ir.Op) code {
	switch symbol := op.Code.C().Operator; {
	case f.mayBeUndefined(op):
		return f.defined(op)
	case symbol != "" && len(op.Args) == 1:
		return code{symbol + f.expr(op.Args[0]).within(primary), unary}
	case symbol != "":
		return f.binary(op, symbol)
	case op.Code == opgraph.Select:
		return f.choice(op)
	case op.IsBitcast():
		return f.bitcast(op)
	case op.Code == opgraph.Mov, op.Code == opgraph.Cast && op.Form.Type == opgraph.I32 && op.From.Bits() < 32:
		return f.expr(op.Args[0])
	case op.Code.IsConversion():
		return cast(f.expr(op.Args[0]), op.Form.Type)
	}
	return f.functionCall(op)
}

// bitcast prints a call of a helper that reads a value's bits as another type, and defines that helper.
func (f *function) bitcast(op *ir.Op) code {
	from, to := op.Args[0].Type(), op.Form.Type
	name := fmt.Sprintf("%s%s_as_%s", f.prefix(), from, to)
	f.helpers[name] = fmt.Sprintf("static inline %[1]s %[2]s(%[3]s a) { union { %[3]s from; %[1]s to; } u = {a}; return u.to; }", typeNames[to], name, typeNames[from])
	return code{name + "(" + f.expr(op.Args[0]).text + ")", primary}
}

func (f *function) binary(op *ir.Op, symbol string) code {
	t, own := op.Code.ReadsAs(op.Form.Type), levels[symbol]
	left, right := ir.Convert(op.Args[0], t), op.Args[1]
	_, isLiteral := left.(*ir.Const)
	if own == shift {
		right = ir.Apply(opgraph.And, ir.Convert(right, opgraph.I32), ir.Int((t.Bits()-1)|31))
	} else {
		right = ir.Convert(right, t)
	}
	if isLiteral && own == comparison {
		left, right, symbol = right, left, strings.ReplaceAll(symbol, "<", ">")
	}
	leftLevel, rightLevel := own, own+1
	switch own { // brackets that C does without, but readers do not
	case bitwise, shift:
		leftLevel, rightLevel = unary, unary
	case comparison:
		leftLevel = rightLevel
	}
	result := code{f.expr(left).within(leftLevel) + " " + symbol + " " + f.expr(right).within(rightLevel), own}
	if own != comparison && (t != op.Form.Type || t.Bits() < 32) {
		return cast(result, op.Form.Type)
	}
	return result
}

func (f *function) choice(op *ir.Op) code {
	cond, then, otherwise := f.expr(op.Args[0]), f.expr(op.Args[1]), f.expr(op.Args[2])
	switch isTruth := ir.Truth(op) == ir.Expr(op); {
	case isTruth && ir.IsInt(op.Args[2], 0):
		return code{cond.within(logicalAnd) + " && " + then.within(logicalAnd), logicalAnd}
	case isTruth && ir.IsInt(op.Args[1], 1):
		return code{cond.within(bitwise) + " || " + otherwise.within(bitwise), logicalOr}
	}
	return code{cond.within(logicalOr) + " ? " + then.within(logicalOr) + " : " + otherwise.text, conditional}
}

// functionCall prints an operation as a call of a helper or of the math library, and declares that function.
func (f *function) functionCall(op *ir.Op) code {
	t, body := op.Code.ReadsAs(op.Form.Type), op.Code.C().Body
	isHelper := body != ""
	var converted []ir.Expr
	for _, arg := range op.Args {
		converted = append(converted, ir.Convert(arg, t))
	}
	params, args := f.operands(converted)
	name := functionName(op.Code, t)
	if isHelper {
		name = f.prefix() + name
	}
	head := fmt.Sprintf("%s %s(%s)", typeNames[t], name, params)
	switch {
	case f.program.Func(name) != nil && !isHelper:
		name = "__builtin_" + name
	case f.program.Func(name) != nil:
		name += "_"
		head = strings.Replace(head, "(", "_(", 1)
		fallthrough
	case isHelper:
		f.helpers[name] = fmt.Sprintf("static inline %s { return %s; }", head, strings.ReplaceAll(body, "BITS", strconv.Itoa(t.Bits())))
	default:
		f.helpers[name] = head + ";"
	}
	result := code{name + "(" + args + ")", primary}
	if t != op.Form.Type {
		return cast(result, op.Form.Type)
	}
	return result
}

// operands returns the parameters a, b and so on of a function that takes these operands, and the arguments of its call.
func (f *function) operands(operands []ir.Expr) (params, args string) {
	var declared, given []string
	for i, e := range operands {
		declared, given = append(declared, fmt.Sprintf("%s %c", typeNames[e.Type()], 'a'+i)), append(given, f.expr(e).text)
	}
	return strings.Join(declared, ", "), strings.Join(given, ", ")
}
