// This file gives the figures from which the cycles of a block follow, for a mapping or ahead of one.

package mapper

import (
	"slices"

	"cgramap/arch"
	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Timing is what decides the cycles of a block, and those of loading it. A straight block's II is its length.
type Timing struct {
	II            int
	Length        int // the cycles of one iteration
	Words         int // that the host writes before a launch and reads after it
	Ops, Accesses int // the accesses are among the operations
}

// Forecast returns the timing that a mapping of g is likely to have, in a small part of the time that Map takes. A loop's II is the bound.
func Forecast(g *opgraph.Graph, m *arch.Machine, o Options) (Timing, error) {
	if o.isStraight {
		return forecastStraight(g, m, o)
	}
	problem, bounds, err := Pose(g, m, o)
	if err != nil {
		return Timing{}, err
	}
	ii := max(bounds.Binding().II, 1)
	// Values wait for free slots and travel over links, which the shortest schedule leaves out.
	shortest := int(schedule.Shortest(problem, int32(ii)))
	return timingOf(problem, ii, shortest+shortest/3+ii), nil
}

// forecastStraight adds to the critical path for hops, and for the operations that wait for a unit.
func forecastStraight(g *opgraph.Graph, m *arch.Machine, o Options) (Timing, error) {
	p, err := legalize.Problem(g, o.fabricOf(m), o.form())
	if err != nil {
		return Timing{}, &Refusal{err}
	}
	path, crowding := int(schedule.Shortest(p, 1<<16)), 0
	for _, class := range p.Classes {
		crowding = max(crowding, len(class.Ops)/len(class.Units))
	}
	length := max(path+path/3+crowding, 1)
	return timingOf(p, length, length), nil
}

// Timing returns the mapping's timing.
func (m *Mapping) Timing() Timing {
	t := timingOf(m.Problem, m.II, 1)
	for _, p := range m.Placement {
		t.Length = max(t.Length, p.Cycle+int(m.Machine.Units[p.Unit].Timing(p.Function).Delay)+1)
	}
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
