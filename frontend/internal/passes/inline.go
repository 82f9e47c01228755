package passes

import (
	"slices"

	"cgramap/frontend/internal/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// maxStatements bounds a function's growth, which inlining can make exponential.
const maxStatements = 20_000

// inline replaces each call of a function that is not recursive with a copy of its body.
func inline(p *ir.Program, _ Options) error {
	wanted := p.FuncsByName()
	for f, isRecursive := range p.Recursive() {
		if isRecursive {
			delete(wanted, f.Name)
		}
	}
	for _, f := range calleesFirst(p) {
		if err := inlineCalls(p, f, wanted); err != nil {
			return err
		}
	}
	p.Prune()
	return nil
}

// calleesFirst orders the functions so that each follows those that it calls, cycles aside.
func calleesFirst(p *ir.Program) []*ir.Func {
	var order []*ir.Func
	seen, named := map[*ir.Func]bool{nil: true}, p.FuncsByName()
	var visit func(*ir.Func)
	visit = func(f *ir.Func) {
		if seen[f] {
			return
		}
		seen[f] = true
		for call := range ir.Find[*ir.Call](f.Body) {
			visit(named[call.Callee])
		}
		order = append(order, f)
	}
	for _, f := range p.Funcs {
		visit(f)
	}
	return order
}

func inlineCalls(p *ir.Program, f *ir.Func, wanted map[string]*ir.Func) (err error) {
	size := f.Body.Count()
	f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
		call, ok := s.(*ir.Call)
		if !ok || err != nil || wanted[call.Callee] == nil {
			return ir.Block{s}
		}
		callee := wanted[call.Callee]
		if size += callee.Body.Count(); size > maxStatements {
			err = diag.Errorf(call.Pos, "with its calls inlined, %s has more than %d statements", f.Name, maxStatements).WithHint("choose a smaller kernel with --func")
			return ir.Block{s}
		}
		shareLocals(p, callee)
		return expand(call, callee)
	})
	return err
}

// expand returns the statements that do what a call does.
func expand(call *ir.Call, callee *ir.Func) ir.Block {
	fresh, arguments := map[*ir.Var]*ir.Var{}, map[*ir.Var]ir.Expr{}
	for i, param := range callee.Params {
		if param.Var != nil {
			arguments[param.Var] = call.Args[i].Value
		}
	}
	var start ir.Block
	for _, v := range callee.Vars() {
		fresh[v] = new(*v)
		value := arguments[v]
		if value == nil {
			value = ir.Number(v.Scalar, 0)
		}
		start = append(start, &ir.Assign{At: call.At, Var: fresh[v], Value: value})
	}
	views := map[*ir.Array]view{}
	for i, param := range callee.Params {
		if arg := call.Args[i]; param.Array != nil && ir.IsInt(arg.Value, 0) {
			views[param.Array] = view{array: arg.Array, offset: arg.Value, keepsSubscripts: sameRows(param.Array, arg.Array, arguments)}
		} else if param.Array != nil {
			offset := ir.NewVar(param.Array.Name+"_start", opgraph.I32)
			start = append(start, &ir.Assign{At: call.At, Var: offset, Value: arg.Value})
			views[param.Array] = view{array: arg.Array, offset: offset}
		}
	}
	body, end := callee.Body.Clone(), &ir.Label{Name: callee.Name}
	redirect(body, views)
	renameVars(body, fresh)
	renameLabels(body)
	start = append(start, &ir.Scope{At: call.At, Label: end, Body: body.ReturningTo(end)})
	for i, result := range call.Results {
		start = append(start, &ir.Assign{At: call.At, Var: result, Value: fresh[callee.Results[i]]})
	}
	return start
}

func substitute(e ir.Expr, values map[*ir.Var]ir.Expr) ir.Expr {
	return ir.Map(e, func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && values[v] != nil {
			return values[v]
		}
		return e
	})
}

// sameRows reports whether a parameter's subscripts mean the same in the array that is passed for it.
func sameRows(param, actual *ir.Array, arguments map[*ir.Var]ir.Expr) bool {
	return len(param.Dims) == len(actual.Dims) && slices.EqualFunc(param.Dims[1:], actual.Dims[1:], func(p, a ir.Dim) bool {
		return ir.Equal(substitute(p.Len, arguments), a.Len)
	})
}

// view is an array from some element on.
type view struct {
	array           *ir.Array
	offset          ir.Expr
	keepsSubscripts bool
	row             ir.Expr // if set, the view is this whole row of the array
}

func (v view) access(a ir.Access) ir.Access {
	if v.keepsSubscripts {
		return ir.Access{Array: v.array, Index: a.Index}
	}
	if v.row != nil && len(a.Index) == len(a.Array.Dims) {
		return ir.Access{Array: v.array, Index: append([]ir.Expr{v.row}, a.Index...)}
	}
	return ir.Access{Array: v.array, Index: []ir.Expr{ir.Apply(opgraph.Add, v.offset, a.Flat())}}
}

// redirect makes b use views in place of some arrays.
func redirect(b ir.Block, views map[*ir.Array]view) {
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok && views[load.Array].array != nil {
			return &ir.Load{Access: views[load.Array].access(load.Access)}
		}
		if origin, ok := e.(*ir.Origin); ok && views[origin.Array].array != nil {
			return ir.Apply(opgraph.Add, &ir.Origin{Array: views[origin.Array].array}, views[origin.Array].offset)
		}
		return e
	})
	for store := range ir.Find[*ir.Store](b) {
		if v, ok := views[store.Array]; ok {
			store.Access = v.access(store.Access)
		}
	}
	for call := range ir.Find[*ir.Call](b) {
		for i, arg := range call.Args {
			if v, ok := views[arg.Array]; ok {
				call.Args[i] = ir.Arg{Array: v.array, Value: ir.Apply(opgraph.Add, v.offset, arg.Value)}
			}
		}
	}
}

func renameVars(b ir.Block, renamed map[*ir.Var]*ir.Var) {
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if v, ok := e.(*ir.Var); ok && renamed[v] != nil {
			return renamed[v]
		}
		return e
	})
	for s := range b.All() {
		for _, target := range ir.Targets(s) {
			if renamed[*target] != nil {
				*target = renamed[*target]
			}
		}
	}
}

// renameLabels gives the loops and scopes in b labels of their own.
func renameLabels(b ir.Block) {
	fresh := map[*ir.Label]*ir.Label{}
	for s := range b.All() {
		place := ir.LabelPlace(s)
		if place != nil && !ir.IsJump(s) {
			fresh[*place] = new(**place)
		}
		if place != nil && fresh[*place] != nil {
			*place = fresh[*place]
		}
	}
}
