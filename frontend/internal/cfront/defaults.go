// This file finds the inputs that the code around the kernel decides.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// SetStartingValues records, in each unit's module, what the kernel finds in its globals and what main passes to it or to another root.
// isPart says that the program has code outside the units.
func SetStartingValues(units []*Unit, modules []*ir.Program, kernel string, roots []string, isPart bool) (warnings []string, _ error) {
	o := around(units, symbol{name: kernel}, isPart)
	if kernel == "main" {
		return nil, o.startMain(modules)
	}
	var called []string
	for i, u := range units {
		if modules[i].Func(kernel) != nil {
			o.kernel = u.symbolNamed(kernel)
		}
		if main := u.definition("main"); main != nil {
			for _, call := range descendants[*cc.PostfixExpression](main.CompoundStatement) {
				called = append(called, calleeName(call))
			}
		}
	}
	first := o.followMain()
	for i, u := range units {
		for _, f := range modules[i].Funcs {
			if u.definition(f.Name) == nil { // an outline
				continue
			}
			switch params := parameters(signatureOf(u.definition(f.Name))); {
			case first != nil && u.symbolNamed(f.Name) == o.kernel:
				first.setDefaults(f, params)
				warnings = first.setPassed(f, params, namedGlobals(units, modules))
			case slices.Contains(called, f.Name) && slices.Contains(roots, f.Name):
				around(units, u.symbolNamed(f.Name), isPart).followMain().setDefaults(f, params)
			}
		}
	}
	o.startGlobals(modules, first)
	return warnings, nil
}

// namedGlobals returns the leaves of the globals that the modules' functions use.
func namedGlobals(units []*Unit, modules []*ir.Program) map[symbol][]*ir.Array {
	named := map[symbol][]*ir.Array{}
	for i, u := range units {
		for _, f := range modules[i].Funcs {
			for _, a := range f.Body.Arrays() {
				s := u.symbolNamed(fieldpath.Of(a.Name).Root())
				if slices.Contains(modules[i].Globals, a) && !slices.ContainsFunc(named[s], func(b *ir.Array) bool { return a.Name == b.Name }) {
					named[s] = append(named[s], a)
				}
			}
		}
	}
	return named
}

// setDefaults records the constants that every call passes which may be the first.
func (a *arrival) setDefaults(f *ir.Func, params []*cc.Parameter) {
	for i, param := range params {
		at := slices.IndexFunc(f.Params, func(p ir.Param) bool { return p.Var != nil && p.Var.Name == param.Name() })
		if at < 0 || len(a.calls) == 0 || a.hiddenAt.Line > 0 {
			continue
		}
		passed := func(call kernelCall) datum {
			if i < len(call.args) && isFunctionPointer(param.Type()) {
				return datum{number: call.args[i].asFunction()}
			}
			if i >= len(call.args) || call.args[i].number == nil {
				return datum{}
			}
			return numberOf(convert(call.args[i].number, f.Params[at].Var.Elem))
		}
		agreed := passed(a.calls[0])
		for _, call := range a.calls[1:] {
			agreed = agreed.join(passed(call))
		}
		f.Params[at].Default = agreed.number
	}
}

// startMain runs main without arguments. Nothing can give a value to a global that no file defines, so it refuses one, as a linker would.
func (o *outside) startMain(modules []*ir.Program) error {
	for i, u := range o.units {
		if main := modules[i].Func("main"); main != nil && len(main.Params) > 0 && main.Params[0].Var != nil {
			main.Params[0].Default = ir.Number(main.Params[0].Var.Scalar, 1)
		}
		for _, a := range modules[i].Globals {
			name := fieldpath.Of(a.Name).Root()
			if !o.isPart && o.definer(u.symbolNamed(name)) == nil {
				at := u.position(u.globals[name].Declarator)
				return diag.Errorf(at, "the global %s is not defined", name).WithHint("name the file that defines it too").WithSource(u.texts[at.File])
			}
		}
	}
	return nil
}

// definer returns the unit that initialises a global, or else the first that defines it, or nil.
func (o *outside) definer(s symbol) *Unit {
	units := slices.DeleteFunc(o.unitsWith(s), func(u *Unit) bool { return !u.defines(s.name) })
	if len(units) == 0 {
		return nil
	}
	return units[max(slices.IndexFunc(units, func(u *Unit) bool { return u.globals[s.name].Initializer != nil }), 0)]
}

