// C computes in int and narrows each time it assigns, so a small accumulator has a cast or a mask on its cycle.
// The operation after it can read the value from before, if that fits anyway, if the operation can be done in the
// narrow type, or if the high bits that it then gets reach nothing. The narrowing stays for any other reader.

package passes

import (
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

func unwrapRecurrences(r *rewriter) {
	type edge struct {
		reader opgraph.NodeID
		index  int
	}
	var edges []edge
	var narrowed []opgraph.NodeID // operations that have taken a cast's type, and feed a wider one
	component := opgraph.StrongComponents(r.users)
	for id, n := range r.Nodes {
		for i, arg := range n.Args {
			switch source := &r.Nodes[arg.Node]; {
			case component[arg.Node] != component[id] || n.HasFixedDistance(i):
			case r.keptBits(arg.Node) > 0:
				edges = append(edges, edge{opgraph.NodeID(id), i})
			case source.Op.IsModular() && source.Type.Bits() < opgraph.I32.Bits() && source.Type.Bits() < n.Type.Bits():
				narrowed = append(narrowed, arg.Node)
			}
		}
	}
	if edges == nil && narrowed == nil {
		return
	}
	ranges := r.findRanges()
	for _, e := range edges {
		copied := r.Nodes[r.Nodes[e.reader].Args[e.index].Node]
		form, isCopy := copyForm(&copied)
		if t, narrows := narrowing(form); isCopy && narrows {
			if ranges.Of(copied.Args[0]).Fits(t) || r.takeNarrowType(e.reader, t, ranges) {
				r.readPast(e.reader, e.index)
			}
		}
	}
	used, stale := r.usedBits(), []opgraph.NodeID{}
	for _, e := range edges {
		for range maxNarrowings {
			kept := r.keptBits(r.Nodes[e.reader].Args[e.index].Node)
			if kept == 0 || r.bitsNeeded(e.reader, e.index, used) > kept || !r.readPast(e.reader, e.index) {
				break
			}
			stale = append(stale, e.reader)
		}
	}
	for _, id := range narrowed { // in one type, a chain can be regrouped
		if n := &r.Nodes[id]; used[id] <= n.Type.Bits() {
			n.Type, stale = opgraph.I32, append(stale, id)
		}
	}
	r.renameFrom(stale, used)
}

// maxNarrowings bounds those in a row that a reader skips, since they may form a cycle of their own.
const maxNarrowings = 4

// findRanges bounds the nodes as they were when the pass began.
func (r *rewriter) findRanges() analysis.Ranges {
	order := make([]opgraph.NodeID, len(r.original.Nodes))
	for id := range order {
		order[id] = opgraph.NodeID(id)
	}
	return analysis.FindRanges(r.original, order)
}

// keptBits returns how many low bits of its first operand an integer copy or a mask passes on. For any other node it is 0.
func (r *rewriter) keptBits(id opgraph.NodeID) int {
	n := &r.Nodes[id]
	if _, isCopy := copyForm(n); isCopy && !n.Type.IsFloat() {
		return n.BitsRead(0)
	}
	if n.Op != opgraph.And {
		return 0
	}
	if mask, isLiteral := r.Literal(n.Args[1]); isLiteral {
		return min(bits.TrailingZeros64(uint64(^mask)), n.Type.Bits())
	}
	return 0
}

// readPast makes an operand skip the narrowing that it comes from, unless it would need different initial values.
func (r *rewriter) readPast(id opgraph.NodeID, index int) bool {
	arg := r.Nodes[id].Args[index]
	source := r.Nodes[arg.Node].Args[0]
	initial := slices.Concat(arg.Init, source.Init)
	if arg.Distance > 0 && source.Distance > 0 && (len(initial) > maxMergedDistance || !allAgree(initial, initial[0], opgraph.U64.Bits())) {
		return false
	}
	r.release(arg.Node)
	return r.setOperand(id, index, opgraph.Operand{Node: source.Node, Distance: len(initial), Init: initial})
}

// takeNarrowType does a comparison, extremum, division or right shift in t, if that holds its operands.
// It reports whether the node then reads only the bits of t.
func (r *rewriter) takeNarrowType(id opgraph.NodeID, t opgraph.Type, ranges analysis.Ranges) bool {
	n := &r.Nodes[id]
	op, ok := n.Op.Unsigned()
	if !ok || n.Op.IsModular() || n.Op.Class() != opgraph.ClassInteger {
		return false
	}
	if n.Type.Bits() <= t.Bits() {
		return true
	}
	if t.IsSigned() {
		op, ok = n.Op, n.Type.IsSigned() && n.Op.ReadsAs(opgraph.U32).IsSigned()
	}
	if !ok || op.IsShift() && !ranges.Of(n.Args[1]).FitsUnsigned(5) ||
		slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return !ranges.Of(arg).Fits(t) }) {
		return false
	}
	n.Op, n.Type = op, t
	return true
}

// usedBits returns, for each node, how many low bits of its value reach an effect or a pinned node.
func (r *rewriter) usedBits() []int {
	used := make([]int, len(r.Nodes))
	for id, pinned := range r.pinned {
		if pinned {
			used[id] = opgraph.U64.Bits()
		}
	}
	for changed := true; changed; {
		changed = false
		for id, n := range slices.Backward(r.Nodes) {
			for i, arg := range n.Args {
				if needed := r.bitsNeeded(opgraph.NodeID(id), i, used); needed > used[arg.Node] {
					used[arg.Node], changed = needed, true
				}
			}
		}
	}
	return used
}

// bitsNeeded returns how many low bits of an operand decide the used bits of its reader.
func (r *rewriter) bitsNeeded(id opgraph.NodeID, index int, used []int) int {
	n := &r.Nodes[id]
	needed := n.BitsRead(index)
	if n.Op.IsModular() && n.Role(index) != opgraph.RoleCondition || n.Op == opgraph.Shl && index == 0 {
		needed = min(needed, used[id])
	}
	if n.Op == opgraph.And && index == 0 {
		if mask, isLiteral := r.Literal(n.Args[1]); isLiteral {
			needed = min(needed, bits.Len64(uint64(mask)))
		}
	}
	return needed
}

// renameFrom follows a change to the unused bits of some nodes. Those whose values it may reach lose their names.
func (r *rewriter) renameFrom(changed []opgraph.NodeID, used []int) {
	renamed := map[opgraph.NodeID]bool{}
	for ; len(changed) > 0; changed = changed[1:] {
		id := changed[0]
		n := &r.Nodes[id]
		if !renamed[id] && used[id] < n.Type.Bits() && (n.Op.IsModular() || n.Op == opgraph.Shl) {
			renamed[id], n.Name = true, r.newName(n.Name)
			changed = append(changed, r.users[id]...)
		}
	}
}
