package openedge

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	isa "cgramap/arch/openedge"
	"cgramap/frontend/interp"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/asmtest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

func twoByTwo(t *testing.T) *arch.Machine {
	m, err := arch.Parse("chip", "chip = 'openedge'\nrows = 2\ncols = 2\nprices = { launch = 10, live_word = 100, config = 1000, host_op = 10000 }", nil)
	require.NoError(t, err)
	return m
}

// handWritten stores a[i] + step for each trip, and gives the 64-bit result whose low word is the last of those and whose high word is -1.
func handWritten(t *testing.T, step string) *isa.Kernel {
	k := &isa.Kernel{
		Words: asmtest.Assemble(t, *twoByTwo(t).OpenEdge, strings.ReplaceAll(`
			r0c1 LWD R0; r1c1 SSUB R0, ZERO, 1
			r0c0 LWD ROUT; r0c1 SSUB R0, R0, 1
			r0c0 SADD R1, ROUT, STEP
			r0c0 SWD R1; r0c1 BNE R0, ZERO, 1
			r0c0 SADD ROUT, R1, ZERO
			r0c1 SWD RCL; r1c1 SWD R0; r1c0 EXIT`, "STEP", step)),
		Columns: []isa.Column{
			{ReadAt: "from", WriteAt: "from"},
			{Inputs: []string{"count"}, Results: []isa.Result{{Name: "last", Type: opgraph.I64}, {Name: "last", IsHigh: true, Type: opgraph.I64}}},
		},
		Arrays: []isa.Array{{Name: "a", Type: opgraph.I32, Layout: opgraph.DenseLayout("a", opgraph.I32)}},
		Blocks: []isa.Block{
			{II: 1, Instructions: []int{0}, Runs: []isa.Event{{}}, Iterations: []isa.Event{{}}},
			{IsLoop: true, II: 3, Instructions: []int{1, 2, 3, 4, 5}, Runs: []isa.Event{{Instruction: 3, Way: isa.NotTaken}}, Iterations: []isa.Event{{Instruction: 1}}},
		},
	}
	k.Setup.Graph = graphtest.Build(t, "at = add.u32 $at $skip; from = output.u32 at; count = output.u32 $trips")
	for i := range k.Setup.Nodes {
		if v := &k.Setup.Nodes[i].Value; v.LiveIn == "at" {
			v.LiveIn = isa.AddressOf("a")
		} else if v.LiveIn == "trips" {
			v.LiveIn = isa.Trips
		}
	}
	for range k.Words {
		k.Labels = append(k.Labels, make([]isa.Label, 4))
	}
	k.Labels[1][0], k.Labels[3][1] = isa.Label{Name: "load_a", Line: 7, Array: "a"}, isa.Label{Name: "again", Line: 6, Role: isa.Controls}
	return k
}

func deviceFor(t *testing.T, kernels ...*isa.Kernel) backend.Device {
	var routines []backend.Routine
	for _, k := range kernels {
		routines = append(routines, backend.Routine{Name: "k.c:6", Kernel: k})
	}
	d, err := load(twoByTwo(t), routines)
	require.NoError(t, err)
	return d
}

func launchOf(trips int, elements ...opgraph.Word) opgraph.Launch {
	memory := &opgraph.Memory{}
	memory.Elements(memory.Add("a", opgraph.I32, len(elements))).SetWords(elements)
	return opgraph.Launch{Memory: memory, LiveIns: map[string]opgraph.Word{"skip": 4}, Trips: trips}
}

