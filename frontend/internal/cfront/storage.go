// This file plans a function's storage before its body is translated: which variables need an address, and what each pointer may point into.
//
// The second is an inclusion-based points-to analysis. It ignores the order of statements and tells fields apart. No pointer lies in memory,
// so only variables have sets. A call that must be expanded in place gets an activation of its own, which keeps its callee's sets apart from
// those of other calls. What the translator will refuse, such as a conversion between unlike pointers, adds nothing, so the sets stay finite.

package cfront

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
)

// mostExpansions bounds the copies of callees in one function, which can grow exponentially.
const mostExpansions = 1000

// storage is the plan for one function, with the callees that are expanded in it.
type storage struct {
	*Unit
	activations []*activation    // the function's own comes first
	inMemory    map[cc.Node]bool // variables and literals whose address is taken
	assigned    map[cc.Node]bool // variables that are assigned, in whole or in a field
	grew        bool
}

// activation is one copy of a function's body.
type activation struct {
	*storage
	function   *cc.FunctionDefinition
	caller     *activation
	nodes      []cc.Node // of the body
	params     map[string]*cc.Declarator
	pointers   map[*cc.Declarator]*pointsTo
	references map[*cc.Declarator]*pointsTo // the pointer variable whose address a parameter holds
	result     *pointsTo                    // nil unless the function returns a pointer
	expanded   map[*cc.PostfixExpression]*activation
}

// pointsTo is what a pointer variable may point into.
type pointsTo struct {
	pointee *shape.Shape // without its arrays
	targets []target
	unit    int64 // if it may be a view, the bytes that its offset counts; else 0
	isMoved bool  // it is assigned
}

func newStorage(u *Unit) *storage {
	return &storage{Unit: u, inMemory: map[cc.Node]bool{}, assigned: map[cc.Node]bool{}}
}

// planStorage returns the activation of a function that is called in the ordinary way.
func (u *Unit) planStorage(function *cc.FunctionDefinition) *activation {
	s := newStorage(u)
	own := s.activate(nil, function)
	for _, d := range own.params {
		if isPointerVariable(d) {
			own.pointer(d).targets = []target{{root: d}}
		}
	}
	for s.grew {
		s.grew = false
		for i := 0; i < len(s.activations); i++ { // a visit may add some
			for _, n := range s.activations[i].nodes {
				s.activations[i].visit(n)
			}
		}
	}
	return own
}

// activate adds an activation. Without a function, it is one for expressions at file scope.
func (s *storage) activate(caller *activation, function *cc.FunctionDefinition) *activation {
	a := &activation{
		storage: s, function: function, caller: caller, params: map[string]*cc.Declarator{},
		pointers: map[*cc.Declarator]*pointsTo{}, references: map[*cc.Declarator]*pointsTo{}, expanded: map[*cc.PostfixExpression]*activation{},
	}
	s.activations, s.grew = append(s.activations, a), true
	if function == nil {
		return a
	}
	a.nodes = descendants[cc.Node](function.CompoundStatement)
	for _, p := range parameters(signatureOf(function)) {
		if p.Declarator == nil || p.Name() == "" {
			refuse(function.Declarator, "a parameter without a name")
		}
		a.params[p.Name()] = p.Declarator
	}
	if result := shapeOf(signatureOf(function).Result(), noExtent); result.Kind == shape.Pointer {
		a.result = &pointsTo{pointee: result.Inner.Innermost()}
	}
	return a
}

// canonical returns the one declarator that stands for all declarations of a variable.
func (a *activation) canonical(d *cc.Declarator) *cc.Declarator {
	switch {
	case d.IsParam() && a.params[d.Name()] != nil:
		return a.params[d.Name()]
	case !isGlobal(d) || d.IsSynthetic() || d.Type().Kind() == cc.Function:
		return d
	case a.globals[d.Name()] == nil: // it is declared only in blocks
		a.globals[d.Name()] = &cc.InitDeclarator{Declarator: d}
	}
	return a.globals[d.Name()].Declarator
}

