// This file plans a function's storage before its body is translated: which variables need an address, and what each pointer may point into.
//
// The second is an inclusion-based points-to analysis (points_to.go). It ignores the order of statements and tells fields apart, but not elements.
// Each pointer, in a variable or in memory, is a cell with a set of targets (cells.go). A call that the IR cannot express gets an activation of its
// own, which keeps its callee's sets apart from those of other calls (activations.go). Every function that touches a pointer in memory is such
// a callee, so the kernel's plan sees them all.

package cfront

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir/fieldpath"
)

// storage is the plan for one function, with the callees that are expanded in it.
type storage struct {
	activations []*activation    // the function's own comes first
	inMemory    map[cc.Node]bool // variables and literals whose address is taken
	assigned    map[cc.Node]bool // variables that are assigned, in whole or in a field
	isKernel    bool
	usesMemory  bool // for pointers
	hasOutlines bool
	grew        bool

	// These are about roots, which stand for objects.
	shapes   map[cc.Node]*shape.Shape // of one item, if a pointer leads to it; void until a conversion gives it a type
	indexed  map[cc.Node]bool         // a pointer to its first item may move on
	homes    map[cc.Node]*module      // of globals
	cells    map[target]*pointsTo
	ordered  []*pointsTo // the cells, oldest first
	inputs   []*input
	numbered []target // whose addresses become integers

	// These are about pointers that views reach; see loose.go.
	loose      *pointsTo
	looseCells []*pointsTo // typed ones that share its set
	loosened   map[target]bool
	hasLoose   map[cc.Node]bool // a pointer is stored in the root through a view
	asBytes    map[cc.Node]bool // the syntax of roots that lie in integers: those that no one struct describes, and those whose padding counts

	// These are about pointers to members, and about padding; see viewed.go.
	pointsToMembers bool
	strays          map[target]bool  // a pointer to it may move on
	padded          map[cc.Node]bool // for asBytes, when the analysis starts again
	losesPadding    map[cc.Node]bool // roots whose padding may be read, but that keep their typed leaves

	standsFor map[*cc.Declarator]*cc.Declarator // for each unit's declarator of a global
	externals map[string]*cc.Declarator
}

// instance is the root of an object that belongs to one activation: a variable, a literal, an allocation or the function's result.
type instance struct {
	cc.Node
	in      *activation
	isPool  bool // it is an allocation that may run more than once
	lasts   bool // it is an allocation that a static or global pointer may keep for the next call of the kernel
	hasRows bool // it is an allocation that is converted to a pointer to an array
}

// syntaxOf returns the declarator, literal or call that a root stands for.
func syntaxOf(root cc.Node) cc.Node {
	if i, ok := root.(*instance); ok {
		return i.Node
	}
	return root
}

func newStorage() *storage {
	return &storage{
		inMemory: map[cc.Node]bool{}, assigned: map[cc.Node]bool{}, shapes: map[cc.Node]*shape.Shape{}, indexed: map[cc.Node]bool{}, homes: map[cc.Node]*module{},
		cells: map[target]*pointsTo{}, standsFor: map[*cc.Declarator]*cc.Declarator{}, externals: map[string]*cc.Declarator{},
		loosened: map[target]bool{}, hasLoose: map[cc.Node]bool{}, asBytes: map[cc.Node]bool{},
		strays: map[target]bool{}, padded: map[cc.Node]bool{}, losesPadding: map[cc.Node]bool{},
	}
}

// planStorage returns the activation of a function that is called in the ordinary way.
func (m *module) planStorage(function *cc.FunctionDefinition, isKernel bool) *activation {
	for asBytes := (map[cc.Node]bool{}); ; { // the analysis starts again when it has taken a type back
		s := newStorage()
		s.isKernel, s.usesMemory, s.asBytes = isKernel, m.has(request{m, function}, touchesPointersInMemory), maps.Clone(asBytes)
		own := s.activate(nil, request{m, function})
		for _, p := range parameters(signatureOf(function)) {
			if d := p.Declarator; isPointerVariable(d) {
				s.shapes[d] = variableShape(d, noExtent).Inner
				s.include(s.cellsOf(own.variable(d))[0], wholeOf(d, s.shapes[d]))
			}
		}
		s.solve()
		if maps.Copy(s.asBytes, s.padded); len(s.asBytes) == len(asBytes) {
			return own
		}
		asBytes = s.asBytes
	}
}

// After passesInOrder, every other pass runs backwards, so that a chain of assignments against the text does not take one for each link.
const passesInOrder = 8

// solve visits all the code until no set grows.
func (s *storage) solve() {
	for pass := 0; s.grew; pass++ {
		s.grew = false
		for i := 0; i < len(s.activations); i++ { // a visit may add some
			a := s.activations[i]
			a.within(func() {
				order := slices.All(a.nodes)
				if pass >= passesInOrder && pass%2 == 1 {
					order = slices.Backward(a.nodes)
				}
				for _, n := range order {
					a.visit(n)
				}
			})
		}
		s.activations[0].within(s.settleCells)
		if s.grew {
			continue
		}
		for root, of := range s.shapes {
			if _, isResult := syntaxOf(root).(*cc.CompoundStatement); of.Kind == shape.Void && !isResult { // no conversion has given it a type
				s.shapes[root], s.grew = byteShape, true
			}
		}
	}
}

