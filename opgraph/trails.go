// Trails to balance. An edge's latency is the number of cycles from its producer's start to its
// consumer's use of that value: start(consumer) + distance*II - start(producer). Around any closed
// walk the starts cancel, so the signed latencies add up to II times the signed distances.
// The walks that the edges outside a spanning forest close are a basis of all closed walks,
// and a breadth-first forest keeps them short.

package opgraph

import (
	"fmt"
	"slices"
	"strings"
)

// Constraint is a closed walk over data edges, for which
// the sum of Sign times the edge's latency is Distance times II.
type Constraint struct {
	Edges    []SignedEdge // in the order of the walk
	Distance int          // never negative
}

// SignedEdge is a data edge, named by where it ends.
type SignedEdge struct {
	Consumer NodeID
	Operand  int
	Sign     int // 1 where the walk follows the edge, -1 where it runs against it
}

// Trails returns independent constraints that imply all others on the latencies of g's data edges.
// There are edges - nodes + components of them. Immediates and their edges do not count, since they
// are at hand in every cycle; nor do order edges, which bound a latency without fixing it.
func (g *Graph) Trails() []Constraint {
	var edges []SignedEdge
	leaving := make([][]SignedEdge, len(g.Nodes))
	for id := range NodeID(len(g.Nodes)) {
		for i, arg := range g.Nodes[id].Args {
			if !g.Nodes[arg.Node].IsImmediate() {
				e := SignedEdge{id, i, 1}
				edges = append(edges, e)
				leaving[arg.Node] = append(leaving[arg.Node], e)
				leaving[id] = append(leaving[id], e.reversed())
			}
		}
	}
	forest := g.breadthFirstForest(leaving)
	var constraints []Constraint
	for _, e := range edges {
		if from, to := g.ends(e); forest[to].entry != e && forest[from].entry != e.reversed() {
			constraints = append(constraints, g.closeWalk(forest, e))
		}
	}
	return constraints
}

func (e SignedEdge) reversed() SignedEdge { return SignedEdge{e.Consumer, e.Operand, -e.Sign} }

// ends returns the nodes at which a walk enters and leaves e.
func (g *Graph) ends(e SignedEdge) (from, to NodeID) {
	producer := g.Nodes[e.Consumer].Args[e.Operand].Node
	if e.Sign < 0 {
		return e.Consumer, producer
	}
	return producer, e.Consumer
}

type treeNode struct {
	entry  SignedEdge // from the parent
	parent NodeID
	depth  int // 1 at a root
}

func (g *Graph) breadthFirstForest(leaving [][]SignedEdge) []treeNode {
	forest := make([]treeNode, len(g.Nodes))
	for root := range NodeID(len(g.Nodes)) {
		if forest[root].depth > 0 {
			continue
		}
		forest[root].depth = 1
		for queue := []NodeID{root}; len(queue) > 0; queue = queue[1:] {
			for _, e := range leaving[queue[0]] {
				if from, to := g.ends(e); forest[to].depth == 0 {
					forest[to] = treeNode{e, from, forest[from].depth + 1}
					queue = append(queue, to)
				}
			}
		}
	}
	return forest
}

// closeWalk goes from the common ancestor of e's ends down the tree, over e, and back up.
func (g *Graph) closeWalk(forest []treeNode, e SignedEdge) Constraint {
	var down, up []SignedEdge
	for from, to := g.ends(e); from != to; {
		if forest[from].depth >= forest[to].depth {
			down, from = append(down, forest[from].entry), forest[from].parent
		} else {
			up, to = append(up, forest[to].entry.reversed()), forest[to].parent
		}
	}
	slices.Reverse(down)
	c := Constraint{Edges: slices.Concat(down, []SignedEdge{e}, up)}
	for _, step := range c.Edges {
		c.Distance += step.Sign * g.Nodes[step.Consumer].Args[step.Operand].Distance
	}
	if c.Distance < 0 {
		c = Constraint{reversedWalk(c.Edges), -c.Distance}
	}
	return c
}

func reversedWalk(walk []SignedEdge) []SignedEdge {
	reversed := make([]SignedEdge, len(walk))
	for i, e := range walk {
		reversed[len(walk)-1-i] = e.reversed()
	}
	return reversed
}

// isCycle reports whether the walk follows all its edges. If not, it is a pair of trails.
func (c Constraint) isCycle() bool { return !slices.ContainsFunc(c.Edges, runsAgainst) }

func runsAgainst(e SignedEdge) bool { return e.Sign < 0 }

// Format prints a constraint of g on one line, as an equation between latencies.
// "a -1-> b" is the edge from a into operand 1 of b; "b <-1- a" runs against it and counts negatively.
//
//	cycle: a -0-> b -1-> a = 1*II
//	pair: a -0-> b -0-> c = a -1-> c + 2*II
func (c Constraint) Format(g *Graph) string {
	if c.isCycle() {
		return fmt.Sprintf("cycle: %s = %d*II", g.formatWalk(c.Edges), c.Distance)
	}
	// The trails part at a node that both leave, and meet where the first ends its forward run.
	against := slices.IndexFunc(c.Edges, runsAgainst)
	fork := against
	for i := range c.Edges {
		fork = (against + i) % len(c.Edges)
		if !runsAgainst(c.Edges[fork]) {
			break
		}
	}
	walk := slices.Concat(c.Edges[fork:], c.Edges[:fork])
	join := max(1, slices.IndexFunc(walk, runsAgainst))
	text := fmt.Sprintf("pair: %s = %s", g.formatWalk(walk[:join]), g.formatWalk(reversedWalk(walk[join:])))
	if c.Distance > 0 {
		text += fmt.Sprintf(" + %d*II", c.Distance)
	}
	return text
}

func (g *Graph) formatWalk(walk []SignedEdge) string {
	var b strings.Builder
	for i, e := range walk {
		from, to := g.ends(e)
		if i == 0 {
			b.WriteString(g.Nodes[from].Name)
		}
		if runsAgainst(e) {
			fmt.Fprintf(&b, " <-%d- %s", e.Operand, g.Nodes[to].Name)
		} else {
			fmt.Fprintf(&b, " -%d-> %s", e.Operand, g.Nodes[to].Name)
		}
	}
	return b.String()
}
