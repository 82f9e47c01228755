// This file gives the kernel the pointers that it finds in its data. What such a pointer leads to is one more object, which the kernel
// takes as a hidden parameter. A global's pointers may instead come from its initialiser.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// The limits of the objects that the kernel's data may lead to.
const (
	mostInputs   = 1000
	longestChain = 16 // of pointers, not counting those of a recursive type
)

// input is the root of what a pointer in the kernel's data leads to on entry.
type input struct {
	cc.Node // the parameter or global from which it is reached
	name    string
	cells   []*pointsTo // that lead to it; several only for a recursive type
	depth   int
	isPool  bool
}

// start gives a new cell what it holds before the function runs.
func (s *storage) start(c *pointsTo) {
	own, root := s.activations[0], c.at.root
	d, _ := root.(*cc.Declarator)
	if !s.isKernel && own.function != nil && s.isVisible(root) {
		refuseWithHint(own.function.Declarator, "a pointer in the data or the result of a function that is compiled apart from the kernel", "name its C file with the kernel's")
	}
	switch home := s.homes[root]; {
	case home != nil && (d == nil || !home.isSetOutside(d)):
		a := s.activate(nil, request{in: home})
		whole := wholeOf(root, s.shapes[root])
		a.within(func() {
			for _, pointer := range pointersIn(whole) {
				if pointer.targets[0] == c.at {
					a.initializePointer(whole, pointer, home.staticInitializers(root))
				}
			}
		})
	case d != nil && d.IsStatic() && home == nil:
	default:
		c.isGiven = home != nil || s.isVisible(root) && syntaxOf(root) == root
	}
}

// staticInitializers returns the expressions that initialise a global, or a compound literal at file scope.
func (m *module) staticInitializers(root cc.Node) []*cc.Initializer {
	d, isNamed := root.(*cc.Declarator)
	switch {
	case !isNamed:
		return listInitializers(root.(*cc.PostfixExpression).InitializerList)
	case m.globals[d.Name()].Initializer == nil:
		return nil
	}
	return leafInitializers(m.globals[d.Name()].Initializer)
}

// isSetOutside reports whether code before the kernel may have given a global's pointers their values. Null counts as no initialiser.
func (m *module) isSetOutside(d *cc.Declarator) bool {
	s, first := m.symbolNamed(d.Name()), m.arrival()
	aims := func(leaf *cc.Initializer) bool {
		return holdsPointers(leaf.Type()) && !isNullConstant(leaf.AssignmentExpression)
	}
	switch isInitialized := slices.ContainsFunc(m.staticInitializers(d), aims); {
	case m.outside.kernel.name == "main":
		return false
	case !m.defines(d.Name()):
		return true
	case m.isReadOnly(d):
		return false
	case first == nil:
		return !isInitialized && (s.unit == nil || m.outside.ofEntryPoints().changed[s])
	default:
		c := first.memory[first.regions[s]]
		return c != nil && c.isChanged || !isInitialized && first.callsUnknown && s.unit == nil
	}
}

// read gives a cell its input, if the kernel's caller has set it.
func (s *storage) read(c *pointsTo) {
	if !c.isGiven || c.input != nil {
		return
	}
	own, isRecursive := s.activations[0], c.pointee.IsRecursive()
	if i := slices.IndexFunc(s.inputs, func(in *input) bool { return isRecursive && s.shapes[in].IsSame(c.pointee) }); i >= 0 {
		c.input = s.inputs[i]
	} else {
		name := strings.ReplaceAll(own.nameOf(c.at), ".", "_")
		if c.at.fields == "" {
			name += "_pointee"
		}
		c.input = &input{Node: c.at.root, name: s.unusedName(name), isPool: isRecursive}
		if from, ok := c.at.root.(*input); ok {
			c.input.depth = from.depth + 1
		}
		if len(s.inputs) == mostInputs || c.input.depth == longestChain {
			panic(cpp.PastLimit(own.token(own.function.Declarator).Line(), "the pointers in the kernel's data lead to too many objects, or through more than %s in a row", longestChain).
				WithHint("declare a list's links with its struct's type"))
		}
		s.inputs, s.shapes[c.input] = append(s.inputs, c.input), c.pointee
	}
	c.input.cells = append(c.input.cells, c)
	s.include(c, wholeOf(c.input, s.shapes[c.input]))
}

