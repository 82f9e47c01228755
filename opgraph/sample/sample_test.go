package sample

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func drawn[T comparable](count int, draw func() T) map[T]bool {
	seen := map[T]bool{}
	for range count {
		seen[draw()] = true
	}
	return seen
}

func TestEachNeighbourOfALandmarkComesOnceInATurn(t *testing.T) {
	s := Integers{Random: seeded(), Bits: 32, Signed: true, Landmarks: []int64{-7, 255}}
	for range 2 {
		assert.Equal(t, map[int32]bool{-8: true, -7: true, -6: true, 254: true, 255: true, 256: true}, drawn(6, func() int32 { return int32(s.Near()) }))
	}
}

func TestWideIntegersReachTheEndsOfTheirType(t *testing.T) {
	s := Integers{Random: seeded(), Bits: 32, Signed: true, Landmarks: []int64{1_000_003}}
	seen := drawn(500, func() int32 { return int32(s.Wide()) })
	for _, want := range []int32{math.MinInt32, -1, 0, 1, 1_000_003, math.MaxInt32} {
		assert.True(t, seen[want], want)
	}
}

func TestAnyMagnitudeGivesAllThatFitsButTheSmallest(t *testing.T) {
	s := Integers{Random: seeded(), Bits: 4, Signed: true}
	seen := drawn(500, func() int64 { return int64(s.AnyMagnitude()) })
	for value := int64(-9); value <= 9; value++ {
		magnitude := max(value, -value)
		assert.Equal(t, magnitude >= 2 && magnitude <= 7, seen[value], value)
	}
}

func TestFloatsLieOnBothSidesOfALandmarkAndFarFromTheLimits(t *testing.T) {
	s := Floats{Random: seeded(), Landmarks: []float64{100}}
	sides := drawn(200, func() float64 {
		x := s.Near()
		assert.InDelta(t, 100, x, 50)
		return math.Max(-1, math.Min(1, (x-100)*1e12))
	})
	assert.Equal(t, map[float64]bool{-1: true, 0: true, 1: true}, sides)
	for x := range drawn(200, s.Wide) {
		assert.True(t, math.Abs(x) >= 0x1p-6 && math.Abs(x) < 0x1p14, x)
	}
}
