// This file extracts the polyhedral model of some loops: their loop dimensions, and their statements, each of which is a run of
// code that a transformation moves whole. What is not affine is left out of a domain or a subscript, which only adds dependences.

package nest

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// dimension is a loop of the model. Its iteration is the counter itself if that rises by 1, and the counter's negative if that
// falls by 1 from where an outer counter says. Any other counts from 0.
type dimension struct {
	*counted
	iteration *ir.Var
	alias     *ir.Var         // stands for the counter in the model, whatever its type
	value     ir.Expr         // the counter's, from its iteration, outer aliases and parameters
	position  analysis.Form   // the same, from iterations and parameters
	bounds    []analysis.Form // none is negative
	isAffine  bool            // the bounds are all that limits it
	mayWrap   bool            // outside the iterations of the loops around it
}

type statement struct {
	body       ir.Block
	dimensions []*dimension // the loops around it, outermost first
	places     []int        // among its siblings, outside each of those loops and inside the last
	accesses   []access
}

type model struct {
	*analysis.Space
	loops      ir.Block
	statements []*statement
	dimensions []*dimension
	needed     analysis.Vars // after the loops
	options    Options
	premise
	isConsulted bool // about a dependence
}

// extent says how to cut loops into statements.
type extent struct {
	depth  int  // loops below so many are inside statements
	single bool // each statement of the IR is one of the model's
}

const anyDepth = 1 << 10

func (t *transformer) modelOf(loops ir.Block, e extent) (*model, error) {
	m := &model{Space: analysis.NewSpace(loops), loops: loops, needed: t.neededAfter(loops[len(loops)-1]), options: t.Options}
	m.cut(loops, e, &statement{}, analysis.Bindings{})
	for _, p := range m.statements {
		exposed, _ := analysis.Inflow(p.body)
		for _, l := range m.dimensions {
			if exposed[l.Counter] && !slices.ContainsFunc(p.dimensions, func(own *dimension) bool { return own.Counter == l.Counter }) {
				return nil, diag.Errorf(p.body[0].Position(), "line %d reads the counter %s outside its loop", p.body[0].Position().Line, l.Counter.Name)
			}
		}
	}
	m.addScalars(loops)
	return m, nil
}

// relied returns what must hold for the model to be true.
func (m *model) relied() premise {
	m.claimSubscripts()
	m.atoms = m.Parameters
	return m.premise
}

func (m *model) cut(b ir.Block, e extent, around *statement, values analysis.Bindings) {
	if len(b) == 0 { // the passes may have left nothing of a body
		m.statements = append(m.statements, &statement{dimensions: around.dimensions, places: append(slices.Clip(around.places), 0)})
	}
	isDimension := func(s ir.Stmt) bool { return len(around.dimensions) < e.depth && asCounted(s) != nil }
	for start, end := 0, 0; start < len(b); start = end {
		p := &statement{dimensions: around.dimensions, places: append(slices.Clip(around.places), start)}
		end = start + 1
		if isDimension(b[start]) {
			values.Forget(b[start:end])
			inner := maps.Clone(values)
			l := m.enter(asCounted(b[start]), inner, around.domain())
			m.noteReached(l, around.dimensions)
			m.dimensions, p.dimensions = append(m.dimensions, l), append(slices.Clip(p.dimensions), l)
			m.cut(l.Body, e, p, inner)
			continue
		}
		for end < len(b) && !e.single && !isDimension(b[end]) {
			end++
		}
		p.body = b[start:end]
		m.collect(p, p.body, p.domain(), values)
		m.statements = append(m.statements, p)
	}
}

func (p *statement) domain() (bounds []analysis.Form) {
	for _, l := range p.dimensions {
		bounds = append(bounds, l.bounds...)
	}
	return bounds
}

func (m *model) isCounter(v *ir.Var) bool {
	return slices.ContainsFunc(m.dimensions, func(l *dimension) bool { return l.Counter == v })
}

// enter makes a loop dimension, and binds its counter.
func (m *model) enter(c *counted, values analysis.Bindings, around []analysis.Form) *dimension {
	l := &dimension{counted: c, iteration: twin(c.Counter), alias: twin(c.Counter)}
	m.Iterations[l.iteration], m.Iterations[l.alias] = true, true
	start, limit, direction := values.In(c.Start), values.In(c.Limit), int64(1)
	if c.Step < 0 {
		direction = -1
	}
	read := func(e ir.Expr) analysis.Form { return m.boundOf(l, e, around) }
	from := read(start)
	var lower analysis.Form
	countsFromZero := c.Step != 1 && (c.Step != -1 || m.IsParameter(start))
	switch first, hasFirst := m.Affine(from); {
	case !countsFromZero:
		l.value, l.position = c.after(c.number(0), l.iteration), analysis.Whole(l.iteration).Times(direction)
		lower = l.position.Minus(from).Times(direction)
	case hasFirst:
		l.value, l.position, lower = c.after(start, l.iteration), first.Plus(analysis.Whole(l.iteration), c.Step), analysis.Whole(l.iteration)
	default:
		return l
	}
	m.Positions[l.alias] = l.position
	lowers, hasLower := m.Constraints(lower, read)
	uppers, hasUpper := m.Constraints(m.limitOf(l, limit, read).Minus(l.position).Times(direction).Offset(-1), read)
	l.isAffine = hasLower && hasUpper
	if !l.isAffine && (c.Stride() > 1 || c.Test != nil) {
		return l // it might wrap
	}
	l.bounds, values[c.Counter] = append(lowers, uppers...), l.alias
	aliased := &counted{ir.For{Counter: l.alias, Start: start, Limit: limit, Step: c.Step}}
	if c.Test != nil {
		aliased.Test = values.In(c.Test)
	}
	span, isKnown := m.Affine(analysis.FormOf(aliased.span(), analysis.Exact))
	isOrdered := c.Test != nil && isKnown && analysis.Implies(around, span)
	m.add(func(p *prover) {
		if len(lowers) > 0 {
			p.exact(start)
		}
		if len(uppers) > 0 {
			p.exact(limit)
		}
		p.loop(aliased, l.isAffine, isOrdered)
		iterations := p.values[l.alias].Times(analysis.Exactly(direction))
		if countsFromZero {
			iterations = analysis.Interval{Low: 0, High: max(iterations.Minus(p.rangeOf(start).Times(analysis.Exactly(direction))).Over(c.Stride()).High, 0)}
		}
		p.values[l.iteration] = iterations
	})
	return l
}

