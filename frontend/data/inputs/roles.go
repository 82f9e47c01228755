// This file finds what each input can do to a run, which says how widely its values may be spread.

package inputs

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// roles holds, for each use of a value, the holders that flow into it.
type roles struct {
	steers    map[holder]bool       // decide how long a loop or a recursion runs
	risks     map[holder]bool       // reach a subscript, a divisor, a shift's count or a conversion that can fault
	guards    map[holder]bool       // decide an if statement, which may hold any fault
	rounded   map[holder]bool       // lose their fraction, which is all that a small float has
	counts    map[*ir.Array]bool    // hold counts of shifts, with nothing to bring them into range
	traps     map[diag.Pos][]holder // are tested just before the trap at a place
	landmarks map[holder][]*ir.Const
}

func findRoles(p *ir.Program, in *influence) *roles {
	r := &roles{counts: map[*ir.Array]bool{}, traps: map[diag.Pos][]holder{}, landmarks: map[holder][]*ir.Const{}}
	var steers, risks, guards, rounded []holder
	recursive, defs := ir.Recursive(p), findDefinitions(p)
	for _, f := range p.Funcs {
		f.Body.Inspect(func(e ir.Expr) {
			switch e := e.(type) {
			case *ir.Load:
				risks = appendAll(risks, e.Index...)
			case *ir.Op:
				risks = appendAll(risks, riskyOperands(e)...)
				if slices.Contains([]opgraph.Opcode{opgraph.FloatToInt, opgraph.Floor, opgraph.Ceil, opgraph.Round, opgraph.Fmod}, e.Code) {
					rounded = appendReads(rounded, e.Args[0])
				}
				if e.Code.IsShift() {
					r.counts[defs.arrayBehind(e.Args[1])] = true
				}
				r.noteLandmarks(e, in, defs)
			}
		})
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Store:
				risks = appendAll(risks, s.Index...)
			case *ir.Call:
				for _, arg := range s.Args {
					if arg.Array != nil {
						risks = appendReads(risks, arg.Value)
					}
				}
			case *ir.Loop:
				steers = appendAll(steers, endingTests(s)...)
			case *ir.If:
				guards = appendAll(guards, s.Cond)
				if recursive[f] {
					steers = appendAll(steers, s.Cond)
				}
				for _, inner := range slices.Concat(s.Then, s.Else) {
					if trap, ok := inner.(*ir.Trap); ok {
						r.traps[trap.Pos] = appendAll(r.traps[trap.Pos], s.Cond)
					}
				}
			}
		}
	}
	r.steers, r.risks = in.sources(append(steers, in.limits...), false), in.sources(risks, false)
	r.guards, r.rounded = in.sources(guards, false), in.sources(rounded, false)
	return r
}

// appendAll is appendReads with the conditions of selects, of which && and || are made.
func appendAll(holders []holder, exprs ...ir.Expr) []holder {
	for _, e := range exprs {
		if op, ok := e.(*ir.Op); ok {
			holders = appendAll(holders, op.Args...)
		} else {
			holders = appendReads(holders, e)
		}
	}
	return holders
}

func riskyOperands(op *ir.Op) []ir.Expr {
	switch {
	case op.Code.IsShift(), ir.IsDivision(op.Code):
		return op.Args[1:]
	case ir.MayFault(op):
		return op.Args
	}
	return nil
}

// endingTests returns a loop's condition, and those of the ifs in it that jump out or assign what the condition reads.
func endingTests(loop *ir.Loop) []ir.Expr {
	tests, tested, inner := []ir.Expr{loop.Cond}, appendAll(nil, loop.Cond), map[*ir.Label]bool{}
	body := slices.Concat(loop.Body, loop.Next)
	for s := range body.All() {
		switch s := s.(type) {
		case *ir.Loop:
			inner[s.Label] = true
		case *ir.Scope:
			inner[s.Label] = true
		}
	}
	var mayEnd func(s ir.Stmt) bool
	mayEnd = func(s ir.Stmt) (ends bool) {
		for _, block := range ir.Blocks(s) {
			for _, s := range *block {
				ends = mayEnd(s) || ends
			}
		}
		switch s := s.(type) {
		case *ir.Break:
			return !inner[s.Label]
		case *ir.Return:
			return true
		case *ir.Assign:
			return slices.Contains(tested, holder{variable: s.Var})
		case *ir.If:
			if ends {
				tests = append(tests, s.Cond)
			}
		}
		return ends
	}
	mayEnd(&ir.Scope{Body: body})
	return tests
}
