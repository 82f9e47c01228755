// Package banking tells the mapper where a kernel's accesses go among the memory banks, and chooses the bank in which each array starts.
// It follows samples through the host program to each launch, and on through the routine.
//
// This package may change in any release.
package banking

import (
	"maps"
	"math/rand/v2"

	"cgramap/frontend/ir"
	"cgramap/frontend/region"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// Starts gives, by an array's name, the byte within the banks' span at which its element 0 should lie.
type Starts map[string]int

// LayOut gives each block of the routines its Setting, and returns the starts of the arrays that p does not place itself.
// If those end up elsewhere, the results are the same and the stalls are more.
func LayOut(p *ir.Program, routines []region.Routine, banks opgraph.Banks) Starts {
	if banks.Count == 0 {
		return nil
	}
	w := &walker{launches: make([]launch, len(routines)), repeats: map[ir.Stmt]state{}, random: rand.NewPCG(1, 1)}
	for range analysis.SamplingRounds {
		for _, f := range p.Funcs {
			w.block(f.Body, state{}, 1)
		}
	}
	l := newLayout(routines, banks)
	for i, r := range routines {
		setting := opgraph.Setting{Banks: banks, LiveIns: w.launches[i].liveIns, Arrays: map[string]opgraph.Seat{}, Trips: r.Trips}
		setting.HasDMA = len(w.launches[i].origins) > 0
		for _, a := range r.Arrays {
			setting.Arrays[a.Name] = l.seat(a, w.launches[i].origins[a.Name])
		}
		analysis.SampleRoutine(r.Routine, setting)
		for _, b := range r.Blocks {
			l.weigh(&b, w.launches[i].weight)
		}
	}
	starts := l.choose()
	for i, r := range routines {
		seats := r.Blocks[0].Setting.Arrays // which all its blocks share
		for name, seat := range seats {
			if w.launches[i].origins[name] == nil {
				seats[name] = opgraph.Seat{Origin: analysis.Fixed(opgraph.Word(starts[name])), Pitch: seat.Pitch}
			}
		}
	}
	return starts
}

// Declare gives the device's copies their banks, in a memory that has no bounds.
func (s Starts) Declare(kernel *ir.Func, banks opgraph.Banks) {
	for _, a := range kernel.Device {
		if start, isChosen := s[a.Name]; isChosen {
			a.Bank, a.Banks = start/banks.WordBytes, banks.Count
		}
	}
}

// holder is a variable or, if that is nil, the origin of an array that has been placed.
type holder struct {
	variable *ir.Var
	array    string
}

type state = map[holder]*opgraph.Samples

// launch is what the host hands to a routine.
type launch struct {
	liveIns, origins map[string]*opgraph.Samples
	weight           float64 // a guess at how often it does
}

type walker struct {
	launches []launch
	repeats  map[ir.Stmt]state // by loop, the state at the end of its body in the round before
	random   *rand.PCG
}

// block changes a state, or returns another. It takes no jump, so it may see more values than a run would.
func (w *walker) block(b ir.Block, now state, weight float64) state {
	const likelyTrips = 8
	for _, s := range b {
		if len(ir.Blocks(s)) > 0 && !leadsToArray(s) {
			forget(now, s)
			continue
		}
		switch s := s.(type) {
		case *ir.Assign:
			now[holder{variable: s.Var}] = value(s.Value, now)
		case *ir.Place:
			now[holder{array: s.Array.Name}] = originOf(s, now)
		case *ir.Launch:
			w.launches[s.Loop] = launchOf(s, now, weight)
			forget(now, s)
		case *ir.If:
			taken := w.block(s.Then, maps.Clone(now), weight)
			now = analysis.Join(w.block(s.Else, now, weight), taken, w.random)
		case *ir.Loop:
			now = analysis.Join(now, w.repeats[s], w.random)
			w.repeats[s] = w.block(s.Next, w.block(s.Body, maps.Clone(now), likelyTrips*weight), likelyTrips*weight)
		case *ir.Scope, *ir.Unchecked:
			now = w.block(*ir.Blocks(s)[0], now, weight)
		default:
			forget(now, s)
			for _, inner := range ir.Blocks(s) {
				w.block(*inner, maps.Clone(now), weight)
			}
		}
	}
	return now
}

// leadsToArray is false of the loops that the host runs by itself, whose values seldom become addresses.
func leadsToArray(s ir.Stmt) bool {
	b := ir.Block{s}
	return !ir.Has[*ir.Loop](b) || ir.Has[*ir.Launch](b) || ir.Has[*ir.Place](b)
}

func forget(now state, s ir.Stmt) {
	for _, v := range (ir.Block{s}).Assigned() {
		now[holder{variable: v}] = unknown(v.Name+s.Position().String(), v.Scalar)
	}
}

func unknown(name string, t opgraph.Type) *opgraph.Samples {
	samples := *analysis.Unknown(name)
	for i, w := range samples {
		samples[i] = t.Wrap(w)
	}
	return &samples
}

func value(e ir.Expr, now state) *opgraph.Samples {
	switch e := e.(type) {
	case *ir.Const:
		return analysis.Fixed(e.Word)
	case *ir.Var:
		if now[holder{variable: e}] == nil {
			now[holder{variable: e}] = unknown(e.Name, e.Scalar)
		}
		return now[holder{variable: e}]
	case *ir.Op:
		args := make([]*opgraph.Samples, len(e.Args))
		for i, arg := range e.Args {
			args[i] = value(arg, now)
		}
		if e.IsClamp {
			return args[0]
		}
		return analysis.ApplyToSamples(e.Code, e.Form, args...)
	}
	return unknown(ir.Describe(e), e.Type())
}

func originOf(s *ir.Place, now state) *opgraph.Samples {
	origin := *value(s.Address, now)
	if s.First != nil {
		for i, first := range value(s.First, now) {
			origin[i] -= first * opgraph.Word(s.Array.Scalar.Size())
		}
	}
	return &origin
}

func launchOf(s *ir.Launch, now state, weight float64) launch {
	l := launch{map[string]*opgraph.Samples{}, map[string]*opgraph.Samples{}, weight}
	for _, in := range s.LiveIns {
		l.liveIns[in.Name] = value(in.Value, now)
	}
	for h, origin := range now {
		if h.variable == nil {
			l.origins[h.array] = origin
		}
	}
	return l
}
