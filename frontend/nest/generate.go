// This file hands a model and a schedule to the code generator, and turns its loops into IR.

package nest

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/opgraph"
)

type generator struct {
	*model
	times   [][]row // by piece
	levels  int     // of the longest time
	integer opgraph.Type
	values  map[int]ir.Expr // of the generator's variables
	claimed *premise
}

// reschedule returns loops that run the pieces at their new times, unless that breaks a dependence.
func (t *transformer) reschedule(m *model, loops ir.Block, times schedule) (ir.Block, error) {
	if err := requireAffine(m.levels); err != nil {
		return nil, err
	}
	if err := m.check(times); err != nil {
		return nil, err
	}
	t.premise.join(m.relied())
	g := &generator{model: m, claimed: &t.premise, integer: opgraph.I32, values: map[int]ir.Expr{}}
	for _, p := range m.pieces {
		g.times = append(g.times, times(p))
		g.levels = max(g.levels, len(times(p)))
	}
	tree, err := scan.Generate(g.problem())
	if err != nil {
		return nil, err
	}
	return m.withFinalCounters(g.block(tree), loops), nil
}

func (g *generator) problem() scan.Problem {
	parameters := g.usedParameters()
	problem := scan.Problem{Parameters: len(parameters), Levels: g.levels}
	for i, p := range parameters {
		if g.values[i+1] = g.valueOf(i); !p.Type().IsSigned() {
			problem.Context.NonNegative = append(problem.Context.NonNegative, poly.Variable(i+1))
		}
	}
	for i, p := range g.pieces {
		s := &system{numbers: map[unknown]int{}, count: len(parameters) + g.levels + len(p.levels)}
		for k, parameter := range parameters {
			s.numbers[unknown{atom: parameter}] = k + 1
		}
		for k, l := range p.levels {
			s.numbers[unknown{atom: l.iteration}] = len(parameters) + g.levels + k + 1
		}
		var scattering poly.Polyhedron
		for level := range g.levels {
			r, time := g.row(i, level), poly.Variable(len(parameters)+level+1)
			if form := s.affine(r.form, false); r.tile > 0 {
				scattering = scattering.And(inTile(form, time, r.tile))
			} else {
				scattering.Zero = append(scattering.Zero, time.Minus(form))
			}
		}
		domain := poly.Where(s.all(p.domain(), false)...)
		problem.Statements = append(problem.Statements, scan.Statement{Iterators: len(p.levels), Domain: poly.Set{domain}, Scattering: poly.Set{scattering}})
	}
	return problem
}

// usedParameters leaves out those that only subscripts have. It also picks a type that holds them and the counters.
func (g *generator) usedParameters() (used []ir.Expr) {
	for i, p := range g.pieces {
		forms := p.domain()
		for _, r := range g.times[i] {
			forms = append(forms, r.form)
		}
		for _, form := range forms {
			if needsLong(form) {
				g.integer = opgraph.I64
			}
			for _, t := range form.terms {
				if slices.Contains(g.parameters, t.atom) && !slices.Contains(used, t.atom) {
					used = append(used, t.atom)
				}
			}
		}
	}
	g.parameters = used
	return used
}

// row goes on past a piece's time with zeros, and then with its own loops.
func (g *generator) row(piece, level int) row {
	switch {
	case level < len(g.times[piece]):
		return g.times[piece][level]
	case level >= g.levels:
		return g.pieces[piece].levels[level-g.levels].row()
	}
	return row{}
}

func (g *generator) block(nodes []scan.Node) (b ir.Block) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *scan.Loop:
			b = append(b, g.loop(node))
		case *scan.Guard:
			var cond ir.Expr
			for _, c := range node.Conditions {
				cond = both(cond, g.condition(c))
			}
			b = append(b, when(cond, g.block(node.Body))...)
		case *scan.Call:
			p, values := g.pieces[node.Statement], bindings{}
			for i, l := range p.levels {
				values[l.iteration] = ir.Convert(g.expr(node.Iterators[i]), l.iteration.Scalar)
				values[l.alias] = values.in(g.counterAt(l, node.Iterators[i]))
				values[l.counter] = values[l.alias]
			}
			b = append(b, values.apply(duplicate(p.body))...)
		}
	}
	return b
}

// counterAt returns a level's value. Where the iteration is an exact quotient, the step cancels what it can of the divisor.
func (g *generator) counterAt(l *level, iteration scan.Expr) ir.Expr {
	q, ok := iteration.(scan.Quotient)
	if !ok || q.Rounding != scan.Exact {
		return l.value
	}
	finer, shared := l.with(nil), poly.GCD(l.step, q.Divisor)
	finer.step, q.Divisor = l.step/shared, q.Divisor/shared
	return finer.after(bindings{l.iteration: l.number(0)}.in(l.value), g.expr(q))
}

