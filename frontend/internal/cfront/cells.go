// This file holds the sets of the points-to analysis. A cell is a leaf of an object that holds pointers, with all its elements.
// It exists only once the code mentions or copies it, so other pointer fields cost nothing.

package cfront

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// widestUnit is the most bytes that the offset of a void * counts.
const widestUnit = 8

// pointsTo is a cell, with what its pointers may point into.
type pointsTo struct {
	at      target
	pointee *shape.Shape // as declared
	targets []target
	unit    int64  // if it may be a view, the bytes that its offset counts; else 0
	isMoved bool   // it is assigned
	isGiven bool   // the kernel's caller has set it
	input   *input // what it leads to then, once the kernel reads it
}

// isFixed reports whether a cell always holds the start of its input, so that following it takes no load. That input is absent if the pointer is null.
func (c *pointsTo) isFixed() bool { return c.input != nil && len(c.targets) == 1 }

// shapeAt returns the shape of a target's items, and whether any array lies on the way to them.
func (s *storage) shapeAt(g target) (at *shape.Shape, hasDims bool) {
	at = s.shapes[g.root]
	for name := range strings.FieldsFuncSeq(g.fields, func(r rune) bool { return r == '.' }) {
		fields := at.Innermost().Fields
		i := slices.IndexFunc(fields, func(f shape.Field) bool { return f.Name == name })
		if i < 0 {
			return voidShape, hasDims
		}
		at, hasDims = fields[i].Shape.Completed(), hasDims || at.Kind == shape.Array
	}
	return at.Innermost(), hasDims || at.Kind == shape.Array
}

// held returns the shape that a cell's offsets count. For a void * that is its targets' own.
func (s *storage) held(c *pointsTo) *shape.Shape {
	held := c.pointee
	if held.Kind == shape.Void && c.unit != 0 {
		return shape.Of(opgraph.IntType(int(8*c.unit), false))
	}
	for _, g := range c.targets {
		if g.root != nil && held.Kind == shape.Void {
			held, _ = s.shapeAt(g)
		}
	}
	return held
}

// cellsOf returns the cells of a place that is a pointer. Those of one place get one set, so that one load serves for all.
func (s *storage) cellsOf(p place) (cells []*pointsTo) {
	if p.view != nil {
		return []*pointsTo{s.looseCell()}
	}
	for _, g := range p.targets {
		if g.root == nil {
			continue
		}
		if s.cells[g] == nil {
			pointer, _ := s.shapeAt(g)
			if pointer.Kind != shape.Pointer {
				continue
			}
			c := &pointsTo{at: g, pointee: pointer.Inner}
			s.cells[g], s.ordered, s.grew = c, append(s.ordered, c), true
			s.start(c)
		}
		cells = append(cells, s.cells[g])
	}
	s.share(cells)
	return cells
}

func (s *storage) share(cells []*pointsTo) {
	for _, c := range cells[min(1, len(cells)):] {
		s.include(cells[0], s.contents(c))
		s.include(c, s.contents(cells[0]))
		s.countAlike(c, cells[0])
	}
}

// countAlike makes the offsets of two cells count the same, so that a word means in one what it does in the other.
func (s *storage) countAlike(a, b *pointsTo) {
	x, y := s.held(a), s.held(b)
	if a.unit != b.unit || x.Kind != y.Kind && (x.Kind == shape.Array || y.Kind == shape.Array) {
		unit := shape.GCD(s.contents(a).unit(), s.contents(b).unit())
		s.countBytes(a, unit)
		s.countBytes(b, unit)
	}
}

// countBytes makes a cell a view, whose unit divides a number of bytes, which may be 0, and the position of each target.
func (s *storage) countBytes(c *pointsTo, unit int64) {
	unit = shape.GCD(shape.GCD(widestUnit, unit), c.unit)
	for _, g := range c.targets {
		if g.root != nil && s.shapes[g.root].Kind != shape.Void {
			span := spanIn(s.shapes[g.root], g)
			unit = shape.GCD(shape.GCD(unit, span.offset), shape.GCD(span.item.Bytes, s.itemAt(g).Bytes))
		}
	}
	c.unit, s.grew = unit, s.grew || c.unit != unit
}

func (s *storage) contents(c *pointsTo) place {
	return place{shape: s.held(c), targets: c.targets}.atUnits(ir.Int(0), c.unit)
}

func (s *storage) include(c *pointsTo, from place) {
	from = s.viewedAs(from, c.pointee)
	all := eitherOf(s.contents(c), from)
	s.grew = s.grew || len(all.targets) > len(c.targets)
	if own := s.activations[0]; len(all.targets) > ir.MostTargets && own.function != nil {
		panic(tooManyTargets(own.position(own.function.Declarator)))
	}
	if c.targets = all.targets; c.pointee.Kind != shape.Void {
		c.unit, s.grew = all.view.grain(), s.grew || all.view.grain() != c.unit
	} else if held := s.held(c); all.view != nil || slices.ContainsFunc(c.targets, func(g target) bool {
		return g.root != nil && s.shapes[g.root].Kind != shape.Void && !s.itemAt(g).Alike(held)
	}) {
		if s.countBytes(c, 0); from.view != nil && hasObject(from.targets) {
			s.countBytes(c, from.unit())
		}
	}
}

func (s *storage) itemAt(g target) *shape.Shape {
	item, _ := s.shapeAt(g)
	return item
}

