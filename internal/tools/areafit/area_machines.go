// This file is the machines that the area model is fitted to, and the others that it is checked on.

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

// fittedMachines are small, so that they synthesize quickly. None is built in.
func fittedMachines() (recipes []recipe) {
	d := dice{rand.New(rand.NewPCG(1, 0))}
	for i := range 28 {
		recipes = append(recipes, d.singleUnit(fmt.Sprint("integer unit ", i), []int{32, 16, 32, 8, 32, 16, 64}[i%7], opgraph.ClassInteger))
	}
	for i := range 9 {
		recipes = append(recipes, d.array(fmt.Sprint("array ", i), i))
	}
	for i := range 11 {
		recipes = append(recipes, d.withScratchpad(fmt.Sprint("scratchpad ", i), i))
	}
	for i := range 8 {
		recipes = append(recipes, d.singleUnit(fmt.Sprint("float unit ", i), []int{32, 32, 32, 64}[i%4], opgraph.ClassFloat))
	}
	for i := 0; i < len(recipes); i += 2 {
		recipes[i].overrides = append(recipes[i].overrides, "control=array")
	}
	for _, op := range []string{"dot4", "dot2", "slt", "sle,ne", "add", "shl"} { // random lists have these too seldom, or too seldom alone
		recipes = append(recipes, short("ops=output,"+op))
	}
	return append(recipes, custom("mac,add"), custom("distance,xor"))
}

// checkedMachines have no part in the fit.
func checkedMachines() []recipe {
	const integers = "ops=integer,io"
	recipes := []recipe{
		builtIn("edge"),
		builtIn("edge_simd"),
		builtIn("edge", "scratchpad.banks=16", "scratchpad.bytes=131072", "dma.bytes_per_cycle=16"),
		builtIn("adres"),
		builtIn("hycube"),
		builtIn("4x4"),
		builtIn("torus", integers, "word=32", "contexts=16"),
		builtIn("diagonal", integers+",-div,-rem,-mul", "word=16", "rows=2"),
		builtIn("banked", integers, "word=32", "cols=1"),
		builtIn("generators", integers, "word=32", "rows=2", "cols=2"),
		builtIn("multicycle", integers, "word=32", "rows=2", "cols=2"),
		builtIn("fused", integers+",mac", "word=32", "rows=2", "cols=2"),
		builtIn("4x4", integers+",-div,-rem,mulh,saddsat,ssat,rotl", "word=32", "bits=16", "rows=2", "cols=2"),
		custom("scale,squash,blend"),
		custom("luma,mix"),
	}
	d := dice{rand.New(rand.NewPCG(2, 0))}
	return append(recipes, d.array("random array", 0), d.withScratchpad("random scratchpad", 0), d.singleUnit("random unit", 32, opgraph.ClassInteger))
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
	ops := append(d.ops(opgraph.ClassInteger, arch.MaxOperands, 0.1, opgraph.Div, opgraph.Rem, opgraph.MulHigh, opgraph.MulHighUnsigned), "output")
	routing, encoding := pick(d, "crossbar", "crossbar", "units"), "full"
	if number%3 == 2 {
		routing, encoding = "crossbar", "compact"
	}
	text := fmt.Sprintf("rows = %d\ncols = 1\ntopology = \"torus\"\nrouting = %q\nencoding = %q\nword = %d\ncontexts = %d\nregisters = %d\nops = %s\n"+
		"banks = %d\nlatency.default = %d\nmemory.offset = %t\nmemory.generator = %t\nmemory.packed = %t\n",
		3+d.IntN(5), routing, encoding, []int{32, 32, 32, 16, 32, 64}[number%6], pick(d, 4, 16, 48), 1+d.IntN(6), list(append(ops, pick(d, "exit", "input"))),
		[]int{0, 4, 3, 8, 2, 6}[number%6], pick(d, 1, 1, 2), d.IntN(2) == 0, number%3 == 0, number%6 == 1)
	return recipe{name: name, text: text}
}

// withScratchpad returns plain tiles, so that most of the work is the scratchpad's.
func (d dice) withScratchpad(name string, number int) recipe {
	banks := []int{4, 1, 8, 2, 16}[number%5]
	r := short(fmt.Sprintf("ops=xor,output cols=%d memory.cols=0.. word=%d scratchpad.bytes=%d scratchpad.banks=%d scratchpad.arrays=%d dma.bytes_per_cycle=%d dma.queue=%d",
		[]int{2, 4, 1, 6}[number%4], []int{32, 32, 16, 32, 32, 64}[number%6], pick(d, 512, 4096, 65536), banks, pick(d, 2, 8, 16), min(pick(d, 2, 4, 8, 16), 4*banks), pick(d, 2, 8)))
	r.name = name
	return r
}
