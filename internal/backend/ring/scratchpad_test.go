package ring

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
	"cgramap/sim"
)

// onlyPorts is three memory units that read one another's loads, whose two kinds have different delays.
const onlyPorts = `rows = 1
cols = 3
topology = "torus"
word = 32
contexts = 5
scratchpad = { bytes = 384, banks = 4, arrays = 5 }
dma = { bytes_per_cycle = 4, latency = 6, queue = 3 }

[tiles.pe]
constants = ["k"]
registers.own = { from = ["port", "east.port"], hold = true }

[tiles.pe.units.port]
ops = ["load", "store", "pload", "pstore", "output"]
operands = [["k", "own", "east.port"], ["k", "own", "east.port"]]
offset = ["k"]
generator = true
delay = { default = 1, pload = 2 }
`

const hostElements = 48

// traffic drives a device as no host program would: launches race with the blocks that are pending.
type traffic struct {
	*rand.Rand
	*Recorder
	machine *arch.Machine
	arrays  []opgraph.HostArray
}

func (r *traffic) region(t *testing.T) arch.Program {
	m := r.machine
	for {
		ii := 1 + r.IntN(3)
		c := m.NewConfig(ii, 2*ii+2)
		p, functions := arch.Program{}, []opgraph.Opcode{opgraph.Load, opgraph.Load, opgraph.Store, opgraph.Output, opgraph.PackedLoad, opgraph.PackedStore}
		for number := range c.Contexts {
			context := &c.Contexts[number]
			for id, resource := range m.Resources {
				context.Selects[id], context.Constants[id] = arch.Select(r.IntN(len(resource.Inputs)+1)), opgraph.Word(r.IntN(6))
			}
			for id := range m.Units {
				op, at, entry := &context.Operations[id], arch.Slot{Unit: arch.UnitID(id), Context: number}, r.IntN(len(r.arrays))
				opcode := functions[r.IntN(len(functions))]
				if !m.Units[id].Has(arch.FunctionOf(opcode)) {
					continue
				}
				op.Function, op.Type = arch.FunctionOf(opcode), r.arrays[r.IntN(len(r.arrays))].Elements.Type
				if opcode.IsPackedAccess() {
					op.Type = opgraph.I32
				}
				if opcode == opgraph.Output {
					p.Outputs = append(p.Outputs, arch.OutputPort{Name: fmt.Sprint(at), Type: op.Type, Slot: at})
					continue
				}
				op.Array, op.Generated, op.Start, op.Stride = arch.EntryID(entry), r.IntN(4) > 0, uint32(r.IntN(8)-3), uint32(r.IntN(4))
				p.Arrays = append(p.Arrays, arch.ArrayPatch{Name: r.arrays[entry].Name, Slot: at, Entry: op.Array, Packed: opcode.IsPackedAccess()})
			}
		}
		var err error
		p.Bits, err = m.Encode(c)
		require.NoError(t, err)
		if _, err := sim.Load(m, &p); err == nil {
			return p
		}
	}
}

// place puts a part of an array in main memory or anywhere in the scratchpad, with its packed words aligned.
func (r *traffic) place(a opgraph.HostArray) error {
	size, first := a.Elements.Type.Size(), r.IntN(4)
	at := opgraph.Placement{Name: a.Name, Host: a, First: first, End: first + r.IntN(16), Address: -1}
	if r.IntN(4) > 0 {
		at.Address = 8*r.IntN(16) + first*size
	}
	return r.Scratchpad().Place(at)
}

// move copies rows between any alignments.
func (r *traffic) move() error {
	a := r.arrays[r.IntN(len(r.arrays))]
	return r.Scratchpad().Move(opgraph.Move{
		Host: a, First: r.IntN(8), Length: 1 + r.IntN(12), Rows: 1 + r.IntN(3), Stride: r.IntN(13), Address: r.IntN(150), Pitch: r.IntN(50), Out: r.IntN(3) == 0,
	})
}

// scribble is the host's own work, which may touch both memories once no block is pending.
func (r *traffic) scribble() error {
	err := r.Scratchpad().Await(false)
	for _, memory := range [][]byte{r.Scratchpad().Bytes(), r.arrays[r.IntN(len(r.arrays))].Elements.Bytes} {
		for range 8 {
			memory[r.IntN(len(memory))] = byte(r.IntN(12))
		}
	}
	return err
}

