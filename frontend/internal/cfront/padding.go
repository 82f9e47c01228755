// This file keeps the padding that holds nothing from changing a result. It reads as zero, so a run ends if it puts anything else there,
// in an object whose padding the function also reads.

package cfront

import (
	"cmp"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// lostPadding is what a function does with the padding of one object.
type lostPadding struct {
	isRead bool
	tests  map[*ir.Guard]ir.Stmt // each guard stays empty unless the padding is read
}

func (m *memory) losesPadding(p place) bool {
	return slices.ContainsFunc(p.targets, func(g target) bool { return m.storage.losesPadding[g.root] })
}

// paddingUnder returns the objects in whose padding a view may lie, and the bits of its value that then lie in no piece.
func (m *memory) paddingUnder(p place, pieces []piece) (objects []*lostPadding, uncovered ir.Expr) {
	if !m.losesPadding(p) {
		return nil, nil
	}
	uncovered = lowBits(opgraph.U64, cmp.Or(p.shape.Bits, int64(p.shape.Elem.Scalar.Bits())))
	for _, piece := range pieces {
		bits := ir.Apply(opgraph.Shl, lowBits(opgraph.U64, piece.bits), ir.Int(int(piece.inValue)))
		if piece.when != nil {
			bits = ir.Select(piece.when, bits, ir.Number(opgraph.U64, 0))
		}
		uncovered = ir.Apply(opgraph.Xor, uncovered, bits)
	}
	for _, g := range p.targets {
		if m.storage.losesPadding[g.root] && !ir.IsInt(uncovered, 0) {
			if m.padding[g.root] == nil {
				m.padding[g.root] = &lostPadding{tests: map[*ir.Guard]ir.Stmt{}}
			}
			objects = append(objects, m.padding[g.root])
		}
	}
	return objects, uncovered
}

func (m *memory) noteReadPadding(p place, pieces []piece) {
	objects, _ := m.paddingUnder(p, pieces)
	for _, o := range objects {
		o.isRead = true
	}
}

func (m *memory) noteWrittenPadding(p place, pieces []piece, value ir.Expr) {
	objects, uncovered := m.paddingUnder(p, pieces)
	if len(objects) == 0 {
		return
	}
	guard := &ir.Guard{At: m.at()}
	test := m.trapIf(ir.Truth(ir.Apply(opgraph.And, ir.Convert(rawBits(value), opgraph.U64), uncovered)),
		"this stores in a struct's padding, which is also read, but holds only zeros here; give the padding a name, or pack the struct")
	m.emit(guard)
	for _, o := range objects {
		o.tests[guard] = test
	}
}

// checkPadding fills in the tests, once the whole function is translated.
func (m *memory) checkPadding() {
	for _, o := range m.padding {
		for guard, test := range o.tests {
			if o.isRead {
				guard.Body = ir.Block{test}
			}
		}
	}
}
