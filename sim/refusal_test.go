package sim_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/sim"
)

func TestLoadRefusesWhatHardwareCannotDo(t *testing.T) {
	for want, build := range map[string]func() *testbench{
		"lies on a loop that has no register in it": func() *testbench {
			b := newTestbench(t, "adres", 1, 1)
			b.connect(0, "r1c1.out", "r1c2.out", "r1c1.out")
			return b
		},
		"r0c0.alu starts an operation while it is busy with the div of context 2": func() *testbench {
			b := newTestbench(t, "multicycle", 4, 4)
			b.place(2, "r0c0.alu", opgraph.Div)
			b.place(0, "r0c0.alu", opgraph.Add)
			return b
		},
		"busy with the div of context 0": func() *testbench {
			b := newTestbench(t, "multicycle", 3, 4)
			b.place(0, "r0c0.alu", opgraph.Div)
			return b
		},
		"context 1: the mul on r0c0.alu outlasts its block": func() *testbench {
			b := emptyTestbench(t, "multicycle")
			b.straight(2)
			b.place(1, "r0c0.alu", opgraph.Mul)
			return b
		},
		"r0c0.alu finishes the operations of contexts 0 and 1 at once": func() *testbench {
			b := newTestbench(t, "multicycle", 2, 2)
			b.place(0, "r0c0.alu", opgraph.Mul)
			b.place(1, "r0c0.alu", opgraph.Add)
			return b
		},
	} {
		_, err := build().load()
		assert.ErrorContains(t, err, want)
	}
}

func TestLoadRefusesALoopThroughAUnit(t *testing.T) {
	m, err := arch.Parse("loop.toml", `
		rows = 1
		cols = 1
		tiles.pe.units.alu = { ops = ["mov"], operands = [["alu"]] }`, nil)
	require.NoError(t, err)
	b := &testbench{t: t, machine: m, config: &arch.Config{}}
	b.loop(1, 1)
	b.place(0, "r0c0.alu", opgraph.Mov, "r0c0.alu")
	_, err = b.load()
	assert.ErrorContains(t, err, "context 0: r0c0.alu lies on a loop")
}

func TestLoadRefusesPatchesOutsideTheConfiguration(t *testing.T) {
	for name, damage := range map[string]func(p *arch.Program){
		"live-in's type":     func(p *arch.Program) { p.LiveIns[0].Type = 200 },
		"live-in's context":  func(p *arch.Program) { p.LiveIns[0].Field.Context = 1 },
		"live-in's unit":     func(p *arch.Program) { p.LiveIns[0].Field.Unit = -1 },
		"live-in's kind":     func(p *arch.Program) { p.LiveIns[0].Field.Kind = 99 },
		"live-in's constant": func(p *arch.Program) { p.LiveIns[0].Field.Resource++ },
		"live-in's operand":  func(p *arch.Program) { p.LiveIns[0].Field = arch.Field{Kind: arch.FieldInit, Operand: 3} },
		"missing generator":  func(p *arch.Program) { p.LiveIns[0].Field.Kind = arch.FieldStart },
		"array's unit":       func(p *arch.Program) { p.Arrays[0].Unit = 16 },
		"array's operation":  func(p *arch.Program) { p.Arrays[0].Unit = 15 },
		"output's operation": func(p *arch.Program) { p.Outputs = []arch.OutputPort{{Name: "sum"}} },
	} {
		b := scaling(t, "4x4")
		damage(&b.program)
		_, err := b.load()
		assert.Error(t, err, name)
	}
}

func TestRunRefusesAnIncompleteLaunch(t *testing.T) {
	b := scaling(t, "4x4")
	launch := scalingLaunch(1, 1)
	_, err := b.mustLoad().Run(t.Context(), opgraph.Launch{Memory: launch.Memory}, nil)
	assert.EqualError(t, err, `the launch has no live-in "k"`)
	_, err = b.mustLoad().Run(t.Context(), opgraph.Launch{LiveIns: launch.LiveIns}, nil)
	assert.EqualError(t, err, `the launch has no array "x"`)

	b.place(0, "r3c0.alu", opgraph.Load).Len = 13
	_, err = b.mustLoad().Run(t.Context(), launch, nil)
	assert.EqualError(t, err, "context 0: r3c0.alu accesses 13 words from 0 on, and no array has those")
}

