// This file computes 64-bit integers as pairs of words. In topological order, each wide node gets a pair of terms, and the
// other nodes are made to read those. An operand from an earlier iteration may close a cycle, so it gets its node last.

package legalize

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

const wordBits = 32

type pair = expand.Pair[*term]

// half is one word of a node's value.
type half struct {
	node   opgraph.NodeID
	isHigh bool
}

type splitter struct {
	*terms
	whole  *opgraph.Graph // as it was
	ranges analysis.Ranges
	pairs  map[opgraph.NodeID]pair
	// carried lists the words that later iterations read. Until they are placed, an operand has ^index for its node.
	carried []half
}

// isWide reports whether a node holds or reads more than a word, conditions aside.
func isWide(n *opgraph.Node) bool {
	return n.Type.Bits() > wordBits || n.Op.IsConversion() && n.From.Bits() > wordBits
}

func canSplit(n *opgraph.Node) bool {
	return n.IsImmediate() || !n.Type.IsFloat() && (n.Op.Class() == opgraph.ClassInteger || n.Op.Class() == opgraph.ClassIO)
}

// needsSplitting passes over wide immediates of which only the low word is read, since the host cuts those.
func (r *rewriter) needsSplitting() bool {
	return r.machine.Bits <= wordBits && (len(HighWords(r.Bindings, r.Variables).Writes) > 0 || slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool {
		i, hasCondition := n.ConditionOperand()
		return !n.IsImmediate() && isWide(&n) || hasCondition && r.node(n.Args[i].Node).ResultType().Bits() > wordBits
	}))
}

func (r *rewriter) splitWide() error {
	if !r.needsSplitting() {
		return nil
	}
	r.eachNode(r.replacePhi)
	order, err := r.graph.TopologicalOrder()
	if err != nil {
		return err
	}
	s := &splitter{terms: r.newTerms(), whole: r.graph.Clone(), ranges: analysis.FindRanges(r.graph, order), pairs: map[opgraph.NodeID]pair{}}
	for _, id := range order {
		if s.begin(id); isWide(r.node(id)) && !canSplit(r.node(id)) || s.isReplaced(id) && !s.split(id) {
			r.unsplit = r.refusal(id)
			return nil
		}
	}
	for _, id := range order {
		s.begin(id)
		s.rewire(id)
	}
	s.closeCycles()
	s.nameHalves(order)
	s.removeWide()
	r.Bindings, r.Variables = withHighWords(r.Bindings, r.Variables), VariablesInWords(r.Variables, r.machine)
	return nil
}

// isReplaced reports whether terms compute a node. Otherwise it stays, and only its operands change.
func (s *splitter) isReplaced(id opgraph.NodeID) bool {
	n := &s.whole.Nodes[id]
	return isWide(n) && n.Op != opgraph.Exit && n.Op != opgraph.Br && (n.Op != opgraph.Cast || n.Type.Bits() > wordBits)
}

// split gives a node its pair, and reports whether there is a rule for it.
func (s *splitter) split(id opgraph.NodeID) (ok bool) {
	n := &s.whole.Nodes[id]
	var p pair
	switch {
	case n.IsInvariant():
		p = s.invariant(n.Op, n.Value)
	case n.Op == opgraph.Cast && n.From.Bits() <= wordBits:
		low := s.read(n.Args[0]).Low
		if n.From.Bits() < wordBits && !low.bounds.Fits(n.From) {
			low = s.Apply(opgraph.Mov, n.From, low)
		}
		p = expand.Extend(s, low, n.From)
	case n.Op == opgraph.Output && len(n.Args) == 1:
		p = s.read(n.Args[0])
	default:
		op, args := n.Op, make([]pair, len(n.Args))
		for i, arg := range n.Args {
			if args[i] = s.read(arg); n.Role(i) == opgraph.RoleCondition {
				args[i] = pair{Low: s.condition(arg), High: s.Literal(opgraph.I32, 0)}
			}
		}
		if op == opgraph.Output { // whose value is 0 under a false predicate
			op, args = opgraph.Select, []pair{args[1], args[0], s.invariant(opgraph.Const, opgraph.Immediate{})}
		}
		if p, ok = expand.Wide(s, op, n.Type, args...); !ok {
			return false
		}
	}
	if p.Range == (analysis.Range{}) {
		p.Range = s.ranges[id]
	}
	p.Range = p.Range.Within(s.ranges[id])
	s.pairs[id] = p
	return true
}

