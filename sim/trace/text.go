// This file prints a run's operations for people. Opcodes and values come from the
// simulator; only the names and source lines come from the mapping.

package trace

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

type printer struct {
	machine *arch.Machine
	out     io.Writer
	keep    func(cycle int64, tile arch.Tile) bool
	blocks  []printedBlock
	format  string // of a line up to its operation

	launch  int64 // of the last line, or -1
	entered int64 // the cycle in which the running block began
	isNamed bool  // its heading has been printed since

	text       []byte
	operations []sim.Operation
}

type printedBlock struct {
	name  string
	nodes map[arch.Slot]printedNode
}

type printedNode struct{ name, line, array string }

// Text returns a Watcher that writes a line to out for each live operation that starts in a cycle and tile that keep accepts.
// A heading stands before the lines of each run of a block.
func Text(m *arch.Machine, blocks []Block, out io.Writer, keep func(cycle int64, tile arch.Tile) bool) Watcher {
	t := &printer{machine: m, out: out, keep: keep, launch: -1}
	unitWidth, nameWidth := len("unit"), len("node")
	for _, block := range blocks {
		nodes := map[arch.Slot]printedNode{}
		for _, n := range block.Nodes {
			node := printedNode{name: printable(n.Name), array: printable(n.Array)}
			if n.Line > 0 {
				node.line = strconv.Itoa(n.Line)
			}
			nodes[n.Slot] = node
			unitWidth, nameWidth = max(unitWidth, len(m.Units[n.Slot.Unit].Name)), max(nameWidth, len(node.name))
		}
		t.blocks = append(t.blocks, printedBlock{printable(block.Name), nodes})
	}
	t.format = fmt.Sprintf("%%7v  %%-%ds  %%9v  %%4s  %%-%ds  ", unitWidth, nameWidth)
	return t.watch
}

// printable keeps a user's name on one line, and from driving a terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func (t *printer) watch(c *Cycle) error {
	m, block := t.machine, &t.blocks[c.Block]
	if c.Round == 0 && c.Context == 0 {
		t.entered, t.isNamed = c.Time, false
	}
	t.text, t.operations = t.text[:0], t.operations[:0]
	for op := range c.Operations() {
		if t.keep(c.Time, m.Units[op.Unit].Tile) {
			t.operations = append(t.operations, op)
		}
	}
	if len(t.operations) == 0 {
		return nil
	}
	t.head(c)
	slices.SortFunc(t.operations, func(a, b sim.Operation) int { return cmp.Compare(a.Unit, b.Unit) })
	for _, op := range t.operations {
		node, iteration := block.nodes[arch.Slot{Unit: op.Unit, Context: c.Context}], "-"
		if c.Loop >= 0 {
			iteration = strconv.Itoa(op.Iteration)
		}
		t.text = fmt.Appendf(t.text, t.format, c.Time, m.Units[op.Unit].Name, iteration, cmp.Or(node.line, "-"), cmp.Or(node.name, "-"))
		t.text = append(AppendOperation(t.text, m, op, node.array), '\n')
	}
	if c.Stalls > 0 {
		awaited := "a memory bank"
		if c.IsFar {
			awaited = "main memory"
		}
		t.text = fmt.Appendf(t.text, "%7d  the array waits for %s, and goes on in cycle %d\n", c.Time, awaited, c.Time+int64(c.Stalls)+1)
	}
	_, err := t.out.Write(t.text)
	return err
}

// head names the block before its first line, and the columns before a launch's.
func (t *printer) head(c *Cycle) {
	if !t.isNamed {
		t.text = appendHeading(t.text, c, t.blocks[c.Block].name, t.entered)
	}
	if t.launch != c.Launch {
		t.text = fmt.Appendf(t.text, t.format+"operation\n", "cycle", "unit", "iteration", "line", "node")
	}
	t.launch, t.isNamed = c.Launch, true
}

func appendHeading(text []byte, c *Cycle, block string, entered int64) []byte {
	kind := "loop"
	if c.Loop < 0 {
		kind = "block"
	}
	return fmt.Appendf(text, "launch %d: %s %s, from cycle %d\n", c.Launch, kind, block, entered)
}

// AppendOperation writes as in load.i32(3) = 7 at x[3].
func AppendOperation(text []byte, m *arch.Machine, op sim.Operation, array string) []byte {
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
	result := m.Opcode(op.Function).ResultType(op.Form)
	text = append(append(text, ") = "...), result.Format(op.Value)...)
	if op.Element >= 0 {
		text = fmt.Appendf(text, " at %s[%d]", array, op.Element)
	}
	return text
}

// operandTypes returns the type in which an operation reads each of its operands. A condition is a whole word.
func operandTypes(m *arch.Machine, op sim.Operation) []opgraph.Type {
	if fused := m.FusedOf(op.Function); fused != nil {
		var types []opgraph.Type
		for _, input := range fused.Body(op.Type).Nodes[:fused.Arity] {
			types = append(types, input.Type)
		}
		return types
	}
	opcode := op.Function.Opcode()
	arity, _ := opcode.Arity()
	if op.Predicated {
		arity++
	}
	types := make([]opgraph.Type, arity)
	for i := range types {
		types[i] = opcode.OperandType(op.Form, i, m.WordType())
	}
	return types
}
