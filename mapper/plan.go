// This file decides which attempt comes next. It climbs from the bound in growing steps until something
// maps, and then works downwards with growing effort. It counts work and never time, so that a seed
// gives one answer on any computer. A million of work is about 25 ms.

package mapper

// workPerMove weighs a move of the placer against an arc that the router looks at.
const workPerMove = 12

// attempt is one run of the placer and the router.
type attempt struct {
	ii       int
	sweeps   int32 // the placer's moves for each operation
	routing  int64 // the router's work
	number   int   // in the whole search; it picks the random stream
	sketched bool  // the placer starts from an analytical placement
}

// plan is the state of the search for II. To use several threads, runAhead copies it and starts the attempts that would
// follow if the current one failed. Their results count only if it does fail, so threads never change the mapping.
type plan struct {
	bound, most int   // the range of II
	size        int64 // operations
	effort      int64

	ii     int   // of the next attempt
	level  int   // each doubles an attempt's work
	number int   // of the next attempt, in the whole search
	best   int   // the lowest II mapped, or 0
	step   int   // of the climb
	tries  int   // at this II, since the climb
	fewest int   // faults that one of those tries left
	spent  int64 // work
	done   bool
}

const (
	mostLevel     = 12
	triesPerLevel = 2
	sketchedSize  = 50 // operations, above which a sketch is a better start than a hot anneal
	firstSweeps   = 24
)

func newPlan(bound, most, operations, effort int) plan {
	return plan{bound: bound, most: most, size: int64(operations), effort: int64(effort), ii: bound, step: 1}
}

// budget is the work after which no attempt starts. It grows with the square of the loop's size, until it is a few
// seconds, since a small loop that does not map quickly seldom maps at all.
func (p *plan) budget() int64 {
	const least, ample, withNothingMapped = 3_000_000, 60_000_000, 30_000_000
	work := min(least+6_000*p.size*p.size, max(ample, ample*p.size/1000))
	if p.climbs() {
		work = max(2*work, withNothingMapped)
	}
	return p.effort * work
}

// attempt gives larger loops more sweeps, since they take longer to find their overall shape.
// Neither part may take more than a share of the budget, so that no attempt overruns it by much.
func (p *plan) attempt() attempt {
	const mostSweeps = 1 << 24
	if p.isShortFirstAttempt() {
		return attempt{ii: p.ii, sweeps: firstSweeps, routing: 1_500 * p.size, number: p.number, sketched: true}
	}
	sweeps := min((34+min(p.size/6, 400))<<p.level, p.budget()/3/(workPerMove*p.size), mostSweeps)
	return attempt{
		ii: p.ii, sweeps: int32(sweeps), routing: min(9_000*p.size<<p.level, p.budget()/5), number: p.number,
		sketched: p.size > sketchedSize && p.tries%triesPerLevel == 0, // where one start keeps failing, the other may not
	}
}

// isShortFirstAttempt is true of a large loop's first attempt. It is kept short so that an easy loop takes time in proportion to its size.
func (p *plan) isShortFirstAttempt() bool { return p.number == 0 && p.size > sketchedSize }

func (p *plan) succeeded(work int64) {
	p.best, p.spent, p.tries = p.ii, p.spent+work, 0
	p.ii, p.number = p.best-1, p.number+1
	p.done = p.best == p.bound || p.spent > p.budget()
	if p.climbs() {
		p.most, p.ii, p.level, p.step = p.ii, p.bound, min(p.level+1, mostLevel), 1
	}
}

// climbs is true while the search raises II after each failure, which it does until it has a mapping near the bound.
// One far above does not count: where registers are short a higher II is no easier, so a climb can overshoot by far.
func (p *plan) climbs() bool { return p.best == 0 || p.best > 2*p.bound+4 }

func (p *plan) failed(work int64, faults int) {
	again := p.isShortFirstAttempt()
	p.spent, p.number = p.spent+work, p.number+1
	switch {
	case again:
		return
	case !p.climbs() || p.bound == p.most:
		p.tryHarder(faults)
	case p.ii < p.most:
		p.ii, p.step = min(p.ii+p.step, p.most), p.step+(p.step+1)/2
	default:
		p.ii, p.level, p.step = p.bound, min(p.level+1, mostLevel), 1
	}
	// A climb goes on to the top, whatever it costs: some mapping is worth more than a quick refusal.
	p.done = p.done || p.spent > p.budget() && (p.best > 0 || p.ii == p.bound)
}

// tryHarder stays at an II. Doubling the work removes about half of the faults, so
// it gives up when those that are left would need more levels than remain.
func (p *plan) tryHarder(faults int) {
	const hope = 200
	p.tries++
	if p.tries == 1 || faults < p.fewest {
		p.fewest = faults
	}
	if p.tries%triesPerLevel == 0 {
		p.done = p.best > 0 && int64(p.fewest)<<p.level > hope*p.effort*(1+p.size/200)
		p.level = min(p.level+1, mostLevel)
	}
}
