// This file is loops whose iterations only just miss, or only just meet, each other's elements.

package gen

import (
	"fmt"
	"strings"
)

// loopOverNeighbours reads and writes one row at nearby places, under tests and subscripts with remainders and quotients.
func (g *generator) loopOverNeighbours(t, i string) *tree {
	row, p := g.vector(writable)
	if row == nil {
		return nil
	}
	shift := g.size().text // from 0 to maxSize
	if len(g.counters) > 0 && g.chance(50) {
		shift = "(" + g.outerCounter().text + " & 7)"
	}
	residue := func() string {
		dividend := pick(g.dice, i, i+" + "+shift, i+" - "+shift, i+" ^ "+shift, i+" + 1", shift, shift+" + 1")
		forms := []string{"& 1", "& 1", "& 3"}
		if g.Division {
			forms = append(forms, "% 2", "% 2", "% 3")
		}
		return "((" + dividend + ") " + pick(g.dice, forms...) + ")"
	}
	isRegular := g.chance(65)
	element := func() *tree {
		subscript := fmt.Sprint(i, " + ", g.IntN(extent-maxSize))
		if !isRegular && g.chance(70) {
			subscript = pick(g.dice, fmt.Sprint("(int)", residue(), " + ", g.between(2, 8)), fmt.Sprint("(", i, " >> 1) + ", g.IntN(8)),
				fmt.Sprintf("((%s + %d) & 1) * 6 + (%s >> 1) + %d", shift, g.IntN(2), i, g.IntN(2)), fmt.Sprintf("(%s & 7) ^ %d", shift, g.IntN(3)))
		}
		return text("@["+subscript+"]", row)
	}
	header, c := g.countedHeader(t, i)
	if c.high > maxSize {
		return nil
	}
	return stmt("@"+header+" {\n@}", g.unrollPragma(), g.inLoop(c, func() *tree {
		var updates []*tree
		for range pick(g.dice, 1, 1, 2) {
			update := stmt("@ = @ + @ * 3 + @;", element(), element(), element(), g.value(p.scalar, 0))
			test := text(residue() + pick(g.dice, "", " == 0", " == 1", " != 1", " == "+residue(), " != "+residue()))
			updates = append(updates, pick(g.dice, update, stmt("if (@) @", test, update), stmt("if (@) @", g.condition(0), update)))
		}
		return join(updates)
	}))
}

// loopWithPromise keeps its promise on any data: it has an array of its own, which no input can make overlap with another that it touches.
func (g *generator) loopWithPromise(i string, size counter) *tree {
	p := g.arrayParameter(g.scalarType(), 1, false)
	element := func(subscript string) *tree { return text(p.format, text(subscript)) }
	own, ahead := element(fmt.Sprintf("(%s * 5 + %s) & 7", i, g.size().text)), element(i+" + ("+g.size().text+" & 3)")
	body := pick(g.dice,
		stmt("@ = @ * 3 + "+i+";", own, own),
		stmt("if (@ > 0) @ -= 1;\nelse @ += 2;", own, own, own),
		stmt("@ = @ * 3 + 1;", element(i), ahead))
	above, inside := "#pragma GCC ivdep\n", ""
	if g.chance(60) {
		above, inside = pick(g.dice, "", "#pragma omp simd safelen(3)\n"), "#pragma HLS DEPENDENCE inter "+pick(g.dice, "false", "RAW false", "distance=2 true")+"\n"
	}
	if g.chance(30) && inside != "" {
		above += "#pragma unroll 2\n"
	}
	return stmt(fmt.Sprintf("@for (int %s = 0; %[1]s < %s; %[1]s++) {\n@@}", i, size.text), or("", above), or("", inside), body)
}

// stagesInPlace has a pointer that is the input in the first pass, and the output in the others.
func (g *generator) stagesInPlace(i string, size counter) *tree {
	out, p := g.vector(writable)
	in, _ := g.vector(alike(p))
	if out == nil || in == nil {
		return nil
	}
	source := fmt.Sprintf("{\nconst %s *$_in = @, *$ = $_in + %d;\n%[1]s *$_out = @;\nfor (int $_stage = 0; $_stage < 3; $_stage++) {\n"+
		"for (int %[3]s = 0; %[3]s < %[4]s; %[3]s++) $_out[%[3]s + %[5]d] = *$++ * 3 + 1;\n$ = $_out + %[6]d;\n}\n}", p.name, g.IntN(2), i, size.text, g.IntN(2), g.IntN(2))
	return stmt(strings.ReplaceAll(source, "$", g.name("p")), in, out)
}
