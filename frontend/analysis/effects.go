// This file says what a block reads and changes, how control may leave it, and what may fault.

package analysis

import (
	"maps"

	"cgramap/frontend/ir"
)

// Effects is the variables and arrays that a block may read and change.
type Effects struct {
	Reads, Assigns Vars
	Loads, Stores  map[*ir.Array]bool
}

// EffectsOf does not follow calls.
func EffectsOf(b ir.Block) Effects {
	e := Effects{Vars{}, Vars{}, map[*ir.Array]bool{}, map[*ir.Array]bool{}}
	for _, v := range b.Assigned() {
		e.Assigns[v] = true
	}
	for store := range ir.Find[*ir.Store](b) {
		e.Stores[store.Array] = true
	}
	b.Inspect(func(x ir.Expr) {
		switch x := x.(type) {
		case *ir.Var:
			e.Reads[x] = true
		case *ir.Load:
			e.Loads[x.Array] = true
		}
	})
	return e
}

// Leaves reports whether the block leaves the value of x as it was.
func (e Effects) Leaves(x ir.Expr) bool {
	return !ir.Contains(x, func(x ir.Expr) bool {
		switch x := x.(type) {
		case *ir.Var:
			return e.Assigns[x]
		case *ir.Load:
			return e.Stores[x.Array]
		}
		return false
	})
}

// Escape returns a statement by which control may leave b before its end, or a call, whose effects are not known.
func Escape(b ir.Block) ir.Stmt {
	inside := map[*ir.Label]bool{}
	for s := range b.All() {
		switch s.(type) {
		case *ir.Loop, *ir.Scope:
			inside[*ir.LabelPlace(s)] = true
		case *ir.Break, *ir.Continue:
			if !inside[*ir.LabelPlace(s)] {
				return s
			}
		case *ir.Return, *ir.Call, *ir.Launch:
			return s
		}
	}
	return nil
}

// Inflow returns the variables whose values from before b it may read, and those that it always assigns.
func Inflow(b ir.Block) (exposed, defined Vars) {
	exposed, defined = Vars{}, Vars{}
	var walk func(b ir.Block, defined Vars)
	walk = func(b ir.Block, defined Vars) {
		for _, s := range b {
			if counted, ok := s.(*ir.For); ok {
				start, loop := counted.Expand()
				walk(ir.Block{start, loop}, defined)
				continue
			}
			for _, e := range ir.Exprs(s) {
				ir.Inspect(*e, func(e ir.Expr) {
					if v, ok := e.(*ir.Var); ok && !defined[v] {
						exposed[v] = true
					}
				})
			}
			switch s := s.(type) {
			case *ir.Assign:
				defined[s.Var] = true
			case *ir.Unchecked:
				walk(s.Body, defined)
			case *ir.If:
				then, otherwise := maps.Clone(defined), maps.Clone(defined)
				walk(s.Then, then)
				walk(s.Else, otherwise)
				maps.DeleteFunc(then, func(v *ir.Var, _ bool) bool { return !otherwise[v] })
				maps.Copy(defined, then)
			default:
				for _, inner := range ir.Blocks(s) {
					walk(*inner, maps.Clone(defined))
				}
			}
		}
	}
	walk(b, defined)
	return exposed, defined
}

// MayFault reports whether e might divide by zero or count its zero bits, convert a float that does not fit, or load from outside an array.
func MayFault(e ir.Expr) bool {
	return ir.Contains(e, func(e ir.Expr) bool {
		switch e := e.(type) {
		case *ir.Op:
			return ir.MayFault(e)
		case *ir.Load:
			for dim, index := range e.Index {
				at, constant := ir.IntValue(index)
				length, _ := ir.IntValue(e.Array.Dims[dim].Len)
				if e.Array.Dims[dim].Len == nil && !e.Array.MayBeEmpty { // a bare pointer points to something
					length = 1
				}
				if !constant || at < 0 || at >= length {
					return true
				}
			}
		}
		return false
	})
}

// DividesByVariable reports whether e is an integer quotient or remainder whose divisor is no literal.
func DividesByVariable(e ir.Expr) bool {
	op, isOp := e.(*ir.Op)
	if !isOp || !ir.IsDivision(op.Code) {
		return false
	}
	_, isLiteral := op.Args[1].(*ir.Const)
	return !isLiteral
}
