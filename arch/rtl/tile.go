// This file writes tiles. Those whose text comes out the same are one type, and share a module.
// So that a tile's place does not show in its text, it numbers the tiles that it reads in order of first use.

package rtl

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/arch/signals"
)

type tile struct {
	arch.Tile
	resources []arch.ResourceID
	units     []arch.UnitID
	fields    []arch.Place // its settings
	stored    []arch.Place // what a context holds of them

	kind        string   // its module's name
	definition  string   // of that module, in the first tile of a type
	connections []string // to the top module's signals
	exports     []arch.ResourceID
}

// path returns the hierarchical name of a resource's word.
func (d *Design) path(id arch.ResourceID) string {
	return signals.Tile(d.machine.Resources[id].Tile) + "." + d.names.Resources[id]
}

// link returns the name of a resource's word in the top module.
func (d *Design) link(id arch.ResourceID) string {
	return signals.Tile(d.machine.Resources[id].Tile) + signals.OwnMark + d.names.Resources[id]
}

// unitSignal returns the name of one of a unit's signals in the top module.
func (d *Design) unitSignal(id arch.UnitID, name string) string {
	return d.link(d.machine.Units[id].Result) + signals.OwnMark + name
}

func (d *Design) sortTiles() {
	m, tiles := d.machine, map[arch.Tile]*tile{}
	for id := range m.Resources {
		at := m.Resources[id].Tile
		if tiles[at] == nil {
			tiles[at] = &tile{Tile: at}
			d.tiles = append(d.tiles, tiles[at])
		}
		tiles[at].resources = append(tiles[at].resources, arch.ResourceID(id))
	}
	for id := range m.Units {
		t := tiles[m.Units[id].Tile]
		t.units = append(t.units, arch.UnitID(id))
	}
	byTile := func(places []arch.Place) map[arch.Tile][]arch.Place {
		sorted := map[arch.Tile][]arch.Place{}
		for _, p := range places {
			if p.Owner != arch.NoResource {
				sorted[m.Resources[p.Owner].Tile] = append(sorted[m.Resources[p.Owner].Tile], p)
			}
		}
		return sorted
	}
	fields, stored := byTile(m.Settings()), byTile(m.Layout())
	kinds := map[string]string{} // names, by text
	for _, t := range d.tiles {
		t.fields, t.stored = fields[t.Tile], stored[t.Tile]
		w := &tileWriter{Design: d, tile: t, word: m.Bits, imports: map[string]bool{}}
		text := w.write()
		if kinds[text] == "" {
			kinds[text], t.definition = fmt.Sprintf("cgra_tile%d", len(kinds)), text
		}
		t.kind = kinds[text]
	}
}

func (d *Design) writeTiles(text *strings.Builder) {
	counts := map[string]int{}
	for _, t := range d.tiles {
		counts[t.kind]++
	}
	for _, t := range d.tiles {
		if t.definition != "" {
			fmt.Fprintf(text, "\n// The tile %s, and %d more of its type. NAME__fromN is NAME in the Nth tile that it reads.\nmodule %s%s",
				signals.Tile(t.Tile), counts[t.kind]-1, t.kind, t.definition)
		}
	}
}

type tileWriter struct {
	*Design
	*tile
	module
	word       int
	imports    map[string]bool
	neighbours []arch.Tile
	decoded    map[arch.Place]string // under the compact encoding, each setting's expression
}

func (w *tileWriter) write() string {
	w.writeControlPorts()
	w.declareResources()
	w.writeSettings()
	var registers []arch.ResourceID
	for _, id := range w.resources {
		switch w.machine.Resources[id].Kind {
		case arch.Mux:
			w.body.WriteByte('\n')
			w.writeChoice(id, "always @* ", "", "=")
		case arch.Register:
			registers = append(registers, id)
		}
	}
	w.writeRegisters(registers)
	for _, id := range w.tile.units {
		w.writeUnit(id)
	}
	return w.text()
}

// join declares a port, and connects it to a signal of the top module.
func (w *tileWriter) join(kind string, width int, name, signal string) {
	w.port(kind, width, name)
	w.connections = append(w.connections, connect(name, signal))
}

