package mapper

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
)

// TestMain makes the property tests repeatable and quick. Flags on the command line, such as -rapid.checks, still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// These are the back end, and encode_test.go sets them. It imports this package, so a test inside the package cannot import it.
var (
	Encode   func(*Mapping) (*arch.Program, error)
	Simulate func(*arch.Machine, *arch.Program, opgraph.Launch) (opgraph.Outcome, error)
)

func machine(t testing.TB, name string, overrides ...string) *arch.Machine {
	t.Helper()
	text, found := archs.Text(name)
	require.True(t, found)
	m, err := arch.Parse(name, text, overrides)
	require.NoError(t, err)
	return m
}

func graph(t testing.TB, body string) *opgraph.Graph {
	t.Helper()
	g, err := opgraph.ReadDOT("test.dot", "digraph test {"+body+"}", 1)
	require.NoError(t, err)
	return g
}

// mustRun maps g, and fails unless the simulated array leaves what g's evaluation leaves.
func mustRun(t *testing.T, g *opgraph.Graph, m *arch.Machine, o Options) *Mapping {
	t.Helper()
	mapping, err := Map(t.Context(), g, m, o)
	require.NoError(t, err)
	requireSameResults(t, g, mapping, g.SeededLaunch(1, 9))
	return mapping
}

func requireSameResults(t require.TestingT, g *opgraph.Graph, mapping *Mapping, launch opgraph.Launch) {
	program, err := Encode(mapping)
	require.NoError(t, err)
	want := graphtest.Run(t, g, launch)
	got, err := Simulate(mapping.Machine, program, launch)
	require.NoError(t, err)
	require.Equal(t, want.Outputs, got.Outputs)
	require.Equal(t, want.Trips, got.Trips)
	for _, array := range launch.Memory.Arrays {
		require.Equal(t, want.Memory[array.Base:][:array.Len], launch.Memory.Elements(array).Words(), array.Name)
	}
}

const (
	counter = `i [opcode=add]; one [opcode=const, value=1]; i -> i [operand=0, distance=1, init=-1]; one -> i [operand=1];`
	loads   = counter + `a [opcode=load, memory=a]; b [opcode=load, memory=b]; i -> a; i -> b;`
	product = loads + `m [opcode=mul]; a -> m [operand=0]; b -> m [operand=1];`
	vecmul  = product + `c [opcode=store, memory=c]; i -> c [operand=0]; m -> c [operand=1];`
	dot     = product + `sum [opcode=add]; m -> sum [operand=0]; sum -> sum [operand=1, distance=1, init=0]; out [opcode=output]; sum -> out;`
)
