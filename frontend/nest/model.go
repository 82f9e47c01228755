// This file extracts the polyhedral model of some loops. Its statements are pieces: runs of code that a
// transformation moves whole. What is not affine is left out of a domain or a subscript, which only adds dependences.

package nest

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// level is a loop of the model. Its iteration is the counter itself if that rises by 1, and the counter's negative if that
// falls by 1 from where an outer counter says. Any other counts from 0.
type level struct {
	*counted
	iteration *ir.Var
	alias     *ir.Var  // stands for the counter in the model, whatever its type
	value     ir.Expr  // the counter's, from its iteration, outer aliases and parameters
	position  linear   // the same, from iterations and parameters
	bounds    []linear // none is negative
	isAffine  bool     // the bounds are all that limits it
	mayWrap   bool     // outside the iterations of the loops around it
}

type piece struct {
	body     ir.Block
	levels   []*level // the loops around it, outermost first
	places   []int    // among its siblings, outside each of those loops and inside the last
	accesses []access
}

type model struct {
	effects
	loops      ir.Block
	pieces     []*piece
	levels     []*level
	iterations analysis.Vars      // and aliases
	positions  map[ir.Expr]linear // by alias
	parameters []ir.Expr
	needed     analysis.Vars // after the loops
	options    Options
	premise
	isConsulted bool // about a dependence
}

// extent says how to cut loops into pieces.
type extent struct {
	depth  int  // loops below so many are inside pieces
	single bool // each statement is a piece
}

const anyDepth = 1 << 10

func (t *transformer) modelOf(loops ir.Block, e extent) (*model, error) {
	m := &model{effects: effectsOf(loops), loops: loops, iterations: analysis.Vars{}, positions: map[ir.Expr]linear{}, needed: t.neededAfter(loops[len(loops)-1]), options: t.Options}
	m.cut(loops, e, &piece{}, bindings{})
	for _, p := range m.pieces {
		exposed, _ := inflow(p.body)
		for _, l := range m.levels {
			if exposed[l.counter] && !slices.ContainsFunc(p.levels, func(own *level) bool { return own.counter == l.counter }) {
				return nil, diag.Errorf(p.body[0].Position(), "line %d reads the counter %s outside its loop", p.body[0].Position().Line, l.counter.Name)
			}
		}
	}
	m.addScalars(loops)
	return m, nil
}

// relied returns what must hold for the model to be true.
func (m *model) relied() premise {
	m.claimSubscripts()
	m.atoms = m.parameters
	return m.premise
}

func (m *model) cut(b ir.Block, e extent, around *piece, values bindings) {
	if len(b) == 0 { // the passes may have left nothing of a body
		m.pieces = append(m.pieces, &piece{levels: around.levels, places: append(slices.Clip(around.places), 0)})
	}
	isLevel := func(s ir.Stmt) bool { return len(around.levels) < e.depth && asCounted(s) != nil }
	for start, end := 0, 0; start < len(b); start = end {
		p := &piece{levels: around.levels, places: append(slices.Clip(around.places), start)}
		if end = start + 1; isLevel(b[start]) {
			m.forget(values, b[start:end])
			inner := maps.Clone(values)
			l := m.enter(asCounted(b[start]), inner, around.domain())
			m.noteReached(l, around.levels)
			m.levels, p.levels = append(m.levels, l), append(slices.Clip(p.levels), l)
			m.cut(l.body, e, p, inner)
			continue
		}
		for end < len(b) && !e.single && !isLevel(b[end]) {
			end++
		}
		p.body = b[start:end]
		m.collect(p, p.body, p.domain(), values)
		m.pieces = append(m.pieces, p)
	}
}

func (p *piece) domain() (bounds []linear) {
	for _, l := range p.levels {
		bounds = append(bounds, l.bounds...)
	}
	return bounds
}

func (m *model) isCounter(v *ir.Var) bool {
	return slices.ContainsFunc(m.levels, func(l *level) bool { return l.counter == v })
}

func (m *model) forget(values bindings, b ir.Block) {
	for _, v := range b.Assigned() {
		delete(values, v)
	}
}

