// This file builds the netlist. Both forms add drafts of resources to tiles; references
// are then resolved, and what the grid's edge has cut off is dropped.

package arch

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// draft is a resource that has no number yet.
type draft struct {
	Resource
	local           string // the name within its tile; references reach only names without a dot
	refs            []reference
	inputs, readers []*draft
	live            bool // a constant or a result can reach it
	id              ResourceID
}

// element returns the name of the element that d is, or is a part of.
func (d *draft) element() string {
	name, _, _ := strings.Cut(d.local, ".")
	return name
}

type draftUnit struct {
	Unit
	operands       []*draft
	offset, result *draft
	key            key
}

type expander struct {
	*source
	machine               *Machine
	names                 functionNames
	wraps                 bool
	drafts                [][]*draft // for each tile, row by row
	count, wires, lookups int
	units                 []draftUnit

	elements []element // of the general form
	mentions []*mention
}

func expand(src *source, m *Machine, spec *machineFile) error {
	e := &expander{source: src, machine: m, names: m.functionNames(), wraps: spec.Topology == "torus", drafts: make([][]*draft, m.Rows*m.Cols)}
	var err error
	wiringKey := key{"tiles"}
	if spec.Tiles == nil {
		wiringKey = key{"links"}
		err = e.addShortForm(spec.shortForm)
	} else if err = e.checkNoShortForm(spec.shortForm); err == nil {
		err = e.addGeneralForm(spec.Tiles)
	}
	if err != nil {
		return err
	}
	if err := e.resolve(); err != nil {
		return err
	}
	e.markLive()
	e.numberResources()
	if err := e.numberUnits(); err != nil {
		return err
	}
	e.checkMentions()
	e.checkHeaderUse()
	e.checkWiring(wiringKey)
	return nil
}

// tiles ends early once the machine has too many resources.
func (e *expander) tiles(r region) iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		cols := r.Cols.indices(e.machine.Cols)
		for _, row := range r.Rows.indices(e.machine.Rows) {
			for _, col := range cols {
				if e.count > maxResources || !yield(Tile{row, col}) {
					return
				}
			}
		}
	}
}

// checkSize blames k if the machine, or the draft that has just got inputs, has passed a limit.
func (e *expander) checkSize(k key, latest *draft) error {
	const smaller = "make the grid or its tiles smaller"
	switch {
	case e.count > maxResources:
		return e.hinted(key{"rows"}, smaller, "the machine has more than the limit of %d resources", maxResources)
	case len(latest.inputs) > maxInputs:
		return e.hinted(k, "put muxes between it and its inputs", "%s has more than the limit of %d inputs", latest.Name, maxInputs)
	case e.wires > maxWires:
		return e.hinted(k, smaller, "the resources have more than the limit of %d inputs in all", maxWires)
	case e.lookups > maxLookups:
		return e.hinted(k, "point them at fewer tiles", "finding the inputs means looking at more than the limit of %d elements", maxLookups)
	}
	return nil
}

func (e *expander) wire(from, to *draft) {
	from.readers, to.inputs = append(from.readers, to), append(to.inputs, from)
	e.wires++
}

func (e *expander) checkRegion(k key, r region) error {
	if row, found := r.Rows.outside(e.machine.Rows); found {
		return e.errorf(k.With("rows"), "there is no row %d: they count from 0 to %d", row, e.machine.Rows-1)
	}
	if col, found := r.Cols.outside(e.machine.Cols); found {
		return e.errorf(k.With("cols"), "there is no column %d: they count from 0 to %d", col, e.machine.Cols-1)
	}
	return nil
}

func (e *expander) draftsOf(t Tile) []*draft { return e.drafts[t.Row*e.machine.Cols+t.Col] }

func (e *expander) add(tile Tile, name string, r Resource, refs []reference) *draft {
	name = strings.ToLower(name)
	r.Tile, r.Name = tile, fmt.Sprintf("r%dc%d.%s", tile.Row, tile.Col, name)
	d := &draft{Resource: r, local: name, refs: refs, id: NoResource}
	e.drafts[tile.Row*e.machine.Cols+tile.Col] = append(e.draftsOf(tile), d)
	e.count++
	return d
}

func (e *expander) addUnit(tile Tile, name string, unit Unit, operands [][]reference, offset []reference, k key) {
	u := draftUnit{Unit: unit, result: e.add(tile, name, Resource{Kind: Result}, nil), key: k}
	u.Tile, u.Name = tile, u.result.Name
	for i, refs := range operands {
		u.operands = append(u.operands, e.add(tile, name+"."+"abc"[i:i+1], Resource{Kind: Mux}, refs))
	}
	if offset != nil {
		u.offset = e.add(tile, name+".offset", Resource{Kind: Mux}, offset)
	}
	e.units = append(e.units, u)
}

