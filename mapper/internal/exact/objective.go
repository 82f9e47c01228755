// This file has the objectives, each as a sum of literals for a solver and as a count on a finished mapping.

package exact

import (
	"slices"

	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
)

// Objective is something to minimise.
type Objective uint8

// The objectives.
const (
	Routing Objective = iota // the slots that routes take
	Latency                  // the cycles up to the last result
)

// Minimise sets the model's objective.
func (m *Model) Minimise(o Objective) {
	if o == Routing {
		for _, n := range m.nets {
			m.Objective = append(m.Objective, slices.DeleteFunc(slices.Clone(n.held), func(l lit) bool { return l == 0 })...)
		}
		return
	}
	for op, starts := range m.starts {
		for _, s := range starts {
			end := int(s.time) + int(m.job.TimingAt(m.job.Ops[op].Class, s.site).Delay)
			for len(m.Objective) <= end { // one variable for each cycle, true up to the last result
				m.Objective = append(m.Objective, m.Var())
				if len(m.Objective) > 1 {
					m.Clause(-m.Objective[len(m.Objective)-1], m.Objective[len(m.Objective)-2])
				}
			}
			m.Clause(-s.lit, m.Objective[end])
		}
	}
}

// Cost returns the objective's value for a solution.
func (o Objective) Cost(j *job.Job, s *route.Solution) int {
	latency, taken := 0, map[route.State]bool{}
	for op, paths := range s.Paths {
		latency = max(latency, int(s.Time[op])+int(j.TimingAt(j.Ops[op].Class, s.Site[op]).Delay)+1)
		for _, path := range paths {
			for i, at := range path {
				if i > 0 || j.Fabric.IsConstant(at.Node) {
					taken[at] = true
				}
			}
		}
	}
	if o == Latency {
		return latency
	}
	return len(taken)
}
