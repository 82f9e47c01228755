// This file says what a unit has and deals with, and sorts the units into kinds, each of which gets one module.

package rtl

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/opgraph"
)

// unitKind is the module of all units that are built alike.
type unitKind struct {
	name      string
	unit      *arch.Unit // the first of them
	functions []arch.Function
	delays    map[int][]arch.Function
	reaches   []reach
	// tellsLive is true if it says whether its result is the value of a live operation.
	tellsLive bool
}

// reach is a port by which a unit deals with memory, the host or the controller. It leads out of the tile.
type reach struct {
	kind, name string
	width      int
}

func has(u *arch.Unit, op opgraph.Opcode) bool { return u.Has(arch.FunctionOf(op)) }

func delivers(u *arch.Unit) bool { return has(u, opgraph.Output) }

func exits(u *arch.Unit) bool { return has(u, opgraph.Exit) }

// inputsOf returns a unit's operand muxes, then its offset's.
func inputsOf(u *arch.Unit) []arch.ResourceID {
	if u.Offset == arch.NoResource {
		return u.Operands
	}
	return append(slices.Clip(u.Operands), u.Offset)
}

// predicateOf returns the operand that is op's predicate, if u has op and that operand.
func predicateOf(u *arch.Unit, op opgraph.Opcode) (operand int, exists bool) {
	_, most := op.Arity()
	return most - 1, has(u, op) && most <= len(u.Operands)
}

// predicatesOf returns the operands of which u must know whether their mux selects an input.
func predicatesOf(u *arch.Unit) (operands []int) {
	for _, op := range []opgraph.Opcode{opgraph.Load, opgraph.Output, opgraph.Store} {
		if i, exists := predicateOf(u, op); exists && !slices.Contains(operands, i) {
			operands = append(operands, i)
		}
	}
	return operands
}

func (d *Design) unitsThat(test func(*arch.Unit) bool) (ids []arch.UnitID) {
	for id := range d.machine.Units {
		if test(&d.machine.Units[id]) {
			ids = append(ids, arch.UnitID(id))
		}
	}
	return ids
}

// unitFields returns the fields that go to a unit's ports. The choice of an initial word is its tile's.
func (d *Design) unitFields(u *arch.Unit) []arch.Place {
	return slices.DeleteFunc(slices.Clone(d.places[u.Result]), func(p arch.Place) bool { return p.Role == arch.RoleInitSelect })
}

func (d *Design) exitWidth() int {
	return 1 + d.place(d.machine.Units[0].Result, arch.RoleStage, 0).Width
}

// sortUnits gives every unit its kind.
func (d *Design) sortUnits() {
	type build struct {
		delays            [arch.NumFunctions]uint8 // 0 for a function that it lacks, else 1 + the delay
		operands, bits    int
		offset, generator bool
		liveness          bool
	}
	m, kinds := d.machine, map[build]*unitKind{}
	functions := m.Functions()
	for id := range m.Units {
		u := &m.Units[id]
		b := build{operands: len(u.Operands), bits: u.Bits, offset: u.Offset != arch.NoResource, generator: u.Generator, liveness: d.hasLiveness(u.Result)}
		for _, f := range functions {
			if u.Has(f) {
				b.delays[f] = 1 + u.Timing(f).Delay
			}
		}
		if kinds[b] == nil {
			kinds[b] = d.newUnitKind(fmt.Sprintf("cgra_unit%d_%s", len(d.kinds), strings.TrimSuffix(d.names.Resources[u.Result], "_")), u)
			d.kinds = append(d.kinds, kinds[b])
		}
		d.units = append(d.units, kinds[b])
	}
}

func (d *Design) newUnitKind(name string, u *arch.Unit) *unitKind {
	k, word := &unitKind{name: name, unit: u, delays: map[int][]arch.Function{}, tellsLive: d.hasLiveness(u.Result)}, d.machine.Bits
	for _, f := range d.machine.Functions() {
		if delay := int(u.Timing(f).Delay); u.Has(f) {
			k.functions, k.delays[delay] = append(k.functions, f), append(k.delays[delay], f)
		}
	}
	if u.AccessesMemory() && d.scratchpad != nil {
		k.reaches = d.tableReaches()
	} else if u.AccessesMemory() {
		k.reaches = []reach{{"output", "loads", 1}, {"output", "stores", 1}, {"output", "address", addressWidth}, {"output", "stored", word}, {"input", "loaded", word}}
		k.reaches = append(k.reaches, d.strobes()...)
	}
	if delivers(u) {
		k.reaches = append(k.reaches, reach{"output", "delivers", 1}, reach{"output", "delivered", word})
	}
	if exits(u) {
		k.reaches = append(k.reaches, reach{"output", "exit", d.exitWidth()})
	}
	return k
}

// depth returns the registers in the unit's pipeline.
func (k *unitKind) depth() (depth int) {
	for delay := range k.delays {
		depth = max(depth, delay)
	}
	return depth
}

// carriers returns u's operations that pass a word to or from the outside.
func carriers(u *arch.Unit) []opgraph.Opcode {
	return slices.DeleteFunc([]opgraph.Opcode{opgraph.Input, opgraph.Output, opgraph.Load, opgraph.Store, opgraph.PackedLoad, opgraph.PackedStore}, func(op opgraph.Opcode) bool { return !has(u, op) })
}
