// This file orders the accesses to an array by the elements that they may reach on any data.
// It takes it that addresses stay inside their arrays: one that wraps could meet any other.

package analysis

import (
	"slices"

	"cgramap/opgraph"
)

const (
	never = -1
	// farthestSearched bounds the search for the least distance. An edge of this distance stands for all longer ones.
	farthestSearched = 64
)

// OrderAccesses adds an order edge to g wherever two nodes may touch the same element, one of them storing, and no path of
// edges orders them. It returns those edges. They keep g's meaning, and make it independent of the schedule
// for all data on which no address wraps around its array.
func OrderAccesses(g *opgraph.Graph) ([]opgraph.Order, error) {
	order, err := g.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	isOrdered := make([]bool, len(g.Nodes))
	for _, id := range orderedAccesses(g) {
		isOrdered[id] = true
	}
	forms, byArray := addressForms(g, order), map[string][]reach{}
	for _, id := range order {
		if n := &g.Nodes[id]; isOrdered[id] {
			address := combineLinear(forms.OfOperand(n.Args[0]), Linear{Base: SumOf(n.Offset), Bits: opgraph.I32.Bits()}, Sum.Plus)
			if n.Op.IsPackedAccess() { // which reaches its element's neighbours too
				address = Linear{}
			}
			byArray[n.Array] = append(byArray[n.Array], reach{id, n.Op.Stores(), address})
		}
	}
	least := map[[2]opgraph.NodeID]int{}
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
	return orderPairs(g, least, order), nil
}

// addressForms takes each value that is the same in all iterations, and that has no form of its own, as one more live-in.
func addressForms(g *opgraph.Graph, order []opgraph.NodeID) LinearForms {
	forms, named, isInvariant := linearFormsIn(g, order), g.Clone(), make([]bool, len(g.Nodes))
	for _, id := range order {
		n := &named.Nodes[id]
		isPure := n.Op.Class() != opgraph.ClassMemory && n.Op != opgraph.Phi && !n.Op.HasEffect()
		isInvariant[id] = isPure && !slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return arg.Distance > 0 || !isInvariant[arg.Node] })
		switch {
		case n.Op == opgraph.Input:
			n.Op, isInvariant[id] = opgraph.LiveIn, true
		case isInvariant[id] && forms[id].Bits == 0:
			*n = opgraph.Node{Op: opgraph.LiveIn, Form: opgraph.Form{Type: n.ResultType()}, Value: opgraph.Immediate{LiveIn: "\x00" + n.Name}}
		}
	}
	return linearFormsIn(named, order)
}

// reach is an access with its address, of which nothing is known if that has 0 bits.
type reach struct {
	node    opgraph.NodeID
	stores  bool
	address Linear
}

// byResidue splits accesses that all move by one step into groups that never meet, which spares an unrolled loop a test of each pair.
func byResidue(accesses []reach) map[int32][]reach {
	groups, first := map[int32][]reach{}, accesses[0].address
	for _, r := range accesses {
		a := r.address
		if a.Bits < opgraph.I32.Bits() || a.Step != first.Step || !a.Step.IsLiteral() || a.Base.LiveIns != first.Base.LiveIns {
			return map[int32][]reach{0: accesses}
		}
		residue := int32(a.Base.Constant - first.Base.Constant)
		if step := int32(a.Step.Constant); step != 0 {
			residue = (residue%step + step) % step
		}
		groups[residue] = append(groups[residue], r)
	}
	return groups
}

// noteMeetings notes the least distance from a store to the accesses after it, or to it from those before it, for one turn of the loop.
// It ends at a store that takes over the rest, which keeps the pairs few where nothing is known.
func noteMeetings(least map[[2]opgraph.NodeID]int, accesses []reach, store, direction int) {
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
		least[[2]opgraph.NodeID{accesses[from].node, accesses[to].node}] = distance
		if o := &accesses[other]; o.stores && distance == nearest && (o.address.Bits == 0 || nearest == 0 && o.address == accesses[store].address) {
			return
		}
	}
}

// leastDistance returns the least d from nearest up for which one address may equal another of d iterations later, or never.
func leastDistance(early, late *Linear, nearest int) int {
	bits := min(early.Bits, late.Bits)
	switch {
	case bits == 0 || early.Base.LiveIns != late.Base.LiveIns:
		return nearest
	case !early.Step.IsLiteral() || !late.Step.IsLiteral(): // a step may be 0, or as large as the gap
		if nearest == 0 && early.Step == late.Step && opgraph.LowBits(early.Base.Constant^late.Base.Constant, bits) != 0 {
			return 1
		}
		return nearest
	}
	// The addresses meet where (a - b) * k = b * d - gap, for an iteration k.
	signed := func(w opgraph.Word) int64 { return int64(w) << (64 - bits) >> (64 - bits) }
	a, b, gap := signed(early.Step.Constant), signed(late.Step.Constant), signed(early.Base.Constant-late.Base.Constant)
	divisor := gcd(a, b)
	if bits < opgraph.I32.Bits() { // a narrow counter wraps by itself
		divisor = gcd(divisor, 1<<bits)
	}
	switch {
	case divisor == 0 && gap != 0, divisor != 0 && gap%divisor != 0:
		return never
	case divisor == 0, bits < opgraph.I32.Bits() && a != b:
		return nearest
	case bits < opgraph.I32.Bits():
		return firstWhere(nearest, func(d int64) bool { return signed(opgraph.Word(b*d-gap)) == 0 })
	case a == b && gap/b < int64(nearest):
		return never
	case a == b:
		return int(min(gap/b, opgraph.MaxOrderDistance))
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
