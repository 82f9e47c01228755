// This file finds the pointer arguments that main aims into one object, so that generated inputs overlap as the program's do.
// An overlap that inputs cannot have, or that cannot be ruled out, is a warning.

package cfront

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

func isRestrict(d *cc.Declarator) bool {
	return slices.ContainsFunc(descendants[*cc.TypeQualifier](d), func(q *cc.TypeQualifier) bool { return q.Case == cc.TypeQualifierRestrict })
}

// reference is one way in which the kernel may reach a region: a leaf of a pointer parameter, or of a global that it names.
type reference struct {
	array   *ir.Array
	param   *ir.Param    // nil for a global
	pointee *shape.Shape // of the parameter
	address              // of the parameter
	isSure  bool         // the parameter can point nowhere else

	fields string // the leaf of the region that the array lies in
	offset int    // in that leaf's elements
	fits   bool   // it starts at an element, and that has its type
}

func (r reference) name() string { return fieldpath.Of(r.array.Name).Root() }

// passing works out the overlap in one call of the kernel.
type passing struct {
	kernelCall
	globals  map[symbol][]*ir.Array // that the kernel names
	passed   map[*ir.Param]*ir.Passed
	warnings []string
}

// setPassed records the overlap in the first call of the kernel that has any, of those that may be the first to run.
func (a *arrival) setPassed(kernel *ir.Func, params []*cc.Parameter, globals map[symbol][]*ir.Array) (warnings []string) {
	calls := a.calls
	if a.hiddenAt.Line > 0 {
		calls = append(slices.Clip(calls), kernelCall{pos: a.hiddenAt, args: make([]datum, len(params))})
	}
	for _, call := range calls {
		p := &passing{kernelCall: call, globals: globals, passed: map[*ir.Param]*ir.Passed{}}
		for _, references := range p.references(kernel, params) {
			p.overlap(references)
		}
		for param, passed := range p.passed {
			param.Passed = passed
		}
		if len(p.passed)+len(p.warnings) > 0 {
			return p.warnings
		}
	}
	return nil
}

