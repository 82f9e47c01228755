// This file makes the programs that the search tries: it marks one nest, switches the others off, and applies pragmas to it.

package tune

import (
	"errors"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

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
