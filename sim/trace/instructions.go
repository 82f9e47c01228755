// This file shows the instructions of OpenEdgeCGRA, as text and as a waveform.

package trace

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"cgramap/arch"
	isa "cgramap/arch/openedge"
	"cgramap/arch/signals"
	"cgramap/internal/diag"
	"cgramap/sim/openedge"
)

// Instruction is one as it runs, with what its words do not say.
type Instruction struct {
	*openedge.Frame
	Labels []isa.Label                 // by cell
	NameOf func(address uint32) string // a word of memory, such as x[3]
}

// ByCell returns the operations row by row.
func (in *Instruction) ByCell() []openedge.Operation {
	return slices.SortedFunc(in.Operations(), func(a, b openedge.Operation) int { return cmp.Compare(a.Cell, b.Cell) })
}

// Effect says what an operation has read and given, as in 12, 4 -> 16 or 7 from x[3]. Words are signed.
func (in *Instruction) Effect(op openedge.Operation) string {
	a, b, result := int32(op.Operands[0]), int32(op.Operands[1]), int32(op.Result)
	switch {
	case op.Opcode.Loads():
		return fmt.Sprintf("%d from %s", result, printable(in.NameOf(op.Address)))
	case op.Opcode.Stores():
		return fmt.Sprintf("%d to %s", result, printable(in.NameOf(op.Address)))
	case op.Opcode == isa.NOP:
		return "clears the register"
	case op.Opcode == isa.EXIT && in.IsTaken:
		return "gives way to the branch"
	case op.Opcode == isa.EXIT:
		return "ends the launch"
	case op.Opcode == isa.JUMP:
		return fmt.Sprint("to instruction ", result)
	case op.Opcode.Branches() && in.Labels[op.Cell].Role == isa.Controls && result == 1:
		return fmt.Sprintf("%d, %d -> taken", a, b)
	case op.Opcode.Branches() && in.Labels[op.Cell].Role == isa.Controls:
		return fmt.Sprintf("%d, %d -> not taken", a, b)
	}
	return fmt.Sprintf("%d, %d -> %d", a, b, result)
}

// InstructionText is [Text] for OpenEdgeCGRA. An operation starts in the first cycle of its instruction.
func InstructionText(chip isa.Chip, blockNames []string, out io.Writer, keep func(cycle int64, tile arch.Tile) bool) Watcher {
	const format = "%7v  %11v  %-6s  %4s  %-16s  %-26s  %s\n"
	var text []byte
	var entered int64
	launch, block, headedLaunch, isNamed := int64(-1), -1, int64(-1), false
	return func(c *Cycle) error {
		if c.Launch != launch || c.Block != block {
			launch, block, entered, isNamed = c.Launch, c.Block, c.Time, false
		}
		operations := slices.DeleteFunc(c.Instruction.ByCell(), func(op openedge.Operation) bool {
			return !keep(c.Time, arch.Tile{Row: chip.Row(op.Cell), Col: chip.Col(op.Cell)})
		})
		if text = text[:0]; len(operations) == 0 {
			return nil
		}
		if !isNamed {
			text, isNamed = appendHeading(text, c, printable(blockNames[block]), entered), true
		}
		if headedLaunch != launch {
			text, headedLaunch = fmt.Appendf(text, format, "cycle", "instruction", "cell", "line", "node", "operation", "effect"), launch
		}
		for _, op := range operations {
			label, line := c.Instruction.Labels[op.Cell], "-"
			if label.Line > 0 {
				line = strconv.Itoa(label.Line)
			}
			if label.Role == isa.Copies && label.Name != "" {
				label.Name = "(" + label.Name + ")"
			}
			text = fmt.Appendf(text, format, c.Time, c.Context, chip.CellName(op.Cell), line, cmp.Or(printable(label.Name), "-"), op.FullText(), c.Instruction.Effect(op))
		}
		if c.Stalls > 0 {
			text = fmt.Appendf(text, "%7d  all cells wait: the instruction takes %s\n", c.Time, diag.Count(c.Stalls+1, "cycle"))
		}
		_, err := out.Write(text)
		return err
	}
}

// The signals of a cell. Those before cellOutput are 0 while it does nothing.
const (
	cellWord = iota
	cellA
	cellB
	cellResult
	cellAddress
	cellOutput
	cellSign
	cellZero
	cellRegisters
	cellSignals = cellRegisters + isa.Registers
)

var cellSignalNames = [cellSignals]string{"operation", "a", "b", "result", "address", "out", "sign", "zero", "r0", "r1", "r2", "r3"}

// The program counter takes the place of the round and the context.
const wavePC, waveCells = waveRound, waveRound + 1

// declareCells returns the watcher that drives their signals. In the clocks between two launches' instructions cg_stall is set, and no cell does anything.
func (w *waveform) declareCells(chip isa.Chip) Watcher {
	for _, s := range controlSignals[:wavePC] {
		w.declare(s.name, s.bits)
	}
	w.declare(signals.OwnPrefix+"pc", chip.PCBits())
	for cell := range isa.Cell(chip.Cells()) {
		w.text = fmt.Appendf(w.text, "$scope module %s $end\n", chip.CellName(cell))
		for signal, name := range cellSignalNames {
			if signal == cellSign || signal == cellZero {
				w.declare(name, 1)
			} else {
				w.declare(name, isa.WordBits)
			}
		}
		w.text = append(w.text, "$upscope $end\n"...)
	}
	var next int64
	words := make([]uint64, chip.Cells()*cellSignals)
	return func(c *Cycle) error {
		for last := c.Time + int64(c.Stalls); next <= last; next++ {
			w.rise(c, next, next < last)
			w.set(wavePC, uint64(c.Context))
			if next <= c.Time {
				clear(words)
			}
			if next == c.Time {
				c.Instruction.sample(words)
			}
			for i, word := range words {
				w.set(waveCells+i, word)
			}
			w.fall()
		}
		return w.flush()
	}
}

// sample fills in the signals of all cells, which are 0 before.
func (in *Instruction) sample(words []uint64) {
	for cell := range isa.Cell(len(words) / cellSignals) {
		own := words[cell*cellSignals:]
		sign, zero := in.Flags(cell)
		own[cellOutput], own[cellSign], own[cellZero] = uint64(in.Output(cell)), bit(sign), bit(zero)
		for r := range isa.Registers {
			own[cellRegisters+r] = uint64(in.Register(cell, r))
		}
	}
	for op := range in.Operations() {
		for signal, word := range [cellOutput]uint32{op.Word(), op.Operands[0], op.Operands[1], op.Result, op.Address} {
			words[int(op.Cell)*cellSignals+signal] = uint64(word)
		}
	}
}
