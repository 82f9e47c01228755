// This file makes a loop's body a block that branches to itself. What an iteration leaves to the next becomes a variable, which the
// blocks before the loop set. They also compute what does not change in it. An address that steps evenly gets a pointer of the chip
// or else a counter of its own, and one more counter stands for the controller that the chip lacks.

package isel

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/frontend/analysis"
	"cgramap/opgraph"
	graphanalysis "cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

type loop struct {
	ranges   graphanalysis.Ranges
	delays   []*delay
	starts   map[*term]*term // of its variables, in terms of the others
	steps    map[*term]*term // of those that are counters
	pointers []pointer
	exit     *term
}

// delay is a variable that holds an operand of an earlier iteration.
type delay struct {
	operand opgraph.Operand
	value
}

// pointer is a counter that holds an address.
type pointer struct {
	form     linear
	variable *term
	isStore  bool
}

func (c *converter) startLoop() {
	c.loop = &loop{ranges: graphanalysis.FindRanges(c.graph, c.order), starts: map[*term]*term{}, steps: map[*term]*term{}, exit: c.number(0)}
}

// atEntry returns a term's value when the loop starts, if the host knows that, and else the term.
func (c *converter) atEntry(t *term) *term {
	values := c.before(c.block, t)
	if len(slices.Compact(values)) == 1 && values[0].level <= atLaunch {
		return values[0]
	}
	return t
}

// read returns a variable. A loop knows what the blocks before it have set: a value of the host, or a narrower one that is extended.
func (c *converter) read(id opgraph.VariableID) value {
	v := c.variables[id]
	if c.loop == nil {
		return v
	}
	t := c.types[id]
	for _, narrow := range []opgraph.Type{opgraph.U32, opgraph.I32} {
		if v.isWide && slices.Equal(c.before(c.block, v.High), c.before(c.block, expand.Extend(c.terms, v.Low, narrow, 32).High)) {
			t = narrow
		}
	}
	return c.ofType(pair{Low: c.atEntry(v.Low), High: c.atEntry(v.High)}, t)
}

func (c *converter) state(name string, start *term, bounds graphanalysis.Range) *term {
	v := c.variable(name, varying, bounds)
	c.loop.starts[v] = start
	return v
}

func (c *converter) carried(arg opgraph.Operand) value {
	if len(arg.Init) < arg.Distance { // a phi ignores them
		arg.Init = make([]opgraph.Immediate, arg.Distance)
	}
	if i := slices.IndexFunc(c.loop.delays, func(d *delay) bool { return d.operand.Node == arg.Node && slices.Equal(d.operand.Init, arg.Init) }); i >= 0 {
		return c.loop.delays[i].value
	}
	n, bounds := &c.graph.Nodes[arg.Node], c.loop.ranges[arg.Node]
	c.origin = origin{name: n.Name, line: n.Line}
	for _, m := range arg.Init {
		initial := c.immediate(m)
		if isZero := initial.Low.equals(0) && initial.High.equals(0); initial.Range == (graphanalysis.Range{}) && !isZero { // the zero Range also stands for none
			initial.Range = anyWord
		}
		bounds = graphanalysis.Range{Min: min(bounds.Min, initial.Range.Min), Max: max(bounds.Max, initial.Range.Max)}
	}
	start := c.immediate(arg.Init[0])
	words := pair{Low: c.state(n.Name, start.Low, bounds), High: c.state(n.Name+".high", start.High, anyWord)}
	d := &delay{arg, value{pair: c.tightened(words, bounds), isWide: true}}
	c.loop.delays = append(c.loop.delays, d)
	if counter, isCounter := graphanalysis.CounterOf(c.graph, arg.Node); isCounter && slices.Equal(arg.Init, []opgraph.Immediate{counter.Start}) && n.Type.Bits() >= wordBits {
		step := &c.graph.Nodes[counter.Step.Node]
		c.loop.steps[words.Low] = c.compute(opgraph.Mov, step.Form, c.immediate(step.Value)).Low
	}
	return d.value
}

// isFirst returns a condition that holds in the first so many iterations.
func (c *converter) isFirst(iterations int) value {
	later := c.number(0)
	for range iterations {
		flag := c.state("first", c.number(1), graphanalysis.Range{Max: 1})
		c.sets[flag], later = later, flag
	}
	return value{pair: pair{Low: later}}
}

// progression splits an address into its value in the first iteration, its step, and the part that follows no rule.
func (c *converter) progression(address linear) (start, step *term, rest linear) {
	isIrregular := func(t analysis.Term[*term]) bool { return t.Atom.level == varying && c.loop.steps[t.Atom] == nil }
	first, stride := linear{Constant: address.Constant}, linear{}
	for _, t := range address.Without(isIrregular).Terms {
		if step := c.loop.steps[t.Atom]; step != nil {
			t.Atom, stride = c.loop.starts[t.Atom], stride.Plus(c.linearOf(step), t.Coefficient)
		}
		first = first.Plus(c.linearOf(t.Atom), t.Coefficient)
	}
	return c.atEntry(c.sum(first)), c.sum(stride), address.Only(isIrregular)
}

