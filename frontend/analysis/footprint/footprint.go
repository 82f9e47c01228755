// Package footprint bounds the elements of each array that a function may touch, as expressions over the values at its entry.
// The test for overlap compares those ranges, and transfers copy them.
//
// The function is run once on symbols. A subscript becomes a polynomial over invariants and the numbers of the loops' iterations
// (values.go, loops.go), and its bounds follow from replacing each iteration by its first or last (form.go). Arithmetic in C wraps,
// so a bound may need provisos, such as that a counter stays within its type. Where one fails, or no bound is found, the range is the whole object.
// A host that cannot cut a range to its object gets ranges whose ends are known to exist (marks.go, reach.go).
//
// This package may change in any release.
package footprint

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// Footprint is what a function does with one array.
type Footprint struct {
	analysis.Use
	Touched, Written ir.Range
	// Filled is true if every element of Touched is stored to before any is read.
	Filled ir.Expr
	// MayPrecede says that Touched may start before element 0, as it can for a pointer into the middle of an object.
	MayPrecede bool
	Reach      Reach
}

// Footprints has an entry for each array that is used.
type Footprints map[*ir.Array]Footprint

// Of returns the footprints of the program's entry function. It does not follow calls: an array that one can reach is touched anywhere.
// The aliases are those that have been merged into their targets.
func Of(p *ir.Program, aliases ...ir.Alias) Footprints {
	kernel := p.Kernel()
	w := &walker{uses: analysis.UsesOf(p), values: map[*ir.Var]value{}, invariants: map[string]*symbol{}, arrays: map[*ir.Array]*accesses{}}
	w.leaves, w.runs = slices.Concat(kernel.Arrays(), p.Globals), 1
	for _, v := range kernel.Vars() {
		w.values[v] = w.eval(ir.Number(v.Scalar, 0))
	}
	for _, param := range kernel.Params {
		if v := param.Var; v != nil && !v.Scalar.IsFloat() {
			w.values[v] = value{w.atom(v), v, 1}
		}
	}
	for call := range ir.Find[*ir.Call](kernel.Body) {
		for _, arg := range call.Args {
			if arg.Array != nil && p.Func(call.Callee) == nil { // another module defines it
				w.uses[arg.Array] = analysis.Use{Read: true, Write: true}
			}
		}
	}
	for _, callee := range ir.Callees(p, kernel) {
		for _, a := range callee.Body.Arrays() {
			w.touchAll(a)
		}
	}
	fills := w.block(kernel.Body).fills
	footprints := Footprints{}
	for a, use := range w.uses {
		touched := w.of(a).touched
		f := Footprint{Use: use, Touched: touched.asRange(), Written: w.arrays[a].written.asRange(), Filled: ir.Int(0)}
		f.MayPrecede = f.Touched.First == nil || slices.ContainsFunc(touched.lowest, func(low *form) bool { return low.values().Low < 0 })
		for _, fill := range fills {
			if fill.array != a || f.Touched.First == nil {
				continue
			}
			if covered := all(fill.covers(touched.lowest, touched.highest)); !ir.IsInt(covered, 0) && !ir.IsInt(f.Filled, 1) {
				f.Filled = covered
			}
		}
		f.Reach = w.reachOf(a, f.Filled, kernel, aliases)
		footprints[a] = f
	}
	return footprints
}

// hull is a range that holds some accesses. Its ends are the least of lowest and the greatest of highest.
type hull struct {
	lowest, highest []*form
	isUnbounded     bool
}

func (h *hull) add(lowest, highest []*form) {
	h.lowest, h.highest = widen(h.lowest, lowest, lower), widen(h.highest, highest, upper)
	h.isUnbounded = h.isUnbounded || h.lowest == nil || h.highest == nil
}

