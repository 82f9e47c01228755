package analysis_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
	"cgramap/opgraph"
)

// describe runs the file tests of an archive, each on a C kernel after simplify.
func describe(t *testing.T, archive string, lines func(p *ir.Program) []string) {
	t.Helper()
	filetest.Run(t, "testdata/"+archive+".txtar", func(t *testing.T, _, c string) string {
		return strings.Join(lines(irtest.Compile(t, c, "simplify")), "\n")
	})
}

func formText(l analysis.Form) string {
	var parts []string
	for _, t := range l.Terms {
		parts = append(parts, fmt.Sprintf("%d*%s", t.Coefficient, irtest.Expr(t.Atom.Expr)))
	}
	return strings.Join(append(parts, fmt.Sprint(l.Constant)), " + ")
}

func TestCountedLoops(t *testing.T) {
	describe(t, "counted", func(p *ir.Program) (lines []string) {
		body := p.Kernel().Body
		for i, s := range body {
			loop, isLoop := s.(*ir.Loop)
			if !isLoop {
				continue
			}
			text := "not counted"
			if f := analysis.AsFor(loop); f != nil {
				analysis.TakeStart(f, slices.Clone(body[:i]))
				text = fmt.Sprintf("from %s by %d short of %s; trips %s; test %s", irtest.Expr(f.Start), f.Step, irtest.Expr(f.Limit), irtest.Expr(analysis.Trips(f, false)), irtest.Expr(f.Test))
			}
			lines = append(lines, fmt.Sprintf("line %d: %s", loop.Pos.Line, text))
		}
		return lines
	})
}

func TestLinearForms(t *testing.T) {
	describe(t, "forms", func(p *ir.Program) (lines []string) {
		for store := range ir.Find[*ir.Store](p.Kernel().Body) {
			lines = append(lines, irtest.Expr(store.Value),
				"  modular:   "+formText(analysis.FormOf(store.Value, analysis.Modular)),
				"  in bounds: "+formText(analysis.FormOf(store.Value, analysis.InBounds)),
				"  exact:     "+formText(analysis.FormOf(store.Value, analysis.Exact)),
				"  tidy:      "+irtest.Expr(analysis.Tidy(store.Value)))
		}
		return lines
	})
}

func TestValueRanges(t *testing.T) {
	describe(t, "ranges", func(p *ir.Program) (lines []string) {
		analysis.Walk(p.Kernel().Body, func(s ir.Stmt, known *analysis.Knowledge) (ir.Block, bool) {
			if store, ok := s.(*ir.Store); ok {
				values := analysis.NewRanges(known.Conditions).Of(store.Value)
				lines = append(lines, fmt.Sprintf("%s is from %.0f to %.0f", irtest.Expr(store.Value), values.Low+0, values.High+0))
			}
			return nil, true
		})
		return lines
	})
}

// Each case is a perfect nest, whose counters rise by 1, around a store.
func TestDependences(t *testing.T) {
	describe(t, "dependences", func(p *ir.Program) (lines []string) {
		space := analysis.NewSpace(p.Kernel().Body)
		var domain []analysis.Form
		var times []analysis.Time[analysis.Atom]
		read := func(e ir.Expr) analysis.Form { return analysis.FormOf(e, analysis.Exact) }
		b := p.Kernel().Body
		for ir.Has[*ir.Loop](b) {
			f := analysis.AsFor(b[1].(*ir.Loop))
			analysis.TakeStart(f, b[:1])
			space.Iterations[f.Counter] = true
			lower, _ := space.Constraints(analysis.Slack(opgraph.Sle, read(f.Start), read(f.Counter)), read)
			upper, _ := space.Constraints(analysis.Slack(opgraph.Slt, read(f.Counter), read(f.Limit)), read)
			domain, times, b = slices.Concat(domain, lower, upper), append(times, analysis.Time[analysis.Atom]{Form: read(f.Counter)}), f.Body
		}
		store := b[0].(*ir.Store)
		ir.Inspect(store.Value, func(e ir.Expr) {
			if load, ok := e.(*ir.Load); ok && load.Array == store.Array {
				lines = append(lines, fmt.Sprintf("%s after the store: %s; before it: %s", irtest.Expr(load),
					nearest(t, space, domain, times, store.Access, load.Access), nearest(t, space, domain, times, load.Access, store.Access)))
			}
		})
		return lines
	})
}

// nearest returns a least distance from an instance of one access to a later instance of another at the same element.
func nearest(t *testing.T, space *analysis.Space, domain []analysis.Form, times []analysis.Time[analysis.Atom], first, second ir.Access) string {
	t.Helper()
	text, pairs := "never", space.Pairs()
	require.NoError(t, poly.Try(func() {
		subscript := func(e ir.Expr) analysis.Subscript[analysis.Atom] {
			return space.Subscript(analysis.FormOf(e, analysis.InBounds), domain)
		}
		pairs.Require(analysis.First, domain...)
		pairs.Require(analysis.Second, domain...)
		for i := range first.Index {
			pairs.Equate(subscript(first.Index[i]), subscript(second.Index[i]))
		}
		pairs.Precedes(pairs.Polyhedron, analysis.First, times, times, func(part poly.Polyhedron) bool {
			var distances []int64
			for _, time := range times {
				lead := pairs.Lead(time.Form, time.Form)
				distance := analysis.Distance(part, lead)
				part, distances = part.And(poly.WhereZero(lead.Minus(poly.Constant(distance)))), append(distances, distance)
			}
			text = fmt.Sprint(distances)
			return true
		})
	}))
	return text
}

func TestAliases(t *testing.T) {
	describe(t, "aliases", func(p *ir.Program) (lines []string) {
		aliases := analysis.FindAliases(p)
		for _, f := range p.Funcs {
			if shared := aliases.SharedIn(f); shared != nil {
				lines = append(lines, fmt.Sprintf("%s: %s may overlap", f.Name, shared.Name))
			} else {
				lines = append(lines, f.Name+": apart")
			}
		}
		return slices.Sorted(slices.Values(lines))
	})
}

func TestLoopsVariablesAndReductions(t *testing.T) {
	names := func(vars iter.Seq[*ir.Var]) (list []string) {
		for v := range vars {
			list = append(list, v.Name)
		}
		return slices.Sorted(slices.Values(list))
	}
	describe(t, "variables", func(p *ir.Program) (lines []string) {
		live := analysis.Analyze(p.Kernel())
		for loop := range ir.Find[*ir.Loop](p.Kernel().Body) {
			exposed, defined := analysis.Inflow(loop.Body)
			lines = append(lines, fmt.Sprintf("line %d: takes %v, always sets %v, leaves %v, reduces %v, with fast math %v", loop.Pos.Line,
				names(maps.Keys(exposed)), names(maps.Keys(defined)), names(maps.Keys(live.Leaving(loop))),
				names(maps.Keys(analysis.Reductions(loop.Body, false).Vars)), names(maps.Keys(analysis.Reductions(loop.Body, true).Vars))))
		}
		return lines
	})
}
