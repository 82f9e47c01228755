package poly

import "slices"

// Set is a union of polyhedra, which may overlap. The zero value is empty.
type Set []Polyhedron

// mostParts limits the polyhedra of an intersection or a difference.
const mostParts = 2000

func (s Set) with(parts ...Polyhedron) Set {
	if len(s)+len(parts) > mostParts {
		panic(failure{ErrTooHard})
	}
	return append(s, parts...)
}

// IsEmpty reports whether s has no integer point.
func (s Set) IsEmpty() bool {
	return !slices.ContainsFunc(s, func(p Polyhedron) bool { return !p.IsEmpty() })
}

// Has reports whether s holds the point at which variable v is point[v].
func (s Set) Has(point []int64) bool {
	return slices.ContainsFunc(s, func(p Polyhedron) bool { return p.Has(point) })
}

// And returns the intersection.
func (s Set) And(t Set) Set { return new(Prover).And(s, t) }

// And returns the intersection of two sets.
func (r *Prover) And(s, t Set) Set {
	var both Set
	for _, p := range s {
		for _, q := range t {
			if !r.Disjoint(p, q) {
				both = both.with(p.And(q))
			}
		}
	}
	return both
}

// Minus returns the points of s that are not in t. Its parts are disjoint if those of s are.
func (s Set) Minus(t Set) Set { return new(Prover).without(s, t) }

// Simplify returns a set that has the same points as s within the context,
// without the parts and constraints that a short search shows to make no difference there.
func (s Set) Simplify(context Polyhedron) Set { return new(Prover).SimplifySet(s, context) }

// SimplifySet is Set.Simplify within the prover's limit.
func (r *Prover) SimplifySet(s Set, context Polyhedron) Set {
	var parts Set
	for _, p := range s {
		covered := func(q Polyhedron) bool { return r.Covers(q, p, context) }
		if r.Disjoint(context, p) || slices.ContainsFunc(parts, covered) {
			continue
		}
		parts = slices.DeleteFunc(parts, func(q Polyhedron) bool { return r.Covers(p, q, context) })
		parts = append(parts, r.Simplify(p, context))
	}
	return parts
}
