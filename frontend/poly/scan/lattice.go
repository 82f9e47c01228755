package scan

import (
	"slices"

	"cgramap/frontend/poly"
)

// congruence says that a form is a multiple of a modulus.
type congruence struct {
	form    poly.Affine
	modulus int64
}

// reduced returns the same condition in lowest terms, with each number at most half the modulus. A modulus of 1 says nothing.
func (c congruence) reduced() congruence {
	form := make(poly.Affine, len(c.form))
	for v, n := range c.form {
		if form[v] = n % c.modulus; form[v] < 0 {
			form[v] += c.modulus
		}
		if form[v] > c.modulus/2 {
			form[v] -= c.modulus
		}
	}
	if form.At(form.Last()) < 0 {
		form = form.Times(-1)
	}
	g := poly.GCD(poly.GCD(form.Content(), form.At(0)), c.modulus)
	return congruence{form.Over(g), c.modulus / g}
}

func (c congruence) equal(d congruence) bool { return c.modulus == d.modulus && c.form.Equal(d.form) }

// withCongruence adds c to a list, unless it says nothing new.
func withCongruence(list []congruence, c congruence) []congruence {
	if c = c.reduced(); c.modulus == 1 || slices.ContainsFunc(list, c.equal) {
		return list
	}
	return append(list, c)
}

// lattice is the integer solutions of equalities and congruences. Unlike a polyhedron, it has an exact projection of its own kind.
type lattice struct {
	zero        []poly.Affine
	congruences []congruence
}

// eliminate projects a lattice along its last variable v. It also returns the lattice's congruences in a form where at most one uses v,
// with a coefficient that divides the modulus: that one gives v's stride.
func (l lattice) eliminate(v int) (congruences []congruence, shadow lattice) {
	var pivot poly.Affine
	for _, a := range l.zero {
		for a.At(v) != 0 {
			pivot, a = a, poly.Combine(1, pivot, -pivot.At(v)/a[v], a)
		}
		shadow.zero = append(shadow.zero, a.Over(max(poly.GCD(a.Content(), a.At(0)), 1)))
	}
	var using []congruence
	modulus := int64(1)
	for _, c := range l.congruences {
		if c.form.At(v) == 0 {
			shadow.congruences = append(shadow.congruences, c)
		} else {
			using, modulus = append(using, c), poly.Mul(modulus/poly.GCD(modulus, c.modulus), c.modulus)
		}
	}
	add := func(form poly.Affine, modulus int64) {
		shadow.congruences = withCongruence(shadow.congruences, congruence{form, modulus})
	}
	if n := pivot.At(v); n != 0 {
		size := max(n, -n)
		add(pivot, size)
		for _, c := range using {
			add(poly.Combine(n, c.form, -c.form[v], pivot), poly.Mul(size, c.modulus))
		}
		return shadow.congruences, shadow
	}
	pivot = poly.Variable(v).Times(modulus)
	for _, c := range using {
		a := c.form.Times(modulus / c.modulus)
		for a.At(v) != 0 {
			pivot, a = a, poly.Combine(1, pivot, -pivot[v]/a[v], a)
		}
		add(a, modulus)
	}
	if pivot[v] < 0 {
		pivot = pivot.Times(-1)
	}
	add(pivot, pivot[v])
	add(pivot.Times(modulus/pivot[v]), modulus)
	return withCongruence(slices.Clip(shadow.congruences), congruence{pivot, modulus}), shadow
}

// congruences returns what holds on a piece's projection onto the variables up to v.
func (s scope) congruences(p piece, v int) []congruence {
	var list []congruence
	for _, c := range p.lattices[v] {
		list = withCongruence(list, congruence{s.resolve(c.form), c.modulus})
	}
	return list
}

// shared returns congruences that hold on all the pieces of a region: those on outer variables, and the stride of v,
// whose modulus is 1 if there is none.
func (s scope) shared(r region, v int) (outer []congruence, stride congruence) {
	stride.modulus = 1
	var candidates []congruence
	own := make([][]congruence, len(r.pieces))
	for i, p := range r.pieces {
		own[i] = s.congruences(p, v)
		for _, c := range own[i] {
			candidates = withCongruence(candidates, c)
		}
	}
	holds := func(c congruence) bool {
		for i, p := range r.pieces {
			if !slices.ContainsFunc(own[i], c.equal) && !s.assume(r.space.And(s.shadow(p, v)), own[i]...).implies(c) {
				return false
			}
		}
		return true
	}
	const mostCandidates = 16
	for _, c := range candidates[:min(len(candidates), mostCandidates)] {
		n := c.form.At(v)
		if n == 0 {
			if holds(c) {
				outer = withCongruence(outer, c)
			}
			continue
		}
		// Strides of 4 and 6 share one of 2.
		for _, step := range divisors(c.modulus / n) {
			if weaker := (congruence{c.form, n * step}).reduced(); step > stride.step(v) && holds(weaker) {
				stride = weaker
			}
		}
	}
	if n := stride.form.At(v); n > 1 {
		outer = withCongruence(outer, congruence{stride.form, n})
	}
	return outer, stride
}

// step returns the distance between the values of v that satisfy a stride.
func (c congruence) step(v int) int64 { return c.modulus / max(c.form.At(v), 1) }

// divisors returns n and its other divisors above 1, greatest first, but for those whose both factors are large.
func divisors(n int64) []int64 {
	list := []int64{n}
	for d := int64(2); d <= 1000 && d*d <= n; d++ {
		if n%d == 0 {
			list = append(list, d, n/d)
		}
	}
	slices.Sort(list)
	slices.Reverse(list)
	return slices.Compact(list)
}
