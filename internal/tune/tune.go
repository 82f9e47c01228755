// Package tune chooses the pragmas that make a kernel take the fewest cycles. It takes one nest at a time. Budgets count
// work and not time, so the choice is the same on any computer and any number of threads.
package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
	"cgramap/internal/pricing"
)

// Choice is the pragmas for the loop at a place, each without its "#pragma".
type Choice struct {
	Pos   diag.Pos
	Lines []string
}

// Task is what to tune, and for what.
type Task struct {
	Program    *ir.Program // before the pass that applies pragmas
	Written    *ir.Program // as the user wrote it
	Footprints footprint.Footprints
	Data       *data.Set
	FastMath   bool
	Finish     func(*ir.Program) error // runs that pass and those after it
	pricing.Search
}

type tuner struct {
	Task
	options        nest.Options
	mostIterations int64
	isStatic       bool // a nest's launches depend on no other nest, and on nothing that the array computes
}

// budget is the work of one kernel's search, at an effort of 1.
const budget = 4_000_000

// Apply returns a copy of p with the choices written into it.
func Apply(p *ir.Program, choices []Choice) *ir.Program {
	for _, c := range choices {
		p = withPragmas(p, c.Pos, c.Lines)
	}
	return p
}

// Choose returns pragmas for the nests that have none. If ctx ends, they are the best so far.
func Choose(ctx context.Context, task Task) []Choice {
	t := &tuner{Task: task, options: nest.Options{FastMath: task.FastMath, Unguarded: true}, mostIterations: 4*task.Operations + 1<<10}
	whole, err := t.profile(ctx, t.Program, true)
	if err != nil {
		return nil
	}
	nests := t.nests()
	shares, total := t.weigh(ctx, nests, whole)
	var choices []Choice
	for i, loop := range nests {
		if loop.Counter == "" || shares[i] == 0 {
			continue
		}
		allowed := int64(float64(budget*max(t.Effort, 1)) * (0.5/float64(len(nests)) + 0.5*float64(shares[i])/float64(total)))
		if lines := newSearch(t, allowed).nest(ctx, draft{program: isolate(t.Program, loop.Source.Pos, t.isStatic)}); len(lines) > 0 {
			choices = append(choices, Choice{loop.Source.Pos, lines})
		}
	}
	return t.joinNeighbours(ctx, nests, choices)
}

// nests returns the outermost loops that pragmas can change, each place once. A loop that is not a counted one gives way to those inside it.
func (t *tuner) nests() (nests []nest.Loop) {
	open := map[diag.Pos]bool{}
	for _, f := range t.Written.Funcs {
		for loop := range ir.Find[*ir.Loop](f.Body) {
			open[loop.Pos] = true
		}
	}
	closeUsers(t.Program.Kernel().Body, open)
	outline := nest.Outline(t.Program.Kernel().Body)
	covered := make([]bool, len(outline))
	for i, loop := range outline {
		if covered[i] = loop.Parent != nest.Unknown && (covered[loop.Parent] || outline[loop.Parent].Counter != ""); covered[i] {
			open[loop.Source.Pos] = false // a function's loop may be outermost in one call and not in another
		}
	}
	for _, loop := range outline {
		if open[loop.Source.Pos] && (loop.Counter != "" || loop.Children == 0) {
			nests, open[loop.Source.Pos] = append(nests, loop), false
		}
	}
	return nests
}

// closeUsers leaves to the user each nest that has a pragma above or in it, and the loop after it, which that pragma may join.
func closeUsers(b ir.Block, open map[diag.Pos]bool) {
	closing := 0
	for _, s := range b {
		_, isLoop := s.(*ir.Loop)
		if pragma, isPragma := s.(*ir.Pragma); isPragma && nest.HasPragmas(ir.Block{s}) {
			closing = max(closing, 1) + nest.Joins(pragma)
		}
		if isLoop && (closing > 0 || nest.HasPragmas(ir.Block{s})) {
			for loop := range ir.Find[*ir.Loop](ir.Block{s}) {
				open[loop.Pos] = false
			}
			closing = max(closing-1, 0)
		}
		for _, inner := range ir.Blocks(s) {
			closeUsers(*inner, open)
		}
	}
}

// weigh returns each nest's cycles, and finds out whether nests can be priced alone.
func (t *tuner) weigh(ctx context.Context, nests []nest.Loop, whole *Profile) (shares []int64, total int64) {
	var iterations int64
	for _, loop := range nests {
		var cycles int64
		if alone, err := t.profile(ctx, isolate(t.Program, loop.Source.Pos, true), false); err == nil && alone.iterations() > 0 {
			cycles, _ = t.Price(alone.run(), pricing.Forecast)
			iterations += alone.iterations()
		}
		shares, total = append(shares, cycles), total+cycles
	}
	if t.isStatic = iterations == whole.iterations(); !t.isStatic {
		return slices.Repeat([]int64{1}, len(nests)), int64(len(nests))
	}
	return shares, total
}

// joinNeighbours tries each two innermost loops that follow each other side by side, in place of what was chosen for each.
func (t *tuner) joinNeighbours(ctx context.Context, nests []nest.Loop, choices []Choice) []Choice {
	price := func(choices []Choice) (int64, bool) {
		profile, err := t.profile(ctx, Apply(t.Program, choices), !t.isStatic)
		if err != nil {
			return 0, false
		}
		return t.Price(profile.run(), pricing.Mapped)
	}
	for i := 0; i+1 < len(nests); i++ {
		first, second := nests[i], nests[i+1]
		if !first.Followed || first.Children+second.Children > 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(choices), func(c Choice) bool { return c.Pos == first.Source.Pos || c.Pos == second.Source.Pos })
		joined := append(others, Choice{first.Source.Pos, []string{line(0, "together")}})
		if after, possible := price(joined); possible {
			if before, _ := price(choices); after < before {
				choices, i = joined, i+1
			}
		}
	}
	return choices
}

// specialisation fixes the parameters that bound the loops of a nest, so that its trips are known.
func (t *tuner) specialisation(d draft) []string {
	scope := marked(d.program)[0]
	assigned := d.program.Kernel().Body.Assigned()
	var settings []string
	note := func(e ir.Expr) {
		v, ok := e.(*ir.Var)
		if !ok || v.Scalar.IsFloat() || slices.Contains(assigned, v) || !slices.ContainsFunc(d.program.Kernel().Params, func(p ir.Param) bool { return p.Var == v }) {
			return
		}
		if setting := fmt.Sprintf("%s=%d", v.Name, int64(t.Data.Scalars[v.Name])); !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	for _, loop := range nest.Outline(scope.Body) {
		for _, bound := range loop.Bounds {
			ir.Inspect(bound, note)
		}
	}
	if settings == nil {
		return nil
	}
	return []string{line(0, "specialize(%s)", strings.Join(settings, ", "))}
}

// withoutFallback drops the loops that specialize keeps for other sizes, which this data never runs.
func withoutFallback(d draft) draft {
	for _, scope := range marked(d.program) {
		last := len(scope.Body) - 1
		scope.Body = append(scope.Body[:last], scope.Body[last].(*ir.If).Then...)
	}
	return d
}
