// This file puts leaf fields together into C's variables, and declares them.

package cprint

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

var typeNames = map[opgraph.Type]string{
	opgraph.I8: "signed char", opgraph.U8: "unsigned char", opgraph.I16: "short", opgraph.U16: "unsigned short",
	opgraph.I32: "int", opgraph.U32: "unsigned", opgraph.I64: "long long", opgraph.U64: "unsigned long long",
	opgraph.F32: "float", opgraph.F64: "double",
}

func typeName(e ir.Elem) string {
	if e.Bool {
		return "_Bool"
	}
	return typeNames[e.Scalar]
}

// object is the leaves of one variable or field. A leaf that is a variable of the IR has a made-up array.
type object []*ir.Array

// place is a leaf as C names it: the array with the identifier of its object in front.
type place struct {
	*ir.Array
	object object
}

func (o object) root() string { return fieldpath.Of(o[0].Name).Root() }

func (o object) isStruct() bool { return o.root() != o[0].Name }

// isArray reports whether the variable itself has subscripts, rather than only its fields.
func (o object) isArray() bool { return len(o[0].Dims) > 0 && o[0].Dims[0].Fields == 0 }

func (o object) isConst() bool {
	return !slices.ContainsFunc(o, func(a *ir.Array) bool { return !a.ReadOnly })
}

func objectsOf(leaves []*ir.Array) []object { return object(leaves).split(0) }

// split groups leaves by the name at a depth of their paths. Leaves that cannot share a declaration stay apart.
func (o object) split(depth int) []object {
	var groups []object
	for _, leaf := range o {
		i := slices.IndexFunc(groups, func(g object) bool { return areSiblings(g[0], leaf, depth) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], leaf)
	}
	return groups
}

func areSiblings(a, b *ir.Array, depth int) bool {
	pathA, pathB := fieldpath.Of(a.Name), fieldpath.Of(b.Name)
	return len(pathA) > depth+1 && len(pathB) > depth+1 && pathA[depth] == pathB[depth] &&
		slices.EqualFunc(dimsAt(a, depth), dimsAt(b, depth), func(x, y ir.Dim) bool { return ir.Equal(x.Len, y.Len) })
}

func dimsAt(a *ir.Array, depth int) []ir.Dim {
	return slices.DeleteFunc(slices.Clone(a.Dims), func(d ir.Dim) bool { return d.Fields != depth })
}

// bind gives an object its identifier.
func (w *printer) bind(o object) { w.bindAs(o, w.names.take(o.root())) }

func (w *printer) bindAs(o object, name string) {
	for _, leaf := range o {
		w.places[leaf] = place{renamed(leaf, name), o}
	}
}

func renamed(leaf *ir.Array, root string) *ir.Array {
	c := *leaf
	c.Name = fieldpath.Path{root}.Join(fieldpath.Of(leaf.Name).Fields()...).String()
	return &c
}

func (w *printer) nameOf(o object) string { return fieldpath.Of(w.places[o[0]].Name).Root() }

// elementType returns the type of what lies at a depth of the leaves' paths, without its subscripts.
// Structs with the same members are one type.
func (w *printer) elementType(o object, depth int) string {
	path := fieldpath.Of(o[0].Name)
	switch {
	case len(path) > depth+1:
	case w.isReal(o[0]):
		return "void *"
	default:
		return typeName(o[0].Elem)
	}
	var members strings.Builder
	fields, gaps, attribute := o.split(depth+1), ir.Gaps(o, depth), ""
	for i, field := range fields {
		if i < len(gaps.Before) && gaps.Before[i] > 0 {
			members.WriteString(gap(gaps.Before[i], field[0].Members[depth].Offset, gaps.IsPacked))
		}
		declarator := (&function{printer: w}).declarator(fieldpath.Of(field[0].Name)[depth+1], dimsAt(field[0], depth+1))
		fmt.Fprintf(&members, "%s%s;\n", indent, typed(w.elementType(field, depth+1), declarator))
	}
	if gaps.After > 0 {
		members.WriteString(gap(gaps.After, o[0].Members[depth].Of, gaps.IsPacked))
	}
	if gaps.IsPacked {
		attribute = " __attribute__((packed))"
	}
	body := " {\n" + members.String() + "}" + attribute + ";\n"
	if w.tags[body] == "" {
		tag := "struct " + w.tagNames.Fresh(w.prefix()+path[depth]+"_type")
		w.tags[body], w.structs = tag, append(w.structs, tag+body)
	}
	return w.tags[body]
}

