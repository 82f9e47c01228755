// This file lets the passes and lowering take different arrays to be apart, although C lets pointer parameters overlap.
// What they make is the fast version of a function. A guard at its entry runs the function as it was written where the arrays do overlap.

package passes

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
)

// AssumeApart removes the guards of a program, which the passes do not know. Where the program's own
// calls may make a function's arrays overlap, its guards' bodies stay.
func AssumeApart(p *ir.Program) {
	al := analysis.FindAliases(p)
	for _, f := range p.Funcs {
		if !ir.Has[*ir.Guard](f.Body) {
			continue
		}
		if al.SharedIn(f) != nil {
			f.Body = withGuardsTaken(f.Body)
			continue
		}
		p.AssumesApart = true
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			if _, isGuard := s.(*ir.Guard); isGuard {
				return nil
			}
			return ir.Block{s}
		})
	}
	if p.AssumesApart {
		ir.Prune(p)
	}
}

// withGuardsTaken returns statements that are right for any arrays.
func withGuardsTaken(b ir.Block) ir.Block {
	return tidy(b.Rewrite(func(s ir.Stmt) ir.Block {
		if guard, isGuard := s.(*ir.Guard); isGuard {
			return guard.Body
		}
		return ir.Block{s}
	}))
}

// Merge makes the kernel reach each alias's array through its target, so that the passes see their dependences. It must then be guarded by the aliases.
func Merge(p *ir.Program, aliases []ir.Alias) {
	kernel, views := p.Kernel(), map[*ir.Array]view{}
	IsolateEntry(p)
	for _, a := range aliases {
		keepsSubscripts := a.Offset == 0 && len(a.Target.Dims) > 0 && sameRows(a.Array, a.Target, nil)
		views[a.Array] = view{array: a.Target, offset: ir.Int(a.Offset), keepsSubscripts: keepsSubscripts}
	}
	for _, f := range p.Funcs {
		f.Body = withGuardsTaken(f.Body)
	}
	redirect(kernel.Body, views)
	p.AssumesApart = true
}

// IsolateEntry gives a kernel that calls itself a copy for those calls, so that what is added to its entry runs once.
func IsolateEntry(p *ir.Program) {
	kernel := p.Kernel()
	if !ir.IsRecursive(p, kernel) {
		return
	}
	shareLocals(p, kernel)
	inner := kernel.Clone()
	inner.Name, inner.Static = freshFuncName(p, kernel.Name+"_inner"), true
	p.Funcs = append(p.Funcs, inner)
	for _, f := range p.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			if call.Callee == kernel.Name {
				call.Callee = inner.Name
			}
		}
	}
	call := &ir.Call{At: ir.At{Pos: kernel.Pos}, Callee: inner.Name, Results: kernel.Results}
	for _, param := range kernel.Params {
		arg := ir.Arg{Array: param.Array, Value: ir.Int(0)}
		if param.Var != nil {
			arg.Value = param.Var
		}
		call.Args = append(call.Args, arg)
	}
	kernel.Body = ir.Block{call}
}

// DropPragmas removes the pragmas that transform loops, and reports whether there were any.
func DropPragmas(p *ir.Program) (dropped bool) {
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			if _, isPragma := s.(*ir.Pragma); isPragma && nest.HasPragmas(ir.Block{s}) {
				dropped = true
				return nil
			}
			return ir.Block{s}
		})
	}
	return dropped
}

// transformLoops applies the pragmas. Those that reorder accesses rely on arrays being apart.
func transformLoops(p *ir.Program, o Options) error {
	al := analysis.FindAliases(p)
	for _, f := range p.Funcs {
		pragma := nest.FirstReordering(f.Body)
		if pragma == nil {
			continue
		}
		p.AssumesApart = true
		if shared := al.SharedIn(f); shared != nil {
			return diag.Errorf(pragma.Pos, "#pragma %s: %s was not inlined, and a call may make its %s overlap with another array", pragma.Text, f.Name, shared.Name).
				WithHint("run the pass inline first, or declare %s restrict if it never overlaps", shared.Name)
		}
	}
	return nest.Transform(p, nest.Options{Limits: o.Limits, FastMath: o.FastMath})
}

