// This file is the compact encoding of a short-form machine. A context has the same settings as under the full encoding,
// but a tile stores only one whole word, and a decoder gives the unit its settings from that word and a few short fields.
//
// An operation has two immediates. One is the tile's constant. The other is its own: an input's value, a generator's stride,
// a conversion's source type, or else an initial word. [Sharing] says where each lies. An operand has an initial value for one iteration,
// and a generator's start is short, and lies in the fields of the first operand, which such an access does not read.

package arch

import (
	"fmt"
	"math/bits"
	"slices"

	"cgramap/opgraph"
)

// Sharing says where a compact context holds an operation's constant and its own immediate. What is less than a word has a sign.
type Sharing uint8

// The ways to share. The last two take the fields of the third operand, which then selects nothing.
const (
	ConstantOnly  Sharing = iota // the constant is the word, and the own immediate is 0
	Halves                       // the constant is the word's low half, and the own immediate its high half
	ShortConstant                // the own immediate is the word
	ShortOwn                     // the constant is the word
	numSharings
)

// takesThird reports whether a short immediate lies in the fields of the third operand.
func (s Sharing) takesThird() bool { return s >= ShortConstant }

// Origin is what a compact context stores of an operand's initial value.
type Origin uint16

// The origins. Those from FirstRegister on are the inputs that [Machine.InitialRegisters] lists.
const (
	NoInitial Origin = iota
	FromZero
	FromOwn
	FromConstant
	FirstRegister
)

// IsCompact reports whether the machine's contexts have the compact encoding.
func (m *Machine) IsCompact() bool { return m.isCompact }

// ConstantOf returns the constant of a unit's tile in a short-form machine. Only that unit reads it.
func (m *Machine) ConstantOf(u *Unit) ResourceID { return m.Resources[u.Operands[0]].Inputs[0] }

// InitialRegisters returns the registers from which a compact unit's operands can take initial values.
func (m *Machine) InitialRegisters(u *Unit) []ResourceID {
	return slices.DeleteFunc(slices.Clone(m.Resources[u.Operands[0]].Inputs), func(id ResourceID) bool {
		return m.Control != ArrayControl || !m.Resources[id].Holds
	})
}

// FunctionCodes returns Idle and a unit's functions. A compact context stores an index into this list.
func (m *Machine) FunctionCodes(u *Unit) []Function {
	return append([]Function{Idle}, slices.DeleteFunc(m.Functions(), func(f Function) bool { return !u.Has(f) })...)
}

// TypeCodes returns the types that fit a unit. A compact context stores an index into this list.
func (u *Unit) TypeCodes() []opgraph.Type {
	return slices.DeleteFunc(opgraph.Types(), func(t opgraph.Type) bool { return t.Bits() > u.Bits })
}

// ShortBits returns the width of a short immediate, which the select and the origin of any operand can hold together.
func (m *Machine) ShortBits() int { return m.layout().shortBits }

func (m *Machine) fits(value opgraph.Immediate, width int) bool {
	return value.LiveIn == "" && opgraph.LowBits(withSign(value.Word, width)^value.Word, m.Bits) == 0
}

func withSign(w opgraph.Word, width int) opgraph.Word {
	return opgraph.Word(int64(w) << (64 - width) >> (64 - width))
}

// HoldsStart reports whether a compact context can hold a generator's start.
func (m *Machine) HoldsStart(start opgraph.Immediate) bool {
	start.Word = opgraph.I32.Wrap(start.Word)
	return m.fits(start, m.ShortBits())
}

// Share returns the way in which a compact context holds two immediates, if there is one.
// The host writes whole words, so a live-in takes the word.
func (m *Machine) Share(constant, own opgraph.Immediate, readsThird bool) (_ Sharing, fits bool) {
	for s := range numSharings {
		if m.holds(s, constant, own) && (!readsThird || !s.takesThird()) {
			return s, true
		}
	}
	return 0, false
}

func (m *Machine) holds(s Sharing, constant, own opgraph.Immediate) bool {
	switch s {
	case ConstantOnly:
		return own == opgraph.Immediate{}
	case Halves:
		return m.fits(constant, m.Bits/2) && m.fits(own, m.Bits/2)
	case ShortConstant:
		return m.fits(constant, m.ShortBits())
	}
	return m.fits(own, m.ShortBits())
}

