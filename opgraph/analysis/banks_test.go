package analysis_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cgramap/internal/testkit/graphtest"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

var eightBanks = opgraph.Banks{Count: 8, WordBytes: 4, IsScratchpad: true}

func seatAt(origin, pitch int) opgraph.Seat {
	return opgraph.Seat{Origin: analysis.Fixed(opgraph.Word(origin)), Pitch: pitch}
}

func TestTheShareOfConflictsIsThatOfARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		banks := opgraph.Banks{Count: rapid.SampledFrom([]int{1, 3, 4, 8}).Draw(t, "banks"), WordBytes: 4, IsScratchpad: true}
		pitch, step, ahead := rapid.SampledFrom([]int{1, 2, 4}).Draw(t, "pitch"), rapid.IntRange(-9, 9).Draw(t, "step"), rapid.IntRange(-5, 5).Draw(t, "ahead")
		offset, origin := rapid.IntRange(0, 40).Draw(t, "offset"), 4*rapid.IntRange(0, 9).Draw(t, "origin")
		other := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "array")
		if other == "a" {
			origin = 0
		}
		g := graphtest.Build(t, fmt.Sprintf("i = add i@1:4000 %d; x = load[a] i; j = add i %d; y = load[%s] j", step, offset, other))
		c := analysis.AllClashes(g, &opgraph.Setting{Banks: banks, Arrays: map[string]opgraph.Seat{"a": seatAt(0, pitch), "b": seatAt(origin, pitch)}})

		conflicts, iterations := 0, banks.Span()
		for k := range iterations {
			x, y := (4000+(k+1)*step)*pitch/4, (origin+(4000+(k+1+ahead)*step+offset)*pitch)/4
			if (x-y)%banks.Count == 0 && (x != y || other != "a") {
				conflicts++
			}
		}
		require.EqualValues(t, int(analysis.Always)*conflicts/iterations, c.Between(0, 1, int32(ahead)))
		require.Equal(t, c.Between(0, 1, int32(ahead)), c.Between(1, 0, int32(-ahead)))
	})
}

func TestWhatIsNotKnownConflictsOnceInSoManyBanks(t *testing.T) {
	for name, c := range map[string]struct {
		index       string
		share       analysis.Share
		isIrregular bool
	}{
		"another stride":          {"j = mul i 2", analysis.Always / 8, false},
		"a live-in":               {"j = add i $n", analysis.Always / 8, false},
		"an odd multiple of four": {"m = mul $n 8; k = add m 4; j = add i k", 0, false},
		"a multiple of four":      {"m = mul $n 4; j = add i m", analysis.Always / 2, false},
		"data":                    {"j = load[c] i", analysis.Always / 8, true},
		"a quotient":              {"j = ashr i 4", analysis.Always / 8, false},
		"a quotient of data":      {"m = load[c] i; j = ashr m 4", analysis.Always / 8, true},
	} {
		g := graphtest.Build(t, "i = add i@1:0 1; x = load[a] i; "+c.index+"; y = load[b] j")
		clashes := analysis.AllClashes(g, &opgraph.Setting{Banks: eightBanks, Arrays: map[string]opgraph.Seat{"a": seatAt(0, 4), "b": seatAt(64, 4)}})
		last := len(clashes.Addresses) - 1
		assert.Equal(t, c.share, clashes.Between(0, last, 0), name)
		assert.Equal(t, c.isIrregular, clashes.Addresses[last].IsIrregular, name)
	}
}
