// This file relates the two ways in which an address wraps around its array. A graph's address wraps by a remainder, and a memory
// port has no divider. They agree if the array's length is a power of two, and otherwise near the array.

package opgraph

import (
	"maps"
	"math/bits"
	"slices"
)

// PortIndex is [ElementIndex] as a memory port computes it: with a mask up to the next power of two, and one subtraction.
// A negative address counts back from the array's end. The two are equal for addresses within that power on either side of 0.
func PortIndex(address Word, length int) int {
	index := int(int32(address))
	if uint(index) < uint(length) {
		return index
	}
	rest := max(index, ^index) & (1<<bits.Len(uint(length-1)) - 1)
	if rest >= length {
		rest -= length
	}
	if index < 0 {
		return length - 1 - rest
	}
	return rest
}

// Stray is an access for which a memory port reaches another element than the graph does.
type Stray struct {
	Node            NodeID
	Address, Length int
	// IsSkipped says that its predicate was false each time. It still runs on a port that takes no predicate.
	IsSkipped bool
}

// Strays returns the accesses that stray in a launch, in the order of their nodes. It leaves l's memory as it is.
func (g *Graph) Strays(l Launch) ([]Stray, error) {
	values := map[NodeID][]Word{} // of what accesses read, by iteration
	for _, n := range g.Nodes {
		for i := 0; n.Op.Class() == ClassMemory && i < len(n.Args); i++ {
			values[n.Args[i].Node] = nil
		}
	}
	if len(values) == 0 || l.Memory == nil {
		return nil, nil
	}
	l.Memory = l.Memory.Clone()
	outcome, err := g.Evaluate(l, func(_ int, all []Word) {
		for id := range values {
			values[id] = append(values[id], all[id])
		}
	})
	if err != nil {
		return nil, err
	}
	resolve := (&Evaluator{launch: l}).resolve
	read := func(arg Operand, iteration int) Word {
		if iteration < arg.Distance {
			return resolve(arg.Init[iteration])
		}
		return values[arg.Node][iteration-arg.Distance]
	}
	var strays []Stray
	for id := range NodeID(len(g.Nodes)) {
		n := &g.Nodes[id]
		if n.Op.Class() != ClassMemory {
			continue
		}
		stray := Stray{Node: NodeID(-1), Length: lengthAt(n, l.Memory), IsSkipped: true}
		predicate, isPredicated := n.Predicate()
		for i := 0; i < outcome.Trips && stray.Length > 0 && stray.IsSkipped; i++ {
			address := read(n.Args[0], i) + resolve(n.Offset)
			if g.HasShortAddresses {
				address = ShortAddress(address, stray.Length)
			}
			if PortIndex(address, stray.Length) != ElementIndex(address, stray.Length) {
				stray.Node, stray.Address, stray.IsSkipped = id, int(int32(address)), isPredicated && read(n.Args[predicate], i) == 0
			}
		}
		if stray.Node == id {
			strays = append(strays, stray)
		}
	}
	return strays, nil
}

// lengthAt returns the number of elements around which an access wraps.
func lengthAt(n *Node, memory *Memory) int {
	array, isThere := memory.Find(n.Array)
	if whole, _, isHalf := HalfOfArray(n.Array); isHalf && !isThere {
		array, _ = memory.Find(whole)
	}
	if n.Op.IsPackedAccess() {
		return array.PackedLen()
	}
	return array.Len
}

// lengthName returns the name of the live-in that holds an access's lengthAt.
func lengthName(n *Node) string {
	if n.Op.IsPackedAccess() {
		return "packed_length(" + n.Array + ")"
	}
	return "length(" + n.Array + ")"
}

// WrapByRemainder takes the address of each stray access modulo its array's length, so that it never strays again.
// The length is a live-in, which [Graph.WithLengths] supplies.
func (g *Graph) WrapByRemainder(strays []Stray) {
	name := g.Namer()
	for _, stray := range strays {
		access := g.Nodes[stray.Node]
		add := func(stem string, op Opcode, value Immediate, args ...Operand) Operand {
			return Operand{Node: g.Add(Node{Name: name(access.Name + "_" + stem), Op: op, Form: Form{Type: I32}, Value: value, Args: args, Line: access.Line})}
		}
		address := access.Args[0]
		if access.Offset != (Immediate{}) {
			address = add("address", Add, Immediate{}, address, add("offset", access.Offset.Opcode(), access.Offset))
		}
		address = add("wrapped", Rem, Immediate{}, address, add("length", LiveIn, Immediate{LiveIn: lengthName(&access)}))
		g.Nodes[stray.Node].Args[0], g.Nodes[stray.Node].Offset = address, Immediate{}
	}
}

// WithLengths returns l with the lengths of its arrays in the live-ins that [Graph.WrapByRemainder] has added.
func (g *Graph) WithLengths(l Launch) Launch {
	read, given := g.LiveIns(), l.LiveIns
	hasLength := func(n Node) bool { return n.Op.Class() == ClassMemory && read[lengthName(&n)] }
	if l.Memory == nil || !slices.ContainsFunc(g.Nodes, hasLength) {
		return l
	}
	l.LiveIns = map[string]Word{}
	maps.Copy(l.LiveIns, given)
	for _, n := range g.Nodes {
		if hasLength(n) {
			l.LiveIns[lengthName(&n)] = Word(lengthAt(&n, l.Memory))
		}
	}
	return l
}
