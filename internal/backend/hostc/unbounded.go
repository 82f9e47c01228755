// This file is a driver's part for a machine without a scratchpad, whose memory the host fills and empties word by word.
//
// The host program cuts each transfer to its object, and a driver knows no objects. So it takes the ranges that are known to exist from
// the kernel as written, and runs that instead if it has none for some array, or if the arrays do not fit.

package hostc

import (
	_ "embed"
	"math"
	"math/bits"
	"slices"

	"cgramap/arch"
	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/lower"
	"cgramap/frontend/passes"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

//go:embed unbounded.c.txt
var unboundedRuntime string

// DefaultMemoryBase is where a driver looks for the memory of a machine without a scratchpad.
const DefaultMemoryBase = 0x2000_0000

const (
	unboundedAccessColumns = 6
	defaultMemoryWords     = 1 << 20
	memoryWords            = cprint.Text("(long long)(CGRA_MEMORY_WORDS)")
)

type unbounded struct{ *ring }

func (m unbounded) runtime() (string, any) {
	return unboundedRuntime, map[string]any{
		"Arrays": max(len(m.copies), 1), "Base": DefaultMemoryBase, "Words": defaultMemoryWords,
		"WordBytes": max(m.Machine.Bits/8, arch.RegisterBytes), "LaneShiftAt": arch.LaneShiftAt,
	}
}

func (m unbounded) accessRow(p arch.ArrayPatch, array, firstBit int) []uint32 {
	place := func(kind arch.FieldKind) int {
		return int(m.placeOf(m.Machine.AppendField(nil, arch.Field{Kind: kind, Slot: p.Slot}, 0)[0]))
	}
	mask, scratch := 0, 0
	if p.Packed {
		mask = m.copies[array].Scalar.Lanes() - 1
	}
	if p.Scratch {
		scratch = 1
	}
	return row(place(arch.FieldBase), place(arch.FieldLength), array, firstBit/opgraph.ShortBits, mask, scratch)
}

// shapeOf returns the parts into which an array is split, and the binary logarithm of its elements in a word.
func (m unbounded) shapeOf(a *ir.Array) (parts, shift int) {
	parts = 1
	for _, p := range m.patches() {
		switch name, _, isHalf := opgraph.HalfOfArray(p.Name); {
		case name != a.Name:
		case isHalf:
			parts = a.Scalar.Bits() / opgraph.ShortBits
		case p.SharesWords:
			shift = bits.TrailingZeros(uint(a.Scalar.Lanes()))
		}
	}
	return parts, shift
}

// copier lays out the device's memory at the entry of a call.
type copier struct {
	unbounded
	builder
	footprints footprint.Footprints
	ranges     map[*ir.Array]ir.Range
	holds      ir.Expr
	warn       func(format string, args ...any)
}

func (unbounded) lower(*ir.Program, map[*ir.Array]*ir.Array) error { return nil }

// prepare replaces the transfers of a host program by loops over the elements.
func (m unbounded) prepare(d *driver, written *ir.Program) error {
	p, kernel := d.program, d.program.Kernel()
	if err := refuseCopiesInCalls(p); err != nil || len(m.copies) == 0 && !ir.Has[*ir.Unchecked](kernel.Body) {
		return err
	}
	written = inTermsOf(p, written)
	var aliases []ir.Alias
	for guard := range ir.Find[*ir.Guard](kernel.Body) {
		aliases = guard.Aliases
	}
	merged := written.Clone()
	if len(aliases) > 0 {
		passes.Merge(merged, aliases)
	}
	c := &copier{unbounded: m, footprints: passes.Footprints(merged, merged.Entry, aliases...), ranges: map[*ir.Array]ir.Range{}, holds: ir.Int(1), warn: d.warn}
	places := c.layOut()
	hoisted := kernel.Body[:0]
	if _, isHoisted := kernel.Body[0].(*ir.Unchecked); isHoisted && slices.ContainsFunc(kernel.Body, isRanged) { // the transfers' ranges stay as they are
		hoisted, kernel.Body = kernel.Body[:1], kernel.Body[1:]
	}
	for _, f := range p.Funcs {
		lower.Confine(f, c.rangeOf)
	}
	kernel.Body = kernel.Body.Rewrite(c.transfer)
	if spans := c.rewrittenSpans(kernel); len(spans) > 0 || !ir.IsInt(c.holds, 1) {
		needs := []ir.Need{{Condition: c.holds, Otherwise: "the driver cannot give every array its place in the machine's memory"}}
		c.Block = append(c.Block, &ir.Guard{Spans: spans, Needs: needs, Body: passes.AsWritten(p, kernel, written)})
	}
	kernel.Body = slices.Concat(hoisted, c.Block, places, kernel.Body)
	return nil
}

func isRanged(s ir.Stmt) bool {
	switch s.(type) {
	case *ir.Guard, *ir.Transfer:
		return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { _, isVar := (*e).(*ir.Var); return isVar })
	}
	return false
}

