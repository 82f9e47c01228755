// This file estimates routes. A value's tree is a set of wires between its producer and its readers,
// rebuilt every few sweeps. Each wire follows a cheapest path, and loads the links on it.

package place

import (
	"math"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

type wire struct {
	from, to schedule.OpID
	path     []fabric.Node
	relief   int32 // what removing it would have saved, when it was last looked at
}

type wires struct {
	list    []wire
	at      [][]int32 // by OpID
	load    []int32   // by Node
	price   []int32   // of one more use, by load
	paths   [][2][]fabric.Node
	pins    []pin
	touched []touchedWire
}

type pin struct {
	op, parent  schedule.OpID
	cost, depth int32
}

type touchedWire struct {
	id   int32
	path []fabric.Node
}

func (p *Placer) initWires() {
	p.at, p.load = make([][]int32, len(p.Ops)), make([]int32, len(p.fabric.Nodes))
	p.paths = make([][2][]fabric.Node, len(p.fabric.Sites)*len(p.fabric.Sites))
}

// priceLoads makes a link free up to a share of its II slots, and then dearer with the square of the excess.
func (p *Placer) priceLoads() {
	const steepest = 4
	p.price = p.price[:0]
	for load := range steepest * p.ii {
		excess := max(0, 100*(load+1)/p.ii-freePercent) * 100 / (100 - freePercent)
		if load == 0 {
			excess = 0
		}
		p.price = append(p.price, fullLinkPrice*excess*excess/(100*100))
	}
}

func (p *Placer) priceAt(load int32) int32 { return p.price[min(int(load), len(p.price)-1)] }

func (p *Placer) occupy(path []fabric.Node) (cost int32) {
	for _, n := range path {
		cost += p.priceAt(p.load[n])
		p.load[n]++
	}
	return cost
}

func (p *Placer) release(path []fabric.Node) (saved int32) {
	for _, n := range path {
		p.load[n]--
		saved += p.priceAt(p.load[n])
	}
	return saved
}

// lay gives a wire the less congested of its two paths.
func (p *Placer) lay(w *wire) int32 {
	from, to := p.site[w.from], p.site[w.to]
	both := &p.paths[int(from)*len(p.fabric.Sites)+int(to)]
	if both[0] == nil {
		first := p.fabric.AppendPath(make([]fabric.Node, 0, 2*p.fabric.Hops(p.fabric.Sites[from].Tile, p.fabric.Sites[to].Tile)), from, to, false)
		both[0], both[1] = first, p.fabric.AppendPath(first[len(first):], from, to, true)
	}
	var difference int32
	if len(both[0]) > 1 {
		for _, n := range both[0] {
			difference += p.priceAt(p.load[n])
		}
		for _, n := range both[1] {
			difference -= p.priceAt(p.load[n])
		}
	}
	w.path = both[0]
	if difference > 0 {
		w.path = both[1]
	}
	w.relief = p.occupy(w.path)
	return w.relief
}

// unitPrice is the price of one more cycle's work on a unit. Full units make values wait, and leave the router no room.
func (p *Placer) unitPrice(load int32) int32 {
	price := fullUnitPrice * load * load / (p.ii * p.ii)
	if load >= p.ii {
		price += p.priceAt(load)
	}
	return price
}

func (p *Placer) occupyUnit(op schedule.OpID, site fabric.SiteID) (cost int32) {
	n := p.fabric.Sites[site].Issue
	for range p.TimingAt(p.Ops[op].Class, site).Busy {
		cost += p.unitPrice(p.load[n])
		p.load[n]++
	}
	return cost
}

func (p *Placer) releaseUnit(op schedule.OpID, site fabric.SiteID) (saved int32) {
	n := p.fabric.Sites[site].Issue
	for range p.TimingAt(p.Ops[op].Class, site).Busy {
		p.load[n]--
		saved += p.unitPrice(p.load[n])
	}
	return saved
}

// reload moves the loads of operations that have left the given positions,
// unless congestion would grow by more than limit.
func (p *Placer) reload(left []position, limit int32) bool {
	if left[0].site == p.site[left[0].op] && (len(left) == 1 || left[1].site == p.site[left[1].op]) {
		return limit >= 0
	}
	hope := limit
	p.touched = p.touched[:0]
	for i, at := range left {
		for _, id := range p.at[at.op] {
			if w := &p.list[id]; i == 0 || w.from != left[0].op && w.to != left[0].op {
				hope, p.touched = hope+w.relief, append(p.touched, touchedWire{id, w.path})
			}
		}
	}
	if len(left) == 1 {
		hope += fullUnitPrice
	}
	if hope < 0 && p.load[p.fabric.Sites[left[0].site].Issue] <= p.ii {
		return false
	}
	for _, t := range p.touched {
		p.list[t.id].relief = p.release(t.path)
		limit += p.list[t.id].relief
	}
	for _, at := range left {
		limit += p.releaseUnit(at.op, at.site)
	}
	for _, at := range left {
		limit -= p.occupyUnit(at.op, p.site[at.op])
	}
	laid := 0
	for ; laid < len(p.touched) && limit >= 0; laid++ {
		limit -= p.lay(&p.list[p.touched[laid].id])
	}
	if limit >= 0 {
		return true
	}
	for _, t := range p.touched[:laid] {
		p.release(p.list[t.id].path)
	}
	for _, at := range left {
		p.releaseUnit(at.op, p.site[at.op])
		p.occupyUnit(at.op, at.site)
	}
	for _, t := range p.touched {
		p.list[t.id].path, p.list[t.id].relief = t.path, p.occupy(t.path)
	}
	return false
}

// rewire rebuilds every tree and all loads.
func (p *Placer) rewire() {
	p.list = p.list[:0]
	clear(p.load)
	for op := range schedule.OpID(len(p.Ops)) {
		p.at[op] = p.at[op][:0]
		p.occupyUnit(op, p.site[op])
	}
	for op := range schedule.OpID(len(p.Ops)) {
		// A value with very many readers goes almost everywhere, wherever they are.
		if len(p.Readers[op]) <= mostWired {
			p.growTree(op)
		}
	}
	for i := range p.list {
		p.release(p.list[i].path)
		p.lay(&p.list[i])
	}
}

// growTree is Prim's algorithm, with a small charge for depth so that readers do not form a long chain.
func (p *Placer) growTree(producer schedule.OpID) {
	const depthShare = 4
	p.pins = p.pins[:0]
	for _, id := range p.Readers[producer] {
		if reader := p.Edges[id].To; reader != producer {
			p.pins = append(p.pins, pin{op: reader, cost: math.MaxInt32})
		}
	}
	for joined := (pin{op: producer}); len(p.pins) > 0; {
		nearest := 0
		for i := range p.pins {
			pin := &p.pins[i]
			cost := int32(p.fabric.Pair(p.site[joined.op], p.site[pin.op]).Cost)
			if p.site[joined.op] == p.site[pin.op] && joined.op != producer {
				cost = 0
			}
			if cost+joined.depth/depthShare < pin.cost {
				pin.cost, pin.parent, pin.depth = cost+joined.depth/depthShare, joined.op, cost+joined.depth
			}
			if pin.cost < p.pins[nearest].cost {
				nearest = i
			}
		}
		joined = p.pins[nearest]
		p.pins[nearest], p.pins = p.pins[len(p.pins)-1], p.pins[:len(p.pins)-1]
		if joined.parent != joined.op {
			id := int32(len(p.list))
			p.list = append(p.list, wire{from: joined.parent, to: joined.op})
			p.at[joined.parent], p.at[joined.op] = append(p.at[joined.parent], id), append(p.at[joined.op], id)
			p.lay(&p.list[id])
		}
	}
}

// Overflow returns how many more values the estimate puts on links than they have slots.
func (p *Placer) Overflow() int {
	total := 0
	for _, load := range p.load {
		total += int(max(0, load-p.ii))
	}
	return total
}

// Overflowing returns the nodes that overflow most, worst first.
func (p *Placer) Overflowing(most int) []fabric.Node {
	var nodes []fabric.Node
	for n, load := range p.load {
		if load > p.ii {
			nodes = append(nodes, fabric.Node(n))
		}
	}
	slices.SortStableFunc(nodes, func(a, b fabric.Node) int { return int(p.load[b] - p.load[a]) })
	return nodes[:min(most, len(nodes))]
}
