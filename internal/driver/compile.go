// This file turns a kernel into a Program. Where the machine cannot take something, the plan for lowering gets less ambitious: a routine spills
// variables and then gives way to its parts, a loop that is too long runs as straight blocks, and a loop that cannot run may stay on the host.
// The kernel is then lowered again from the result of the IR passes, and the loops that come out unchanged keep their mappings.

package driver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/lower"
	"cgramap/frontend/region"
	"cgramap/frontend/tiling"
	"cgramap/internal/backend"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
)

const allowHostHint = "\n  hint: " + diag.AllowHost + " runs this loop on the host"

// errReplanned says that the plan has changed, so lowering must run again.
var errReplanned = errors.New("the plan has changed")

// compileBest maps from, which computes what a run's kernel does. It also tries the kernel without routines where they may be slower, and where the names
// that the user gives may be those of a loop that the host launches.
func (s *search) compileBest(run *Run, from Kernel) (*Program, error) {
	program, err := s.compile(run.Kernel, from, hasRoutines(s.target))
	if _, isC := run.Kernel.(*C); !isC || !hasRoutines(s.target) {
		return program, err
	}
	if err != nil && (s.Search.Algorithm != nil || len(s.Search.Pins) > 0) {
		s.forgetSteering()
		if launched, failed := s.compile(run.Kernel, from, false); failed == nil {
			launched.Left = s.leftForNames(from)
			return launched, nil
		}
	}
	if err != nil || s.isSteered() || len(program.routines) == 0 {
		return program, err
	}
	if s.target.Machine().OpenEdge != nil {
		return s.orSeparately(run, program), nil
	}
	reloads := s.mayReloadOften(run, program) || s.AllowHost && len(program.Unpipelined) > 0
	if !reloads && !s.mayHaveLostII(program) {
		return program, nil
	}
	launched, err := s.compile(run.Kernel, from, false)
	if err != nil || !reloads && !hasLowerII(launched, program) {
		return program, nil
	}
	reason := "with variables in registers a loop needs a higher II, and on this data the kernel takes longer"
	if reloads {
		reason = "its code does not fit the contexts, and on this data it takes longer to load than the host takes to run it"
	}
	for _, r := range program.routines {
		if !slices.ContainsFunc(launched.Kept, func(loop lower.Loop) bool { return loop.Pos == r.First }) { // which has its own reason
			launched.Left = append(launched.Left, region.Left{Pos: r.First, Reason: reason})
		}
	}
	return s.better(run, program, launched), nil
}

// forgetSteering lets another form of the kernel ask again for every loop of the user's file of placements.
func (s *search) forgetSteering() {
	if file, isFile := s.Search.Algorithm.(*mapper.LayoutFile); isFile {
		file.Rewind()
		clear(s.done)
	}
}

// orSeparately also tries a launch for each nest, if loops in sequence may have had to share too few instructions. Later plans follow the winner.
func (s *search) orSeparately(run *Run, joined *Program) *Program {
	if joined.isAtItsBounds() || !slices.ContainsFunc(joined.routines, func(id region.ID) bool { return id.First != id.Last }) {
		return joined
	}
	s.separates = true
	separate, err := s.compile(run.Kernel, joined.from, true)
	if s.separates = err == nil && s.better(run, joined, separate) == separate; s.separates {
		return separate
	}
	return joined
}

func (s *search) newPlan(withRoutines bool) frontend.Plan {
	plan := newPlan(s.target, withRoutines)
	plan.Separate, plan.Tiling, plan.Typical = s.separates, s.tiling, s.typical
	return plan
}

// leftForNames returns the routines that a kernel has lost because the user's placements do not fit them.
func (s *search) leftForNames(k Kernel) (left []region.Left) {
	lowered, err := s.prepared[k](s.Passes, s.newPlan(true))
	for i := 0; err == nil && i < len(lowered.Routines); i++ {
		if r := lowered.Routines[i]; !r.IsOneLoop() {
			left = append(left, region.Left{Pos: r.ID.First, Reason: "the given placements fit its loops only as the host launches them"})
		}
	}
	return left
}

func hasLowerII(p, than *Program) bool {
	return slices.ContainsFunc(p.Blocks, func(own Block) bool {
		return slices.ContainsFunc(than.Blocks, func(b Block) bool { return b.IsLoop && b.Name == own.Name && b.Part.Cycles > own.Part.Cycles })
	})
}

