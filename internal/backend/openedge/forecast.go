// This file foresees a run's cycles for --auto. Here a timing's II and Length are in cycles, with the stalls, and its Ops are instructions.

package openedge

import (
	"slices"

	isa "cgramap/arch/openedge"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/internal/backend/openedge/internal/isel"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// timingsOf returns those of a routine's own blocks. A block that selection has added counts with its loop.
func timingsOf(r *region.Routine, s *isel.Selection, measures []place.Measure) []mapper.Timing {
	timings := make([]mapper.Timing, len(r.Blocks))
	for id, m := range measures {
		t := &timings[s.Sources[id]]
		t.Length, t.Ops = t.Length+m.Once+m.Each, t.Ops+m.Instructions
		if s.Blocks[id].IsLoop == r.Blocks[s.Sources[id]].IsLoop {
			t.II += m.Each
		}
	}
	timings[0].Words = len(s.Setup.Nodes)
	return timings
}

func (m *mapped) Timings() []mapper.Timing {
	var measures []place.Measure
	for _, s := range m.schedules {
		measures = append(measures, s.Measure(*m.machine.OpenEdge))
	}
	return timingsOf(m.source, m.Selection, measures)
}

func (t target) Forecaster(o mapper.Options) backend.Forecaster {
	chip := *t.machine.OpenEdge
	return func(r *region.Routine) ([]mapper.Timing, error) {
		s, least, _, err := t.selectOps(r, o)
		if err != nil {
			return nil, err
		}
		// The loops get the room that the straight blocks leave, and the first of them the most.
		measures := make([]place.Measure, len(s.Blocks))
		for _, loops := range []bool{false, true} {
			for id, b := range s.Blocks {
				if b.IsLoop == loops {
					measures[id] = place.Forecast(b, chip, chip.Instructions-sum(least)+least[id])
					least[id] = measures[id].Instructions
				}
			}
		}
		if total := sum(least) - place.Overlap(len(least)); total > chip.Instructions {
			return nil, t.refuseLengthf("its code is likely to take %d instructions", total)
		}
		if slices.ContainsFunc(s.Blocks, func(b *place.Block) bool { return b.IsLoop && 4*b.Kept() > 3*chip.Cells()*isa.Registers }) {
			return nil, refusef("a loop has too many variables")
		}
		return timingsOf(r, s, measures), nil
	}
}

type ledger struct {
	chip     isa.Chip
	routines []backend.Sketch
	work     [][]backend.BlockWork // by routine and block
	running  int                   // or -1 before the first launch
}

func (t target) Foresee(routines []backend.Sketch) backend.Ledger {
	l := &ledger{chip: *t.machine.OpenEdge, routines: routines, running: -1}
	for number, r := range routines {
		var work []backend.BlockWork
		for id, timing := range r.Timings {
			work = append(work, backend.BlockWork{IsLoop: r.Blocks[id].IsLoop, Region: number, Contexts: timing.Ops})
		}
		l.work = append(l.work, work)
	}
	return l
}

// Launch follows the protocol of device.go, without the empty kernel, which every program pays alike.
func (l *ledger) Launch(routine int) {
	entry, timings := &l.work[routine][0], l.routines[routine].Timings
	entry.Starts, entry.Cycles, entry.LiveWords = entry.Starts+1, entry.Cycles+1, entry.LiveWords+int64(timings[0].Words)
	entry.ConfigCycles += int64(5 + 2*l.chip.Cols)
	for i := 0; routine != l.running && i < len(timings); i++ {
		entry.ConfigWords += int64(timings[i].Ops * l.chip.Cells())
		entry.ConfigCycles += int64(timings[i].Ops * l.chip.Cols)
	}
	l.running = routine
}

func (l *ledger) Run(block opgraph.BlockID, trips int) {
	w, timing := &l.work[l.running][block], l.routines[l.running].Timings[block]
	w.Runs, w.Iterations, w.Cycles = w.Runs+1, w.Iterations+int64(trips), w.Cycles+int64((trips-1)*timing.II+timing.Length)
}

func (l *ledger) Work() []backend.BlockWork { return slices.Concat(l.work...) }

func (*ledger) Scratchpad() opgraph.Scratchpad { return nil }

func (*ledger) DMA() (none backend.DMAWork) { return none }
