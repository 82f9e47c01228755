package gen

import (
	"fmt"
	"slices"
	"strings"
)

// RoughPrefix starts the name of an array that takes results of functions such as exp, whose last bits differ between libraries.
const RoughPrefix = "rough"

// kernelBody declares some locals, runs loops, and leaves the locals where a caller sees them.
func (g *generator) kernelBody() *tree {
	var body []*tree
	locals, parts, isWhole := g.between(1, 3), pick(g.dice, 1, 1, 1, 2, 2, 3), g.chance(50)
	if isWhole {
		locals, parts = pick(g.dice, 2, 3, 3, 4, 6, 9, 14), pick(g.dice, 1, 1, 1, 2)
	}
	for range locals {
		g.fuel = 2
		body = append(body, g.local())
	}
	for i := range parts {
		g.fuel = pick(g.dice, 4, 8, 8, 12, 20)
		switch {
		case g.Packed && g.chance(80):
			body = append(body, g.packedLoop())
		case i == 0 && isWhole:
			body = append(body, g.wholeFunction())
		case i > 0 && g.chance(40):
			body = append(body, g.statement(3))
		case g.chance(35):
			body = append(body, g.nest())
		case g.chance(15):
			body = append(body, g.withPointer(2, func() *tree { return g.loop(2) }))
		case g.chance(8):
			body = append(body, g.allocation())
		case g.chance(20):
			body = append(body, g.inMemory())
		case g.chance(10):
			body = append(body, g.choose(form{20, g.call}, form{1, g.assignment}))
		default:
			body = append(body, g.loop(2))
		}
	}
	for _, p := range g.places {
		if len(p.extents) == 0 && !p.readOnly && g.chance(85) {
			name := g.name("out")
			g.parameter(name, p.name+" *"+name, func() string { return "[0]" })
			body = append(body, stmt("*"+name+" = "+p.format+";"))
		}
	}
	return text("@@", join(body), g.leave())
}

func (g *generator) leave() *tree {
	if g.returns == nil {
		return text("return;\n")
	}
	return text("return @;\n", g.value(*g.returns, 1))
}

func (g *generator) block(depth int) *tree {
	if g.levelsLeft > 0 {
		return g.outerBlock()
	}
	return g.nested(func() *tree {
		body := make([]*tree, pick(g.dice, 1, 1, 2, 2, 3))
		for i := range body {
			if i+1 < len(body) && g.chance(25) {
				body[i] = g.local()
			} else {
				body[i] = g.statement(depth)
			}
		}
		return join(body)
	})
}

func (g *generator) statement(depth int) *tree {
	g.fuel--
	if g.fuel < -1 {
		return g.assignment()
	}
	compound, free := depth > 0, !g.regular
	return g.choose(
		form{50, g.assignment},
		form{10, g.reduction},
		form{when(free, 6), g.sideEffect},
		form{when(compound, 10), func() *tree { return stmt("if (@) {\n@}", g.condition(1), g.block(depth-1)) }},
		form{when(compound, 6), func() *tree {
			return stmt("if (@) {\n@} else {\n@}", g.condition(1), g.block(depth-1), g.block(depth-1))
		}},
		form{when(compound, 6), func() *tree { return g.guarded(depth - 1) }},
		form{when(compound && free && g.loops < 3, 8), func() *tree { return g.loop(depth - 1) }},
		form{when(compound && free, 4), func() *tree { return g.switchStatement(depth - 1) }},
		form{when(compound && free, 2), func() *tree { return g.labelled(depth - 1) }},
		form{when(compound && free, 5), func() *tree { return g.withPointer(depth, func() *tree { return g.block(depth - 1) }) }},
		form{when(compound && free, 4), func() *tree { return g.unstructured(depth - 1) }},
		form{when(free, 2), g.bitFields},
		form{when(free, 2), g.byteStore},
		form{when(free, 8), g.jump},
		form{when(free, 4), g.call},
		form{when(free, 3), g.libraryCall},
		form{when(len(g.records) > 0, 8), g.recordAssignment},
		form{when(g.Float && g.calls == 0, 2), g.roughCall},
	)
}

// guarded has a block whose subscripts are in bounds only because of its test.
func (g *generator) guarded(depth int) *tree {
	return g.nested(func() *tree {
		if v, found := g.find(func(p place) bool { return p.private && !p.floating && p.bits > 1 }); found && g.chance(35) {
			g.hide(v)
			g.counters = append(g.counters, counter{v.format, 0, 4})
			return stmt("if ("+v.format+" >= 0 && "+v.format+" <= 4) {\n@}", g.block(depth))
		}
		if len(g.counters) == 0 {
			return nil
		}
		c := pick(g.dice, g.counters...)
		at := g.between(c.low, c.high)
		below, above := counter{c.text, c.low, at}, counter{fmt.Sprintf("(%s - %d)", c.text, at+1), 0, max(c.high-at-1, 0)}
		arm := func(c counter) *tree {
			return g.nested(func() *tree {
				g.counters = append(g.counters, c)
				return g.block(depth)
			})
		}
		return stmt(fmt.Sprintf("if (%s > %d) {\n@} else {\n@}", c.text, at), arm(above), or("", "@", arm(below)))
	})
}

