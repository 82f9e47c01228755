package graphtest

import (
	"slices"

	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
)

// Trace is all that a run of a graph shows.
type Trace struct {
	opgraph.Outcome
	Memory []opgraph.Word
	Values map[string][]opgraph.Word // by node name, then by iteration
}

// Run evaluates g on a copy of l's memory.
func Run(t require.TestingT, g *opgraph.Graph, l opgraph.Launch) Trace {
	l.Memory = l.Memory.Clone()
	trace := Trace{Values: map[string][]opgraph.Word{}}
	var err error
	trace.Outcome, err = g.Evaluate(l, func(_ int, values []opgraph.Word) {
		for id, value := range values {
			name := g.Nodes[id].Name
			trace.Values[name] = append(trace.Values[name], value)
		}
	})
	require.NoError(t, err)
	trace.Memory = l.Memory.Words()
	return trace
}

// RequireSameMeaning fails unless both graphs leave the same memory, outputs
// and trips, and the nodes that share a name have the same value in every iteration.
func RequireSameMeaning(t require.TestingT, want, got *opgraph.Graph, l opgraph.Launch) {
	a, b := Run(t, want, l), Run(t, got, l)
	for _, n := range got.Nodes {
		if values, shared := a.Values[n.Name]; shared && !slices.Equal(values, b.Values[n.Name]) {
			require.Equal(t, values, b.Values[n.Name], "the values of node %s", n.Name)
		}
	}
	require.Equal(t, a.Outcome, b.Outcome)
	if !slices.Equal(a.Memory, b.Memory) { // which is much quicker than reflection
		require.Equal(t, a.Memory, b.Memory, "memory")
	}
}
