// This file copies the few leaves that a driver cannot use in place. Pointers in memory become the words of [ir.Address], on which the
// kernel computes. And the array gets its own copy of a field whose elements the target may space otherwise than its words do.
// A call starts by filling the copies, and ends by writing back the elements that it has changed.

package hostc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

const copiedItems = cprint.Text("CGRA_COPIED_ITEMS")

// copied is a leaf of the firmware's, and the driver's copy of it.
type copied struct {
	real, copy *ir.Array
	end        ir.Expr // of the elements that the kernel may touch, from the first; an i64
	analysis.Use
}

// planCopies chooses them for a host program that still has its device's arrays.
func (d *driver) planCopies(written *ir.Program) (copies []copied, _ error) {
	kernel, uses := d.program.Kernel(), analysis.UsesOf(d.program)
	var footprints footprint.Footprints
	for _, a := range slices.Concat(kernel.Arrays(), d.program.Globals) {
		c := copied{real: a, Use: uses[a]}
		c.Read = c.Read || d.onArray[a]
		for transfer := range ir.Find[*ir.Transfer](kernel.Body) {
			c.Write = c.Write || transfer.Out && transfer.Array.Host == a
		}
		if written != nil && d.onArray[a] && !ir.Has[*ir.Transfer](kernel.Body) { // a far array is written without any statement that says so
			c.Write = c.Write || changes(written, a)
		}
		lasts := a.Lasts || a.Storage != ir.Local && a.Storage != ir.Parameter && d.inputOf(a.Name) == nil && c.NeedsOld() && c.Changes()
		if a.Pointer && lasts && d.mayPointToParameters() {
			return nil, diag.Errorf(kernel.Pos, "%s may keep a pointer from one call to the next, and a driver knows only the objects of its own call", a.Name).
				WithHint("keep an index instead, or put it in a struct that the caller passes, and map the kernel again")
		}
		if _, isPlaced := d.places[a]; !isPlaced || c.Use == (analysis.Use{}) || !a.Pointer && (!d.onArray[a] || !d.hasOtherStrides(a) || isAliased(kernel, a)) {
			continue
		}
		if in := d.inputOf(a.Name); in != nil && in.Bounds == "" {
			c.end = i64(1)
		} else if size, isConstant := sizeOf(a); isConstant {
			c.end = i64(size)
		} else if written != nil {
			if footprints == nil {
				footprints = passes.Footprints(written, written.Entry).SafeAtEntry(written.Kernel())
			}
			c.end = d.touchedEnd(a, footprints)
		}
		switch {
		case c.end != nil:
			c.copy = d.newCopy(c, "copy")
			copies = append(copies, c)
		case a.Pointer:
			return nil, diag.Errorf(kernel.Pos, "the driver cannot tell how many of the pointers %s the kernel uses", a.Name).
				WithHint("give %s a constant length, as in %[1]s[16], and map the kernel again", rootOf(a))
		}
	}
	return copies, nil
}

// changes reports whether the kernel as written may change the array of a's name.
func changes(written *ir.Program, a *ir.Array) bool {
	for other, use := range analysis.UsesOf(written) {
		if other.Name == a.Name && other.Storage == a.Storage && use.Changes() {
			return true
		}
	}
	return false
}

func isAliased(kernel *ir.Func, a *ir.Array) bool {
	for guard := range ir.Find[*ir.Guard](kernel.Body) {
		if slices.ContainsFunc(guard.Aliases, func(alias ir.Alias) bool { return alias.Target == a }) {
			return true
		}
	}
	return false
}

func sizeOf(a *ir.Array) (elements int64, isConstant bool) {
	if a.IsOpen() {
		return 0, false
	}
	return ir.IntValue(a.Stride(-1))
}

// touchedEnd returns the end of a leaf's footprint in the kernel as written, over the host program's variables and arrays.
// That is nil if no call would know it, and negative in a call that does not.
func (d *driver) touchedEnd(a *ir.Array, footprints footprint.Footprints) ir.Expr {
	var touched ir.Range
	for leaf, f := range footprints {
		if leaf.Name == a.Name && leaf.Storage == a.Storage {
			touched = f.Touched
		}
	}
	if touched.First == nil {
		return nil
	}
	kernel, isKnown := d.program.Kernel(), true
	end := ir.Select(ir.Apply(opgraph.Slt, touched.First, ir.Apply(opgraph.Smin, touched.End, i64(0))), i64(-1), ir.Apply(opgraph.Smax, touched.End, i64(0)))
	end = ir.Map(end, func(e ir.Expr) ir.Expr {
		switch e := e.(type) {
		case *ir.Var:
			if i := slices.IndexFunc(kernel.Params, func(p ir.Param) bool { return p.Var != nil && p.Name() == e.Name }); i >= 0 {
				return kernel.Params[i].Var
			}
			isKnown = false
		case *ir.Load:
			if leaf := d.leafIn(e.Array.Name); leaf != nil && !leaf.Pointer {
				return &ir.Load{Access: ir.Access{Array: leaf, Index: e.Index}}
			}
			isKnown = false
		case *ir.Origin:
			isKnown = false
		}
		return e
	})
	if !isKnown {
		return nil
	}
	return end
}

