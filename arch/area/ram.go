// This file counts RAMs as SRAM macros. Their organisation and the transistors of each cell are those of OpenRAM
// (github.com/VLSIDA/OpenRAM at b6a6f12: compiler/sram_config.py, compiler/modules and technology/freepdk45/sp_lib).

package area

import (
	"math/bits"

	"cgramap/arch"
	"cgramap/opgraph"
)

// RAM is a set of like macros.
type RAM struct {
	Component    Component
	Count        int
	Words, Width int
	Ports        int // 1, or 2 if it reads and writes in the same clock
}

// RAMs returns the memories that m's Verilog has.
func RAMs(m *arch.Machine) []RAM {
	words, outputs := m.ContextWords(), 0
	for id := range m.Units {
		if m.Units[id].Has(arch.FunctionOf(opgraph.Output)) {
			outputs++
		}
	}
	rams := []RAM{
		{ContextMemory, words / wordsInAMacro, m.Contexts, wordsInAMacro * hostBits, 1},
		{ContextMemory, min(words%wordsInAMacro, 1), m.Contexts, words % wordsInAMacro * hostBits, 1},
		{Control, outputs, m.Contexts, m.Bits, 1},
	}
	if s := m.Scratchpad; s != nil {
		block := 1 + 2*hostBits + 2*localBits(s) + 2*(localBits(s)+1) // a direction, two addresses with their strides, and two counts
		rams = append(rams, RAM{Scratchpad, s.Banks, bankRows(s), 8 * s.WordBytes, 1}, RAM{Scratchpad, 1, s.DMA.Queue, block, 2})
	}
	return rams
}

// Transistors returns those of all the macros.
func (r RAM) Transistors() int64 {
	const (
		cell, secondPort      = 6, 4
		precharge, columnMux  = 3, 2
		senseAmp, writeDriver = 11, 12
		flipFlop              = 22
		decoder, wordDriver   = 6, 6 // each is a NAND and an inverter
		control               = 200  // a delay chain of 45 inverters, two flip-flops and a dozen gates
		mostWays              = 16
	)
	ways := 1 // the words in a row, which make the array about square
	for ways < mostWays && 2*ways*ways*r.Width < r.Words {
		ways *= 2
	}
	rows, columns := (r.Words+ways-1)/ways, ways*r.Width
	periphery := control + indexBits(r.Words)*flipFlop + rows*(decoder+wordDriver) + columns*precharge
	if ways > 1 {
		periphery += columns * columnMux
	}
	cells := int64(rows) * int64(columns+r.Ports) // a replica column times each port's reads
	return int64(r.Count) * (cells*int64(cell+secondPort*(r.Ports-1)) + int64(r.Ports*periphery+r.Width*(senseAmp+writeDriver+flipFlop)))
}

// indexBits returns the width of a signal that numbers n things.
func indexBits(n int) int { return max(bits.Len(uint(n-1)), 1) }
