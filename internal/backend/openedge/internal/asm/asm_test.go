package asm_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	isa "cgramap/arch/openedge"
	"cgramap/internal/backend/openedge/internal/asm"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/opgraph"
	simulator "cgramap/sim/openedge"
)

// The variables of a random routine. Each is an input and a result.
const (
	trips place.Variable = iota
	invariant
	firstCarried
	variables = firstCarried + 3
)

var binary = map[isa.Opcode]func(a, b int32) int32{
	isa.SADD: func(a, b int32) int32 { return a + b },
	isa.SSUB: func(a, b int32) int32 { return a - b },
	isa.SMUL: func(a, b int32) int32 { return a * b },
	isa.LXOR: func(a, b int32) int32 { return a ^ b },
	isa.BLT:  func(a, b int32) int32 { return map[bool]int32{true: 1}[a < b] },
	isa.BNE:  func(a, b int32) int32 { return map[bool]int32{true: 1}[a != b] },
}

// randomRoutine returns a loop that reads one stream and writes another, between a block of inputs and one of results.
func randomRoutine(random *rand.Rand) *place.Routine {
	size := place.OpID(4 + random.IntN(10))
	loop := &place.Block{IsLoop: true, Next: 2, Weight: 1, LeastTrips: 1, Trips: 32, Branch: size + 2}
	loop.Writes = []place.Write{{Variable: trips, Op: size + 1}}
	for v, op := range random.Perm(int(size))[:variables-firstCarried] {
		loop.Writes = append(loop.Writes, place.Write{Variable: firstCarried + place.Variable(v), Op: place.OpID(op)})
	}
	carried := func(w place.Write) place.Operand {
		return place.Operand{Kind: place.FromOp, Op: w.Op, Distance: 1, Variable: w.Variable}
	}
	result := func() place.Operand {
		if random.IntN(6) == 0 {
			return carried(loop.Writes[random.IntN(len(loop.Writes))])
		}
		return place.Operand{Kind: place.FromOp, Op: place.OpID(max(len(loop.Ops)-1-random.IntN(3), 0))}
	}
	loop.Ops = []place.Op{{Opcode: isa.LWD, Immediate: isa.WordBytes, Stream: "from"}}
	for range size - 1 {
		op := place.Op{Opcode: []isa.Opcode{isa.SADD, isa.SSUB, isa.SMUL, isa.LXOR, isa.BLT, isa.BSFA}[random.IntN(6)], Args: [3]place.Operand{result(), result()}}
		if op.Opcode == isa.BSFA {
			op.Args[place.Flags] = result()
		} else if random.IntN(3) == 0 {
			op.Args[place.B] = place.Operand{Kind: place.Resident, Variable: invariant}
		}
		loop.Ops = append(loop.Ops, op)
	}
	for _, w := range loop.Writes[1:] {
		if op := &loop.Ops[w.Op]; op.Opcode.Branches() {
			op.Opcode = isa.SSUB
		}
	}
	loop.Ops = append(loop.Ops,
		place.Op{Opcode: isa.SWD, Immediate: isa.WordBytes, Stream: "to", Args: [3]place.Operand{result()}},
		place.Op{Opcode: isa.SADD, Immediate: -1, Args: [3]place.Operand{carried(loop.Writes[0]), {Kind: place.FromImmediate}}},
		place.Op{Opcode: isa.BNE, Args: [3]place.Operand{{Kind: place.FromOp, Op: size + 1}}, Label: isa.Label{Role: isa.Controls}})
	entry := &place.Block{Branch: place.NoOp, Next: 1, Taken: 1, Weight: 1, Trips: 1}
	end := &place.Block{Branch: place.NoOp, Next: opgraph.Leave, Taken: opgraph.Leave, Weight: 1, Trips: 1}
	r := &place.Routine{Blocks: []*place.Block{entry, loop, end}}
	for v := range variables {
		name := fmt.Sprint(v)
		r.Variables, entry.Writes = append(r.Variables, name), append(entry.Writes, place.Write{Variable: v, Op: place.OpID(v)})
		entry.Ops = append(entry.Ops, place.Op{Opcode: isa.LWD, Immediate: isa.WordBytes, Input: name})
		end.Ops = append(end.Ops, place.Op{Opcode: isa.SWD, Immediate: isa.WordBytes, Result: isa.Result{Name: name}, Args: [3]place.Operand{{Kind: place.FromHome, Variable: v}}})
	}
	r.FindLiveness()
	return r
}

