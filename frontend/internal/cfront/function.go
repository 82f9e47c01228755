// This file translates a function: its parameters, its result, and the state in which its body is translated.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
)

// resultName is the name of a function's result in the IR and in data files.
const resultName = "return"

// translator turns one function's syntax into statements, following the plan of its storage.
// Side effects become statements, and what is left of an expression is pure.
type translator struct {
	*module
	*memory
	frame
	scope *cc.Scope // of the innermost block

	arguments         map[*cc.Declarator]*ir.Var         // scalar parameters as they were on entry
	constantArguments map[ir.Expr]ir.Expr                // for some of those
	steady            map[*cc.Declarator]*cc.Initializer // variables that stand for their initialiser
	steadyValues      map[*cc.Declarator]*ir.Const       // of those, or nil
	evaluated         map[cc.ExpressionNode]value        // the arguments that several calls share
	keepsVariables    bool                               // even the steady ones
	extentOf          extentKind
	outlines          []outline
	depth             *ir.Var // of the call, in an outline
	inLoop            bool    // of any kind, which may be a caller's
}

// frame is what names and jumps mean in one activation.
type frame struct {
	plan       *activation
	result     place
	breakTo    *ir.Label
	returnTo   *ir.Label                     // set in an expansion
	restartTo  *ir.Label                     // the loop that a continue means
	labels     map[*cc.Statement]*ir.Label   // by the statement that they stand before
	lengths    map[cc.ExpressionNode]ir.Expr // those of types, as fixLengths has kept them
	pragmas    []pragma
	claims     *loopClaims // of the innermost loop
	nextClaims []claim     // of the loop that follows
}

// extentKind says whose length is being translated, if any's.
type extentKind uint8

const (
	noExtentKind extentKind = iota
	parameterExtent
	localExtent
)

func (m *module) newTranslator(plan *activation) *translator {
	t := &translator{
		module: m, arguments: map[*cc.Declarator]*ir.Var{}, steady: map[*cc.Declarator]*cc.Initializer{}, steadyValues: map[*cc.Declarator]*ir.Const{},
		memory: &memory{
			f: &ir.Func{}, names: ir.Names{}, storage: plan.storage, locals: map[cc.Node]*object{}, allocations: map[cc.Node]allocation{},
			packed: map[ir.Expr]halves{}, flags: map[cc.Node]*ir.Var{}, padding: map[cc.Node]*lostPadding{}, frames: map[*recursion]int{},
		},
	}
	t.declare, t.evaluated = t.newObjectFor, map[cc.ExpressionNode]value{}
	t.constantArguments = map[ir.Expr]ir.Expr{}
	t.enter(plan)
	return t
}

// outsideFunctions returns a translator for constant expressions and static initialisers.
func (m *module) outsideFunctions() *translator {
	return m.newTranslator(newStorage().activate(nil, request{in: m}))
}

// enter starts the frame of an activation.
func (t *translator) enter(plan *activation) {
	t.module, t.frame = plan.module, frame{plan: plan, labels: map[*cc.Statement]*ir.Label{}, lengths: map[cc.ExpressionNode]ir.Expr{}}
	if plan.function != nil {
		t.pragmas = t.pragmasIn(plan.function.CompoundStatement)
	}
	for name := range plan.params {
		t.names.Reserve(name)
	}
}

// translateFunction returns a function, and then those that are outlined from it.
func (m *module) translateFunction(definition *cc.FunctionDefinition, isKernel bool) (funcs []*ir.Func, err error) {
	if body := m.skipped[definition.Declarator.Name()]; body != nil {
		return nil, body.fault
	}
	defer func() {
		if cause := recover(); cause != nil {
			if _, isShared := cause.(sharedStatic); !isShared {
				panic(cause)
			}
			err = cause.(sharedStatic)
		}
	}()
	err = m.guard(func() {
		t := m.newTranslator(m.planStorage(definition, isKernel))
		t.isKernel = isKernel
		t.function(definition)
		if t.unbound != nil {
			panic(t.unbound)
		}
		funcs = append([]*ir.Func{t.f}, t.lift()...)
	})
	return funcs, err
}

func (t *translator) function(definition *cc.FunctionDefinition) {
	d, signature := definition.Declarator, signatureOf(definition)
	if signature.IsVariadic() && t.isKernel {
		refuseWithHint(d, "a kernel with a variable number of arguments", "its data would have no types; call it from a function with fixed parameters, and make that the kernel")
	}
	t.pos = t.position(d.NameTok())
	t.f = &ir.Func{Name: d.Name(), Pos: t.pos, Static: isInternal(d)}
	t.callsItself = mentions(definition.CompoundStatement, d.Name())
	for _, p := range parameters(signature) {
		if !t.isKernel || !t.isIgnored(p, definition) {
			t.parameter(p, definition)
		}
	}
	t.declareInputs()
	prologue := t.block
	t.block = nil
	t.result, t.f.Results = t.resultPlace(d, t.plan, resultName)
	t.body()
	t.declareFlags()
	t.checkPadding()
	t.nameTargets()
	t.f.Body = slices.Concat(t.onEntry, withoutUnusedCopies(prologue, t.block), t.block)
}

// resultPlace returns variables that hold the result of an activation.
func (t *translator) resultPlace(at cc.Node, plan *activation, name string) (place, []*ir.Var) {
	result := plan.result()
	return t.variablesFor(at, result.targets[0].root, name, result.shape)
}

