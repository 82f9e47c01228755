// This file is functions. One that an expression calls changes nothing outside it, so the order of evaluation cannot matter.

package gen

import "fmt"

// callee returns what write makes in a new function's scope.
func (g *generator) callee(pure bool, write func() *tree) *tree {
	return g.nested(func() *tree {
		g.scope = scope{calls: g.calls + 1, pure: pure || g.pure}
		for _, p := range g.globals {
			p.readOnly = p.readOnly || g.pure
			g.places = append(g.places, p)
		}
		return write()
	})
}

func (g *generator) scalarParameter(t scalar) string {
	name := g.name("v")
	g.places = append(g.places, place{scalar: t, format: name, private: true})
	return name
}

func expression(t scalar, s string, parts ...*tree) *tree {
	if t.floating {
		return floatExpr(s, parts...)
	}
	return intExpr(s, parts...)
}

func (g *generator) pureCall(result scalar, depth int) *tree {
	if g.calls > 1 {
		return nil
	}
	if !g.regular && g.calls == 0 && g.chance(35) {
		return g.recursion(result)
	}
	f, a, b := g.name("f"), g.scalarType(), g.scalarType()
	d, regular := declaration{names: []string{f}}, g.regular
	d.text = g.callee(true, func() *tree {
		g.returns, g.regular = &result, regular
		globals, record, calls := g.globals, g.record, g.calls
		defer func() { g.globals, g.record, g.calls = globals, record, calls }()
		x, y := g.name("v"), g.name("v")
		header := fmt.Sprintf("%s %s(%s %s, %s %s)", result.name, f, a.name, x, b.name, y)
		switch g.IntN(8) {
		case 0: // the second file has no globals, structs or other functions
			d.prototype, g.places, g.globals, g.record, g.calls = header, nil, nil, nil, 2
		case 1: // an old-style definition takes promoted arguments
			a, b = intType, intType
			header = fmt.Sprintf("static %s %s(%s, %s) int %[3]s, %[4]s;", result.name, f, x, y)
		default:
			header = pick(g.dice, "static ", "static inline ", "") + header
		}
		g.places = append(g.places, place{scalar: a, format: x, private: true}, place{scalar: b, format: y, private: true})
		return text(header+" {\n@@}\n", g.block(1), g.leave())
	})
	g.declarations = append(g.declarations, d)
	return expression(result, f+"(("+a.name+")@, ("+b.name+")@)", g.value(a, depth-1), g.value(b, depth-1))
}

// recursion writes each form that docs/guide/kernels.md lists. The parameter d counts down to the base case.
func (g *generator) recursion(t scalar) *tree {
	row, p := g.vector(func(p place) bool { return !p.roams })
	if row == nil {
		return nil
	}
	f, other := g.name("f"), g.name("f")
	g.declare(g.callee(true, func() *tree {
		g.returns, g.counters, g.fuel, g.calls = &t, []counter{{"d", 0, 7}}, 4, 2
		v := g.scalarParameter(t)
		g.places = append(g.places, place{scalar: p.scalar, format: "u", readOnly: true}.array(4))
		header := func(name string) string {
			return fmt.Sprintf("static %s %s(int d, %[1]s %[3]s, const %s *u)", t.name, name, v, p.name)
		}
		x := func() *tree { return g.value(t, 1) }
		call := func(name string) *tree { return text(name+"(d - 1, @, "+pick(g.dice, "u", "u + 1")+")", x()) }
		operator := pick(g.dice, "+", "-", "*")
		if !t.floating {
			x = func() *tree { return g.integer(1) }
			operator = pick(g.dice, "+", "+", "-", "*", "&", "|", "^", "&&", "||")
		}
		base := func() *tree { return text("if (d <= 0) @", g.leave()) }
		whole := func(rest *tree) *tree { return text(header(f)+" {\n@@}\n", base(), rest) }
		return g.choose(
			form{2, func() *tree { return whole(text("return @;\n", call(f))) }},
			form{2, func() *tree { return whole(text("return @ "+operator+" @;\n", x(), call(f))) }},
			form{2, func() *tree { return whole(text("return @ * @ "+operator+" @;\n", call(f), x(), x())) }},
			form{1, func() *tree {
				y := x()
				return whole(text(t.name+" r = @;\nreturn r "+pick(g.dice, "<", ">")+" @ ? r : @;\n", call(f), y, y))
			}},
			form{1, func() *tree {
				return whole(text("if (@) return @ + @;\nreturn @ "+operator+" @;\n", g.condition(0), x(), call(f), call(f), x()))
			}},
			form{1, func() *tree { return whole(text("return @ "+operator+" "+f+"(d / 4, @, u);\n", call(f), x())) }},
			form{1, func() *tree {
				return whole(text(t.name+" kept[2] = {@, @};\n"+v+" = @;\n@return kept[d & 1] + "+v+";\n", x(), x(), call(f), g.block(0)))
			}},
			form{1, func() *tree {
				return text(header(other)+";\n@"+header(other)+" {\n@return @;\n}\n", whole(text("return @ "+operator+" @;\n", x(), call(other))), base(), call(f))
			}},
		)
	}), f)
	return expression(t, f+"(@ & 7, @, @)", g.integerLeaf(), g.value(t, 0), row)
}

// call passes two rows, which may be the same, to a function that writes them and the globals.
func (g *generator) call() *tree {
	first, p := g.vector(writable)
	if first == nil || g.calls > 0 {
		return nil
	}
	second, q := g.vector(anyPlace)
	target, hasResult := g.find(func(p place) bool { return p.private })
	f, t, size := g.name("f"), g.scalarType(), g.size()
	result, assign := "void", ""
	hasResult = hasResult && g.chance(70)
	if hasResult {
		result, assign = target.name, target.format+" = "
	}
	g.declare(g.callee(false, func() *tree {
		g.sizes, g.expanded = []counter{{"k", 0, maxSize}}, p.roams || q.roams
		header := fmt.Sprintf("static %s %s(%s, %s, %s %s, int k)", result, f, g.pointer(p, "to", extent), g.pointer(q, "from", extent), t.name, g.scalarParameter(t))
		if hasResult {
			g.returns = &target.scalar
		}
		if g.expanded || g.chance(45) {
			return text(header+" {\n@@}\n", g.block(2), g.leave())
		}
		rows := "to, from"
		if alike(p)(q) && g.chance(50) {
			rows = "from, to"
		}
		g.counters, g.calls = g.sizes, 2
		again := func(k string) *tree { return stmt(f+"("+rows+", @, "+k+");", g.value(t, 1)) }
		if hasResult && target.floating == p.floating && g.chance(60) {
			store := text("to[" + pick(g.dice, "0", "k") + "] = r;\n")
			return text(header+" {\nif (k < 1) @"+result+" r = "+f+"("+rows+", @, k - 1);\n@return r;\n}\n", g.leave(), g.value(t, 1), store)
		}
		if g.chance(40) {
			return text(header+" {\nif (k < 2) @@@@@}\n", g.leave(), again("k / 2"), g.block(1), again("k - k / 2"), g.leave())
		}
		return text(header+" {\nif (k < 1) @{\n@}\n@@@}\n", g.leave(), g.block(1), again("k - 1"), g.block(0), g.leave())
	}), f)
	return stmt(assign+f+"(@, @, @, @);", first, second, g.value(t, 1), pick(g.dice, text(size.text), text("@ & 3", g.integerLeaf())))
}
