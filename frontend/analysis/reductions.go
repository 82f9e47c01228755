// This file finds the variables and arrays that a block only accumulates into, so that its iterations may run in any order.

package analysis

import (
	"maps"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// Accumulators are the variables and arrays that a block only reduces into, each with its Join.
type Accumulators struct {
	Vars   map[*ir.Var]Join
	Arrays map[*ir.Array]Join
}

// Join is how two partial results become one. Its zero value stands for no reduction.
type Join uint8

// The joins.
const (
	Sum Join = iota + 1
	Product
	All
	Any
	Parity
	Least
	Greatest
)

var joins = map[Operator]Join{"+": Sum, "*": Product, "&": All, "|": Any, "^": Parity, Min: Least, Max: Greatest}

// Reductions returns the reductions whose result does not depend on their order. Those in floating point count only with fastMath.
func Reductions(b ir.Block, fastMath bool) Accumulators {
	// A variable is analysed as an array of one element.
	b, asArrays := ir.ExpandLoops(b.Clone()), map[*ir.Var]*ir.Array{}
	for _, v := range b.Assigned() {
		asArrays[v] = &ir.Array{Name: v.Name, Elem: v.Elem}
	}
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && asArrays[v] != nil {
			return &ir.Load{Access: ir.Access{Array: asArrays[v]}}
		}
		return e
	})
	b = b.Rewrite(func(s ir.Stmt) ir.Block {
		if assign, ok := s.(*ir.Assign); ok {
			s = &ir.Store{At: assign.At, Access: ir.Access{Array: asArrays[assign.Var]}, Value: assign.Value}
		}
		return ir.Block{s}
	})
	uses, found := Uses{}, Accumulators{map[*ir.Var]Join{}, map[*ir.Array]Join{}}
	uses.block(b)
	for a, use := range uses {
		if use.Reduce != "" && (fastMath || !a.Scalar.IsFloat()) {
			found.Arrays[a] = joins[use.Reduce]
		}
	}
	for s := range b.All() {
		if store, operator, _ := reduction(s); operator != "" && !keepsItsType(s, store, operator) {
			delete(found.Arrays, store.Array)
		}
	}
	for v, array := range asArrays {
		found.Vars[v] = found.Arrays[array]
		delete(found.Arrays, array)
	}
	maps.DeleteFunc(found.Vars, func(_ *ir.Var, join Join) bool { return join == 0 })
	return found
}

// keepsItsType reports whether the conversions around a reduction leave it associative. Integers that wrap
// do; a comparison in another type than the element's may not, unless that type holds all its values.
func keepsItsType(s ir.Stmt, store *ir.Store, operator Operator) bool {
	own, value := store.Array.Scalar, withoutCasts(store.Value)
	if operator != Min && operator != Max {
		narrower := func(e ir.Expr) bool {
			return e.Type().Bits() < own.Bits() && ir.Contains(e, func(e ir.Expr) bool { return ir.Equal(e, &ir.Load{Access: store.Access}) })
		}
		return value.Type().IsFloat() == own.IsFloat() && !ir.Contains(store.Value, narrower)
	}
	var test ir.Expr
	if branch, ok := s.(*ir.If); ok {
		test = branch.Cond
	} else if choice, ok := value.(*ir.Op); ok && choice.Code == opgraph.Select {
		test = choice.Args[0]
	} else if ok && own.IsFloat() { // fmin or fmax
		test = choice
	}
	op, ok := test.(*ir.Op)
	return ok && (own.IsFloat() || !slices.ContainsFunc(op.Args, func(e ir.Expr) bool {
		return e.Type() != own && (e.Type().Bits() <= own.Bits() || own.IsSigned() && !e.Type().IsSigned() || withoutCasts(e).Type() != own)
	}))
}
