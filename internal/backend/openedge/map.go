// This file fits a routine into a cell's instructions. Each loop first gets all the room that the other blocks may leave.
// While the kernel is too long, the coldest loop that can be shorter gives some back, at the price of less overlap.

package openedge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	isa "cgramap/arch/openedge"
	"cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/internal/backend/openedge/internal/asm"
	"cgramap/internal/backend/openedge/internal/isel"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
)

type mapped struct {
	target
	*isel.Selection
	source    *region.Routine
	schedules []*place.Schedule
	kernel    *isa.Kernel
}

func refusef(format string, args ...any) error {
	return &mapper.Refusal{Reason: fmt.Errorf(format, args...)}
}

// tooLong is a reason that [backend.ErrTooMuchCode] stands for.
type tooLong struct{ error }

func (tooLong) Is(target error) bool { return target == backend.ErrTooMuchCode }

func (t target) refuseLength(needs string, instructions int) error {
	return &mapper.Refusal{Reason: tooLong{fmt.Errorf("%s %d instructions, and a cell of %s holds %d", needs, instructions, t.machine.Name, t.machine.OpenEdge.Instructions)}}
}

// selectOps also returns the least instructions of each block, and refuses a routine that no search could fit.
func (t target) selectOps(r *region.Routine, o mapper.Options) (s *isel.Selection, least []int, failed opgraph.BlockID, err error) {
	chip := *t.machine.OpenEdge
	switch {
	case o.Wraps:
		return nil, nil, 0, refusef("%s runs C kernels only, since a graph's addresses wrap around its arrays", t.machine.Name)
	case o.Algorithm != nil || o.Exact != mapper.Exact{} || len(o.Pins) > 0:
		return nil, nil, 0, diag.Errorf(diag.Pos{}, "%s has a search of its own, and takes neither another mapper nor given placements", t.machine.Name).
			WithHint("steer it with %s", diag.II)
	}
	s, err = isel.Select(r, chip)
	if unsupported, is := errors.AsType[*isel.Unsupported](err); is {
		return nil, nil, unsupported.Block, refusef("%w, which %s lacks", err, t.machine.Name)
	} else if err != nil {
		return nil, nil, opgraph.Leave, err
	}
	total := 0
	for _, b := range s.Blocks {
		least = append(least, place.LeastLength(b, chip))
		total += least[len(least)-1]
	}
	// A block may share an instruction with the one before it.
	if total = max(total-(len(s.Blocks)-1)/2, slices.Max(least)); total > chip.Instructions {
		return nil, nil, opgraph.Leave, t.refuseLength("its operations take at least", total)
	}
	return s, least, opgraph.Leave, nil
}

func (t target) Map(ctx context.Context, r *region.Routine, job backend.Job) (backend.Mapped, opgraph.BlockID, error) {
	const mostRounds = 5
	chip := *t.machine.OpenEdge
	s, least, failed, err := t.selectOps(r, job.Options)
	if err != nil {
		return nil, failed, err
	}
	options := place.Options{Seed: job.Options.Seed, Effort: max(job.Options.Effort, 1)}
	for id, b := range s.Blocks {
		options.Room, options.II = append(options.Room, max(chip.Instructions-sum(least)+least[id], least[id]+1)), append(options.II, 0)
		if !b.IsLoop {
			continue
		}
		options.II[id] = job.ForLoop(s.Sources[id]).II
		if bound := place.BoundOf(b, chip); options.II[id] > 0 && options.II[id] < bound.II {
			return nil, s.Sources[id], refusef("II %d is below the bound of %d (%s)", options.II[id], bound.II, boundOf(b, chip).Detail)
		}
	}
	m, shortest := &mapped{target: t, Selection: s, source: r}, 0
	for round := 0; round < mostRounds; round++ {
		m.schedules, failed, err = place.Run(ctx, &s.Routine, chip, options)
		if err == nil {
			m.kernel, err = asm.Assemble(m.schedules, chip)
		}
		switch {
		case err == nil && len(m.kernel.Words) <= chip.Instructions:
			return m, opgraph.Leave, nil
		case err == nil:
			shortest = min(cmp.Or(shortest, len(m.kernel.Words)), len(m.kernel.Words))
			if !m.shrink(options.Room, least) && len(m.kernel.Words) > chip.Instructions+2 {
				round = mostRounds
			}
		case shortest > 0:
			round = mostRounds
		case ctx.Err() != nil || errors.Is(err, asm.ErrNoIdleCell):
			return nil, opgraph.Leave, &mapper.Refusal{Reason: err}
		default:
			return nil, s.Sources[failed], t.refuseBlock(s.Blocks[failed])
		}
		options.Seed++
	}
	return nil, opgraph.Leave, t.refuseLength("the shortest code found takes", shortest)
}

func (t target) refuseBlock(b *place.Block) error {
	chip := t.machine.OpenEdge
	if !b.IsLoop {
		return refusef("%w of %s for the values of a block of %s", mapper.ErrCrowded, t.machine.Name, diag.Count(len(b.Ops), "operation"))
	}
	return &mapper.Refusal{Reason: tooLong{fmt.Errorf("the search found no way to fit its %s into the %d instructions and %d registers of each of %s's %d cells",
		diag.Count(len(b.Ops), "operation"), chip.Instructions, isa.Registers, t.machine.Name, chip.Cells())}}
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// shrink takes the kernel's excess from the loops' room, coldest first. It reports false if none can be shorter.
func (m *mapped) shrink(room, least []int) (hasShrunk bool) {
	chip := *m.machine.OpenEdge
	excess := len(m.kernel.Words) - chip.Instructions
	for _, s := range slices.SortedStableFunc(slices.Values(m.schedules), func(a, b *place.Schedule) int { return cmp.Compare(a.Heat(), b.Heat()) }) {
		id, size := slices.Index(m.schedules, s), s.Measure(chip).Instructions
		if cut := min(excess, size-least[id]-1); s.IsLoop && cut > 0 {
			room[id], excess, hasShrunk = size-cut, excess-cut, true
		}
	}
	return hasShrunk
}
