// This file gives objects their initial values: as the contents of arrays where they are static, and else as assignments.

package cfront

import (
	"cmp"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// leafInitializers returns the expressions of an initialiser, in order. cc has worked out their byte offsets.
func leafInitializers(init *cc.Initializer) []*cc.Initializer {
	if init.Case == cc.InitializerExpr {
		return []*cc.Initializer{init}
	}
	return listInitializers(init.InitializerList)
}

// listInitializers leaves out those that a later list or string overrides, since that makes the whole of its part anew.
func listInitializers(list *cc.InitializerList) []*cc.Initializer {
	type part struct {
		start, end int64
		leaves     int // before it
	}
	var leaves []*cc.Initializer
	var overriding []part
	reached := int64(-1)
	for pending := []*cc.InitializerList{list}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if next == nil {
			continue
		}
		init := next.Initializer
		if start := init.Offset(); start <= reached && (init.Case != cc.InitializerExpr || init.Type().Kind() == cc.Array) {
			overriding = append(overriding, part{start, start + init.Type().Size(), len(leaves)})
		}
		pending = append(pending, next.InitializerList, init.InitializerList)
		if init.Case == cc.InitializerExpr {
			leaves, reached = append(leaves, init), max(reached, init.Offset())
		}
	}
	if len(overriding) == 0 {
		return leaves
	}
	offset, byOffset := make([]int64, len(leaves)), make([]int, len(leaves))
	for i, leaf := range leaves {
		offset[i], byOffset[i] = leaf.Offset(), i
	}
	slices.SortFunc(byOffset, func(a, b int) int { return cmp.Compare(offset[a], offset[b]) })
	for _, p := range overriding {
		i, _ := slices.BinarySearchFunc(byOffset, p.start, func(leaf int, start int64) int { return cmp.Compare(offset[leaf], start) })
		for ; i < len(byOffset) && offset[byOffset[i]] < p.end; i++ {
			if leaf := leaves[byOffset[i]]; leaf != nil && byOffset[i] < p.leaves && leaf.Offset()+leaf.Type().Size() <= p.end {
				leaves[byOffset[i]] = nil
			}
		}
	}
	return slices.DeleteFunc(leaves, func(leaf *cc.Initializer) bool { return leaf == nil })
}

// partAt returns the part of p that starts at a byte offset and has a shape, or false if that part is of an unsupported type, which nothing can read.
func partAt(p place, offset int64, want *shape.Shape) (place, bool) {
	for {
		switch s := p.shape; {
		case offset == 0 && want.Bits == 0 && s.Alike(want):
			return p, true
		case s.Kind == shape.Array:
			size, _ := ir.IntValue(s.Inner.Size())
			p, offset = p.element(ir.Int(int(offset/max(size, 1)))), offset%max(size, 1)
		case s.Kind == shape.Struct && len(s.Fields) > 0:
			field := s.Fields[0]
			for _, later := range s.Fields {
				if later.Offset <= offset {
					field = later
				}
			}
			isOwn := want.Bits == 0 && field.Shape.Innermost().Alike(want) && (offset-field.Offset)%max(want.Bytes, 1) == 0
			if s.IsStorage(field.Name) && !isOwn && offset < field.Offset+field.Shape.FixedSize() {
				return p.overlay(shape.Overlay{Field: shape.Field{Offset: offset, Shape: want}, Storage: field.Name}), want.Kind != shape.Unsupported
			}
			p, offset = p.member(field), offset-field.Offset
		default:
			return p, false
		}
	}
}

// eachInitialized calls set for each scalar or struct that the initialisers give a value.
func (t *translator) eachInitialized(whole place, leaves []*cc.Initializer, set func(at cc.Node, part place, v value)) {
	for _, leaf := range leaves {
		e := leaf.AssignmentExpression
		for part := leaf; part != nil; part = part.Parent() {
			if part.Len() > 1 { // see repeatForRange
				refuseWithHint(leaf, "a range in a designator that has a side effect or is this long", "fill the array with a loop")
			}
		}
		if array, isText := leaf.Type().(*cc.ArrayType); isText {
			text, scalar := characters(e)
			for i, char := range text[:min(int64(len(text)), array.Len())] {
				if part, ok := partAt(whole, leaf.Offset()+int64(i*scalar.Bits()/8), shape.Of(scalar)); ok {
					set(e, part, scalarValue(&ir.Const{Scalar: scalar, Word: char}))
				}
			}
			continue
		}
		offset, want := leaf.Offset(), shapeOf(leaf.Type(), noExtent)
		if field := leaf.Field(); field != nil && field.IsBitfield() {
			offset, want = offset+int64(field.OffsetBits()/8), fieldShape(field)
		}
		if part, ok := partAt(whole, offset, want); ok {
			set(e, part, t.value(e))
		}
	}
}

