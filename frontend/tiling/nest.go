// This file tiles one nest: it builds the model, decides which accesses get buffers, chooses a tiling and writes it under its guard.

package tiling

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
)

// nestTiler is a model with what the search for its tiling needs again and again.
type nestTiler struct {
	*tiler
	*model
	groups       []*group
	dense        map[*family]bool
	cores        map[*group]*group // see findCore
	cuts         map[*web]axisSet
	pitches      map[*group][]int64
	cycles, held float64 // see work
	result       outcome
}

var errNoRoom = errors.New("not even one iteration's data fits")

// tileAt returns the code that takes the place of a loop, with that loop as the outermost of the nest. It leaves the loop as it is.
func (t *tiler) tileAt(source *ir.For, literals analysis.Bindings, needed analysis.Vars, g guesses) (code ir.Block, result outcome, err error) {
	root := ir.Block{source}.Duplicate()[0].(*ir.For)
	before, after := makeExplicit(root, literals, needed)
	g.values = maps.Clone(g.values)
	for _, s := range before {
		g.assign(s.(*ir.Assign).Var, s.(*ir.Assign).Value)
	}
	n := &nestTiler{tiler: t, dense: map[*family]bool{}, cuts: map[*web]axisSet{}}
	tooHard := poly.Try(func() {
		if n.model, err = newModel(root, g); err != nil {
			return
		}
		n.analyse(livenessOf(append(ir.Block{root}, after...), needed))
		n.result.pivot = n.findPivot()
		if code, err = n.write(); err != nil {
			return
		}
		tests, isPossible := n.guard()
		if test := allOf(tests...); !isPossible || g.fails(test) {
			err = errTooLarge
		} else if code = append(code, after...); !ir.IsInt(test, 1) {
			written := ir.ExpandLoops(ir.Block{source}.Duplicate())
			ir.MarkFallback(written)
			code = ir.Block{&ir.If{At: root.At, Cond: test, Then: code, Else: written}}
		}
		code = slices.Concat(before, ir.Block{&ir.Unchecked{At: root.At, Body: n.setUp.block}}, code)
	})
	return code, n.result, cmp.Or(err, tooHard)
}

func (t *nestTiler) analyse(live *analysis.Liveness) {
	t.findArrays(func(a *ir.Array) bool { return t.extents[a].isDeclared })
	t.findAxes(live)
	for _, x := range t.arrays {
		if !t.streamed[x.Array] {
			continue
		}
		if !t.HasRoutines && !x.isWritten { // the host reads its own array, and so need not wait for DMA
			x.families = slices.DeleteFunc(x.families, t.isOutsideLaunches)
		}
		groups, left, reason := t.groupsOf(x, t.extents[x.Array])
		t.groups = append(t.groups, groups...)
		t.leave(left, reason)
		for _, f := range x.families {
			t.dense[f] = f.writes && t.isDense(f)
		}
	}
	for _, w := range t.carried {
		for _, a := range t.axes {
			if w.isCutBy(a) {
				t.cuts[w] |= a.set()
			}
		}
	}
	t.cycles, t.held = t.work(&t.Options)
	t.findPitches(t.groups)
	t.cores = map[*group]*group{}
	for _, g := range t.groups {
		t.cores[g] = t.findCore(g)
	}
}

// isOutsideLaunches reports whether a family's elements stay the same throughout each run of an innermost loop.
func (m *model) isOutsideLaunches(f *family) bool {
	isInnermost := !ir.Has[*ir.For](f.loop.Body) && !ir.Has[*ir.Loop](f.loop.Body)
	return f.index != nil && !slices.ContainsFunc(f.index, func(form poly.Affine) bool {
		return m.uses(form, derived) || isInnermost && slices.ContainsFunc(f.loop.digits, func(v int) bool { return form.At(v) != 0 })
	})
}

// leave notes that some families stay in main memory.
func (t *nestTiler) leave(families []*family, reason string) {
	for _, f := range families {
		t.result.addFar(Far{Pos: t.root.Pos, Array: f.array.Name, Reason: reason}, f.array.Array, f.runs*float64(len(f.distinct()))*t.farCycles())
	}
}

// write gives up the largest buffers until the rest fit.
func (t *nestTiler) write() (ir.Block, error) {
	var smallest sizes
	for _, a := range t.axes {
		smallest[a.number] = a.unit
	}
	bytes := func(g *group) float64 {
		if l, ok := t.layOut(g, &smallest, 1); ok {
			return float64(l.bytes)
		}
		return math.Inf(1)
	}
	for len(t.groups) > 0 {
		if ranked := t.ranked(); ranked != nil && len(t.groups) < t.Scratchpad.Arrays {
			chosen := ranked[min(t.Rank, len(ranked)-1)]
			e := &emitter{nestTiler: t, tiling: chosen, code: code{at: t.root.At}}
			t.result.cycles += ranked[0].cycles
			t.result.nests = []Nest{t.describe(chosen)}
			for _, g := range t.groups {
				if g.array.IsOpen() && t.hasGaps(g) {
					t.result.rewritten = append(t.result.rewritten, g.array.Array)
				}
			}
			block, bytes := e.emit()
			t.result.bytes, t.result.isFinal = bytes, len(t.result.far) == 0 && !chosen.isCapped() && ranked[0].cycles < 2*t.cycles
			return block, nil
		}
		largest := slices.MaxFunc(t.groups, func(a, b *group) int { return cmp.Compare(bytes(a), bytes(b)) })
		reason := t.whyTooLarge(largest)
		t.groups = slices.DeleteFunc(t.groups, func(g *group) bool {
			if g == largest || g.array == largest.array && g.array.isWritten {
				t.leave(g.families, reason)
				return true
			}
			return false
		})
	}
	if t.result.far != nil {
		return nil, errors.New(t.result.far[0].Reason)
	}
	return nil, errNoRoom
}

// newArray returns a buffer, which exists only on the device.
func (t *nestTiler) newArray(stem string, element ir.Elem, extents []int64) *ir.Array {
	a := &ir.Array{Name: t.names.Fresh(plainName(stem) + "_buffer"), Elem: element}
	for _, extent := range extents {
		a.Dims = append(a.Dims, ir.Dim{Len: number(extent)})
	}
	t.result.buffers = append(t.result.buffers, ir.DeviceCopy(a))
	return t.result.buffers[len(t.result.buffers)-1]
}

func (t *nestTiler) describe(c *tiling) Nest {
	n := Nest{t.root.Pos, Cut{Tiles: []Tile{}}}
	if c.isCapped() {
		n.Headroom = c.headroom
	}
	for _, a := range c.order {
		n.Tiles = append(n.Tiles, Tile{Counter: a.loops[0].Counter.Name, Size: c.sizes[a.number] * a.loops[0].weights[0]})
	}
	for _, b := range c.buffers {
		extents := slices.DeleteFunc(slices.Clone(b.extents), func(extent int64) bool { return extent == 1 })
		n.Buffers = append(n.Buffers, Buffer{Array: b.array.Name, Extents: extents, Bytes: b.bytes, IsDouble: b.isDouble})
	}
	return n
}
