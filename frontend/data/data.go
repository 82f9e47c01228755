// Package data holds the values that a kernel takes and leaves, and reads and writes them as files.
//
// This package may change in any release.
package data

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Role says how a leaf reaches the kernel.
type Role uint8

// The roles.
const (
	Argument Role = iota // a scalar parameter
	ArrayArgument
	Global
	Result
)

// Leaf is one leaf field of a parameter, a global or the result.
type Leaf struct {
	*ir.Array // its declaration, made up if it is a variable
	Role      Role
	Var       *ir.Var   // of an Argument or a Result
	Default   *ir.Const // what main passes
	Use       analysis.Use
	Extents   []int // once they are known

	Input  *ir.InputPointer // where a leaf that holds addresses leads on entry, if the data decides that
	Hidden bool             // C does not declare it: it lies behind a pointer in memory, or describes one

	IsNull   bool           // its pointer is null, so it has no elements
	Pointer  *Pointer       // if set, the leaf has no elements of its own
	View     *interp.View   // where that leads, once the extents are known
	Least    int            // elements that the leaf needs, whatever the run touches
	Contents []opgraph.Word // what main passes in an array, as in an initialiser; nil if that is not known
}

// InMemory reports whether the leaf is an array of the state's memory rather than one of its scalars.
func (l *Leaf) InMemory() bool { return l.Var == nil }

// HoldsAddresses reports whether the leaf's words are those of an [ir.Address].
func (l *Leaf) HoldsAddresses() bool { return l.Elem.Pointer }

// Root returns the name of the C variable.
func (l *Leaf) Root() string {
	root, _, _ := strings.Cut(l.Name, ".")
	return root
}

// Element returns the C expression for one element.
func (l *Leaf) Element(flat int) string {
	return ir.Subscripted(l.Array, func(dim int) string { return fmt.Sprint(flat / interp.Product(l.Extents[dim+1:]) % l.Extents[dim]) })
}

// Interface returns the leaves of a kernel's parameters, globals and result, in that order.
func Interface(p *ir.Program) []Leaf {
	kernel, uses, read := p.Kernel(), analysis.UsesOf(p), map[ir.Expr]bool{}
	kernel.Body.Inspect(func(e ir.Expr) { read[e] = true })
	scalar := func(v *ir.Var, role Role, use analysis.Use) Leaf {
		return Leaf{Array: &ir.Array{Name: v.Name, Elem: v.Elem, Overlays: v.Overlays}, Role: role, Var: v, Use: use}
	}
	var leaves []Leaf
	for _, param := range kernel.Params {
		leaf := Leaf{Array: param.Array, Role: ArrayArgument, Use: uses[param.Array]}
		if param.Var != nil {
			leaf = scalar(param.Var, Argument, analysis.Use{Read: read[param.Var]})
		}
		leaf.Default, leaf.Hidden = param.Default, kernel.Pointers.IsHidden(leaf.Name)
		leaves = append(leaves, leaf)
	}
	for _, global := range p.Globals {
		if global.Storage != ir.Local {
			leaves = append(leaves, Leaf{Array: global, Role: Global, Use: uses[global]})
		}
	}
	for _, in := range kernel.Pointers.Inputs {
		leafNamed(leaves, in.Leaf).Input = &in
	}
	for _, result := range kernel.Results {
		leaves = append(leaves, scalar(result, Result, analysis.Use{Write: true}))
	}
	return leaves
}

// Set is a value for every element of every leaf.
type Set struct {
	interp.State
	Leaves   []Leaf
	Pointers ir.Pointers // explains the addresses in the leaves
	// MadeFor is the program whose run the step limit is for. The same kernel after passes may take more steps.
	MadeFor *ir.Program
	// Notes names the values and sizes that nothing decided, each with the setting that gives it.
	Notes []string
	// GeneratedGlobals names the globals, or their leaf fields, whose values came from the seed.
	GeneratedGlobals []string
	arrays           map[string]opgraph.Array // those of the memory
}

// NewSet returns a set of leaves whose extents are known. fill gets each leaf's index, and its elements as zeros.
func NewSet(leaves []Leaf, pointers ir.Pointers, fill func(leaf int, elements opgraph.Elements)) *Set {
	bytes := 0
	for _, leaf := range leaves {
		bytes += interp.Product(leaf.Extents) * leaf.Scalar.Size()
	}
	interp.MakeRoom(bytes)
	state := interp.State{Memory: &opgraph.Memory{}, Scalars: map[string]opgraph.Word{}, Views: map[string]interp.View{}}
	s := &Set{State: state, Leaves: leaves, Pointers: pointers, arrays: map[string]opgraph.Array{}}
	for i, leaf := range leaves {
		if leaf.View != nil {
			s.Views[leaf.Name] = *leaf.View
		} else if leaf.InMemory() {
			s.arrays[leaf.Name] = s.Memory.Add(leaf.Name, leaf.Scalar, interp.Product(leaf.Extents))
			fill(i, s.Elements(&leaf))
		} else {
			scalar := opgraph.NewElements(leaf.Scalar, 1)
			fill(i, scalar)
			s.Scalars[leaf.Name] = scalar.At(0)
		}
	}
	return s
}

