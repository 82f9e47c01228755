package passes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

func TestNarrowRoutine(t *testing.T) {
	r := graphtest.BuildRoutine(t, `
		var row i32
		var address i32
		var total i32
		block start to inner:
			set_row = output 0
			set_address = output $first
			set_total = output 0
			trips = output.u32 1
		loop inner to latch:
			x = load[a] $address
			s = store[b] $row x
		block latch to inner else host:
			row = add $row 1
			address = add $address 1000
			total = add $total row
			more = slt row 40000
			set_row = output row
			set_address = output address
			set_total = output total
			result = output total
			trips = output.u32 row
			branch = output more`)
	passes.NarrowRoutine(r, nil, 0, true)
	assert.Equal(t, []opgraph.Variable{{Name: "row", Type: opgraph.U16}, {Name: "address", Type: opgraph.I16}, {Name: "total", Type: opgraph.I32}}, r.Variables)
	known := r.Blocks[1].Known
	assert.Equal(t, opgraph.Interval{Max: 39999}, known.LiveIns["row"])
	assert.Equal(t, int64(39999), known.MostTrips)
	assert.True(t, known.HasShortTrips)
}
