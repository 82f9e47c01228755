// This file is loops. Each ends within the usual extent, whatever its body does.

package gen

import (
	"fmt"
	"strings"
)

// size returns a constant or a parameter from 0 to maxSize.
func (g *generator) size() counter {
	if len(g.sizes) > 0 && g.chance(55) {
		return pick(g.dice, g.sizes...)
	}
	n := pick(g.dice, 1, 2, 3, 4, 5, 6, 7, 8, 8)
	return counter{fmt.Sprint(n), n, n}
}

// limit returns a bound for a counter: affine, never negative, and at most the usual extent.
func (g *generator) limit() counter {
	size := g.size()
	switch n := g.IntN(20); {
	case n == 0 && g.hasWidth:
		return counter{"w", extent, extent}
	case n == 1:
		return counter{"(" + size.text + " + 1)", size.low + 1, size.high + 1}
	case n < 7+when(g.regular, 4) && len(g.counters) > 0:
		outer := g.outerCounter()
		return pick(g.dice, outer, outer, counter{"(" + outer.text + " / 2)", 0, outer.high / 2},
			counter{fmt.Sprintf("(%s < %s ? %[1]s : %[2]s)", outer.text, size.text), 0, size.high})
	}
	return size
}

// outerCounter keeps, in a nest for pragmas, to the counters of its loops. What is computed from them need not be affine.
func (g *generator) outerCounter() counter {
	for {
		if c := pick(g.dice, g.counters...); !g.regular || strings.HasPrefix(c.text, "i") {
			return c
		}
	}
}

// countedHeader returns the clauses of a loop that docs/guide/loops.md calls counted, and the values of i within it.
func (g *generator) countedHeader(t, i string) (string, counter) {
	limit, start := g.limit(), pick(g.dice, 0, 0, 0, 0, 1, 2)
	step := pick(g.dice, i+"++", i+"++", i+"++", "++"+i, i+" += 1", i+" = "+i+" + 1", i+" += 2", i+" += 3")
	header := func(first, test, step string) string {
		return fmt.Sprintf("for (%s %s = %s; %s; %s)", t, i, first, test, step)
	}
	below := counter{i, start, max(start, limit.high-1)}
	switch n := g.IntN(20); {
	case n < 2 && limit.high < extent:
		return header(fmt.Sprint(start), i+" <= "+limit.text, step), counter{i, start, max(start, limit.high)}
	case n == 2 && limit.high < extent:
		return header(limit.text, i+" > 0", i+"--"), counter{i, 1, max(1, limit.high)}
	case n == 3 && !strings.HasPrefix(t, "unsigned") && t != "size_t":
		return header("("+t+")"+limit.text+" - 1", fmt.Sprint(i, " >= ", start), pick(g.dice, i+"--", i+" -= 2")), below
	case n == 4:
		return header(limit.text, i+"-- > 0", ""), counter{i, 0, max(0, limit.high-1)}
	case n == 5:
		return header(fmt.Sprint(start), i+" + 2 <= "+limit.text, step), below
	case n == 6:
		return header(fmt.Sprint(start), limit.text+" > "+i+" && "+i+" < "+g.limit().text, step), below
	case n == 8 && t == "int" && g.hasWidth && !g.regular: // most pragmas need room at the ends of a bound's type
		return header(fmt.Sprint(start), i+" < (lowest < "+limit.text+" ? lowest : "+limit.text+")", step), below
	case n == 7 && len(g.counters) > 0:
		return header(g.outerCounter().text, i+" < "+limit.text, step), counter{i, 0, max(0, limit.high-1)}
	}
	return header(fmt.Sprint(start), i+" < "+limit.text, step), below
}

// inLoop returns what write makes inside a loop, where the counter is in scope.
func (g *generator) inLoop(c counter, write func() *tree) *tree {
	return g.nested(func() *tree {
		g.counters, g.canBreak, g.canContinue = append(g.counters, c), true, true
		g.loops++
		return write()
	})
}

