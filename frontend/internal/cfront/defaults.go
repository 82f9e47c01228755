// This file finds the inputs that the code around the kernel decides.

package cfront

import (
	"slices"
	"sync"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/ir"
	"cgramap/frontend/internal/shape"
	"cgramap/opgraph"
)

// setGlobalDefaults gives an initial value to each scalar global that has none, where the file shows what
// the kernel would find in it: the one constant that main assigns, or zero if only the kernel changes it.
func (m *module) setGlobalDefaults() {
	main, changes := m.definition("main"), sync.OnceValue(m.globalChanges)
	for name, o := range m.objects {
		d := m.globals[name].Declarator
		isPrivate := d.IsStatic() || !d.IsExtern() && main != nil && len(m.all) == 1
		if o.shape.Kind != shape.Scalar || o.arrays[""].Init != nil || !isPrivate || m.isInSkippedCode(name) {
			continue
		}
		outside := slices.DeleteFunc(slices.Clone(changes()[name]), func(c change) bool { return c.isInKernel })
		switch a := o.arrays[""]; {
		case len(outside) == 0 && len(changes()[name]) > 0:
			a.Init = []opgraph.Word{}
		case len(outside) == 1 && outside[0].in == main:
			if set, ok := outside[0].by.(*cc.AssignmentExpression); ok && set.Case == cc.AssignmentExpressionAssign {
				if constant := m.constantIn(main, set.AssignmentExpression, a.Elem); constant != nil {
					a.Init = []opgraph.Word{constant.Word}
				}
			}
		}
	}
}

// isInSkippedCode reports whether code that was blanked out may use a name.
func (u *Unit) isInSkippedCode(name string) bool {
	mentions := func(s *skipped) bool { return slices.Contains(s.words, name) }
	for _, body := range u.skipped {
		if mentions(body) {
			return true
		}
	}
	return slices.ContainsFunc(u.dropped, mentions)
}

// change is an expression that assigns or steps a global, or takes its address.
type change struct {
	by         cc.ExpressionNode
	in         *cc.FunctionDefinition
	isInKernel bool // or in what that calls
}

// globalChanges returns the changes in all the unit's functions, by the global's name.
func (m *module) globalChanges() map[string][]change {
	changes, translated := map[string][]change{}, ir.FuncsByName(m.program)
	for _, definition := range m.definitions {
		for _, e := range descendants[cc.ExpressionNode](definition.CompoundStatement) {
			if name, ok := changedOperand(e).(*cc.PrimaryExpression); ok {
				if d := declaratorOf(name); d != nil && isGlobal(d) {
					changes[d.Name()] = append(changes[d.Name()], change{e, definition, translated[definition.Declarator.Name()] != nil})
				}
			}
		}
	}
	return changes
}

// changedOperand returns what an expression assigns, steps or takes the address of, or nil.
func changedOperand(e cc.ExpressionNode) cc.ExpressionNode {
	switch e := e.(type) {
	case *cc.AssignmentExpression:
		return unwrap(e.UnaryExpression)
	case *cc.PostfixExpression:
		if e.Case == cc.PostfixExpressionInc || e.Case == cc.PostfixExpressionDec {
			return unwrap(e.PostfixExpression)
		}
	case *cc.UnaryExpression:
		if e.Case == cc.UnaryExpressionInc || e.Case == cc.UnaryExpressionDec {
			return unwrap(e.UnaryExpression)
		}
		if e.Case == cc.UnaryExpressionAddrof {
			return unwrap(e.CastExpression)
		}
	}
	return nil
}

// setDefaults records the constants that main passes in its first call of f.
func (m *module) setDefaults(f *ir.Func, params []*cc.Parameter) {
	main, found := m.resolve("main")
	if !found {
		return
	}
	for _, call := range descendants[*cc.PostfixExpression](main.definition.CompoundStatement) {
		if call.Case != cc.PostfixExpressionCall || calleeName(call) != f.Name {
			continue
		}
		for i, arg := range arguments(call) {
			at := slices.IndexFunc(f.Params, func(p ir.Param) bool { return i < len(params) && p.Var != nil && p.Var.Name == params[i].Name() })
			if at >= 0 {
				f.Params[at].Default = main.in.constantIn(main.definition, arg, f.Params[at].Var.Elem)
			}
		}
		return
	}
}

// constantIn returns the value of an expression in a function if it is made of
// literals and of variables that only ever get one constant value, and otherwise nil.
func (m *module) constantIn(function *cc.FunctionDefinition, e cc.ExpressionNode, elem ir.Elem) (constant *ir.Const) {
	scratch := &module{Unit: m.Unit, all: m.all, program: &ir.Program{}, objects: map[string]*object{}}
	t := scratch.newTranslator(&findings{})
	t.steady = map[*cc.Declarator]*cc.Initializer{}
	declarations := descendants[*cc.InitDeclarator](function.CompoundStatement)
	for _, declared := range m.globals {
		declarations = append(declarations, declared)
	}
	for _, declared := range declarations {
		if d := declared.Declarator; declared.Initializer != nil && d.WriteCount() <= 1 && !d.AddressTaken() {
			t.steady[d] = declared.Initializer
		}
	}
	for _, n := range descendants[*cc.AssignmentExpression](function.CompoundStatement) {
		if name, ok := unwrap(n.UnaryExpression).(*cc.PrimaryExpression); ok && n.Case == cc.AssignmentExpressionAssign {
			if d := declaratorOf(name); d != nil && !d.IsParam() && !d.HasInitializer() && d.WriteCount() == 1 && !d.AddressTaken() {
				t.steady[d] = &cc.Initializer{Case: cc.InitializerExpr, AssignmentExpression: n.AssignmentExpression}
			}
		}
	}
	if scratch.guard(func() { constant, _ = convert(t.scalar(e), elem).(*ir.Const) }) != nil {
		return nil
	}
	return constant
}