// enter makes a level, and binds its counter.
func (m *model) enter(c *counted, values bindings, around []linear) *level {
	l := &level{counted: c, iteration: twin(c.counter), alias: twin(c.counter)}
	m.iterations[l.iteration], m.iterations[l.alias] = true, true
	start, limit, direction := values.in(c.start), values.in(c.limit), int64(1)
	if c.step < 0 {
		direction = -1
	}
	read := func(e ir.Expr) linear { return m.boundOf(l, e, around) }
	from := read(start)
	var lower linear
	countsFromZero := c.step != 1 && (c.step != -1 || m.isParameter(start))
	switch first, hasFirst := m.known(from); {
	case !countsFromZero:
		l.value, l.position = c.after(c.number(0), l.iteration), atom(l.iteration).times(direction)
		lower = l.position.plus(from, -1).times(direction)
	case hasFirst:
		l.value, l.position, lower = c.after(start, l.iteration), first.plus(atom(l.iteration), c.step), atom(l.iteration)
	default:
		return l
	}
	m.positions[l.alias] = l.position
	lowers, hasLower := m.conditions(lower, read)
	uppers, hasUpper := m.conditions(m.limitOf(l, limit, read).plus(l.position, -1).times(direction).plus(number(1), -1), read)
	l.isAffine = hasLower && hasUpper
	if !l.isAffine && (c.stride() > 1 || c.test != nil) {
		return l // it might wrap
	}
	l.bounds, values[c.counter] = append(lowers, uppers...), l.alias
	aliased := &counted{counter: l.alias, start: start, limit: limit, step: c.step}
	if c.test != nil {
		aliased.test = values.in(c.test)
	}
	span, isKnown := m.affine(aliased.span(), exact)
	isOrdered := c.test != nil && isKnown && implies(around, span)
	m.add(func(p *prover) {
		if len(lowers) > 0 {
			p.exact(start)
		}
		if len(uppers) > 0 {
			p.exact(limit)
		}
		p.loop(aliased, l.isAffine, isOrdered)
		iterations := p.values[l.alias].times(exactly(direction))
		if countsFromZero {
			iterations = interval{0, max(iterations.minus(p.rangeOf(start).times(exactly(direction))).over(c.stride()).high, 0)}
		}
		p.values[l.iteration] = iterations
	})
	return l
}

// noteReached lets a guard compute a level's bounds, where the loops around it have an iteration.
func (m *model) noteReached(l *level, around []*level) {
	var entered ir.Expr
	for _, outer := range around {
		entered = both(entered, outer.entered())
		if !m.isParameter(entered) {
			return
		}
	}
	m.reached = append(m.reached, reach{l.start, entered}, reach{l.limit, entered})
}

// limitOf sees through what takeOffset makes of an unsigned i + 2 < n. No rising counter is below 0, so n - 2 may be negative.
func (m *model) limitOf(l *level, limit ir.Expr, read func(ir.Expr) linear) linear {
	if gap, ok := limit.(*ir.Op); ok && gap.Code == opgraph.Sub && l.step > 0 && !m.isParameter(limit) {
		if clamp, ok := gap.Args[0].(*ir.Op); ok && clamp.Code == opgraph.Umax && ir.Equal(clamp.Args[1], gap.Args[1]) {
			m.natural = append(m.natural, gap)
			return read(clamp.Args[0]).plus(read(gap.Args[1]), -1)
		}
	}
	return read(limit)
}

// boundOf reads a bound with the help of the loops around it. They may show that an unsigned n - i does not wrap, or that i / 2 rounds down.
func (m *model) boundOf(l *level, e ir.Expr, around []linear) linear {
	isNatural := func(form linear) bool {
		forms, all := m.conditions(form, func(e ir.Expr) linear { return m.boundOf(l, e, around) })
		return all && !slices.ContainsFunc(forms, func(form linear) bool { return !form.isSmall() || !implies(around, form) })
	}
	written := linearOf(e, exact)
	bound := written
	for _, t := range written.terms {
		op, ok := t.atom.(*ir.Op)
		if !ok || !isWide(op.Type()) || m.isKnown(op) {
			continue
		}
		value := atom(op)
		if op.Code == opgraph.Sub {
			if gap := m.boundOf(l, op.Args[0], around).plus(m.boundOf(l, op.Args[1], around), -1); isNatural(gap) {
				value, l.mayWrap, m.natural = gap, true, append(m.natural, op)
			}
		} else if divisor, _ := ir.IntValue(op.Args[len(op.Args)-1]); op.Code == opgraph.Div && divisor > 1 && isNatural(m.boundOf(l, op.Args[0], around)) {
			value = atom(floorOf(op.Args[0], divisor))
		}
		bound = bound.plus(atom(op), -t.coefficient).plus(value, t.coefficient)
	}
	return bound
}

