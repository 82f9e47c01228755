// Package lower turns each innermost loop into a dataflow graph, and the rest of the program into the host's.
//
// A loop's body runs once on symbols (execute.go). Branches become selects and predicated stores, a test on
// a counter becomes the trip count (count.go), and any other way out becomes an exit. Whatever is the same
// in all iterations is left to the host (launch.go). Subscripts are kept as linear sums (affine.go), from
// which come the addresses, the reuse of loaded and stored values (memory.go), and the order edges (dependence.go).
package lower

import (
	"fmt"
	"path/filepath"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Loop is an innermost loop: its graph, or why it has none.
type Loop struct {
	Name   string
	Pos    diag.Pos
	Graph  *opgraph.Graph
	Reason string
}

// Lower changes p into the host program. It returns the loops that the host launches, in the order of
// their numbers, and those that it runs itself. reasonToKeep may give a reason to keep a named loop.
func Lower(p *ir.Program, reasonToKeep func(name string) string) (launched, kept []Loop, err error) {
	seen := map[string]int{}
	for _, f := range p.Funcs {
		live, passesViews := analysis.Analyze(f), f.Name != p.Entry || ir.IsRecursive(p, f)
		once := &prologue{hostCode{at: ir.At{Pos: f.Pos}, computed: map[*value]ir.Expr{}}, f.Body.Assigned()}
		f.Body = analysis.Walk(f.Body, func(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
			if ir.IsFallback(s) {
				return ir.Block{s}, false
			}
			source, ok := s.(*ir.Loop)
			if !ok || ir.Has[*ir.Loop](slices.Concat(source.Body, source.Next)) {
				return nil, true
			}
			loop := Loop{Name: fmt.Sprintf("%s:%d", filepath.Base(source.Pos.File), source.Pos.Line), Pos: source.Pos}
			if seen[loop.Name]++; seen[loop.Name] > 1 {
				loop.Name += fmt.Sprint("#", seen[loop.Name])
			}
			if loop.Reason = obstacle(source, passesViews); loop.Reason == "" {
				loop.Reason = reasonToKeep(loop.Name)
			}
			if loop.Reason != "" {
				kept = append(kept, loop)
				return nil, true
			}
			var replacement ir.Block
			if replacement, loop.Graph = lowerLoop(source, loop.Name, len(launched), known, live.Leaving(source), once); loop.Graph != nil {
				launched = append(launched, loop)
			}
			return replacement, false
		})
		f.Body = append(once.take(), f.Body...)
	}
	for _, loop := range launched {
		if err := loop.Graph.Verify(); err != nil {
			return nil, nil, fmt.Errorf("internal error: the graph of %s is malformed: %w", loop.Name, err)
		}
	}
	return launched, kept, nil
}

// mostAccesses bounds the work on a loop, in which each pair of accesses may depend on each other.
const mostAccesses = 4096

// obstacle returns why a loop cannot become a graph, or "".
func obstacle(loop *ir.Loop, passesViews bool) string {
	for call := range ir.Find[*ir.Call](ir.Block{loop}) {
		return fmt.Sprintf("it calls %s at line %d, and that call was not inlined", call.Callee, call.Pos.Line)
	}
	if accesses := ir.Accesses((ir.Block{loop})); accesses > mostAccesses {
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
