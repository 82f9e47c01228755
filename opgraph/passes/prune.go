// The passes that decide which nodes stay, and change no arithmetic.

package passes

import (
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// removeDead takes the whole graph for its result if it has no store and no output.
func removeDead(r *rewriter) {
	if r.hasResults() {
		clear(r.pinned)
	}
}

// removeBranches leaves a comparison in place of a branch whose value is read.
func removeBranches(r *rewriter) {
	var branches, loads []opgraph.NodeID
	for id := range opgraph.NodeID(len(r.Nodes)) {
		switch r.Nodes[id].Op {
		case opgraph.Br:
			branches = append(branches, id)
		case opgraph.Load, opgraph.PackedLoad:
			loads = append(loads, id)
		}
	}
	// Where every node is a result, what comes from memory is more than loop control.
	if r.hasResults() {
		loads = nil
	}
	isResult := opgraph.Reachable(r.Successors(), loads)
	for id, servesBranch := range r.feeders(branches) {
		if servesBranch && !isResult[id] {
			r.release(opgraph.NodeID(id))
		}
	}
	for _, id := range branches {
		condition, t := r.Nodes[id].Args[0], opgraph.I64
		if analysis.Fits(r.Graph, condition, opgraph.I32) || analysis.Fits(r.Graph, condition, opgraph.U32) {
			t = opgraph.I32
		}
		r.become(id, opgraph.Ne, t, condition, r.addConstant(id, t, 0))
		r.release(id)
	}
}

// distributeConstants leaves each immediate to its first use and copies it for the others.
func distributeConstants(r *rewriter) {
	taken := make([]bool, len(r.Nodes))
	for id := range opgraph.NodeID(len(taken)) {
		for i, arg := range r.Nodes[id].Args {
			if producer := r.Nodes[arg.Node]; producer.IsImmediate() && taken[arg.Node] {
				arg.Node = r.add(id, producer.Name, producer).Node
				r.setOperand(id, i, arg)
			} else {
				taken[arg.Node] = true
			}
		}
	}
}
