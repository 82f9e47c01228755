// This file finds room in a compact context for an operation's immediates. Legalisation asks whether there is any, and the encoder where.

package schedule

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

// Room says where a compact context holds an operation's immediates.
type Room struct {
	Sharing arch.Sharing
	// Origins has that of each operand's initial value, and NoInitial for a variable, whose register is chosen later.
	Origins [arch.MaxOperands]arch.Origin
}

// holder is the constant, or an operation's own immediate.
type holder struct {
	opgraph.Immediate
	isTaken, isWrapped bool // the host wraps some live-ins to a type, and then no initial value can share them
}

// take returns h with an initial value in it, if it has room.
func (h holder) take(value opgraph.Immediate) (_ holder, hasRoom bool) {
	if !h.isTaken {
		return holder{Immediate: value, isTaken: true}, true
	}
	return h, h.Immediate == value && (value.LiveIn == "" || !h.isWrapped)
}

// FindRoom returns op's room on a compact machine, if it has any. g is the graph of its node, and variables has the live-ins that lie in registers.
// That all its operands read the same constant is for the caller to check.
func (op *Op) FindRoom(m *arch.Machine, g *opgraph.Graph, variables map[string]opgraph.VariableID) (room Room, fits bool) {
	var constant, own holder
	for _, operand := range op.Operands {
		if operand.Source == FromConstant {
			constant = holder{operand.Constant.Immediate, true, true}
		}
	}
	switch opcode := op.Function.Opcode(); {
	case op.Generator != nil && !m.HoldsStart(op.Generator.Start):
		return room, false
	case op.Generator != nil:
		own = holder{op.Generator.Stride, true, true}
		own.Word = opgraph.I32.Wrap(own.Word)
	case opcode == opgraph.Input:
		own = holder{g.Nodes[op.Node].Value, true, true}
	case opcode.IsConversion():
		own = holder{opgraph.Immediate{Word: opgraph.Word(g.Nodes[op.Node].From)}, true, true}
	}
	var place func(i int, constant, own holder) bool
	place = func(i int, constant, own holder) (fits bool) {
		if i == arch.MaxOperands {
			room.Sharing, fits = m.Share(constant.Immediate, own.Immediate, op.Operands[arch.MaxOperands-1].Source != Unused)
			return fits
		}
		operand := &op.Operands[i]
		switch _, isVariable := variables[operand.Init.LiveIn]; {
		case operand.InitCount > 1:
			return false
		case operand.InitCount == 0 || isVariable:
			return place(i+1, constant, own)
		case operand.Init == opgraph.Immediate{}:
			room.Origins[i] = arch.FromZero
			return place(i+1, constant, own)
		}
		if taken, hasRoom := constant.take(operand.Init); hasRoom && place(i+1, taken, own) {
			room.Origins[i] = arch.FromConstant
			return true
		}
		taken, hasRoom := own.take(operand.Init)
		room.Origins[i] = arch.FromOwn
		return hasRoom && place(i+1, constant, taken)
	}
	fits = place(0, constant, own)
	return room, fits
}