// mayReloadOften reports whether loading takes more than a small part of a run, in a program that does not fit the contexts.
func (s *search) mayReloadOften(run *Run, p *Program) bool {
	const smallPart = 10
	contexts := 0
	for _, b := range p.Blocks {
		contexts += b.Part.Cycles
	}
	if contexts <= s.target.Machine().Contexts {
		return false
	}
	outcome, err := p.simulateAndCache(s.ctx, run)
	return err == nil && smallPart*outcome.Cycles.Config > outcome.Cycles.Total
}

// mayHaveLostII reports whether some loop's II is above the bound that it would have if its variables were constants.
func (s *search) mayHaveLostII(p *Program) bool {
	return slices.ContainsFunc(p.Blocks, func(b Block) bool {
		if !b.IsLoop || b.Mapping.II == 1 || len(b.Mapping.Reads)+len(b.Mapping.Writes) == 0 {
			return false
		}
		options := s.forLoop(&Lowered{host: p.Host}, s.target, false)
		options.Corner = s.corner
		plain, err := mapper.Forecast(b.plain, s.target.Machine(), options)
		return err == nil && plain.II < b.Mapping.II
	})
}

// prepare runs a kernel's IR passes only once.
func (s *search) prepare(k Kernel) (_ lowerer, err error) {
	if s.prepared[k] == nil {
		s.prepared[k], err = k.prepare(s.Passes)
	}
	return s.prepared[k], err
}

// compile maps from, which computes what the kernel written does.
func (s *search) compile(written, from Kernel, withRoutines bool) (*Program, error) {
	lowerWith, err := s.prepare(from)
	if err != nil {
		return nil, err
	}
	plan := s.newPlan(withRoutines)
	for {
		lowered, err := lowerWith(s.Passes, plan)
		if err == nil {
			err = s.checkLowered(lowered, plan)
		}
		if err != nil {
			return nil, err
		}
		p := &Program{
			Kernel: written, Target: s.target, Host: lowered.host, Regrouped: lowered.regrouped,
			Kept: lowered.Kept, Unpipelined: lowered.Unpipelined, Left: lowered.Left, Tiling: lowered.Tiling, from: from, beforeLoops: lowered.beforeLoops,
		}
		if err := s.mapRoutines(p, lowered, plan); errors.Is(err, errReplanned) {
			continue
		} else if err != nil {
			return nil, err
		}
		if plan.Tiling.When == tiling.Never && !p.Tiling.IsNeedless {
			p.Tiling.Untiled = s.untiled
		}
		arch.ShareWords(p.regions())
		p.lowerAgain = func(visit func(Stage) error) error {
			_, err := lowerWith(s.Passes.visiting(visit), plan)
			return err
		}
		return p, nil
	}
}

// checkLowered refuses loops on the host unless they are allowed, and finds the loop that the options steer.
func (s *search) checkLowered(lowered *Lowered, plan frontend.Plan) error {
	if len(lowered.Kept) > 0 && !s.AllowHost {
		loop := lowered.Kept[0]
		for id, reason := range plan.Refused {
			if plan.Unpipelined[loop.ID] && id.First == loop.Pos && id.Last == loop.Pos {
				loop.Reason += "; and without a pipeline, " + reason
				break
			}
		}
		return fmt.Errorf("%s: %w: %s%s", loop.ID, mapper.ErrNoMapping, loop.Reason, allowHostHint)
	}
	if len(plan.NoGraph) > 0 || s.Loop == "" && s.Search.Exact.Solution == "" && len(s.Search.Pins) == 0 { // by then that loop may be on the host
		return nil
	}
	g, err := s.chooseLoop(lowered.Loops())
	if err == nil {
		s.steered = g.Name
	}
	return err
}

// mapRoutines fills in p, or else changes the plan for all that has no mapping.
func (s *search) mapRoutines(p *Program, lowered *Lowered, plan frontend.Plan) error {
	noGraph, replanned, firstGraph := len(plan.NoGraph), error(nil), 0
	for _, r := range lowered.Routines {
		placed, failed, err := s.mapRoutine(lowered, r)
		if err == nil {
			err = p.add(r.Routine, placed, firstGraph)
		}
		firstGraph += len(r.Blocks)
		if !r.IsOneLoop() {
			p.routines = append(p.routines, r.ID)
		}
		if err != nil {
			if err := s.replan(plan, r, failed, err); err != nil {
				return err
			}
			if replanned = errReplanned; errors.Is(err, backend.ErrTooMuchCode) && r.IsOneLoop() { // the loop's other parts will change
				break
			}
		}
	}
	if len(plan.NoGraph) > noGraph { // the routines may have been refused only for those loops
		clear(plan.Refused)
	}
	return replanned
}

