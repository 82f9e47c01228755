// This file walks a function's statements, and follows the flow of the run through them.

package baseline

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostUnrolled bounds the iterations of a loop that is unrolled.
const mostUnrolled = 16

// state is what holds at a point of a function.
type state struct {
	at    place
	vars  map[*ir.Var]*value // nil where no path leads
	known []*access          // whose values are still in memory; never changed in place
}

func (s state) under(share float64) state {
	return state{s.at.under(share), maps.Clone(s.vars), s.known}
}

// target is where a jump goes. That of a return has no label.
type target struct {
	label      *ir.Label
	isContinue bool
}

// frame is one expansion of a function.
type frame struct {
	order    []*ir.Var
	views    map[*ir.Array]view
	arrivals map[target][]state
}

type walker struct {
	*code
	*calls
	*frame
	state
	objects map[objectKey]*value
	isLeaf  bool
	// recursion is the loop that the function's call of itself becomes, or nil.
	recursion *loop

	conjunction ir.Expr // the last && that was evaluated
	knownIfTrue []*access
}

// translate returns the code of a function that is called so many times.
func translate(f *ir.Func, frequency float64, known *calls) *code {
	c := &code{entry: place{scope: &scope{}, frequency: frequency}, numbered: map[recipe][]*value{}}
	w := &walker{code: c, calls: known, frame: &frame{}, state: state{at: c.entry}, objects: map[objectKey]*value{}, isLeaf: true}
	arguments, views := map[*ir.Var]*value{}, map[*ir.Array]view{}
	for _, p := range f.Params {
		if p.Var != nil {
			arguments[p.Var] = c.newValue(given, p.Var.Scalar, c.entry)
		}
	}
	if call := known.looping[f]; call != nil {
		w.enterRecursion(f, call, arguments, views)
		frequency = w.recursion.before.frequency
	}
	for _, result := range w.expand(f, arguments, views) {
		c.results = append(c.results, use{result, c.entry})
	}
	if w.recursion != nil {
		c.loops = append(c.loops, w.recursion)
	}
	c.operations += frequency // the return
	if !w.isLeaf {
		// It moves the stack pointer twice, and saves and restores its return address and the variables that outlive a call.
		saved := float64(min(len(f.Params)+1, savedRegisters) + 1)
		c.operations += times(frequency, saved+1)
		c.accesses += times(frequency, 2*saved)
	}
	return c
}

// expand walks a function's body, and returns its results.
func (w *walker) expand(f *ir.Func, arguments map[*ir.Var]*value, views map[*ir.Array]view) (results []*value) {
	caller, callers, start := w.frame, w.vars, w.at
	w.frame, w.vars = &frame{order: f.Vars(), views: views, arrivals: map[target][]state{}}, arguments
	w.block(f.Body)
	w.land(target{}, start)
	for _, result := range f.Results {
		results = append(results, w.read(w.vars, result))
	}
	w.frame, w.vars = caller, callers
	return results
}

func (w *walker) read(vars map[*ir.Var]*value, v *ir.Var) *value {
	if vars[v] == nil {
		return w.constant(v.Scalar, 0)
	}
	return vars[v]
}

func (w *walker) block(b ir.Block) {
	for _, s := range b {
		if w.vars == nil {
			return
		}
		w.statement(s)
	}
}

func (w *walker) statement(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Assign:
		w.vars[s.Var] = w.expr(s.Value)
	case *ir.Store:
		w.store(s)
	case *ir.If:
		w.branch(s)
	case *ir.Loop:
		if !w.unroll(s) {
			w.loop(s)
		}
	case *ir.Scope:
		start := w.at
		w.block(s.Body)
		w.land(target{label: s.Label}, start)
	case *ir.Break:
		w.jump(target{label: s.Label})
	case *ir.Continue:
		w.jump(target{s.Label, true})
	case *ir.Return:
		w.jump(target{})
	case *ir.Trap:
		w.vars = nil
	case *ir.Call:
		w.call(s)
	case *ir.Guard:
		if w.hasRun(s.Body) { // which is the kernel as written, for pointers that overlap
			w.block(s.Body)
		}
	default:
		for _, inner := range ir.Blocks(s) {
			w.block(*inner)
		}
	}
}

func (w *walker) jump(to target) {
	w.arrivals[to] = append(w.arrivals[to], w.state)
	w.vars = nil
}

// land joins the jumps to a target with the path that falls through, in the scope and loop of a place.
func (w *walker) land(at target, in place) {
	paths := append(w.arrivals[at], w.state)
	delete(w.arrivals, at)
	w.join(in, paths...)
}

