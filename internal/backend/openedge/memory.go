// This file shows a launch's arrays to the chip as bytes on its bus, where C would have put them, without copying them.
// Everything that real memory would forgive in silence is an error: a word beyond an object, or a changed byte beside an element.

package openedge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	isa "cgramap/arch/openedge"
	"cgramap/opgraph"
)

// objectSpacing is the least gap between objects, and their alignment but for the bytes by which narrow ones are shifted.
// It also keeps every address out of an immediate's reach.
const objectSpacing = 1 << 16

// object is a C variable, or one of the host's buffers.
type object struct {
	name       string
	start, end uint32 // of its bytes
	leaves     []*leaf
	buffer     *buffer // in place of leaves
}

// leaf is an array of the kernel: all of an object, or one field of its structs.
type leaf struct {
	isa.Array
	bytes    int // of an element
	elements opgraph.Elements
	count    int // of those
}

// buffer is words that only the host and the chip know of.
type buffer struct {
	words     []uint32
	isWritten []bool // since the launch began; nil if the chip may only read
	start     uint32
}

// addressSpace is the memory of one routine's launches.
type addressSpace struct {
	objects []*object // by rising address, once they are placed
	leaves  []*leaf   // as Kernel.Arrays
	owners  []*object // as Kernel.Arrays
	isLaid  bool
}

func newAddressSpace(arrays []isa.Array) *addressSpace {
	s := &addressSpace{}
	for _, a := range arrays {
		i := slices.IndexFunc(s.objects, func(o *object) bool { return o.name == a.Object })
		if i < 0 {
			i, s.objects = len(s.objects), append(s.objects, &object{name: a.Object})
		}
		l := &leaf{Array: a, bytes: a.Type.Bits() / 8}
		s.objects[i].leaves, s.leaves, s.owners = append(s.objects[i].leaves, l), append(s.leaves, l), append(s.owners, s.objects[i])
	}
	return s
}

// addBuffer returns nil for one without words.
func (s *addressSpace) addBuffer(name string, words int, isWritable bool) *buffer {
	if words == 0 {
		return nil
	}
	b := &buffer{words: make([]uint32, words)}
	if isWritable {
		b.isWritten = make([]bool, words)
	}
	s.objects = append(s.objects, &object{name: name, buffer: b})
	return b
}

// attach makes the arrays those of a launch, and gives every object its address.
func (s *addressSpace) attach(memory *opgraph.Memory) error {
	for _, l := range s.leaves {
		array, isThere := cmp.Or(memory, &opgraph.Memory{}).Find(l.Name)
		if !isThere || array.Type != l.Type {
			return fmt.Errorf("the launch has no array %q of type %s", l.Name, l.Type)
		}
		s.isLaid, l.elements, l.count = s.isLaid && l.count == array.Len, memory.Elements(array), array.Len
	}
	for i, free := 0, int64(0); !s.isLaid && i < len(s.objects); i++ {
		o := s.objects[i]
		start := (free/objectSpacing+2)*objectSpacing + o.misalignment(i)
		if free = start + o.size(); free > math.MaxUint32-objectSpacing {
			return fmt.Errorf("%s does not fit in the chip's 32-bit addresses", o.name)
		}
		if o.start, o.end = uint32(start), uint32(free); o.buffer != nil {
			o.buffer.start = o.start
		}
	}
	s.isLaid = true
	return nil
}

// misalignment is the most awkward that C allows: a program must not count on a word's boundary where no element needs one.
func (o *object) misalignment(number int) int64 {
	alignment := 0
	for _, l := range o.leaves {
		alignment = max(alignment, l.bytes)
	}
	switch alignment {
	case 1:
		return int64(1 + number%(isa.WordBytes-1))
	case 2:
		return 2
	}
	return 0
}

func (o *object) size() (bytes int64) {
	if o.buffer != nil {
		return int64(len(o.buffer.words)) * isa.WordBytes
	}
	for _, l := range o.leaves {
		if l.count > 0 {
			bytes = max(bytes, l.OffsetOf(l.count-1)+int64(l.bytes))
		}
	}
	return bytes
}

