// Package tiling cuts loop nests into tiles whose data fits a scratchpad, and has the host move that data by DMA while the array works.
// docs/guide/scratchpad.md describes what it does for users.
//
// Arrays that are large, or whose size is not known, are streamed: they stay in main memory, and each nest that touches them gets buffers.
// A nest is made explicit (counted.go, explicit.go) and read as polyhedra (model.go, forms.go, shape.go). Dependences say along which axes it may be
// cut (axes.go), and projection what a tile touches (bounds.go, groups.go, apart.go, sure.go, periodic.go).
// A price chooses the sizes (layout.go, choose.go). The result is a loop over tiles (tiles.go, moves.go) around the nest (points.go).
// Where that goes badly, the inner loops are tiled instead.
//
// This package may change in any release.
package tiling

import (
	"maps"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/opgraph"
)

// When says which kernels are tiled.
type When uint8

// The choices.
const (
	IfNeeded When = iota // those whose arrays may not all fit
	Always               // also to overlap the transfers with the work, and to pad rows
	Never
)

// Choice is what a search may vary. The zero value is the usual one.
type Choice struct {
	When     When
	Unpadded bool // rows are not spread over the banks
	Rank     int  // how many tilings of each nest to pass over that seem better
}

// Options says what to tile for.
type Options struct {
	Choice
	Scratchpad  ir.Scratchpad
	HasRoutines bool // the array runs the code around the innermost loops too
	Footprints  footprint.Footprints
	// Data is that of a typical run, and may be nil. The result is right for any other.
	Data *interp.State
}

// Result is what the later stages must know.
type Result struct {
	Report
	Bytes    int                // that the buffers take, from the start of the scratchpad
	Streamed map[*ir.Array]bool // these must stay in main memory
	// Rewritten holds the pointers of which emptying a buffer may write elements that the kernel leaves alone.
	Rewritten []*ir.Array
}

// outcome is what tiling some statements gives.
type outcome struct {
	nests     []Nest
	far       []Far
	buffers   []*ir.Array
	rewritten []*ir.Array
	bytes     int64
	cycles    float64
	stalls    map[*ir.Array]float64 // the part of the cycles that far accesses take
	pivot     *ir.Var               // see findPivot
	isFinal   bool                  // tiling inner loops instead cannot be much better
}

func (o *outcome) addFar(far Far, a *ir.Array, cycles float64) {
	o.add(outcome{far: []Far{far}, cycles: cycles, stalls: map[*ir.Array]float64{a: cycles}}, 1)
}

func (o *outcome) add(other outcome, runs float64) {
	o.nests, o.buffers = append(o.nests, other.nests...), append(o.buffers, other.buffers...)
	o.bytes, o.cycles, o.rewritten = max(o.bytes, other.bytes), o.cycles+runs*other.cycles, append(o.rewritten, other.rewritten...)
	for _, far := range other.far {
		if runs > 0 && !slices.ContainsFunc(o.far, func(known Far) bool { return known.Pos == far.Pos && known.Array == far.Array }) {
			o.far = append(o.far, far)
		}
	}
	if o.stalls == nil {
		o.stalls = map[*ir.Array]float64{}
	}
	for a, cycles := range other.stalls {
		o.stalls[a] += runs * cycles
	}
}

type tiler struct {
	Options
	streamed map[*ir.Array]bool
	extents  map[*ir.Array]extent
	room     int64 // for buffers
	live     *analysis.Liveness
	names    ir.Names
	rising   analysis.Vars // the counters that are below a limit, so that the next value does not wrap
}

func (o *Options) farCycles() float64 { return float64(o.Scratchpad.Latency + 1) }

