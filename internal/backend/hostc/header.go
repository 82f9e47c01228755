// This file writes the driver's header. That defines no type, so it can stand alone, or before or after the kernel's own declarations.

package hostc

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir/cdecl"
	"cgramap/internal/diag"
)

type language uint8

const (
	inC language = iota
	inCPlusPlus
)

// signature returns the kernel's type as a header can state it. A pointer to what that cannot name points to void, which takes the same arguments.
func (d *driver) signature(l language) *cdecl.Type {
	function := *d.Function
	function.Members = slices.Clone(function.Members)
	for i, param := range function.Members {
		t := param.Type
		if t.Kind != cdecl.Pointer && t.Kind != cdecl.Array {
			continue
		}
		item, varies := t.Inner.Item(), func(t *cdecl.Type) bool { return t.Kind == cdecl.Array && !isNumber(t.Length) }
		switch pointer := (&cdecl.Type{Kind: cdecl.Pointer, Inner: t.Inner, Restrict: t.Restrict}); {
		case !canPointTo(t.Inner, l) || l == inCPlusPlus && t.Inner.Contains(varies):
			pointer.Inner = &cdecl.Type{Name: "void", Const: item.Const, Volatile: item.Volatile}
			function.Members[i].Type = pointer
		case item.IsRecord() || t.Length == cdecl.Varies || l == inCPlusPlus:
			function.Members[i].Type = pointer
		}
	}
	return &function
}

// canPointTo reports whether a pointer to a type can be declared with no more than tags.
func canPointTo(t *cdecl.Type, l language) bool {
	switch {
	case t.IsRecord():
		return hasTag(t)
	case t.Kind == cdecl.Enum:
		return l == inC // where it is the same as its integer type
	case t.Kind == cdecl.Array && t.Inner.IsRecord():
		return false
	}
	return t.Inner == nil || !slices.ContainsFunc(passedTypes(t), func(inner *cdecl.Type) bool { return !canPointTo(inner, l) })
}

// needsMacro reports whether a function's type has a name that is only known where the function is called.
func needsMacro(function *cdecl.Type, l language) bool {
	return l == inCPlusPlus && function.Inner.Kind == cdecl.Enum && function.Inner.Name != "" ||
		slices.ContainsFunc(passedTypes(function), func(t *cdecl.Type) bool { return t.IsRecord() && !hasTag(t) })
}

func (d *driver) header() (string, error) {
	if slices.ContainsFunc(passedTypes(d.Function), func(t *cdecl.Type) bool { return t.IsRecord() && t.Name == "" }) {
		return "", diag.Errorf(d.program.Kernel().Pos, "the kernel takes or returns a type that has no name, so no header can declare it").
			WithHint("give the type a tag, and map the kernel again")
	}
	var includes, tags []string
	var visit func(*cdecl.Type)
	visit = func(t *cdecl.Type) {
		switch {
		case t.Name == "size_t" || t.Name == "ptrdiff_t":
			includes = append(includes, "#include <stddef.h>\n")
		case t.Kind == cdecl.Basic && strings.HasSuffix(t.Name, "_t"):
			includes = append(includes, "#include <stdint.h>\n")
		case t.IsRecord() && hasTag(t):
			tags = append(tags, fmt.Sprintf("%s %s;\n", tagKeywords[t.Kind], t.Name))
		case t.Inner != nil:
			for _, inner := range passedTypes(t) {
				visit(inner)
			}
		}
	}
	visit(d.signature(inC))
	slices.Sort(includes)
	slices.Sort(tags)
	return fmt.Sprintf(`/* %s. %s does what %s does, on the array. It is not reentrant. */
#ifndef %[4]sheader
#define %[4]sheader

%s#ifdef __cplusplus
extern "C" {
%s}
#else
%s#endif

#endif
`, Mark, d.name, d.program.Entry, d.prefix, strings.Join(slices.Concat(slices.Compact(includes), slices.Compact(tags)), ""), d.prototype(inCPlusPlus), d.prototype(inC)), nil
}

// nameIn returns how the header names the types of a function.
func nameIn(function *cdecl.Type, l language) func(*cdecl.Type) string {
	return func(t *cdecl.Type) string {
		switch {
		case t.Kind == cdecl.Enum && (l == inC || t.Name == "" || !needsMacro(function, l)):
			return t.Inner.Name
		case t.Name == "_Bool" && l == inCPlusPlus:
			return "bool"
		case t.Kind != cdecl.Basic && hasTag(t):
			return tagKeywords[t.Kind] + " " + t.Name
		}
		return t.Name
	}
}

func (d *driver) prototype(l language) string {
	function := d.signature(l)
	name := nameIn(function, l)
	if !needsMacro(function, l) {
		return declare(function, d.name, name) + ";\n"
	}
	return fmt.Sprintf(`/* A type here cannot be declared ahead of its definition, so each call gives the function its type. */
extern void (*const %s)(void);
#define %s ((%s)%[1]s)
`, d.addressName(), d.name, declare(&cdecl.Type{Kind: cdecl.Pointer, Inner: function}, "", name))
}

// addressName is that of the pointer through which the header's macro calls the driver.
func (d *driver) addressName() string { return d.prefix + "address" }
