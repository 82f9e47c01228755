package poly

import "slices"

// Prover answers by short searches, for callers that can do without an answer: what it claims is so, and what it does not claim may be.
// It counts its work, so that a caller can keep to a budget. One goroutine may use it at a time.
type Prover struct {
	Work  int64 // so far, in about the coefficients visited
	Limit int64 // if not 0, more work than this ends in ErrTooHard
}

// Limits on the two searches of a Prover.
const (
	quickWork   = 30_000
	simplexWork = 20_000_000
)

// minimise is the Omega test's result, if it has one.
func (r *Prover) minimise(objective Affine, parts ...Polyhedron) (value int64, decided bool) {
	if r.Limit > 0 && r.Work > r.Limit {
		panic(failure{ErrTooHard})
	}
	s := solvers.Get().(*solver)
	defer solvers.Put(s)
	allowed := quickWork
	err := Try(func() {
		s.work = allowed
		m := s.load(objective, parts)
		allowed += m.width * (len(m.zero) + len(m.rows)) // enough if no elimination adds rows
		s.work = allowed
		value = s.solve(0)
	})
	r.Work += int64(allowed - s.work)
	return value, err == nil
}

// Disjoint reports whether no point is in all the parts.
func (r *Prover) Disjoint(parts ...Polyhedron) bool {
	if value, decided := r.minimise(nil, parts...); decided {
		return value == noPoint
	}
	empty, work := rationallyEmpty(simplexWork, parts)
	r.Work += int64(work)
	return empty
}

// Implies reports whether the form is negative at no point of p.
func (r *Prover) Implies(p Polyhedron, nonNegative Affine) bool {
	return p.states(nonNegative) || r.Disjoint(p, Where(nonNegative.Complement()))
}

// Least returns the least value of a at the points of p.
func (r *Prover) Least(p Polyhedron, a Affine) (value int64, found bool) {
	value, found = r.minimise(asObjective(a), p)
	return value, found && value != noPoint && value != noLeast
}

// Covers reports whether p holds all the points of q in the context.
func (r *Prover) Covers(p, q, context Polyhedron) bool {
	inside := q.And(context)
	return !slices.ContainsFunc(p.Inequalities(), func(a Affine) bool { return !r.Implies(inside, a) })
}

// Simplify returns a polyhedron that has the same points as p within the context. It leaves out each constraint
// that follows from the context and the others; of two that would do, it keeps the earlier.
func (r *Prover) Simplify(p, context Polyhedron) Polyhedron {
	q := p.Tidy()
	q.NonNegative = slices.DeleteFunc(q.NonNegative, context.states)
	follows := func(a Affine) bool { return context.states(a) || r.Disjoint(context, q, Where(a.Complement())) }
	for i := len(q.NonNegative) - 1; i >= 0; i-- {
		a := q.NonNegative[i]
		if q.NonNegative = slices.Delete(q.NonNegative, i, i+1); !follows(a) {
			q.NonNegative = slices.Insert(q.NonNegative, i, a)
		}
	}
	for i := len(q.Zero) - 1; i >= 0; i-- {
		a := q.Zero[i]
		if q.Zero = slices.Delete(q.Zero, i, i+1); !follows(a) || !follows(a.Times(-1)) {
			q.Zero = slices.Insert(q.Zero, i, a)
		}
	}
	return q
}

// Minus returns disjoint polyhedra that hold, within the context, the points of p that are not in q.
func (r *Prover) Minus(p, q, context Polyhedron) Set {
	if r.Disjoint(context, p, q) {
		return Set{p}
	}
	var rest Set
	for _, a := range r.Simplify(q, context.And(p)).Inequalities() {
		if outside := p.And(Where(a.Complement())); !r.Disjoint(context, outside) {
			rest, p = append(rest, outside), p.And(Where(a))
		}
	}
	return rest
}

// Partition returns the points of s in parts that do not overlap.
func (r *Prover) Partition(s Set) Set {
	var parts Set
	for i, p := range s {
		parts = parts.with(r.without(Set{p}, s[:i])...)
	}
	return parts
}

func (r *Prover) without(s, t Set) Set {
	for _, q := range t {
		var rest Set
		for _, p := range s {
			rest = rest.with(r.Minus(p, q, Polyhedron{})...)
		}
		s = rest
	}
	return s
}

// Coalesce returns a set that has the same points as s within the context. It joins two parts
// where the constraints that hold for both enclose no other point.
func (r *Prover) Coalesce(s Set, context Polyhedron) Set {
	var parts Set
	for _, p := range s {
		for i := 0; i < len(parts); i++ {
			q := parts[i]
			hull := Where(slices.Concat(r.holdingIn(p, q.And(context)), r.holdingIn(q, p.And(context)))...).Tidy()
			adds := func(a Affine) bool { return !r.Covers(p, hull.And(Where(a.Complement())), context) }
			if !slices.ContainsFunc(q.Inequalities(), adds) {
				p, parts, i = hull, slices.Delete(parts, i, i+1), -1
			}
		}
		parts = append(parts, p)
	}
	return parts
}

// holdingIn returns the inequalities of p that q is shown to imply.
func (r *Prover) holdingIn(p, q Polyhedron) []Affine {
	return slices.DeleteFunc(p.Inequalities(), func(a Affine) bool { return !r.Implies(q, a) })
}
