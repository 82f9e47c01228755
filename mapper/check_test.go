package mapper

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/testkit/shapes"
	"cgramap/opgraph"
)

func (m *Mapping) clone() *Mapping {
	c := *m
	c.Graph, c.Placement, c.Routes, c.constants = m.Graph.Clone(), slices.Clone(m.Placement), slices.Clone(m.Routes), slices.Clone(m.constants)
	for _, routes := range [][]Route{c.Routes, c.constants} {
		for i := range routes {
			routes[i].Path = slices.Clone(routes[i].Path)
		}
	}
	return &c
}

// Every single change to a cycle, and every route cut short, makes a mapping illegal.
func TestTheCheckerRefusesEverySmallChange(t *testing.T) {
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
		refuses("a missing constant", func(m *Mapping) { m.constants = m.constants[1:] })
		refuses("a broken order", func(m *Mapping) {
			m.Graph.Orders = append(m.Graph.Orders, opgraph.Order{From: m.Placement[len(m.Placement)-1].Node, To: m.Placement[0].Node})
		})
	}
}

func TestTheCheckerRefusesAPathThatMeetsItself(t *testing.T) {
	m := mustRun(t, graph(t, `s [opcode=add]; s -> s [operand=0, distance=2, init=0]`), machine(t, "4x4"), Options{II: 1})
	path, resources := m.Routes[0].Path, m.Machine.Resources
	readers := resources[path[0].Resource].Readers
	own := readers[slices.IndexFunc(readers, func(id arch.ResourceID) bool { return resources[id].Holds })]
	m.Routes[0].Path = []Step{path[0], {own, path[0].Cycle + 1}, {own, path[0].Cycle + 2}, path[len(path)-1]}
	assert.ErrorContains(t, m.check(), "is needed twice in context 0")
}

func TestTrailsHoldTheRoutedLatencies(t *testing.T) {
	c := newChecker(mustRun(t, graph(t, vecmul), machine(t, "4x4"), Options{}))
	require.NoError(t, c.checkSchedule())
	require.NoError(t, c.checkRoutes())
	require.NoError(t, c.checkTrails())
	c.latency[len(c.latency)-1][0]++
	assert.ErrorContains(t, c.checkTrails(), "do not balance")
}
