// This file writes a memory port's way to the lanes of a word, for a machine that packs memory.

package rtl

import (
	"fmt"

	"cgramap/arch"
	"cgramap/opgraph"
)

const byteWidth = 8

// strobes returns the signal that says which bytes of a word a store writes, if the machine has it.
func (d *Design) strobes() []reach {
	if !d.machine.PacksMemory() {
		return nil
	}
	return []reach{{"output", "strobes", d.machine.Bits / byteWidth}}
}

// actsAs is acts for a plain access together with its packed form.
func (w *unitWriter) actsAs(plain, packed opgraph.Opcode) string {
	if !has(w.unit, packed) {
		return w.acts(plain)
	}
	return fmt.Sprintf("(%s) || (%s)", w.acts(plain), w.acts(packed))
}

// writeLanes drives the port's address, data and strobes, and the wire lanes_loaded, given the element's number.
func (w *unitWriter) writeLanes(element string) {
	const shiftWidth, packedBytes = addressWidth - arch.LaneShiftAt, opgraph.PackedBits / byteWidth
	bytes := w.word / byteWidth
	w.section("The top of the base says how many elements share a word. A packed access takes all of them, and any other one.")
	w.wire(addressWidth, "element", element)
	w.wire(shiftWidth, "lane_shift", slice("base", addressWidth, arch.LaneShiftAt, shiftWidth))
	w.wire(1, "all_lanes", w.is(arch.FunctionOf(opgraph.PackedLoad), arch.FunctionOf(opgraph.PackedStore)))
	w.wire(2, "first_byte", "all_lanes || lane_shift == 2'd0 ? 2'd0 : lane_shift == 2'd1 ? {element[0], 1'b0} : element[1:0]")
	w.line("assign address = loads || stores ? {%s, %s} + (element >> lane_shift) : %s;",
		number(shiftWidth, 0), slice("base", addressWidth, 0, arch.LaneShiftAt), number(addressWidth, 0))
	w.line("assign lanes_loaded = loaded >> {first_byte, 3'b0};")
	w.line("assign stored = carried << {first_byte, 3'b0};")
	w.line("assign strobes = lane_shift == 2'd0 ? %s : all_lanes ? %s : (lane_shift == 2'd1 ? %s : %s) << first_byte;",
		number(bytes, 1<<bytes-1), number(bytes, 1<<packedBytes-1), number(bytes, 0b11), number(bytes, 0b1))
}
