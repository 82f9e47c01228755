// This file says why accesses get no buffer, and what the user can do about it.

package tiling

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

const (
	notCounted = "the loop is not a counted one; give it one counter with a constant step and no other exit, or put such a loop inside it"
	inDoubt    = "it is a pointer, and it is not sure how much of it exists; declare its length"
	hasOwnGaps = "its stores leave gaps, which another pointer may write; declare the lengths of both"
)

// whyNotAffine takes a family without subscripts.
func (m *model) whyNotAffine(f *family, known extent) string {
	advice := "; raise scratchpad.bytes until it fits whole"
	if known.isDoubtful {
		advice = "; declare its length, so that it can stay in the scratchpad if it fits"
	}
	flat := f.accesses[0].written.Flat()
	switch follows := m.followsCounters(flat); {
	case !follows && f.repeats && !ir.ReadsMemory(flat):
		return "an inner loop that touches it is not a counted one with affine bounds" + advice
	case !follows:
		return "a subscript depends on data or on an earlier iteration" + advice
	}
	defer func(used []poly.Affine) { m.used = used }(m.used)
	switch _, isAffine := m.products(flat, f.domain); {
	case !isAffine:
		return "a subscript is not affine in the counters, as i * i and i * step >> 16 are not" + advice
	case f.array.isWritten:
		return "its rows may overlap, or another of its subscripts is not affine" + advice
	}
	return "its subscripts have too many cases" + advice
}

// whyTooLarge takes a group that is given up.
func (t *nestTiler) whyTooLarge(g *group) string {
	isUnknown := func(spans []span) bool {
		return !slices.ContainsFunc(spans, func(s span) bool { return !math.IsInf(s.top, 1) })
	}
	switch {
	case len(t.groups) >= t.Scratchpad.Arrays:
		return "the array table has no entry left for its buffer; raise scratchpad.arrays"
	case g.isForced:
		return "it is updated in place, and accesses that may depend on each other lie too far apart for one buffer; write the results to another array"
	case slices.ContainsFunc(g.candidates, isUnknown):
		return "what a tile touches of it has no bound that the arguments give; declare its dimensions"
	}
	return "no tile has room for what it touches; raise scratchpad.bytes"
}
