// This file finds the variables that are still needed at each point, by a backward walk of the structured statements.

package analysis

import (
	"maps"
	"slices"

	"cgramap/frontend/ir"
)

// Vars is a set of variables.
type Vars map[*ir.Var]bool

// Liveness says which values a function goes on to use. A value that
// serves only assignments whose own values are unused counts as unused.
type Liveness struct {
	needed     map[*ir.Assign]bool
	leaving    map[ir.Stmt]Vars
	expanded   map[*ir.For]ir.Block
	heads      map[*ir.Loop]Vars
	across     map[*ir.Call]Vars
	entry      Vars
	afterBreak map[*ir.Label]Vars
	atNext     map[*ir.Label]Vars
	results    Vars
	grew       bool
}

// Analyze walks the function backwards until the sets at the loops' heads stop growing.
func Analyze(f *ir.Func) *Liveness {
	l := &Liveness{
		needed: map[*ir.Assign]bool{}, leaving: map[ir.Stmt]Vars{}, heads: map[*ir.Loop]Vars{}, across: map[*ir.Call]Vars{},
		expanded: map[*ir.For]ir.Block{}, afterBreak: map[*ir.Label]Vars{}, atNext: map[*ir.Label]Vars{}, results: Vars{},
	}
	for _, result := range f.Results {
		l.results[result] = true
	}
	for l.grew = true; l.grew; {
		l.grew = false
		l.entry = l.block(f.Body, maps.Clone(l.results))
	}
	return l
}

// Needs reports whether the assigned value may be used.
func (l *Liveness) Needs(a *ir.Assign) bool { return l.needed[a] }

// Leaving returns the variables that may be used after the loop ends, in whatever way it does.
func (l *Liveness) Leaving(loop ir.Stmt) Vars { return l.leaving[loop] }

// Across returns the variables whose values from before a call may be used after it.
func (l *Liveness) Across(call *ir.Call) Vars { return l.across[call] }

// OnEntry returns the variables whose values at the function's start may be used.
func (l *Liveness) OnEntry() Vars { return l.entry }

// block returns what is live before b. It may change live, which is what is live after it.
func (l *Liveness) block(b ir.Block, live Vars) Vars {
	for _, s := range slices.Backward(b) {
		live = l.statement(s, live)
	}
	return live
}

func (l *Liveness) statement(s ir.Stmt, live Vars) Vars {
	switch s := s.(type) {
	case *ir.Assign:
		if !live[s.Var] {
			return live
		}
		l.needed[s] = true
	case *ir.If:
		otherwise := l.block(s.Else, maps.Clone(live))
		live = l.block(s.Then, live)
		maps.Copy(live, otherwise)
	case *ir.Loop:
		return l.loop(s, live)
	case *ir.For:
		if l.expanded[s] == nil {
			start, loop := s.Expand()
			l.expanded[s] = ir.Block{start, loop}
		}
		l.leaving[s] = maps.Clone(live)
		return l.block(l.expanded[s], live)
	case *ir.Scope:
		l.afterBreak[s.Label] = maps.Clone(live)
		return l.block(s.Body, live)
	case *ir.Unchecked:
		return l.block(s.Body, live)
	case *ir.Break:
		return maps.Clone(l.afterBreak[s.Label])
	case *ir.Continue:
		return maps.Clone(l.atNext[s.Label])
	case *ir.Return:
		return maps.Clone(l.results)
	case *ir.Trap:
		return Vars{}
	}
	for _, target := range ir.Targets(s) {
		delete(live, *target)
	}
	if call, ok := s.(*ir.Call); ok {
		l.across[call] = maps.Clone(live)
	}
	live.addUses(s)
	return live
}

func (v Vars) addUses(s ir.Stmt) {
	for _, e := range ir.Exprs(s) {
		ir.Inspect(*e, func(e ir.Expr) {
			if used, ok := e.(*ir.Var); ok {
				v[used] = true
			}
		})
	}
}

func (l *Liveness) loop(s *ir.Loop, after Vars) Vars {
	l.afterBreak[s.Label] = after
	head := Vars{}
	maps.Copy(head, l.heads[s])
	l.atNext[s.Label] = l.block(s.Next, maps.Clone(head))
	maps.Copy(head, l.block(s.Body, maps.Clone(l.atNext[s.Label])))
	maps.Copy(head, after)
	head.addUses(s)
	l.grew = l.grew || len(head) > len(l.heads[s])
	l.heads[s] = head

	leaving, inner := maps.Clone(after), map[*ir.Label]bool{}
	for nested := range (ir.Block{s}).All() {
		switch nested := nested.(type) {
		case *ir.Loop, *ir.Scope:
			inner[*ir.LabelPlace(nested)] = true
		case *ir.Return:
			maps.Copy(leaving, l.results)
		case *ir.Break, *ir.Continue:
			if !inner[*ir.LabelPlace(nested)] {
				maps.Copy(leaving, l.statement(nested, nil))
			}
		}
	}
	l.leaving[s] = leaving
	return maps.Clone(head)
}
