// This file is a kernel's declarations: its parameters, globals and types. Only those that its body needs are written.

package gen

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	extent  = 12 // of most arrays, and the value of the parameter w
	maxSize = 8  // of the parameters n and m
)

type kernel struct {
	result       string
	body         *tree
	declarations []declaration // each uses only those before it
	dataSeed     uint64
}

type declaration struct {
	names     []string // any of which makes it needed
	text      *tree
	data      []string // of a parameter, for each data set
	prototype string   // of a function in the second file
	inBoth    bool
	row       *row
}

func shared(line string, names ...string) declaration {
	return declaration{names: names, text: text(line + "\n"), inBoth: true}
}

var prelude = []declaration{
	shared("#include <assert.h>", "assert"),
	shared("#include <limits.h>", "INT_MIN", "INT_MAX", "UINT_MAX"),
	shared("#include <math.h>", mathNames()...),
	shared("#include <stdarg.h>", "va_list"),
	shared("#include <stdbool.h>", "bool", "true"),
	shared("#include <stdint.h>", "int8_t", "uint32_t", "uint64_t"),
	shared("#include <stdio.h>", "fprintf"),
	shared("#include <stdlib.h>", "size_t", "NULL", "abs", "labs", "llabs", "malloc", "calloc", "exit"),
	shared("#include <string.h>", "memcpy", "memmove", "memset", "memcmp", "strlen", "strspn", "strchr", "strcmp", "strncmp", "strstr", "strcpy"),
	shared("typedef unsigned char byte;", "byte"),
	shared("enum sign { BELOW = -2, ABOVE = 5 };", "sign", "BELOW"),
	shared("enum mode { SLOW, FAST };", "mode", "FAST"),
}

type generator struct {
	dice
	Features
	scope
	*kernel
	globals []place
	record  *record // nil if the kernel has no structs
	names   int
	fuel    int // what is left for operators; without it expressions are leaves
	// loopsLeft is what remains of a whole function's loops; without them it only finishes the nests that it has begun.
	loopsLeft int
	// hasComputedGoto rules out a second, which could enter the loops around the first, so that they take no pragma.
	hasComputedGoto bool
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) declare(t *tree, names ...string) {
	g.declarations = append(g.declarations, declaration{names: names, text: t})
}

func (g *generator) parameter(name, declarator string, datum func() string) {
	d := declaration{names: []string{name}, text: text(declarator)}
	for range DataSets {
		d.data = append(d.data, datum())
	}
	g.declarations = append(g.declarations, d)
}

func newKernel(d dice, uses Features) *kernel {
	g := &generator{dice: d, Features: uses, kernel: &kernel{result: "void"}}
	g.declarations = slices.Clone(prelude)
	g.addGlobals()
	g.addParameters()
	g.addRecords()
	g.addLinkedData()
	if g.chance(50) {
		g.returns = new(g.orWide(g.scalarType()))
		g.result = g.returns.name
	}
	g.body, g.dataSeed = g.kernelBody(), g.Uint64()
	return g.kernel
}

func (g *generator) addGlobals() {
	for range g.IntN(3) {
		p := place{scalar: g.scalarType(), format: g.name("g")}
		name, declarator := p.format, p.format
		switch g.IntN(4) {
		case 0:
			declarator += " = " + g.literal(p.scalar)
		case 1:
			p, declarator = p.array(extent), fmt.Sprintf("%s[%d]", name, extent)
		case 2:
			p, declarator = p.array(extent), name+"[] = "+g.initialiser(p.scalar)
			p.readOnly = true
		}
		storage := pick(g.dice, "", "static ") // C sets a static one to zero, and no code outside the file can change that
		g.declare(text(storage+p.qualified()+" "+declarator+";\n"), name)
		if storage == "" && len(p.extents) == 1 && !p.readOnly {
			g.declarations[len(g.declarations)-1].row = &row{scalar: p.scalar}
		}
		g.globals = append(g.globals, p)
	}
	g.places = slices.Clone(g.globals)
}

