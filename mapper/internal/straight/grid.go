// This file is the fabric unrolled in time: what each node holds in each cycle, and the search for a value's ways through it.

package straight

import (
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/route"
)

// value names a word: an operation's result, a variable as it was before the block, or below 0 a constant.
type value int32

const (
	free value = 0
	// blocked fills a busy unit, and a home that waits for its new value.
	blocked value = -1
)

// far is more cycles, and more cost, than any route has.
const far = 1 << 20

// state is a node in a cycle.
type state struct {
	value  value
	from   fabric.Arc // back to the state before; its node is Absent where the value starts
	isUsed bool       // by a route; otherwise the value only waits here in case one comes
}

var source = fabric.Arc{Node: fabric.Absent}

type grid struct {
	nodes  []fabric.NodeInfo
	states []state // by cycle and Node
	future []state // by Node, what it holds in all the cycles that states lacks
	undo   []change
}

// change is what a state was. A time of -1 stands for the future.
type change struct {
	route.State
	old state
}

func (g *grid) reset() {
	g.states, g.future = g.states[:0], make([]state, len(g.nodes))
	g.layer(0)
}

func (g *grid) cycles() int32 { return int32(len(g.states) / len(g.nodes)) }

func (g *grid) layer(time int32) []state {
	for g.cycles() <= time {
		g.states = append(g.states, g.future...)
	}
	return g.states[int(time)*len(g.nodes):][:len(g.nodes)]
}

func (g *grid) at(s route.State) *state {
	if s.Time < 0 {
		return &g.future[s.Node]
	}
	return &g.layer(s.Time)[s.Node]
}

func (g *grid) set(at route.State, s state) {
	place := g.at(at)
	g.undo, *place = append(g.undo, change{at, *place}), s
}

// rollBack takes back all changes since undo was emptied, and since the grid had so many cycles.
func (g *grid) rollBack(cycles int32) {
	for _, c := range slices.Backward(g.undo) {
		*g.at(c.State) = c.old
	}
	g.undo, g.states = g.undo[:0], g.states[:int(cycles)*len(g.nodes)]
}

// keep has a register hold a value from a cycle on, for good. The states that have the value already stay as they are.
func (g *grid) keep(from route.State, v value, isUsed bool) {
	held := state{v, fabric.Arc{Node: from.Node, Delay: 1}, isUsed}
	for at := from; at.Time < g.cycles(); at.Time++ {
		if old := *g.at(at); old.value != v {
			g.set(at, held)
		} else if isUsed {
			g.set(at, state{v, old.from, true})
		}
	}
	g.set(route.State{Node: from.Node, Time: -1}, held)
}

// staysSo reports whether a node's states pass a test from a cycle on.
func (g *grid) staysSo(from route.State, test func(state) bool) bool {
	for at := from; at.Time < g.cycles(); at.Time++ {
		if !test(*g.at(at)) {
			return false
		}
	}
	return test(g.future[from.Node])
}

func isFree(s state) bool { return s.value == free }

// release frees the states from a cycle on in which a value only waits.
func (g *grid) release(v value, from int32) {
	for _, states := range [][]state{g.states[int(from)*len(g.nodes):], g.future} {
		for i := range states {
			if states[i].value == v && !states[i].isUsed {
				states[i] = state{}
			}
		}
	}
}

// use marks the states that lead to one, and returns them in order.
func (g *grid) use(end route.State) (path []route.State) {
	for at := end; at.Node != fabric.Absent; {
		s := *g.at(at)
		if !s.isUsed {
			g.set(at, state{s.value, s.from, true})
		}
		path, at = append(path, at), route.State{Node: s.from.Node, Time: at.Time - s.from.Delay}
	}
	slices.Reverse(path)
	return path
}

// search finds the cheapest ways from the states that hold a value, one cycle after another.
type search struct {
	value       value
	open        []bool // by Node, where the value may start since it has no home yet; nil if it has states
	first, done int32  // the cycles from first to before done are final
	ways        []way  // by cycle from first, and Node
	pending     []fabric.Node
}

type way struct {
	cost int32
	from fabric.Arc // source where the search starts
}

func (s *search) begin(v value, first int32, open []bool) {
	s.value, s.open, s.first, s.done, s.ways = v, open, first, first, s.ways[:0]
}

func (s *search) layer(g *grid, time int32) []way {
	for len(s.ways) <= int(time-s.first)*len(g.nodes) {
		for range g.nodes {
			s.ways = append(s.ways, way{cost: far})
		}
	}
	return s.ways[int(time-s.first)*len(g.nodes):][:len(g.nodes)]
}

// reach returns the ways to each node in a cycle.
func (s *search) reach(g *grid, time int32) []way {
	for ; s.done <= time; s.done++ {
		s.spread(g, s.done)
	}
	return s.layer(g, time)
}

func (s *search) spread(g *grid, time int32) {
	const holdCost = 1 // a register that keeps its word needs no word of configuration
	s.layer(g, time+1)
	g.layer(time + 1)
	ways := s.layer(g, time)
	s.pending = s.pending[:0]
	for n, here := range g.layer(time) {
		switch {
		case here.value == s.value && !g.nodes[n].OneReader,
			time == s.first && s.open != nil && s.open[n] && g.staysSo(route.State{Node: fabric.Node(n)}, isFree):
			ways[n] = way{0, source}
		case ways[n].cost == far:
			continue
		}
		s.pending = append(s.pending, fabric.Node(n))
	}
	for i := 0; i < len(s.pending); i++ {
		n := s.pending[i]
		here := s.layer(g, time)[n].cost
		for _, arc := range g.nodes[n].Out {
			cost := here + g.nodes[arc.Node].Cost
			if arc.Node == n {
				cost = here + holdCost
			}
			if next := &s.layer(g, time+arc.Delay)[arc.Node]; cost < next.cost && g.layer(time + arc.Delay)[arc.Node].value == free {
				*next = way{cost, fabric.Arc{Node: n, Delay: arc.Delay}}
				if arc.Delay == 0 {
					s.pending = append(s.pending, arc.Node)
				}
			}
		}
	}
}

// cheapest returns the one of some nodes that is cheapest to reach in a cycle. Its cost is far if none can be.
func (s *search) cheapest(g *grid, nodes []fabric.Node, time int32) (best fabric.Node, cost int32) {
	ways := s.reach(g, time)
	cost = far
	for _, n := range nodes {
		if ways[n].cost < cost {
			best, cost = n, ways[n].cost
		}
	}
	return best, cost
}

// take fills the states on the way to one that the search has reached, and returns the state from which that way starts.
// It reports false, and changes nothing, if one of them has been taken since.
func (s *search) take(g *grid, end route.State) (start route.State, ok bool) {
	var steps []change
	for start = end; ; {
		w := s.layer(g, start.Time)[start.Node]
		if w.from == source {
			break
		}
		if g.at(start).value != free {
			return start, false
		}
		steps, start = append(steps, change{start, state{value: s.value, from: w.from}}), route.State{Node: w.from.Node, Time: start.Time - w.from.Delay}
	}
	if s.open != nil && !g.staysSo(route.State{Node: start.Node}, isFree) {
		return start, false
	}
	for _, step := range steps {
		g.set(step.State, step.old)
	}
	return start, true
}
