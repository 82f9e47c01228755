// This file is the nests of counted loops that carry pragmas.

package gen

import (
	"fmt"
	"slices"
	"strings"
)

// Comments on pragmas, which say what refusals to expect.
const (
	Independent = "// independent" // no dependence forbids it
	Stacked     = "// stacked"     // it may not fit the loops that another has made
)

// nestShape is what a pragma needs of its loops.
type nestShape struct {
	counterType string
	perfect     bool
	// In an independent nest, each iteration writes only an element of its own, in an array that nothing reads.
	independent bool
	opening     func() *tree // the innermost loop's first statement, if any
}

func (s nestShape) comment() string {
	if s.independent {
		return " " + Independent + "\n"
	}
	return "\n"
}

// nest returns one nest with pragmas, or two loops for a pragma to join.
func (g *generator) nest() *tree {
	return g.nested(func() *tree {
		g.regular, g.fuel = true, min(g.fuel, 7)
		shape := nestShape{counterType: pick(g.dice, "int", "int", "int", "int", "int", "unsigned"), independent: g.chance(30)}
		if g.Wide && g.chance(15) {
			shape.counterType = pick(g.dice, "long", "size_t")
		}
		if g.chance(15) {
			pragma := pick(g.dice, "fuse", "fuse", "fuse(1)", "fuse(2)", "together")
			return stmt("@@@", or("", "#pragma cgra "+pragma+shape.comment()), g.levels(g.counterNames(1), shape), g.levels(g.counterNames(1), shape))
		}
		names := g.counterNames(pick(g.dice, 1, 2, 2, 2, 2, 3))
		first := g.pragma(names, &shape)
		shape.independent = shape.independent && shape.opening == nil
		pragmas := []*tree{or("", "#pragma "+first+shape.comment())}
		if g.chance(25) {
			pragmas = append(pragmas, or("", "#pragma "+g.pragma(names[:g.between(1, len(names))], &nestShape{})+" "+Stacked+"\n"))
		}
		if g.chance(8) {
			pragmas = slices.Insert(pragmas, 0, or("", fmt.Sprintf("#pragma cgra specialize(n=%d)\n", g.between(4, maxSize))))
		}
		return stmt("@@", join(pragmas), g.levels(names, shape))
	})
}

func (g *generator) counterNames(depth int) (names []string) {
	for range depth {
		names = append(names, g.name("i"))
	}
	return names
}

// pragma returns one for loops with these counters, and gives the shape what it needs.
func (g *generator) pragma(names []string, shape *nestShape) string {
	small := func() string { return fmt.Sprint(pick(g.dice, 2, 2, 2, 3, 4)) }
	innermost, order := "", slices.Clone(names)
	if len(names) > 1 {
		innermost = fmt.Sprintf(" on(%d)", len(names))
	}
	g.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	switch n := g.IntN(6 + when(len(names) > 1, 18)); {
	case n == 0:
		return "unroll " + small() + pick(g.dice, "", innermost)
	case n == 1:
		shape.opening = g.sum
		return "cgra split(" + small() + ")" + innermost
	case n == 2:
		shape.opening = g.assignment
		return "cgra distribute" + pick(g.dice, "", innermost)
	case n < 5:
		shape.opening = g.stencil
		return "cgra reuse" + innermost
	case n < 9:
		return "hlt block(" + repeat(g.between(1, len(names)), small) + ")"
	case n < 12:
		return "cgra interchange" + pick(g.dice, "", "("+strings.Join(order, ", ")+")")
	case n < 16:
		return "cgra unroll_and_jam(" + small() + ")"
	case n < 20:
		return "cgra flatten"
	case n < 22:
		return "cgra skew" + pick(g.dice, "", "(2)", "(-1)")
	}
	i, j := order[0], order[1]
	shape.perfect = true
	return "cgra schedule(" + pick(g.dice, i+" + "+j+", "+j, "-"+i, "("+i+" + "+j+") / 2, "+i, "2 * "+i+" - "+j) + ")"
}

// levels returns a loop for each name.
func (g *generator) levels(names []string, shape nestShape) *tree {
	header, c := g.countedHeader(shape.counterType, names[0])
	return text(header+" {\n@}\n", g.inLoop(c, func() *tree {
		switch {
		case len(names) == 1 && shape.independent:
			var subscripts []*tree
			for _, c := range g.counters[len(g.counters)-g.loops:] {
				subscripts = append(subscripts, text(c.text))
			}
			p := g.arrayParameter(g.scalarType(), len(subscripts), false)
			return stmt("@ "+pick(g.dice, "=", "+=")+" @;", text(p.format, subscripts...), g.value(p.scalar, 3))
		case len(names) == 1 && shape.opening != nil:
			return text("@@", g.choose(form{20, shape.opening}, form{1, g.assignment}), g.block(1))
		case len(names) == 1 && len(g.counters) > 1 && g.chance(35):
			return g.choose(form{20, g.sweep}, form{1, g.assignment})
		case len(names) == 1:
			return g.block(1)
		case shape.independent || shape.perfect || g.chance(65):
			return g.levels(names[1:], shape)
		}
		return text("@@@", g.choose(form{2, g.local}, form{1, g.assignment}), g.levels(names[1:], shape), g.assignment())
	}))
}

// sum reduces into a variable that the rest of the loop leaves alone.
func (g *generator) sum() *tree {
	p, found := g.find(func(p place) bool { return p.private })
	if !found {
		return nil
	}
	g.hide(p)
	x, operator := g.value(p.scalar, 2), pick(g.dice, "+", "+", "-", "*")
	if !p.floating {
		x, operator = g.integer(2), pick(g.dice, "+", "+", "-", "*", "&", "|", "^")
	}
	if g.chance(25) {
		return stmt("if (@ "+pick(g.dice, "<", ">")+" "+p.format+") "+p.format+" = @;", x, x)
	}
	return stmt(p.format+" "+operator+"= @;", x)
}

// stencil reads neighbours in a row, and may write one.
func (g *generator) stencil() *tree {
	i := g.counters[len(g.counters)-1]
	row, p := g.vector(writable)
	if row == nil || i.high > maxSize {
		return nil
	}
	neighbour := func() *tree { return text(fmt.Sprintf("@[%s + %d]", i.text, g.IntN(extent-maxSize)), row) }
	target := neighbour()
	if other, found := g.find(func(q place) bool { return writable(q) && q.floating == p.floating }); found && g.chance(50) {
		target = g.element(other)
	}
	return stmt("@ = @ + @ * 3;", target, neighbour(), neighbour())
}

// sweep has one dependence, at a short distance in any direction, so that only an exact test tells which pragmas it allows.
func (g *generator) sweep() *tree {
	i, j := g.counters[len(g.counters)-2], g.counters[len(g.counters)-1]
	p, found := g.find(func(p place) bool { return p.isParameter() && len(p.extents) == 2 })
	if !found || max(i.high, j.high) > extent-3 {
		return nil
	}
	near := func() *tree {
		return text(p.format, text(fmt.Sprint(i.text, " + ", g.IntN(3))), text(fmt.Sprint(j.text, " + ", g.IntN(3))))
	}
	return stmt("@ = @ * 3 + "+i.text+";", near(), near())
}
