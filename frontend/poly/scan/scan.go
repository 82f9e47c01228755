// Package scan makes loops that visit the integer points of polyhedra in a given order, by Quilleré's algorithm as Bastoul extends it
// in "Code Generation in the Polyhedral Model Is Easier Than You Think" (PACT 2004).
//
// Each statement becomes disjoint convex pieces, whose leading variables are the scattering dimensions. For each variable in turn,
// the pieces are projected onto it and those outside it, the projections are separated into disjoint regions, the regions are ordered,
// and each becomes a loop around the code for the pieces that it holds.
//
// A projection may be too large, and any question about polyhedra may stay undecided. That costs only empty iterations and guards:
// regions are run one after the other only where that is shown to be right, and a call is guarded by each constraint of its piece
// that the loops around it are not shown to enforce.
package scan

import (
	"fmt"

	"cgramap/frontend/poly"
)

// Problem is statements to scan. Variables 1 to Parameters are the parameters, the next Levels are the scattering dimensions,
// and a statement's own iterators follow. Instances run in the lexicographic order of the scattering dimensions,
// then by statement, then by their iterators.
type Problem struct {
	Parameters, Levels int
	Context            poly.Polyhedron // what is known of the parameters
	Statements         []Statement
	SeparateFrom       int // the first level, from 0, that is separated; the iterators count as further levels
}

// Statement has an instance for each integer point that is in both of its sets.
type Statement struct {
	Iterators  int
	Domain     poly.Set // of parameters and iterators
	Scattering poly.Set // of all variables; with no Levels it may be nil
}

// UnboundedError says that a statement has instances without end.
type UnboundedError struct {
	Statement, Var int
	Above          bool // else below
}

func (e *UnboundedError) Error() string {
	side := "lower"
	if e.Above {
		side = "upper"
	}
	return fmt.Sprintf("variable %d of statement %d has no %s bound", e.Var, e.Statement, side)
}

// StatementError says that a statement by itself is too hard, or that its numbers overflow.
type StatementError struct {
	Statement int
	Err       error
}

func (e *StatementError) Error() string { return fmt.Sprintf("statement %d: %v", e.Statement, e.Err) }
func (e *StatementError) Unwrap() error { return e.Err }

// Generate returns code that runs each instance once, in order, for all parameters in the context.
// Its errors are an *UnboundedError, a *StatementError, and those of [poly.Try].
func Generate(p Problem) ([]Node, error) { return generate(p, separationBudget, 0) }

// generate separates within a budget. Spent is the work of an earlier attempt.
func generate(p Problem, budget, spent int64) (nodes []Node, err error) {
	g := &generator{Problem: p, budget: budget, prover: &poly.Prover{Work: spent, Limit: mostWork}}
	var pieces []piece
	for i, s := range p.Statements {
		g.variables = max(g.variables, p.Parameters+p.Levels+s.Iterators)
		var shapes []*shape
		if failure := poly.Try(func() { shapes, err = g.shapes(i) }); failure != nil {
			return nil, &StatementError{i, failure}
		}
		if err != nil {
			return nil, err
		}
		for _, s := range shapes {
			pieces = append(pieces, piece{shape: s})
		}
	}
	g.budget, g.calls = g.budget+g.prover.Work, 2000+10*len(pieces)
	outermost := scope{prover: g.prover, known: p.Context, fresh: g.variables + 1}
	err = poly.Try(func() { nodes = g.scan(pieces, p.Parameters+1, outermost) })
	if err != nil && budget > 0 && g.prover.Work <= mostWork { // separation makes constraints of its own, which may overflow
		return generate(p, 0, g.prover.Work)
	}
	return nodes, err
}

// Limits on the work of a poly.Prover. After the first, loops are shared and have guards; after the second, generation gives up.
const (
	separationBudget = 150_000_000
	mostWork         = 600_000_000
)

type generator struct {
	Problem
	variables int // of the statement that has most
	prover    *poly.Prover
	budget    int64
	calls     int // that may still be made before separation stops
}

func (g *generator) isSpent() bool { return g.prover.Work >= g.budget || g.calls <= 0 }

// separates reports whether the loops over v may repeat code to save guards.
func (g *generator) separates(v int) bool { return v-g.Parameters > g.SeparateFrom && !g.isSpent() }

// shape is a convex part of a statement's instances.
type shape struct {
	statement int
	last      int               // its innermost variable
	shadows   []poly.Polyhedron // shadows[v] holds the projection onto variables 1 to v; shadows[last] is the shape itself
	lattices  [][]congruence    // lattices[v] holds on that projection
}

// piece is the points of a shape that satisfy further constraints on outer variables.
type piece struct {
	*shape
	within poly.Polyhedron
}

// shapes splits a statement into disjoint shapes, none of them empty.
func (g *generator) shapes(statement int) ([]*shape, error) {
	s := g.Statements[statement]
	parts := g.prover.Partition(g.prover.Coalesce(s.Domain, g.Context))
	if g.Levels > 0 || s.Scattering != nil {
		parts = g.prover.And(parts, g.prover.Partition(s.Scattering))
	}
	var shapes []*shape
	last := g.Parameters + g.Levels + s.Iterators
	for _, p := range parts {
		if g.prover.Disjoint(p, g.Context) {
			continue
		}
		made := &shape{statement, last, make([]poly.Polyhedron, last+1), make([][]congruence, last+1)}
		if err := g.project(made, g.prover.Simplify(p, g.Context)); err == nil {
			shapes = append(shapes, made)
		} else if p.Meets(g.Context) {
			return nil, err
		}
	}
	return shapes, nil
}

// project fills in the shadows and lattices of p, from the innermost variable outwards.
func (g *generator) project(s *shape, p poly.Polyhedron) error {
	grid := lattice{zero: p.Zero}
	for v := s.last; v > g.Parameters; v-- {
		bounds, _ := p.Split(v)
		if lower, upper := sides(bounds, v); len(lower) == 0 || len(upper) == 0 {
			return &UnboundedError{s.statement, v, len(upper) == 0}
		}
		s.shadows[v] = p
		s.lattices[v], grid = grid.eliminate(v)
		if p, _ = p.Eliminate(v); len(bounds.NonNegative) > 0 {
			p = g.prover.Simplify(p, g.Context)
		}
	}
	s.shadows[g.Parameters], s.lattices[g.Parameters] = p, grid.congruences
	return nil
}

// sides returns the lower and the upper bounds on a variable. An equality is one of each.
func sides(p poly.Polyhedron, v int) (lower, upper []poly.Affine) {
	for _, a := range p.Inequalities() {
		if a.At(v) > 0 {
			lower = append(lower, a)
		} else if a.At(v) < 0 {
			upper = append(upper, a)
		}
	}
	return lower, upper
}
