package frontend_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/lower"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/gcctest"
	"cgramap/opgraph"
)

func source(text string) []frontend.Source { return []frontend.Source{{Name: "k.c", Text: text}} }

func readSource(t *testing.T, path string) []frontend.Source {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return []frontend.Source{{Name: path, Text: string(text)}}
}

func compile(t *testing.T, text string) *frontend.Kernel {
	t.Helper()
	k, err := frontend.Compile(source(text), frontend.Options{})
	require.NoError(t, err)
	return k
}

func inputs(t *testing.T, k *frontend.Kernel, values ...string) *data.Set {
	t.Helper()
	d, err := k.Inputs(t.Context(), 1, frontend.Given{Values: values})
	require.NoError(t, err)
	return d
}

func cpuRun(t *testing.T, k *frontend.Kernel, in *data.Set) *data.Set {
	t.Helper()
	out := in.Clone()
	_, err := k.Run(t.Context(), out)
	require.NoError(t, err)
	return out
}

func lowered(t *testing.T, k *frontend.Kernel) (*frontend.Host, []lower.Loop) {
	t.Helper()
	k, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	split, err := k.Lower(nil)
	require.NoError(t, err)
	require.Empty(t, split.Kept)
	return split.Host, split.Launched
}

// evaluating returns a launcher that gives each graph its defined meaning.
func evaluating(loops []lower.Loop) interp.Launcher {
	return func(loop int, l opgraph.Launch) (opgraph.Outcome, error) { return loops[loop].Graph.Evaluate(l, nil) }
}

// checkLowering runs the stored forms of the kernel and of its host program, and returns the results once they agree.
func checkLowering(t *testing.T, k *frontend.Kernel, in *data.Set) *data.Set {
	t.Helper()
	stored, err := frontend.ParseIR("k.ir", k.IR())
	require.NoError(t, err)
	require.Equal(t, k.IR(), stored.IR())
	want := cpuRun(t, stored, in)

	host, loops := lowered(t, k)
	host, err = frontend.ParseHost("host", host.IR())
	require.NoError(t, err)
	for _, launcher := range []interp.Launcher{evaluating(loops), reordering(loops)} {
		got := in.Clone()
		_, err = host.Run(t.Context(), got, launcher)
		require.NoError(t, err)
		require.Nil(t, got.Difference(want), "%s", host.IR())
	}
	return want
}

// checkAgainstGCC compares the CPU run and the lowered program with gcc, and returns the inputs and the results.
func checkAgainstGCC(t *testing.T, sources []frontend.Source, options frontend.Options, tolerance float64) (in, out *data.Set) {
	t.Helper()
	k, err := frontend.Compile(sources, options)
	require.NoError(t, err)
	in = inputs(t, k)
	out = checkLowering(t, k, in)
	options.Func = k.Name()
	gcctest.Check(t, native.Kernel{Sources: sources, Options: options}, in, out, tolerance)
	return in, out
}
