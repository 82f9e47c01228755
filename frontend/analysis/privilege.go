// This file finds what a kernel does with each leaf field of its parameters and globals:
// reads it, writes it, or only reduces into it with one operator.

package analysis

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Operator is the operator of a reduction, as C writes it.
type Operator string

// The operators that are not symbols of C.
const (
	Min Operator = "min"
	Max Operator = "max"
)

var operators = map[opgraph.Opcode]Operator{
	opgraph.Add: "+", opgraph.Sub: "+", opgraph.Fadd: "+", opgraph.Fsub: "+", opgraph.Mul: "*", opgraph.Fmul: "*",
	opgraph.And: "&", opgraph.Or: "|", opgraph.Xor: "^",
}

// Use is what is done with one array. Reduce is set only if Read and Write are not.
type Use struct {
	Read, Write bool
	Reduce      Operator
}

// NeedsOld reports whether the array's contents before the run matter.
func (u Use) NeedsOld() bool { return u.Read || u.Reduce != "" }

// Changes reports whether the run may change the array.
func (u Use) Changes() bool { return u.Write || u.Reduce != "" }

// And returns the use that covers both. A reduction beside any other use is a read and a write.
func (u Use) And(other Use) Use {
	if u == other || other == (Use{}) {
		return u
	}
	if u == (Use{}) {
		return other
	}
	return Use{Read: u.NeedsOld() || other.NeedsOld(), Write: u.Changes() || other.Changes()}
}

// Uses maps each array that is used to its use.
type Uses map[*ir.Array]Use

// UsesOf returns the uses of the kernel, through all its calls.
func UsesOf(p *ir.Program) Uses {
	byFunc, funcs := map[string]Uses{}, ir.FuncsByName(p)
	for _, f := range p.Funcs {
		byFunc[f.Name] = Uses{}
		byFunc[f.Name].block(withLoadsInPlace(f))
	}
	for changed := true; changed; {
		changed = false
		for _, f := range p.Funcs {
			for call := range ir.Find[*ir.Call](f.Body) {
				changed = byFunc[f.Name].call(call, funcs[call.Callee], byFunc[call.Callee]) || changed
			}
		}
	}
	return byFunc[p.Entry]
}

func (u Uses) add(a *ir.Array, use Use) (changed bool) {
	before := u[a]
	u[a] = before.And(use)
	return u[a] != before
}

func (u Uses) call(call *ir.Call, callee *ir.Func, inCallee Uses) (changed bool) {
	for a, use := range inCallee {
		if i := slices.IndexFunc(callee.Params, func(p ir.Param) bool { return p.Array == a }); i >= 0 {
			a = call.Args[i].Array
		}
		changed = u.add(a, use) || changed
	}
	return changed
}

func (u Uses) block(b ir.Block) {
	for _, s := range b {
		if store, operator, operand := reduction(s); operator != "" {
			u.add(store.Array, Use{Reduce: operator})
			u.reads(append(slices.Clone(store.Index), operand...)...)
			continue
		}
		if store, ok := s.(*ir.Store); ok {
			u.add(store.Array, Use{Write: true})
		}
		for _, e := range ir.Exprs(s) {
			u.reads(*e)
		}
		for _, inner := range ir.Blocks(s) {
			u.block(*inner)
		}
	}
}

func (u Uses) reads(exprs ...ir.Expr) {
	for _, e := range exprs {
		ir.Inspect(e, func(e ir.Expr) {
			if load, ok := e.(*ir.Load); ok {
				u.add(load.Array, Use{Read: true})
			}
		})
	}
}

// reduction matches x = x op e, x = x < e ? x : e, and if (e < x) x = e, where x is an element.
// It returns the store, the operator and the other operands.
func reduction(s ir.Stmt) (*ir.Store, Operator, []ir.Expr) {
	switch s := s.(type) {
	case *ir.Store:
		operator, operands := combines(withoutCasts(s.Value), &ir.Load{Access: s.Access})
		return s, operator, operands
	case *ir.If:
		if len(s.Then) != 1 || len(s.Else) != 0 {
			break
		}
		if store, ok := s.Then[0].(*ir.Store); ok {
			old := &ir.Load{Access: store.Access}
			return store, extremum(s.Cond, withoutCasts(store.Value), old), []ir.Expr{store.Value}
		}
	}
	return nil, "", nil
}

func combines(e, old ir.Expr) (Operator, []ir.Expr) {
	op, ok := e.(*ir.Op)
	if !ok {
		return "", nil
	}
	if op.Code == opgraph.Select {
		for i := 1; i <= 2; i++ {
			if ir.Equal(withoutCasts(op.Args[i]), old) {
				return extremum(op.Args[0], withoutCasts(op.Args[1]), withoutCasts(op.Args[2])), []ir.Expr{op.Args[3-i]}
			}
		}
	}
	operator := operators[op.Code]
	if picks, ok := op.Code.Extremum(); ok {
		operator = map[bool]Operator{false: Min, true: Max}[picks.Greatest]
	}
	for i := 0; operator != "" && (i == 0 || i == 1 && (op.Code.IsCommutative() || op.Code.IsExtremum())); i++ {
		operand, other := withoutCasts(op.Args[i]), op.Args[1-i]
		if ir.Equal(operand, old) {
			return operator, []ir.Expr{other}
		}
		if inner, operands := combines(operand, old); inner == operator {
			return operator, append(operands, other)
		}
	}
	return "", nil
}

// extremum names the operator of cond ? then : otherwise, if cond orders those two.
func extremum(cond, then, otherwise ir.Expr) Operator {
	op, ok := cond.(*ir.Op)
	if !ok || !op.Code.IsComparison() || op.Code.IsCommutative() {
		return ""
	}
	switch smaller, larger := withoutCasts(op.Args[0]), withoutCasts(op.Args[1]); {
	case ir.Equal(smaller, then) && ir.Equal(larger, otherwise):
		return Min
	case ir.Equal(larger, then) && ir.Equal(smaller, otherwise):
		return Max
	}
	return ""
}

func withoutCasts(e ir.Expr) ir.Expr {
	if op, ok := e.(*ir.Op); ok && (op.Code == opgraph.Cast || op.Code == opgraph.FloatCast) {
		return withoutCasts(op.Args[0])
	}
	return e
}
