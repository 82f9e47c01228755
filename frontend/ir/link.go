// This file joins modules into one program, by the names of their functions and globals.

package ir

import (
	"cmp"
	"fmt"
	"slices"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
)

// Link joins modules, which it consumes, into one program. Globals of one name become one array.
// Static functions, static globals and local arrays get new names where theirs clash.
// What the kernel does not reach is dropped, unless keepUnused is set.
func Link(modules []*Program, entry string, keepUnused bool) (*Program, error) {
	linked := &Program{Entry: entry, Module: keepUnused}
	if err := linked.linkFuncs(modules); err != nil {
		return nil, err
	}
	shared, fullest := map[string]*Array{}, map[string][]*Array{} // some modules lack a struct's pointers, and its fields must stay neighbours
	for _, module := range modules {
		for _, leaves := range runsAt(module.Globals, 0) {
			if root := fieldpath.Of(leaves[0].Name).Root(); leaves[0].Storage == Global && len(leaves) > len(fullest[root]) {
				fullest[root] = leaves
			}
		}
		for _, global := range module.Globals {
			if global.Storage != Global {
				continue
			}
			merged, err := mergeGlobals(shared[global.Name], global)
			if err != nil {
				return nil, err
			}
			shared[global.Name] = merged
		}
	}
	replacements := map[*Array]*Array{}
	var globals distinct[*Array]
	for _, module := range modules {
		for _, global := range module.Globals {
			if global.Storage == Global {
				for _, leaf := range fullest[fieldpath.Of(global.Name).Root()] {
					globals.add(shared[leaf.Name])
				}
				replacements[global] = shared[global.Name]
				global = shared[global.Name]
			}
			globals.add(global)
		}
	}
	linked.Globals = withStructsTogether(globals.list)
	for _, f := range linked.Funcs {
		ReplaceArrays(f.Body, replacements)
	}
	linked.passFlags()
	if !keepUnused {
		Prune(linked)
	}
	linked.separateNames(modules)
	return linked, linked.Verify()
}

func (p *Program) linkFuncs(modules []*Program) error {
	names, exported := Names{}, map[string]*Func{}
	for _, module := range modules {
		for _, f := range module.Funcs {
			if f.Static && f.Name != p.Entry {
				continue
			}
			if other := exported[f.Name]; other != nil {
				return diag.Errorf(f.Pos, "the function %s is also defined at %s", f.Name, other.Pos)
			}
			names.Reserve(f.Name)
			p.Funcs, exported[f.Name] = append(p.Funcs, f), f
		}
		for _, name := range Undefined(module) {
			names.Reserve(name)
		}
	}
	for _, module := range modules {
		renamed := map[string]string{}
		for _, f := range module.Funcs {
			if f.Static && f.Name != p.Entry {
				renamed[f.Name] = names.Fresh(f.Name)
				f.Name = renamed[f.Name]
				p.Funcs = append(p.Funcs, f)
			}
		}
		for _, f := range module.Funcs {
			for call := range Find[*Call](f.Body) {
				if name, ok := renamed[call.Callee]; ok {
					call.Callee = name
				}
			}
		}
	}
	return nil
}

// withStructsTogether puts the leaves of each shared global side by side and in order. Only one module has those that hold pointers.
func withStructsTogether(globals []*Array) []*Array {
	first, rank := map[string]int{}, map[*Array]int{}
	for i, a := range globals {
		if rank[a] = i + 1; a.Storage == Global {
			root := fieldpath.Of(a.Name).Root()
			first[root] = cmp.Or(first[root], i+1)
			rank[a] = first[root]
		}
	}
	slices.SortStableFunc(globals, func(a, b *Array) int {
		return cmp.Or(rank[a]-rank[b], slices.CompareFunc(a.Members, b.Members, func(x, y Member) int { return x.Offset - y.Offset }))
	})
	return globals
}

// mergeGlobals returns the fuller of two declarations of a global. The first may be nil.
func mergeGlobals(a, b *Array) (*Array, error) {
	if a == nil {
		return b, nil
	}
	sameDim := func(x, y Dim) bool { return x.Len == nil || y.Len == nil || Equal(x.Len, y.Len) }
	switch {
	case a.Scalar != b.Scalar || a.Bool != b.Bool || a.Pointer != b.Pointer || !slices.Equal(a.Members, b.Members) || !slices.EqualFunc(a.Dims, b.Dims, sameDim):
		return nil, fmt.Errorf("two files declare the global %s with different types", a.Name)
	case a.Init != nil && b.Init != nil:
		return nil, fmt.Errorf("two files initialise the global %s", a.Name)
	case b.Init != nil || a.IsOpen():
		return b, nil
	}
	return a, nil
}

// separateNames renames arrays so that no function sees two of one name, and memory holds no two.
// The names that data files use win: first the kernel's parameters, then the globals.
func (p *Program) separateNames(modules []*Program) {
	roots := Names{}
	rename := func(arrays []*Array) {
		renamed := map[string]string{}
		for _, a := range arrays {
			path := fieldpath.Of(a.Name)
			if renamed[path.Root()] == "" {
				renamed[path.Root()] = roots.Fresh(path.Root())
			}
			a.Name = fieldpath.Path{renamed[path.Root()]}.Join(path.Fields()...).String()
		}
	}
	isKept := map[*Array]bool{}
	for _, a := range p.Globals {
		isKept[a] = true
	}
	globalsWith := func(candidates []*Array, storage Storage) []*Array {
		return slices.DeleteFunc(slices.Clone(candidates), func(a *Array) bool {
			return a.Storage != storage || !isKept[a]
		})
	}
	if kernel := p.Kernel(); kernel != nil {
		for _, param := range kernel.Params {
			roots.Reserve(fieldpath.Of(param.Name()).Root())
		}
	}
	rename(globalsWith(p.Globals, Global))
	for _, module := range modules {
		rename(globalsWith(module.Globals, Static))
		rename(globalsWith(module.Globals, Local))
	}
	for _, f := range p.Funcs {
		rename(f.Locals)
	}
	for _, f := range p.Funcs {
		if f.Name != p.Entry {
			separateParams(f, slices.Concat(f.Body.Arrays(), f.Locals))
		}
	}
}

// separateParams renames those array parameters of f that would hide one of the arrays that it uses.
func separateParams(f *Func, used []*Array) {
	names := Names{}
	for _, a := range used {
		if a.Storage != Parameter {
			names.Reserve(a.Name)
		}
	}
	for _, param := range f.Params {
		if param.Array != nil {
			param.Array.Name = names.Fresh(param.Array.Name)
		}
	}
}

// ArrayNames returns the names that a new local array must avoid.
func ArrayNames(p *Program) Names {
	names := Names{}
	arrays := slices.Clone(p.Globals)
	for _, f := range p.Funcs {
		arrays = append(arrays, f.Arrays()...)
	}
	for _, a := range arrays {
		names.Reserve(a.Name)
		names.Reserve(fieldpath.Of(a.Name).Root())
	}
	return names
}