// Run changes the kernel of p, if there is anything to tile. Its buffers are device copies, which the kernel declares and places.
func Run(p *ir.Program, o Options) (result Result) {
	kernel := p.Kernel()
	if o.Scratchpad.Bytes == 0 || ir.IsRecursive(p, kernel) {
		return result
	}
	start := guesses{o.Data, map[*ir.Var]analysis.Interval{}}
	for _, param := range kernel.Params {
		if v := param.Var; v != nil && o.Data != nil {
			start.assign(v, &ir.Const{Scalar: v.Scalar, Word: o.Data.Scalars[v.Name]})
		}
	}
	homes := newHomes(kernel, &o, start)
	if result.IsNeedless = homes.fit(); o.When == Never || o.When == IfNeeded && result.IsNeedless {
		return result
	}
	for homes.keepSmall(); len(homes.streamed) > 0; {
		tiled := kernel.Clone()
		tiled.Body = restate(tiled.Body, homes.streamed)
		nest.Gather(tiled)
		t := &tiler{Options: o, streamed: homes.streamed, room: homes.room(), live: analysis.Analyze(tiled), names: ir.ArrayNames(p), rising: analysis.Vars{}}
		entry := t.findExtents(tiled)
		var all outcome
		tiled.Body = t.block(tiled.Body, guesses{o.Data, maps.Clone(start.values)}, nil, &all)
		if homes.keepStalling(all) {
			continue
		}
		if result.Far = all.far; all.nests != nil {
			kernel.Body = slices.Concat(entry, ir.ExpandLoops(tiled.Body))
			for _, buffer := range all.buffers {
				kernel.Locals, kernel.Device = append(kernel.Locals, buffer.Host), append(kernel.Device, buffer)
			}
			result.Nests, result.Bytes, result.Streamed, result.Rewritten = all.nests, int(all.bytes), homes.streamed, all.rewritten
		}
		break
	}
	return result
}

// findExtents returns the statements that evaluate them at the kernel's entry.
func (t *tiler) findExtents(kernel *ir.Func) ir.Block {
	c := code{at: ir.At{Pos: kernel.Pos}}
	inclusive := func(r ir.Range) reach {
		return reachFrom(c.let("least", ir.Convert(r.First, opgraph.I32)), c.let("most", sub(ir.Convert(r.End, opgraph.I32), number(1))))
	}
	t.extents = map[*ir.Array]extent{}
	for _, a := range kernel.Body.Arrays() {
		f, isKnown := t.Footprints[a]
		x := extent{isDeclared: !a.IsOpen(), mayInterleave: t.Footprints.MayInterleave(a), room: t.room / int64(a.Scalar.Size())}
		if !isKnown || a.Storage != ir.Parameter && x.isDeclared {
			if x.isDoubtful = a.IsOpen(); !x.isDoubtful {
				x.touched = inclusive(a.Whole())
			}
		} else if x.isDoubtful = f.Reach.IsDoubtful; !x.isDoubtful {
			// A caller may pass a null pointer, or more than a parameter declares.
			end, isConstant := ir.IntValue(f.Reach.Touched.End)
			first, _ := ir.IntValue(f.Reach.Touched.First)
			length, _ := ir.IntValue(a.Whole().End)
			x.isDeclared, x.touched = x.isDeclared && isConstant && first >= 0 && end <= length, inclusive(f.Reach.Touched)
			if !x.isDeclared || !ir.Equal(f.Reach.Written.First, a.Whole().First) || !ir.Equal(f.Reach.Written.End, a.Whole().End) {
				x.written = inclusive(f.Reach.Written)
			}
		}
		t.extents[a] = x
	}
	return ir.Block{&ir.Unchecked{At: c.at, Body: c.block}}
}

// block tiles the nests of b, and adds the outcome of one run of it. Around is the innermost loop around b with the reason why it is not tiled, or nil.
func (t *tiler) block(b ir.Block, g guesses, around *Far, total *outcome) (result ir.Block) {
	literals := analysis.Bindings{}
	for _, s := range b {
		if ir.IsFallback(s) {
			result = append(result, s)
			continue
		}
		if f, isFor := s.(*ir.For); isFor && slices.ContainsFunc(ir.Block{f}.Arrays(), func(a *ir.Array) bool { return t.streamed[a] }) {
			result = append(result, t.loop(f, literals, g, total)...)
		} else {
			t.statement(s, g, around, total)
			result = append(result, s)
		}
		literals.Forget(ir.Block{s})
		g.follow(s)
		if assign, isAssign := s.(*ir.Assign); isAssign && analysis.IsLeaf(assign.Value) && !ir.Contains(assign.Value, isVar) {
			literals[assign.Var] = assign.Value
		}
	}
	return result
}

