// This file computes integers as pairs of words; for 64 bits on a machine of 16, it runs twice.
// In topological order, each wide node gets a pair of terms, and the
// other nodes are made to read those. An operand from an earlier iteration may close a cycle, so it gets its node last.

package legalize

import (
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

type pair = expand.Pair[*term]

// half is one word of a node's value.
type half struct {
	node   opgraph.NodeID
	isHigh bool
}

type splitter struct {
	*terms
	wordBits   int
	word       opgraph.Type // with a sign
	highWrites map[string]opgraph.VariableID
	whole      *opgraph.Graph // as it was
	ranges     analysis.Bounds
	pairs      map[opgraph.NodeID]pair
	// carried lists the words that later iterations read. Until they are placed, an operand has ^index for its node.
	carried []half
}

// isWide reports whether a node holds or reads more than a word, conditions aside.
func isWide(n *opgraph.Node, wordBits int) bool {
	return n.Type.Bits() > wordBits || n.Op.IsConversion() && n.From.Bits() > wordBits
}

func canSplit(n *opgraph.Node) bool {
	return n.IsImmediate() || !n.Type.IsFloat() && (n.Op.Class() == opgraph.ClassInteger || n.Op.Class() == opgraph.ClassIO)
}

func (r *rewriter) splitWide() error {
	for _, bits := range wordWidths(r.machine) {
		s := &splitter{terms: r.newTerms(), wordBits: bits, word: opgraph.IntType(bits, true), pairs: map[opgraph.NodeID]pair{}}
		s.splitsAgain, s.highWrites = bits > r.bits, highWords(r.Bindings, r.Variables, bits).Writes
		if err := s.run(); err != nil || r.unsplit != nil {
			return err
		}
		r.Bindings, r.Variables = inWords(r.Bindings, r.Variables, bits)
	}
	return nil
}

// isNeeded passes over wide immediates of which only the low word is read, since the host cuts those.
func (s *splitter) isNeeded() bool {
	return len(s.highWrites) > 0 || slices.ContainsFunc(s.graph.Nodes, func(n opgraph.Node) bool {
		i, hasCondition := n.ConditionOperand()
		return !n.IsImmediate() && isWide(&n, s.wordBits) || hasCondition && s.mayExceedWord(s.graph, n.Args[i])
	})
}

// mayExceedWord reports whether an operand may have more bits than a word. A comparison's initial value is any int.
func (s *splitter) mayExceedWord(g *opgraph.Graph, arg opgraph.Operand) bool {
	n := &g.Nodes[arg.Node]
	return s.resultType(n).Bits() > s.wordBits || s.wordBits == opgraph.ShortBits && !n.Type.IsFloat() && slices.ContainsFunc(arg.Init, func(m opgraph.Immediate) bool {
		return !analysis.RangeOfImmediate(m).Fits(s.word)
	})
}

func (s *splitter) run() error {
	if !s.isNeeded() {
		return nil
	}
	s.eachNode(s.replacePhi)
	if s.machine.HasShortWords() {
		s.splitAccesses()
	}
	order, err := s.graph.TopologicalOrder()
	if err != nil {
		return err
	}
	s.whole, s.ranges = s.graph.Clone(), analysis.FindBounds(s.graph, order, s.Known)
	for _, id := range order {
		if s.begin(id); isWide(s.node(id), s.wordBits) && !canSplit(s.node(id)) || s.isReplaced(id) && !s.split(id) {
			s.unsplit = s.refusal(id)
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
	return nil
}

// signed bounds a pair, given the range of the word that it stands for.
func (s *splitter) signed(r analysis.Range) analysis.Range {
	return r.Wrapped(opgraph.IntType(2*s.wordBits, true))
}

// isReplaced reports whether terms compute a node. Otherwise it stays, and only its operands change.
func (s *splitter) isReplaced(id opgraph.NodeID) bool {
	n := &s.whole.Nodes[id]
	return isWide(n, s.wordBits) && n.Op != opgraph.Exit && n.Op != opgraph.Br && (n.Op != opgraph.Cast || n.Type.Bits() > s.wordBits)
}

// split gives a node its pair, and reports whether there is a rule for it.
func (s *splitter) split(id opgraph.NodeID) (ok bool) {
	n := &s.whole.Nodes[id]
	var p pair
	switch {
	case n.IsInvariant():
		p = s.invariant(n.Op, n.Value)
	case n.Op == opgraph.Cast && n.From.Bits() <= s.wordBits:
		low := s.read(n.Args[0]).Low
		if n.From.Bits() < s.wordBits && !low.bounds.Fits(n.From) {
			low = s.Apply(opgraph.Mov, n.From, low)
		}
		p = expand.Extend(s, low, n.From, s.wordBits)
	case n.Op == opgraph.Output && len(n.Args) == 1:
		p = s.read(n.Args[0])
	default:
		op, args := n.Op, make([]pair, len(n.Args))
		for i, arg := range n.Args {
			if args[i] = s.read(arg); n.Role(i) == opgraph.RoleCondition {
				args[i] = pair{Low: s.condition(arg), High: s.Literal(s.word, 0)}
			}
		}
		if op == opgraph.Output { // whose value is 0 under a false predicate
			op, args = opgraph.Select, []pair{args[1], args[0], s.invariant(opgraph.Const, opgraph.Immediate{})}
		}
		if p, ok = expand.Wide(s, op, n.Type, args...); !ok {
			return false
		}
	}
	bounds := s.signed(s.ranges.Ranges[id])
	if p.Range == (analysis.Range{}) {
		p.Range = bounds
	}
	p.Range, p.IsCarried = p.Range.Within(bounds), false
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

func (s *splitter) halvesOf(m opgraph.Immediate) (low, high opgraph.Immediate) {
	if m.LiveIn != "" {
		return m, opgraph.Immediate{LiveIn: opgraph.HighName(m.LiveIn, s.wordBits)}
	}
	return opgraph.Immediate{Word: s.word.Wrap(m.Word)}, opgraph.Immediate{Word: s.word.Wrap(m.Word >> s.wordBits)}
}

func (s *splitter) invariant(op opgraph.Opcode, m opgraph.Immediate) pair {
	word := func(t opgraph.Type, m opgraph.Immediate) *term {
		return s.intern(recipe{op: op, t: t, value: m}, s.ranges.OfImmediate(m).Wrapped(t))
	}
	if t := s.variableType(m); t.Bits() <= s.wordBits {
		return expand.Extend(s, word(t, m), t, s.wordBits)
	}
	low, high := s.halvesOf(m)
	if t, fits := s.ranges.OfImmediate(m).TypeOf(s.wordBits); fits && m.LiveIn != "" {
		return expand.Extend(s, word(t, low), t, s.wordBits)
	}
	return pair{Low: word(s.word, low), High: word(s.word, high)}
}

// pairOf returns the two words that extend a node's own. Those of a node that is replaced must have been made.
func (s *splitter) pairOf(id opgraph.NodeID) pair {
	if _, isMade := s.pairs[id]; !isMade {
		t := opgraph.IntType(s.wordBits, s.resultType(&s.whole.Nodes[id]).IsSigned())
		s.pairs[id] = expand.Extend(s, s.given(opgraph.Operand{Node: id}, s.ranges.Ranges[id]), t, s.wordBits)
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
	bounds, lows, highs := s.signed(s.ranges.Of(arg)), make([]opgraph.Immediate, arg.Distance), make([]opgraph.Immediate, arg.Distance)
	for i, m := range arg.Init {
		if lows[i], highs[i] = s.halvesOf(m); s.variableType(m).Bits() <= s.wordBits {
			highs[i] = opgraph.Immediate{}
		}
	}
	p := pair{Range: bounds, IsCarried: true, Low: carry(half{arg.Node, false}, lows, bounds)}
	p.High = carry(half{arg.Node, true}, highs, analysis.Range{Min: bounds.Min >> s.wordBits, Max: bounds.Max >> s.wordBits})
	for i, m := range arg.Init { // no register holds the high word of a narrow variable
		if t := s.variableType(m); t.Bits() <= s.wordBits && t.IsSigned() {
			mask := make([]opgraph.Immediate, i+1)
			mask[i].Word = ^opgraph.Word(0)
			isThen := s.given(opgraph.Operand{Node: s.place(s.Literal(s.word, 0)).Node, Distance: i + 1, Init: mask}, analysis.Range{Min: -1})
			p.High = s.Apply(opgraph.Or, s.word, p.High, s.Apply(opgraph.And, s.word, isThen, s.invariant(opgraph.LiveIn, m).High))
		}
	}
	return p
}

// condition returns a word that is 0 only if all of an operand's bits are.
func (s *splitter) condition(arg opgraph.Operand) *term {
	p, bounds := s.read(arg), s.ranges.Of(arg)
	if _, fits := bounds.TypeOf(s.wordBits); fits {
		return p.Low
	}
	return s.Apply(opgraph.Or, s.word, p.Low, p.High)
}

// rewire places the terms that a node needs, if it stays or is a result.
func (s *splitter) rewire(id opgraph.NodeID) {
	n := &s.whole.Nodes[id]
	v, isWrite := s.Writes[n.Name]
	_, writesHigh := s.highWrites[opgraph.HighName(n.Name, s.wordBits)]
	switch isReplaced := s.isReplaced(id); {
	case n.Op == opgraph.Output && isWrite && v == opgraph.Condition && isReplaced:
		s.become(id, opgraph.Output, s.word, s.place(s.condition(opgraph.Operand{Node: id})))
	case n.Op == opgraph.Output:
		s.rewireOutput(id, isReplaced && !isWrite || writesHigh)
	case n.Op.IsComparison() && isReplaced:
		s.replace(id, s.pairs[id].Low)
	case n.Op == opgraph.Cast && n.From.Bits() > s.wordBits && n.Type.Bits() == s.wordBits:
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
		if s.resultType(&s.whole.Nodes[arg.Node]).Bits() <= s.wordBits && (n.Role(i) != opgraph.RoleCondition || !s.mayExceedWord(s.whole, arg)) {
			continue
		}
		word := s.read(arg).Low
		if n.Role(i) == opgraph.RoleCondition {
			word = s.condition(arg)
		}
		placed := s.place(word)
		s.node(id).Args[i] = placed
	}
	if n := s.node(id); n.Type.Bits() > s.wordBits {
		n.Type = s.word
	} else if n.Op == opgraph.Cast && n.From.Bits() > s.wordBits {
		n.From = s.word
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
	t := s.word
	if _, isWrite := s.Writes[n.Name]; !isWrite && n.Type == opgraph.U32 { // the host extends the whole as it does this word
		t = opgraph.U16
	}
	s.node(id).Name = opgraph.LowName(n.Name, s.wordBits)
	s.graph.Add(opgraph.Node{Name: opgraph.HighName(n.Name, s.wordBits), Op: opgraph.Output, Form: opgraph.Form{Type: t}, Args: args, Line: n.Line})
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
					placed = s.emit(opgraph.Mov, s.word, placed)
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
		if n := &s.whole.Nodes[id]; s.resultType(n).Bits() > s.wordBits && s.isReplaced(id) && n.Op != opgraph.Output && !n.IsImmediate() {
			name(s.pairs[id].Low, opgraph.LowName(n.Name, s.wordBits))
			name(s.pairs[id].High, opgraph.HighName(n.Name, s.wordBits))
		}
	}
}

// removeWide deletes the nodes that terms have replaced.
func (s *splitter) removeWide() {
	dead := make([]bool, len(s.graph.Nodes))
	for id := range s.whole.Nodes {
		dead[id] = isWide(&s.graph.Nodes[id], s.wordBits)
	}
	s.markUnreadHalves(dead)
	analysis.KeepOrderings(s.graph, s.whole, dead)
	s.graph.Remove(dead)
	s.graph.Orders = slices.DeleteFunc(s.graph.Orders, s.crossesHalves)
}