// variableType returns the type of the word that a live-in is, which is narrow only for some variables.
func (s *splitter) variableType(m opgraph.Immediate) opgraph.Type {
	if v, isVariable := s.Reads[m.LiveIn]; isVariable {
		return bitsType(s.Variables[v].Type)
	}
	return opgraph.I64
}

func halvesOf(m opgraph.Immediate) (low, high opgraph.Immediate) {
	if m.LiveIn != "" {
		return m, opgraph.Immediate{LiveIn: opgraph.HighName(m.LiveIn)}
	}
	return opgraph.Immediate{Word: opgraph.I32.Wrap(m.Word)}, opgraph.Immediate{Word: opgraph.I32.Wrap(m.Word >> wordBits)}
}

func (s *splitter) invariant(op opgraph.Opcode, m opgraph.Immediate) pair {
	word := func(t opgraph.Type, m opgraph.Immediate) *term {
		return s.intern(recipe{op: op, t: t, value: m}, analysis.RangeOfImmediate(m).Wrapped(t))
	}
	if t := s.variableType(m); t.Bits() <= wordBits {
		return expand.Extend(s, word(t, m), t)
	}
	low, high := halvesOf(m)
	return pair{Low: word(opgraph.I32, low), High: word(opgraph.I32, high)}
}

// pairOf returns the 64 bits of a node's word. Those of a node that is replaced must have been made.
func (s *splitter) pairOf(id opgraph.NodeID) pair {
	if _, isMade := s.pairs[id]; !isMade {
		t := opgraph.IntType(wordBits, s.whole.Nodes[id].ResultType().IsSigned())
		s.pairs[id] = expand.Extend(s, s.given(opgraph.Operand{Node: id}, s.ranges[id]), t)
	}
	return s.pairs[id]
}

func (s *splitter) read(arg opgraph.Operand) pair {
	if arg.Distance == 0 {
		return s.pairOf(arg.Node)
	}
	carry := func(h half, initial []opgraph.Immediate, bounds analysis.Range) *term {
		if !slices.Contains(s.carried, h) {
			s.carried = append(s.carried, h)
		}
		return s.given(opgraph.Operand{Node: ^opgraph.NodeID(slices.Index(s.carried, h)), Distance: arg.Distance, Init: initial}, bounds)
	}
	bounds, lows, highs := s.ranges.Of(arg), make([]opgraph.Immediate, arg.Distance), make([]opgraph.Immediate, arg.Distance)
	for i, m := range arg.Init {
		if lows[i], highs[i] = halvesOf(m); s.variableType(m).Bits() <= wordBits {
			highs[i] = opgraph.Immediate{}
		}
	}
	p := pair{Range: bounds, Low: carry(half{arg.Node, false}, lows, bounds)}
	p.High = carry(half{arg.Node, true}, highs, analysis.Range{Min: bounds.Min >> wordBits, Max: bounds.Max >> wordBits})
	for i, m := range arg.Init { // no register holds the high word of a narrow variable
		if t := s.variableType(m); t.Bits() <= wordBits && t.IsSigned() {
			mask := make([]opgraph.Immediate, i+1)
			mask[i].Word = ^opgraph.Word(0)
			isThen := s.given(opgraph.Operand{Node: s.place(s.Literal(opgraph.I32, 0)).Node, Distance: i + 1, Init: mask}, analysis.Range{Min: -1})
			p.High = s.Apply(opgraph.Or, opgraph.I32, p.High, s.Apply(opgraph.And, opgraph.I32, isThen, s.invariant(opgraph.LiveIn, m).High))
		}
	}
	return p
}

// condition returns a word that is 0 only if all of an operand's bits are.
func (s *splitter) condition(arg opgraph.Operand) *term {
	p, bounds := s.read(arg), s.ranges.Of(arg)
	if bounds.Fits(opgraph.I32) || bounds.Fits(opgraph.U32) {
		return p.Low
	}
	return s.Apply(opgraph.Or, opgraph.I32, p.Low, p.High)
}

