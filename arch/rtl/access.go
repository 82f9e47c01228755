// This file writes a unit's way to memory: when it loads or stores, and at which address.

package rtl

import (
	"fmt"

	"cgramap/arch"
	"cgramap/opgraph"
)

const addressWidth = 32

// hasElement returns the test that an access has an element to reach.
func (w *unitWriter) hasElement() string {
	if w.scratchpad != nil {
		return "has_element"
	}
	return "length != " + number(addressWidth, 0)
}

// writeRequest drives the unit's requests to memory, and returns the signal that holds a load's word.
func (w *unitWriter) writeRequest() string {
	w.line("assign loads = %s;", w.actsAs(opgraph.Load, opgraph.PackedLoad))
	w.line("assign stores = %s;", w.actsAs(opgraph.Store, opgraph.PackedStore))
	if w.scratchpad != nil {
		w.line("assign stored = carried;")
		return number(w.word, 0) // its word comes late
	}
	if w.machine.PacksMemory() {
		w.wire(w.word, "lanes_loaded", "")
		return "lanes_loaded"
	}
	w.line("assign stored = carried;")
	return "loaded"
}

// subscriptWidth returns how many bits of an address and of an offset count.
func (d *Design) subscriptWidth() int { return min(d.machine.IntegerBits(), addressWidth) }

func (w *unitWriter) writeAddress() {
	width := w.subscriptWidth()
	index := slice("a", w.word, 0, width)
	if w.unit.Generator {
		index = fmt.Sprintf("(generated ? %s + iteration[%d:0] * %s : %s)", slice("start", addressWidth, 0, width), width-1, slice("stride", addressWidth, 0, width), index)
	}
	if w.unit.Offset != arch.NoResource {
		index += " + " + slice("offset", w.word, 0, width)
	}
	if w.scratchpad != nil {
		w.writeSubscript(index)
		return
	}
	if spare := addressWidth - width; spare > 0 {
		w.section("A short index has a sign only if it would lie past the array's end without one.")
		w.wire(width, "short_index", index)
		index = fmt.Sprintf("{{%d{short_index[%d] && {%s, short_index} >= length}}, short_index}", spare, width-1, number(spare, 0))
	}
	w.wire(addressWidth, "index", index)
	element := w.writeWrap("index", "length")
	if w.machine.PacksMemory() {
		w.writeLanes(element)
		return
	}
	w.line("assign address = loads || stores ? base + (%s) : %s;", element, number(addressWidth, 0))
}

// writeWrap returns the element that a signed index reaches in an array around which it wraps, as [opgraph.PortIndex] says.
func (w *unitWriter) writeWrap(index, length string) string {
	w.section("The index wraps by a mask and one subtraction. A negative one is inverted, and counts back from the array's end.")
	w.wire(addressWidth, "mask1", length+" - "+number(addressWidth, 1))
	for ones := 1; ones < addressWidth; ones *= 2 {
		w.wire(addressWidth, fmt.Sprint("mask", 2*ones), fmt.Sprintf("mask%d | mask%[1]d >> %[1]d", ones))
	}
	w.wire(addressWidth, "masked", fmt.Sprintf("(%s[31] ? ~%[1]s : %[1]s) & mask%d", index, addressWidth))
	w.wire(addressWidth, "remainder", fmt.Sprintf("masked < %s ? masked : masked - %[1]s", length))
	return fmt.Sprintf("%s[31] ? %s + ~remainder : remainder", index, length)
}

// spareAddressBits returns the bits of the unit's inputs that are too high to count in an address.
func (w *unitWriter) spareAddressBits() (spare []string) {
	width := w.subscriptWidth()
	if w.unit.Offset != arch.NoResource && w.word > width {
		spare = append(spare, slice("offset", w.word, width, w.word-width))
	}
	if w.unit.Generator && width < addressWidth {
		spare = append(spare, slice("start", addressWidth, width, addressWidth-width), slice("stride", addressWidth, width, addressWidth-width))
	}
	return spare
}
