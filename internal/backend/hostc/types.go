// This file spells C's types. A header can only name the user's structs, which another header defines. The source defines its own likenesses of them.

package hostc

import (
	"cmp"
	"fmt"
	"strings"

	"cgramap/frontend/ir/cdecl"
)

// speller writes declarations for the driver's source.
type speller struct {
	prefix      string
	definitions strings.Builder   // of structs, in order of need
	tags        map[string]string // by a struct's name and members
}

// passedTypes returns those of a function's result and parameters.
func passedTypes(function *cdecl.Type) []*cdecl.Type {
	types := []*cdecl.Type{function.Inner}
	for _, param := range function.Members {
		types = append(types, param.Type)
	}
	return types
}

func hasTag(t *cdecl.Type) bool { return t.Name != "" && !t.IsTypedef }

var tagKeywords = map[cdecl.Kind]string{cdecl.Struct: "struct", cdecl.Union: "union", cdecl.Enum: "enum"}

// own keeps a name of the user's apart from every macro and keyword.
func own(name string) string {
	if name == "" {
		return ""
	}
	return name + "_"
}

// declare returns the declaration of a name, which may be empty. base names what is neither a pointer, an array nor a function.
func declare(t *cdecl.Type, name string, base func(*cdecl.Type) string) string {
	var qualifiers string
	if t.Const {
		qualifiers = "const "
	}
	if t.Volatile {
		qualifiers += "volatile "
	}
	if t.Restrict {
		qualifiers += "__restrict "
	}
	switch t.Kind {
	case cdecl.Pointer:
		if name = strings.TrimSpace("*" + qualifiers + name); t.Inner.Kind == cdecl.Array || t.Inner.Kind == cdecl.Function {
			name = "(" + name + ")"
		}
		return declare(t.Inner, name, base)
	case cdecl.Array:
		length := t.Length
		if isParameter(length) {
			length = own(length)
		}
		return declare(t.Inner, name+"["+strings.TrimSpace(qualifiers+length)+"]", base)
	case cdecl.Function:
		var params []string
		for _, param := range t.Members {
			params = append(params, declare(param.Type, own(param.Name), base))
		}
		if t.IsVariadic {
			params = append(params, "...")
		}
		result := *t.Inner
		result.Const, result.Volatile = false, false
		return declare(&result, name+"("+cmp.Or(strings.Join(params, ", "), "void")+")", base)
	}
	return strings.TrimSpace(qualifiers + base(t) + " " + name)
}

func isNumber(length string) bool { return strings.Trim(length, "0123456789") == "" }

func isParameter(length string) bool { return !isNumber(length) && length != cdecl.Varies }

// name returns a type's name in the source, and defines it first if it is a struct or a union.
func (s *speller) name(t *cdecl.Type) string {
	switch {
	case t.Kind == cdecl.Enum:
		return t.Inner.Name
	case !t.IsRecord():
		return t.Name
	}
	var members strings.Builder
	for i, m := range t.Members {
		text := declare(m.Type, memberName(m, i), s.name)
		if m.Bits != nil {
			text += fmt.Sprint(" : ", *m.Bits)
		}
		if m.Align > 0 {
			text += fmt.Sprintf(" __attribute__((__packed__, __aligned__(%d)))", m.Align)
		}
		members.WriteString("  " + text + ";\n")
	}
	body := "{\n" + members.String() + "}"
	if t.Align > 0 {
		body += fmt.Sprintf(" __attribute__((__aligned__(%d)))", t.Align)
	}
	if key := t.Name + body; s.tags[key] == "" {
		tag := fmt.Sprintf("%s%s_%d", s.prefix, cmp.Or(t.Name, "type"), len(s.tags))
		s.tags[key] = tagKeywords[t.Kind] + " " + tag
		fmt.Fprintf(&s.definitions, "__extension__ %s %s;\n", s.tags[key], body)
	}
	return s.tags[t.Name+body]
}

// memberName gives one to a member that has none, as C99 wants, unless it is a bit-field.
func memberName(m cdecl.Member, index int) string {
	if m.Name == "" && m.Bits == nil {
		return fmt.Sprint("unnamed", index)
	}
	return own(m.Name)
}

// field returns what selects a named field of a struct, such as .x_, and its type. That is nil if there is no such field.
func field(t *cdecl.Type, name string) (designator string, _ *cdecl.Type) {
	for i, m := range t.Members {
		if m.Name == name {
			return "." + own(name), m.Type
		}
		if m.Name == "" {
			if inner, found := field(m.Type, name); found != nil {
				return "." + memberName(m, i) + inner, found
			}
		}
	}
	return "", nil
}
