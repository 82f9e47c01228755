// A place is a part of an object: the fields chosen so far and the subscripts applied so far.
// The fields pick the leaf's array and the subscripts its element, so a pointer is just a place with
// one flattened subscript. A pointer that may point into several objects also has a tag that says which.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/opgraph"
)

// target is an object and a path of fields in it. The zero target is what a null pointer points to.
type target struct {
	root   cc.Node
	fields string
}

func (g target) with(fields ...string) target {
	if g.root == nil {
		return g
	}
	return target{g.root, strings.Trim(fieldpath.Path{g.fields}.Join(fields...).String(), ".")}
}

type place struct {
	shape      *shape.Shape
	targets    []target
	chosen     []ir.Expr // where there are several targets, a condition for each
	subscripts []ir.Expr
	extents    []ir.Expr // one for each subscript
	view       position  // set if the place has another type than its targets: the bytes before what the subscripts count from
	tag        ir.Expr   // if a target is a pool, the tag that also says which piece
	// Where a tag chose among several targets, it and those. While they stay the same, a pointer to the place can keep that tag.
	chooser    ir.Expr
	chosenFrom []target
}

func wholeOf(root cc.Node, s *shape.Shape) place {
	return place{shape: s, targets: []target{{root: root}}}
}

func (p place) member(field shape.Field) place {
	field.Shape = field.Shape.Completed()
	if p.view != nil {
		return p.viewing(field.Shape, p.position().plus(ir.Int(1), field.Offset))
	}
	p.shape, p.targets = field.Shape, slices.Clone(p.targets)
	for i := range p.targets {
		p.targets[i] = p.targets[i].with(field.Name)
	}
	return p
}

// element subscripts a place that is an array.
func (p place) element(index ir.Expr) place {
	p.subscripts, p.extents = append(slices.Clip(p.subscripts), index), append(slices.Clip(p.extents), p.shape.Len)
	p.shape = p.shape.Inner
	return p
}

// advanced moves a place along its last dimension.
func (p place) advanced(code opgraph.Opcode, distance ir.Expr) place {
	last := len(p.subscripts) - 1
	p.subscripts = slices.Clone(p.subscripts)
	if code == opgraph.Add && ir.IsInt(p.subscripts[last], 0) {
		p.subscripts[last] = distance
	} else {
		p.subscripts[last] = ir.Apply(code, ir.Convert(p.subscripts[last], opgraph.I32), ir.Convert(distance, opgraph.I32))
	}
	return p
}

// offset returns how many objects of the place's type precede it in its arrays.
func (p place) offset() ir.Expr {
	var offset ir.Expr = ir.Int(0)
	for i, subscript := range p.subscripts {
		if !ir.IsInt(offset, 0) {
			offset = ir.Apply(opgraph.Mul, offset, p.extents[i])
		}
		offset = ir.Apply(opgraph.Add, offset, ir.Convert(subscript, opgraph.I32))
	}
	return offset
}

func (p place) at(offset ir.Expr) place {
	p.subscripts, p.extents = []ir.Expr{offset}, []ir.Expr{nil}
	return p
}

func (p place) flattened() place { return p.at(p.offset()) }

// leaf returns the index-th scalar of one of the place's leaves, counting on into the objects that follow it.
func (p place) leaf(leaf shape.Leaf, index ir.Expr) place {
	if p.view != nil {
		return p.viewedLeaf(leaf, index)
	}
	for _, name := range leaf.Fields {
		p = p.member(shape.Field{Name: name})
	}
	p.shape = &shape.Shape{Kind: shape.Scalar, Elem: leaf.Elem, Bytes: int64(leaf.Elem.Scalar.Bits() / 8)}
	if len(leaf.Dims) == 0 && ir.IsInt(index, 0) {
		return p
	}
	if offset := p.offset(); !ir.IsInt(offset, 0) {
		index = ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, offset, leaf.Count()), index)
	}
	return p.at(index)
}

// access keeps the subscripts apart if they are those of the array's declaration.
func (p place) access(a *ir.Array) ir.Access {
	asDeclared := len(p.subscripts) == len(a.Dims)
	for i := 1; asDeclared && i < len(a.Dims); i++ {
		asDeclared = ir.Equal(p.extents[i], a.Dims[i].Len)
	}
	switch offset := p.offset(); {
	case asDeclared:
		return ir.Access{Array: a, Index: slices.Clone(p.subscripts)}
	case len(a.Dims) == 0 && ir.IsInt(offset, 0):
		return ir.Access{Array: a}
	default:
		return ir.Access{Array: a, Index: []ir.Expr{offset}}
	}
}

// choose returns the value that pick gives for the target that p has at run time. It skips those for which that is nil.
func (p place) choose(pick func(target) ir.Expr) ir.Expr {
	var result ir.Expr
	for i, g := range slices.Backward(p.targets) {
		switch picked := pick(g); {
		case picked == nil:
		case result == nil:
			result = picked
		default:
			result = ir.Select(p.chosen[i], picked, result)
		}
	}
	return result
}

// isNotNull returns the truth of a pointer.
func (p place) isNotNull() ir.Expr {
	switch null := slices.Index(p.targets, target{}); {
	case null < 0:
		return ir.Int(1)
	case len(p.targets) == 1:
		return ir.Int(0)
	default:
		return ir.Not(p.chosen[null])
	}
}