// unusedName returns a name for a hidden parameter that no unit has, so that data files and printed C can use it.
func (s *storage) unusedName(name string) string {
	for slices.ContainsFunc(s.inputs, func(in *input) bool {
		return in.name == name || in.name+boundsSuffix == name || in.name == name+boundsSuffix
	}) ||
		slices.ContainsFunc(s.activations[0].all, func(m *module) bool {
			return m.globals[name] != nil || m.globals[name+boundsSuffix] != nil || m.definition(name) != nil
		}) || s.activations[0].params[name] != nil || s.activations[0].params[name+boundsSuffix] != nil {
		name += "_"
	}
	return name
}

const boundsSuffix = "_bounds"

// itemShape returns what an array parameter or an allocation holds. That is bytes if no code reads it.
func (s *storage) itemShape(root cc.Node, declared *shape.Shape) *shape.Shape {
	if declared.Kind == shape.Void && s.shapes[root] != nil {
		declared = s.shapes[root]
	}
	if declared.Kind == shape.Void {
		return shape.Of(opgraph.U8)
	}
	return declared
}

// declareInputs adds the hidden parameters.
func (t *translator) declareInputs() {
	for _, in := range t.storage.inputs {
		t.names.Reserve(in.name)
		item := t.storage.itemShape(in, t.storage.shapes[in])
		if _, leaves := t.storage.newObject(in, item); len(leaves) == 0 {
			item = byteShape
		}
		o := t.incoming(in, in.name, shape.ArrayOf(item, nil), !in.isPool && t.storage.itemAt(in.cells[0].at).IsRestrict)
		t.locals[in] = o
		pointer := ir.InputPointer{Pointee: in.name}
		if in.isPool {
			pointer.Bounds = in.name + boundsSuffix
			o.pool = &pool{bounds: t.incoming(nil, pointer.Bounds, shape.ArrayOf(shape.Of(opgraph.I32), nil), true).arrays[""]}
		}
		t.tagOf(target{root: in})
		for _, c := range in.cells {
			pointer.Leaf = t.nameOf(c.at)
			t.f.Pointers.Inputs = append(t.f.Pointers.Inputs, pointer)
		}
	}
}

// declareFlags adds a hidden parameter for each pointer parameter that the kernel tests for null.
func (t *translator) declareFlags() {
	for _, p := range parameters(signatureOf(t.plan.function)) {
		flag := t.flags[p.Declarator]
		if flag == nil {
			continue
		}
		if len(t.locals[p.Declarator].arrays) == 0 {
			t.incoming(nil, p.Name(), shape.ArrayOf(byteShape, nil), true)
		}
		t.f.Params = append(t.f.Params, ir.Param{Var: flag, Default: ir.Number(opgraph.U8, 1)})
		t.f.Pointers.Optional = append(t.f.Pointers.Optional, ir.OptionalPointer{Param: p.Name(), Flag: flag.Name})
	}
}

// countsItems reports whether the offsets in the kernel's data that lead to a target count its innermost items, as data files do.
func (t *translator) countsItems(g target) bool {
	item, _ := t.storage.shapeAt(g)
	return !slices.ContainsFunc(t.storage.ordered, func(c *pointsTo) bool {
		isAlwaysZero := !c.isMoved && !isPool(g) && c.input != nil
		counts := c.unit == 0 && c.pointee.Kind != shape.Array || c.unit == item.Bytes && spanIn(t.storage.shapes[g.root], g).target == g
		return t.storage.isVisible(c.at.root) && slices.Contains(c.targets, g) && !isAlwaysZero && !counts
	})
}

