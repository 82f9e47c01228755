// This file turns the nodes of one block's graph into terms. A value of 64 bits becomes two words, and a narrow one is wrapped only where its range demands.

package isel

import (
	"fmt"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/opgraph/expand"
)

type pair = expand.Pair[*term]

// value is a node's word.
type value struct {
	pair
	whole  *term // in its own type, if the host knows it
	isWide bool  // High may be more than the extension of Low
}

type converter struct {
	*routine
	*block
	source  *opgraph.Block
	graph   *opgraph.Graph
	order   []opgraph.NodeID
	values  []value
	loop    *loop // nil in a straight block
	touches [][]*access
}

func (r *routine) convert(b *block) error {
	c := &converter{routine: r, block: b, source: b.source, graph: b.source.Graph}
	order, err := c.graph.TopologicalOrder()
	if err != nil {
		return err
	}
	c.order, c.values, c.touches = order, make([]value, len(order)), make([][]*access, len(order))
	if b.source.IsLoop {
		c.startLoop()
	}
	for _, id := range order {
		n := &c.graph.Nodes[id]
		args := make([]value, len(n.Args))
		for i, arg := range n.Args {
			args[i] = c.operand(arg)
		}
		c.origin = origin{n.Name, n.Line, n.Op == opgraph.Select || n.Op == opgraph.Abs || n.Op.IsExtremum() || n.Op.Class() == opgraph.ClassMemory}
		c.values[id] = c.node(id, args)
	}
	c.orderAccesses()
	if b.source.IsLoop {
		c.finishLoop()
	}
	return nil
}

func (c *converter) operand(arg opgraph.Operand) value {
	if arg.Distance > 0 {
		return c.carried(arg)
	}
	return c.values[arg.Node]
}

// fromHost returns the value of a term that the host knows.
func (x *terms) fromHost(whole *term) value {
	t := whole.op.ResultType(whole.Form)
	switch {
	case t.IsFloat():
		refused := x.refused("floating point")
		return value{pair{Low: refused, High: refused}, whole, false}
	case t.Bits() > wordBits:
		high := x.operation(opgraph.Lshr, opgraph.Form{Type: opgraph.U64}, whole, x.number(wordBits))
		return value{x.tightened(pair{Low: x.word(whole), High: x.word(high)}, whole.bounds), whole, true}
	}
	return value{expand.Extend(x, x.word(whole), t, 32), whole, false}
}

// tightened drops the high word of a pair whose range shows it to be an extension.
func (x *terms) tightened(p pair, bounds analysis.Range) pair {
	for _, t := range []opgraph.Type{opgraph.U32, opgraph.I32} {
		if bounds.Fits(t) {
			p = expand.Extend(x, p.Low, t, 32)
		}
	}
	p.Range = bounds
	return p
}

func (x *terms) ofType(p pair, t opgraph.Type) value {
	if t.Bits() > wordBits {
		return value{pair: p, isWide: true}
	}
	return value{pair: expand.Extend(x, x.wrapped(p.Low, t), t, 32)}
}

func (c *converter) immediate(m opgraph.Immediate) value {
	if v, isVariable := c.source.Reads[m.LiveIn]; isVariable {
		return c.read(v)
	} else if m.LiveIn != "" {
		return c.fromHost(c.liveIn(m.LiveIn, c.liveIns[m.LiveIn]))
	}
	return c.fromHost(c.constant(opgraph.I64, m.Word))
}

// truth returns a word that is 0 only if all of a value is.
func (x *terms) truth(v value) *term {
	if v.isWide && !v.High.equals(0) && (v.Range == analysis.Range{} || !v.Range.Fits(opgraph.I32)) {
		return x.do(opgraph.Or, v.Low, v.High)
	}
	return v.Low
}

func (c *converter) node(id opgraph.NodeID, args []value) value {
	n := &c.graph.Nodes[id]
	switch n.Op {
	case opgraph.Const:
		return c.fromHost(c.constant(n.Type, n.Value.Word))
	case opgraph.LiveIn, opgraph.Input:
		return c.compute(opgraph.Mov, n.Form, c.immediate(n.Value))
	case opgraph.Phi:
		return c.compute(opgraph.Select, n.Form, c.isFirst(n.Args[opgraph.PhiLater].Distance), args[0], args[1])
	case opgraph.Load, opgraph.Store:
		return c.access(id, args)
	case opgraph.Output:
		result := c.compute(opgraph.Mov, n.Form, args[0])
		c.output(n, args[0], result)
		return result
	case opgraph.Exit, opgraph.Br:
		isSet := c.do(opgraph.Ne, c.truth(args[0]), c.number(0))
		if n.Op == opgraph.Exit {
			c.loop.exit = c.do(opgraph.Or, c.loop.exit, isSet)
		}
		return c.ofType(pair{Low: isSet}, opgraph.I32)
	}
	result := c.compute(n.Op, n.Form, args...)
	if factors, isFixed := c.fixedFactors(n); isFixed && result.whole == nil {
		result.Low = c.fixedProduct(factors[0].Low, factors[1].Low)
	}
	return result
}

