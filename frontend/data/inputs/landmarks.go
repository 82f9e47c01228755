// This file finds each input's landmarks: the constants that its values are compared with.

package inputs

import (
	"math"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostLandmarks keeps each of an input's landmarks likely to be drawn, and the search for them linear in the kernel's size.
const mostLandmarks = 64

// definitions holds all that each variable is assigned or passed.
type definitions map[*ir.Var][]ir.Expr

func findDefinitions(p *ir.Program) definitions {
	defs, funcs := definitions{}, ir.FuncsByName(p)
	for _, f := range p.Funcs {
		for _, param := range f.Params {
			if param.Default != nil {
				defs[param.Var] = append(defs[param.Var], param.Default)
			}
		}
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Assign:
				defs[s.Var] = append(defs[s.Var], s.Value)
			case *ir.Call:
				for i, param := range funcs[s.Callee].Params {
					if param.Var != nil {
						defs[param.Var] = append(defs[param.Var], s.Args[i].Value)
					}
				}
			}
		}
	}
	return defs
}

// constants returns the values of a literal, or of a variable that only takes literals.
func (defs definitions) constants(e ir.Expr) (all []*ir.Const) {
	values := []ir.Expr{e}
	if v, ok := e.(*ir.Var); ok {
		values = defs[v]
	}
	for _, value := range values {
		constant, ok := value.(*ir.Const)
		if !ok {
			return nil
		}
		all = append(all, constant)
	}
	return all
}

// mostDefinitions bounds a walk from a variable to its definition, which may hold the variable itself.
const mostDefinitions = 16

// arrayBehind returns the array of which e is an element, copied or cast, or nil.
func (defs definitions) arrayBehind(e ir.Expr) *ir.Array {
	for range mostDefinitions {
		switch x := e.(type) {
		case *ir.Load:
			return x.Array
		case *ir.Var:
			if len(defs[x]) == 1 {
				e = defs[x][0]
			}
		case *ir.Op:
			if x.Code == opgraph.Cast {
				e = x.Args[0]
			}
		}
	}
	return nil
}

// noteLandmarks gives the constant that op compares with to all that flows into its other operand.
func (r *roles) noteLandmarks(op *ir.Op, in *influence, defs definitions) {
	if !op.Code.IsComparison() && !op.Code.IsExtremum() {
		return
	}
	for side, arg := range op.Args {
		for _, constant := range defs.constants(arg) {
			other := op.Args[1-side]
			r.spreadLandmark(reads(other), defs.solved(other, constant), in)
		}
	}
}

func (r *roles) spreadLandmark(pending []holder, landmark *ir.Const, in *influence) {
	for ; len(pending) > 0; pending = pending[1:] {
		known := r.landmarks[pending[0]]
		if len(known) < mostLandmarks && !slices.ContainsFunc(known, func(c *ir.Const) bool { return *c == *landmark }) {
			r.landmarks[pending[0]] = append(known, landmark)
			pending = append(pending, in.data[pending[0]]...)
		}
	}
}

var inverses = map[opgraph.Opcode]opgraph.Opcode{
	opgraph.Add: opgraph.Sub, opgraph.Sub: opgraph.Add, opgraph.Mul: opgraph.Div, opgraph.Div: opgraph.Mul, opgraph.Xor: opgraph.Xor,
	opgraph.Shl: opgraph.Ashr, opgraph.Ashr: opgraph.Shl, opgraph.Lshr: opgraph.Shl,
	opgraph.Fadd: opgraph.Fsub, opgraph.Fsub: opgraph.Fadd, opgraph.Fmul: opgraph.Fdiv, opgraph.Fdiv: opgraph.Fmul,
}

// solved undoes the arithmetic with constants at the top of e: it returns about what the operand below must be for e to equal goal.
func (defs definitions) solved(e ir.Expr, goal *ir.Const) *ir.Const {
	for range mostDefinitions {
		if v, ok := e.(*ir.Var); ok && len(defs[v]) == 1 {
			e = defs[v][0]
			continue
		}
		op, isOp := e.(*ir.Op)
		if !isOp {
			break
		}
		operand, before := undo(op, goal)
		constant, ok := before.(*ir.Const)
		if !ok {
			break
		}
		e, goal = operand, constant
	}
	return goal
}

// undo returns the operand of op that varies, and its value where op gives goal. That is nil if it is not known.
func undo(op *ir.Op, goal *ir.Const) (operand, value ir.Expr) {
	if op.Code == opgraph.Cast {
		return op.Args[0], ir.Convert(goal, op.From)
	}
	inverse, hasInverse := inverses[op.Code]
	for side, arg := range op.Args {
		if _, isConst := arg.(*ir.Const); isConst && hasInverse && (side == 1 || op.Code.IsCommutative()) {
			return op.Args[1-side], ir.Apply(inverse, goal, arg)
		}
	}
	return nil, nil
}

// asType returns the value of type t that is about a word of another, and false if t has none.
func asType(t opgraph.Type, c *ir.Const) (opgraph.Word, bool) {
	if c.Scalar.IsFloat() {
		x := c.Scalar.Float(c.Word)
		if math.IsNaN(x) || math.IsInf(x, 0) || !t.IsFloat() && !ir.Fits(x, t) {
			return 0, false
		}
	}
	converted, ok := ir.Convert(c, t).(*ir.Const)
	if !ok {
		return 0, false
	}
	return converted.Word, t.IsFloat() || c.Scalar.IsFloat() || c.Scalar.Wrap(converted.Word) == c.Word
}
