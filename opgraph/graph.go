// Package opgraph defines the dataflow graph of one loop body, the meaning of its
// opcodes, its verifier and evaluator, and its DOT form.
package opgraph

import (
	"fmt"
	"slices"
)

// NodeID is an index into Graph.Nodes.
type NodeID int32

// Graph is one iteration of a loop. Every cycle in it has a positive total distance.
type Graph struct {
	Name   string
	Nodes  []Node
	Orders []Order
	// HasShortAddresses says that an access reads its address as [ShortAddress] does, and may name the half of an array.
	HasShortAddresses bool
}

// Node is one operation. Its value in an iteration is its result: for a load, store or output
// the word moved, or 0 under a false predicate.
type Node struct {
	Name string // unique in its graph
	Op   Opcode
	Form
	Args   []Operand
	Value  Immediate // of a const, livein or input
	Array  string    // of a load or store
	Offset Immediate // added to a load's or store's address
	Line   int       // in the source, or 0
}

// Operand is a data edge, kept at its consumer. In iteration i it carries the value
// of Node in iteration i-Distance, or Init[i] while i < Distance.
type Operand struct {
	Node     NodeID
	Distance int
	Init     []Immediate // one for each of the first Distance iterations; a phi ignores those of its later operand, which may have none
}

// Immediate is a word that stays the same throughout a launch:
// the live-in value of this name or, if the name is empty, Word.
type Immediate struct {
	LiveIn string
	Word   Word
}

// Order is an edge that carries nothing: To runs after From of Distance iterations earlier.
type Order struct {
	From, To NodeID
	Distance int
	// IsDoubtful says that the accesses may never meet: the front end could only not rule it out. It serves explanations, and is not stored.
	IsDoubtful bool
}

// Add appends a node, whose name must be new.
func (g *Graph) Add(n Node) NodeID {
	g.Nodes = append(g.Nodes, n)
	return NodeID(len(g.Nodes) - 1)
}

// Clone returns a copy that shares nothing with g.
func (g *Graph) Clone() *Graph {
	c := &Graph{Name: g.Name, Nodes: slices.Clone(g.Nodes), Orders: slices.Clone(g.Orders), HasShortAddresses: g.HasShortAddresses}
	for i := range c.Nodes {
		args := slices.Clone(c.Nodes[i].Args)
		for j := range args {
			args[j].Init = slices.Clone(args[j].Init)
		}
		c.Nodes[i].Args = args
	}
	return c
}

// Remove deletes the nodes for which dead is true, with their order edges, and renumbers the rest.
// No other node may read them.
func (g *Graph) Remove(dead []bool) {
	newID := make([]NodeID, len(g.Nodes))
	kept := g.Nodes[:0]
	for id, n := range g.Nodes {
		newID[id] = NodeID(len(kept))
		if !dead[id] {
			kept = append(kept, n)
		}
	}
	g.Nodes = kept
	g.Orders = slices.DeleteFunc(g.Orders, func(o Order) bool { return dead[o.From] || dead[o.To] })
	g.renumber(newID)
}

// renumber makes the edges follow nodes that have moved.
func (g *Graph) renumber(newID []NodeID) {
	for _, n := range g.Nodes {
		for i := range n.Args {
			n.Args[i].Node = newID[n.Args[i].Node]
		}
	}
	for i := range g.Orders {
		g.Orders[i].From, g.Orders[i].To = newID[g.Orders[i].From], newID[g.Orders[i].To]
	}
}

// Namer returns a function that makes names from a stem. They differ from
// each other and from those that g has now.
func (g *Graph) Namer() func(stem string) string {
	taken := make(map[string]bool, len(g.Nodes))
	for i := range g.Nodes {
		taken[g.Nodes[i].Name] = true
	}
	last := map[string]int{}
	return func(stem string) string {
		for {
			last[stem]++
			if name := fmt.Sprintf("%s_%d", stem, last[stem]); !taken[name] {
				taken[name] = true
				return name
			}
		}
	}
}

// IsImmediate reports whether the node is a const or a livein, which take no unit.
func (n *Node) IsImmediate() bool { return n.Op.Class() == ClassImmediate }

// ResultType returns the type of the node's value.
func (n *Node) ResultType() Type { return n.Op.ResultType(n.Form) }
