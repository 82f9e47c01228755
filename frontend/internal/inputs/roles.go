// This file finds what each input can do to a run, which says how widely its values may be spread.

package inputs

import (
	"math"
	"slices"

	"cgramap/frontend/internal/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// roles holds, for each use of a value, the holders that flow into it.
type roles struct {
	steers    map[holder]bool       // decide how long a loop or a recursion runs
	risks     map[holder]bool       // reach a subscript, a divisor, a shift's count or a conversion that can fault
	guards    map[holder]bool       // decide an if statement, which may hold any fault
	rounded   map[holder]bool       // lose their fraction, which is all that a small float has
	traps     map[diag.Pos][]holder // are tested just before the trap at a place
	landmarks map[holder][]*ir.Const
}

// mostLandmarks keeps each of an input's landmarks likely to be drawn, and the search for them linear in the kernel's size.
const mostLandmarks = 64

func findRoles(p *ir.Program, in *influence) *roles {
	r := &roles{traps: map[diag.Pos][]holder{}, landmarks: map[holder][]*ir.Const{}}
	var steers, risks, guards, rounded []holder
	recursive := ir.Recursive(p)
	for _, f := range p.Funcs {
		f.Body.Inspect(func(e ir.Expr) {
			switch e := e.(type) {
			case *ir.Load:
				risks = appendAll(risks, e.Index...)
			case *ir.Op:
				risks = appendAll(risks, riskyOperands(e)...)
				if slices.Contains([]opgraph.Opcode{opgraph.FloatToInt, opgraph.Floor, opgraph.Ceil, opgraph.Round, opgraph.Fmod}, e.Code) {
					rounded = appendReads(rounded, e.Args[0])
				}
				r.noteLandmarks(e, in)
			}
		})
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Store:
				risks = appendAll(risks, s.Index...)
			case *ir.Call:
				for _, arg := range s.Args {
					if arg.Array != nil {
						risks = appendReads(risks, arg.Value)
					}
				}
			case *ir.Loop:
				steers = appendAll(steers, endingTests(s)...)
			case *ir.If:
				guards = appendAll(guards, s.Cond)
				if recursive[f] {
					steers = appendAll(steers, s.Cond)
				}
				for _, inner := range slices.Concat(s.Then, s.Else) {
					if trap, ok := inner.(*ir.Trap); ok {
						r.traps[trap.Pos] = appendAll(r.traps[trap.Pos], s.Cond)
					}
				}
			}
		}
	}
	r.steers, r.risks = in.sources(append(steers, in.limits...), false), in.sources(risks, false)
	r.guards, r.rounded = in.sources(guards, false), in.sources(rounded, false)
	return r
}

// appendAll is appendReads with the conditions of selects, of which && and || are made.
func appendAll(holders []holder, exprs ...ir.Expr) []holder {
	for _, e := range exprs {
		if op, ok := e.(*ir.Op); ok {
			holders = appendAll(holders, op.Args...)
		} else {
			holders = appendReads(holders, e)
		}
	}
	return holders
}

func riskyOperands(op *ir.Op) []ir.Expr {
	switch {
	case op.Code == opgraph.Shl, op.Code == opgraph.Lshr, op.Code == opgraph.Ashr, ir.IsDivision(op.Code):
		return op.Args[1:]
	case op.MayFault():
		return op.Args
	}
	return nil
}

// endingTests returns a loop's condition, and those of the ifs in it that jump out or assign what the condition reads.
func endingTests(loop *ir.Loop) []ir.Expr {
	tests, tested, inner := []ir.Expr{loop.Cond}, appendAll(nil, loop.Cond), map[*ir.Label]bool{}
	body := slices.Concat(loop.Body, loop.Next)
	for s := range body.All() {
		switch s := s.(type) {
		case *ir.Loop:
			inner[s.Label] = true
		case *ir.Scope:
			inner[s.Label] = true
		}
	}
	var mayEnd func(s ir.Stmt) bool
	mayEnd = func(s ir.Stmt) (ends bool) {
		for _, block := range ir.Blocks(s) {
			for _, s := range *block {
				ends = mayEnd(s) || ends
			}
		}
		switch s := s.(type) {
		case *ir.Break:
			return !inner[s.Label]
		case *ir.Return:
			return true
		case *ir.Assign:
			return slices.Contains(tested, holder{variable: s.Var})
		case *ir.If:
			if ends {
				tests = append(tests, s.Cond)
			}
		}
		return ends
	}
	mayEnd(&ir.Scope{Body: body})
	return tests
}

// noteLandmarks gives the constant that op compares with to all that flows into its other operand.
func (r *roles) noteLandmarks(op *ir.Op, in *influence) {
	if !op.Code.IsComparison() {
		return
	}
	for side, arg := range op.Args {
		if constant, ok := arg.(*ir.Const); ok {
			other := op.Args[1-side]
			r.spreadLandmark(reads(other), solved(other, constant), in)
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
func solved(e ir.Expr, goal *ir.Const) *ir.Const {
	op, isOp := e.(*ir.Op)
	if !isOp {
		return goal
	}
	inverse, hasInverse := inverses[op.Code]
	for side, arg := range op.Args {
		if _, isConst := arg.(*ir.Const); isConst && hasInverse && (side == 1 || op.Code.IsCommutative()) {
			if before, ok := ir.Apply(inverse, goal, arg).(*ir.Const); ok {
				return solved(op.Args[1-side], before)
			}
		}
	}
	return goal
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
