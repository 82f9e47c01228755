// This file translates a recursion whose pointers an ordinary call cannot pass. Each of its functions takes and returns a pointer as an offset and a tag.
// All its arrays belong to the function that started it, and lambda lifting makes them further parameters. Its locals get a row for each depth,
// so that a pointer to a caller's local means the same in every call.

package cfront

import (
	"cmp"
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// outline is the function for one activation. Its last parameter, until it is lifted, is the depth of the call.
type outline struct {
	*ir.Func
	plan *activation
}

// callOutlined translates a call in or into a recursion.
func (t *translator) callOutlined(n *cc.PostfixExpression, plan *activation, args []value) value {
	call, signature := &ir.Call{At: t.at()}, signatureOf(plan.function)
	for i, p := range parameters(signature) {
		slot := plan.slot(p)
		copied, vars := t.variablesFor(n, slot.targets[0].root, p.Name(), slot.shape)
		t.store(n, copied, args[i])
		for _, v := range vars {
			call.Args = append(call.Args, ir.Arg{Value: v})
		}
	}
	depth := ir.Expr(ir.Int(0))
	if t.depth != nil {
		depth = ir.Apply(opgraph.Add, t.depth, ir.Int(1))
	}
	call.Callee, call.Args = t.outlineOf(plan).Name, append(call.Args, ir.Arg{Value: depth})
	result, vars := t.resultPlace(n, plan, calleeName(n)+"_result")
	call.Results = vars
	if t.emit(call); result.shape.Kind == shape.Void {
		return voidValue
	}
	return t.load(n, result)
}

// outlineOf translates an outlined function at its first call, when the objects that it can reach have been made.
func (t *translator) outlineOf(plan *activation) *ir.Func {
	if i := slices.IndexFunc(t.outlines, func(o outline) bool { return o.plan == plan }); i >= 0 {
		return t.outlines[i].Func
	}
	d := plan.function.Declarator
	f := &ir.Func{Name: t.unusedFunctionName(d.Name()), Pos: plan.position(d.NameTok()), Static: true}
	t.outlines = append(t.outlines, outline{f, plan})
	defer func(depth *ir.Var, arguments map[*cc.Declarator]*ir.Var) { t.depth, t.arguments = depth, arguments }(t.depth, t.arguments)
	t.depth, t.arguments = ir.NewVar("depth", opgraph.I32), map[*cc.Declarator]*ir.Var{}
	f.Body = t.collect(func() {
		t.inCallee(plan, func() {
			t.pos = f.Pos
			for _, p := range parameters(signatureOf(plan.function)) {
				slot := plan.slot(p)
				incoming, vars := t.variablesFor(p.Declarator, slot.targets[0].root, p.Name(), slot.shape)
				for _, v := range vars {
					f.Params = append(f.Params, ir.Param{Var: v})
				}
				t.bind(p, t.load(p.Declarator, incoming))
			}
			f.Params = append(f.Params, ir.Param{Var: t.depth})
			t.result, f.Results = t.resultPlace(d, plan, resultName)
			t.body()
		})
	})
	return f
}

func (m *module) unusedFunctionName(stem string) string {
	for {
		if name := m.outlineNames.Fresh(stem + "_in_place"); !slices.ContainsFunc(m.all, func(other *module) bool { return other.definition(name) != nil }) {
			return name
		}
	}
}

// A local of a recursion gets as many rows as fit in frameElements, within these bounds.
const (
	frameElements = 1 << 18
	fewestFrames  = 32
	mostFrames    = 4096
)

// addFrames gives a local of a recursion a row for each depth, and returns that dimension. It returns none for any other object.
func (m *memory) addFrames(root cc.Node, o *object) []ir.Dim {
	local, ok := root.(*instance)
	if !ok || local.in.recursion == nil || local.isPool {
		return nil
	}
	r, frames := local.in.recursion, min(max(frameElements/elementsIn(o.shape), fewestFrames), mostFrames)
	m.frames[r] = min(cmp.Or(m.frames[r], frames), frames)
	o.shape, o.isFramed = shape.ArrayOf(o.shape, ir.Int(frames)), true
	return []ir.Dim{{Len: o.shape.Len}}
}

// lift makes the outlined functions stand alone, and returns them.
func (t *translator) lift() (funcs []*ir.Func) {
	isLifted := map[*recursion]bool{}
	for _, first := range t.outlines {
		if r := first.plan.recursion; !isLifted[r] {
			isLifted[r] = true
			t.liftRecursion(r)
		}
		funcs = append(funcs, first.Func)
	}
	return funcs
}

func (t *translator) liftRecursion(r *recursion) {
	var members []*ir.Func
	var arrays []*ir.Array
	var vars []*ir.Var
	own, frames := t.f.Vars(), t.frames[r]
	for _, o := range t.outlines {
		if o.plan.recursion != r {
			continue
		}
		members = append(members, o.Func)
		for _, a := range o.Body.Arrays() {
			if (a.Storage != ir.Local && a.Storage != ir.Parameter) || slices.Contains(arrays, a) {
				continue
			}
			for _, leaf := range t.f.Arrays() { // a struct is passed whole
				if hasRoot(fieldpath.Of(a.Name).Root())(leaf) && leaf.Storage == a.Storage && !slices.Contains(arrays, leaf) {
					arrays = append(arrays, leaf)
				}
			}
		}
		flatten(o.Body, arrays)
		for _, v := range o.Vars() {
			if slices.Contains(own, v) && !slices.Contains(vars, v) {
				vars = append(vars, v)
			}
		}
	}
	for _, f := range append(slices.Clone(members), t.f) {
		for call := range ir.Find[*ir.Call](f.Body) {
			if !slices.ContainsFunc(members, func(member *ir.Func) bool { return member.Name == call.Callee }) {
				continue
			}
			if frames == 0 {
				call.Args = call.Args[:len(call.Args)-1]
			}
			for _, v := range vars {
				call.Args = append(call.Args, ir.Arg{Value: v})
			}
			for _, a := range arrays {
				call.Args = append(call.Args, ir.Arg{Array: a, Value: ir.Int(0)})
			}
		}
	}
	for _, f := range members {
		depth, at := f.Params[len(f.Params)-1].Var, ir.At{Pos: f.Pos}
		if frames == 0 {
			f.Params = f.Params[:len(f.Params)-1]
		} else {
			full := &ir.Trap{At: at, Message: fmt.Sprintf("the local arrays of this recursion, with the locals whose address is taken, have room for %d nested calls; make them smaller, or pass them in", frames)}
			f.Body = append(ir.Block{&ir.If{At: at, Cond: ir.Apply(opgraph.Eq, depth, ir.Int(frames)), Then: ir.Block{full}}}, f.Body...)
		}
		takeAsParameters(f, vars, arrays)
	}
}

// flatten gives each access to some arrays one subscript.
func flatten(b ir.Block, arrays []*ir.Array) {
	flat := func(a ir.Access) ir.Access {
		if slices.Contains(arrays, a.Array) {
			a.Index = []ir.Expr{a.Flat()}
		}
		return a
	}
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok {
			return &ir.Load{Access: flat(load.Access)}
		}
		return e
	})
	for store := range ir.Find[*ir.Store](b) {
		store.Access = flat(store.Access)
	}
}

// takeAsParameters replaces another function's variables, which f only reads, and its arrays with new parameters.
func takeAsParameters(f *ir.Func, vars []*ir.Var, arrays []*ir.Array) {
	ownVars, ownArrays := map[ir.Expr]*ir.Var{}, map[*ir.Array]*ir.Array{}
	for _, v := range vars {
		ownVars[v] = new(*v)
		f.Params = append(f.Params, ir.Param{Var: ownVars[v]})
	}
	for _, a := range arrays {
		inItem := slices.DeleteFunc(slices.Clone(a.Dims), func(d ir.Dim) bool { return d.Fields == 0 })
		ownArrays[a] = &ir.Array{Name: a.Name, Elem: a.Elem, Dims: append([]ir.Dim{{}}, inItem...), Members: a.Members, Storage: ir.Parameter}
		f.Params = append(f.Params, ir.Param{Array: ownArrays[a]})
	}
	f.Body.MapExprs(func(e ir.Expr) ir.Expr {
		if v := ownVars[e]; v != nil {
			return v
		}
		return e
	})
	ir.ReplaceArrays(f.Body, ownArrays)
}
