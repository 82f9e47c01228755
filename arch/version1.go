// This file reads the bitstreams in saved programs of version 1. They held one loop: a header word with II and the length
// of an iteration, and then every word of every context. A context had each resource's field, and then each unit's.

package arch

import (
	"fmt"
	"math/bits"

	"cgramap/opgraph"
)

// MigrateBits returns a bitstream of version 1 in today's layout.
func (m *Machine) MigrateBits(words []uint32) (Bitstream, error) {
	const iiBits = 11
	if len(words) == 0 {
		return nil, m.checkSize(0)
	}
	ii, length, old := int(words[0]&(1<<iiBits-1)), int(words[0]>>iiBits), m.layoutOfVersion1()
	if err := m.checkSize(ii); err != nil {
		return nil, err
	}
	size := old.bits / wordBits
	if len(words) != 1+ii*size || length < 1 {
		return nil, fmt.Errorf("the configuration has %d words and a length of %d, and %d contexts of this machine take %d words", len(words), length, ii, 1+ii*size)
	}
	c := m.NewConfig(ii, length)
	for number := range c.Contexts {
		for _, place := range old.places {
			place.exchange(&c.Contexts[number], func(opgraph.Word) opgraph.Word { return place.get(words[1+number*size:]) })
		}
	}
	return m.Encode(c)
}

func (m *Machine) layoutOfVersion1() *layout {
	l := &layout{}
	for id, r := range m.Resources {
		if r.Kind == Constant {
			l.add(Place{Role: RoleWord, Owner: ResourceID(id)}, m.Bits)
		} else {
			l.add(Place{Role: RoleSelect, Owner: ResourceID(id)}, bits.Len(uint(len(r.Inputs))))
		}
	}
	for id := range m.Units {
		u := &m.Units[id]
		add := func(isThere bool, role Role, operand, width int) {
			if isThere {
				l.add(Place{Role: role, Operand: operand, unit: UnitID(id)}, width)
			}
		}
		add(true, RoleFunction, 0, 7)
		add(true, RoleType, 0, 4)
		add(true, RoleFrom, 0, 4)
		add(true, RoleStage, 0, 12)
		for i := range u.Operands {
			add(true, RoleInit, i, m.Bits)
			add(true, RoleCount, i, 11)
		}
		add(u.Has(FunctionOf(opgraph.Input)), RoleValue, 0, m.Bits)
		add(u.AccessesMemory(), RoleBase, 0, 32)
		add(u.AccessesMemory(), RoleLength, 0, 32)
		add(u.Generator, RoleGenerated, 0, 1)
		add(u.Generator, RoleStart, 0, 32)
		add(u.Generator, RoleStride, 0, 32)
	}
	l.align()
	return l
}
