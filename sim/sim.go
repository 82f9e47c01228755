// Package sim runs a configuration on a machine, cycle by cycle. It sees the machine, the
// configuration's bits and memory, and never a graph or a route, so it judges a mapping by what the hardware
// would do with it. Package arch states what each resource does in a cycle.
package sim

import (
	"context"
	"math"

	"cgramap/arch"
	"cgramap/opgraph"
)

// Simulator is an array with a configuration loaded. It runs one launch at a time.
type Simulator struct {
	machine *arch.Machine
	program *arch.Program
	config  *arch.Config
	circuit
	mask opgraph.Word // the bits of a machine's word

	memory    []opgraph.Word
	trips     int // what the controller counts to in this cycle
	nextTrips int
	accesses  []access // of this cycle
	bankLoad  []int    // zeros between cycles
	stalls    int64

	probe Probe
	frame Frame
}

// Result is what a launch delivered, and how long it took.
type Result struct {
	opgraph.Outcome
	Cycles int64 // stalls included
	Stalls int64 // cycles in which the array waited for a memory bank
}

// Observer learns the word that each live operation gives, which is 0 under a false predicate.
// In a loop with an exit it also sees the later iterations that began before the exit was known.
type Observer func(at arch.Slot, iteration int, value opgraph.Word)

// Load decodes a program. It refuses one that the hardware has no meaning for,
// or whose patches lie outside its configuration.
func Load(m *arch.Machine, p *arch.Program) (*Simulator, error) {
	config, err := m.Decode(p.Bits)
	if err != nil {
		return nil, err
	}
	s := &Simulator{
		machine: m, program: p, config: config, mask: m.WordType().Wrap(math.MaxUint64),
		accesses: make([]access, 0, len(m.Units)), bankLoad: make([]int, m.Banks),
	}
	if err := s.checkPatches(); err != nil {
		return nil, err
	}
	if s.circuit, err = wire(m, config); err != nil {
		return nil, err
	}
	return s, nil
}

// II returns the number of contexts that the array repeats.
func (s *Simulator) II() int { return len(s.contexts) }

// Run writes l's live-ins and the places of its arrays into the configuration, clears the registers,
// and runs the array to the end of the last iteration. It changes l.Memory. observe may be nil.
func (s *Simulator) Run(ctx context.Context, l opgraph.Launch, observe Observer) (Result, error) {
	if err := s.start(l); err != nil {
		return Result{}, err
	}
	const cyclesBetweenChecks = 1 << 12
	var cycle int64
	for round, number := 0, 0; cycle < s.duration(); cycle++ {
		if cycle%cyclesBetweenChecks == 0 && ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		wiring := &s.contexts[number]
		stalls := s.operate(wiring, round, observe)
		if s.probe != nil {
			if err := s.show(cycle, stalls, round, number); err != nil {
				return Result{}, err
			}
		}
		s.clock(wiring)
		if number++; number == len(s.contexts) {
			round, number = round+1, 0
		}
	}
	s.settleDecisions()
	return Result{Outcome: opgraph.Outcome{Outputs: s.readOutputs(), Trips: s.trips}, Cycles: cycle + s.stalls, Stalls: s.stalls}, nil
}

// duration returns the cycles of the run without stalls, for the trip count as it stands.
func (s *Simulator) duration() int64 {
	const endless = 1 << 48 // more trips than anyone waits for, and few enough not to overflow
	if s.trips == 0 {
		return 0
	}
	return (min(int64(s.trips), endless)-1)*int64(len(s.contexts)) + int64(s.config.Length)
}
