// This file is one attempt at a block with a given number of instructions. In each pass, every operation that has a part in
// a conflict is ripped up and moved to its cheapest place (move.go). Resources with several users and edges whose readers come
// too early are allowed, and grow dearer until none is left. Then the slot that stalls for the fewest operations is taxed, and the search goes on.

package place

import (
	"math"
	"math/rand/v2"
	"slices"

	"cgramap/arch/openedge"
)

// nodeID is an OpID or, after those, a variable that a straight block reads at its start or writes by its end.
type nodeID int32

type edgeID int32

type node struct {
	in, out  []edgeID
	isPlaced bool
	cell     openedge.Cell
	time     int // a straight block's operations count from 1, and its variables have 0
	// homes are those of variable, which is what the node stands for, or else what a loop's operation writes.
	variable    Variable
	homes       []Location
	isFixed     bool        // an earlier block has chosen the homes
	residents   [2]Location // by operand
	first, last int         // the times that an operation may have
}

const noVariable Variable = -1

type edgeKind uint8

const (
	toOperand edgeKind = iota
	toHome
	order
)

type edge struct {
	kind     edgeKind
	from, to nodeID
	operand  int // or which of the homes
	distance int
	path     []Step
	isLate   bool
	penalty  cost
}

type search struct {
	*Block
	*homes
	grid
	random  *rand.Rand
	nodes   []node
	edges   []edge
	late    int
	sources [][]Location // by cell: its registers, and then the output registers that it can read
	demands []Demand     // by slot
	narrow  [][2]int     // by slot: the narrow loads and stores
	tax     []cost       // by slot, on operations that stall
	table   table
	offers  []cost
	fewest  int // conflicts, after any pass
	work    int // the rows of tables that have been filled
}

// newSearch is for a loop of so many slots whose iteration ends before the horizon, or for a straight block of that length.
// It returns nil if the dependences do not fit.
func newSearch(b *Block, h *homes, slots, horizon int, random *rand.Rand) *search {
	start := bit(!b.IsLoop)
	s := &search{Block: b, homes: h, grid: newGrid(h.chip, slots+start, b.IsLoop), random: random}
	s.table.locations, s.table.unreached = s.locations, slices.Repeat([]cost{infinite}, s.locations)
	s.demands, s.narrow, s.tax = make([]Demand, s.slots), make([][2]int, s.slots), make([]cost, s.slots)
	for cell := range openedge.Cell(h.chip.Cells()) {
		var sources []Location
		for register := range openedge.Registers {
			sources = append(sources, RegisterOf(cell, register))
		}
		for side := openedge.Self; side <= openedge.Bottom; side++ {
			sources = append(sources, OutputOf(h.chip.Neighbour(cell, side)))
		}
		s.sources = append(s.sources, sources)
	}
	first, after := earliest(b, slots), tails(b, slots)
	for id := range b.Ops {
		n := node{variable: noVariable, first: start + first[id], last: start + horizon - 1 - after[id]}
		if n.first > n.last {
			return nil
		}
		s.nodes = append(s.nodes, n)
	}
	s.renegotiate(greedyPressure, 0)
	s.connect()
	s.reserve()
	return s
}

func (s *search) addEdge(e edge) {
	e.penalty = lateCost
	id := edgeID(len(s.edges))
	s.edges = append(s.edges, e)
	s.nodes[e.from].out, s.nodes[e.to].in = append(s.nodes[e.from].out, id), append(s.nodes[e.to].in, id)
}

func (s *search) nodeOf(v Variable) nodeID {
	i := slices.IndexFunc(s.nodes, func(n node) bool { return n.variable == v })
	if i < 0 {
		i, s.nodes = len(s.nodes), append(s.nodes, node{variable: v, homes: slices.Clone(s.of[v]), isFixed: s.of[v] != nil})
	}
	return nodeID(i)
}

