// This file brings recursion into the plain form that a loop can replace: a function, not the kernel, that is alone
// in its cycle of calls and passes its arrays on as it got them, so that a call changes only scalars.
//
// A variant is a function of the cycle with one choice of the arrays behind its parameters. All variants that an entry
// reaches become branches of one worker, which takes the variant's number, its scalars, and its arrays' offsets.
// The entry is left as a call of the worker. That covers mutual recursion, f(v + 1), and buffers that swap roles.

package passes

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// maxVariants bounds a worker, since a cycle that permutes k arrays may have k! variants.
const maxVariants = 64

// makePlain rewrites every recursion into plain form, and returns the functions that are then recursive.
func makePlain(p *ir.Program) ([]*ir.Func, error) {
	var workers []*worker
	for _, f := range slices.Clone(p.Funcs) {
		if cycle := cycleOf(p, f); len(cycle) > 1 || len(cycle) == 1 && !isPlain(p, f) {
			w, err := newWorker(p, f, cycle)
			if err != nil {
				return nil, err
			}
			workers, p.Funcs = append(workers, w), append(p.Funcs, w.Func)
		}
	}
	for _, w := range workers {
		w.variants[0].source.Body = ir.Block{w.entryCall()}
	}
	if len(workers) > 0 {
		ir.Prune(p)
	}
	return slices.DeleteFunc(slices.Clone(p.Funcs), func(f *ir.Func) bool { return len(selfCalls(f)) == 0 }), nil
}

func isPlain(p *ir.Program, f *ir.Func) bool {
	for i, param := range f.Params {
		moves := func(call *ir.Call) bool { return call.Args[i].Array != param.Array || !ir.IsInt(call.Args[i].Value, 0) }
		if param.Array != nil && (!isConstant(param.Array.Dims) || slices.ContainsFunc(selfCalls(f), moves)) {
			return false
		}
	}
	return f.Name != p.Entry
}

func isConstant(dims []ir.Dim) bool {
	return !slices.ContainsFunc(dims, func(dim ir.Dim) bool { _, known := ir.IntValue(dim.Len); return dim.Len != nil && !known })
}

type variant struct {
	source  *ir.Func
	arrays  []*ir.Array // by parameter: one of the worker's or a global, and nil for a scalar
	slots   []*ir.Var   // by parameter: the worker's for the scalar or the offset, and nil if the offset is always 0
	results []*ir.Var
}

type worker struct {
	*ir.Func
	program  *ir.Program
	cycle    []*ir.Func
	variants []*variant
	moving   map[*ir.Array]bool // the arrays that some call passes from an offset
	which    *ir.Var
}

func newWorker(p *ir.Program, entry *ir.Func, cycle []*ir.Func) (*worker, error) {
	w := &worker{
		Func:    &ir.Func{Name: freshFuncName(p, entry.Name+"_worker"), Pos: entry.Pos, Static: true},
		program: p, cycle: cycle, moving: map[*ir.Array]bool{}, which: ir.NewVar("which", opgraph.I32),
	}
	first := &variant{source: entry, arrays: make([]*ir.Array, len(entry.Params))}
	names := ir.Names{} // a parameter must not hide an array that another function of the cycle uses
	for _, f := range cycle {
		shareLocals(p, f)
	}
	for _, global := range p.Globals {
		names.Reserve(global.Name)
	}
	for i, param := range entry.Params {
		if param.Array != nil {
			first.arrays[i] = withConstantShape(param.Array)
			first.arrays[i].Name = names.Fresh(param.Array.Name)
			w.Params = append(w.Params, ir.Param{Array: first.arrays[i]})
		}
	}
	w.variants = []*variant{first}
	if err := w.findVariants(); err != nil {
		return nil, err
	}
	w.allotSlots()
	for i, v := range slices.Backward(w.variants) {
		body := w.bodyOf(v)
		if i < len(w.variants)-1 {
			body = ir.Block{&ir.If{At: ir.At{Pos: v.source.Pos}, Cond: ir.Apply(opgraph.Eq, w.which, ir.Int(i)), Then: body, Else: w.Body}}
		}
		w.Body = body
	}
	return w, nil
}

// withConstantShape returns a parameter like a, flattened if its extents depend on scalars, which a loop will assign.
func withConstantShape(a *ir.Array) *ir.Array {
	c := new(*a)
	if !isConstant(a.Dims) {
		c.Dims = []ir.Dim{{Fields: a.Dims[0].Fields}}
	}
	return c
}

func (w *worker) findVariants() error {
	for i := 0; i < len(w.variants); i++ {
		caller := w.variants[i]
		for call := range ir.Find[*ir.Call](caller.source.Body) {
			callee := w.program.Func(call.Callee)
			if !slices.Contains(w.cycle, callee) {
				continue
			}
			arrays := make([]*ir.Array, len(call.Args))
			for j, arg := range call.Args {
				if arg.Array != nil {
					arrays[j] = caller.behind(arg.Array)
					w.moving[arrays[j]] = w.moving[arrays[j]] || !ir.IsInt(arg.Value, 0)
				}
			}
			if w.number(callee, arrays) < 0 {
				w.variants = append(w.variants, &variant{source: callee, arrays: arrays})
			}
			if len(w.variants) > maxVariants {
				return diag.Errorf(call.Pos, "this recursion has more than %d combinations of a function and its arrays", maxVariants).
					WithHint("pass the arrays in the same order in each call, or pass indices into one array")
			}
		}
	}
	return nil
}

