package poly

import (
	"cmp"
	"slices"
)

// Polyhedron is the integer points at which all of Zero are zero and none of NonNegative is negative.
// The zero value holds every point.
type Polyhedron struct{ Zero, NonNegative []Affine }

// Where returns the points at which none of the forms is negative.
func Where(nonNegative ...Affine) Polyhedron { return Polyhedron{NonNegative: nonNegative} }

// WhereZero returns the points at which all the forms are zero.
func WhereZero(zero ...Affine) Polyhedron { return Polyhedron{Zero: zero} }

// nothing returns an empty polyhedron.
func nothing() Polyhedron { return Where(Constant(-1)) }

// And returns the intersection.
func (p Polyhedron) And(q Polyhedron) Polyhedron {
	return Polyhedron{slices.Concat(p.Zero, q.Zero), slices.Concat(p.NonNegative, q.NonNegative)}
}

// Rows returns the number of constraints.
func (p Polyhedron) Rows() int { return len(p.Zero) + len(p.NonNegative) }

// Inequalities returns the constraints with each equality as two inequalities.
func (p Polyhedron) Inequalities() []Affine {
	rows := make([]Affine, 0, p.Rows()+len(p.Zero))
	for _, a := range p.Zero {
		rows = append(rows, a, a.Times(-1))
	}
	return append(rows, p.NonNegative...)
}

// Map returns the polyhedron whose constraints are f of p's.
func (p Polyhedron) Map(f func(Affine) Affine) Polyhedron {
	q := Polyhedron{slices.Clone(p.Zero), slices.Clone(p.NonNegative)}
	for _, rows := range [...][]Affine{q.Zero, q.NonNegative} {
		for i, a := range rows {
			rows[i] = f(a)
		}
	}
	return q
}

// Split returns the constraints that use variable v, and the others.
func (p Polyhedron) Split(v int) (with, without Polyhedron) {
	split := func(rows []Affine) (with, without []Affine) {
		for _, a := range rows {
			if a.At(v) != 0 {
				with = append(with, a)
			} else {
				without = append(without, a)
			}
		}
		return with, without
	}
	with.Zero, without.Zero = split(p.Zero)
	with.NonNegative, without.NonNegative = split(p.NonNegative)
	return with, without
}

// Has reports whether p holds the point at which variable v is point[v].
func (p Polyhedron) Has(point []int64) bool {
	return !slices.ContainsFunc(p.Zero, func(a Affine) bool { return a.Value(point) != 0 }) &&
		!slices.ContainsFunc(p.NonNegative, func(a Affine) bool { return a.Value(point) < 0 })
}

// IsEmpty reports whether p has no integer point.
func (p Polyhedron) IsEmpty() bool { return minimise(nil, p) == noPoint }

// Meets reports whether p and q share an integer point.
func (p Polyhedron) Meets(q Polyhedron) bool { return minimise(nil, p, q) != noPoint }

// Implies reports whether the form is negative at no point of p.
func (p Polyhedron) Implies(nonNegative Affine) bool {
	return p.states(nonNegative) || !p.Meets(Where(nonNegative.Complement()))
}

// Least returns the least value of a at the points of p. If it has none, or p is empty, bounded is false.
func (p Polyhedron) Least(a Affine) (value int64, bounded bool) {
	if value = minimise(asObjective(a), p); value == noPoint || value == noLeast {
		return 0, false
	}
	return value, true
}

// Simplify is [Prover.Simplify].
func (p Polyhedron) Simplify(context Polyhedron) Polyhedron { return new(Prover).Simplify(p, context) }

// states reports whether a single constraint of p shows that a is not negative.
func (p Polyhedron) states(a Affine) bool {
	for _, b := range p.NonNegative {
		if b.At(0) <= a.At(0) && a.parallel(1, b) {
			return true
		}
	}
	for _, b := range p.Zero {
		if b.At(0) <= a.At(0) && a.parallel(1, b) || Mul(-1, b.At(0)) <= a.At(0) && a.parallel(-1, b) {
			return true
		}
	}
	return a.IsConstant() && a.At(0) >= 0
}

// Tidy returns the same points with each constraint in lowest terms, without constant and repeated constraints,
// and with an equality for two opposite inequalities. It solves nothing.
func (p Polyhedron) Tidy() Polyhedron {
	q := Polyhedron{NonNegative: make([]Affine, 0, len(p.NonNegative))}
	for _, a := range p.Zero {
		g := a.Content()
		if g == 0 && a.At(0) != 0 || g != 0 && a[0]%g != 0 {
			return nothing()
		}
		if g != 0 {
			if a = a.Over(g); a[a.Last()] < 0 {
				a = a.Times(-1)
			}
			if !slices.ContainsFunc(q.Zero, a.Equal) {
				q.Zero = append(q.Zero, a)
			}
		}
	}
	for _, a := range p.NonNegative {
		if a = a.Over(max(a.Content(), 1)); q.states(a) {
			continue
		}
		if a.IsConstant() {
			return nothing()
		}
		q.NonNegative = slices.DeleteFunc(q.NonNegative, func(b Affine) bool { return a.parallel(1, b) })
		opposite := slices.IndexFunc(q.NonNegative, func(b Affine) bool { return a.parallel(-1, b) && Add(a[0], b[0]) == 0 })
		if opposite < 0 {
			q.NonNegative = append(q.NonNegative, a)
			continue
		}
		if a[a.Last()] < 0 {
			a = q.NonNegative[opposite]
		}
		q.Zero, q.NonNegative = append(q.Zero, a), slices.Delete(q.NonNegative, opposite, opposite+1)
	}
	return q
}

// mostRows limits the constraints that one elimination may make.
const mostRows = 2000

// Eliminate returns a polyhedron without variable v that holds the projection of p along v. If exact is true it holds no other
// point. Otherwise it may: the projection of integer points can have holes.
func (p Polyhedron) Eliminate(v int) (shadow Polyhedron, exact bool) {
	with, shadow := p.Split(v)
	if len(with.Zero) > 0 {
		pivot := slices.MinFunc(with.Zero, func(a, b Affine) int { return cmp.Compare(abs(a[v]), abs(b[v])) })
		if pivot[v] < 0 {
			pivot = pivot.Times(-1)
		}
		return shadow.And(with.Map(func(a Affine) Affine { return cancel(v, pivot, a) })).Tidy(), pivot[v] == 1
	}
	exact = true
	made := 0
	for _, lower := range with.NonNegative {
		for _, upper := range with.NonNegative {
			if lower[v] > 0 && upper[v] < 0 {
				if made++; made > mostRows {
					panic(failure{ErrTooHard})
				}
				shadow.NonNegative = append(shadow.NonNegative, cancel(v, lower, upper))
				exact = exact && (lower[v] == 1 || upper[v] == -1)
			}
		}
	}
	return shadow.Tidy(), exact
}

// cancel adds a multiple of pivot, in which v's coefficient is positive, to a positive multiple of a, so that v drops out.
func cancel(v int, pivot, a Affine) Affine {
	g := GCD(pivot[v], a[v])
	return Combine(pivot[v]/g, a, Mul(-1, a[v]/g), pivot)
}
