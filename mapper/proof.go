// This file records what a solver has shown at each II, and turns its refutations into a bound.

package mapper

import (
	"fmt"
	"slices"

	"cgramap/internal/diag"
	"cgramap/schedule"
)

// Proof says what an exact mapper has settled.
type Proof struct {
	Method   Method    `json:"mapper"`
	Solver   string    `json:"solver"` // a Solver's name, or "file" for a solution that was given
	Origin   Origin    `json:"origin"`
	Verdicts []Verdict `json:"verdicts"` // by rising II
	Minimum  *Minimum  `json:"minimum,omitempty"`
}

// Origin says who found a mapping.
type Origin uint8

// The origins.
const (
	Unconfirmed Origin = iota // the annealer; the solver was stopped, or failed
	Confirmed                 // the annealer, and the solver found it to satisfy the model
	Solved                    // the solver
)

var originNames = diag.Names[Origin]{"annealer", "confirmed", "solver"}

// MarshalText returns the origin's name.
func (o Origin) MarshalText() ([]byte, error) { return []byte(originNames.Of(o)), nil }

// UnmarshalText reads an origin's name.
func (o *Origin) UnmarshalText(text []byte) error { return originNames.Parse(o, "origin", text) }

// Verdict is what is known of one II.
type Verdict struct {
	II     int    `json:"ii"`
	Status Status `json:"status"`
	Length int    `json:"length,omitempty"` // in the model, every operation starts within so many cycles
	Detail string `json:"detail"`
}

func (v Verdict) String() string { return fmt.Sprintf("II %d: %s", v.II, v.Detail) }

// Status is the kind of a verdict.
type Status uint8

// The statuses. Only BelowBound and Refuted say that there is no mapping.
const (
	Unknown Status = iota // the solver ran out of time, or failed
	Mapped
	BelowBound
	Refuted
	NoneWithinLength
)

var statusNames = diag.Names[Status]{"unknown", "mapped", "bound", "refuted", "none_within_length"}

// MarshalText returns the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(statusNames.Of(s)), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error { return statusNames.Parse(s, "status", text) }

// Minimum is the outcome of minimising.
type Minimum struct {
	Goal   Goal `json:"goal"`
	Before int  `json:"before"`
	Value  int  `json:"value"`
	Proven bool `json:"proven"` // no mapping within Length has less
	Length int  `json:"length"`
}

// record replaces what was known of an II.
func (p *Proof) record(v Verdict) {
	i, found := slices.BinarySearchFunc(p.Verdicts, v, func(a, b Verdict) int { return a.II - b.II })
	if found {
		p.Verdicts[i] = v
	} else {
		p.Verdicts = slices.Insert(p.Verdicts, i, v)
	}
}

func (p *Proof) refutes(ii int) bool {
	return slices.ContainsFunc(p.Verdicts, func(v Verdict) bool { return v.II == ii && v.Status == Refuted })
}

// raise adds a bound for the refutations that follow the others without a gap. A mapping at one II says nothing of the next.
func (p *Proof) raise(bounds schedule.Bounds) schedule.Bounds {
	ii := bounds.Binding().II
	for p != nil && p.refutes(ii) {
		ii++
	}
	if ii == bounds.Binding().II {
		return bounds
	}
	return append(bounds, schedule.Bound{II: ii, Cause: schedule.Refutation, Detail: fmt.Sprintf("a solver has shown that no mapping of any length has II %d or less", ii-1)})
}
