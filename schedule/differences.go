// This file minimises a weighted sum of times under constraints of the form time[to] - time[from] >= gap.
// That is the dual of a minimum-cost flow, and the primal-dual method solves it: variables that want
// to be later send flow to those that want to be earlier, over constraints that are tight.

package schedule

import (
	"container/heap"
	"math"
)

type difference struct {
	from, to  int32
	gap, flow int32
}

type differences struct {
	times       []int32 // a solution, before and after minimise
	weights     []int32 // they add up to 0
	constraints []difference
	touching    [][]int32
	visited     []bool

	// The state of tighten.
	distance, level []int32
	further         reachedHeap
}

func (d *differences) variable(time int32) int32 {
	d.times, d.weights = append(d.times, time), append(d.weights, 0)
	return int32(len(d.times) - 1)
}

func (d *differences) require(from, to, gap int32) {
	if from != to {
		d.constraints = append(d.constraints, difference{from: from, to: to, gap: gap})
	}
}

// shorten adds weight * (time[to] - time[from]) to the sum.
func (d *differences) shorten(from, to, weight int32) {
	d.weights[from] -= weight
	d.weights[to] += weight
}

func (d *differences) minimise() {
	degree := make([]int, len(d.times))
	for _, c := range d.constraints {
		degree[c.from]++
		degree[c.to]++
	}
	block := make([]int32, 2*len(d.constraints))
	d.touching, d.visited = make([][]int32, len(d.times)), make([]bool, len(d.times))
	for v := range d.touching {
		d.touching[v], block = block[:0:degree[v]], block[degree[v]:]
	}
	for i, c := range d.constraints {
		d.touching[c.from], d.touching[c.to] = append(d.touching[c.from], int32(i)), append(d.touching[c.to], int32(i))
	}
	d.distance = make([]int32, len(d.times))
	for d.tighten() {
		for d.sendAll() {
		}
	}
}

// sendAll reports whether any flow moved, which may have opened more tight paths.
func (d *differences) sendAll() (moved bool) {
	clear(d.visited)
	for v := range int32(len(d.times)) {
		for d.weights[v] < 0 && !d.visited[v] {
			sent := d.send(v, -d.weights[v])
			d.weights[v] += sent
			moved = moved || sent > 0
		}
	}
	return moved
}

// step returns where flow can go from v over a constraint, and the slack that stands in its way.
func (d *differences) step(v int32, c *difference) (next, slack int32, open bool) {
	if c.from == v {
		return c.to, d.times[c.to] - d.times[v] - c.gap, true
	}
	return c.from, 0, c.flow > 0
}

// tighten moves times so that a tight path leads to every variable that flow can reach. It reports false if no flow is
// left to send. This is Dijkstra's search; most constraints are tight, and those need no place in its heap.
func (d *differences) tighten() bool {
	level, wanting := d.level[:0], 0 // the variables at the distance in hand; those that still want flow
	for v, weight := range d.weights {
		d.distance[v] = math.MaxInt32
		if weight < 0 {
			d.distance[v], level = 0, append(level, int32(v))
		} else if weight > 0 {
			wanting++
		}
	}
	if len(level) == 0 {
		return false
	}
	var farthest int32
	for d.further = d.further[:0]; wanting > 0 && len(level)+len(d.further) > 0; {
		if len(level) == 0 {
			if nearest := heap.Pop(&d.further).(reached); nearest.distance == d.distance[nearest.variable] {
				level = append(level, nearest.variable)
			}
			continue
		}
		v := level[len(level)-1]
		level = level[:len(level)-1]
		if d.weights[v] > 0 {
			wanting, farthest = wanting-1, d.distance[v]
		}
		for _, i := range d.touching[v] {
			if next, slack, open := d.step(v, &d.constraints[i]); open && d.distance[v]+slack < d.distance[next] {
				d.distance[next] = d.distance[v] + slack
				if slack == 0 {
					level = append(level, next)
				} else {
					heap.Push(&d.further, reached{next, d.distance[next]})
				}
			}
		}
	}
	for v := range d.times {
		d.times[v] -= min(d.distance[v], farthest)
	}
	d.level = level
	return true
}

type reached struct{ variable, distance int32 }

type reachedHeap []reached

func (h *reachedHeap) Len() int           { return len(*h) }
func (h *reachedHeap) Less(i, j int) bool { return (*h)[i].distance < (*h)[j].distance }
func (h *reachedHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *reachedHeap) Push(r any)         { *h = append(*h, r.(reached)) }

func (h *reachedHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// send pushes up to most along one tight path. The variables of a dead end stay visited.
func (d *differences) send(v, most int32) int32 {
	if d.weights[v] > 0 {
		taken := min(most, d.weights[v])
		d.weights[v] -= taken
		return taken
	}
	d.visited[v] = true
	for _, i := range d.touching[v] {
		c := &d.constraints[i]
		next, slack, open := d.step(v, c)
		if !open || slack > 0 || d.visited[next] {
			continue
		}
		direction, limit := int32(1), most
		if c.to == v {
			direction, limit = -1, min(most, c.flow)
		}
		if sent := d.send(next, limit); sent > 0 {
			c.flow += direction * sent
			d.visited[v] = false
			return sent
		}
	}
	return 0
}
