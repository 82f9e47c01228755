// This file gives a large loop its overall shape, which annealing finds only slowly. It alternates two steps, as the
// SimPL placer does: springs along the edges pull the operations together, and repeated halving spreads them over
// the sites. Each round holds the operations more firmly to where the last halving put them.
//
// Every product is converted before it is added, since some processors would otherwise fuse the two and round differently.

package place

import (
	"cmp"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

const (
	sketchRounds = 8
	firstHold    = 0.002 // against a spring of 1
	holdGrowth   = 1.7
	scarceHold   = 10 // times as firm, for operations that few sites can run
	relaxSteps   = 20
)

const axes = 2 // row and column

type spring struct {
	a, b   schedule.OpID
	weight float64
}

type sketcher struct {
	*Placer
	springs  []spring
	tiles    [][axes]int     // by SiteID
	at, goal [axes][]float64 // by OpID
	hold     []float64
}

// sketch sets every operation's site. It may overfill some, and need not respect classes that have most sites.
func (p *Placer) sketch() {
	s := p.newSketcher()
	ops := make([]schedule.OpID, len(p.Ops))
	for op := range ops {
		ops[op] = schedule.OpID(op)
	}
	sites := slices.Clone(slices.MaxFunc(p.Sites, func(a, b []fabric.SiteID) int { return len(a) - len(b) }))
	hold := firstHold
	for range sketchRounds {
		for op, site := range p.site {
			s.hold[op] = hold
			if 2*len(p.Sites[p.Ops[op].Class]) < len(sites) {
				s.hold[op] *= scarceHold
			}
			for axis := range axes {
				s.goal[axis][op] = float64(s.tiles[site][axis])
			}
		}
		hold *= holdGrowth
		for axis := range axes {
			s.relax(s.at[axis], s.goal[axis])
		}
		s.halve(ops, sites)
		for class, own := range p.Sites {
			if len(own) < len(sites) {
				s.snap(schedule.ClassID(class))
			}
		}
	}
}

func (p *Placer) newSketcher() *sketcher {
	count := len(p.Ops)
	s := &sketcher{Placer: p, hold: make([]float64, count)}
	for _, site := range p.fabric.Sites {
		tile := p.Machine.Units[site.Unit].Tile
		s.tiles = append(s.tiles, [axes]int{tile.Row, tile.Col})
	}
	for _, e := range p.Edges {
		if readers := len(p.Readers[e.From]); e.Carries() && e.From != e.To && readers <= mostWired {
			s.springs = append(s.springs, spring{e.From, e.To, 2 / float64(1+readers)})
		}
	}
	for axis := range axes {
		s.at[axis], s.goal[axis] = make([]float64, count), make([]float64, count)
	}
	for op := range p.Ops {
		sites := p.Sites[p.Ops[op].Class]
		p.site[op] = sites[p.random.Below(int32(len(sites)))]
	}
	return s
}

// relax moves at towards the balance of springs and holds, by conjugate gradients.
func (s *sketcher) relax(at, goal []float64) {
	const settled = 1e-12
	residual, force := make([]float64, len(at)), make([]float64, len(at))
	s.pull(force, at)
	for op := range residual {
		residual[op] = float64(s.hold[op]*goal[op]) - force[op]
	}
	direction, left := slices.Clone(residual), dot(residual, residual)
	for step := 0; step < relaxSteps && left > settled; step++ {
		s.pull(force, direction)
		length := left / dot(direction, force)
		for op := range at {
			at[op] += float64(length * direction[op])
			residual[op] -= float64(length * force[op])
		}
		before := left
		left = dot(residual, residual)
		for op := range direction {
			direction[op] = residual[op] + float64(left/before*direction[op])
		}
	}
}

// pull sets the force that it takes to keep each operation displaced by so much.
func (s *sketcher) pull(force, displaced []float64) {
	for op := range force {
		force[op] = s.hold[op] * displaced[op]
	}
	for _, spring := range s.springs {
		tension := float64(spring.weight * (displaced[spring.a] - displaced[spring.b]))
		force[spring.a] += tension
		force[spring.b] -= tension
	}
}

// dot is not gonum's, whose assembly adds in an order that depends on the processor.
func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// halve cuts the sites across their longer side, and gives each part its share of the operations.
func (s *sketcher) halve(ops []schedule.OpID, sites []fabric.SiteID) {
	if len(sites) == 1 || len(ops) == 0 {
		for _, op := range ops {
			s.site[op] = sites[0]
		}
		return
	}
	low, high := s.tiles[sites[0]], s.tiles[sites[0]]
	for _, site := range sites {
		for axis, place := range s.tiles[site] {
			low[axis], high[axis] = min(low[axis], place), max(high[axis], place)
		}
	}
	axis := 0
	if high[1]-low[1] > high[0]-low[0] {
		axis = 1
	}
	slices.SortFunc(sites, func(a, b fabric.SiteID) int { return cmp.Or(s.tiles[a][axis]-s.tiles[b][axis], int(a-b)) })
	cut := slices.IndexFunc(sites, func(site fabric.SiteID) bool { return 2*s.tiles[site][axis] > low[axis]+high[axis] })
	if cut < 0 { // they share one tile
		cut = len(sites) / 2
	}
	at := s.at[axis]
	slices.SortFunc(ops, func(a, b schedule.OpID) int { return cmp.Or(cmp.Compare(at[a], at[b]), int(a-b)) })
	share := (len(ops)*cut + len(sites)/2) / len(sites)
	s.halve(ops[:share], sites[:cut])
	s.halve(ops[share:], sites[cut:])
}

// snap moves each operation of a class to the nearest of its sites that has room.
func (s *sketcher) snap(class schedule.ClassID) {
	load := make([]int32, len(s.tiles))
	for _, op := range s.Classes[class].Ops {
		for _, site := range s.nearest(class, s.site[op]) {
			s.site[op] = site
			if load[site] < s.ii {
				break
			}
		}
		load[s.site[op]]++
	}
}
