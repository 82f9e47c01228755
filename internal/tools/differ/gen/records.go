// This file is structs. A kernel has at most two types: point, and body, which holds a point and an array.

package gen

import "fmt"

type record struct{ x, y, mass, samples scalar }

const samples = 4

func (g *generator) addRecords() {
	if !g.chance(25) {
		return
	}
	r := &record{g.scalarType(), g.scalarType(), g.scalarType(), g.scalarType()}
	g.record = r
	g.declare(text(fmt.Sprintf("typedef struct { %s x; %s y; } point;\n", r.x.name, r.y.name)), "point")
	g.declare(text(fmt.Sprintf("struct body { %s mass; point at; %s samples[%d]; };\n", r.mass.name, r.samples.name, samples)), "body")
	point := func() string { return fmt.Sprintf(`{"x": %s, "y": %s}`, g.datum(r.x), g.datum(r.y)) }
	body := func() string {
		return fmt.Sprintf(`{"mass": %s, "at": %s, "samples": %s}`, g.datum(r.mass), point(), g.datum(r.samples, samples))
	}
	name := g.name("r")
	switch g.IntN(4) {
	case 0:
		g.parameter(name, "point "+name, point)
		g.addPoint(place{format: name})
	case 1:
		g.parameter(name, "struct body *"+name, func() string { return g.list(1, body) })
		g.addBody(place{format: name + "->"})
	case 2:
		g.parameter(name, fmt.Sprintf("point %s[%d]", name, extent), func() string { return g.list(extent, point) })
		g.addPoint(place{format: name}.array(extent))
	default:
		g.parameter(name, fmt.Sprintf("struct body %s[%d]", name, extent), func() string { return g.list(extent, body) })
		g.addBody(place{format: name}.array(extent).field(".", scalar{}))
	}
}

func (p place) field(suffix string, t scalar) place {
	p.format, p.scalar = p.format+suffix, t
	return p
}

func (g *generator) addPoint(p place) {
	g.records = append(g.records, p)
	g.places = append(g.places, p.field(".x", g.record.x), p.field(".y", g.record.y))
}

// addBody takes a place whose format ends in . or ->.
func (g *generator) addBody(p place) {
	g.addPoint(p.field("at", scalar{}))
	g.places = append(g.places, p.field("mass", g.record.mass), p.field("samples", g.record.samples).array(samples))
}

// point returns an expression of that type.
func (g *generator) point() *tree {
	return g.choose(
		form{when(len(g.records) > 0, 4), func() *tree { return g.element(pick(g.dice, g.records...)) }},
		form{2, func() *tree {
			return text(pick(g.dice, "(point){@, @}", "(point){.x = @, .y = @}"), g.value(g.record.x, 1), g.value(g.record.y, 1))
		}},
		form{1, func() *tree { return text("(point){.y = @}", g.value(g.record.y, 1)) }},
		form{when(g.fuel > 0, 1), func() *tree {
			g.fuel -= 3
			return text("(@ ? @ : @)", g.condition(0), g.point(), g.point())
		}},
		form{when(g.calls == 0 && g.fuel > 0, 2), func() *tree {
			g.fuel--
			f := g.name("f")
			g.declare(g.callee(true, func() *tree {
				g.addPoint(place{format: "q"})
				g.regular = true
				return text("static point "+f+"(point q) {\n@return @;\n}\n", g.block(0), g.point())
			}), f)
			return text(f+"(@)", g.point())
		}},
	)
}

func (g *generator) recordAssignment() *tree {
	return stmt("@ = @;", g.element(pick(g.dice, g.records...)), g.point())
}

func (g *generator) localRecord() *tree {
	name := g.name("r")
	if g.chance(30) {
		t := stmt("struct body "+name+" = {.at = @, .samples = {[1] = @}};", g.point(), g.value(g.record.samples, 1))
		g.addBody(place{format: name + "."})
		return t
	}
	t := stmt("point "+name+" = @;", g.point())
	g.addPoint(place{format: name})
	return t
}
