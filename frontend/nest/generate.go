// This file hands a model and a schedule to the code generator, and turns its loops into IR.

package nest

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/opgraph"
)

type generator struct {
	*model
	times      [][]row // by statement
	dimensions int     // of the longest time
	integer    opgraph.Type
	values     map[int]ir.Expr // of the generator's variables
	claimed    *premise
}

// reschedule returns loops that run the statements at their new times, unless that breaks a dependence.
func (t *transformer) reschedule(m *model, loops ir.Block, times schedule) (ir.Block, error) {
	if err := requireAffine(m.dimensions); err != nil {
		return nil, err
	}
	if err := m.check(times); err != nil {
		return nil, err
	}
	t.premise.join(m.relied())
	g := &generator{model: m, claimed: &t.premise, integer: opgraph.I32, values: map[int]ir.Expr{}}
	for _, p := range m.statements {
		g.times = append(g.times, times(p))
		g.dimensions = max(g.dimensions, len(times(p)))
	}
	tree, err := scan.Generate(g.problem())
	if err != nil {
		return nil, err
	}
	return m.withFinalCounters(g.block(tree), loops), nil
}

func (g *generator) problem() scan.Problem {
	parameters := g.usedParameters()
	problem := scan.Problem{Parameters: len(parameters), Levels: g.dimensions}
	for i, p := range parameters {
		g.values[i+1] = g.valueOf(i)
		if !p.Type().IsSigned() {
			problem.Context.NonNegative = append(problem.Context.NonNegative, poly.Variable(i+1))
		}
	}
	for i, p := range g.statements {
		pairs := g.numbering(parameters)
		pairs.Variables += g.dimensions
		for _, l := range p.dimensions {
			pairs.Number(analysis.Atom{Expr: l.iteration}, analysis.First)
		}
		var scattering poly.Polyhedron
		for dimension := range g.dimensions {
			r, time := g.row(i, dimension), poly.Variable(len(parameters)+dimension+1)
			if form := pairs.Affine(r.Form, analysis.First); r.Tile > 0 {
				scattering = scattering.And(analysis.Quotient(time, form, r.Tile))
			} else {
				scattering.Zero = append(scattering.Zero, time.Minus(form))
			}
		}
		pairs.Require(analysis.First, p.domain()...)
		problem.Statements = append(problem.Statements, scan.Statement{Iterators: len(p.dimensions), Domain: poly.Set{pairs.Polyhedron}, Scattering: poly.Set{scattering}})
	}
	return problem
}

// numbering returns an empty system whose first variables are the parameters, as the code generator wants them.
func (g *generator) numbering(parameters []ir.Expr) *analysis.Pairs[analysis.Atom] {
	pairs := g.Pairs()
	for _, p := range parameters {
		pairs.Number(analysis.Atom{Expr: p}, analysis.First)
	}
	return pairs
}

// usedParameters leaves out those that only subscripts have. It also picks a type that holds them and the counters.
func (g *generator) usedParameters() (used []ir.Expr) {
	for i, p := range g.statements {
		forms := p.domain()
		for _, r := range g.times[i] {
			forms = append(forms, r.Form)
		}
		for _, form := range forms {
			if needsLong(form) {
				g.integer = opgraph.I64
			}
			for _, t := range form.Terms {
				if slices.Contains(g.Parameters, t.Atom.Expr) && !slices.Contains(used, t.Atom.Expr) {
					used = append(used, t.Atom.Expr)
				}
			}
		}
	}
	g.Parameters = used
	return used
}

// row goes on past a statement's time with zeros, and then with its own loops.
func (g *generator) row(statement, dimension int) row {
	switch {
	case dimension < len(g.times[statement]):
		return g.times[statement][dimension]
	case dimension >= g.dimensions:
		return g.statements[statement].dimensions[dimension-g.dimensions].row()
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
			p, values := g.statements[node.Statement], analysis.Bindings{}
			for i, l := range p.dimensions {
				values[l.iteration] = ir.Convert(g.expr(node.Iterators[i]), l.iteration.Scalar)
				values[l.alias] = values.In(g.counterAt(l, node.Iterators[i]))
				values[l.Counter] = values[l.alias]
			}
			b = append(b, values.Apply(p.body.Duplicate())...)
		}
	}
	return b
}

// counterAt returns a loop dimension's value. Where the iteration is an exact quotient, the step cancels what it can of the divisor.
func (g *generator) counterAt(l *dimension, iteration scan.Expr) ir.Expr {
	q, ok := iteration.(scan.Quotient)
	if !ok || q.Rounding != scan.Exact {
		return l.value
	}
	finer, shared := l.with(nil), poly.GCD(l.Step, q.Divisor)
	finer.Step, q.Divisor = l.Step/shared, q.Divisor/shared
	return finer.after(analysis.Bindings{l.iteration: l.number(0)}.In(l.value), g.expr(q))
}

