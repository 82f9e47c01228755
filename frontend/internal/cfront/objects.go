// This file translates declarations, and the names that refer to them.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
)

func hasRoot(name string) func(*ir.Array) bool {
	return func(a *ir.Array) bool { return fieldpath.Of(a.Name).Root() == name }
}

// checkStorable refuses a type that has no place in memory.
func checkStorable(at cc.Node, s *shape.Shape) {
	switch inner := s.Innermost(); inner.Kind {
	case shape.Void:
		refuse(at, "a variable of type void")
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

// newObjectFor makes the storage of a declarator, a literal or a pool.
func (t *translator) newObjectFor(root cc.Node) *object {
	switch syntax := syntaxOf(root).(type) {
	case *cc.Declarator:
		if isGlobal(syntax) {
			return t.globalObject(syntax)
		}
		o := t.newLocal(root, syntax.Name(), t.storage.storedShape(syntax, variableShape(syntax, t.extent(localExtent))))
		for _, a := range o.arrays {
			if a.Lasts = syntax.IsStatic() && !t.isReadOnly(syntax); a.Lasts {
				t.statics[a] = syntax
			}
		}
		return o
	case *cc.PostfixExpression:
		if syntax.Case == cc.PostfixExpressionCall {
			return t.newPool(root.(*instance))
		} else if home := t.storage.homes[root]; home != nil {
			return t.staticLiteral(syntax, home)
		}
		return t.newLocal(root, "literal", shapeOf(syntax.Type().Undecay(), t.extent(localExtent)))
	}
	text, char := characters(root.(cc.ExpressionNode))
	o, _ := t.storage.newObject(root, shape.ArrayOf(shape.Of(char), ir.Int(len(text))))
	o.arrays[""] = &ir.Array{Name: t.names.Fresh("text"), Elem: ir.Elem{Scalar: char}, Dims: []ir.Dim{{Len: o.shape.Len}}, ReadOnly: true, Init: text}
	t.f.Locals = append(t.f.Locals, o.arrays[""])
	return o
}

// variable returns the place that a name means.
func (t *translator) variable(at cc.Node, d *cc.Declarator) place {
	if d.Type().Kind() == cc.Function {
		fail(at, "%s is not a variable", d.Name())
	}
	return t.storage.declaredIn(d, t.whole(t.plan.rootOf(d)))
}

// whole returns the place of a variable or a compound literal in the running call.
func (t *translator) whole(root cc.Node) place {
	o := t.object(root)
	if o.isFramed {
		return wholeOf(root, o.shape).element(t.depth)
	}
	return wholeOf(root, o.shape)
}

func (t *translator) declaration(n *cc.Declaration) {
	if n.Case == cc.DeclarationAuto && cc.IsArithmeticType(n.Declarator.Type()) {
		if d, s := n.Declarator, t.shapeOfOperand(n.Initializer.AssignmentExpression); s.Elem.Scalar != shapeOf(d.Type(), noExtent).Elem.Scalar {
			t.locals[t.plan.rootOf(d)] = t.newLocal(t.plan.rootOf(d), d.Name(), s) // cc's types are not always gcc's
		}
	}
	if n.DeclarationSpecifiers != nil {
		t.refuseEffectsInTypes(n.DeclarationSpecifiers)
	}
	for _, declared := range declarators(n) {
		d, init := declared.Declarator, declared.Initializer
		if d.IsTypename() || d.Type().Kind() == cc.Ptr {
			t.refuseEffectsInTypes(d)
			t.fixLengths(d, d.Type())
		}
		if t.declareComputed(d); init == nil || d.IsTypename() || d.Name() == "__func__" && d.ReadCount() == 0 && !d.AddressTaken() {
			continue
		}
		t.pos = t.position(d)
		if d.IsConst() && cc.IsArithmeticType(d.Type()) {
			t.steady[d] = init
		}
		switch target, o := t.variable(d, d), t.object(t.plan.rootOf(d)); {
		case d.IsStatic() || t.isReadOnly(d) && target.shape.Kind == shape.Array && len(o.cells) == 0 && !o.isFramed && t.isConstant(init):
			t.initializeStatic(o, leafInitializers(init), t.isReadOnly(d))
			t.initializePointers(t.plan.rootOf(d), leafInitializers(init))
		default:
			t.initialize(target, init)
		}
	}
}
