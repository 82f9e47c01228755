// This file foresees what device.go counts. It cuts regions and keeps them resident by the same rules, and estimates only their words.

package ring

import (
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
)

type ledger struct {
	memory   ContextMemory
	routines [][]*foreseenBlock
	running  []*foreseenBlock // the routine
	current  *foreseenRegion  // or nil while the array is halted
	launches int64
	pad      *foreseenPad // or nil
}

type foreseenBlock struct {
	backend.BlockWork
	timing  mapper.Timing
	regions []*foreseenRegion // one for each of its parts
	arrays  []string          // one for each of its accesses
}

type foreseenRegion struct {
	number, contexts int
	words            int64 // that loading it takes
	loads, patches   int64
	patchedIn        int64 // the launch whose live-ins it holds
}

func (t target) Foresee(routines []backend.Sketch) backend.Ledger {
	l, most, count := &ledger{memory: ContextMemory{Contexts: t.machine.Contexts}}, t.machine.MaxII(), 0
	if p := t.machine.Scratchpad; p != nil {
		l.pad = &foreseenPad{Scratchpad: t.Limits().Scratchpad.Instant(), machine: p, isFar: map[string]bool{}}
	}
	for _, r := range routines {
		var parts []backend.Part
		blocks := make([]*foreseenBlock, len(r.Blocks))
		for id, timing := range r.Timings {
			blocks[id] = &foreseenBlock{BlockWork: backend.BlockWork{IsLoop: r.Blocks[id].IsLoop, Contexts: timing.II}, timing: timing}
			for _, n := range r.Blocks[id].Graph.Nodes {
				if n.Array != "" {
					blocks[id].arrays = append(blocks[id].arrays, n.Array)
				}
			}
			for first := 0; first < timing.II; first += most {
				parts = append(parts, backend.Part{Block: opgraph.BlockID(id), First: first, Cycles: min(timing.II-first, most)})
			}
		}
		for _, own := range regionsOf(r.Routine, parts, most) {
			region := &foreseenRegion{number: count}
			for _, part := range own {
				region.contexts, region.words = region.contexts+part.Cycles, region.words+configWords(blocks[part.Block].timing)
				blocks[part.Block].regions = append(blocks[part.Block].regions, region)
			}
			count++
		}
		l.routines = append(l.routines, blocks)
	}
	return l
}

func (l *ledger) Launch(routine int) {
	l.running, l.current, l.launches = l.routines[routine], nil, l.launches+1
}

func (l *ledger) Run(block opgraph.BlockID, trips int) {
	b := l.running[block]
	b.Runs, b.Iterations = b.Runs+1, b.Iterations+int64(trips)
	cycles := int64(trips) * int64(b.timing.II)
	if b.IsLoop {
		cycles += int64(max(b.timing.Length-b.timing.II, 0))
	}
	for _, r := range b.regions {
		if r == l.current {
			continue
		}
		_, loads := l.memory.Place(r.number, r.contexts)
		if loads {
			r.loads++
		}
		if loads || r.patchedIn != l.launches {
			r.patches++
		}
		if l.current, r.patchedIn, b.Starts = r, l.launches, b.Starts+1; l.pad != nil {
			if loads {
				l.pad.pass(float64(r.words))
			}
			l.pad.beforeStart()
		}
	}
	if b.Cycles += cycles; l.pad != nil {
		b.Stalls += l.pad.run(b, trips, cycles)
	}
}

func (l *ledger) Scratchpad() opgraph.Scratchpad {
	if l.pad == nil {
		return nil
	}
	return l.pad
}

func (l *ledger) DMA() (work backend.DMAWork) {
	if l.pad != nil {
		work.Clocks = int64(l.pad.clocks)
	}
	return work
}

func (l *ledger) Work() (work []backend.BlockWork) {
	for _, blocks := range l.routines {
		for _, b := range blocks {
			w, r := b.BlockWork, b.regions[0]
			w.Region, w.Loads, w.ConfigWords, w.LiveWords = r.number, r.loads, r.loads*configWords(b.timing), r.patches*int64(b.timing.Words)
			w.Stalls += int64(float64(w.Iterations) * b.timing.Stalls)
			w.Cycles += w.Stalls
			work = append(work, w)
		}
	}
	return work
}

// configWords estimates the words of a block that are not 0: the controller's, an operation's with its constant and routes, and an array's place.
func configWords(t mapper.Timing) int64 { return int64(t.II + 3*t.Ops + t.Accesses) }