// fixedFactors returns the factors of a node whose low word FXPMUL gives.
func (c *converter) fixedFactors(n *opgraph.Node) (factors []value, isFixed bool) {
	if n.Op != opgraph.Ashr && n.Op != opgraph.Lshr || n.Type.Bits() <= wordBits || n.Args[0].Distance > 0 || !c.operand(n.Args[1]).Low.equals(fixedPoint) {
		return nil, false
	}
	product := &c.graph.Nodes[n.Args[0].Node]
	if product.Op != opgraph.Mul || product.Type.Bits() <= wordBits {
		return nil, false
	}
	for _, arg := range product.Args {
		if v := c.operand(arg); v.Range != (analysis.Range{}) && v.Range.Fits(opgraph.I32) {
			factors = append(factors, v)
		}
	}
	return factors, len(factors) == 2
}

// compute has the meaning of the opcode's row.
func (x *terms) compute(op opgraph.Opcode, form opgraph.Form, args ...value) value {
	var wholes []*term
	for _, arg := range args {
		if arg.whole != nil {
			wholes = append(wholes, arg.whole)
		}
	}
	t := form.Type
	switch {
	case len(wholes) == len(args) && op == opgraph.Mov && wholes[0].op.ResultType(wholes[0].Form) == t:
		return args[0]
	case len(wholes) == len(args):
		return x.fromHost(x.operation(op, form, wholes...))
	case t.IsFloat() || op.IsConversion() && form.From.IsFloat():
		refused := x.refused("floating point")
		return value{pair: pair{Low: refused, High: refused}}
	case op == opgraph.Cast:
		return x.ofType(x.ofType(args[0].pair, form.From).pair, t)
	case op == opgraph.Mov:
		return x.ofType(args[0].pair, t)
	}
	pairs := make([]pair, len(args))
	for i, arg := range args {
		if pairs[i] = arg.pair; op.Role(i) == opgraph.RoleCondition {
			pairs[i] = pair{Low: x.truth(arg), High: x.number(0)}
		}
	}
	if t.Bits() <= wordBits {
		return x.ofType(pair{Low: x.inOneWord(op, t, pairs)}, op.ResultType(form))
	}
	result, isBuilt := expand.Wide(x, op, t, pairs...)
	if !isBuilt {
		result.Low = x.refused(fmt.Sprint(op, " on ", t))
		result.High = result.Low
	}
	return x.ofType(result, op.ResultType(form))
}

// inOneWord returns a word with the bits of an operation's result that its type has.
func (x *terms) inOneWord(op opgraph.Opcode, t opgraph.Type, args []pair) *term {
	words := make([]*term, len(args))
	for i, arg := range args {
		switch {
		case t.Bits() == wordBits, op.Role(i) == opgraph.RoleCondition, op.IsShift() && i == 1, op == opgraph.Select && arg.Low.bounds.Fits(t):
			words[i] = arg.Low
		case op.IsModular() && !arg.Low.bounds.Fits(t), op == opgraph.Shl:
			words[i] = lowBits(arg.Low, t.Bits())
		default:
			words[i] = x.wrapped(arg.Low, op.ReadsAs(t))
		}
	}
	result := x.Apply(op, opgraph.IntType(wordBits, t.IsSigned()), words...)
	if op == opgraph.Clz {
		return x.do(opgraph.Add, result, x.number(int64(t.Bits()-wordBits)))
	}
	return result
}

// output gives a node's result to a variable, to the block's branch or to the host.
func (c *converter) output(n *opgraph.Node, operand, result value) {
	switch v, isVariable := c.source.Writes[n.Name]; {
	case !isVariable && c.loop == nil:
		c.deliver(c.block, n, operand.pair)
	case !isVariable: // the block after a lone loop stores it
		kept := c.newVariable(n.Name, n.Type)
		c.assign(kept, result)
		c.deliver(c.next, n, kept.pair)
	case v == opgraph.Condition:
		c.condition = c.truth(result)
	default:
		c.assign(c.variables[v], result)
	}
}

func (c *converter) assign(variable, v value) {
	c.sets[variable.Low] = v.Low
	if variable.isWide {
		c.sets[variable.High] = v.High
	}
}
