package opgraph

import (
	"slices"
	"strconv"
	"strings"

	"cgramap/opgraph/internal/dotfile"
)

// emptyKey marks a graph that has no nodes on purpose, as when the passes find that a loop does nothing.
const emptyKey = "empty"

// DOT returns g in our own dialect. It leaves nothing to the seed, so ReadDOT gives the same graph back.
func (g *Graph) DOT() string {
	file := dotfile.Graph{Name: g.Name}
	if len(g.Nodes) == 0 {
		file.Attributes = dotfile.Attributes{emptyKey: "true"}
	}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		file.Nodes = append(file.Nodes, dotfile.Node{Name: n.Name, Attributes: nodeAttributes(n)})
		for i, arg := range n.Args {
			file.Edges = append(file.Edges, dotfile.Edge{From: int(arg.Node), To: id, Attributes: g.operandAttributes(n, i)})
		}
	}
	for _, o := range g.Orders {
		attributes := dotfile.Attributes{"kind": "order", "style": "dashed"}
		if o.Distance > 0 {
			attributes["distance"] = strconv.Itoa(o.Distance)
		}
		file.Edges = append(file.Edges, dotfile.Edge{From: int(o.From), To: int(o.To), Attributes: attributes})
	}
	return file.String()
}

func nodeAttributes(n *Node) dotfile.Attributes {
	attributes := dotfile.Attributes{"opcode": n.Op.String(), "type": n.Type.String()}
	switch {
	case n.Op.IsConversion():
		attributes["from"] = n.From.String()
	case n.IsInvariant():
		attributes["value"] = formatImmediate(Immediate{n.Value.LiveIn, n.Type.Wrap(n.Value.Word)}, n.Type)
	case n.Op.Class() == ClassMemory:
		attributes["memory"] = n.Array
		if n.Offset != (Immediate{}) {
			attributes["offset"] = formatImmediate(n.Offset, I32)
		}
	}
	return attributes
}

func (g *Graph) operandAttributes(n *Node, index int) dotfile.Attributes {
	arg := n.Args[index]
	attributes := dotfile.Attributes{"operand": strconv.Itoa(index)}
	if arg.Distance > 0 || (n.Op == Phi && index == PhiLater) {
		attributes["distance"] = strconv.Itoa(arg.Distance)
	}
	if len(arg.Init) > 0 {
		values := make([]string, len(arg.Init))
		for i, initial := range arg.Init {
			values[i] = formatImmediate(initial, g.Nodes[arg.Node].ResultType())
		}
		if distinct := slices.Compact(slices.Clone(values)); len(distinct) == 1 {
			values = distinct
		}
		attributes["init"] = strings.Join(values, ",")
	}
	return attributes
}

// Stored is a graph that JSON holds as its DOT.
type Stored struct{ *Graph }

// MarshalText returns the DOT.
func (s Stored) MarshalText() ([]byte, error) { return []byte(s.DOT()), nil }

// UnmarshalText reads what MarshalText gave.
func (s *Stored) UnmarshalText(text []byte) (err error) {
	s.Graph, err = ReadDOT("a stored graph", string(text), 0)
	return err
}
