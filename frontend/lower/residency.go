// This file gives a scratchpad to the arrays that the graphs touch. The kernel's entry decides, from the ranges of that call: the arrays
// with the most accesses for each byte come first, one that still fits is moved in whole, and the array reaches any other in main memory.
// Only elements that are known to exist are moved (see [footprint.Reach]). An array that can be in neither place sends the call to the host.

package lower

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Launched is what one launch runs.
type Launched struct {
	*opgraph.Routine
	Arrays []*ir.Array
}

// Exposed returns the arrays that may be far without any bound, so that lowering must keep each of their accesses under its condition.
func Exposed(footprints footprint.Footprints) map[*ir.Array]bool {
	exposed := map[*ir.Array]bool{}
	for a, f := range footprints {
		if f.Reach.IsDoubtful {
			exposed[a] = true
		}
	}
	return exposed
}

// Residency is what [PlaceArrays] leaves to its caller, who adds the kernel's guard and then calls Complete.
type Residency struct {
	layOut *ir.Unchecked
	// Needs are what the guard must test too.
	Needs []ir.Need
	// Footprints have the ranges for that guard.
	Footprints footprint.Footprints
	// Rewritten holds the pointers of which a move out may write elements that the kernel leaves alone.
	Rewritten map[*ir.Array]bool
}

// Taken is what tiles have of the scratchpad.
type Taken struct {
	Bytes    int                // from its start
	Streamed map[*ir.Array]bool // the arrays that their buffers are filled from, which must stay in main memory
}

// resident is an array that the graphs touch.
type resident struct {
	footprint.Footprint
	onDevice *ir.Array
	hasTwin  bool // the host's own accesses go to the device's copy
	in, out  *ir.Move
}

type residency struct {
	Residency
	entryCode
	ir.Limits
	launched     []Launched
	starts       map[string]int
	free, period ir.Expr // the first byte that no array has, and the modulus in which arrays keep their starts
	places       ir.Block
}

// PlaceArrays is [AddTransfers] for a machine with a scratchpad, whose first bytes may be taken already. It leaves alone the arrays that
// the device has a copy of. starts gives, by name, the byte within the banks' span at which an array's element 0 should lie.
func PlaceArrays(p *ir.Program, launched []Launched, footprints footprint.Footprints, limits ir.Limits, taken Taken, starts map[string]int) Residency {
	kernel := p.Kernel()
	r := &residency{entryCode: newEntryCode(kernel), Limits: limits, launched: launched, starts: starts, free: long(taken.Bytes)}
	r.Rewritten = map[*ir.Array]bool{}
	r.evaluate(p, footprints)
	residents := r.choose(p)
	r.findPeriod(residents)
	twins := map[*ir.Array]*ir.Array{}
	for _, a := range residents {
		kernel.Device = append(kernel.Device, a.onDevice)
		if taken.Streamed[a.onDevice.Host] {
			r.place(a, ir.FarForTiles)
		} else if r.place(a, r.whyFar(p, a)); a.hasTwin {
			twins[a.onDevice.Host] = a.onDevice
		}
	}
	moveToDevice(p, twins)
	for _, f := range p.Funcs {
		Confine(f, r.rangeOf)
	}
	if len(residents) > 0 {
		kernel.Body = slices.Concat(r.places, r.withMoves(kernel.Body, residents))
	}
	awaitBeforeAccesses(p)
	r.layOut = &ir.Unchecked{At: r.at, Body: r.block}
	return r.Residency
}

func long(n int) ir.Expr { return ir.Number(opgraph.I64, int64(n)) }

// declaredIn returns a program's arrays, in a fixed order.
func declaredIn(p *ir.Program) []*ir.Array {
	arrays := slices.Concat(p.Kernel().Arrays(), p.Globals)
	for _, f := range p.Funcs {
		if f != p.Kernel() {
			arrays = append(arrays, f.Locals...)
		}
	}
	return arrays
}

