package gen

import "fmt"

// pointer brings into scope the elements that a new pointer reaches, and returns the start of its declaration.
func (g *generator) pointer(to place, name string, length int) string {
	p := place{scalar: to.scalar, format: "(*" + name + ")", readOnly: to.readOnly, roams: to.roams}
	if length > 1 {
		p.format, p.extents = pick(g.dice, name+"[@]", "(*("+name+" + @))"), []int{length}
	}
	g.places = append(g.places, p, p)
	return to.qualified() + " *" + name
}

func alike(p place) func(place) bool {
	return func(q place) bool { return q.scalar == p.scalar && q.readOnly == p.readOnly }
}

func anyPlace(place) bool { return true }

// withPointer declares a pointer for the code that write gives.
func (g *generator) withPointer(depth int, write func() *tree) *tree {
	return g.nested(func() *tree {
		name := g.name("p")
		row, p := g.vector(anyPlace)
		other, _ := g.vector(alike(p))
		hasRow := row != nil
		return g.choose(
			form{when(hasRow, 4), func() *tree {
				start := text(pick(g.dice, "&@[@]", "@ + @"), row, g.subscript(extent-maxSize))
				return stmt("{\n"+g.pointer(p, name, maxSize)+" = @;\n@}", start, write())
			}},
			form{when(hasRow, 3), func() *tree {
				choice := text("@ ? @ : @ + 2", g.condition(1), row, other)
				return stmt("{\n"+g.pointer(p, name, maxSize)+" = @;\n@}", choice, write())
			}},
			form{when(hasRow, 2), func() *tree {
				choice := text("@ ? @ : NULL", g.condition(1), row)
				p.roams = true
				return stmt("{\n"+g.pointer(p, name, extent)+" = @;\nif ("+name+pick(g.dice, "", " != NULL")+") {\n@}\n}", choice, write())
			}},
			form{when(hasRow && g.calls == 0, 2), func() *tree {
				f, t := g.name("f"), p.qualified()
				g.declare(text(fmt.Sprintf("static %s *%s(%[1]s *a, %[1]s *b, int c) {\nif (c & 1) return a + 1;\nreturn b;\n}\n", t, f)), f)
				choice := text(f+"(@, @, @)", row, other, g.integer(1))
				return stmt("{\n"+g.pointer(p, name, maxSize)+" = @;\n@}", choice, write())
			}},
			form{when(hasRow && g.loops < 2, 3), func() *tree { return g.swappingLoop(p, row, other, depth) }},
			form{3, func() *tree { // one element, field or variable
				p, found := g.find(anyPlace)
				if !found {
					return write()
				}
				element := g.element(p)
				g.share(p)
				return stmt("{\n"+g.pointer(p, name, 1)+" = &@;\n@}", element, write())
			}},
			form{2, func() *tree {
				p, found := g.find(func(p place) bool { return p.isParameter() && len(p.extents) == 2 && p.isVector() })
				if !found {
					return nil
				}
				start := g.subscript(2)
				g.places = append(g.places, place{scalar: p.scalar, format: name, readOnly: p.readOnly}.array(extent-1, extent))
				return stmt(fmt.Sprintf("{\n%s (*%s)%s = %s + @;\n@}", p.qualified(), name, p.dimension, p.format[:len(p.format)-len("[@][@]")]), start, write())
			}},
		)
	})
}

// share notes that a pointer to p is in scope.
func (g *generator) share(p place) {
	for i := range g.places {
		if g.places[i].format == p.format {
			g.places[i].private = false
		}
	}
}

// swappingLoop has two pointers that trade arrays in each iteration.
func (g *generator) swappingLoop(p place, first, second *tree, depth int) *tree {
	a, b, i, size, t := g.name("p"), g.name("p"), g.name("i"), g.size(), p.qualified()
	swap := fmt.Sprintf("%s *t = %s;\n%[2]s = %s;\n%[3]s = t;", t, a, b)
	if g.calls == 0 && g.chance(40) {
		f := g.name("f")
		g.declare(text(fmt.Sprintf("static void %s(%s **a, %[2]s **b) {\n%[2]s *t = *a;\n*a = *b;\n*b = t;\n}\n", f, t)), f)
		swap = fmt.Sprintf("%s(&%s, &%s);", f, a, b)
	}
	p.roams = true
	declarations := g.pointer(p, a, extent) + " = @;\n" + g.pointer(p, b, extent) + " = @;\n"
	return stmt(fmt.Sprintf("{\n%sfor (int %s = 0; %[2]s < %s; %[2]s++) {\n@@}\n}", declarations, i, size.text), first, second,
		g.inLoop(counter{i, 0, size.high - 1}, func() *tree { return g.block(max(depth-1, 0)) }), stmt(swap))
}

// pointerLoop walks a pointer along a row.
func (g *generator) pointerLoop(size counter, depth int) *tree {
	row, p := g.vector(anyPlace)
	if row == nil {
		return nil
	}
	return g.nested(func() *tree {
		walker, start := g.name("p"), g.name("p")
		end := start + " + " + size.text
		header := pick(g.dice,
			fmt.Sprintf("%s; %s < %s; %[2]s++", start, walker, end),
			fmt.Sprintf("%s; %s != %s; ++%[2]s", start, walker, end),
			fmt.Sprintf("%s; %s - %[1]s < %[3]s; %[2]s += 2", start, walker, size.text),
			fmt.Sprintf("%s; %s > %s; %[2]s--", end, walker, start))
		declaration := g.pointer(p, walker, pick(g.dice, 1, 1, 3))
		return stmt(fmt.Sprintf("{\n%s *%s = @;\nfor (%s = %s) {\n@}\n}", p.qualified(), start, declaration, header), row,
			g.inLoop(counter{fmt.Sprintf("(int)(%s - %s)", walker, start), 0, size.high}, func() *tree { return g.block(depth) }))
	})
}

// allocation runs two loops over an array from the heap.
func (g *generator) allocation() *tree {
	return g.nested(func() *tree {
		t, name := g.scalarType(), g.name("p")
		length := pick(g.dice, "12", "w", "(n + 12)")
		memory := pick(g.dice, "calloc("+length+", sizeof *"+name+")", "malloc("+length+" * sizeof("+t.name+"));\nmemset("+name+", 0, 12 * sizeof *"+name+")")
		return stmt("{\n"+g.pointer(place{scalar: t}, name, extent)+" = "+memory+";\n@@free("+name+");\n}", g.loop(1), g.loop(1))
	})
}
