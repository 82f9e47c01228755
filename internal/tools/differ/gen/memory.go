// This file is pointers in memory: in the kernel's data, and in structs, tables, lists and arenas that the kernel builds.

package gen

import (
	"fmt"
	"strings"
)

const tableRows = 4

// addLinkedData may add a parameter whose data holds pointers.
func (g *generator) addLinkedData() {
	if !g.chance(20) {
		return
	}
	t, u, name := g.scalarType(), g.scalarType(), g.name("h")
	reach := func(format string, t scalar, extents ...int) {
		g.places = append(g.places, place{scalar: t, format: name + format, roams: true}.array(extents...))
	}
	buffers := func() string {
		return fmt.Sprintf(`{"gain": %s, "in": %s, "out": %s, "last": %s}`, g.datum(u), g.datum(t, extent), g.datum(t, extent), g.datum(u))
	}
	g.declare(text(fmt.Sprintf("struct buffers { %s gain; %s *in; void *unused; %[2]s *out; %[1]s last; };\n", u.name, t.name)), "buffers")
	reachBuffers := func(format string, extents ...int) {
		for _, field := range []string{"in", "out", "gain", "last"} {
			p := place{scalar: u, format: name + format + field, extents: extents, roams: true}
			if field == "in" || field == "out" {
				p = p.field("", t).array(extent)
			}
			g.places = append(g.places, p)
		}
	}
	switch g.IntN(6) {
	case 0, 1:
		g.parameter(name, "struct buffers *"+name, buffers)
		reachBuffers("->")
	case 2:
		g.parameter(name, "struct buffers "+name, buffers)
		reachBuffers(".")
	case 3:
		g.parameter(name, fmt.Sprintf("struct buffers %s[%d]", name, tableRows), func() string { return g.list(tableRows, buffers) })
		reachBuffers("[@].", tableRows)
	case 4:
		g.declare(text(fmt.Sprintf("struct outer { %s *own; struct buffers *inner; };\n", u.name)), "outer")
		g.parameter(name, "struct outer *"+name, func() string { return fmt.Sprintf(`{"own": %s, "inner": [%s]}`, g.datum(u, extent), buffers()) })
		reach("->own", u, extent)
		reachBuffers("->inner->")
	default:
		g.parameter(name, fmt.Sprintf("%s *%s[%d]", t.name, name, tableRows), func() string { return g.datum(t, tableRows, extent) })
		reach("", t, tableRows, extent)
	}
}

// inMemory keeps pointers in memory for a loop that follows them.
func (g *generator) inMemory() *tree {
	return g.nested(func() *tree {
		row, p := g.vector(anyPlace)
		other, _ := g.vector(alike(p))
		name, t := g.name("q"), p.qualified()
		reach := func(format string, extents ...int) {
			reached := place{scalar: p.scalar, format: format, readOnly: p.readOnly, roams: true}.array(extents...)
			g.places = append(g.places, reached, reached, reached)
		}
		return g.choose(
			form{when(row != nil, 3), func() *tree { // a struct that is copied, and changed through its address
				test := g.condition(1)
				reach(name+"->second", maxSize)
				reach(name+"_copy.first", extent)
				return stmt(strings.ReplaceAll("{\nstruct { "+t+" *first, *second; } $_pair = {@, @}, *$ = &$_pair, $_copy = *$;\nif (@) $->second = $->first + 2;\n@}", "$", name),
					row, other, test, g.loop(1))
			}},
			form{when(row != nil, 3), func() *tree {
				to, from := g.subscript(3), g.subscript(3)
				reach(name, 3, maxSize)
				return stmt(strings.ReplaceAll("{\n"+t+" *$[] = {@, @ + 1, @ + 3};\n$[@] = $[@];\n@}", "$", name), row, other, row, to, from, g.loop(1))
			}},
			form{when(row != nil, 1), func() *tree {
				reach("(("+t+" *)*"+name+")", extent)
				return stmt(strings.ReplaceAll("{\nvoid *$_any = (void *)@, **$ = &$_any;\n@}", "$", name), row, g.loop(1))
			}},
			form{4, func() *tree { return g.linkedList(name) }},
			form{2, func() *tree { return g.arena(name) }},
			form{2, func() *tree { return g.allocationInLoop(name) }},
		)
	})
}

// linkedList builds one from an array or the heap, may reverse it, and walks it.
func (g *generator) linkedList(name string) *tree {
	t, size, i := g.scalarType(), g.size(), g.name("i")
	nodes, node, release := fmt.Sprintf(", $_nodes[%d]", extent), "&$_nodes["+i+"]", ""
	if g.chance(50) {
		nodes, node, release = "", "malloc(sizeof *$)", "while ($_head) {\n$ = $_head;\n$_head = $->next;\nfree($);\n}\n"
	}
	value := g.inLoop(counter{i, 0, size.high - 1}, func() *tree { return g.value(t, 1) })
	reversal := text("")
	if g.chance(40) {
		reversal = stmt(strings.ReplaceAll("for ($ = $_head, $_head = NULL; $;) {\nstruct $_node *rest = $->next;\n$->next = $_head;\n$_head = $;\n$ = rest;\n}", "$", name))
	}
	current := place{scalar: t, format: name + "->value", roams: true}
	g.places = append(g.places, current, current, current)
	steps := g.name("i")
	walk := g.inLoop(counter{steps, 0, size.high - 1}, func() *tree { return g.block(1) })
	source := fmt.Sprintf(`{
struct $_node { %s value; struct $_node *next; } *$, *$_head = NULL%s;
for (int %s = 0; %[3]s < %s; %[3]s++) {
$ = %[5]s;
$->value = @;
$->next = $_head;
$_head = $;
}
@$ = $_head;
for (int %[6]s = 0; $; $ = $->next, %[6]s++) {
@}
%[7]s}`, t.name, nodes, i, size.text, node, steps, release)
	return stmt(strings.ReplaceAll(source, "$", name), value, reversal, walk)
}

// arena carves two rows out of one allocation.
func (g *generator) arena(name string) *tree {
	f := g.name("f")
	g.declare(text("static void *"+f+"(char **top, int bytes) {\nvoid *start = *top;\n*top += (bytes + 7) & ~7;\nreturn start;\n}\n"), f)
	source := "{\nchar *$ = calloc(256, 1), *$_top = $;\n"
	for range 2 {
		row := g.name("p")
		source += fmt.Sprintf("%s = %s(&$_top, %d * sizeof *%s);\n", g.pointer(place{scalar: g.scalarType(), roams: true}, row, extent), f, extent, row)
	}
	return stmt(strings.ReplaceAll(source+"@@free($);\n}", "$", name), g.loop(1), g.loop(1))
}

// allocationInLoop gives each row of a table its own memory.
func (g *generator) allocationInLoop(name string) *tree {
	t := g.scalarType()
	rows := place{scalar: t, format: name, roams: true}.array(tableRows, extent)
	g.places = append(g.places, rows, rows, rows)
	each := fmt.Sprintf("for (int row = 0; row < %d; row++) ", tableRows)
	source := fmt.Sprintf("{\n%s *$[%d];\n%s$[row] = calloc(%d, sizeof **$);\n@@%[3]sfree($[row]);\n}", t.name, tableRows, each, extent)
	return stmt(strings.ReplaceAll(source, "$", name), g.loop(1), g.loop(1))
}
