// This file copies a function for the constant arguments that it is called with.

package passes

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
)

// maxCopies bounds the copies that one run of specialize makes, as each may ask for more.
const maxCopies = 64

// specialize points each call that has constant arguments at a copy of the callee without those parameters.
// A recursive function loses only the parameters that it passes on unchanged, so its copy calls itself.
func specialize(p *ir.Program) {
	if !slices.ContainsFunc(p.Funcs, func(f *ir.Func) bool { return ir.Has[*ir.Call](f.Body) }) {
		return
	}
	Simplify(p)
	copies := map[string]*ir.Func{}
	for i := 0; i < len(p.Funcs); i++ {
		for call := range ir.Find[*ir.Call](p.Funcs[i].Body) {
			callee := p.Func(call.Callee)
			if callee == nil || callee == p.Funcs[i] {
				continue
			}
			constants, key := constantArguments(p, call, callee)
			if len(constants) > 0 && copies[key] == nil && len(copies) < maxCopies {
				copies[key] = specialCopy(p, callee, constants)
				p.Funcs = append(p.Funcs, copies[key])
			}
			if copies[key] != nil {
				retarget(call, callee, copies[key].Name, constants)
			}
		}
	}
	ir.Prune(p)
}

// constantArguments returns the parameters that a call fixes, and a key that is the same for calls that fix them alike.
func constantArguments(p *ir.Program, call *ir.Call, callee *ir.Func) (constants map[*ir.Var]ir.Expr, key string) {
	cycle, steady := cycleOf(p, callee), steadyParams(callee)
	constants, key = map[*ir.Var]ir.Expr{}, callee.Name
	for i, param := range callee.Params {
		literal, ok := call.Args[i].Value.(*ir.Const)
		if ok && param.Var != nil && (len(cycle) == 0 || len(cycle) == 1 && steady[param.Var]) {
			constants[param.Var] = literal
			key += fmt.Sprintf(" %d=%d", i, literal.Word)
		}
	}
	return constants, key
}

func specialCopy(p *ir.Program, f *ir.Func, constants map[*ir.Var]ir.Expr) *ir.Func {
	shareLocals(p, f)
	c := &ir.Func{Name: freshFuncName(p, f.Name+"_const"), Pos: f.Pos, Static: true, Body: f.Body.Clone()}
	fresh, inExtents := map[*ir.Var]*ir.Var{}, map[*ir.Var]ir.Expr{}
	for _, v := range f.Vars() {
		fresh[v] = new(*v)
		inExtents[v] = constants[v]
		if constants[v] == nil {
			inExtents[v] = fresh[v]
		}
	}
	arrays := map[*ir.Array]*ir.Array{}
	for _, param := range f.Params {
		switch {
		case param.Array != nil:
			a := new(*param.Array)
			a.Dims = slices.Clone(a.Dims)
			for i, dim := range a.Dims {
				if dim.Len != nil {
					a.Dims[i].Len = substitute(dim.Len, inExtents)
				}
			}
			arrays[param.Array], c.Params = a, append(c.Params, ir.Param{Array: a})
		case constants[param.Var] != nil:
			c.Body = slices.Insert(c.Body, 0, ir.Stmt(&ir.Assign{At: ir.At{Pos: f.Pos}, Var: param.Var, Value: constants[param.Var]}))
		default:
			c.Params = append(c.Params, ir.Param{Var: fresh[param.Var]})
		}
	}
	for _, result := range f.Results {
		c.Results = append(c.Results, fresh[result])
	}
	for call := range ir.Find[*ir.Call](c.Body) {
		if call.Callee == f.Name {
			retarget(call, f, c.Name, constants)
		}
	}
	ir.ReplaceArrays(c.Body, arrays)
	renameVars(c.Body, fresh)
	c.Body.RenameLabels()
	simplifyFunc(c)
	return c
}

// retarget makes a call of f one of its copy, which lacks the constant parameters.
func retarget(call *ir.Call, f *ir.Func, name string, constants map[*ir.Var]ir.Expr) {
	var args []ir.Arg
	for i, param := range f.Params {
		if constants[param.Var] == nil {
			args = append(args, call.Args[i])
		}
	}
	call.Callee, call.Args = name, args
}
