// This file gives a kernel's declarations as another compiler needs them, for a function that is to stand in its place.

package cfront

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
)

// Interface returns the declarations of a kernel, with the types of the globals filled in. It returns nil unless a unit defines the kernel.
// homes holds, for each global, the unit that it came from, or nil.
func Interface(units []*Unit, kernel string, globals []cdecl.Global, homes []*Unit, inputs []ir.InputPointer) *cdecl.Interface {
	at := slices.IndexFunc(units, func(u *Unit) bool { return u.definition(kernel) != nil })
	if at < 0 {
		return nil
	}
	u := units[at]
	d := u.definition(kernel).Declarator
	declared := &cdecl.Interface{Function: u.declaredType(d.Type(), u.qualifiersOfName(d)), Globals: slices.Clone(globals)}
	roots := map[string]cc.Type{}
	for i, p := range parameters(signatureOf(u.definition(kernel))) {
		roots[p.Name()] = p.Type()
		if pointer, ok := p.Type().(*cc.PointerType); ok {
			roots[p.Name()] = pointer.Elem()
		}
		t := u.declaredType(p.Type(), u.qualifiersOfName(p.Declarator))
		t.Restrict, declared.Function.Members[i].Type = t.Inner != nil && isRestrict(p.Declarator), t
	}

	o := around(units, u.symbolNamed(kernel), false)
	own, others := newEffects(), o.ofEntryPoints()
	own.add(o.summary(o.kernel))
	o.closed(own).named[o.kernel], others.named[symbol{name: "main"}] = true, true
	o.closed(others)
	for i, home := range homes {
		if g := &declared.Globals[i]; home != nil && home.globals[g.Symbol] == nil {
			g.IsShared = true // a static local is among the globals only if other code may change it
		} else if home != nil {
			d, s := home.globals[g.Symbol].Declarator, home.symbolNamed(g.Symbol)
			g.Type, roots[g.Name] = home.declaredType(d.Type(), home.qualifiersOfName(d)), d.Type()
			g.IsShared = s.unit != nil && !g.Type.Item().Const && others.named[s] && (others.changed[s] || own.changed[s])
		}
	}
	declared.Unportable, declared.Pointees = unportableTypes(o, own), u.pointeeTypes(roots, inputs)
	return declared
}

// pointeeTypes follows the inputs from the types of the variables that hold the first ones. What lies behind a void pointer stays void.
func (u *Unit) pointeeTypes(roots map[string]cc.Type, inputs []ir.InputPointer) map[string]*cdecl.Type {
	pointees := map[string]*cdecl.Type{}
	for _, in := range inputs {
		if pointees[in.Pointee] != nil {
			continue
		}
		path := fieldpath.Of(in.Leaf)
		t := roots[path.Root()]
		for _, name := range path.Fields() {
			s, isStruct := itemType(t).(*cc.StructType)
			if t = nil; isStruct && s.FieldByName(name) != nil {
				t = s.FieldByName(name).Type()
			}
		}
		pointees[in.Pointee] = &cdecl.Type{Kind: cdecl.Pointer, Inner: &cdecl.Type{Name: basicNames[cc.Void]}}
		if pointer, ok := itemType(t).(*cc.PointerType); ok {
			roots[in.Pointee], pointees[in.Pointee].Inner = pointer.Elem(), u.declaredType(pointer.Elem(), qualified{})
		}
	}
	return pointees
}

// itemType returns what an array of any rank holds, or t if that is no array.
func itemType(t cc.Type) cc.Type {
	if array, isArray := t.(*cc.ArrayType); isArray {
		return itemType(array.Elem())
	}
	return t
}