// addressOf returns that of the first element of one of Kernel.Arrays.
func (s *addressSpace) addressOf(array int) uint32 {
	return s.owners[array].start + uint32(s.leaves[array].Offset)
}

// piece is the bytes of a word that lie in one element, or one byte that lies in none.
type piece struct {
	*leaf           // or nil
	element, within int
	length          int
}

// pieceAt returns the one that starts at an address.
func (o *object) pieceAt(address uint32) piece {
	for _, l := range o.leaves {
		if element, within, isFound := l.Find(int(address)-int(o.start), l.bytes); isFound && element < l.count {
			return piece{l, element, within, min(l.bytes-within, isa.WordBytes-int(address%isa.WordBytes))}
		}
	}
	return piece{length: 1}
}

func (p piece) mask() opgraph.Word { return 1<<(8*p.length) - 1 }

// read gives junk that depends on the address for a byte of no element. That is never 0, which a missing mask would get away with.
func (p piece) read(address uint32) opgraph.Word {
	if p.leaf == nil {
		const goldenRatio = 0x9E3779B1
		return opgraph.Word(address*goldenRatio>>24 | 1)
	}
	return p.elements.At(p.element) >> (8 * p.within) & p.mask()
}

// objectAt returns the object that has a byte of a word.
func (s *addressSpace) objectAt(address uint32) (*object, error) {
	var nearest *object
	for _, o := range s.objects {
		if address < o.end && address+isa.WordBytes > o.start && o.start < o.end {
			return o, nil
		}
		if o.start-objectSpacing/2 <= address && address < o.end+objectSpacing/2 {
			nearest = o
		}
	}
	if nearest == nil {
		return nil, fmt.Errorf("no object lies at the address %#x", address)
	}
	return nil, fmt.Errorf("the word at byte %d of %s lies outside its %d bytes", int64(address)-int64(nearest.start), nearest.name, nearest.end-nearest.start)
}

func (s *addressSpace) Load(address uint32) (word uint32, _ error) {
	o, err := s.objectAt(address)
	if err != nil {
		return 0, err
	}
	if o.buffer != nil {
		return o.buffer.words[(address-o.start)/isa.WordBytes], nil
	}
	for at := uint32(0); at < isa.WordBytes; {
		p := o.pieceAt(address + at)
		word, at = word|uint32(p.read(address+at))<<(8*at), at+uint32(p.length)
	}
	return word, nil
}

func (s *addressSpace) Store(address, word uint32) error {
	o, err := s.objectAt(address)
	if err != nil {
		return err
	}
	if b, i := o.buffer, (address-o.start)/isa.WordBytes; b != nil {
		if b.isWritten == nil {
			return fmt.Errorf("it overwrites %s", o.name)
		}
		b.words[i], b.isWritten[i] = word, true
		return nil
	}
	for at := uint32(0); at < isa.WordBytes; {
		p := o.pieceAt(address + at)
		changed := (opgraph.Word(word>>(8*at)) ^ p.read(address+at)) & p.mask()
		if changed != 0 && p.leaf == nil {
			return fmt.Errorf("it changes byte %d of %s, which is in no element that the kernel names", int64(address+at)-int64(o.start), o.name)
		}
		if changed != 0 {
			p.elements.Set(p.element, p.Type.Wrap(p.elements.At(p.element)^changed<<(8*p.within)))
		}
		at += uint32(p.length)
	}
	return nil
}

// nameOf returns the first element in a word, such as x[3], or the place in a buffer.
func (s *addressSpace) nameOf(address uint32) string {
	o, err := s.objectAt(address)
	if err != nil {
		return ""
	}
	if o.buffer != nil {
		return fmt.Sprintf("word %d of %s", (address-o.start)/isa.WordBytes, o.name)
	}
	for at := range uint32(isa.WordBytes) {
		if p := o.pieceAt(address + at); p.leaf != nil {
			return fmt.Sprintf("%s[%d]", p.Name, p.element)
		}
	}
	return "padding of " + o.name
}

func (b *buffer) holds(address uint32) bool {
	return b != nil && address-b.start < uint32(len(b.words))*isa.WordBytes
}
