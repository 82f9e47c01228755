// This file says what a block reads and changes, and copies blocks.

package nest

import (
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

type effects struct {
	reads, assigns analysis.Vars
	loads, stores  map[*ir.Array]bool
}

func effectsOf(b ir.Block) effects {
	e := effects{analysis.Vars{}, analysis.Vars{}, map[*ir.Array]bool{}, map[*ir.Array]bool{}}
	for _, v := range b.Assigned() {
		e.assigns[v] = true
	}
	for store := range ir.Find[*ir.Store](b) {
		e.stores[store.Array] = true
	}
	b.Inspect(func(x ir.Expr) {
		switch x := x.(type) {
		case *ir.Var:
			e.reads[x] = true
		case *ir.Load:
			e.loads[x.Array] = true
		}
	})
	return e
}

// leaves reports whether the block leaves the value of x as it was.
func (e effects) leaves(x ir.Expr) bool {
	return !ir.Contains(x, func(x ir.Expr) bool {
		switch x := x.(type) {
		case *ir.Var:
			return e.assigns[x]
		case *ir.Load:
			return e.stores[x.Array]
		}
		return false
	})
}

// escapes returns a statement by which control may leave b before its end, or a call, whose effects are not known.
func escapes(b ir.Block) ir.Stmt {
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

// inflow returns the variables whose values from before b it may read, and those that it always assigns.
func inflow(b ir.Block) (exposed, defined analysis.Vars) {
	exposed, defined = analysis.Vars{}, analysis.Vars{}
	var walk func(b ir.Block, defined analysis.Vars)
	walk = func(b ir.Block, defined analysis.Vars) {
		for _, s := range b {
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
			case *ir.If:
				then, otherwise := maps.Clone(defined), maps.Clone(defined)
				walk(s.Then, then)
				walk(s.Else, otherwise)
				maps.DeleteFunc(then, func(v *ir.Var, _ bool) bool { return !otherwise[v] })
				maps.Copy(defined, then)
			default:
				for _, inner := range ir.Blocks(s) {
					if isLoop(s) {
						walk(*inner, defined)
					} else {
						walk(*inner, maps.Clone(defined))
					}
				}
			}
		}
	}
	walk(b, defined)
	return exposed, defined
}

// duplicate returns a copy of b whose loops and scopes have labels of their own.
func duplicate(b ir.Block) ir.Block {
	b = b.Clone()
	fresh := map[*ir.Label]*ir.Label{}
	for s := range b.All() {
		if place := ir.LabelPlace(s); place != nil {
			if !ir.IsJump(s) {
				fresh[*place] = new(**place)
			}
			if fresh[*place] != nil {
				*place = fresh[*place]
			}
		}
	}
	return b
}

type bindings map[*ir.Var]ir.Expr

func (values bindings) in(e ir.Expr) ir.Expr {
	if !ir.Contains(e, func(e ir.Expr) bool { v, ok := e.(*ir.Var); return ok && values[v] != nil }) {
		return e
	}
	switch e := e.(type) {
	case *ir.Var:
		return values[e]
	case *ir.Load:
		return &ir.Load{Access: ir.Access{Array: e.Array, Index: values.inAll(e.Index)}}
	}
	op := e.(*ir.Op)
	rebuilt := ir.Expr(&ir.Op{Code: op.Code, Form: op.Form, Args: values.inAll(op.Args)})
	if rebuilt = ir.Fold(rebuilt.(*ir.Op)); !ir.ReadsMemory(rebuilt) {
		return tidy(rebuilt)
	}
	return rebuilt
}

func (values bindings) inAll(exprs []ir.Expr) []ir.Expr {
	exprs = slices.Clone(exprs)
	for i := range exprs {
		exprs[i] = values.in(exprs[i])
	}
	return exprs
}

// apply changes b to read the values. Where a value is a variable, b assigns that one too.
func (values bindings) apply(b ir.Block) ir.Block {
	for s := range b.All() {
		for _, e := range ir.Exprs(s) {
			*e = values.in(*e)
		}
		for _, target := range ir.Targets(s) {
			if v, ok := values[*target].(*ir.Var); ok {
				*target = v
			}
		}
	}
	return b
}

func substitute(b ir.Block, v *ir.Var, value ir.Expr) ir.Block { return bindings{v: value}.apply(b) }

// when returns b under a condition, which may be nil or a constant.
func when(cond ir.Expr, b ir.Block) ir.Block {
	switch {
	case len(b) == 0 || ir.IsInt(cond, 0):
		return nil
	case cond == nil || ir.IsInt(cond, 1):
		return b
	}
	return ir.Block{&ir.If{At: ir.At{Pos: b[0].Position()}, Cond: cond, Then: b}}
}

func twin(v *ir.Var) *ir.Var { return new(*v) }
