// This file describes a machine for `cgramap arch`, as text and as JSON.

package report

import (
	"fmt"
	"slices"
	"strings"

	"cgramap"
	"cgramap/arch"
	"cgramap/internal/diag"
)

// Machine sums up a machine's netlist.
type Machine struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Rows        int            `json:"rows"`
	Cols        int            `json:"cols"`
	Word        int            `json:"word"`
	Contexts    int            `json:"contexts"`
	Control     string         `json:"control"` // "host" or "array"
	Banks       int            `json:"banks"`
	Scratchpad  *Scratchpad    `json:"scratchpad,omitempty"`
	DMA         *DMA           `json:"dma,omitempty"`
	Chip        string         `json:"chip,omitempty"` // only of OpenEdgeCGRA, as is the next
	Bus         string         `json:"bus,omitempty"`
	Units       []UnitKind     `json:"units"`
	Registers   int            `json:"registers"` // registered links included
	Muxes       int            `json:"muxes"`
	Constants   int            `json:"constants"`
	ContextBits int            `json:"context_bits"`
	Prices      arch.Prices    `json:"prices"`
	Area        cgramap.Area   `json:"area,omitzero"`
	Timing      cgramap.Timing `json:"timing,omitzero"`
	Warnings    []string       `json:"warnings,omitempty"`
}

// Scratchpad is the table of that name in a machine's file.
type Scratchpad struct {
	Bytes  int `json:"bytes"`
	Banks  int `json:"banks"`
	Arrays int `json:"arrays"`
}

// DMA is the table of that name in a machine's file.
type DMA struct {
	BytesPerCycle int `json:"bytes_per_cycle"`
	Latency       int `json:"latency"`
	Queue         int `json:"queue"`
}

// UnitKind is a set of units that differ only in their place.
type UnitKind struct {
	Operands  int      `json:"operands"`
	Bits      int      `json:"bits"`
	Offset    bool     `json:"offset"`
	Generator bool     `json:"generator"`
	Ops       []Op     `json:"ops"`
	Tiles     [][2]int `json:"tiles"` // row and column
}

// Op is an operation of a unit.
type Op struct {
	Name      string `json:"name"`
	Delay     int    `json:"delay"` // cycles from its start to its result; 0 is combinational
	Pipelined bool   `json:"pipelined"`
}

// DescribeMachine sums up m.
func DescribeMachine(m *arch.Machine) Machine {
	if m.OpenEdge != nil {
		return describeOpenEdge(m)
	}
	const bitstreamWord = 32
	kinds := map[arch.Kind]int{}
	for i := range m.Resources {
		kinds[m.Resources[i].Kind]++
	}
	d := Machine{
		Name: m.Name, Description: m.Description, Rows: m.Rows, Cols: m.Cols, Word: m.Bits, Contexts: m.Contexts, Control: m.Control.String(), Banks: m.Banks,
		Units: unitKinds(m), Registers: kinds[arch.Register], Muxes: kinds[arch.Mux], Constants: kinds[arch.Constant],
		ContextBits: bitstreamWord * m.ContextWords(), Prices: m.Prices, Area: cgramap.EstimateArea(m), Timing: cgramap.EstimateTiming(m), Warnings: m.Warnings,
	}
	if p := m.Scratchpad; p != nil {
		d.Scratchpad, d.DMA = &Scratchpad{Bytes: p.Bytes, Banks: p.Banks, Arrays: p.Arrays}, new(DMA(p.DMA))
	}
	return d
}

// unitKinds sorts the units of m into kinds, in the order of their first ones.
func unitKinds(m *arch.Machine) []UnitKind {
	var kinds []UnitKind
	numbers, functions := map[string]int{}, m.Functions()
	for i := range m.Units {
		unit := &m.Units[i]
		kind := UnitKind{Operands: len(unit.Operands), Bits: unit.Bits, Offset: unit.Offset != arch.NoResource, Generator: unit.Generator}
		for _, f := range functions {
			if timing := unit.Timing(f); unit.Has(f) {
				kind.Ops = append(kind.Ops, Op{Name: m.FunctionName(f), Delay: int(timing.Delay), Pipelined: timing.Busy == 1})
			}
		}
		traits := kind.String()
		if _, seen := numbers[traits]; !seen {
			numbers[traits], kinds = len(kinds), append(kinds, kind)
		}
		same := &kinds[numbers[traits]]
		same.Tiles = append(same.Tiles, [2]int{unit.Row, unit.Col})
	}
	return kinds
}