func (p *passing) warn(format string, args ...any) {
	if warning := p.pos.String() + ": " + fmt.Sprintf(format, args...); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

// references returns a list for each region that the arguments may point into.
func (p *passing) references(kernel *ir.Func, params []*cc.Parameter) (lists [][]reference) {
	others := kernel.Arrays()
	for _, arrays := range p.globals {
		others = append(others, arrays...)
	}
	slices.SortStableFunc(others[len(kernel.Arrays()):], func(a, b *ir.Array) int { return cmp.Compare(a.Name, b.Name) })
	for i, arg := range p.args[:min(len(p.args), len(params))] {
		s, _ := parameterShape(params[i], noExtent)
		for j := range kernel.Params {
			param, name := &kernel.Params[j], params[i].Name()
			if s.Kind != shape.Pointer || param.Array == nil || param.Array.Pointer || !hasRoot(name)(param.Array) {
				continue
			}
			other := slices.IndexFunc(others, func(a *ir.Array) bool { return !hasRoot(name)(a) && ir.MayAlias(a, param.Array) })
			if !arg.isTraced && other >= 0 {
				p.warn("what is passed for %s cannot be traced to an object, so generated inputs keep it apart from the other arrays; if it overlaps one, %s can give %[1]s an address such as \"&%[3]s[1]\"",
					name, diag.Data, fieldpath.Of(others[other].Name).Root())
			}
			for _, target := range arg.targets {
				at := slices.IndexFunc(lists, func(list []reference) bool { return list[0].region == target.region })
				if at < 0 {
					at, lists = len(lists), append(lists, nil)
				}
				lists[at] = append(lists[at], reference{array: param.Array, param: param, pointee: s.Inner.Innermost(), address: target, isSure: arg.isTraced && len(arg.targets) == 1})
			}
		}
	}
	return lists
}

// locate places each reference in a region whose type is layout and that starts at the byte origin. It reports whether all fit.
func locate(references []reference, layout *shape.Shape, origin int64) (allFit bool) {
	allFit = true
	for i := range references {
		r := &references[i]
		bytes := r.bytes - origin + r.pointee.OffsetOf(fieldpath.Of(r.array.Name)[1:])
		part, ok := partAt(wholeOf(&cc.Token{}, layout), max(bytes, 0), shape.Of(r.array.Scalar))
		offset, _ := ir.IntValue(part.offset())
		r.fields, r.offset, r.fits = part.targets[0].fields, int(offset), ok && part.view == nil && bytes >= 0 && bytes/8 <= ir.MaxElements*max(r.pointee.Bytes, 1) && part.shape.Elem == r.array.Elem
		allFit = allFit && r.fits
	}
	return allFit
}

// overlap records how the references to one region overlap. Unless they fit the region's own type, it is taken for an array of the largest that they point to.
func (p *passing) overlap(references []reference) {
	region := references[0].region
	var layout *shape.Shape
	switch {
	case region.declared != nil:
		layout = shapeOf(region.declared.Declarator.Type(), noExtent)
	case region.element != nil:
		layout = shape.ArrayOf(shapeOf(region.element, noExtent), ir.Int(ir.MaxElements))
	}
	isDeclared := layout != nil && layout.Size() != nil && locate(references, layout, 0)
	if !isDeclared {
		largest := slices.MaxFunc(references, func(a, b reference) int { return cmp.Compare(a.pointee.Bytes, b.pointee.Bytes) })
		first, size := slices.MinFunc(references, func(a, b reference) int { return cmp.Compare(a.bytes, b.bytes) }), max(largest.pointee.Bytes, 1)
		locate(references, shape.ArrayOf(largest.pointee, nil), largest.bytes-(largest.bytes-first.bytes+size-1)/size*size)
	}
	slices.SortStableFunc(references, func(a, b reference) int { return cmp.Compare(a.offset, b.offset) })
	for _, a := range p.globals[region.symbol] {
		if a.Pointer {
			continue
		}
		references = slices.Insert(references, 0, reference{array: a, isSure: true, fields: strings.Join(fieldpath.Of(a.Name)[1:], "."), fits: isDeclared})
	}
	for i, r := range references {
		at := slices.IndexFunc(references[:i], func(other reference) bool {
			return other.name() != r.name() && (other.fields == r.fields || !other.fits || !r.fits || max(other.precision, r.precision) == anywhere)
		})
		if at < 0 {
			continue
		}
		switch owner := references[at]; {
		case !r.isSure || !owner.isSure:
			p.warn("main may aim %s and %s into %s, so generated inputs keep them apart; %s can give %[1]s an address such as \"&%[2]s[1]\"", r.name(), owner.name(), region.name, diag.Data)
		case !r.fits || !owner.fits || max(r.precision, owner.precision) != exactly || r.offset-owner.offset > ir.MaxElements:
			p.warn("main aims %s and %s into %s, but with different types or at a distance that is not constant, so generated inputs keep them apart; %s can give %[1]s an address such as \"&%[2]s[1]\"",
				r.name(), owner.name(), region.name, diag.Data)
		default:
			p.passed[r.param] = &ir.Passed{Target: owner.array.Name, Offset: r.offset - owner.offset}
			p.setContents(references, owner.name(), isDeclared)
		}
	}
}

// setContents describes a region from where a parameter starts in it. Its values are known if nothing has changed them since its initialiser.
func (p *passing) setContents(references []reference, owner string, isDeclared bool) {
	region := references[len(references)-1].region
	var whole *object
	var fault error
	if isDeclared && region.declared != nil {
		whole, fault = region.owner.initialValue(region.declared)
	}
	for _, r := range references {
		if r.param == nil || r.name() != owner || p.passed[r.param] != nil {
			continue
		}
		passed := &ir.Passed{}
		p.passed[r.param] = passed
		if whole == nil {
			continue
		}
		array, d := whole.arrays[r.fields], region.declared.Declarator
		elements, _ := ir.IntValue(array.Stride(-1))
		passed.Elements = min(max(int(elements)-r.offset, 0), ir.MaxElements)
		if fault == nil && (region.declared.Initializer != nil || d.IsStatic() || isGlobal(d)) && !p.memory.of(region).isChanged {
			passed.Init = append([]opgraph.Word{}, array.Init[min(r.offset, len(array.Init)):]...)
		}
	}
}
