// Package exact states schedule, placement and routing at one II as a single 0-1 model.
// docs/dev/design.md gives the formulation.
//
// This package may change in any release.
package exact

import (
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/mapper/internal/solver"
	"cgramap/schedule"
)

type lit = solver.Lit

// Aids are constraints that lose no mapping that matters, and only help a solver.
type Aids uint8

// The aids.
const (
	Symmetry   Aids = 1 << iota // of mappings that differ by a symmetry of the machine or a shift in time, keep one
	Counting                    // copies fit the slots that operations leave
	Precedence                  // every edge's latency, as a constraint on start times alone
	AllAids    = Symmetry | Counting | Precedence
)

// Model has a solution for each mapping in which every operation starts before Length.
type Model struct {
	solver.Model
	II, Length int32

	job     *job.Job
	fabric  *fabric.Fabric
	windows []schedule.Window
	only    []fabric.SiteID // by OpID, or nil for every site that can run it
	lead    int32           // how many cycles earlier than it must a constant may set out
	starts  [][]start       // by OpID
	swapped []lit           // by OpID; 0 where swapping gains nothing
	after   [][]lit         // by OpID and cycle in its window: it starts then or later
	nets    []*net
	netOf   [][fabric.NumPorts]*net // by OpID and operand
	users   [][]lit                 // by slot and Node
	selects map[selectKey]lit
	loops   combinational
}

// start is a variable: the operation starts at this site and time.
type start struct {
	site fabric.SiteID
	time int32
	lit  lit
}

const constantLead = 2

// Size estimates the number of literals in a model, without building it.
func Size(j *job.Job, ii, length int32) int64 {
	windows := schedule.Windows(j.Problem, ii, length)
	var arcs, size int64
	for _, node := range j.Fabric.Nodes {
		arcs += int64(len(node.In)) + 2
	}
	for op, readers := range j.Readers {
		last := windows[op].Last
		for _, id := range readers {
			last = max(last, windows[j.Edges[id].To].Last+j.Edges[id].Distance*ii)
		}
		size += arcs * int64(last-windows[op].First+1)
	}
	return size
}

// LosslessLength returns a length at which the model has every mapping, up to a shift in time, or 0 if none is known.
// Values hold the operations together: each cycle by which one waits takes a slot of the machine's storage.
func LosslessLength(j *job.Job, ii int32) int32 {
	span := int64(schedule.Storage(j.Machine)) * int64(ii)
	joined, queue := make([]bool, len(j.Ops)), []schedule.OpID{0}
	joined[0] = true
	var latestPin int32
	for i := 0; i < len(queue); i++ {
		latestPin = max(latestPin, j.Ops[queue[i]].Cycle)
		for _, id := range slices.Concat(j.Ops[queue[i]].In, j.Ops[queue[i]].Out) {
			for _, op := range []schedule.OpID{j.Edges[id].From, j.Edges[id].To} {
				if j.Edges[id].Carries() && !joined[op] {
					joined[op], queue, span = true, append(queue, op), span+int64(j.Edges[id].Distance*ii)
				}
			}
		}
	}
	if len(queue) < len(j.Ops) || RoutesConstants(j) {
		return 0
	}
	return int32(min(int64(latestPin)+span+1, int64(schedule.Longest(j.Problem, ii))))
}

// RoutesConstants reports whether some constant may need a route. The model gives those less freedom than the machine does.
func RoutesConstants(j *job.Job) bool {
	for _, op := range j.Ops {
		for i, operand := range op.Operands {
			if operand.Source == schedule.FromConstant && slices.ContainsFunc(j.Sites[op.Class], func(site fabric.SiteID) bool {
				ports := &j.Fabric.Sites[site].Ports
				other := ports[schedule.Port(i, op.Commutes)]
				return !ports[i].OwnConstant || !other.OwnConstant && len(other.Constants) > 0
			}) {
				return true
			}
		}
	}
	return false
}

// Build returns the model. length is at least schedule.Shortest.
func Build(j *job.Job, ii, length int32, aids Aids) *Model {
	m := newModel(j, ii, schedule.Windows(j.Problem, ii, length))
	m.Length = length
	m.addRules(aids&Precedence != 0)
	if aids&Counting != 0 {
		m.countCopies()
	}
	if aids&Symmetry != 0 {
		m.breakShift()
		m.breakSymmetry()
	}
	return m
}

// Around returns the least model that has a given mapping, and requires that mapping.
func Around(j *job.Job, s *route.Solution) *Model {
	var windows []schedule.Window
	for _, time := range s.Time {
		windows = append(windows, schedule.Window{First: time, Last: time})
	}
	m := newModel(j, s.II, windows)
	m.Length, m.only, m.lead = slices.Max(s.Time)+1, s.Site, slices.Max(s.Time)
	m.addRules(false)
	return m.Require(s)
}

