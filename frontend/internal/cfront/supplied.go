// This file gives a unit the functions of package libc that it names. They are parsed in front of it, and
// each call of one is expanded in place, so that its loops and its faults have the line of that call.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/libc"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// isSupplied reports whether a node is the library's. Only its tokens stand in no file.
func (u *Unit) isSupplied(n cc.Node) bool {
	i := u.indexOf(n)
	return i >= 0 && i < len(u.tokens) && u.tokens[i].Line().File == ""
}

// supply makes the library's functions those of the units, except where a unit or a stored module has its own. The
// returned function takes them back: code outside the kernel is not followed into the library.
func supply(units []*Unit, stored []*ir.Program) (takeBack func()) {
	var added []func()
	for _, u := range units {
		u.isStored = map[string]bool{}
		for _, definition := range u.supplied {
			builtin := definition.Declarator.Name()
			for _, name := range []string{builtin, strings.TrimPrefix(builtin, libc.BuiltinPrefix)} {
				u.isStored[name] = slices.ContainsFunc(stored, func(p *ir.Program) bool { return p.Func(name) != nil && !p.Func(name).Static })
				isOwn := u.defined[name] != nil || u.faultOfFunction(name) != nil || u.isStored[name] ||
					slices.ContainsFunc(units, func(other *Unit) bool { return other.exports(name) })
				if !isOwn {
					u.defined[name], added = definition, append(added, func() { delete(u.defined, name) })
				}
			}
		}
	}
	return func() {
		for _, remove := range added {
			remove()
		}
	}
}

// placeInCall is deferred around an expansion that starts at a statement of the block.
// It gives the call's place to the library's statements and refusals, which have none.
func (t *translator) placeInCall(call cc.Node, pos diag.Pos, start int) {
	switch cause := recover().(type) {
	case nil:
		for s := range t.block[start:].All() {
			ir.PlaceAt(s, pos)
		}
	case refusal:
		if t.isSupplied(cause.at) {
			cause.at = call
		}
		panic(cause)
	default:
		panic(cause)
	}
}

// suppliedState returns the storage of a variable of the library. Like a static local,
// it is neither an input nor a result. All units share that of the first which has it.
func (m *module) suppliedState(name string) *object {
	owner := m.all[slices.IndexFunc(m.all, func(other *module) bool { return other.globals[name] != nil })]
	o := owner.global(name)
	for _, a := range o.arrays {
		a.Name, a.Storage, a.Lasts = strings.TrimPrefix(name, "__cgramap_"), ir.Local, true
	}
	return o
}

// CheckLibraryState returns an error if the translated units use a variable of the library that might not have glibc's value.
// In a stored module none would, since the code that is linked to it has its own.
func CheckLibraryState(units []*Unit, modules []*ir.Program, isStored bool) error {
	isState := func(a *ir.Array) bool {
		return a.Lasts && slices.ContainsFunc(modules, func(p *ir.Program) bool { return slices.Contains(p.Globals, a) })
	}
	isErrno := func(e ir.Expr) bool {
		load, ok := e.(*ir.Load)
		return ok && load.Array.Name == "errno" && isState(load.Array)
	}
	setter := ""
	if slices.ContainsFunc(units, func(u *Unit) bool { return u.globals["__cgramap_errno"] != nil }) {
		setter = errnoSetterIn(units)
	}
	for _, module := range modules {
		for _, f := range module.Funcs {
			for s := range f.Body.All() {
				if store, ok := s.(*ir.Store); ok && isStored && isState(store.Array) {
					return unsupported(store.Pos, "a call that changes the C library's state, in a stored module,").WithHint("give this file as C")
				}
				for _, e := range ir.Exprs(s) {
					if setter != "" && ir.Contains(*e, isErrno) {
						return diag.Errorf(s.Position(), "this reads errno, which %s does not set here", setter).WithHint("test the result itself, as with isnan or isinf")
					}
				}
			}
		}
	}
	return nil
}
