// This file replaces a leaf's modest values with those of its recipe's spread.

package inputs

import (
	"math"
	"math/rand/v2"

	"cgramap/frontend/data"
	"cgramap/opgraph"
	"cgramap/opgraph/sample"
)

const (
	tinyValues = 4
	// Among fewer values than this, an extreme one, such as a factor of 0, would hide all else.
	fewestWithExtremes = 8
)

// staysModest picks the third quarter of a wide array. There, sums of neighbours and of several arrays' elements are small too.
func staysModest(r recipe, at, length int) bool {
	const shortest = 16
	return r.spread == wide && length >= shortest && 4*at/length == 2
}

func (g *generator) landmarksOf(leaf *data.Leaf) (words []opgraph.Word) {
	for _, c := range g.roles.landmarks[holderOf(leaf)] {
		if word, ok := asType(leaf.Scalar, c); ok && data.IsFinite(leaf.Scalar, word) {
			words = append(words, word)
		}
	}
	return words
}

func (g *generator) spreadIntegers(words opgraph.Elements, leaf *data.Leaf, r recipe, random *rand.Rand) {
	if r.spread == modest || r.below > 0 {
		return
	}
	t := leaf.Scalar
	s := sample.Integers{Random: random, Bits: t.Bits(), Signed: t.IsSigned()}
	for _, word := range g.landmarksOf(leaf) {
		s.Landmarks = append(s.Landmarks, int64(word))
	}
	draw := s.Wide
	switch {
	case r.spread == near:
		draw = s.Near
	case r.spread == tiny:
		draw = func() uint64 { return random.Uint64N(tinyValues) }
	case words.Len() < fewestWithExtremes:
		draw = s.AnyMagnitude
	}
	for at, word := range words.All() {
		if !staysModest(r, at, words.Len()) {
			word = t.Wrap(opgraph.Word(draw()))
		}
		if r.positive && t.IsSigned() && int64(word) < 0 {
			word = ^word
		}
		if word == 0 && (r.positive || r.nonzero) {
			word = 1
		}
		words.Set(at, word)
	}
}

func (g *generator) spreadFloats(words opgraph.Elements, leaf *data.Leaf, r recipe, random *rand.Rand) {
	if r.spread == modest || r.below > 0 {
		return
	}
	t, s := leaf.Scalar, sample.Floats{Random: random}
	for _, word := range g.landmarksOf(leaf) {
		s.Landmarks = append(s.Landmarks, t.Float(word))
	}
	for at := range words.Len() {
		x := t.Float(words.At(at))
		switch {
		case r.spread == tiny:
			x = float64(random.IntN(tinyValues))
		case r.spread == near, r.spread == marked && random.IntN(4) == 0:
			x = s.Near()
		case r.spread == wide && !staysModest(r, at, words.Len()):
			x = s.Wide()
		}
		if r.positive {
			x = math.Abs(x)
		}
		if word := t.FromFloat(x); data.IsFinite(t, word) && (x != 0 || !r.positive && !r.nonzero) {
			words.Set(at, word)
		}
	}
}
