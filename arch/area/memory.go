// This file counts the logic between the memory units and their memory.

package area

import (
	"math/bits"

	"cgramap/arch"
)

func bankRows(s *arch.Scratchpad) int { return s.Bytes / s.Banks / s.WordBytes }

// localBits returns the width of a byte's address.
func localBits(s *arch.Scratchpad) int {
	return indexBits(bankRows(s)) + bits.TrailingZeros(uint(s.Banks*s.WordBytes))
}

func memoryPorts(m *arch.Machine) (ports int) {
	for id := range m.Units {
		if m.Units[id].AccessesMemory() {
			ports++
		}
	}
	return ports
}

// addArbiter counts what stalls a machine that has banks but no scratchpad.
func (c *Counts) addArbiter(m *arch.Machine, ports int) {
	c.add(bankedPortBit, ports*m.Bits)
	c.add(bankedPair, ports*(ports-1))
	if bits.OnesCount(uint(m.Banks)) > 1 {
		c.add(bankModulo, ports)
	}
}

// addCrossbar counts the ways from each port to each bank for a row's number and a word, and as many back. The host has a port too.
func (c *Counts) addCrossbar(ports, banks, rowBits, word int) {
	c.add(crossbarBit, (ports*banks+(ports+1)*(banks-1))*(rowBits+word))
}

func (c *Counts) addScratchpad(m *arch.Machine, ports int) {
	const modeBits, pitchBits = 7, hostBits - arch.ModePitchAt
	s := m.Scratchpad
	word, bus := 8*s.WordBytes, 8*max(s.WordBytes, s.DMA.BytesPerCycle)
	c.add(subordinate, 1)
	c.add(sideBit, bus)
	c.add(tableBit, s.Arrays*(3*hostBits+modeBits+pitchBits))
	c.add(tableReadBit, (s.Arrays-1)*(ports*(localBits(s)+2*hostBits+modeBits)+hostBits+pitchBits))
	c.add(accessBit, ports*(hostBits+m.Bits))
	c.addCrossbar(ports, s.Banks, indexBits(bankRows(s)), word)
	c.add(engine, 1)
	c.add(engineAddressBit, localBits(s))
	c.add(engineBusBit, bus)
}

// outerCrossbar returns the terms of the crossbar that banks need on a machine without a scratchpad.
// The Verilog leaves it to the memory outside, so it has the weights of a scratchpad's.
func outerCrossbar(m *arch.Machine) *Counts {
	c := &Counts{}
	if m.Banks > 0 {
		c.addCrossbar(memoryPorts(m), m.Banks, hostBits-bits.Len(uint(m.Banks))+1, m.Bits)
	}
	return c
}
