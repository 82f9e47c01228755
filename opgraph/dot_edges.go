// The edges of a DOT file: which operand each is, and how far it reaches back.

package opgraph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph/internal/dotfile"
)

type dotEdge struct {
	from, to    NodeID
	line        int
	attributes  dotfile.Attributes
	distance    int
	hasDistance bool // the file states it
}

func (r *dotReader) edgeErrorf(e *dotEdge, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Pos{File: r.file, Line: e.line}, "edge %q -> %q: %s",
		r.graph.Nodes[e.from].Name, r.graph.Nodes[e.to].Name, fmt.Sprintf(format, args...))
}

// maxInitialValues bounds the sum of the data edges' distances.
const maxInitialValues = 1 << 18

func (r *dotReader) readEdges() *diag.Error {
	initialValues := 0
	for _, source := range r.source.Edges {
		e := &dotEdge{from: NodeID(source.From), to: NodeID(source.To), line: source.Line, attributes: source.Attributes}
		farthest := MaxDistance
		switch kind := e.attributes["kind"]; strings.ToLower(kind) {
		case "order", "alias":
			r.orders, farthest = append(r.orders, e), MaxOrderDistance
		case "", "data", "dataflow":
			r.nodes[e.to].inputs = append(r.nodes[e.to].inputs, e)
		default:
			return r.edgeErrorf(e, "unknown kind %q", kind).WithHint("%s", diag.Suggest(kind, []string{"order", "data"}))
		}
		var text string
		text, e.hasDistance = e.attributes.First(distanceKeys...)
		if e.hasDistance {
			var err error
			e.distance, err = strconv.Atoi(text)
			if err != nil || e.distance < 0 || e.distance > farthest {
				return r.edgeErrorf(e, "distance %q is not a whole number from 0 to %d", text, farthest).
					WithHint("a distance counts the iterations from the producer to the consumer")
			}
		}
		if farthest == MaxDistance {
			initialValues += e.distance
			if initialValues > maxInitialValues {
				return r.edgeErrorf(e, "the distances of the data edges add up to more than the limit of %d", maxInitialValues).WithHint("keep old values in an array")
			}
		}
	}
	return nil
}

// inferDistances gives distance 1 to the edges without one that carry a value to the next iteration.
func (r *dotReader) inferDistances() {
	for id := range NodeID(len(r.nodes)) {
		if e := r.impliedBackEdge(id); e != nil {
			e.distance = 1
		}
	}
	leaving := make([][]*dotEdge, len(r.nodes))
	successors := make([][]NodeID, len(r.nodes))
	link := func(edges []*dotEdge) {
		for _, e := range edges {
			if e.distance == 0 {
				leaving[e.from], successors[e.from] = append(leaving[e.from], e), append(successors[e.from], e.to)
			}
		}
	}
	for id := range r.nodes {
		link(r.nodes[id].inputs)
	}
	link(r.orders)
	r.breakCycles(leaving, StrongComponents(successors))
}

// impliedBackEdge returns the later operand of a phi whose edges state no distance
// and whose first operand is invariant or missing.
func (r *dotReader) impliedBackEdge(id NodeID) *dotEdge {
	inputs := r.nodes[id].inputs
	if r.graph.Nodes[id].Op != Phi || slices.ContainsFunc(inputs, func(e *dotEdge) bool { return e.hasDistance }) {
		return nil
	}
	varying := slices.DeleteFunc(slices.Clone(inputs), func(e *dotEdge) bool { return r.graph.Nodes[e.from].IsInvariant() })
	switch {
	case len(varying) == 1:
		return varying[0]
	case len(varying) > 1 || len(inputs) != 2:
		return nil
	}
	if index, _ := parseOperand(inputs[0].attributes["operand"], Phi); index == PhiLater {
		return inputs[0]
	}
	return inputs[1]
}