func firstStatement(nodes []scan.Node) int {
	switch node := nodes[0].(type) {
	case *scan.Loop:
		return firstStatement(node.Body)
	case *scan.Guard:
		return firstStatement(node.Body)
	}
	return nodes[0].(*scan.Call).Statement
}

func (g *generator) loop(node *scan.Loop) ir.Stmt {
	r := g.row(firstStatement(node.Body), node.Var-len(g.Parameters)-1)
	if r.source == nil {
		r.source = g.model.dimensions[0]
	}
	c := &counted{ir.For{At: r.source.At, Counter: ir.NewVar(r.source.Counter.Name, g.integer), Step: node.Step, Pragmas: r.source.Pragmas}}
	if r.Tile > 0 {
		c.Counter.Name, c.Pragmas = c.Counter.Name+"_tile", nil
	}
	c.Start, c.Limit = g.expr(node.Lower), g.successor(node.Upper)
	g.values[node.Var] = c.Counter
	g.claimed.add(func(p *prover) { p.loop(c, false, false) })
	return c.with(g.block(node.Body)).stmt()
}

func (g *generator) successor(e scan.Expr) ir.Expr {
	if operands, ok := e.(scan.Min); ok {
		return g.extreme(false, operands, g.successor)
	}
	return analysis.Tidy(ir.Apply(opgraph.Add, g.expr(e), ir.Number(g.integer, 1)))
}

func (g *generator) extreme(greater bool, operands []scan.Expr, convert func(scan.Expr) ir.Expr) ir.Expr {
	result := convert(operands[0])
	for _, operand := range operands[1:] {
		result = analysis.Extreme(greater, result, convert(operand))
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
		g.claim(analysis.Form{Constant: e.Divisor})
		dividend := g.expr(e.Dividend)
		if e.Rounding == scan.Ceiling {
			dividend = analysis.Tidy(ir.Apply(opgraph.Add, dividend, ir.Number(g.integer, e.Divisor-1)))
		}
		if e.Rounding == scan.Exact || e.NonNegative && !g.usesCounter(dividend) {
			return ir.Apply(opgraph.Div, dividend, ir.Number(g.integer, e.Divisor))
		}
		return analysis.Floor(dividend, e.Divisor)
	}
	return analysis.Build(g.sum(e.(scan.Sum)), g.integer)
}

// usesCounter tells the quotients that a further pragma must be able to read as affine bounds.
func (g *generator) usesCounter(e ir.Expr) bool {
	for v, value := range g.values {
		if v > len(g.Parameters) && ir.Contains(e, func(e ir.Expr) bool { return e == value }) {
			return true
		}
	}
	return false
}

func (g *generator) sum(s scan.Sum) analysis.Form {
	l := analysis.Form{Constant: s.Affine.At(0)}
	for v := 1; v < len(s.Affine); v++ {
		if s.Affine[v] != 0 {
			l = l.Plus(analysis.Whole(g.values[v]), s.Affine[v])
		}
	}
	for _, t := range s.Terms {
		l = l.Plus(analysis.Whole(g.expr(t.Value)), t.Factor)
	}
	g.claim(l)
	return l
}

// claim keeps a sum within half of the new loops' type. That leaves room to negate it, and to add a step or a divisor.
func (g *generator) claim(l analysis.Form) {
	g.claimed.add(func(p *prover) {
		half := -analysis.ValuesOf(g.integer).Low / 2
		p.sum(l, analysis.Interval{Low: 1 - half, High: half - 1})
	})
}

func (g *generator) condition(c scan.Condition) ir.Expr {
	value := g.expr(c.Value)
	g.claim(analysis.Form{Constant: c.Modulus})
	if c.Test == scan.Divisible {
		return ir.Apply(opgraph.Eq, ir.Apply(opgraph.Rem, value, ir.Number(g.integer, c.Modulus)), ir.Number(g.integer, 0))
	}
	// Each side gets the terms that are positive on it.
	right := analysis.FormOf(value, analysis.Modular)
	left := analysis.Form{Constant: max(-right.Constant, 0)}
	for _, t := range right.Terms {
		left = left.Plus(analysis.Whole(t.Atom.Expr), max(-t.Coefficient, 0))
	}
	code := map[scan.Test]opgraph.Opcode{scan.NonNegative: opgraph.Sle, scan.Zero: opgraph.Eq}[c.Test]
	return ir.Apply(code, analysis.Build(left, g.integer), analysis.Build(right.Plus(left, 1), g.integer))
}
