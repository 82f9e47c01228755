// Package sample draws test data that reach the corners of an integer or floating-point type, and both sides of
// the constants that a kernel compares with. C kernels and graphs share it.
//
// This package may change in any release.
package sample

import (
	"math"
	"math/rand/v2"
)

// Integers draws the values of one array. Each is right in its type's low bits, and the caller wraps it.
type Integers struct {
	Random    *rand.Rand
	Bits      int
	Signed    bool
	Landmarks []int64 // the constants that the values are compared with
	order     []int   // of the landmarks' neighbours that have not had their turn
}

// Wide returns a value from anywhere in the type. A uniform draw alone would almost never be small, extreme or near a landmark.
func (s *Integers) Wide() uint64 {
	switch choice := s.Random.IntN(16); {
	case choice < 5 && len(s.Landmarks) > 0:
		return s.Near()
	case choice == 5:
		return s.extreme()
	case choice%2 == 0:
		return s.Random.Uint64()
	}
	return s.AnyMagnitude()
}

// AnyMagnitude returns a value whose every length in bits is as likely, except that it is never 0, 1 or -1.
func (s *Integers) AnyMagnitude() uint64 {
	most := s.Bits
	if s.Signed {
		most--
	}
	top := uint64(1) << (1 + s.Random.IntN(most-1))
	value := top | s.Random.Uint64N(top)
	if s.Signed && s.Random.IntN(2) == 0 {
		return -value
	}
	return value
}

// Near returns a landmark, or one more or less. All of those come once before any comes again. Without landmarks, 0 serves as one.
func (s *Integers) Near() uint64 {
	if len(s.Landmarks) == 0 {
		return s.Random.Uint64N(3) - 1
	}
	if len(s.order) == 0 {
		s.order = s.Random.Perm(3 * len(s.Landmarks))
	}
	next := s.order[0]
	s.order = s.order[1:]
	return uint64(s.Landmarks[next/3] + int64(next%3-1))
}

func (s *Integers) extreme() uint64 {
	sign := uint64(1) << (s.Bits - 1)
	return [...]uint64{0, 1, math.MaxUint64, sign, sign - 1}[s.Random.IntN(5)]
}

// Floats draws the values of one array. They stay far from the type's limits, where one term would absorb the rest of a sum.
type Floats struct {
	Random    *rand.Rand
	Landmarks []float64 // the finite constants that the values are compared with
}

// Wide returns a value near a landmark, or else one of either sign from 2^-6 to 2^14 in magnitude.
func (s *Floats) Wide() float64 {
	const least, most = -6, 14
	if len(s.Landmarks) > 0 && s.Random.IntN(3) == 0 {
		return s.Near()
	}
	return math.Ldexp(1+s.Random.Float64(), least+s.Random.IntN(most-least)) * float64(1-2*s.Random.IntN(2))
}

// Near returns a landmark, or a value on either side that is off by less than half of it. Without landmarks, 0 serves as one.
func (s *Floats) Near() float64 {
	landmark := 0.0
	if len(s.Landmarks) > 0 {
		landmark = s.Landmarks[s.Random.IntN(len(s.Landmarks))]
	}
	if s.Random.IntN(4) == 0 {
		return landmark
	}
	off := math.Ldexp(s.Random.Float64()-0.5, -s.Random.IntN(8))
	if landmark == 0 {
		return off
	}
	return landmark * (1 + off)
}
