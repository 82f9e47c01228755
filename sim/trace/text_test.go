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
	loops   []struct{ Program arch.Program } // of the saved program
	config  *arch.Config
	patched map[arch.ResourceID]bool // constants that may hold a live-in
	next    []opgraph.Word           // what each register must hold
	due     map[dueResult]opgraph.Word
	steps   int // the cycles of the launch so far, without stalls
	time    int64
}

type dueResult struct {
	result arch.ResourceID
	step   int
}

func (r *rules) start(loop *arch.Program) {
	m := r.machine
	var err error
	r.config, err = m.Decode(loop.Bits)
	require.NoError(r.t, err)
	r.next, r.due, r.steps = make([]opgraph.Word, len(m.Resources)), map[dueResult]opgraph.Word{}, 0
	r.patched = map[arch.ResourceID]bool{}
	for _, patch := range loop.LiveIns {
		r.patched[patch.Field.Resource] = r.patched[patch.Field.Resource] || patch.Field.Kind == arch.FieldConstant
	}
}

func (r *rules) watch(c *cgramap.Cycle) error {
	if c.Cycle == 0 {
		r.start(&r.loops[c.Loop].Program)
	}
	m, context := r.machine, &r.config.Contexts[c.Context]
	require.Equal(r.t, r.time, c.Time)
	require.Equal(r.t, r.steps, c.Round*len(r.config.Contexts)+c.Context)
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
			if choice == 0 && resource.Holds {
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
	for _, name := range archs.Names() {
		for _, kernel := range []string{"fir", "compact", "../../testdata/verify/two_loops.c"} {
			t.Run(name+"/"+kernel, func(t *testing.T) {
				run := runtest.Run(t, kernel)
				program, unwatched := runtest.Verify(t, run, runtest.Machine(t, name), cgramap.Options{Seed: 1})
				saved, err := program.Encode()
				require.NoError(t, err)
				r := &rules{t: t, machine: program.Machine().Machine}
				require.NoError(t, json.Unmarshal(saved, &struct {
					Loops *[]struct{ Program arch.Program }
				}{&r.loops}))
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
	var launches, operations int64
	for _, loop := range report.Loops {
		launches, operations = launches+loop.Launches, operations+loop.Iterations*int64(loop.Ops)
	}
	require.EqualValues(t, launches, strings.Count(text.String(), "launch "))
	require.EqualValues(t, operations, strings.Count(text.String(), ") = "))
	require.NotContains(t, text.String(), "  -  ", "an operation has no name or no line")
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
