// This file loads and stores pointers. One in memory is a word, as ir.Address lays it out. One in a local variable, or in a field of one,
// is two variables instead: its offset and its tag, which is the high half of that word.

package cfront

import (
	"fmt"
	"maps"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// cell is a leaf of an object that holds pointers.
type cell struct {
	*pointsTo
	isSplit     bool
	offset, tag *ir.Var // if it is split; a parameter that stays as it is needs no offset, and most pointers no tag
}

// halves is a pointer's value.
type halves struct{ tag, offset ir.Expr }

func needsTag(targets []target) bool { return len(targets) > 1 || slices.ContainsFunc(targets, isPool) }

// split gives a cell its variables, and returns them.
func (c *cell) split(name string) []*ir.Var {
	c.isSplit, c.offset = true, ir.NewVar(name+"_offset", opgraph.I32)
	if !needsTag(c.targets) {
		return []*ir.Var{c.offset}
	}
	c.tag = ir.NewVar(name+"_target", opgraph.I32)
	return []*ir.Var{c.offset, c.tag}
}

// tagOf numbers the targets of a function. The null target is 0.
func (m *memory) tagOf(g target) ir.Expr {
	if g.root != nil && !slices.Contains(m.tags, g) {
		if m.tags = append(m.tags, g); len(m.tags) > ir.MostTargets {
			panic(tooManyTargets(m.pos))
		}
	}
	return ir.Int(slices.Index(m.tags, g) + 1)
}

func tooManyTargets(pos diag.Pos) *diag.Error {
	return diag.Errorf(pos, "the pointers of this function lead to more than the limit of %d objects", ir.MostTargets).WithHint("put the objects in one array")
}

// tagIn returns the tag of a pointer to a place.
func (m *memory) tagIn(p place) ir.Expr {
	switch {
	case len(p.targets) == 0:
		return ir.Int(0)
	case p.tag != nil && !slices.ContainsFunc(p.targets, func(g target) bool { return g.fields != "" }):
		return p.tag
	case p.tag == nil && p.chooser != nil && slices.Equal(p.targets, p.chosenFrom):
		return p.chooser
	}
	return p.withPiece(p.choose(m.tagOf)) // a member has another number than the object through which it was reached
}

// withPiece returns the tag of a target's number, in the piece that the place lies in.
func (p place) withPiece(number ir.Expr) ir.Expr {
	if p.tag == nil {
		return number
	}
	return ir.Apply(opgraph.Or, number, ir.Apply(opgraph.And, p.tag, ir.Int(^ir.MostTargets)))
}

// tagged returns a place among some targets, which a tag chooses from.
func (m *memory) tagged(p place, tag ir.Expr) place {
	p.chosen, p.tag, p.chooser = nil, nil, nil
	number := tag
	if slices.ContainsFunc(p.targets, isPool) {
		p.tag, number = tag, ir.Apply(opgraph.And, tag, ir.Int(ir.MostTargets))
	} else if _, isVariable := tag.(*ir.Var); isVariable && len(p.targets) > 1 {
		p.chooser, p.chosenFrom = tag, slices.Clone(p.targets)
	}
	for _, g := range p.targets {
		if g.root == nil && len(p.targets) > 1 {
			p.chosen = append(p.chosen, ir.Apply(opgraph.Eq, tag, ir.Int(0)))
		} else if len(p.targets) > 1 {
			p.chosen = append(p.chosen, ir.Apply(opgraph.Eq, number, m.tagOf(g)))
		}
	}
	return p
}

// pack returns the word of a pointer. It remembers the halves, so that a word which goes straight to a split cell is never made.
func (m *memory) pack(h halves) ir.Expr {
	widened := func(e ir.Expr) ir.Expr { return ir.Convert(ir.Convert(e, opgraph.U32), opgraph.U64) }
	word := ir.Apply(opgraph.Or, ir.Apply(opgraph.Shl, widened(h.tag), ir.Int(32)), widened(h.offset))
	m.packed[word] = h
	return word
}

func (m *memory) unpack(word ir.Expr) halves {
	if h, ok := m.packed[word]; ok {
		return h
	}
	if choice, ok := word.(*ir.Op); ok && choice.Code == opgraph.Select {
		x, y := m.unpack(choice.Args[1]), m.unpack(choice.Args[2])
		return halves{ir.Select(choice.Args[0], x.tag, y.tag), ir.Select(choice.Args[0], x.offset, y.offset)}
	}
	return halves{ir.Convert(ir.Apply(opgraph.Lshr, word, ir.Int(32)), opgraph.I32), ir.Convert(word, opgraph.I32)}
}

// asWord returns the place of a pointer as that of a number.
func (p place) asWord() place {
	p.shape = &shape.Shape{Kind: shape.Scalar, Elem: ir.PointerElem, Bytes: 8}
	return p
}

// known returns the value of a cell that is split or fixed.
func (m *memory) known(c *cell, wantsTag bool) halves {
	h := halves{ir.Int(0), ir.Int(0)}
	if c.offset != nil {
		h.offset = c.offset
	}
	if c.tag != nil {
		h.tag = c.tag
	} else if wantsTag && len(c.targets) > 0 {
		h.tag = m.tagOf(c.targets[0])
	}
	return h
}

// cellOf returns the cell of a place that is a pointer, or that of its first target. It is nil if no code uses it.
func (m *memory) cellOf(p place) *cell {
	if p.view != nil && m.storage.loose != nil {
		return &cell{pointsTo: m.storage.loose}
	}
	for _, g := range p.targets {
		if g.root != nil {
			return m.object(g.root).cells[g.fields]
		}
	}
	return nil
}

// heldIn returns the shape that the offsets in a place count.
func (m *memory) heldIn(p place, c *cell) *shape.Shape {
	if held := m.storage.held(c.pointsTo); p.shape.Inner.Kind == shape.Void || !held.Alike(p.shape.Inner) {
		return held
	}
	return p.shape.Inner // with the lengths of its rows
}

// pointee returns the place that a pointer points to now.
func (m *memory) pointee(at cc.Node, p place) place {
	c := m.cellOf(p)
	if c == nil {
		m.accessNothing(p)
		return place{shape: p.shape.Inner}.at(ir.Int(0))
	}
	result := place{shape: m.heldIn(p, c), targets: slices.DeleteFunc(slices.Clone(c.targets), m.isAllocatedLater)}
	if len(result.targets) == 0 && !m.storage.usesMemory {
		m.noteUnbound()
	}
	m.refuseGivenBytes(at, p)
	h := m.known(c, false)
	if len(p.targets) > 1 || !c.isKnown() {
		word := m.read(p.asWord())
		if _, isKnown := m.packed[word]; !isKnown && slices.ContainsFunc(slices.Concat(p.subscripts, p.chosen), ir.ReadsMemory) {
			word = m.freeze(word) // each target repeats it, so a chain of pointers would grow exponentially
		}
		h = m.unpack(word)
	}
	result = m.tagged(result, h.tag).atUnits(h.offset, c.unit)
	if result.shape == p.shape.Inner {
		return result
	}
	return m.retype(at, result, p.shape.Inner)
}

// valueFor returns a pointer in the form in which a place holds it.
func (m *memory) valueFor(at cc.Node, p, to place) halves {
	c := m.cellOf(p)
	if c == nil {
		return halves{ir.Int(0), ir.Int(0)}
	}
	if held := m.heldIn(p, c); to.shape != held && (c.unit == 0 || to.shape.Kind == shape.Void) && (held != p.shape.Inner || to.shape.Kind == shape.Void) {
		to = m.retype(at, to, held)
	}
	if c.isSplit && c.offset == nil || len(union(c.targets, to.targets)) > len(c.targets) {
		refuseWithHint(at, "a pointer that is made in this way", "give it one type throughout, or use an index")
	}
	if c.isSplit && c.tag == nil && len(p.targets) == 1 {
		return halves{ir.Int(0), m.offsetIn(at, to, c.unit)}
	}
	h := halves{m.tagIn(to), m.offsetIn(at, to, c.unit)}
	if m.storage.loose != nil && slices.Contains(c.targets, target{}) && slices.ContainsFunc(to.targets, m.storage.mayBeAbsent) { // its bytes may be read
		h.tag = ir.Select(m.truth(to), h.tag, ir.Int(0))
	}
	return h
}

// setPointer makes a pointer point to a place.
func (m *memory) setPointer(at cc.Node, p, to place) {
	m.write(p.asWord(), m.pack(m.valueFor(at, p, to)))
}

// isKnown reports whether reading a cell, which may be nil, takes no load.
func (c *cell) isKnown() bool { return c == nil || c.isSplit || c.isFixed() }

// wordIn returns the word in a cell that is known.
func (m *memory) wordIn(c *cell) ir.Expr {
	if c == nil {
		return ir.Number(opgraph.U64, 0)
	}
	return m.pack(m.known(c, true))
}

// asWords returns the place of an object whose pointers are read and written as the words that they are.
func (m *memory) asWords(o *object) place {
	plain := *o
	plain.cells = maps.Clone(o.cells)
	maps.DeleteFunc(plain.cells, func(_ string, c *cell) bool { return c != nil })
	return m.anonymous(&plain)
}

// writeSplit stores a word in a cell that is split.
func (m *memory) writeSplit(c *cell, word ir.Expr) {
	h := m.unpack(word)
	if c.tag == nil {
		m.assign(c.offset, h.offset)
		return
	}
	tag := m.freeze(h.tag)
	m.assign(c.offset, h.offset)
	m.assign(c.tag, tag)
}

// mayBeAbsent reports whether a target stands for a pointer of the kernel's caller that may be null.
func (s *storage) mayBeAbsent(g target) bool {
	switch root := g.root.(type) {
	case *input:
		return g.fields == "" && root.cells[0].isFixed()
	case *cc.Declarator:
		return g.fields == "" && s.isKernel && isPointerVariable(root)
	}
	return false
}

// isPresent is false if a pointer to a target is null because the kernel's caller gave null.
func (m *memory) isPresent(g target) ir.Expr {
	if !m.storage.mayBeAbsent(g) {
		return ir.Int(1)
	}
	if d, isParameter := g.root.(*cc.Declarator); isParameter {
		if m.flags[d] == nil {
			m.flags[d] = &ir.Var{Name: m.storage.unusedName(d.Name() + "_given"), Elem: ir.Elem{Scalar: opgraph.U8, Bool: true}}
		}
		return ir.Truth(ir.Convert(m.flags[d], opgraph.I32))
	}
	at := g.root.(*input).cells[0].at
	o := m.object(at.root)
	if v := o.vars[at.fields]; v != nil {
		return ir.Truth(m.unpack(v).tag)
	}
	return ir.Truth(m.unpack(&ir.Load{Access: place{}.access(o.arrays[at.fields])}).tag)
}

// truth returns 1 unless a pointer to a place is null.
func (m *memory) truth(p place) ir.Expr {
	if !slices.ContainsFunc(p.targets, m.storage.mayBeAbsent) {
		return p.isNotNull()
	}
	return p.choose(func(g target) ir.Expr {
		if g.root == nil {
			return ir.Int(0)
		}
		return m.isPresent(g)
	})
}

// forCaller returns a word as the kernel's caller must find it: 0 where it stands for a null pointer of the caller's own.
func (m *memory) forCaller(c *cell, word ir.Expr) ir.Expr {
	result := word
	for _, g := range c.targets {
		if m.storage.isVisible(c.at.root) && m.storage.mayBeAbsent(g) {
			isAbsent := ir.Select(ir.Apply(opgraph.Eq, m.unpack(word).tag, m.tagOf(g)), ir.Not(m.isPresent(g)), ir.Int(0))
			result = ir.Select(isAbsent, ir.Number(opgraph.U64, 0), result)
		}
	}
	return result
}

// origin returns the address of a leaf of a target. A pointer that is not in memory gets one that no array has.
func (m *memory) origin(g target, leaf shape.Leaf) ir.Expr {
	if a := m.object(g.root).arrays[g.with(leaf.Fields...).fields]; a != nil {
		return &ir.Origin{Array: a}
	}
	return ir.Apply(opgraph.Mul, m.tagOf(g), ir.Int(-capacity))
}

// checkNull tests that an access does not go through a null pointer.
func (m *memory) checkNull(p place) {
	if null := slices.Index(p.targets, target{}); null >= 0 && len(p.targets) > 1 {
		m.check(p.chosen[null], "this follows a null pointer")
	}
}

// pool is the state of an object that holds many, one after another.
type pool struct {
	bounds *ir.Array // the start and the end of each piece, in items
	// An allocation's pool also has these.
	room              int
	top, pieces, last *ir.Array // the items and pieces in use, and where the newest piece starts
}

// checkPiece tests an access to a pool against the piece that the pointer belongs to.
func (m *memory) checkPiece(p place, i int) {
	o := m.object(p.targets[i].root)
	a := o.arrays[p.targets[i].fields]
	if a == nil || p.tag == nil {
		return
	}
	start := ir.Apply(opgraph.Mul, ir.Apply(opgraph.Lshr, ir.Convert(p.tag, opgraph.U32), ir.Int(ir.TargetBits)), ir.Number(opgraph.U32, 2))
	bound := func(index ir.Expr) ir.Expr { // wide, since an open piece's end may be the largest int
		loaded := &ir.Load{Access: ir.Access{Array: o.pool.bounds, Index: []ir.Expr{ir.Convert(index, opgraph.I32)}}}
		return ir.Apply(opgraph.Mul, ir.Convert(loaded, opgraph.I64), ir.Convert(a.Stride(0), opgraph.I64))
	}
	flat := ir.Convert(p.access(a).Flat(), opgraph.I64)
	isOutside := ir.Apply(opgraph.Or, ir.Apply(opgraph.Slt, flat, bound(start)), ir.Apply(opgraph.Sle, bound(ir.Apply(opgraph.Add, start, ir.Number(opgraph.U32, 1))), flat))
	if len(p.targets) > 1 {
		isOutside = ir.Select(p.chosen[i], isOutside, ir.Int(0))
	}
	m.check(isOutside, fmt.Sprintf("out of bounds: this lies outside the object in %s that its pointer belongs to", a.Name))
}