// compactStageBits allows for a chain through every unit, with a cycle on a link after each, and for a few of the longest operation.
func (m *Machine) compactStageBits() int {
	const least, perUnit, longOperations = 32, 2, 4
	stages := max(least, perUnit*len(m.Units))
	for i := range m.Units {
		for _, timing := range m.Units[i].timings {
			stages = max(stages, longOperations*(int(timing.Delay)+1))
		}
	}
	return min(bits.Len(uint(stages-1)), stageBits)
}

// unitCodes is what encoding needs to know of a unit, found once.
type unitCodes struct {
	functions []Function
	types     []opgraph.Type
	registers []ResourceID
}

// layOutCompactly leaves no bit between tiles. The origins, which straight blocks never set, lie apart, so that their words stay 0.
func (m *Machine) layOutCompactly(l *layout) {
	const mostShortBits = 8
	l.shortBits = mostShortBits
	for id := range UnitID(len(m.Units)) {
		u := &m.Units[id]
		codes := unitCodes{m.FunctionCodes(u), u.TypeCodes(), m.InitialRegisters(u)}
		l.units = append(l.units, codes)
		l.add(m.placeIn(id, RoleFunction, 0), max(bits.Len(uint(len(codes.functions)-1)), 1))
		l.add(m.placeIn(id, RoleType, 0), bits.Len(uint(len(codes.types)-1)))
		l.add(m.placeIn(id, RoleStage, 0), m.stageBits)
		l.add(m.placeIn(id, RoleSharing, 0), bits.Len(uint(numSharings-1)))
		m.layOutArray(l, id)
		if u.Generator {
			l.add(m.placeIn(id, RoleGenerated, 0), 1)
		}
		for r := m.ConstantOf(u); int(r) < len(m.Resources) && m.Resources[r].Tile == u.Tile; r++ {
			l.add(Place{Role: RoleSelect, Owner: r}, m.selectBits(r))
		}
	}
	for id := range UnitID(len(m.Units)) {
		width := bits.Len(uint(int(FirstRegister) + len(l.units[id].registers) - 1))
		for i, mux := range m.Units[id].Operands {
			l.add(m.placeIn(id, RoleOrigin, i), width)
			l.shortBits = min(l.shortBits, m.selectBits(mux)+width)
		}
	}
	for id := range UnitID(len(m.Units)) {
		u := &m.Units[id]
		l.addWide(Place{Role: RoleWord, Owner: m.ConstantOf(u)}, m.Bits)
		word := l.places[len(l.places)-1]
		l.wide[Place{Role: RoleValue, Owner: u.Result}], l.wide[Place{Role: RoleStride, Owner: u.Result}] = word, word
		for i := range u.Operands {
			l.wide[Place{Role: RoleInit, Owner: u.Result, Operand: i}] = word
		}
		m.layOutBounds(l, id)
	}
}

// compacted returns a context whose fields hold what the machine stores of c.
func (m *Machine) compacted(c *Context) (*Context, error) {
	if !m.isCompact {
		return c, nil
	}
	stored := &Context{c.Sequencing, slices.Clone(c.Selects), slices.Clone(c.Constants), slices.Clone(c.Operations)}
	for id := range UnitID(len(m.Units)) {
		if !m.compactUnit(stored, id) {
			return nil, fmt.Errorf("the settings of %s do not fit the compact encoding", m.Units[id].Name)
		}
	}
	return stored, nil
}

// compactUnit reports whether a unit's settings fit.
func (m *Machine) compactUnit(c *Context, id UnitID) bool {
	u, op, codes := &m.Units[id], &c.Operations[id], &m.layout().units[id]
	word := &c.Constants[m.ConstantOf(u)]
	constant, owns := *word, op.ownImmediates()
	own, fits := append(owns, 0)[0], true
	for _, other := range owns {
		fits = fits && opgraph.LowBits(other^own, m.Bits) == 0
	}
	for i := range u.Operands {
		origin, hasOrigin := m.originOf(id, i, op.Init[i])
		op.Init[i], fits = Initial{origin: origin}, fits && hasOrigin
	}
	putShort := func(operand int, value opgraph.Word) {
		mux := u.Operands[operand]
		fits = fits && c.Selects[mux] == 0 && op.Init[operand].origin == NoInitial
		value = opgraph.LowBits(value, m.ShortBits())
		c.Selects[mux], op.Init[operand].origin = Select(opgraph.LowBits(value, m.selectBits(mux))), Origin(value>>m.selectBits(mux))
	}
	switch half := m.Bits / 2; op.Sharing {
	case Halves:
		*word = opgraph.LowBits(constant, half) | own<<half
	case ShortConstant:
		*word = own
		putShort(2, constant)
	case ShortOwn:
		putShort(2, own)
	}
	if op.Generated {
		fits = fits && m.HoldsStart(opgraph.Immediate{Word: opgraph.Word(op.Start)})
		putShort(0, opgraph.Word(op.Start))
	}
	function, t := slices.Index(codes.functions, op.Function), slices.Index(codes.types, op.Type)
	if op.Function == Idle { // whose type may be too wide for the unit
		t = max(t, 0)
	}
	op.Function, op.Type = Function(function), opgraph.Type(t)
	return fits && function >= 0 && t >= 0 && m.holds(op.Sharing, opgraph.Immediate{Word: constant}, opgraph.Immediate{Word: own})
}

