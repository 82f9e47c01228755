// This file writes a unit's way to a scratchpad. The unit gives only a subscript and an entry of the array table.
// A bank answers after the step's end, so a load enters the pipeline as 0, and its word joins it in the first register.

package rtl

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

// tableReaches returns a memory unit's signals to its cgra_access.
func (d *Design) tableReaches() []reach {
	word := d.machine.Bits
	return []reach{
		{"output", "entry", indexBits(d.scratchpad.Arrays)}, {"output", "subscript", d.subscriptWidth()}, {"output", "packs", 1}, {"input", "has_element", 1},
		{"output", "loads", 1}, {"output", "stores", 1}, {"output", "stored", word}, {"input", "loaded", word},
	}
}

func (w *unitWriter) writeSubscript(subscript string) {
	w.line("assign entry = array;")
	w.line("assign subscript = %s;", subscript)
	packs := "1'b0"
	if packed := w.functionsFor(opgraph.Opcode.IsPackedAccess, w.functions); len(packed) > 0 {
		packs = w.is(packed...)
	}
	w.line("assign packs = %s;", packs)
}

func (w *unitWriter) functionsFor(test func(opgraph.Opcode) bool, among []arch.Function) []arch.Function {
	return slices.DeleteFunc(slices.Clone(among), func(f arch.Function) bool { return !test(f.Opcode()) })
}

// lateLoads returns the unit's loads of some delay that go to a scratchpad.
func (w *unitWriter) lateLoads(delay int) []arch.Function {
	if w.scratchpad == nil {
		return nil
	}
	return w.functionsFor(opgraph.Opcode.Loads, w.delays[delay])
}

// writeLateLoads writes what [unitWriter.due] reads.
func (w *unitWriter) writeLateLoads() {
	if w.scratchpad == nil || !w.unit.AccessesMemory() {
		return
	}
	if len(w.functionsFor(opgraph.Opcode.Loads, w.functions)) == 0 {
		w.spare("unused_loaded", []string{"loaded"})
		return
	}
	w.section("The last step's load")
	w.line("reg %sloaded_type;", span(w.place(w.unit.Result, arch.RoleType, 0).Width))
	w.line("always @(posedge clk) if (step) loaded_type <= type_to;")
	w.wire(w.word, "arrived", "")
	w.instance("cgra_port_wrap", "wrap_loaded", connect("type_to", "loaded_type"), connect("word", "loaded"), connect("wrapped", "arrived"))
	for delay := range w.depth() + 1 {
		if loads := w.lateLoads(delay); len(loads) > 0 {
			w.line("reg arrives_in_%d;", delay)
			w.line("always @(posedge clk) if (clear || step) arrives_in_%d <= !clear && loads && (%s);", delay, w.is(loads...))
		}
	}
}

// due returns what a register of the pipeline passes on.
func (w *unitWriter) due(delay int) string {
	register := fmt.Sprintf("due_in_%d", delay)
	if len(w.lateLoads(delay)) == 0 {
		return register
	}
	arrived := "arrived"
	if w.tellsLive {
		arrived = "{1'b1, arrived}"
	}
	return fmt.Sprintf("(arrives_in_%d ? %s : %s)", delay, arrived, register)
}