// loadEveryWord gives the program a bitstream that leaves out no word, so that a test can change each.
func (b *testbench) loadEveryWord() {
	b.mustLoad()
	size := b.machine.ContextWords()
	dense := make(arch.Bitstream, size*len(b.config.Contexts))
	for i := range dense {
		dense[i] = arch.Write{Context: i / size, Index: i % size}
	}
	for _, w := range b.program.Bits {
		dense[w.Context*size+w.Index] = w
	}
	b.program.Bits = dense
}

// limitedLaunch ends even if damaged bits branch in a circle.
func limitedLaunch() opgraph.Launch {
	launch := scalingLaunch(1, 3)
	launch.Limit = 20
	return launch
}

func TestEveryFlippedBitIsRefusedOrRuns(t *testing.T) {
	b := newTestbench(t, "multicycle", 1, 3, "rows=1", "cols=2", "memory.generator=true")
	b.counter(0, "r0c1")
	b.connect(0, "r0c1.alu", "r0c0.in_e")
	b.access(1, "r0c0.alu", opgraph.Store, "y", "r0c0.in_e", "r0c0.in_e")
	b.loadEveryWord()
	refused, changed := 0, 0
	for bit := range 32 * len(b.program.Bits) {
		b.program.Bits[bit/32].Word ^= 1 << (bit % 32)
		launch := limitedLaunch()
		s, err := sim.Load(b.machine, &b.program)
		if err == nil {
			_, err = s.Run(t.Context(), launch, nil)
		}
		if err != nil {
			refused++
		} else if !assert.ObjectsAreEqual([]int64{0, 1, 2, 9, 9}, contents(launch.Memory, "y")) {
			changed++
		}
		b.program.Bits[bit/32].Word ^= 1 << (bit % 32)
	}
	assert.Positive(t, refused)
	assert.Positive(t, changed)
}

// FuzzLoad holds that any bits are refused or run. They are laid over a working program, so that most have its length.
func FuzzLoad(f *testing.F) {
	benches := []*testbench{
		newTestbench(f, "multicycle", 2, 3, "rows=1", "cols=2", "memory.generator=true", "banks=2", "fused.mac=add(mul(a,b),c)"),
		newTestbench(f, "adres", 1, 3, "rows=1", "cols=2"),
		newTestbench(f, "hycube", 1, 3, "rows=1", "cols=2"),
	}
	b := benches[0]
	b.counter(0, "r0c1")
	b.connect(0, "r0c1.alu", "r0c0.in_e")
	b.access(1, "r0c0.alu", opgraph.Store, "y", "r0c0.in_e", "r0c0.in_e")
	for i, b := range benches {
		b.loadEveryWord()
		f.Add(uint8(i), make([]byte, 4*len(b.program.Bits)))
	}
	f.Fuzz(func(t *testing.T, which uint8, flips []byte) {
		b := benches[int(which)%len(benches)]
		program := b.program
		program.Bits = slices.Clone(program.Bits)
		for i, flip := range flips {
			if i/4 == len(program.Bits) {
				program.Bits = append(program.Bits, arch.Write{Context: i / 4 / b.machine.ContextWords(), Index: i / 4 % b.machine.ContextWords()})
			}
			program.Bits[i/4].Word ^= uint32(flip) << (i % 4 * 8)
		}
		if s, err := sim.Load(b.machine, &program); err == nil {
			if result, err := s.Run(t.Context(), limitedLaunch(), nil); err == nil {
				assert.LessOrEqual(t, result.Work, limitedLaunch().Limit)
			}
		}
	})
}
