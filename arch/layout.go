// This file is the bit layout of a configuration, which follows from the machine alone.
// One walk over the fields serves both directions and the field map, so they cannot disagree.
// Fields fill 32-bit words from the lowest bit up; the header and each context start a new word.

package arch

import (
	"fmt"
	"math/bits"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// The widths that do not depend on the machine.
const (
	wordBits      = 32
	contextBits   = 11
	lengthBits    = 21
	typeBits      = 4
	stageBits     = 12
	initCountBits = 11
	addressBits   = 32
)

// Bitstream is an encoded configuration.
type Bitstream []uint32

// Encode returns c's bits. A word keeps as many low bits as the machine has;
// any other value that overflows its field is an error.
func (m *Machine) Encode(c *Config) (Bitstream, error) {
	if ii := len(c.Contexts); ii < 1 || ii > m.MaxII() {
		return nil, fmt.Errorf("the configuration has %d contexts, and the machine takes 1 to %d", ii, m.MaxII())
	}
	s := &bitWalk{writes: true}
	ii := len(c.Contexts)
	walkHeader(s, &ii, &c.Length)
	for i := range c.Contexts {
		m.walkContext(s, &c.Contexts[i])
	}
	return s.words, s.err
}

// Decode reads a bitstream, and refuses one that sets m to something it cannot do.
func (m *Machine) Decode(words Bitstream) (*Config, error) {
	s := &bitWalk{words: words}
	var ii, length int
	walkHeader(s, &ii, &length)
	if ii < 1 || ii > m.MaxII() {
		return nil, fmt.Errorf("the configuration has %d contexts, and the machine takes 1 to %d", ii, m.MaxII())
	}
	if need := s.position/wordBits + ii*m.ContextWords(); need != len(words) {
		return nil, fmt.Errorf("the configuration has %d words, and %d contexts of this machine take %d", len(words), ii, need)
	}
	c := m.NewConfig(ii)
	c.Length = length
	for i := range c.Contexts {
		m.walkContext(s, &c.Contexts[i])
	}
	if err := m.check(c); err != nil {
		return nil, err
	}
	return c, nil
}

// ContextWords returns the number of a bitstream's words that each context takes.
func (m *Machine) ContextWords() int {
	s := &bitWalk{}
	m.walkContext(s, &m.NewConfig(1).Contexts[0])
	return s.position / wordBits
}

// Role says what a field of the configuration sets.
type Role uint8

// The roles: the header's, a resource's, then a unit's.
const (
	RoleII Role = iota
	RoleCycles
	RoleWord
	RoleSelect
	RoleFunction
	RoleType
	RoleFrom
	RoleStage
	RoleInit
	RoleCount
	RoleValue
	RoleBase
	RoleLength
	RoleGenerated
	RoleStart
	RoleStride
)

var roleNames = diag.Names[Role]{
	"ii", "cycles", "word", "select", "function", "type", "from", "stage",
	"init", "count", "value", "base", "length", "generated", "start", "stride",
}

func (r Role) String() string { return roleNames.Of(r) }

// Place is where a field lies, in bits from the start of the header or of its context.
type Place struct {
	Role         Role
	Owner        ResourceID // for a unit's field, its Result; NoResource in the header
	Operand      int        // of RoleInit and RoleCount
	First, Width int
}

// Layout returns the fields of the header and of a context, from the lowest bit up.
func (m *Machine) Layout() (header, context []Place) {
	walkHeader(&bitWalk{places: &header, owner: NoResource}, new(int), new(int))
	m.walkContext(&bitWalk{places: &context}, &m.NewConfig(1).Contexts[0])
	return header, context
}

func walkHeader(s *bitWalk, ii, length *int) {
	walkField(s, RoleII, ii, contextBits)
	walkField(s, RoleCycles, length, lengthBits)
}

func (m *Machine) walkContext(s *bitWalk, c *Context) {
	for id := range m.Resources {
		s.owner = ResourceID(id)
		if r := &m.Resources[id]; r.Kind == Constant {
			s.field(RoleWord, &c.Constants[id], m.Bits)
		} else {
			walkField(s, RoleSelect, &c.Selects[id], bits.Len(uint(len(r.Inputs))))
		}
	}
	for id := range m.Units {
		m.walkOperation(s, &m.Units[id], &c.Operations[id])
	}
	var padding opgraph.Word
	s.word(&padding, -s.position&(wordBits-1))
}

func (m *Machine) walkOperation(s *bitWalk, u *Unit, op *Operation) {
	s.owner = u.Result
	walkField(s, RoleFunction, &op.Function, functionBits)
	walkField(s, RoleType, &op.Type, typeBits)
	walkField(s, RoleFrom, &op.From, typeBits)
	walkField(s, RoleStage, &op.Stage, stageBits)
	for i := range u.Operands {
		s.operand = i
		s.field(RoleInit, &op.Init[i].Word, m.Bits)
		walkField(s, RoleCount, &op.Init[i].Count, initCountBits)
	}
	s.operand = 0
	if u.Has(FunctionOf(opgraph.Input)) {
		s.field(RoleValue, &op.Value, m.Bits)
	}
	if u.AccessesMemory() {
		walkField(s, RoleBase, &op.Base, addressBits)
		walkField(s, RoleLength, &op.Len, addressBits)
	}
	if u.Generator {
		s.flag(RoleGenerated, &op.Generated)
		walkField(s, RoleStart, &op.Start, addressBits)
		walkField(s, RoleStride, &op.Stride, addressBits)
	}
}

// bitWalk writes fields to words, or reads them back. Past the end it reads zeros.
type bitWalk struct {
	words    Bitstream
	position int
	writes   bool
	err      error

	places  *[]Place // if not nil, it takes each field that has bits
	owner   ResourceID
	operand int
}

func (s *bitWalk) field(role Role, w *opgraph.Word, width int) {
	if s.places != nil && width > 0 {
		*s.places = append(*s.places, Place{Role: role, Owner: s.owner, Operand: s.operand, First: s.position, Width: width})
	}
	s.word(w, width)
}

func (s *bitWalk) word(w *opgraph.Word, width int) {
	var read opgraph.Word
	for done := 0; done < width; {
		index, shift := s.position/wordBits, s.position%wordBits
		take := min(width-done, wordBits-shift)
		mask := opgraph.Word(1)<<take - 1
		if s.writes && index == len(s.words) {
			s.words = append(s.words, 0)
		}
		if s.writes {
			s.words[index] |= uint32(*w >> done & mask << shift)
		} else if index < len(s.words) {
			read |= opgraph.Word(s.words[index]) >> shift & mask << done
		}
		done += take
		s.position += take
	}
	if !s.writes {
		*w = read
	}
}

func (s *bitWalk) flag(role Role, b *bool) {
	var w opgraph.Word
	if *b {
		w = 1
	}
	s.field(role, &w, 1)
	*b = w != 0
}

func walkField[T ~uint8 | ~uint16 | ~uint32 | ~int](s *bitWalk, role Role, field *T, width int) {
	w := opgraph.Word(*field)
	if w>>width != 0 && s.err == nil {
		s.err = fmt.Errorf("the value %d does not fit its field of %d bits in the configuration", *field, width)
	}
	s.field(role, &w, width)
	*field = T(w)
}
