package sim_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
	"cgramap/sim"
)

func TestAProbeSeesWordsBeforeTheClockEdge(t *testing.T) {
	b := scaling(t, "4x4")
	s, got := b.mustLoad(), map[string][]int32{}
	want := map[string][]int32{
		"r1c0.const": {10, 10, 10, 10, 10},
		"r0c0.alu":   {0, 1, -2, 0, 0},
		"r1c0.in_n":  {0, 0, 1, -2, 0},
		"r1c0.alu.a": {0, 0, 1, -2, 0},
		"r1c0.alu":   {0, 0, 10, -20, 0},
		"r3c3.reg0":  {0, 0, 0, 0, 0},
	}
	var last []sim.Operation
	s.Watch(func(f *sim.Frame) error {
		for name := range want {
			got[name] = append(got[name], int32(f.Word(b.resource(name))))
		}
		last = slices.Collect(f.Operations())
		return nil
	})
	_, err := s.Run(t.Context(), scalingLaunch(10, 2), nil)
	require.NoError(t, err)
	require.Equal(t, want, got)
	require.Len(t, last, 1)
	require.Equal(t, [...]opgraph.Word{1, word(-20), 0}, last[0].Operands)
	require.Equal(t, []int{1, 1}, []int{last[0].Iteration, last[0].Element})
}

func TestStallsLengthenAFrame(t *testing.T) {
	s := scaling(t, "banked", "banks=1").mustLoad()
	var clocks [][2]int
	s.Watch(func(f *sim.Frame) error {
		clocks = append(clocks, [2]int{int(f.Cycle), f.Stalls})
		return nil
	})
	result, err := s.Run(t.Context(), scalingLaunch(10, 4), nil)
	require.NoError(t, err)
	require.Equal(t, [][2]int{{0, 0}, {1, 0}, {2, 0}, {3, 1}, {5, 1}, {7, 0}, {8, 0}}, clocks, "the load and the store meet twice")
	require.EqualValues(t, 9, result.Cycles)
}

func TestActivityAddsUpOverLaunches(t *testing.T) {
	s := scaling(t, "banked", "banks=1").mustLoad()
	for _, trips := range []int{4, 1} {
		_, err := s.Run(t.Context(), scalingLaunch(10, trips), nil)
		require.NoError(t, err)
	}
	const iterations, cycles = 4 + 1, 7 + 4 // without stalls
	var got sim.Activity
	s.AddActivity(&got)
	require.Equal(t, sim.Activity{
		Integer: 2 * iterations, Multiply: iterations, Loads: iterations, Stores: iterations, IntegerBits: 8 * 2 * iterations, MultiplyBits: 8 * 8 * iterations,
		LinkWrites: 4 * cycles, RegisterWrites: (4 + 2) * cycles, ContextReads: 16 * cycles,
	}, got)
}