// gap declares the bytes before an offset that no leaf has. They are mostly pointers that the kernel does not use, and as such they shrink with those on a 32-bit target.
func gap(bytes, end int, isPacked bool) string {
	const pointerBytes = 8
	if isPacked || end%pointerBytes != 0 || bytes < pointerBytes {
		return fmt.Sprintf("%schar cgra_unused_%d[%d];\n", indent, end, bytes)
	}
	return fmt.Sprintf("%svoid *cgra_unused_%d[%d];\n", indent, end, bytes/pointerBytes)
}

func typed(t, declarator string) string { return strings.Replace(t+" ", "* ", "*", 1) + declarator }

func (f *function) declarator(name string, dims []ir.Dim) string {
	for _, dim := range dims {
		name += "["
		if dim.Len != nil {
			name += f.expr(dim.Len).text
		}
		name += "]"
	}
	return name
}

func (f *function) declaration(o object) string {
	name, dims := f.nameOf(o), dimsAt(o[0], 0)
	qualifier := ""
	if o[0].Restrict && o.isArray() {
		qualifier = "restrict "
	}
	if len(dims) == 1 && dims[0].Len == nil && o[0].Storage == ir.Parameter {
		name, dims = "*"+qualifier+name, nil
	}
	text := typed(f.elementType(o, 0), strings.Replace(f.declarator(name, dims), "[", "["+qualifier, 1))
	if o.isConst() && (o.isStruct() || !f.isReal(o[0])) {
		return "const " + text
	}
	return text
}

// tentative declares an object of constant size that lasts for the whole run, without its values.
func (w *printer) tentative(o object) string {
	text := (&function{printer: w}).declaration(o)
	switch {
	case o[0].Storage != ir.Global:
		text = "static " + text
	case o[0].IsOpen():
		text = "extern " + text
	}
	return text
}

func (w *printer) definition(o object) string {
	text := w.tentative(o)
	switch {
	case !slices.ContainsFunc(o, func(a *ir.Array) bool { return a.Init != nil }):
		return text + ";"
	case o.isStruct():
		return text + " = " + braced(w.designated(o)) + ";"
	}
	return text + " = " + w.nested(o[0], o[0].Init, 0) + ";"
}

func constantOf(e ir.Expr) int {
	n, _ := ir.IntValue(ir.Map(e, func(e ir.Expr) ir.Expr { return e }))
	return max(int(n), 1)
}

// nested returns the initialiser of the part of a plain array that starts at a dimension.
func (w *printer) nested(a *ir.Array, words []opgraph.Word, dim int) string {
	if dim == len(a.Dims) {
		return w.initial(a, append(slices.Clip(words), 0)[0])
	}
	var items []string
	for part := range slices.Chunk(words, constantOf(a.Stride(dim))) {
		items = append(items, w.nested(a, part, dim+1))
	}
	return braced(items)
}

// designated returns an item such as [2].pos.x = 1 for each element of a struct that is not zero.
func (w *printer) designated(o object) []string {
	var items []string
	for _, leaf := range o {
		for flat, word := range leaf.Init {
			if word != 0 {
				designator := ir.Subscripted(renamed(leaf, ""), func(dim int) string {
					return fmt.Sprint(flat / constantOf(leaf.Stride(dim)) % constantOf(leaf.Dims[dim].Len))
				})

				items = append(items, designator+" = "+w.initial(leaf, word))
			}
		}
	}
	return items
}

// braced joins items, over several lines if they are long.
func braced(items []string) string {
	const width = 100
	if len(items) == 0 {
		return "{0}"
	}
	if line := strings.Join(items, ", "); len(line) <= width {
		return "{" + line + "}"
	}
	var b strings.Builder
	column := width
	for _, item := range items {
		column += len(item) + 2
		if column > width {
			b.WriteString("\n" + indent[1:])
			column = len(item)
		}
		b.WriteString(" " + strings.ReplaceAll(item, "\n", "\n"+indent) + ",")
	}
	return "{" + b.String() + "\n}"
}
