// This file prints a program as a part of someone else's firmware, where it shares memory with code that it cannot see.
//
// No struct is put together again. Each leaf is reached through a pointer to its first element, by the strides of its layout, and with
// a type that may alias any other. Names at file scope have a prefix, and all that come from the program end in an underscore, so none meets a macro.

package cprint

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Firmware is what lies around the printed code. It must define the macros CGRA_TRAP and CGRA_LOCAL_ITEMS, and uintptr_t.
type Firmware struct {
	Prefix string
	// Outside holds C for the address of each variable that is not the program's own to define, by its name in the IR.
	Outside map[string]string
	// IsPacked says that some scalar may lie at an address that is no multiple of its size.
	IsPacked bool
	// Places holds the leaves that the target may lay out otherwise than their Members say.
	Places map[*ir.Array]Place
	// Readers holds the arrays that are not in memory, each with a call that reads an element, up to its last argument: the subscript.
	Readers map[*ir.Array]string
	// Alignment is that of the variables which the program defines, if it is more than 8 bytes.
	Alignment int
}

// LocalItems is the room of a local array whose length depends on the kernel's parameters, in items of its variable.
var LocalItems ir.Expr = Text("CGRA_LOCAL_ITEMS")

// Address is that of an array's first element, in bytes. Only [PrintFirmware] knows this expression.
type Address struct{ Array *ir.Array }

// Type returns one in which addresses can be added and compared on any target.
func (Address) Type() opgraph.Type { return opgraph.I64 }

// Fragment is C whose functions are all static.
type Fragment struct {
	Text string
	// Entry is the kernel's function. It takes the IR's parameters, an array as a pointer to its first element.
	Entry string
	// ResultType is the type that it returns, and Results is what to put after such a value to get each of the IR's results.
	ResultType string
	Results    []string
	// Variables holds the names of those in memory that the text defines, by their names in the IR.
	Variables map[string]string
}

// PrintFirmware returns C that is right with any of gcc's flags: signed arithmetic wraps, and no division or conversion is undefined.
// A call of a function that p does not define is printed with its name as it is. It has no form for guards, transfers and launches.
func PrintFirmware(p *ir.Program, around Firmware) Fragment {
	w := newPrinter(p, &firmware{Firmware: around, pointers: map[*ir.Array]string{}, variables: map[string]string{}})
	arrays := slices.Clone(p.Globals)
	for _, f := range p.Funcs {
		arrays = append(arrays, f.Locals...)
	}
	var definitions strings.Builder
	for _, o := range objectsOf(arrays) {
		definitions.WriteString(w.allocate(o))
	}
	kernel := w.signatures[p.Entry]
	printed := Fragment{Text: w.unit("", definitions.String()), Entry: kernel.name, ResultType: w.resultType(kernel), Variables: w.firmware.variables}
	for _, leaf := range kernel.result {
		printed.Results = append(printed.Results, strings.TrimPrefix(leaf.Name, kernel.result.root()))
	}
	return printed
}

type firmware struct {
	Firmware
	pointers  map[*ir.Array]string // to the first element of each leaf
	variables map[string]string
}

// memoryType returns the type through which scalars in memory are reached, and declares it.
func (w *printer) memoryType(t opgraph.Type) string { return w.aliasing(t.String(), typeNames[t]) }

// leafType is memoryType for a leaf's elements.
func (w *printer) leafType(a *ir.Array) string {
	if name := w.firmware.Places[a].Type; name != "" {
		return w.aliasing("any_"+strings.ReplaceAll(name, " ", "_"), name)
	}
	return w.memoryType(a.Scalar)
}

func (w *printer) aliasing(stem, base string) string {
	name, attributes := w.firmware.Prefix+stem, "__may_alias__"
	if w.firmware.IsPacked {
		attributes += ", __aligned__(1)"
	}
	w.helpers[" "+name] = fmt.Sprintf("typedef %s __attribute__((%s)) %s;", base, attributes, name)
	return name
}

// allocate gives the leaves of a variable their pointers, and returns its definition if it needs one.
// That fills whole words, since a chip may read and write a byte's neighbours with it.
func (w *printer) allocate(o object) (definition string) {
	const wordBytes = 4
	first := o[0]
	base, isOutside := w.firmware.Outside[o.root()]
	if !isOutside {
		base = w.names.take(w.firmware.Prefix + o.root())
		w.firmware.variables[o.root()] = base
	}
	for _, leaf := range o {
		offset := fmt.Sprint(leaf.Layout().Offset)
		if p, isPlaced := w.firmware.Places[leaf]; isPlaced {
			offset = "(" + Describe(p.Offset(len(leaf.Members))) + ")"
		}
		w.firmware.pointers[leaf] = fmt.Sprintf("((%s *)((char *)%s + %s))", w.leafType(leaf), base, offset)
	}
	if isOutside {
		return ""
	}
	item, unit, values := w.memoryType(opgraph.U8), 1, []string(nil)
	if o.isStruct() {
		for _, b := range o.image() {
			values = append(values, fmt.Sprint(b))
		}
	} else {
		item, unit, w.firmware.pointers[first] = w.memoryType(first.Scalar), first.ItemBytes(), base
		for _, word := range first.Init {
			values = append(values, literal(&ir.Const{Scalar: first.Scalar, Word: word}).text)
		}
	}
	room := LocalItems
	if len(first.Dims) > 0 && isText(first.Dims[0].Len) {
		room = Items(first)
	}
	length := fmt.Sprintf("(%s * %d + %d) / %d", Describe(room), first.ItemBytes(), wordBytes-1, unit)
	if items, isConstant := ir.IntValue(Items(first)); isConstant {
		length = fmt.Sprint((max(int(items)*first.ItemBytes(), 1) + max(wordBytes, unit) - 1) / max(wordBytes, unit) * max(wordBytes/unit, 1))
	}
	if o.isConst() {
		item = "const " + item
	}
	definition = fmt.Sprintf("static %s %s[%s] __attribute__((__aligned__(%d), __unused__))", item, base, length, max(w.firmware.Alignment, 8))
	if len(values) > 0 {
		definition += " = " + braced(values)
	}
	return definition + ";\n"
}

