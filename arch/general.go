// This file checks the general form's [tiles] and adds their elements.

package arch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

var nameSyntax = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func isName(text string) bool { return len(text) <= maxName && nameSyntax.MatchString(text) }

// generalForm knows every name that the file declares, whether or not a grid of this size has it.
type generalForm struct {
	*expander
	declared []string
	read     map[string]bool
}

func (e *expander) addGeneralForm(tiles map[string]tileSpec) error {
	g := &generalForm{expander: e, read: map[string]bool{}}
	for _, spec := range tiles {
		for _, element := range spec.elements(nil) {
			g.declared = append(g.declared, element.name)
		}
	}
	slices.Sort(g.declared)
	if g.declared = slices.Compact(g.declared); len(g.declared) > maxNames {
		return g.errorf(key{"tiles"}, "the elements have %d different names, and the limit is %d", len(g.declared), maxNames)
	}
	for _, name := range sortedKeys(tiles) {
		if err := g.addTiles(key{"tiles", name}, tiles[name]); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(tiles) {
		for _, element := range tiles[name].elements(key{"tiles", name}) {
			if !g.read[element.name] {
				return g.errorf(element.key, "nothing reads %q, so it dangles: list it among another element's inputs, or remove it", element.name)
			}
			g.elements = append(g.elements, element)
		}
	}
	g.checkWidths()
	return nil
}

// element is a name that a tileSpec declares.
type element struct {
	name  string
	key   key
	where region
}

func (t tileSpec) elements(k key) []element {
	var all []element
	add := func(names []string, at func(name string) key) {
		for _, name := range names {
			all = append(all, element{strings.ToLower(name), at(name), t.region})
		}
	}
	add(t.Constants, func(string) key { return k.With("constants") })
	add(sortedKeys(t.Muxes), func(name string) key { return k.With("muxes", name) })
	add(sortedKeys(t.Registers), func(name string) key { return k.With("registers", name) })
	add(sortedKeys(t.Units), func(name string) key { return k.With("units", name) })
	for _, file := range sortedKeys(t.Files) {
		add(t.Files[file].Read, func(string) key { return k.With("files", file, "read") })
	}
	return all
}

func (g *generalForm) references(k key, texts words) ([]reference, error) {
	if len(texts) == 0 {
		return nil, g.errorf(k, "nothing feeds it: list its inputs")
	}
	var refs []reference
	for _, text := range texts {
		ref, err := parseReference(text)
		if err != nil {
			return nil, g.locate(k, err)
		}
		found := false
		for i, _ := slices.BinarySearch(g.declared, ref.name); i < len(g.declared) && ref.matches(g.declared[i]); i++ {
			found, g.read[g.declared[i]] = true, true
		}
		if !found {
			return nil, g.locate(k, diag.Errorf(diag.Pos{}, "the link from %q dangles: no tile has such an element", text).WithHint("%s", diag.Suggest(ref.name, g.declared)))
		}
		ref.mention = &mention{key: k, text: text, ref: ref}
		refs, g.mentions = append(refs, ref), append(g.mentions, ref.mention)
	}
	return refs, nil
}

func (g *generalForm) addTiles(k key, spec tileSpec) error {
	if err := g.checkRegion(k, spec.region); err != nil {
		return err
	}
	if err := g.checkNames(k, spec); err != nil {
		return err
	}
	g.checkSelects(k, spec.region)
	if len(spec.elements(k)) == 0 && len(spec.Files) == 0 {
		g.flaw(k, "give it constants, muxes, registers, files or units, or remove it", "it adds nothing to its tiles")
	}
	addAll := func(k key, name string, r Resource, inputs words) error {
		refs, err := g.references(k, inputs)
		for tile := range g.tiles(spec.region) {
			g.add(tile, name, r, refs)
		}
		return err
	}
	for _, name := range spec.Constants {
		for tile := range g.tiles(spec.region) {
			g.add(tile, name, Resource{Kind: Constant}, nil)
		}
	}
	for _, name := range sortedKeys(spec.Muxes) {
		if err := addAll(k.With("muxes", name), name, Resource{Kind: Mux}, spec.Muxes[name]); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(spec.Registers) {
		register := spec.Registers[name]
		if err := addAll(k.With("registers", name), name, Resource{Kind: Register, Holds: register.Hold}, register.From); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(spec.Files) {
		if err := g.addFile(k.With("files", name), name, spec.Files[name], spec.region); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(spec.Units) {
		if err := g.addUnits(k.With("units", name), name, spec.Units[name], spec.region); err != nil {
			return err
		}
	}
	return nil
}

// checkNames refuses a name that is malformed, or that one of the tiles has already.
func (g *generalForm) checkNames(k key, spec tileSpec) error {
	elements := spec.elements(k)
	for _, name := range sortedKeys(spec.Files) {
		elements = append(elements, element{name: strings.ToLower(name), key: k.With("files", name)})
	}
	for i, el := range elements {
		if !isName(el.name) {
			return g.errorf(el.key, "%.70q is not a name: use a letter, then letters, digits and _, up to %d in all", el.name, maxName)
		}
		taken := slices.ContainsFunc(elements[:i], func(other element) bool { return other.name == el.name })
		for tile := range g.tiles(spec.region) {
			if taken || slices.ContainsFunc(g.draftsOf(tile), func(d *draft) bool { return d.element() == el.name }) {
				return g.errorf(el.key, "the tile in row %d, column %d has two elements named %q", tile.Row, tile.Col, el.name)
			}
		}
	}
	return nil
}

// addFile expands a register file into write ports, registers and read ports.
func (g *generalForm) addFile(k key, name string, spec fileSpec, where region) error {
	if err := g.checkRange(k.With("registers"), spec.Registers, 1, maxRegisters); err != nil {
		return err
	}
	if len(spec.Write) == 0 || len(spec.Read) == 0 {
		return g.errorf(k, "a register file needs a write port and a read port")
	}
	if err := g.checkRange(k.With("write"), len(spec.Write), 1, maxInputs); err != nil {
		return err
	}
	writes := make([][]reference, len(spec.Write))
	for i, inputs := range spec.Write {
		var err error
		if writes[i], err = g.references(k.With("write"), inputs); err != nil {
			return err
		}
	}
	var registers []*draft
	for tile := range g.tiles(where) {
		if registers == nil || !spec.Shared {
			registers = nil
			for i := range spec.Registers {
				registers = append(registers, g.add(tile, fmt.Sprintf("%s.r%d", name, i), Resource{Kind: Register, Holds: true}, nil))
			}
		}
		for i, refs := range writes {
			port := g.add(tile, fmt.Sprintf("%s.w%d", name, i), Resource{Kind: Mux, OneReader: true}, refs)
			for _, register := range registers {
				g.wire(port, register)
			}
		}
		for _, name := range spec.Read {
			port := g.add(tile, name, Resource{Kind: Mux}, nil)
			for _, register := range registers {
				g.wire(register, port)
			}
		}
		if err := g.checkSize(k, registers[0]); err != nil {
			return err
		}
	}
	return nil
}

func (g *generalForm) addUnits(k key, name string, spec unitSpec, where region) error {
	unit := Unit{Bits: g.machine.Bits, Generator: spec.Generator}
	if spec.Bits != nil {
		unit.Bits = *spec.Bits
	}
	if err := g.checkUnitBits(k.With("bits"), unit.Bits); err != nil {
		return err
	}
	if err := g.checkRange(k.With("operands"), len(spec.Operands), 0, MaxOperands); err != nil {
		return err
	}
	functions, err := g.unitFunctions(k, spec)
	if err != nil {
		return err
	}
	timings, err := g.timings(k.With("delay"), spec.Delay, 0, k.With("unpipelined"), spec.Unpipelined)
	if err != nil {
		return err
	}
	unit.setTimings(&functions, &timings)
	g.checkTimed(k.With("delay"), spec.Delay, k.With("unpipelined"), spec.Unpipelined, []draftUnit{{Unit: unit}})
	g.checkUnitUse(k, spec, &unit)
	if !unit.AccessesMemory() && (spec.Generator || spec.Offset != nil) {
		return g.errorf(k, "only a unit that loads or stores has an offset or a generator")
	}
	if unit.delivers() {
		g.read[strings.ToLower(name)] = true // memory or the host reads it
	}
	operands := make([][]reference, len(spec.Operands))
	for i, inputs := range spec.Operands {
		if operands[i], err = g.references(k.With("operands"), inputs); err != nil {
			return err
		}
	}
	var offset []reference
	if spec.Offset != nil {
		if offset, err = g.references(k.With("offset"), spec.Offset); err != nil {
			return err
		}
	}
	for tile := range g.tiles(where) {
		g.addUnit(tile, name, unit, operands, offset, k)
	}
	return nil
}

// checkUnitUse reports an operand that no operation reads, and a word of ops that gives the unit nothing to run.
func (g *generalForm) checkUnitUse(k key, spec unitSpec, unit *Unit) {
	if !slices.ContainsFunc(g.machine.Functions(), func(f Function) bool { return unit.Has(f) && g.machine.mostOperands(f) >= len(spec.Operands) }) {
		g.flaw(k.With("operands"), "remove its list, or add an operation that takes it", "none of the unit's operations reads operand %d", len(spec.Operands)-1)
	}
	isFloat := func(f Function) bool {
		class := g.machine.Opcode(f).Class()
		return class == opgraph.ClassFloat || class == opgraph.ClassMath
	}
	for _, word := range spec.Ops {
		functions, adds := g.names[strings.ToLower(word)]
		switch {
		case !adds:
		case !slices.ContainsFunc(functions, func(f Function) bool { return g.machine.leastOperands(f) <= len(spec.Operands) }):
			g.flaw(k.With("ops"), "add an operand, or remove it here", "each operation of %q takes more operands than the unit's %d", word, len(spec.Operands))
		case unit.Bits < opgraph.F32.Bits() && !slices.ContainsFunc(functions, func(f Function) bool { return !isFloat(f) }):
			g.flaw(k.With("bits"), "raise bits, or remove it from ops", "width mismatch: %q needs at least 32 bits, and the unit has %d", word, unit.Bits)
		}
	}
}

// checkWidths reports a unit that is narrower than its operands' words, unless wider units have all its operations.
func (g *generalForm) checkWidths() {
	word, functions := g.machine.Bits, g.machine.Functions()
	if !g.anyUnit(g.machine.computesLongWords) { // wider integers are then split
		word = opgraph.ShortBits
	}
	narrowOnly := slices.DeleteFunc(functions, func(f Function) bool { return g.anyUnit(func(u *Unit) bool { return u.Bits >= word && u.Has(f) }) })
	seen := map[string]bool{}
	for i := range g.units {
		u := &g.units[i]
		if at, table := slices.IndexFunc(narrowOnly, u.Has), u.key.String(); at >= 0 && !seen[table] {
			seen[table] = true
			g.doubt(u.key.With("bits"), fmt.Sprintf("remove bits, or add a unit of %d bits; an int that needs all its bits cannot run here", word),
				"width mismatch: the unit works on %d of its operands' %d bits, and no unit can run %s on a whole word", u.Bits, g.machine.Bits, g.machine.FunctionName(narrowOnly[at]))
		}
	}
}

// unitFunctions leaves out of a group what needs more operands than the unit has, and refuses it by name.
func (g *generalForm) unitFunctions(k key, spec unitSpec) ([NumFunctions]bool, error) {
	functions, err := g.names.ops(spec.Ops)
	if err != nil {
		return functions, g.locate(k.With("ops"), err)
	}
	for _, f := range g.machine.Functions() {
		name, least := g.machine.FunctionName(f), g.machine.leastOperands(f)
		if !functions[f] || least <= len(spec.Operands) {
			continue
		}
		if slices.ContainsFunc(spec.Ops, func(word string) bool { return strings.EqualFold(word, name) }) {
			return functions, g.errorf(k.With("ops"), "%s takes %d operands, and the unit has %d", name, least, len(spec.Operands))
		}
		functions[f] = false
	}
	if !slices.Contains(functions[:], true) {
		return functions, g.errorf(k.With("ops"), "the unit has no operation that its %d operands allow", len(spec.Operands))
	}
	return functions, nil
}
