package mapper

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/arch"
	"cgramap/internal/testkit/shapes"
)

type fixed Layout

func (f *fixed) Map(context.Context, *Task) (*Layout, error) { return (*Layout)(f), nil }

func layoutOf(m *Mapping) *fixed {
	layout := &fixed{II: m.II}
	for _, p := range m.Placement {
		unit := &m.Machine.Units[p.Unit]
		layout.Placement = append(layout.Placement, Spot{m.Graph.Nodes[p.Node].Name, unit.Row, unit.Col, p.Cycle, unit.Name})
	}
	for _, r := range m.Routes {
		way := Way{From: m.Graph.Nodes[r.From].Name, To: m.Graph.Nodes[r.To].Name, Operand: r.Operand}
		for _, step := range r.Path {
			if resource := &m.Machine.Resources[step.Resource]; resource.Kind == arch.Register {
				way.Path = append(way.Path, Stop{resource.Name, step.Cycle})
			}
		}
		layout.Routes = append(layout.Routes, way)
	}
	return layout
}

func TestALayoutIsKeptAndCompleted(t *testing.T) {
	for _, name := range []string{"4x4", "torus", "adres", "hycube", "multicycle", "fused"} {
		t.Run(name, func(t *testing.T) {
			g, m := shapes.Distances(2, 2), machine(t, name)
			whole := layoutOf(mustRun(t, g, m, Options{}))
			assert.Equal(t, whole, layoutOf(mustRun(t, g, m, Options{Algorithm: whole})))
			for _, kept := range []int{0, len(whole.Routes) / 2} {
				got := layoutOf(mustRun(t, g, m, Options{Algorithm: &fixed{whole.II, whole.Placement, whole.Routes[:kept]}}))
				assert.Equal(t, whole.Placement, got.Placement)
				assert.Equal(t, whole.Routes[:kept], got.Routes[:kept])
			}
		})
	}
}

func TestAnIllegalLayoutIsExplained(t *testing.T) {
	g, m := graph(t, vecmul), machine(t, "4x4")
	legal := fixed{II: 3, Placement: []Spot{{Name: "i"}, {Name: "a", Cycle: 1}, {Name: "b", Row: 1, Cycle: 1}, {Name: "m", Cycle: 2}, {Name: "c", Row: 1, Cycle: 3}}}
	mustRun(t, g, m, Options{Algorithm: &legal})
	for want, change := range map[string]func(l *fixed){
		`II is 0`:                                func(l *fixed) { l.II = 0 },
		`no operation "mm"`:                      func(l *fixed) { l.Placement[3].Name = "mm" },
		`"a" is placed twice`:                    func(l *fixed) { l.Placement[2].Name = "a" },
		`"c" (store) has no place`:               func(l *fixed) { l.Placement = l.Placement[:4] },
		`outside the 4x4 array`:                  func(l *fixed) { l.Placement[0].Row = 4 },
		`where no unit can run this load`:        func(l *fixed) { l.Placement[1].Col = 1 },
		`r0c0.alu is needed twice in context`:    func(l *fixed) { l.Placement[3].Cycle = 3 },
		`starts in cycle -1`:                     func(l *fixed) { l.Placement[0].Cycle = -1 },
		`before cycle 3, but is read in cycle 1`: func(l *fixed) { l.Placement[2].Row = 3 },
		`it ends at r0c0.alu in cycle`:           func(l *fixed) { l.Routes = []Way{{"a", "m", 0, []Stop{}}} },
		`no such edge`:                           func(l *fixed) { l.Routes = []Way{{From: "a", To: "c"}} },
		`no register "r0c0.reg9"`:                func(l *fixed) { l.Routes = []Way{{"a", "m", 0, []Stop{{"r0c0.reg9", 2}}}} },
		`no connection from r0c0.alu in cycle`:   func(l *fixed) { l.Routes = []Way{{"a", "m", 0, []Stop{{"r3c3.reg0", 2}}}} },
		`r0c0.alu cannot read it`:                func(l *fixed) { l.Routes = []Way{{"a", "m", 0, []Stop{{"r0c1.in_w", 2}}}} },
		`r0c0.reg0 is needed twice`: func(l *fixed) {
			l.Routes = []Way{{"a", "m", 0, []Stop{{"r0c0.reg0", 2}}}, {"i", "i", 0, []Stop{{"r0c0.reg0", 1}, {"r0c0.reg0", 2}, {"r0c0.reg0", 3}}}}
		},
	} {
		layout := fixed{II: legal.II, Placement: slices.Clone(legal.Placement)}
		change(&layout)
		_, err := Map(t.Context(), g, m, Options{Algorithm: &layout})
		assert.ErrorIs(t, err, ErrIllegal, want)
		assert.ErrorContains(t, err, want)
	}
}