func (w *tileWriter) writeControlPorts() {
	hasRegisters := slices.ContainsFunc(w.resources, func(id arch.ResourceID) bool { return w.machine.Resources[id].Kind == arch.Register })
	hasPipelines := slices.ContainsFunc(w.tile.units, func(id arch.UnitID) bool { return w.Design.units[id].depth() > 0 })
	take := func(isNeeded bool, width int, name string) {
		if isNeeded {
			w.join("input", width, name, name)
		}
	}
	take(hasRegisters || hasPipelines, 1, "clk")
	take(hasRegisters || hasPipelines, 1, "cg_step")
	take(hasRegisters, 1, "cg_clear")
	take(hasPipelines, 1, "cg_boundary")
	take(len(w.tile.units) > 0, roundWidth, "cg_round")
	take(len(w.tile.units) > 0, tripsWidth, "cg_trips")
}

// liveSuffix follows a result's name, for the signal that says whether it is the value of a live operation.
const liveSuffix = signals.OwnMark + "live"

// waitsForLive reports whether a reader keeps its word unless this input is the value of a live operation.
func (d *Design) waitsForLive(reader, input arch.ResourceID) bool {
	return d.branches() && d.machine.Resources[reader].Holds && d.machine.Resources[input].Kind == arch.Result
}

func (d *Design) hasLiveness(id arch.ResourceID) bool {
	return slices.ContainsFunc(d.machine.Resources[id].Readers, func(reader arch.ResourceID) bool { return d.waitsForLive(reader, id) })
}

func (d *Design) isLivenessExported(id arch.ResourceID) bool {
	resources := d.machine.Resources
	return slices.ContainsFunc(resources[id].Readers, func(reader arch.ResourceID) bool {
		return d.waitsForLive(reader, id) && resources[reader].Tile != resources[id].Tile
	})
}

func (w *tileWriter) declareResources() {
	m := w.machine
	for _, id := range w.resources {
		r, name := &m.Resources[id], w.names.Resources[id]
		isOperand := slices.ContainsFunc(w.tile.units, func(u arch.UnitID) bool { return slices.Contains(inputsOf(&m.Units[u]), id) })
		kind, port := "wire", "output"
		if r.Kind == arch.Mux || r.Kind == arch.Register {
			kind, port = "reg", "output reg"
		}
		if w.isLivenessExported(id) {
			w.join("output", 1, name+liveSuffix, w.link(id)+liveSuffix)
		} else if w.hasLiveness(id) {
			w.wire(1, name+liveSuffix, "")
		}
		isTapped := w.branches() && r.Kind == arch.Result
		if isTapped || slices.ContainsFunc(r.Readers, func(reader arch.ResourceID) bool { return m.Resources[reader].Tile != w.Tile }) {
			w.join(port, w.word, name, w.link(id))
			w.exports = append(w.exports, id)
			continue
		}
		w.line("%s %s%s;", kind, span(w.word), name)
		if len(r.Readers) == 0 && !isOperand {
			w.line("wire %s%s__unused = %[2]s; // nothing in the machine reads it", span(w.word), name)
		}
	}
}

func (w *tileWriter) writeSettings() {
	if len(w.fields) == 0 {
		return
	}
	if words := wordsOf(w.fields); w.machine.IsCompact() {
		w.writeDecoder()
	} else {
		w.join("input", words.width, "cg_settings", w.settings(words))
		w.spare("cg_unused_padding", words.padding("cg_settings", w.fields))
	}
	w.section("This context's constants and selects")
	for _, p := range w.fields {
		switch name := w.names.Resources[p.Owner]; p.Role {
		case arch.RoleWord:
			w.line("assign %s = %s;", name, w.field(p))
		case arch.RoleSelect:
			w.wire(p.Width, name+"__select", w.field(p))
		}
	}
}

func (w *tileWriter) field(p arch.Place) string {
	if w.machine.IsCompact() {
		return w.decoded[keyOf(p)]
	}
	return wordsOf(w.fields).slice("cg_settings", p)
}

// signal returns the name of a resource's word in this tile.
func (w *tileWriter) signal(id arch.ResourceID) string { return w.signalOf(id, "", w.word) }

// signalOf returns the name of one of a resource's signals in this tile. For another tile's it adds a port.
func (w *tileWriter) signalOf(id arch.ResourceID, suffix string, width int) string {
	from, name := w.machine.Resources[id].Tile, w.names.Resources[id]+suffix
	if from == w.Tile {
		return name
	}
	if !slices.Contains(w.neighbours, from) {
		w.neighbours = append(w.neighbours, from)
	}
	name += fmt.Sprint("__from", 1+slices.Index(w.neighbours, from))
	if !w.imports[name] {
		w.imports[name] = true
		w.join("input", width, name, w.link(id)+suffix)
	}
	return name
}