func (h hull) asRange() ir.Range {
	if h.isUnbounded {
		return ir.Range{}
	}
	if h.lowest == nil {
		return ir.Range{First: wide(0), End: wide(0)}
	}
	var provisos []ir.Expr
	extreme := func(code opgraph.Opcode, candidates []*form, offset int64) (result ir.Expr) {
		for _, c := range candidates {
			e, needed := wide(0), never
			if end := c.plus(constant(offset)); end != nil {
				e, needed = end.expr()
			}
			provisos = union(provisos, needed)
			if result != nil {
				e = ir.Apply(code, result, e)
			}
			result = e
		}
		return result
	}
	first, end := extreme(opgraph.Smin, h.lowest, 0), extreme(opgraph.Smax, h.highest, 1)
	holds := all(provisos)
	if ir.IsInt(holds, 0) {
		return ir.Range{}
	}
	const beyondI32 = -1 << 32
	return ir.Range{First: ir.Select(holds, first, wide(beyondI32)), End: end}
}

type accesses struct {
	touched, written   hull
	mayTouch, mayWrite bounds  // as those, but under the conditions of each access
	accesses           float64 // a guess of their number
	isRead             bool    // in the statements so far
	// mayHaveChanged covers the loops around this point too. Until then a pointer that the kernel moves has its value from the entry.
	mayHaveChanged bool
}

type walker struct {
	uses        analysis.Uses
	arrays      map[*ir.Array]*accesses
	values      map[*ir.Var]value
	nonNegative []*form // the last iterations of the loops around this point
	symbols     int
	asides      int                // the iterations that are being run aside
	invariants  map[string]*symbol // by their text
	leaves      []*ir.Array        // all that the function can name
	needed      []ir.Expr          // invariant conditions without which control does not get to this point
	witnesses   []mark             // of the part of the function that is being run, for when control enters it
	runs        float64            // a guess of how often control gets to this point
}

func isField(a *ir.Array) bool { return len(fieldpath.Of(a.Name)) > 1 }

// touch notes an access, and returns its index in the flattened array.
func (w *walker) touch(access ir.Access, writes bool) *form {
	index := w.eval(access.Flat()).form
	lowest, highest := index.extremes(lower, w.nonNegative), index.extremes(upper, w.nonNegative)
	a := w.of(access.Array)
	a.touched.add(lowest, highest)
	a.accesses += w.runs
	w.addBounds(&a.mayTouch, access.Array, !index.isDetermined(), lowest, highest)
	w.addWitness(access.Array, index, index)
	w.addStructWitness(access)
	if writes {
		w.addBounds(&a.mayWrite, access.Array, !index.isDetermined(), lowest, highest)
		a.written.add(lowest, highest)
		a.mayHaveChanged = true
	} else {
		a.isRead = true
	}
	return index
}

func (w *walker) touchAll(array *ir.Array) {
	a := w.of(array)
	a.touched.isUnbounded, a.written.isUnbounded, a.isRead, a.mayHaveChanged = true, true, true, true
	a.mayTouch.isUnbounded, a.mayWrite.isUnbounded = true, true
}

func (w *walker) of(array *ir.Array) *accesses {
	if w.arrays[array] == nil {
		w.arrays[array] = &accesses{}
	}
	return w.arrays[array]
}

func (w *walker) valuesOf(vars []*ir.Var) []value {
	values := make([]value, len(vars))
	for i, v := range vars {
		values[i] = w.values[v]
	}
	return values
}

func (w *walker) forget(vars []*ir.Var) {
	for _, v := range vars {
		w.values[v] = value{}
	}
}

// jump is a break, a continue or, without a label, a return.
type jump struct {
	to        *ir.Label
	continues bool
}

// outcome is what follows from entering a statement or a block.
type outcome struct {
	fills []fill
	jumps []jump  // that may leave it
	stays ir.Expr // if there are jumps: an invariant condition under which none is taken, or nil
	needs ir.Expr // an invariant condition without which one is taken, or nil
}

