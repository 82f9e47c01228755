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

// SimplifySet returns a set that has the same points as s within the context,
// without the parts and constraints that a short search shows to make no difference there.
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
