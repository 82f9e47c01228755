// This file places the pointers that point into other data, whether a file says so, as in "&src[1]", or main does.

package data

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Pointer says where in another leaf a leaf starts.
type Pointer struct {
	From       diag.Pos
	Target     string
	Subscripts []int // one for each dimension of the target, or nil
	Offset     int   // in elements, on top of the subscripts
}

// IsPointer reports whether the leaf lies behind a pointer parameter.
func (l *Leaf) IsPointer() bool { return l.Role == ArrayArgument && l.Dims[0].Fields == 0 }

func (g *Given) leaf(name string) *Leaf { return leafNamed(g.Leaves, name) }

func leafNamed(leaves []Leaf, name string) *Leaf {
	if i := slices.IndexFunc(leaves, func(l Leaf) bool { return l.Name == name && l.Role != Result }); i >= 0 {
		return &leaves[i]
	}
	return nil
}

// setNull leaves the arrays behind a pointer without elements.
func (g *Given) setNull(root string) {
	for i := range g.Leaves {
		if leaf := &g.Leaves[i]; leaf.Root() == root {
			leaf.IsNull, leaf.Pointer = true, nil
			delete(g.Values, leaf.Name)
		}
	}
}

// checkLike returns an error, without a place, unless a pointer parameter or a pointee could start at a location.
func (g *Given) checkLike(root string, at location) error {
	for i := range g.Leaves {
		leaf := &g.Leaves[i]
		if leaf.Root() != root || leaf.Role == Result {
			continue
		}
		name := at.path.String() + strings.TrimPrefix(leaf.Name, root)
		switch target := g.leaf(name); {
		case !leaf.IsPointer():
			return errors.New("only a pointer or array parameter can point into other data")
		case target == nil:
			return g.unknown(diag.Pos{}, name)
		case !target.IsPointer() && target.Role != Global:
			return fmt.Errorf("%s is passed by value, so nothing points into it", name)
		case target.Elem != leaf.Elem:
			return diag.Errorf(diag.Pos{}, "%s holds %s and %s holds %s", g.Shown(name), target.Elem, g.Shown(leaf.Name), leaf.Elem).
				WithHint("memory is typed, so only pointers to one type can overlap")
		case target.ReadOnly && leaf.Use.Changes():
			return fmt.Errorf("%s is const, and the kernel writes through %s", name, g.Shown(root))
		}
	}
	return nil
}

// point makes each leaf of a pointer parameter or a pointee start at a location. Its errors have no place.
func (g *Given) point(from diag.Pos, root string, at location) error {
	if err := g.checkLike(root, at); err != nil {
		return err
	}
	for i := range g.Leaves {
		leaf := &g.Leaves[i]
		if leaf.Root() != root || leaf.Role == Result {
			continue
		}
		target := g.leaf(at.path.String() + strings.TrimPrefix(leaf.Name, root))
		subscripts, err := subscriptsAt(at, target)
		if err != nil {
			return err
		}
		leaf.Pointer, leaf.IsNull = &Pointer{From: from, Target: target.Name, Subscripts: subscripts}, false
		delete(g.Values, leaf.Name)
	}
	return nil
}

// Complete follows the last of the user's values. It adds the pointers that main passes, and all that the pointers imply.
func (g *Given) Complete(kernel *ir.Func) error {
	for i := range g.Leaves {
		if leaf := &g.Leaves[i]; (leaf.Pointer != nil || leaf.IsNull) && g.isGiven(leaf.Root()) { // a later file has given it values
			leaf.Pointer, leaf.IsNull = nil, false
		}
	}
	g.takePassed(kernel)
	for _, o := range g.Pointers.Optional {
		if leafIn(g.Leaves, o.Param).IsNull {
			g.Values[o.Flag] = Value{Elements: opgraph.NewElements(leafIn(g.Leaves, o.Flag).Scalar, 1)}
		}
	}
	for i := range g.Leaves {
		leaf := &g.Leaves[i]
		if words := g.Values[leaf.Name].Elements; leaf.Input != nil && leaf.Input.Bounds == "" && words.Len() > 0 && words.At(0) == 0 && !leafIn(g.Leaves, leaf.Input.Pointee).IsNull {
			words.Set(0, ir.Address{Target: g.Pointers.TargetOf(leaf.Input.Pointee)}.Word())
		}
		if leaf.Pointer != nil && leaf.HoldsAddresses() {
			if err := g.sharePointee(leaf); err != nil {
				return err
			}
		}
	}
	return nil
}

// sharePointee takes a leaf that holds addresses and lies in another, and makes the two lead to the same arrays.
func (g *Given) sharePointee(leaf *Leaf) error {
	target, from := g.leaf(leaf.Pointer.Target), leaf.Pointer.From
	own, other := leaf.Input, target.Input
	isFirst := leaf.Pointer.Offset == 0 && slices.Max(append(slices.Clip(leaf.Pointer.Subscripts), 0)) == 0
	switch {
	case own == nil && other == nil && !leaf.Use.Read && !target.Use.Read, own != nil && other != nil && own.Pointee == other.Pointee:
		return nil
	case own == nil || other == nil || own.Bounds+other.Bounds != "" || leaf.Use.Changes() || target.Use.Changes() || !isFirst:
		return diag.Errorf(from, "%s overlaps %s, and the kernel takes these pointers to be apart", g.Shown(leaf.Name), g.Shown(target.Name)).
			WithHint("give %s values of its own, in which the pointers are addresses", g.Shown(leaf.Root()))
	case leafIn(g.Leaves, other.Pointee).IsNull:
		g.setNull(own.Pointee)
	default:
		if err := g.point(from, own.Pointee, location{path: fieldpath.Of(other.Pointee)}); err != nil {
			return diag.Errorf(from, "%v", err)
		}
	}
	return nil
}

