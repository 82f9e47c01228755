// Package schedule finds lower bounds on a loop's II, each with its cause, and the times of its operations.
//
// This package may change in any release.
package schedule

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch/fabric"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Cause is what keeps II from being lower.
type Cause uint8

// The causes, in the order in which they win a tie.
const (
	Recurrence Cause = iota // a cycle of dependences
	Memory                  // too few units that load and store
	Units                   // too few other units
	Links                   // too few ways into the units that some operations need
	Registers               // too few places for the values that are alive together
	Pins                    // the cycles to which the user has pinned operations
	Refutation              // a solver has shown that no lower II has a mapping
)

func (c Cause) String() string {
	return [...]string{"recurrence", "memory", "units", "links", "registers", "pins", "refutation"}[c]
}

// Bound is a proof that no mapping has a lower II.
type Bound struct {
	II         int
	Cause      Cause
	Detail     string           // the figures behind it, as a phrase
	Recurrence []opgraph.NodeID // in order, if that is the cause
	// Remedy is the least change that lowers this bound, and Eased is the bound after it. Eased is 0 if there is none.
	Remedy string
	Eased  int

	need, have int // uses, and the resources that they compete for
}

// counted returns the bound of need uses that share have resources.
func counted(cause Cause, need, have int, resource, detail string) Bound {
	b := Bound{II: ceilDiv(need, have), Cause: cause, Detail: detail, need: need, have: have}
	if b.II > 1 {
		enough := ceilDiv(need, b.II-1)
		b.Remedy, b.Eased = count(enough-have, "more "+resource), ceilDiv(need, enough)
	}
	return b
}

// Bounds holds the highest bound of each cause that applies to a loop.
type Bounds []Bound

// Binding returns the highest bound.
func (b Bounds) Binding() Bound {
	if len(b) == 0 {
		return Bound{II: 1, Cause: Units, Detail: "the loop has no operations"}
	}
	return slices.MaxFunc(b, func(x, y Bound) int { return x.II - y.II })
}

// raise keeps the tighter of two bounds of one cause.
func (b Bounds) raise(bound Bound) Bounds {
	i := slices.IndexFunc(b, func(other Bound) bool { return other.Cause == bound.Cause })
	switch {
	case i < 0:
		return append(b, bound)
	case bound.II > b[i].II || bound.II == b[i].II && bound.need*b[i].have > b[i].need*bound.have:
		b[i] = bound
	}
	return b
}

// Analyse sets the latency of p's edges and the lead of its operations, and returns its bounds. f is the whole machine.
// An error names an edge that no II can route.
func Analyse(p *Problem, f *fabric.Fabric) (Bounds, error) {
	if err := setLatencies(p, f); err != nil {
		return nil, err
	}
	setLeads(p, f)
	var bounds Bounds
	if bound, found := recurrenceBound(p); found {
		bounds = append(bounds, bound)
	}
	for _, g := range groups(p) {
		bounds = bounds.raise(g.unitBound(p))
		for _, bound := range g.linkBounds(p, f) {
			bounds = bounds.raise(bound)
		}
	}
	if bound, found := registerBound(p, bounds.Binding().II); found {
		bounds = append(bounds, bound)
	}
	slices.SortFunc(bounds, func(a, b Bound) int { return int(a.Cause) - int(b.Cause) })
	pinned, err := pinBound(p, bounds.Binding().II)
	return append(bounds, pinned...), err
}

// UnitBounds returns the cycles in which the units can start all of p's operations, which also bound the length of a block that runs once.
func UnitBounds(p *Problem) (bounds Bounds) {
	for _, g := range groups(p) {
		bounds = bounds.raise(g.unitBound(p))
	}
	return bounds
}

// setLatencies gives each edge the least delay between any units that can run its ends.
func setLatencies(p *Problem, f *fabric.Fabric) error {
	latency := make([][]int32, len(p.Classes)) // to, from
	for to, consumers := range p.Classes {
		var ports []fabric.Node
		for _, unit := range consumers.Units {
			ports = appendPortInputs(ports, &f.Sites[f.SiteOf[unit]])
		}
		delays := f.DelaysTo(ports)
		for _, producers := range p.Classes {
			least := int32(fabric.Unreachable)
			for _, unit := range producers.Units {
				least = min(least, int32(producers.Timings[unit].Delay)+int32(delays[f.Sites[f.SiteOf[unit]].Result]))
			}
			latency[to] = append(latency[to], least)
		}
	}
	for i := range p.Edges {
		e := &p.Edges[i]
		e.Latency = OrderLatency
		if e.Carries() {
			e.Latency = latency[p.Ops[e.To].Class][p.Ops[e.From].Class]
		}
		if from, to := p.Node(e.From), p.Node(e.To); e.Latency == fabric.Unreachable {
			return fmt.Errorf("%s has no path from a unit that runs %s (node %q) to one that runs %s (node %q)", p.Machine.Name, from.Op, from.Name, to.Op, to.Name)
		}
	}
	return nil
}

func appendPortInputs(nodes []fabric.Node, site *fabric.Site) []fabric.Node {
	for port, target := range site.Ports {
		if target != nil && slices.Index(site.Ports[:], target) == port {
			nodes = append(nodes, target.Inputs...)
		}
	}
	return nodes
}

func ceilDiv[T int | int32](a, b T) T {
	if a <= 0 {
		return a / b
	}
	return (a + b - 1) / b
}

func count(n int, noun string) string {
	noun, rest, _ := strings.Cut(noun, "|") // the rest of the phrase follows the plural
	return diag.Count(n, noun) + rest
}