// nameTargets says what the tags in the kernel's data mean, if that holds any pointer.
func (t *translator) nameTargets() {
	isSeen := false
	for _, c := range t.storage.ordered {
		if t.storage.isVisible(c.at.root) {
			if isSeen = true; t.storage.homes[c.at.root] != nil {
				t.object(c.at.root)
			}
		}
	}
	for i := 0; isSeen && i < len(t.tags); i++ { // a global's initialiser may add some
		g, path := t.tags[i], ""
		d, isNamed := g.root.(*cc.Declarator)
		_, isInput := g.root.(*input)
		if isData := isInput || isNamed && (isGlobal(d) && d.Name() != labelTable || isPointerVariable(d)); isData && t.countsItems(g) && len(t.object(g.root).arrays) > 0 {
			path = t.nameOf(g)
		} else if isInput && g.fields == "" {
			refuseWithHint(t.plan.function.Declarator, "a pointer to "+t.nameOf(g)+" in the kernel's data that is copied as bytes, or kept as another type or as a pointer to rows",
				"give it the type of its elements throughout")
		}
		t.f.Pointers.Targets = append(t.f.Pointers.Targets, path)
	}
}

// globalObject returns the storage of a global. Its pointers are the kernel's own affair, since that numbers their targets.
func (t *translator) globalObject(d *cc.Declarator) *object {
	home := t.storage.homes[d]
	if home == nil {
		home = t.module
	}
	if home.isSupplied(d) || d.Name() == labelTable {
		return home.suppliedState(d.Name())
	}
	var shared *object
	home.within(func() { shared = home.global(d.Name()) })
	o, leaves := t.storage.newObject(d, shared.shape)
	if len(leaves) == len(shared.arrays) && (!holdsPointers(d.Type()) || t.storage.loose == nil) {
		return shared
	}
	var arrays []*ir.Array
	for _, leaf := range leaves {
		a := shared.arrays[leaf.Fields.String()]
		if a == nil {
			a = globalArray(d, leaf)
		}
		o.arrays[leaf.Fields.String()], arrays = a, append(arrays, a)
	}
	home.program.Globals = append(slices.DeleteFunc(home.program.Globals, hasRoot(d.Name())), arrays...)
	if t.locals[d] = o; !slices.ContainsFunc(t.storage.ordered, func(c *pointsTo) bool { return c.at.root == d && c.isGiven }) {
		t.inStaticInitializer(home, func() { t.initializePointers(d, home.staticInitializers(d)) })
	}
	return o
}

// staticLiteral returns the storage of a compound literal at file scope.
func (t *translator) staticLiteral(n *cc.PostfixExpression, home *module) *object {
	o, leaves := t.newLocal(n, "literal", shapeOf(n.Type().Undecay(), noExtent)), listInitializers(n.InitializerList)
	t.locals[n] = o
	for _, a := range o.arrays {
		a.Lasts = true
	}
	t.inStaticInitializer(home, func() {
		t.initializeStatic(o, leaves, false)
		t.initializePointers(n, leaves)
	})
	return o
}

// inStaticInitializer runs a step that translates an initialiser at a unit's file scope.
func (t *translator) inStaticInitializer(home *module, step func()) {
	defer func(m *module, f frame, extentOf extentKind) { t.module, t.frame, t.extentOf = m, f, extentOf }(t.module, t.frame, t.extentOf)
	t.extentOf = noExtentKind
	t.enter(t.storage.activate(nil, request{in: home}))
	home.within(func() { t.collect(step) })
}

// initializePointers gives the pointers in a static object their initial words.
func (t *translator) initializePointers(root cc.Node, leaves []*cc.Initializer) {
	o := t.object(root)
	for fields, c := range o.cells {
		if a := o.arrays[fields]; c != nil {
			a.Init, a.ReadOnly, a.Lasts = []opgraph.Word{}, !c.isMoved, c.isMoved && a.Storage == ir.Local
		}
	}
	for _, leaf := range leaves {
		if !isDataPointer(leaf.Type()) {
			continue
		}
		part, ok := partAt(wholeOf(root, o.shape), leaf.Offset(), shapeOf(leaf.Type(), noExtent))
		if !ok || t.cellOf(part) == nil {
			continue
		}
		v := t.cast(leaf, t.value(leaf.AssignmentExpression), part.shape)
		t.setInitialPart(leaf, o, part.asWord(), t.pack(t.valueFor(leaf, part, v.place)))
	}
}
