// This file holds the conditions under which a point of the body is reached, as the branches taken on the way there.

package lower

import (
	"slices"

	"cgramap/opgraph"
)

// decision is one branch taken: cond, which is 0 or 1, was true or was not.
type decision struct {
	cond  *value
	taken bool
}

// path is the decisions that lead to a point in the loop's body.
type path []decision

func (p path) then(cond *value, taken bool) path {
	return append(slices.Clip(p), decision{cond, taken})
}

func (p path) implies(other path) bool {
	return !slices.ContainsFunc(other, func(d decision) bool { return !slices.Contains(p, d) })
}

func (p path) excludes(other path) bool {
	return slices.ContainsFunc(other, func(d decision) bool { return slices.Contains(p, decision{d.cond, !d.taken}) })
}

// diverge splits two paths into what they share and what is left of each.
func diverge(a, b path) (shared, restA, restB path) {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n], a[n:], b[n:]
}

// predicate returns 1 in the iterations that follow the path, and else 0.
func (b *builder) predicate(p path) *value {
	all := b.int(1)
	for _, d := range p {
		cond := d.cond
		if !d.taken {
			cond = b.not(cond)
		}
		all = b.apply(opgraph.And, all, cond)
	}
	return all
}

// along returns then in the iterations that follow the path, and else otherwise.
func (b *builder) along(p path, then, otherwise *value) *value {
	if len(p) == 1 && !p[0].taken {
		return b.choose(p[0].cond, otherwise, then)
	}
	return b.choose(b.predicate(p), then, otherwise)
}

// union returns the path that is followed when either is.
func (b *builder) union(p, q path) path {
	shared, restP, restQ := diverge(p, q)
	if len(restP) == 0 || len(restQ) == 0 || len(restP) == 1 && len(restQ) == 1 && restP.excludes(restQ) {
		return shared
	}
	return shared.then(b.apply(opgraph.Or, b.predicate(restP), b.predicate(restQ)), true)
}

// distinguishing returns branch conditions that are true on path p and not all true on q, for the select where the paths join.
func distinguishing(p, q path) path {
	_, rest, _ := diverge(p, q)
	for i := range rest {
		if rest[i : i+1].excludes(q) {
			return rest[i : i+1]
		}
	}
	return rest
}
