package mapper_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/backend"
	"cgramap/internal/backend/ring"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func launch() opgraph.Launch {
	l := opgraph.Launch{Memory: &opgraph.Memory{}, Trips: 1, Limit: 1000}
	l.Memory.Elements(l.Memory.Add("a", opgraph.I32, 8)).SetWords([]opgraph.Word{3, 1, 4, 1, 5, 9, 2, 6})
	return l
}

var lengthPattern = regexp.MustCompile(`(?m)^# (\w+) takes at most (\d+)`)

// Each routine must mean the same on every machine. The bounds on the lengths of its blocks are for the first.
func TestRoutinesRunAsTheyEvaluate(t *testing.T) {
	filetest.Run(t, "testdata/routines.txtar", func(t *testing.T, _, listing string) string {
		r, meant := graphtest.BuildRoutine(t, listing), launch()
		want, err := r.Evaluate(meant, nil)
		require.NoError(t, err)
		for i, machine := range []string{"4x4", "4x4 registers=2", "4x4 contexts=3", "4x4 rows=2 cols=2", "torus", "multicycle", "banked", "4x4 word=32"} {
			words := strings.Fields(machine)
			blocks, err := mapper.MapRoutine(t, r, words[0], words[1:]...)
			require.NoError(t, err, machine)
			for _, bound := range lengthPattern.FindAllStringSubmatch(listing, -1) {
				most, _ := strconv.Atoi(bound[2])
				id := slices.IndexFunc(r.Blocks, func(b opgraph.Block) bool { return b.Graph.Name == bound[1] })
				assert.True(t, i > 0 || blocks[id].II <= most, "%s takes %d", bound[1], blocks[id].II)
			}
			target, l := ring.New(blocks[0].Machine), launch()
			regions, _, err := ring.EncodeRoutine(r, blocks)
			require.NoError(t, err, machine)
			device, err := target.Load([]backend.Routine{{Regions: regions}})
			require.NoError(t, err, machine)
			got, err := device.Launch(t.Context(), 0, l, backend.Probes{})
			require.NoError(t, err, machine)
			assert.Equal(t, want.Outputs, got.Outputs, machine)
			assert.Equal(t, meant.Memory.Elements(meant.Memory.Arrays[0]).Words(), l.Memory.Elements(l.Memory.Arrays[0]).Words(), machine)
		}
		text := fmt.Sprintln("a =", meant.Memory.Elements(meant.Memory.Arrays[0]).Words())
		for _, name := range slices.Sorted(maps.Keys(want.Outputs)) {
			text += fmt.Sprintln(name, "=", int64(want.Outputs[name]))
		}
		return text
	})
}

func TestMoreVariablesThanRegistersAreRefused(t *testing.T) {
	var variables, writes, reads string
	for i := range 9 {
		variables += fmt.Sprintf("var v%d i32\n", i)
		writes += fmt.Sprintf("x%d = load[a] %[1]d; set_v%[1]d = output x%[1]d\n", i)
		reads += fmt.Sprintf("s%d = store[a] %[1]d $v%[1]d\n", i)
	}
	r := graphtest.BuildRoutine(t, variables+"block first to second:\n"+writes+"block second:\n"+reads)
	_, err := mapper.MapRoutine(t, r, "4x4", "rows=2", "cols=2", "registers=2")
	require.ErrorIs(t, err, mapper.ErrNoMapping)
	_, err = mapper.MapRoutine(t, r, "4x4", "rows=2", "cols=2", "registers=4")
	require.NoError(t, err)
}