func (g *generator) local() *tree {
	p := place{scalar: g.orWide(g.scalarType()), format: g.name("x")}
	declarator := p.name + " " + p.format
	return g.choose(
		form{20, func() *tree {
			t := stmt(declarator+" = @;", g.value(p.scalar, 2))
			p.private = true
			g.places = append(g.places, p)
			return t
		}},
		form{when(len(g.counters) > 0, 6), func() *tree {
			c := g.affine()
			g.counters = append(g.counters, counter{p.format, c.low, c.high})
			return stmt([]string{"int ", "unsigned ", "short "}[g.IntN(1+when(!g.regular, 2))] + p.format + " = " + c.text + ";")
		}},
		form{when(!g.pure && !g.regular && !g.expanded, 1), func() *tree {
			g.places = append(g.places, p)
			return stmt("static " + declarator + " = " + g.literal(p.scalar) + ";")
		}},
		form{when(!g.regular, 2), func() *tree {
			g.places = append(g.places, p.array(extent))
			return stmt(declarator + "[] = " + g.initialiser(p.scalar) + ";")
		}},
		form{when(!g.regular, 1), func() *tree {
			length := text(fmt.Sprintf("%s + %d", g.size().text, extent))
			if g.chance(30) {
				length = text(fmt.Sprintf("(@ & 3) + %d", extent), g.integer(1))
			}
			g.places = append(g.places, p.array(extent))
			return stmt(fmt.Sprintf("%s[@];\nmemset(%s, 0, %d * sizeof *%[2]s);", declarator, p.format, extent), length)
		}},
		form{when(g.record != nil, 4), g.localRecord},
		form{when(!g.regular, 1), g.localUnion},
	)
}

func (g *generator) assignment() *tree {
	p, found := g.find(writable)
	if !found {
		return stmt(";")
	}
	target := g.element(p)
	return g.choose(
		form{20, func() *tree { return stmt("@ = @;", target, g.value(p.scalar, 3)) }},
		form{8, func() *tree { return stmt("@ "+pick(g.dice, "+", "+", "-", "*")+"= @;", target, g.value(p.scalar, 2)) }},
		form{2, func() *tree { return stmt(pick(g.dice, "@++;", "@--;", "++@;", "--@;"), target) }},
		form{when(p.floating, 1), func() *tree { return stmt("@ /= @;", target, g.floating(1)) }},
		form{when(!p.floating, 4), func() *tree { return stmt("@ "+pick(g.dice, "&", "|", "^", "^")+"= @;", target, g.integer(2)) }},
		form{when(!p.floating, 1), func() *tree { return stmt("@ "+pick(g.dice, "<<", ">>")+"= @;", target, g.shiftCount(32, 2)) }},
		form{when(!p.floating, 1), func() *tree { return stmt("@ "+pick(g.dice, "/", "%")+"= @;", target, g.divisor(2)) }},
		form{when(p.private && !p.floating && g.Float, 1), func() *tree { return stmt("@ &= 63, @ *= 1.75f;", target, target) }},
	)
}

// reduction writes the forms that passes look for: sums, minima, and values that move along a chain of variables.
func (g *generator) reduction() *tree {
	p, found := g.find(func(p place) bool { return writable(p) && (p.private || g.chance(20)) })
	if !found {
		return nil
	}
	target, x := g.element(p), g.value(p.scalar, 1)
	operator := func() string { return pick(g.dice, " +", " +", " -", " -", " *") }
	switch other, found := g.find(func(q place) bool { return q.private && q.floating == p.floating }); {
	case found && g.chance(35):
		return stmt("@ = "+other.format+", "+other.format+" = @;", target, g.value(other.scalar, 1))
	case g.chance(25):
		return stmt("if (@ "+pick(g.dice, "<", ">", "<=", ">=")+" @) @ = @;", x, target, target, x)
	case g.chance(10):
		return stmt("@ = @ "+pick(g.dice, "<", ">", "<=", ">=")+" @ ? @ : @;", target, target, x, target, x)
	case g.chance(30):
		return stmt("if (@) @"+operator()+"= @;", g.condition(0), target, x)
	case g.chance(20):
		return stmt("if (@) @"+operator()+"= @;\nelse @"+operator()+"= @;", g.condition(0), target, x, target, g.value(p.scalar, 0))
	}
	return stmt("@ = @"+operator()+" @"+operator()+" @;", target, target, x, g.value(p.scalar, 0))
}