// newCopy returns static memory that is laid out as the leaf was mapped.
func (d *driver) newCopy(c copied, purpose string) *ir.Array {
	a, root := new(*c.real), rootOf(c.real)
	a.Name, a.Storage, a.ReadOnly = root+" "+purpose+strings.TrimPrefix(a.Name, root), ir.Static, false
	if !a.Pointer || d.inputOf(c.real.Name) != nil {
		a.Init = nil
	}
	if _, isConstant := sizeOf(a); !isConstant {
		a.Dims = slices.Clone(a.Dims)
		a.Dims[0].Len = copiedItems
		row, _ := ir.IntValue(a.Stride(0))
		if end, isConstant := ir.IntValue(c.end); isConstant && end >= 0 && row > 0 {
			a.Dims[0].Len = cprint.Text(fmt.Sprint((end + row - 1) / row))
		}
	}
	d.program.Globals = append(d.program.Globals, a)
	return a
}

// transfers returns the statements that fill a copy, and those that write it back.
func (d *driver) transfers(c copied) (in, out ir.Block) {
	var b builder
	end, found := c.end, c.copy
	if c.real.Storage == ir.Parameter {
		end = b.let("end", ir.Select(ir.Truth(d.startOf(c.real)), c.end, i64(0)))
	}
	if len(c.copy.Dims) > 0 && c.copy.Dims[0].Len == ir.Expr(copiedItems) {
		room := ir.Apply(opgraph.Mul, copiedItems, ir.Convert(c.copy.Stride(0), opgraph.I64))
		b.trapIf(ir.Apply(opgraph.Ult, room, end), "%s needs more than %s", c.real.Name, copiedItems)
	}
	if c.Changes() {
		found = d.newCopy(c, "found")
	}
	each := func(body func(b *builder, at func(*ir.Array) ir.Access)) ir.Block {
		var inner builder
		i := ir.NewVar("i", opgraph.I32)
		body(&inner, func(a *ir.Array) ir.Access { return ir.Access{Array: a, Index: []ir.Expr{i}[:min(len(a.Dims), 1)]} })
		start, loop := (&ir.For{Counter: i, Start: ir.Int(0), Limit: ir.Convert(end, opgraph.I32), Step: 1, Body: inner.Block}).Expand()
		return ir.Block{start, loop}
	}
	input := d.inputOf(c.real.Name)
	in = append(b.Block, each(func(b *builder, at func(*ir.Array) ir.Access) {
		var value ir.Expr = &ir.Load{Access: at(c.real)}
		switch {
		case input != nil:
			value = d.wordOf(b, *input, value)
		case c.real.Pointer && c.NeedsOld(): // it still holds what the driver last left
			value = &ir.Load{Access: at(c.copy)}
		case c.real.Pointer:
			value = ir.Number(opgraph.U64, -1) // no Address
		}
		b.Block = append(b.Block, &ir.Store{Access: at(c.copy), Value: value})
		if found != c.copy {
			b.Block = append(b.Block, &ir.Store{Access: at(found), Value: &ir.Load{Access: at(c.copy)}})
		}
	})...)
	if !c.Changes() {
		return in, nil
	}
	return in, each(func(b *builder, at func(*ir.Array) ir.Access) {
		var store builder
		var value ir.Expr = &ir.Load{Access: at(c.copy)}
		bits := opgraph.IntType(value.Type().Bits(), false)
		isChanged := ir.Apply(opgraph.Ne, ir.Bitcast(value, bits), ir.Bitcast(&ir.Load{Access: at(found)}, bits))
		if c.real.Pointer {
			value = d.pointerOf(&store, value, c.real.Name)
		}
		b.Block = append(b.Block, &ir.If{Cond: isChanged, Then: append(store.Block, &ir.Store{Access: at(c.real), Value: value})})
	})
}

// useCopies makes a lowered kernel work on its copies, and return C's pointers.
func (d *driver) useCopies(copies []copied) {
	kernel, words, reals := d.program.Kernel(), map[*ir.Array]*ir.Array{}, map[*ir.Array]*ir.Array{}
	var first, last builder
	for _, c := range copies {
		in, out := d.transfers(c)
		first.Block, last.Block, reals[c.copy] = slices.Concat(first.Block, d.checkApart(c), in), append(last.Block, out...), c.real
		if c.real.Pointer {
			words[c.real] = c.copy
		}
	}
	for _, f := range d.program.Funcs {
		ir.ReplaceArrays(f.Body, words)
		f.Body.MapExprs(func(e ir.Expr) ir.Expr {
			if origin, ok := e.(*ir.Origin); ok {
				return &ir.Origin{Array: cmp.Or(reals[origin.Array], origin.Array)}
			}
			return e
		})
	}
	for _, v := range kernel.Results {
		if v.Pointer {
			pointer := d.pointerOf(&last, v, "the result")
			last.Block = append(last.Block, &ir.Assign{Var: v, Value: pointer})
		}
	}
	if len(last.Block) > 0 {
		end := &ir.Label{Name: "kernel"}
		kernel.Body = ir.Block{&ir.Scope{Label: end, Body: ir.ReturningTo(kernel.Body, end)}}
	}
	kernel.Body = slices.Concat(first.Block, kernel.Body, last.Block)
}
