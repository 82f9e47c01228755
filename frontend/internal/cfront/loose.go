// This file follows the pointers that a view may read or write: those in a union or an arena, and those of a struct that is copied as bytes.
// Any of them may end up in the place of any other, so they share one set, the loose cell, and their offsets count one unit of bytes.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
)

func (s *storage) looseCell() *pointsTo {
	if s.loose == nil {
		s.loose, s.grew = &pointsTo{pointee: voidShape, targets: []target{{}}, unit: widestUnit}, true
	}
	return s.loose
}

// cellsUnder returns the cells whose words lie in the bytes that a view of a place can reach.
func (s *storage) cellsUnder(p place) (cells []*pointsTo) {
	for _, g := range p.targets {
		if g.root == nil {
			continue
		}
		span := spanIn(s.shapes[g.root], g)
		for _, pointer := range pointersIn(place{shape: span.item, targets: []target{span.target}}) {
			cells = append(cells, s.cellsOf(pointer)...)
		}
	}
	return cells
}

// loosen notes that a place is viewed. A struct is then no type for an allocation, since its padding would hold nothing.
func (s *storage) loosen(p place) {
	for _, g := range p.targets {
		if g.root == nil || s.loosened[g] || s.shapes[g.root].Kind == shape.Void {
			continue
		}
		d, _ := g.root.(*cc.Declarator)
		isUntyped := isAllocation(g) || isPointerVariable(d) && variableShape(d, noExtent).Inner.Kind == shape.Void
		if span := spanIn(s.shapes[g.root], g); isUntyped && span.fields == "" && span.item.Kind != shape.Scalar {
			s.asBytes[syntaxOf(g.root)] = true
		}
		s.loosened[g] = true
		for _, c := range s.cellsUnder(place{targets: []target{g}}) {
			s.read(c)
			s.looseCells, s.grew = append(s.looseCells, c), true
		}
	}
}

// copyBytes follows memcpy.
func (s *storage) copyBytes(to, from place) {
	if from.shape.Kind == shape.Void {
		from = s.viewedAs(from, to.shape)
	} else if to.shape.Kind == shape.Void {
		to = s.viewedAs(to, from.shape)
	}
	if to.shape.Alike(from.shape) && to.view == nil && from.view == nil {
		s.copyPointers(to, from)
	} else if to.shape.HasPointers() || from.shape.HasPointers() || to.view != nil || from.view != nil {
		s.loosen(to)
		s.loosen(from)
		s.markMoved(s.viewedAs(to, byteShape))
		s.noteLoose(s.viewedAs(to, byteShape))
	}
}

func (s *storage) settleLoose() {
	if len(s.looseCells) > 0 {
		s.share(append([]*pointsTo{s.looseCell()}, s.looseCells...))
	}
}

// noteLoose records a store of a pointer through a view.
func (s *storage) noteLoose(to place) {
	for _, g := range to.targets {
		s.hasLoose[g.root] = s.hasLoose[g.root] || to.view != nil
	}
}

func holdsOverlaidPointers(s *shape.Shape) bool {
	s = s.Innermost()
	return slices.ContainsFunc(s.Overlays, func(o shape.Overlay) bool { return o.Shape.HasPointers() || holdsOverlaidPointers(o.Shape) }) ||
		slices.ContainsFunc(s.Fields, func(f shape.Field) bool { return holdsOverlaidPointers(f.Shape) })
}

// initializeOverlaid follows the pointers that an initialiser puts in unions.
func (a *activation) initializeOverlaid(whole place, leaves []*cc.Initializer) {
	for _, leaf := range leaves {
		if !holdsPointers(leaf.Type()) {
			continue
		}
		if part, ok := partAt(whole, leaf.Offset(), shapeOf(leaf.Type(), noExtent)); ok && part.view != nil {
			a.store(part, a.value(leaf.AssignmentExpression))
		}
	}
}

// refuseGivenBytes refuses to read a pointer from bytes that only the kernel's caller can have set, since data cannot say what it leads to.
func (m *memory) refuseGivenBytes(at cc.Node, p place) {
	s := m.storage
	if p.view == nil || !hasObject(p.targets) || s.activations[0].function.Declarator.Name() == "main" {
		return
	}
	if !slices.ContainsFunc(p.targets, func(g target) bool {
		return g.root != nil && (!s.isVisible(g.root) || s.hasLoose[g.root] || spanIn(s.shapes[g.root], g).item.HasPointers())
	}) {
		refuseWithHint(at, "a pointer that the kernel's data holds in a union or in bytes", "make it a member of a struct")
	}
}
