package cfront

import (
	"cmp"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// object is the storage of one C variable or literal: an IR variable or array for each leaf, by its fields.
type object struct {
	shape  *shape.Shape
	vars   map[string]*ir.Var
	arrays map[string]*ir.Array
}

func newObject(s *shape.Shape) *object {
	return &object{s, map[string]*ir.Var{}, map[string]*ir.Array{}}
}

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

// canonical returns the one declarator that stands for all declarations of a variable.
func (t *translator) canonical(d *cc.Declarator) *cc.Declarator {
	switch {
	case d.IsParam() && t.params[d.Name()] != nil:
		return t.params[d.Name()]
	case isGlobal(d) && t.globals[d.Name()] != nil:
		return t.globals[d.Name()].Declarator
	}
	return d
}

func isGlobal(d *cc.Declarator) bool {
	return !d.IsParam() && (d.IsExtern() || d.LexicalScope() == nil || d.LexicalScope().Parent == nil)
}

// object returns the storage of a declarator or a literal, and makes it at the first use.
func (t *translator) object(root cc.Node) *object {
	if o := t.locals[root]; o != nil {
		return o
	}
	switch root := root.(type) {
	case *cc.Declarator:
		if isGlobal(root) {
			if t.globals[root.Name()] == nil {
				t.globals[root.Name()] = &cc.InitDeclarator{Declarator: root}
			}
			return t.global(root.Name())
		}
		t.locals[root] = t.newLocal(root, root.Name(), shapeOf(root.Type(), t.extent(localExtent)))
	case *cc.PostfixExpression:
		t.locals[root] = t.newLocal(root, "literal", shapeOf(root.Type().Undecay(), t.extent(localExtent)))
	case *cc.PrimaryExpression:
		text := stringBytes(root)
		a := &ir.Array{Name: t.names.Fresh("text"), Elem: ir.Elem{Scalar: opgraph.I8}, Dims: []ir.Dim{{Len: ir.Int(len(text))}}, ReadOnly: true, Init: text}
		t.f.Locals = append(t.f.Locals, a)
		t.locals[root] = newObject(shape.ArrayOf(shape.Of(opgraph.I8), a.Dims[0].Len))
		t.locals[root].arrays[""] = a
	}
	return t.locals[root]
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

func (t *translator) newLocal(root cc.Node, name string, s *shape.Shape) *object {
	checkStorable(root, s)
	d, _ := root.(*cc.Declarator)
	isStatic := d != nil && d.IsStatic()
	o, arrayName := newObject(s), t.names.Fresh(name)
	for _, leaf := range s.Leaves() {
		if len(leaf.Dims) == 0 && !isStatic && !t.inMemory[root] {
			o.vars[leaf.Fields.String()] = &ir.Var{Name: leafName(name, leaf), Elem: leaf.Elem}
			continue
		}
		for _, dim := range leaf.Dims {
			if dim.Len == nil || !t.isLaidOut(dim.Len) {
				refuseWithHint(root, "a local array of unknown length", "give it a length, or pass it in")
			}
		}
		a := &ir.Array{Name: leafName(arrayName, leaf), Elem: leaf.Elem, Dims: leaf.Dims, Automatic: !isStatic}
		o.arrays[leaf.Fields.String()], t.f.Locals = a, append(t.f.Locals, a)
	}
	return o
}

func (t *translator) global(name string) *object {
	if o := t.objects[name]; o != nil {
		return o
	}
	if fault := t.faultOf(name); fault != nil {
		panic(fault)
	}
	declared := t.globals[name]
	d := declared.Declarator
	o := newObject(shapeOf(d.Type(), noExtent))
	checkStorable(d, o.shape)
	var arrays []*ir.Array
	for _, leaf := range o.shape.Leaves() {
		a := &ir.Array{Name: leafName(name, leaf), Elem: leaf.Elem, Dims: leaf.Dims, Storage: ir.Global}
		if d.IsStatic() {
			a.Storage = ir.Static
		}
		o.arrays[leaf.Fields.String()], arrays = a, append(arrays, a)
	}
	if declared.Initializer != nil {
		func() {
			t.objects[name] = o // for an initialiser that names its own variable
			defer delete(t.objects, name)
			t.initializeStatic(o, declared.Initializer, d.IsConst())
		}()
	}
	t.objects[name], t.program.Globals = o, append(t.program.Globals, arrays...)
	return o
}

func (t *translator) declaration(n *cc.Declaration) {
	if n.Case == cc.DeclarationAuto && cc.IsArithmeticType(n.Declarator.Type()) {
		if d, s := n.Declarator, t.shapeOfOperand(n.Initializer.AssignmentExpression); s.Elem.Scalar != shapeOf(d.Type(), noExtent).Elem.Scalar {
			t.locals[d] = t.newLocal(d, d.Name(), s) // cc's types are not always gcc's
		}
	}
	for _, declared := range declarators(n) {
		d, init := declared.Declarator, declared.Initializer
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
		case target.variable != nil:
			t.store(init, target, t.value(leafInitializers(init)[0].AssignmentExpression))
		case d.IsStatic() || d.IsConst() && target.shape.Kind == shape.Array && t.isConstant(init):
			t.initializeStatic(t.object(d), init, d.IsConst())
		default:
			t.initialize(target, init)
		}
	}
}

// leafInitializers returns the expressions of an initialiser, in order. cc has worked out their byte offsets.
func leafInitializers(init *cc.Initializer) []*cc.Initializer {
	if init.Case == cc.InitializerExpr {
		return []*cc.Initializer{init}
	}
	return listInitializers(init.InitializerList)
}

// listInitializers leaves out those that a later list or string overrides, since that makes the whole of its part anew.
func listInitializers(list *cc.InitializerList) []*cc.Initializer {
	type part struct {
		start, end int64
		leaves     int // before it
	}
	var leaves []*cc.Initializer
	var overriding []part
	reached := int64(-1)
	for pending := []*cc.InitializerList{list}; len(pending) > 0; {
		next := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; next == nil {
			continue
		}
		init := next.Initializer
		if start := init.Offset(); start <= reached && (init.Case != cc.InitializerExpr || init.Type().Kind() == cc.Array) {
			overriding = append(overriding, part{start, start + init.Type().Size(), len(leaves)})
		}
		if pending = append(pending, next.InitializerList, init.InitializerList); init.Case == cc.InitializerExpr {
			leaves, reached = append(leaves, init), max(reached, init.Offset())
		}
	}
	if len(overriding) == 0 {
		return leaves
	}
	offset, byOffset := make([]int64, len(leaves)), make([]int, len(leaves))
	for i, leaf := range leaves {
		offset[i], byOffset[i] = leaf.Offset(), i
	}
	slices.SortFunc(byOffset, func(a, b int) int { return cmp.Compare(offset[a], offset[b]) })
	for _, p := range overriding {
		i, _ := slices.BinarySearchFunc(byOffset, p.start, func(leaf int, start int64) int { return cmp.Compare(offset[leaf], start) })
		for ; i < len(byOffset) && offset[byOffset[i]] < p.end; i++ {
			if leaf := leaves[byOffset[i]]; leaf != nil && byOffset[i] < p.leaves && leaf.Offset()+leaf.Type().Size() <= p.end {
				leaves[byOffset[i]] = nil
			}
		}
	}
	return slices.DeleteFunc(leaves, func(leaf *cc.Initializer) bool { return leaf == nil })
}

// partAt returns the part of p that starts at a byte offset and has the given kind, or false if
// that part is of an unsupported type, which nothing can read.
func partAt(p place, offset int64, kind shape.Kind, bytes int64) (place, bool) {
	for {
		switch s := p.shape; {
		case s.Kind == kind && offset == 0 && (kind != shape.Struct || s.Bytes == bytes):
			return p, true
		case s.Kind == shape.Array:
			size, _ := ir.IntValue(s.Inner.Size())
			p, offset = p.element(ir.Int(int(offset/max(size, 1)))), offset%max(size, 1)
		case s.Kind == shape.Struct && len(s.Fields) > 0:
			field := s.Fields[0]
			for _, later := range s.Fields {
				if later.Offset <= offset {
					field = later
				}
			}
			p, offset = p.member(field), offset-field.Offset
		default:
			return p, false
		}
	}
}

// eachInitialized calls set for each scalar or struct that the initialisers give a value.
func (t *translator) eachInitialized(whole place, leaves []*cc.Initializer, set func(at cc.Node, part place, v value)) {
	for _, leaf := range leaves {
		e := leaf.AssignmentExpression
		if leaf.Len() > 1 {
			refuse(leaf, "a range in a designator")
		}
		if array, isText := leaf.Type().(*cc.ArrayType); isText {
			text := stringBytes(e)
			for i, char := range text[:min(int64(len(text)), array.Len())] {
				if part, ok := partAt(whole, leaf.Offset()+int64(i), shape.Scalar, 0); ok {
					set(e, part, scalarValue(&ir.Const{Scalar: opgraph.I8, Word: char}))
				}
			}
			continue
		}
		kind := shape.Scalar
		if leaf.Type().Kind() == cc.Struct {
			kind = shape.Struct
		}
		if part, ok := partAt(whole, leaf.Offset(), kind, leaf.Type().Size()); ok {
			set(e, part, t.value(e))
		}
	}
}

func (t *translator) isConstant(init *cc.Initializer) bool {
	return !slices.ContainsFunc(leafInitializers(init), func(leaf *cc.Initializer) bool {
		return leaf.AssignmentExpression.Value() == cc.Unknown
	})
}

// mostInitialized counts each array up to its last initialised element.
const mostInitialized = ir.MaxElements / 2

// initializeStatic gives an object's arrays their initial contents.
func (t *translator) initializeStatic(o *object, init *cc.Initializer, readOnly bool) {
	for _, a := range o.arrays {
		a.Init, a.ReadOnly = []opgraph.Word{}, readOnly
	}
	key := &cc.Token{}
	t.locals[key] = o
	t.eachInitialized(wholeOf(key, o.shape), leafInitializers(init), func(at cc.Node, part place, v value) {
		if part.shape.Kind != shape.Scalar || v.shape.Kind != shape.Scalar {
			refuse(at, "a static initialiser that is not a number")
		}
		access := part.access(o.arrays[part.targets[0].fields])
		converted := convert(v.expr, access.Array.Elem)
		if ir.Contains(converted, isUndefinedConstant) {
			fail(at, "this initialiser divides by zero, or converts a float that does not fit its integer type")
		}
		constant, ok := converted.(*ir.Const)
		index, _ := ir.IntValue(access.Flat())
		size, _ := ir.IntValue(access.Array.Stride(-1))
		if !ok || index >= min(size, ir.MaxElements) {
			fail(at, "this initialiser is not a constant, or lies beyond the end of its array")
		}
		if missing := int(index) + 1 - len(access.Array.Init); missing > 0 {
			if t.initialized += missing; t.initialized > mostInitialized {
				fail(at, "the initialisers fill more than the limit of %d elements", mostInitialized)
			}
			access.Array.Init = append(access.Array.Init, make([]opgraph.Word, missing)...)
		}
		access.Array.Init[index] = constant.Word
	})
}

// initialize emits the assignments of an automatic variable's initialiser.
func (t *translator) initialize(whole place, init *cc.Initializer) {
	if init.Case == cc.InitializerExpr && whole.shape.Kind != shape.Array {
		t.store(init, whole, t.value(init.AssignmentExpression))
		return
	}
	t.initializeParts(whole, leafInitializers(init))
}

func (t *translator) initializeParts(whole place, leaves []*cc.Initializer) {
	given := map[string]map[int64]bool{}
	assignments := t.collect(func() {
		t.eachInitialized(whole, leaves, func(at cc.Node, part place, v value) {
			t.store(at, part, v)
			fields := part.targets[0].fields
			if given[fields] == nil {
				given[fields] = map[int64]bool{}
			}
			index, _ := ir.IntValue(part.offset())
			given[fields][index] = true
		})
	})
	for _, leaf := range whole.shape.Leaves() {
		if !ir.IsInt(leaf.Count(), int64(len(given[leaf.Fields.String()]))) {
			t.repeat(leaf.Count(), func(i ir.Expr) { t.write(whole.leaf(leaf, i), ir.Number(leaf.Elem.Scalar, 0)) })
		}
	}
	t.block = append(t.block, assignments...)
}

// longestUnrolled is the most elements that a copy or fill handles without a loop.
// A loop would keep the loop around it off the array.
const longestUnrolled = 8

// repeat emits body for each index below count.
func (t *translator) repeat(count ir.Expr, body func(index ir.Expr)) {
	if n, constant := ir.IntValue(count); constant && n <= longestUnrolled {
		for i := range int(n) {
			body(ir.Int(i))
		}
		return
	}
	count = t.freeze(count)
	index := ir.NewVar("element", opgraph.I32)
	t.assign(index, ir.Int(0))
	t.emit(&ir.Loop{
		At: t.at(), Label: &ir.Label{Name: "fill"}, Cond: ir.Apply(opgraph.Slt, index, count),
		Body: t.collect(func() { body(index) }),
		Next: t.collect(func() { t.assign(index, ir.Apply(opgraph.Add, index, ir.Int(1))) }),
	})
}

// copyObject assigns one struct to another, leaf by leaf.
func (t *translator) copyObject(to, from place) { t.copyElements(to, from, ir.Int(1)) }

// copyElements copies count objects that lie one after another.
func (t *translator) copyElements(to, from place, count ir.Expr) {
	to, from, count = t.freezePlace(to), t.freezePlace(from), t.freeze(count)
	sources := from.shape.Leaves()
	for i, leaf := range to.shape.Leaves() {
		t.repeat(ir.Apply(opgraph.Mul, count, leaf.Count()), func(index ir.Expr) {
			t.write(to.leaf(leaf, index), ir.Convert(t.read(from.leaf(sources[i], index)), leaf.Elem.Scalar))
		})
	}
}
