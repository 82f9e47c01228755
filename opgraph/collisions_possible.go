// This file orders the accesses to an array by the elements that they may reach on any data.
// It takes it that addresses stay inside their arrays: one that wraps could meet any other.

package opgraph

import "slices"

const (
	never = -1
	// farthestSearched bounds the search for the least distance. An edge of this distance stands for all longer ones.
	farthestSearched = 64
)

// OrderAccesses adds an order edge to g wherever two nodes may touch the same element, one of them storing, and no path of
// edges orders them. It returns those edges. They keep g's meaning, and make it independent of the schedule
// for all data on which no address wraps around its array.
func (g *Graph) OrderAccesses() ([]Order, error) {
	order, err := g.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	isOrdered := make([]bool, len(g.Nodes))
	for _, id := range g.orderedAccesses() {
		isOrdered[id] = true
	}
	forms, byArray := g.addressForms(order), map[string][]reach{}
	for _, id := range order {
		if n := &g.Nodes[id]; isOrdered[id] {
			address := combineAffine(forms.ofOperand(n.Args[0]), affine{base: sumOf(n.Offset), bits: I32.Bits()}, sum.plus)
			byArray[n.Array] = append(byArray[n.Array], reach{id, n.Op == Store, address})
		}
	}
	least := map[[2]NodeID]int{}
	for _, all := range byArray {
		for _, accesses := range byResidue(all) {
			for at := range accesses {
				if accesses[at].stores {
					noteMeetings(least, accesses, at, 1)
					noteMeetings(least, accesses, at, -1)
				}
			}
		}
	}
	return g.orderPairs(least, order), nil
}

// addressForms takes each value that is the same in all iterations, and that has no form of its own, as one more live-in.
func (g *Graph) addressForms(order []NodeID) affineForms {
	forms, named, isInvariant := g.affineFormsIn(order), g.Clone(), make([]bool, len(g.Nodes))
	for _, id := range order {
		n := &named.Nodes[id]
		isPure := n.Op.Class() != ClassMemory && n.Op != Phi && !n.Op.HasEffect()
		isInvariant[id] = isPure && !slices.ContainsFunc(n.Args, func(arg Operand) bool { return arg.Distance > 0 || !isInvariant[arg.Node] })
		switch {
		case n.Op == Input:
			n.Op, isInvariant[id] = LiveIn, true
		case isInvariant[id] && forms[id].bits == 0:
			*n = Node{Op: LiveIn, Form: Form{Type: n.ResultType()}, Value: Immediate{LiveIn: "\x00" + n.Name}}
		}
	}
	return named.affineFormsIn(order)
}

// reach is an access with its address, of which nothing is known if that has 0 bits.
type reach struct {
	node    NodeID
	stores  bool
	address affine
}

// byResidue splits accesses that all move by one step into groups that never meet, which spares an unrolled loop a test of each pair.
func byResidue(accesses []reach) map[int32][]reach {
	groups, first := map[int32][]reach{}, accesses[0].address
	for _, r := range accesses {
		a := r.address
		if a.bits < I32.Bits() || a.step != first.step || !a.step.isLiteral() || a.base.liveIns != first.base.liveIns {
			return map[int32][]reach{0: accesses}
		}
		residue := int32(a.base.constant - first.base.constant)
		if step := int32(a.step.constant); step != 0 {
			residue = (residue%step + step) % step
		}
		groups[residue] = append(groups[residue], r)
	}
	return groups
}

// noteMeetings notes the least distance from a store to the accesses after it, or to it from those before it, for one turn of the loop.
// It ends at a store that takes over the rest, which keeps the pairs few where nothing is known.
func noteMeetings(least map[[2]NodeID]int, accesses []reach, store, direction int) {
	for n, away := len(accesses), 1; away < n; away++ {
		other := (store + direction*away + n) % n
		from, to := store, other
		if direction < 0 {
			from, to = other, store
		}
		nearest := 0
		if to < from {
			nearest = 1
		}
		distance := leastDistance(&accesses[from].address, &accesses[to].address, nearest)
		if distance == never {
			continue
		}
		least[[2]NodeID{accesses[from].node, accesses[to].node}] = distance
		if o := &accesses[other]; o.stores && distance == nearest && (o.address.bits == 0 || nearest == 0 && o.address == accesses[store].address) {
			return
		}
	}
}

// leastDistance returns the least d from nearest up for which one address may equal another of d iterations later, or never.
func leastDistance(early, late *affine, nearest int) int {
	bits := min(early.bits, late.bits)
	switch {
	case bits == 0 || early.base.liveIns != late.base.liveIns:
		return nearest
	case !early.step.isLiteral() || !late.step.isLiteral(): // a step may be 0, or as large as the gap
		if nearest == 0 && early.step == late.step && lowBits(early.base.constant^late.base.constant, bits) != 0 {
			return 1
		}
		return nearest
	}
	// The addresses meet where (a - b) * k = b * d - gap, for an iteration k.
	signed := func(w Word) int64 { return int64(w) << (64 - bits) >> (64 - bits) }
	a, b, gap := signed(early.step.constant), signed(late.step.constant), signed(early.base.constant-late.base.constant)
	divisor := gcd(a, b)
	if bits < I32.Bits() { // a narrow counter wraps by itself
		divisor = gcd(divisor, 1<<bits)
	}
	switch {
	case divisor == 0 && gap != 0, divisor != 0 && gap%divisor != 0:
		return never
	case divisor == 0, bits < I32.Bits() && a != b:
		return nearest
	case bits < I32.Bits():
		return firstWhere(nearest, func(d int64) bool { return signed(Word(b*d-gap)) == 0 })
	case a == b && gap/b < int64(nearest):
		return never
	case a == b:
		return int(min(gap/b, maxOrderDistance))
	}
	staysNegative := func(x int64) bool { return x != 0 && (x < 0) != (a-b < 0) }
	if staysNegative(b*int64(nearest)-gap) && (b == 0 || staysNegative(b)) {
		return never
	}
	return firstWhere(nearest, func(d int64) bool { return (b*d-gap)%(a-b) == 0 && (b*d-gap)/(a-b) >= 0 })
}

func firstWhere(nearest int, meet func(distance int64) bool) int {
	for d := nearest; d < farthestSearched; d++ {
		if meet(int64(d)) {
			return d
		}
	}
	return farthestSearched
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
