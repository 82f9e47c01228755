// This file compiles the operations that fault on some operands.

package interp

import (
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

func (c *compiler) checkedDivision(op *ir.Op, first, second evaluator) evaluator {
	evaluate, form, pos := op.Code.Evaluator(), op.Form, c.pos
	// The one quotient that overflows stops an x86-64 processor too. For a literal -1, gcc negates instead.
	_, isLiteral := op.Args[1].(*ir.Const)
	mayOverflow, least := !isLiteral && form.Type.IsSigned() && form.Type.Bits() >= 32, form.Type.Wrap(1<<(form.Type.Bits()-1))
	return func(m *machine) opgraph.Word {
		m.Operations++
		dividend, divisor := first(m), second(m)
		if divisor == 0 {
			panic(abort{&Fault{Diagnostic: diag.Errorf(pos, "division by zero"), Kind: DivisionByZero, Culprits: op.Args[1:]}})
		}
		if dividend == least && int64(divisor) == -1 && mayOverflow {
			cause := diag.Errorf(pos, "the division of %d by -1 overflows the type %s; test for it first, or use a wider type", int64(least), form.Type)
			panic(abort{&Fault{Diagnostic: cause, Kind: DivisionByZero, Culprits: op.Args[1:]}})
		}
		return evaluate(form, dividend, divisor, 0)
	}
}

func (c *compiler) checkedCount(op *ir.Op, operand evaluator) evaluator {
	evaluate, form, pos := op.Code.Evaluator(), op.Form, c.pos
	return func(m *machine) opgraph.Word {
		m.Operations++
		x := operand(m)
		if x == 0 {
			cause := diag.Errorf(pos, "__builtin_clz is undefined for 0; test for it first")
			panic(abort{&Fault{Diagnostic: cause, Kind: DivisionByZero, Culprits: op.Args}})
		}
		return evaluate(form, x, 0, 0)
	}
}

func (c *compiler) checkedConversion(op *ir.Op, operand evaluator) evaluator {
	evaluate, form, pos := op.Code.Evaluator(), op.Form, c.pos
	return func(m *machine) opgraph.Word {
		m.Operations++
		x := operand(m)
		if !ir.Fits(form.From.Float(x), form.Type) {
			cause := diag.Errorf(pos, "%s does not fit the integer type %s, so C leaves its conversion undefined; clamp it first, or use a type that holds it", form.From.Format(x), form.Type)
			panic(abort{&Fault{Diagnostic: cause, Kind: BadConversion, Culprits: op.Args}})
		}
		return evaluate(form, x, 0, 0)
	}
}
