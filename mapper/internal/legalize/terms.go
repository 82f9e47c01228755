// This file is the Builder for package expand. Rules make terms, and only those that a result needs become nodes.

package legalize

import (
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// recipe is equal for terms that compute the same.
type recipe struct {
	op      opgraph.Opcode // 0 for an operand that the graph has already
	t       opgraph.Type
	args    [arch.MaxOperands]*term
	value   opgraph.Immediate // of an immediate or an input; of an operand, its first initial value
	node    opgraph.NodeID
	earlier int // an operand's distance
}

type term struct {
	recipe
	bounds  analysis.Range
	origin  *expansion
	operand *opgraph.Operand // nil until it is in the graph
}

// needs reports whether other is v, or a part of it.
func (v *term) needs(other *term, seen map[*term]bool) bool {
	if v == nil || seen[v] {
		return false
	}
	seen[v] = true
	return v == other || slices.ContainsFunc(v.args[:], func(arg *term) bool { return arg.needs(other, seen) })
}

// expansion counts the operations that stand for one of the graph as it was given.
type expansion struct {
	of         string
	line, size int
}

type terms struct {
	*rewriter
	made        map[recipe]*term
	origin      *expansion // of the terms to come
	splitsAgain bool
}

func (r *rewriter) newTerms() *terms { return &terms{rewriter: r, made: map[recipe]*term{}} }

// begin charges the terms to come to a node.
func (b *terms) begin(id opgraph.NodeID) {
	b.origin = &expansion{of: b.describe(id), line: b.node(id).Line}
	b.expansions = append(b.expansions, b.origin)
}

func (b *terms) intern(what recipe, bounds analysis.Range) *term {
	if b.made[what] == nil {
		b.made[what] = &term{recipe: what, bounds: bounds, origin: b.origin}
	}
	return b.made[what]
}

// Has takes the basic operations of 32 bits for granted on a machine of 16, since they are split in their turn.
func (b *terms) Has(op opgraph.Opcode, t opgraph.Type) bool {
	return b.splitsAgain && t.Bits() == opgraph.I32.Bits() && op.Expansion(t) == nil || b.has(op, opgraph.Form{Type: t})
}

func (b *terms) Literal(t opgraph.Type, value int64) *term {
	return b.intern(recipe{op: opgraph.Const, t: t, value: opgraph.Immediate{Word: opgraph.Word(value)}}, analysis.Range{Min: value, Max: value})
}

func (b *terms) Apply(op opgraph.Opcode, t opgraph.Type, args ...*term) *term {
	what, ranges := recipe{op: op, t: t}, make([]analysis.Range, len(args))
	for i, arg := range args {
		what.args[i], ranges[i] = arg, arg.bounds
	}
	return b.intern(what, analysis.RangeAfter(op, opgraph.Form{Type: t}, ranges...))
}

func (b *terms) Range(v *term, t opgraph.Type) analysis.Range { return v.bounds.Wrapped(t) }

// given returns the term for an operand.
func (b *terms) given(arg opgraph.Operand, bounds analysis.Range) *term {
	what := recipe{node: arg.Node, earlier: arg.Distance}
	if firstOtherInit(arg) >= 0 {
		return &term{recipe: what, bounds: bounds, operand: &arg}
	}
	if len(arg.Init) > 0 {
		what.value = arg.Init[0]
	}
	v := b.intern(what, bounds)
	v.operand = &arg
	return v
}

// place adds the nodes that a term needs.
func (b *terms) place(v *term) opgraph.Operand {
	if v.operand == nil {
		args := b.placeOperands(v)
		v.operand = new(b.emit(v.op, v.t, args...))
		b.node(v.operand.Node).Value = v.value
	}
	arg := *v.operand
	arg.Init = slices.Clone(arg.Init)
	return arg
}

func (b *terms) placeOperands(v *term) (args []opgraph.Operand) {
	for _, arg := range v.args {
		if arg != nil {
			args = append(args, b.place(arg))
		}
	}
	if b.line = v.origin.line; args != nil {
		v.origin.size++
	}
	return args
}

// replace makes a node compute a term, which has its value in the bits of its type.
func (b *terms) replace(id opgraph.NodeID, v *term) {
	want := bitsType(b.resultType(b.node(id)))
	switch isNew := v.operand == nil && v.args[0] != nil; {
	case isNew && (bitsType(b.resultType(&opgraph.Node{Op: v.op, Form: opgraph.Form{Type: v.t}})) == want || v.bounds.Fits(want)):
		b.become(id, v.op, v.t, b.placeOperands(v)...)
	case isNew && v.t.Bits() == want.Bits() && (v.op.IsModular() || v.op.IsShift()): // whose bits do not depend on the type's sign
		b.become(id, v.op, want, b.placeOperands(v)...)
	default:
		b.become(id, opgraph.Mov, want, b.place(v))
		return
	}
	v.operand = &opgraph.Operand{Node: id}
}