// takePassed adds the pointers that main passes, with a note for each that the given values override.
func (g *Given) takePassed(kernel *ir.Func) {
	for _, param := range kernel.Params {
		passed, leaf := param.Passed, g.leaf(param.Name())
		switch {
		case passed == nil || leaf.Pointer != nil || leaf.IsNull:
		case passed.Target == "" && !g.isGiven(leaf.Root()):
			leaf.Least, leaf.Contents = passed.Elements, passed.Init
		case passed.Target == "":
		case g.leaf(passed.Target) == nil || g.leaf(passed.Target).Elem != leaf.Elem || !g.leaf(passed.Target).InMemory():
		case g.isGiven(leaf.Root()):
			target := g.leaf(passed.Target).Root()
			g.note("main makes %s overlap with %s, but the data gives %[1]s an array of its own; leave it out, or give it an address such as \"&%[2]s[0]\"", leaf.Root(), target)
		default:
			leaf.Pointer = &Pointer{From: kernel.Pos, Target: passed.Target, Offset: passed.Offset}
		}
	}
}

// IsPointedInto reports whether another leaf starts in this one, which may then be longer than it is declared.
func IsPointedInto(leaves []Leaf, leaf *Leaf) bool {
	return leaf.IsPointer() && slices.ContainsFunc(leaves, func(l Leaf) bool {
		return l.Pointer != nil && strings.HasPrefix(l.Pointer.Target+".", leaf.Root()+".")
	})
}

// Place sets the view of each leaf that has a pointer, once all extents are known. A parameter whose values are not given grows to hold what points into it.
func Place(leaves []Leaf, given map[string]Value) error {
	rows := map[string]int{} // that each variable needs
	need := func(leaf *Leaf, elements int) {
		row := max(interp.Product(leaf.Extents[min(1, len(leaf.Extents)):]), 1)
		rows[leaf.Root()] = max(rows[leaf.Root()], (elements+row-1)/row)
	}
	for i := range leaves {
		leaf := &leaves[i]
		if leaf.Pointer == nil {
			need(leaf, leaf.Least)
			continue
		}
		owner, offset, err := follow(leaves, leaf)
		if err != nil {
			return err
		}
		if leaf.View == nil && !leaf.IsOpen() {
			leaf.Least = interp.Product(leaf.Extents)
		}
		leaf.View = &interp.View{Target: owner.Name, Offset: offset}
		need(owner, offset+leaf.Least)
	}
	for _, leaf := range leaves {
		if _, isGiven := given[leaf.Name]; isGiven || leaf.IsNull {
			delete(rows, leaf.Root())
		}
	}
	for i := range leaves {
		if leaf := &leaves[i]; leaf.IsPointer() && leaf.Pointer == nil && rows[leaf.Root()] > leaf.Extents[0] {
			leaf.Extents = slices.Concat([]int{rows[leaf.Root()]}, leaf.Extents[1:])
			if interp.Product(leaf.Extents)*leaf.Scalar.Size() > ir.MaxBytes {
				return diag.Errorf(diag.Pos{}, "to hold what points into it, %s needs more than %s", leaf.Name, ir.SizeLimit)
			}
		}
	}
	for i := range leaves {
		if leaf := &leaves[i]; leaf.View != nil {
			owner := leafNamed(leaves, leaf.View.Target)
			left := interp.Product(owner.Extents) - leaf.View.Offset
			if left < 0 {
				return diag.Errorf(leaf.Pointer.From, "%s points to element %d of %s, which has %s", leaf.Root(), leaf.View.Offset, owner.Name, diag.Count(interp.Product(owner.Extents), "element"))
			}
			leaf.Extents = slices.Concat([]int{left / max(interp.Product(leaf.Extents[1:]), 1)}, leaf.Extents[1:])
			owner.Use = owner.Use.And(leaf.Use)
		}
	}
	return nil
}

// follow returns the leaf that holds a pointer's elements, and where in it they start.
func follow(leaves []Leaf, leaf *Leaf) (owner *Leaf, offset int, err error) {
	owner = leaf
	for range leaves {
		pointer := owner.Pointer
		owner = leafNamed(leaves, pointer.Target)
		flat := 0
		for dim, index := range pointer.Subscripts {
			if dim > 0 && index > owner.Extents[dim] {
				return nil, 0, diag.Errorf(pointer.From, "%s points to a subscript of %d in %s, and that dimension has %d elements", leaf.Root(), index, owner.Name, owner.Extents[dim])
			}
			flat = flat*owner.Extents[dim] + index
		}
		offset += flat + pointer.Offset
		if owner.Pointer == nil {
			return owner, offset, nil
		}
	}
	return nil, 0, diag.Errorf(leaf.Pointer.From, "the pointers from %s on lead in a circle", leaf.Root()).WithHint("give one of them a list of values")
}
