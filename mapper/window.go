// This file finds the part of a large machine that a loop can make use of,
// so that the cost of a search follows the loop's size and not the array's.

package mapper

import (
	"context"
	"math"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

// modestBytes is the tables of about a thousand plain tiles. On many more, the placer often fails to find a loop's shape.
const modestBytes = 128 << 20

// searchWindows gives a loop that could fill a very large window a modest one first, and then looks for a lower II in the large one.
func searchWindows(ctx context.Context, p *schedule.Problem, whole *fabric.Fabric, bound schedule.Bound, o Options) (*Mapping, error) {
	ii := max(o.II, bound.II)
	large := window(p, whole, ii, maxTableBytes)
	if o.II > 0 || large.TableBytes() <= 1.25*modestBytes {
		return search(ctx, job.New(p, large), bound, o)
	}
	first, err := search(ctx, job.New(p, window(p, whole, ii, modestBytes)), bound, o)
	if err == nil {
		// The bound itself is seldom reached in so large a window, and trying takes many times as long as the first search.
		o.toBeat = first.II
		if first.II == bound.II || first.II == bound.II+1 && o.Effort <= 1 || first.Stopped {
			return first, nil
		}
	}
	better, failed := search(ctx, job.New(p, large), bound, o)
	if failed == nil || err != nil {
		return better, failed
	}
	first.Stopped = ctx.Err() != nil
	return first, nil
}

// window grows from the middle of the scarcest units until every class has ample slots, or its tables would take mostBytes.
func window(p *schedule.Problem, whole *fabric.Fabric, ii int, mostBytes float64) *fabric.Fabric {
	const fewestTiles, ample = 64, 3
	m := p.Machine
	if whole.Tiles() <= fewestTiles {
		return whole
	}
	scarcest := slices.MinFunc(p.Classes, func(a, b schedule.Class) int { return len(a.Units) - len(b.Units) })
	centre := fabric.TileIndex(m, m.Units[scarcest.Units[len(scarcest.Units)/2]].Tile)
	neighbours := whole.TileNeighbours()
	near := spreadFrom(neighbours, []int32{centre})
	wanted := max(fewestTiles, ample*len(p.Ops)/ii)
	tiles := wanted
	var scarce []int32 // the tiles of the units that have few like them
	for _, class := range p.Classes {
		var ranks []int
		for _, unit := range class.Units {
			ranks = append(ranks, near.rank[whole.Sites[whole.SiteOf[unit]].Tile])
		}
		slices.Sort(ranks)
		if ranks[0] < 0 {
			return whole
		}
		busy := int(class.Timings[class.Units[0]].Busy)
		ranks = ranks[:min(len(ranks), 1+ample*busy*len(class.Ops)/ii)]
		tiles = max(tiles, 1+ranks[len(ranks)-1])
		if 2*len(class.Units) > len(near.order) {
			ranks = ranks[:1]
		}
		for _, rank := range ranks {
			scarce = append(scarce, near.order[rank])
		}
	}
	part := whole
	if tiles < len(near.order) {
		part = whole.Within(rectangleAround(m, near.order[:tiles]))
	}
	if part.TableBytes() <= modestBytes {
		return part
	}
	// The scarce units lie far apart, or the loop is very large. Keep the ways to those units, as wide as memory allows.
	within := func(bytes float64) int {
		return int(float64(len(neighbours)) * math.Sqrt(bytes/float64(whole.TableBytes())))
	}
	const margin = 0.9 // tiles differ
	ways := near.pathsTo(scarce)
	wide := spreadFrom(neighbours, ways).order
	keep := make([]bool, len(neighbours))
	for _, tile := range wide[:min(len(wide), max(len(ways), within(modestBytes), min(wanted, within(margin*mostBytes))))] {
		keep[tile] = true
	}
	return whole.Within(keep)
}

// rectangleAround fills the corners, so that they do not lack links.
func rectangleAround(m *arch.Machine, tiles []int32) []bool {
	top, bottom, left, right := m.Rows, 0, m.Cols, 0
	for _, tile := range tiles {
		row, col := int(tile)/m.Cols, int(tile)%m.Cols
		top, bottom, left, right = min(top, row), max(bottom, row), min(left, col), max(right, col)
	}
	keep := make([]bool, m.Rows*m.Cols)
	for tile := range keep {
		row, col := tile/m.Cols, tile%m.Cols
		keep[tile] = row >= top && row <= bottom && col >= left && col <= right
	}
	return keep
}

// tileSearch is a search of the tiles, breadth first.
type tileSearch struct {
	order  []int32
	rank   []int   // by tile, its place in order, or -1
	parent []int32 // by tile; a start is its own
}

func spreadFrom(neighbours [][]int32, starts []int32) tileSearch {
	s := tileSearch{rank: slices.Repeat([]int{-1}, len(neighbours)), parent: make([]int32, len(neighbours))}
	visit := func(tile, from int32) {
		if s.rank[tile] < 0 {
			s.rank[tile], s.parent[tile], s.order = len(s.order), from, append(s.order, tile)
		}
	}
	for _, tile := range starts {
		visit(tile, tile)
	}
	for i := 0; i < len(s.order); i++ {
		for _, next := range neighbours[s.order[i]] {
			visit(next, s.order[i])
		}
	}
	return s
}

// pathsTo returns each tile on the ways from the starts to some ends, once.
func (s tileSearch) pathsTo(ends []int32) (tiles []int32) {
	taken := make([]bool, len(s.rank))
	for _, tile := range ends {
		for ; !taken[tile]; tile = s.parent[tile] {
			taken[tile], tiles = true, append(tiles, tile)
		}
	}
	return tiles
}
