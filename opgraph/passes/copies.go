// Casts and phis both become copies, and consumers then read past a copy
// wherever it changes none of the bits that they look at.

package passes

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// maxMergedDistance bounds the work on a long chain of delays, of which every so many keep a copy.
const maxMergedDistance = 64

func removeCasts(r *rewriter) {
	wasCast := r.originalsWith(opgraph.Cast, opgraph.FloatCast)
	r.settle(func(id opgraph.NodeID) bool {
		return r.absorbCast(id) || r.foldCopy(id, wasCast) || r.bypassCopies(id, wasCast)
	})
}

// removePhis leaves a copy where one operand would need different initial words,
// and a select where the first value is computed, since an operand holds just one immediate.
func removePhis(r *rewriter) {
	wasPhi := r.originalsWith(opgraph.Phi)
	r.settle(func(id opgraph.NodeID) bool {
		return r.phiToCopy(id) || r.foldCopy(id, wasPhi) || r.bypassCopies(id, wasPhi)
	})
	for id := range opgraph.NodeID(len(r.original.Nodes)) {
		if n := r.Nodes[id]; n.Op == opgraph.Phi {
			later := n.Args[opgraph.PhiLater]
			isEarly := r.addConstant(id, opgraph.I32, 0)
			isEarly.Distance, isEarly.Init = later.Distance, slices.Repeat([]opgraph.Immediate{{Word: 1}}, later.Distance)
			later.Init = make([]opgraph.Immediate, later.Distance)
			r.become(id, opgraph.Select, n.Type, isEarly, n.Args[opgraph.PhiFirst], later)
		}
	}
}

// nodeFilter selects the copies that a pass may remove.
type nodeFilter func(opgraph.NodeID) bool

func anyNode(opgraph.NodeID) bool { return true }

func (r *rewriter) originalsWith(ops ...opgraph.Opcode) nodeFilter {
	return func(id opgraph.NodeID) bool { return r.isOriginal(id) && slices.Contains(ops, r.original.Nodes[id].Op) }
}

// phiToCopy turns a phi whose first values are immediates into a copy of a carried operand.
func (r *rewriter) phiToCopy(id opgraph.NodeID) bool {
	n := &r.Nodes[id]
	if n.Op != opgraph.Phi {
		return false
	}
	first, later := n.Args[opgraph.PhiFirst], n.Args[opgraph.PhiLater]
	value, isImmediate := immediateValue(&r.Nodes[first.Node], n.Type.Bits())
	if !isImmediate && first.Distance < later.Distance {
		return false
	}
	later.Init = slices.Repeat([]opgraph.Immediate{value}, later.Distance)
	copy(later.Init, first.Init)
	return r.becomeCopy(id, later)
}

// copyForm returns the types through which a mov or cast wraps its operand.
func copyForm(n *opgraph.Node) (f opgraph.Form, isCopy bool) {
	if n.Op == opgraph.Mov {
		return opgraph.Form{Type: n.Type, From: n.Type}, true
	}
	return n.Form, n.Op == opgraph.Cast
}

// narrowing returns the one type whose wrapping has the effect of f's two, if there is one.
func narrowing(f opgraph.Form) (opgraph.Type, bool) {
	if f.Type.Bits() <= f.From.Bits() {
		return f.Type, true
	}
	return f.From, f.Type.Bits() == 64 || f.Type.IsSigned() || !f.From.IsSigned()
}

// foldCopy turns a copy of an immediate, or of its own earlier value, into an immediate.
func (r *rewriter) foldCopy(id opgraph.NodeID, removable nodeFilter) bool {
	n := &r.Nodes[id]
	form, isCopy := copyForm(n)
	if !isCopy || !removable(id) {
		return false
	}
	arg, bits := n.Args[0], n.BitsRead(0)
	value, ok := immediateValue(&r.Nodes[arg.Node], bits)
	ok = ok && r.Nodes[arg.Node].IsImmediate()
	if arg.Node == id {
		value, ok = arg.Init[0], true
	}
	if !ok || !allAgree(arg.Init, value, bits) {
		return false
	}
	if value.LiveIn == "" {
		return r.becomeConstant(id, form.From.Wrap(value.Word))
	}
	t, ok := narrowing(form)
	return ok && r.becomeImmediate(id, t, value)
}