// canonical returns the one declarator that stands for all declarations of a variable, in all units.
func (a *activation) canonical(d *cc.Declarator) *cc.Declarator {
	name := d.Name()
	switch {
	case d.IsParam() && a.params[name] != nil:
		return a.params[name]
	case !isGlobal(d) || d.IsSynthetic() || d.Type().Kind() == cc.Function:
		return d
	case a.globals[name] == nil: // it is declared only in blocks
		a.globals[name] = &cc.InitDeclarator{Declarator: d}
	}
	d = a.globals[name].Declarator
	if a.standsFor[d] != nil {
		return a.standsFor[d]
	}
	home, isExternal := a.module, a.symbolNamed(name).unit == nil
	if first := a.externals[name]; isExternal && first != nil {
		a.standsFor[d] = first
		return first
	}
	if holdsPointers(d.Type()) { // its initialiser says where they point
		home = cmp.Or(a.definerOf(name), home)
	}
	first := home.globals[name].Declarator
	if a.standsFor[d], a.homes[first] = first, home; isExternal {
		a.externals[name] = first
	}
	return first
}

// named returns the variable that an expression is the name of, or nil.
func (a *activation) named(n cc.ExpressionNode) *cc.Declarator {
	if name, ok := unwrap(n).(*cc.PrimaryExpression); ok && declaratorOf(name) != nil {
		return a.canonical(declaratorOf(name))
	}
	return nil
}

func isPointerVariable(d *cc.Declarator) bool {
	return d != nil && !isGlobal(d) && !d.IsStatic() && (isDataPointer(d.Type()) || d.IsParam() && d.Type().Kind() == cc.Array)
}

// rootOf returns the root of a variable or a compound literal. Activations that do not run at once share an object if it holds no pointer.
func (a *activation) rootOf(n cc.Node) cc.Node {
	var ct cc.Type
	switch n := n.(type) {
	case *cc.Declarator:
		if isGlobal(n) || n.IsStatic() {
			return n
		} else if isPointerVariable(n) {
			return a.instanceOf(n)
		}
		ct = n.Type()
	case cc.ExpressionNode:
		if a.function == nil {
			return n
		}
		ct = n.Type().Undecay()
	}
	if a.recursion != nil || a.caller != nil && holdsPointers(ct) {
		return a.instanceOf(n)
	}
	return n
}

func (a *activation) instanceOf(n cc.Node) *instance {
	if a.instances[n] == nil {
		a.instances[n] = &instance{Node: n, in: a}
	}
	return a.instances[n]
}

// whole returns the place of an object. The shape is asked for only once.
func (s *storage) whole(root cc.Node, of func() *shape.Shape) place {
	if s.shapes[root] == nil {
		s.shapes[root] = of()
	}
	return wholeOf(root, s.shapes[root])
}

func (a *activation) variable(d *cc.Declarator) place {
	isNew := a.shapes[d] == nil
	whole := a.whole(a.rootOf(d), func() *shape.Shape { return a.storedShape(d, variableShape(d, noExtent)) })
	if home := a.homes[d]; isNew && home != nil && holdsOverlaidPointers(whole.shape) { // no cell of its own will ask for its initialiser
		home.within(func() { a.activate(nil, request{in: home}).initializeOverlaid(whole, home.staticInitializers(d)) })
	}
	return a.declaredIn(d, whole)
}

// wholeOf returns the variable or literal that an lvalue is, or is a field of, and otherwise nil.
func (a *activation) wholeOf(n cc.ExpressionNode) cc.Node {
	if part, ok := unwrap(n).(*cc.PostfixExpression); ok && part.Case == cc.PostfixExpressionSelect {
		return a.wholeOf(part.PostfixExpression)
	} else if ok && part.Case == cc.PostfixExpressionComplit {
		return part
	}
	if d := a.named(n); d != nil {
		return d
	}
	return nil
}