// Items returns, as an i64, how many items a leaf's variable has. Its extents must all be known.
func Items(leaf *ir.Array) ir.Expr { return countAt(leaf, 0) }

// image returns a variable's first bytes, as a little-endian target has them. The rest are zero.
func (o object) image() (bytes []byte) {
	for _, leaf := range o {
		for flat, word := range leaf.Init {
			if word != 0 {
				distance, _ := ir.IntValue(Distance(leaf, ir.Int(flat), 1))
				at, size := leaf.Layout().Offset+int(distance), leaf.Scalar.Bits()/8
				bytes = append(bytes, make([]byte, max(at+size-len(bytes), 0))...)
				copy(bytes[at:at+size], binary.LittleEndian.AppendUint64(nil, uint64(word)))
			}
		}
	}
	return bytes
}

// Distance returns how far an element lies from its array's first, in units of some bytes that divide all strides.
// The element's number has a signed type, which is the result's too.
func Distance(a *ir.Array, element ir.Expr, unit int) ir.Expr {
	number := func(n int) ir.Expr { return ir.Number(element.Type(), int64(n)) }
	levels, distance := a.Layout().Levels, number(0)
	for _, level := range slices.Backward(levels[1:]) {
		outer, digit := divideDown(element, number(max(level.Count, 1)))
		distance, element = ir.Apply(opgraph.Add, distance, ir.Apply(opgraph.Mul, digit, number(level.Stride/unit))), outer
	}
	return ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, element, number(levels[0].Stride/unit)), distance)
}

func (f *function) elementInPlace(a ir.Access) string {
	if call, isRead := f.firmware.Readers[a.Array]; isRead {
		return call + f.expr(a.Flat()).text + ")"
	}
	pointer, size := f.firmware.pointers[a.Array], a.Array.Scalar.Bits()/8
	if p, isPlaced := f.firmware.Places[a.Array]; isPlaced {
		return fmt.Sprintf("((%s *)((char *)%s + %s))[0]", f.leafType(a.Array), pointer, f.expr(p.Distance(a.Array, len(a.Array.Members), ir.Convert(a.Flat(), opgraph.I32))).within(multiplicative))
	}
	if slices.ContainsFunc(a.Array.Layout().Levels, func(l opgraph.Level) bool { return l.Stride%size != 0 }) {
		return fmt.Sprintf("((%s *)((char *)%s + %s))[0]", f.memoryType(a.Array.Scalar), pointer, f.expr(Distance(a.Array, a.Flat(), 1)).within(multiplicative))
	}
	return fmt.Sprintf("%s[%s]", pointer, f.expr(Distance(a.Array, a.Flat(), size)).text)
}

func (f *function) addressInPlace(a *ir.Array) code {
	return code{"(long long)(uintptr_t)" + f.firmware.pointers[a], unary}
}

// originInPlace counts an address in the array's elements.
func (f *function) originInPlace(a *ir.Array) code {
	if p, isPlaced := f.firmware.Places[a]; isPlaced {
		depth, elements := Repeats(a, len(a.Members))[0], ir.Expr(ir.Number(opgraph.I64, 1))
		for inner := depth + 1; inner <= len(a.Members); inner++ {
			elements = ir.Apply(opgraph.Mul, elements, countAt(a, inner))
		}
		return code{fmt.Sprintf("(int)((uintptr_t)%s / %s * %s)", f.firmware.pointers[a], f.expr(p.Sizes[depth]).text, f.expr(elements).text), unary}
	}
	levels, elements := a.Layout().Levels, 1
	for _, level := range levels[1:] {
		elements *= level.Count
	}
	return code{fmt.Sprintf("(int)((uintptr_t)%s / %d * %d)", f.firmware.pointers[a], max(levels[0].Stride, 1), elements), unary}
}

// leafParams declares a parameter for each of the IR's.
func (f *function) leafParams() (params []string) {
	for _, param := range f.Params {
		if param.Var != nil {
			params = append(params, f.declare(param.Var))
			continue
		}
		f.firmware.pointers[param.Array] = f.names.take(param.Array.Name)
		params = append(params, f.leafType(param.Array)+" *"+f.firmware.pointers[param.Array])
	}
	return params
}

func (f *function) leafArguments(s *ir.Call) (args []string) {
	for _, arg := range s.Args {
		if arg.Array == nil {
			args = append(args, f.expr(arg.Value).text)
		} else {
			args = append(args, "(void *)"+f.address(arg))
		}
	}
	return args
}
