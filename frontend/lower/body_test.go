package lower

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

const shifting = `cgramap-ir 2
entry f
func f(a[9] i32) () @"k.c"1:1 {
  var i i32
  loop l while slt.i32(i, i32(8)) @2:1 {
    a[i] = a[add.i32(i, i32(1))] @3:1
  } next {
    i = add.i32(i, i32(1)) @2:1
  }
}
`

func TestTheVerifierNoticesADamagedBody(t *testing.T) {
	p, err := ir.Parse("k.ir", shifting)
	require.NoError(t, err)
	for want, damage := range map[string]func(b *body, load, store *access){
		"a loaded value has no load":           func(b *body, _, store *access) { b.memory.accesses = []*access{store} },
		"another type than its array":          func(b *body, _, store *access) { store.value = b.literal(opgraph.I64, 0) },
		"another type than its variable":       func(b *body, _, _ *access) { b.end.values[b.changing[0]] = b.literal(opgraph.I64, 0) },
		"a counter or an invariant is carried": func(b *body, _, store *access) { store.value = b.ofVariable(carried, b.changing[0]) },
		"has an operand that varies":           func(b *body, load, store *access) { store.value = b.induction(b.int(0), load.value) },
		"the trip count or a check varies":     func(b *body, load, _ *access) { b.count.trips = load.value },
		"accesses that cannot conflict":        func(b *body, load, _ *access) { b.orders = []order{{load, load, 1}} },
		"still in memory": func(b *body, load, _ *access) {
			b.promoted = []*promotedElement{{location: load.location, variable: b.outcome}}
		},
	} {
		b, err := stepper{Loop: &Loop{}}.refine(newFrame(p.Kernel().Body[0].(*ir.Loop), &analysis.Knowledge{}, ir.Limits{}))
		require.NoError(t, err)
		damage(b, b.memory.accesses[0], b.memory.accesses[1])
		assert.ErrorContains(t, b.verify(), want)
	}
}
