package poly

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	variables = 4
	reach     = 3 // of the box that the tests enumerate
)

type source struct{ *rand.Rand }

func seeded(seed int) source { return source{rand.New(rand.NewPCG(uint64(seed), 1))} }

func (r source) form(size int64) Affine {
	a := Constant(r.Int64N(4*size+1) - size)
	for range 1 + r.IntN(variables) {
		a = a.With(1+r.IntN(variables), r.Int64N(2*size+1)-size)
	}
	return a
}

// open returns a polyhedron that may be unbounded.
func (r source) open() Polyhedron {
	var p Polyhedron
	size := 1 + r.Int64N(7)
	for range r.IntN(6) {
		switch a := r.form(size); r.IntN(6) {
		case 0:
			p.Zero = append(p.Zero, a)
		case 1:
			p.NonNegative = append(p.NonNegative, a, Constant(r.Int64N(3)).Minus(a))
		default:
			p.NonNegative = append(p.NonNegative, a)
		}
	}
	return p
}

func (r source) set() Set {
	var s Set
	for range r.IntN(4) {
		s = append(s, r.open().And(box()))
	}
	return s
}

func box() Polyhedron {
	var p Polyhedron
	for v := 1; v <= variables; v++ {
		p = p.And(Where(Constant(reach).Plus(Variable(v)), Constant(reach).Minus(Variable(v))))
	}
	return p
}

var points = func() [][]int64 {
	all := [][]int64{{1}}
	for range variables {
		var longer [][]int64
		for _, point := range all {
			for x := int64(-reach); x <= reach; x++ {
				longer = append(longer, append(point[:len(point):len(point)], x))
			}
		}
		all = longer
	}
	return all
}()

func TestQueriesAgreeWithEnumeration(t *testing.T) {
	for seed := range 4000 {
		r := seeded(seed)
		p, a := r.open().And(box()), r.form(5)
		least := int64(math.MaxInt64)
		for _, point := range points {
			if p.Has(point) {
				least = min(least, a.Value(point))
			}
		}
		// A unimodular change of variables hides the box, and a variable more makes the polyhedron unbounded.
		for range r.IntN(4) {
			v := 1 + r.IntN(variables)
			value := r.form(2).With(v, 1).With(variables+1, r.Int64N(3))
			p, a = p.Map(func(b Affine) Affine { return b.Substitute(v, value) }), a.Substitute(v, value)
		}
		require.Equal(t, least == math.MaxInt64, p.IsEmpty(), "seed %d", seed)
		require.Equal(t, least >= 0, p.Implies(a), "seed %d", seed)
		value, bounded := p.Least(a)
		require.Equal(t, least != math.MaxInt64, bounded, "seed %d", seed)
		if bounded {
			require.Equal(t, least, value, "seed %d", seed)
		}
	}
}

func TestLeastOfUnboundedPolyhedra(t *testing.T) {
	for seed := range 4000 {
		r := seeded(seed)
		p, a := r.open(), r.form(3)
		if p.IsEmpty() {
			require.False(t, slices.ContainsFunc(points, p.Has), "seed %d", seed)
		} else if value, bounded := p.Least(a); bounded {
			require.True(t, p.Implies(a.Minus(Constant(value))), "seed %d", seed)
			require.True(t, p.Meets(WhereZero(a.Minus(Constant(value)))), "seed %d", seed)
		} else {
			require.False(t, p.Implies(a.Plus(Constant(1_000_000))), "seed %d", seed)
		}
	}
}

// Has reports whether s holds the point at which variable v is point[v].
func (s Set) Has(point []int64) bool {
	return slices.ContainsFunc(s, func(p Polyhedron) bool { return p.Has(point) })
}

func TestSetsAgreeWithEnumeration(t *testing.T) {
	for seed := range 300 {
		r := seeded(seed)
		s, u, context := r.set(), r.set(), r.open()
		var prover Prover
		both, rest, parts, simple := prover.And(s, u), prover.without(s, u), prover.Partition(s), prover.SimplifySet(s, context)
		cut := Where(r.form(2))
		joined := prover.Coalesce(slices.Concat(prover.And(s, Set{cut}), prover.without(s, Set{cut})), context)
		for _, point := range points {
			inS, inU, holders := s.Has(point), u.Has(point), 0
			for _, p := range parts {
				if p.Has(point) {
					holders++
				}
			}
			if both.Has(point) != (inS && inU) || rest.Has(point) != (inS && !inU) || holders > 1 || (holders == 1) != inS ||
				context.Has(point) && (simple.Has(point) != inS || joined.Has(point) != inS) {
				t.Fatalf("seed %d: wrong at %v", seed, point)
			}
		}
	}
}

