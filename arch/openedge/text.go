// This file gives operations in the assembly language of the chip's designers, and kernels as listings.

package openedge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

var (
	opcodeNames = diag.Names[Opcode]{
		"NOP", "SADD", "SSUB", "SMUL", "FXPMUL", "SLT", "SRT", "SRA", "LAND", "LOR", "LXOR", "LNAND", "LNOR", "LXNOR",
		"BSFA", "BZFA", "BEQ", "BNE", "BLT", "BGE", "JUMP", "LWD", "SWD", "LWI", "SWI", "EXIT",
	}
	sourceNames = diag.Names[Source]{"ZERO", "ROUT", "RCL", "RCR", "RCT", "RCB", "R0", "R1", "R2", "R3", "IMM"}
)

func (op Opcode) String() string { return opcodeNames.Of(op) }

func (s Source) String() string { return sourceNames.Of(s) }

// String returns the designers' assembly, such as SADD R1, RCL, 4.
// That has no place for a register that a branch, a jump, an exit or a NOP writes; see [Operation.HasText].
func (o Operation) String() string {
	operand := func(s Source) string {
		if s == Immediate {
			return strconv.Itoa(int(o.Immediate))
		}
		return s.String()
	}
	destination, a, b := Self.String(), operand(o.A), operand(o.B)
	if o.Writes {
		destination = (R0 + Source(o.Register)).String()
	}
	var arguments []string
	switch op := o.Opcode; {
	case op == NOP || op == EXIT:
		return op.String()
	case op.Selects() && o.Flags == Self:
		arguments = []string{destination, a, b, "SELF"}
	case op.Selects():
		arguments = []string{destination, a, b, o.Flags.String()}
	case op.Branches():
		arguments = []string{a, b, operand(Immediate)}
	case op == JUMP || op == SWI:
		arguments = []string{a, b}
	case op == LWI:
		arguments = []string{destination, b}
	case op == LWD:
		arguments = []string{destination}
	case op == SWD:
		arguments = []string{a}
	default:
		arguments = []string{destination, a, b}
	}
	if o.Opcode.Streams() && o.Immediate != WordBytes {
		arguments = append(arguments, operand(Immediate))
	}
	return o.Opcode.String() + " " + strings.Join(arguments, ", ")
}

// HasText reports whether String says all that the operation does.
func (o Operation) HasText() bool {
	return !o.Writes || o.Opcode != NOP && o.Opcode != JUMP && o.Opcode != EXIT && !o.Opcode.Branches()
}

// FullText is String, followed by the register that the assembly language cannot name.
func (o Operation) FullText() string {
	if o.HasText() {
		return o.String()
	}
	return fmt.Sprintf("%s -> %s", o, R0+Source(o.Register))
}

// CellName returns a cell's name, such as r1c2.
func (c Chip) CellName(cell Cell) string { return fmt.Sprintf("r%dc%d", c.Row(cell), c.Col(cell)) }

func (l Label) String() string {
	var parts []string
	if l.Name != "" && l.Role == Copies {
		parts = append(parts, "copy of "+l.Name)
	} else if l.Name != "" {
		parts = append(parts, l.Name)
	}
	if l.Array != "" {
		parts = append(parts, "in "+l.Array)
	}
	if l.Line > 0 {
		parts = append(parts, fmt.Sprint("line ", l.Line))
	}
	return strings.Join(parts, ", ")
}

// Listing returns what the host gives each column, and each instruction with its cycles and its operations.
// blockNames, if there are any, are those of k.Blocks. No word or name can make it span further lines.
func (k *Kernel) Listing(c Chip, blockNames ...string) string {
	lines := k.Pointers()
	for pc, words := range k.Words {
		heading := fmt.Sprintf("instruction %d: %s", pc, c.Length(words))
		if block := k.BlockOf(pc); block >= 0 && block < len(blockNames) {
			heading += ", in " + blockNames[block]
		}
		lines = append(lines, heading)
		for cell, o := range k.Operations(pc) {
			lines = append(lines, fmt.Sprintf("  %-5s %-28s %s", c.CellName(cell), o.FullText(), k.Labels[pc][cell]))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.Map(printable, line), " ") + "\n"
	}
	return strings.Join(lines, "")
}

func printable(r rune) rune {
	if strconv.IsPrint(r) {
		return r
	}
	return '?'
}

// Length returns [Chip.Cycles] in words.
func (c Chip) Length(instruction []uint32) string {
	least, most := c.Cycles(instruction)
	if least < most {
		return fmt.Sprintf("%d to %d cycles", least, most)
	}
	return diag.Count(most, "cycle")
}

// Pointers returns a line for each pointer that the host sets.
func (k *Kernel) Pointers() (lines []string) {
	for col, column := range k.Columns {
		for _, use := range k.uses(column) {
			lines = append(lines, fmt.Sprintf("column %d %s", col, use))
		}
	}
	return lines
}

func (k *Kernel) uses(c Column) (uses []string) {
	if c.ReadAt != "" {
		uses = append(uses, "reads from "+k.formula(c.ReadAt))
	}
	var inputs []string
	for _, name := range c.Inputs {
		inputs = append(inputs, k.formula(name))
	}
	if len(inputs) > 0 {
		uses = append(uses, "reads the inputs "+strings.Join(inputs, "; "))
	}
	if c.WriteAt != "" {
		uses = append(uses, "writes to "+k.formula(c.WriteAt))
	}
	var names []string
	for _, r := range c.Results {
		if r.IsHigh {
			r.Name += " (high word)"
		}
		names = append(names, r.Name)
	}
	if len(names) > 0 {
		uses = append(uses, "writes the results "+strings.Join(names, ", "))
	}
	return uses
}

// formula returns how the host computes one of Setup's outputs, as in add(&x, 124). An array's address counts bytes.
func (k *Kernel) formula(output string) string {
	const deepest = 6
	var of func(n *opgraph.Node, depth int) string
	of = func(n *opgraph.Node, depth int) string {
		switch {
		case n.Value.LiveIn != "":
			return strings.TrimPrefix(strings.Replace(n.Value.LiveIn, AddressOf(""), "&", 1), "@")
		case len(n.Args) == 0:
			return n.Type.Format(n.Value.Word)
		case depth > deepest:
			return "..."
		case !HostComputes(n):
			return of(&k.Setup.Nodes[n.Args[0].Node], depth+1)
		}
		var operands []string
		for _, arg := range n.Args {
			operands = append(operands, of(&k.Setup.Nodes[arg.Node], depth+1))
		}
		return fmt.Sprintf("%s(%s)", n.Op, strings.Join(operands, ", "))
	}
	return of(&k.Setup.Nodes[slices.IndexFunc(k.Setup.Nodes, func(n opgraph.Node) bool { return n.Name == output })], 0)
}
