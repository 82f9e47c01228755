// Package place chooses a site and a time for each operation, by simulated annealing on estimates of the routes.
//
// A large loop starts from a sketch, which is an analytical placement. The annealer works first in space alone, where a site is
// II anonymous slots and the edges of tight recurrences pull hardest. A modulo schedule then gives times, and a second,
// cooler run moves operations in space and time together until no edge is late. Throughout, each value is priced once, as a
// tree of cheapest paths, and a link costs more as those paths fill it.
//
// This package may change in any release.
package place

import (
	"context"
	"math"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

const noOp schedule.OpID = -1

// The annealer's prices and temperatures. A link costs 128 in these terms.
const (
	scale = 16 // times the fabric's costs

	spaceHot, spaceCold = 256, 50
	timedHot, timedCold = 24, 2
	reheated, reheats   = 96, 3 // in time, while the accesses conflict more than they need to
	sketchedHot         = 100   // and more for a longer run
	spacePercent        = 87    // of the sweeps

	waitPrice     = 14  // a spare cycle of a value, shared among its readers
	criticalPrice = 192 // a further cycle on a recurrence that has no slack
	latePrice     = 150 // a cycle of lateness, at first
	lateStep      = 110 // and its rise with each sweep that it lasts
	fullLinkPrice = 240 // the last slot of a link
	freePercent   = 38  // of a link's slots, which cost nothing more
	fullUnitPrice = 680 // the last slot of a unit

	stallPrice = 2048 // a stall in every iteration

	pinnedSlack = 4  // a recurrence with less slack has its slots fixed from the start
	mostWired   = 16 // readers of a value that gets a tree
)

// Placer anneals one job, again and again. It keeps its scratch state, so it serves one thread.
type Placer struct {
	*job.Job
	fabric *fabric.Fabric
	near   [][][]fabric.SiteID // by ClassID and SiteID: the class's sites, nearest first
	ties   [][]tie             // by OpID
	wires

	ii       int32
	random   *job.Random
	site     []fabric.SiteID
	time     []int32
	owner    []schedule.OpID // by site and slot
	slacks   []int32
	windows  []schedule.Window // nil, unless the user has pinned cycles or there is a deadline
	pinned   []bool            // by OpID: on a tight recurrence, or an access to banks, so its slot is known from the start
	weight   []int32           // by EdgeID: the price of a cycle of lateness
	timed    bool
	foreseen int32 // what the accesses cost in the banks, at the starts that were chosen for them
	reach    int32 // how many of the nearest sites a move picks from
	Work     int64 // moves tried in the last run
}

// tie is an edge, seen from one of its ends.
type tie struct {
	edge     schedule.EdgeID
	other    schedule.OpID
	distance int32
	wait     int32 // the price of a spare cycle
	incoming bool
	carries  bool
}

// New returns a placer for j.
func New(j *job.Job) *Placer {
	p := &Placer{Job: j, fabric: j.Fabric, ties: make([][]tie, len(j.Ops)), weight: make([]int32, len(j.Edges))}
	p.near = make([][][]fabric.SiteID, len(j.Classes))
	for class := range p.near {
		p.near[class] = make([][]fabric.SiteID, len(j.Fabric.Sites))
	}
	for id, e := range j.Edges {
		if e.From == e.To {
			continue
		}
		t := tie{edge: schedule.EdgeID(id), other: e.To, distance: e.Distance, carries: e.Carries()}
		if t.carries {
			t.wait = max(1, waitPrice/int32(len(j.Readers[e.From])))
		}
		p.ties[e.From] = append(p.ties[e.From], t)
		t.other, t.incoming = e.From, true
		p.ties[e.To] = append(p.ties[e.To], t)
	}
	p.initWires()
	return p
}

func (p *Placer) nearest(class schedule.ClassID, to fabric.SiteID) []fabric.SiteID {
	if p.near[class][to] == nil {
		keys := make([]int64, len(p.Sites[class]))
		for i, site := range p.Sites[class] {
			keys[i] = int64(site)
			if site != to {
				keys[i] |= (int64(p.fabric.Pair(to, site).Cost) + int64(p.fabric.Pair(site, to).Cost)) << 32
			}
		}
		slices.Sort(keys)
		sites := make([]fabric.SiteID, len(keys))
		for i, key := range keys {
			sites[i] = fabric.SiteID(key)
		}
		p.near[class][to] = sites
	}
	return p.near[class][to]
}

// Spread anneals in space, with so many moves for each operation. It starts from a sketch if asked, and then
// cooler, to keep the sketch's shape. It reports false if the operations do not fit the slots.
func (p *Placer) Spread(ctx context.Context, ii int32, timing *schedule.Timing, sweeps int32, sketched bool, random *job.Random) bool {
	const movesToSketch, sketchedReach = 12, 12
	count := len(p.Ops)
	p.site, p.time = make([]fabric.SiteID, count), make([]int32, count)
	p.ii, p.slacks, p.random, p.timed, p.Work = ii, timing.Slacks, random, false, int64(count)
	p.windows = timing.Windows
	hot := int32(spaceHot)
	p.reach = int32(len(p.fabric.Sites))
	if sketched {
		p.sketch()
		hot, p.reach, p.Work = min(hot, sketchedHot+sweeps/3), sketchedReach, movesToSketch*p.Work
	}
	if !p.fill(sketched) {
		return false
	}
	p.pin(p.firstStarts(timing))
	p.priceLoads()
	p.cool(ctx, hot, spaceCold, sweeps*spacePercent/100)
	return true
}

// Schedule gives times to what Spread has placed, and anneals both. The placement may have late edges.
func (p *Placer) Schedule(ctx context.Context, sweeps int32) schedule.Placement {
	const movesToSchedule = 64 // for each operation, about what the flows cost
	count, ii := len(p.Ops), p.ii
	placement := schedule.Placement{Site: p.site, Time: p.time, Swapped: make([]bool, count), Windows: p.windows}
	p.Work += movesToSchedule * int64(count)
	schedule.Modulo(p.Problem, p.fabric, placement, p.latencies(), p.slacks, ii)
	for i := range p.owner {
		p.owner[i] = noOp
	}
	for op := range schedule.OpID(count) {
		*p.slot(p.site[op], p.time[op]) = op
	}
	for id := range p.weight {
		p.weight[id] = latePrice
	}
	p.timed = true
	p.cool(ctx, timedHot, timedCold, sweeps*(100-spacePercent)/100)
	for round := 0; round < reheats && p.Conflicts.Total(p.time, ii) > p.foreseen; round++ {
		p.cool(ctx, reheated, timedCold, sweeps/2)
	}
	return placement
}

func (p *Placer) slot(site fabric.SiteID, time int32) *schedule.OpID {
	return &p.owner[int32(site)*p.ii+schedule.Slot(time, p.ii)]
}

// fill matches operations to slots, by augmenting paths. Each starts near its sketched site, or else near a producer.
func (p *Placer) fill(sketched bool) bool {
	p.owner = slices.Repeat([]schedule.OpID{noOp}, len(p.fabric.Sites)*int(p.ii))
	scarcest := slices.MinFunc(p.Sites, func(a, b []fabric.SiteID) int { return len(a) - len(b) })
	home := scarcest[len(scarcest)/2]
	visited := make([]bool, len(p.fabric.Sites))
	for op := range schedule.OpID(len(p.Ops)) {
		if !sketched {
			p.site[op] = p.producerSite(op, home)
		}
		clear(visited)
		if !p.seat(op, visited) {
			return false
		}
	}
	return true
}

func (p *Placer) producerSite(op schedule.OpID, otherwise fabric.SiteID) fabric.SiteID {
	for _, t := range slices.Backward(p.ties[op]) {
		if t.other < op && t.carries {
			return p.site[t.other]
		}
	}
	return otherwise
}

func (p *Placer) seat(op schedule.OpID, visited []bool) bool {
	sites := p.nearest(p.Ops[op].Class, p.site[op])
	for _, site := range sites {
		if free := slices.Index(p.owner[int32(site)*p.ii:][:p.ii], noOp); free >= 0 {
			p.site[op], p.time[op], *p.slot(site, int32(free)) = site, int32(free), op
			return true
		}
	}
	for _, site := range sites {
		if visited[site] {
			continue
		}
		visited[site] = true
		for slot := range p.ii {
			if rival := *p.slot(site, slot); p.Ops[rival].Class != p.Ops[op].Class && p.seat(rival, visited) {
				p.site[op], p.time[op], *p.slot(site, slot) = site, slot, op
				return true
			}
		}
	}
	return false
}

// firstStarts returns the earliest starts, but gives the accesses ones that spare the memory banks.
func (p *Placer) firstStarts(timing *schedule.Timing) []int32 {
	const effort = 2
	if p.Conflicts == nil || p.HasPinnedCycles() {
		return timing.Starts
	}
	starts := schedule.Arrange(p.Problem, timing, p.ii, effort, p.random.Uint64())
	p.foreseen = p.Conflicts.Total(starts, p.ii)
	return starts
}

// pin moves the operations of tight recurrences, and accesses that could conflict, to the slots of their starts, so that
// annealing in space does not put two that run together on one unit.
func (p *Placer) pin(starts []int32) {
	p.pinned = make([]bool, len(p.Ops))
	for op := range schedule.OpID(len(p.Ops)) {
		if !p.Ops[op].Pinned && !p.Conflicts.Has(op) && !slices.ContainsFunc(p.ties[op], func(t tie) bool { return p.slacks[t.edge] < pinnedSlack }) {
			continue
		}
		for _, site := range p.nearest(p.Ops[op].Class, p.site[op]) {
			own, rival := p.positionOf(op), *p.slot(site, starts[op])
			if rival != noOp && (p.pinned[rival] || p.TimingAt(p.Ops[rival].Class, own.site).Busy == 0) {
				continue
			}
			*p.slot(own.site, own.time) = rival
			if rival != noOp {
				p.put(position{rival, own.site, own.time})
			}
			p.put(position{op, site, starts[op]})
			*p.slot(site, starts[op]), p.pinned[op] = op, true
			break
		}
	}
}

// latencies returns what each edge takes between the chosen sites.
func (p *Placer) latencies() []int32 {
	latency := make([]int32, len(p.Edges))
	for id, e := range p.Edges {
		latency[id] = e.Latency
		if e.Carries() {
			latency[id] = min(p.latency(e.From, e.To), e.Latency+schedule.Free)
		}
	}
	return latency
}

func (p *Placer) latency(from, to schedule.OpID) int32 {
	return int32(p.TimingAt(p.Ops[from].Class, p.site[from]).Delay) + int32(p.fabric.Pair(p.site[from], p.site[to]).Delay)
}

// spare returns the cycles that an edge has beyond those that it needs.
func (p *Placer) spare(id schedule.EdgeID) int32 {
	e := &p.Edges[id]
	needs := e.Latency
	if e.Carries() {
		needs = p.latency(e.From, e.To)
	}
	return p.time[e.To] + e.Distance*p.ii - p.time[e.From] - needs
}

// tolerance[i] is -ln(u) * 256 for evenly spaced u: how much worse a move may be, in temperatures.
var tolerance = func() (table [256]int32) {
	for i := range table {
		table[i] = int32(-256 * math.Log((float64(i)+0.5)/256))
	}
	return table
}()

// cool makes sweeps of one move for each operation, while the temperature falls so that its inverse grows evenly.
func (p *Placer) cool(ctx context.Context, hot, cold, sweeps int32) {
	const rewireEvery, fewestSites = 4, 5
	count := int32(len(p.Ops))
	for sweep := range sweeps {
		if sweep%rewireEvery == 0 {
			if ctx.Err() != nil {
				return
			}
			p.rewire()
		}
		temperature := int32(int64(hot) * int64(cold) * int64(sweeps) / (int64(cold)*int64(sweeps-sweep) + int64(hot)*int64(sweep)))
		var accepted int32
		for op := range schedule.OpID(count) {
			if p.move(op, temperature*tolerance[p.random.Below(int32(len(tolerance)))]>>8) {
				accepted++
			}
		}
		p.Work += int64(count)
		p.reach = min(max(fewestSites, p.reach*(7*count+10*accepted)/(10*count)+1), int32(len(p.fabric.Sites)))
		if p.timed {
			p.weighLateEdges()
		}
	}
	p.rewire()
}

func (p *Placer) weighLateEdges() {
	const heaviest = 1 << 14
	for id, e := range p.Edges {
		if e.From != e.To && p.spare(schedule.EdgeID(id)) < 0 {
			p.weight[id] = min(p.weight[id]+lateStep, heaviest)
		}
	}
}
