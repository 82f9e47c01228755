// This file finds what a mapping keeps in which place and cycle, for figures and for the page.

package report

import (
	"slices"

	"cgramap"
	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/schedule"
)

type holderKind uint8

// The page's script has the same order.
const (
	onLink holderKind = iota
	inRegister
	inUnit // which copies it
)

// holding is a value in a place that a picture shows, in a cycle of its producer's iteration.
type holding struct {
	kind holderKind
	mapper.Step
	tilePair // to is the tile of a register or unit
	origin
}

// origin is where a value comes from: an operation of the block, or else a variable as the block found it.
type origin struct {
	producer int // an index into the mapping's Placement, or noProducer
	variable opgraph.VariableID
}

const noProducer = int(schedule.NoOp)

// occupancy is a mapping as pictures need it.
type occupancy struct {
	*mapper.Mapping
	variables []opgraph.Variable
	placedAs  map[opgraph.NodeID]int // indices into Placement
	holdings  []holding
	byRoute   [][]int // indices into holdings; the routes of one value share some
}

func newOccupancy(a *cgramap.Anatomy) *occupancy {
	o := &occupancy{Mapping: a.Mapping, variables: a.Variables, placedAs: map[opgraph.NodeID]int{}}
	for i, p := range o.Placement {
		o.placedAs[p.Node] = i
	}
	known := map[holding]int{}
	add := func(from origin, path []mapper.Step) []int {
		own, held := []int{}, holdingsOf(o.Machine, path)
		if home := &o.Machine.Resources[path[0].Resource]; from.producer == noProducer {
			held = append(held, holding{kind: inRegister, Step: path[0], tilePair: tilePair{home.Tile, home.Tile}})
		}
		for _, h := range held {
			if o.IsStraight && h.Cycle >= o.II { // the value reaches its home with the block's last clock edge
				continue
			}
			h.origin = from
			if _, found := known[h]; !found {
				known[h], o.holdings = len(o.holdings), append(o.holdings, h)
			}
			own = append(own, known[h])
		}
		return own
	}
	for _, route := range o.Routes {
		o.byRoute = append(o.byRoute, add(origin{producer: o.placedAs[route.From]}, route.Path))
	}
	if !o.IsStraight { // a loop's variables take no routes
		return o
	}
	for _, read := range o.Reads {
		add(origin{noProducer, read.Variable}, read.Path)
	}
	for _, write := range o.Writes {
		from := origin{producer: int(write.Op)}
		if from.producer == noProducer {
			from.variable = write.From
		}
		add(from, write.Path)
	}
	return o
}

// valueOf returns the name and the type of a value.
func (o *occupancy) valueOf(from origin) opgraph.Variable {
	if from.producer == noProducer {
		return o.variables[from.variable]
	}
	n := &o.Graph.Nodes[o.Placement[from.producer].Node]
	return opgraph.Variable{Name: n.Name, Type: n.ResultType()}
}

func holdingsOf(m *arch.Machine, path []mapper.Step) (all []holding) {
	for i, step := range path[1:] {
		r := &m.Resources[step.Resource]
		pair, here := tilePair{m.Resources[path[i].Resource].Tile, r.Tile}, tilePair{r.Tile, r.Tile}
		switch {
		case pair == here:
		case r.Kind == arch.Register && !fabric.IsRegisteredLink(m, r):
			all = append(all, holding{kind: onLink, Step: path[i], tilePair: pair})
		default:
			all = append(all, holding{kind: onLink, Step: step, tilePair: pair})
			continue
		}
		switch r.Kind {
		case arch.Register:
			all = append(all, holding{kind: inRegister, Step: step, tilePair: here})
		case arch.Result:
			all = append(all, holding{kind: inUnit, Step: step, tilePair: here})
		}
	}
	return all
}

// tileStock is what a tile has.
type tileStock struct {
	units, registers int // registered links are not among the registers
	memory           bool
}

func stockOf(m *arch.Machine) map[arch.Tile]*tileStock {
	stock := map[arch.Tile]*tileStock{}
	for _, tile := range wholeArray(m).tiles() {
		stock[tile] = &tileStock{}
	}
	for i := range m.Units {
		own := stock[m.Units[i].Tile]
		own.units++
		own.memory = own.memory || m.Units[i].AccessesMemory()
	}
	for i := range m.Resources {
		if r := &m.Resources[i]; r.Kind == arch.Register && !fabric.IsRegisteredLink(m, r) {
			stock[r.Tile].registers++
		}
	}
	return stock
}

// usedBox returns the least box around all operations and routes.
func (o *occupancy) usedBox() tileBox {
	var tiles []arch.Tile
	for _, p := range o.Placement {
		tiles = append(tiles, o.Machine.Units[p.Unit].Tile)
	}
	for _, h := range o.holdings {
		tiles = append(tiles, h.to)
	}
	if len(tiles) == 0 {
		return wholeArray(o.Machine)
	}
	box := tileBox{tiles[0], tiles[0]}
	for _, tile := range tiles {
		box = box.with(tile)
	}
	return box
}

// bindingCycle returns the operations of the recurrence that binds II, in order, as indices into Placement.
func (o *occupancy) bindingCycle() []int {
	cycle := []int{}
	for _, member := range o.Bound().Cycle {
		if i := slices.IndexFunc(o.Placement, func(p mapper.Placed) bool { return o.Graph.Nodes[p.Node].Name == member.Name }); i >= 0 {
			cycle = append(cycle, i)
		}
	}
	return cycle
}
