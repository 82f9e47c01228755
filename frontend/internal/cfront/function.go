package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
)

// resultName is the name of a function's result in the IR and in data files.
const resultName = "return"

// findings are facts about a whole function that show only part of the way through it.
// The function is translated again until a pass adds none.
type findings struct {
	targets  map[cc.Node][]target // what each pointer variable may point into
	moved    map[cc.Node]bool     // pointer parameters that are assigned
	inMemory map[cc.Node]bool     // variables whose address is taken
	copied   map[cc.Node]bool     // parameters that are both assigned and part of an extent
	tags     []target
	grew     bool
}

func (f *findings) mark(set *map[cc.Node]bool, n cc.Node) {
	if *set == nil {
		*set = map[cc.Node]bool{}
	}
	f.grew = f.grew || !(*set)[n]
	(*set)[n] = true
}

// translator makes one pass over one function.
type translator struct {
	*module
	*findings
	frame
	f     *ir.Func
	block ir.Block // the statements made so far in the innermost block
	pos   diag.Pos
	scope *cc.Scope // of the innermost block

	locals       map[cc.Node]*object
	arguments    map[*cc.Declarator]*ir.Var         // scalar parameters as they were on entry
	inExtents    map[*ir.Var]*cc.Declarator         // the parameters, and their fields, that lengths read
	steady       map[*cc.Declarator]*cc.Initializer // variables that stand for their initialiser
	steadyValues map[*cc.Declarator]*ir.Const       // of those, or nil
	allocations  map[cc.Node]allocation
	names        ir.Names // of arrays
	extentOf     extentKind
	unbound      *diag.Error // the first use of a pointer that nothing has assigned so far

	continueTo  *ir.Label // of the innermost loop, which may be a caller's
	expansions  int
	callsItself bool
}

type extentKind uint8

const (
	noExtentKind extentKind = iota
	parameterExtent
	localExtent
)

func (m *module) newTranslator(known *findings) *translator {
	return &translator{
		module: m, findings: known, frame: newFrame(), f: &ir.Func{}, names: ir.Names{},
		locals:    map[cc.Node]*object{},
		arguments: map[*cc.Declarator]*ir.Var{}, inExtents: map[*ir.Var]*cc.Declarator{},
		steady: map[*cc.Declarator]*cc.Initializer{}, steadyValues: map[*cc.Declarator]*ir.Const{},
		allocations: map[cc.Node]allocation{},
	}
}

func (m *module) translateFunction(definition *cc.FunctionDefinition, isKernel bool) (*ir.Func, error) {
	if body := m.skipped[definition.Declarator.Name()]; body != nil {
		return nil, body.fault
	}
	known := &findings{targets: map[cc.Node][]target{}}
	for {
		known.grew = false
		t := m.newTranslator(known)
		t.isKernel = isKernel
		err := m.guard(func() { t.function(definition) })
		switch {
		case known.grew:
		case err != nil:
			return nil, err
		case t.unbound != nil:
			return nil, m.explain(t.unbound)
		default:
			return t.f, nil
		}
	}
}

func (t *translator) function(definition *cc.FunctionDefinition) {
	d := definition.Declarator
	signature, ok := d.Type().(*cc.FunctionType)
	if !ok || signature.IsVariadic() {
		refuse(d, "a function with a variable number of arguments")
	}
	t.pos = t.position(d.NameTok())
	t.f = &ir.Func{Name: d.Name(), Pos: t.pos, Static: isInternal(d)}
	t.declareParameters(definition)
	t.callsItself = mentions(definition.CompoundStatement, d.Name())
	for _, p := range parameters(signature) {
		if !t.isKernel || !t.isIgnored(p, definition) {
			t.parameter(p, definition.CompoundStatement)
		}
	}
	prologue := t.block
	t.block = nil
	t.result, t.f.Results = t.resultPlace(d, resultName, shapeOf(signature.Result(), noExtent))
	t.compound(definition.CompoundStatement, nil)
	t.f.Body = append(withoutUnusedCopies(prologue, t.block), t.block...)
	for _, assigned := range t.f.Body.Assigned() {
		if param := t.inExtents[assigned]; param != nil {
			t.mark(&t.copied, param)
		}
	}
}

func mentions(root cc.Node, name string) bool {
	return slices.ContainsFunc(descendants[*cc.PrimaryExpression](root), func(n *cc.PrimaryExpression) bool {
		return n.Case == cc.PrimaryExpressionIdent && n.Token.SrcStr() == name
	})
}

// isIgnored reports whether a parameter is never used and has a type that memory cannot hold, as argv often does.
func (t *translator) isIgnored(p *cc.Parameter, definition *cc.FunctionDefinition) bool {
	s, _ := parameterShape(p, noExtent)
	if s.Kind == shape.Pointer {
		s = s.Inner
	}
	return !mentions(definition, p.Name()) && t.guard(func() { checkStorable(p.Declarator, s.Innermost()) }) != nil
}