func (v *variant) behind(a *ir.Array) *ir.Array {
	if i := slices.IndexFunc(v.source.Params, func(p ir.Param) bool { return p.Array == a }); i >= 0 {
		return v.arrays[i]
	}
	return a
}

func (w *worker) number(f *ir.Func, arrays []*ir.Array) int {
	return slices.IndexFunc(w.variants, func(v *variant) bool { return v.source == f && slices.Equal(v.arrays, arrays) })
}

// slotFor returns a variable of the pool that has v's type and is not taken, and adds one if there is none.
func slotFor(v *ir.Var, pool *[]*ir.Var, taken []*ir.Var) *ir.Var {
	for _, slot := range *pool {
		if slot.Elem == v.Elem && !slices.Contains(taken, slot) {
			return slot
		}
	}
	*pool = append(*pool, new(*v))
	return (*pool)[len(*pool)-1]
}

// allotSlots lets the variants share parameters and results, which keeps frames small and tail calls in tail position.
func (w *worker) allotSlots() {
	var scalars []*ir.Var
	for _, v := range w.variants {
		v.slots = make([]*ir.Var, len(v.arrays))
		for i, param := range v.source.Params {
			if param.Var != nil {
				v.slots[i] = slotFor(param.Var, &scalars, v.slots)
			} else if w.moving[v.arrays[i]] {
				v.slots[i] = slotFor(ir.NewVar(param.Array.Name+"_start", opgraph.I32), &scalars, v.slots)
			}
		}
		for _, result := range v.source.Results {
			v.results = append(v.results, slotFor(result, &w.Results, v.results))
		}
	}
	if len(w.variants) > 1 {
		scalars = append(scalars, w.which)
	}
	for _, scalar := range scalars {
		w.Params = append(w.Params, ir.Param{Var: scalar})
	}
}

func (w *worker) bodyOf(v *variant) ir.Block {
	renamed, views := map[*ir.Var]*ir.Var{}, map[*ir.Array]view{}
	for _, local := range v.source.Vars() {
		renamed[local] = new(*local)
	}
	for i, result := range v.source.Results {
		renamed[result] = v.results[i]
	}
	for i, param := range v.source.Params {
		switch {
		case param.Var != nil:
			renamed[param.Var] = v.slots[i]
		case v.slots[i] != nil:
			views[param.Array] = view{array: v.arrays[i], offset: v.slots[i]}
		default:
			views[param.Array] = view{array: v.arrays[i], offset: ir.Int(0), keepsSubscripts: sameRows(param.Array, v.arrays[i], nil)}
		}
	}
	body := v.source.Body.Clone()
	redirect(body, views)
	renameVars(body, renamed)
	body.RenameLabels()
	for call := range ir.Find[*ir.Call](body) {
		if callee := w.program.Func(call.Callee); slices.Contains(w.cycle, callee) {
			arrays := make([]*ir.Array, len(call.Args))
			for i, arg := range call.Args {
				arrays[i] = arg.Array
			}
			w.takeOver(call, w.number(callee, arrays))
		}
	}
	return body
}

// takeOver turns a call of a variant's function into one of the worker.
func (w *worker) takeOver(call *ir.Call, number int) {
	v := w.variants[number]
	args, results := make([]ir.Arg, len(w.Params)), make([]*ir.Var, len(w.Results))
	for i, param := range w.Params {
		switch j := slices.Index(v.slots, param.Var); {
		case param.Array != nil:
			args[i] = ir.Arg{Array: param.Array, Value: ir.Int(0)}
		case param.Var == w.which:
			args[i].Value = ir.Int(number)
		case j >= 0:
			args[i].Value = call.Args[j].Value
		default:
			args[i].Value = ir.Number(param.Var.Scalar, 0)
		}
	}
	for i, result := range w.Results {
		results[i] = new(*result)
		if j := slices.Index(v.results, result); j >= 0 {
			results[i] = call.Results[j]
		}
	}
	call.Callee, call.Args, call.Results = w.Name, args, results
}

// entryCall returns the call that is left of the entry's body.
func (w *worker) entryCall() *ir.Call {
	entry := w.variants[0].source
	call := &ir.Call{At: ir.At{Pos: entry.Pos}, Results: entry.Results}
	var arrays []*ir.Array
	for _, param := range entry.Params {
		if param.Var != nil {
			call.Args = append(call.Args, ir.Arg{Value: param.Var})
		} else {
			call.Args, arrays = append(call.Args, ir.Arg{Value: ir.Int(0)}), append(arrays, param.Array)
		}
	}
	w.takeOver(call, 0)
	for i, a := range arrays {
		call.Args[i].Array = a
	}
	return call
}
