// This file evaluates a block symbolically. Equal values are one term, so each is computed once. A load takes its value
// from an earlier access to its element where it can, and a store replaces an earlier one that nothing may have read.

package region

import (
	"cmp"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// term is a value in a block. As a leaf, a variable of the routine stands for what it holds when the block starts.
type term struct {
	expr        ir.Expr // of a load, a variable that stands for nothing else
	args        []*term
	load        *access
	id          int
	line        int
	isInvariant bool // the host can compute it before the launch
	form        *linear
}

// Compare orders terms by age.
func (t *term) Compare(other *term) int { return cmp.Compare(t.id, other.id) }

type linear = analysis.Linear[*term]

func varies(t analysis.Term[*term]) bool { return !t.Atom.isInvariant }

type access struct {
	array    *ir.Array
	address  linear
	value    *term // loaded or stored
	isStore  bool
	isPacked bool    // it is a load that reaches the elements after its own too
	at       *term   // the address
	guards   []*term // it runs only if all are true; a load has them only if it may stray
	guard    *term   // their conjunction, or nil
	// mayStray says that it could leave its object in shared memory, were it run where the kernel does not run it.
	mayStray bool
	line     int
}

func (a *access) valueType() opgraph.Type {
	if a.isPacked {
		return opgraph.I32
	}
	return a.array.Scalar
}

func (a *access) mayMeet(other *access) bool {
	gap := a.address.Minus(other.address).Wrapped()
	return a.array == other.array && (!gap.IsConstant() || gap.Constant == 0 || a.isPacked || other.isPacked)
}

func (a *access) isAt(other *access) bool {
	return a.array == other.array && a.isPacked == other.isPacked && a.address.Equal(other.address)
}

// summary is what a block does.
type summary struct {
	values   map[*ir.Var]*term // at its end, of the variables that it assigns
	assigned []*ir.Var         // those, in order
	accesses []*access
	cond     *term

	carried []carried
	assumed []*term // what is true whenever the step that is being evaluated has an effect
}

type operation struct {
	code opgraph.Opcode
	opgraph.Form
	args [3]*term
}

type terms struct {
	ir.Limits
	ranges     *analysis.Ranges
	ofExpr     map[ir.Expr]*term
	operations map[operation]*term
	literals   map[ir.Const]*term
	origins    map[*ir.Array]*term
	isOwn      analysis.Vars
	names      ir.Names // of variables and of the host's live-ins
	liveIns    []*term  // the invariants that graphs read
	liveInName map[*term]string
	line       int
}

func newTerms(limits ir.Limits) *terms {
	return &terms{
		Limits: limits, ranges: analysis.NewRanges(nil),
		ofExpr: map[ir.Expr]*term{}, operations: map[operation]*term{}, literals: map[ir.Const]*term{}, origins: map[*ir.Array]*term{},
		isOwn: analysis.Vars{}, names: ir.Names{}, liveInName: map[*term]string{},
	}
}

func (x *terms) newVariable(name string, t opgraph.Type) *ir.Var {
	v := ir.NewVar(x.names.Fresh(name), t)
	x.isOwn[v] = true
	return v
}

func (x *terms) newTerm(e ir.Expr, isInvariant bool, args ...*term) *term {
	t := &term{expr: e, args: args, id: len(x.ofExpr), line: x.line, isInvariant: isInvariant}
	x.ofExpr[e] = t
	return t
}

// evaluate returns the term of an expression after what s holds, and adds its loads to s.
func (x *terms) evaluate(e ir.Expr, s *summary) *term {
	if v, isVar := e.(*ir.Var); isVar && s.values[v] != nil {
		return s.values[v]
	}
	if t := x.ofExpr[e]; t != nil && (t.isInvariant || len(t.args) == 0) {
		return t
	}
	switch e := e.(type) {
	case *ir.Const:
		if x.literals[*e] == nil {
			x.literals[*e] = x.newTerm(e, true)
		}
		return x.literals[*e]
	case *ir.Origin:
		if x.origins[e.Array] == nil {
			x.origins[e.Array] = x.newTerm(e, true)
		}
		return x.origins[e.Array]
	case *ir.Load:
		a := x.locate(e.Access, s)
		a.isPacked = e.Packed
		return x.load(a, s)
	case *ir.Op:
		if e.Code == opgraph.Select && x.SharesIn(e) {
			return x.selectLazily(e, s)
		}
		args := make([]*term, len(e.Args))
		for i, arg := range e.Args {
			args[i] = x.evaluate(arg, s)
		}
		return x.apply(e.Code, e.Form, args...)
	}
	return x.newTerm(e, !x.isOwn[e.(*ir.Var)])
}

func (x *terms) apply(code opgraph.Opcode, form opgraph.Form, args ...*term) *term {
	key, op := operation{code: code, Form: form}, &ir.Op{Code: code, Form: form}
	copy(key.args[:], args)
	if known := x.operations[key]; known != nil {
		return known
	}
	for _, arg := range args {
		op.Args = append(op.Args, arg.expr)
	}
	absorbing, absorbs := code.Absorbing(form.Type)
	isAbsorbing := func(e ir.Expr) bool { c, isLiteral := e.(*ir.Const); return isLiteral && c.Word == absorbing }
	switch folded := ir.Fold(op); {
	case absorbs && !form.Type.IsFloat() && (isAbsorbing(op.Args[1]) || code.IsCommutative() && isAbsorbing(op.Args[0])):
		return x.evaluate(&ir.Const{Scalar: op.Type(), Word: absorbing}, &summary{})
	case code == opgraph.Select && args[1] == args[2]:
		return args[1]
	case code == opgraph.Ne && args[0].isTruth() && ir.IsInt(args[1].expr, 0):
		return args[0]
	case code == opgraph.Eq && ir.IsInt(args[1].expr, 0) && x.opposite(args[0]) != nil:
		return x.opposite(args[0])
	case folded == ir.Expr(op):
		x.operations[key] = x.newTerm(op, !slices.ContainsFunc(args, func(t *term) bool { return !t.isInvariant }), args...)
	case x.ofExpr[folded] != nil:
		x.operations[key] = x.ofExpr[folded]
	default:
		x.operations[key] = x.evaluate(folded, &summary{})
	}
	return x.operations[key]
}

// isTruth reports whether a term is an i32 that is 0 or 1.
func (t *term) isTruth() bool {
	switch e := t.expr.(type) {
	case *ir.Var:
		return e.Bool && e.Scalar == opgraph.I32
	case *ir.Op:
		return e.Code.IsComparison() || (e.Code == opgraph.And || e.Code == opgraph.Or) && t.args[0].isTruth() && t.args[1].isTruth()
	}
	return false
}

// opposite returns the comparison that is true where t is false, or nil.
func (x *terms) opposite(t *term) *term {
	op, isOp := t.expr.(*ir.Op)
	if !isOp {
		return nil
	}
	switch code, swapped, exists := op.Code.Opposite(); {
	case !exists:
		return nil
	case swapped:
		return x.apply(code, op.Form, t.args[1], t.args[0])
	default:
		return x.apply(code, op.Form, t.args...)
	}
}

var word = opgraph.Form{Type: opgraph.I32}

func (x *terms) literal(n int64) *term { return x.evaluate(ir.Number(opgraph.I32, n), &summary{}) }

// linearOf returns a term's low 32 bits as a linear form, which holds modulo 2^32.
func (x *terms) linearOf(t *term) linear {
	const mostTerms = 8
	if t.form != nil {
		return *t.form
	}
	form := analysis.Multiple(t, 1)
	if n, isLiteral := ir.IntValue(t.expr); isLiteral {
		form = linear{Constant: n}.Wrapped()
	} else if op, isOp := t.expr.(*ir.Op); isOp && op.Form.Type == opgraph.I32 && analysis.MayBeLinear(op.Code) {
		if combined, isLinear := analysis.Combine(op.Code, x.linearOf(t.args[0]), x.linearOf(t.args[1])); isLinear && len(combined.Terms) <= mostTerms {
			form = combined.Wrapped()
		}
	}
	t.form = &form
	return form
}

// sum returns a term for a form. Its invariant part comes last, so that a memory port can add it.
func (x *terms) sum(form linear, known []carried) *term {
	form = form.Wrapped()
	add := func(total *term, part linear) *term {
		for _, t := range part.Terms {
			code := opgraph.Add
			if t.Coefficient < 0 && total != x.literal(0) {
				code, t.Coefficient = opgraph.Sub, -t.Coefficient
			}
			total = x.apply(code, word, total, x.apply(opgraph.Mul, word, t.Atom, x.literal(t.Coefficient)))
		}
		return total
	}
	varying, fixed := form.Only(varies), add(x.literal(form.Constant), form.Without(varies))
	if i := slices.IndexFunc(known, func(c carried) bool { return c.form.Equal(varying) }); i >= 0 {
		return x.apply(opgraph.Add, word, x.evaluate(known[i].variable, &summary{}), fixed)
	}
	return x.apply(opgraph.Add, word, add(x.literal(0), varying), fixed)
}

func (x *terms) locate(a ir.Access, s *summary) *access {
	flat := x.evaluate(a.Flat(), s)
	address := x.linearOf(flat)
	return &access{array: a.Array, address: address, at: x.sum(address, s.carried), mayStray: x.mayStray(a.Array, flat), line: x.line}
}

func allAmong(some, all []*term) bool {
	return !slices.ContainsFunc(some, func(t *term) bool { return !slices.Contains(all, t) })
}

func (x *terms) load(a *access, s *summary) *term {
	for _, earlier := range slices.Backward(s.accesses) {
		if earlier.isAt(a) && allAmong(earlier.guards, s.assumed) {
			return earlier.value
		} else if earlier.isStore && earlier.mayMeet(a) {
			break
		}
	}
	if a.mayStray {
		x.guardBy(a, s.assumed)
	}
	a.value = x.newTerm(ir.NewVar(a.array.Name, a.valueType()), false)
	a.value.load, s.accesses = a, append(s.accesses, a)
	return a.value
}

func (x *terms) store(a *access, s *summary) {
	for i, earlier := range slices.Backward(s.accesses) {
		if earlier.isStore && earlier.isAt(a) && allAmong(a.guards, earlier.guards) {
			s.accesses = slices.Delete(s.accesses, i, i+1)
		} else if !earlier.isStore && earlier.mayMeet(a) {
			break
		}
	}
	s.accesses = append(s.accesses, a)
}

func (x *terms) summarize(b *block) *summary {
	s := &summary{values: map[*ir.Var]*term{}, carried: b.carried}
	for _, step := range b.steps {
		x.line, s.assumed = step.line, nil
		for _, test := range step.tests {
			s.assumed = append(s.assumed, x.evaluate(test, s))
		}
		value := x.evaluate(step.value, s)
		if step.isAddress {
			value = x.sum(x.linearOf(value), s.carried)
		}
		if step.variable != nil {
			if s.values[step.variable] == nil {
				s.assigned = append(s.assigned, step.variable)
			}
			s.values[step.variable] = value
			continue
		}
		a := x.locate(step.access, s)
		a.isStore, a.value = true, value
		if step.guard != nil {
			s.assumed = append(s.assumed, x.evaluate(step.guard, s))
		}
		x.guardBy(a, s.assumed)
		x.store(a, s)
	}
	if b.cond != nil {
		x.line, s.assumed = b.pos.Line, nil
		s.cond = x.evaluate(b.cond, s)
	}
	s.dropNeedlessGuards()
	return s
}

// operands returns what a term is computed from on the array. One may be nil.
func (x *terms) operands(t *term) []*term {
	switch {
	case t.isInvariant:
		return nil
	case t.load != nil:
		return []*term{t.load.at, t.load.guard}
	}
	return t.args
}

// needed calls visit, operands first, for each term that a block's stores, its branch and the variables in liveOut need.
func (x *terms) needed(s *summary, liveOut analysis.Vars, visit func(*term)) {
	seen := map[*term]bool{nil: true}
	var walk func(t *term)
	walk = func(t *term) {
		if !seen[t] {
			seen[t] = true
			for _, operand := range x.operands(t) {
				walk(operand)
			}
			visit(t)
		}
	}
	for _, a := range s.accesses {
		if a.isStore {
			walk(a.at)
			walk(a.value)
			walk(a.guard)
		}
	}
	for _, v := range s.assigned {
		if liveOut[v] {
			walk(s.values[v])
		}
	}
	walk(s.cond)
}
