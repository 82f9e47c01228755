// This file is the memory of a machine that has a scratchpad: how an access finds its bytes, and what the banks make the array wait.

package sim

import (
	"fmt"
	"math/rand/v2"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Scratchpad is the banks, the array table and the DMA engine.
type Scratchpad struct {
	arch.Scratchpad
	Memory  []byte // which starts as junk
	Table   []arch.Entry
	Traffic Traffic

	engine
	bus   Bus
	fault error

	// The accesses of the array's current cycle, in the order of their units.
	near, far []reach
	wentFar   bool
	turns     []int   // by bank; zeros between cycles
	element   [8]byte // on its way over the bus
}

// reach is an access with its place found.
type reach struct {
	*step
	address uint32
	held    opgraph.Type
	word    opgraph.Word
}

// Attach gives the array the scratchpad that its machine describes, and returns that.
func (a *Array) Attach(bus Bus) *Scratchpad {
	spec := a.machine.Scratchpad
	a.scratchpad = &Scratchpad{Scratchpad: *spec, Memory: make([]byte, spec.Bytes), Table: make([]arch.Entry, spec.Arrays), bus: bus, turns: make([]int, spec.Banks)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(a.scratchpad.Memory) // it cannot fail
	return a.scratchpad
}

// indexIn returns an access's element, counted from its entry's first, or -1 if it lies outside.
func (step *step) indexIn(e *arch.Entry, address opgraph.Word) int {
	if e.Wraps && e.Length > 0 {
		return step.wrapped(address, int(e.Length))
	}
	index := uint32(address+*step.offset) - uint32(e.First)
	if step.isShort {
		index = uint32(uint16(index))
	}
	if index >= e.Length {
		return -1
	}
	return int(index)
}

// access returns what a load reads, or the word that a store has noted for the cycle's end. A far load gets its word only then.
func (p *Scratchpad) access(step *step, address, stored opgraph.Word) opgraph.Word {
	e := &p.Table[step.config.Array]
	index := step.indexIn(e, address)
	if index < 0 {
		return 0
	}
	r := reach{step: step, address: e.Address + uint32(index)*e.Pitch, held: e.Type, word: step.config.Type.Wrap(stored)}
	if step.isPacked {
		lane := uint32(int(e.First)+index) & uint32(e.Type.Lanes()-1)
		r.address, r.held = r.address-lane*e.Pitch, opgraph.I32
	}
	switch {
	case e.IsFar:
		p.far, step.isAway = inserted(p.far, r), !r.stores
	case int(r.address)+r.held.Size() > len(p.Memory) || int(r.address)%r.held.Size() != 0:
		p.fault = fmt.Errorf("an access of %d bytes reaches byte %d of the scratchpad", r.held.Size(), r.address)
	default:
		if p.near = inserted(p.near, r); !r.stores {
			r.word = p.elementAt(r).At(0)
		}
	}
	return step.config.Type.Wrap(r.word)
}

// inserted keeps accesses in the order of their units, which is nearly that in which they come.
func inserted(others []reach, r reach) []reach {
	others = append(others, r)
	for i := len(others) - 1; i > 0 && others[i-1].at.Unit > r.at.Unit; i-- {
		others[i-1], others[i] = r, others[i-1]
	}
	return others
}

func (p *Scratchpad) elementAt(r reach) opgraph.Elements {
	return opgraph.Elements{Type: r.held, Bytes: p.Memory[r.address:]}
}

// finishCycle serves the cycle's accesses, and returns the stalls.
//
// Far accesses start once the cycle's first clock is over and the engine's queue is empty, while the banks serve the others.
func (s *Simulator) finishCycle(round int, observe Observer) (stalls int) {
	p := s.scratchpad
	clocks, ticks := p.serveBanks()
	for p.wentFar = len(p.far) > 0; p.wentFar && len(p.queue) > 0; ticks++ {
		p.tick(0)
	}
	if p.Traffic.Overlapped += int64(ticks); !p.wentFar {
		return clocks - 1
	}
	end := max(ticks, 1)
	for _, stores := range [...]bool{false, true} {
		for _, r := range p.far {
			if r.stores != stores {
				continue
			}
			element := opgraph.Elements{Type: r.held, Bytes: p.element[:r.held.Size()]}
			element.Set(0, r.word)
			if end += p.reachFar(r.address, element.Bytes, stores); stores {
				continue
			}
			if *r.value, r.isAway = r.config.Type.Wrap(element.At(0))&s.mask, false; observe != nil {
				observe(r.at, round-r.stage, *r.value)
			}
		}
	}
	p.far, p.Traffic.FarStalls = p.far[:0], p.Traffic.FarStalls+int64(max(end-clocks, 0))
	return max(end, clocks) - 1
}

// serveBanks makes the cycle's stores. It returns the clocks that the busiest bank takes, and in how many of them the engine had a block.
func (p *Scratchpad) serveBanks() (clocks, ticks int) {
	clocks = 1
	for i, r := range p.near {
		if r.stores {
			p.elementAt(r).Set(0, r.word)
		} else if p.isLoadedBy(p.near[:i], r) {
			continue
		}
		turns := &p.turns[p.Bank(int(r.address))]
		*turns++
		clocks = max(clocks, *turns)
	}
	for ; ticks < clocks && len(p.queue) > 0; ticks++ {
		var taken bankSet
		for _, r := range p.near {
			if bank := p.Bank(int(r.address)); p.turns[bank] > ticks {
				taken |= 1 << bank
			}
		}
		p.tick(taken)
	}
	for _, r := range p.near {
		p.turns[p.Bank(int(r.address))] = 0
	}
	p.near = p.near[:0]
	return clocks, ticks
}

// isLoadedBy reports whether one of some accesses loads the word that r lies in.
func (p *Scratchpad) isLoadedBy(others []reach, r reach) bool {
	for _, other := range others {
		if !other.stores && int(other.address^r.address) < p.WordBytes {
			return true
		}
	}
	return false
}
