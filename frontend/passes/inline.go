// This file replaces calls with the bodies of their functions, unless those are recursive.

package passes

import (
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// maxStatements bounds a function's growth, which inlining can make exponential.
const maxStatements = 20_000

// inline replaces each call of a function that is not recursive with a copy of its body.
func inline(p *ir.Program, _ Options) error {
	wanted := ir.FuncsByName(p)
	for f, isRecursive := range ir.Recursive(p) {
		if isRecursive {
			delete(wanted, f.Name)
		}
	}
	for _, f := range calleesFirst(p) {
		if err := inlineCalls(p, f, wanted); err != nil {
			return err
		}
	}
	ir.Prune(p)
	return nil
}

// calleesFirst orders the functions so that each follows those that it calls, cycles aside.
func calleesFirst(p *ir.Program) []*ir.Func {
	var order []*ir.Func
	seen, named := map[*ir.Func]bool{nil: true}, ir.FuncsByName(p)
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
		size += callee.Body.Count()
		if size > maxStatements {
			err = diag.Errorf(call.Pos, "with its calls inlined, %s has more than %d statements", f.Name, maxStatements).WithHint("choose a smaller kernel with %s", diag.Func)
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
	body.RenameLabels()
	start = append(start, &ir.Scope{At: call.At, Label: end, Body: ir.ReturningTo(body, end)})
	for i, result := range call.Results {
		start = append(start, &ir.Assign{At: call.At, Var: result, Value: fresh[callee.Results[i]]})
	}
	return start
}
