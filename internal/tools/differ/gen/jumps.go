// This file is control flow that is not structured: loops made of gotos, and jumps and cases that enter other statements.

package gen

import "strings"

// unstructured returns such a statement. Only its counter's test jumps backwards, and each block has braces, so no jump enters the scope of a variable.
func (g *generator) unstructured(depth int) *tree {
	i, size, first, second := g.name("i"), g.size(), g.name("at"), g.name("at")
	write := func(s string, parts ...*tree) *tree {
		return stmt(strings.NewReplacer("COUNTER", i, "SIZE", size.text, "FIRST", first, "SECOND", second).Replace(s), parts...)
	}
	c, canLoop := counter{i, 0, max(0, size.high-1)}, g.loops < 3
	block := func() *tree { return text("{\n@}\n", g.block(depth)) }
	inLoop := func() *tree { return g.inLoop(c, block) }
	repeated := func() *tree { // break and continue keep their meaning
		return g.nested(func() *tree {
			g.counters = append(g.counters, c)
			g.loops++
			return block()
		})
	}
	return g.choose(
		form{when(canLoop, 3), func() *tree {
			return write("{\nint COUNTER = 0;\nFIRST: @if (++COUNTER < SIZE) goto FIRST;\n}", repeated())
		}},
		form{when(canLoop, 2), func() *tree {
			return write("{\nint COUNTER = 0;\nif (@) goto SECOND;\nFIRST: @SECOND: @if (++COUNTER < SIZE) goto FIRST;\n}", g.condition(1), repeated(), repeated())
		}},
		form{when(canLoop, 1), func() *tree {
			return write("{\nint COUNTER = 0;\nFIRST: @SECOND: @if (++COUNTER < SIZE) {\nif (@) goto FIRST;\ngoto SECOND;\n}\n}", repeated(), repeated(), g.condition(0))
		}},
		form{when(canLoop, 2), func() *tree {
			return write("{\nint COUNTER = 0;\nif (@) goto FIRST;\nfor (; COUNTER < SIZE; COUNTER++) {\n@FIRST: @}\n}", g.condition(1), inLoop(), inLoop())
		}},
		form{when(canLoop, 3), func() *tree {
			return write("{\nint COUNTER = 0;\nswitch (@ & 3) {\ncase 0: do {\n@case 1: if (@) {\ncase 2: @}\n} while (++COUNTER < SIZE);\n}\n}",
				g.integer(1), inLoop(), g.condition(0), inLoop())
		}},
		form{2, func() *tree {
			return write("if (@) goto FIRST;\nif (@) {\n@FIRST: @} else @", g.condition(1), g.condition(1), block(), block(), block())
		}},
		form{when(!g.hasComputedGoto, 1), func() *tree {
			g.hasComputedGoto = true
			return write("{\n"+pick(g.dice, "", "static ")+"void *const COUNTER[] = {&&FIRST, &&SECOND};\ngoto *COUNTER[@ & 1];\nFIRST: @SECOND:;\n}", g.integer(1), block())
		}},
	)
}
