package scan_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/poly"
	"cgramap/frontend/poly/scan"
	"cgramap/frontend/poly/scan/scantest"
)

var cases = flag.Int("cases", 600, "the number of random problems")

// machine interprets a tree, and checks what its quotients promise.
type machine struct {
	t       *testing.T
	values  map[int]int64
	visited []scantest.Instance
}

func (m *machine) value(e scan.Expr) int64 {
	all := func(list []scan.Expr) (values []int64) {
		for _, e := range list {
			values = append(values, m.value(e))
		}
		return values
	}
	switch e := e.(type) {
	case scan.Sum:
		sum := e.Affine.At(0)
		for v := 1; v < len(e.Affine); v++ {
			value, isSet := m.values[v]
			if e.Affine[v] != 0 && !isSet {
				m.t.Errorf("variable %d is not in scope", v)
			}
			sum += e.Affine[v] * value
		}
		for _, t := range e.Terms {
			sum += t.Factor * m.value(t.Value)
		}
		return sum
	case scan.Quotient:
		n := m.value(e.Dividend)
		if e.NonNegative && n < 0 || e.Rounding == scan.Exact && n%e.Divisor != 0 || e.Divisor < 2 {
			m.t.Errorf("%+v has the dividend %d", e, n)
		}
		if e.Rounding == scan.Ceiling {
			n += e.Divisor - 1
		}
		return poly.FloorDiv(n, e.Divisor)
	case scan.Min:
		return slices.Min(all(e))
	}
	return slices.Max(all(e.(scan.Max)))
}

func (m *machine) fails(c scan.Condition) bool {
	switch n := m.value(c.Value); c.Test {
	case scan.Zero:
		return n != 0
	case scan.Divisible:
		return n%c.Modulus != 0
	default:
		return n < 0
	}
}

func (m *machine) run(code []scan.Node) {
	for _, node := range code {
		switch node := node.(type) {
		case *scan.Loop:
			for x, last := m.value(node.Lower), m.value(node.Upper); x <= last; x += node.Step {
				m.values[node.Var] = x
				m.run(node.Body)
			}
			delete(m.values, node.Var)
		case *scan.Guard:
			if !slices.ContainsFunc(node.Conditions, m.fails) {
				m.run(node.Body)
			}
		case *scan.Call:
			instance := scantest.Instance{int64(node.Statement)}
			for _, e := range node.Iterators {
				instance = append(instance, m.value(e))
			}
			m.visited = append(m.visited, instance)
		}
	}
}

// agrees compares code with enumeration, and returns the number of instances that it ran.
func agrees(t *testing.T, p scan.Problem, code []scan.Node) (instances int, same bool) {
	for _, parameters := range scantest.Values(p, 4, 7) {
		m := machine{t: t, values: map[int]int64{}}
		for i, value := range parameters {
			m.values[i+1] = value
		}
		m.run(code)
		if !slices.EqualFunc(m.visited, scantest.Enumerate(p, parameters), slices.Equal) || t.Failed() {
			return 0, false
		}
		instances += len(m.visited)
	}
	return instances, true
}

func TestRandomProblemsRunEachInstanceOnceInOrder(t *testing.T) {
	total := 0
	for seed := range *cases {
		p := scantest.Random(seed)
		code, err := scan.Generate(p)
		require.NoError(t, err, "seed %d", seed)
		instances, same := agrees(t, p, code)
		require.True(t, same, "seed %d", seed)
		total += instances
	}
	require.Greater(t, total, 50**cases)
}

func TestAnyBudgetGivesTheSameInstances(t *testing.T) {
	for seed := range *cases / 2 {
		p := scantest.Random(seed)
		code, err := scan.GenerateWithin(p, []int64{-1_000_000_000, 0, 3000, 30_000}[seed%4])
		require.NoError(t, err, "seed %d", seed)
		_, same := agrees(t, p, code)
		require.True(t, same, "seed %d", seed)
	}
}