// startGlobals leaves open only the globals that code before the kernel may have set to what is not known.
// first is nil if there is no main.
func (o *outside) startGlobals(modules []*ir.Program, first *arrival) {
	if !slices.ContainsFunc(modules, func(m *ir.Program) bool { return len(m.Globals) > 0 }) && !slices.ContainsFunc(o.units, func(u *Unit) bool { return len(u.statics) > 0 }) {
		return
	}
	areFilledOutside := o.isPart || first != nil && first.callsUnknown || first == nil && readsExternalArray(modules)
	unseen := newEffects() // of what code in other files could call
	if first == nil {
		first, unseen = &arrival{}, o.ofEntryPoints()
	} else if areFilledOutside {
		unseen = o.ofEntryPoints()
	}
	for i, u := range o.units {
		o.exposeStatics(modules[i], func(s symbol, a *ir.Array) bool {
			c := first.memory[first.regions[s]]
			return c != nil && c.isChanged || a.Init == nil && unseen.changed[s]
		})
		for _, a := range modules[i].Globals {
			root := fieldpath.Of(a.Name).Root()
			s := u.symbolNamed(root)
			if home, d := o.staticOf(a); d != nil {
				s = home.symbolOf(d)
			}
			switch c := first.memory[first.regions[s]]; {
			case a.Pointer || s.local == nil && o.definer(s) != u || a.IsOpen() || a.ReadOnly || o.isPart && s.unit == nil && a.Init == nil:
			case c != nil && c.isChanged && !u.IsConst(root):
				constant := c.cells[0].number
				if constant != nil && a.Name == root && len(a.Dims) == 0 && constant.Scalar == a.Scalar && !c.isLeaked && (a.Init == nil || !first.regions[s].wasRead) {
					a.Init = []opgraph.Word{constant.Word}
				} else {
					a.Overwritten = a.Init != nil
				}
			case a.Init == nil && (u.IsConst(root) || !unseen.changed[s] && (s.unit != nil || !areFilledOutside)):
				a.Init = []opgraph.Word{}
			}
		}
	}
}

// staticOf returns the static local that an array is a leaf of, or nil, and its unit. An expanded call may have carried it into another unit's module.
func (o *outside) staticOf(a *ir.Array) (*Unit, *cc.Declarator) {
	for _, u := range o.units {
		if d := u.statics[a]; d != nil {
			return u, d
		}
	}
	return nil, nil
}

// functionAround returns the name of the function that declares a local.
func (u *Unit) functionAround(local *cc.Declarator) string {
	for _, function := range u.definitions {
		if slices.Contains(descendants[*cc.Declarator](function.CompoundStatement), local) {
			return function.Declarator.Name()
		}
	}
	return ""
}

// exposeStatics makes a global of each static local that code before the kernel may change, so that it is an input as they are.
// The k of a function f gets the name f_k.
func (o *outside) exposeStatics(module *ir.Program, mayChange func(symbol, *ir.Array) bool) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(module.Globals, hasRoot(name)) || slices.ContainsFunc(o.units, func(u *Unit) bool {
			return slices.ContainsFunc(u.tokens, func(t cpp.Token) bool { return t.Text == name })
		})
	}
	names := map[*cc.Declarator]string{}
	for _, f := range module.Funcs {
		f.Locals = slices.DeleteFunc(f.Locals, func(a *ir.Array) bool {
			home, d := o.staticOf(a)
			if d == nil || !mayChange(home.symbolOf(d), a) {
				return false
			}
			if names[d] == "" {
				for names[d] = home.functionAround(d) + "_" + d.Name(); isTaken(names[d]); {
					names[d] += "_"
				}
			}
			a.Name, a.Storage, a.Lasts = fieldpath.Path{names[d]}.Join(fieldpath.Of(a.Name).Fields()...).String(), ir.Static, false
			module.Globals = append(module.Globals, a)
			return true
		})
	}
}

// ofEntryPoints returns the effects of all that other files can name, apart from main, the kernel and the functions that serve that.
func (o *outside) ofEntryPoints() *effects {
	own, e := newEffects(), newEffects()
	own.add(o.summary(o.kernel))
	o.closed(own)
	for _, u := range o.units {
		for _, f := range u.Functions() {
			if s := u.symbolNamed(f.Name); s.unit == nil && !own.named[s] && f.Name != "main" {
				e.named[s] = true
			}
		}
		for name, declared := range u.globals {
			if s := u.symbolNamed(name); s.unit == nil && declared.Initializer != nil {
				e.named[s] = true
			}
		}
	}
	return o.closed(e)
}

// readsExternalArray reports whether the kernel may read an array that other files can fill, and that has no initialiser.
// A kernel without a main that does so takes its inputs through its globals.
func readsExternalArray(modules []*ir.Program) bool {
	isRead, isInitialized := map[string]bool{}, map[string]bool{}
	note := func(a *ir.Array) {
		if a != nil && a.Storage == ir.Global && len(a.Dims) > 0 {
			isRead[a.Name] = true
		}
	}
	for _, m := range modules {
		for _, a := range m.Globals {
			isInitialized[a.Name] = isInitialized[a.Name] || a.Storage == ir.Global && a.Init != nil
		}
		for _, f := range m.Funcs {
			f.Body.Inspect(func(e ir.Expr) {
				if load, ok := e.(*ir.Load); ok {
					note(load.Array)
				}
			})
			for call := range ir.Find[*ir.Call](f.Body) {
				for _, arg := range call.Args {
					note(arg.Array)
				}
			}
		}
	}
	for name := range isRead {
		if !isInitialized[name] {
			return true
		}
	}
	return false
}