func TestALaunchAndItsAccount(t *testing.T) {
	d, l := deviceFor(t, handWritten(t, "5")), launchOf(3, 1, 2, 3, 4)
	outcome, err := d.Launch(t.Context(), 0, l, backend.Probes{})
	require.NoError(t, err)
	assert.Equal(t, opgraph.Outcome{Outputs: map[string]opgraph.Word{"last": 0xffffffff_00000009}, Trips: 3, Work: 4}, outcome)
	assert.Equal(t, []opgraph.Word{1, 7, 8, 9}, l.Memory.Words()[:4])

	// The empty kernel has 5 writes, 17 cycles of configuration and 2 of execution; this one has 25 writes and 23 cycles of configuration.
	work := &backend.Work{Blocks: d.Work(), Host: interp.Counts{Operations: 1, WordsIn: 4}}
	assert.Equal(t, []backend.BlockWork{
		{Contexts: 1, Instructions: 1, Runs: 1, Iterations: 1, Cycles: 5, Stalls: 1, Starts: 1, EmptyStarts: 1, LiveWords: 7, SetupOps: 1, Loads: 1, ConfigWords: 10, ConfigCycles: 30},
		{IsLoop: true, Contexts: 3, Instructions: 5, Runs: 1, Iterations: 3, Cycles: 19, Stalls: 8, Loads: 1, ConfigWords: 20, ConfigCycles: 10},
	}, work.Blocks)
	assert.Equal(t, backend.Cycles{Total: 50786, Array: 24, Launch: 10722, Config: 30040, Host: 10000}, price(twoByTwo(t), work))
	assert.Equal(t, sim.Activity{Integer: 12, Loads: 4, Stores: 5, LinkWrites: 1, RegisterWrites: 29, ContextReads: 48}, d.Activity())
	assert.Equal(t, []sim.Decision{{At: arch.Slot{Unit: 1, Context: 2}, Op: opgraph.Ne, WasTrue: true, WasFalse: true}}, d.Decisions(1))
}

func TestKernelsTakeTurnsWithoutAStaleID(t *testing.T) {
	d, l := deviceFor(t, handWritten(t, "1"), handWritten(t, "10"), handWritten(t, "100")), launchOf(1, 0, 0)
	for _, routine := range []int{0, 0, 1, 2, 0, 2, 2} {
		_, err := d.Launch(t.Context(), routine, l, backend.Probes{})
		require.NoError(t, err)
	}
	assert.EqualValues(t, 313, l.Memory.Words()[1])
	first := d.Work()[0]
	assert.Equal(t, []int64{2, 3, 1, 17 + 23 + 9 + 23}, []int64{first.Loads, first.Starts, first.EmptyStarts, first.ConfigCycles + d.Work()[1].ConfigCycles})
}

func TestAStrayAccessNamesItsPlace(t *testing.T) {
	d := deviceFor(t, handWritten(t, "1"))
	_, err := d.Launch(t.Context(), 0, launchOf(2, 0, 0), backend.Probes{})
	assert.EqualError(t, err, "loop k.c:6: line 7: instruction 1, cell r0c0 (LWD ROUT): the word at byte 8 of a lies outside its 8 bytes")
	_, err = d.Launch(t.Context(), 0, launchOf(2, 0, 0, 0), backend.Probes{})
	assert.NoError(t, err)
}

func TestARunThatGoesAstrayEnds(t *testing.T) {
	k := handWritten(t, "1")
	l := launchOf(1<<30, make([]opgraph.Word, 1000)...)
	l.Limit = 100
	outcome, err := deviceFor(t, k).Launch(t.Context(), 0, l, backend.Probes{})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, outcome.Work, l.Limit)
	assert.Empty(t, outcome.Outputs)

	k.Words[4][3] = isa.Operation{Opcode: isa.JUMP, B: isa.Immediate, Immediate: 4}.Word()
	_, err = deviceFor(t, k).Launch(t.Context(), 0, launchOf(1, 0, 0), backend.Probes{})
	assert.ErrorContains(t, err, "repeat without running any block")

	k.Words[4][3] = isa.Operation{Opcode: isa.EXIT}.Word()
	_, err = deviceFor(t, k).Launch(t.Context(), 0, launchOf(1, 0, 0), backend.Probes{})
	assert.ErrorContains(t, err, "without storing its result last")
}

