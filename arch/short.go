// This file expands the short form into the elements of the general form.

package arch

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cgramap/opgraph"
)

// link is a direction from which a tile receives.
type link struct {
	name string
	from Tile // relative
}

var linkSets = map[string][]link{
	"neighbour": {{"n", Tile{-1, 0}}, {"e", Tile{0, 1}}, {"s", Tile{1, 0}}, {"w", Tile{0, -1}}},
	"diagonal":  {{"ne", Tile{-1, 1}}, {"se", Tile{1, 1}}, {"sw", Tile{1, -1}}, {"nw", Tile{-1, -1}}},
	"two-hop":   {{"nn", Tile{-2, 0}}, {"ee", Tile{0, 2}}, {"ss", Tile{2, 0}}, {"ww", Tile{0, -2}}},
}

const defaultRegisters = 4

// checkNoShortForm refuses the keys that mean nothing beside [tiles].
func (e *expander) checkNoShortForm(short shortForm) error {
	for field, value := range reflect.ValueOf(short).Fields() {
		if !value.IsZero() {
			return e.errorf(key{field.Tag.Get("toml")}, "this key belongs to the short form, and the file has [tiles]: describe it there")
		}
	}
	return nil
}

func (e *expander) addShortForm(short shortForm) error {
	short.Routing = cmp.Or(short.Routing, "crossbar")
	if err := e.checkChoice(key{"routing"}, &short.Routing, "crossbar", "units"); err != nil {
		return err
	}
	short.Encoding = cmp.Or(short.Encoding, "full")
	if err := e.checkChoice(key{"encoding"}, &short.Encoding, "full", "compact"); err != nil {
		return err
	}
	e.machine.isCompact = short.Encoding == "compact"
	links, err := e.shortLinks(short.Links)
	if err != nil {
		return err
	}
	short.LinkLatency = cmp.Or(short.LinkLatency, new(1))
	if err := e.checkRange(key{"link_latency"}, *short.LinkLatency, 1, maxLinkDelay); err != nil {
		return err
	}
	if short.Memory == nil {
		short.Memory = &memorySpec{}
	}
	if err := e.checkRegion(key{"memory"}, short.Memory.region); err != nil {
		return err
	}
	base := overrideSpec{Ops: short.Ops, Registers: cmp.Or(short.Registers, new(defaultRegisters)), Bits: cmp.Or(short.Bits, &e.machine.Bits)}
	if base.Ops == nil {
		base.Ops = words{"all"}
	}
	if err := e.checkOverride(nil, base); err != nil {
		return err
	}
	overrides := sortedKeys(short.Overrides)
	for _, name := range overrides {
		o := short.Overrides[name]
		if o.Ops == nil && o.Registers == nil && o.Bits == nil {
			return e.errorf(key{"overrides", name}, "it changes nothing: give it ops, registers or bits")
		}
		if err := e.checkOverride(key{"overrides", name}, o); err != nil {
			return err
		}
	}
	timings, err := e.timings(key{"latency"}, short.Latency, 1, key{"unpipelined"}, short.Unpipelined)
	if err != nil {
		return err
	}
	for tile := range e.tiles(region{}) {
		own, err := e.overridden(tile, base, overrides, short.Overrides)
		if err != nil {
			return err
		}
		e.addShortTile(tile, short, own, links, &timings)
	}
	return e.checkShortUse(short)
}

// checkShortUse finds the keys of the short form that leave no trace in the units.
func (e *expander) checkShortUse(short shortForm) error {
	functions := e.machine.Functions()
	computes := func(u *Unit) bool {
		return slices.ContainsFunc(functions, func(f Function) bool { return u.Has(f) && e.machine.Opcode(f).Class() != opgraph.ClassMemory })
	}
	if !e.anyUnit(computes) {
		return e.hinted(key{"ops"}, `list operations or groups, as in ops = ["integer", "io"]`, "no tile has an operation to compute with")
	}
	for i := range e.units {
		if u := &e.units[i]; short.Routing == "units" && !slices.ContainsFunc(functions, u.Has) {
			e.flaw(key{"routing"}, `give it at least "mov" in ops`, "values travel through the units, but %s has no operation, so its tile does nothing", u.Name)
			break
		}
	}
	e.checkTimed(key{"latency"}, short.Latency, key{"unpipelined"}, short.Unpipelined, e.units)
	e.checkMemoryUse(short.Memory)
	e.checkOverrideUse(short)
	return nil
}