// unportableTypes returns the types in the kernel's code that mean something else to many compilers for 32 bits.
func unportableTypes(o *outside, own *effects) (names []string) {
	for _, u := range o.units {
		for _, definition := range u.definitions {
			if !own.named[u.symbolNamed(definition.Declarator.Name())] {
				continue
			}
			for _, n := range descendants[cc.ExpressionNode](definition.CompoundStatement) {
				name, isName := n.(*cc.PrimaryExpression)
				_, isElement := n.(*cc.PostfixExpression)
				switch kind := cmp.Or(n.Type(), cc.Invalid).Kind(); kind {
				case cc.Char:
					names = append(names, "char")
				case cc.Long, cc.ULong: // which a literal or an operator's result may be with no word of it in the source
					if (isName && declaratorOf(name) != nil || isElement && calleeName(asPostfix(n)) == "") && u.standardName(n.Type().Typedef()) == "" {
						names = append(names, "long")
					}
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var basicNames = map[cc.Kind]string{
	cc.Void: "void", cc.Bool: "_Bool", cc.Char: "char", cc.SChar: "signed char", cc.UChar: "unsigned char", cc.Short: "short", cc.UShort: "unsigned short",
	cc.Int: "int", cc.UInt: "unsigned", cc.Long: "long", cc.ULong: "unsigned long", cc.LongLong: "long long", cc.ULongLong: "unsigned long long",
	cc.Float: "float", cc.Double: "double", cc.LongDouble: "long double",
}

// declaredType translates a type. A parameter that is written as an array stays one.
func (u *Unit) declaredType(ct cc.Type, q qualified) *cdecl.Type {
	t := &cdecl.Type{Const: q.set&(1<<cc.TypeQualifierConst) != 0, Volatile: q.set&(1<<cc.TypeQualifierVolatile) != 0}
	if array, isArray := ct.Undecay().(*cc.ArrayType); isArray {
		return &cdecl.Type{Kind: cdecl.Array, Inner: u.declaredType(array.Elem(), q.below()), Length: writtenLength(array)}
	}
	switch ct := ct.(type) {
	case *cc.PointerType:
		t.Kind, t.Inner, t.Restrict = cdecl.Pointer, u.declaredType(ct.Elem(), q.below()), q.set&(1<<cc.TypeQualifierRestrict) != 0
	case *cc.FunctionType:
		t.Kind, t.Inner, t.IsVariadic = cdecl.Function, u.declaredType(ct.Result(), q.below()), ct.IsVariadic()
		for i, p := range parameters(ct) {
			var own qualified
			if i < len(q.params) {
				own = q.params[i]
			}
			t.Members = append(t.Members, cdecl.Member{Name: p.Name(), Type: u.declaredType(p.Type(), own)})
		}
	case *cc.EnumType:
		t.Kind, t.Inner = cdecl.Enum, &cdecl.Type{Name: basicNames[ct.UnderlyingType().Kind()]}
		nameByTag(t, ct, ct.Tag())
	case *cc.StructType:
		t.Kind = cdecl.Struct
		u.addMembers(t, ct)
	case *cc.UnionType:
		t.Kind = cdecl.Union
		u.addMembers(t, ct)
	default:
		if t.Name = u.standardName(ct.Typedef()); t.Name != "" {
			break
		}
		if t.Name = basicNames[ct.Kind()]; t.Name == "" || ct.VectorSize() > 0 { // no kernel can use it, so only its room counts
			bytes := &cdecl.Type{Kind: cdecl.Array, Inner: &cdecl.Type{Name: basicNames[cc.UChar]}, Length: fmt.Sprint(ct.Size())}
			return &cdecl.Type{Kind: cdecl.Struct, Members: []cdecl.Member{{Type: bytes}}, Align: ct.Align()}
		}
	}
	return t
}

func writtenLength(array *cc.ArrayType) string {
	if !array.IsVLA() || array.SizeExpression() == nil {
		if array.Len() < 0 {
			return ""
		}
		return fmt.Sprint(array.Len())
	}
	if name, ok := unwrap(array.SizeExpression()).(*cc.PrimaryExpression); ok && declaratorOf(name) != nil && declaratorOf(name).IsParam() {
		return name.Token.SrcStr()
	}
	return cdecl.Varies
}

func nameByTag(t *cdecl.Type, ct cc.Type, tag cc.Token) {
	if t.Name = tag.SrcStr(); t.Name == "" && ct.Typedef() != nil {
		t.Name, t.IsTypedef = ct.Typedef().Name(), true
	}
}

var standardTypedef = regexp.MustCompile(`^(u?int(_least|_fast)?(8|16|32|64)|u?int(ptr|max)|size|ptrdiff)_t$`)

// standardName follows a typedef to one of stdint.h or stddef.h, whose type each compiler chooses for itself. It returns "" if there is none.
func (u *Unit) standardName(typedef *cc.Declarator) string {
	if typedef == nil {
		return ""
	}
	if _, isUsers := u.texts[u.position(typedef).File]; !isUsers && standardTypedef.MatchString(typedef.Name()) {
		return typedef.Name()
	}
	specifiers, _ := u.specifiersOf(typedef).(*cc.DeclarationSpecifiers)
	for ; specifiers != nil; specifiers = specifiers.DeclarationSpecifiers {
		if s := specifiers.TypeSpecifier; s != nil && s.Case == cc.TypeSpecifierTypeName {
			return u.standardName(u.typedefOf(s))
		}
	}
	return ""
}

// record is a struct or a union.
type record interface {
	cc.Type
	Tag() cc.Token
	NumFields() int
	FieldByIndex(int) *cc.Field
}

// addMembers states an alignment only where the offsets show that an attribute has changed it, so that the rest follow the target's rules.
func (u *Unit) addMembers(t *cdecl.Type, ct record) {
	nameByTag(t, ct, ct.Tag())
	end, strictest, followsBits := 0, 1, false
	for i := range ct.NumFields() {
		field := ct.FieldByIndex(i)
		if field == nil {
			continue
		}
		m, offset, natural := cdecl.Member{Name: field.Name(), Type: u.memberType(field.Type())}, int(field.Offset()), naturalAlignment(field.Type())
		leadsThere := func(align int) bool { return offset%align == 0 && (followsBits || offset-end < align) }
		switch align := min(natural, ct.Align()); {
		case field.IsBitfield():
			m.Bits = new(int(field.ValueBits()))
		case align != natural || !leadsThere(natural):
			if m.Align = align; !leadsThere(align) {
				for m.Align = 1; m.Align < ct.Align() && !leadsThere(m.Align); {
					m.Align *= 2
				}
			}
			t.Align = ct.Align()
		}
		t.Members, strictest, followsBits = append(t.Members, m), max(strictest, natural), field.IsBitfield()
		if t.Kind == cdecl.Struct {
			end = offset + int(field.Type().Size())
		}
	}
	if len(t.Members) > 0 && strictest != ct.Align() {
		t.Align = ct.Align()
	}
}

// naturalAlignment leaves out an attribute on the typedef of a scalar, as declaredType leaves out the typedef.
func naturalAlignment(ct cc.Type) int {
	if array, isArray := ct.(*cc.ArrayType); isArray {
		return naturalAlignment(array.Elem())
	}
	if basicNames[ct.Kind()] != "" && ct.VectorSize() <= 0 {
		return int(ct.Size())
	}
	return ct.Align()
}

// memberType does not follow pointers, which may lead in a circle.
func (u *Unit) memberType(ct cc.Type) *cdecl.Type {
	switch ct := ct.(type) {
	case *cc.ArrayType:
		return &cdecl.Type{Kind: cdecl.Array, Inner: u.memberType(ct.Elem()), Length: writtenLength(ct)}
	case *cc.PointerType:
		return &cdecl.Type{Kind: cdecl.Pointer, Inner: &cdecl.Type{Name: basicNames[cc.Void]}}
	}
	return u.declaredType(ct, qualified{})
}
