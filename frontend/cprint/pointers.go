// This file prints the pointers in a kernel's data as C's own, so that it is called as its source was.
//
// What they lead to on entry, which the IR takes as hidden parameters, becomes local pointers. The kernel computes on the words of
// [ir.Address] as before: it reads them from a shadow of each leaf, and a store sets both that shadow and the real pointer.

package cprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// NoForm starts the message for a kernel whose pointers cannot be printed.
const NoForm = "printed C has no form for "

// isReal reports whether a leaf is printed as C's pointers.
func (w *printer) isReal(a *ir.Array) bool {
	return a.Pointer && a.Storage != ir.Local && w.firmware == nil && !w.holdsWords[a]
}

// findPrivate notes the static pointers that the kernel alone sets, and that may lead to objects which have no name outside their functions.
func (w *printer) findPrivate() {
	var isUnnamed func(target ir.Expr) bool
	isUnnamed = func(target ir.Expr) bool {
		if op, ok := target.(*ir.Op); ok && op.Code == opgraph.Select {
			return isUnnamed(op.Args[1]) || isUnnamed(op.Args[2])
		}
		if n, isKnown := ir.IntValue(target); isKnown {
			return n != 0 && (n < 0 || int(n) > len(w.pointers.Targets) || w.pointers.Targets[n-1] == "")
		}
		return slices.Contains(w.pointers.Targets, "")
	}
	note := func(a *ir.Array, word ir.Expr) {
		if a.Pointer && a.Storage == ir.Static && w.pointers.InputOf(a.Name) == nil {
			target, _ := ir.Halves(word)
			w.holdsWords[a] = w.holdsWords[a] || isUnnamed(target)
		}
	}
	for _, a := range w.program.Globals {
		for i := 0; a.Pointer && i < len(a.Init); i++ {
			note(a, &ir.Const{Scalar: a.Scalar, Word: a.Init[i]})
		}
	}
	for _, f := range w.program.Funcs {
		for store := range ir.Find[*ir.Store](f.Body) {
			note(store.Array, store.Value)
		}
	}
}

func (w *printer) cannotPrint(format string, args ...any) {
	w.err = cmp.Or(w.err, error(diag.Errorf(w.program.Kernel().Pos, NoForm+format, args...).WithHint("write IR instead")))
}

// checkShadowsSuffice refuses a function that could reach a real pointer where the kernel's shadows are out of sight.
func (f *function) checkShadowsSuffice() {
	reached := f.Body.Arrays()
	if f.Name == f.program.Entry {
		reached = nil
		for call := range ir.Find[*ir.Call](f.Body) {
			for _, arg := range call.Args {
				reached = append(reached, arg.Array)
			}
		}
	}
	if i := slices.IndexFunc(reached, func(a *ir.Array) bool { return a != nil && f.isReal(a) }); i >= 0 {
		f.cannotPrint("a recursion that reaches the pointer %s", reached[i].Name)
	}
}

// declareHidden starts the kernel with its hidden parameters and its shadows.
func (f *function) declareHidden() {
	if len(f.Pointers.Inputs)+len(f.Pointers.Optional) > 0 && ir.IsRecursive(f.program, f.Func) {
		f.cannotPrint("a kernel that calls itself, and follows or tests its caller's pointers")
	}
	s := f.signatures[f.Name]
	leaves := slices.Concat(s.leaves, f.program.Globals)
	named := func(test func(*ir.Array) bool) *ir.Array { return leaves[slices.IndexFunc(leaves, test)] }
	inRoot := func(root string) *ir.Array {
		return named(func(a *ir.Array) bool { return fieldpath.Of(a.Name).Root() == root })
	}
	mayBeNull := map[string]bool{}
	for _, o := range f.Pointers.Optional {
		mayBeNull[o.Param] = true
		f.line("_Bool %s = %s != 0;", f.places[inRoot(o.Flag)].Name, f.nameOf(object{inRoot(o.Param)}))
	}
	for _, in := range f.Pointers.Inputs {
		if in.Bounds != "" {
			f.cannotPrint("%s, whose instances lead to different objects", in.Leaf)
			return
		}
		leaf, pointee := named(func(a *ir.Array) bool { return a.Name == in.Leaf }), f.places[inRoot(in.Pointee)].object
		value := f.element(ir.Access{Array: leaf, Index: []ir.Expr{ir.Int(0)}})
		if mayBeNull[in.Pointee] = true; mayBeNull[f.places[leaf].object.root()] {
			value = fmt.Sprintf("%s ? %s : 0", f.nameOf(object{leaf}), value)
		}
		name, rows := "*"+f.nameOf(pointee), dimsAt(pointee[0], 0)[1:]
		if len(rows) > 0 {
			name = f.declarator("("+name+")", rows)
		}
		f.line("%s %s = %s;", f.elementType(pointee, 0), name, value)
	}
	f.declareShadows(inRoot)
}

