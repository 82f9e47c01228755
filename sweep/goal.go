package sweep

import "cgramap/internal/diag"

// Goal is the figure that a Pareto front sets against area.
type Goal uint8

// The goals.
const (
	Cycles Goal = iota
	Time        // cycles times the gates on the machine's longest path
	Energy
	Goals // their number
)

var goalNames = diag.Names[Goal]{"cycles", "time", "energy"}

func (g Goal) String() string { return goalNames.Of(g) }

// MarshalText gives the goal's name.
func (g Goal) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads a goal's name.
func (g *Goal) UnmarshalText(text []byte) error { return goalNames.Parse(g, "front", text) }

// Span is a design's figure: the mean over its seeds, and those of the best and the worst.
type Span struct{ Mean, Min, Max float64 }

// Of returns a design's figure for the goal. Its time is 0 if there is no estimate of its depth.
func (g Goal) Of(d Design) Span {
	switch depth := float64(d.Depth); g {
	case Time:
		return Span{d.Time, d.CyclesMin * depth, d.CyclesMax * depth}
	case Energy:
		return Span{d.Energy, d.EnergyMin, d.EnergyMax}
	}
	return Span{d.Cycles, d.CyclesMin, d.CyclesMax}
}

// Ranks reports whether a design has both figures that the goal's front compares.
func (g Goal) Ranks(d Design) bool { return d.HasArea() && g.Of(d).Mean > 0 }