func TestProjectionHoldsTheShadowAndNoMoreIfExact(t *testing.T) {
	exactOnes := 0
	for seed := range 500 {
		s := seeded(seed).set()
		shadow, exact := Set{}, true
		for _, p := range s {
			for _, v := range []int{4, 3} {
				q, isExact := p.Simplify(Polyhedron{}).Eliminate(v)
				p, exact = q, exact && isExact
			}
			shadow = append(shadow, p)
		}
		above := map[[2]int64]bool{}
		for _, point := range points {
			if s.Has(point) {
				above[[2]int64(point[1:])] = true
			}
		}
		for _, point := range points {
			if want := above[[2]int64(point[1:])]; (want || exact) && shadow.Has(point) != want {
				t.Fatalf("seed %d: wrong at %v", seed, point)
			}
		}
		if exact && len(above) > 0 {
			exactOnes++
		}
	}
	require.Greater(t, exactOnes, 50)
}

func TestSimplifyDropsWhatTheContextImplies(t *testing.T) {
	i, n := Variable(1), Variable(2)
	p := Where(i, n.Minus(i), n, i.Times(2).Plus(Constant(1)))
	require.Equal(t, []Affine{n.Minus(i)}, p.Simplify(Where(i)).NonNegative)
}

func TestOverflowIsAnError(t *testing.T) {
	const big = math.MaxInt64
	for _, work := range []func(){
		func() { Constant(big).Plus(Constant(1)) },
		func() { Constant(-big).Minus(Constant(1)) },
		func() { Affine{0, big/2 + 1}.Times(2) },
		func() { Constant(math.MinInt64).Times(-1) },
		func() { Where(Affine{0, math.MinInt64}).IsEmpty() },
		func() { Where(Affine{0, big, 3}, Affine{0, -5, -big}, Affine{0, -7, big - 1}).IsEmpty() },
	} {
		require.ErrorIs(t, Try(work), ErrOverflow)
	}
	require.PanicsWithValue(t, "other", func() { _ = Try(func() { panic("other") }) })
}

func TestHardQueryIsAnError(t *testing.T) {
	r := seeded(1)
	var p Polyhedron
	for range 80 {
		a := Constant(20)
		for range 20 {
			a = append(a, r.Int64N(3)-1)
		}
		p.NonNegative = append(p.NonNegative, a)
	}
	require.ErrorIs(t, Try(func() { p.IsEmpty() }), ErrTooHard)
	require.False(t, new(Prover).Disjoint(p))
	require.True(t, new(Prover).Implies(p, p.NonNegative[0].Plus(p.NonNegative[1])))
	require.ErrorIs(t, Try(func() { (&Prover{Limit: 1000}).Simplify(p, Polyhedron{}) }), ErrTooHard)
}

// Scaled by a multiple of all its minors, a polyhedron has an integer point if it has a rational one.
func TestSimplexAgreesWithTheOmegaTest(t *testing.T) {
	const multiple = 720720 * 17 * 19 * 23
	empties := 0
	for seed := range 3000 {
		r := seeded(seed)
		var p Polyhedron
		for range r.IntN(3) {
			p.Zero = append(p.Zero, r.form(1))
		}
		for range r.IntN(12) {
			p.NonNegative = append(p.NonNegative, r.form(1).Minus(Constant(1)))
		}
		empty, _ := rationallyEmpty(simplexWork, []Polyhedron{p})
		require.Equal(t, p.Map(func(a Affine) Affine { return a.With(0, a[0]*multiple) }).IsEmpty(), empty, "seed %d", seed)
		if empty {
			empties++
		}
	}
	require.InDelta(t, 1500, empties, 1000)
}

// BenchmarkDependence finds the least distance between two accesses of a triangular nest of depth three.
func BenchmarkDependence(b *testing.B) {
	n := Variable(1)
	var p Polyhedron
	for _, v := range []int{2, 5} {
		i, j, k := Variable(v), Variable(v+1), Variable(v+2)
		p = p.And(Where(i, i.Minus(n).Complement(), j, j.Minus(i).Complement(), k, k.Minus(j).Complement()))
	}
	distance := Variable(5).Minus(Variable(2))
	p = p.And(Polyhedron{[]Affine{Variable(2).Minus(Variable(7)), Variable(3).Minus(Variable(6)).Plus(Constant(3))}, []Affine{distance}})
	b.ReportAllocs()
	for b.Loop() {
		p.Least(distance)
	}
}