func (f *function) declareShadows(inRoot func(string) *ir.Array) {
	s, isRead := f.signatures[f.Name], map[string]bool{}
	f.Body.Inspect(func(e ir.Expr) {
		if load, isLoad := e.(*ir.Load); isLoad && f.isReal(load.Array) {
			isRead[load.Array.Name] = true
		} else if v, isVar := e.(*ir.Var); isVar && v.Pointer && slices.Contains(f.Results, v) {
			f.cannotPrint("a kernel that reads the pointer which it returns")
		}
	})
	for i, leaf := range slices.Concat(s.leaves, f.program.Globals) {
		isVar, in, word := i < len(f.Params) && f.Params[i].Var != nil, f.Pointers.InputOf(leaf.Name), "0"
		if !f.isReal(leaf) || !isVar && !isRead[leaf.Name] {
			continue
		}
		if in != nil {
			word = fmt.Sprintf("%s ? %#xULL : 0", f.nameOf(object{inRoot(in.Pointee)}), ir.Address{Target: f.Pointers.TargetOf(in.Pointee)}.Word())
		}
		shadow := &ir.Array{Name: strings.ReplaceAll(leaf.Name, ".", "_") + "_word", Elem: leaf.Elem, Init: leaf.Init}
		f.shadows[leaf] = shadow
		switch {
		case in != nil || isVar:
			f.bind(object{shadow})
			if f.line("%s = %s;", f.declaration(object{shadow}), word); isVar {
				f.vars[f.Params[i].Var] = f.places[shadow].Name
			}
		case leaf.IsOpen():
			f.cannotPrint("reading %s back, whose length is not known", leaf.Name)
			fallthrough
		default:
			for _, dim := range leaf.Dims {
				shadow.Dims = append(shadow.Dims, ir.Dim{Len: dim.Len})
			}
			f.declareLocal(object{shadow})
		}
	}
}

// shadowed returns the access that reads an element's word.
func (f *function) shadowed(a ir.Access) ir.Access {
	a.Array = cmp.Or(f.shadows[a.Array], a.Array)
	return a
}

// storePointer returns the assignments to a real pointer and to its shadow.
func (f *function) storePointer(s *ir.Store) string {
	text := f.element(s.Access) + " = " + f.pointerTo(s.Value)
	if f.shadows[s.Array] != nil {
		text += ", " + f.element(f.shadowed(s.Access)) + " = " + f.expr(s.Value).text
	}
	return text
}

// valueOf returns what is assigned to a variable.
func (f *function) valueOf(s *ir.Assign) string {
	if s.Var.Pointer && f.firmware == nil && f.Name == f.program.Entry && slices.Contains(f.Results, s.Var) {
		return f.pointerTo(s.Value)
	}
	return f.expr(s.Value).text
}

// pointerTo returns the pointer that a word stands for.
func (f *function) pointerTo(word ir.Expr) string {
	if op, ok := word.(*ir.Op); ok && op.Code == opgraph.Select {
		return fmt.Sprintf("(%s ? %s : %s)", f.expr(op.Args[0]).within(logicalOr), f.pointerTo(op.Args[1]), f.pointerTo(op.Args[2]))
	}
	return f.pointerInto(ir.Halves(word))
}

func (f *function) pointerInto(target, offset ir.Expr) string {
	if op, ok := target.(*ir.Op); ok && op.Code == opgraph.Select {
		return fmt.Sprintf("(%s ? %s : %s)", f.expr(op.Args[0]).within(logicalOr), f.pointerInto(op.Args[1], offset), f.pointerInto(op.Args[2], offset))
	}
	if number, isKnown := ir.IntValue(target); isKnown {
		return f.itemOf(int(number)&ir.MostTargets, offset)
	}
	var text strings.Builder
	for i := range f.pointers.Targets {
		fmt.Fprintf(&text, "%s ? %s : ", f.expr(ir.Apply(opgraph.Eq, target, ir.Int(i+1))).text, f.itemOf(i+1, offset))
	}
	return "(" + text.String() + "(void *)0)"
}

// itemOf returns the address of a target's item.
func (f *function) itemOf(target int, item ir.Expr) string {
	if target <= 0 || target > len(f.pointers.Targets) {
		return "(void *)0"
	}
	path := f.pointers.Targets[target-1]
	leaf := ir.FirstLeafIn(slices.Concat(f.program.Kernel().Arrays(), f.program.Globals), path)
	if leaf == nil || f.places[leaf].Array == nil {
		f.cannotPrint("a pointer in the kernel's data that may lead to a local variable, a literal or an allocation")
		return "(void *)0"
	}
	return "(void *)" + f.addressIn(leaf, strings.Count(path, "."), item)
}

// addressIn returns the address of an item of what the first fields of a leaf's path lead to. It may be that of their end.
func (f *function) addressIn(leaf *ir.Array, fields int, item ir.Expr) string {
	part := &ir.Array{Name: fieldpath.Of(f.places[leaf].Name)[:fields+1].String()}
	part.Dims = slices.DeleteFunc(slices.Clone(leaf.Dims), func(d ir.Dim) bool { return d.Fields > fields })
	outermost := slices.IndexFunc(part.Dims, func(d ir.Dim) bool { return d.Len == nil || !ir.IsInt(d.Len, 1) })
	if outermost < 0 {
		text := "&" + ir.Subscripted(part, func(int) string { return "0" })
		if ir.IsInt(item, 0) {
			return text
		}
		return fmt.Sprintf("(%s + %s)", text, f.expr(item).within(multiplicative))
	}
	return "&" + ir.Subscripted(part, func(dim int) string {
		if dim < outermost {
			return "0"
		}
		index := ir.Apply(opgraph.Div, ir.Convert(item, opgraph.I32), part.Stride(dim))
		if dim > outermost {
			index = ir.Apply(opgraph.Rem, index, part.Dims[dim].Len)
		}
		return f.expr(index).text
	})
}

// initial returns a word of a leaf's initialiser.
func (w *printer) initial(leaf *ir.Array, word opgraph.Word) string {
	value := &ir.Const{Scalar: leaf.Scalar, Word: word}
	if w.isReal(leaf) {
		return (&function{printer: w}).pointerTo(value)
	}
	return literal(value).text
}
