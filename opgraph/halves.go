// This file names the two words of a value that is twice as wide as a machine's, so that the machine can exchange it with the host.
// An output becomes two. A live-in gains a high word, and serves as its own low word.
// On a machine of 16 bits an array becomes two as well, and each half of a 64-bit value is halved again, as in x[63:32][15:0].

package opgraph

import (
	"fmt"
	"strings"
)

// ShortBits is the width of the narrowest word, and of an address on a machine that has it.
const ShortBits = 16

// halvings lists the words into which values are split, with the ends of their halves' names.
var halvings = [...]struct {
	bits      int
	low, high string
}{{ShortBits, LowName("", ShortBits), HighName("", ShortBits)}, {32, LowName("", 32), HighName("", 32)}}

// LowName returns the name of the low word, of so many bits, of a node or an array.
func LowName(name string, bits int) string { return fmt.Sprintf("%s[%d:0]", name, bits-1) }

// HighName returns the name of the high word of a node, an array, a live-in or a variable.
func HighName(name string, bits int) string { return fmt.Sprintf("%s[%d:%d]", name, 2*bits-1, bits) }

// LiveIn returns a live-in of the launch, or the high word of one.
func (l *Launch) LiveIn(name string) (w Word, ok bool) {
	if w, ok = l.LiveIns[name]; ok {
		return w, true
	}
	for _, h := range halvings {
		if whole, isHigh := strings.CutSuffix(name, h.high); isHigh {
			w, ok = l.LiveIn(whole)
			return Word(int64(w) >> h.bits), ok
		}
	}
	return 0, false
}

// JoinHalves replaces the outputs that are a low and a high word by their whole.
func (o *Outcome) JoinHalves() {
	for _, h := range halvings {
		for name, high := range o.Outputs {
			if whole, isHigh := strings.CutSuffix(name, h.high); isHigh {
				if low, ok := o.Outputs[whole+h.low]; ok {
					o.Outputs[whole] = high<<h.bits | LowBits(low, h.bits)
					delete(o.Outputs, name)
					delete(o.Outputs, whole+h.low)
				}
			}
		}
	}
}

// HalfOfArray returns the array of which a name means a half, or a half of one, and the first of those bits.
func HalfOfArray(name string) (whole string, first int, isHalf bool) {
	whole = name
	for _, h := range halvings {
		if rest, isHigh := strings.CutSuffix(whole, h.high); isHigh {
			whole, first = rest, first+h.bits
		} else {
			whole = strings.TrimSuffix(whole, h.low)
		}
	}
	return whole, first, whole != name
}

// WithHalves returns a memory that has m's arrays and, after them, those of the names that mean 16 bits of one.
// The halves are copies, which join writes back.
func (m *Memory) WithHalves(names []string) (_ *Memory, join func()) {
	type half struct {
		own, whole Elements
		first      int
	}
	var halves []half
	all := m.Share()
	for _, name := range names {
		of, first, isHalf := HalfOfArray(name)
		whole, isThere := m.Find(of)
		if _, isAdded := all.Find(name); isHalf && isThere && !isAdded {
			t := IntType(ShortBits, first%(2*ShortBits) != 0) // a high half has a sign, which shows where memory is wider
			h := half{all.Elements(all.Add(name, t, whole.Len)), m.Elements(whole), first}
			all.Arrays[len(all.Arrays)-1].First = whole.First
			for i, w := range h.whole.All() {
				h.own.Set(i, w>>first)
			}
			halves = append(halves, h)
		}
	}
	return all, func() {
		for _, h := range halves {
			for i, w := range h.own.All() {
				h.whole.Set(i, h.whole.At(i)&^(U16.Wrap(^Word(0))<<h.first)|U16.Wrap(w)<<h.first)
			}
		}
	}
}

// ShortAddress returns the address that the low 16 bits of another stand for, in an array of some length.
// They have no sign if they then lie in the array, and have one otherwise. So -1 still reaches the last word.
func ShortAddress(address Word, length int) Word {
	if unsigned := U16.Wrap(address); unsigned < Word(length) {
		return unsigned
	}
	return I16.Wrap(address)
}
