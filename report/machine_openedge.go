// This file describes OpenEdgeCGRA for `cgramap arch`, in the chip's own words.

package report

import (
	"fmt"
	"strings"

	"cgramap/arch"
	"cgramap/arch/openedge"
)

func describeOpenEdge(m *arch.Machine) Machine {
	chip, cell := m.OpenEdge, UnitKind{Operands: 2, Bits: m.Bits}
	for op := openedge.SADD; op <= openedge.EXIT; op++ {
		alone := make([]uint32, chip.Cells())
		alone[0] = openedge.Operation{Opcode: op}.Word()
		cycles, _ := chip.Cycles(alone)
		cell.Ops = append(cell.Ops, Op{Name: op.String(), Delay: cycles - 1, Pipelined: cycles == 1})
	}
	for i := range m.Units {
		cell.Tiles = append(cell.Tiles, [2]int{m.Units[i].Row, m.Units[i].Col})
	}
	return Machine{
		Name: m.Name, Description: m.Description, Rows: m.Rows, Cols: m.Cols, Word: m.Bits, Contexts: m.Contexts, Control: m.Control.String(),
		Chip: "openedge", Bus: chip.Bus.String(), Banks: chip.Banks, Units: []UnitKind{cell}, Registers: chip.Cells() * (openedge.Registers + 1),
		Constants: chip.Cells(), ContextBits: chip.Cells() * openedge.WordBits, Prices: m.Prices, Warnings: m.Warnings,
	}
}

func (m Machine) openEdgeText() string {
	var b strings.Builder
	b.WriteString(strings.TrimSuffix(m.Name+": "+m.Description, ": "))
	fmt.Fprintf(&b, "\n%dx%d cells on a torus, %d-bit words, %d instructions of %d bits\n", m.Rows, m.Cols, m.Word, m.Contexts, m.ContextBits)
	fmt.Fprintf(&b, "a cell has %d registers, and an output that its four neighbours read\n", openedge.Registers)
	fmt.Fprintf(&b, "bus = %q: a column makes one access in a cycle, and %s\n\n", m.Bus, map[string]string{
		openedge.Ideal.String():       "columns never wait for each other",
		openedge.Shared.String():      "so does the whole array",
		openedge.Interleaved.String(): fmt.Sprintf("so does each bank; there are %d", m.Banks),
	}[m.Bus])
	var names [openedge.MultiplyCycles][]string
	for _, op := range m.Units[0].Ops {
		names[op.Delay] = append(names[op.Delay], op.Name)
	}
	for delay, cycles := range []string{"1 cycle", "2 cycles or more", "3 cycles"} {
		fmt.Fprintf(&b, "%s: %s\n", cycles, strings.Join(names[delay], " "))
	}
	p := m.Prices
	fmt.Fprintf(&b, "All cells wait for an instruction's slowest operation.\n\nprices in cycles: launch %d, live_word %d, config %d a word, host_op %d, host_memory %d\n",
		p.Launch, p.LiveWord, p.Config, p.HostOp, p.HostMemory)
	b.WriteString("area: there is no estimate for this chip\n")
	return b.String()
}