// evaluate gives the ranges of all arrays their values at the entry.
func (r *residency) evaluate(p *ir.Program, footprints footprint.Footprints) {
	r.Footprints = maps.Clone(footprints)
	for _, a := range declaredIn(p) {
		f, isKnown := footprints[a]
		if !isKnown {
			continue
		}
		reach := &f.Reach
		for _, e := range []*ir.Expr{&reach.Holds, &reach.IsBounded, &reach.Filled, &reach.Touched.First, &reach.Touched.End, &reach.Written.First, &reach.Written.End} {
			*e = r.let(*e)
		}
		f.Touched, f.MayPrecede = reach.Touched, false
		if ir.IsInt(reach.IsBounded, 0) {
			f.Touched = ir.Range{}
		} else if reach.IsDoubtful {
			f.Touched.First = r.let(ir.Select(reach.IsBounded, reach.Touched.First, long(-1<<32)))
		}
		if !reach.IsDoubtful {
			r.need(reach.Holds, "these arguments do not say which elements of %s exist", a.Name)
		}
		r.Footprints[a] = f
	}
}

func (r *residency) need(condition ir.Expr, format string, args ...any) {
	condition = r.let(ir.Convert(condition, opgraph.I64))
	if !ir.IsInt(condition, 1) && !slices.ContainsFunc(r.Needs, func(n ir.Need) bool { return n.Condition == condition }) {
		r.Needs = append(r.Needs, ir.Need{Condition: condition, Otherwise: fmt.Sprintf(format, args...)})
	}
}

// rangeOf returns the elements of an array that the host may touch even where the kernel does not, or the zero Range if it need not care.
func (r *residency) rangeOf(a *ir.Array) ir.Range {
	f, isKnown := r.Footprints[a]
	switch {
	case a.Host != nil || f.Reach.IsDoubtful:
		return ir.Range{}
	case !isKnown || a.Storage != ir.Parameter && !a.IsOpen():
		return a.Whole()
	}
	return f.Reach.Touched
}

// choose returns the arrays in the order in which they get room.
func (r *residency) choose(p *ir.Program) (residents []*resident) {
	for _, a := range declaredIn(p) {
		isCopy := func(other *ir.Array) bool { return other.Host == a }
		if !slices.ContainsFunc(r.launched, func(l Launched) bool { return slices.Contains(l.Arrays, a) }) || slices.ContainsFunc(p.Kernel().Device, isCopy) {
			continue
		}
		f, isKnown := r.Footprints[a]
		if !isKnown { // a pass has made it
			const likelyReuse = 8
			whole := ir.Range{First: long(0), End: r.let(a.Whole().End)}
			f.Read, f.Write = a.Init != nil || a.Lasts, !a.ReadOnly
			f.Reach = footprint.Reach{Holds: ir.Int(1), IsBounded: ir.Int(1), Touched: whole, Written: whole, Filled: ir.Int(0), Reuse: likelyReuse}
		}
		residents = append(residents, &resident{Footprint: f, onDevice: ir.DeviceCopy(a), hasTwin: f.Changes()})
	}
	heat := func(a *resident) float64 {
		const first = 1 << 60
		if len(a.onDevice.Layout().Levels) > 1 {
			return first
		}
		return a.Reach.Reuse / float64(a.onDevice.Scalar.Size())
	}
	slices.SortStableFunc(residents, func(a, b *resident) int { return cmp.Compare(heat(b), heat(a)) })
	return residents
}

func (r *residency) bytesOf(a *resident) ir.Expr {
	elements := ir.Select(a.Reach.Holds, ir.Apply(opgraph.Sub, a.Reach.Touched.End, a.Reach.Touched.First), long(0))
	if !a.Reach.IsDoubtful {
		elements = ir.Apply(opgraph.Sub, a.Reach.Touched.End, a.Reach.Touched.First)
	}
	return r.let(ir.Apply(opgraph.Mul, elements, long(a.onDevice.Scalar.Size())))
}

// findPeriod lets the arrays start in their own banks only if all then fit, since a stall costs far less than a way to main memory.
func (r *residency) findPeriod(residents []*resident) {
	span := r.Scratchpad.Banks * r.Scratchpad.WordBytes
	needed := ir.Apply(opgraph.Add, r.free, long(span*len(residents)))
	for _, a := range residents {
		needed = ir.Apply(opgraph.Add, needed, r.bytesOf(a))
	}
	r.period = r.let(ir.Select(ir.Apply(opgraph.Sle, needed, long(r.Scratchpad.Bytes)), long(span), long(r.Scratchpad.WordBytes)))
}

