// A call in the IR names one array for each pointer, and returns only numbers. A call that needs more is
// expanded in place: the callee's pointers become the caller's, which may point into several objects.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostExpansions bounds the copies of callees in one function, which can grow exponentially.
const mostExpansions = 1000

// frame is what names and jumps mean in one function's body.
type frame struct {
	isKernel   bool
	pointers   map[cc.Node]*pointerVar
	params     map[string]*cc.Declarator
	result     place
	breakTo    *ir.Label
	ahead      map[string]*ir.Label // the labels that a goto here can reach
	pragmas    []pragma
	sites      []*cc.PostfixExpression  // the calls that are being expanded, outermost first
	returnTo   *ir.Label                // set in an expansion
	references map[*cc.Declarator]place // the pointer variable whose address a parameter holds
}

func newFrame() frame {
	return frame{
		pointers: map[cc.Node]*pointerVar{}, params: map[string]*cc.Declarator{},
		ahead: map[string]*ir.Label{}, references: map[*cc.Declarator]place{},
	}
}

// expandedKey keeps apart what a callee's pointer may point into at each of its calls.
type expandedKey struct {
	cc.Node
	site *cc.PostfixExpression
}

func (t *translator) newPointer(key cc.Node, name string) *pointerVar {
	if len(t.sites) > 0 {
		key = expandedKey{key, t.sites[len(t.sites)-1]}
	}
	return &pointerVar{key, ir.NewVar(name+"_offset", opgraph.I32), ir.NewVar(name+"_target", opgraph.I32)}
}

func isPointerToPointer(s *shape.Shape) bool {
	return s.Kind == shape.Pointer && s.Inner.Kind == shape.Pointer
}

// referenced returns the pointer variable that an expression is the address of.
func (t *translator) referenced(n cc.ExpressionNode) (place, bool) {
	switch n := unwrap(n).(type) {
	case *cc.PrimaryExpression:
		if d := declaratorOf(n); d != nil {
			p, ok := t.references[t.canonical(d)]
			return p, ok
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionAddrof {
			if name, ok := unwrap(n.CastExpression).(*cc.PrimaryExpression); ok {
				p, _ := t.tryPlace(name)
				return p, p.variable != nil
			}
		}
	}
	return place{}, false
}

// argumentValue returns an argument's value. That of a pointer's address has the pointer variable as its place.
func (t *translator) argumentValue(n cc.ExpressionNode, param *shape.Shape) value {
	if isPointerToPointer(param) {
		if p, ok := t.referenced(n); ok {
			return pointerTo(p)
		}
	}
	v := t.value(n)
	if param.Kind != shape.Pointer || v.shape.Kind != shape.Pointer {
		v = t.cast(n, v, param)
	}
	return v
}

func needsExpansion(result *shape.Shape, args []value) bool {
	return result.Kind == shape.Pointer || slices.ContainsFunc(args, func(v value) bool {
		return v.shape.Kind == shape.Pointer && (v.place.variable != nil || len(v.place.targets) > 1 || slices.Contains(v.place.targets, target{}))
	})
}

// expandable returns a callee's definition, or refuses the call if a copy of the body would not mean the same.
func (t *translator) expandable(n *cc.PostfixExpression) *cc.FunctionDefinition {
	const construct = "a call that returns a pointer, or passes one that may be null or in several arrays, or passes a pointer's address,"
	name := calleeName(n)
	definition := t.definition(name)
	t.expansions++
	switch {
	case definition == nil:
		refuseWithHint(n, construct+" to another file", "define "+name+" in this file, or use indices")
	case t.skipped[name] != nil:
		panic(t.skipped[name].fault)
	case slices.ContainsFunc(t.sites, func(site *cc.PostfixExpression) bool { return calleeName(site) == name }):
		refuseWithHint(n, construct+" in a recursion", "use indices, or make one call for each array")
	case slices.ContainsFunc(descendants[*cc.Declarator](definition.CompoundStatement), func(d *cc.Declarator) bool { return d.IsStatic() && !d.IsConst() }):
		refuseWithHint(n, construct+" to a function with a static variable", "make the variable a global")
	case t.expansions > mostExpansions:
		refuseWithHint(n, construct+" so many times in one function", "use indices")
	}
	return definition
}

// expand translates a callee's body in place of a call.
func (t *translator) expand(n *cc.PostfixExpression, args []value) value {
	definition := t.expandable(n)
	signature := definition.Declarator.Type().(*cc.FunctionType)
	for i := range args {
		args[i] = t.freezeValue(args[i])
	}
	caller, pos := t.frame, t.pos
	defer func() { t.frame, t.pos = caller, pos }()
	t.frame = newFrame()
	t.sites, t.returnTo = append(slices.Clip(caller.sites), n), &ir.Label{Name: calleeName(n)}
	t.declareParameters(definition)
	for i, p := range parameters(signature) {
		t.bind(arguments(n)[i], p, args[i])
	}
	name := calleeName(n) + "_result"
	if s := shapeOf(signature.Result(), noExtent); s.Kind == shape.Pointer {
		checkStorable(n, s.Inner)
		t.result = place{shape: s, variable: t.newPointer(n, name)}
	} else {
		t.result, _ = t.resultPlace(n, name, s)
	}
	start := len(t.block)
	t.compound(definition.CompoundStatement, nil)
	t.closeScope(start, t.returnTo)
	if t.result.shape.Kind == shape.Void {
		return voidValue
	}
	return t.load(n, t.result)
}

// bind makes a parameter of an expanded callee a local that holds the argument.
func (t *translator) bind(at cc.Node, p *cc.Parameter, arg value) {
	d := p.Declarator
	s, _ := parameterShape(p, t.extent(parameterExtent))
	switch {
	case arg.place.variable != nil:
		if !arg.place.shape.Inner.Alike(s.Inner.Inner) {
			refuse(at, "converting "+describe(arg.shape)+" to "+describe(s))
		}
		t.references[d] = arg.place
		return
	case s.Kind == shape.Pointer:
		checkStorable(d, s.Inner)
		t.locals[pointeeKey{d}], t.pointers[d] = newObject(s.Inner), t.newPointer(d, p.Name())
	default:
		t.locals[d] = t.newLocal(d, p.Name(), s)
	}
	if s.Kind == shape.Scalar { // a copy that nothing assigns, for the lengths of later parameters
		t.arguments[d] = ir.NewVar(p.Name(), arg.expr.Type())
		t.assign(t.arguments[d], arg.expr)
	}
	t.store(at, t.variable(d, d), arg)
}
