// This file finds the pointer arguments that main aims into one object, so that generated inputs overlap as the program's do.

package cfront

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

func isRestrict(d *cc.Declarator) bool {
	return slices.ContainsFunc(descendants[*cc.TypeQualifier](d), func(q *cc.TypeQualifier) bool { return q.Case == cc.TypeQualifierRestrict })
}

// address is a place in an object: the fields that lead to an array, and the bytes from that array's start.
// The object of a pointer that nothing shows the target of, such as one from malloc, is named by that pointer.
type address struct {
	object  *cc.Declarator
	fields  string
	bytes   int64
	isVague bool // bytes is not known
}

// caller resolves the addresses in one function.
type caller struct {
	*module
	function *cc.FunctionDefinition
	prelude  *prelude
	depth    int // of pointers followed, since one may be initialised with itself
}

func (c *caller) moved(a address, index cc.ExpressionNode, sign int64, pointer cc.Type) address {
	constant := constantIn(c.Unit, index, index.Type(), func(d *cc.Declarator) *ir.Const {
		if s := c.symbolOf(d); c.depth == 0 || !c.prelude.wasRead[s] { // a pointer variable may have been set from an earlier value
			return c.prelude.valueOf(s)
		}
		return nil
	})
	to, isPointer := pointer.Decay().(*cc.PointerType)
	if constant == nil || !isPointer || to.Elem().Size() <= 0 {
		a.isVague = true
		return a
	}
	a.bytes += sign * int64(constant.Word) * to.Elem().Size()
	return a
}

func isPointerLike(e cc.ExpressionNode) bool { return e.Type().Decay().Kind() == cc.Ptr }

// pointer returns where an expression of pointer or array type points.
func (c *caller) pointer(e cc.ExpressionNode) address {
	switch e := unwrap(e).(type) {
	case *cc.CastExpression:
		return c.pointer(e.CastExpression)
	case *cc.AdditiveExpression:
		base, index, sign := e.AdditiveExpression, e.MultiplicativeExpression, int64(1)
		if e.Case == cc.AdditiveExpressionSub {
			sign = -1
		} else if !isPointerLike(base) {
			base, index = index, base
		}
		return c.moved(c.pointer(base), index, sign, base.Type())
	case *cc.UnaryExpression:
		if e.Case == cc.UnaryExpressionAddrof {
			return c.place(e.CastExpression)
		}
	case *cc.PrimaryExpression:
		if d := declaratorOf(e); d != nil && d.Type().Kind() == cc.Ptr {
			return c.targetOf(d)
		}
	}
	if e.Type().Undecay().Kind() == cc.Array {
		return c.place(e)
	}
	return address{}
}

// targetOf returns where a pointer variable points, if it only ever gets one value.
func (c *caller) targetOf(d *cc.Declarator) address {
	const longestChain = 16
	var values []cc.ExpressionNode
	for _, declared := range descendants[*cc.InitDeclarator](c.function.CompoundStatement) {
		if declared.Declarator == d && declared.Initializer != nil {
			values = append(values, leafInitializers(declared.Initializer)[0].AssignmentExpression)
		}
	}
	if declared := c.globals[d.Name()]; isGlobal(d) && declared != nil && declared.Initializer != nil {
		values = append(values, leafInitializers(declared.Initializer)[0].AssignmentExpression)
	}
	for _, e := range descendants[cc.ExpressionNode](c.function.CompoundStatement) {
		if name, ok := changedOperand(e).(*cc.PrimaryExpression); ok && declaratorOf(name) == d {
			var value cc.ExpressionNode
			if set, ok := e.(*cc.AssignmentExpression); ok && set.Case == cc.AssignmentExpressionAssign {
				value = set.AssignmentExpression
			}
			values = append(values, value)
		}
	}
	if len(values) == 1 && values[0] != nil && c.depth < longestChain {
		inner := &caller{c.module, c.function, c.prelude, c.depth + 1}
		if a := inner.pointer(values[0]); a.object != nil {
			return a
		}
	}
	return address{object: d}
}

