package trace_test

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"cgramap"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/testkit/runtest"
	"cgramap/opgraph"
)

const (
	runningSumC     = "../../testdata/verify/running_sum.c"
	runningSumGraph = "../../testdata/verify/running_sum.dot"
)

// rules checks each cycle against the definition of the resources in package arch.
type rules struct {
	t       *testing.T
	machine *arch.Machine
	blocks  [][]arch.Context         // of the saved program
	patched map[arch.ResourceID]bool // constants that may hold a live-in
	next    []opgraph.Word           // what each register must hold
	due     map[dueResult]opgraph.Word
	steps   int // the cycles of the block's run so far, without stalls
	time    int64
}

type dueResult struct {
	result arch.ResourceID
	step   int
}

func newRules(t *testing.T, p *cgramap.Program, report *cgramap.Report) *rules {
	saved, err := p.Encode()
	require.NoError(t, err)
	var file struct {
		Routines []struct{ Regions []arch.Program }
	}
	require.NoError(t, json.Unmarshal(saved, &file))
	r := &rules{t: t, machine: p.Machine().Machine, patched: map[arch.ResourceID]bool{}}
	var contexts []arch.Context
	for _, routine := range file.Routines {
		for _, region := range routine.Regions {
			config, err := r.machine.Decode(region.Bits)
			require.NoError(t, err)
			contexts = append(contexts, config.Contexts...)
			for _, patch := range region.LiveIns {
				r.patched[patch.Field.Resource] = r.patched[patch.Field.Resource] || patch.Field.Kind == arch.FieldConstant
			}
		}
	}
	for _, b := range report.Blocks {
		r.blocks, contexts = append(r.blocks, contexts[:b.Contexts]), contexts[b.Contexts:]
	}
	return r
}

// isDead reports whether a resource is a result that no live operation gives now, and that a register under array control ignores.
func (r *rules) isDead(id arch.ResourceID) bool {
	_, isDue := r.due[dueResult{id, r.steps}]
	return r.machine.Control == arch.ArrayControl && r.machine.Resources[id].Kind == arch.Result && !isDue
}

// watch takes each start of the array to clear the registers, as it does for a routine of one region.
func (r *rules) watch(c *cgramap.Cycle) error {
	m, contexts := r.machine, r.blocks[c.Block]
	if c.Cycle == 0 {
		r.next = make([]opgraph.Word, len(m.Resources))
	}
	if c.Round == 0 && c.Context == 0 {
		r.due, r.steps = map[dueResult]opgraph.Word{}, 0
	}
	context := &contexts[c.Context]
	require.Equal(r.t, r.time, c.Time)
	require.Equal(r.t, r.steps, c.Round*len(contexts)+c.Context)
	for op := range c.Operations() {
		unit := &m.Units[op.Unit]
		r.due[dueResult{unit.Result, r.steps + int(unit.Timing(op.Function).Delay)}] = op.Value
		if evaluate := m.Evaluator(op.Function); evaluate != nil {
			require.Equal(r.t, m.WordType().Wrap(evaluate(op.Form, op.Operands[0], op.Operands[1], op.Operands[2])), op.Value)
		}
	}
	for i := range m.Resources {
		id, resource := arch.ResourceID(i), &m.Resources[i]
		var want opgraph.Word
		choice := context.Selects[id]
		if choice != 0 {
			want = c.Word(resource.Inputs[choice-1])
		}
		switch resource.Kind {
		case arch.Register:
			if resource.Holds && (choice == 0 || r.isDead(resource.Inputs[choice-1])) {
				want = r.next[id]
			}
			want, r.next[id] = r.next[id], want
		case arch.Constant:
			want = context.Constants[id]
		case arch.Result:
			want = r.due[dueResult{id, r.steps}]
		}
		if got := c.Word(id); got != want && !r.patched[id] {
			r.t.Fatalf("cycle %d: %s holds %d, not %d", c.Time, resource.Name, got, want)
		}
	}
	r.steps, r.time = r.steps+1, r.time+1+int64(c.Stalls)
	return nil
}