func (g *generator) loop(depth int) *tree {
	i, size, t := g.name("i"), g.size(), pick(g.dice, "int", "int", "int", "int", "unsigned", "short", "unsigned char")
	if g.Wide && g.chance(15) {
		t = pick(g.dice, "long", "size_t")
	}
	body := func(c counter) *tree { return g.inLoop(c, func() *tree { return g.block(depth) }) }
	below, upTo := counter{i, 0, max(0, size.high-1)}, counter{i, 0, size.high}
	declare := "{\n" + t + " " + i + " = 0;\n"
	// after uses the counter's final value.
	after := func() *tree {
		return g.nested(func() *tree {
			g.counters = append(g.counters, counter{i, 0, size.high + 1})
			return g.assignment()
		})
	}
	return g.choose(
		form{50, func() *tree {
			header, c := g.countedHeader(t, i)
			return stmt("@"+header+" {\n@}", g.unrollPragma(), body(c))
		}},
		form{4, func() *tree {
			return stmt(declare+"for (; "+i+" != "+size.text+"; "+i+"++) {\n@}\n@}", body(below), after())
		}},
		form{4, func() *tree {
			return stmt(declare+"@while ("+i+"++ < "+size.text+") {\n@}\n@}", g.unrollPragma(), body(upTo), after())
		}},
		form{4, func() *tree {
			return stmt(declare+"do {\n@} while (++"+i+" < "+size.text+");\n@}", body(below), after())
		}},
		form{5, func() *tree {
			return stmt(declare+"@for (; "+i+" < "+size.text+" && @; "+i+"++) {\n@}\n@}", g.unrollPragma(),
				g.inLoop(below, func() *tree { return g.condition(1) }), body(below), after())
		}},
		form{2, func() *tree {
			return stmt(declare+"for (;;) {\nif ("+i+"++ >= "+size.text+") break;\n@}\n}", body(upTo))
		}},
		form{2, func() *tree {
			return stmt("for ("+t+" "+i+" = 0; "+i+" < "+size.text+"; "+i+" += 1 + (@ & 1)) {\n@}", g.integerLeaf(), body(below))
		}},
		form{3, func() *tree {
			return stmt("for ("+t+" "+i+" = 0; "+i+" < (@ & 7); "+i+"++) {\n@}", g.integerLeaf(), body(counter{i, 0, 6}))
		}},
		form{2, func() *tree {
			return stmt("for ("+t+" "+i+" = "+pick(g.dice, "1; "+i+" <= "+size.text+"; "+i+" *= 2", size.text+"; "+i+"; "+i+" >>= 1")+") {\n@}", body(upTo))
		}},
		form{12, func() *tree { return g.loopWithCursor(t, below, size, depth) }},
		form{10, func() *tree { return g.loopWithRecurrences(t, i, depth) }},
		form{when(!g.Wide, 12), func() *tree { return g.loopWithWideCounter(i, size, depth) }},
		form{5, func() *tree { return g.loopAtTypeEnd(i, size, body) }},
		form{14, func() *tree { return g.loopOverNeighbours(t, i) }},
		form{when(g.calls == 0, 3), func() *tree { return g.loopWithPromise(i, size) }},
		form{2, func() *tree { return g.stagesInPlace(i, size) }},
		form{6, func() *tree { return g.pointerLoop(size, depth) }},
	)
}

// loopWithCursor has a second counter, which may move only in some iterations.
func (g *generator) loopWithCursor(t string, i, size counter, depth int) *tree {
	return g.nested(func() *tree {
		cursor := counter{g.name("c"), 0, size.high}
		first, step := "0", pick(g.dice, "++", " += 1")
		if g.chance(25) {
			first, step = size.text, "--"
		}
		g.counters = append(g.counters, cursor)
		body := g.inLoop(i, func() *tree {
			g.counters = append(g.counters, cursor)
			move := stmt(cursor.text + step + ";")
			if g.chance(35) {
				move = stmt("if (@) {\n@@}", g.condition(1), g.assignment(), move)
			}
			return text("{\n@}\n@@", g.block(depth), move, g.statement(0))
		})
		return stmt(fmt.Sprintf("{\n%s %s = %s;\n@for (int %s = 0; %[4]s < %s; %[4]s++) {\n@}\n@}", t, cursor.text, first, i.text, size.text), g.unrollPragma(), body, g.assignment())
	})
}

