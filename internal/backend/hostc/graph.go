// This file turns a graph that the host evaluates before a launch into statements.

package hostc

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// reinterpreter reads a word of one type as another, as the operations of a graph do.
type reinterpreter struct {
	views []*ir.Array // of one place in memory, through which the bits of floats pass
}

func (r *reinterpreter) view(t opgraph.Type) ir.Access {
	i := slices.IndexFunc(r.views, func(a *ir.Array) bool { return a.Scalar == t })
	if i < 0 {
		i, r.views = len(r.views), append(r.views, &ir.Array{Name: "float bits." + t.String(), Elem: ir.Elem{Scalar: t}, Members: []ir.Member{{Of: 8}}})
	}
	return ir.Access{Array: r.views[i]}
}

// as returns e's bits as a value of type t.
func (r *reinterpreter) as(b *builder, e ir.Expr, t opgraph.Type) ir.Expr {
	through := func(e ir.Expr, t opgraph.Type) ir.Expr {
		b.Block = append(b.Block, &ir.Store{Access: r.view(e.Type()), Value: e})
		return b.let("bits", &ir.Load{Access: r.view(t)})
	}
	if e.Type() == t {
		return e
	}
	if e.Type().IsFloat() {
		e = through(e, opgraph.IntType(e.Type().Bits(), false))
	}
	if t.IsFloat() {
		return through(ir.Convert(e, opgraph.IntType(t.Bits(), false)), t)
	}
	return ir.Convert(e, t)
}

// evaluate adds the statements of one trip of a graph without accesses, and returns its outputs.
func (r *reinterpreter) evaluate(b *builder, g *opgraph.Graph, liveIns map[string]ir.Expr) (map[string]ir.Expr, error) {
	for name := range g.LiveIns() {
		if liveIns[name] == nil {
			return nil, damaged("a launch has no live-in %q", name)
		}
	}
	immediate := func(i opgraph.Immediate, t opgraph.Type) ir.Expr {
		if i.LiveIn == "" {
			return &ir.Const{Scalar: t, Word: t.Wrap(i.Word)}
		}
		return r.as(b, liveIns[i.LiveIn], t)
	}
	order, err := g.TopologicalOrder()
	values, outputs := make([]ir.Expr, len(g.Nodes)), map[string]ir.Expr{}
	for _, id := range order {
		n := &g.Nodes[id]
		var args []ir.Expr
		for i, arg := range n.Args {
			value := values[arg.Node]
			switch {
			case arg.Distance > 0:
				return nil, damaged("the setup of a launch has a recurrence")
			case n.Op.IsConversion():
				value = r.as(b, value, n.From)
			case n.Op.Role(i) != opgraph.RoleCondition:
				value = r.as(b, value, n.Type)
			}
			args = append(args, value)
		}
		switch {
		case len(args) == 0:
			values[id] = immediate(n.Value, n.Type)
		case n.Op == opgraph.Output:
			values[id], outputs[n.Name] = args[0], args[0]
		case n.Op.Evaluator() == nil || n.Op == opgraph.Exit || n.Op == opgraph.Br:
			return nil, damaged("the setup of a launch has the operation %s", n.Op)
		default:
			values[id] = b.let("setup", ir.Fold(&ir.Op{Code: n.Op, Form: n.Form, Args: args}))
		}
	}
	return outputs, err
}
