package openedge

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	isa "cgramap/arch/openedge"
)

func launched(t *testing.T, chip isa.Chip, instructions string) *Simulator {
	s := New(chip, newMemory())
	s.Strict, s.IsScratch = true, func(address uint32) bool { return address == 100 }
	launchesOf(t, "kernel 1 f\n"+instructions)[0].to(t, s)
	return s
}

func register(t *testing.T, s *Simulator, offset uint32) uint32 {
	word, err := s.ReadRegister(offset)
	require.NoError(t, err)
	return word
}

const end = "\nr3c3 NOP\nr3c3 EXIT"

func TestHazardsEndAStrictRun(t *testing.T) {
	for _, c := range []struct {
		hazard        Hazard
		program, text string
	}{
		{StaleOutput, "r1c0 SWD ZERO\nr1c1 SADD R2, RCL, 1\nr1c1 SWD R2", "instruction 2, cell r1c1 (SWD R2): a stale output: its word depends on what the store of instruction 0 left in cell r1c0"},
		{StaleOutput, "r0c0 SWD ZERO\nr0c0 LWI R0, ROUT", "its address"},
		{StaleOutput, "r0c0 SWD ZERO\nr0c1 BZFA ROUT, 1, ZERO, RCL\nr0c1 BEQ ROUT, ZERO, 4", "its way"},
		{Race, "r0c0 SWI ZERO, 8; r2c1 LWI R0, 8", "cell r2c1 (LWI R0, 8): a race: cell r0c0"},
		{Race, "r0c0 SWD ZERO; r0c3 SWI ZERO, 128", "0x80"},
		{BranchClash, "r0c0 BEQ ZERO, ZERO, 2; r0c1 JUMP ZERO, 2", "2 cells ask"},
		{BranchClash, "r0c0 BNE ZERO, ZERO, 1; r0c1 BNE ZERO, ZERO, 2", "only compares"},
		{BranchClash, "r0c0 BNE ZERO, ZERO, 1; r0c1 BNE ZERO, ZERO, 1; r0c2 EXIT", "only compares"},
		{Unaligned, "r0c0 LWD R0, 2; r1c0 LWD R0", "cell r1c0"},
		{PastTheEnd, "r0c0 JUMP ZERO, 3", "leads to instruction 3"},
	} {
		err := launched(t, usualChip, c.program+end).Run(t.Context(), 100, nil, nil)
		assert.ErrorIs(t, err, c.hazard, c.program)
		assert.ErrorContains(t, err, c.text)
	}
	assert.ErrorIs(t, launched(t, usualChip, "r0c0 NOP\nr0c0 NOP\nr0c0 BNE ZERO, ZERO, 0").Run(t.Context(), 100, nil, nil), PastTheEnd)
}

func TestWhatIsNoHazard(t *testing.T) {
	for _, program := range []string{
		"r0c0 SWD ZERO\nr0c1 SADD R0, RCL, 1\nr0c1 SADD R0, ZERO, 1\nr0c1 SWD R0", // a stale value that nothing relies on
		"r0c0 SWD ZERO; r0c1 SADD ROUT, ZERO, ZERO\nr0c1 BZFA ROUT, 1, RCL, SELF\nr0c1 SWD ROUT",
		"r0c0 SWI ZERO, 8; r1c0 LWI R0, 8; r0c1 LWI R0, 12; r0c2 LWI R0, 12",
		"r0c0 SWI ZERO, 100; r0c1 SWI ZERO, 100",
		"r0c0 BEQ ZERO, ZERO, 1; r0c1 BGE ZERO, ZERO, 1; r0c2 BLT ZERO, ZERO, 1",
		"r0c0 BEQ ZERO, ZERO, 1; r0c1 EXIT",
	} {
		s := launched(t, usualChip, program+end)
		assert.NoError(t, s.Run(t.Context(), 100, nil, nil), program)
		assert.Zero(t, register(t, s, isa.StatusRegister), program)
	}
}

const countdown = "r0c0 SADD R0, ZERO, 10\nr0c0 SSUB R0, R0, 1; r1c1 LWD ROUT; r1c2 LWD ROUT\nr0c0 BNE R0, ZERO, 1; r0c1 EXIT"

func TestARunGoesOnFromItsLimit(t *testing.T) {
	s, profile := launched(t, usualChip, countdown), NewProfile(usualChip)
	assert.EqualValues(t, 1, register(t, s, isa.IDRegister))
	require.NoError(t, s.Run(t.Context(), 20, profile, nil))
	assert.Equal(t, []uint32{0, 0xf}, []uint32{register(t, s, isa.IDRegister), register(t, s, isa.StatusRegister)})
	assert.ErrorContains(t, s.WriteRegister(isa.IDRegister, 2), "before the last has ended")
	require.NoError(t, s.Run(t.Context(), 1, profile, nil))
	assert.Zero(t, register(t, s, isa.StatusRegister))
	assert.Equal(t, Timing{Configuration: 29, Execution: 32}, s.Timing())
	assert.Equal(t, []int64{10, 20, 10, 9}, []int64{profile[1].Runs, profile[1].Cycles, profile[2].Runs, profile[2].Taken})
	assert.Equal(t, []Ways{{WasTrue: true}, {true, true}}, []Ways{profile[0].Ways[0], profile[2].Ways[0]})
}

func TestAnEndlessRunIsCancelledAndAllocatesNothing(t *testing.T) {
	s, profile := launched(t, eachBus[2], "r0c0 LWD R0; r0c1 LWD R0\nr0c0 SWI R0, 8\nr0c0 JUMP ZERO, ZERO"), NewProfile(usualChip)
	ctx, cancel := context.WithCancelCause(t.Context())
	assert.Zero(t, testing.AllocsPerRun(3, func() { _ = s.Run(ctx, 300, profile, nil) }))
	assert.EqualValues(t, 400, profile[2].Taken)
	interrupt := errors.New("interrupt")
	assert.ErrorIs(t, s.Run(ctx, 1<<62, nil, func(*Frame) error { cancel(interrupt); return nil }), interrupt)
}

func TestTheHostCannotWriteWhatIsNotThere(t *testing.T) {
	chip := isa.Chip{Rows: 2, Cols: 3, Instructions: 8}
	s := New(chip, newMemory())
	for _, offset := range []uint32{2, chip.WordOffset(0, chip.Lines()), chip.DescriptorOffset(isa.IDs)} {
		assert.ErrorContains(t, s.WriteContext(offset, 0), "no word")
	}
	assert.ErrorContains(t, s.WriteRegister(isa.ReadPointerRegister(3), 0), "no register")
	require.NoError(t, s.WriteRegister(isa.IDRegister, 5))
	assert.ErrorContains(t, s.Run(t.Context(), 1, nil, nil), "names no column")
}

func TestAnInstructionTakesTheCyclesThatAListingGives(t *testing.T) {
	for _, chip := range eachBus {
		s := launched(t, chip, "r0c0 LWI R0, 4; r0c1 LWI R0, 8; r0c2 LWI R0, 12; r1c2 SMUL R0, R0, R0\nr0c0 LWD R0; r1c0 LWD R0; r2c0 LWD R0; r0c1 LWD R0"+end)
		require.NoError(t, s.Run(t.Context(), 100, nil, func(f *Frame) error {
			least, most := chip.Cycles(s.words[f.PC])
			assert.True(t, least <= int(f.Cycles) && int(f.Cycles) <= most && (least == most || chip.Bus == isa.Interleaved), "%s: %d", chip.Bus, f.PC)
			return nil
		}))
	}
}
