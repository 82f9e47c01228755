package place

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch/openedge"
	"cgramap/opgraph"
)

// Package asm's tests run what is placed here.

var chip = openedge.Chip{Rows: 4, Cols: 4, Instructions: 32}

// chains returns a loop of chains of operations that need nothing of each other, and a branch.
func chains(opcodes ...[]openedge.Opcode) *Block {
	b := &Block{IsLoop: true, Next: opgraph.Leave, Weight: 1, LeastTrips: 100, Trips: 100}
	for _, chain := range append(opcodes, []openedge.Opcode{openedge.BNE}) {
		for i, opcode := range chain {
			op := Op{Opcode: opcode}
			if i > 0 {
				op.Args[B] = Operand{Kind: FromOp, Op: OpID(len(b.Ops) - 1)}
			}
			b.Ops = append(b.Ops, op)
		}
	}
	b.Branch = OpID(len(b.Ops) - 1)
	return b
}

func placed(t *testing.T, b *Block, chip openedge.Chip, room, ii int) Measure {
	r := &Routine{Blocks: []*Block{{Branch: NoOp, Next: 1, Taken: 1}, b}}
	r.FindLiveness()
	all, _, err := Run(t.Context(), r, chip, Options{Seed: 1, Effort: 1, Room: []int{0, room}, II: []int{0, ii}})
	require.NoError(t, err)
	return all[1].Measure(chip)
}

func TestSlowOperationsShareAnInstruction(t *testing.T) {
	const add, mul, load = openedge.SADD, openedge.SMUL, openedge.LWI
	loop := func() *Block {
		return chains([]openedge.Opcode{mul, add, load}, []openedge.Opcode{add, load, mul}, []openedge.Opcode{load, add, add, mul})
	}
	assert.Equal(t, 5, placed(t, loop(), chip, 32, 3).Each, "two instructions of one cycle, and one of three")
	shared := chip
	shared.Bus = openedge.Shared
	assert.Equal(t, 6, placed(t, loop(), shared, 32, 3).Each, "one more for each access")
}

func TestLessRoomGivesLessOverlap(t *testing.T) {
	// No load runs before its iteration is certain, so the loop needs an epilogue.
	chain := []openedge.Opcode{openedge.LWI, openedge.SADD, openedge.SADD, openedge.SADD, openedge.SADD, openedge.SADD}
	assert.Equal(t, Measure{Instructions: 11, Once: 5, Each: 2}, placed(t, chains(chain), chip, 32, 0))
	assert.Equal(t, Measure{Instructions: 9, Once: 3, Each: 4}, placed(t, chains(chain), chip, 9, 0))
	assert.Equal(t, Measure{Instructions: 6, Each: 7}, placed(t, chains(chain), chip, 6, 0))
}

func TestBounds(t *testing.T) {
	assert.Equal(t, Bound{II: 2}, BoundOf(chains([]openedge.Opcode{openedge.BLT}), chip), "a comparison keeps out of the branch's instruction")
	assert.Equal(t, Bound{II: 2}, BoundOf(chains(make([]openedge.Opcode, chip.Cells())), chip))
	cycle := chains([]openedge.Opcode{openedge.LWI, openedge.SADD, openedge.SWI})
	cycle.Orders = []Order{{From: 2, To: 0, Distance: 1}}
	assert.Equal(t, Bound{II: 3, IsRecurrence: true}, BoundOf(cycle, chip))
	cycle.Orders[0].Distance = 2
	assert.Equal(t, Bound{II: 2, IsRecurrence: true}, BoundOf(cycle, chip))
}