// bypassCopies makes a node's operands skip one removable copy each.
func (r *rewriter) bypassCopies(id opgraph.NodeID, removable nodeFilter) (changed bool) {
	for i, arg := range r.Nodes[id].Args {
		if !removable(arg.Node) {
			continue
		}
		if source, ok := r.pastCopy(&r.Nodes[id], i); ok {
			r.release(arg.Node)
			changed = r.setOperand(id, i, source)
		}
	}
	return changed
}

// pastCopy returns an operand that gives the consumer the same as one that comes from a copy.
func (r *rewriter) pastCopy(consumer *opgraph.Node, index int) (opgraph.Operand, bool) {
	arg, bits := consumer.Args[index], consumer.BitsRead(index)
	form, isCopy := copyForm(&r.Nodes[arg.Node])
	if !isCopy {
		return opgraph.Operand{}, false
	}
	source := r.Nodes[arg.Node].Args[0]
	distance := arg.Distance + source.Distance
	if source.Node == arg.Node || (source.Distance > 0 && consumer.HasFixedDistance(index)) ||
		distance > max(maxMergedDistance, arg.Distance, source.Distance) {
		return opgraph.Operand{}, false
	}
	source.Init = slices.Clone(source.Init)
	for i, initial := range source.Init {
		source.Init[i].Word = form.Type.Wrap(form.From.Wrap(initial.Word))
	}
	for _, t := range [...]opgraph.Type{form.From, form.Type} {
		if bits > t.Bits() && !analysis.Fits(r.Graph, source, t) {
			return opgraph.Operand{}, false
		}
	}
	initial := slices.Concat(arg.Init, source.Init)
	if arg.Distance > 0 && source.Distance > 0 {
		if !allAgree(initial, initial[0], bits) {
			return opgraph.Operand{}, false
		}
		initial = slices.Repeat(initial[:1], distance)
	}
	return opgraph.Operand{Node: source.Node, Distance: distance, Init: initial}, true
}

// absorbCast turns a cast that only narrows into its producer's operation, done in the narrow type.
func (r *rewriter) absorbCast(id opgraph.NodeID) bool {
	n := r.Nodes[id]
	if !n.Op.IsConversion() {
		return false
	}
	producer := r.direct(n.Args[0])
	if n.Op == opgraph.FloatCast {
		// Such a cast changes only a NaN's payload, and a computed NaN has none.
		isComputed := (producer.Op.Rounding() != 0 || producer.Op.IsConversion()) && !producer.Op.IsExtremum() && producer.ResultType() == n.Type
		return n.From == n.Type && isComputed && r.becomeCopy(id, n.Args[0])
	}
	t, narrows := narrowing(n.Form)
	if n.Op != opgraph.Cast || !narrows || t.Bits() > producer.Type.Bits() || analysis.Fits(r.Graph, n.Args[0], t) {
		return false
	}
	// Copies and phis have passes of their own.
	_, isCopy := copyForm(&producer)
	if isCopy || producer.Op == opgraph.Phi || !analysis.KeepsLowBits(r.Graph, &producer, t.Bits()) || !r.needsNarrowing(id, t) {
		return false
	}
	r.release(n.Args[0].Node)
	return r.become(id, producer.Op, t, producer.Args...)
}

// needsNarrowing reports whether some consumer reads more bits of a node than t has. If none does, they can all bypass it.
func (r *rewriter) needsNarrowing(id opgraph.NodeID, t opgraph.Type) bool {
	return slices.ContainsFunc(r.users[id], func(user opgraph.NodeID) bool {
		n := &r.Nodes[user]
		for i, arg := range n.Args {
			if arg.Node == id && n.BitsRead(i) > t.Bits() {
				return true
			}
		}
		return false
	})
}
