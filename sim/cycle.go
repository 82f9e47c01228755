// This file is one cycle of the array. It allocates nothing.

package sim

import (
	"cgramap/opgraph"
)

// access is a load or store of the current cycle.
type access struct {
	*step
	element int // of its window
	word    opgraph.Word
}

func (s *Simulator) bank(a access) int {
	return s.machine.WordOf(a.config.Base, a.element) % len(s.bankLoad)
}

// operate runs a cycle up to its clock edge, and returns the stalls that this takes.
func (s *Simulator) operate(context *wiring, round int, observe Observer) int {
	for _, step := range context.steps {
		iteration := round - step.stage
		if iteration < 0 || iteration >= s.trips {
			*step.value, step.isLive = 0, 0
			continue
		}
		step.isLive = 1
		step.live++
		a, b, c := *step.operands[0], *step.operands[1], *step.operands[2]
		if iteration < step.warmUp {
			a, b, c = step.operand(0, iteration), step.operand(1, iteration), step.operand(2, iteration)
		}
		if step.isWatched {
			step.watch(iteration, a, b, c)
		}
		var value opgraph.Word
		if step.evaluate != nil {
			value = step.evaluate(step.form, a, b, c)
			step.edges[0] |= a ^ a<<1
			step.edges[1] |= b ^ b<<1
		} else if step.predicate == noPredicate || [...]opgraph.Word{a, b, c}[step.predicate] != 0 {
			value = s.reachOut(step, iteration, a, b)
		} else {
			step.skipped++
		}
		*step.value = value & s.mask
		if observe != nil && !step.isAway {
			observe(step.at, iteration, value&s.mask)
		}
	}
	if s.scratchpad != nil {
		stalls := s.finishCycle(round, observe)
		s.stalls += int64(stalls)
		return stalls
	}
	if len(s.accesses) == 0 {
		return 0
	}
	return s.finishAccesses()
}

// clock fills the registers before it moves the pipelines on, since they read the pipelines' ends.
func (s *Simulator) clock(context *wiring) {
	if context.condition != nil {
		s.flag = *context.condition != 0
	}
	const low = 1<<opgraph.ShortBits - 1
	if context.count != nil && s.machine.HasShortWords() {
		s.count = s.count&^low | int64(*context.count&low)
	} else if context.count != nil {
		s.count = int64(uint32(*context.count))
	}
	if context.highCount != nil {
		s.count = s.count&low | int64(*context.highCount&low)<<opgraph.ShortBits
	}
	for _, m := range context.moves {
		*m.to = *m.from
	}
	for _, m := range context.gated {
		if *m.isLive != 0 {
			*m.to = *m.from
		}
	}
	for _, m := range context.shifts {
		*m.to = *m.from
	}
	context.cycles++
	s.trips = s.nextTrips
}

func (step *step) operand(i, iteration int) opgraph.Word {
	if iteration < int(step.config.Init[i].Count) {
		return *step.initial[i]
	}
	return *step.operands[i]
}

// reachOut runs an operation that deals with memory, the host or the controller.
func (s *Simulator) reachOut(step *step, iteration int, a, b opgraph.Word) opgraph.Word {
	op := step.config
	switch op.Function.Opcode() {
	case opgraph.Input:
		return op.Type.Wrap(op.Value)
	case opgraph.Output:
		*step.output = output{word: op.Type.Wrap(a), delivered: true}
		return step.output.word
	case opgraph.Exit:
		if a == 0 {
			return 0
		}
		s.nextTrips = min(s.nextTrips, iteration+1)
		return 1
	}
	if s.scratchpad != nil {
		return s.scratchpad.access(step, step.address(iteration, a), b)
	}
	if op.Len == 0 {
		return 0
	}
	element := step.element(step.address(iteration, a))
	switch {
	case step.stores:
	case step.isPacked:
		b = step.window.Packed(element)
	default:
		b = step.window.At(element)
	}
	word := op.Type.Wrap(b)
	if step.stores || len(s.bankLoad) > 0 {
		s.accesses = append(s.accesses, access{step, element, word})
	}
	return word
}

func (step *step) address(iteration int, operand opgraph.Word) opgraph.Word {
	if op := step.config; op.Generated {
		return opgraph.Word(op.Start + uint32(iteration)*op.Stride)
	}
	return operand
}

// wrapped returns the element that an address reaches in an array around which it wraps.
func (step *step) wrapped(address opgraph.Word, length int) int {
	if address += *step.offset; step.isShort {
		address = opgraph.ShortAddress(address, length)
	}
	return opgraph.PortIndex(address, length)
}

func (step *step) element(address opgraph.Word) int {
	element := step.wrapped(address, int(step.config.Len))
	if step.isPacked {
		return element &^ (step.window.Type.Lanes() - 1)
	}
	return element
}

// finishAccesses writes the cycle's stores, after all its loads have read, and waits for the busiest bank.
func (s *Simulator) finishAccesses() (stalls int) {
	for _, a := range s.accesses {
		if a.stores && a.isPacked {
			a.window.SetPacked(a.element, a.word)
		} else if a.stores {
			a.window.Set(a.element, a.word)
		}
	}
	if len(s.bankLoad) > 0 {
		busiest := 0
		for _, a := range s.accesses {
			load := &s.bankLoad[s.bank(a)]
			*load++
			busiest = max(busiest, *load)
		}
		for _, a := range s.accesses {
			s.bankLoad[s.bank(a)] = 0
		}
		stalls = busiest - 1
		s.stalls += int64(stalls)
	}
	s.accesses = s.accesses[:0]
	return stalls
}
