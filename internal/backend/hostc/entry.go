// This file joins the printed program to the firmware: through the function that has the kernel's signature, and through the globals' names.

package hostc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
)

// isOutside reports whether a global is the firmware's. A constant whose values are known is copied, so that the kernel's file need not be linked.
func isOutside(a *ir.Array) bool { return a.Storage == ir.Global && (!a.ReadOnly || a.Init == nil) }

func (d *driver) global(name string) cdecl.Global {
	if i := slices.IndexFunc(d.Globals, func(g cdecl.Global) bool { return g.Name == name }); i >= 0 {
		return d.Globals[i]
	}
	return cdecl.Global{Name: name, Symbol: name}
}

// externs declares the firmware's globals, and returns C for the address of each.
// They get names of the driver's own, which only the linker joins, so that no other declaration of them can conflict.
func (d *driver) externs(types *speller) (text string, addresses map[string]string, _ error) {
	addresses = map[string]string{}
	for _, a := range d.program.Globals {
		g := d.global(rootOf(a))
		if g.IsShared && a.Storage == ir.Static {
			return "", nil, notShareable(g.Symbol)
		}
		if !isOutside(a) || addresses[g.Name] != "" {
			continue
		}
		name := d.prefix + "global_" + g.Name + "_0"
		declaration := "unsigned char " + name + "[]"
		if g.Type != nil {
			declaration = declare(g.Type, name, types.name)
		}
		addresses[g.Name], text = "&"+name, text+"extern "+d.linkedAs(declaration, g.Symbol)
	}
	return text, addresses, nil
}

// linkedAs ends a declaration whose name is another to the linker.
func (d *driver) linkedAs(declaration, symbol string) string {
	return fmt.Sprintf("%s __asm__(%ssymbol(__USER_LABEL_PREFIX__, \"%s\"));\n", declaration, d.prefix, symbol)
}

// typeOf returns the declared type of a parameter's or a global's variable, or nil.
func (d *driver) typeOf(a *ir.Array) *cdecl.Type {
	if a.Storage != ir.Parameter {
		return d.global(rootOf(a)).Type
	}
	return cmp.Or(d.Pointees[rootOf(a)], d.paramType(rootOf(a)))
}

func (d *driver) paramType(name string) *cdecl.Type {
	if i := slices.IndexFunc(d.Function.Members, func(m cdecl.Member) bool { return m.Name == name }); i >= 0 {
		return d.Function.Members[i].Type
	}
	return nil
}

// selector returns what follows a value of a type in order to reach one of its scalars, and whether there is that one.
func selector(t *cdecl.Type, leaf string) (text string, exists bool) {
	for _, name := range fieldpath.Of(leaf).Fields() {
		if t == nil {
			break
		}
		designator, inner := field(t, name)
		text, t = text+designator, inner
	}
	return text, t != nil
}

// scalarArgument returns C for one of the scalars that the entry is passed, or "" if it has none of that name.
func (d *driver) scalarArgument(leaf string) string {
	root := fieldpath.Of(leaf).Root()
	return d.scalarIn(own(root), d.paramType(root), leaf)
}

// resultCast returns what turns one of the printed kernel's results into C's.
func resultCast(v *ir.Var) string {
	if v.Pointer {
		return "(void *)(uintptr_t)"
	}
	return ""
}

// entry returns the function that firmware calls. globals holds C for the addresses of the firmware's.
func (d *driver) entry(types *speller, printed cprint.Fragment, globals map[string]string) (string, error) {
	var lines, args []string
	line := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)+"\n") }
	line("%sbarrier();", d.prefix)
	kernel, starts := d.program.Kernel(), maps.Clone(globals)
	for _, param := range kernel.Params {
		name := fieldpath.Of(param.Name()).Root()
		t := d.paramType(name)
		switch {
		case kernel.Pointers.IsHidden(name):
		case t == nil || param.Var != nil && d.scalarArgument(param.Name()) == "":
			return "", damaged("the kernel's declaration lacks %s", param.Name())
		case param.Var != nil || starts[name] == name+"_copy":
		case t.IsRecord(): // the array must not have to reach the stack
			starts[name] = name + "_copy"
			line("static unsigned char %s[(sizeof %s + 3) / 4 * 4] __attribute__((__aligned__(%d)));", starts[name], own(name), max(d.alignment, 8))
			line("for (size_t i = 0; i < sizeof %s; i++) ((volatile unsigned char *)%s)[i] = ((const unsigned char *)&%[1]s)[i];", own(name), starts[name])
		default:
			starts[name] = own(name)
		}
	}
	for _, declaration := range append(d.unitChecks(), d.hiddenArguments(starts)...) {
		line("%s", declaration)
	}
	for _, param := range kernel.Params {
		if param.Var != nil {
			args = append(args, cmp.Or(d.hiddenValue(param.Var), d.scalarArgument(param.Name())))
			continue
		}
		address := starts[rootOf(param.Array)]
		if offset := d.placeOf(param.Array).Offset(len(param.Array.Members)); !ir.IsInt(offset, 0) { // a pointer that the kernel does not follow may be null
			address = fmt.Sprintf("((uintptr_t)%s + (size_t)(%s))", address, cprint.Describe(offset))
		}
		args = append(args, "(void *)"+address)
	}
	call, result := printed.Entry+"("+strings.Join(args, ", ")+")", d.Function.Inner
	if len(kernel.Results) > 0 {
		call = printed.ResultType + " value = " + call
	}
	line("%s;", call)
	line("%sbarrier();", d.prefix)
	if result.IsRecord() {
		line("static %s zero;\n  %[1]s result = zero;", types.name(result))
		for i, v := range kernel.Results {
			scalar := d.scalarIn("result", result, v.Name)
			if scalar == "" {
				return "", damaged("the kernel's declaration lacks %s", v.Name)
			}
			line("%s = %svalue%s;", scalar, resultCast(v), printed.Results[i])
		}
		line("return result;")
	} else if len(kernel.Results) > 0 {
		line("return %svalue;", resultCast(kernel.Results[0]))
	}
	return d.define(types, strings.Join(lines, "")), nil
}

// define puts the function's head before its body.
// If that takes or returns a struct, it has the source's likeness of that, so only the linker may know it for the header's function.
func (d *driver) define(types *speller, body string) string {
	function, name := d.signature(inC), d.name
	before, head := fmt.Sprintf("#include \"%s.h\"\n\n", d.name), declare(function, name, nameIn(function, inC))
	if slices.ContainsFunc(passedTypes(function), (*cdecl.Type).IsRecord) {
		name = d.prefix + "entry"
		head = declare(function, name, types.name)
		before = d.linkedAs(head, d.name)
	}
	if strings.Contains(head, "[*]") { // which only a prototype may have
		before, head = before+fmt.Sprintf("static int %sany = 1;\n", d.prefix), strings.ReplaceAll(head, "[*]", "["+d.prefix+"any]")
	}
	text := before + head + " {\n" + body + "}\n"
	if needsMacro(function, inCPlusPlus) {
		text += fmt.Sprintf("\nvoid (*const %s)(void) = (void (*)(void))%s;\n", d.addressName(), name)
	}
	return text
}
