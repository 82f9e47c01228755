// This file translates declarations, and the names that refer to them.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

func hasRoot(name string) func(*ir.Array) bool {
	return func(a *ir.Array) bool { return fieldpath.Of(a.Name).Root() == name }
}

// checkStorable refuses a type that has no place in memory.
func checkStorable(at cc.Node, s *shape.Shape) {
	switch inner := s.Innermost(); inner.Kind {
	case shape.Pointer:
		refuseWithHint(at, "a pointer in a global, in an array or behind another pointer", "use a multi-dimensional array, or store indices")
	case shape.Void:
		refuseWithHint(at, "a variable or parameter of type void *", "declare the type that it points to")
	case shape.Unsupported:
		refuseShape(at, inner)
	}
	for _, leaf := range s.Leaves() {
		if slices.ContainsFunc(leaf.Dims[min(1, len(leaf.Dims)):], func(d ir.Dim) bool { return d.Len == nil }) {
			refuse(at, "an array of arrays of unknown length")
		}
	}
}

func isGlobal(d *cc.Declarator) bool {
	return !d.IsParam() && (d.IsExtern() || d.LexicalScope() == nil || d.LexicalScope().Parent == nil)
}

// newObjectFor makes the storage of a declarator or a literal.
func (t *translator) newObjectFor(root cc.Node) *object {
	switch root := root.(type) {
	case *cc.Declarator:
		if isGlobal(root) && t.isSupplied(root) {
			return t.suppliedState(root.Name())
		} else if isGlobal(root) {
			return t.global(root.Name())
		}
		o := t.newLocal(root, root.Name(), shapeOf(root.Type(), t.extent(localExtent)))
		for _, a := range o.arrays {
			if a.Lasts = root.IsStatic() && !t.isReadOnly(root); a.Lasts {
				t.statics[a] = root
			}
		}
		return o
	case *cc.PostfixExpression:
		return t.newLocal(root, "literal", shapeOf(root.Type().Undecay(), t.extent(localExtent)))
	}
	text := stringBytes(root.(cc.ExpressionNode))
	o := newObject(shape.ArrayOf(shape.Of(opgraph.I8), ir.Int(len(text))))
	o.arrays[""] = &ir.Array{Name: t.names.Fresh("text"), Elem: ir.Elem{Scalar: opgraph.I8}, Dims: []ir.Dim{{Len: o.shape.Len}}, ReadOnly: true, Init: text}
	t.f.Locals = append(t.f.Locals, o.arrays[""])
	return o
}

// variable returns the place that a name means.
func (t *translator) variable(at cc.Node, d *cc.Declarator) place {
	if d.Type().Kind() == cc.Function {
		fail(at, "%s is not a variable", d.Name())
	}
	if !isPointerVariable(d) {
		return wholeOf(d, t.object(d).shape)
	}
	if t.pointers[d].variable == nil {
		pointee := shapeOf(d.Type(), t.extent(localExtent)).Inner
		checkStorable(d, pointee)
		t.pointers[d] = newPointer(t.plan.pointer(d), d.Name(), pointee)
	}
	return t.pointers[d]
}

func stringBytes(n cc.ExpressionNode) []opgraph.Word {
	text, ok := n.Value().(cc.StringValue)
	if !ok {
		refuse(n, "a wide string")
	}
	words := make([]opgraph.Word, len(text))
	for i := range words {
		words[i] = opgraph.I8.Wrap(opgraph.Word(text[i]))
	}
	return words
}

func (t *translator) declaration(n *cc.Declaration) {
	if n.Case == cc.DeclarationAuto && cc.IsArithmeticType(n.Declarator.Type()) {
		if d, s := n.Declarator, t.shapeOfOperand(n.Initializer.AssignmentExpression); s.Elem.Scalar != shapeOf(d.Type(), noExtent).Elem.Scalar {
			t.locals[d] = t.newLocal(d, d.Name(), s) // cc's types are not always gcc's
		}
	}
	if n.DeclarationSpecifiers != nil {
		t.refuseEffectsInTypes(n.DeclarationSpecifiers)
	}
	for _, declared := range declarators(n) {
		d, init := declared.Declarator, declared.Initializer
		if d.IsTypename() || d.Type().Kind() == cc.Ptr {
			t.refuseEffectsInTypes(d)
		}
		if t.declareComputed(d); init == nil || d.IsTypename() || d.Name() == "__func__" && d.ReadCount() == 0 && !d.AddressTaken() {
			continue
		}
		t.pos = t.position(d)
		if d.IsConst() && cc.IsArithmeticType(d.Type()) {
			t.steady[d] = init
		}
		switch target := t.variable(d, d); {
		case target.variable != nil && d.IsStatic():
			refuse(d, "a static pointer")
		case target.variable != nil && len(leafInitializers(init)) == 0:
			refuse(d, "empty braces for a pointer")
		case target.variable != nil:
			t.store(init, target, t.value(leafInitializers(init)[0].AssignmentExpression))
		case d.IsStatic() || t.isReadOnly(d) && target.shape.Kind == shape.Array && t.isConstant(init):
			t.initializeStatic(t.object(d), init, t.isReadOnly(d))
		default:
			t.initialize(target, init)
		}
	}
}