func TestWatchedWordsFollowTheMachinesRules(t *testing.T) {
	for _, name := range archs.Generic() {
		for _, kernel := range []string{"fir", "compact", "../../testdata/verify/two_loops.c"} {
			t.Run(name+"/"+kernel, func(t *testing.T) {
				run := runtest.Run(t, kernel)
				program, unwatched := runtest.Verify(t, run, runtest.Machine(t, name), cgramap.Options{Seed: 1})
				r := newRules(t, program, unwatched)
				report, err := program.Verify(t.Context(), run, r.watch)
				require.NoError(t, err)
				require.Equal(t, unwatched.Cycles.Array, r.time)
				require.Equal(t, unwatched.Activity, report.Activity)
			})
		}
	}
}

func TestAWatchersErrorEndsTheSimulation(t *testing.T) {
	for _, kernel := range []string{runningSumC, runningSumGraph} {
		run, enough, seen := runtest.Run(t, kernel), errors.New("enough"), 0
		program, _ := runtest.Verify(t, run, runtest.Machine(t, "4x4"), cgramap.Options{Seed: 1})
		report, err := program.Verify(t.Context(), run, func(*cgramap.Cycle) error { seen++; return enough })
		require.ErrorIs(t, err, enough)
		require.Nil(t, report)
		require.Equal(t, 1, seen)
	}
}

func everywhere(int64, arch.Tile) bool { return true }

func TestATraceHasEveryOperationOfEveryIterationOnce(t *testing.T) {
	run := runtest.Run(t, "../../testdata/verify/two_loops.c")
	program, report := runtest.Verify(t, run, runtest.Machine(t, "multicycle"), cgramap.Options{Seed: 1})
	var text strings.Builder
	_, err := program.Verify(t.Context(), run, program.Trace(&text, everywhere))
	require.NoError(t, err)
	var operations int64
	for _, loop := range report.Loops {
		operations += loop.Iterations * int64(loop.Ops)
		require.EqualValues(t, loop.Launches, strings.Count(text.String(), ": loop "+loop.Name+", from cycle"))
	}
	require.Greater(t, len(report.Blocks), len(report.Loops))
	for _, b := range report.Blocks {
		if !b.IsLoop && b.Ops > 0 {
			operations += b.Runs * int64(b.Ops)
			require.EqualValues(t, b.Runs, strings.Count(text.String(), ": block "+b.Name+", from cycle"))
		}
	}
	require.EqualValues(t, operations, strings.Count(text.String(), ") = "))
	require.NotRegexp(t, `(?m)^ *\d+ +\S+ +\S+ +(- |\S+ +- )`, text.String(), "an operation has no line or no name")
}

// largestWrite notes the most that its writer held at once.
type largestWrite int

func (l *largestWrite) Write(p []byte) (int, error) {
	*l = max(*l, largestWrite(cap(p)))
	return len(p), nil
}

func TestTracesAndWaveformsHoldNoMoreForALongerRun(t *testing.T) {
	kernel, err := cgramap.LoadKernel(runningSumGraph, cgramap.KernelOptions{})
	require.NoError(t, err)
	for name, watch := range map[string]func(*cgramap.Program, io.Writer) cgramap.Watcher{
		"trace":    func(p *cgramap.Program, out io.Writer) cgramap.Watcher { return p.Trace(out, everywhere) },
		"waveform": func(p *cgramap.Program, out io.Writer) cgramap.Watcher { return mustWaveform(t, p, out) },
	} {
		var held []largestWrite
		for _, trips := range []int{50, 5000} {
			run, err := kernel.Run(t.Context(), cgramap.Inputs{Seed: 1, Trips: trips})
			require.NoError(t, err)
			program, _ := runtest.Verify(t, run, runtest.Machine(t, "4x4"), cgramap.Options{Seed: 1})
			var largest largestWrite
			_, err = program.Verify(t.Context(), run, watch(program, &largest))
			require.NoError(t, err)
			held = append(held, largest)
		}
		require.LessOrEqual(t, slices.Max(held), 2*slices.Min(held), name)
	}
}
