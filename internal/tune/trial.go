// This file makes the programs that the search tries: it marks one nest, switches the others off, and transforms it.

package tune

import (
	"errors"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// steps is what is done to one nest, in order.
type steps []nest.Directive

// pragmas returns the text of each, without its "#pragma".
func (s steps) pragmas() (lines []string) {
	for _, d := range s {
		lines = append(lines, "cgra "+d.String())
	}
	return lines
}

// extends reports whether s starts with all of some other steps.
func (s steps) extends(other steps) bool {
	return len(s) > len(other) && slices.Equal(s[:len(other)].pragmas(), other.pragmas())
}

// apply returns a copy of p with the choices written into it, as the user would write them.
func apply(p *ir.Program, choices []choice) *ir.Program {
	p = p.Clone()
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(func(s ir.Stmt) (b ir.Block) {
			for _, c := range choices {
				if loop, ok := s.(*ir.Loop); ok && loop.Pos == c.pos {
					for _, line := range c.pragmas() {
						b = append(b, &ir.Pragma{At: loop.At, Text: line})
					}
				}
			}
			return append(b, s)
		})
	}
	return p
}

// isolate returns the draft for the nests at a place. With alone, the others become code that never runs, and only keeps their inputs needed.
func isolate(p *ir.Program, pos diag.Pos, alone bool) draft {
	d := draft{program: p.Clone(), mark: &ir.Label{}}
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
				s, result = &ir.Scope{At: loop.At, Label: d.mark, Body: append(slices.Clone(result[start:]), s)}, result[:start]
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
	d.program.Kernel().Body = visit(d.program.Kernel().Body)
	return d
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

// draft is a program after some steps on one nest, of which inlining may have made several copies.
type draft struct {
	program *ir.Program
	mark    *ir.Label // of the scope around each copy
	steps   steps
}

func (d draft) copies() []*ir.Scope {
	return slices.DeleteFunc(slices.Collect(ir.Find[*ir.Scope](d.program.Kernel().Body)), func(s *ir.Scope) bool { return s.Label != d.mark })
}

func (d draft) outline() []nest.Loop { return nest.Outline(d.copies()[0].Body) }

// then takes more steps.
func (d draft) then(o nest.Options, more steps) (draft, error) {
	next := draft{d.program.Clone(), d.mark, slices.Concat(d.steps, more)}
	for _, scope := range next.copies() {
		first := slices.IndexFunc(scope.Body, func(s ir.Stmt) bool { _, is := s.(*ir.Loop); return is })
		if first < 0 {
			return next, errNoLoop
		}
		nest.Request(scope.Body[first].(*ir.Loop), more...)
	}
	if err := nest.Transform(next.program, o); err != nil || len(next.copies()) > 0 {
		return next, err
	}
	return next, errNoLoop // it did nothing, and the scope has gone with it
}

var errNoLoop = errors.New("no loop is left")
