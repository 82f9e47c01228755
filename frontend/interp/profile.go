// This file counts which way a run's branches go.

package interp

import (
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Tally is what a run did at an if, a select, a loop or a call.
type Tally struct {
	Entries      int64 // of a loop or a call
	Tests, Holds int64 // the times that a condition was evaluated, and that it was true
}

// Profile has a Tally for each *ir.If, *ir.Loop and *ir.Call, and for each *ir.Op that is a select.
type Profile map[any]*Tally

func (p Profile) at(site any) *Tally {
	if p[site] == nil {
		p[site] = &Tally{}
	}
	return p[site]
}

// tallied makes a site's condition count in the run's profile, if it has one.
func (c *compiler) tallied(site any, cond evaluator) evaluator {
	if c.machine.options.Profile == nil {
		return cond
	}
	tally := c.machine.options.Profile.at(site)
	return func(m *machine) opgraph.Word {
		word := cond(m)
		tally.Tests++
		if word != 0 {
			tally.Holds++
		}
		return word
	}
}

// entered makes a loop or a call count its entries in the run's profile, if it has one.
func (c *compiler) entered(s ir.Stmt, act action) action {
	_, isLoop := s.(*ir.Loop)
	if _, isCall := s.(*ir.Call); c.machine.options.Profile == nil || !isLoop && !isCall {
		return act
	}
	tally := c.machine.options.Profile.at(s)
	return func(m *machine) jump { tally.Entries++; return act(m) }
}
