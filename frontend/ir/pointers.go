// This file describes the pointers in a kernel's data. A pointer in memory is a number that names an array and an offset in it,
// and what a pointer leads to on entry is one more parameter of the kernel.

package ir

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// PointerElem is the type of a pointer in memory, whose word is an [Address].
var PointerElem = Elem{Scalar: opgraph.U64, Pointer: true}

// Address is the value of a pointer in memory. The zero Address is null.
type Address struct {
	Target int // one more than an index into [Pointers.Targets]
	Piece  int // which of the objects in a pool
	Offset int // in the target's innermost items, from its start
}

// An Address's word holds the offset in its low half. The high half holds the target in TargetBits bits, and the piece above them.
const (
	TargetBits  = 12
	MostTargets = 1<<TargetBits - 1
	MostPieces  = 1 << (31 - TargetBits)
)

// Word returns the address as memory holds it.
func (a Address) Word() opgraph.Word {
	return opgraph.Word(a.Piece<<TargetBits|a.Target)<<32 | opgraph.Word(uint32(a.Offset))
}

// AddressOf is the inverse of [Address.Word].
func AddressOf(w opgraph.Word) Address {
	return Address{Target: int(w>>32) & MostTargets, Piece: int(w >> 32 >> TargetBits), Offset: int(int32(w))}
}

// Halves returns the high half of an Address's word and its offset, as i32. It sees through a word that is put together from them.
func Halves(word Expr) (high, offset Expr) {
	if op, ok := word.(*Op); ok && op.Code == opgraph.Or {
		for i, arg := range op.Args {
			low, other := narrowed(arg), op.Args[1-i]
			if c, ok := other.(*Const); ok && low != nil && uint32(c.Word) == 0 {
				return Int(int(c.Word >> 32)), low
			}
			if shift, ok := other.(*Op); ok && low != nil && shift.Code == opgraph.Shl && IsInt(shift.Args[1], 32) && narrowed(shift.Args[0]) != nil {
				return narrowed(shift.Args[0]), low
			}
		}
	}
	return Convert(Apply(opgraph.Lshr, word, Int(32)), opgraph.I32), Convert(word, opgraph.I32)
}

// narrowed returns the i32 whose bits a u64 is widened from with zeros, or nil.
func narrowed(e Expr) Expr {
	op, ok := e.(*Op)
	if !ok || op.Code != opgraph.Cast || op.From != opgraph.U32 {
		return nil
	}
	if inner, ok := op.Args[0].(*Op); ok && inner.Code == opgraph.Cast && inner.From == opgraph.I32 {
		return inner.Args[0]
	}
	return Convert(op.Args[0], opgraph.I32)
}

// Pointers explains the pointers in a kernel's parameters, globals and result.
type Pointers struct {
	Targets  []string // field paths; empty for an object that data cannot name
	Inputs   []InputPointer
	Optional []OptionalPointer
}

// InputPointer is a leaf that holds, on entry, null or an address in the array parameters whose root is Pointee.
//
// Without Bounds, the kernel uses only the leaf's first element, and the pointee starts where that points.
// With Bounds, the pointee is a pool, whose piece k has the items from Bounds[2k] up to Bounds[2k+1]. Several leaves may share a pool.
type InputPointer struct{ Leaf, Pointee, Bounds string }

// OptionalPointer is a pointer parameter that the kernel tests for null. The scalar parameter Flag is 0 if it is null, and else 1.
type OptionalPointer struct{ Param, Flag string }

// TargetOf returns the number by which an Address names a path, or 0 if none can.
func (p Pointers) TargetOf(path string) int { return slices.Index(p.Targets, path) + 1 }

// InputOf returns what a leaf leads to on entry, or nil if it holds no value then.
func (p Pointers) InputOf(leaf string) *InputPointer {
	if i := slices.IndexFunc(p.Inputs, func(in InputPointer) bool { return in.Leaf == leaf }); i >= 0 {
		return &p.Inputs[i]
	}
	return nil
}

// FirstLeafIn returns the first leaf at or inside a target's path, or nil. Locals are no part of the kernel's data.
func FirstLeafIn(leaves []*Array, path string) *Array {
	if i := slices.IndexFunc(leaves, func(a *Array) bool { return a.Storage != Local && strings.HasPrefix(a.Name+".", path+".") }); i >= 0 {
		return leaves[i]
	}
	return nil
}

