// Package straight schedules, places and routes a block that runs once, by list scheduling on the fabric unrolled in time.
//
// Variables wait in their homes when the block starts, and new values must be in theirs when it ends. Operations are
// taken by urgency. Each goes to the site and cycle, among those that all its operands can reach, from which the block
// can end soonest. A result waits in a register until its last reader has its route, so no choice can strand it.
// A variable without a home gets one where it is first read or written. Several attempts differ by noise, and the shortest wins.
package straight

import (
	"cmp"
	"maps"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

// Registers is what the rest of a routine asks of a block.
type Registers struct {
	LiveIn, LiveOut analysis.Variables
	Homes           map[opgraph.VariableID][]fabric.Node // a write goes to all of them
	Open            map[opgraph.VariableID][]bool        // by Node, where a variable without a home may have one
}

// Schedule is a block in its place. The solution's II is the block's length.
type Schedule struct {
	route.Solution
	Deliveries [][][]route.State // by the problem's writes: a route to each home, which goes on to the block's end
	Settled    map[opgraph.VariableID]fabric.Node
	cost       int32           // of the routes
	accesses   []schedule.OpID // that could conflict in the banks, as far as they are placed
	stalls     int32           // what they cost there
}

// duration is the length with the likely stalls, in parts of a cycle. A stall counts a little more, so that it loses a tie.
func (s *Schedule) duration() int32 { return s.II*schedule.Stall + s.stalls + s.stalls/4 }

// Run returns the best of some attempts, or nil if all fail. The job's fabric must have its tables.
func Run(j *job.Job, r Registers, attempts int, random *job.Random) (best *Schedule) {
	const mostFailures, mostByUrgency = 12, 40
	s := newScheduler(j, r, random)
	try := func() {
		if found := s.attempt(); found != nil && (best == nil || cmp.Or(cmp.Compare(found.duration(), best.duration()), cmp.Compare(found.cost, best.cost)) < 0) {
			best = found
		}
	}
	for attempt := 0; attempt < attempts || best == nil && attempt < mostFailures; attempt++ {
		// Taking a large block by urgency starts more values at once than there are registers.
		s.depthFirst = attempt%4 == 3 || len(j.Ops) > mostByUrgency && attempt%2 == 0
		s.noise, s.window = int32(min(attempt, 3)*8), lookBack
		if best == nil {
			s.firstWrite = int32(attempt / 4 * 4)
		}
		try()
	}
	// In a wider window more of a long block's chains can overlap, if the registers allow.
	for _, s.window = range [...]int32{2 * lookBack, 3 * lookBack} {
		if s.depthFirst = true; attempts > 1 && best != nil && best.II > 2*lookBack && len(j.Ops) > mostByUrgency {
			try()
		}
	}
	return best
}

type scheduler struct {
	*job.Job
	Registers
	grid
	random     *job.Random
	noise      int32
	depthFirst bool
	window     int32 // how far before the latest start an operation may start, when depthFirst
	// firstWrite delays the writes. Where two variables change places through one unit, the old value needs that time to get away.
	firstWrite int32

	variables []opgraph.VariableID // those that are live, in order
	tails     [][]int32            // by OpID and SiteID: the fewest cycles from a start there to the block's end
	urgency   []int32              // by OpID, the least of those
	searches  [fabric.NumPorts + 1]search

	// The state of one attempt.
	*Schedule
	readers  []int // by OpID, those that have no route yet
	goal     int32 // the length that the operations so far make certain
	frontier int32 // the latest start
}

func newScheduler(j *job.Job, r Registers, random *job.Random) *scheduler {
	s := &scheduler{Job: j, Registers: r, random: random, grid: grid{nodes: j.Fabric.Nodes}}
	live := maps.Clone(r.LiveIn)
	maps.Copy(live, r.LiveOut)
	s.variables = slices.Sorted(maps.Keys(live))
	s.findTails()
	return s
}

func (s *scheduler) resultValue(op schedule.OpID) value { return value(1 + op) }

// oldValue is what a variable holds when the block starts.
func (s *scheduler) oldValue(v opgraph.VariableID) value {
	i, _ := slices.BinarySearch(s.variables, v)
	return value(1 + len(s.Ops) + i)
}

func (s *scheduler) homesOf(v opgraph.VariableID) []fabric.Node {
	if home, isSettled := s.Settled[v]; isSettled {
		return []fabric.Node{home}
	}
	return s.Homes[v]
}

func (s *scheduler) attempt() *Schedule {
	count := len(s.Ops)
	s.Schedule = &Schedule{Settled: map[opgraph.VariableID]fabric.Node{}, Deliveries: make([][][]route.State, len(s.Writes))}
	s.Solution = route.Solution{
		Placement: schedule.Placement{Site: make([]fabric.SiteID, count), Time: make([]int32, count), Swapped: make([]bool, count)},
		II:        1, Paths: make([][fabric.NumPorts][]route.State, count),
	}
	s.readers, s.goal, s.frontier = make([]int, count), 0, 0
	for op := range s.readers {
		s.readers[op] = len(s.Readers[op])
	}
	for _, w := range s.Writes {
		if w.Op != schedule.NoOp && w.Variable >= 0 {
			s.readers[w.Op]++
		}
	}
	s.reset()
	s.reserveHomes()
	for _, op := range s.order() {
		if !s.place(op) {
			return nil
		}
	}
	if !s.writeVariables() {
		return nil
	}
	return s.Schedule
}

// order returns the operations, each after those that it depends on.
func (s *scheduler) order() []schedule.OpID {
	priority, order := make([]int32, len(s.Ops)), make([]schedule.OpID, len(s.Ops))
	for op := range order {
		order[op], priority[op] = schedule.OpID(op), 8*s.urgency[op]+s.random.Below(s.noise+1)
	}
	if !s.depthFirst {
		slices.SortStableFunc(order, func(a, b schedule.OpID) int { return cmp.Compare(priority[b], priority[a]) })
	} else { // from the ends, in the order of the source
		order = slices.DeleteFunc(order, func(op schedule.OpID) bool { return len(s.Readers[op]) > 0 })
		slices.SortStableFunc(order, func(a, b schedule.OpID) int { return cmp.Compare(s.Ops[a].Node, s.Ops[b].Node) })
	}
	depth := make([]int, len(s.Ops))
	for op := range s.Ops {
		for _, e := range s.Ops[op].In {
			depth[op] = max(depth[op], 1+depth[s.Edges[e].From])
		}
	}
	var sequence []schedule.OpID
	taken := make([]bool, len(s.Ops))
	var take func(op schedule.OpID)
	take = func(op schedule.OpID) {
		if taken[op] {
			return
		}
		taken[op] = true
		edges := slices.Clone(s.Ops[op].In)
		slices.SortStableFunc(edges, func(a, b schedule.EdgeID) int { return depth[s.Edges[b].From] - depth[s.Edges[a].From] })
		for _, e := range edges {
			take(s.Edges[e].From)
		}
		sequence = append(sequence, op)
	}
	for _, op := range order {
		take(op)
	}
	return sequence
}

// findTails looks ahead as if nothing were in anything's way.
func (s *scheduler) findTails() {
	f := s.Fabric
	s.tails, s.urgency = make([][]int32, len(s.Ops)), make([]int32, len(s.Ops))
	toHomes := make([][][]int32, len(s.Ops))
	for _, w := range s.Writes {
		for _, home := range s.Homes[w.Variable] {
			if w.Op != schedule.NoOp {
				toHomes[w.Op] = append(toHomes[w.Op], s.delaysTo(home))
			}
		}
	}
	for op := len(s.Ops) - 1; op >= 0; op-- {
		class := s.Ops[op].Class
		s.tails[op], s.urgency[op] = make([]int32, len(f.Sites)), far
		for _, site := range s.Sites[class] {
			delay := int32(s.TimingAt(class, site).Delay)
			tail := delay + 1
			for _, delays := range toHomes[op] {
				tail = max(tail, delay+delays[f.Sites[site].Result])
			}
			for _, id := range s.Ops[op].Out {
				e := &s.Edges[id]
				rest := schedule.OrderLatency + s.urgency[e.To]
				if e.Carries() {
					rest = far
					for _, reader := range s.Sites[s.Ops[e.To].Class] {
						rest = min(rest, delay+int32(f.Pair(site, reader).Delay)+s.tails[e.To][reader])
					}
				}
				tail = max(tail, rest)
			}
			s.tails[op][site], s.urgency[op] = tail, min(s.urgency[op], tail)
		}
	}
}

// delaysTo returns, by Node, the fewest cycles in which a word gets from there to a register.
func (s *scheduler) delaysTo(home fabric.Node) []int32 {
	delays := slices.Repeat([]int32{far}, len(s.nodes))
	delays[home] = 0
	for pending := []fabric.Node{home}; len(pending) > 0; pending = pending[1:] {
		for _, arc := range s.nodes[pending[0]].In {
			if delay := delays[pending[0]] + arc.Delay; delay < delays[arc.Node] {
				delays[arc.Node], pending = delay, append(pending, arc.Node)
			}
		}
	}
	return delays
}
