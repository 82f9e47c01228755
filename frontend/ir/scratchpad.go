// This file holds the statements with which a host program manages a scratchpad. All their expressions are i64.

package ir

import "cgramap/opgraph"

// Place says where the device's copy of an array lies from now on: the elements of Range, from the byte Address of the scratchpad on.
// If Address is negative, and so one of [Far], they are the host's own in main memory. Only then may the Range leave the object.
// The array may still load other elements, which gives it junk.
type Place struct {
	At
	Array *Array // the device's copy
	Range
	Address Expr
}

// Far is the Address of an array that stays in main memory, and says why it does.
type Far int

// The reasons.
const (
	FarForRoom  Far = -1 - iota // it does not fit
	FarForDoubt                 // it is not known which elements may be moved
	FarForCall                  // the host needs a pointer to it
	FarForTiles                 // loops get its elements through buffers, where they can
)

// Move queues a copy between a host's array and the scratchpad: Rows runs of Length elements from the element First on. They start
// Stride elements apart in the flattened array, and Pitch bytes apart from the byte Address on. Unless Rows and Length are positive it does nothing.
type Move struct {
	At
	Array                       *Array
	First, Length, Rows, Stride Expr
	Address, Pitch              Expr
	Out                         bool // to the host's array
}

// Await waits for all the copies that are queued. With ByArray the host goes on, and the array waits for them before it next starts.
// The host may touch the scratchpad only while no copy is pending.
type Await struct {
	At
	ByArray bool
}

func (m *Move) places() []*Expr {
	return []*Expr{&m.First, &m.Length, &m.Rows, &m.Stride, &m.Address, &m.Pitch}
}

// Whole returns the range of all of an array's elements, or the zero Range if it is open.
func (a *Array) Whole() Range {
	if a.IsOpen() {
		return Range{}
	}
	return Range{Number(opgraph.I64, 0), Convert(a.Stride(-1), opgraph.I64)}
}

func (p *parser) place() *Place {
	s := &Place{Array: p.deviceCopy(p.arrayNamed()), Range: p.bounds()}
	p.expect("at")
	s.Address, s.At = p.expr(), p.at()
	return s
}

func (p *parser) move(out bool) *Move {
	s := &Move{Array: p.arrayNamed(), Out: out}
	for i, place := range s.places() {
		p.expect(moveWords[i])
		*place = p.expr()
	}
	s.At = p.at()
	return s
}

var moveWords = [...]string{"first", "length", "rows", "stride", "at", "pitch"}

func (w *printer) move(s *Move) string {
	text := "movein "
	if s.Out {
		text = "moveout "
	}
	text += s.Array.Name
	for i, place := range s.places() {
		text += " " + moveWords[i] + " " + w.expr(*place)
	}
	return text
}