// rewire places the terms that a node needs, if it stays or is a result.
func (s *splitter) rewire(id opgraph.NodeID) {
	n := &s.whole.Nodes[id]
	v, isWrite := s.Writes[n.Name]
	switch isReplaced := s.isReplaced(id); {
	case n.Op == opgraph.Output && isWrite && v == opgraph.Condition && isReplaced:
		s.become(id, opgraph.Output, opgraph.I32, s.place(s.condition(opgraph.Operand{Node: id})))
	case n.Op == opgraph.Output:
		s.rewireOutput(id, isReplaced && !isWrite || isWrite && v >= 0 && s.Variables[v].Type.Bits() > wordBits)
	case n.Op.IsComparison() && isReplaced:
		s.replace(id, s.pairs[id].Low)
	case n.Op == opgraph.Cast && n.From.Bits() > wordBits && n.Type.Bits() == wordBits:
		s.replace(id, s.read(n.Args[0]).Low)
	case !isReplaced:
		s.rewireOperands(id)
	case s.Wraps && !n.IsImmediate(): // every node is a result
		s.place(s.pairs[id].Low)
		s.place(s.pairs[id].High)
	}
}

func (s *splitter) rewireOperands(id opgraph.NodeID) {
	n := &s.whole.Nodes[id]
	for i, arg := range n.Args {
		if s.whole.Nodes[arg.Node].ResultType().Bits() <= wordBits {
			continue
		}
		word := s.read(arg).Low
		if n.Role(i) == opgraph.RoleCondition {
			word = s.condition(arg)
		}
		placed := s.place(word)
		s.node(id).Args[i] = placed
	}
	if n := s.node(id); n.Type.Bits() > wordBits {
		n.Type = opgraph.I32
	} else if n.Op == opgraph.Cast && n.From.Bits() > wordBits {
		n.From = opgraph.I32
	}
}

// rewireOutput leaves the low word to the node, and gives the high word to another with the same predicate.
func (s *splitter) rewireOutput(id opgraph.NodeID, hasHigh bool) {
	n := &s.whole.Nodes[id]
	s.rewireOperands(id)
	if !hasHigh {
		return
	}
	value := s.pairOf(id)
	if s.isReplaced(id) {
		value = s.read(n.Args[0])
	}
	args := []opgraph.Operand{s.place(value.High)}
	if predicate, ok := n.Predicate(); ok {
		args = append(args, s.node(id).Args[predicate])
	}
	s.node(id).Name = opgraph.LowName(n.Name)
	s.graph.Add(opgraph.Node{Name: opgraph.HighName(n.Name), Op: opgraph.Output, Form: opgraph.Form{Type: opgraph.I32}, Args: args, Line: n.Line})
}

// closeCycles gives their nodes to the operands from earlier iterations. That may add nodes, with more such operands.
func (s *splitter) closeCycles() {
	nodes := map[half]opgraph.NodeID{}
	for id := opgraph.NodeID(0); int(id) < len(s.graph.Nodes); id++ {
		for i, arg := range s.node(id).Args {
			if arg.Node >= 0 {
				continue
			}
			h := s.carried[^arg.Node]
			if _, isPlaced := nodes[h]; !isPlaced {
				word := s.pairOf(h.node).Low
				if h.isHigh {
					word = s.pairOf(h.node).High
				}
				placed := s.place(word)
				if placed.Distance > 0 {
					placed = s.emit(opgraph.Mov, opgraph.I32, placed)
				}
				nodes[h] = placed.Node
			}
			s.node(id).Args[i].Node = nodes[h]
		}
	}
}

// nameHalves names each new node after the first wide one of which it is a word.
func (s *splitter) nameHalves(order []opgraph.NodeID) {
	isNamed := map[*term]bool{}
	name := func(v *term, name string) {
		if v.op != 0 && v.operand != nil && int(v.operand.Node) >= len(s.whole.Nodes) && !isNamed[v] {
			s.node(v.operand.Node).Name, isNamed[v] = name, true
		}
	}
	for _, id := range order {
		if n := &s.whole.Nodes[id]; n.ResultType().Bits() > wordBits && s.isReplaced(id) && n.Op != opgraph.Output && !n.IsImmediate() {
			name(s.pairs[id].Low, opgraph.LowName(n.Name))
			name(s.pairs[id].High, opgraph.HighName(n.Name))
		}
	}
}

// removeWide deletes the nodes that terms have replaced.
func (s *splitter) removeWide() {
	dead := make([]bool, len(s.graph.Nodes))
	for id := range dead {
		dead[id] = isWide(&s.graph.Nodes[id])
	}
	analysis.KeepOrderings(s.graph, s.whole, dead)
	s.graph.Remove(dead)
}
