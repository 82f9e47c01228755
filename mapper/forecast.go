// This file gives the figures from which the cycles of a launch follow, for a mapping or ahead of one.

package mapper

import (
	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Timing is what decides the cycles of a loop's launch.
type Timing struct {
	II     int
	Length int // the cycles of one iteration
	Words  int // that the host writes before a launch and reads after it
}

// Forecast returns a timing that a mapping of g is unlikely to beat, in a small part of the time that Map takes. Its II is the bound.
func Forecast(g *opgraph.Graph, m *arch.Machine, o Options) (Timing, error) {
	problem, bounds, err := Pose(g, m, o)
	if err != nil {
		return Timing{}, err
	}
	ii := max(bounds.Binding().II, 1)
	// Values wait for free slots and travel over links, which the shortest schedule leaves out.
	shortest := int(schedule.Shortest(problem, int32(ii)))
	return Timing{II: ii, Length: shortest + shortest/3 + ii, Words: hostWords(problem)}, nil
}

// Timing returns the mapping's timing.
func (m *Mapping) Timing() Timing {
	t := Timing{II: m.II, Length: 1, Words: hostWords(m.Problem)}
	for _, p := range m.Placement {
		t.Length = max(t.Length, p.Cycle+int(m.Machine.Units[p.Unit].Timing(p.Function).Delay)+1)
	}
	return t
}

func hostWords(p *schedule.Problem) (words int) {
	count := func(values ...opgraph.Immediate) {
		for _, value := range values {
			if value.LiveIn != "" {
				words++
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
		if code := p.Node(schedule.OpID(id)).Op; code == opgraph.Output || code == opgraph.Input {
			words++
		}
	}
	return words
}