// rangeOf returns the elements of a host's array that are known to exist, among which are all that the kernel touches.
func (c *copier) rangeOf(a *ir.Array) ir.Range {
	if a.Host != nil {
		return ir.Range{}
	}
	f, isKnown := c.footprints[a]
	if !a.IsOpen() && (!isKnown || a.Storage != ir.Parameter) {
		return a.Whole()
	}
	if _, isDone := c.ranges[a]; !isDone {
		name := rootOf(a)
		if !isKnown {
			f.Reach = footprint.Reach{Holds: ir.Int(1), Touched: ir.Range{First: i64(0), End: i64(0)}}
		} else if f.Reach.IsDoubtful {
			c.warn("the driver cannot tell which elements of %s exist, and a call that may reach one in doubt runs on the host, not on the array; give it a length, as in %[1]s[256], and map it again", name)
		}
		c.need(f.Reach.Holds)
		c.ranges[a] = ir.Range{First: c.let(name+"_first", f.Reach.Touched.First), End: c.let(name+"_end", f.Reach.Touched.End)}
	}
	return c.ranges[a]
}

// rewrittenSpans returns those that must be apart although a pointer is restrict, since a transfer writes back the elements between the kernel's own.
func (c *copier) rewrittenSpans(kernel *ir.Func) (spans []ir.Span) {
	for _, a := range kernel.Arrays() {
		if f := c.footprints[a]; f.Changes() && a.Storage == ir.Parameter {
			spans = append(spans, ir.Span{Array: a, Writes: true, Rewrites: a.IsOpen() && c.numberOf(a.Name) >= 0 && !ir.IsInt(f.Reach.Filled, 1)})
		}
	}
	all := slices.Clone(spans)
	spans = slices.DeleteFunc(spans, func(s ir.Span) bool {
		return !slices.ContainsFunc(all, func(other ir.Span) bool { return s.Conflicts(other) && !ir.MayAlias(s.Array, other.Array) })
	})
	for i := range spans {
		spans[i].Range = c.rangeOf(spans[i].Array)
	}
	return spans
}

func (c *copier) need(condition ir.Expr) { c.holds = ir.Apply(opgraph.And, c.holds, condition) }

// layOut returns the calls that give each copy the words from its element 0 to the last that the kernel touches.
func (c *copier) layOut() ir.Block {
	var calls builder
	free := i64(0)
	for i, a := range c.copies {
		r := c.rangeOf(a.Host)
		length := c.let("length", ir.Select(ir.Apply(opgraph.Slt, r.First, r.End), r.End, i64(0)))
		c.need(ir.Apply(opgraph.Or, ir.Apply(opgraph.Sle, i64(0), r.First), ir.Apply(opgraph.Sle, r.End, r.First)))
		if c.Machine.HasShortWords() {
			c.need(ir.Apply(opgraph.Slt, length, i64(1<<opgraph.ShortBits)))
		}
		parts, shift := c.shapeOf(a)
		calls.call(c.prefix+"place", append(asInts(ir.Int(i), free, length), ir.Int(parts), ir.Int(shift))...)
		free = c.let("free", add(free, ir.Apply(opgraph.Mul, add(ir.Apply(opgraph.Ashr, length, ir.Int(shift)), i64(1)), i64(int64(parts)))))
	}
	if len(c.copies) > 0 {
		c.need(ir.Apply(opgraph.Sle, free, memoryWords))
	}
	return calls.Block
}