func (w *walker) join(in place, paths ...state) {
	paths = slices.DeleteFunc(paths, func(s state) bool { return s.vars == nil })
	in.frequency = 0
	for _, path := range paths {
		in.frequency += path.at.frequency
	}
	if len(paths) == 0 {
		w.state = state{at: in}
		return
	}
	w.state = state{in, paths[0].vars, paths[0].known}
	for _, path := range paths[1:] {
		w.known = slices.DeleteFunc(slices.Clone(w.known), func(a *access) bool { return !slices.Contains(path.known, a) })
	}
	for _, v := range w.order {
		if !slices.ContainsFunc(paths[1:], func(s state) bool { return s.vars[v] != w.vars[v] }) {
			continue
		}
		merge := w.newValue(merged, v.Scalar, in)
		// What a path has computed lands in the right register, and so does the likeliest value from before the paths part.
		older := map[*value]float64{}
		for _, path := range paths {
			arg := w.read(path.vars, v)
			if arg.kind == constant || arg.at.scope.holds(in.scope) {
				merge.copies += path.at.frequency
			}
			if arg.kind != constant && arg.at.scope.holds(in.scope) {
				older[arg] += path.at.frequency
			}
			merge.args = append(merge.args, arg)
		}
		merge.copies -= slices.Max(append(slices.Collect(maps.Values(older)), 0))
		w.vars[v] = merge
	}
}

func (w *walker) branch(s *ir.If) {
	if len(s.Then) == 1 && ir.Has[*ir.Trap](s.Then) && len(ir.Blocks(s.Then[0])) == 0 { // a check that released code lacks
		w.block(s.Else)
		return
	}
	cond, chance := w.expr(s.Cond), w.chance(s)
	if cond.kind == constant {
		if cond.word != 0 {
			w.block(s.Then)
		} else {
			w.block(s.Else)
		}
		return
	}
	w.branches = append(w.branches, use{cond, w.at})
	start := w.state
	w.state = start.under(chance)
	w.assume(s.Cond)
	w.block(s.Then)
	then := w.state
	w.state = state{start.at.under(1 - chance), start.vars, start.known}
	w.block(s.Else)
	if len(s.Then) > 0 && len(s.Else) > 0 && then.vars != nil && w.vars != nil { // one of them jumps over the other
		w.operations += times(then.at.frequency+w.at.frequency, 0.25)
	}
	w.join(start.at, then, w.state)
}

// unroll walks each iteration of a loop with a constant count, if that gives hardly more code than the loop.
func (w *walker) unroll(s *ir.Loop) bool {
	tally := w.tally(s)
	if tally.Entries == 0 || tally.Holds%tally.Entries != 0 || tally.Holds/tally.Entries > mostUnrolled || ir.Has[*ir.Loop](s.Body) {
		return false
	}
	// gcc expects a third of the copies' code to fold away. The loop's own counter and test are worth three and a half instructions.
	trips, size := int(tally.Holds/tally.Entries), w.size(s.Body)
	if trips > 1 && 4*trips*size > 6*size+21 {
		return false
	}
	if counted := analysis.AsFor(s); counted == nil || w.peek(counted.Counter).kind != constant || w.peek(counted.Limit).kind != constant {
		return false
	}
	for range trips {
		start := w.at
		w.block(s.Body)
		w.land(target{s.Label, true}, start)
		w.block(s.Next)
	}
	return true
}

// peek evaluates an expression without leaving its values for others to use.
func (w *walker) peek(e ir.Expr) *value {
	defer func(before state) { w.state = before }(w.state)
	w.at = place{scope: &scope{w.at.scope}}
	return w.expr(e)
}

// newLoop returns a loop that starts here.
func (w *walker) newLoop(body ir.Block) *loop {
	if w.at.loop != nil {
		w.at.loop.isInnermost = false
	}
	return &loop{
		before: w.at, body: &scope{w.at.scope}, stored: w.storedHere(body), firstStore: len(w.stores), isInnermost: true,
		streams: map[string]bool{}, held: map[*value]bool{},
	}
}

func (w *walker) loop(s *ir.Loop) {
	tally, before := w.tally(s), w.at
	perEntry := before.frequency / float64(max(tally.Entries, 1))
	l := w.newLoop(slices.Concat(s.Body, s.Next))
	l.tests, l.trips = times(perEntry, float64(tally.Tests)), times(perEntry, float64(tally.Holds))
	if w.peek(s.Cond).kind == constant { // the first test is left out
		l.tests = max(l.tests-before.frequency, 0)
	}
	w.forget(l.stored)
	w.at = place{l.body, l, l.tests}
	variables := slices.Concat(s.Body, s.Next).Assigned()
	for _, v := range variables {
		w.vars[v] = w.newValue(carried, v.Scalar, w.at, w.read(w.vars, v))
		l.carried = append(l.carried, w.vars[v])
	}
	l.test = w.expr(s.Cond)
	leaving := w.under(0)
	if leaving.at.frequency = times(perEntry, float64(tally.Tests-tally.Holds)); l.test.kind == constant && l.test.word != 0 {
		leaving.vars = nil
	}
	w.at.frequency = l.trips
	w.assume(s.Cond)
	w.block(s.Body)
	w.land(target{s.Label, true}, place{l.body, l, 0})
	w.block(s.Next)
	for i, v := range variables {
		next := l.carried[i]
		if w.vars != nil {
			next = w.read(w.vars, v)
		}
		l.carried[i].args = append(l.carried[i].args, next)
	}
	l.knownAtEnd, l.repeats = w.known, w.at.frequency
	w.loops = append(w.loops, l)
	w.state = leaving
	w.land(target{label: s.Label}, before)
}

