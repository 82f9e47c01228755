// This file is the code around loops: nests of any shape, loops in sequence and under conditions, and the scalars that live across them.

package gen

import "fmt"

// wholeFunction returns statements with several loops, which an array with a program counter runs in one launch.
func (g *generator) wholeFunction() *tree {
	g.loopsLeft = pick(g.dice, 2, 3, 3, 4, 5, 7)
	return g.nested(func() *tree {
		g.levelsLeft = pick(g.dice, 2, 2, 3, 3, 4)
		return g.outerBlock()
	})
}

// outerBlock returns loops, with other statements between them. The blocks of those loops are outer ones too while levels are left.
func (g *generator) outerBlock() *tree {
	return g.nested(func() *tree {
		g.levelsLeft--
		if g.loops > 0 && g.chance(30) {
			g.levelsLeft = 0
		}
		body := g.betweenLoops()
		for i := 0; i == 0 || g.loopsLeft > 0 && g.chance(40); i++ {
			body = append(append(body, g.loopUnderControl()), g.betweenLoops()...)
		}
		return join(body)
	})
}

func (g *generator) loopUnderControl() *tree {
	g.fuel = pick(g.dice, 2, 3, 4, 6)
	loop := g.loopUnderControl
	return g.choose(
		form{30, func() *tree {
			g.loopsLeft--
			return g.loop(pick(g.dice, 0, 0, 1))
		}},
		form{2, g.loopWithStrayStore},
		form{6, func() *tree { return stmt("if (@) {\n@}", g.condition(1), loop()) }},
		form{2, func() *tree { return stmt("if (@) {\n@} else {\n@}", g.condition(1), loop(), loop()) }},
		form{2, func() *tree { return stmt("if (@) {\n@} else {\n@}", g.condition(1), g.assignment(), loop()) }},
		form{1, func() *tree {
			return g.nested(func() *tree {
				g.canBreak = true
				return stmt("switch (@ & 3) {\ncase 0:\n@case 1:\n@break;\ndefault:\n@}", g.integerLeaf(), g.assignment(), loop(), g.assignment())
			})
		}},
		form{4, func() *tree {
			return g.nested(func() *tree {
				label := g.name("skip")
				g.labels = append(g.labels, label)
				return stmt("{\n@@}\n"+label+":;", loop(), g.assignment())
			})
		}},
	)
}

// betweenLoops returns a few statements without loops, and leaves their locals in scope.
func (g *generator) betweenLoops() (statements []*tree) {
	levels := g.levelsLeft
	defer func() { g.levelsLeft = levels }()
	for range pick(g.dice, 0, 0, 1, 1, 2, 3) {
		g.fuel, g.levelsLeft = pick(g.dice, 1, 2, 4), 0
		statements = append(statements, g.choose(
			form{10, func() *tree { return g.statement(1) }},
			form{4, g.local},
			form{4, g.reduction},
			form{4, g.exchange},
			form{when(g.loops > 0, 4), g.jump},
			form{when(len(g.counters) > 0, 1), func() *tree {
				c := pick(g.dice, g.counters...)
				return stmt(fmt.Sprintf("assert(%s <= %d || @);", c.text, c.high), g.integerLeaf())
			}},
		))
	}
	return statements
}

// exchange swaps two variables or elements, or rotates three.
func (g *generator) exchange() *tree {
	private := g.chance(70)
	first, found := g.find(func(p place) bool { return writable(p) && p.private == private })
	if !found {
		return nil
	}
	kept, last := g.name("x"), g.element(first)
	moves := []*tree{text(first.name+" "+kept+" = @;\n", last)}
	for range g.between(1, 2) {
		p, _ := g.find(func(p place) bool { return writable(p) && p.floating == first.floating })
		next := g.element(p)
		moves, last = append(moves, stmt("@ = @;", last, next)), next
	}
	return stmt("{\n@@ = "+kept+";\n}", join(moves), last)
}

// loopWithStrayStore updates one element throughout, under a test without which that may lie far outside its array.
func (g *generator) loopWithStrayStore() *tree {
	row, p := g.vector(func(p place) bool { return writable(p) && len(p.extents) == 1 })
	if row == nil {
		return nil
	}
	g.loopsLeft--
	k, i := g.name("x"), g.name("i")
	header, c := g.countedHeader("int", i)
	body := g.inLoop(c, func() *tree {
		return stmt(fmt.Sprintf("if (%s >= 0 && %[1]s < %d && @) @[%[1]s] %[3]s @;", k, extent, pick(g.dice, "=", "+=")), g.condition(0), row, g.value(p.scalar, 1))
	})
	return stmt("{\nint "+k+" = @;\n"+header+" {\n@}\n@}", g.integer(1), body, g.assignment())
}