func (s *search) connect() {
	for id := range nodeID(len(s.Ops)) {
		for i, arg := range s.Ops[id].Args {
			switch arg.Kind {
			case FromOp:
				s.addEdge(edge{from: nodeID(arg.Op), to: id, operand: i, distance: arg.Distance})
			case FromHome:
				s.addEdge(edge{from: s.nodeOf(arg.Variable), to: id, operand: i})
			}
		}
	}
	for _, o := range s.Orders {
		s.addEdge(edge{kind: order, from: nodeID(o.From), to: nodeID(o.To), distance: o.Distance})
	}
	for _, w := range s.Writes {
		if s.IsLoop {
			s.nodes[w.Op].variable = w.Variable
			continue
		}
		for i := range max(len(s.of[w.Variable]), 1) {
			if w.home == 0 || w.home == i+1 {
				s.addEdge(edge{kind: toHome, from: nodeID(w.Op), to: s.nodeOf(w.Variable), operand: i})
			}
		}
	}
}

// reserve takes what earlier blocks have fixed: pointers, and the homes of the variables that this one must leave alone.
func (s *search) reserve() {
	for col, isTaken := range s.streams {
		for which := range isTaken {
			if isTaken[which] {
				s.close(s.pointerResource(col, which))
			}
		}
	}
	for v := range Variable(len(s.of)) {
		for slot := 0; slot < s.slots && s.keeps(v); slot++ {
			for _, at := range s.of[v] {
				s.close(s.resource(at, slot))
			}
		}
	}
	for id := range nodeID(len(s.nodes)) {
		if s.nodes[id].isFixed {
			s.settle(id, 1)
		}
	}
}

// keeps reports whether a variable's homes hold its old value throughout the block.
func (b *Block) keeps(v Variable) bool {
	if slices.ContainsFunc(b.Writes, func(w Write) bool { return w.Variable == v }) {
		return false
	}
	return b.LiveOut[v] || slices.ContainsFunc(b.Ops, func(op Op) bool { return slices.Contains(op.Args[:], Operand{Kind: Resident, Variable: v}) })
}

func (s *search) isOp(id nodeID) bool { return int(id) < len(s.Ops) }

// holdings visits the steps that a placed node's value takes without any route.
func (s *search) holdings(id nodeID, visit func(step Step, parent Location)) {
	n := &s.nodes[id]
	parent, times := nowhere, bit(n.variable != noVariable && s.LiveIn[n.variable])
	if s.isOp(id) {
		visit(Step{OutputOf(n.cell), n.time}, nowhere)
		parent, times = OutputOf(n.cell), s.slots
	} else if s.keeps(n.variable) {
		times = s.slots
	}
	for _, at := range n.homes {
		for i, from := 0, parent; i < times; i, from = i+1, at {
			visit(Step{at, n.time + i}, from)
		}
	}
}

// claims visits the resources that a placed node takes, with its name as their user.
func (s *search) claims(id nodeID, visit func(resource int, u user)) {
	s.holdings(id, func(step Step, _ Location) { visit(s.resource(step.At, step.Time), userOf(id, step.Time)) })
	if !s.isOp(id) {
		return
	}
	n, op := &s.nodes[id], &s.Ops[id]
	if which, _ := op.pointer(); op.Stream != "" {
		visit(s.pointerResource(s.chip.Col(n.cell), which), userOf(id, 0))
	}
	for i, at := range n.residents {
		for slot := 0; op.Args[i].Kind == Resident && slot < s.slots; slot++ {
			if v := op.Args[i].Variable; !slices.Contains(s.of[v], at) {
				visit(s.resource(at, slot), residentUser(v))
			}
		}
	}
}

func residentUser(v Variable) user { return -1 - user(v) }

// settle puts a node where its fields say, or with -1 takes it from there.
func (s *search) settle(id nodeID, times int) {
	n := &s.nodes[id]
	n.isPlaced = times > 0
	s.claims(id, func(r int, u user) { s.occupy(r, u, int32(times)) })
	if s.isOp(id) {
		op, slot := &s.Ops[id], n.time%s.slots
		s.demands[slot].Add(op.Opcode, n.cell, times, s.chip)
		s.narrow[slot][bit(op.Opcode.Stores())] += times * bit(op.IsNarrow)
	}
}

