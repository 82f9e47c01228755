package tiling_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/passes"
	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
	"cgramap/internal/testkit/kerneltest"
)

// A case starts with a comment that gives the scratchpad's bytes, the arguments of the typical run, and then those of other runs.
var heading = regexp.MustCompile(`^// (\d+) bytes(.*)\n`)

func prepare(t *testing.T, c string) (written, passed *frontend.Kernel, plan frontend.Plan, runs [][]string) {
	t.Helper()
	words := heading.FindStringSubmatch(c)
	require.NotNil(t, words)
	bytes, err := strconv.Atoi(words[1])
	require.NoError(t, err)
	for run := range strings.SplitSeq(strings.TrimPrefix(words[2], ";"), ";") {
		runs = append(runs, strings.Fields(run))
	}
	written = kerneltest.Compile(t, c)
	passed, err = written.Transform(frontend.DefaultPasses(), frontend.TransformOptions{})
	require.NoError(t, err)
	return written, passed, planFor(bytes, tiling.Choice{}, kerneltest.Inputs(t, written, runs[0]...)), runs
}

func TestChoices(t *testing.T) { runCases(t, "testdata/choices.txtar") }

func TestLoopsConditionsAndUpdatesInPlace(t *testing.T) { runCases(t, "testdata/forms.txtar") }

func runCases(t *testing.T, path string) {
	t.Helper()
	filetest.Run(t, path, func(t *testing.T, _, c string) string {
		written, passed, plan, runs := prepare(t, c)
		var text strings.Builder
		for _, plan.HasRoutines = range []bool{false, true} {
			split, err := passed.Lower(plan)
			require.NoError(t, err)
			text.Reset()
			for _, n := range split.Tiling.Nests {
				fmt.Fprintf(&text, "line %d: %s\n", n.Pos.Line, n)
				stored, err := json.Marshal(n.Cut)
				require.NoError(t, err)
				require.Contains(t, string(stored), `"tiles":[`)
			}
			for _, far := range split.Tiling.Far {
				fmt.Fprintf(&text, "line %d: %s is far: %s\n", far.Pos.Line, far.Array, far.Reason)
			}
			for _, run := range runs {
				fmt.Fprintln(&text, "launches:", check(t, written, split, plan, kerneltest.Inputs(t, written, run...)))
			}
		}
		return text.String()
	})
}

func TestCode(t *testing.T) {
	filetest.Run(t, "testdata/code.txtar", func(t *testing.T, _, c string) string {
		_, passed, plan, _ := prepare(t, c)
		p := passed.Program().Clone()
		tiling.Run(p, tiling.Options{Scratchpad: plan.Scratchpad, HasRoutines: true, Footprints: passed.Footprints(), Data: plan.Typical})
		passes.Simplify(p)
		require.NoError(t, p.Verify())
		return irtest.Brief(p.String())
	})
}
