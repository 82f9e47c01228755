// This file prints a routine before it has a place, for tests and for whoever works on instruction selection.

package place

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/opgraph"
)

// String gives a line for each operation. %3 is a result, and %3' that of the iteration before.
func (r *Routine) String() string {
	var text strings.Builder
	for id, b := range r.Blocks {
		kind := "block"
		if b.IsLoop {
			kind = "loop"
		}
		fmt.Fprintf(&text, "%s %d, then %s\n", kind, id, b.Next)
		for op := range OpID(len(b.Ops)) {
			fmt.Fprintf(&text, "  %%%d = %s\n", op, strings.Join(r.words(b, opgraph.BlockID(id), op), " "))
		}
	}
	return text.String()
}

func (r *Routine) words(b *Block, block opgraph.BlockID, id OpID) []string {
	op := &b.Ops[id]
	words := []string{op.Opcode.String()}
	result := func(id OpID, distance int) string { return fmt.Sprint("%", id, strings.Repeat("'", distance)) }
	for i, arg := range op.Args {
		switch {
		case arg.Kind == FromOp:
			words = append(words, result(arg.Op, arg.Distance))
		case arg.Kind == FromImmediate:
			words = append(words, fmt.Sprint(op.Immediate))
		case arg.Kind != FromZero:
			words = append(words, "$"+r.Variables[arg.Variable])
		case i != Flags && (!op.Opcode.Accesses() || i == A && op.Opcode.Stores()):
			words = append(words, "0")
		}
	}
	switch {
	case op.Stream != "":
		words = append(words, fmt.Sprintf("(%s, step %d)", op.Label.Array, op.Immediate))
	case op.Opcode.Accesses():
		words = append(words, "("+op.Label.Array+op.Input+op.Result.Name+")")
	case id == b.Branch && b.IsLoop:
		words = append(words, "to", block.String())
	case id == b.Branch:
		words = append(words, "to", b.Taken.String())
	}
	for _, o := range b.Orders {
		if after := "after " + result(o.From, o.Distance); o.To == id && o.From != b.Branch && !slices.Contains(words, after) {
			words = append(words, after)
		}
	}
	for _, w := range b.Writes {
		if w.Op == id {
			words = append(words, "-> $"+r.Variables[w.Variable])
		}
	}
	return words
}
