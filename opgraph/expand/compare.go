// This file holds the rules for comparisons, and for the operations that choose by one.

package expand

import (
	"slices"

	"cgramap/opgraph"
)

var otherSign = map[opgraph.Opcode]opgraph.Opcode{
	opgraph.Slt: opgraph.Ult, opgraph.Ult: opgraph.Slt, opgraph.Sle: opgraph.Ule, opgraph.Ule: opgraph.Sle,
}

func opposite(op opgraph.Opcode) opgraph.Opcode {
	other, _, _ := op.Opposite()
	return other
}

func (e emitter[V]) not(condition V) V { return e.xor(condition, e.literal(1)) }

func (e emitter[V]) negateOpposite(op opgraph.Opcode, args []V) V {
	return e.not(e.do(opposite(op), args[1], args[0]))
}

func (e emitter[V]) flipSignBits(op opgraph.Opcode, args []V) V {
	a, b := args[0], args[1]
	if e.signedRange(a).Min < 0 || e.signedRange(b).Min < 0 {
		top := e.literal(-1 << (e.t.Bits() - 1))
		a, b = e.xor(a, top), e.xor(b, top)
	}
	return e.do(otherSign[op], a, b)
}

// orderBySubtracting takes the sign of a - b where the operands' top bits agree. Where they differ, the top bit of one of them is the answer.
func (e emitter[V]) orderBySubtracting(op opgraph.Opcode, args []V) V {
	a, b := args[0], args[1]
	if op == opgraph.Sle || op == opgraph.Ule {
		return e.not(e.orderBySubtracting(opposite(op), []V{b, a}))
	}
	less, decider := e.sub(a, b), a
	if op == opgraph.Ult {
		decider = b
	}
	if e.signedRange(a).Min < 0 || e.signedRange(b).Min < 0 {
		less = e.xor(less, e.and(e.xor(a, b), e.xor(less, decider)))
	}
	return e.lshr(less, e.t.Bits()-1)
}

func (e emitter[V]) equalByNegating(op opgraph.Opcode, args []V) V {
	differ := e.lshr(e.or(e.sub(args[0], args[1]), e.sub(args[1], args[0])), e.t.Bits()-1)
	if op == opgraph.Eq {
		return e.not(differ)
	}
	return differ
}

func (e emitter[V]) selectByMultiplying(_ opgraph.Opcode, args []V) V {
	e = e.asBits()
	return e.add(args[2], e.mul(e.sub(args[1], args[2]), args[0]))
}

func (e emitter[V]) selectByMasking(_ opgraph.Opcode, args []V) V {
	e = e.asBits()
	mask := e.neg(args[0])
	return e.add(args[2], e.and(e.sub(args[1], args[2]), mask))
}

func (e emitter[V]) hasFormula(op opgraph.Opcode, _ []V) bool {
	for parts := []*opgraph.Formula{op.Expansion(e.t)}; len(parts) > 0; parts = parts[1:] {
		f := parts[0]
		if len(f.Args) > 0 && !e.in(f.Form(e.t).Type).can(f.Op, len(e.rules)) {
			return false
		}
		for _, arg := range f.Args {
			if !slices.Contains(parts, arg) {
				parts = append(parts, arg)
			}
		}
	}
	return true
}

func (e emitter[V]) byFormula(op opgraph.Opcode, args []V) V {
	built := map[*opgraph.Formula]V{}
	var build func(*opgraph.Formula) V
	build = func(f *opgraph.Formula) V {
		switch _, isBuilt := built[f]; {
		case isBuilt:
		case f.Op == opgraph.Const:
			built[f] = e.literal(f.Literal)
		case len(f.Args) == 0:
			built[f] = args[f.Operand]
		default:
			var operands []V
			for _, arg := range f.Args {
				operands = append(operands, build(arg))
			}
			built[f] = e.in(f.Form(e.t).Type).do(f.Op, operands...)
		}
		return built[f]
	}
	return build(op.Expansion(e.t))
}
