// Package graphtest generates random graphs for property tests, and compares runs of graphs.
//
// This package may change in any release.
package graphtest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"pgregory.net/rapid"

	"cgramap/opgraph"
)

// Options restricts the graphs. Its zero value allows small graphs of every opcode and type.
type Options struct {
	MinOps, MaxOps int              // nodes that are not immediates; by default 1 to 12
	MaxDistance    int              // of a data edge; by default 3, and negative for none
	MaxTrips       int              // by default 12; a launch has at least 0
	Opcodes        []opgraph.Opcode // by default all; constants and live-ins are always used
	Types          []opgraph.Type   // by default all
	Packs          bool             // allows packed loads and stores, which no machine can build from other operations
	Masks          bool             // arrays' lengths are powers of two, around which a memory port wraps any address as the graph does
}

// Case is a valid graph with all that it needs to run. Order edges join the accesses that could
// collide, so every legal schedule gives the same result. A run changes Launch.Memory; see Fresh.
type Case struct {
	Graph  *opgraph.Graph
	Launch opgraph.Launch
}

// Fresh returns the launch with a memory of its own.
func (c Case) Fresh() opgraph.Launch {
	l := c.Launch
	l.Memory = l.Memory.Clone()
	return l
}

// GoString is what rapid prints for a failing case.
func (c Case) GoString() string {
	return fmt.Sprintf("%strips %d, live-ins %v, arrays %v, memory %v", c.Graph.DOT(), c.Launch.Trips, c.Launch.LiveIns, c.Launch.Memory.Arrays, c.Launch.Memory.Words())
}

// Cases returns a generator. The options must allow some opcode in some type.
func Cases(o Options) *rapid.Generator[Case] {
	o.MinOps = cmp.Or(o.MinOps, 1)
	o.MaxOps = cmp.Or(o.MaxOps, max(12, o.MinOps))
	o.MaxDistance, o.MaxTrips = cmp.Or(o.MaxDistance, 3), cmp.Or(o.MaxTrips, 12)
	if len(o.Types) == 0 {
		o.Types = opgraph.Types()
	}
	if len(o.Opcodes) == 0 {
		// These shape a loop, so they come more often than each kind of arithmetic.
		shaping := []opgraph.Opcode{opgraph.Add, opgraph.Load, opgraph.Store, opgraph.Phi, opgraph.Select, opgraph.Output, opgraph.Cast}
		o.Opcodes = slices.Concat(shaping, shaping, opgraph.Opcodes())
	}
	o.Opcodes = slices.DeleteFunc(slices.Clone(o.Opcodes), func(op opgraph.Opcode) bool {
		return op.Class() == opgraph.ClassImmediate || op.IsPackedAccess() && !o.Packs || len(forms(op, o.Types)) == 0
	})
	return rapid.Custom(func(t *rapid.T) Case {
		b := builder{t: t, options: o, Case: Case{
			Graph:  &opgraph.Graph{Name: "random"},
			Launch: opgraph.Launch{Memory: &opgraph.Memory{}, LiveIns: map[string]opgraph.Word{}},
		}}
		b.build()
		return b.Case
	})
}

// forms returns the ways in which op can use the given types.
func forms(op opgraph.Opcode, types []opgraph.Type) []opgraph.Form {
	sources := []opgraph.Type{opgraph.I32}
	if op.IsConversion() {
		sources = types
	}
	var accepted []opgraph.Form
	for _, t := range types {
		for _, from := range sources {
			if f := (opgraph.Form{Type: t, From: from}); op.Accepts(f) {
				accepted = append(accepted, f)
			}
		}
	}
	return accepted
}

// Words generates values of type t: mostly small, but also the extremes and arbitrary bits.
func Words(t opgraph.Type) *rapid.Generator[opgraph.Word] {
	if t.IsFloat() {
		eighths := rapid.Map(rapid.IntRange(-80, 80), func(n int) float64 { return float64(n) / 8 })
		special := rapid.SampledFrom([]float64{math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN()})
		return rapid.Map(rapid.OneOf(eighths, eighths, rapid.Float64(), special), t.FromFloat)
	}
	signBit := int64(1) << (t.Bits() - 1)
	small, extreme := rapid.Int64Range(-9, 9), rapid.SampledFrom([]int64{signBit, signBit - 1, -1, 0xff})
	return rapid.Map(rapid.OneOf(small, small, rapid.Int64(), extreme), func(n int64) opgraph.Word { return t.Wrap(opgraph.Word(n)) })
}
