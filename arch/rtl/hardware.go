// Package rtl writes a machine as Verilog, with a testbench that replays the host's part of a run.
// The hardware follows from the netlist and the configuration's layout alone, and shares no code with
// the simulator, so each judges the other. docs/guide/hardware.md describes the modules, the ports and the files.
//
// This package may change in any release.
package rtl

import (
	"cmp"
	_ "embed" // for the modules that are the same in every machine
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/arch/signals"
	"cgramap/internal/diag"
)

var (
	//go:embed verilog/controller.v
	controllerModule string
	//go:embed verilog/arbiter.v
	arbiterModule string
	//go:embed verilog/results.v
	resultsModule string
)

// Design is a machine's hardware.
type Design struct {
	machine    *arch.Machine
	scratchpad *arch.Scratchpad // the machine's, or nil
	registers  arch.Port
	names      signals.Names

	contextWords int
	places       map[arch.ResourceID][]arch.Place // by their owner

	units []*unitKind // by UnitID
	kinds []*unitKind
	tiles []*tile
}

// NewDesign refuses only a machine that is too large for the host port's addresses.
func NewDesign(m *arch.Machine) (*Design, error) {
	if m.OpenEdge != nil {
		return nil, diag.Errorf(diag.Pos{File: m.Name}, "cgramap writes Verilog only for machines of its own design, and this is OpenEdgeCGRA").
			WithHint("its designers publish the RTL as esl-epfl/OpenEdgeCGRA, and cgramap driver writes the firmware for it")
	}
	d := &Design{machine: m, scratchpad: m.Scratchpad, registers: m.Port(), names: signals.Of(m), contextWords: m.ContextWords(), places: map[arch.ResourceID][]arch.Place{}}
	if d.contextWords > 1<<indexWidth {
		return nil, diag.Errorf(diag.Pos{File: m.Name}, "a context has %d words, and the host port reaches %d", d.contextWords, 1<<indexWidth).
			WithHint("make the grid or its tiles smaller")
	}
	if d.registers.Bits > hostWidth {
		return nil, diag.Errorf(diag.Pos{File: m.Name}, "the host's registers need addresses of %d bits, and its port has %d", d.registers.Bits, hostWidth).
			WithHint("lower contexts, or make the grid or its tiles smaller")
	}
	for _, place := range m.Settings() {
		d.places[place.Owner] = append(d.places[place.Owner], place)
	}
	d.sortUnits()
	d.sortTiles()
	return d, nil
}

// place returns a field that the owner has.
func (d *Design) place(owner arch.ResourceID, role arch.Role, operand int) arch.Place {
	places := d.places[owner]
	return places[slices.IndexFunc(places, func(p arch.Place) bool { return p.Role == role && p.Operand == operand })]
}

// bitRange is a run of a context's bits.
type bitRange struct{ first, width int }

// wordsOf returns the whole words that hold a tile's fields, or the controller's.
func wordsOf(places []arch.Place) bitRange {
	last := places[len(places)-1]
	width := last.First + last.Width - places[0].First
	return bitRange{places[0].First, width + -width&(hostWidth-1)}
}

// padding selects the bits that lie in none of the fields from the signal that carries r.
func (r bitRange) padding(signal string, places []arch.Place) (gaps []string) {
	next := r.first
	for _, p := range append(slices.Clip(places), arch.Place{First: r.first + r.width}) {
		if p.First > next {
			gaps = append(gaps, r.slice(signal, arch.Place{First: next, Width: p.First - next}))
		}
		next = p.First + p.Width
	}
	return gaps
}

// slice selects a field from the signal that carries r.
func (r bitRange) slice(signal string, p arch.Place) string {
	return slice(signal, r.width, p.First-r.first, p.Width)
}

// Verilog returns the module cgra with all that it needs, but for the simulation models.
func (d *Design) Verilog() string {
	var text strings.Builder
	m := d.machine
	fmt.Fprintf(&text, "// An array of %dx%d tiles with %d-bit words and %d contexts, written by cgramap. Its top module is cgra.\n", m.Rows, m.Cols, m.Bits, m.Contexts)
	text.WriteString(fileWaiver)
	if d.hasStructuralLoop() {
		text.WriteString(loopWaiver)
	}
	text.WriteString("\nmodule cgra" + d.top().text())
	d.writeTiles(&text)
	d.writeUnits(&text)
	d.writeContextModules(&text)
	text.WriteString("\n" + controllerModule)
	if len(d.unitsThat(delivers)) > 0 {
		text.WriteString("\n" + resultsModule)
	}
	if d.isBanked() {
		text.WriteString("\n" + arbiterModule)
	}
	if d.scratchpad != nil {
		d.writeScratchpadModules(&text)
	}
	library, _ := operatorLibrary(m)
	return text.String() + "\n" + library
}

// Modelled returns the functions that only a simulation model computes.
func (d *Design) Modelled() []string { return modelledFunctions(d.machine) }

const fileWaiver = `
// Waiver: this file holds several modules, so not all can have its name.
/* verilator lint_off DECLFILENAME */
// Waiver: Verilator takes a name in a function to hide one in an enclosing instance, such as a name from the machine's file.
/* verilator lint_off VARHIDDEN */
`

const loopWaiver = `
// Waiver: this machine's muxes or combinational units form loops. No legal configuration closes one,
// and every select is 0 while the array is idle. Timing analysis needs constraints that break them.
/* verilator lint_off UNOPTFLAT */
`

func (d *Design) unitOf(result arch.ResourceID) int {
	unit, _ := slices.BinarySearchFunc(d.machine.Units, result, func(u arch.Unit, id arch.ResourceID) int { return cmp.Compare(u.Result, id) })
	return unit
}

// sources returns the resources whose words can reach this one without passing a register.
func (d *Design) sources(id arch.ResourceID) []arch.ResourceID {
	m := d.machine
	switch m.Resources[id].Kind {
	case arch.Mux:
		return m.Resources[id].Inputs
	case arch.Result:
		if unit := d.unitOf(id); d.units[unit].delays[0] != nil {
			return inputsOf(&m.Units[unit])
		}
	}
	return nil
}

// hasStructuralLoop reports whether some setting of the muxes would close a loop without a register.
func (d *Design) hasStructuralLoop() bool {
	count := len(d.machine.Resources)
	readers, waiting := make([][]arch.ResourceID, count), make([]int, count)
	var settled []arch.ResourceID
	for id := range arch.ResourceID(count) {
		for _, source := range d.sources(id) {
			readers[source] = append(readers[source], id)
			waiting[id]++
		}
		if waiting[id] == 0 {
			settled = append(settled, id)
		}
	}
	for i := 0; i < len(settled); i++ {
		for _, reader := range readers[settled[i]] {
			waiting[reader]--
			if waiting[reader] == 0 {
				settled = append(settled, reader)
			}
		}
	}
	return len(settled) < count
}