// withoutUnusedCopies drops the copies of those fields of parameters that the body does not use, which would count as reads.
func withoutUnusedCopies(prologue, body ir.Block) ir.Block {
	arrays, read := body.Arrays(), map[ir.Expr]bool{}
	body.Inspect(func(e ir.Expr) { read[e] = true })
	var kept ir.Block
	for i, s := range slices.Backward(prologue) {
		isUsed := true
		if assign, ok := s.(*ir.Assign); ok {
			isUsed = read[assign.Var]
		}
		for store := range ir.Find[*ir.Store](prologue[i : i+1]) {
			isUsed = slices.Contains(arrays, store.Array)
		}
		if isUsed {
			prologue[i : i+1].Inspect(func(e ir.Expr) { read[e] = true })
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

// declareParameters starts a frame with the names of its parameters and the pragmas of its body.
func (t *translator) declareParameters(definition *cc.FunctionDefinition) {
	d := definition.Declarator
	t.pragmas = t.pragmasIn(definition.CompoundStatement)
	for _, p := range parameters(d.Type().(*cc.FunctionType)) {
		if p.Declarator == nil || p.Name() == "" {
			refuse(d, "a parameter without a name")
		}
		t.params[p.Name()] = p.Declarator
		t.names.Reserve(p.Name())
	}
}

// resultPlace returns variables that hold a function's result.
func (t *translator) resultPlace(at cc.Node, name string, s *shape.Shape) (place, []*ir.Var) {
	switch s.Kind {
	case shape.Pointer:
		refuseWithHint(at, "a kernel that returns a pointer", "return an index")
	case shape.Unsupported:
		refuseShape(at, s)
	}
	o := newObject(s)
	var vars []*ir.Var
	for _, leaf := range s.Leaves() {
		if len(leaf.Dims) > 0 {
			refuseWithHint(at, "returning a struct that holds an array", "pass a pointer to the result")
		}
		v := &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}
		o.vars[leaf.Fields.String()], vars = v, append(vars, v)
	}
	key := &cc.Token{}
	t.locals[key] = o
	return wholeOf(key, s), vars
}

func leafName(root string, leaf shape.Leaf) string {
	return fieldpath.Path{root}.Join(leaf.Fields...).String()
}

func (t *translator) parameter(p *cc.Parameter, body cc.Node) {
	d := p.Declarator
	s, length := parameterShape(p, t.extent(parameterExtent))
	incoming := newObject(s)
	if s.Kind == shape.Pointer {
		if t.isKernel && length == nil && pointsToOneTable(d, s, body) {
			length = ir.Int(1)
		}
		incoming.shape = shape.ArrayOf(s.Inner, length)
	}
	checkStorable(d, incoming.shape)
	hasArrays := false
	for _, leaf := range incoming.shape.Leaves() {
		name := leafName(p.Name(), leaf)
		if len(leaf.Dims) == 0 {
			v := &ir.Var{Name: name, Elem: leaf.Elem}
			incoming.vars[leaf.Fields.String()], t.f.Params = v, append(t.f.Params, ir.Param{Var: v})
			continue
		}
		a := &ir.Array{Name: name, Elem: leaf.Elem, Dims: leaf.Dims, Storage: ir.Parameter, Restrict: s.Kind != shape.Pointer || isRestrict(d)}
		incoming.arrays[leaf.Fields.String()], t.f.Params, hasArrays = a, append(t.f.Params, ir.Param{Array: a}), true
	}
	if s.Kind == shape.Scalar {
		t.arguments[d] = incoming.vars[""]
	}
	switch {
	case s.Kind == shape.Pointer:
		t.pointerParameter(d, s, incoming)
	case hasArrays || t.inMemory[d] || t.copied[d]:
		key := &cc.Token{}
		t.locals[key] = incoming
		t.locals[d] = t.newLocal(d, p.Name(), s)
		t.copyObject(wholeOf(d, s), wholeOf(key, s))
	default:
		t.locals[d] = incoming
	}
}

// pointsToOneTable reports whether a pointer is to a struct that holds an array, and is only ever followed by ->.
// Were its length left open, a pointer that ran off the end of that array would make it grow, and not be caught.
func pointsToOneTable(d *cc.Declarator, s *shape.Shape, body cc.Node) bool {
	if s.Inner.Kind != shape.Struct || !slices.ContainsFunc(s.Inner.Leaves(), func(l shape.Leaf) bool { return len(l.Dims) > 0 }) {
		return false
	}
	followed := map[cc.Node]bool{}
	for _, n := range descendants[*cc.PostfixExpression](body) {
		if n.Case == cc.PostfixExpressionPSelect {
			followed[unwrap(n.PostfixExpression)] = true
		}
	}
	return !slices.ContainsFunc(descendants[*cc.PrimaryExpression](body), func(n *cc.PrimaryExpression) bool {
		return n.Case == cc.PrimaryExpressionIdent && n.Token.SrcStr() == d.Name() && !followed[n]
	})
}

func (t *translator) emit(s ir.Stmt) { t.block = append(t.block, s) }

func (t *translator) at() ir.At { return ir.At{Pos: t.pos} }

// collect returns the statements that a step emits, which do not join the current block.
func (t *translator) collect(step func()) ir.Block {
	defer func(outer ir.Block, pos diag.Pos) { t.block, t.pos = outer, pos }(t.block, t.pos)
	t.block = nil
	step()
	return t.block
}

func (t *translator) assign(v *ir.Var, e ir.Expr) { t.emit(&ir.Assign{At: t.at(), Var: v, Value: e}) }

// freeze returns an expression that keeps e's present value, whatever statements follow.
func (t *translator) freeze(e ir.Expr) ir.Expr {
	if _, constant := e.(*ir.Const); constant || e == nil {
		return e
	}
	temporary := ir.NewVar("t", e.Type())
	t.assign(temporary, e)
	return temporary
}