// String gives the unit's traits, and then a line of operations for each timing.
func (k UnitKind) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s of %d bits", diag.Count(k.Operands, "operand"), k.Bits)
	if k.Offset {
		b.WriteString(", an address offset")
	}
	if k.Generator {
		b.WriteString(", an address generator")
	}
	var timings []string
	names := map[string][]string{}
	for _, op := range k.Ops {
		timing := fmt.Sprintf("delay %d", op.Delay)
		if !op.Pipelined {
			timing += ", not pipelined"
		}
		if !slices.Contains(timings, timing) {
			timings = append(timings, timing)
		}
		names[timing] = append(names[timing], op.Name)
	}
	for _, timing := range timings {
		const namesInALine = 16
		fmt.Fprintf(&b, "\n  %s:", timing)
		for line := range slices.Chunk(names[timing], namesInALine) {
			if len(names[timing]) > namesInALine {
				b.WriteString("\n   ")
			}
			b.WriteString(" " + strings.Join(line, " "))
		}
	}
	return b.String()
}

// String describes the machine, with a grid that shows where each kind of unit stands.
func (m Machine) String() string {
	if m.Chip != "" {
		return m.openEdgeText()
	}
	var b strings.Builder
	b.WriteString(strings.TrimSuffix(m.Name+": "+m.Description, ": "))
	fmt.Fprintf(&b, "\n%dx%d tiles, %d-bit words, %d contexts of %d bits", m.Rows, m.Cols, m.Word, m.Contexts, m.ContextBits)
	if m.Banks > 0 {
		b.WriteString(", " + diag.Count(m.Banks, "memory bank"))
	}
	fmt.Fprintf(&b, "\n%d registers and registered links, %d muxes, %d constants\n", m.Registers, m.Muxes, m.Constants)
	control := "the host runs the code around the innermost loops, and launches each"
	if m.Control == arch.ArrayControl.String() {
		control = "a program counter runs the code around the innermost loops too"
	}
	fmt.Fprintf(&b, "control = %q: %s\n%s\n\n", m.Control, control, m.memory())
	places := newGrid(m.Rows, m.Cols)
	var legend strings.Builder
	for i, kind := range m.Units {
		label := fmt.Sprintf("u%d", i+1)
		fmt.Fprintf(&legend, "%s: %s with %s\n", label, diag.Count(len(kind.Tiles), "unit"), kind)
		for _, tile := range kind.Tiles {
			lines := &places[tile[0]][tile[1]]
			*lines = []string{strings.Join(append(*lines, label), "+")}
		}
	}
	legend.WriteString("A delay counts the cycles until the unit's result; a register or registered link then takes one more.\n")
	p := m.Prices
	fmt.Fprintf(&b, "%s\n\n%s\nprices in cycles: launch %d, live_word %d, config %d a word, host_op %d, host_memory %d, transfer %d\n",
		strings.Join(places.Lines(), "\n"), &legend, p.Launch, p.LiveWord, p.Config, p.HostOp, p.HostMemory, p.Transfer)
	writeArea(&b, m.Area)
	fmt.Fprintf(&b, "timing (an estimate): %s on the longest path\n", diag.Count(m.Timing.Depth, "gate"))
	return b.String()
}

func (m Machine) memory() string {
	if m.Scratchpad == nil {
		return unboundedMemory
	}
	return fmt.Sprintf("scratchpad: %d bytes in %s, and a table of %s\nDMA: %s to start a block, then %s a cycle; a queue of %s",
		m.Scratchpad.Bytes, diag.Count(m.Scratchpad.Banks, "bank"), diag.Count(m.Scratchpad.Arrays, "array"),
		diag.Count(m.DMA.Latency, "cycle"), diag.Count(m.DMA.BytesPerCycle, "byte"), diag.Count(m.DMA.Queue, "block"))
}

func writeArea(b *strings.Builder, a cgramap.Area) {
	percent := 100 / float64(a.Total)
	fmt.Fprintf(b, "area (an estimate): %.3g transistors = units %.0f%% + muxes %.0f%% + registers %.0f%% + context memory %.0f%% + control %.0f%%", float64(a.Total),
		percent*float64(a.Units), percent*float64(a.Muxes), percent*float64(a.Registers), percent*float64(a.ContextMemory), percent*float64(a.Control))
	if a.Scratchpad > 0 {
		fmt.Fprintf(b, " + scratchpad %.0f%%", percent*float64(a.Scratchpad))
	}
	b.WriteString("\n")
}

// MachineList returns a line for each machine.
func MachineList(machines []Machine) string {
	var table [][]string
	for _, m := range machines {
		table = append(table, []string{m.Name, m.Description})
	}
	return strings.Join(align(table), "\n") + "\n"
}