// mapRoutine is [backend.Target.Map] with the search's options.
func (s *search) mapRoutine(lowered *Lowered, r region.Routine) (_ backend.Mapped, failed opgraph.BlockID, _ error) {
	optionsFor := func(isSteered bool) mapper.Options {
		options := s.forLoop(lowered, s.target, isSteered)
		options.Corner = s.corner
		return options
	}
	start := time.Now()
	defer func() { s.elapsed += time.Since(start) }()
	return s.target.Map(s.ctx, &r, backend.Job{
		Options: optionsFor(false), MapLoop: s.mapGraph,
		ForLoop: func(id opgraph.BlockID) mapper.Options {
			return optionsFor(s.steered == "" || s.steered == r.Blocks[id].Graph.Name)
		},
	})
}

// replan changes the plan for a routine that has no mapping. If that cannot help, it returns the error for the user.
func (s *search) replan(plan frontend.Plan, r region.Routine, failed opgraph.BlockID, err error) error {
	if id := r.Loops[failed]; id.Share != lower.AllIterations && errors.Is(err, mapper.ErrNoMapping) && !s.isSteered() {
		plan.NoGraph[id.As(lower.Packed)] = reasonOf(err)
		return nil
	}
	failed = max(failed, 0)
	name, reason := r.Blocks[failed].Graph.Name, reasonOf(err)
	loop, isOfC := r.Loops[failed]
	kept, spills := plan.Spills[r.ID]
	isPart := loop.Part > 0
	loop.Part, loop.Share = 0, lower.AllIterations
	if !isPart && plan.Parts[loop] == 0 {
		s.refusals[loop] = err
	}
	if r.IsOneLoop() && errors.Is(err, backend.ErrTooMuchCode) && !s.isSteered() {
		const mostParts = 16
		if isPart == (plan.Parts[loop] > 0) && plan.Parts[loop] < mostParts { // else the loop has stayed whole
			plan.Parts[loop] += max(plan.Parts[loop]/2, 2-plan.Parts[loop], 1)
			return nil
		}
		name, reason, err = loop.String(), reasonOf(s.refusals[loop]), s.refusals[loop]
	}
	switch {
	case errors.Is(err, mapper.ErrSolution): // a fault of the solver's file, which the caller names
		return err
	case !errors.Is(err, mapper.ErrNoMapping) || r.IsOneLoop() && !isOfC:
		return fmt.Errorf("%s: %w", name, err)
	case !r.IsOneLoop() && errors.Is(err, mapper.ErrCrowded) && (!spills || kept > 0):
		if !spills {
			kept = min(len(r.Variables), holdingRegisters(s.target.Machine()))
		}
		plan.Spills[r.ID] = kept / 3
	case !r.IsOneLoop() && errors.Is(err, backend.ErrTooMuchCode) && !plan.Compact[r.ID]:
		plan.Compact[r.ID] = true
	case !r.IsOneLoop():
		plan.Refused[r.ID] = reason
	case plan.HasRoutines && errors.Is(err, mapper.ErrTooLong) && !s.isSteered():
		plan.NoGraph[loop], plan.Unpipelined[loop] = reason, true
	case s.AllowHost:
		plan.NoGraph[loop] = reason
	case s.ctx.Err() != nil || len(s.Search.Pins) > 0: // the array may well be able to run it
		return fmt.Errorf("%s: %w", name, err)
	default:
		return fmt.Errorf("%s: %w%s", name, err, allowHostHint)
	}
	return nil
}

func reasonOf(err error) string {
	if refusal, ok := errors.AsType[*mapper.Refusal](err); ok {
		return refusal.Reason.Error()
	}
	return err.Error()
}

func holdingRegisters(m *arch.Machine) (count int) {
	for i := range m.Resources {
		if m.Resources[i].Holds {
			count++
		}
	}
	return count
}