func mentions(root cc.Node, name string) bool {
	return slices.ContainsFunc(descendants[*cc.PrimaryExpression](root), func(n *cc.PrimaryExpression) bool {
		return n.Case == cc.PrimaryExpressionIdent && n.Token.SrcStr() == name
	})
}

// isIgnored reports whether a parameter is never used, and is main's pointer to a pointer or has a type that memory cannot hold.
func (t *translator) isIgnored(p *cc.Parameter, definition *cc.FunctionDefinition) bool {
	s, _ := parameterShape(p, noExtent)
	if s.Kind == shape.Pointer {
		s = s.Inner
	}
	isArgv := definition.Declarator.Name() == "main" && s.Innermost().Kind == shape.Pointer
	return !mentions(definition, p.Name()) && (isArgv || t.guard(func() { checkStorable(p.Declarator, s.Innermost()) }) != nil)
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

func leafName(root string, leaf shape.Leaf) string {
	return fieldpath.Path{root}.Join(leaf.Fields...).String()
}

// incoming declares the parameters that hold an object.
func (t *translator) incoming(root cc.Node, name string, s *shape.Shape, isRestrict bool) *object {
	checkStorable(root, s)
	o, leaves := t.storage.newObject(root, s)
	for _, leaf := range leaves {
		if len(leaf.Dims) == 0 {
			v := &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem, Overlays: leaf.Overlays()}
			o.vars[leaf.Fields.String()], t.f.Params = v, append(t.f.Params, ir.Param{Var: v})
			continue
		}
		a := &ir.Array{Name: leafName(name, leaf), Elem: leaf.Elem, Dims: leaf.Dims, Members: leaf.Members, Overlays: leaf.Overlays(), Storage: ir.Parameter, Restrict: isRestrict}
		o.arrays[leaf.Fields.String()], t.f.Params = a, append(t.f.Params, ir.Param{Array: a})
	}
	return o
}

func (t *translator) parameter(p *cc.Parameter, function *cc.FunctionDefinition) {
	d := p.Declarator
	s, length := parameterShape(p, t.extent(parameterExtent))
	first, isOnlyCalledFromC := len(t.f.Params), t.isKernel && !t.callsItself
	if s.Kind == shape.Pointer {
		if t.isKernel && length == nil && pointsToOneTable(d, s, function.CompoundStatement) {
			length = ir.Int(1)
		}
		t.locals[d] = t.incoming(d, p.Name(), shape.ArrayOf(t.storage.itemShape(d, s.Inner), length), isRestrict(d))
		if isOnlyCalledFromC && len(t.f.Params) == first {
			t.addUnusedPointers(first, p.Name(), t.locals[d].shape, t.locals[d])
		}
		t.pointerParameter(d, s)
		return
	}
	incoming := t.incoming(d, p.Name(), s, true)
	if isOnlyCalledFromC {
		t.addUnusedPointers(first, p.Name(), s, incoming)
	}
	if t.locals[d] = incoming; s.Kind == shape.Scalar {
		t.arguments[d] = incoming.vars[""]
	}
	isInLength := mentions(function.Declarator, d.Name()) || function.DeclarationList != nil && mentions(function.DeclarationList, d.Name())
	if len(incoming.arrays) > 0 || t.plan.inMemory[d] || t.plan.assigned[d] && isInLength { // a length goes on reading the value from the entry
		t.locals[d] = t.newLocal(d, p.Name(), s)
		t.copyObject(t.asWords(t.locals[d]), t.asWords(incoming))
	}
}

// addUnusedPointers completes the parameters, from the first on, of one of the kernel's that C could not declare again from fewer:
// a struct that it takes by value, since variables have no places, or a pointer to nothing but unused pointers.
func (t *translator) addUnusedPointers(first int, name string, s *shape.Shape, o *object) {
	for _, leaf := range s.Leaves() {
		switch fields := leaf.Fields.String(); {
		case o.vars[fields] != nil || o.arrays[fields] != nil:
		case len(leaf.Dims) == 0:
			t.f.Params = slices.Insert(t.f.Params, first, ir.Param{Var: &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}})
		default:
			a := &ir.Array{Name: leafName(name, leaf), Elem: leaf.Elem, Dims: leaf.Dims, Members: leaf.Members, Storage: ir.Parameter, Restrict: true}
			t.f.Params = slices.Insert(t.f.Params, first, ir.Param{Array: a})
		}
		first++
	}
}

// pointerParameter declares a pointer that starts at the first element of the incoming arrays.
func (t *translator) pointerParameter(d *cc.Declarator, s *shape.Shape) {
	root := t.plan.rootOf(d)
	t.locals[root] = t.newLocal(root, d.Name(), s)
	if c := t.locals[root].cells[""]; c.isSplit && !c.isMoved && c.tag == nil {
		c.offset = nil
		return
	}
	t.setPointer(d, wholeOf(root, s), wholeOf(d, t.locals[d].shape.Inner).flattened())
}

// pointsToOneTable reports whether a pointer is to a struct that holds an array, and is only ever followed by ->.
// Were its length left open, a pointer that ran off the end of that array would make it grow, and not be caught.
func pointsToOneTable(d *cc.Declarator, s *shape.Shape, body cc.Node) bool {
	if s.Inner.Kind != shape.Struct || !holdsArrays(s.Inner) {
		return false
	}
	return isOnlyFollowed(d, body, false)
}