// Words returns a copy of a leaf's elements.
func (s *Set) Words(leaf *Leaf) []opgraph.Word { return s.Elements(leaf).Words() }

// Elements returns a leaf's elements in row-major order. They are the set's own, if the leaf is in memory.
func (s *Set) Elements(leaf *Leaf) opgraph.Elements {
	if leaf.View != nil {
		return s.Memory.Elements(s.arrays[leaf.View.Target]).Slice(leaf.View.Offset, leaf.View.Offset+interp.Product(leaf.Extents))
	}
	if array, ok := s.arrays[leaf.Name]; ok && leaf.InMemory() {
		return s.Memory.Elements(array)
	}
	return opgraph.ElementsOf(leaf.Scalar, s.Scalars[leaf.Name])
}

// Clone returns a copy whose values may be changed.
func (s *Set) Clone() *Set {
	clone := *s
	clone.Scalars = maps.Clone(s.Scalars)
	interp.MakeRoom(s.Memory.Size())
	clone.Memory = s.Memory.Clone()
	return &clone
}

// Overlap returns the name of a pointer parameter that points into other data, or "".
func (s *Set) Overlap() string {
	for _, leaf := range s.Leaves {
		if leaf.View != nil {
			return leaf.Root()
		}
	}
	return ""
}

// Difference is an element in which two runs disagree.
type Difference struct {
	Element   string // as C writes it: a[2][3], p[1].pos.x or return
	Got, Want string
}

// Difference compares s, bit for bit, with a set of the same leaves. It returns the first difference, or nil.
func (s *Set) Difference(want *Set) *Difference {
	for i := range s.Leaves {
		leaf := &s.Leaves[i]
		a, b := s.Elements(leaf), want.Elements(leaf)
		if a.Len() != b.Len() {
			return &Difference{"the length of " + leaf.Name, fmt.Sprint(a.Len()), fmt.Sprint(b.Len())}
		}
		if at := a.Difference(b); at >= 0 {
			return &Difference{leaf.Element(at), leaf.Scalar.Format(a.At(at)), leaf.Scalar.Format(b.At(at))}
		}
	}
	return nil
}

// IsFinite reports whether a word of type t is neither infinite nor NaN.
func IsFinite(t opgraph.Type, w opgraph.Word) bool {
	return !t.IsFloat() || !math.IsNaN(t.Float(w)) && !math.IsInf(t.Float(w), 0)
}

// Doubts returns the reasons why agreeing with the results in s, which came from the inputs in before, would show little.
func (s *Set) Doubts(before *Set) []string {
	var doubts, unchanged []string
	outputs, isAllZero := 0, true
	for i := range s.Leaves {
		leaf := &s.Leaves[i]
		if !leaf.Use.Changes() {
			continue
		}
		outputs++
		old, changed, meaningful := before.Elements(leaf), 0, 0
		for at, word := range s.Elements(leaf).All() {
			if word != old.At(at) || leaf.Role == Result {
				changed, isAllZero = changed+1, isAllZero && (word == 0 || leaf.Scalar.IsFloat() && leaf.Scalar.Float(word) == 0)
				if IsFinite(leaf.Scalar, word) {
					meaningful++
				}
			}
		}
		if changed == 0 {
			unchanged = append(unchanged, leaf.Name)
		} else if meaningful == 0 {
			doubts = append(doubts, fmt.Sprintf("every value written to %s is NaN or infinite, so an equal result shows little; give inputs with %s", leaf.Name, diag.Data))
		}
	}
	switch {
	case outputs == 0:
		return []string{"the kernel returns nothing and writes no parameter or global, so there is nothing to compare"}
	case len(unchanged) == outputs:
		return []string{fmt.Sprintf("the run left its outputs unchanged (%s), so an equal result shows little; give inputs with %s or %s", strings.Join(unchanged, ", "), diag.Data, diag.Args)}
	}
	for _, leaf := range s.Leaves {
		isZero := !slices.ContainsFunc(before.Elements(&leaf).Bytes, func(b byte) bool { return b != 0 })
		if isAllZero && isZero && leaf.Role == Global && !leaf.ReadOnly && leaf.Use.Read && !leaf.Use.Changes() {
			return []string{fmt.Sprintf("the global %s is zero, and so is every value written, so an equal result shows little; set it with %s or %s", leaf.Root(), diag.Args, diag.Data)}
		}
	}
	return slices.Clip(doubts)
}

// Declaration returns the leaf's name with its declared extents, as in p[16].pos[3].
func (l *Leaf) Declaration() string {
	return ir.Subscripted(l.Array, func(dim int) string {
		if l.Dims[dim].Len == nil {
			return ""
		}
		return ir.Describe(l.Dims[dim].Len)
	})

}
