// This file is what code may name at some point, and subscripts that stay in bounds.

package gen

import (
	"fmt"
	"slices"
	"strings"
)

// place is a scalar variable, or the elements of an array or field.
type place struct {
	scalar
	format    string // with a hole for each subscript
	extents   []int
	dimension string // as a parameter declares each
	roams     bool   // behind a pointer that may be null or in several arrays
	readOnly  bool
	private   bool // a scalar to which no pointer is in scope, and that no callee sees
}

func (p place) array(extents ...int) place {
	p.format, p.extents = p.format+strings.Repeat("[@]", len(extents)), slices.Concat(p.extents, extents)
	return p
}

func (p place) qualified() string {
	if p.readOnly {
		return "const " + p.name
	}
	return p.name
}

// isVector reports whether the place's last subscript runs over a row of the usual extent.
func (p place) isVector() bool {
	return strings.HasSuffix(p.format, "[@]") && p.extents[len(p.extents)-1] == extent
}

// isParameter reports whether the place is one of the kernel's arrays.
func (p place) isParameter() bool { return strings.HasPrefix(p.format, "a") }

// counter is an integer that the code only reads, with the least and the greatest value that it can have.
type counter struct {
	text      string
	low, high int
}

type scope struct {
	places   []place
	records  []place // whole structs
	counters []counter
	sizes    []counter
	hasWidth bool // the parameters w and lowest, which may have any value, are in scope
	labels   []string
	returns  *scalar

	loops, calls          int // the depth of each
	levelsLeft            int // how many more loops should lie one in another here
	canBreak, canContinue bool
	pure                  bool // a function that changes only its own variables
	expanded              bool // a function that takes a roaming pointer, and so may have no static variable
	regular               bool // for pragmas: subscripts are mostly affine, and nothing leaves a loop
}

// nested returns what write makes of a copy of the scope.
func (g *generator) nested(write func() *tree) *tree {
	outer := g.scope
	defer func() { g.scope = outer }()
	g.places, g.records, g.counters, g.labels = slices.Clone(g.places), slices.Clone(g.records), slices.Clone(g.counters), slices.Clone(g.labels)
	return write()
}

// find returns one of the places that fit, and more often a later one.
func (g *generator) find(fits func(place) bool) (p place, found bool) {
	candidates := slices.DeleteFunc(slices.Clone(g.places), func(p place) bool { return !fits(p) })
	if len(candidates) == 0 {
		return p, false
	}
	i := g.IntN(len(candidates))
	if g.chance(30) {
		i = g.between(i, len(candidates)-1)
	}
	return candidates[i], true
}

func writable(p place) bool { return !p.readOnly }

// hide takes a private variable out of scope, so that an expression may change it.
func (g *generator) hide(p place) {
	g.places = slices.DeleteFunc(g.places, func(other place) bool { return other.format == p.format })
}

func (g *generator) element(p place) *tree {
	subscripts := make([]*tree, len(p.extents))
	for i, length := range p.extents {
		subscripts[i] = g.subscript(length)
	}
	return text(p.format, subscripts...)
}

// vector returns a row of the usual extent, as an expression that is a pointer to its start.
func (g *generator) vector(fits func(place) bool) (*tree, place) {
	p, found := g.find(func(p place) bool { return p.isVector() && fits(p) })
	if !found {
		return nil, p
	}
	row := p
	row.format, row.extents = strings.TrimSuffix(p.format, "[@]"), p.extents[:len(p.extents)-1]
	return g.element(row), p
}

// subscript returns a value from 0 to length-1.
func (g *generator) subscript(length int) *tree {
	if g.fuel > 0 && g.chance(12-when(g.regular, 9)) {
		if g.Division && g.chance(25) {
			return or("0", fmt.Sprintf("((unsigned)@ %% %d)", length), g.integer(1))
		}
		return or("0", fmt.Sprintf("(@ & %d)", min(length-1, 7)), g.integer(1))
	}
	for range when(len(g.counters) > 0 && g.chance(90), 6) {
		if c := g.affine(); c.high-c.low < length {
			offset := pick(g.dice, -c.low, max(0, -c.low), g.between(-c.low, length-1-c.high))
			if offset == 0 || c.high+offset >= length {
				offset = -c.low
			}
			if offset == 0 {
				return or("0", c.text)
			}
			return or("0", fmt.Sprintf("(%s + %d)", c.text, offset))
		}
	}
	return or("0", fmt.Sprint(g.IntN(length)))
}

func (g *generator) affine() counter {
	c, other := pick(g.dice, g.counters...), pick(g.dice, slices.Concat(g.counters, g.sizes)...)
	if g.chance(50) {
		c = g.counters[len(g.counters)-1]
	}
	switch g.IntN(16) {
	case 0:
		return counter{fmt.Sprintf("(%d - %s)", c.high, c.text), 0, c.high - c.low}
	case 1:
		return counter{"(2 * " + c.text + ")", 2 * c.low, 2 * c.high}
	case 2:
		return counter{"(" + c.text + " + " + other.text + ")", c.low + other.low, c.high + other.high}
	case 3:
		return counter{fmt.Sprintf("(%d + %s - %s)", other.high, c.text, other.text), c.low, other.high + c.high - other.low}
	case 4:
		return counter{"(" + c.text + pick(g.dice, " / 2)", " >> 1)"), c.low / 2, c.high / 2}
	case 5:
		return counter{fmt.Sprintf("((%d * %s + %s) %s)", g.between(1, 3), c.text, other.text, pick(g.dice, "& 7", "% 4", "% 8", "/ 2 % 8")), 0, 7}
	case 6:
		return counter{"(" + c.text + " ^ 1)", c.low &^ 1, c.high | 1}
	}
	return c
}