// named returns the variable that an expression is the name of, or nil.
func (a *activation) named(n cc.ExpressionNode) *cc.Declarator {
	if name, ok := unwrap(n).(*cc.PrimaryExpression); ok && declaratorOf(name) != nil {
		return a.canonical(declaratorOf(name))
	}
	return nil
}

func isPointerVariable(d *cc.Declarator) bool {
	return d != nil && !isGlobal(d) && !isFunctionPointer(d.Type()) && (d.Type().Kind() == cc.Ptr || d.IsParam() && d.Type().Kind() == cc.Array)
}

func (a *activation) pointer(d *cc.Declarator) *pointsTo {
	if a.pointers[d] == nil {
		a.pointers[d] = &pointsTo{pointee: shapeOf(d.Type(), noExtent).Inner.Innermost()}
	}
	return a.pointers[d]
}

// variable returns the pointer variable that an lvalue is, or nil.
func (a *activation) variable(n cc.ExpressionNode) *pointsTo {
	if d := a.named(n); isPointerVariable(d) {
		return a.pointer(d)
	}
	if follows, ok := unwrap(n).(*cc.UnaryExpression); ok && follows.Case == cc.UnaryExpressionDeref {
		return a.referenced(follows.CastExpression)
	}
	return nil
}

// referenced returns the pointer variable that an expression is the address of, or nil.
func (a *activation) referenced(n cc.ExpressionNode) *pointsTo {
	if address, ok := unwrap(n).(*cc.UnaryExpression); ok && address.Case == cc.UnaryExpressionAddrof && a.named(address.CastExpression) != nil {
		return a.variable(address.CastExpression)
	}
	return a.references[a.named(n)]
}

// wholeOf returns the variable or literal that an lvalue is, or is a field of, and otherwise nil.
func (a *activation) wholeOf(n cc.ExpressionNode) cc.Node {
	if part, ok := unwrap(n).(*cc.PostfixExpression); ok && part.Case == cc.PostfixExpressionSelect {
		return a.wholeOf(part.PostfixExpression)
	} else if ok && part.Case == cc.PostfixExpressionComplit {
		return part
	}
	if d := a.named(n); d != nil && !isPointerVariable(d) {
		return d
	}
	return nil
}

