// This file places the pointers that point into other data, whether a file says so, as in "&src[1]", or main does.

package data

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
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

var (
	addressText = regexp.MustCompile(`^&[A-Za-z_$][\w$]*(\[\d{1,8}\]|\.[A-Za-z_$][\w$]*)*$`)
	addressStep = regexp.MustCompile(`[\w$]+|\[\d+\]`)
)

// point makes each leaf of a pointer parameter start at an address such as &state.buffer[2].
func (g *Given) point(at diag.Pos, parameter, address string) error {
	fail := func(cause string) *diag.Error { return diag.Errorf(at, "%s is %q: %s", parameter, address, cause) }
	compact := strings.Join(strings.Fields(address), "")
	if !addressText.MatchString(compact) {
		return fail("that is not an address").WithHint(`write one such as "&src[1]" or "&state.buffer[0]"`)
	}
	var path []string
	subscripts := map[int][]int{} // by the number of fields before them
	for _, step := range addressStep.FindAllString(compact, -1) {
		if index, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil {
			subscripts[len(path)-1] = append(subscripts[len(path)-1], index)
		} else {
			path = append(path, step)
		}
	}
	for i := range g.Leaves {
		leaf := &g.Leaves[i]
		if leaf.Root() != parameter || leaf.Role == Result {
			continue
		}
		name := strings.Join(path, ".") + strings.TrimPrefix(leaf.Name, parameter)
		target := g.leaf(name)
		switch {
		case !leaf.IsPointer():
			return fail("only a pointer or array parameter can point into other data")
		case target == nil:
			var names []string
			for _, other := range g.Leaves {
				names = append(names, other.Name)
			}
			return fail("the kernel has no parameter, global or leaf field named "+name).WithHint("%s", diag.Suggest(name, names))
		case !target.IsPointer() && target.Role != Global:
			return fail(name + " is passed by value, so nothing points into it")
		case target.Elem != leaf.Elem:
			return fail(name + " holds " + target.Elem.String() + " and " + leaf.Name + " holds " + leaf.Elem.String()).
				WithHint("memory is typed, so only pointers to one type can overlap")
		case target.ReadOnly && leaf.Use.Changes():
			return fail(name + " is const, and the kernel writes through " + parameter)
		}
		pointer, used := &Pointer{From: at, Target: name}, map[int]int{}
		for _, dim := range target.Dims {
			pointer.Subscripts = append(pointer.Subscripts, append(slices.Clip(subscripts[dim.Fields]), make([]int, len(target.Dims))...)[used[dim.Fields]])
			used[dim.Fields]++
		}
		for fields, list := range subscripts {
			if len(list) > used[fields] {
				return fail("that has too many subscripts").WithHint("the kernel declares %s", target.Declaration())
			}
		}
		leaf.Pointer = pointer
		delete(g.Values, leaf.Name)
	}
	return nil
}

// TakePassed completes the given pointers with those that main passes. It returns a note for each that the given values override.
func (g *Given) TakePassed(kernel *ir.Func) (notes []string) {
	isGiven := func(root string) bool {
		return slices.ContainsFunc(g.Leaves, func(l Leaf) bool { _, given := g.Values[l.Name]; return l.Root() == root && given })
	}
	for i := range g.Leaves {
		if leaf := &g.Leaves[i]; leaf.Pointer != nil && isGiven(leaf.Root()) { // a later file has given it values
			leaf.Pointer = nil
		}
	}
	for _, param := range kernel.Params {
		passed, leaf := param.Passed, g.leaf(param.Name())
		switch {
		case passed == nil || leaf.Pointer != nil:
		case passed.Target == "" && !isGiven(leaf.Root()):
			leaf.Least, leaf.Contents = passed.Elements, passed.Init
		case passed.Target == "":
		case g.leaf(passed.Target) == nil || g.leaf(passed.Target).Elem != leaf.Elem || !g.leaf(passed.Target).InMemory():
		case isGiven(leaf.Root()):
			target := g.leaf(passed.Target).Root()
			notes = append(notes, fmt.Sprintf("main makes %s overlap with %s, but the data gives %[1]s an array of its own; leave it out, or give it an address such as \"&%[2]s[0]\"", leaf.Root(), target))
		default:
			leaf.Pointer = &Pointer{From: kernel.Pos, Target: passed.Target, Offset: passed.Offset}
		}
	}
	return slices.Compact(notes)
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
		if _, isGiven := given[leaf.Name]; isGiven {
			delete(rows, leaf.Root())
		}
	}
	for i := range leaves {
		if leaf := &leaves[i]; leaf.IsPointer() && leaf.Pointer == nil && rows[leaf.Root()] > leaf.Extents[0] {
			leaf.Extents = slices.Concat([]int{rows[leaf.Root()]}, leaf.Extents[1:])
			if interp.Product(leaf.Extents) > ir.MaxElements {
				return diag.Errorf(diag.Pos{}, "to hold what points into it, %s needs more than the limit of %d elements", leaf.Name, ir.MaxElements)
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

// Address returns where a leaf with a view points, as C writes it.
func (s *Set) Address(leaf *Leaf) string {
	owner := leafNamed(s.Leaves, leaf.View.Target)
	fields := strings.Count(owner.Name, ".") - strings.Count(leaf.Name, ".")
	pointee := &ir.Array{Name: strings.TrimSuffix(owner.Name, strings.TrimPrefix(leaf.Name, leaf.Root()))}
	pointee.Dims = slices.DeleteFunc(slices.Clone(owner.Dims), func(d ir.Dim) bool { return d.Fields > fields })
	return "&" + ir.Subscripted(pointee, func(dim int) string {
		index := leaf.View.Offset / max(interp.Product(owner.Extents[dim+1:]), 1)
		if dim > 0 {
			index %= max(owner.Extents[dim], 1)
		}
		return strconv.Itoa(index)
	})
}
