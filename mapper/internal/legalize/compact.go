// This file fits operations to a compact context, which holds two immediates, and initial values for one iteration.

package legalize

import (
	"slices"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// hasRoom reports whether a context can hold op's immediates.
func (r *rewriter) hasRoom(op *schedule.Op) bool {
	if !r.machine.IsCompact() {
		return true
	}
	_, fits := op.FindRoom(r.machine, r.graph, r.Reads)
	return fits
}

// delay is a value of the iteration before.
type delay struct {
	of      opgraph.NodeID
	initial opgraph.Immediate
}

// delayOneByOne passes a value from several iterations back through a copy for each but the last.
// The chain starts at the producer, so that the taps of one delay line share it.
func (r *rewriter) delayOneByOne(id opgraph.NodeID) {
	for i, arg := range r.node(id).Args {
		for arg.Distance > 1 {
			last := arg.Distance - 1
			first := delay{arg.Node, arg.Init[last]}
			if _, exists := r.delays[first]; !exists {
				r.delays[first] = r.emit(opgraph.Mov, r.machine.CopyType(), opgraph.Operand{Node: arg.Node, Distance: 1, Init: []opgraph.Immediate{first.initial}}).Node
			}
			arg = opgraph.Operand{Node: r.delays[first], Distance: last, Init: arg.Init[:last]}
		}
		r.node(id).Args[i] = arg
	}
}

// copySpareInitials has copies supply initial values, until an operation has room for the rest once it reads no constant.
// Copying a constant is the better way where it is enough, since it lengthens no recurrence.
func (r *rewriter) copySpareInitials(id opgraph.NodeID) {
	for i := len(r.node(id).Args) - 1; i >= 0 && r.machine.IsCompact(); i-- {
		op, arg := r.plainDraft(id).Op, r.node(id).Args[i]
		if r.hasRoom(&op) {
			return
		}
		for port := range fabric.OffsetPort {
			if op.Operands[port].Source == schedule.FromConstant {
				op.Operands[port].Source = schedule.FromOp
			}
		}
		if r.hasRoom(&op) {
			return
		}
		if arg.Distance == 1 && arg.Init[0] != (opgraph.Immediate{}) && !r.isVariable(arg.Init[0]) {
			copied := r.emit(opgraph.Mov, r.machine.CopyType(), arg)
			r.node(id).Args[i] = copied
			r.expand(copied.Node)
		}
	}
}

// withShortStart returns a generated access in a form that a compact context holds, if it has one. The port adds start and offset,
// so they may change places, or literals be summed into either.
func (r *rewriter) withShortStart(op schedule.Op) (_ schedule.Op, fits bool) {
	start, offset := op.Generator.Start, op.Operands[fabric.OffsetPort].Constant.Immediate
	choices := [][2]opgraph.Immediate{{start, offset}, {offset, start}}
	if start.LiveIn == "" && offset.LiveIn == "" {
		sum := opgraph.Immediate{Word: opgraph.I32.Wrap(start.Word + offset.Word)}
		choices = [][2]opgraph.Immediate{{sum, {}}, {{}, sum}}
	}
	for _, choice := range choices {
		op.Generator, op.Operands[fabric.OffsetPort] = &schedule.Generator{Start: choice[0], Stride: op.Generator.Stride}, offsetOperand(choice[1])
		if slices.ContainsFunc(r.fabric.Sites, func(site fabric.Site) bool { return r.canRun(&site, &op) }) {
			return op, true
		}
	}
	return op, false
}
