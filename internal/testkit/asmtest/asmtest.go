// Package asmtest assembles the programs that tests write for OpenEdgeCGRA.
package asmtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"cgramap/arch/openedge"
)

// Assemble returns the words of a program, by instruction and cell. Each line that is not blank is an instruction, as in
// "r0c0 LWD R0; r1c0 BNE R1, ZERO, 2". An operation is what [openedge.Operation.FullText] gives.
func Assemble(t require.TestingT, chip openedge.Chip, text string) (words [][]uint32) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		instruction := make([]uint32, chip.Cells())
		for part := range strings.SplitSeq(line, ";") {
			var row, col int
			place, operation, _ := strings.Cut(strings.TrimSpace(part), " ")
			_, err := fmt.Sscanf(place, "r%dc%d", &row, &col)
			require.NoError(t, err, line)
			o := parse(operation)
			require.Equal(t, operation, o.FullText())
			instruction[row*chip.Cols+col] = o.Word()
		}
		words = append(words, instruction)
	}
	return words
}

// parse is lenient, since Assemble compares the operation's own text with what was written.
func parse(text string) (o openedge.Operation) {
	text, register, _ := strings.Cut(text, " -> ")
	fields := strings.Fields(strings.ReplaceAll(text, ",", " "))
	for o.Opcode < openedge.EXIT && o.Opcode.String() != fields[0] {
		o.Opcode++
	}
	if o.Opcode.Streams() {
		o.Immediate = openedge.WordBytes
	}
	source := func(name string) (s openedge.Source) {
		if number, err := strconv.Atoi(name); err == nil {
			o.Immediate = int32(number)
			return openedge.Immediate
		}
		for s < openedge.Immediate && s.String() != strings.Replace(name, "SELF", "ROUT", 1) {
			s++
		}
		return s
	}
	var destination, unused openedge.Source
	places := []*openedge.Source{&destination, &o.A, &o.B, &o.Flags}
	switch op := o.Opcode; {
	case op.Branches() || op == openedge.JUMP || op == openedge.SWI:
		places = []*openedge.Source{&o.A, &o.B, &unused}
	case op == openedge.LWI:
		places = slices.Delete(places, 1, 2)
	case op == openedge.LWD:
		places[1] = &unused
	case op == openedge.SWD:
		places = []*openedge.Source{&o.A, &unused}
	}
	for i, name := range fields[1:] {
		*places[i] = source(name)
	}
	if register != "" {
		destination = source(register)
	}
	if destination >= openedge.R0 {
		o.Writes, o.Register = true, uint8(destination-openedge.R0)
	}
	return o
}