// ownImmediates returns the settings that a compact context takes from the operation's own immediate.
func (op *Operation) ownImmediates() (words []opgraph.Word) {
	switch opcode := op.Function.Opcode(); {
	case op.Generated:
		words = append(words, opgraph.I32.Wrap(opgraph.Word(op.Stride)))
	case opcode == opgraph.Input:
		words = append(words, op.Value)
	case opcode.IsConversion():
		words = append(words, opgraph.Word(op.From))
	}
	for _, initial := range op.Init {
		if initial.IsOwn {
			words = append(words, initial.Word)
		}
	}
	return words
}

func (m *Machine) originOf(id UnitID, operand int, initial Initial) (_ Origin, exists bool) {
	switch {
	case initial.Count != 1:
		return NoInitial, initial.Count == 0
	case initial.IsOwn:
		return FromOwn, true
	case initial.Select == 0:
		return FromZero, opgraph.LowBits(initial.Word, m.Bits) == 0
	}
	input := m.Resources[m.Units[id].Operands[operand]].Inputs[initial.Select-1]
	if m.Resources[input].Kind == Constant {
		return FromConstant, true
	}
	register := slices.Index(m.layout().units[id].registers, input)
	return FirstRegister + Origin(register), register >= 0
}

// expandUnit is the inverse of compactUnit, and does what the tile's decoder does.
func (m *Machine) expandUnit(c *Context, id UnitID) error {
	u, op, codes := &m.Units[id], &c.Operations[id], &m.layout().units[id]
	if int(op.Function) >= len(codes.functions) || int(op.Type) >= len(codes.types) {
		return fmt.Errorf("%s has no function number %d in type number %d", u.Name, op.Function, op.Type)
	}
	op.Function, op.Type = codes.functions[op.Function], codes.types[op.Type]
	takeShort := func(operand int) opgraph.Word {
		mux := u.Operands[operand]
		value := opgraph.Word(c.Selects[mux]) | opgraph.Word(op.Init[operand].origin)<<m.selectBits(mux)
		c.Selects[mux], op.Init[operand].origin = 0, NoInitial
		return opgraph.LowBits(withSign(value, m.ShortBits()), m.Bits)
	}
	constant, own := &c.Constants[m.ConstantOf(u)], opgraph.Word(0)
	switch half := m.Bits / 2; op.Sharing {
	case Halves:
		*constant, own = opgraph.LowBits(withSign(*constant, half), m.Bits), opgraph.LowBits(withSign(*constant>>half, half), m.Bits)
	case ShortConstant:
		*constant, own = takeShort(2), *constant
	case ShortOwn:
		own = takeShort(2)
	}
	switch opcode := op.Function.Opcode(); {
	case op.Generated:
		op.Start, op.Stride = uint32(withSign(takeShort(0), m.Bits)), uint32(withSign(own, m.Bits))
	case opcode == opgraph.Input:
		op.Value = own
	case opcode.IsConversion():
		op.From = opgraph.Type(opgraph.LowBits(own, typeBits))
	}
	for i, mux := range u.Operands {
		selecting := func(input ResourceID) Initial {
			return Initial{Count: 1, Select: Select(1 + slices.Index(m.Resources[mux].Inputs, input))}
		}
		switch origin := op.Init[i].origin; {
		case origin == NoInitial:
		case origin == FromZero:
			op.Init[i] = Initial{Count: 1}
		case origin == FromOwn:
			op.Init[i] = Initial{Count: 1, Word: own, IsOwn: true}
		case origin == FromConstant:
			op.Init[i] = selecting(m.ConstantOf(u))
		case int(origin-FirstRegister) < len(codes.registers):
			op.Init[i] = selecting(codes.registers[origin-FirstRegister])
		default:
			return fmt.Errorf("%s takes an initial value from a register that it lacks", m.Resources[mux].Name)
		}
	}
	return nil
}
