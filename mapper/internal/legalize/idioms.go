// This file calls the graph passes that ask what the machine has. They renumber the nodes, so they come first.

package legalize

import (
	"cgramap/opgraph"
	graphpasses "cgramap/opgraph/passes"
)

func (r *rewriter) runs(op opgraph.Opcode, t opgraph.Type) bool {
	return r.has(op, opgraph.Form{Type: t})
}

func (r *rewriter) selectIdioms() (err error) {
	if !r.AsIs {
		r.graph, err = graphpasses.SelectIdioms(r.graph, r.name, r.runs)
	}
	return err
}

func (r *rewriter) lookAhead() error {
	if !r.LookAhead {
		return nil
	}
	return graphpasses.LookAhead(r.graph, r.name, r.runs)
}
