// Which values are base + step*k in iteration k. A graph has no host arithmetic, so a
// base or step is useful only if it is a short sum of immediates, and only such sums are tracked.

package opgraph

// sum is a literal plus up to two live-ins. Equal sums are equal structs.
type sum struct {
	liveIns  [2]string // the greater first, so absent ones last
	constant Word
}

func sumOf(m Immediate) sum {
	if m.LiveIn != "" {
		return sum{liveIns: [2]string{m.LiveIn}}
	}
	return sum{constant: m.Word}
}

func (s sum) isLiteral() bool { return s.liveIns[0] == "" }

// terms returns the immediates that add up to s, the literal last, and none for 0.
func (s sum) terms() []Immediate {
	var terms []Immediate
	for _, m := range [...]Immediate{{LiveIn: s.liveIns[0]}, {LiveIn: s.liveIns[1]}, {Word: s.constant}} {
		if m != (Immediate{}) {
			terms = append(terms, m)
		}
	}
	return terms
}

func (s sum) immediate() (Immediate, bool) {
	return Immediate{s.liveIns[0], s.constant}, s.isLiteral() || (s.liveIns[1] == "" && s.constant == 0)
}

func (s sum) wrapped(t Type) sum { return sum{s.liveIns, t.Wrap(s.constant)} }

func (s sum) plus(other sum) (sum, bool) {
	s.constant += other.constant
	for _, name := range other.liveIns {
		if name != "" && s.liveIns[1] != "" {
			return sum{}, false
		}
		if name != "" {
			s.liveIns = [2]string{max(name, s.liveIns[0]), min(name, s.liveIns[0])}
		}
	}
	return s, true
}

func (s sum) minus(other sum) (sum, bool) {
	s.constant -= other.constant
	for _, name := range other.liveIns {
		switch name {
		case "":
		case s.liveIns[0]:
			s.liveIns = [2]string{s.liveIns[1]}
		case s.liveIns[1]:
			s.liveIns[1] = ""
		default:
			return sum{}, false
		}
	}
	return s, true
}

func (s sum) times(other sum) (sum, bool) {
	if !other.isLiteral() {
		s, other = other, s
	}
	switch {
	case !other.isLiteral():
		return sum{}, false
	case s.isLiteral() || other.constant == 0:
		return sum{constant: s.constant * other.constant}, true
	}
	return s, other.constant == 1
}

// affine says that a word's low bits are those of base + step*k. With 0 bits it says nothing.
type affine struct {
	base, step sum
	bits       int
}

func (a affine) isInvariant() bool { return a.step == sum{} }

func (a affine) limited(bits int) affine {
	a.bits = min(a.bits, bits)
	return a
}

// combineAffine applies op to the bases and to the steps.
func combineAffine(a, b affine, op func(sum, sum) (sum, bool)) affine {
	base, baseKnown := op(a.base, b.base)
	step, stepKnown := op(a.step, b.step)
	if !baseKnown || !stepKnown {
		return affine{}
	}
	return affine{base, step, min(a.bits, b.bits)}
}

func (a affine) times(factor affine) affine {
	if !factor.isInvariant() {
		a, factor = factor, a
	}
	if !factor.isInvariant() {
		return affine{}
	}
	return combineAffine(a, affine{factor.base, factor.base, factor.bits}, sum.times)
}

// affineForms holds a form for each node.
type affineForms []affine

// findAffineForms expects the nodes in topological order.
func (g *Graph) findAffineForms() affineForms {
	order := make([]NodeID, len(g.Nodes))
	for id := range order {
		order[id] = NodeID(id)
	}
	return g.affineFormsIn(order)
}

func (g *Graph) affineFormsIn(order []NodeID) affineForms {
	forms := make(affineForms, len(g.Nodes))
	for id := range NodeID(len(g.Nodes)) {
		forms[id] = g.basicForm(id)
	}
	for _, id := range order {
		if forms[id].bits == 0 {
			forms[id] = forms.derive(&g.Nodes[id]).limited(g.Nodes[id].Type.Bits())
		}
	}
	return forms
}

// basicForm recognises immediates and counters, from which all other forms derive.
func (g *Graph) basicForm(id NodeID) affine {
	n := &g.Nodes[id]
	bits := n.Type.Bits()
	switch n.Op {
	case Const:
		return affine{base: sum{constant: n.Type.Wrap(n.Value.Word)}, bits: 64}
	case LiveIn:
		return affine{base: sumOf(n.Value), bits: bits}
	case Add:
		if state, step, ok := g.increment(n, id); ok && state.Distance == 1 {
			base, _ := sumOf(state.Init[0]).plus(step.base)
			return affine{base, step.base, min(bits, step.bits)}
		}
	case Phi:
		first, later := n.Args[phiFirst], n.Args[phiLater]
		next := &g.Nodes[later.Node]
		if state, step, ok := g.increment(next, id); ok && state.Distance == 0 && later.Distance == 1 && g.isImmediate(first) {
			start := g.basicForm(first.Node)
			return affine{start.base, step.base, min(bits, next.Type.Bits(), start.bits, step.bits)}
		}
	}
	return affine{}
}

// increment matches an add of an immediate to a value of the node counter.
func (g *Graph) increment(n *Node, counter NodeID) (state Operand, step affine, ok bool) {
	for i, arg := range n.Args {
		if n.Op == Add && arg.Node == counter && g.isImmediate(n.Args[1-i]) {
			return arg, g.basicForm(n.Args[1-i].Node), true
		}
	}
	return Operand{}, affine{}, false
}

func (forms affineForms) derive(n *Node) affine {
	operand := func(index int) affine { return forms.ofOperand(n.Args[index]) }
	switch n.Op {
	case Mov, Cast:
		return operand(0).limited(n.bitsRead(0))
	case Add:
		return combineAffine(operand(0), operand(1), sum.plus)
	case Sub:
		return combineAffine(operand(0), operand(1), sum.minus)
	case Mul:
		return operand(0).times(operand(1))
	case Shl:
		if count := operand(1); count.bits > 0 && count.isInvariant() && count.base.isLiteral() {
			return operand(0).times(affine{base: sum{constant: 1 << shiftCount(n.Form, count.base.constant)}, bits: 64})
		}
	}
	return affine{}
}

// ofOperand gives a carried operand a form only if its initial values continue the line backwards.
func (forms affineForms) ofOperand(arg Operand) affine {
	a := forms[arg.Node]
	if len(arg.Init) != arg.Distance {
		return affine{}
	}
	for i := arg.Distance - 1; i >= 0; i-- {
		var known bool
		a.base, known = a.base.minus(a.step)
		given := sumOf(arg.Init[i])
		if !known || given.liveIns != a.base.liveIns || lowBits(given.constant^a.base.constant, a.bits) != 0 {
			return affine{}
		}
	}
	return a
}
