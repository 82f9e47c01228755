// This file follows paths from a unit's operands to memory, and to the stall.

package timing

import (
	"math/bits"

	"cgramap/arch"
	"cgramap/opgraph"
)

const addressBits = 32

// access is the paths to a unit's request.
type access struct {
	acts    Path // it loads or stores, and knows which bytes
	bank    Path // the address's low bits
	address Path
}

// product passes p through a multiplier, which lacks the gates with which an operator wraps its value.
func (t *tracer) product(p Path, width int) Path {
	return p.then(t.model.opcodeDepth(opgraph.Mul, width)-t.model.opcodeDepth(opgraph.Mov, width), operatorGate)
}

func (t *tracer) access(u *arch.Unit) access {
	width := min(t.IntegerBits(), addressBits)
	index, add := t.operands(u), Path.add
	if u.Generator { // the iteration's low bits come early, and the multiplier is deepest for them
		index, add = latest(index, t.product(t.field.addAgain(width), width)).gates(1), Path.addAgain
	}
	if u.Offset != arch.NoResource {
		index, add = add(latest(index, t.arrival(u.Offset)), width), Path.addAgain
	}
	if width < addressBits { // a short index has a sign only past the array's end
		index, add = index.compare(width), Path.add
	}
	if t.Scratchpad != nil {
		masked := index.gates(2)
		moved := add(masked, addressBits)
		shifted := latest(moved, masked.gates(1).compare(addressBits)).gates(3)
		return access{acts: moved.compare(addressBits).gates(2), bank: shifted.addAgain(levels(t.Scratchpad.Banks * t.Scratchpad.WordBytes)), address: shifted.addAgain(levels(t.Scratchpad.Bytes))}
	}
	mask := t.field.add(addressBits).reduce(addressBits)
	remainder := latest(index.gates(1), mask).gates(1).add(addressBits)
	a := access{acts: t.starts(), bank: remainder.gates(4), address: remainder.addAgain(addressBits).gates(1).addAgain(addressBits).gates(1)}
	a.bank = a.bank.add(levels(t.Banks))
	if t.PacksMemory() {
		a.acts, a.address = remainder.gates(6), a.address.gates(2)
	}
	return a
}

// traceMemory returns the path to the signal that stalls the array.
func (t *tracer) traceMemory() Path {
	last, ports := access{t.register, t.register, t.register}, 0
	for id := range t.Units {
		if u := &t.Units[id]; u.AccessesMemory() {
			a := t.access(u)
			last, ports = access{latest(last.acts, a.acts), latest(last.bank, a.bank), latest(last.address, a.address)}, ports+1
		}
	}
	t.end(last.address)
	switch {
	case t.Scratchpad != nil:
		return t.traceScratchpad(last, ports)
	case t.Banks == 0 || ports < 2:
		return t.register
	case bits.OnesCount(uint(t.Banks)) > 1: // the sum of the address's weighted bits, and a subtraction for each of five bits above the bank's
		const spare = 5
		last.bank = last.address.addAgain(addressBits)
		for range spare {
			last.bank = last.bank.compare(levels(t.Banks) + spare).gates(1)
		}
	}
	return last.bank.gates(1).reduce(levels(t.Banks)).gates(2).reduce(ports).reduce(ports)
}

// traceScratchpad follows a request through the choice of each bank's port. A load is granted if its row is the one that its bank reads.
func (t *tracer) traceScratchpad(last access, ports int) Path {
	s := t.Scratchpad
	rows := s.Bytes / s.Banks / s.WordBytes
	claims := latest(last.acts.gates(2), last.bank.reduce(levels(s.Banks))).gates(1)
	chosen := claims.reduce(ports).gates(1).reduce(ports).gates(1)
	row := latest(chosen, last.address).gates(1).mux(ports)
	t.end(row.gates(1).mux(rows))

	// An access to main memory multiplies its index by the pitch, and the DMA engine finds a beat's bytes from two sums.
	t.end(t.product(t.register.mux(s.Arrays), addressBits).gates(4))
	t.end(t.register.gates(3).add(levels(s.Bytes)).compare(levels(s.Bytes)).gates(8).add(levels(s.Bytes)).mux(rows))
	return row.mux(s.Banks).gates(1).reduce(levels(rows)).gates(3).reduce(ports)
}