// whyFar returns the reason for which an array must be far whatever its range, or 0.
func (r *residency) whyFar(p *ir.Program, a *resident) ir.Far {
	own := a.onDevice.Host
	for _, f := range p.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			if a.hasTwin && slices.ContainsFunc(call.Args, func(arg ir.Arg) bool { return arg.Array == own }) {
				return ir.FarForCall
			}
		}
	}
	if !a.Changes() || !own.IsOpen() || ir.IsInt(a.Reach.Filled, 1) {
		return 0
	}
	if r.Footprints.MayInterleave(own) {
		return ir.FarForDoubt
	}
	r.Rewritten[own] = true
	return 0
}

// hasAccess reports whether some graph accesses an array in some way.
func (r *residency) hasAccess(a *ir.Array, test func(*opgraph.Node) bool) bool {
	for _, l := range r.launched {
		for _, b := range l.Blocks {
			if slices.ContainsFunc(b.Graph.Nodes, func(n opgraph.Node) bool { return n.Array == a.Name && test(&n) }) {
				return true
			}
		}
	}
	return false
}

// place decides where an array lies, and makes its moves.
func (r *residency) place(a *resident, far ir.Far) {
	own, reach := a.onDevice.Host, a.Reach
	size, word := long(own.Scalar.Size()), max(own.Scalar.Size(), r.Scratchpad.WordBytes)
	// The array's words stay whole, so that packed accesses and the DMA engine's beats are aligned.
	start := ir.Apply(opgraph.And, ir.Apply(opgraph.Add, r.free, long(word-1)), long(-word))
	wanted := ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, reach.Touched.First, size), long(r.starts[own.Name]&-word))
	start = r.let(ir.Apply(opgraph.Add, start, ir.Apply(opgraph.And, ir.Apply(opgraph.Sub, wanted, start), ir.Apply(opgraph.Sub, r.period, long(1)))))
	after := r.let(ir.Apply(opgraph.Add, start, r.bytesOf(a)))
	address := ir.Select(ir.Apply(opgraph.Sle, after, long(r.Scratchpad.Bytes)), start, long(int(ir.FarForRoom)))
	placed := reach.Touched
	if reach.IsDoubtful {
		address = ir.Select(reach.Holds, address, long(int(ir.FarForDoubt)))
		placed.First = r.let(ir.Select(reach.IsBounded, placed.First, long(-footprint.Farthest)))
		placed.End = r.let(ir.Select(reach.IsBounded, placed.End, long(footprint.Farthest)))
	}
	if far != 0 {
		address = long(int(far))
	}
	address = r.let(address)
	isNear := r.let(ir.Apply(opgraph.Sle, long(0), address))
	r.free = r.let(ir.Select(isNear, after, r.free))
	r.places = append(r.places, &ir.Place{At: r.at, Array: a.onDevice, Range: placed, Address: address})
	r.needReach(own, placed, isNear)

	move := func(moved ir.Range, isNeeded ir.Expr, out bool) *ir.Move {
		length := r.let(ir.Select(isNeeded, ir.Apply(opgraph.Sub, moved.End, moved.First), long(0)))
		if ir.IsInt(length, 0) {
			return nil
		}
		at := address
		if !ir.Equal(moved.First, reach.Touched.First) {
			at = r.let(ir.Apply(opgraph.Add, address, ir.Apply(opgraph.Mul, ir.Apply(opgraph.Sub, moved.First, reach.Touched.First), size)))
		}
		return &ir.Move{At: r.at, Array: own, First: moved.First, Length: length, Rows: long(1), Stride: long(0), Address: at, Pitch: long(0), Out: out}
	}
	isResult := a.Changes() && outlivesCall(own)
	if a.NeedsOld() || isResult {
		a.in = move(reach.Touched, ir.Select(reach.Filled, ir.Int(0), isNear), false)
	}
	if isResult {
		a.out = move(reach.Written, isNear, true)
	}
}