// sideEffect changes a variable within an expression that has no other use of it.
func (g *generator) sideEffect() *tree {
	v, found := g.find(func(p place) bool { return p.private && !p.floating })
	if !found {
		return nil
	}
	return g.nested(func() *tree {
		g.hide(v)
		change := text("(" + strings.Replace(pick(g.dice, "@++", "++@", "@--", "--@"), "@", v.format, 1) + ")")
		if g.chance(40) {
			change = text("("+v.format+pick(g.dice, " = ", " += ", " ^= ")+"@)", g.integer(1))
		}
		p, found := g.find(writable)
		switch row, _ := g.vector(writable); {
		case !found || g.chance(20):
			return stmt("@ "+pick(g.dice, "&&", "||")+" @;", g.condition(1), change)
		case row != nil && g.chance(40):
			return stmt("@[@ & 7] "+pick(g.dice, "=", "+=")+" @;", row, change, g.integer(1))
		case g.chance(30):
			return stmt("@ = @ ? @ : @;", g.element(p), g.condition(1), change, g.integer(1))
		}
		return stmt("@ = @ "+pick(g.dice, "+", "^", "<", "&&")+" @;", g.element(p), g.integer(1), change)
	})
}

func (g *generator) switchStatement(depth int) *tree {
	labels := []string{"case 0:", "case 1: case 6:", "case 2 ... 4:", "case -1:", "default:"}
	g.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	return g.nested(func() *tree {
		g.canBreak = true
		var arms []*tree
		for _, label := range labels[:g.between(1, 3)] {
			arms = append(arms, or("", label+" {\n@}\n"+pick(g.dice, "break;\n", "break;\n", ""), g.block(depth)))
		}
		return stmt("switch ("+pick(g.dice, "@", "@ & 7", "@ & 3")+") {\n@}", g.integer(1), join(arms))
	})
}

func (g *generator) labelled(depth int) *tree {
	label := g.name("skip")
	return g.nested(func() *tree {
		g.labels = append(g.labels, label)
		return stmt("{\n@@}\n"+label+":;", stmt("if (@) goto "+label+";", g.condition(1)), g.block(depth+1))
	})
}

func (g *generator) jump() *tree {
	jumps := []*tree{g.leave()}
	for _, label := range g.labels {
		jumps = append(jumps, slices.Repeat([]*tree{text("goto " + label + ";\n")}, 4)...)
	}
	jumps = append(jumps, slices.Repeat([]*tree{text("break;\n")}, when(g.canBreak, 3))...)
	jumps = append(jumps, slices.Repeat([]*tree{text("continue;\n")}, when(g.canContinue, 3))...)
	if g.chance(30) {
		return stmt("if (@) {\n@@}", g.condition(1), g.assignment(), pick(g.dice, jumps...))
	}
	return stmt("if (@) @", g.condition(1), pick(g.dice, jumps...))
}

func (g *generator) libraryCall() *tree {
	to, p := g.vector(writable)
	if to == nil || g.chance(25) {
		x := g.integerLeaf()
		return stmt(pick(g.dice, "assert(@ == @);", "if (@ != @) exit(1);", `fprintf(stderr, "%d%d", (int)@, (int)@);`), x, x)
	}
	from, q := g.vector(func(q place) bool { return q.scalar == p.scalar })
	bytes := g.size().text + " * sizeof(" + p.name + ")"
	switch {
	case g.chance(30):
		return stmt(fmt.Sprintf("memset(@ + @, %d, %s);", when(p.bits > 1 && !p.floating, pick(g.dice, 0, 1, 0x80, -1)), bytes), to, g.subscript(4))
	case p.format != q.format && p.isParameter() && q.isParameter():
		return stmt("memcpy(@, @ + @, "+bytes+");", to, from, g.subscript(4))
	}
	return stmt("memmove(@ + @, @ + @, "+bytes+");", to, g.subscript(4), from, g.subscript(4))
}

// roughCall stores a result where nothing reads it, so that its last bits reach no other.
func (g *generator) roughCall() *tree {
	t, name := g.floatType(), g.name(RoughPrefix)
	unary, binary := roughUnary, roughBinary
	if !g.Wide { // the others work in double
		unary, binary = unary[:slices.Index(unary, "log2")], binary[:slices.Index(binary, "hypot")]
	}
	g.parameter(name, fmt.Sprintf("%s %s[%d]", t.name, name, extent), func() string { return g.datum(t, extent) })
	if g.chance(20) {
		return stmt(name+"[@] = "+pick(g.dice, binary...)+t.suffix()+"(@, @);", g.subscript(extent), g.floating(1), g.floating(0))
	}
	return stmt(name+"[@] = "+pick(g.dice, unary...)+t.suffix()+"(@);", g.subscript(extent), g.floating(1))
}