// follow keeps the guesses through a statement, such as a branch that limits a size.
func (g guesses) follow(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Assign:
		g.assign(s.Var, s.Value)
		return
	case *ir.If:
		for i, isTaken := range []bool{g.fails(ir.Not(s.Cond)), g.fails(s.Cond)} {
			if arm := *ir.Blocks(s)[i]; isTaken && analysis.Escape(arm) == nil {
				for _, inner := range arm {
					g.follow(inner)
				}
				return
			}
		}
	}
	g.forget(ir.Block{s})
}

func isVar(e ir.Expr) bool {
	_, is := e.(*ir.Var)
	return is
}

// statement leaves a statement's own accesses where they are, and tiles the nests in it.
func (t *tiler) statement(s ir.Stmt, g guesses, around *Far, total *outcome) {
	g.values = maps.Clone(g.values)
	runs := []float64{1, 1}
	switch s := s.(type) {
	case *ir.For:
		runs[0] = g.enter(s)
		total.cycles += runs[0]
		t.rising[s.Counter] = s.Step > 0 && s.Test == nil
		defer delete(t.rising, s.Counter)
	case *ir.Loop:
		g.forget(ir.Block{s})
		runs, around = []float64{usualSize, usualSize}, &Far{Pos: s.Pos, Reason: notCounted}
	case *ir.If:
		for i, fails := range []bool{g.fails(s.Cond), g.fails(ir.Not(s.Cond))} {
			if fails {
				runs[i] = 0
			}
		}
	}
	note := func(a *ir.Array) {
		if t.streamed[a] && around != nil {
			total.addFar(Far{around.Pos, a.Name, around.Reason}, a, t.farCycles())
		}
	}
	if store, isStore := s.(*ir.Store); isStore {
		note(store.Array)
	}
	for _, e := range ir.Exprs(s) {
		ir.Inspect(*e, func(e ir.Expr) {
			if load, isLoad := e.(*ir.Load); isLoad {
				note(load.Array)
			}
		})
	}
	for i, inner := range ir.Blocks(s) {
		var own outcome
		*inner = t.block(*inner, guesses{g.data, maps.Clone(g.values)}, around, &own)
		total.add(own, runs[i])
	}
}

// loop tiles a nest as a whole or, if that is cheaper, the nests in it.
func (t *tiler) loop(f *ir.For, literals analysis.Bindings, g guesses, total *outcome) ir.Block {
	code, whole, err := t.tileAt(f, literals, t.live.Leaving(f), g)
	if err == nil && whole.isFinal {
		total.add(whole, 1)
		return code
	}
	if split, around, ok := t.tileAround(f, whole.pivot, g); ok && (err != nil || around.cycles < whole.cycles) {
		code, whole, err = split, around, nil
	}
	var parts outcome
	reason := "it stands beside the loops that are tiled"
	if err != nil {
		reason = err.Error()
	}
	if t.statement(f, g, &Far{Pos: f.Pos, Reason: reason}, &parts); err == nil && (parts.nests == nil || whole.cycles <= parts.cycles) {
		total.add(whole, 1)
		return code
	}
	if parts.nests != nil { // the host then runs the loop, and its own accesses do not stall
		parts.far = slices.DeleteFunc(parts.far, func(far Far) bool { return far.Pos == f.Pos })
	}
	for i, far := range parts.far { // each array has a reason of its own
		if j := slices.IndexFunc(whole.far, func(own Far) bool { return own.Pos == far.Pos && own.Array == far.Array }); j >= 0 {
			parts.far[i] = whole.far[j]
		}
	}
	total.add(parts, 1)
	return ir.Block{f}
}

func plainName(path string) string { return strings.ReplaceAll(path, ".", "_") }
