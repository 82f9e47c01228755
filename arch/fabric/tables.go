// This file builds the tables that placer and router look up: the router's lookahead from every node to every port,
// and from that the least delay and cost between any two units.

package fabric

import "slices"

// Tables are what the search looks up about pairs of sites and tiles.
type Tables struct {
	pairs   []Pair
	nearest []uint8 // for each pair, the port that the cheapest path ends at
	tiles   []int32 // a dense number for each tile that the fabric has, by Tile
	hops    []uint8
	used    int    // tiles
	plenty  []bool // by Node: it is never the first to run short
}

// Pair describes the paths from one site's result to the ports of another.
type Pair struct{ Delay, Cost int16 }

// Pair returns the least delay and the least cost from one site to another.
func (f *Fabric) Pair(from, to SiteID) Pair { return f.pairs[int(from)*len(f.Sites)+int(to)] }

// Hops returns the fewest links between two tiles, whatever their direction.
func (f *Fabric) Hops(a, b int32) int { return int(f.hops[int(f.tiles[a])*f.used+int(f.tiles[b])]) }

// BuildTables fills Tables and every Target's Lookahead.
func (f *Fabric) BuildTables() {
	for site := range SiteID(len(f.Sites)) {
		f.BuildLookahead(site)
	}
	f.buildPairs()
	f.BuildHops()
	f.findPlenty()
}

// BuildLookahead fills the Lookahead of a site's ports, unless it has done so before. That and Hops are all that a router needs.
func (f *Fabric) BuildLookahead(site SiteID) {
	for _, t := range f.Sites[site].Ports {
		if t == nil || t.Lookahead != nil || !t.endsRoutes() {
			continue
		}
		t.Lookahead = make([]Remaining, len(f.Nodes))
		for n, delay := range f.spreader.spread(t.Inputs, byDelay) {
			t.Lookahead[n].Delay = delay
		}
		for n, cost := range f.spreader.spread(t.Inputs, byCost) {
			t.Lookahead[n].Cost = cost
		}
	}
}

// LookaheadBytes returns the memory that BuildLookahead takes for a site.
func (f *Fabric) LookaheadBytes(site SiteID) (bytes int64) {
	const forANode = 4
	ports := f.Sites[site].Ports
	for port, t := range ports {
		if t != nil && t.endsRoutes() && slices.Index(ports[:], t) == port {
			bytes += forANode * int64(len(f.Nodes))
		}
	}
	return bytes
}

// TableBytes returns about the memory that the tables take, with those of one placer. It grows with the square of the tiles.
func (f *Fabric) TableBytes() int64 {
	const forAPair = 57
	bytes := forAPair * int64(len(f.Sites)) * int64(len(f.Sites))
	for site := range SiteID(len(f.Sites)) {
		bytes += f.LookaheadBytes(site)
	}
	return bytes
}

func (f *Fabric) buildPairs() {
	count := len(f.Sites)
	f.pairs, f.nearest = make([]Pair, count*count), make([]uint8, count*count)
	for to := range f.Sites {
		for from := range f.Sites {
			best := Pair{Unreachable, Unreachable}
			for port, t := range f.Sites[to].Ports {
				if t == nil || t.Lookahead == nil {
					continue
				}
				remaining := t.Lookahead[f.Sites[from].Result]
				best.Delay = min(best.Delay, remaining.Delay)
				if cost := int(remaining.Cost) + WaitCost*int(remaining.Delay); cost < int(best.Cost) {
					best.Cost, f.nearest[from*count+to] = int16(cost), uint8(port)
				}
			}
			f.pairs[from*count+to] = best
		}
	}
}

// TileNeighbours returns, by Tile, the tiles with which each exchanges values.
func (f *Fabric) TileNeighbours() [][]int32 {
	neighbours := make([][]int32, f.Machine.Rows*f.Machine.Cols)
	join := func(a, b int32) {
		if a != b && !slices.Contains(neighbours[a], b) {
			neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
		}
	}
	for n := range f.Nodes {
		for _, arc := range f.Nodes[n].In {
			join(f.Nodes[n].Tile, f.Nodes[arc.Node].Tile)
		}
	}
	for _, site := range f.Sites {
		for _, t := range site.Ports {
			if t != nil {
				for _, n := range t.Inputs {
					join(site.Tile, f.Nodes[n].Tile)
				}
			}
		}
	}
	return neighbours
}

// BuildHops fills the table behind Hops.
func (f *Fabric) BuildHops() {
	const far = 255
	neighbours := f.TileNeighbours()
	f.tiles = slices.Repeat([]int32{Absent}, len(neighbours))
	var members []int32
	for n := range f.Nodes {
		if tile := f.Nodes[n].Tile; f.tiles[tile] == Absent {
			f.tiles[tile] = int32(len(members))
			members = append(members, tile)
		}
	}
	f.used = len(members)
	f.hops = slices.Repeat([]uint8{far}, f.used*f.used)
	var queue []int32
	for i, origin := range members {
		row := f.hops[i*f.used:]
		row[i], queue = 0, append(queue[:0], origin)
		for head := 0; head < len(queue); head++ {
			for _, next := range neighbours[queue[head]] {
				if through := int(row[f.tiles[queue[head]]]) + 1; through < int(row[f.tiles[next]]) {
					row[f.tiles[next]], queue = uint8(through), append(queue, next)
				}
			}
		}
	}
}

// findPlenty marks the nodes that are never the first to run short: registers in which
// values wait, and nodes that only repeat a single input.
func (f *Fabric) findPlenty() {
	f.plenty = make([]bool, len(f.Nodes))
	for n := range f.Nodes {
		info := &f.Nodes[n]
		f.plenty[n] = info.Holds || len(info.In) == 1
	}
}

// AppendPath appends the scarce nodes on a cheapest path between two sites. Where paths tie, it
// takes the first arc throughout, or the last: on a grid those are the two L shapes.
func (f *Fabric) AppendPath(path []Node, from, to SiteID, last bool) []Node {
	if f.Pair(from, to).Cost == Unreachable {
		return path
	}
	target := f.Sites[to].Ports[f.nearest[int(from)*len(f.Sites)+int(to)]]
	for at := f.Sites[from].Result; target.Lookahead[at].Cost > 0; {
		next := Node(Absent)
		for _, arc := range f.Nodes[at].Out {
			onPath := int32(target.Lookahead[arc.Node].Cost)+arcCost(f.Nodes[arc.Node].Cost, arc.Delay) == int32(target.Lookahead[at].Cost)
			if onPath && (last || next == Absent) {
				next = arc.Node
			}
		}
		at = next
		if !f.plenty[at] {
			path = append(path, at)
		}
	}
	return path
}
