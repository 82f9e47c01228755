// This file runs a loop's body on symbols. Both sides of a branch run, each with its own state, and where states meet their
// values become selects. A jump's state waits at its label; one that leaves the loop becomes an exit.

package lower

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// state is the variables' values at a point of the body, in the iterations that reach it. A nil state is unreachable.
type state struct {
	path   path
	values map[*ir.Var]*value // those assigned in this iteration
}

// execution runs one iteration of a loop on symbols. It does so again whenever a run shows that a variable
// is a counter or that an element can live in a register, since either makes more addresses known.
type execution struct {
	builder
	loop     *ir.Loop
	known    *analysis.Knowledge
	changing []*ir.Var // those that the loop assigns, then the written cells
	stored   map[*ir.Array]bool
	initials map[*ir.Var]*value
	steps    map[*ir.Var]*value // of the counters
	cells    []*cell
	outcome  *ir.Var // 0 if the loop ends normally, else one more than an index into escapes

	orderings   []*value // signed ones that are true before the loop
	hasBranches bool
	relied      []*value // the checks that the host must make (wrapping.go)

	// The results of one run.
	count    *count
	sums     map[*value]sum
	facts    []fact
	answers  map[string]int // to questions about them
	touched  []*access      // every access in the source
	accesses []*access      // those that remain, in order
	waiting  map[*ir.Label][]*state
	exits    []*state
	escapes  []ir.Stmt // jumps to places outside the loop
	jumps    int       // how many states are waiting or have left
	end      *state    // at the end of an iteration that does not leave
}

func execute(loop *ir.Loop, known *analysis.Knowledge) *execution {
	x := &execution{
		builder: builder{values: map[identity]*value{}}, loop: loop, known: known, changing: ir.Block{loop}.Assigned(),
		stored: map[*ir.Array]bool{}, initials: map[*ir.Var]*value{}, steps: map[*ir.Var]*value{}, outcome: ir.NewVar("outcome", opgraph.I32),
	}
	x.initials[x.outcome] = x.int(0)
	for store := range ir.Find[*ir.Store](ir.Block{loop}) {
		x.stored[store.Array] = true
	}
	x.hasBranches = hasBranches(loop)
	for _, condition := range known.Conditions {
		if test := x.eval(condition, nil); test.is(opgraph.Slt) || test.is(opgraph.Sle) {
			x.orderings = append(x.orderings, test)
		}
	}
	for forCells := 0; ; x.relied = x.relied[:forCells] { // only cells outlast a run
		x.run()
		if x.findCounters() {
			continue
		}
		if !x.findCells() {
			return x
		}
		forCells = len(x.relied)
	}
}

func (x *execution) run() {
	x.count, x.facts, x.touched, x.accesses, x.exits, x.escapes, x.jumps = nil, nil, nil, nil, nil, nil, 0
	x.sums, x.waiting = map[*value]sum{}, map[*ir.Label][]*state{}
	x.line = x.loop.Pos.Line
	s := &state{values: map[*ir.Var]*value{}}
	rest := x.takeCount(x.truth(x.eval(x.loop.Cond, s)))
	x.gatherFacts()
	s = x.branch(rest, s, nil, ir.Block{&ir.Break{Label: x.loop.Label}})
	x.end = x.block(x.loop.Next, x.labelled(x.loop.Label, x.loop.Body, s))
}

// initial returns a variable's value before the loop.
func (x *execution) initial(v *ir.Var) *value {
	if x.initials[v] == nil {
		x.initials[v] = x.ofVariable(entry, v)
		if e := x.known.Values[v]; e != nil {
			x.initials[v] = x.eval(e, nil)
		}
	}
	return x.initials[v]
}

// read returns a variable's value in a state. A nil state stands for the point before the loop.
func (x *execution) read(v *ir.Var, s *state) *value {
	switch {
	case s != nil && s.values[v] != nil:
		return s.values[v]
	case s == nil || !slices.Contains(x.changing, v):
		return x.initial(v)
	case x.steps[v] != nil:
		return x.induction(x.initial(v), x.steps[v])
	}
	return x.ofVariable(carried, v)
}

func (x *execution) eval(e ir.Expr, s *state) *value {
	switch e := e.(type) {
	case *ir.Var:
		return x.read(e, s)
	case *ir.Load:
		return x.load(x.locate(e.Access, s), s)
	case *ir.Origin:
		return x.ofArray(origin, opgraph.I32, e.Array)
	case *ir.Op:
		args := make([]*value, len(e.Args))
		for i, arg := range e.Args {
			args[i] = x.eval(arg, s)
		}
		return x.operation(e.Code, e.Form, args...)
	}
	literal := e.(*ir.Const)
	return x.literal(literal.Scalar, literal.Word)
}

