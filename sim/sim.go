// Package sim runs a configuration on a machine, cycle by cycle. It sees the machine, the
// configuration's bits and memory, and never a graph or a route, so it judges a mapping by what the hardware
// would do with it. Package arch states what each resource does in a cycle.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Array is what a machine keeps from block to block, and from one region to the next: its registers and its controller's.
type Array struct {
	machine   *arch.Machine
	registers []opgraph.Word // by ResourceID
	flag      bool
	count     int64
	// links are the registers that cannot hold, and that the last cycle of a block has filled.
	links      []arch.ResourceID
	scratchpad *Scratchpad // nil where memory is unbounded
}

// NewArray returns an array that has run nothing.
func NewArray(m *arch.Machine) *Array {
	return &Array{machine: m, registers: make([]opgraph.Word, len(m.Resources))}
}

// Simulator is one region's configuration on an array. The array runs one launch at a time.
type Simulator struct {
	*Array
	program *arch.Program
	config  *arch.Config
	circuit
	mask opgraph.Word // the bits of a machine's word

	trips     int // what the controller counts to in this cycle
	nextTrips int
	accesses  []access // of this cycle
	bankLoad  []int    // zeros between cycles
	steps     int64    // since the start: the cycles without stalls
	stalls    int64

	probe Probe
	frame Frame
}

// Result is what the array did between a start and a halt.
type Result struct {
	opgraph.Outcome
	Cycles int64 // stalls included
	Stalls int64 // cycles in which the array waited for a memory bank
	Stop   arch.Stop
}

// Tally is what a block has done since Load.
type Tally struct {
	arch.Block
	Runs, Iterations int64
	Cycles, Stalls   int64 // the cycles include the stalls
}

// Observer learns the word that each live operation gives, which is 0 under a false predicate. A context counts from its block's first.
// In a loop with an exit it also sees the later iterations that began before the exit was known.
type Observer func(at arch.Slot, iteration int, value opgraph.Word)

// Load decodes a program for an array of its own.
func Load(m *arch.Machine, p *arch.Program) (*Simulator, error) { return NewArray(m).Load(p) }

// Load decodes a program. It refuses one that the hardware has no meaning for, or whose patches lie outside its configuration.
func (a *Array) Load(p *arch.Program) (*Simulator, error) {
	m := a.machine
	config, err := m.Decode(p.Bits)
	if err != nil {
		return nil, err
	}
	s := &Simulator{
		Array: a, program: p, config: config, mask: m.WordType().Wrap(math.MaxUint64),
		accesses: make([]access, 0, len(m.Units)), bankLoad: make([]int, m.Banks),
	}
	if err := s.checkPatches(); err != nil {
		return nil, err
	}
	if s.circuit, err = wire(a, config); err != nil {
		return nil, err
	}
	return s, nil
}

// Tallies returns those of the region's blocks, in the order of their contexts.
func (s *Simulator) Tallies() []Tally {
	tallies := make([]Tally, len(s.blocks))
	for i, b := range s.blocks {
		tallies[i] = b.Tally
	}
	return tallies
}

// Run writes l's live-ins and the places of its arrays into the configuration, clears the registers, and runs the array
// from its first context until it halts. With no trips it does nothing. It changes l.Memory. observe may be nil.
func (s *Simulator) Run(ctx context.Context, l opgraph.Launch, observe Observer) (Result, error) {
	clear(s.registers)
	s.flag, s.count, s.links = false, int64(max(l.Trips, 0)), nil
	if l.Trips <= 0 {
		err := s.start(l)
		return Result{Outcome: opgraph.Outcome{Outputs: map[string]opgraph.Word{}}}, err
	}
	return s.Resume(ctx, l, 0, observe)
}

// Resume is Run from any block's first context, with the registers as the last halt left them.
func (s *Simulator) Resume(ctx context.Context, l opgraph.Launch, entry int, observe Observer) (r Result, _ error) {
	if !within(entry, len(s.blockAt)) || s.blockAt[entry].First != entry {
		return r, fmt.Errorf("the host starts the array at context %d, where no block starts", entry)
	}
	if err := s.start(l); err != nil {
		return r, err
	}
	limit := cmp.Or(l.Limit, math.MaxInt64)
	for target := arch.Target(1 + entry); target != arch.Halt && r.Work < limit; {
		b := s.blockAt[target-1]
		s.trips = 1
		if b.IsLoop {
			s.trips = int(min(s.count, limit-r.Work))
		}
		if err := s.runBlock(ctx, b, observe); err != nil {
			return Result{}, err
		}
		r.Work += int64(max(s.trips, 1))
		if b.IsLoop {
			r.Trips, s.count = max(r.Trips, s.trips), int64(s.trips)
		}
		r.Stop, target = arch.Stop{Context: b.last, Flag: s.flag}, s.config.Contexts[b.last].Next
		if s.flag {
			target = s.config.Contexts[b.last].Taken
		}
	}
	r.Outputs, r.Cycles, r.Stalls = s.readOutputs(), s.steps+s.stalls, s.stalls
	if s.scratchpad != nil {
		return r, s.scratchpad.Err()
	}
	return r, nil
}

func (s *Simulator) runBlock(ctx context.Context, b *block, observe Observer) error {
	const cyclesBetweenChecks = 1 << 12
	for _, c := range b.pipelines {
		*c = 0
	}
	steps, stalls, last := s.steps, s.stalls, b.last-b.First
	s.nextTrips = s.trips
	for round, number := 0, 0; ; {
		if s.steps%cyclesBetweenChecks == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		wiring := &b.contexts[number]
		waited := s.operate(wiring, round, observe)
		if s.probe != nil {
			if err := s.show(b, waited, round, number); err != nil {
				return err
			}
		}
		s.clock(wiring)
		if s.steps == steps {
			s.emptyLinks(wiring)
		}
		s.steps++
		if number == last && round+1-b.stages >= s.trips {
			s.links = wiring.links
			break
		}
		number++
		if number == len(b.contexts) {
			round, number = round+1, 0
		}
	}
	b.settleDecisions(s.trips)
	b.Runs++
	b.Iterations += int64(s.trips)
	b.Stalls += s.stalls - stalls
	b.Cycles += s.steps - steps + s.stalls - stalls
	return nil
}

// emptyLinks ends a block's first cycle, whose wiring cannot know which links the block before has filled.
func (s *Simulator) emptyLinks(first *wiring) {
	for _, id := range s.links {
		if first.config.Selects[id] == 0 {
			s.registers[id] = 0
		}
	}
}
