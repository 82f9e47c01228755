// This file records the calls of functions such as exp, whose last bits differ between our library and a Verilog simulator's.
// A model whose own result is that near to the recorded one goes on with the latter, so every other check can be exact.

package rtl

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

// libraryCall has its operands as the testbench looks them up: wrapped to the type, and 0 for one that the opcode lacks.
type libraryCall struct {
	op   opgraph.Opcode
	t    opgraph.Type
	a, b opgraph.Word
}

// Operation records an operation of the start that Begin prepared.
func (r *Replay) Operation(f arch.Function, form opgraph.Form, operands [arch.MaxOperands]opgraph.Word) error {
	if fused := r.machine.FusedOf(f); fused != nil {
		r.recordCalls(fused.Body(form.Type).Nodes, operands)
	} else {
		r.recordCall(f.Opcode(), form, operands)
	}
	return r.Err()
}

// recordCalls records those in the body of a fused operation.
func (r *Replay) recordCalls(nodes []opgraph.Node, operands [arch.MaxOperands]opgraph.Word) {
	values := arch.Trace(nil, nodes, operands)
	for _, n := range nodes {
		var args [arch.MaxOperands]opgraph.Word
		for i, arg := range n.Args {
			args[i] = values[arg.Node]
		}
		r.recordCall(n.Op, n.Form, args)
	}
}

func (r *Replay) recordCall(op opgraph.Opcode, form opgraph.Form, args [arch.MaxOperands]opgraph.Word) {
	if op.Rounding() != opgraph.Approximates {
		return
	}
	call := libraryCall{op: op, t: form.Type, a: form.Type.Wrap(args[0])}
	if _, most := op.Arity(); most > 1 {
		call.b = form.Type.Wrap(args[1])
	}
	if r.calls[call] {
		return
	}
	if call.op != r.lastCall.op || call.t != r.lastCall.t {
		r.command('O', uint64(arch.FunctionOf(op)), bit(call.t == opgraph.F64), 0, op.String()+"."+call.t.String())
	}
	r.calls[call], r.lastCall = true, call
	r.mostCalls = max(r.mostCalls, len(r.calls))
	r.command('X', uint64(call.a), uint64(call.b), uint64(op.Evaluator()(form, call.a, call.b, 0)), op.String())
}
