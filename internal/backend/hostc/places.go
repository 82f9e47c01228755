// This file lets the target's compiler lay out the variables that hold pointers, which are smaller on a 32-bit target than cgramap takes them to be.

package hostc

import (
	"fmt"
	"slices"

	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/cdecl"
	"cgramap/frontend/ir/fieldpath"
)

// step is one of the structs on a leaf's path, or the scalar at its end.
type step struct {
	*cdecl.Type        // nil if C does not say, as behind a void pointer
	designator  string // of the field that follows; empty if offsetof cannot name it
}

// stepsOf returns nil unless a leaf is the firmware's, and declared in C.
func (d *driver) stepsOf(a *ir.Array) (steps []step) {
	t := d.typeOf(a)
	if t == nil || a.Storage != ir.Parameter && !isOutside(a) {
		return nil
	}
	if t.Kind == cdecl.Pointer && a.Storage == ir.Parameter {
		t = t.Inner
	}
	if t = t.Item(); t.Name == "void" {
		t = nil
	}
	for _, name := range fieldpath.Of(a.Name).Fields() {
		s := step{Type: t}
		if t != nil {
			if s.designator, t = field(t, name); t != nil {
				t = t.Item()
			}
		}
		steps = append(steps, s)
	}
	return append(steps, step{Type: t})
}

func isPointer(t *cdecl.Type) bool { return t.Kind == cdecl.Pointer }

// mayDiffer reports whether a type can have another size or layout on a 32-bit target.
func mayDiffer(t *cdecl.Type) bool {
	return t.Contains(func(t *cdecl.Type) bool {
		return isPointer(t) || t.Kind == cdecl.Basic && !hasOneSize.MatchString(t.Name)
	})
}

// findPlaces notes the places of the firmware's leaves in variables that hold pointers.
func (d *driver) findPlaces() {
	for _, a := range slices.Concat(d.program.Kernel().Arrays(), d.program.Globals) {
		steps := d.stepsOf(a)
		if steps == nil || len(steps) != len(a.Members)+1 || !a.Pointer && !steps[0].Contains(isPointer) {
			continue
		}
		p := cprint.MappedPlace(a)
		for depth, s := range steps {
			if s.Type != nil && (s.IsRecord() || mayDiffer(s.Type)) {
				p.Sizes[depth] = cprint.Text(fmt.Sprintf("(int)sizeof(%s)", d.nameOf(s.Type)))
			}
			if s.designator != "" {
				p.Offsets[depth] = cprint.Text(fmt.Sprintf("(int)offsetof(%s, %s)", d.nameOf(s.Type), s.designator[1:]))
			} else if fields := fieldpath.Of(a.Name).Fields(); depth < len(fields) && d.storageOffset(s.Type, fields[depth]) != "" {
				p.Offsets[depth] = cprint.Text(d.storageOffset(s.Type, fields[depth]))
			}
		}
		if last := steps[len(steps)-1].Type; a.Pointer {
			p.Type, p.Sizes[len(a.Members)] = "uintptr_t", cprint.Text("(int)sizeof(void *)")
		} else if mayDiffer(last) {
			p.Type = d.nameOf(last)
		}
		d.places[a] = p
	}
}

func (d *driver) nameOf(t *cdecl.Type) string {
	if isPointer(t) {
		return "uintptr_t"
	}
	return d.types.name(t)
}

func (d *driver) placeOf(a *ir.Array) cprint.Place {
	if p, isPlaced := d.places[a]; isPlaced {
		return p
	}
	return cprint.MappedPlace(a)
}

// hasOtherStrides reports whether the target may space a placed leaf's elements otherwise than the array's words do, or give them another size.
func (d *driver) hasOtherStrides(a *ir.Array) bool {
	p, isPlaced := d.places[a]
	return isPlaced && (p.Type != "" || slices.ContainsFunc(cprint.Repeats(a, len(a.Members)), func(depth int) bool { return mayDiffer(d.stepsOf(a)[depth].Type) }))
}

// passPlaces gives the parameters of other functions the places of the leaves that they are passed.
// Where one is passed leaves of different places, those must all lie as they were mapped.
func (d *driver) passPlaces() {
	passed, funcs := map[*ir.Array][]*ir.Array{}, ir.FuncsByName(d.program)
	for _, f := range d.program.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			for i, arg := range call.Args {
				if callee := funcs[call.Callee]; callee != nil && arg.Array != nil {
					passed[callee.Params[i].Array] = append(passed[callee.Params[i].Array], arg.Array)
				}
			}
		}
	}
	for param, direct := range passed {
		sources := slices.Clone(direct)
		for i := 0; i < len(sources); i++ {
			sources = append(sources, slices.DeleteFunc(slices.Clone(passed[sources[i]]), func(a *ir.Array) bool { return slices.Contains(sources, a) })...)
		}
		sources = slices.DeleteFunc(sources, func(a *ir.Array) bool { return passed[a] != nil })
		seen := func(a *ir.Array) cprint.Place {
			p := d.placeOf(a)
			return cprint.Place{Sizes: p.Sizes[max(len(a.Members)-len(param.Members), 0):], Type: p.Type}
		}
		isAlike := func(a *ir.Array) bool {
			p, first := seen(a), seen(sources[0])
			return p.Type == first.Type && slices.EqualFunc(p.Sizes, first.Sizes, ir.Equal) && len(p.Sizes) == len(param.Members)+1
		}
		for _, a := range sources {
			if _, isPlaced := d.places[a]; isPlaced && slices.ContainsFunc(sources, func(a *ir.Array) bool { return !isAlike(a) }) {
				d.needsStrides[a] = true
			} else if isPlaced {
				d.places[param] = seen(a)
			}
		}
	}
}

// addressOf returns that of an element.
func (d *driver) addressOf(a *ir.Array, element ir.Expr) ir.Expr {
	if p, isPlaced := d.places[a]; isPlaced {
		return add(cprint.Address{Array: a}, p.Distance(a, len(a.Members), element))
	}
	return add(cprint.Address{Array: a}, cprint.Distance(a, element, 1))
}

// startOf returns the address of a leaf's variable.
func (d *driver) startOf(a *ir.Array) ir.Expr {
	return sub(cprint.Address{Array: a}, d.placeOf(a).Offset(len(a.Members)))
}