func TestADamagedKernelIsRefused(t *testing.T) {
	damages := map[string]func(k *isa.Kernel){
		"a cell takes 3 to 32":         func(k *isa.Kernel) { k.Words = k.Words[:2] },
		"labels for 1":                 func(k *isa.Kernel) { k.Labels = k.Labels[:1] },
		"has 3 words":                  func(k *isa.Kernel) { k.Words[2] = k.Words[2][:3] },
		"has no meaning":               func(k *isa.Kernel) { k.Words[2][2] = 31 << 19 },
		"hold off the exit":            func(k *isa.Kernel) { k.Words[5][0] = isa.Operation{Opcode: isa.BEQ, Immediate: 6}.Word() },
		"leads out":                    func(k *isa.Kernel) { k.Words[3][1] += 20 },
		"pointers for 1 columns":       func(k *isa.Kernel) { k.Columns = k.Columns[:1] },
		"scratch buffer":               func(k *isa.Kernel) { k.ScratchWords = -1 },
		"its setup: there is none":     func(k *isa.Kernel) { k.Setup.Graph = nil },
		"both an address and a buffer": func(k *isa.Kernel) { k.Columns[1].ReadAt = "from" },
		`needs "at"`:                   func(k *isa.Kernel) { k.Columns[0].ReadAt = "at" },
		"no word of its type":          func(k *isa.Kernel) { k.Columns[1].Results[0].Type = 99 },
		"no place":                     func(k *isa.Kernel) { k.Arrays[0].Levels = nil },
		"overlap":                      func(k *isa.Kernel) { k.Arrays[0].Levels[0].Stride = 0 },
		"that the kernel lacks":        func(k *isa.Kernel) { k.Blocks[1].Runs[0].Instruction = 6 },
		"instruction 0 is in 0 blocks": func(k *isa.Kernel) { k.Blocks = k.Blocks[1:] },
	}
	for _, want := range slices.Sorted(maps.Keys(damages)) {
		k := handWritten(t, "1")
		damages[want](k)
		_, err := load(twoByTwo(t), []backend.Routine{{Kernel: k}})
		assert.ErrorContains(t, err, want)
	}
	_, err := load(twoByTwo(t), []backend.Routine{{}})
	assert.ErrorContains(t, err, "no instructions")
}

func TestATraceAndAListing(t *testing.T) {
	var text strings.Builder
	k, chip := handWritten(t, "5"), *twoByTwo(t).OpenEdge
	watch := trace.InstructionText(chip, []string{"k.c:6/b0", "k.c:6"}, &text, func(cycle int64, _ arch.Tile) bool { return cycle == 5 || cycle == 8 })
	_, err := deviceFor(t, k).Launch(t.Context(), 0, launchOf(1, 0, 2), backend.Probes{Cycles: watch})
	require.NoError(t, err)
	assert.Equal(t, `launch 0: loop k.c:6, from cycle 5
  cycle  instruction  cell    line  node              operation                   effect
      5            1  r0c0       7  load_a            LWD ROUT                    2 from a[1]
      5            1  r0c1       -  -                 SSUB R0, R0, 1              1, 1 -> 0
      5  all cells wait: the instruction takes 2 cycles
      8            3  r0c0       -  -                 SWD R1                      7 to a[1]
      8            3  r0c1       6  again             BNE R0, ZERO, 1             0, 0 -> not taken
      8  all cells wait: the instruction takes 2 cycles
`, text.String())

	k.Labels[1][0].Name = "two\nlines"
	listing := k.Listing(chip, "k.c:6/b0", "k.c:6")
	assert.Contains(t, listing, "column 0 reads from add(&a, skip)\n")
	assert.Contains(t, listing, "column 1 writes the results last, last (high word)\n")
	assert.Contains(t, listing, "instruction 1: 2 cycles, in k.c:6\n  r0c0  LWD ROUT                     two?lines, in a, line 7\n  r0c1  SSUB R0, R0, 1\n")
	assert.Contains(t, listing, "instruction 5: 3 cycles")
}