// timings reads a table of cycles by operation. Its entries apply from the general to the particular:
// "default", then the groups, then single operations. An entry of base is combinational.
func (e *expander) timings(k key, cycles map[string]int, base int, unpipelinedKey key, unpipelined words) (timings [NumFunctions]Timing, err error) {
	entries := map[string][]Function{}
	for _, word := range sortedKeys(cycles) {
		if err := e.checkRange(k.With(word), cycles[word], base, maxDelay); err != nil {
			return timings, err
		}
		functions, err := e.names.lookup(word)
		if strings.EqualFold(word, "default") {
			functions = e.machine.Functions()
		} else if err != nil {
			return timings, e.locate(k.With(word), err)
		}
		entries[word] = functions
	}
	for _, word := range slices.SortedStableFunc(slices.Values(sortedKeys(entries)), func(a, b string) int { return len(entries[b]) - len(entries[a]) }) {
		for _, f := range entries[word] {
			timings[f].Delay = uint8(cycles[word] - base)
		}
	}
	blocks, fault := e.names.set(unpipelined)
	if fault != nil {
		return timings, e.locate(unpipelinedKey, fault)
	}
	for packed, plain := range packedAccesses {
		if !slices.ContainsFunc(sortedKeys(cycles), func(word string) bool { return strings.EqualFold(word, packed.String()) }) {
			timings[FunctionOf(packed)] = timings[FunctionOf(plain)]
		}
		blocks[FunctionOf(packed)] = blocks[FunctionOf(packed)] || blocks[FunctionOf(plain)]
	}
	if err := e.delayLoads(k, cycles, base, &timings); err != nil {
		return timings, err
	}
	for f := range timings {
		timings[f].Busy = 1
		if blocks[f] {
			timings[f].Busy += timings[f].Delay
		}
	}
	return timings, nil
}

func (u *Unit) setTimings(functions *[NumFunctions]bool, timings *[NumFunctions]Timing) {
	for f, has := range functions {
		if has {
			u.timings[f] = timings[f]
		}
	}
}

func (e *expander) allDrafts() iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		for _, tile := range e.drafts {
			for _, d := range tile {
				if !yield(d) {
					return
				}
			}
		}
	}
}

func (e *expander) resolve() error {
	if err := e.checkSize(nil, &draft{}); err != nil {
		return err
	}
	for d := range e.allDrafts() {
		for _, ref := range d.refs {
			ref.note(reachOffGrid)
			k := key{"rows"} // in the short form only the grid can be too much
			if ref.mention != nil {
				k = ref.mention.key
			}
			e.lookups += maxSide
			cols := ref.col.indices(d.Col, e.machine.Cols, e.wraps)
			for _, row := range ref.row.indices(d.Row, e.machine.Rows, e.wraps) {
				for _, col := range cols {
					e.connect(d, ref, e.draftsOf(Tile{row, col}))
				}
			}
			if err := e.checkSize(k, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// connect adds the elements of one tile that ref names to d's inputs.
func (e *expander) connect(d *draft, ref reference, tile []*draft) {
	e.lookups += 1 + len(tile)
	ref.note(reachMissing)
	for _, input := range tile {
		switch {
		case !ref.matches(input.local) || strings.Contains(input.local, "."):
		case input == d:
			ref.note(reachItself)
		default:
			ref.note(reachFound)
			if n := len(input.readers); n == 0 || input.readers[n-1] != d { // d gets all its inputs before the next draft
				e.wire(input, d)
			}
		}
	}
}

func (e *expander) markLive() {
	var queue []*draft
	for d := range e.allDrafts() {
		if d.live = d.Kind == Constant || d.Kind == Result; d.live {
			queue = append(queue, d)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, reader := range queue[i].readers {
			if !reader.live {
				reader.live, queue = true, append(queue, reader)
			}
		}
	}
}

func (e *expander) numberResources() {
	m := e.machine
	m.Resources = make([]Resource, 0, e.count)
	for d := range e.allDrafts() {
		if d.live {
			d.id = ResourceID(len(m.Resources))
			m.Resources = append(m.Resources, d.Resource)
		}
	}
	for d := range e.allDrafts() {
		for _, input := range d.inputs {
			if input.live {
				m.Resources[d.id].Inputs = append(m.Resources[d.id].Inputs, input.id)
				m.Resources[input.id].Readers = append(m.Resources[input.id].Readers, d.id)
			}
		}
	}
}

func (e *expander) numberUnits() error {
	const feedHint = "add an input that this tile has, or keep the unit off this tile with rows and cols"
	if len(e.units) == 0 {
		return e.errorf(key{"tiles"}, "the machine has no unit")
	}
	slices.SortFunc(e.units, func(a, b draftUnit) int { return cmp.Compare(a.result.id, b.result.id) })
	for _, u := range e.units {
		u.Result, u.Offset = u.result.id, NoResource
		for i, operand := range u.operands {
			if !operand.live {
				return e.hinted(u.key.With("operands"), feedHint, "nothing can feed operand %d of %s: each of its inputs lies off the grid, is missing from its tile, or is fed by nothing", i, u.Name)
			}
			u.Operands = append(u.Operands, operand.id)
		}
		if u.offset != nil {
			if !u.offset.live {
				return e.hinted(u.key.With("offset"), feedHint, "nothing can feed the offset of %s", u.Name)
			}
			u.Offset = u.offset.id
		}
		e.machine.Units = append(e.machine.Units, u.Unit)
	}
	return nil
}