// breakCycles searches each strongly connected component depth first, from a phi if it has one and
// else from its first node, and gives distance 1 to the edges that lead back onto the search's path.
func (r *dotReader) breakCycles(leaving [][]*dotEdge, component []int) {
	const unseen, open, done = 0, 1, 2
	state := make([]uint8, len(r.nodes))
	for _, phisOnly := range [...]bool{true, false} {
		for root := range NodeID(len(r.nodes)) {
			if state[root] != unseen || (phisOnly && r.graph.Nodes[root].Op != Phi) {
				continue
			}
			for path := []NodeID{root}; len(path) > 0; {
				id := path[len(path)-1]
				state[id] = open
				if len(leaving[id]) == 0 {
					state[id], path = done, path[:len(path)-1]
					continue
				}
				e := leaving[id][0]
				leaving[id] = leaving[id][1:]
				switch {
				case component[e.to] != component[id]:
				case state[e.to] == unseen:
					path = append(path, e.to)
				case state[e.to] == open && !e.hasDistance:
					e.distance = 1
				}
			}
		}
	}
}

// placeOperands arranges a node's inputs by operand. Edges without a number fill the gaps in the file's order.
func (r *dotReader) placeOperands(id NodeID) *diag.Error {
	n, node := &r.graph.Nodes[id], &r.nodes[id]
	if n.Op == Output && r.marks.elastic && node.mayBeStore() {
		if r.marks.ours {
			return r.nodeErrorf(id, "an output of two operands has a predicate in our dialect and is a store in elastic_cgra_mapper's, and this file has words of both").
				WithHint("write opcode=store for a store, or operand=pred on the predicate's edge")
		}
		n.Op = Store
	}
	least, most := n.Op.Arity()
	if len(node.inputs) > most {
		return r.edgeErrorf(node.inputs[most], "%s takes %s, but %d edges enter it", n.Op, n.Op.arityText(), len(node.inputs)).
			WithHint("mark an edge that carries no value with kind=order")
	}
	placed := make([]*dotEdge, most)
	var unnumbered []*dotEdge
	for _, e := range node.inputs {
		text := e.attributes["operand"]
		switch index, ok := parseOperand(text, n.Op); {
		case !ok:
			return r.edgeErrorf(e, "unknown operand %q", text).WithHint("write a number from 0, or one of %s", strings.Join(operandNames, ", "))
		case index == anyOperand:
			unnumbered = append(unnumbered, e)
		case index >= most:
			return r.edgeErrorf(e, "there is no operand %s: %s takes %s", text, n.Op, n.Op.arityText()).WithHint("operands count from 0")
		case placed[index] != nil:
			return r.edgeErrorf(e, "operand %s already comes from %q", text, r.graph.Nodes[placed[index].from].Name).
				WithHint("give each edge into a node an operand of its own")
		default:
			placed[index] = e
		}
	}
	for _, e := range unnumbered {
		placed[slices.Index(placed, nil)] = e
	}
	for len(placed) > least && placed[len(placed)-1] == nil {
		placed = placed[:len(placed)-1]
	}
	if node.swapped || (n.Op == Phi && isBackEdgeFirst(placed[PhiFirst], placed[PhiLater])) {
		slices.Reverse(placed)
	}
	node.inputs = placed
	return nil
}

// mayBeStore reports whether an output could be elastic_cgra_mapper's, of an address and a value.
// That tool states no type, and calls no operand pred.
func (node *dotNode) mayBeStore() bool {
	isPredicate := func(e *dotEdge) bool { return strings.EqualFold(e.attributes["operand"], "pred") }
	return len(node.inputs) == 2 && !node.typed && !slices.ContainsFunc(node.inputs, isPredicate)
}

// isBackEdgeFirst reports whether a phi's operands are the wrong way round.
// An edge that states both that it is operand 1 and its distance stays where it is.
func isBackEdgeFirst(first, later *dotEdge) bool {
	if first == nil || first.distance == 0 {
		return false
	}
	return later == nil || (later.distance == 0 && (!later.hasDistance || later.attributes["operand"] != "1"))
}