// conditions returns affine forms that are not negative where l is not, and whether they say all that l says.
// read gives the form of an operand of a minimum, a maximum or a quotient.
func (m *model) conditions(l linear, read func(ir.Expr) linear) (forms []linear, all bool) {
	for _, t := range l.terms {
		if m.isKnown(t.atom) {
			continue
		}
		rest := l.plus(atom(t.atom), -t.coefficient)
		if operands, greater := asExtreme(t.atom); operands != nil && greater == (t.coefficient < 0) {
			first, allFirst := m.conditions(rest.plus(read(operands[0]), t.coefficient), read)
			second, allSecond := m.conditions(rest.plus(read(operands[1]), t.coefficient), read)
			return append(first, second...), allFirst && allSecond
		}
		switch dividend, divisor := asFloor(t.atom); {
		case divisor == 0 || !rest.isSmall():
		case t.coefficient == 1:
			return m.conditions(rest.times(divisor).plus(read(dividend), 1), read)
		case t.coefficient == -1:
			return m.conditions(rest.times(divisor).plus(number(divisor-1), 1).plus(read(dividend), -1), read)
		}
		return nil, false
	}
	return []linear{m.intern(l)}, true
}

// isKnown reports whether an atom is an iteration or a parameter, which is anything that the loops leave unchanged.
func (m *model) isKnown(e ir.Expr) bool {
	if v, ok := e.(*ir.Var); ok && m.iterations[v] {
		return true
	}
	return m.isParameter(e)
}

func (m *model) isParameter(e ir.Expr) bool {
	return m.leaves(e) && !ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && m.iterations[v] })
}

func (m *model) affine(e ir.Expr, r reading) (linear, bool) { return m.known(linearOf(e, r)) }

func (m *model) known(l linear) (linear, bool) {
	if slices.ContainsFunc(l.terms, func(t term) bool { return !m.isKnown(t.atom) }) {
		return linear{}, false
	}
	return m.intern(l), true
}

// intern puts positions for aliases, and makes parameters that are written alike the same object.
func (m *model) intern(l linear) linear {
	for _, t := range l.terms {
		if position, isAlias := m.positions[t.atom]; isAlias {
			l = l.plus(atom(t.atom), -t.coefficient).plus(position, t.coefficient)
		}
	}
	l.terms = slices.Clone(l.terms)
	for i, t := range l.terms {
		if v, ok := t.atom.(*ir.Var); ok && m.iterations[v] {
			continue
		}
		if known := slices.IndexFunc(m.parameters, func(p ir.Expr) bool { return ir.Equal(p, t.atom) }); known >= 0 {
			l.terms[i].atom = m.parameters[known]
		} else {
			m.parameters = append(m.parameters, t.atom)
		}
	}
	return l
}

// assuming adds what an integer test says to a domain.
func (m *model) assuming(domain []linear, cond ir.Expr) []linear {
	op, ok := cond.(*ir.Op)
	if !ok || op.Code != opgraph.Select && mayFault(op) {
		return domain
	}
	domain = slices.Clip(domain)
	switch op.Code {
	case opgraph.Select:
		if ir.IsInt(op.Args[2], 0) {
			return m.assuming(m.assuming(domain, op.Args[0]), op.Args[1])
		}
	case opgraph.Slt, opgraph.Sle, opgraph.Ult, opgraph.Ule, opgraph.Eq:
		read := func(e ir.Expr) linear { return linearOf(e, exact) }
		gap := read(op.Args[1]).plus(read(op.Args[0]), -1)
		if op.Code == opgraph.Slt || op.Code == opgraph.Ult {
			gap.constant--
		}
		forms, _ := m.conditions(gap, read)
		if op.Code == opgraph.Eq {
			others, _ := m.conditions(gap.times(-1), read)
			forms = append(forms, others...)
		}
		if len(forms) > 0 {
			m.add(func(p *prover) { p.exact(op.Args[0]); p.exact(op.Args[1]) })
		}
		return append(domain, forms...)
	}
	return domain
}

// requireAffine is for the transformations that build loops anew.
func requireAffine(levels []*level) error {
	for _, l := range levels {
		if l.value == nil {
			return diag.Errorf(l.Pos, "the loop at line %d has a step of %d, so its start must be a sum of multiples of the counters around it", l.Pos.Line, l.step)
		} else if !l.isAffine {
			return diag.Errorf(l.Pos, "the bounds of the loop at line %d are not affine in the counters around it", l.Pos.Line)
		}
	}
	return nil
}

// withFinalCounters adds empty loops that give the counters their last values, if any is needed afterwards.
func (m *model) withFinalCounters(result, loops ir.Block) ir.Block {
	var skeleton func(b ir.Block) ir.Block
	skeleton = func(b ir.Block) (empty ir.Block) {
		for _, s := range b {
			c := asCounted(s)
			if c == nil || !m.isCounter(c.counter) {
				continue
			}
			if c.body, c.pragmas = skeleton(c.body), nil; m.needed[c.counter] || c.body != nil {
				empty = append(empty, c.stmt())
			}
		}
		return empty
	}
	return append(result, skeleton(loops)...)
}