func (a *activation) visit(n cc.Node) {
	a.visitBytes(n)
	switch n := n.(type) {
	case *cc.Declaration:
		for _, declared := range declarators(n) {
			a.declare(declared)
		}
	case *cc.AssignmentExpression:
		if to := a.change(n.UnaryExpression, n.Case != cc.AssignmentExpressionAssign); n.Case == cc.AssignmentExpressionAssign && len(to.targets) > 0 {
			a.store(to, a.value(n.AssignmentExpression))
		}
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionInc || n.Case == cc.UnaryExpressionDec {
			a.change(n.UnaryExpression, true)
		} else if n.Case == cc.UnaryExpressionAddrof && a.wholeOf(n.CastExpression) != nil {
			a.inMemory[a.wholeOf(n.CastExpression)] = true
		}
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionInc || n.Case == cc.PostfixExpressionDec {
			a.change(n.PostfixExpression, true)
		} else if n.Case == cc.PostfixExpressionComplit && holdsPointers(n.Type().Undecay()) {
			a.initialize(a.location(n), listInitializers(n.InitializerList))
		} else if n.Case == cc.PostfixExpressionCall {
			a.call(n)
			for _, direct := range a.alternatives(n) {
				a.call(direct.call)
			}
		}
	case *cc.CastExpression:
		if isPointerToInteger(n) && !a.unread[n] {
			a.number(n)
		}
	case *cc.JumpStatement:
		if n.Case == cc.JumpStatementReturn && n.ExpressionList != nil && holdsPointers(signatureOf(a.function).Result()) {
			a.store(a.result(), a.value(n.ExpressionList))
		}
	}
	// Evaluating a pointer loads it, or gives an object its type, even where it goes on to no other cell.
	if e, ok := n.(cc.ExpressionNode); ok && a.usesMemory && !a.unread[e] && e == unwrap(e) && e.Type() != nil && isDataPointer(e.Type()) {
		a.value(e)
	}
}

func (a *activation) declare(declared *cc.InitDeclarator) {
	d, init := declared.Declarator, declared.Initializer
	if isGlobal(d) || d.IsTypename() || !holdsPointers(d.Type()) {
		return
	}
	whole := a.variable(d)
	switch {
	case init == nil && d.IsStatic():
		a.initialize(whole, nil)
	case init == nil:
	case init.Case == cc.InitializerExpr && whole.shape.Kind != shape.Array:
		a.store(whole, a.value(init.AssignmentExpression))
	default:
		a.initialize(whole, leafInitializers(init))
	}
}

// change notes that an lvalue is assigned, or moved by arithmetic. It returns its place if it holds pointers.
func (a *activation) change(n cc.ExpressionNode, isStep bool) place {
	if whole := a.wholeOf(n); whole != nil {
		a.assigned[whole] = true
	}
	if !isPointerVariable(a.named(n)) && !holdsPointers(n.Type()) {
		if a.loose != nil {
			a.markMoved(a.location(n)) // it may be the bytes of a pointer
		}
		return nowhere
	}
	p := a.location(n)
	a.markMoved(p)
	if isStep && p.shape.Kind == shape.Pointer && p.shape.Inner.Kind == shape.Void {
		a.store(p, a.viewedAs(a.load(p), byteShape))
	}
	if isStep && a.displace(a.load(p)).view != nil { // p may itself be converted, as in (*(int **)&bytes)++
		a.store(p, a.load(p))
	}
	return p
}

// String lists the variables that need an address and the pointers' targets, with each expansion indented below its caller.
func (a *activation) String() string {
	var lines []string
	inOrder := func(x, y cc.Node) int { return a.indexOf(x) - a.indexOf(y) }
	for _, n := range slices.SortedFunc(maps.Keys(a.inMemory), inOrder) {
		if d, _ := n.(*cc.Declarator); a.caller == nil && !isPointerVariable(d) {
			lines = append(lines, a.nameOf(target{root: n})+" is in memory")
		}
	}
	cells := slices.DeleteFunc(slices.Clone(a.ordered), func(c *pointsTo) bool {
		i, isInstance := c.at.root.(*instance)
		return isInstance && i.in != a || !isInstance && a.caller != nil
	})
	slices.SortStableFunc(cells, func(x, y *pointsTo) int { return inOrder(x.at.root, y.at.root) })
	for _, c := range cells {
		var names []string
		for _, g := range c.targets {
			names = append(names, a.nameOf(g))
		}
		name := a.nameOf(c.at)
		if c.isMoved {
			name += " (moved)"
		}
		lines = append(lines, fmt.Sprintf("%s -> {%s}", name, strings.Join(names, ", ")))
	}
	for _, n := range slices.SortedFunc(maps.Keys(a.expanded), func(x, y *cc.PostfixExpression) int { return inOrder(x, y) }) {
		if callee := a.expanded[n]; callee.site == n && callee.caller == a {
			lines = append(lines, callee.String())
		}
	}
	return strings.Join(append([]string{a.function.Declarator.Name() + ":"}, strings.Split(strings.Join(lines, "\n"), "\n")...), "\n  ")
}

func (u *Unit) nameOf(g target) string {
	var name string
	switch root := syntaxOf(g.root).(type) {
	case nil:
		return "null"
	case *cc.Declarator:
		name = root.Name()
	case *cc.Parameter:
		name = root.Name()
	case *input:
		name = root.name
	case *cc.CompoundStatement:
		name = resultName
	default:
		name = fmt.Sprint("line", u.position(root).Line)
	}
	return strings.TrimSuffix(fieldpath.Path{name, g.fields}.String(), ".")
}