// load returns the value in a place, as the translator's load does.
func (s *storage) load(p place) place {
	switch p.shape.Kind {
	case shape.Array:
		p.shape = p.shape.Inner
	case shape.Pointer:
		cells := s.cellsOf(p)
		if len(cells) == 0 {
			return nowhere
		}
		for _, c := range cells {
			s.read(c)
		}
		return s.viewedAs(s.contents(cells[0]), p.shape.Inner)
	}
	return p
}

// store assigns a pointer or a struct.
func (s *storage) store(to, v place) {
	if to.shape.Kind != shape.Pointer {
		s.copyPointers(to, v)
		return
	}
	v = s.viewedAs(v, to.shape.Inner)
	for _, c := range s.cellsOf(to) {
		s.include(c, v)
	}
	s.noteLoose(to)
}

// pointersIn returns the places of the pointers in a place.
func pointersIn(p place) (pointers []place) {
	for _, leaf := range p.shape.Leaves() {
		if leaf.Pointer != nil {
			pointer := p
			for _, name := range leaf.Fields {
				pointer = pointer.member(shape.Field{Name: name, Shape: leaf.Pointer})
			}
			pointer.shape = leaf.Pointer.Completed()
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}

func (s *storage) copyPointers(to, from place) {
	if !to.shape.Alike(from.shape) {
		return
	}
	if holdsOverlaidPointers(to.shape) {
		s.noteLoose(to.viewing(to.shape, position{{ir.Int(0), 1}}))
	}
	sources := pointersIn(from)
	for i, pointer := range pointersIn(to) {
		s.store(pointer, s.load(sources[i]))
		if a, b := s.cellsOf(pointer), s.cellsOf(sources[i]); len(a) > 0 && len(b) > 0 {
			s.countAlike(a[0], b[0])
		}
	}
}

func (s *storage) markMoved(p place) {
	if p.view != nil {
		for _, c := range s.cellsUnder(p) {
			c.isMoved = true
		}
		return
	}
	for _, pointer := range pointersIn(p) {
		for _, c := range s.cellsOf(pointer) {
			c.isMoved = true
		}
	}
}

// initialize follows the expressions of an initialiser into an object. The pointers that they leave out are null.
func (a *activation) initialize(whole place, leaves []*cc.Initializer) {
	for _, pointer := range pointersIn(whole) {
		a.initializePointer(whole, pointer, leaves)
	}
	a.initializeOverlaid(whole, leaves)
}

// initializePointer is initialize for one leaf.
func (a *activation) initializePointer(whole, pointer place, leaves []*cc.Initializer) {
	if len(leaves) == 0 {
		a.store(pointer, null())
		return
	}
	given := map[int64]bool{}
	for _, leaf := range leaves {
		if !holdsPointers(leaf.Type()) {
			continue
		}
		part, ok := partAt(whole, leaf.Offset(), shapeOf(leaf.Type(), noExtent))
		if ok && part.view == nil && strings.HasPrefix(pointer.targets[0].fields+".", strings.TrimPrefix(part.targets[0].fields+".", ".")) {
			given[leaf.Offset()] = true
			a.store(part, a.value(leaf.AssignmentExpression))
		}
	}
	if !slices.ContainsFunc(whole.shape.Leaves(), func(l shape.Leaf) bool {
		return l.Fields.String() == pointer.targets[0].fields && ir.IsInt(l.Count(), int64(len(given)))
	}) {
		a.store(pointer, null())
	}
}

// settleCells draws the conclusions that rest on all the code: an input that is not fixed is loaded like any pointer, and may be null.
func (s *storage) settleCells() {
	for _, in := range s.inputs {
		s.share(in.cells) // the caller may make the objects of a recursive type overlap
		if !in.isPool && s.hasMany(in.cells[0].at) {
			in.isPool, s.grew = true, true
		}
	}
	for i := 0; i < len(s.ordered); i++ {
		if c := s.ordered[i]; c.input != nil && (c.input.isPool || len(c.targets) > 1) || c.isMoved && s.isVisible(c.at.root) {
			s.include(c, null())
		}
	}
	s.settleLoose()
	s.settleLasting()
}

// hasMany reports whether the kernel may use more than the first element of a cell.
func (s *storage) hasMany(g target) bool {
	_, hasDims := s.shapeAt(g)
	return hasDims || s.indexed[g.root] || isPool(g)
}

// isPool reports whether a target holds several objects, one after another. A pointer into it also says which piece it belongs to.
func isPool(g target) bool {
	switch root := g.root.(type) {
	case *instance:
		return root.isPool
	case *input:
		return root.isPool
	}
	return false
}

// isVisible reports whether the function's caller sees the pointers in an object.
func (s *storage) isVisible(root cc.Node) bool {
	switch root := root.(type) {
	case *input:
		return true
	case *cc.Declarator:
		return root.IsParam() || isGlobal(root)
	case *instance:
		return root.in.caller == nil && root.in.function != nil && root.Node == cc.Node(root.in.function.CompoundStatement)
	}
	return false
}

// isInVariables reports whether a cell can be kept as an offset and a tag, which only the function that has them can reach.
func (s *storage) isInVariables(c *pointsTo) bool {
	syntax := syntaxOf(c.at.root)
	d, _ := syntax.(*cc.Declarator)
	_, hasDims := s.shapeAt(c.at)
	isStatic := d != nil && d.IsStatic() || s.homes[c.at.root] != nil
	return !hasDims && !isStatic && !s.indexed[c.at.root] && !isAllocation(c.at) && !s.isVisible(c.at.root) && (!s.hasOutlines || !s.inMemory[syntax])
}