func (e *expander) checkMemoryUse(memory *memorySpec) {
	const hint = "select some with memory.rows and memory.cols, or remove this key"
	switch {
	case e.anyUnit((*Unit).AccessesMemory):
	case memory.Generator:
		e.flaw(key{"memory", "generator"}, hint, "no tile loads or stores, so none has a generator")
	case memory.Packed:
		e.flaw(key{"memory", "packed"}, hint, "no tile loads or stores, so none moves packed words")
	case memory.Offset:
		e.flaw(key{"memory", "offset"}, hint, "no tile loads or stores, so none has an offset")
	case !memory.Rows.isEmpty() && !memory.Cols.isEmpty(): // [] asks for no memory
		e.checkSelects(key{"memory"}, memory.region)
	}
}

// checkOverrideUse reports overrides that select no tile, and the keys that overrides replace in every tile.
func (e *expander) checkOverrideUse(short shortForm) {
	var ops, registers int
	for _, name := range sortedKeys(short.Overrides) {
		o := short.Overrides[name]
		e.checkSelects(key{"overrides", name}, o.region)
		for range e.tiles(o.region) {
			if o.Ops != nil {
				ops++
			}
			if o.Registers != nil {
				registers++
			}
		}
	}
	const hint, cause = "remove it, or narrow the overrides", "overrides replace it in every tile of the %s grid, so it has no effect"
	if short.Ops != nil && ops == len(e.drafts) {
		e.doubt(key{"ops"}, hint, cause, e.gridName())
	}
	if short.Registers != nil && registers == len(e.drafts) {
		e.doubt(key{"registers"}, hint, cause, e.gridName())
	}
}

func (e *expander) shortLinks(names words) ([]link, error) {
	if names == nil {
		return linkSets["neighbour"], nil
	}
	var links []link
	for _, name := range names {
		if strings.EqualFold(name, "neighbor") {
			name = "neighbour"
		}
		if err := e.checkChoice(key{"links"}, &name, sortedKeys(linkSets)...); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(linkSets[name], e.linkCounts) {
			e.doubt(key{"links"}, "enlarge the grid, or remove it", "the %s grid is too small for any %s link", e.gridName(), name)
		}
		if !slices.Contains(links, linkSets[name][0]) {
			links = append(links, linkSets[name]...)
		}
	}
	return links, nil
}

// linkCounts reports whether l joins two tiles, here or in the grid that the file states.
func (e *expander) linkCounts(l link) bool {
	joins := func(offset, size int) bool { return len(coordinate{offset: offset}.indices(0, size, e.wraps)) > 0 }
	return joins(max(l.from.Row, -l.from.Row), e.machine.Rows) && joins(max(l.from.Col, -l.from.Col), e.machine.Cols) || e.outgrows(l.from)
}

func (e *expander) checkOverride(k key, o overrideSpec) error {
	if o.Registers != nil {
		if err := e.checkRange(k.With("registers"), *o.Registers, 0, maxRegisters); err != nil {
			return err
		}
	}
	if o.Bits != nil {
		if err := e.checkUnitBits(k.With("bits"), *o.Bits); err != nil {
			return err
		}
	}
	set, err := e.names.ops(o.Ops)
	if err != nil {
		return e.locate(k.With("ops"), err)
	}
	if set[opgraph.Load] || set[opgraph.Store] {
		return e.errorf(k.With("ops"), "loads and stores run on the tiles that [memory] selects; list only the other operations here")
	}
	if set[FunctionOf(opgraph.PackedLoad)] || set[FunctionOf(opgraph.PackedStore)] {
		return e.errorf(k.With("ops"), "memory.packed = true gives packed loads and stores to the tiles that [memory] selects; list only the other operations here")
	}
	return e.checkRegion(k, o.region)
}