// loopWithRecurrences carries a value over several iterations, and adds several terms to a sum in each.
func (g *generator) loopWithRecurrences(t, i string, depth int) *tree {
	return g.nested(func() *tree {
		kind := g.scalarType()
		older, old, sum, first := g.name("x"), g.name("x"), g.name("x"), g.value(kind, 0)
		declaration := text(fmt.Sprintf("%s %s = @, %s = @, %s = @;", kind.name, older, old, sum), first, pick(g.dice, first, first, g.value(kind, 0)), g.value(kind, 0))
		header, c := g.countedHeader(t, i)
		body := g.inLoop(c, func() *tree {
			operator := func() string { return pick(g.dice, " + ", " - ") }
			return text("@@@", stmt(sum+" = "+sum+operator()+older+operator()+"@;", g.value(kind, 1)),
				stmt(older+" = "+old+", "+old+" = @;", g.value(kind, 1)), g.statement(depth))
		})
		result, found := g.find(func(p place) bool { return writable(p) && (p.floating || !kind.floating) })
		if !found {
			return nil
		}
		return stmt("{\n@\n"+header+" {\n@}\n@ = "+sum+";\n}", declaration, body, g.element(result))
	})
}

// loopWithWideCounter counts in 64 bits, in ways that a machine of 32 can follow.
func (g *generator) loopWithWideCounter(i string, size counter, depth int) *tree {
	return g.nested(func() *tree {
		t, last := pick(g.dice, "size_t", "long"), g.name("x")
		c := counter{"(int)" + pick(g.dice, i, "("+i+" / 2)", "("+i+" >> 1)", "("+i+" % 4)", "("+i+" > 2 ? "+i+" - 1 : 0)"), 0, size.high}
		body := g.inLoop(c, func() *tree { return text("@@", stmt("if (@) "+last+" = "+i+";", g.condition(0)), g.block(depth)) })
		g.counters = append(g.counters, counter{"(int)" + last, 0, size.high})
		return stmt(fmt.Sprintf("{\n%s %s = 0;\nfor (%[1]s %[3]s = 0; %[3]s < %s; %[3]s++) {\n@}\n@}", t, last, i, size.text), body, g.assignment())
	})
}

// loopAtTypeEnd has a counter that comes close to the end of its type's range, or wraps around it.
func (g *generator) loopAtTypeEnd(i string, size counter, body func(counter) *tree) *tree {
	ends := [][2]string{{"int", "INT_MAX"}, {"unsigned", "UINT_MAX"}, {"unsigned char", "255"}, {"short", "32767"}, {"unsigned", "0x80000003"}}
	if g.Wide {
		ends = append(ends, [2]string{"long", "0x7fffffffffffffff"}, [2]string{"size_t", "0xffffffffffffffff"})
	}
	if g.chance(30) { // the test never fails, since the counter cannot reach its limit
		end := pick(g.dice, [2]string{"short", "32767"}, [2]string{"signed char", "127"}, [2]string{"unsigned char", "255"})
		offset := counter{fmt.Sprintf("(%s)(%s - %s + 1)", end[0], i, end[1]), 0, max(0, size.high-1)}
		return stmt(fmt.Sprintf("for (%s %s = %s - 1; %[2]s < %[3]s + 2; %[2]s++) {\nif (%[4]s >= %[5]s) break;\n@}", end[0], i, end[1], offset.text, size.text), body(offset))
	}
	end := pick(g.dice, ends...)
	t, first := end[0], fmt.Sprintf("(%s - %s)", end[1], size.text)
	test := i + " < " + end[1]
	if strings.HasPrefix(t, "unsigned") && g.chance(50) {
		first = "(" + end[1] + " - 2)"
		test = fmt.Sprintf("%s != (%s)(%s + %s)", i, t, first, size.text)
	}
	offset := counter{fmt.Sprintf("(%s)(%s - %s)", t, i, first), 0, max(0, size.high-1)}
	return stmt(fmt.Sprintf("@for (%s %s = %s; %s; %[2]s++) {\n@}", t, i, first, test), g.unrollPragma(), body(offset))
}

func (g *generator) unrollPragma() *tree {
	if g.chance(92) {
		return text("")
	}
	g.fuel /= 2
	return or("", fmt.Sprintf("#pragma unroll %d\n", g.between(1, 3)))
}
