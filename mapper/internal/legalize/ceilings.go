// This file finds the 64-bit integers that never reach 2³², such as a counter that rises by 1: no launch has 2³¹ trips.

package legalize

import (
	"math"
	"math/bits"

	"cgramap/opgraph"
)

// ceilings holds, by NodeID, a word that the node's value never exceeds. A negative value is a large word.
type ceilings []uint64

const noCeiling = math.MaxUint64

// findCeilings raises them from 0 until all hold. One that keeps rising, as a sum's does, gets none.
func (r *rewriter) findCeilings(order []opgraph.NodeID) ceilings {
	const patience = 8
	c := make(ceilings, len(r.graph.Nodes))
	for round, changed := 0, true; changed; round++ {
		changed = false
		for _, id := range order {
			if ceiling := r.ceilingOf(id, c); ceiling > c[id] {
				if c[id], changed = ceiling, true; round >= patience {
					c[id] = noCeiling
				}
			}
		}
	}
	return c
}

func (c ceilings) ofInitial(arg opgraph.Operand) (most uint64) {
	for _, initial := range arg.Init {
		if initial.LiveIn != "" {
			return noCeiling
		}
		most = max(most, uint64(initial.Word))
	}
	return most
}

func (c ceilings) of(arg opgraph.Operand) uint64 { return max(c[arg.Node], c.ofInitial(arg)) }

// within returns the ceiling of a value once it is wrapped to a type.
func within(ceiling uint64, t opgraph.Type) uint64 {
	most := uint64(noCeiling) >> (64 - t.Bits())
	switch {
	case !t.IsSigned():
		return min(ceiling, most)
	case ceiling <= most>>1:
		return ceiling
	}
	return noCeiling
}

func (r *rewriter) ceilingOf(id opgraph.NodeID, c ceilings) uint64 {
	n := r.node(id)
	if n.Op.IsComparison() {
		return 1
	}
	operand := func(i int) uint64 { return within(c.of(n.Args[i]), n.Type) }
	ceiling := uint64(noCeiling)
	switch n.Op {
	case opgraph.Const:
		ceiling = uint64(n.Type.Wrap(n.Value.Word))
	case opgraph.Cast:
		ceiling = within(c.of(n.Args[0]), n.From)
	case opgraph.Mov, opgraph.Output:
		ceiling = operand(0)
	case opgraph.Select:
		ceiling = max(operand(1), operand(2))
	case opgraph.Div, opgraph.Rem:
		if !n.Type.IsSigned() || operand(1) != noCeiling {
			ceiling = operand(0)
		}
	case opgraph.Lshr, opgraph.Ashr:
		if operand(0) <= uint64(noCeiling)>>(65-n.Type.Bits()) {
			ceiling = operand(0)
		}
	case opgraph.And:
		ceiling = min(operand(0), operand(1))
	case opgraph.Phi, opgraph.Smin, opgraph.Smax, opgraph.Umin, opgraph.Umax:
		ceiling = max(operand(0), operand(1))
	case opgraph.Add:
		ceiling = r.ceilingOfSum(id, c)
	}
	if n.Type.IsFloat() {
		return noCeiling
	}
	return within(ceiling, n.Type)
}

// ceilingOfSum takes a node that adds to its own earlier value for a counter.
func (r *rewriter) ceilingOfSum(id opgraph.NodeID, c ceilings) uint64 {
	args := r.node(id).Args
	a, b := c.of(args[0]), c.of(args[1])
	for side, arg := range args {
		start, step := c.ofInitial(arg), c.of(args[1-side])
		if stride, known := r.literalOf(args[1-side]); known && arg.Node == id && arg.Distance == 1 && arg.Init[0].LiveIn == "" {
			start = uint64(arg.Init[0].Word + stride) // its first value, since it may start from one step below 0
		}
		phi := r.node(arg.Node)
		throughPhi := phi.Op == opgraph.Phi && phi.Args[1].Node == id && phi.Type == r.node(id).Type
		if throughPhi {
			start = max(start, c.of(phi.Args[0]))
		}
		if (throughPhi || arg.Node == id) && step <= math.MaxUint32 {
			a, b = start, step*math.MaxInt32
		}
	}
	if sum, carry := bits.Add64(a, b, 0); carry == 0 {
		return sum
	}
	return noCeiling
}

// unsignedTwins holds the opcodes that give the same in u32 where operands and result fit it.
var unsignedTwins = map[opgraph.Opcode]opgraph.Opcode{
	opgraph.Mov: opgraph.Mov, opgraph.Phi: opgraph.Phi, opgraph.Select: opgraph.Select, opgraph.Output: opgraph.Output, opgraph.Cast: opgraph.Cast,
	opgraph.Add: opgraph.Add, opgraph.And: opgraph.And, opgraph.Div: opgraph.Div, opgraph.Rem: opgraph.Rem,
	opgraph.Eq: opgraph.Eq, opgraph.Ne: opgraph.Ne, opgraph.Lshr: opgraph.Lshr, opgraph.Ashr: opgraph.Lshr,
	opgraph.Slt: opgraph.Ult, opgraph.Ult: opgraph.Ult, opgraph.Sle: opgraph.Ule, opgraph.Ule: opgraph.Ule,
	opgraph.Smin: opgraph.Umin, opgraph.Umin: opgraph.Umin, opgraph.Smax: opgraph.Umax, opgraph.Umax: opgraph.Umax,
}

// narrowSmallValues changes no value, so its nodes keep their names.
func (r *rewriter) narrowSmallValues(order []opgraph.NodeID) {
	c := r.findCeilings(order)
	for _, id := range order {
		n := r.node(id)
		fits := true
		for i, arg := range n.Args {
			fits = fits && (isCondition(n, i) || c.of(arg) <= math.MaxUint32)
		}
		if fits && n.Op.IsConversion() && isWideInteger(n.From) {
			n.From = opgraph.U32
		}
		twin, hasTwin := unsignedTwins[n.Op]
		if (fits || n.Op == opgraph.Add) && hasTwin && isWideInteger(n.Type) && c[id] <= math.MaxUint32 && (twin != opgraph.Lshr || c.of(n.Args[1]) < 32) {
			n.Op, n.Type = twin, opgraph.U32
		}
	}
}