// noteReached lets a guard compute a loop dimension's bounds, where the loops around it have an iteration.
func (m *model) noteReached(l *dimension, around []*dimension) {
	var entered ir.Expr
	for _, outer := range around {
		entered = both(entered, outer.entered())
		if !m.IsParameter(entered) {
			return
		}
	}
	m.reached = append(m.reached, reach{l.Start, entered}, reach{l.Limit, entered})
}

// limitOf reads an unsigned max(n, 2) - 2 as n - 2. No rising counter is below 0, so that may be negative.
func (m *model) limitOf(l *dimension, limit ir.Expr, read func(ir.Expr) analysis.Form) analysis.Form {
	if a, b, ok := analysis.AsSaturatedDifference(limit); ok && l.Step > 0 && !m.IsParameter(limit) {
		m.natural = append(m.natural, limit)
		return read(a).Minus(read(b))
	}
	return read(limit)
}

// boundOf reads a bound with the help of the loops around it. They may show that an unsigned n - i does not wrap, or that i / 2 rounds down.
func (m *model) boundOf(l *dimension, e ir.Expr, around []analysis.Form) analysis.Form {
	isNatural := func(form analysis.Form) bool {
		forms, all := m.Constraints(form, func(e ir.Expr) analysis.Form { return m.boundOf(l, e, around) })
		return all && !slices.ContainsFunc(forms, func(form analysis.Form) bool { return !form.IsSmall() || !analysis.Implies(around, form) })
	}
	written := analysis.FormOf(e, analysis.Exact)
	bound := written
	for _, t := range written.Terms {
		op, ok := t.Atom.Expr.(*ir.Op)
		if !ok || !analysis.IsWide(op.Type()) || m.IsAtom(op) {
			continue
		}
		value := analysis.Whole(op)
		if op.Code == opgraph.Sub {
			if gap := m.boundOf(l, op.Args[0], around).Minus(m.boundOf(l, op.Args[1], around)); isNatural(gap) {
				value, l.mayWrap, m.natural = gap, true, append(m.natural, op)
			}
		} else if divisor, _ := ir.IntValue(op.Args[len(op.Args)-1]); op.Code == opgraph.Div && divisor > 1 && isNatural(m.boundOf(l, op.Args[0], around)) {
			value = analysis.Whole(analysis.Floor(op.Args[0], divisor))
		}
		bound = bound.Plus(analysis.Whole(op), -t.Coefficient).Plus(value, t.Coefficient)
	}
	return bound
}

// assuming adds what an integer test says to a domain.
func (m *model) assuming(domain []analysis.Form, cond ir.Expr) []analysis.Form {
	domain = slices.Clip(domain)
	for _, test := range analysis.Conjuncts(cond) {
		op, ok := test.(*ir.Op)
		if !ok || !analysis.IsOrdering(op) && op.Code != opgraph.Eq || analysis.MayFault(op) {
			continue
		}
		read := func(e ir.Expr) analysis.Form { return analysis.FormOf(e, analysis.Exact) }
		gap := analysis.Slack(op.Code, read(op.Args[0]), read(op.Args[1]))
		forms, _ := m.Constraints(gap, read)
		if op.Code == opgraph.Eq {
			others, _ := m.Constraints(gap.Times(-1), read)
			forms = append(forms, others...)
		}
		if len(forms) > 0 {
			m.add(func(p *prover) { p.exact(op.Args[0]); p.exact(op.Args[1]) })
		}
		domain = append(domain, forms...)
	}
	return domain
}

// requireAffine is for the transformations that build loops anew.
func requireAffine(dimensions []*dimension) error {
	for _, l := range dimensions {
		if l.value == nil {
			return diag.Errorf(l.Pos, "the loop at line %d has a step of %d, so its start must be a sum of multiples of the counters around it", l.Pos.Line, l.Step)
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
			if c == nil || !m.isCounter(c.Counter) {
				continue
			}
			c.Body, c.Pragmas = skeleton(c.Body), nil
			if m.needed[c.Counter] || c.Body != nil {
				empty = append(empty, c.stmt())
			}
		}
		return empty
	}
	return append(result, skeleton(loops)...)
}