func (w *walker) block(b ir.Block) (result outcome) {
	var reached []ir.Expr // the conditions under which control surely gets this far
	defer func(outer []ir.Expr) { w.needed = outer }(w.needed)
	for _, s := range b {
		var o outcome
		w.keep(w.witnessed(func() { o = w.statement(s) }), reached...)
		if o.needs != nil {
			w.needed = union(w.needed, []ir.Expr{o.needs})
		}
		if !ir.IsInt(all(reached), 0) {
			for _, f := range o.fills {
				result.fills = addFill(result.fills, f.provided(reached...))
			}
		}
		for _, j := range o.jumps {
			if !slices.Contains(result.jumps, j) {
				result.jumps = append(result.jumps, j)
			}
		}
		if len(o.jumps) > 0 && o.stays != nil && len(reached) < mostTerms {
			reached = union(reached, []ir.Expr{o.stays})
		} else if len(o.jumps) > 0 {
			reached = never
		}
	}
	return result
}

func (w *walker) statement(s ir.Stmt) (result outcome) {
	switch s := s.(type) {
	case *ir.Assign:
		w.values[s.Var] = w.eval(s.Value)
	case *ir.Store:
		w.eval(s.Value)
		if index := w.touch(s.Access, true); index.isDetermined() {
			result.fills = []fill{{array: s.Array, first: index, count: constant(1), followsRead: w.arrays[s.Array].isRead}}
		}
	case *ir.If:
		return w.branch(w.eval(s.Cond).expr, s.Then, s.Else)
	case *ir.Guard:
		return w.branch(nil, s.Body, nil)
	case *ir.Loop:
		return w.loop(s)
	case *ir.Scope:
		result = w.block(s.Body)
		if i := slices.Index(result.jumps, jump{to: s.Label}); i >= 0 {
			result.jumps = slices.Delete(result.jumps, i, i+1)
			w.forget(s.Body.Assigned())
		}
	case *ir.Unchecked:
		return w.block(s.Body)
	case *ir.Break:
		result.jumps = []jump{{to: s.Label}}
	case *ir.Continue:
		result.jumps = []jump{{s.Label, true}}
	case *ir.Return:
		result.jumps = []jump{{}}
	case *ir.Call:
		for _, arg := range s.Args {
			w.eval(arg.Value)
			w.touchAll(arg.Array)
		}
		w.forget(s.Results)
	}
	return result
}

// branch follows both arms. cond is nil unless it is invariant.
func (w *walker) branch(cond ir.Expr, then, otherwise ir.Block) (result outcome) {
	assigned := slices.Concat(then, otherwise).Assigned()
	before := w.valuesOf(assigned)
	var first, second outcome
	var afterThen []value
	w.eitherWay(cond, func() { first = w.block(then) }, func() {
		afterThen = w.valuesOf(assigned)
		for i, v := range assigned {
			w.values[v] = before[i]
		}
		second = w.block(otherwise)
	})
	for i, v := range assigned {
		w.values[v] = w.either(afterThen[i], w.values[v], v.Scalar)
	}
	result.jumps = slices.Concat(first.jumps, second.jumps)
	for _, f := range first.fills {
		if i := slices.IndexFunc(second.fills, f.sameRange); i >= 0 {
			result.fills = append(result.fills, f.with(second.fills[i]))
		} else if cond != nil {
			result.fills = append(result.fills, f.provided(cond))
		}
	}
	if cond != nil && len(second.jumps) == 0 {
		result.stays = ir.Not(cond)
	}
	if cond != nil && endsInJump(then, first) {
		result.needs = ir.Not(cond)
	}
	return result
}

// endsInJump reports whether control never falls out of a block.
func endsInJump(b ir.Block, o outcome) bool {
	if len(o.jumps) == 0 {
		return false
	}
	switch b[len(b)-1].(type) {
	case *ir.Break, *ir.Continue, *ir.Return:
		return true
	}
	return false
}
