// This file adds a global to a module when a function or another module first uses it, so that the rest may have any type.

package cfront

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// global returns the storage of a global, with its initial contents, but without its pointers.
func (m *module) global(name string) *object {
	if o := m.objects[name]; o != nil {
		return o
	}
	if fault := m.faultOf(name); fault != nil {
		panic(fault)
	}
	declared := m.globals[name]
	if declared == nil {
		panic(diag.Errorf(diag.Pos{File: m.name}, "%s is not declared as a variable", name))
	}
	d := declared.Declarator
	o, leaves := newStorage().newObject(d, shapeOf(d.Type(), noExtent))
	checkStorable(d, o.shape)
	var arrays []*ir.Array
	for _, leaf := range leaves {
		a := globalArray(d, leaf)
		o.arrays[leaf.Fields.String()], arrays = a, append(arrays, a)
	}
	if declared.Initializer != nil {
		func() {
			m.objects[name] = o // for an initialiser that names its own variable
			defer delete(m.objects, name)
			m.outsideFunctions().initializeStatic(o, leafInitializers(declared.Initializer), m.isReadOnly(d))
		}()
	}
	m.objects[name], m.program.Globals = o, append(m.program.Globals, arrays...)
	return o
}

func globalArray(d *cc.Declarator, leaf shape.Leaf) *ir.Array {
	a := &ir.Array{Name: leafName(d.Name(), leaf), Elem: leaf.Elem, Dims: leaf.Dims, Members: leaf.Members, Overlays: leaf.Overlays(), Storage: ir.Global}
	if d.IsStatic() {
		a.Storage = ir.Static
	}
	return a
}

// Define adds to a unit's module its definitions of the globals that other modules use,
// since their initial values and extents may be there alone.
func Define(u *Unit, program *ir.Program, names []string) error {
	m := &module{Unit: u, program: program, objects: map[string]*object{}, linkage: &linkage{}}
	for _, name := range names {
		if s := u.droppedGlobal(name); s != nil && !slices.Contains(s.names, "static") && !slices.Contains(s.names, "extern") {
			return s.fault
		}
		declared := u.globals[name]
		if declared == nil || declared.Declarator.IsStatic() || slices.ContainsFunc(program.Globals, hasRoot(name)) {
			continue
		}
		if err := m.guard(func() { m.global(name) }); err != nil {
			return err
		}
	}
	return nil
}

// DefineAll adds to a unit's module every global that it defines for others, except those of unsupported types.
func DefineAll(u *Unit, program *ir.Program) {
	for _, name := range slices.Sorted(maps.Keys(u.globals)) {
		if d := u.globals[name].Declarator; !d.IsExtern() && !d.IsTypename() && d.Type().Kind() != cc.Function && !strings.HasPrefix(name, "__") {
			_ = Define(u, program, []string{name}) // a module that uses an unsupported global reports it
		}
	}
}