// Footprints returns what a function may touch, through the calls that can be inlined.
func Footprints(p *ir.Program, function string, aliases ...ir.Alias) footprint.Footprints {
	flat := p.Clone()
	flat.Entry, flat.Module = function, false
	ir.Prune(flat)
	AssumeApart(flat)
	_ = inline(flat, Options{}) // past its limit some calls stay, which only widens the footprints
	simplifyFunc(flat.Kernel())
	return footprint.Of(flat, aliases...)
}

// Assumption is what the fast version of a function takes to be true.
type Assumption struct {
	Function   string
	Written    *ir.Program          // before any pass
	Footprints footprint.Footprints // with the aliases merged
	Aliases    []ir.Alias
	Needs      []ir.Need
	Rewritten  map[*ir.Array]bool // see [ir.Span]
}

// AddGuard puts a guard at the entry of a function of p, unless no arguments could make the assumption false.
func AddGuard(p *ir.Program, a Assumption) {
	f, source := p.Func(a.Function), a.Written.Func(a.Function)
	guard := &ir.Guard{At: ir.At{Pos: f.Pos}, Aliases: a.Aliases, Needs: a.Needs}
	var spans []ir.Span
	for _, array := range slices.Concat(source.Arrays(), a.Written.Globals) {
		if touched, isUsed := a.Footprints[array]; isUsed && array.Storage != ir.Local {
			isCopied := array.Storage == ir.Parameter && touched.MayPrecede && slices.ContainsFunc(f.Device, func(c *ir.Array) bool { return c.Host == array })
			spans = append(spans, ir.Span{Array: array, Range: touched.Touched, Writes: touched.Changes(), Copied: isCopied, Rewrites: a.Rewritten[array]})
		}
	}
	for _, span := range spans {
		if span.Copied || slices.ContainsFunc(spans, span.Conflicts) {
			guard.Spans = append(guard.Spans, span)
		}
	}
	if len(guard.Spans)+len(guard.Aliases)+len(guard.Needs) > 0 {
		guard.Body = AsWritten(p, f, a.Written)
		f.Body = slices.Insert(f.Body, 0, ir.Stmt(guard))
	}
}

// AsWritten returns the statements that do what f did before any pass, and then return. It adds to p what they need.
func AsWritten(p *ir.Program, f *ir.Func, written *ir.Program) ir.Block {
	source := written.Func(f.Name)
	callees, names := ir.Callees(written, source), map[string]string{}
	shared := slices.Clone(written.Globals)
	var copies []*ir.Func
	for _, callee := range callees {
		c := callee.Clone()
		c.Name, c.Static, c.Locals = freshFuncName(p, "as_written_"+callee.Name), true, nil
		p.Funcs, copies = append(p.Funcs, c), append(copies, c)
		names[callee.Name], shared = c.Name, append(shared, callee.Locals...)
	}
	plain := func(b ir.Block) ir.Block {
		return withGuardsTaken(b).Rewrite(func(s ir.Stmt) ir.Block {
			switch s := s.(type) {
			case *ir.Pragma:
				return nil
			case *ir.Call:
				if name, isCopied := names[s.Callee]; isCopied {
					s.Callee = name
				}
			}
			return ir.Block{s}
		})
	}
	for _, c := range copies {
		c.Body = plain(c.Body)
	}
	declareGlobals(p, shared)
	for _, local := range source.Locals {
		if !slices.Contains(f.Locals, local) && !slices.Contains(p.Globals, local) {
			f.Locals = append(f.Locals, local)
		}
	}

	body, own := plain(source.Body.Clone()), map[*ir.Var]*ir.Var{}
	for _, v := range source.Vars() {
		if !slices.Contains(source.Results, v) && !slices.ContainsFunc(source.Params, func(p ir.Param) bool { return p.Var == v }) {
			own[v] = new(*v)
		}
	}
	renameVars(body, own)
	body.RenameLabels()
	if !alwaysJumps(body) {
		body = append(body, &ir.Return{At: ir.At{Pos: f.Pos}})
	}
	return body
}

// declareGlobals makes arrays the program's, in their order and before its others, so that the fields of a struct stay neighbours.
func declareGlobals(p *ir.Program, arrays []*ir.Array) {
	isShared := map[*ir.Array]bool{}
	for _, a := range arrays {
		isShared[a] = true
	}
	wasElsewhere := func(a *ir.Array) bool { return isShared[a] }
	p.Globals = slices.Concat(arrays, slices.DeleteFunc(p.Globals, wasElsewhere))
	for _, f := range p.Funcs {
		f.Locals = slices.DeleteFunc(f.Locals, wasElsewhere)
	}
}