// streams gives an access one of the chip's pointers, if it can. A kernel cannot set those, so its loop must run only once.
func (c *converter) streams(a *access, address linear) bool {
	left := &c.freeReads
	if a.stored != nil {
		left = &c.freeWrites
	}
	if c.loop == nil || *left <= 0 || c.isRepeated {
		return false
	}
	start, step, rest := c.progression(address)
	if a.isStream = rest.IsConstant() && start.level <= atLaunch && isImmediate(step); a.isStream {
		a.address, a.stride = start, int32(step.number())
		*left--
	}
	return a.isStream
}

func isImmediate(t *term) bool {
	return t.level == literal && t.number() >= openedge.MinImmediate && t.number() <= openedge.MaxImmediate
}

// addressTerm lets accesses that lie a constant apart share a counter. A store comes late in its iteration, and a value that waits
// takes copies, so it gets another counter than the loads where the host can start that.
func (c *converter) addressTerm(address linear, isStore bool) *term {
	if c.loop == nil {
		return c.sum(address)
	}
	start, step, rest := c.progression(address)
	if step.equals(0) {
		return c.sum(address)
	}
	form := address.Minus(rest)
	for _, p := range c.loop.pointers {
		if gap, isConstant := form.Gap(p.form); isConstant && (p.isStore == isStore || start.level > atLaunch) {
			return c.sum(rest.Plus(analysis.Multiple(p.variable, 1), 1).Offset(gap))
		}
	}
	v := c.state(fmt.Sprint("address_", len(c.loop.pointers)), start, anyWord)
	c.sets[v], c.loop.pointers = c.do(opgraph.Add, v, step), append(c.loop.pointers, pointer{form, v, isStore})
	return c.sum(rest.Plus(analysis.Multiple(v, 1), 1))
}

func (c *converter) finishLoop() {
	for i := 0; i < len(c.loop.delays); i++ { // a longer delay adds the one before it
		d := c.loop.delays[i]
		next := c.operand(opgraph.Operand{Node: d.operand.Node, Distance: d.operand.Distance - 1, Init: d.operand.Init[1:]})
		c.sets[d.Low] = next.Low
		if d.High.kind == isVariable {
			c.sets[d.High] = next.High
		}
	}
	c.origin = origin{name: "trips"}
	c.countTrips()
	c.rewrite(c.rewriter(func(t *term) *term {
		if t.level != steady || t.kind == isVariable {
			return nil
		}
		v := c.variable(t.name, steady, t.bounds)
		c.loop.starts[v] = t
		return v
	}))
	for _, v := range slices.SortedFunc(maps.Keys(c.loop.starts), (*term).Compare) {
		for i, start := range c.before(c.block, c.loop.starts[v]) {
			if start.level > atLaunch {
				start = c.regrouped(start)
			}
			c.predecessors[i].sets[v] = start
		}
	}
	// What the loop delivers is often what it carries, and then the block after it reads that variable.
	c.next.rewrite(c.rewriter(func(t *term) *term {
		for _, d := range c.loop.delays {
			for _, v := range []*term{d.Low, d.High} {
				if t.kind == isVariable && t.level == steady && c.sets[t] != nil && c.sets[t] == c.sets[v] && len(c.next.predecessors) == 1 {
					return v
				}
			}
		}
		return nil
	}))
}

// regrouped returns a start without the chain of additions that it has from two blocks, if it is a multiple of one value plus what the host knows.
func (r *routine) regrouped(t *term) *term {
	if form := r.linearOf(t); len(form.Only(func(t analysis.Term[*term]) bool { return t.Atom.level > atLaunch }).Terms) <= 2 && t.is(opgraph.Add) {
		return r.sum(form)
	}
	return t
}

// countTrips gives the loop its condition. The counter's old value decides, so that the branch need not wait for the subtraction.
func (c *converter) countTrips() {
	const guessAlone, guessNested = 32, 8
	trips := c.atEntry(c.variables[opgraph.TripCount].Low)
	c.leastTrips, c.trips = 1, guessAlone
	if c.isRepeated {
		c.trips = guessNested
	}
	if trips.equals(math.MaxInt32) && !c.loop.exit.equals(0) {
		c.condition = c.not(c.loop.exit)
		return
	}
	if trips.level == literal && trips.number() > 0 && c.loop.exit.equals(0) {
		c.leastTrips, c.trips = int(trips.number()), int(trips.number())
	}
	left := c.state("trips", c.do(opgraph.Add, trips, c.number(-1)), anyWord)
	c.sets[left], c.condition = c.do(opgraph.Add, left, c.number(-1)), c.do(opgraph.Select, c.loop.exit, c.number(0), left)
}
