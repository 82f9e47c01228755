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
	kinds := map[string]string{} // names, by text
	for _, t := range d.tiles {
		w := &tileWriter{Design: d, tile: t, word: m.Bits, imports: map[arch.ResourceID]string{}}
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
	imports    map[arch.ResourceID]string
	neighbours []arch.Tile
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
	if slices.ContainsFunc(w.resources, func(id arch.ResourceID) bool { return w.machine.Resources[id].Kind == arch.Register }) ||
		slices.ContainsFunc(w.tile.units, func(id arch.UnitID) bool { return w.Design.units[id].depth() > 0 }) {
		w.join("input", 1, "clk", "clk")
		w.join("input", 1, "cg_clear", "cg_clear")
		w.join("input", 1, "cg_step", "cg_step")
	}
	if len(w.tile.units) > 0 {
		w.join("input", counterWidth, "cg_round", "cg_round")
		w.join("input", counterWidth, "cg_trips", "cg_trips")
	}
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
		if slices.ContainsFunc(r.Readers, func(reader arch.ResourceID) bool { return m.Resources[reader].Tile != w.Tile }) {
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
	var places []arch.Place
	for _, id := range w.resources {
		if w.machine.Resources[id].Kind != arch.Result {
			places = append(places, w.places[id]...)
		}
	}
	all := rangeOf(places)
	if all.width == 0 {
		return
	}
	w.join("input", all.width, "cg_settings", w.settings(all))
	w.section("This context's constants and selects")
	for _, p := range places {
		if name := w.names.Resources[p.Owner]; p.Role == arch.RoleWord {
			w.line("assign %s = %s;", name, all.slice("cg_settings", p))
		} else {
			w.wire(p.Width, name+"__select", all.slice("cg_settings", p))
		}
	}
}

// signal returns the name of a resource's word in this tile. For another tile's it adds a port.
func (w *tileWriter) signal(id arch.ResourceID) string {
	from := w.machine.Resources[id].Tile
	if from == w.Tile {
		return w.names.Resources[id]
	}
	if w.imports[id] == "" {
		if !slices.Contains(w.neighbours, from) {
			w.neighbours = append(w.neighbours, from)
		}
		w.imports[id] = fmt.Sprintf("%s__from%d", w.names.Resources[id], 1+slices.Index(w.neighbours, from))
		w.join("input", w.word, w.imports[id], w.link(id))
	}
	return w.imports[id]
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
		w.line("%s  %s: %s %s %s;", indent, number(width, i+1), name, assign, w.signal(input))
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
		connections = []string{connect("clk", "clk"), connect("clear", "cg_clear"), connect("step", "cg_step")}
	}
	settings := rangeOf(w.places[u.Result])
	w.join("input", settings.width, name+"__settings", w.settings(settings))
	connections = append(connections, connect("round", "cg_round"), connect("trips", "cg_trips"), connect("settings", name+"__settings"))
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