// needReach leaves to the host the calls in which an entry of the array table could not describe an array.
func (r *residency) needReach(a *ir.Array, placed ir.Range, isNear ir.Expr) {
	levels, isEmpty := a.Layout().Levels, ir.Apply(opgraph.Sle, placed.End, placed.First)
	startsInside := ir.Apply(opgraph.Or, ir.Apply(opgraph.Sle, long(0), placed.First), isEmpty)
	const advice = "give it an array of its own, or a larger scratchpad"
	if len(levels) > 1 {
		r.need(startsInside, "%s lies in an array of structs that the kernel enters before its pointer", a.Name)
		r.need(isNear, "%s is not in the scratchpad, and its elements are not evenly spaced in main memory; %s", a.Name, advice)
	} else if levels[0].Stride != a.Scalar.Size() && r.hasAccess(a, func(n *opgraph.Node) bool { return n.Op.IsPackedAccess() }) {
		r.need(isNear, "%s is not in the scratchpad, and its elements share words only there; %s", a.Name, advice)
	}
	isSteered := r.Scratchpad.SteersStores && r.hasAccess(a, func(n *opgraph.Node) bool { _, is := n.Predicate(); return is && n.Op.Stores() })
	if isSteered { // such a store goes to element -1
		r.need(startsInside, "the kernel may reach before the start of %s, and the machine's stores take no predicate; declare its length", a.Name)
	}
	if r.HasShortWords {
		const reach = 1<<opgraph.ShortBits - 1
		span := ir.Apply(opgraph.Sub, placed.End, ir.Apply(opgraph.Smin, placed.First, long(0)))
		r.need(ir.Apply(opgraph.Sle, span, long(reach)), "%s may have more elements than 16-bit addresses reach; declare its length, or pass it in parts", a.Name)
	}
}

// withMoves returns a body that has each array's move in a step before its first use, and its move out right after its last,
// so that both overlap the work on other arrays. A step is a statement of the body that launches.
func (r *residency) withMoves(body ir.Block, residents []*resident) (moved ir.Block) {
	end := &ir.Label{Name: "kernel"}
	if body = ir.ReturningTo(body, end); ir.JumpsTo(body, end) {
		body = ir.Block{&ir.Scope{At: r.at, Label: end, Body: body}}
	}
	usedBy, steps := make([][]*ir.Array, len(body)), []int{}
	for i, s := range body {
		usedBy[i] = r.arraysOf(s)
		if ir.Has[*ir.Launch](ir.Block{s}) || ir.Has[*ir.Call](ir.Block{s}) {
			steps = append(steps, i)
		}
	}
	before, ahead, after := map[int]ir.Block{}, map[int]ir.Block{}, map[int]ir.Block{}
	isAwaited := map[int]bool{}
	for _, a := range residents {
		first, last := len(body), 0
		for i, arrays := range usedBy {
			if slices.Contains(arrays, a.onDevice) || slices.Contains(arrays, nil) || slices.Contains(arrays, a.onDevice.Host) {
				first, last = min(first, i), i
			}
		}
		earlier, _ := slices.BinarySearch(steps, first)
		if a.in != nil && earlier == 0 {
			before[0] = append(before[0], a.in)
		} else if a.in != nil {
			ahead[steps[earlier-1]] = append(ahead[steps[earlier-1]], a.in)
		}
		if isAwaited[first] = isAwaited[first] || a.in != nil; a.out != nil {
			after[last] = append(after[last], a.out)
		}
	}
	for i, s := range body {
		if moved = append(moved, before[i]...); isAwaited[i] {
			moved = append(moved, &ir.Await{At: r.at, ByArray: true})
		}
		moved = slices.Concat(moved, ahead[i], ir.Block{s}, after[i])
	}
	return append(moved, &ir.Await{At: r.at})
}

// arraysOf returns the device's copies that a statement names, and the arrays of its launches. nil stands for any, which a call may reach.
func (r *residency) arraysOf(s ir.Stmt) []*ir.Array {
	arrays := slices.DeleteFunc(ir.Block{s}.Arrays(), func(a *ir.Array) bool { return a.Host == nil })
	for launch := range ir.Find[*ir.Launch](ir.Block{s}) {
		arrays = append(arrays, r.launched[launch.Loop].Arrays...)
	}
	if ir.Has[*ir.Call](ir.Block{s}) {
		arrays = append(arrays, nil)
	}
	return arrays
}