// storedHere returns the arrays that a block may store to, as the function that it is inlined in names them.
func (w *walker) storedHere(b ir.Block) []*ir.Array {
	arrays := w.storedIn(b)
	for i, a := range arrays {
		arrays[i] = w.viewOf(a).array
	}
	return arrays
}

func (w *walker) call(s *ir.Call) {
	callee := w.named[s.Callee]
	arguments, views := map[*ir.Var]*value{}, map[*ir.Array]view{}
	var passed []*value
	for i, p := range callee.Params {
		arg := w.expr(s.Args[i].Value)
		if p.Var != nil {
			arguments[p.Var], passed = arg, append(passed, arg)
			continue
		}
		whole := w.viewOf(s.Args[i].Array)
		views[p.Array] = view{whole.array, whole.start.Plus(arg.sum, 1)}
		if len(p.Array.Members) == 0 || p.Array.Layout().Offset == 0 { // one pointer serves all fields
			passed = append(passed, arg)
		}
	}
	if w.looping[callee] == s {
		w.repeatRecursion(s)
		return
	}
	if w.isInlined(callee) {
		for i, result := range w.expand(callee, arguments, views) {
			if i < len(s.Results) {
				w.vars[s.Results[i]] = result
			}
		}
		return
	}
	w.isLeaf = false
	for l := w.at.loop; l != nil; l = l.before.loop {
		l.hasCalls = true
	}
	w.operations += times(w.at.frequency, float64(1+len(passed)))
	for _, arg := range passed {
		w.results = append(w.results, use{arg, w.at})
	}
	w.forget(w.storedHere(ir.Block{s}))
	for _, result := range s.Results {
		w.vars[result] = w.newValue(given, result.Scalar, w.at)
	}
}

func (w *walker) expr(e ir.Expr) *value {
	switch e := e.(type) {
	case *ir.Const:
		return w.constant(e.Scalar, e.Word)
	case *ir.Var:
		return w.read(w.vars, e)
	case *ir.Load:
		return w.load(e)
	case *ir.Origin:
		return w.object(w.viewOf(e.Array).array)
	}
	op := e.(*ir.Op)
	if op.Code == opgraph.Select {
		return w.selection(op)
	}
	args := make([]*value, len(op.Args))
	for i, arg := range op.Args {
		args[i] = w.expr(arg)
	}
	return w.operation(w.at, op.Code, op.Form, args...)
}

func (w *walker) selection(op *ir.Op) *value {
	// The IR reads through a pointer with several targets by a select among loads, where a processor has one load.
	if first, isLoad := op.Args[1].(*ir.Load); isLoad {
		if second, isLoad := op.Args[2].(*ir.Load); isLoad && first.Array != second.Array && slices.EqualFunc(first.Index, second.Index, ir.Equal) && !ir.ReadsMemory(op.Args[0]) {
			return w.load(first)
		}
	}
	cond, chance := w.expr(op.Args[0]), w.chance(op)
	if cond.kind == constant && cond.word != 0 {
		return w.expr(op.Args[1])
	} else if cond.kind == constant {
		return w.expr(op.Args[2])
	}
	start := w.state
	var arms [2]use
	var knownIfTrue []*access
	for i, share := range []float64{chance, 1 - chance} {
		w.at, w.known = start.at.under(share), start.known
		if i == 0 {
			w.assume(op.Args[0])
		}
		if arms[i] = (use{w.expr(op.Args[1+i]), w.at}); i == 0 {
			knownIfTrue = w.known
		}
	}
	w.state = start
	if ir.IsInt(op.Args[2], 0) {
		w.conjunction, w.knownIfTrue = op, knownIfTrue
	}
	return w.pick(w.at, op, cond, arms, chance)
}

// assume enters the code that runs if the condition just evaluated holds. What the right side of an && has loaded is at hand there.
func (w *walker) assume(cond ir.Expr) {
	if w.conjunction == cond && w.knownIfTrue != nil {
		w.known = w.knownIfTrue
	}
	w.knownIfTrue = nil
}
