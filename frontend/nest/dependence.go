// A schedule breaks a dependence if two instances touch one element, at least one writes it, and the one that ran
// first now runs last. Each way for that to happen is a polyhedron over both instances, which must have no integer point.

package nest

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/internal/diag"
)

// time is one dimension of a schedule.
type time = analysis.Time[analysis.Atom]

// row is one dimension of a statement's time.
type row struct {
	time
	source *dimension // the loop whose name and place a loop over this row takes
}

func timesOf(rows []row) []time {
	times := make([]time, len(rows))
	for i, r := range rows {
		times[i] = r.time
	}
	return times
}

// schedule gives each statement its time. Instances of equal time keep their order.
type schedule func(*statement) []row

func fixed(n int) row { return row{time: time{Form: analysis.Form{Constant: int64(n)}}} }

func (l *dimension) row() row { return row{time{Form: analysis.Whole(l.iteration)}, l} }

// written returns a statement's time as the loops are written, from a depth on.
func (p *statement) written(depth int) []row {
	rows := []row{fixed(p.places[depth])}
	for d := depth; d < len(p.dimensions); d++ {
		rows = append(rows, p.dimensions[d].row(), fixed(p.places[d+1]))
	}
	return rows
}

// meeting returns the pairs of instances in which two accesses may touch one element, or nil if there are none or neither writes.
func (m *model) meeting(a, b *access) *analysis.Pairs[analysis.Atom] {
	if a.Array != b.Array || a.variable != b.variable || !a.writes && !b.writes {
		return nil
	}
	m.isConsulted = true
	pairs := m.Pairs()
	pairs.Require(analysis.First, a.domain...)
	pairs.Require(analysis.Second, b.domain...)
	for i := 0; i < len(a.indices) && len(a.indices) == len(b.indices); i++ {
		pairs.Equate(a.indices[i], b.indices[i])
	}
	if pairs.IsEmpty() {
		return nil
	}
	return pairs
}

// broken returns a dependence from one statement to another that their new times reverse, or nil.
// narrow, unless it is nil, leaves out the pairs that keep their order whatever those times say.
func (m *model) broken(from, to *statement, fromTime, toTime []row, narrow func(*analysis.Pairs[analysis.Atom])) (fault error) {
	for i := range from.accesses {
		for k := range to.accesses {
			a, b := &from.accesses[i], &to.accesses[k]
			pairs := m.meeting(a, b)
			if pairs != nil && narrow != nil {
				narrow(pairs)
			}
			report := func(reversed poly.Polyhedron) bool {
				fault = diag.Errorf(diag.Pos{}, "it would break a dependence: %s comes before %s, %s", a, strings.TrimSuffix(b.String(), ","), distance(pairs, reversed, from, to)).
					WithHint("%s", m.remedy(a, b))
				return true
			}
			isReversed := func(depends poly.Polyhedron) bool {
				return pairs.Precedes(depends, analysis.Second, timesOf(fromTime), timesOf(toTime), report)
			}
			if pairs != nil && pairs.Precedes(pairs.Polyhedron, analysis.First, timesOf(from.written(0)), timesOf(to.written(0)), isReversed) {
				return fault
			}
		}
	}
	return nil
}

// remedy says what might do away with a dependence, or nothing.
func (m *model) remedy(a, b *access) string {
	switch regrouped := analysis.Reductions(m.loops, true); {
	case regrouped.Vars[a.variable] != 0 || regrouped.Arrays[a.Array] != 0:
		return fmt.Sprintf("%s lets a floating-point reduction run in another order", diag.FastMath)
	case a.variable != nil:
		return fmt.Sprintf("all iterations share %s; compute it from the counters, or give each its own element of an array", a.variable.Name)
	case !a.isAffine() || !b.isAffine():
		return "a subscript is tested exactly only if it is affine in the counters, as in a[i][j] or a[i * n + j]"
	}
	return ""
}

func (m *model) check(times schedule) error {
	for _, from := range m.statements {
		for _, to := range m.statements {
			if err := m.broken(from, to, times(from), times(to), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// distance describes the nearest pair of instances in p, by the iterations of the loops that stand at the same depth around both.
func distance(pairs *analysis.Pairs[analysis.Atom], p poly.Polyhedron, from, to *statement) string {
	var names, steps []string
	for d := range min(len(from.dimensions), len(to.dimensions)) {
		lead := pairs.Lead(analysis.Whole(from.dimensions[d].iteration), analysis.Whole(to.dimensions[d].iteration))
		nearest := analysis.Distance(p, lead)
		p = p.And(poly.WhereZero(lead.Minus(poly.Constant(nearest))))
		names, steps = append(names, from.dimensions[d].Counter.Name), append(steps, fmt.Sprint(nearest))
	}
	return fmt.Sprintf("at a distance of (%s) in (%s)", strings.Join(steps, ", "), strings.Join(names, ", "))
}

func (a *access) isAffine() bool {
	return !slices.ContainsFunc(a.indices, func(i subscript) bool { return !i.IsAffine })
}

func (a *access) String() string {
	kind, doubt := "read", ""
	if a.writes {
		kind = "write"
	}
	if a.variable != nil {
		return fmt.Sprintf("the %s of %s at line %d", kind, a.variable.Name, a.pos.Line)
	}
	if !a.isAffine() {
		doubt = ", which may be any element,"
	}
	return fmt.Sprintf("the %s of %s at line %d%s", kind, cprint.Describe(&ir.Load{Access: a.Access}), a.pos.Line, doubt)
}