// place returns the address of an lvalue.
func (c *caller) place(e cc.ExpressionNode) address {
	member := func(a address, field cc.Token) address {
		if a.bytes != 0 || a.isVague { // a field of a later struct in an array
			return address{}
		}
		a.fields += "." + field.SrcStr()
		return a
	}
	switch e := unwrap(e).(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(e); d != nil && d.Type().Kind() != cc.Ptr {
			return address{object: d}
		}
	case *cc.UnaryExpression:
		if e.Case == cc.UnaryExpressionDeref {
			return c.pointer(e.CastExpression)
		}
	case *cc.PostfixExpression:
		switch e.Case {
		case cc.PostfixExpressionIndex:
			return c.moved(c.pointer(e.PostfixExpression), e.ExpressionList, 1, e.PostfixExpression.Type())
		case cc.PostfixExpressionSelect:
			return member(c.place(e.PostfixExpression), e.Token2)
		case cc.PostfixExpressionPSelect:
			return member(c.pointer(e.PostfixExpression), e.Token2)
		}
	}
	return address{}
}

// reference is one way in which the kernel reaches an array of main's: a leaf of a pointer parameter, or of a global.
type reference struct {
	array   *ir.Array
	param   *ir.Param // nil for a global
	offset  int       // in elements
	isVague bool
}

// setPassed records the overlap in main's first call of the kernel. It returns a warning for each that inputs cannot have.
func (m *module) setPassed(kernel *ir.Func) (warnings []string) {
	main, hasMain := m.resolve("main")
	if !hasMain || kernel.Name == "main" {
		return nil
	}
	var units []*Unit
	for _, other := range m.all {
		units = append(units, other.Unit)
	}
	before := around(units, m.symbolNamed(kernel.Name), false).followMain()
	if len(before.calls) == 0 {
		return nil
	}
	c, call := &caller{module: main.in, function: main.definition, prelude: before}, before.calls[0]
	var objects []address // of each leaf that is passed
	references := map[address][]reference{}
	params := parameters(m.definition(kernel.Name).Declarator.Type().(*cc.FunctionType))
	for i, arg := range arguments(call) {
		if i >= len(params) || params[i].Type().Decay().Kind() != cc.Ptr {
			continue
		}
		a := c.pointer(arg)
		pointee, _ := parameterShape(params[i], noExtent)
		size := max(pointee.Inner.Innermost().Bytes, 1)
		for j := range kernel.Params {
			param := &kernel.Params[j]
			if a.object == nil || param.Array == nil || !hasRoot(params[i].Name())(param.Array) {
				continue
			}
			count := int64(1) // of the leaf's elements in one struct
			for _, dim := range param.Array.Dims {
				if length, _ := ir.IntValue(dim.Len); dim.Fields > 0 {
					count *= length
				}
			}
			leaf := address{object: a.object, fields: a.fields + strings.TrimPrefix(param.Array.Name, params[i].Name())}
			if references[leaf] == nil {
				objects = append(objects, leaf)
			}
			references[leaf] = append(references[leaf], reference{param.Array, param, int(a.bytes / size * count), a.isVague || a.bytes%size != 0 || a.bytes < 0})
		}
	}
	for _, leaf := range objects {
		list := references[leaf]
		slices.SortStableFunc(list, func(a, b reference) int { return cmp.Compare(a.offset, b.offset) })
		if global := c.usedGlobal(leaf); global != nil {
			list = slices.Insert(list, 0, reference{array: global})
		}
		owner := list[0]
		for _, r := range list[1:] {
			if r.isVague || owner.isVague || r.array.Elem != owner.array.Elem || r.offset-owner.offset > ir.MaxElements {
				warnings = append(warnings, fmt.Sprintf("%s: main aims %s and %s into %s, but with different types or at a distance that is not constant, so generated inputs keep them apart; "+
					"--data can give an address such as \"&%[3]s[1]\"", m.position(call), fieldpath.Of(r.array.Name).Root(), fieldpath.Of(owner.array.Name).Root(), leaf.object.Name()))
				continue
			}
			r.param.Passed = &ir.Passed{Target: owner.array.Name, Offset: r.offset - owner.offset}
			if owner.param != nil {
				owner.param.Passed = c.contents(leaf, owner, call)
			}
		}
	}
	return slices.Compact(warnings)
}

