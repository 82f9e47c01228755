// This file chooses a nest's tile sizes and the order of its tiles, by a rough price of the array's work and the DMA engine's.

package tiling

import (
	"cmp"
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Guesses of what things cost, in cycles.
const (
	perTile  = 30 // the host's loop, and a launch
	perMove  = 16 // the host's arithmetic, and its writes of a block
	perEntry = 8  // filling and draining a loop, and the code around it
	// forBanks is the part of the array's time or of DMA's, whichever is less, that shows as they compete for the banks.
	forBanks = 0.1
)

// mostHeadroom is how many times the run's data a buffer is made to hold, at most, in an extent that no tile cuts.
const mostHeadroom = 32

// forCaps multiplies the price of a tiling that leaves data beyond its headroom to the host.
func forCaps(headroom int64) float64 { return 1 + 4/math.Sqrt(float64(headroom)) }

// tiling is one way to cut a nest.
type tiling struct {
	sizes    sizes
	order    []*axis // those that are cut, the outermost first
	first    int64   // the size of the first tile, from which the next ones double; 0 if all are alike
	buffers  []buffer
	saves    []save
	bytes    int64
	cycles   float64
	headroom int64 // see layOut
}

type buffer struct {
	*group
	layout
	needsOld, isDouble bool
	core               *group // unless nil, what need not be filled
}

// save is room for the variables of one type that last from one tile to the next, for each iteration of a loop within a tile.
type save struct {
	scope      *loop
	scalar     opgraph.Type
	vars       []*ir.Var
	iterations int64
}

func (s save) bytes() int64 { return roundUp(s.iterations*int64(len(s.vars)*s.scalar.Size()), 8) }

// isCapped reports whether the tiling holds only for sizes like those of the run's data.
func (c *tiling) isCapped() bool {
	return slices.ContainsFunc(c.buffers, func(b buffer) bool { return b.isCapped })
}

// servesAsMuchAs reports whether the array runs all sizes that it would with another tiling.
func (c *tiling) servesAsMuchAs(other *tiling) bool {
	return !c.isCapped() || other.isCapped() && c.headroom >= other.headroom
}

func (c *tiling) count(a *axis) float64 {
	if a == nil || c.sizes[a.number] == 0 {
		return 1
	}
	return math.Ceil(a.length / float64(c.sizes[a.number]))
}

// work guesses the array's cycles for a nest with all its data at hand, without what it takes to start its loops.
// Held is the part of those for which the array keeps DMA out of a bank.
func (m *model) work(o *Options) (cycles, held float64) {
	for _, l := range m.loops {
		own := slices.DeleteFunc(slices.Clone(l.Body), func(s ir.Stmt) bool { return ir.Has[*ir.For](ir.Block{s}) })
		operations, accesses := 0, 0
		var count func(e ir.Expr)
		count = func(e ir.Expr) {
			if op, isOp := e.(*ir.Op); isOp {
				if op.Code != opgraph.Cast {
					operations++
				}
				for _, arg := range op.Args {
					count(arg)
				}
			}
		}
		for s := range own.All() {
			if exprs := ir.Exprs(s); exprs != nil {
				count(*exprs[len(exprs)-1])
			}
		}
		for _, x := range m.arrays {
			for _, f := range x.families {
				if f.loop == l {
					accesses += len(f.distinct())
				}
			}
		}
		cycles += l.runs * l.trips * max(1, float64(operations+accesses)/float64(max(o.Scratchpad.Units, 1)), float64(accesses)/float64(o.Scratchpad.Banks))
		held += l.runs * l.trips * float64(accesses) / float64(o.Scratchpad.Banks)
	}
	const most = 0.5
	return cycles, min(held/max(cycles, 1), most)
}

// shape lays out the buffers for some sizes. It returns nil if one has no constant size.
func (t *nestTiler) shape(sizes sizes, headroom int64) *tiling {
	c := &tiling{sizes: sizes, headroom: headroom}
	for _, g := range t.groups {
		l, ok := t.layOut(g, &sizes, float64(headroom))
		if !ok {
			return nil
		}
		c.buffers = append(c.buffers, buffer{group: g, layout: l})
	}
	for _, w := range t.carried {
		if !slices.ContainsFunc(t.axes, func(a *axis) bool { return sizes[a.number] > 0 && t.cuts[w].has(a) }) {
			continue
		}
		i := slices.IndexFunc(c.saves, func(s save) bool { return s.scope == w.scope && s.scalar == w.Scalar })
		if i < 0 {
			i, c.saves = len(c.saves), append(c.saves, save{scope: w.scope, scalar: w.Scalar, iterations: t.iterationsOf(w.scope, &sizes)})
		}
		c.saves[i].vars = append(c.saves[i].vars, w.Var)
	}
	return c
}

// iterationsOf returns the most that a loop makes in one tile, or more than any scratchpad holds.
func (t *nestTiler) iterationsOf(l *loop, sizes *sizes) int64 {
	count := int64(1)
	for ; l != nil; l = l.parent {
		trips := int64(largest)
		if span := l.ends[0].Minus(l.starts[0]); span.IsConstant() {
			trips = max(span.At(0), 1)
		}
		if l.axis != nil && sizes[l.axis.number] > 0 {
			trips = min(trips, sizes[l.axis.number]*l.weights[0])
		}
		count = min(count*((trips+l.Stride()-1)/l.Stride()), largest)
	}
	return count
}

// keepsSaves reports whether all tiles that share the saved variables follow each other.
func (c *tiling) keepsSaves() bool {
	return !slices.ContainsFunc(c.saves, func(s save) bool {
		inside := slices.IndexFunc(c.order, func(a *axis) bool { return a.liesIn(s.scope) })
		return slices.ContainsFunc(c.order[inside:], func(a *axis) bool { return !a.liesIn(s.scope) })
	})
}

// arranged returns a shape with its tiles in an order, and its price. Only a buffer that changes along an axis from the given depth on is doubled.
// The result is nil if that is not allowed, or does not fit.
func (t *nestTiler) arranged(shape *tiling, order []*axis, depth int) *tiling {
	c := &tiling{sizes: shape.sizes, order: order, buffers: slices.Clone(shape.buffers), saves: shape.saves, headroom: shape.headroom}
	for i := range c.buffers {
		b := &c.buffers[i]
		b.needsOld = t.needsOld(b.group, &b.layout, order)
		b.core = t.coreOf(b, order)
		b.isDouble = slices.ContainsFunc(order[depth:], b.axes.has) && (!b.writes() || !b.needsOld || b.areApart(order))
		if c.bytes += b.bytes; b.isDouble {
			c.bytes += b.bytes
		}
	}
	for _, s := range c.saves {
		c.bytes += s.bytes()
	}
	if c.bytes > t.room || !c.keepsSaves() {
		return nil
	}
	t.price(c)
	return c
}

func (t *nestTiler) price(c *tiling) {
	tiles, array, mean := 1.0, t.cycles, c.sizes
	for _, a := range c.order {
		tiles, mean[a.number] = tiles*c.count(a), int64(math.Ceil(a.length/c.count(a)))
	}
	for _, l := range t.loops {
		entries := l.runs
		for _, a := range c.order {
			if a == l.axis || a.liesIn(l) {
				entries *= c.count(a)
			}
		}
		array += perEntry * entries
	}
	for _, s := range c.saves {
		array += s.scope.runs * s.scope.trips * float64(len(s.vars)) * c.count(c.order[len(c.order)-1])
	}
	host := perTile * tiles
	var hidden, waited, head, tail float64 // of DMA: beside the array, between its runs, before the first and after the last
	for i := range c.buffers {
		b := &c.buffers[i]
		boxes, outer := 1.0, 1.0
		for _, a := range c.order {
			if outer *= c.count(a); b.axes.has(a) && c.count(a) > 1 {
				boxes = outer
			}
		}
		blocks, clocks := t.traffic(b, &mean)
		for out, isMade := range []bool{b.needsOld, b.writes()} {
			if !isMade {
				continue
			}
			clocks := clocks
			if out == 0 && b.core != nil {
				latencies := blocks * float64(t.Scratchpad.Latency)
				if stored := b.core.elements(&mean) / b.elements(&mean); stored <= 1 {
					clocks = latencies + (1-stored)*(clocks-latencies)
				}
			}
			host += perMove * blocks * boxes
			if !b.isDouble {
				waited += clocks * boxes
			} else if hidden += clocks * boxes; out == 0 {
				head += clocks
			} else {
				tail += clocks
			}
		}
	}
	hidden += t.held * min(array, hidden/(1-t.held))
	// The array's time is a guess on the low side, so the first and last blocks count in full even where DMA seems to set the pace.
	c.cycles = host + max(array, hidden) + forBanks*min(array, hidden) + waited + head + tail
	// Each tile must last until the next, of twice its size, has come in.
	if len(c.order) == 1 && tiles > 1 && array > 1.5*hidden {
		a, least := c.order[0], c.cycles
		for first, more := c.sizes[a.number], 1.0; first%(2*t.grain(a)) == 0; more++ {
			first /= 2
			saved := head * (1 - float64(first)/float64(c.sizes[a.number]))
			if cycles := least - saved + more*host/tiles + 4*tiles; cycles < c.cycles {
				c.first, c.cycles = first, cycles
			}
		}
	}
	if c.isCapped() {
		c.cycles *= forCaps(c.headroom)
	}
}

// traffic guesses the blocks and the clocks of moving a buffer once.
func (t *nestTiler) traffic(b *buffer, sizes *sizes) (blocks, clocks float64) {
	size, beat := float64(b.array.Scalar.Size()), float64(t.Scratchpad.BytesPerCycle)
	var levels []float64 // the counts of the dimensions that do not merge, the innermost first
	for d, s := range slices.Backward(b.spans) {
		extent := min(s.extent(sizes, s.mean), float64(b.extents[d]))
		stride, _ := ir.IntValue(b.array.strides[d])
		if len(levels) == 1 && stride == b.strideOf(d) && levels[0] == float64(stride) {
			levels[0] *= extent
		} else if levels == nil || extent > 1 {
			levels = append(levels, extent)
		}
	}
	beats := math.Ceil(levels[0] * size / beat)
	if layout := b.array.Layout().Levels; len(layout) > 1 || float64(layout[0].Stride) != size { // a field of a struct
		beats, levels = math.Ceil(size/beat), slices.Insert(levels, 0, 1)
	}
	blocks = 1
	for i, count := range levels[1:] {
		if beats *= count; i > 0 {
			blocks *= count
		}
	}
	return blocks, blocks*float64(t.Scratchpad.Latency) + beats
}

// grain returns the least size along an axis that keeps the words of every row whole.
func (t *nestTiler) grain(a *axis) int64 {
	grain := a.unit
	for _, g := range t.groups {
		for _, s := range g.candidates[len(g.candidates)-1] {
			for step := s.perSize[a.number] * int64(g.array.Scalar.Size()); step*grain%int64(t.Scratchpad.WordBytes) != 0; {
				grain *= 2
			}
		}
	}
	return grain
}

// sizesAlong returns the sizes worth trying, in rising order. They prefer to divide the axis evenly.
func (t *nestTiler) sizesAlong(a *axis) []int64 {
	grain, length := t.grain(a), int64(a.length)
	most := min(roundUp(length, grain), int64(t.Scratchpad.Bytes)*8)
	all := []int64{a.unit}
	for size := grain; ; size = roundUp(size+size/3+1, grain) {
		even := roundUp((length-1)/((length-1)/size+1)+1, grain)
		if size >= most {
			even = most
		}
		if even > all[len(all)-1] {
			all = append(all, even)
		}
		if size >= most {
			return all
		}
	}
}

// orders returns the order as written, and those that move one axis to either end.
func orders(cut []*axis) (all [][]*axis) {
	all = [][]*axis{cut}
	for i, a := range cut {
		rest := slices.Delete(slices.Clone(cut), i, i+1)
		for _, order := range [][]*axis{append(slices.Clip(rest), a), slices.Insert(slices.Clip(rest), 0, a)} {
			if !slices.ContainsFunc(all, func(other []*axis) bool { return slices.Equal(order, other) }) {
				all = append(all, order)
			}
		}
	}
	return all
}

func byCycles(a, b *tiling) int { return cmp.Compare(a.cycles, b.cycles) }

// ranked returns the best tiling of each set and order of axes, and a smaller and a larger one than the best of all, the cheapest first.
func (t *nestTiler) ranked() (found []*tiling) {
	choices := make([][]int64, len(t.axes))
	for _, a := range t.axes {
		choices[a.number] = t.sizesAlong(a)
	}
	var tried []*tiling
	shapes := map[shapeKey]*tiling{}
	bestOf := func(order []*axis, headroom int64) *tiling {
		path := t.grow(order, headroom, choices, shapes)
		if tried = append(tried, path...); path == nil {
			return nil
		}
		return slices.MinFunc(path, byCycles)
	}
	for set := range axisSet(1) << len(t.axes) {
		for _, order := range orders(slices.DeleteFunc(slices.Clone(t.axes), func(a *axis) bool { return !set.has(a) })) {
			if c := bestOf(order, 1); c != nil {
				found = append(found, c)
			}
		}
	}
	if slices.SortStableFunc(found, byCycles); found == nil {
		return nil
	}
	// Headroom takes room from the tiles, so it is sought only while it may still beat the best.
	best := found[0]
	for i := range found {
		for c := found[i]; c != nil && c.isCapped() && c.headroom < mostHeadroom && c.cycles/forCaps(c.headroom)*forCaps(mostHeadroom) < best.cycles; {
			if c = bestOf(c.order, 2*c.headroom); c != nil && c.cycles < found[i].cycles {
				found[i], best = c, slices.MinFunc([]*tiling{best, c}, byCycles)
			}
		}
	}
	servesLess := func(c *tiling) bool { return !c.servesAsMuchAs(best) }
	found, tried = slices.DeleteFunc(found, servesLess), slices.DeleteFunc(tried, servesLess)
	for _, differs := range []func(bytes int64) bool{
		func(bytes int64) bool { return 5*bytes < 3*best.bytes }, func(bytes int64) bool { return 3*bytes > 4*best.bytes },
	} {
		others := slices.DeleteFunc(slices.Clone(tried), func(c *tiling) bool { return !slices.Equal(c.order, best.order) || !differs(c.bytes) })
		if len(others) > 0 {
			found = append(found, slices.MinFunc(others, byCycles))
		}
	}
	found = append(found, t.doubled(best, tried)...)
	slices.SortStableFunc(found, byCycles)
	return found
}

// doubled returns the best of some tilings with its buffers doubled, if the best of all doubles none. That wins if the array is slower than guessed.
func (t *nestTiler) doubled(best *tiling, tried []*tiling) (found []*tiling) {
	overlaps := func(c *tiling) bool { return slices.ContainsFunc(c.buffers, func(b buffer) bool { return b.isDouble }) }
	if overlaps(best) {
		return nil
	}
	for _, c := range tried {
		if !slices.Equal(c.order, best.order) {
			continue
		}
		if c = t.arranged(c, c.order, 0); c != nil && overlaps(c) && (found == nil || c.cycles < found[0].cycles) {
			found = []*tiling{c}
		}
	}
	return found
}

type shapeKey struct {
	sizes
	headroom int64
}

// grow starts from the smallest tile, and enlarges it along the axis that gains the most for its room, until none fits. It returns the steps.
func (t *nestTiler) grow(order []*axis, headroom int64, choices [][]int64, shapes map[shapeKey]*tiling) (path []*tiling) {
	try := func(at [mostAxes]int) (best *tiling) {
		var sizes sizes
		for _, a := range order {
			if at[a.number] == len(choices[a.number]) {
				return nil
			}
			sizes[a.number] = choices[a.number][at[a.number]]
		}
		shape, isKnown := shapes[shapeKey{sizes, headroom}]
		if !isKnown {
			shape = t.shape(sizes, headroom)
			shapes[shapeKey{sizes, headroom}] = shape
		}
		for depth := 0; shape != nil && depth <= len(order); depth = max(depth+1, len(order)-1) {
			if c := t.arranged(shape, order, depth); c != nil && (best == nil || c.cycles < best.cycles) {
				best = c
			}
		}
		return best
	}
	var at [mostAxes]int
	for c := try(at); c != nil; {
		path = append(path, c)
		from, here, most := c, at, math.Inf(-1)
		c = nil
		for _, a := range order {
			next := here
			next[a.number]++
			if larger := try(next); larger != nil {
				if gain := (from.cycles - larger.cycles) / float64(max(larger.bytes-from.bytes, 1)); gain > most {
					c, at, most = larger, next, gain
				}
			}
		}
	}
	return path
}
