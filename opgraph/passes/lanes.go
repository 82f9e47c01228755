// Bit provenance. Shifts by literals, masks, casts and an or of separate bits only move bits around, so each bit of
// their results is zero or a known bit of some source. An operand that was packed into a word with others, and whose bits
// all come from one source, then reads that source. This undoes the words in which DSP code carries two or four samples.

package passes

import (
	"math/bits"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// sourceID is one more than an index into a tracer's sources.
type sourceID int32

// origin is a bit of a source. The zero origin is a bit that is always 0.
type origin struct {
	source sourceID
	index  uint8
}

// wiring says where each bit of a word comes from.
type wiring struct {
	bits [64]origin
	// unpacking counts the operations from the last or up to this word, with both ends. It is 0 if there is no or.
	unpacking int
}

func (w wiring) wrapped(t opgraph.Type) wiring {
	var fill origin
	if t.IsSigned() {
		fill = w.bits[t.Bits()-1]
	}
	for i := t.Bits(); i < len(w.bits); i++ {
		w.bits[i] = fill
	}
	return w
}

// step is a cast, or a mask or shift with a literal.
type step struct {
	op opgraph.Opcode
	opgraph.Form
	literal opgraph.Word
}

func (w wiring) after(s step) wiring {
	in, count := w.wrapped(s.op.ReadsAs(s.Type)).bits, int(s.Type.ShiftCount(s.literal))
	if s.op == opgraph.Cast {
		in = w.wrapped(s.From).bits
	}
	for i := range w.bits {
		switch {
		case s.op == opgraph.And && s.literal>>i&1 == 0, s.op == opgraph.Shl && i < count, s.op == opgraph.Lshr && i+count >= len(in):
			w.bits[i] = origin{}
		case s.op == opgraph.Shl:
			w.bits[i] = in[i-count]
		case s.op.IsShift():
			w.bits[i] = in[min(i+count, len(in)-1)]
		default:
			w.bits[i] = in[i]
		}
	}
	if w.unpacking > 0 {
		w.unpacking++
	}
	return w.wrapped(s.Type)
}

type tracer struct {
	*rewriter
	sources []opgraph.Operand
	whole   []wiring // of each source
	nodes   []wiring
}

func forwardLanes(r *rewriter) {
	if !slices.ContainsFunc(r.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Or }) {
		return
	}
	t, count := &tracer{rewriter: r}, opgraph.NodeID(len(r.Nodes))
	for id := range count {
		t.nodes = append(t.nodes, t.trace(id))
	}
	for id := range count {
		for i, arg := range r.Nodes[id].Args {
			if arg.Distance == 0 && t.nodes[arg.Node].unpacking > 0 {
				t.forward(id, i)
			}
		}
	}
}

// newSource returns the wiring of an operand whose bits are its own, as far as its range needs them.
func (t *tracer) newSource(arg opgraph.Operand) (w wiring) {
	values := analysis.RangeOf(t.Graph, arg)
	width := bits.Len64(uint64(max(values.Max, ^values.Min, 0)))
	t.sources = append(t.sources, arg)
	for i := range w.bits {
		if i < width || values.Min < 0 {
			w.bits[i] = origin{sourceID(len(t.sources)), uint8(min(i, width))}
		}
	}
	t.whole = append(t.whole, w)
	return w
}

func (t *tracer) of(arg opgraph.Operand) wiring {
	if arg.Distance > 0 {
		return t.newSource(arg)
	}
	return t.nodes[arg.Node]
}

func (t *tracer) trace(id opgraph.NodeID) wiring {
	n := &t.Nodes[id]
	if form, isCopy := copyForm(n); isCopy && !n.Type.IsFloat() {
		return t.of(n.Args[0]).after(step{op: opgraph.Cast, Form: form})
	}
	if n.Op == opgraph.And || n.Op.IsShift() {
		if literal, isKnown := t.Literal(n.Args[1]); isKnown {
			return t.of(n.Args[0]).after(step{n.Op, n.Form, literal})
		}
	}
	own := t.newSource(opgraph.Operand{Node: id})
	if n.Op != opgraph.Or {
		return own
	}
	a, b := t.of(n.Args[0]), t.of(n.Args[1])
	for i := range n.Type.Bits() {
		if a.bits[i] == (origin{}) {
			own.bits[i] = b.bits[i]
		} else if b.bits[i] == (origin{}) {
			own.bits[i] = a.bits[i]
		}
	}
	own.unpacking = 1
	return own.wrapped(n.Type)
}

// forward makes an operand come from its one source, if that takes no more operations than unpacking it does.
func (t *tracer) forward(id opgraph.NodeID, index int) {
	old := t.Nodes[id].Args[index].Node
	want := t.nodes[old].bits[:t.Nodes[id].BitsRead(index)]
	first := slices.IndexFunc(want, func(o origin) bool { return o.source != 0 })
	if first < 0 {
		return
	}
	source := want[first].source - 1
	if from := t.sources[source]; from.Distance == 0 && t.Nodes[from.Node].Op == opgraph.Or {
		return
	}
	for _, steps := range extractions(want, first) {
		got, arg := t.whole[source], t.sources[source]
		for _, s := range steps {
			got = got.after(s)
		}
		if len(steps) >= t.nodes[old].unpacking || !slices.Equal(got.bits[:len(want)], want) || arg.Distance > 0 && len(steps) == 0 && t.Nodes[id].HasFixedDistance(index) {
			continue
		}
		for _, s := range steps {
			args := []opgraph.Operand{arg}
			if s.op != opgraph.Cast {
				args = append(args, t.addConstant(old, s.Type, s.literal))
			}
			arg = t.add(old, s.op.String(), opgraph.Node{Op: s.op, Form: s.Form, Args: args})
		}
		t.release(old)
		t.setOperand(id, index, arg)
		return
	}
}

// extractions returns, shortest first, the ways that may give the wanted bits from a source. The lowest that is not 0 is at first.
func extractions(want []origin, first int) [][]step {
	var mask opgraph.Word
	highest := 0
	for i, o := range want {
		if o.source != 0 {
			mask, highest = mask|1<<i, max(highest, int(o.index))
		}
	}
	width := max(len(want), highest+1, 32)
	signed, unsigned := opgraph.Form{Type: opgraph.IntType(width, true)}, opgraph.Form{Type: opgraph.IntType(width, false)}
	down, spare := int(want[first].index)-first, signed.Type.Bits()-1-highest
	shift, masked := step{opgraph.Lshr, unsigned, opgraph.Word(down)}, step{opgraph.And, unsigned, mask}
	if down < 0 {
		shift = step{opgraph.Shl, unsigned, opgraph.Word(-down)}
	}
	extended := step{op: opgraph.Cast, Form: opgraph.Form{Type: signed.Type, From: opgraph.IntType(highest+1, true)}}
	return [][]step{
		nil, {masked}, {shift}, {{opgraph.Ashr, signed, opgraph.Word(down)}}, {extended},
		{shift, masked}, {{opgraph.Shl, signed, opgraph.Word(spare)}, {opgraph.Ashr, signed, opgraph.Word(spare + down)}},
	}
}
