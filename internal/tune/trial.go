// This file prices a choice of pragmas: it applies them, lowers the result, and runs the host program to count launches.

package tune

import (
	"context"
	"errors"
	"slices"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/nest"
	"cgramap/frontend/passes"
	"cgramap/internal/diag"
	"cgramap/internal/pricing"
	"cgramap/opgraph"
)

// Profile is what a run of a host program does.
type Profile struct {
	interp.Counts
	Loops []pricing.LoopUse
}

func (p *Profile) run() pricing.Run {
	return pricing.Run{HostOperations: p.Operations, HostAccesses: p.Loads + p.Stores, WordsCopied: p.WordsIn + p.WordsOut, Loops: p.Loops}
}

// tuned names the scope around the nest that is being tuned.
const tuned = "<tuned>"

// withPragmas returns a copy of p that has lines above each loop at a place.
func withPragmas(p *ir.Program, pos diag.Pos, lines []string) *ir.Program {
	p = p.Clone()
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			if loop, ok := s.(*ir.Loop); ok && loop.Pos == pos {
				return append(pragmas(pos, lines), s)
			}
			return ir.Block{s}
		})
	}
	return p
}

func pragmas(pos diag.Pos, lines []string) (b ir.Block) {
	for _, line := range lines {
		b = append(b, &ir.Pragma{At: ir.At{Pos: pos}, Text: line})
	}
	return b
}

// isolate marks the nests at a place. With alone, the others become code that never runs, and only keeps their inputs needed.
func isolate(p *ir.Program, pos diag.Pos, alone bool) *ir.Program {
	p = p.Clone()
	never := ir.NewVar("never", opgraph.I32)
	var visit func(b ir.Block) ir.Block
	visit = func(b ir.Block) (result ir.Block) {
		for _, s := range b {
			loop, isLoop := s.(*ir.Loop)
			switch {
			case isLoop && loop.Pos == pos:
				start := len(result)
				for start > 0 && isPreamble(result[start-1]) {
					start--
				}
				s, result = &ir.Scope{At: loop.At, Label: &ir.Label{Name: tuned}, Body: append(slices.Clone(result[start:]), s)}, result[:start]
			case isLoop && alone && !slices.ContainsFunc(slices.Collect(ir.Find[*ir.Loop](loop.Body)), func(l *ir.Loop) bool { return l.Pos == pos }):
				for len(result) > 0 && nest.HasPragmas(result[len(result)-1:]) && isPreamble(result[len(result)-1]) {
					result = result[:len(result)-1]
				}
				s = &ir.If{At: loop.At, Cond: never, Then: withoutLoops(ir.Block{s})}
			default:
				for _, inner := range ir.Blocks(s) {
					*inner = visit(*inner)
				}
			}
			result = append(result, s)
		}
		return result
	}
	p.Kernel().Body = visit(p.Kernel().Body)
	return p
}

func isPreamble(s ir.Stmt) bool {
	switch s.(type) {
	case *ir.Assign, *ir.Pragma:
		return true
	}
	return false
}

func withoutLoops(b ir.Block) ir.Block {
	return b.Rewrite(func(s ir.Stmt) ir.Block {
		switch s := s.(type) {
		case *ir.Loop:
			return ir.Block{&ir.Scope{At: s.At, Label: s.Label, Body: ir.Block{&ir.If{At: s.At, Cond: s.Cond, Then: append(s.Body, s.Next...)}}}}
		case *ir.Continue:
			return ir.Block{&ir.Break{At: s.At, Label: s.Label}}
		case *ir.Pragma:
			return nil
		}
		return ir.Block{s}
	})
}

func marked(p *ir.Program) []*ir.Scope {
	return slices.DeleteFunc(slices.Collect(ir.Find[*ir.Scope](p.Kernel().Body)), func(s *ir.Scope) bool { return s.Label.Name != tuned })
}

// draft is a program after some pragmas above its marked nests.
type draft struct {
	program *ir.Program
	lines   []string
}

func (d draft) outline() []nest.Loop { return nest.Outline(marked(d.program)[0].Body) }

// then applies more pragmas.
func (d draft) then(o nest.Options, lines ...string) (draft, error) {
	next := draft{d.program.Clone(), slices.Concat(d.lines, lines)}
	for _, scope := range marked(next.program) {
		first := slices.IndexFunc(scope.Body, func(s ir.Stmt) bool { _, is := s.(*ir.Loop); return is })
		if first < 0 {
			return next, errors.New("no loop is left")
		}
		scope.Body = slices.Insert(scope.Body, first, pragmas(scope.Pos, lines)...)
	}
	return next, nest.Transform(next.program, o)
}

// profile runs a program. Unless it evaluates, the loops that have no exit are only counted, and leave memory as it was.
func (t *tuner) profile(ctx context.Context, p *ir.Program, evaluates bool) (*Profile, error) {
	p = p.Clone()
	if err := t.Finish(p); err != nil {
		return nil, err
	}
	launched, _, err := lower.Lower(p, func(id lower.LoopID) string { return t.OnHost[id.String()] })
	if err != nil {
		return nil, err
	}
	passes.Simplify(p)
	passes.IsolateEntry(p)
	lower.AddTransfers(p, launched, t.Footprints)
	lower.HoistRanges(p.Kernel())
	profile, exits, last := &Profile{}, make([]bool, len(launched)), -1
	for i, loop := range launched {
		profile.Loops = append(profile.Loops, pricing.LoopUse{Graph: loop.Graph})
		exits[i] = slices.ContainsFunc(loop.Graph.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Exit })
	}
	left := t.mostIterations
	profile.Counts, err = interp.Run(ctx, p, t.Data.Clone().State, interp.Options{Launcher: func(i int, l opgraph.Launch) (outcome opgraph.Outcome, err error) {
		loop := &profile.Loops[i]
		if outcome.Trips = l.Trips; evaluates || exits[i] {
			l.Trips = int(min(int64(l.Trips), left))
			outcome, err = loop.Graph.Evaluate(l, nil)
		}
		if left -= int64(outcome.Trips); left <= 0 {
			return outcome, errors.New("the loops go on for too long")
		}
		if loop.Launches, loop.Iterations = loop.Launches+1, loop.Iterations+int64(outcome.Trips); last != i {
			loop.Switches, last = loop.Switches+1, i
		}
		return outcome, err
	}})
	return profile, err
}

func (p *Profile) iterations() (total int64) {
	for _, loop := range p.Loops {
		total += loop.Iterations
	}
	return total
}

// work estimates what it took to make and price a profile, in microseconds of a typical computer.
func (p *Profile) work(evaluated bool) int64 {
	work := 300 + (p.Operations+p.Loads+p.Stores)/60
	for _, loop := range p.Loops {
		nodes := int64(len(loop.Graph.Nodes))
		if work += 20*nodes + nodes*nodes/20 + loop.Launches/2; evaluated {
			work += nodes * loop.Iterations / 60
		}
	}
	return work
}
