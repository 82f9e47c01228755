package frontend_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/cprint"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/region"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

func lowered(t *testing.T, k *frontend.Kernel) (*frontend.Host, []region.Routine) {
	t.Helper()
	return loweredBy(t, k, frontend.Plan{})
}

func loweredBy(t *testing.T, k *frontend.Kernel, plan frontend.Plan) (*frontend.Host, []region.Routine) {
	t.Helper()
	k, err := k.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	split, err := k.Lower(plan)
	require.NoError(t, err)
	require.Empty(t, split.Kept)
	return split.Host, split.Routines
}

// evaluating returns a launcher that gives each graph its defined meaning.
func evaluating(routines []region.Routine) interp.Launcher {
	return func(number int, l opgraph.Launch) (opgraph.Outcome, error) { return routines[number].Evaluate(l, nil) }
}

// checkLowering runs the stored forms of the kernel and of its host programs for both kinds of control, and returns the results once they agree.
func checkLowering(t *testing.T, k *frontend.Kernel, in *data.Set) *data.Set {
	t.Helper()
	stored, err := frontend.ParseIR("k.ir", k.IR())
	require.NoError(t, err)
	require.Equal(t, k.IR(), stored.IR())
	want := kerneltest.Run(t, stored, in)

	for _, hasRoutines := range []bool{false, true} {
		host, loops := loweredBy(t, k, frontend.Plan{HasRoutines: hasRoutines})
		host, err = frontend.ParseHost("host", host.IR())
		require.NoError(t, err)
		for _, launcher := range []interp.Launcher{evaluating(loops), reordering(loops)} {
			got := in.Clone()
			_, err = host.Run(t.Context(), got, launcher)
			require.NoError(t, err)
			require.Nil(t, got.Difference(want), "%s", host.IR())
		}
	}
	return want
}

// eachCase runs a test on each file of the archives that match a pattern.
func eachCase(t *testing.T, pattern string, test func(t *testing.T, name, text string)) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		for _, file := range archive.Files {
			t.Run(file.Name, func(t *testing.T) {
				t.Parallel()
				test(t, file.Name, string(file.Data))
			})
		}
	}
}

// checkAgainstGCC compares the CPU run with the lowered program and with gcc's builds of the text
// and of the C that is printed before and after the default passes. It returns the inputs and the results.
func (b *batch) checkAgainstGCC(t *testing.T, text string, tolerance float64) (in, out *data.Set) {
	t.Helper()
	k := kerneltest.Compile(t, text)
	in = kerneltest.Inputs(t, k)
	out = checkLowering(t, k, in)
	b.check(t, text, k.Name(), in, out, tolerance)
	b.checkPrinted(t, k, in, out, tolerance)
	return in, out
}

func (b *batch) checkPrinted(t *testing.T, written *frontend.Kernel, in, out *data.Set, tolerance float64) {
	t.Helper()
	transformed, err := written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{StackDepth: 256})
	require.NoError(t, err)
	var texts []string
	for _, k := range []*frontend.Kernel{written, transformed} {
		text, err := k.C()
		if err != nil && strings.Contains(err.Error(), cprint.NoForm) {
			continue
		}
		require.NoError(t, err)
		texts = append(texts, text)
	}
	for _, text := range slices.Compact(texts) {
		b.check(t, text, written.Name(), in, out, tolerance)
	}
}
