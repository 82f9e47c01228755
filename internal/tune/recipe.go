// This file lists the choices for one innermost loop, and writes them as directives.

package tune

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
)

// chain is an innermost loop and those around it, from the inside out, as indices into an outline.
type chain struct {
	outline []nest.Loop
	loops   []int
}

// chainOf returns the chain of the innermost loop with the given number, if there is one.
func chainOf(outline []nest.Loop, leaf int) (chain, bool) {
	c := chain{outline: outline}
	for i, loop := range outline {
		if loop.Children > 0 {
			continue
		}
		if leaf--; leaf < 0 {
			for ; i != nest.Unknown && outline[i].Counter != ""; i = outline[i].Parent {
				c.loops = append(c.loops, i)
			}
			return c, true
		}
	}
	return c, false
}

func (c chain) at(level int) nest.Loop { return c.outline[c.loops[level]] }

// on returns a directive for the loop at an index of the outline.
func on(loop int, x nest.Transformation) nest.Directive {
	return nest.Directive{Transformation: x, Skip: loop}
}

// orders returns the ways to make another loop of a perfect nest the innermost.
func (c chain) orders() (choices []steps) {
	const deepest = 4
	var names []string
	for level := range min(len(c.loops), deepest) {
		if level > 0 && !c.at(level-1).Alone {
			break
		}
		if level > 0 {
			choices = append(choices, steps{on(c.loops[level], nest.Interchange{Counters: append(slices.Clone(names), c.at(level).Counter)})})
		}
		names = slices.Insert(names, 0, c.at(level).Counter)
	}
	return choices
}

// dissolves reports whether the innermost loop is short enough to unroll whole, which makes its parent the innermost.
func (c chain) dissolves() bool {
	return len(c.loops) > 1 && isShort(c.at(0)) && c.at(1).Children == 1
}

// mostAccesses bounds an innermost loop's text, and with it the time to price and map it.
const mostAccesses = 640

// size is at least 1, so that it grows with each copy.
func size(loop nest.Loop) int64 { return int64(max(ir.Accesses(loop.Source.Body), 1)) }

func isShort(loop nest.Loop) bool {
	const longest = 64
	return loop.Trips != nest.Unknown && loop.Trips <= longest && loop.Trips*size(loop) <= mostAccesses
}

// knob is one number of a recipe.
type knob uint8

const (
	jamParent knob = iota
	jamGrandparent
	unrolled
	flattened // levels
	reused    // 0 or 1, like the next
	splits
	numKnobs
)

// recipe is what is done to a chain once its loops are in order. A factor of 0 leaves a loop alone.
type recipe [numKnobs]int64

// levelOf returns the loop of a chain that a knob applies to; 0 is the innermost.
func levelOf(k knob) int {
	switch k {
	case jamParent:
		return 1
	case jamGrandparent:
		return 2
	}
	return 0
}

func (c chain) settings(k knob) []int64 {
	level := levelOf(k)
	switch {
	case level >= len(c.loops):
		return nil
	case k == reused || k == splits:
		return []int64{0, 1}
	case k == flattened:
		levels := []int64{0}
		for level := 1; level < min(len(c.loops), 4) && c.at(level).Children == 1; level++ {
			levels = append(levels, int64(level))
		}
		return levels
	}
	return factors(c.at(level).Trips)
}

// modest returns a knob's largest setting up to 4, among the factors that divide the trips if any do.
func (c chain) modest(k knob) (best int64) {
	trips := c.at(min(levelOf(k), len(c.loops)-1)).Trips
	for _, setting := range c.settings(k) {
		if setting > 0 && setting <= 4 && (k == flattened || best == 0 || trips%setting == 0 || trips%best != 0) {
			best = setting
		}
	}
	return best
}

// square copies the body a few times along each loop of a nest, and flattens it.
func (c chain) square() (r recipe) {
	for k := jamParent; k <= flattened && len(c.loops) > 2; k++ {
		r[k] = c.modest(k)
	}
	return r
}

// factors prefers those that leave few iterations over. Machines mostly have their units in fours.
func factors(trips int64) []int64 {
	const largest, usual = 16, 4
	if trips == nest.Unknown {
		return []int64{0, 2, 3, 4, 6, 8}
	}
	chosen := []int64{0}
	for f, last := int64(2), int64(1); f <= min(trips, largest); f++ {
		dividesSoon := trips%(f+1) == 0 && f < largest
		isRound := f == usual && trips%f*30 < trips
		if trips%f == 0 || isRound || !dividesSoon && (f >= 2*last || 2*f >= 3*last && trips%f*10 < trips) {
			chosen, last = append(chosen, f), f
		}
	}
	return chosen
}

// steps relies on each transformation to leave its main loop first, so that the numbers of the loops hold throughout.
func (c chain) steps(r recipe) (all steps) {
	for _, k := range []knob{jamGrandparent, jamParent} {
		if r[k] > 0 {
			all = append(all, on(c.loops[levelOf(k)], nest.UnrollAndJam{Factor: r[k]}))
		}
	}
	if r[unrolled] > 0 && r[splits] > 0 {
		all = append(all, on(c.loops[0], nest.Split{Parts: r[unrolled]}))
	} else if r[unrolled] > 0 {
		all = append(all, on(c.loops[0], nest.Unroll{Factor: r[unrolled]}))
	}
	if r[reused] > 0 {
		all = append(all, on(c.loops[0], nest.Reuse{}))
	}
	for level := range r[flattened] {
		all = append(all, on(c.loops[level+1], nest.Flatten{}))
	}
	return all
}

// isSensible rules out what is too large to be worth pricing, and what would unroll the innermost loop away.
func (c chain) isSensible(r recipe) bool {
	const mostCopies = 64
	copies := max(r[jamParent], 1) * max(r[jamGrandparent], 1) * max(r[unrolled], 1)
	return copies <= mostCopies && copies*size(c.at(0)) <= mostAccesses && (r[unrolled] == 0 || r[unrolled] != c.at(0).Trips)
}
