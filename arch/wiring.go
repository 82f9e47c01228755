// This file follows the netlist's wires to find what is cut off. Values flow from a resource to its
// readers, and from a unit's operands to its result; each check is one flood along or against that flow.

package arch

import (
	"slices"

	"cgramap/opgraph"
)

// wiring holds each resource's neighbours in the flow of values.
type wiring struct{ before, after [][]ResourceID }

func (m *Machine) wiring() wiring {
	w := wiring{make([][]ResourceID, len(m.Resources)), make([][]ResourceID, len(m.Resources))}
	for id := range m.Resources {
		w.before[id], w.after[id] = m.Resources[id].Inputs, slices.Clip(m.Resources[id].Readers)
	}
	for i := range m.Units {
		u := &m.Units[i]
		w.before[u.Result] = u.ports()
		for _, port := range w.before[u.Result] {
			w.after[port] = append(w.after[port], u.Result)
		}
	}
	return w
}

// ports returns the muxes that u reads.
func (u *Unit) ports() []ResourceID {
	if u.Offset == NoResource {
		return u.Operands
	}
	return append(slices.Clip(u.Operands), u.Offset)
}

// flood marks all that the seeds lead to, and returns what it has newly marked.
func flood(marked []bool, seeds []ResourceID, directions ...[][]ResourceID) []ResourceID {
	var queue []ResourceID
	visit := func(ids []ResourceID) {
		for _, id := range ids {
			if !marked[id] {
				marked[id], queue = true, append(queue, id)
			}
		}
	}
	visit(seeds)
	for i := 0; i < len(queue); i++ {
		for _, next := range directions {
			visit(next[queue[i]])
		}
	}
	return queue
}

// deliveries hand a value to memory or the host.
var deliveries = []Function{FunctionOf(opgraph.Store), FunctionOf(opgraph.PackedStore), FunctionOf(opgraph.Output), FunctionOf(opgraph.Exit)}

func (u *Unit) delivers() bool { return slices.ContainsFunc(deliveries, u.Has) }

// checkWiring blames wiringKey for what concerns the whole array.
func (e *expander) checkWiring(wiringKey key) {
	w := e.machine.wiring()
	e.checkIslands(w, wiringKey)
	e.checkResults(w)
	e.checkSources(w)
	e.checkElements(w)
	e.checkPacking()
}

// checkIslands reports tiles whose units exchange no value with the rest.
func (e *expander) checkIslands(w wiring, k key) {
	m := e.machine
	var islands [][]ResourceID
	seen, linked := make([]bool, len(m.Resources)), map[Tile]bool{}
	for i := range m.Units {
		island := flood(seen, []ResourceID{m.Units[i].Result}, w.before, w.after)
		if len(island) > 0 {
			islands = append(islands, island)
		}
		if slices.ContainsFunc(island, func(id ResourceID) bool { return m.Resources[id].Tile != m.Units[i].Tile }) {
			for _, id := range island {
				linked[m.Resources[id].Tile] = true
			}
		}
	}
	const hint = `link the tiles, with links = ["neighbour"] in the short form or inputs such as "west.out" in the general form`
	for i := range m.Units {
		if tile := m.Units[i].Tile; !linked[tile] && m.Rows*m.Cols > 1 {
			e.flaw(k, hint, "the tile in row %d, column %d is connected to no other tile of the %s grid", tile.Row, tile.Col, e.gridName())
			return
		}
	}
	if len(islands) > 1 {
		e.doubt(k, hint, "the array falls into %d parts with no path between them, such as those of %s and %s",
			len(islands), m.Resources[islands[0][0]].Name, m.Resources[islands[1][0]].Name)
	}
}

// eachFirst calls report for the first unit of each table that is faulty.
func (e *expander) eachFirst(faulty func(*Unit) bool, report func(*Unit, key)) {
	reported := map[string]bool{}
	for i := range e.units {
		if u, k := &e.machine.Units[i], e.units[i].key; faulty(u) && !reported[k.String()] {
			reported[k.String()] = true
			report(u, k)
		}
	}
}