// evaluate runs one iteration after another, and changes the variables.
func evaluate(loop *place.Block, values map[string]int32, stream []int32) (stored []int32) {
	for i, goesOn := 0, true; goesOn; i++ {
		results := make([]int32, len(loop.Ops))
		for id, op := range loop.Ops {
			var args [3]int32
			for k, arg := range op.Args {
				switch {
				case arg.Kind == place.FromImmediate:
					args[k] = op.Immediate
				case arg.Kind == place.Resident || arg.Distance > 0:
					args[k] = values[fmt.Sprint(arg.Variable)]
				case arg.Kind == place.FromOp:
					args[k] = results[arg.Op]
				}
			}
			switch op.Opcode {
			case isa.LWD:
				results[id] = stream[i]
			case isa.SWD:
				stored = append(stored, args[place.A])
			case isa.BSFA:
				results[id] = map[bool]int32{true: args[place.A], false: args[place.B]}[args[place.Flags] < 0]
			default:
				results[id] = binary[op.Opcode](args[place.A], args[place.B])
			}
		}
		for _, w := range loop.Writes {
			values[fmt.Sprint(w.Variable)] = results[w.Op]
		}
		goesOn = results[loop.Branch] != 0
	}
	return stored
}

// memory has a buffer for each pointer, by the address's high half. A load past the end of one is an error.
type memory map[uint32][]int32

func (m memory) Load(address uint32) (uint32, error) {
	if buffer, i := m[address>>16], int(uint16(address))/isa.WordBytes; i < len(buffer) {
		return uint32(buffer[i]), nil
	}
	return 0, fmt.Errorf("nothing lies at %#x", address)
}

func (m memory) Store(address, word uint32) error {
	m[address>>16] = append(m[address>>16], int32(word))
	return nil
}

func launch(t *testing.T, chip isa.Chip, k *isa.Kernel, inputs map[string]int32, stream []int32) (results map[string]int32, stored []int32) {
	buffers := memory{}
	s := simulator.New(chip, buffers)
	s.Strict = true
	for _, w := range chip.Load(k.Words, 1) {
		require.NoError(t, s.WriteContext(w.Offset, w.Word))
	}
	for col, c := range k.Columns {
		read, write := isa.ReadPointerRegister(col), isa.WritePointerRegister(col)
		require.NoError(t, s.WriteRegister(read, read<<16))
		require.NoError(t, s.WriteRegister(write, write<<16))
		for _, name := range c.Inputs {
			buffers[read] = append(buffers[read], inputs[name])
		}
		if c.ReadAt != "" {
			buffers[read] = stream
		}
	}
	require.NoError(t, s.WriteRegister(isa.IDRegister, 1))
	require.NoError(t, s.Run(t.Context(), 1000, nil, nil))
	results = map[string]int32{}
	for col, c := range k.Columns {
		for i, r := range c.Results {
			results[r.Name] = buffers[isa.WritePointerRegister(col)][i]
		}
		if c.WriteAt != "" {
			stored = buffers[isa.WritePointerRegister(col)]
		}
	}
	return results, stored
}

func TestRandomLoopsRunAsTheirOperationsSay(t *testing.T) {
	chip, overlapped := isa.Chip{Rows: 4, Cols: 4, Instructions: 64}, 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, room := randomRoutine(random), 20+random.IntN(30)
		schedules, _, err := place.Run(t.Context(), r, chip, place.Options{Seed: seed, Effort: 1, Room: []int{0, room, 0}, II: make([]int, len(r.Blocks))})
		require.NoError(t, err, "seed %d\n%s", seed, r)
		require.LessOrEqual(t, schedules[1].Measure(chip).Instructions, room)
		require.GreaterOrEqual(t, schedules[1].II, place.BoundOf(r.Blocks[1], chip).II)
		if place.Span(r.Blocks[1], schedules[1].II) > 2*schedules[1].II {
			overlapped++
		}
		k, err := asm.Assemble(schedules, chip)
		require.NoError(t, err)
		for _, word := range slices.Concat(k.Words...) {
			require.True(t, isa.Decode(word).HasText())
		}
		var stream []int32
		for count := range int32(8) {
			inputs := map[string]int32{}
			for _, name := range r.Variables {
				inputs[name] = int32(random.Uint32())
			}
			inputs[r.Variables[trips]], stream = count+1, append(stream, int32(random.Uint32()))
			want := maps.Clone(inputs)
			wantStored := evaluate(r.Blocks[1], want, stream)
			got, stored := launch(t, chip, k, inputs, stream)
			require.Equal(t, want, got, "seed %d\n%s", seed, r)
			require.Equal(t, wantStored, stored, "seed %d\n%s", seed, r)
		}
	}
	require.Greater(t, overlapped, 5, "too few loops have three stages")
}
