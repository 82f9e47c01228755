// This file writes the terms that the host computes before a launch as a graph.

package isel

import (
	"fmt"

	"cgramap/opgraph"
)

type setup struct {
	*opgraph.Graph
	nodes   map[*term]opgraph.NodeID
	outputs map[*term]string
}

func newSetup() setup {
	return setup{&opgraph.Graph{Name: "setup"}, map[*term]opgraph.NodeID{}, map[*term]string{}}
}

// output returns the name under which the graph gives a term.
func (s setup) output(t *term) string {
	if s.outputs[t] == "" {
		s.outputs[t] = fmt.Sprint("word_", len(s.outputs))
		s.Add(opgraph.Node{Name: s.outputs[t], Op: opgraph.Output, Form: opgraph.Form{Type: opgraph.U32}, Args: []opgraph.Operand{s.operand(t)}})
	}
	return s.outputs[t]
}

func (s setup) operand(t *term) opgraph.Operand {
	if _, isDone := s.nodes[t]; !isDone {
		n := opgraph.Node{Op: t.op, Form: t.Form, Value: t.value}
		for _, arg := range t.operands() {
			n.Args = append(n.Args, s.operand(arg))
		}
		n.Name = fmt.Sprint(t.op, "_", len(s.Nodes))
		s.nodes[t] = s.Add(n)
	}
	return opgraph.Operand{Node: s.nodes[t]}
}
