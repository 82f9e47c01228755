// This file is the resources of a block, and their prices under negotiated congestion: a resource may have several users for a while,
// and costs more the more it has now, and the more often it has had too many.

package place

import (
	"slices"

	"cgramap/arch/openedge"
)

// Location is a cell's output register or one of its registers.
type Location int16

const perCell = 1 + openedge.Registers

const nowhere Location = -1

// Locations returns how many a chip has.
func Locations(chip openedge.Chip) int { return chip.Cells() * perCell }

// OutputOf returns a cell's output register.
func OutputOf(cell openedge.Cell) Location { return Location(cell * perCell) }

// RegisterOf returns one of a cell's registers.
func RegisterOf(cell openedge.Cell, register int) Location {
	return OutputOf(cell) + 1 + Location(register)
}

// Cell returns the cell that has the location.
func (l Location) Cell() openedge.Cell { return openedge.Cell(l / perCell) }

// Register returns the register's number, or -1 for the output register.
func (l Location) Register() int { return int(l%perCell) - 1 }

func (l Location) isOutput() bool { return l%perCell == 0 }

// cost is an integer, so that every computer finds the same placement.
type cost int64

const (
	infinite    cost = 1 << 40 // sums of a few do not overflow
	copyCost    cost = 1000
	cycleCost        = 4 * copyCost
	lateCost         = 4 * copyCost // at first, for each instruction by which a reader comes too early
	historyStep      = copyCost * 2 / 5
)

// percent is a factor in hundredths.
type percent int64

func (c cost) times(p percent) cost { return c * cost(p) / 100 }

// user tells apart what may not share a resource: the values, and the iterations of one value.
type user int32

func userOf(value nodeID, time int) user { return user(value)<<12 | user(time) }

type use struct {
	user  user
	count int32
}

// grid has a resource for each location at the end of each slot, and then one for each column's two pointers.
type grid struct {
	locations, slots int
	uses             [][]use
	base, history    []cost
	price            []cost
	pressure         percent // what each present user multiplies a price by
	overused         int
}

func newGrid(chip openedge.Chip, slots int, isLoop bool) grid {
	g := grid{locations: Locations(chip), slots: slots}
	size := g.locations*slots + 2*chip.Cols
	g.uses, g.base, g.history, g.price = make([][]use, size), make([]cost, size), make([]cost, size), make([]cost, size)
	wait := copyCost / 10
	if isLoop { // where a value must move on after II instructions
		wait = max(wait, copyCost/cost(2*slots))
	}
	for r := range g.base {
		g.base[r] = copyCost
		if at := Location(r % g.locations); r < g.locations*slots && !at.isOutput() {
			g.base[r] = wait + 2*cost(at.Register()) // the low ones first, so that whole registers stay free for other blocks' variables
		}
	}
	return g
}

func (g *grid) resource(at Location, time int) int { return time%g.slots*g.locations + int(at) }

func (g *grid) pointerResource(col, which int) int { return g.locations*g.slots + 2*col + which }

// prices returns those of all locations at one time.
func (g *grid) prices(time int) []cost { return g.price[g.resource(0, time):][:g.locations] }

func (g *grid) reprice(r int) {
	own := g.base[r] + g.history[r]
	g.price[r] = min(infinite, own+(own+copyCost).times(g.pressure)*cost(len(g.uses[r])))
}

// close keeps every search away from a resource.
func (g *grid) close(r int) { g.base[r], g.price[r] = infinite, infinite }

// occupy adds a use, or with -1 removes one.
func (g *grid) occupy(r int, u user, times int32) {
	uses := g.uses[r]
	i := slices.IndexFunc(uses, func(other use) bool { return other.user == u })
	switch {
	case i < 0:
		g.overused += bit(len(uses) > 0)
		g.uses[r] = append(uses, use{u, times})
	case uses[i].count+times == 0:
		g.overused -= bit(len(uses) > 1)
		g.uses[r] = slices.Delete(uses, i, i+1)
	default:
		uses[i].count += times
		return
	}
	g.reprice(r)
}

func (g *grid) isOverused(r int) bool { return len(g.uses[r]) > 1 }

// throughout returns the price of a register in all slots.
func (g *grid) throughout(at Location) (total cost) {
	for slot := range g.slots {
		total += g.price[slot*g.locations+int(at)]
	}
	return total
}

// renegotiate ends a pass. keep is the part of the history that stays.
func (g *grid) renegotiate(pressure, keep percent) {
	g.pressure = pressure
	for r := range g.price {
		g.history[r] = g.history[r].times(keep)
		if g.isOverused(r) {
			g.history[r] += historyStep
		}
		g.reprice(r)
	}
}