func (t *translator) isConstant(init *cc.Initializer) bool {
	return !slices.ContainsFunc(leafInitializers(init), func(leaf *cc.Initializer) bool {
		return leaf.AssignmentExpression.Value() == cc.Unknown
	})
}

// mostInitialized counts each array up to its last initialised element.
const mostInitialized = 5_000_000

// initializeStatic gives an object's numbers their initial values.
func (t *translator) initializeStatic(o *object, leaves []*cc.Initializer, readOnly bool) {
	for _, a := range o.arrays {
		a.Init, a.ReadOnly = []opgraph.Word{}, readOnly
	}
	leaves = slices.DeleteFunc(slices.Clone(leaves), func(leaf *cc.Initializer) bool { return isDataPointer(leaf.Type()) })
	t.eachInitialized(t.anonymous(o), leaves, func(at cc.Node, part place, v value) {
		if part.shape.Elem.Function.Signature != "" {
			v = t.cast(at, v, part.shape)
		}
		if part.shape.Kind != shape.Scalar || v.shape.Kind != shape.Scalar {
			refuse(at, "a static initialiser that is not a number")
		}
		converted := convert(v.expr, part.shape.Elem)
		if ir.Contains(converted, isUndefinedConstant) {
			fail(at, "this initialiser divides by zero, or converts a float that does not fit its integer type")
		}
		t.setInitialPart(at, o, part, converted)
	})
}

// setInitialPart gives a scalar in a static object its initial value.
func (t *translator) setInitialPart(at cc.Node, o *object, part place, e ir.Expr) {
	if part.view == nil {
		t.setInitial(at, part.access(o.arrays[part.targets[0].fields]), func(ir.Expr) ir.Expr { return e })
		return
	}
	for _, piece := range t.piecesOf(part) {
		t.setInitial(at, piece.scalar.access(o.arrays[piece.scalar.targets[0].fields]), func(old ir.Expr) ir.Expr {
			return piece.merged(e, func() ir.Expr { return old })
		})
	}
}

// setInitial changes an element of an array's initial contents.
func (t *translator) setInitial(at cc.Node, access ir.Access, change func(old ir.Expr) ir.Expr) {
	const problem = "this initialiser is not a constant, or lies beyond the end of its array"
	a := access.Array
	index, _ := ir.IntValue(access.Flat())
	if size, _ := ir.IntValue(a.Stride(-1)); index >= min(size, ir.MaxElements) {
		fail(at, problem)
	}
	if missing := int(index) + 1 - len(a.Init); missing > 0 {
		t.initialized += missing
		if t.initialized > mostInitialized {
			fail(at, "the initialisers fill more than the limit of %d elements", mostInitialized)
		}
		a.Init = append(a.Init, make([]opgraph.Word, missing)...)
	}
	constant, ok := change(&ir.Const{Scalar: a.Scalar, Word: a.Init[index]}).(*ir.Const)
	if !ok {
		fail(at, problem)
	}
	a.Init[index] = constant.Word
}

// initialize emits the assignments of an automatic variable's initialiser.
func (t *translator) initialize(whole place, init *cc.Initializer) {
	if init.Case == cc.InitializerExpr && whole.shape.Kind != shape.Array {
		t.store(init, whole, t.value(init.AssignmentExpression))
		return
	}
	t.initializeParts(whole, leafInitializers(init))
}

func (t *translator) initializeParts(whole place, leaves []*cc.Initializer) {
	given := map[string]map[int64]bool{}
	assignments := t.collect(func() {
		t.eachInitialized(whole, leaves, func(at cc.Node, part place, v value) {
			if t.store(at, part, v); part.view != nil {
				return
			}
			fields := part.targets[0].fields
			if given[fields] == nil {
				given[fields] = map[int64]bool{}
			}
			index, _ := ir.IntValue(part.offset())
			given[fields][index] = true
		})
	})
	for _, leaf := range whole.shape.Leaves() {
		if !ir.IsInt(leaf.Count(), int64(len(given[leaf.Fields.String()]))) {
			t.repeat(leaf.Count(), func(i ir.Expr) { t.write(whole.leaf(leaf, i), ir.Number(leaf.Elem.Scalar, 0)) })
		}
	}
	t.block = append(t.block, assignments...)
}