// overridden returns base as the overrides that select tile change it.
func (e *expander) overridden(tile Tile, base overrideSpec, names []string, overrides map[string]overrideSpec) (overrideSpec, error) {
	var opsFrom, registersFrom, bitsFrom string
	for _, name := range names {
		o := overrides[name]
		if !o.has(tile, e.machine) {
			continue
		}
		var rival string
		if o.Ops != nil {
			base.Ops, rival, opsFrom = o.Ops, opsFrom, name
		}
		if o.Registers != nil {
			base.Registers, rival, registersFrom = o.Registers, cmp.Or(rival, registersFrom), name
		}
		if o.Bits != nil {
			base.Bits, rival, bitsFrom = o.Bits, cmp.Or(rival, bitsFrom), name
		}
		if rival != "" {
			return base, e.errorf(key{"overrides", name}, "it sets a key that overrides.%s also sets for the tile in row %d, column %d", rival, tile.Row, tile.Col)
		}
	}
	return base, nil
}

func (e *expander) addShortTile(tile Tile, short shortForm, own overrideSpec, links []link, timings *[NumFunctions]Timing) {
	local := func(name string) reference { return reference{name: name} }
	all := func(prefix string) reference { return reference{name: prefix, isPrefix: true} }
	across := func(l link, refs ...reference) []reference {
		for i := range refs {
			refs[i].row.offset, refs[i].col.offset = l.from.Row, l.from.Col
		}
		return refs
	}
	// delayed passes what a link carries through a register for each of its cycles after the first.
	delayed := func(l link, sent []reference) []reference {
		for cycle := 1; cycle < *short.LinkLatency; cycle++ {
			name := fmt.Sprintf("wire_%s%d", l.name, cycle)
			e.add(tile, name, Resource{Kind: Register}, sent)
			sent = []reference{local(name)}
		}
		return sent
	}
	e.add(tile, "const", Resource{Kind: Constant}, nil)
	operand := []reference{local("const"), all("reg")}
	stored := []reference{local("alu")}
	if short.Routing == "crossbar" {
		operand, stored = append(operand, all("in_")), append(stored, all("in_"))
		for _, l := range links {
			e.add(tile, "in_"+l.name, Resource{Kind: Register}, delayed(l, across(l, local("alu"), all("in_"), all("reg"))))
		}
	} else {
		// An idle tile keeps its output. That is the same as copying it, in the slot that it leaves idle.
		e.add(tile, "out", Resource{Kind: Register}, []reference{local("alu")})
		operand = append(operand, local("out"))
		for _, l := range links {
			operand = append(operand, delayed(l, across(l, local("out")))...)
		}
	}
	for i := range *own.Registers {
		e.add(tile, fmt.Sprintf("reg%d", i), Resource{Kind: Register, Holds: true}, stored)
	}
	functions, _ := e.names.ops(own.Ops) // checkOverride has seen these words
	unit := Unit{Bits: *own.Bits}
	var offset []reference
	if short.Memory.has(tile, e.machine) {
		functions[opgraph.Load], functions[opgraph.Store], unit.Generator = true, true, short.Memory.Generator
		functions[FunctionOf(opgraph.PackedLoad)], functions[FunctionOf(opgraph.PackedStore)] = short.Memory.Packed, short.Memory.Packed
		if short.Memory.Offset {
			offset = []reference{local("const")}
		}
	}
	unit.setTimings(&functions, timings)
	e.addUnit(tile, "alu", unit, [][]reference{operand, operand, operand}, offset, key{"ops"})
}