// writeChoice writes the case statement of a mux or register. Most select nothing in most cycles, so that case is first.
func (w *tileWriter) writeChoice(id arch.ResourceID, opening, indent, assign string) {
	r, name, width := &w.machine.Resources[id], w.names.Resources[id], w.place(id, arch.RoleSelect, 0).Width
	none := fmt.Sprintf("%s %s %s;", name, assign, number(w.word, 0))
	if r.Holds {
		none = "; // holds"
	}
	w.line("%s%scase (%s__select)", indent, opening, name)
	w.line("%s  %s: %s", indent, number(width, 0), none)
	for i, input := range r.Inputs {
		guard := ""
		if w.waitsForLive(id, input) {
			guard = "if (" + w.signalOf(input, liveSuffix, 1) + ") "
		}
		w.line("%s  %s: %s%s %s %s;", indent, number(width, i+1), guard, name, assign, w.signal(input))
	}
	w.line("%s  default: %s", indent, none)
	w.line("%sendcase", indent)
}

func (w *tileWriter) writeRegisters(registers []arch.ResourceID) {
	if len(registers) == 0 {
		return
	}
	w.section("Registers")
	w.line("always @(posedge clk)")
	w.line("  if (cg_clear) begin")
	for _, id := range registers {
		w.line("    %s <= %s;", w.names.Resources[id], number(w.word, 0))
	}
	w.line("  end else if (cg_step) begin")
	for _, id := range registers {
		w.writeChoice(id, "", "    ", "<=")
	}
	w.line("  end")
}

func (w *tileWriter) writeUnit(id arch.UnitID) {
	u, kind := &w.machine.Units[id], w.Design.units[id]
	name := w.names.Resources[u.Result]
	var connections []string
	if kind.depth() > 0 {
		connections = []string{connect("clk", "clk"), connect("clear", "cg_boundary"), connect("step", "cg_step")}
	}
	connections = append(connections, connect("round", "cg_round"), connect("trips", "cg_trips"))
	for _, p := range w.unitFields(u) {
		signal := w.field(p)
		if p.Role == arch.RoleInit && w.branches() && !w.machine.IsCompact() {
			signal = w.writeInitial(u, p)
		}
		connections = append(connections, connect(unitPort(p), signal))
	}
	if kind.tellsLive {
		connections = append(connections, connect("live", name+liveSuffix))
	}
	for i, mux := range u.Operands {
		connections = append(connections, connect(operandNames[i]+"_routed", w.signal(mux)))
	}
	for _, i := range predicatesOf(u) {
		connections = append(connections, connect(operandNames[i]+"_selected", "|"+w.signal(u.Operands[i])+"__select"))
	}
	if u.Offset != arch.NoResource {
		connections = append(connections, connect("offset", w.signal(u.Offset)))
	}
	for _, r := range kind.reaches {
		w.join(r.kind, r.width, name+signals.OwnMark+r.name, w.unitSignal(id, r.name))
		connections = append(connections, connect(r.name, name+signals.OwnMark+r.name))
	}
	w.body.WriteByte('\n')
	w.instance(kind.name, w.names.Units[id], append(connections, connect("result", name))...)
}

// writeInitial returns the signal of an operand's initial word, which is its field's or a register's.
func (w *tileWriter) writeInitial(u *arch.Unit, word arch.Place) string {
	name, choice := w.names.Resources[u.Result]+signals.OwnMark+fieldName(word), w.place(u.Result, arch.RoleInitSelect, word.Operand)
	w.body.WriteByte('\n')
	w.line("reg %s%s;", span(w.word), name)
	w.wire(choice.Width, name+"_select", w.field(choice))
	w.wire(w.word, name+"_word", w.field(word))
	w.line("always @* case (%s_select)", name)
	w.line("  %s: %s = %[2]s_word;", number(choice.Width, 0), name)
	for i, input := range w.machine.Resources[u.Operands[word.Operand]].Inputs {
		if w.machine.Resources[input].Kind == arch.Register {
			w.line("  %s: %s = %s;", number(choice.Width, i+1), name, w.signal(input))
		}
	}
	w.line("  default: %s = %[1]s_word;", name)
	w.line("endcase")
	return name
}
