// This file deals with operations that read more immediates than a unit has constants.

package legalize

import (
	"slices"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// copySpareConstants has other units deliver immediates, one at a time, until some unit can take the rest.
func (r *rewriter) copySpareConstants(id opgraph.NodeID) {
	for i := len(r.node(id).Args) - 1; i >= 0; i-- {
		arg := r.node(id).Args[i]
		if !r.readsConstant(arg) {
			continue
		}
		op := r.plainDraft(id).Op
		if r.isCopy[id] || slices.ContainsFunc(r.fabric.Sites, func(site fabric.Site) bool { return r.canRun(&site, &op) }) {
			return
		}
		copied := r.copyOf(arg.Node)
		r.node(id).Args[i].Node = copied
	}
}

// copyOf returns an operation whose value is an immediate. A few readers share it;
// more would cost more in links than they save in slots.
func (r *rewriter) copyOf(immediate opgraph.NodeID) opgraph.NodeID {
	const mostReaders = 3
	value, _ := r.constant(opgraph.Operand{Node: immediate})
	r.copyReaders[value]++
	if r.copyReaders[value]%mostReaders == 1 {
		t := r.node(immediate).Type
		if t.Bits() > r.bits {
			t = r.machine.CopyType()
		}
		r.copies[value] = r.emit(opgraph.Mov, t, opgraph.Operand{Node: immediate}).Node
		r.isCopy[r.copies[value]] = true
		r.expand(r.copies[value])
	}
	return r.copies[value]
}

// constantsReach reports whether a site can get all of op's immediates in the same cycle.
func constantsReach(site *fabric.Site, op *schedule.Op) bool {
	return assignConstants(site, op, 0, map[fabric.Node]schedule.Constant{})
}

func assignConstants(site *fabric.Site, op *schedule.Op, port int, taken map[fabric.Node]schedule.Constant) bool {
	if port == fabric.NumPorts {
		return true
	}
	operand := op.Operands[port]
	if operand.Source != schedule.FromConstant {
		return assignConstants(site, op, port+1, taken)
	}
	for _, source := range site.Ports[port].Constants {
		held, isTaken := taken[source.Node]
		if isTaken && held != operand.Constant {
			continue
		}
		taken[source.Node] = operand.Constant
		if assignConstants(site, op, port+1, taken) {
			return true
		}
		if !isTaken {
			delete(taken, source.Node)
		}
	}
	return false
}
