// This file is the machines that the model is fitted to, and the others that it is checked on.

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/opgraph"
)

// recipe is a machine's file with overrides.
type recipe struct {
	name, text string
	overrides  []string
}

func (r recipe) parse() (*arch.Machine, error) {
	// With any override, a part that has no use is a warning and no error.
	return arch.Parse(r.name, r.text, append([]string{"version=1"}, r.overrides...))
}

// fittedMachines are small and have few contexts, so that they synthesize quickly. None is built in.
func fittedMachines() (recipes []recipe) {
	d := dice{rand.New(rand.NewPCG(1, 0))}
	for i := range 24 {
		recipes = append(recipes, d.singleUnit(fmt.Sprint("integer unit ", i), []int{32, 16, 32, 64, 32, 8}[i%6], opgraph.ClassInteger))
	}
	for i := range 9 {
		recipes = append(recipes, d.array(fmt.Sprint("array ", i), i))
	}
	for i := range 10 {
		recipes = append(recipes, d.singleUnit(fmt.Sprint("float unit ", i), []int{32, 32, 64}[i%3], opgraph.ClassFloat))
	}
	for i := 0; i < len(recipes); i += 2 {
		recipes[i].overrides = []string{"control=array"}
	}
	return recipes
}

// checkedMachines have no part in the fit. Those of the first list have no floating point.
func checkedMachines() (integer, float []recipe) {
	const integers = "ops=integer,io"
	integer = []recipe{
		builtIn("adres", "contexts=4"),
		builtIn("hycube", "contexts=4"),
		builtIn("adres"),
		builtIn("hycube"),
		builtIn("4x4", integers),
		builtIn("4x4", integers, "contexts=4"),
		builtIn("16x16", integers, "contexts=4"),
		builtIn("torus", integers, "word=32", "contexts=16"),
		builtIn("diagonal", integers+",-div,-rem,-mul", "word=32", "contexts=2", "rows=2"),
		builtIn("banked", integers, "word=32", "contexts=8", "cols=1"),
		builtIn("generators", integers, "word=32", "contexts=8", "rows=2", "cols=2"),
		builtIn("multicycle", integers, "word=32", "contexts=4", "rows=2", "cols=2"),
		builtIn("fused", integers+",mac", "word=32", "contexts=4", "rows=2", "cols=2"),
	}
	d := dice{rand.New(rand.NewPCG(2, 0))}
	for i := range 3 {
		integer = append(integer, d.array(fmt.Sprint("random array ", i), i))
		integer = append(integer, d.singleUnit(fmt.Sprint("random unit ", i), 16<<i, opgraph.ClassInteger))
	}
	return integer, []recipe{builtIn("4x4"), builtIn("4x4", "contexts=4")}
}

func builtIn(name string, overrides ...string) recipe {
	text, _ := archs.Text(name)
	return recipe{strings.Join(append([]string{name}, overrides...), " "), text, overrides}
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// ops returns some of a class's opcodes for a unit with so many operands, and one at least.
func (d dice) ops(class opgraph.Class, operands int, share float64, without ...opgraph.Opcode) (names []string) {
	for len(names) == 0 {
		for _, op := range opgraph.Opcodes() {
			least, _ := op.Arity()
			if op.Class() == class && op != opgraph.Phi && least <= operands && !slices.Contains(without, op) && d.Float64() < share {
				names = append(names, op.String())
			}
		}
	}
	return names
}

func list(names []string) string { return `["` + strings.Join(names, `", "`) + `"]` }

// singleUnit returns one tile in the general form, whose registers and muxes vary too.
func (d dice) singleUnit(name string, bits int, class opgraph.Class) recipe {
	operands, registers := pick(d, 2, 3), 1+d.IntN(6)
	ops := d.ops(class, operands, pick(d, 0.15, 0.3, 0.5))
	if d.IntN(2) == 0 {
		ops = append(ops, d.ops(opgraph.ClassIO, operands, 0.7)...)
	}
	if !slices.Contains(ops, "output") && !slices.Contains(ops, "exit") { // synthesis empties a tile from which nothing leaves
		ops = append(ops, "output")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "rows = 1\ncols = 1\nword = %d\ncontexts = %d\n[tiles.pe]\nconstants = [\"k\"]\n", max(bits, pick(d, 32, 32, 64)), pick(d, 2, 4))
	sources := []string{"alu", "k"}
	for i := range registers {
		fmt.Fprintf(&text, "registers.r%d = {from = %s, hold = %t}\n", i, list(sources[:1+d.IntN(len(sources))]), d.IntN(2) == 0)
		sources = append(sources, fmt.Sprint("r", i))
	}
	inputs := []string{list(sources[1:])}
	for len(inputs) < operands {
		inputs = append(inputs, list(sources[1+d.IntN(registers+1):]))
	}
	fmt.Fprintf(&text, "units.alu = {bits = %d, ops = %s, operands = [%s], delay.default = %d}\n", bits, list(ops), strings.Join(inputs, ", "), pick(d, 0, 0, 1, 3))
	return recipe{name: name, text: text.String()}
}

// array returns a column of tiles in the short form, with memory. Its number sets the rarer features, so that a few machines cover them.
func (d dice) array(name string, number int) recipe {
	ops := append(d.ops(opgraph.ClassInteger, arch.MaxOperands, 0.3, opgraph.Div, opgraph.Rem), "output")
	text := fmt.Sprintf("rows = %d\ncols = 1\ntopology = \"torus\"\nrouting = %q\nword = %d\ncontexts = %d\nregisters = %d\nbanks = %d\nops = %s\n"+
		"latency.default = %d\nmemory.offset = %t\nmemory.generator = %t\n",
		3+d.IntN(6), pick(d, "crossbar", "crossbar", "units"), pick(d, 32, 32, 64), pick(d, 2, 4, 8), 1+d.IntN(6), []int{0, 4, 3, 8, 2, 6}[number%6],
		list(ops), pick(d, 1, 1, 2), d.IntN(2) == 0, number%4 == 1)
	return recipe{name: name, text: text}
}