// races reports whether a narrow store shares a slot with another narrow access, which may be to the same word.
func races(narrow [2]int) bool { return narrow[1] > 0 && narrow[0]+narrow[1] > 1 }

func (s *search) conflicts() (count int) {
	for _, narrow := range s.narrow {
		count += bit(races(narrow))
	}
	return count + s.overused + s.late
}

func (s *search) isInConflict(id nodeID) (found bool) {
	n := &s.nodes[id]
	s.claims(id, func(r int, _ user) { found = found || s.isOverused(r) })
	for _, edges := range [...][]edgeID{n.in, n.out} {
		for _, e := range edges {
			found = found || s.edges[e].isLate || slices.ContainsFunc(s.edges[e].path, func(step Step) bool { return s.isOverused(s.resource(step.At, step.Time)) })
		}
	}
	return found || s.isOp(id) && s.Ops[id].IsNarrow && races(s.narrow[n.time%s.slots])
}

func (s *search) cycles() (total int) {
	for slot := bit(!s.IsLoop); slot < s.slots; slot++ {
		total += s.demands[slot].Cycles(s.chip)
	}
	return total
}

// The first pass keeps well away from what is taken. The next allow much sharing, and then less and less.
const (
	greedyPressure  percent = 200
	firstPressure   percent = 50
	pressureGrowth  percent = 115
	settledPressure percent = 200 // by then most conflicts are gone, if they ever go
	mostPressure    percent = 800
)

// run calls found with each legal placement, until that returns true or the work is spent. It gives up after patience
// passes without fewer conflicts than ever, or sooner if very many stay. It reports false if some node has no place at all.
func (s *search) run(work, patience int, found func() (isEnough bool)) bool {
	const restless = 10 // one in so many nodes moves without a conflict
	var movable []nodeID
	for id := range nodeID(len(s.nodes)) {
		if !s.nodes[id].isFixed {
			movable = append(movable, id)
		}
	}
	s.fewest = math.MaxInt
	for pressure, stale, movesAll := firstPressure, 0, true; stale < patience && s.work < work; stale++ {
		for _, id := range movable {
			if !movesAll && s.conflicts() == 0 {
				break
			}
			if (movesAll || s.isInConflict(id) || s.random.IntN(restless) == 0) && !s.move(id) {
				return false
			}
		}
		s.random.Shuffle(len(movable), func(i, j int) { movable[i], movable[j] = movable[j], movable[i] })
		if conflicts := s.conflicts(); conflicts < s.fewest {
			s.fewest, stale = conflicts, 0
		}
		movesAll = s.conflicts() == 0
		if movesAll && found() || pressure > settledPressure && s.fewest > len(movable)/2+s.chip.Cells() {
			break
		}
		pressure = min(pressure*pressureGrowth/100, mostPressure)
		s.endPass(pressure)
	}
	return true
}

// endPass raises the prices of what is in conflict. After a legal placement it forgets much of that, and turns to the stalls.
func (s *search) endPass(pressure percent) {
	keep := percent(97)
	if s.conflicts() == 0 {
		keep = 50
		s.taxLeastUsefulStall()
	}
	for i := range s.edges {
		e := &s.edges[i]
		e.penalty = lateCost + (e.penalty - lateCost).times(keep) + cost(bit(e.isLate))*lateCost/2
	}
	s.renegotiate(pressure, keep)
}

// taxLeastUsefulStall gets the search off a plateau: moving one of two multiplications out of a slot saves nothing until the other follows.
func (s *search) taxLeastUsefulStall() {
	const keep, unit = 80, 100
	worst, least := 0, math.MaxInt
	for slot := range s.demands {
		d := &s.demands[slot]
		s.tax[slot] = s.tax[slot].times(keep)
		if stalls := d.Cycles(s.chip) - 1; stalls > 0 {
			if use := unit*(d.multiplies+d.accesses)/stalls + s.random.IntN(unit); use < least {
				worst, least = slot, use
			}
		}
	}
	s.tax[worst] += cycleCost
}
