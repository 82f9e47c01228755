// This file gives the figures from which the cycles of a block follow, for a mapping or ahead of one.

package mapper

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Timing is what decides the cycles of a block, and those of loading it. A straight block's II is its length.
type Timing struct {
	II            int
	Length        int     // the cycles of one iteration
	Words         int     // that the host writes before a launch and reads after it
	Ops, Accesses int     // the accesses are among the operations
	Stalls        float64 // that an iteration, or a straight block's run, is likely to wait for memory banks
	LacksHomes    bool    // in a forecast: the loop is unlikely to leave registers for all its variables
}

// Forecast returns the timing that a mapping of g is likely to have, in a small part of the time that Map takes. A loop's II is the bound, unless a higher one spares the banks.
func Forecast(g *opgraph.Graph, m *arch.Machine, o Options) (Timing, error) {
	if o.isStraight {
		return forecastStraight(g, m, o)
	}
	problem, bounds, err := Pose(g, m, o)
	if err != nil {
		return Timing{}, err
	}
	best := outlook{ii: max(bounds.Binding().II, 1)}
	if problem.Conflicts != nil {
		best = slices.MinFunc(outlooks(problem, best.ii, o.mostII(m)), byPrice)
	}
	t := timingOf(problem, best.ii, likelyLength(problem, best.ii))
	t.Length, t.Stalls, t.LacksHomes = t.Length+t.Accesses/4, best.stalls, lacksHomes(problem, o.fabricOf(m))
	return t, nil
}

// likelyLength adds to the shortest schedule what that leaves out: values wait for free slots and travel over links.
func likelyLength(p *schedule.Problem, ii int) int {
	shortest := int(schedule.Shortest(p, int32(ii)))
	return shortest + (shortest-1)/3 + ii - 1
}

// forecastStraight schedules without routes, and adds a part for hops.
func forecastStraight(g *opgraph.Graph, m *arch.Machine, o Options) (Timing, error) {
	p, err := legalize.Problem(g, o.fabricOf(m), o.form())
	if err != nil {
		return Timing{}, &Refusal{err}
	}
	type slot struct {
		class schedule.ClassID
		cycle int
	}
	length, ends, taken := 1, make([]int, len(p.Ops)), map[slot]int{}
	o.findConflicts(p)
	starts := slices.Repeat([]int32{-1}, len(p.Ops))
	conflicts := func(op schedule.OpID, cycle int) bool {
		return p.Conflicts.Has(op) && p.Conflicts.At(op, int32(cycle), starts, schedule.Once) >= schedule.Stall/2
	}
	for id, op := range p.Ops {
		at, class := slot{class: op.Class}, p.Classes[op.Class]
		for _, e := range op.In {
			at.cycle = max(at.cycle, ends[p.Edges[e].From])
		}
		for taken[at] == len(class.Units) || conflicts(schedule.OpID(id), at.cycle) {
			at.cycle++
		}
		taken[at]++
		starts[id] = int32(at.cycle)
		ends[id] = at.cycle + int(class.Timings[class.Units[0]].Delay) + 1
		length = max(length, ends[id])
	}
	length += min(len(p.Ops)/3, 1) + len(p.Ops)/16
	return timingOf(p, length, length), nil
}

// lacksHomes counts a register for each place where a loop reads or writes a variable. The readers of a counter's start lie
// on a few tiles, and share theirs. A search takes many times as long to fail at homes as to succeed.
func lacksHomes(p *schedule.Problem, f *fabric.Fabric) bool {
	const fewTiles, most = 4, 56 // beyond that, some tile is likely to need more than it has, however large the array
	wanted, registers, starts := len(p.Writes), 0, map[opgraph.VariableID]int{}
	for _, op := range p.Ops {
		for _, operand := range op.Operands {
			if v, isVariable := p.VariableOf(operand.Init); isVariable && operand.InitCount > 0 && starts[v] < fewTiles {
				starts[v], wanted = starts[v]+1, wanted+1
			} else if operand.Source == schedule.FromVariable {
				wanted++
			}
		}
	}
	for _, n := range f.Nodes {
		if n.Holds {
			registers++
		}
	}
	return wanted > min(2*registers/3, most)
}

// Timing returns the mapping's timing.
func (m *Mapping) Timing() Timing {
	t := timingOf(m.Problem, m.II, 1)
	for _, p := range m.Placement {
		t.Length = max(t.Length, p.Cycle+int(m.Machine.Units[p.Unit].Timing(p.Function).Delay)+1)
	}
	t.Stalls, _ = m.Problem.Conflicts.Stalls(m.starts())
	return t
}

func timingOf(p *schedule.Problem, ii, length int) Timing {
	t := Timing{II: ii, Length: length, Ops: len(p.Ops)}
	count := func(values ...opgraph.Immediate) {
		for _, value := range values {
			if _, isVariable := p.VariableOf(value); value.LiveIn != "" && !isVariable {
				t.Words++
			}
		}
	}
	for id, op := range p.Ops {
		for _, operand := range op.Operands {
			count(operand.Constant.Immediate, operand.Init)
		}
		if op.Generator != nil {
			count(op.Generator.Start, op.Generator.Stride)
		}
		switch code := p.Node(schedule.OpID(id)).Op; {
		case code.Class() == opgraph.ClassMemory:
			t.Accesses++
		case code == opgraph.Input, code == opgraph.Output && !slices.ContainsFunc(p.Writes, func(w schedule.Write) bool { return w.Op == schedule.OpID(id) }):
			t.Words++
		}
	}
	return t
}
