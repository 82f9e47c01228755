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

// row is one dimension of a piece's time: its form, or with a tile size that form divided and rounded down.
type row struct {
	form   linear
	tile   int64
	source *level // the loop whose name and place a loop over this row takes
}

// schedule gives each piece its time. Instances of equal time keep their order.
type schedule func(*piece) []row

func fixed(n int) row { return row{form: number(int64(n))} }

func (l *level) row() row { return row{form: atom(l.iteration), source: l} }

// written returns a piece's time as the loops are written, from a depth on.
func (p *piece) written(depth int) []row {
	rows := []row{fixed(p.places[depth])}
	for d := depth; d < len(p.levels); d++ {
		rows = append(rows, p.levels[d].row(), fixed(p.places[d+1]))
	}
	return rows
}

// system numbers the variables of two instances. They share the parameters.
type system struct {
	numbers    map[unknown]int
	iterations map[*ir.Var]bool
	count      int
}

type unknown struct {
	atom   ir.Expr
	second bool
}

func (s *system) variable() poly.Affine {
	s.count++
	return poly.Variable(s.count)
}

func (s *system) affine(l linear, second bool) poly.Affine {
	numbers := make([]int, len(l.terms))
	for i, t := range l.terms {
		v, _ := t.atom.(*ir.Var)
		key := unknown{t.atom, second && s.iterations[v]}
		if s.numbers[key] == 0 {
			s.count++
			s.numbers[key] = s.count
		}
		numbers[i] = s.numbers[key]
	}
	a := make(poly.Affine, s.count+1)
	a[0] = l.constant
	for i, t := range l.terms {
		a[numbers[i]] += t.coefficient
	}
	return a
}

func (s *system) all(forms []linear, second bool) (rows []poly.Affine) {
	for _, form := range forms {
		rows = append(rows, s.affine(form, second))
	}
	return rows
}

// time returns a row's value, and adds to p what defines it.
func (s *system) time(p *poly.Polyhedron, r row, second bool) poly.Affine {
	form := s.affine(r.form, second)
	if r.tile == 0 {
		return form
	}
	tile := s.variable()
	*p = p.And(inTile(form, tile, r.tile))
	return tile
}

func inTile(form, tile poly.Affine, size int64) poly.Polyhedron {
	offset := form.Minus(tile.Times(size))
	return poly.Where(offset, poly.Constant(size-1).Minus(offset))
}

func implies(domain []linear, nonNegative linear) bool {
	s := &system{numbers: map[unknown]int{}}
	return poly.Where(s.all(domain, false)...).Implies(s.affine(nonNegative, false))
}

// meeting returns the pairs of instances in which two accesses may touch one element.
func (m *model) meeting(a, b *access) (*system, poly.Polyhedron, bool) {
	if a.Array != b.Array || a.variable != b.variable || !a.writes && !b.writes {
		return nil, poly.Polyhedron{}, false
	}
	m.isConsulted = true
	s := &system{numbers: map[unknown]int{}, iterations: m.iterations}
	p := poly.Where(append(s.all(a.domain, false), s.all(b.domain, true)...)...)
	for i := 0; i < len(a.indices) && len(a.indices) == len(b.indices); i++ {
		for x, y := &a.indices[i], &b.indices[i]; x != nil && x.isAffine && y.isAffine && ir.Equal(x.width, y.width); x, y = x.row, y.row {
			p.Zero = append(p.Zero, s.affine(x.form, false).Minus(s.affine(y.form, true)))
		}
	}
	return s, p, !p.IsEmpty()
}

// precedes calls found with each part of p in which one instance is earlier than the other, until it returns true.
// It ends with what is left of p where their times are equal.
func (s *system) precedes(p poly.Polyhedron, first, second []row, reversed bool, found func(poly.Polyhedron) bool) bool {
	for i := range min(len(first), len(second)) {
		lead := s.time(&p, second[i], true).Minus(s.time(&p, first[i], false))
		if reversed {
			lead = lead.Times(-1)
		}
		if lead.IsConstant() {
			if lead.At(0) != 0 {
				return lead.At(0) > 0 && !p.IsEmpty() && found(p)
			}
			continue
		}
		if earlier := p.And(poly.Where(lead.Plus(poly.Constant(-1)))); !earlier.IsEmpty() && found(earlier) {
			return true
		}
		p = p.And(poly.WhereZero(lead))
	}
	return false
}

// broken returns a dependence from one piece to another that their new times reverse, or nil.
func (m *model) broken(from, to *piece, fromTime, toTime []row) (fault error) {
	for i := range from.accesses {
		for k := range to.accesses {
			a, b := &from.accesses[i], &to.accesses[k]
			s, meets, ok := m.meeting(a, b)
			if ok && s.precedes(meets, from.written(0), to.written(0), false, func(depends poly.Polyhedron) bool {
				return s.precedes(depends, fromTime, toTime, true, func(reversed poly.Polyhedron) bool {
					fault = diag.Errorf(diag.Pos{}, "it would break a dependence: %s comes before %s, %s", a, strings.TrimSuffix(b.String(), ","), s.distance(reversed, from, to)).
						WithHint("%s", m.remedy(a, b))
					return true
				})
			}) {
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
		return "--fast-math lets a floating-point reduction run in another order"
	case a.variable != nil:
		return fmt.Sprintf("all iterations share %s; compute it from the counters, or give each its own element of an array", a.variable.Name)
	case !a.isAffine() || !b.isAffine():
		return "a subscript is tested exactly only if it is affine in the counters, as in a[i][j] or a[i * n + j]"
	}
	return ""
}

func (m *model) check(times schedule) error {
	for _, from := range m.pieces {
		for _, to := range m.pieces {
			if err := m.broken(from, to, times(from), times(to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// distance describes the nearest pair of instances in p, by the iterations of the loops that stand at the same depth around both.
func (s *system) distance(p poly.Polyhedron, from, to *piece) string {
	var names, steps []string
	for d := range min(len(from.levels), len(to.levels)) {
		gap := s.affine(atom(to.levels[d].iteration), true).Minus(s.affine(atom(from.levels[d].iteration), false))
		side, sign := p.And(poly.Where(gap)), int64(1)
		if side.IsEmpty() {
			side, sign = p, -1
		}
		least, _ := side.Least(gap.Times(sign))
		p = p.And(poly.WhereZero(gap.Minus(poly.Constant(sign * least))))
		names, steps = append(names, from.levels[d].counter.Name), append(steps, fmt.Sprint(sign*least))
	}
	return fmt.Sprintf("at a distance of (%s) in (%s)", strings.Join(steps, ", "), strings.Join(names, ", "))
}

func (a *access) isAffine() bool {
	return !slices.ContainsFunc(a.indices, func(i index) bool { return !i.isAffine })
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
