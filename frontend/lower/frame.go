// This file says what each variable is at the start of an iteration: invariant, a counter, or carried over from the iteration before.
// It also holds two of the steps that improve on that. Each reads a converted body and changes only the frame.

package lower

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// frame is what is known of a loop's variables and elements before its body is converted.
type frame struct {
	*builder
	ir.Limits
	loop      *ir.Loop
	sites     map[ir.Stmt]ir.Site
	known     *analysis.Knowledge
	orderings []*ir.Op // over values; they are true before the loop
	ranges    *analysis.Ranges
	changing  []*ir.Var // those that the loop assigns, then those of the promoted elements that it writes and of the chains
	initials  map[*ir.Var]*value
	alignment *alignment // nil unless the loop is to be packed
	outcome   *ir.Var    // 0 if the loop ends normally, else one more than an index into the body's escapes

	steps     map[*ir.Var]*value // of the counters
	promoted  []*promotedElement
	chains    []*elementChain
	forwarded []forwardedElement
	relied    []*value // the checks without which an element could not have been promoted or forwarded (wrapping.go)
}

// promotedElement is an element at an invariant address that nothing else in the loop can touch.
// It is a variable during the loop: the host loads it before and, if it is written, stores it after.
type promotedElement struct {
	location
	variable  *ir.Var
	isCertain bool // it lies within its array, and may be written: every iteration stores to it or, in shared memory, it is a local
}

func newFrame(loop *ir.Loop, known *analysis.Knowledge, limits ir.Limits) *frame {
	f := &frame{
		builder: newBuilder(), Limits: limits, loop: loop, sites: loop.Sites(), known: known, changing: ir.Block{loop}.Assigned(),
		initials: map[*ir.Var]*value{}, steps: map[*ir.Var]*value{}, outcome: ir.NewVar("outcome", opgraph.I32),
	}
	f.initials[f.outcome] = f.int(0)
	for _, condition := range known.Conditions {
		if test := f.before(condition).ordering(); test != nil {
			f.orderings = append(f.orderings, test)
		}
	}
	f.ranges = analysis.NewRanges(f.orderings)
	return f
}

// before returns the value before the loop of an expression that reads no memory.
func (f *frame) before(e ir.Expr) *value {
	return f.eval(e, func(leaf ir.Expr) *value { return f.initial(leaf.(*ir.Var)) })
}

// initial returns a variable's value before the loop.
func (f *frame) initial(v *ir.Var) *value {
	if f.initials[v] == nil {
		f.initials[v] = f.ofVariable(entry, v)
		if e := f.known.Values[v]; e != nil {
			f.initials[v] = f.before(e)
		}
	}
	return f.initials[v]
}

// read returns a variable's value in a state. A nil state stands for the point before the loop.
func (f *frame) read(v *ir.Var, s *state) *value {
	switch {
	case s != nil && s.values[v] != nil:
		return s.values[v]
	case s == nil || !slices.Contains(f.changing, v):
		return f.initial(v)
	case f.steps[v] != nil:
		return f.induction(f.initial(v), f.steps[v])
	}
	return f.ofVariable(carried, v)
}

// promotedAt returns the variable that stands for an element, or nil.
func (f *frame) promotedAt(l location) *ir.Var {
	if i := slices.IndexFunc(f.promoted, func(p *promotedElement) bool { return p.same(l) }); i >= 0 {
		return f.promoted[i].variable
	}
	return nil
}

// findCounters notes the integer variables that each iteration changes by the same amount, and reports whether any is new.
func findCounters(b *body) (found bool) {
	for _, v := range b.changing {
		if b.end == nil || b.steps[v] != nil || v.Scalar.IsFloat() {
			continue
		}
		if step := analysis.Increase(b.read(v, b.end).expr, b.ofVariable(carried, v), func(e ir.Expr) bool { return b.of(e).varies }); step != nil {
			b.steps[v], found = b.of(step), true
		}
	}
	return found
}

// promote gives a variable to each element that can have one, and reports whether there was any.
func promote(b *body) (found bool) {
	type element struct {
		array      *ir.Array
		subscripts string
	}
	var distinct []access // isStore if any access to the location is one
	index := map[element]int{}
	for _, a := range b.memory.touched {
		key := element{a.array, string(appendSums(nil, a.subscripts...))}
		if _, seen := index[key]; !seen {
			index[key], distinct = len(distinct), append(distinct, *a)
		}
		distinct[index[key]].isStore = distinct[index[key]].isStore || a.isStore
	}
	for i, a := range distinct {
		interferes := func(other access) bool {
			return other.array == a.array && (a.isStore || other.isStore) && b.memory.mayCoincide(a.location, other.location)
		}
		if a.varies() || b.promotedAt(a.location) != nil || slices.ContainsFunc(distinct[:i], interferes) || slices.ContainsFunc(distinct[i+1:], interferes) {
			continue
		}
		element := &promotedElement{location: a.location, variable: ir.NewVar(a.array.Name, a.array.Scalar)}
		element.isCertain = slices.ContainsFunc(b.memory.touched, func(t *access) bool { return t.isStore && len(t.path) == 0 && t.same(a.location) })
		if b.Shares(a.array) && !b.memory.mayPromote(element, a.isStore) {
			continue
		}
		v := element.variable
		b.promoted, b.initials[v], found = append(b.promoted, element), b.loadOnHost(a.location, nil), true
		if a.isStore {
			b.changing = append(b.changing, v)
		}
	}
	if found {
		b.relied = slices.Clone(b.memory.relied)
	}
	return found
}