// IsHidden reports whether a parameter's leaf is one that the kernel's declaration in C lacks.
func (p Pointers) IsHidden(leaf string) bool {
	root := fieldpath.Of(leaf).Root()
	return slices.ContainsFunc(p.Inputs, func(in InputPointer) bool { return in.Pointee == root || in.Bounds == root }) ||
		slices.ContainsFunc(p.Optional, func(o OptionalPointer) bool { return o.Flag == root })
}

// roots returns the variables that must stay in the program even if no statement uses them.
func (p Pointers) roots() (names []string) {
	for _, in := range p.Inputs {
		names = append(names, fieldpath.Of(in.Leaf).Root())
	}
	for _, path := range p.Targets {
		names = append(names, fieldpath.Of(path).Root())
	}
	return names
}

func (p Pointers) verify(f *Func, globals []*Array) error {
	params := f.ParamLeaves()
	isArray := func(root string) bool {
		return slices.ContainsFunc(params, func(a *Array) bool { return len(a.Dims) > 0 && fieldpath.Of(a.Name).Root() == root })
	}
	has := func(leaves []*Array, name string, elem Elem, dims int) bool {
		return slices.ContainsFunc(leaves, func(a *Array) bool { return a.Name == name && a.Elem == elem && (dims < 0 || len(a.Dims) == dims) })
	}
	for _, in := range p.Inputs {
		switch {
		case !has(params, in.Leaf, PointerElem, -1) && !has(globals, in.Leaf, PointerElem, -1):
			return fmt.Errorf("%s is no pointer among the parameters and globals", in.Leaf)
		case !isArray(in.Pointee) || p.TargetOf(in.Pointee) == 0:
			return fmt.Errorf("%s points to %s, which must be an array parameter and a target", in.Leaf, in.Pointee)
		case in.Bounds != "" && !has(params, in.Bounds, Elem{Scalar: opgraph.I32}, 1):
			return fmt.Errorf("the bounds %s must be a parameter with one dimension of i32", in.Bounds)
		}
	}
	for _, o := range p.Optional {
		if !isArray(o.Param) || !has(params, o.Flag, Elem{Scalar: opgraph.U8, Bool: true}, 0) {
			return fmt.Errorf("the optional %s must be an array parameter, and %s a parameter of type bool", o.Param, o.Flag)
		}
	}
	if len(p.Targets) > MostTargets {
		return fmt.Errorf("there are more than the limit of %d targets", MostTargets)
	}
	return nil
}

func (w *printer) pointers(p Pointers) {
	for _, in := range p.Inputs {
		if in.Bounds == "" {
			w.line("  pointer %s to %s", in.Leaf, in.Pointee)
		} else {
			w.line("  pointer %s to %s in %s", in.Leaf, in.Pointee, in.Bounds)
		}
	}
	for _, o := range p.Optional {
		w.line("  optional %s if %s", o.Param, o.Flag)
	}
	for _, path := range p.Targets {
		w.line("  target %q", path)
	}
}

// pointerLine reads one line of a function's Pointers, if one comes next.
func (p *parser) pointerLine(into *Pointers) bool {
	switch {
	case p.accept("pointer"):
		in := InputPointer{Leaf: p.name()}
		p.expect("to")
		if in.Pointee = p.name(); !p.atAssignment() && p.accept("in") {
			in.Bounds = p.name()
		}
		into.Inputs = append(into.Inputs, in)
	case p.accept("optional"):
		param := p.name()
		p.expect("if")
		into.Optional = append(into.Optional, OptionalPointer{param, p.name()})
	case p.accept("target"):
		into.Targets = append(into.Targets, p.quoted())
	default:
		return false
	}
	return true
}

// passFlags completes the calls of a function that has optional pointers. A call in the IR cannot pass null.
func (p *Program) passFlags() {
	funcs := FuncsByName(p)
	for _, f := range p.Funcs {
		for call := range Find[*Call](f.Body) {
			callee := funcs[call.Callee]
			if callee == nil || len(call.Args)+len(callee.Pointers.Optional) != len(callee.Params) {
				continue
			}
			for range callee.Pointers.Optional {
				call.Args = append(call.Args, Arg{Value: Number(opgraph.U8, 1)})
			}
		}
	}
}