// usedGlobal returns the array of a leaf if it is a global that the kernel also uses by name.
func (c *caller) usedGlobal(leaf address) *ir.Array {
	if !isGlobal(leaf.object) || leaf.object.Type().Kind() == cc.Ptr {
		return nil
	}
	for _, m := range c.all {
		for _, a := range m.program.Globals {
			if a.Name == leaf.object.Name()+leaf.fields && (m == c.module || a.Storage == ir.Global && !leaf.object.IsStatic()) {
				return a
			}
		}
	}
	return nil
}

// contents describes an object from where its first pointer starts. Its values are known if nothing that could change them comes before the call.
func (c *caller) contents(leaf address, owner reference, call *cc.PostfixExpression) *ir.Passed {
	passed, d := &ir.Passed{}, leaf.object
	declared := c.globals[d.Name()]
	if !isGlobal(d) {
		locals := descendants[*cc.InitDeclarator](c.function.CompoundStatement)
		declared = nil
		if i := slices.IndexFunc(locals, func(n *cc.InitDeclarator) bool { return n.Declarator == d }); i >= 0 {
			declared = locals[i]
		}
	}
	if declared == nil || d.Type().Kind() == cc.Ptr {
		return passed
	}
	scratch := &module{Unit: c.Unit, all: c.all, program: &ir.Program{}, objects: map[string]*object{}}
	var whole *ir.Array
	fault := scratch.guard(func() {
		t := scratch.newTranslator(&findings{inMemory: map[cc.Node]bool{declared.Declarator: true}})
		o := t.newLocal(declared.Declarator, d.Name(), shapeOf(declared.Declarator.Type(), noExtent))
		whole = o.arrays[strings.TrimPrefix(leaf.fields, ".")]
		if declared.Initializer != nil {
			t.initializeStatic(o, declared.Initializer, false)
		}
	})
	if whole == nil || whole.Elem != owner.array.Elem {
		return passed
	}
	elements, _ := ir.IntValue(whole.Stride(-1))
	passed.Elements = min(max(int(elements)-owner.offset, 0), ir.MaxElements)
	startsKnown := declared.Initializer != nil || d.IsStatic() || isGlobal(d) && !declared.Declarator.IsExtern()
	if fault == nil && startsKnown && !c.actsBefore(call) {
		passed.Init = append([]opgraph.Word{}, whole.Init[min(owner.offset, len(whole.Init)):]...)
	}
	return passed
}

// actsBefore reports whether the function may assign or call anything before a call starts.
func (c *caller) actsBefore(call *cc.PostfixExpression) bool {
	end := call.Token2.Seq()
	return slices.ContainsFunc(descendants[cc.ExpressionNode](c.function.CompoundStatement), func(e cc.ExpressionNode) bool {
		switch e := e.(type) {
		case *cc.AssignmentExpression:
			return e.Token.Seq() < end
		case *cc.PostfixExpression:
			return e != call && e.Token.Seq() < end && (e.Case == cc.PostfixExpressionCall && !slices.Contains(descendants[*cc.PostfixExpression](e), call) || changedOperand(e) != nil)
		case *cc.UnaryExpression:
			return e.Token.Seq() < end && e.Case != cc.UnaryExpressionAddrof && changedOperand(e) != nil
		}
		return false
	})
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
