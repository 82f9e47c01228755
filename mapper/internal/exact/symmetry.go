// This file breaks the machine's symmetries. They are found in the routing graph, by refining colours and
// singling out sites, and each is verified before it is used. The first of a few chosen operations may
// take only one site of each orbit; the next, only one of each orbit that leaves the first in place; and so on.

package exact

import (
	"cmp"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

// colour says what is known of a vertex. Vertices of different colours cannot change places.
type colour uint64

func mix(a, b colour) colour {
	x := (a ^ b<<32 ^ b>>32 + b) * 0x9e3779b97f4a7c15
	return (x ^ x>>29) * 0xbf58476d1ce4e5b9
}

type labelledArc struct {
	from, to int32
	label    colour
}

// shape is the fabric as a plain graph. Its vertices are the nodes, and then the sites.
type shape struct {
	arcs   []labelledArc
	hasArc map[labelledArc]bool
	kinds  []colour // of each vertex, before refinement
	nodes  int
	budget int // refinements that may still run
}

func (m *Model) shape() *shape {
	const refinements = 2000
	f := m.fabric
	s := &shape{nodes: len(f.Nodes), hasArc: map[labelledArc]bool{}, budget: refinements * 200 / len(f.Nodes)}
	for to, info := range f.Nodes {
		kind := colour(0)
		for bit, flag := range []bool{info.OneReader, info.Holds, info.IsRegister, f.IsConstant(fabric.Node(to))} {
			if flag {
				kind |= 1 << bit
			}
		}
		s.kinds = append(s.kinds, kind)
		for _, arc := range info.In {
			s.arcs = append(s.arcs, labelledArc{int32(arc.Node), int32(to), colour(arc.Delay)})
		}
	}
	var timings [][]colour // each distinct way in which a site runs the classes
	for id, site := range f.Sites {
		const portLabel, issueLabel, resultLabel = 1 << 10, 1 << 11, 1 << 12
		vertex := int32(len(s.kinds))
		var own []colour
		for class := range schedule.ClassID(len(m.job.Classes)) {
			timing := m.job.TimingAt(class, fabric.SiteID(id))
			own = append(own, colour(timing.Delay)<<8|colour(timing.Busy))
		}
		if !slices.ContainsFunc(timings, func(other []colour) bool { return slices.Equal(other, own) }) {
			timings = append(timings, own)
		}
		s.kinds = append(s.kinds, 1<<8+colour(slices.IndexFunc(timings, func(other []colour) bool { return slices.Equal(other, own) })))
		s.arcs = append(s.arcs, labelledArc{vertex, int32(site.Issue), issueLabel}, labelledArc{vertex, int32(site.Result), resultLabel})
		for port, target := range site.Ports {
			for i := 0; target != nil && i < len(target.Inputs); i++ {
				s.arcs = append(s.arcs, labelledArc{int32(target.Inputs[i]), vertex, portLabel + colour(port)})
			}
		}
	}
	for _, arc := range s.arcs {
		s.hasArc[arc] = true
	}
	return s
}

func distinct(colours []colour) int {
	return len(slices.Compact(slices.Sorted(slices.Values(colours))))
}

// refine mixes each vertex's colour with its neighbours' until that tells no more of them apart.
func (s *shape) refine(colours []colour) []colour {
	s.budget--
	for count := distinct(colours); ; {
		next := make([]colour, len(colours))
		for _, arc := range s.arcs {
			next[arc.to] += mix(colours[arc.from], 2*arc.label+1)
			next[arc.from] += mix(colours[arc.to], 2*arc.label+2)
		}
		for v := range next {
			next[v] = mix(next[v], colours[v])
		}
		colours = next
		refined := distinct(colours)
		if refined <= count {
			return colours
		}
		count = refined
	}
}

func (s *shape) single(colours []colour, vertex int) []colour {
	colours = slices.Clone(colours)
	colours[vertex] = mix(colours[vertex], 1)
	return s.refine(colours)
}

// symmetry tries to find a permutation of the vertices that takes one colouring to another. It does not backtrack, so it may miss one.
func (s *shape) symmetry(a, b []colour) []int32 {
	for v := s.nodes; v < len(a); v++ {
		if !slices.Contains(a[v+1:], a[v]) {
			continue
		}
		w := slices.Index(b, a[v])
		if w < 0 || s.budget <= 0 {
			return nil
		}
		a, b = s.single(a, v), s.single(b, w)
	}
	byColour := func(colours []colour) []int32 {
		order := make([]int32, len(colours))
		for v := range order {
			order[v] = int32(v)
		}
		slices.SortStableFunc(order, func(v, w int32) int { return cmp.Compare(colours[v], colours[w]) })
		return order
	}
	image, to := make([]int32, len(a)), byColour(b)
	for i, v := range byColour(a) {
		image[v] = to[i]
		if a[v] != b[to[i]] || s.kinds[v] != s.kinds[to[i]] {
			return nil
		}
	}
	if slices.ContainsFunc(s.arcs, func(arc labelledArc) bool { return !s.hasArc[labelledArc{image[arc.from], image[arc.to], arc.label}] }) {
		return nil
	}
	return image
}

// leaders reports, for each site, whether no symmetry that keeps the colours takes a lower site to it.
func (s *shape) leaders(colours []colour) []bool {
	leads := slices.Repeat([]bool{true}, len(colours)-s.nodes)
	for v := s.nodes; v < len(colours); v++ {
		var own []colour
		for w := v + 1; w < len(colours) && leads[v-s.nodes] && s.budget > 0; w++ {
			if colours[v] != colours[w] || !leads[w-s.nodes] {
				continue
			}
			if own == nil {
				own = s.single(colours, v)
			}
			if image := s.symmetry(own, s.single(colours, w)); image != nil && int(image[v]) == w && keeps(image, colours) {
				leads[w-s.nodes] = false
			}
		}
	}
	return leads
}

func keeps(image []int32, colours []colour) bool {
	for v, w := range image {
		if colours[v] != colours[w] {
			return false
		}
	}
	return true
}

func (m *Model) breakSymmetry() {
	const depth = 4
	s := m.shape()
	m.restrict(s, s.refine(s.kinds), m.centralOps(depth), nil)
}

// centralOps starts at the operation with the most edges, and goes on through those next to the ones it has.
func (m *Model) centralOps(most int) []schedule.OpID {
	j := m.job
	score := make([]int, len(j.Ops))
	for op := range score {
		score[op] = len(j.Ops[op].In) + len(j.Ops[op].Out)
	}
	var chosen []schedule.OpID
	for len(chosen) < min(most, len(j.Ops)) {
		op := schedule.OpID(slices.Index(score, slices.Max(score)))
		for _, id := range slices.Concat(j.Ops[op].In, j.Ops[op].Out) {
			score[j.Edges[id].From] += len(j.Edges)
			score[j.Edges[id].To] += len(j.Edges)
		}
		chosen = append(chosen, op)
		for _, op := range chosen {
			score[op] = -1
		}
	}
	return chosen
}

// restrict keeps the first operation to the leaders of the colouring, unless one of the literals is true.
func (m *Model) restrict(s *shape, colours []colour, ops []schedule.OpID, unless []lit) {
	if len(ops) == 0 {
		return
	}
	leads := s.leaders(colours)
	if !slices.Contains(leads, false) {
		return
	}
	for _, site := range m.job.Sites[m.job.Ops[ops[0]].Class] {
		here := m.Var()
		for _, start := range m.starts[ops[0]] {
			if start.site == site {
				m.Clause(-start.lit, here)
			}
		}
		if elsewhere := append(slices.Clip(unless), -here); leads[site] {
			m.restrict(s, s.single(colours, s.nodes+int(site)), ops[1:], elsewhere)
		} else {
			m.Clause(elsewhere...)
		}
	}
}