// checkResults reports units whose results can never leave the array.
func (e *expander) checkResults(w wiring) {
	m := e.machine
	hasExits, goal := e.anyUnit((*Unit).delivers), "a unit that stores or outputs"
	if !hasExits {
		goal = "an operand"
		e.doubt(e.units[0].key, "give some unit store or output", "no unit stores or outputs, so no result can leave the array")
	}
	useful := make([]bool, len(m.Resources))
	for i := range m.Units {
		if u := &m.Units[i]; u.delivers() || !hasExits {
			flood(useful, u.ports(), w.before)
		}
	}
	functions := m.Functions()
	e.eachFirst(func(u *Unit) bool {
		return !useful[u.Result] && slices.ContainsFunc(functions, func(f Function) bool { return u.Has(f) && !slices.Contains(deliveries, f) })
	}, func(u *Unit, k key) {
		report := e.flaw
		if u.delivers() {
			report = e.doubt // its stores and outputs still work
		}
		report(k, "add a path, or keep the unit and its operations to the tiles that have one", "the result of %s goes nowhere: no path leads from it to %s", u.Name, goal)
	})
}

// checkSources reports units that only their own results, or those of others like them, can feed.
func (e *expander) checkSources(w wiring) {
	m := e.machine
	fed := make([]bool, len(m.Resources))
	var sources []ResourceID
	for id := range m.Resources {
		if m.Resources[id].Kind == Constant {
			sources = append(sources, ResourceID(id))
		}
	}
	for i := range m.Units {
		if u := &m.Units[i]; u.Generator || u.Has(FunctionOf(opgraph.Input)) {
			sources = append(sources, u.Result)
		}
	}
	flood(fed, sources, w.after)
	e.eachFirst(func(u *Unit) bool { return !fed[u.Result] }, func(u *Unit, k key) {
		e.doubt(k.With("operands"), "list a constant, or a link from another unit, among its inputs", "no constant, input or generated address can reach %s, so it has only initial words to work on", u.Name)
	})
}

// checkElements reports the declared elements that carry nothing to a unit in any of their tiles.
func (e *expander) checkElements(w wiring) {
	read := make([]bool, len(e.machine.Resources))
	for i := range e.machine.Units {
		flood(read, e.machine.Units[i].ports(), w.before)
	}
	for _, el := range e.elements {
		var exists, fed, used bool
		for tile := range e.tiles(el.where) {
			for _, d := range e.draftsOf(tile) {
				if d.local == el.name && d.Kind != Result {
					exists, fed, used = true, fed || d.live, used || d.live && read[d.id]
				}
			}
		}
		switch {
		case exists && !fed:
			e.doubt(el.key, "give it an input that exists, or remove it", "nothing can feed %q in any tile of the %s grid", el.name, e.gridName())
		case exists && !used:
			e.doubt(el.key, "list it among the inputs of something that a unit reads, or remove it", "%q leads to no unit from any of its tiles in the %s grid", el.name, e.gridName())
		}
	}
}

// mention is one input as the file lists it, with the most that any tile has made of it.
type mention struct {
	key   key
	text  string
	ref   reference
	reach reach
}

type reach uint8

const (
	reachUnused  reach = iota // its table selects no tile
	reachOffGrid              // it points off the grid
	reachMissing              // it points at tiles that lack the element
	reachItself               // it names only the element that lists it
	reachFound
)

func (r reference) note(got reach) {
	if r.mention != nil {
		r.mention.reach = max(r.mention.reach, got)
	}
}

// checkMentions reports the inputs that give no tile a wire.
func (e *expander) checkMentions() {
	steps := false
	for _, m := range e.mentions {
		step := Tile{m.ref.row.offset, m.ref.col.offset}
		steps = steps || step != Tile{}
		switch m.reach {
		case reachOffGrid:
			if !e.outgrows(step) {
				e.doubt(m.key, "correct its row and column, or remove it", "from every tile, %q points at no other tile of the %s grid, so it has no effect", m.text, e.gridName())
			}
		case reachMissing:
			// If no tile has the element, its table has been reported.
			for d := range e.allDrafts() {
				if m.ref.matches(d.local) {
					e.flaw(m.key, "point it at one that exists, such as "+d.Name+"; in brackets, only a signed number is an offset",
						"the link from %q dangles: none of the tiles that it points at has such an element", m.text)
					break
				}
			}
		case reachItself:
			e.flaw(m.key, "remove it; a register keeps its word with hold = true", "%q names only the element itself", m.text)
		case reachUnused, reachFound:
		}
	}
	if e.wraps && len(e.mentions) > 0 && !steps {
		e.flaw(key{"topology"}, `add inputs such as "west.out", or remove topology`, "no input has a direction or an offset, so nothing wraps around")
	}
}
