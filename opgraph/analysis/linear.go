// Which values are base + step*k in iteration k. A graph has no host arithmetic, so a
// base or step is useful only if it is a short sum of immediates, and only such sums are tracked.

package analysis

import "cgramap/opgraph"

// Sum is a literal plus up to two live-ins. Equal sums are equal structs.
type Sum struct {
	LiveIns  [2]string // the greater first, so absent ones last
	Constant opgraph.Word
}

// SumOf returns the sum of one term.
func SumOf(m opgraph.Immediate) Sum {
	if m.LiveIn != "" {
		return Sum{LiveIns: [2]string{m.LiveIn}}
	}
	return Sum{Constant: m.Word}
}

// IsLiteral reports whether s has no live-in.
func (s Sum) IsLiteral() bool { return s.LiveIns[0] == "" }

// Terms returns the immediates that add up to s, the literal last, and none for 0.
func (s Sum) Terms() []opgraph.Immediate {
	var terms []opgraph.Immediate
	for _, m := range [...]opgraph.Immediate{{LiveIn: s.LiveIns[0]}, {LiveIn: s.LiveIns[1]}, {Word: s.Constant}} {
		if m != (opgraph.Immediate{}) {
			terms = append(terms, m)
		}
	}
	return terms
}

// Immediate returns s as one immediate, if it has at most one term.
func (s Sum) Immediate() (opgraph.Immediate, bool) {
	return opgraph.Immediate{LiveIn: s.LiveIns[0], Word: s.Constant}, s.IsLiteral() || (s.LiveIns[1] == "" && s.Constant == 0)
}

// Wrapped returns s with its literal wrapped to t.
func (s Sum) Wrapped(t opgraph.Type) Sum { return Sum{s.LiveIns, t.Wrap(s.Constant)} }

// Plus fails if the result would have more than two live-ins.
func (s Sum) Plus(other Sum) (Sum, bool) {
	s.Constant += other.Constant
	for _, name := range other.LiveIns {
		if name != "" && s.LiveIns[1] != "" {
			return Sum{}, false
		}
		if name != "" {
			s.LiveIns = [2]string{max(name, s.LiveIns[0]), min(name, s.LiveIns[0])}
		}
	}
	return s, true
}

// Minus fails if other has a live-in that s lacks.
func (s Sum) Minus(other Sum) (Sum, bool) {
	s.Constant -= other.Constant
	for _, name := range other.LiveIns {
		switch name {
		case "":
		case s.LiveIns[0]:
			s.LiveIns = [2]string{s.LiveIns[1]}
		case s.LiveIns[1]:
			s.LiveIns[1] = ""
		default:
			return Sum{}, false
		}
	}
	return s, true
}

func (s Sum) times(other Sum) (Sum, bool) {
	if !other.IsLiteral() {
		s, other = other, s
	}
	switch {
	case !other.IsLiteral():
		return Sum{}, false
	case s.IsLiteral() || other.Constant == 0:
		return Sum{Constant: s.Constant * other.Constant}, true
	}
	return s, other.Constant == 1
}

// Linear says that a word's low bits are those of base + step*k. With 0 bits it says nothing.
type Linear struct {
	Base, Step Sum
	Bits       int
}

func (a Linear) isInvariant() bool { return a.Step == Sum{} }

func (a Linear) limited(bits int) Linear {
	a.Bits = min(a.Bits, bits)
	return a
}

// combineLinear applies op to the bases and to the steps.
func combineLinear(a, b Linear, op func(Sum, Sum) (Sum, bool)) Linear {
	base, baseKnown := op(a.Base, b.Base)
	step, stepKnown := op(a.Step, b.Step)
	if !baseKnown || !stepKnown {
		return Linear{}
	}
	return Linear{base, step, min(a.Bits, b.Bits)}
}

func (a Linear) times(factor Linear) Linear {
	if !factor.isInvariant() {
		a, factor = factor, a
	}
	if !factor.isInvariant() {
		return Linear{}
	}
	return combineLinear(a, Linear{factor.Base, factor.Base, factor.Bits}, Sum.times)
}

// LinearForms holds a form for each node.
type LinearForms []Linear

// FindLinearForms expects the nodes in topological order.
func FindLinearForms(g *opgraph.Graph) LinearForms {
	order := make([]opgraph.NodeID, len(g.Nodes))
	for id := range order {
		order[id] = opgraph.NodeID(id)
	}
	return linearFormsIn(g, order)
}

func linearFormsIn(g *opgraph.Graph, order []opgraph.NodeID) LinearForms {
	forms := make(LinearForms, len(g.Nodes))
	for id := range opgraph.NodeID(len(g.Nodes)) {
		forms[id] = BasicForm(g, id)
	}
	for _, id := range order {
		if forms[id].Bits == 0 {
			forms[id] = forms.derive(&g.Nodes[id]).limited(g.Nodes[id].Type.Bits())
		}
	}
	return forms
}

// BasicForm recognises immediates and counters, from which all other forms derive.
func BasicForm(g *opgraph.Graph, id opgraph.NodeID) Linear {
	n := &g.Nodes[id]
	bits := n.Type.Bits()
	switch n.Op {
	case opgraph.Const:
		return Linear{Base: Sum{Constant: n.Type.Wrap(n.Value.Word)}, Bits: 64}
	case opgraph.LiveIn:
		return Linear{Base: SumOf(n.Value), Bits: bits}
	case opgraph.Add:
		if counter, ok := CounterOf(g, id); ok {
			step := BasicForm(g, counter.Step.Node)
			base, _ := SumOf(counter.Start).Plus(step.Base)
			return Linear{base, step.Base, min(bits, step.Bits)}
		}
	case opgraph.Phi:
		if first, stride, ok := phiCounter(g, id); ok {
			start, step, next := BasicForm(g, first.Node), BasicForm(g, stride.Node), &g.Nodes[n.Args[opgraph.PhiLater].Node]
			return Linear{start.Base, step.Base, min(bits, next.Type.Bits(), start.Bits, step.Bits)}
		}
	}
	return Linear{}
}

func (forms LinearForms) derive(n *opgraph.Node) Linear {
	operand := func(index int) Linear { return forms.OfOperand(n.Args[index]) }
	switch n.Op {
	case opgraph.Mov, opgraph.Cast:
		return operand(0).limited(n.BitsRead(0))
	case opgraph.Add:
		return combineLinear(operand(0), operand(1), Sum.Plus)
	case opgraph.Sub:
		return combineLinear(operand(0), operand(1), Sum.Minus)
	case opgraph.Mul:
		return operand(0).times(operand(1))
	case opgraph.Shl:
		if count := operand(1); count.Bits > 0 && count.isInvariant() && count.Base.IsLiteral() {
			return operand(0).times(Linear{Base: Sum{Constant: 1 << n.Type.ShiftCount(count.Base.Constant)}, Bits: 64})
		}
	}
	return Linear{}
}

// OfOperand gives a carried operand a form only if its initial values continue the line backwards.
func (forms LinearForms) OfOperand(arg opgraph.Operand) Linear {
	a := forms[arg.Node]
	if len(arg.Init) != arg.Distance {
		return Linear{}
	}
	for i := arg.Distance - 1; i >= 0; i-- {
		var known bool
		a.Base, known = a.Base.Minus(a.Step)
		given := SumOf(arg.Init[i])
		if !known || given.LiveIns != a.Base.LiveIns || opgraph.LowBits(given.Constant^a.Base.Constant, a.Bits) != 0 {
			return Linear{}
		}
	}
	return a
}
