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

func (t target) refuseLengthf(format string, args ...any) error {
	return &mapper.Refusal{Reason: tooLong{fmt.Errorf("%s, and a cell of %s holds %d", fmt.Sprintf(format, args...), t.machine.Name, t.machine.OpenEdge.Instructions)}}
}

// selectOps also returns the least instructions of each block, and refuses a routine that no search could fit.
func (t target) selectOps(r *region.Routine, o mapper.Options) (s *isel.Selection, least []int, failed opgraph.BlockID, err error) {
	chip := *t.machine.OpenEdge
	if o.Wraps {
		return nil, nil, 0, refusef("%s runs C kernels only, since a graph's addresses wrap around its arrays", t.machine.Name)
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
	if total = max(total-place.Overlap(len(s.Blocks)), slices.Max(least)); total > chip.Instructions {
		return nil, nil, opgraph.Leave, t.refuseLengthf("its operations take at least %d instructions", total)
	}
	return s, least, opgraph.Leave, nil
}

func (t target) Map(ctx context.Context, r *region.Routine, job backend.Job) (backend.Mapped, opgraph.BlockID, error) {
	chip := *t.machine.OpenEdge
	s, least, failed, err := t.selectOps(r, job.Options)
	if err != nil {
		return nil, failed, err
	}
	options := place.Options{Seed: job.Options.Seed, Effort: max(job.Options.Effort, 1)}
	for id, b := range s.Blocks {
		options.Room, options.II = append(options.Room, max(chip.Instructions-sum(least)+least[id]-len(least)/3, least[id]+1)), append(options.II, 0)
		if !b.IsLoop {
			continue
		}
		asked := job.ForLoop(s.Sources[id])
		if err := t.checkSteering(asked, b); err != nil {
			return nil, s.Sources[id], err
		}
		options.II[id] = asked.II
	}
	m := &mapped{target: t, Selection: s, source: r}
	err = m.fit(ctx, options, least)
	if refusal, is := errors.AsType[*mapper.Refusal](err); is && slices.Max(options.II) > 0 {
		refusal.Reason = fmt.Errorf("at II %d, %w", slices.Max(options.II), refusal.Reason)
	}
	return m, opgraph.Leave, err
}

func (t target) checkSteering(o mapper.Options, loop *place.Block) error {
	if o.Algorithm != nil || o.Exact != (mapper.Exact{}) || len(o.Pins) > 0 {
		return diag.Errorf(diag.Pos{}, "%s has a search of its own, and takes neither another mapper nor given placements", t.machine.Name).
			WithHint("steer it with %s", diag.II)
	}
	if bound := boundOf(loop, *t.machine.OpenEdge); o.II > 0 && o.II < bound.II {
		return refusef("II %d is below the bound of %d (%s)", o.II, bound.II, bound.Detail)
	}
	return nil
}

func (m *mapped) fit(ctx context.Context, options place.Options, least []int) error {
	const mostRounds, nearMiss = 5, 2
	chip, shortest := *m.machine.OpenEdge, 0
	for range mostRounds {
		schedules, failed, err := place.Run(ctx, &m.Routine, chip, options)
		if err == nil {
			m.kernel, err = asm.Assemble(schedules, chip)
		}
		excess := nearMiss + 1
		switch {
		case err == nil && len(m.kernel.Words) <= chip.Instructions:
			m.schedules = schedules
			return nil
		case err == nil:
			excess, shortest = len(m.kernel.Words)-chip.Instructions, min(cmp.Or(shortest, len(m.kernel.Words)), len(m.kernel.Words))
		case errors.Is(err, place.ErrNoPlace):
			return refusef("%w of %s for the values of a block of %s", mapper.ErrCrowded, m.machine.Name, diag.Count(len(m.Blocks[failed].Ops), "operation"))
		case !errors.Is(err, place.ErrNoRoom):
			return &mapper.Refusal{Reason: err}
		default:
			excess += len(slices.DeleteFunc(slices.Clone(schedules), func(s *place.Schedule) bool { return s != nil }))
		}
		options.Seed, options.Kept = options.Seed+1, schedules
		if !m.shrink(schedules, options.Room, least, excess) {
			if options.Kept = nil; excess > nearMiss { // else another seed may do
				break
			}
		}
	}
	if shortest > 0 {
		return m.refuseLengthf("the shortest code found takes %d instructions", shortest)
	}
	ops := 0
	for _, b := range m.Blocks {
		ops += len(b.Ops)
	}
	return m.refuseLengthf("its %d operations take at least %d instructions, but with their routes the search found no code that is short enough", ops, sum(least)-place.Overlap(len(least)))
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// shrink takes some instructions from the room of the loops that have a place, coldest first. It reports false if none can be shorter.
func (m *mapped) shrink(schedules []*place.Schedule, room, least []int, excess int) (hasShrunk bool) {
	loops := slices.DeleteFunc(slices.Clone(schedules), func(s *place.Schedule) bool { return s == nil || !s.IsLoop })
	slices.SortStableFunc(loops, func(a, b *place.Schedule) int { return cmp.Compare(a.Heat(), b.Heat()) })
	for _, s := range loops {
		id, size := slices.Index(schedules, s), s.Measure(*m.machine.OpenEdge).Instructions
		if cut := min(excess, size-least[id]-1); cut > 0 {
			room[id], excess, hasShrunk = size-cut, excess-cut, true
		}
	}
	return hasShrunk
}
