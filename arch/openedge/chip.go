package openedge

import "cgramap/internal/diag"

// Bus says which accesses of one instruction have to wait for each other, besides those of one column.
type Bus uint8

// The buses.
const (
	Ideal       Bus = iota // columns never conflict
	Shared                 // one access in a cycle
	Interleaved            // one access in a cycle for each bank, and successive words lie in successive banks
)

// BusNames are the buses as a machine's file names them.
var BusNames = diag.Names[Bus]{"ideal", "shared", "interleaved"}

func (b Bus) String() string { return BusNames.Of(b) }

// Chip is the parameters of the design.
type Chip struct {
	Rows, Cols   int
	Instructions int // of a cell
	Bus          Bus
	Banks        int // of the interleaved bus; a power of 2
}

// Cell is a cell's number, row by row.
type Cell int

// Cells returns their number.
func (c Chip) Cells() int { return c.Rows * c.Cols }

// Row returns a cell's row, from the top.
func (c Chip) Row(cell Cell) int { return int(cell) / c.Cols }

// Col returns a cell's column, from the left.
func (c Chip) Col(cell Cell) int { return int(cell) % c.Cols }

// Neighbour returns the cell whose output register a source from Self to Bottom names. The array is a torus.
func (c Chip) Neighbour(cell Cell, s Source) Cell {
	step := [...][2]int{Left: {0, -1}, Right: {0, 1}, Top: {-1, 0}, Bottom: {1, 0}}[s]
	return Cell((c.Row(cell)+step[0]+c.Rows)%c.Rows*c.Cols + (c.Col(cell)+step[1]+c.Cols)%c.Cols)
}

// Reads returns the other cells whose outputs or flags an operation names.
func (c Chip) Reads(cell Cell, o Operation) (others []Cell) {
	for _, s := range [...]Source{o.A, o.B, o.Flags} {
		if s >= Left && s <= Bottom && c.Neighbour(cell, s) != cell {
			others = append(others, c.Neighbour(cell, s))
		}
	}
	return others
}

// Cycles returns how long an instruction lasts. The two differ only on the interleaved bus, where that depends on the addresses.
func (c Chip) Cycles(instruction []uint32) (least, most int) {
	least = 1
	all, inColumn := 0, make([]int, c.Cols)
	for cell, word := range instruction {
		if op := Decode(word).Opcode; op.Multiplies() {
			least = max(least, MultiplyCycles)
		} else if col := c.Col(Cell(cell)); op.Accesses() {
			all, inColumn[col] = all+1, inColumn[col]+1
			least = max(least, inColumn[col]+1)
		}
	}
	switch most = max(least, all+1); c.Bus {
	case Ideal:
		return least, least
	case Shared:
		return most, most
	}
	return max(least, (all+c.Banks-1)/c.Banks+1), most
}
