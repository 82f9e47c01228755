// This file gives the page a block's graph after each pass, and as it was mapped.

package report

import (
	"cmp"
	"slices"
	"strings"

	"cgramap"
	"cgramap/opgraph"
)

// pageNodes bounds the nodes of all graphs but the mapped ones.
const pageNodes = 30_000

const (
	orderEdge    = -1 // in place of an operand
	omittedGraph = -1
)

type pageStage struct {
	Pass  string `json:"pass"`
	Graph int    `json:"graph"` // that of the stage before if the pass changed nothing, or omittedGraph
}

type pageGraph struct {
	Nodes []pageNode `json:"nodes"`
	Edges [][4]int   `json:"edges"` // from, to, operand and distance
}

type pageNode struct {
	Name      string `json:"name"`
	Label     string `json:"label"` // its opcode, with its array and immediates
	Line      int    `json:"line,omitempty"`
	Immediate bool   `json:"immediate,omitempty"`
}

func stagesOf(stages []cgramap.GraphStage, o *occupancy, room int) (graphs []pageGraph, listed []pageStage) {
	graphs = []pageGraph{mappedGraph(o)}
	var before pageGraph
	index := omittedGraph
	for _, stage := range stages {
		if g := wholeGraph(stage.Graph); len(listed) == 0 || !slices.Equal(g.Nodes, before.Nodes) || !slices.Equal(g.Edges, before.Edges) {
			before, index = g, omittedGraph
			room -= len(g.Nodes)
			if room >= 0 {
				index, graphs = len(graphs), append(graphs, g)
			}
		}
		listed = append(listed, pageStage{stage.Pass, index})
	}
	return graphs, listed
}

func immediateText(value opgraph.Immediate, t opgraph.Type) string {
	return cmp.Or(value.LiveIn, t.Format(value.Word))
}

func nodeLabel(opcode string, n *opgraph.Node) string {
	switch {
	case n.IsImmediate():
		return immediateText(n.Value, n.Type)
	case n.Offset != opgraph.Immediate{}:
		return opcode + " " + n.Array + " " + strings.Replace("+"+immediateText(n.Offset, opgraph.I32), "+-", "-", 1)
	}
	return strings.TrimSpace(opcode + " " + n.Array)
}

func wholeGraph(g *opgraph.Graph) pageGraph {
	whole := pageGraph{Nodes: []pageNode{}, Edges: [][4]int{}}
	for id := range g.Nodes {
		n := &g.Nodes[id]
		whole.Nodes = append(whole.Nodes, pageNode{n.Name, nodeLabel(n.Op.String(), n), n.Line, n.IsImmediate()})
		for operand, arg := range n.Args {
			whole.Edges = append(whole.Edges, [4]int{int(arg.Node), id, operand, arg.Distance})
		}
	}
	for _, order := range g.Orders {
		whole.Edges = append(whole.Edges, [4]int{int(order.From), int(order.To), orderEdge, order.Distance})
	}
	return whole
}

// mappedGraph has only what takes a unit, so immediates go into their readers' labels.
func mappedGraph(o *occupancy) pageGraph {
	g := pageGraph{Nodes: []pageNode{}, Edges: [][4]int{}}
	for _, p := range o.Placement {
		n := &o.Graph.Nodes[p.Node]
		label := nodeLabel(o.Machine.FunctionName(p.Function), n)
		for _, arg := range n.Args {
			if from := &o.Graph.Nodes[arg.Node]; from.IsImmediate() {
				label += " #" + immediateText(from.Value, from.Type)
			}
		}
		g.Nodes = append(g.Nodes, pageNode{Name: n.Name, Label: label, Line: n.Line})
	}
	for _, route := range o.Routes {
		to := o.placedAs[route.To]
		distance := (route.Path[len(route.Path)-1].Cycle - o.Placement[to].Cycle) / o.II
		g.Edges = append(g.Edges, [4]int{o.placedAs[route.From], to, route.Operand, distance})
	}
	for _, order := range o.Graph.Orders {
		from, placed := o.placedAs[order.From]
		if to, placedToo := o.placedAs[order.To]; placed && placedToo {
			g.Edges = append(g.Edges, [4]int{from, to, orderEdge, order.Distance})
		}
	}
	return g
}