// initialiser returns one for an array of the usual extent.
func (g *generator) initialiser(t scalar) string {
	some := repeat(g.between(1, 4), func() string { return g.literal(t) })
	return fmt.Sprintf("{%s, [6] = %[1]s, [%d] = %s}", some, extent-1, g.literal(t))
}

func (g *generator) addParameters() {
	g.parameter("w", "int w", func() string { return fmt.Sprint(extent) })
	for _, size := range []string{"n", "m"} {
		g.parameter(size, pick(g.dice, "int ", "int ", "int ", "short ", "const int ")+size, func() string { return fmt.Sprint(pick(g.dice, 0, 1, 2, 3, 4, 5, 5, 6, 7, 7, 8, 8)) })
		g.sizes = append(g.sizes, counter{size, 0, maxSize})
	}
	g.parameter("lowest", "int lowest", func() string {
		return fmt.Sprint(pick(g.dice, 5, 7, 100, -1, math.MinInt32, math.MinInt32+1, math.MaxInt32))
	})
	g.hasWidth = true
	for range g.between(1, 2) {
		t, name := g.orWide(g.scalarType()), g.name("s")
		g.parameter(name, t.name+" "+name, func() string { return g.datum(t) })
		g.places = append(g.places, place{scalar: t, format: name, private: true})
	}
	t := g.scalarType()
	for i := range g.between(2, 4) {
		if i > 1 { // two share a type, for a pointer to choose between
			t = g.scalarType()
		}
		g.places = append(g.places, g.arrayParameter(t, 1, false))
	}
	for range g.IntN(3) {
		g.places = append(g.places, g.arrayParameter(g.scalarType(), pick(g.dice, 2, 2, 2, 2, 3), g.chance(20)))
	}
}

func (g *generator) arrayParameter(t scalar, rank int, flat bool) place {
	name := g.name("a")
	p, extents := place{scalar: t, format: name, dimension: pick(g.dice, "[12]", "[12]", "[w]")}, slices.Repeat([]int{extent}, rank)
	declarator := name + strings.Repeat(p.dimension, rank)
	switch {
	case rank == 1 && g.chance(40):
		declarator = pick(g.dice, "*", "*restrict ") + name
	case rank == 2 && flat:
		p.format, p.extents = name+"[@ * "+pick(g.dice, "w", "12")+" + @]", extents
		g.parameter(name, t.name+" *"+name, func() string { return g.datum(t, extent*extent) })
		return p
	}
	g.parameter(name, t.name+" "+declarator, func() string { return g.datum(t, extents...) })
	if rank == 1 {
		g.declarations[len(g.declarations)-1].row = &row{t, strings.Contains(declarator, "restrict"), !strings.Contains(declarator, "*")}
	}
	return p.array(extents...)
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

// used returns the declarations that the body needs, in order.
func (k *kernel) used() (needed []declaration) {
	mentioned := map[string]bool{}
	note := func(s string) {
		for _, name := range identifier.FindAllString(s, -1) {
			mentioned[name] = true
		}
	}
	note(k.result + " " + k.body.String())
	for _, d := range slices.Backward(k.declarations) {
		if slices.ContainsFunc(d.names, func(name string) bool { return mentioned[name] }) {
			note(d.text.String())
			needed = append(needed, d)
		}
	}
	slices.Reverse(needed)
	return needed
}

func (k *kernel) sources() []string {
	var first, types, second string
	var parameters []string
	for _, d := range k.used() {
		switch s := d.text.String(); {
		case d.data != nil:
			parameters = append(parameters, s)
		case d.prototype != "":
			first, second = first+d.prototype+";\n", second+s
		case d.inBoth:
			first, types = first+s, types+s
		default:
			first += s
		}
	}
	sources := []string{indent(fmt.Sprintf("%s%s kernel(%s) {\n%s}\n", first, k.result, strings.Join(parameters, ", "), k.body))}
	if second != "" {
		sources = append(sources, indent(types+second))
	}
	return sources
}

func indent(source string) string {
	var out strings.Builder
	depth := 0
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "}") {
			depth--
		}
		if line != "\n" {
			out.WriteString(strings.Repeat("  ", max(depth, 0)) + line)
		}
		if strings.HasSuffix(line, "{\n") {
			depth++
		}
	}
	return out.String()
}
