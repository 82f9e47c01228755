// This file chooses the attempts at one block: for a loop each II that could still save cycles, with as many stages as its room allows.

package place

import (
	"context"
	"math"
	"math/rand/v2"

	"cgramap/arch/openedge"
)

type planner struct {
	ctx context.Context
	*Block
	*homes
	Options
	random *rand.Rand
	share  float64 // of the routine's cycles, by its guesses

	best      *Schedule
	conflicts int  // the fewest in the last attempt
	metRoom   bool // more instructions might have helped
	score     int  // its cycles in a typical run, and then its instructions
}

func (p *planner) scoreOf(m Measure) int {
	return (m.Once+p.Trips*m.Each)*p.chip.Instructions + m.Instructions
}

// attempt reports whether it found any placement, even one that is too large for the room.
// It starts afresh a few times, and works longer on a block that has a larger share of the cycles.
func (p *planner) attempt(slots, horizon, room int) (isPlaced bool) {
	const leastWork, mostWork, patience = 200, 1000, 30 // rows of tables for each operation; passes without progress
	least, importance := LeastCycles(p.Block, slots, p.chip), min(2*p.share, 1)
	work, starts := int(leastWork+importance*(mostWork-leastWork))*len(p.Ops)*p.Effort, (2+int(6*importance))*p.Effort
	polish := 1 + int(2*importance) // placements with the least cycles, of which the one with the shortest prologue is kept
	for ; work > 0 && polish > 0 && starts > 0 && (p.ctx.Err() == nil || p.best == nil); starts-- {
		s := newSearch(p.Block, p.homes, slots, horizon, p.random)
		if s == nil {
			return false
		}
		hasPlaces := s.run(work, patience, func() bool {
			found := s.schedule()
			m := found.Measure(p.chip)
			if m.Instructions <= room && (p.best == nil || p.scoreOf(m) < p.score) {
				p.best, p.score = found, p.scoreOf(m)
			}
			isPlaced = true
			polish -= bit(m.Instructions <= room && (s.cycles() == least || importance < 0.1))
			return polish <= 0
		})
		work -= s.work
		p.conflicts = s.fewest * bit(!isPlaced)
		if isHopeless := p.conflicts > 2+len(p.Ops)/16; isHopeless || !hasPlaces {
			break
		}
	}
	return isPlaced
}

// shortfall guesses from the last attempt how many instructions more than one it lacked.
func (p *planner) shortfall() int { return p.conflicts / p.chip.Cells() }

func (p *planner) straight(room int) *Schedule {
	if len(p.Ops) == 0 {
		return &Schedule{Block: p.Block}
	}
	least := BoundOf(p.Block, p.chip).II
	most := 2*least + p.chip.Rows + p.chip.Cols
	p.metRoom = room < most
	for length := least; length <= min(room, most) && !p.attempt(length, length, length); {
		length = max(length+1, min(length+1+(length-least)/3+p.shortfall(), room))
	}
	return p.best
}

// loop tries only the II that is given, unless that is 0.
func (p *planner) loop(room, given int) *Schedule {
	least, most := max(BoundOf(p.Block, p.chip).II, given), room
	if given > 0 {
		most = min(given, room)
	}
	p.metRoom = true
	for ii, failures := least, 0; ii <= most; ii = max(ii+1, min(ii+1+failures/2+p.shortfall(), most)) {
		span := Span(p.Block, ii)
		each := LeastCycles(p.Block, ii, p.chip)
		if p.best != nil && p.scoreOf(Measure{Once: max(span-ii, 0), Each: each}) >= p.score {
			break
		}
		isTried, isPlaced, before := false, false, p.best
		// Routes need some slack, and each further stage takes a row before the steady state and one after it.
		for stages := divideUp(span, ii); !isPlaced && (!isTried || p.shortfall() == 0) && (stages-2)*ii < span+len(p.Ops)/16+2 && leastSize(p.Block, ii, stages) <= room; stages++ {
			if slack := stages*ii - span; slack >= len(p.Ops)/16 || leastSize(p.Block, ii, stages+1) > room {
				isTried, isPlaced = true, p.attempt(ii, stages*ii, room)
			}
		}
		if before != nil && p.best == before && isPlaced {
			break
		}
		failures += bit(isTried && !isPlaced)
	}
	return p.best
}

// leastSize returns the instructions of a loop that makes use of so many stages.
func leastSize(b *Block, ii, stages int) int {
	early := max(stages-1-b.LeastTrips, 0) // the rows of the prologue that need an epilogue of their own
	return max(Span(b, ii), (stages-1)*ii+1) + (stages-1)*ii + early*(early+1)/2*ii
}

// Forecast returns the measure that a block is likely to have within some room, without a search.
func Forecast(b *Block, chip openedge.Chip, room int) Measure {
	// The part of the cells that operations can fill beside the copies. It falls as values have further to go.
	busy := 0.7 / (1 + float64(len(b.Ops))/250)
	ii := max(BoundOf(b, chip).II, int(math.Ceil(float64(len(b.Ops))/busy/float64(chip.Cells()))))
	if !b.IsLoop {
		ii += len(b.Writes) / 4
		return Measure{Instructions: ii, Each: LeastCycles(b, ii, chip)}
	}
	span := max(Span(b, ii)+1+len(b.Ops)/16, ii)
	for ii < span && leastSize(b, ii, divideUp(span, ii)) > room {
		ii++
	}
	each := LeastCycles(b, ii, chip)
	return Measure{leastSize(b, ii, divideUp(span, ii)), max(span-ii, 0) * (each + ii) / (2 * ii), each}
}
