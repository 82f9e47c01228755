// This file prints a run's operations for people. Opcodes and values come from the
// simulator; only the names and source lines come from the mapping.

package cgramap

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/sim"
)

type trace struct {
	program *Program
	out     io.Writer
	keep    func(cycle int64, tile arch.Tile) bool
	loops   []tracedLoop
	launch  int64 // of the last line, or -1

	text       []byte
	operations []sim.Operation
}

// tracedLoop is what a loop's bits do not say.
type tracedLoop struct {
	nodes  map[arch.Slot]tracedNode
	format string // of a line up to its operation, with columns as wide as this loop needs
}

type tracedNode struct{ name, line, array string }

// Trace returns a Watcher that writes a line to out for each live operation that starts in a
// cycle and tile that keep accepts. Cycles count as Cycle.Time does. Every write is small, so give out a buffer.
func (p *Program) Trace(out io.Writer, keep func(cycle int64, tile arch.Tile) bool) Watcher {
	t := &trace{program: p, out: out, keep: keep, launch: -1}
	units := map[string]arch.UnitID{}
	for id := range p.machine.Units {
		units[p.machine.Units[id].Name] = arch.UnitID(id)
	}
	for i := range p.loops {
		t.loops = append(t.loops, newTracedLoop(&p.loops[i], units))
	}
	return t.watch
}

func newTracedLoop(loop *mappedLoop, units map[string]arch.UnitID) tracedLoop {
	nodes, unitWidth, nameWidth := map[arch.Slot]tracedNode{}, len("unit"), len("node")
	for _, p := range loop.Placement {
		node := tracedNode{name: printable(p.Name)}
		if p.Line > 0 {
			node.line = strconv.Itoa(p.Line)
		}
		nodes[arch.Slot{Unit: units[p.Unit], Context: p.Cycle % loop.II}] = node
		unitWidth, nameWidth = max(unitWidth, len(p.Unit)), max(nameWidth, len(node.name))
	}
	for _, patch := range loop.Program.Arrays {
		node := nodes[patch.Slot]
		node.array = printable(patch.Name)
		nodes[patch.Slot] = node
	}
	return tracedLoop{nodes, fmt.Sprintf("%%7v  %%-%ds  %%9v  %%4s  %%-%ds  ", unitWidth, nameWidth)}
}

// printable keeps a user's name on one line, and from driving a terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func (t *trace) watch(c *Cycle) error {
	m, loop := t.program.machine, &t.loops[c.Loop]
	t.text, t.operations = t.text[:0], t.operations[:0]
	for op := range c.Operations() {
		if t.keep(c.Time, m.Units[op.Unit].Tile) {
			t.operations = append(t.operations, op)
		}
	}
	if len(t.operations) == 0 {
		return nil
	}
	if t.launch != c.Launch {
		t.launch = c.Launch
		t.text = fmt.Appendf(t.text, "launch %d: loop %s, from cycle %d\n", c.Launch, printable(t.program.loops[c.Loop].Name), c.Time-c.Cycle)
		t.text = fmt.Appendf(t.text, loop.format+"operation\n", "cycle", "unit", "iteration", "line", "node")
	}
	slices.SortFunc(t.operations, func(a, b sim.Operation) int { return cmp.Compare(a.Unit, b.Unit) })
	for _, op := range t.operations {
		node := loop.nodes[arch.Slot{Unit: op.Unit, Context: c.Context}]
		t.text = fmt.Appendf(t.text, loop.format, c.Time, m.Units[op.Unit].Name, op.Iteration, cmp.Or(node.line, "-"), cmp.Or(node.name, "-"))
		t.text = append(appendOperation(t.text, m.Machine, op, node.array), '\n')
	}
	if c.Stalls > 0 {
		t.text = fmt.Appendf(t.text, "%7d  the array waits for a memory bank, and goes on in cycle %d\n", c.Time, c.Time+int64(c.Stalls)+1)
	}
	_, err := t.out.Write(t.text)
	return err
}

// appendOperation writes as in load.i32(3) = 7 at x[3].
func appendOperation(text []byte, m *arch.Machine, op sim.Operation, array string) []byte {
	text = fmt.Appendf(text, "%s.%s(", m.FunctionName(op.Function), op.Type)
	for i, t := range operandTypes(m, op) {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, t.Format(op.Operands[i])...)
		if offset := int32(op.Offset); i == 0 && offset != 0 {
			text = fmt.Appendf(text, "%+d", offset)
		}
	}
	if op.Skipped {
		return append(text, ") skipped"...)
	}
	result := (&opgraph.Node{Op: m.Opcode(op.Function), Form: op.Form}).ResultType()
	text = append(append(text, ") = "...), result.Format(op.Value)...)
	if op.Element >= 0 {
		text = fmt.Appendf(text, " at %s[%d]", array, op.Element)
	}
	return text
}

// operandTypes returns the type in which an operation reads each of its operands. A condition is a whole word.
func operandTypes(m *arch.Machine, op sim.Operation) []opgraph.Type {
	if fused := m.FusedOf(op.Function); fused != nil {
		return slices.Repeat([]opgraph.Type{op.Type}, fused.Arity)
	}
	opcode := op.Function.Opcode()
	arity, _ := opcode.Arity()
	types := slices.Repeat([]opgraph.Type{op.Type}, arity)
	switch {
	case opcode.IsConversion():
		types[0] = op.From
	case opcode.Class() == opgraph.ClassMemory:
		types[0] = opgraph.I32
	case opcode == opgraph.Select || opcode == opgraph.Exit || opcode == opgraph.Br:
		types[0] = m.WordType()
	}
	if op.Predicated {
		types = append(types, m.WordType())
	}
	return types
}
