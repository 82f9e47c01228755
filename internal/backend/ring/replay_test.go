package ring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
	"cgramap/sim"
)

// mixedDelays has registers that hold and one that does not, which read units of both tiles. Its contexts take two regions or so.
const mixedDelays = `rows = 1
cols = 2
topology = "torus"
word = 32
contexts = 13
control = "array"

[tiles.pe]
constants = ["k"]
registers.own = { from = ["alu", "link"], hold = true }
registers.other = { from = ["east.alu", "k"], hold = true }
registers.link = { from = ["east.alu", "east.link"] }

[tiles.pe.units.alu]
ops = ["add", "and", "xor", "exit", "output"]
operands = [["k", "own", "other", "link"], ["k", "own", "east.other"]]
delay = { and = 1, xor = 2 }
`

// randomRegion returns blocks with any settings, which branch only forward. A context is drawn again until the simulator accepts it.
func randomRegion(t *testing.T, m *arch.Machine, dice *rand.Rand) (p arch.Program, blocks []arch.Block) {
	c := &arch.Config{}
	for range 2 + dice.IntN(3) {
		if contexts := 1 + dice.IntN(3); dice.IntN(2) == 0 {
			blocks = append(blocks, m.AddBlock(c, contexts, true, 1+dice.IntN(3*contexts)))
		} else {
			blocks = append(blocks, m.AddBlock(c, contexts, false, contexts))
		}
	}
	for i, b := range blocks {
		for _, target := range []*arch.Target{&c.Contexts[b.Last()].Next, &c.Contexts[b.Last()].Taken} {
			if to := i + 1 + dice.IntN(4)/3; to < len(blocks) {
				*target = arch.Target(1 + blocks[to].First)
			}
		}
	}
	for context := 0; context < len(c.Contexts); {
		randomise(m, &c.Contexts[context], dice)
		var err error
		p.Bits, err = m.Encode(c)
		require.NoError(t, err)
		if _, err := sim.Load(m, &p); err != nil {
			continue
		}
		for unit, op := range c.Contexts[context].Operations {
			if op.Function == arch.FunctionOf(opgraph.Output) {
				p.Outputs = append(p.Outputs, arch.OutputPort{Name: fmt.Sprint(context, unit), Type: op.Type, Slot: arch.Slot{Unit: arch.UnitID(unit), Context: context}})
			}
		}
		context++
	}
	return p, blocks
}

func randomise(m *arch.Machine, c *arch.Context, dice *rand.Rand) {
	if !c.Loops {
		c.Condition, c.Count = arch.Tap(dice.IntN(len(m.Units)+1)), arch.Tap(dice.IntN(2)*dice.IntN(len(m.Units)+1))
	}
	for id, r := range m.Resources {
		c.Selects[id], c.Constants[id] = arch.Select(dice.IntN(len(r.Inputs)+1)), opgraph.Word(dice.IntN(4))
	}
	functions := append(slices.DeleteFunc(m.Functions(), func(f arch.Function) bool { return !m.Units[0].Has(f) }), arch.Idle)
	for id, u := range m.Units {
		op := &c.Operations[id]
		op.Function, op.Type = functions[dice.IntN(len(functions))], opgraph.U8 // which keeps counts small
		if c.Loops {
			op.Stage = uint16(dice.IntN(3))
		}
		for i, mux := range u.Operands {
			op.Init[i] = arch.Initial{Word: opgraph.Word(dice.IntN(4)), Count: uint16(dice.IntN(3))}
			if input := dice.IntN(len(m.Resources[mux].Inputs)); m.Resources[m.Resources[mux].Inputs[input]].Kind == arch.Register {
				op.Init[i].Select = arch.Select(1 + input)
			}
		}
	}
}

// randomRoutine returns regions in which every halt hands over to some block of the next.
func randomRoutine(t *testing.T, m *arch.Machine, dice *rand.Rand) []arch.Program {
	regions := make([]arch.Program, 3)
	var entries []arch.Block
	for number := len(regions) - 1; number >= 0; number-- {
		p, blocks := randomRegion(t, m, dice)
		for i := 0; entries != nil && i < 2*len(blocks); i++ {
			stop := arch.Stop{Context: blocks[i/2].Last(), Flag: i%2 == 1}
			p.Handovers = append(p.Handovers, arch.Handover{Stop: stop, Region: number + 1, Entry: entries[dice.IntN(len(entries))].First})
		}
		regions[number], entries = p, blocks
	}
	return regions
}

// No mapper gives these: loops of no trips, live operations that outlast their loop, exits in straight blocks, taps of idle units.
func TestTheVerilogAgreesOnAnyConfiguration(t *testing.T) {
	outside.Need(t, "iverilog")
	m, err := arch.Parse("mixed.toml", mixedDelays, nil)
	require.NoError(t, err)
	dice, routines := rand.New(rand.NewPCG(1, 0)), make([]backend.Routine, 30)
	for i := range routines {
		routines[i] = backend.Routine{Name: fmt.Sprint(i), Regions: randomRoutine(t, m, dice)}
	}
	recorder, err := NewRecorder(m, routines)
	require.NoError(t, err)
	for i := range 2 * len(routines) {
		_, err := recorder.Launch(t.Context(), i/2, opgraph.Launch{Memory: &opgraph.Memory{}, Trips: dice.IntN(6)}, backend.Probes{})
		require.NoError(t, err)
	}
	var want rtl.Verdict
	for _, b := range recorder.Work() {
		want.Launches, want.Cycles, want.ConfigCycles = want.Launches+b.Starts, want.Cycles+b.Cycles, want.ConfigCycles+b.ConfigWords
	}
	want.Launch = rtl.NoTrace
	require.Greater(t, want.Cycles, 5*want.Launches, "the regions are too short to show much")
	got, err := (&rtl.Runner{Tool: rtl.Icarus, Folder: t.TempDir()}).Run(t.Context(), recorder.Replay, rtl.NoTrace)
	require.NoError(t, err)
	require.Equal(t, want, got)
}
