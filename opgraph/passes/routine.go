package passes

import (
	"maps"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// PruneRoutine removes from a routine's straight blocks the writes that nothing reads, and what served only them.
// The passes leave such writes when they find that a loop does not need a live-in.
func PruneRoutine(r *opgraph.Routine) {
	for shrank := len(r.Blocks) > 1; shrank; {
		shrank = false
		for id := range r.Blocks {
			b := &r.Blocks[id]
			names := b.Graph.LiveIns()
			b.Reads = maps.Clone(b.Reads)
			maps.DeleteFunc(b.Reads, func(name string, _ opgraph.VariableID) bool { return !names[name] })
		}
		live := analysis.FindLiveness(r)
		for id := range r.Blocks {
			b := &r.Blocks[id]
			needed := maps.Clone(b.Writes)
			maps.DeleteFunc(needed, func(_ string, v opgraph.VariableID) bool { return v >= 0 && !live.Out[id][v] })
			if !b.IsLoop && len(needed) < len(b.Writes) {
				removeWrites(b.Graph, b.Writes, needed)
				b.Writes, shrank = needed, true
			}
		}
	}
}

// removeWrites relies on a straight block's nodes following those that they read.
func removeWrites(g *opgraph.Graph, all, needed map[string]opgraph.VariableID) {
	dead := slices.Repeat([]bool{true}, len(g.Nodes))
	for id, n := range slices.Backward(g.Nodes) {
		_, isWrite := all[n.Name]
		_, isNeeded := needed[n.Name]
		if n.Op.Stores() || n.Op == opgraph.Output && (isNeeded || !isWrite) || !dead[id] {
			dead[id] = false
			for _, arg := range n.Args {
				dead[arg.Node] = false
			}
		}
	}
	g.Remove(dead)
}
