package cfront

import (
	"cmp"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
)

// typeSize is how deep a type nests, and how many scalar fields it flattens to.
type typeSize struct{ depth, leaves int }

// checkTypes refuses the first declaration whose type is too large. A few lines of typedef can make one of any size.
func (u *Unit) checkTypes(ast *cc.AST) {
	sizes := map[cc.Type]typeSize{}
	var tooLarge []*cc.Declarator
	for pending := []*cc.Scope{ast.Scope}; len(pending) > 0; pending = append(pending[1:], pending[0].Children...) {
		for _, nodes := range pending[0].Nodes {
			for _, node := range nodes {
				if d, ok := node.(*cc.Declarator); ok {
					if size := typeSizeOf(d.Type(), sizes); size.depth > deepestNesting || size.leaves > mostLeaves {
						tooLarge = append(tooLarge, d)
					}
				}
			}
		}
	}
	if len(tooLarge) == 0 {
		return
	}
	first := slices.MinFunc(tooLarge, func(a, b *cc.Declarator) int { return cmp.Compare(new(a.NameTok()).Seq(), new(b.NameTok()).Seq()) })
	if sizes[first.Type()].depth > deepestNesting {
		panic(cpp.PastLimit(u.position(first), "this type is nested deeper than %s", deepestNesting))
	}
	panic(cpp.PastLimit(u.position(first), "this type has more than %s leaf fields", mostLeaves).WithHint("use arrays in place of repeated fields"))
}

func typeSizeOf(ct cc.Type, sizes map[cc.Type]typeSize) typeSize {
	size, isKnown := sizes[ct]
	if isKnown {
		return size
	}
	add := func(inner cc.Type) {
		part := typeSizeOf(inner, sizes)
		size = typeSize{max(size.depth, part.depth+1), min(size.leaves+part.leaves, mostLeaves+1)}
	}
	sizes[ct] = size // in case a faulty struct holds itself
	switch ct := ct.(type) {
	case *cc.PointerType:
		add(ct.Elem())
	case *cc.ArrayType:
		add(ct.Elem())
	case record:
		for i := range ct.NumFields() {
			if field := ct.FieldByIndex(i); field != nil && !isMadeOfPointers(field.Type()) {
				add(field.Type())
			}
		}
	}
	size.leaves = max(size.leaves, 1)
	sizes[ct] = size
	return size
}

// isMadeOfPointers reports whether a field is of a type that shapeOf does not follow.
func isMadeOfPointers(ct cc.Type) bool {
	if array, ok := ct.(*cc.ArrayType); ok {
		return isMadeOfPointers(array.Elem())
	}
	return ct.Kind() == cc.Ptr
}