// transfer returns the loop for a transfer, and any other statement as it is.
func (c *copier) transfer(s ir.Stmt) ir.Block {
	t, isTransfer := s.(*ir.Transfer)
	if !isTransfer {
		return ir.Block{s}
	}
	r := c.rangeOf(t.Array.Host)
	if t.First != nil {
		isEmpty := ir.Apply(opgraph.And, ir.Apply(opgraph.Sle, i64(math.MinInt32), t.First), ir.Apply(opgraph.Sle, t.End, t.First))
		isKnown := ir.Apply(opgraph.Or, isEmpty, ir.Apply(opgraph.And, fitsInt(t.First), fitsInt(t.End)))
		cut := func(end ir.Expr) ir.Expr { return ir.Apply(opgraph.Smin, ir.Apply(opgraph.Smax, end, r.First), r.End) }
		r = ir.Range{First: ir.Select(isKnown, cut(t.First), r.First), End: ir.Select(isKnown, cut(t.End), r.End)}
	}
	var b builder
	i := ir.NewVar("i", opgraph.I32)
	at := func(a *ir.Array) ir.Access { return ir.Access{Array: a, Index: []ir.Expr{i}[:min(len(a.Dims), 1)]} }
	from, to := t.Array.Host, t.Array
	if t.Out {
		from, to = to, from
	}
	body := ir.Block{&ir.Store{Access: at(to), Value: &ir.Load{Access: at(from)}}}
	start, loop := (&ir.For{Counter: i, Start: ir.Convert(r.First, opgraph.I32), Limit: b.let("end", ir.Convert(r.End, opgraph.I32)), Step: 1, Body: body}).Expand()
	return append(b.Block, start, loop)
}

func refuseCopiesInCalls(p *ir.Program) error {
	for _, f := range p.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			if i := slices.IndexFunc(call.Args, func(arg ir.Arg) bool { return arg.Array != nil && arg.Array.Host != nil }); i >= 0 {
				return diag.Errorf(call.Pos, "%s lies in the array's memory, and %s, which was not inlined, would need a pointer to it", call.Args[i].Array.Name, call.Callee).
					WithHint("map the kernel onto a machine with a scratchpad, or call %s before or after the kernel", call.Callee)
			}
		}
	}
	return nil
}

// inTermsOf returns a copy of the kernel as written that has a host program's own parameters, results and variables in memory.
// Reading a saved program gives each of the two its own.
func inTermsOf(host, written *ir.Program) *ir.Program {
	written = written.Clone()
	ours, theirs := host.Kernel(), written.Kernel()
	arrays, vars := map[*ir.Array]*ir.Array{}, map[*ir.Var]*ir.Var{}
	for i, param := range theirs.Params[:min(len(theirs.Params), len(ours.Params))] {
		arrays[param.Array], vars[param.Var] = ours.Params[i].Array, ours.Params[i].Var
	}
	for i, v := range theirs.Results[:min(len(theirs.Results), len(ours.Results))] {
		vars[v] = ours.Results[i]
	}
	rename := func(e ir.Expr) ir.Expr {
		if v, isVar := e.(*ir.Var); isVar && vars[v] != nil {
			return vars[v]
		}
		return e
	}
	known := slices.Concat(host.Globals, ours.Locals)
	for _, list := range [][]*ir.Array{written.Globals, theirs.Locals} {
		for i, a := range list {
			if j := slices.IndexFunc(known, func(other *ir.Array) bool {
				return other.Name == a.Name && other.Storage == a.Storage && other.Elem == a.Elem
			}); j >= 0 {
				list[i] = known[j]
			} else {
				list[i] = new(*a)
				list[i].Dims = slices.Clone(a.Dims)
				for dim := 0; dim < len(a.Dims) && !a.IsOpen(); dim++ {
					list[i].Dims[dim].Len = ir.Map(a.Dims[dim].Len, rename)
				}
			}
			arrays[a] = list[i]
		}
	}
	theirs.Params, theirs.Results = ours.Params, ours.Results
	for _, f := range written.Funcs {
		ir.ReplaceArrays(f.Body, arrays)
		f.Body.MapExprs(rename)
		for s := range f.Body.All() {
			for _, target := range ir.Targets(s) {
				*target = rename(*target).(*ir.Var)
			}
		}
	}
	return written
}
