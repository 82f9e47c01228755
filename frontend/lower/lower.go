// Package lower turns each innermost loop into a dataflow graph, and the rest of the program into the host's.
//
// A loop goes through the steps of steps.go, each of which leaves a body (body.go) that can be printed and verified.
// Conversion runs the statements on symbols (convert.go): branches become selects and predicated stores, a test on a counter
// becomes the trip count (count.go), and any other way out becomes an exit. Subscripts are kept as linear sums (affine.go),
// from which come the addresses, the reuse of loaded and stored values (memory.go, forward.go), and the order edges (dependence.go).
// Where memory is shared with the caller, a load that might stray keeps its condition (guards.go).
// On a machine with packed words, narrow elements are taken several at a time (strips.go, packing.go, dots.go).
// What varies then becomes the graph (graph.go), and what is the same in all iterations is left to the host (launch.go).
//
// This package may change in any release.
package lower

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// LoopID tells the innermost loops of a program apart. Lowering the same program again gives each the same id, whichever are kept.
type LoopID struct {
	File string // without its folder
	Line int
	Copy int // how many earlier loops come from this line, by inlining or a transformation
	// IsDivision says that the loop makes the steps of a division on this line.
	IsDivision bool
	Share      Share
	Part       int // from 1, of a loop that [Divide] has cut
}

// Share says which of a loop's iterations a graph runs.
type Share uint8

// The shares.
const (
	AllIterations Share = iota
	Packed              // those that work on packed words, which may be all
	Remainder           // those that a packed loop leaves
)

// String returns the loop's name for people, such as fir.c:8, fir.c:8#2 or fir.c:9/division.
func (id LoopID) String() string {
	name := fmt.Sprintf("%s:%d", id.File, id.Line)
	if id.IsDivision {
		name += "/division"
	}
	if id.Copy > 0 {
		name += fmt.Sprint("#", id.Copy+1)
	}
	if id.Share == Remainder {
		name += "/rest"
	}
	if id.Part > 0 {
		name += fmt.Sprint("/part", id.Part)
	}
	return name
}

// WholeLoop returns, for a name that [LoopID.String] gave, the name of the loop before it was packed or cut.
func WholeLoop(name string) string {
	name, _, _ = strings.Cut(name, "/part")
	return strings.TrimSuffix(name, "/rest")
}

// As returns the id of a share of the same loop.
func (id LoopID) As(share Share) LoopID {
	id.Share = share
	return id
}

// Loop is an innermost loop: its graph, or why it has none.
type Loop struct {
	ID     LoopID
	Pos    diag.Pos
	Graph  *opgraph.Graph
	Arrays []*ir.Array // those that the graph loads from or stores to
	Reason string
}

// Lower changes p into the host program. It returns the loops that the host launches, in the order of
// their numbers, and those that it runs itself. reasonToKeep may give a reason to keep a loop or, for its Packed share, not to pack it.
func Lower(p *ir.Program, limits ir.Limits, reasonToKeep func(LoopID) string) (launched, kept []Loop, err error) {
	return Trace(p, limits, reasonToKeep, nil)
}

// Trace is Lower with an observer, which gets each loop's body after each step.
func Trace(p *ir.Program, limits ir.Limits, reasonToKeep func(LoopID) string, after func(LoopID, Step, fmt.Stringer)) (launched, kept []Loop, err error) {
	copies := map[LoopID]int{}
	for _, f := range p.Funcs {
		live, passesViews := analysis.Analyze(f), f.Name != p.Entry || ir.IsRecursive(p, f)
		once := &prologue{hostCode{at: ir.At{Pos: f.Pos}, computed: map[*value]ir.Expr{}}, f.Body.Assigned()}
		var zeros lowZeros
		if limits.Packing != (ir.Packing{}) {
			zeros = findLowZeros(f)
		}
		f.Body = analysis.Walk(f.Body, func(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
			if ir.IsFallback(s) {
				return ir.Block{s}, false
			}
			source, ok := s.(*ir.Loop)
			if !ok || ir.Has[*ir.Loop](slices.Concat(source.Body, source.Next)) {
				return nil, true
			}
			first := LoopID{File: filepath.Base(source.Pos.File), Line: source.Pos.Line, IsDivision: source.IsDivision}
			loop := Loop{ID: LoopID{File: first.File, Line: first.Line, Copy: copies[first], IsDivision: first.IsDivision}, Pos: source.Pos, Reason: obstacle(source, passesViews)}
			copies[first]++
			if loop.Reason == "" {
				loop.Reason = reasonToKeep(loop.ID)
			}
			if loop.Reason != "" {
				kept = append(kept, loop)
				return nil, true
			}
			lowerAs := func(share Share, f *frame, needed analysis.Vars) ir.Block {
				loop := Loop{ID: loop.ID.As(share), Pos: loop.Pos}
				replacement, fault := stepper{&loop, after}.lower(f, len(launched), needed, once)
				err = cmp.Or(err, fault)
				if loop.Graph != nil {
					launched = append(launched, loop)
				}
				return replacement
			}
			needed := live.Leaving(source)
			var packed *packedLoop
			if zeros != nil && reasonToKeep(loop.ID.As(Packed)) == "" {
				packed = planPacking(newFrame(source, known, limits), zeros, needed)
			}
			if packed == nil {
				return lowerAs(AllIterations, newFrame(source, known, limits), needed), false
			}
			once.assigned = append(once.assigned, packed.setUp.Assigned()...)
			replacement := slices.Concat(packed.setUp, lowerAs(Packed, packed.frame, packed.needed))
			if packed.hasRemainder {
				replacement = append(replacement, lowerAs(Remainder, newFrame(source, known.Inside(source), limits), needed)...)
			}
			return replacement, false
		})
		f.Body = append(once.take(), f.Body...)
		for loop := range ir.Find[*ir.Loop](f.Body) {
			loop.Promises = nil // they have served
		}
	}
	return launched, kept, err
}

// mostAccesses bounds the work on a loop, in which each pair of accesses may depend on each other.
const mostAccesses = 4096

// obstacle returns why a loop cannot become a graph, or "".
func obstacle(loop *ir.Loop, passesViews bool) string {
	for call := range ir.Find[*ir.Call](ir.Block{loop}) {
		return fmt.Sprintf("it calls %s at line %d, and that call was not inlined", call.Callee, call.Pos.Line)
	}
	if accesses := ir.Accesses(ir.Block{loop}); accesses > mostAccesses {
		return fmt.Sprintf("it has %d loads and stores, and the limit is %d", accesses, mostAccesses)
	}
	if ir.Has[*ir.Unchecked](ir.Block{loop}) || ir.Has[*ir.Launch](ir.Block{loop}) {
		return "it is part of a host program already"
	}
	for _, a := range (ir.Block{loop}).Arrays() {
		if passesViews && a.Storage == ir.Parameter {
			return fmt.Sprintf("its function was not inlined, so the array behind %s is not known", a.Name)
		}
	}
	return ""
}
