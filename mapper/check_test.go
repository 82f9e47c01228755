package mapper

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/arch"
	"cgramap/internal/testkit/shapes"
	"cgramap/opgraph"
)

func (m *Mapping) clone() *Mapping {
	c := *m
	c.Graph, c.Placement, c.Routes, c.Constants = m.Graph.Clone(), slices.Clone(m.Placement), slices.Clone(m.Routes), slices.Clone(m.Constants)
	c.Copies = slices.Clone(m.Copies)
	c.Reads, c.Writes = slices.Clone(m.Reads), slices.Clone(m.Writes)
	for i := range c.Reads {
		c.Reads[i].Path = slices.Clone(c.Reads[i].Path)
	}
	for i := range c.Writes {
		c.Writes[i].Path = slices.Clone(c.Writes[i].Path)
	}
	for _, routes := range [][]Route{c.Routes, c.Constants} {
		for i := range routes {
			routes[i].Path = slices.Clone(routes[i].Path)
		}
	}
	return &c
}

// Every single change to a cycle, and every route cut short, makes a mapping illegal.
func TestTheCheckerRefusesEverySmallChange(t *testing.T) {
	copies := 0
	for _, name := range []string{"4x4", "torus", "adres", "hycube", "multicycle"} {
		legal := mustRun(t, shapes.Wavefront(2), machine(t, name), Options{})
		refuses := func(what string, change func(m *Mapping)) {
			m := legal.clone()
			change(m)
			assert.Error(t, m.check(), "%s on %s", what, name)
		}
		for i := range legal.Placement {
			refuses("a later start", func(m *Mapping) { m.Placement[i].Cycle++ })
			refuses("a later stage", func(m *Mapping) { m.Placement[i].Cycle += m.II })
			refuses("another unit", func(m *Mapping) { m.Placement[i].Unit = (m.Placement[i].Unit + 1) % arch.UnitID(len(m.Machine.Units)) })
		}
		for i, route := range legal.Routes {
			refuses("a missing route", func(m *Mapping) { m.Routes = slices.Delete(m.Routes, i, i+1) })
			refuses("a doubled route", func(m *Mapping) { m.Routes = append(m.Routes, route) })
			for step := range route.Path {
				refuses("a late step", func(m *Mapping) { m.Routes[i].Path[step].Cycle++ })
				refuses("a route cut short", func(m *Mapping) { m.Routes[i].Path = m.Routes[i].Path[:step] })
			}
		}
		for i, copied := range legal.Copies {
			copies++
			refuses("a missing copy", func(m *Mapping) { m.Copies = slices.Delete(m.Copies, i, i+1) })
			refuses("a copy that multiplies", func(m *Mapping) { m.Copies[i].Function = arch.FunctionOf(opgraph.Mul) })
			refuses("a copy of the other port", func(m *Mapping) { m.Copies[i].Port = 1 - copied.Port })
			refuses("a copy that adds a result", func(m *Mapping) { m.Copies[i].Zero = m.Machine.Units[copied.Unit].Result })
			refuses("a copy for no route", func(m *Mapping) { m.Copies = append(m.Copies, copied); m.Copies[i].Cycle += 100 * m.II })
		}
		refuses("a missing constant", func(m *Mapping) { m.Constants = m.Constants[1:] })
		refuses("a broken order", func(m *Mapping) {
			m.Graph.Orders = append(m.Graph.Orders, opgraph.Order{From: m.Placement[len(m.Placement)-1].Node, To: m.Placement[0].Node})
		})
	}
	assert.Positive(t, copies)
}

func TestTheCheckerRefusesAPathThatMeetsItself(t *testing.T) {
	m := mustRun(t, graph(t, `s [opcode=add]; s -> s [operand=0, distance=2, init=0]`), machine(t, "4x4"), Options{II: 1})
	path, resources := m.Routes[0].Path, m.Machine.Resources
	readers := resources[path[0].Resource].Readers
	own := readers[slices.IndexFunc(readers, func(id arch.ResourceID) bool { return resources[id].Holds })]
	m.Routes[0].Path = []Step{path[0], {own, path[0].Cycle + 1}, {own, path[0].Cycle + 2}, path[len(path)-1]}
	assert.ErrorContains(t, m.check(), "is needed twice in context 0")
}