func (a *activation) visit(n cc.Node) {
	switch n := n.(type) {
	case *cc.Declaration:
		for _, declared := range declarators(n) {
			if isPointerVariable(declared.Declarator) && declared.Initializer != nil {
				for _, leaf := range leafInitializers(declared.Initializer) {
					a.include(a.pointer(declared.Declarator), a.value(leaf.AssignmentExpression))
				}
			}
		}
	case *cc.AssignmentExpression:
		if pointer := a.change(n.UnaryExpression); pointer != nil && n.Case == cc.AssignmentExpressionAssign {
			a.include(pointer, a.value(n.AssignmentExpression))
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionInc || n.Case == cc.UnaryExpressionDec {
			a.change(n.UnaryExpression)
		} else if n.Case == cc.UnaryExpressionAddrof && a.wholeOf(n.CastExpression) != nil {
			a.inMemory[a.wholeOf(n.CastExpression)] = true
		}
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionInc || n.Case == cc.PostfixExpressionDec {
			a.change(n.PostfixExpression)
		} else if callee := a.definition(calleeName(n)); callee != nil {
			a.call(n, callee)
		}
		for _, direct := range a.alternatives(n) {
			a.visit(direct.call)
		}
	case *cc.JumpStatement:
		if n.Case == cc.JumpStatementReturn && n.ExpressionList != nil && a.result != nil {
			a.include(a.result, a.value(n.ExpressionList))
		}
	}
}

// change notes that an lvalue is assigned. It returns the pointer variable that this is, or nil.
func (a *activation) change(n cc.ExpressionNode) *pointsTo {
	if whole := a.wholeOf(n); whole != nil {
		a.assigned[whole] = true
	}
	pointer := a.variable(n)
	if pointer != nil {
		pointer.isMoved = true
	}
	return pointer
}

func (s *storage) include(pointer *pointsTo, from place) {
	all := eitherOf(pointer.place(), viewedAs(from, pointer.pointee))
	s.grew = s.grew || len(all.targets) > len(pointer.targets) || all.view.grain() != pointer.unit
	pointer.targets, pointer.unit = all.targets, all.view.grain()
}

func union(targets, more []target) []target {
	for _, g := range more {
		if !slices.Contains(targets, g) {
			targets = append(slices.Clip(targets), g)
		}
	}
	return targets
}

// nowhere is what an expression that will be refused points to. A void shape also marks a null pointer and a new allocation, which take any type.
var nowhere = place{shape: voidShape}

func viewedAs(p place, pointee *shape.Shape) place {
	switch {
	case pointee.Kind == shape.Void:
		return p
	case p.view != nil || p.shape.Kind != shape.Void && !p.shape.Alike(pointee) && hasObject(p.targets):
		return p.viewing(pointee, position{{ir.Int(0), p.unit()}})
	}
	return place{shape: pointee, targets: p.targets}
}

func (p *pointsTo) place() place {
	return place{shape: p.pointee, targets: p.targets}.atUnits(ir.Int(0), p.unit)
}

// value returns what an expression points into where a pointer is wanted. The only number that can stand there is null.
func (a *activation) value(n cc.ExpressionNode) place {
	if cc.IsArithmeticType(unwrap(n).Type()) && calleeName(asPostfix(n)) == "" {
		return wholeOf(nil, voidShape)
	}
	return a.object(n)
}

// asPostfix returns an empty node for an expression of another kind.
func asPostfix(n cc.ExpressionNode) *cc.PostfixExpression {
	if postfix, ok := unwrap(n).(*cc.PostfixExpression); ok {
		return postfix
	}
	return &cc.PostfixExpression{}
}

// object returns what an lvalue lies in, or a pointer points into. Subscripts, * and & change neither.
func (a *activation) object(n cc.ExpressionNode) place {
	if pointer := a.variable(n); pointer != nil {
		isLater := func(g target) bool { return a.caller == nil && isAllocation(g) && a.indexOf(g.root) > a.indexOf(n) } // no allocation is in a loop
		p := pointer.place()
		p.targets = slices.DeleteFunc(slices.Clone(p.targets), isLater)
		return p
	}
	either := func(x, y cc.ExpressionNode) place {
		if cc.IsArithmeticType(x.Type()) {
			return a.object(y)
		}
		return a.object(x)
	}
	switch n := unwrap(n).(type) {
	case *cc.ExpressionList:
		for n.ExpressionList != nil {
			n = n.ExpressionList
		}
		return a.value(n.AssignmentExpression)
	case *cc.AssignmentExpression:
		if pointer := a.variable(n.UnaryExpression); pointer != nil && n.Case == cc.AssignmentExpressionAssign {
			return viewedAs(a.value(n.AssignmentExpression), pointer.pointee)
		} else if pointer != nil {
			return pointer.place()
		}
		return a.object(n.AssignmentExpression)
	case *cc.ConditionalExpression:
		x, y := a.value(cmp.Or(n.ExpressionList, n.LogicalOrExpression)), a.value(n.ConditionalExpression)
		if x.shape.Kind == shape.Void {
			x.shape = y.shape
		}
		return eitherOf(x, viewedAs(y, x.shape))
	case *cc.AdditiveExpression:
		return either(n.AdditiveExpression, n.MultiplicativeExpression)
	case *cc.CastExpression:
		if to := shapeOf(n.TypeName.Type(), noExtent); to.Kind == shape.Pointer {
			return viewedAs(a.value(n.CastExpression), to.Inner.Innermost())
		}
		return a.object(n.CastExpression)
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionInc || n.Case == cc.UnaryExpressionDec {
			return a.object(n.UnaryExpression)
		}
		return a.object(n.CastExpression)
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionIndex {
			return either(n.PostfixExpression, n.ExpressionList)
		}
		return a.postfix(n)
	case *cc.PrimaryExpression:
		return a.primary(n)
	}
	return nowhere
}

func (a *activation) postfix(n *cc.PostfixExpression) place {
	switch name, args := strings.TrimPrefix(calleeName(n), "__builtin_"), arguments(n); {
	case n.Case == cc.PostfixExpressionSelect || n.Case == cc.PostfixExpressionPSelect:
		whole := a.object(n.PostfixExpression)
		if m, ok := whole.shape.Member(n.Token2.SrcStr()); ok {
			whole = whole.overlay(m)
			return whole.viewing(whole.shape.Innermost(), whole.view)
		}
	case n.Case == cc.PostfixExpressionComplit:
		return wholeOf(n, shapeOf(n.Type().Undecay(), noExtent).Innermost())
	case n.Case != cc.PostfixExpressionCall:
		return a.object(n.PostfixExpression)
	case a.isIndirect(n):
		all := nowhere
		for _, direct := range a.alternatives(n) {
			result := a.postfix(direct.call)
			all.shape, all.targets = result.shape, union(all.targets, result.targets)
		}
		return all
	case a.expanded[n] != nil && a.expanded[n].result != nil:
		return a.expanded[n].result.place()
	case a.definition(name) != nil || len(args) == 0:
	case isAllocator(name):
		return wholeOf(n, voidShape)
	case isMemoryFunction(name):
		return a.value(withoutByteCast(args[0]))
	case name == "assume_aligned":
		return a.value(args[0])
	case calleeName(n) == "__builtin_choose_expr":
		return a.value(a.chosen(n))
	}
	return nowhere
}

func (a *activation) primary(n *cc.PrimaryExpression) place {
	switch d := a.named(n); {
	case d != nil:
		return wholeOf(d, shapeOf(d.Type(), noExtent).Innermost())
	case n.Case == cc.PrimaryExpressionString:
		return wholeOf(n, shapeOf(n.Type().Undecay(), noExtent).Innermost())
	case n.Case == cc.PrimaryExpressionGeneric && n.GenericSelection.Associated() != nil:
		return a.value(n.GenericSelection.Associated().AssignmentExpression)
	case n.Case == cc.PrimaryExpressionStmt:
		if last := lastExpression(n.CompoundStatement); last != nil {
			return a.value(last)
		}
	}
	return nowhere
}

// call gives a call an activation if the translator may want to expand it and can, and passes the arguments on to that.
func (a *activation) call(n *cc.PostfixExpression, function *cc.FunctionDefinition) {
	params, args := parameters(signatureOf(function)), arguments(n)
	if len(params) != len(args) {
		return
	}
	if a.expanded[n] == nil {
		isNeeded, isUseful := shapeOf(signatureOf(function).Result(), noExtent).Kind == shape.Pointer || a.isSupplied(function), false
		for i, arg := range args {
			if params[i].Type().Decay().Kind() == cc.Ptr && !isFunctionPointer(params[i].Type()) {
				p := a.value(arg)
				param, _ := parameterShape(params[i], noExtent)
				isNeeded = isNeeded || a.referenced(arg) != nil || isAmbiguous(p.targets) || needsView(p, param.Inner)
				isUseful = isUseful || slices.ContainsFunc(p.targets, mayBeComputed)
			}
		}
		if !isNeeded && (!isUseful || needsOwnFrame(function)) {
			return
		}
		if obstacle, _ := a.obstacle(n); obstacle != "" || a.skipped[calleeName(n)] != nil {
			return
		}
		a.expanded[n] = a.activate(a, function)
	}
	callee := a.expanded[n]
	for i, p := range params {
		if pointer := a.referenced(args[i]); pointer != nil {
			callee.references[p.Declarator] = pointer
		} else if isPointerVariable(p.Declarator) {
			a.include(callee.pointer(p.Declarator), a.value(args[i]))
		}
	}
}

// isAmbiguous reports whether a pointer is more than a call in the IR can pass: it may be null, or in several objects.
func isAmbiguous(targets []target) bool {
	return len(targets) > 1 || slices.Contains(targets, target{})
}

// mayBeComputed reports whether only the run may know the length of a target.
func mayBeComputed(g target) bool {
	if d, ok := g.root.(*cc.Declarator); ok {
		array, isArray := d.Type().(*cc.ArrayType)
		return isArray && !d.IsParam() && array.IsVLA()
	}
	return isAllocation(g)
}

func isAllocation(g target) bool {
	call, ok := g.root.(*cc.PostfixExpression)
	return ok && call.Case == cc.PostfixExpressionCall
}

// needsOwnFrame reports whether a function allocates, or has a guard, which speaks of its own parameters.
func needsOwnFrame(function *cc.FunctionDefinition) bool {
	return slices.ContainsFunc(descendants[*cc.PostfixExpression](function), func(n *cc.PostfixExpression) bool {
		return isAllocator(strings.TrimPrefix(calleeName(n), "__builtin_")) || calleeName(n) == ir.GuardFunction
	})
}

// obstacle returns why a copy of the callee's body cannot stand for a call, and what to do then. It returns "" if one can.
func (a *activation) obstacle(n *cc.PostfixExpression) (obstacle, hint string) {
	function := a.definition(calleeName(n))
	for running := a; running != nil && function != nil; running = running.caller {
		if running.function == function {
			return "in a recursion", "use indices, or make one call for each array"
		}
	}
	switch {
	case function == nil:
		return "to another file", "define " + calleeName(n) + " in this file, or use indices"
	case len(a.activations) > mostExpansions || a.function == nil:
		return "so many times in one function", "use indices"
	case slices.ContainsFunc(descendants[*cc.Declarator](function.CompoundStatement), func(d *cc.Declarator) bool { return d.IsStatic() && !d.IsConst() }):
		return "to a function with a static variable", "make the variable a global"
	}
	return "", ""
}

// String lists the variables that need an address and the pointers' targets, with each expansion indented below its caller.
func (a *activation) String() string {
	var lines []string
	inOrder := func(x, y cc.Node) int { return a.indexOf(x) - a.indexOf(y) }
	for _, n := range slices.SortedFunc(maps.Keys(a.inMemory), inOrder) {
		if a.caller == nil {
			lines = append(lines, a.nameOf(target{root: n})+" is in memory")
		}
	}
	describe := func(name string, p *pointsTo) {
		var names []string
		for _, g := range p.targets {
			names = append(names, a.nameOf(g))
		}
		if p.isMoved {
			name += " (moved)"
		}
		lines = append(lines, fmt.Sprintf("%s -> {%s}", name, strings.Join(names, ", ")))
	}
	for _, d := range slices.SortedFunc(maps.Keys(a.pointers), func(x, y *cc.Declarator) int { return inOrder(x, y) }) {
		describe(d.Name(), a.pointers[d])
	}
	if a.result != nil {
		describe(resultName, a.result)
	}
	for _, n := range slices.SortedFunc(maps.Keys(a.expanded), func(x, y *cc.PostfixExpression) int { return inOrder(x, y) }) {
		lines = append(lines, a.expanded[n].String())
	}
	return strings.Join(append([]string{a.function.Declarator.Name() + ":"}, strings.Split(strings.Join(lines, "\n"), "\n")...), "\n  ")
}

func (u *Unit) nameOf(g target) string {
	switch root := g.root.(type) {
	case nil:
		return "null"
	case *cc.Declarator:
		return strings.TrimSuffix(fieldpath.Path{root.Name(), g.fields}.String(), ".")
	}
	return strings.TrimSuffix(fmt.Sprintf("line%d.%s", u.position(g.root).Line, g.fields), ".")
}
