// This file is one step of the annealer: it picks a position, displaces the operation that is there, and prices the change.
// The order of its random draws is part of what a seed means.

package place

import (
	"math"

	"cgramap/arch/fabric"
	"cgramap/schedule"
)

// position is where an operation is, or is to go.
type position struct {
	op   schedule.OpID
	site fabric.SiteID
	time int32
}

func (p *Placer) positionOf(op schedule.OpID) position { return position{op, p.site[op], p.time[op]} }

func (p *Placer) put(at position) { p.site[at.op], p.time[at.op] = at.site, at.time }

// move tries one move of op, with the operation that it displaces, and keeps it if it costs at most limit.
func (p *Placer) move(op schedule.OpID, limit int32) bool {
	from := [2]position{p.positionOf(op), {op: noOp}}
	to := [2]position{{op: op, site: p.pickSite(op)}}
	switch {
	case p.timed:
		to[0].time = p.pickTime(op, to[0].site)
		if p.windows != nil {
			to[0].time = p.windows[op].Clamp(to[0].time)
		}
	case to[0].site == from[0].site:
		return false
	case p.pinned[op]:
		to[0].time = from[0].time
	default:
		to[0].time = p.random.Below(p.ii)
	}
	if to[0] == from[0] {
		return false
	}
	moved := 1
	if rival := *p.slot(to[0].site, to[0].time); rival != noOp && rival != op {
		from[1], moved = p.positionOf(rival), 2
		to[1] = p.refuge(rival, from[0])
		if p.TimingAt(p.Ops[rival].Class, to[1].site).Busy == 0 {
			return false
		}
		if !p.timed && p.pinned[rival] && (from[1].time-to[1].time)%p.ii != 0 {
			return false
		}
	}
	if p.timed && p.windows != nil && moved > 1 && p.windows[to[1].op].Clamp(to[1].time) != to[1].time {
		return false
	}
	var change int32
	for i := range moved {
		change -= p.cost(to[i].op)
		p.put(to[i])
		change += p.cost(to[i].op)
	}
	if !p.reload(from[:moved], limit-change) {
		for _, at := range from[:moved] {
			p.put(at)
		}
		return false
	}
	for _, at := range from[:moved] {
		*p.slot(at.site, at.time) = noOp
	}
	for _, at := range to[:moved] {
		*p.slot(at.site, at.time) = at.op
	}
	return true
}

// pickSite picks a site near op's own, or near that of a neighbour in the graph.
func (p *Placer) pickSite(op schedule.OpID) fabric.SiteID {
	centre := p.site[op]
	switch ties, dice := p.ties[op], p.random.Below(4); {
	case dice == 0 && len(ties) > 0:
		centre = p.site[ties[p.random.Below(int32(len(ties)))].other]
	case dice == 1 && p.timed:
		return centre
	}
	sites := p.nearest(p.Ops[op].Class, centre)
	return sites[p.random.Below(min(p.reach, int32(len(sites))))]
}

// window returns the first and last start at which none of op's edges is late, were it at site.
func (p *Placer) window(op schedule.OpID, site fabric.SiteID) (first, last int32) {
	own := p.site[op]
	p.site[op], first, last = site, math.MinInt32, math.MaxInt32
	for i := range p.ties[op] {
		if t := &p.ties[op][i]; t.incoming {
			first = max(first, p.time[t.other]+p.needs(op, t)-t.distance*p.ii)
		} else {
			last = min(last, p.time[t.other]-p.needs(op, t)+t.distance*p.ii)
		}
	}
	p.site[op] = own
	return first, last
}

func (p *Placer) needs(op schedule.OpID, t *tie) int32 {
	switch {
	case !t.carries:
		return schedule.OrderLatency
	case t.incoming:
		return p.latency(t.other, op)
	}
	return p.latency(op, t.other)
}

// pickTime picks a start near op's own, within its window if there is one.
func (p *Placer) pickTime(op schedule.OpID, site fabric.SiteID) int32 {
	first, last := p.window(op, site)
	if first > last {
		return last + p.random.Below(min(first-last, schedule.Free)+1)
	}
	step := 1 + p.random.Below(p.ii)
	now := min(max(p.time[op], first), last)
	first, last = max(first, now-step), min(last, now+step)
	return first + p.random.Below(last-first+1)
}

// refuge finds a slot for an operation that is displaced: the same cycle at another site, or the slot that was left.
func (p *Placer) refuge(op schedule.OpID, left position) position {
	if !p.timed {
		return position{op, left.site, left.time}
	}
	if site := p.pickSite(op); *p.slot(site, p.time[op]) == noOp {
		return position{op, site, p.time[op]}
	}
	first, last := p.window(op, left.site)
	now := min(max(p.time[op], first), last)
	later := now + schedule.Slot(left.time-now, p.ii)
	if later <= last && (later-p.ii < first || 2*(later-now) <= p.ii) || later-last <= first-(later-p.ii) && later-p.ii < first {
		return position{op, left.site, later}
	}
	return position{op, left.site, later - p.ii}
}

// cost is the part of the total that depends on op's position, congestion aside.
func (p *Placer) cost(op schedule.OpID) int32 {
	var cost int32
	for _, id := range p.at[op] {
		w := &p.list[id]
		cost += scale * int32(p.fabric.Pair(p.site[w.from], p.site[w.to]).Cost)
	}
	for i := range p.ties[op] {
		t := &p.ties[op][i]
		if !p.timed {
			if slack := p.slacks[t.edge]; slack < schedule.Free && t.carries {
				extra := min(p.needs(op, t)-p.Edges[t.edge].Latency, schedule.Free)
				cost += criticalPrice*extra/(1+slack) + criticalPrice*max(0, extra-slack)
			}
			continue
		}
		spare := p.time[t.other] - p.time[op]
		if t.incoming {
			spare = -spare
		}
		spare += t.distance*p.ii - p.needs(op, t)
		if spare < 0 {
			cost += p.weight[t.edge] * min(-spare, schedule.Free)
		} else {
			cost += t.wait * spare
		}
	}
	if p.timed && p.Conflicts.Has(op) {
		cost += stallPrice / schedule.Stall * p.Conflicts.At(op, p.time[op], p.time, p.ii)
	}
	return cost
}