func newModel(j *job.Job, ii int32, windows []schedule.Window) *Model {
	return &Model{
		II: ii, job: j, fabric: j.Fabric, windows: windows, lead: constantLead, selects: map[selectKey]lit{},
		users: make([][]lit, int(ii)*len(j.Fabric.Nodes)), loops: findCombinational(j.Fabric),
	}
}

func (m *Model) addRules(precedence bool) {
	m.addStarts()
	m.addOrders(precedence)
	m.addNets()
	for _, users := range m.users {
		m.AtMost(1, users)
	}
	m.addWritePorts()
	m.banLoops()
}

func (m *Model) use(n fabric.Node, time int32, user lit) {
	index := int(schedule.Slot(time, m.II))*len(m.fabric.Nodes) + int(n)
	m.users[index] = append(m.users[index], user)
}

func (m *Model) addStarts() {
	j := m.job
	m.starts, m.swapped = make([][]start, len(j.Ops)), make([]lit, len(j.Ops))
	for id, op := range j.Ops {
		var all []lit
		for _, siteID := range j.Sites[op.Class] {
			if m.only != nil && m.only[id] != siteID {
				continue
			}
			site, timing := &m.fabric.Sites[siteID], j.TimingAt(op.Class, siteID)
			if op.Commutes && m.swapped[id] == 0 && site.Ports[0] != site.Ports[1] {
				m.swapped[id] = m.Var()
			}
			for time := m.windows[id].First; time <= m.windows[id].Last && int32(timing.Busy) <= m.II; time++ {
				s := start{siteID, time, m.Var()}
				m.starts[id], all = append(m.starts[id], s), append(all, s.lit)
				m.use(site.Result, time+int32(timing.Delay), s.lit)
				for cycle := int32(0); cycle < int32(timing.Busy) && site.Issue != site.Result; cycle++ {
					m.use(site.Issue, time+cycle, s.lit)
				}
			}
		}
		m.Clause(all...)
		m.AtMost(1, all)
	}
}

// addOrders counts each start in unary, so that an edge is one short clause for each cycle. Routes
// imply the same of the edges that carry values, and with it that every trail balances, but only by a long way round.
func (m *Model) addOrders(allEdges bool) {
	m.after = make([][]lit, len(m.job.Ops))
	for op, window := range m.windows {
		after := make([]lit, window.Last-window.First+1)
		for i := range after {
			after[i] = m.Var()
			if i > 0 {
				m.Clause(-after[i], after[i-1])
			}
		}
		m.after[op] = after
		startsAt := make([][]lit, len(after))
		for _, s := range m.starts[op] {
			i := int(s.time - window.First)
			startsAt[i] = append(startsAt[i], s.lit)
			m.Clause(-s.lit, after[i])
			if i+1 < len(after) {
				m.Clause(-s.lit, -after[i+1])
			}
		}
		for i, lits := range startsAt {
			if i+1 < len(after) {
				lits = append(lits, after[i+1])
			}
			m.Clause(append(lits, -after[i])...)
		}
	}
	for _, e := range m.job.Edges {
		if e.From == e.To || e.Carries() && !allEdges {
			continue
		}
		for i, from := range m.after[e.From] {
			if k := int(m.windows[e.From].First+e.Latency-e.Distance*m.II-m.windows[e.To].First) + i; k >= len(m.after[e.To]) {
				m.Clause(-from)
			} else if k > 0 {
				m.Clause(-from, m.after[e.To][k])
			}
		}
	}
}

// countCopies tells the solver at once what it would learn only by trying every way to fill the units.
func (m *Model) countCopies() {
	const worthCounting = 16 // a counter takes this many clauses for each copy, and a looser one prunes little
	var copies []lit
	for _, n := range m.nets {
		for _, site := range m.fabric.Sites {
			for time := n.first; time <= n.last; time++ {
				if held := n.at(site.Issue, time); held != 0 {
					copies = append(copies, held)
				}
			}
		}
	}
	if spare := len(m.fabric.Sites)*int(m.II) - len(m.job.Ops); spare <= worthCounting {
		m.AtMost(spare, copies)
	}
}

// breakShift makes some operation start as early as it can. Pinned cycles leave no shift to break.
func (m *Model) breakShift() {
	if m.job.HasPinnedCycles() || RoutesConstants(m.job) {
		return
	}
	var earliest []lit
	for op, after := range m.after {
		if len(after) == 1 {
			return
		}
		if m.windows[op].First == 0 {
			earliest = append(earliest, -after[1])
		}
	}
	m.Clause(earliest...)
}