func recordTraffic(t *testing.T, m *arch.Machine, launches int) *Recorder {
	r := &traffic{Rand: rand.New(rand.NewPCG(1, 0)), machine: m}
	for _, element := range []opgraph.Type{opgraph.I8, opgraph.U8, opgraph.I16, m.WordType(), opgraph.IntType(min(m.Bits, 32), true)} {
		name := fmt.Sprint("array", len(r.arrays))
		a := opgraph.HostArray{Name: name, Elements: opgraph.NewElements(element, hostElements), Layout: opgraph.DenseLayout(name, element)}
		for i := range hostElements {
			a.Elements.Set(i, opgraph.Word(r.IntN(16)-4))
		}
		r.arrays = append(r.arrays, a)
	}
	routines := make([]backend.Routine, 12)
	for i := range routines {
		routines[i] = backend.Routine{Name: fmt.Sprint(i), Regions: []arch.Program{r.region(t)}}
	}
	var err error
	r.Recorder, err = NewRecorder(m, routines)
	require.NoError(t, err)
	for range launches {
		for _, a := range r.arrays {
			require.NoError(t, r.place(a))
		}
		for range r.IntN(6) {
			require.NoError(t, r.move())
			if r.IntN(8) == 0 {
				require.NoError(t, r.Scratchpad().Await(true))
			}
		}
		_, err := r.Launch(t.Context(), r.IntN(len(routines)), opgraph.Launch{Trips: r.IntN(12)}, backend.Probes{})
		require.NoError(t, err)
		if r.IntN(3) == 0 {
			require.NoError(t, r.scribble())
		}
	}
	require.NoError(t, r.Scratchpad().Await(false))
	return r.Recorder
}

func TestAStrayAddressNamesTheNearestArray(t *testing.T) {
	var memory mainMemory
	var objects []*object
	for _, name := range []string{"a", "b"} {
		o, err := memory.objectOf(opgraph.HostArray{Name: name, Elements: opgraph.NewElements(opgraph.I32, 3), Layout: opgraph.DenseLayout(name, opgraph.I32)})
		require.NoError(t, err)
		objects = append(objects, o)
	}
	for address, want := range map[uint32]string{0: "byte -4096 of a", objects[0].end: "byte 12 of a", objects[1].start - 4: "byte -4 of b", objects[1].end + 1: "byte 13 of b"} {
		assert.ErrorContains(t, memory.Read(address, make([]byte, 1)), want)
	}
}

func TestTheVerilogAgreesOnAnyTrafficInAScratchpad(t *testing.T) {
	outside.Need(t, "iverilog")
	for _, keys := range []string{
		"control=host",
		"control=array dma.latency=0 dma.bytes_per_cycle=16 dma.queue=8",
		"scratchpad.banks=1 dma.bytes_per_cycle=1 dma.queue=1 dma.latency=3",
		"word=64 scratchpad.banks=2 dma.bytes_per_cycle=4 dma.latency=4",
		"word=64 scratchpad.banks=64 scratchpad.bytes=512 dma.bytes_per_cycle=64",
		"word=16 dma.bytes_per_cycle=2 tiles.pe.units.port.ops=load,store,output tiles.pe.units.port.delay.default=3",
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			m, err := arch.Parse("ports.toml", onlyPorts, append(strings.Fields(keys), "prices.launch=2", "prices.live_word=1", "prices.config=1"))
			require.NoError(t, err)
			recorder := recordTraffic(t, m, 40)
			work := backend.Work{Blocks: recorder.Work(), DMA: recorder.Scratchpad().Work()}
			require.Positive(t, work.DMA.FarAccesses)
			require.Positive(t, work.DMA.Overlapped)
			got, err := (&rtl.Runner{Tool: rtl.Icarus, Folder: t.TempDir()}).Run(t.Context(), recorder.Replay, rtl.NoTrace)
			require.NoError(t, err)
			require.Empty(t, got.Failure)
			want := New(m).Price(&work)
			assert.Equal(t, []int64{want.Array, want.Config, want.Total}, []int64{got.Cycles, got.ConfigCycles, got.DeviceCycles})
		})
	}
}
