// This file is loops over bytes and halfwords that a machine with packed words can take four or two at a time, or nearly can.

package gen

import (
	"fmt"
	"slices"
)

// packedExtent is that of their arrays. It holds the last row, the longest loop and the largest offset.
const packedExtent = 96

var laneTypes = [][]scalar{
	{{name: "int8_t", bits: 8, signed: true}, {name: "char", bits: 8, signed: true}, {name: "unsigned char", bits: 8}},
	{{name: "short", bits: 16, signed: true}, {name: "short", bits: 16, signed: true}, {name: "unsigned short", bits: 16}},
}

// packedLoop returns a loop, perhaps unrolled by hand or inside another, that sums products or moves elements.
func (g *generator) packedLoop() *tree {
	result, found := g.find(func(p place) bool { return writable(p) && !p.floating })
	if !found {
		return g.assignment()
	}
	arrays, types := []string{g.name("a"), g.name("a"), g.name("a")}, pick(g.dice, laneTypes...)
	for _, name := range arrays {
		t := pick(g.dice, types...)
		g.parameter(name, fmt.Sprintf("%s %s[%d]", t.name, name, packedExtent), func() string { return g.datum(t, packedExtent) })
	}
	given := func(values ...int) string {
		name := g.name("s")
		g.parameter(name, "int "+name, func() string { return fmt.Sprint(pick(g.dice, values...)) })
		return name
	}
	i, row, sum, step := g.name("i"), g.name("i"), g.name("x"), pick(g.dice, 1, 1, 1, 2, 4)
	length := pick(g.dice, "8", "16", "32", "39", given(0, 3, 4, 9, 16, 23, 40), given(7, 12, 18, 33))
	element := func() string { // with a verb for its lane
		start := pick(g.dice, "0", "0", "0", "0", "4", "1", row+" * 16", row+" * 16", row+" * 6", given(0, 0, 4, 8, 2, 5))
		return fmt.Sprintf("%s[%s + %s + %%[1]d]", pick(g.dice, arrays...), start, pick(g.dice, i, i, i, i, i, i, "0", "(40 - "+i+")"))
	}
	factor := func() string {
		return pick(g.dice, element(), element(), element(), "("+element()+" + "+pick(g.dice, "128", "-3", given(-128, 77, 1<<30))+")")
	}
	var body []*tree
	for range pick(g.dice, 1, 1, 2) {
		lane := pick(g.dice,
			sum+pick(g.dice, " += ", " += ", " -= ")+factor()+" * "+factor(), sum+" += "+factor()+" * "+factor(),
			sum+" += "+factor()+pick(g.dice, "", " * (%[1]d - 2)", " * 300", " * "+given(-9, 70000)),
			element()+pick(g.dice, " = ", " = ", " ^= ", " &= ")+pick(g.dice, element(), element(), "%[1]d + 90", given(-2, 300), element()+" | "+element()))
		for k := range step {
			body = append(body, stmt(fmt.Sprintf(lane+";", k)))
		}
	}
	if g.chance(15) {
		body = slices.Insert(body, g.IntN(len(body)+1), g.assignment())
	}
	header := fmt.Sprintf("for (%s %s = 0; %[2]s < %s; %[2]s += %[4]d)", pick(g.dice, "int", "int", "unsigned"), i, length, step)
	pragma := pick(g.dice, "", "", "", "", "#pragma unroll 2\n", "#pragma unroll 8\n")
	return stmt(fmt.Sprintf("for (int %s = 0; %[1]s < %d; %[1]s++) {\n%[3]s %[4]s = %[1]s;\n@%[5]s {\n@}\n@ ^= %[4]s;\n}",
		row, pick(g.dice, 1, 3), pick(g.dice, "int", "int", "int", "unsigned", "short"), sum, header), or("", pragma), join(body), g.element(result))
}

// dotProducts returns those that a unit with three operands gets.
func (w *machineWriter) dotProducts() []string {
	if !w.Packed {
		return nil
	}
	return pick(w.dice, []string{"dot4", "dot2"}, []string{"dot4", "dot2"}, []string{"dot4", "dot2"}, []string{"dot4"}, []string{"dot2"})
}

// accesses returns the operations of a memory port in the general form.
func (w *machineWriter) accesses() []string {
	if !w.Packed {
		return []string{"memory"}
	}
	return []string{"memory", "pload", "pstore"}[:pick(w.dice, 3, 3, 2)]
}