func (x *execution) block(b ir.Block, s *state) *state {
	for _, statement := range b {
		if s == nil {
			break
		}
		x.line = statement.Position().Line
		s = x.statement(statement, s)
	}
	return s
}

func (x *execution) statement(statement ir.Stmt, s *state) *state {
	switch statement := statement.(type) {
	case *ir.Assign:
		s.values[statement.Var] = x.eval(statement.Value, s)
	case *ir.Store:
		stored := x.eval(statement.Value, s)
		x.store(x.locate(statement.Access, s), stored, s)
	case *ir.If:
		return x.branch(x.truth(x.eval(statement.Cond, s)), s, statement.Then, statement.Else)
	case *ir.Scope:
		return x.labelled(statement.Label, statement.Body, s)
	case *ir.Break, *ir.Continue, *ir.Return, *ir.Trap:
		x.jump(statement, s)
		return nil
	}
	return s
}

func (x *execution) jump(statement ir.Stmt, s *state) {
	x.jumps++
	var label *ir.Label
	if place := ir.LabelPlace(statement); place != nil {
		label = *place
	}
	_, isBreak := statement.(*ir.Break)
	_, isInside := x.waiting[label]
	switch {
	case label == x.loop.Label && isBreak:
	case isInside:
		x.waiting[label] = append(x.waiting[label], s)
		return
	default:
		x.escapes = append(x.escapes, statement)
		s.values[x.outcome] = x.int(int64(len(x.escapes)))
	}
	x.exits = append(x.exits, s)
}

func (x *execution) branch(cond *value, s *state, then, otherwise ir.Block) *state {
	if cond.kind == constant {
		if cond.word == 0 {
			return x.block(otherwise, s)
		}
		return x.block(then, s)
	}
	jumps := x.jumps
	taken := x.block(then, &state{s.path.then(cond, true), maps.Clone(s.values)})
	notTaken := x.block(otherwise, &state{s.path.then(cond, false), s.values})
	return x.rejoin(s.path, jumps, taken, notTaken)
}

// labelled runs a block whose end the jumps to a label lead to.
func (x *execution) labelled(label *ir.Label, b ir.Block, s *state) *state {
	if s == nil {
		return nil
	}
	before, jumps := s.path, x.jumps
	x.waiting[label] = nil
	end := x.block(b, s)
	arriving := x.waiting[label]
	delete(x.waiting, label)
	x.jumps -= len(arriving)
	return x.rejoin(before, jumps, append(arriving, end)...)
}

// rejoin merges the states at the end of a statement. If no jump has left it, their path is the one before it.
func (x *execution) rejoin(before path, jumpsBefore int, states ...*state) *state {
	merged := x.merge(states)
	if merged != nil && x.jumps == jumpsBefore {
		merged.path = before
	}
	return merged
}

// merge joins states of which at most one is reached in any iteration. The
// last ones parted last, so joining from the back lets their paths cancel.
func (x *execution) merge(states []*state) *state {
	var merged *state
	for _, s := range slices.Backward(states) {
		if s == nil {
			continue
		}
		if merged == nil {
			merged = s
			continue
		}
		joined := &state{x.union(s.path, merged.path), map[*ir.Var]*value{}}
		for _, v := range append(slices.Clip(x.changing), x.outcome) {
			if s.values[v] != nil || merged.values[v] != nil {
				joined.values[v] = x.along(telling(s.path, merged.path), x.read(v, s), x.read(v, merged))
			}
		}
		merged = joined
	}
	return merged
}

// findCounters looks for integer variables that each iteration changes by the same amount.
func (x *execution) findCounters() (found bool) {
	for _, v := range x.changing {
		if x.end == nil || x.steps[v] != nil || v.Scalar.IsFloat() {
			continue
		}
		if step := x.increase(x.read(v, x.end), x.ofVariable(carried, v)); step != nil {
			x.steps[v], found = step, true
		}
	}
	return found
}

// increase returns next - start in start's type if that is invariant, and otherwise nil.
func (x *execution) increase(next, start *value) *value {
	t := start.scalar()
	switch {
	case next == start:
		return x.literal(t, 0)
	case next.scalar().Bits() < t.Bits():
	case next.is(opgraph.Cast):
		return x.increase(next.args[0], start)
	case next.is(opgraph.Add) || next.is(opgraph.Sub):
		moving, fixed := next.args[0], next.args[1]
		if next.is(opgraph.Add) && fixed.varies {
			moving, fixed = fixed, moving
		}
		if fixed.varies {
			return nil
		}
		if step := x.increase(moving, start); step != nil {
			return x.apply(next.code, step, x.convert(fixed, t))
		}
	}
	return nil
}
