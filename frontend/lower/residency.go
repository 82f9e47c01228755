// This file gives a scratchpad to the arrays that the graphs touch. The kernel's entry decides, from the ranges of that call:
// an array that still fits is moved in whole, and the array reaches any other in main memory.

package lower

import (
	"math"
	"slices"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// residency is the code at the kernel's entry and at its end.
type residency struct {
	at           ir.At
	room         ir.Scratchpad
	free         ir.Expr // the first byte that no array has
	starts       map[string]int
	period       ir.Expr // modulo which the arrays keep their starts
	layOut       ir.Block
	in, out      ir.Block
	hostNeedsOne bool
}

// PlaceArrays is [AddTransfers] for a machine with a scratchpad, whose first bytes may be taken already.
// starts gives, by name, the byte within the banks' span at which an array's element 0 should lie.
func PlaceArrays(p *ir.Program, arrays []*ir.Array, footprints footprint.Footprints, room ir.Scratchpad, taken int, starts map[string]int) {
	kernel, copies := p.Kernel(), map[*ir.Array]*ir.Array{}
	r := &residency{at: ir.At{Pos: kernel.Pos}, room: room, free: long(taken), starts: starts}
	r.findPeriod(arrays, footprints)
	for _, f := range p.Funcs {
		declared := f.Locals
		if f == kernel {
			declared = slices.Concat(f.Arrays(), p.Globals)
		}
		for _, a := range declared {
			if !slices.Contains(arrays, a) {
				continue
			}
			use, isKnown := footprints[a]
			onDevice := ir.DeviceCopy(a)
			kernel.Device = append(kernel.Device, onDevice)
			if r.add(onDevice, use, isKnown); use.Changes() || !isKnown { // otherwise the host reads its own
				copies[a] = onDevice
			}
		}
	}
	moveToDevice(p, copies)
	for _, f := range p.Funcs {
		r.hostNeedsOne = r.hostNeedsOne || slices.ContainsFunc(f.Body.Arrays(), func(a *ir.Array) bool { return a.Host != nil })
	}
	if len(kernel.Device) > 0 {
		kernel.Body = withEpilogue(kernel.Body, append(r.out, &ir.Await{At: r.at}))
		kernel.Body = slices.Concat(ir.Block{&ir.Unchecked{At: r.at, Body: r.layOut}}, r.in, ir.Block{&ir.Await{At: r.at, ByArray: !r.hostNeedsOne}}, kernel.Body)
	}
}

func long(n int) ir.Expr { return ir.Number(opgraph.I64, int64(n)) }

// let evaluates e once, at the entry.
func (r *residency) let(name string, e ir.Expr) ir.Expr {
	if _, isConstant := e.(*ir.Const); isConstant {
		return e
	}
	v := ir.NewVar(name, e.Type())
	r.layOut = append(r.layOut, &ir.Assign{At: r.at, Var: v, Value: e})
	return v
}

// cut returns the ends of a range within an array's declared elements or, if it is open, within the most that any has.
func (r *residency) cut(a *ir.Array, within ir.Range) (first, end ir.Expr) {
	most := long(math.MaxInt32)
	if !a.IsOpen() {
		most = a.Whole().End
	}
	if within.First == nil {
		return long(0), most
	}
	first, end = r.let("first", within.First), r.let("end", within.End)
	passesEnd := ir.Apply(opgraph.Slt, long(math.MaxInt32), end)
	isWhole := r.let("whole", ir.Apply(opgraph.Or, ir.Apply(opgraph.Slt, first, long(math.MinInt32)), ir.Apply(opgraph.And, passesEnd, ir.Apply(opgraph.Slt, first, end))))
	first = r.let("first", ir.Select(isWhole, long(0), ir.Apply(opgraph.Smin, ir.Apply(opgraph.Smax, first, long(0)), most)))
	return first, r.let("end", ir.Select(isWhole, most, ir.Apply(opgraph.Smin, ir.Apply(opgraph.Smax, end, first), most)))
}

// findPeriod lets the arrays start in their own banks only if all then fit, since a stall costs far less than a way to main memory.
func (r *residency) findPeriod(arrays []*ir.Array, footprints footprint.Footprints) {
	span, needed := r.room.Banks*r.room.WordBytes, r.free
	for i, a := range arrays {
		if slices.Index(arrays, a) == i {
			first, end := r.cut(a, footprints[a].Touched)
			bytes := ir.Apply(opgraph.Mul, ir.Apply(opgraph.Sub, end, first), long(a.Scalar.Size()))
			needed = r.let("needed", ir.Apply(opgraph.Add, needed, ir.Apply(opgraph.Add, bytes, long(span))))
		}
	}
	r.period = r.let("period", ir.Select(ir.Apply(opgraph.Sle, needed, long(r.room.Bytes)), long(span), long(r.room.WordBytes)))
}

func (r *residency) add(onDevice *ir.Array, use footprint.Footprint, isKnown bool) {
	a := onDevice.Host
	size, word := long(a.Scalar.Size()), max(a.Scalar.Size(), r.room.WordBytes)
	first, end := r.cut(a, use.Touched)
	// The array's words stay whole, so that packed accesses and the DMA engine's beats are aligned.
	start := r.let("start", ir.Apply(opgraph.And, ir.Apply(opgraph.Add, r.free, long(word-1)), long(-word)))
	wanted, mask := ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, first, size), long(r.starts[a.Name]&-word)), ir.Apply(opgraph.Sub, r.period, long(1))
	start = r.let("start", ir.Apply(opgraph.Add, start, ir.Apply(opgraph.And, ir.Apply(opgraph.Sub, wanted, start), mask)))
	after := r.let("after", ir.Apply(opgraph.Add, start, ir.Apply(opgraph.Mul, ir.Apply(opgraph.Sub, end, first), size)))
	fits := r.let("fits", ir.Apply(opgraph.Sle, after, long(r.room.Bytes)))
	address := r.let("address", ir.Select(fits, start, long(-1)))
	r.free = r.let("free", ir.Select(fits, after, r.free))
	r.in = append(r.in, &ir.Place{At: r.at, Array: onDevice, Range: ir.Range{First: first, End: end}, Address: address})

	move := func(b ir.Block, needed, from, to ir.Expr, out bool) ir.Block {
		length := r.let("length", ir.Select(needed, ir.Apply(opgraph.Sub, to, from), long(0)))
		if ir.IsInt(length, 0) {
			return b
		}
		at := r.let("address", ir.Apply(opgraph.Add, address, ir.Apply(opgraph.Mul, ir.Apply(opgraph.Sub, from, first), size)))
		return append(b, &ir.Move{At: r.at, Array: a, First: from, Length: length, Rows: long(1), Stride: long(0), Address: at, Pitch: long(0), Out: out})
	}
	isResult := use.Changes() && a.Storage != ir.Local
	if !isKnown && a.Init != nil {
		r.in = move(r.in, fits, first, end, false)
	} else if use.NeedsOld() || isResult {
		r.in = move(r.in, ir.Select(use.Filled, ir.Int(0), fits), first, end, false)
	}
	if isResult {
		from, to := r.cut(a, use.Written)
		r.out = move(r.out, fits, r.let("first", ir.Apply(opgraph.Smax, from, first)), r.let("end", ir.Apply(opgraph.Smin, to, end)), true)
	}
}
