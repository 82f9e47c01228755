// This file is the bit layout of a context, which follows from the machine alone. Fields fill 32-bit words from the lowest bit up.
//
// compact.go has the other encoding. The host writes only the words that are not 0, so the full one keeps together what is set together. The controller's fields come
// first, and each tile starts a new word. In a tile, what every operation sets comes first, then the selects of links and registers,
// then what few operations set. A constant, an initial word and an address have whole words, so the host can write each alone.

package arch

import (
	"math/bits"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// The widths of the full encoding that do not depend on the machine.
const (
	wordBits      = 32
	typeBits      = 4
	stageBits     = 12
	initCountBits = 11
	addressBits   = 32
)

// Role says what a field of a context sets.
type Role uint8

// The roles: the controller's, a resource's, then a unit's.
const (
	RoleLoops Role = iota
	RoleWraps
	RoleEnds
	RoleNext
	RoleTaken
	RoleCondition
	RoleTrips
	RoleHighTrips
	RoleStages
	RoleWord
	RoleSelect
	RoleFunction
	RoleType
	RoleFrom
	RoleStage
	RoleInit
	RoleCount
	RoleInitSelect
	RoleValue
	RoleBase
	RoleLength
	RoleGenerated
	RoleStart
	RoleStride
	RoleArray
	RoleSharing
	RoleOrigin
)

var roleNames = diag.Names[Role]{
	"loops", "wraps", "ends", "next", "taken", "condition", "trips", "high_trips", "stages", "word", "select", "function", "type", "from", "stage",
	"init", "count", "init_select", "value", "base", "length", "generated", "start", "stride", "array", "sharing", "origin",
}

func (r Role) String() string { return roleNames.Of(r) }

// Place is where a field lies, in bits from the start of its context.
type Place struct {
	Role         Role
	Owner        ResourceID // for a unit's field, its Result; NoResource for the controller's
	Operand      int        // of RoleInit, RoleCount, RoleInitSelect and RoleOrigin
	First, Width int

	unit UnitID // of a unit's field
}

type layout struct {
	places []Place
	bits   int
	wide   map[Place]Place // the fields that have whole words, by their role, owner and operand

	// Of the compact encoding.
	settings  []Place
	units     []unitCodes // by UnitID
	shortBits int
}

// Layout returns the fields that a context stores, from the lowest bit up.
func (m *Machine) Layout() []Place { return m.layout().places }

// Settings returns what a context sets, as the fields of the full encoding. Under the compact one, only the controller's lie where they say.
func (m *Machine) Settings() []Place { return m.layout().settings }

// ContextWords returns the number of words in a context.
func (m *Machine) ContextWords() int { return m.layout().bits / wordBits }

func (l *layout) add(p Place, width int) {
	if width > 0 {
		p.First, p.Width = l.bits, width
		l.places, l.bits = append(l.places, p), l.bits+width
	}
}

func (l *layout) addWide(p Place, width int) {
	l.align()
	key := Place{Role: p.Role, Owner: p.Owner, Operand: p.Operand}
	l.add(p, width)
	l.wide[key] = l.places[len(l.places)-1]
}

func (l *layout) align() { l.bits += -l.bits & (wordBits - 1) }

func (m *Machine) newLayout() *layout {
	l := m.layOutFully()
	settings := l.places
	if m.isCompact {
		l = m.layOutController()
		m.layOutCompactly(l)
		l.align()
	}
	l.settings = settings
	return l
}

func (m *Machine) layOutController() *layout {
	l := &layout{wide: map[Place]Place{}}
	branches := 0 // so that a machine under HostControl has none of the fields that only branches need
	if m.Control == ArrayControl {
		branches = 1
	}
	target, tap := branches*bits.Len(uint(m.Contexts)), branches*bits.Len(uint(len(m.Units)))
	highTap := 0
	if m.hasShortWords {
		highTap = tap
	}
	for role, width := range [...]int{RoleLoops: branches, RoleWraps: 1, RoleEnds: 1, RoleNext: target, RoleTaken: target, RoleCondition: tap, RoleTrips: tap, RoleHighTrips: highTap, RoleStages: m.stageBits + 1} {
		l.add(Place{Role: Role(role), Owner: NoResource}, width)
	}
	return l
}

func (m *Machine) layOutFully() *layout {
	l := m.layOutController()
	for resource, unit := 0, 0; resource < len(m.Resources); { // both go tile by tile
		tile, firstResource, firstUnit := m.Resources[resource].Tile, resource, unit
		for resource < len(m.Resources) && m.Resources[resource].Tile == tile {
			resource++
		}
		for unit < len(m.Units) && m.Units[unit].Tile == tile {
			unit++
		}
		l.align()
		m.layOutTile(l, ResourceID(firstResource), ResourceID(resource), UnitID(firstUnit), UnitID(unit))
	}
	l.align()
	return l
}

func (m *Machine) selectBits(id ResourceID) int { return bits.Len(uint(len(m.Resources[id].Inputs))) }

func (m *Machine) placeIn(unit UnitID, role Role, operand int) Place {
	return Place{Role: role, Owner: m.Units[unit].Result, Operand: operand, unit: unit}
}

// layOutArray adds an access's entry in the array table, if the machine has one.
func (m *Machine) layOutArray(l *layout, id UnitID) {
	if m.Scratchpad != nil && m.Units[id].AccessesMemory() {
		l.add(m.placeIn(id, RoleArray, 0), max(bits.Len(uint(m.Scratchpad.Arrays-1)), 1))
	}
}

// layOutBounds adds what an access holds where there is no array table.
func (m *Machine) layOutBounds(l *layout, id UnitID) {
	if m.Scratchpad == nil && m.Units[id].AccessesMemory() {
		l.addWide(m.placeIn(id, RoleBase, 0), addressBits)
		l.addWide(m.placeIn(id, RoleLength, 0), addressBits)
	}
}

func (m *Machine) layOutTile(l *layout, firstResource, endResource ResourceID, firstUnit, endUnit UnitID) {
	selectBits, of := m.selectBits, m.placeIn
	isPort := map[ResourceID]bool{NoResource: true}
	for id := firstUnit; id < endUnit; id++ {
		l.add(of(id, RoleFunction, 0), functionBits)
		l.add(of(id, RoleType, 0), typeBits)
		for _, mux := range append([]ResourceID{m.Units[id].Offset}, m.Units[id].Operands...) {
			if !isPort[mux] {
				isPort[mux] = true
				l.add(Place{Role: RoleSelect, Owner: mux}, selectBits(mux))
			}
		}
		l.add(of(id, RoleStage, 0), m.stageBits)
		m.layOutArray(l, id)
	}
	for id := firstResource; id < endResource; id++ {
		if !isPort[id] {
			l.add(Place{Role: RoleSelect, Owner: id}, selectBits(id))
		}
	}
	for id := firstUnit; id < endUnit; id++ {
		u := &m.Units[id]
		for i, mux := range u.Operands {
			if m.Control == ArrayControl {
				l.add(of(id, RoleInitSelect, i), selectBits(mux))
			}
			l.add(of(id, RoleCount, i), bits.Len(uint(m.Limits().InitCount)))
		}
		l.add(of(id, RoleFrom, 0), typeBits)
		if u.Generator {
			l.add(of(id, RoleGenerated, 0), 1)
		}
	}
	for id := firstResource; id < endResource; id++ {
		if m.Resources[id].Kind == Constant {
			l.addWide(Place{Role: RoleWord, Owner: id}, m.Bits)
		}
	}
	for id := firstUnit; id < endUnit; id++ {
		u := &m.Units[id]
		for i := range u.Operands {
			l.addWide(of(id, RoleInit, i), m.Bits)
		}
		if u.Has(FunctionOf(opgraph.Input)) {
			l.addWide(of(id, RoleValue, 0), m.Bits)
		}
		m.layOutBounds(l, id)
		if u.Generator {
			l.addWide(of(id, RoleStart, 0), addressBits)
			l.addWide(of(id, RoleStride, 0), addressBits)
		}
	}
}

// exchange gives a field of c the value that change returns for its present one. It is the one
// link between places and fields, so encoding and decoding cannot disagree.
func (p *Place) exchange(c *Context, change func(opgraph.Word) opgraph.Word) {
	if p.Role <= RoleSelect {
		switch p.Role {
		case RoleLoops:
			exchangeFlag(&c.Loops, change)
		case RoleWraps:
			exchangeFlag(&c.Wraps, change)
		case RoleEnds:
			exchangeFlag(&c.Ends, change)
		case RoleNext:
			exchange(&c.Next, change)
		case RoleTaken:
			exchange(&c.Taken, change)
		case RoleCondition:
			exchange(&c.Condition, change)
		case RoleTrips:
			exchange(&c.Count, change)
		case RoleHighTrips:
			exchange(&c.HighCount, change)
		case RoleStages:
			exchange(&c.Stages, change)
		case RoleWord:
			exchange(&c.Constants[p.Owner], change)
		default:
			exchange(&c.Selects[p.Owner], change)
		}
		return
	}
	switch op := &c.Operations[p.unit]; p.Role {
	case RoleFunction:
		exchange(&op.Function, change)
	case RoleType:
		exchange(&op.Type, change)
	case RoleFrom:
		exchange(&op.From, change)
	case RoleStage:
		exchange(&op.Stage, change)
	case RoleInit:
		exchange(&op.Init[p.Operand].Word, change)
	case RoleCount:
		exchange(&op.Init[p.Operand].Count, change)
	case RoleInitSelect:
		exchange(&op.Init[p.Operand].Select, change)
	case RoleValue:
		exchange(&op.Value, change)
	case RoleBase:
		exchange(&op.Base, change)
	case RoleLength:
		exchange(&op.Len, change)
	case RoleGenerated:
		exchangeFlag(&op.Generated, change)
	case RoleStart:
		exchange(&op.Start, change)
	case RoleStride:
		exchange(&op.Stride, change)
	case RoleArray:
		exchange(&op.Array, change)
	case RoleSharing:
		exchange(&op.Sharing, change)
	case RoleOrigin:
		exchange(&op.Init[p.Operand].origin, change)
	}
}

func exchange[T ~uint8 | ~uint16 | ~uint32 | ~uint64](field *T, change func(opgraph.Word) opgraph.Word) {
	*field = T(change(opgraph.Word(*field)))
}

func exchangeFlag(flag *bool, change func(opgraph.Word) opgraph.Word) {
	var w opgraph.Word
	if *flag {
		w = 1
	}
	*flag = change(w) != 0
}
