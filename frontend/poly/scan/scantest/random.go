// Package scantest makes random problems and lists their instances without the generator, for tests and benchmarks.
package scantest

import (
	"math/rand/v2"
	"slices"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
)

type source struct {
	*rand.Rand
	scan.Problem
}

// Random returns a problem of up to four statements with up to three iterators each. Domains may be unions and have strides.
// Scatterings may be unions, and are made of constants, affine functions with any coefficients, and tiles.
func Random(seed int) scan.Problem {
	r := source{Rand: rand.New(rand.NewPCG(uint64(seed), 6))}
	r.Parameters, r.Levels = r.IntN(3), r.IntN(4)
	for v := 1; v <= r.Parameters; v++ {
		if r.oneIn(2) {
			r.Context = r.Context.And(poly.Where(poly.Variable(v).With(0, r.between(-2, 1))))
		}
	}
	for range 1 + r.IntN(4) {
		n := r.IntN(4)
		s := scan.Statement{Iterators: n, Domain: poly.Set{r.domain(n)}, Scattering: poly.Set{r.scattering(n)}}
		if r.oneIn(5) {
			s.Domain = append(s.Domain, r.domain(n))
		}
		if r.Levels > 0 && r.oneIn(10) {
			cut := r.form(n, 1)
			s.Scattering = poly.Set{s.Scattering[0].And(poly.Where(cut)), r.scattering(n).And(poly.Where(cut.Complement()))}
		}
		r.Statements = append(r.Statements, s)
	}
	if r.oneIn(4) {
		r.SeparateFrom = r.IntN(7)
	}
	return r.Problem
}

func (r source) oneIn(n int) bool              { return r.IntN(n) == 0 }
func (r source) between(low, high int64) int64 { return low + r.Int64N(high-low+1) }
func (r source) iterator(i int) int            { return r.Parameters + r.Levels + 1 + i }

// form returns a function of the parameters and the first iterators.
func (r source) form(iterators int, size int64) poly.Affine {
	a := poly.Constant(r.between(-2, 3))
	if r.Parameters > 0 && r.oneIn(3) {
		a = a.With(1+r.IntN(r.Parameters), r.between(-1, 1))
	}
	for i := range iterators {
		if !r.oneIn(3) {
			a = a.With(r.iterator(i), r.between(-size, size))
		}
	}
	return a
}

func (r source) domain(iterators int) poly.Polyhedron {
	var p poly.Polyhedron
	for i := range iterators {
		x := poly.Variable(r.iterator(i))
		lower, upper := poly.Constant(r.between(-3, 1)), poly.Constant(r.between(1, 6))
		if r.Parameters > 0 && r.oneIn(2) {
			upper = poly.Variable(1 + r.IntN(r.Parameters))
		}
		if r.oneIn(4) {
			lower = r.form(i, 1)
		}
		p = p.And(poly.Where(x.Minus(lower), upper.Minus(x)))
	}
	if r.oneIn(3) {
		p = p.And(poly.Where(r.form(iterators, 3).Plus(poly.Constant(3))))
	}
	if iterators > 1 && r.oneIn(5) {
		p = p.And(poly.WhereZero(r.form(iterators-1, 2).With(r.iterator(iterators-1), r.between(2, 4))))
	}
	return p
}

func (r source) scattering(iterators int) poly.Polyhedron {
	var p poly.Polyhedron
	for level := range r.Levels {
		c := poly.Variable(r.Parameters + 1 + level)
		switch r.IntN(8) {
		case 0, 1:
			p.Zero = append(p.Zero, c.With(0, -r.between(0, 1)))
		case 2:
			size := r.between(2, 4)
			offset := r.form(iterators, 1).Minus(c.Times(size))
			p = p.And(poly.Where(offset, poly.Constant(size-1).Minus(offset)))
		case 3:
			p.Zero = append(p.Zero, r.form(iterators, 3).Minus(c.Times(r.between(1, 3))))
		case 4:
			p.Zero = append(p.Zero, r.form(iterators, 3).Minus(c))
		default:
			p.Zero = append(p.Zero, r.form(iterators, 1).Minus(c))
		}
	}
	return p
}

// Values returns up to n different lists of parameters, from -1 to most, that satisfy a problem's context.
func Values(p scan.Problem, n int, most int64) [][]int64 {
	r := source{Rand: rand.New(rand.NewPCG(1, 6))}
	var lists [][]int64
	for try := 0; try < 10_000 && len(lists) < n; try++ {
		point := make([]int64, 1+p.Parameters)
		for v := 1; v <= p.Parameters; v++ {
			// Every other list has only large values, under which most statements run.
			point[v] = r.between([]int64{most / 2, -1}[(len(lists)+try/100)%2], most)
		}
		if p.Context.Has(point) && !slices.ContainsFunc(lists, func(l []int64) bool { return slices.Equal(l, point[1:]) }) {
			lists = append(lists, point[1:])
		}
	}
	return lists
}