func firstPiece(nodes []scan.Node) int {
	switch node := nodes[0].(type) {
	case *scan.Loop:
		return firstPiece(node.Body)
	case *scan.Guard:
		return firstPiece(node.Body)
	}
	return nodes[0].(*scan.Call).Statement
}

func (g *generator) loop(node *scan.Loop) ir.Stmt {
	r := g.row(firstPiece(node.Body), node.Var-len(g.parameters)-1)
	if r.source == nil {
		r.source = g.model.levels[0]
	}
	c := &counted{At: r.source.At, counter: ir.NewVar(r.source.counter.Name, g.integer), step: node.Step, pragmas: r.source.pragmas}
	if r.tile > 0 {
		c.counter.Name, c.pragmas = c.counter.Name+"_tile", nil
	}
	c.start, c.limit = g.expr(node.Lower), g.successor(node.Upper)
	g.values[node.Var] = c.counter
	g.claimed.add(func(p *prover) { p.loop(c, false, false) })
	return c.with(g.block(node.Body)).stmt()
}

func (g *generator) successor(e scan.Expr) ir.Expr {
	if operands, ok := e.(scan.Min); ok {
		return g.extreme(false, operands, g.successor)
	}
	return tidy(ir.Apply(opgraph.Add, g.expr(e), ir.Number(g.integer, 1)))
}

func (g *generator) extreme(greater bool, operands []scan.Expr, convert func(scan.Expr) ir.Expr) ir.Expr {
	result := convert(operands[0])
	for _, operand := range operands[1:] {
		result = extreme(greater, result, convert(operand))
	}
	return result
}

func (g *generator) expr(e scan.Expr) ir.Expr {
	switch e := e.(type) {
	case scan.Min:
		return g.extreme(false, e, g.expr)
	case scan.Max:
		return g.extreme(true, e, g.expr)
	case scan.Quotient:
		g.claim(number(e.Divisor))
		dividend := g.expr(e.Dividend)
		if e.Rounding == scan.Ceiling {
			dividend = tidy(ir.Apply(opgraph.Add, dividend, ir.Number(g.integer, e.Divisor-1)))
		}
		if e.Rounding == scan.Exact || e.NonNegative && !g.usesCounter(dividend) {
			return ir.Apply(opgraph.Div, dividend, ir.Number(g.integer, e.Divisor))
		}
		return floorOf(dividend, e.Divisor)
	}
	return g.sum(e.(scan.Sum)).expr(g.integer)
}

// usesCounter tells the quotients that a further pragma must be able to read as affine bounds.
func (g *generator) usesCounter(e ir.Expr) bool {
	for v, value := range g.values {
		if v > len(g.parameters) && ir.Contains(e, func(e ir.Expr) bool { return e == value }) {
			return true
		}
	}
	return false
}

func (g *generator) sum(s scan.Sum) linear {
	l := number(s.Affine.At(0))
	for v := 1; v < len(s.Affine); v++ {
		if s.Affine[v] != 0 {
			l = l.plus(atom(g.values[v]), s.Affine[v])
		}
	}
	for _, t := range s.Terms {
		l = l.plus(atom(g.expr(t.Value)), t.Factor)
	}
	g.claim(l)
	return l
}

// claim keeps a sum within half of the new loops' type. That leaves room to negate it, and to add a step or a divisor.
func (g *generator) claim(l linear) {
	g.claimed.add(func(p *prover) {
		half := -valuesOf(g.integer).low / 2
		p.sum(l, interval{1 - half, half - 1})
	})
}

func (g *generator) condition(c scan.Condition) ir.Expr {
	value := g.expr(c.Value)
	g.claim(number(c.Modulus))
	if c.Test == scan.Divisible {
		return ir.Apply(opgraph.Eq, ir.Apply(opgraph.Rem, value, ir.Number(g.integer, c.Modulus)), ir.Number(g.integer, 0))
	}
	// Each side gets the terms that are positive on it.
	right := linearOf(value, wrapping)
	left := linear{constant: max(-right.constant, 0)}
	for _, t := range right.terms {
		left = left.plus(atom(t.atom), max(-t.coefficient, 0))
	}
	code := map[scan.Test]opgraph.Opcode{scan.NonNegative: opgraph.Sle, scan.Zero: opgraph.Eq}[c.Test]
	return ir.Apply(code, left.expr(g.integer), right.plus(left, 1).expr(g.integer))
}
