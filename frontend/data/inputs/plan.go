// This file holds the choices from which inputs are made.

package inputs

import (
	"maps"
	"slices"

	"cgramap/opgraph"
)

// recipe says how to generate one leaf.
type recipe struct {
	isFloat           bool
	spread            spread
	below             int64 // if not 0, values are from 0 to below-1
	positive, nonzero bool
	distinct          bool // integers are a permutation, as far as their range allows
	shrinks           int  // of floats, each by bitsPerShrink
	attempt           uint64
	redraws           int
	chain             chain
	patches           []patch
}

// spread says where a leaf's values lie.
type spread uint8

const (
	modest spread = iota // small, so that they seldom lead to a fault or a long loop
	marked               // modest, and some at the landmarks: the constants that they are compared with
	wide                 // all over the type, and some at the landmarks
	near                 // all at the landmarks
	tiny                 // so few that they are often equal
)

// patch sets one element, after the others are drawn.
type patch struct {
	at   int
	word opgraph.Word
}

const (
	bitsPerShrink = 4
	widestCount   = 32 // of a shift, plus one
)

// Each of these makes a recipe safer, and reports whether it was not so already.

func (r *recipe) avoidZero() bool {
	changed := r.spread != modest && !r.nonzero
	r.nonzero = true
	return changed
}

func (r *recipe) beModest() bool {
	changed := r.spread != modest
	r.spread = modest
	return changed
}

func (r *recipe) bePositive() bool {
	changed := !r.positive
	r.positive = true
	return changed
}

func (r *recipe) beDistinct() bool {
	changed := !r.distinct && !r.isFloat
	r.distinct, r.spread, r.patches = true, modest, nil
	return changed
}

func (r *recipe) redraw() bool {
	const most = 4
	if r.redraws == most {
		return false
	}
	r.attempt, r.redraws = r.attempt+1, r.redraws+1
	return true
}

func (r *recipe) shrink() bool {
	const most = 24
	if !r.isFloat || r.shrinks == most {
		return false
	}
	r.shrinks++
	return true
}

// chain makes an array of links acyclic: each element is the index of an earlier one, and the first ends the list.
type chain uint8

const (
	noChain chain = iota
	chainToMinusOne
	chainToZero
)

// plan is all the choices that make a set of inputs from the seed.
type plan struct {
	recipes []recipe       // by leaf
	sizes   map[string]int // of the size leaves
	open    map[string]int // the first extents of pointers, by root
	tame    bool           // floats are positive and square matrices have a heavy diagonal
}

// clone returns a copy that shares only the sizes.
func (p *plan) clone() *plan {
	return &plan{slices.Clone(p.recipes), p.sizes, maps.Clone(p.open), p.tame}
}
