package openedge

// Bus says which accesses of one instruction have to wait for each other, besides those of one column.
type Bus uint8

// The buses.
const (
	Ideal       Bus = iota // columns never conflict
	Shared                 // one access in a cycle
	Interleaved            // one access in a cycle for each bank, and successive words lie in successive banks
)

// Chip is the parameters of the design.
type Chip struct {
	Rows, Cols   int
	Instructions int // of a cell
	Bus          Bus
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
