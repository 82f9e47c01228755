// Strength reduction. Each operand that is base + step*k is read from a counter with that step,
// Plus at most one immediate. An access adds an immediate to its address for nothing,
// so counters are chosen to be few. The result is kept only if it costs less than the graph did.

package passes

import (
	"cmp"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// progression is base + step*k in type t.
type progression struct {
	t    opgraph.Type
	step opgraph.Immediate
	base analysis.Sum
}

func (p progression) withBase(base analysis.Sum) progression {
	return progression{p.t, p.step, base.Wrapped(p.t)}
}

// withoutLiteral is the same for progressions that differ by a literal.
func (p progression) withoutLiteral() progression {
	return p.withBase(analysis.Sum{LiveIns: p.base.LiveIns})
}

// affineUse is an operand that a counter can serve.
type affineUse struct {
	consumer opgraph.NodeID
	index    int
	old      opgraph.Operand
	progression
	isAddress bool
}

type reducer struct {
	*rewriter
	counted  map[progression]opgraph.Operand // what the counters give
	relative map[progression]progression     // one of those for each withoutLiteral
	offset   map[progression]opgraph.Operand // a counter plus an immediate
	votes    map[progression]int             // how many progressions a counter with this start would serve
}

func reduceStrength(r *rewriter) {
	uses := r.findAffineUses()
	costBefore, pinnedBefore := r.cost(), slices.Clone(r.pinned)
	s := reducer{r, map[progression]opgraph.Operand{}, map[progression]progression{}, map[progression]opgraph.Operand{}, countVotes(uses)}
	slices.SortStableFunc(uses, func(a, b affineUse) int {
		return cmp.Or(cmp.Compare(a.freedom(), b.freedom()), cmp.Compare(a.lead(), b.lead()))
	})
	var replaced []opgraph.NodeID
	for _, use := range uses {
		r.setOperand(use.consumer, use.index, s.provide(use))
		replaced = append(replaced, use.old.Node)
	}
	for id, wasUsed := range r.feeders(replaced) {
		if wasUsed {
			r.release(opgraph.NodeID(id))
		}
	}
	if r.cost() >= costBefore {
		r.pinned = pinnedBefore
		for _, use := range uses {
			r.setOperand(use.consumer, use.index, use.old)
		}
	}
}

// findAffineUses returns the operands at which affine values enter the rest of the graph.
func (r *rewriter) findAffineUses() []affineUse {
	forms := analysis.FindLinearForms(r.Graph)
	stays := make([]bool, len(r.Nodes))
	var pending []opgraph.NodeID
	keep := func(id opgraph.NodeID) {
		if !stays[id] {
			stays[id], pending = true, append(pending, id)
		}
	}
	for id := range opgraph.NodeID(len(r.Nodes)) {
		if forms[id].Bits == 0 || !r.wasRead[id] {
			keep(id)
		}
	}
	var uses []affineUse
	for ; len(pending) > 0; pending = pending[1:] {
		id := pending[0]
		n := &r.Nodes[id]
		for i, arg := range n.Args {
			form, t := forms.OfOperand(arg), opgraph.IntType(max(32, n.BitsRead(i)), true)
			step, isImmediate := form.Step.Wrapped(t).Immediate()
			use := affineUse{id, i, arg, progression{t, step, form.Base.Wrapped(t)}, n.Role(i) == opgraph.RoleAddress}
			if form.Bits >= max(1, n.BitsRead(i)) && isImmediate && step != (opgraph.Immediate{}) &&
				len(use.base.Terms()) <= 2 && !n.HasFixedDistance(i) {
				uses = append(uses, use)
			} else {
				keep(arg.Node)
			}
		}
	}
	return uses
}

// freedom grows with the number of counters that could serve a use at no cost. The least free choose first.
func (use affineUse) freedom() int {
	switch {
	case len(use.base.Terms()) == 2:
		return 1
	case !use.isAddress:
		return 0
	case !use.base.IsLiteral():
		return 2
	}
	return 3
}

// lead grows along the direction of counting, so that i comes before i+1, which i's counter also gives.
func (p progression) lead() int64 {
	if int64(p.step.Word) < 0 {
		return -int64(p.base.Constant)
	}
	return int64(p.base.Constant)
}

// starts returns the first values of the counters from which p is one immediate away, a literal first.
func (p progression) starts() []progression {
	terms := p.base.Terms()
	switch {
	case p.base.IsLiteral():
		return []progression{p}
	case len(terms) == 1:
		return []progression{p.withBase(analysis.Sum{}), p}
	}
	return []progression{p.withBase(analysis.SumOf(terms[1])), p.withBase(analysis.SumOf(terms[0]))}
}

func countVotes(uses []affineUse) map[progression]int {
	votes, voted := map[progression]int{}, map[progression]bool{}
	for _, use := range uses {
		if !voted[use.progression] {
			voted[use.progression] = true
			for _, start := range use.starts() {
				votes[start]++
			}
		}
	}
	return votes
}

func (s *reducer) provide(use affineUse) opgraph.Operand {
	p := use.progression
	if _, counted := s.counted[p]; !counted && use.freedom() == 0 {
		s.addCounter(use.old.Node, p)
	}
	near, found := s.nearestCounted(p)
	if !found {
		near = slices.MaxFunc(p.starts(), func(a, b progression) int { return s.votes[a] - s.votes[b] })
		s.addCounter(use.old.Node, near)
	}
	if operand, counted := s.counted[p]; counted {
		return operand
	}
	if _, made := s.offset[p]; !made {
		difference, _ := p.base.Minus(near.base)
		offset, _ := difference.Wrapped(p.t).Immediate()
		s.offset[p] = s.addOperation(use.old.Node, opgraph.Add, p.t, s.counted[near], s.addImmediate(use.old.Node, p.t, offset))
	}
	return s.offset[p]
}

// nearestCounted finds a counter's progression that is at most one immediate from p.
func (s *reducer) nearestCounted(p progression) (progression, bool) {
	for _, term := range p.base.Terms() {
		rest, _ := p.base.Minus(analysis.SumOf(term))
		if _, counted := s.counted[p.withBase(rest)]; counted {
			return p.withBase(rest), true
		}
	}
	near, found := s.relative[p.withoutLiteral()]
	return near, found
}

// addCounter adds a node that gives p when read from the iteration before, and p plus its step when read at once.
func (s *reducer) addCounter(origin opgraph.NodeID, p progression) {
	start, _ := p.base.Immediate()
	step := s.addImmediate(origin, p.t, p.step)
	counter := s.add(origin, "counter", opgraph.Node{Op: opgraph.Add, Form: opgraph.Form{Type: p.t}})
	previous := opgraph.Operand{Node: counter.Node, Distance: 1, Init: []opgraph.Immediate{start}}
	s.setOperands(counter.Node, previous, step)
	nextBase, _ := p.base.Plus(analysis.SumOf(p.step))
	next := p.withBase(nextBase)
	s.counted[next], s.relative[next.withoutLiteral()] = counter, next
	s.counted[p], s.relative[p.withoutLiteral()] = previous, p
}

// cost weighs the live operations. It leaves out an immediate's addition that only
// accesses read, and a counter's twin, which merge-duplicates will remove.
func (r *rewriter) cost() (total int) {
	const operationCost, multiplyCost = 2, 3
	live := r.live()
	needsUnit := make([]bool, len(r.Nodes))
	for id := range r.Nodes {
		n := &r.Nodes[id]
		for i, arg := range n.Args {
			folds := n.Role(i) == opgraph.RoleAddress && arg.Distance == 0 && n.Offset == opgraph.Immediate{}
			needsUnit[arg.Node] = needsUnit[arg.Node] || (live[id] && !folds)
		}
	}
	type counter struct {
		analysis.Linear
		t opgraph.Type
	}
	counters := map[counter]bool{}
	for id := range opgraph.NodeID(len(r.Nodes)) {
		switch n, form := &r.Nodes[id], analysis.BasicForm(r.Graph, id); {
		case !live[id] || n.IsImmediate():
		case n.Op == opgraph.Add && form.Bits > 0:
			counters[counter{form, n.Type}] = true
		case n.Op == opgraph.Mul:
			total += multiplyCost
		case n.Op != opgraph.Add || needsUnit[id] || !slices.ContainsFunc(n.Args, r.IsImmediate):
			total += operationCost
		}
	}
	return total + len(counters)*operationCost
}
