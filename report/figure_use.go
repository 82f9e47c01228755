// This file finds what a mapping keeps in which place and cycle, for figures and for the page.

package report

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper"
	"cgramap/opgraph"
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
	tilePair     // to is the tile of a register or unit
	producer int // an index into the mapping's Placement
}

// occupancy is a mapping as pictures need it.
type occupancy struct {
	*mapper.Mapping
	placedAs map[opgraph.NodeID]int // indices into Placement
	holdings []holding
	byRoute  [][]int // indices into holdings; the routes of one value share some
}

func newOccupancy(mapping *mapper.Mapping) *occupancy {
	o := &occupancy{Mapping: mapping, placedAs: map[opgraph.NodeID]int{}}
	for i, p := range mapping.Placement {
		o.placedAs[p.Node] = i
	}
	known := map[holding]int{}
	for _, route := range mapping.Routes {
		own := []int{}
		for _, h := range holdingsOf(mapping.Machine, route.Path) {
			h.producer = o.placedAs[route.From]
			if _, found := known[h]; !found {
				known[h], o.holdings = len(o.holdings), append(o.holdings, h)
			}
			own = append(own, known[h])
		}
		o.byRoute = append(o.byRoute, own)
	}
	return o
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
	if len(o.Placement) == 0 {
		return wholeArray(o.Machine)
	}
	first := o.Machine.Units[o.Placement[0].Unit].Tile
	box := tileBox{first, first}
	for _, p := range o.Placement {
		box = box.with(o.Machine.Units[p.Unit].Tile)
	}
	for _, h := range o.holdings {
		box = box.with(h.to)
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
