// This file fits loads and stores to a machine's memory ports: predicates, offsets and address generators.

package legalize

import (
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

// lacksPredicatePort reports whether a node is an access whose predicate no memory port can take.
func (r *rewriter) lacksPredicatePort(id opgraph.NodeID) bool {
	n := r.node(id)
	_, isPredicated := n.Predicate()
	return n.Op.Class() == opgraph.ClassMemory && isPredicated && !r.steered[id] &&
		!r.anyUnit(n.Op, func(u *arch.Unit) bool { return len(u.Operands) >= len(n.Args) })
}

// removePredicate lets a load run anyway, since it cannot fault. It steers a store
// to the scratch word; the store keeps its predicate in the graph, unrouted.
func (r *rewriter) removePredicate(id opgraph.NodeID) {
	n := *r.node(id)
	if !r.lacksPredicatePort(id) || r.Wraps && n.Op == opgraph.Store { // a wrapped address could reach the scratch word
		return
	}
	predicate := r.zeroOrOne(n.Args[len(n.Args)-1])
	if n.Op == opgraph.Load {
		r.become(id, opgraph.Select, n.Type, predicate, r.moveAccess(id, n.Args[:1]), r.literal(n.Type, 0))
		return
	}
	address := r.emit(opgraph.Or, r.addressType(), r.unfoldOffset(id), r.emit(opgraph.Sub, r.addressType(), predicate, r.literal(r.addressType(), 1)))
	r.steered[r.replaceStore(id, address, n.Args[1], predicate)] = true
}

// replaceStore gives a predicated store other operands. Its value changes with them, so its name does too.
func (r *rewriter) replaceStore(id opgraph.NodeID, args ...opgraph.Operand) opgraph.NodeID {
	n := *r.node(id)
	if !r.isRead(id) {
		r.node(id).Name, r.node(id).Args = r.name(n.Name), args
		return id
	}
	store := r.moveAccess(id, args)
	r.become(id, opgraph.Select, n.Type, n.Args[2], n.Args[1], r.literal(n.Type, 0))
	return store.Node
}

// storeBack serves where addresses wrap, and so could reach the scratch word: under a false predicate, a store
// writes back what it has just loaded. No other store of that array may come between the two.
func (r *rewriter) storeBack(order []opgraph.NodeID) {
	stores := map[string][]opgraph.NodeID{}
	var arrays []string
	for _, id := range order {
		if n := r.node(id); n.Op.Stores() {
			stores[n.Array] = append(stores[n.Array], id)
			if r.lacksPredicatePort(id) && !slices.Contains(arrays, n.Array) {
				arrays = append(arrays, n.Array)
			}
		}
	}
	for _, array := range arrays {
		var chain []opgraph.NodeID
		for _, id := range stores[array] {
			if n := *r.node(id); r.lacksPredicatePort(id) {
				r.line = n.Line
				old := r.emit(opgraph.Load, n.Type, n.Args[0])
				r.node(old.Node).Array, r.node(old.Node).Offset = n.Array, n.Offset
				id = r.replaceStore(id, n.Args[0], r.emit(opgraph.Select, n.Type, n.Args[2], n.Args[1], old))
				chain = append(chain, old.Node)
			}
			chain = append(chain, id)
		}
		for i, id := range chain {
			r.graph.Orders = append(r.graph.Orders, opgraph.Order{From: id, To: chain[(i+1)%len(chain)], Distance: (i + 1) / len(chain)})
		}
	}
}

func (r *rewriter) isRead(id opgraph.NodeID) bool {
	return slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool {
		return slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return arg.Node == id })
	})
}

// moveAccess adds a node that takes over an access and its order edges.
func (r *rewriter) moveAccess(id opgraph.NodeID, args []opgraph.Operand) opgraph.Operand {
	n := *r.node(id)
	n.Name, n.Args = r.name(n.Name), args
	moved := r.graph.Add(n)
	for i := range r.graph.Orders {
		for _, end := range []*opgraph.NodeID{&r.graph.Orders[i].From, &r.graph.Orders[i].To} {
			if *end == id {
				*end = moved
			}
		}
	}
	return opgraph.Operand{Node: moved}
}

// unfoldOffset moves an access's offset into an addition, and returns the address.
func (r *rewriter) unfoldOffset(id opgraph.NodeID) opgraph.Operand {
	if n := *r.node(id); n.Offset != (opgraph.Immediate{}) {
		address := r.emit(opgraph.Add, r.addressType(), n.Args[0], r.immediate(r.addressType(), n.Offset))
		r.node(id).Args[0], r.node(id).Offset = address, opgraph.Immediate{}
	}
	return r.node(id).Args[0]
}

// placeOffset lets the port add an immediate to the address where every port can, and a unit otherwise.
func (r *rewriter) placeOffset(id opgraph.NodeID) {
	n := r.node(id)
	if n.Op.Class() != opgraph.ClassMemory {
		return
	}
	if slices.ContainsFunc(n.Args, r.readsConstant) || r.isVariable(n.Offset) || r.anyUnit(n.Op, func(u *arch.Unit) bool { return u.Offset == arch.NoResource }) {
		r.unfoldOffset(id)
		return
	}
	sum := r.node(n.Args[0].Node)
	if r.AsIs || n.Offset != (opgraph.Immediate{}) || n.Args[0].Distance > 0 || !r.addsAddresses(sum) {
		return
	}
	for side, arg := range sum.Args {
		offset, _ := r.constant(arg)
		base := sum.Args[1-side]
		fits := offset.LiveIn == "" || offset.Type.Bits() >= r.addressType().Bits()
		if r.readsConstant(arg) && fits && arg.Distance == 0 && !r.readsConstant(base) && base.Node != n.Args[0].Node {
			r.absorbed[n.Args[0].Node] = true
			n.Args[0], n.Offset = base, offset.Immediate
			return
		}
	}
}

func (r *rewriter) addsAddresses(n *opgraph.Node) bool {
	return n.Op == opgraph.Add && n.Type.Bits() >= r.addressType().Bits()
}

// generator describes an address that is an immediate or a counter, if the ports can make it themselves.
func (r *rewriter) generator(id opgraph.NodeID) *schedule.Generator {
	n := r.node(id)
	if r.AsIs || n.Op.Class() != opgraph.ClassMemory || r.anyUnit(n.Op, func(u *arch.Unit) bool { return !u.Generator }) {
		return nil
	}
	address := n.Args[0]
	if fixed, _ := r.constant(address); r.readsConstant(address) && address.Distance == 0 && fixed.Type.Bits() >= r.addressType().Bits() {
		return &schedule.Generator{Start: fixed.Immediate}
	}
	counter, isCounter := analysis.CounterOf(r.graph, address.Node)
	if !isCounter || !r.addsAddresses(r.node(address.Node)) {
		return nil
	}
	start := counter.Start
	stride, _ := r.constant(counter.Step)
	switch {
	case stride.Type.Bits() < r.addressType().Bits() || r.isVariable(start) || r.isVariable(stride.Immediate):
		return nil
	case address.Distance == 1 && address.Init[0] == start:
	case address.Distance == 0 && start.LiveIn == "" && stride.LiveIn == "":
		start.Word += stride.Word
	default:
		return nil
	}
	r.absorbed[address.Node] = true
	return &schedule.Generator{Start: start, Stride: stride.Immediate}
}
