package tiling_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/frontend/tiling"
	"cgramap/internal/testkit/kerneltest"
	"cgramap/opgraph"
)

func planFor(bytes int, choice tiling.Choice, typical *data.Set) frontend.Plan {
	plan := frontend.Plan{HasRoutines: true, Tiling: choice, Typical: &typical.State}
	plan.Scratchpad = ir.Scratchpad{Bytes: bytes, Banks: 4, WordBytes: 4, Arrays: 32, BytesPerCycle: 4, Latency: 20, Units: 16}
	return plan
}

// latePad makes each copy as late as it may, where an instant scratchpad makes it as early.
type latePad struct {
	opgraph.Scratchpad
	pending []opgraph.Move
	awaited int
}

func (p *latePad) Move(m opgraph.Move) error {
	p.pending = append(p.pending, m)
	return nil
}

func (p *latePad) Await(byArray bool) error {
	if p.awaited = len(p.pending); !byArray {
		return p.finishAwaited()
	}
	return nil
}

func (p *latePad) finishAwaited() error {
	for ; p.awaited > 0; p.awaited, p.pending = p.awaited-1, p.pending[1:] {
		if err := p.Scratchpad.Move(p.pending[0]); err != nil {
			return err
		}
	}
	return nil
}

// check compares the stored host program with the CPU run, with the earliest copies and with the latest. It returns the launches.
func check(t *testing.T, k *frontend.Kernel, split *frontend.Lowered, plan frontend.Plan, in *data.Set) (launches int) {
	t.Helper()
	want := kerneltest.Run(t, k, in)
	host, err := frontend.ParseHost("host", split.Host.IR())
	require.NoError(t, err)
	late := &latePad{Scratchpad: plan.Scratchpad.Instant()}
	for _, pad := range []opgraph.Scratchpad{plan.Scratchpad.Instant(), late} {
		got := in.Clone()
		launches = 0
		_, err := host.RunOn(t.Context(), got, func(number int, l opgraph.Launch) (opgraph.Outcome, error) {
			launches++
			require.NoError(t, late.finishAwaited())
			return split.Routines[number].Evaluate(l, nil)
		}, pad)
		require.NoError(t, err)
		require.Nil(t, got.Difference(want))
	}
	require.Empty(t, late.pending)
	return launches
}
