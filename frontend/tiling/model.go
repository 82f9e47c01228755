// This file extracts the polyhedral model of an explicit nest: its loops, and each access with the iterations in which it may run.

package tiling

import (
	"errors"
	"maps"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/opgraph"
)

// loop is a counted loop with affine bounds. Its position rises, and is the counter or the counter's negative.
type loop struct {
	*ir.For
	parent       *loop
	position     poly.Affine
	starts, ends []poly.Affine // the greatest of the former is its first position, and the least of the latter lies past its last
	// digits are its variables. A flattened loop has one for each loop that it was made of, and its position is their sum by the weights.
	digits  []int
	weights []int64
	domain  poly.Polyhedron // with that of the loops around it
	// isPlain says that only loops stand around it, so that a tile may run a part of it.
	isPlain bool
	place   int // in the text
	axis    *axis
	// runs and trips are guesses: how often it starts in one run of the nest, and how many iterations it then makes.
	runs, trips float64
}

// coordinate returns what tiles cut, and how much of that one iteration takes.
func (l *loop) coordinate() (form poly.Affine, length int64) {
	if len(l.digits) > 1 {
		return poly.Variable(l.digits[0]), 1
	}
	return l.position, l.Stride()
}

func (l *loop) direction() int64 { return l.Step / l.Stride() }

// isWithin reports whether l is another loop or lies in it. Every loop lies in nil.
func (l *loop) isWithin(outer *loop) bool {
	for ; l != outer; l = l.parent {
		if l == nil {
			return false
		}
	}
	return true
}

// site is a place in the nest, and the iterations in which control may get there.
type site struct {
	outer *site
	// otherArm is set at the start of an arm of a branch. Control that gets to outer gets to one of the two.
	otherArm *site
	loop     *loop // the innermost around it
	domain   poly.Polyhedron
	isSure   bool // control gets there in all of the domain
	// path is a test of the counters that holds exactly where control gets there, within its loops. It is nil if there is none.
	path ir.Expr
	// repeats says that a loop around it is not in the model, so that control may get there often in one iteration.
	repeats bool
	// plain is the innermost plain loop around it, and place that of the statement of that loop which holds it.
	// The statements between two plain loops share a place.
	plain *loop
	place int
	runs  float64
}

func (s *site) inside(change func(*site)) *site {
	inner := *s
	inner.outer, inner.otherArm = s, nil
	change(&inner)
	return &inner
}

func (s *site) unsure() *site { return s.inside(func(s *site) { s.isSure, s.path = false, nil }) }

func (s *site) isWithin(outer *site) bool {
	return s != nil && (s == outer || s.outer.isWithin(outer))
}

// access is a load or a store as it is written.
type access struct {
	*site
	written *ir.Access
	writes  bool
	index   []poly.Affine // one for each dimension of its array's shape; nil if it may be any element
}

type model struct {
	*space
	root     *loop
	loops    []*loop // in the order of the text
	accesses []*access
	places   map[ir.Stmt]int // of the statements of plain loops
	breaks   map[*ir.Label][]*site
	count    int // of places
	arrays   []*array
	axes     []*axis
	carried  []*web
	repeated map[ir.Stmt]bool // the assignments that every tile makes
}

var (
	errNotAffine = errors.New("its bounds are not affine")
	errTooLarge  = errors.New("its bounds or subscripts are too large")
)

func newModel(root *ir.For, g guesses) (*model, error) {
	m := &model{places: map[ir.Stmt]int{}, breaks: map[*ir.Label][]*site{}, space: &space{
		variables: make([]variable, 1), changes: analysis.EffectsOf(ir.Block{root}), counters: map[*ir.Var]poly.Affine{}, guesses: g, setUp: code{at: root.At},
	}}
	start := &site{isSure: true, path: number(1), runs: 1}
	if ir.Has[*ir.Trap](root.Body) {
		start = start.unsure()
	}
	if err := m.loop(root, start, true); err != nil {
		return nil, err
	}
	m.root = m.loops[0]
	return m, nil
}

func (m *model) loop(f *ir.For, around *site, isPlain bool) error {
	m.expr(f.Start, around)
	m.expr(f.Limit, around)
	l := m.enter(f, around)
	if l == nil && (f.Test != nil || around.loop == nil) { // the guard could not show that its limit says all
		return errNotAffine
	} else if l == nil {
		return m.block(f.Body, repeating(around), false)
	}
	m.count++
	l.isPlain, l.place, m.loops = isPlain, m.count, append(m.loops, l)
	return m.block(f.Body, around.inside(func(s *site) {
		if s.loop, s.domain, s.runs = l, l.domain, l.runs*l.trips; isPlain {
			s.plain = l
		}
	}), isPlain)
}

// repeating returns the site in a loop of which nothing is known.
func repeating(around *site) *site {
	const usualTrips = 8
	return around.unsure().inside(func(s *site) { s.repeats, s.runs = true, s.runs*usualTrips })
}

func (m *model) block(b ir.Block, at *site, isPlain bool) error {
	for i, s := range b {
		f, isFor := s.(*ir.For)
		if isPlain && (i == 0 || isFor || m.count != at.place) {
			m.count++
			at = at.inside(func(s *site) { s.place = m.count })
		}
		if isPlain {
			m.places[s] = at.place
		}
		var err error
		switch s := s.(type) {
		case *ir.For:
			err = m.loop(f, at, isPlain)
		case *ir.If:
			m.expr(s.Cond, at)
			then, otherwise := m.arms(at, s.Cond)
			err = errors.Join(m.block(s.Then, then, false), m.block(s.Else, otherwise, false))
			if err == nil && endsInJump(s.Then) && analysis.Escape(s.Else) == nil && !isPlain {
				at = otherwise
				continue
			}
		case *ir.Break:
			m.breaks[s.Label] = append(m.breaks[s.Label], at)
		case *ir.Scope:
			m.breaks[s.Label] = nil
			err = m.block(s.Body, at, false)
			// A case of a switch follows a scope that control leaves for it in one place.
			if from := m.breaks[s.Label]; err == nil && len(from) == 1 && !from[0].repeats && endsInJump(s.Body) && !isPlain {
				at = from[0]
				continue
			}
		default:
			inner := at
			if _, repeats := s.(*ir.Loop); repeats {
				inner = repeating(at)
			}
			for _, e := range ir.Exprs(s) {
				m.expr(*e, inner)
			}
			if store, isStore := s.(*ir.Store); isStore {
				m.accesses = append(m.accesses, &access{site: at, written: &store.Access, writes: true})
			}
			for _, body := range ir.Blocks(s) {
				err = errors.Join(err, m.block(*body, inner, false))
			}
		}
		if err != nil {
			return err
		}
		if analysis.Escape(ir.Block{s}) != nil {
			at = at.unsure()
		}
	}
	return nil
}

func endsInJump(b ir.Block) bool { return len(b) > 0 && ir.IsJump(b[len(b)-1]) }

func (m *model) arms(at *site, test ir.Expr) (then, otherwise *site) {
	otherwise, then = m.branch(at, test, false), m.branch(at, test, true)
	then.otherArm, otherwise.otherArm = otherwise, then
	return then, otherwise
}

func (m *model) branch(at *site, test ir.Expr, holds bool) *site {
	domain, isAll := m.assuming(at.domain, test, holds)
	var path ir.Expr
	if at.path != nil && m.followsCounters(test) && !ir.ReadsMemory(test) && !analysis.MayFault(test) && !test.Type().IsFloat() {
		if test = ir.Truth(test); !holds {
			test = ir.Not(test)
		}
		path = allOf(at.path, test)
	}
	return at.inside(func(s *site) { s.domain, s.isSure, s.path = domain, s.isSure && isAll, path })
}

// expr adds the loads of e. It leaves out those that never change, which the host makes before a launch.
func (m *model) expr(e ir.Expr, at *site) {
	if !ir.ReadsMemory(e) || m.changes.Leaves(e) {
		return
	}
	if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Select {
		m.expr(op.Args[0], at)
		for i, arg := range op.Args[1:] {
			if ir.ReadsMemory(arg) {
				m.expr(arg, m.branch(at, op.Args[0], i == 0))
			}
		}
		return
	}
	for _, operand := range ir.Operands(e) {
		m.expr(operand, at)
	}
	if load, isLoad := e.(*ir.Load); isLoad {
		m.accesses = append(m.accesses, &access{site: at, written: &load.Access})
	}
}

// limits returns the positions that a bound is the greatest or the least of.
func (m *model) limits(e ir.Expr, greatest bool, l *loop, domain poly.Polyhedron) ([]poly.Affine, bool) {
	if op, isOp := e.(*ir.Op); isOp && !op.IsClamp && (!m.changes.Leaves(e) || l.Stride() == 1 && !slices.ContainsFunc(op.Args, m.mayBeHuge)) {
		if operands, greater := analysis.AsExtreme(e); operands != nil && greater == (greatest == (l.Step > 0)) {
			first, hasFirst := m.limits(operands[0], greatest, l, domain)
			second, hasSecond := m.limits(operands[1], greatest, l, domain)
			return append(first, second...), hasFirst && hasSecond
		}
	}
	form, ok := m.exact(e, domain)
	return []poly.Affine{form.Times(l.direction())}, ok
}

// mayBeHuge tells a value that may stand for no limit at all, which would not pass the guard.
func (m *model) mayBeHuge(e ir.Expr) bool {
	values, isKnown := m.guesses.of(e)
	return !isKnown || !values.Within(analysis.Between(-largest/256, largest/256))
}

// enter gives a loop its variables. It returns nil if its bounds are not affine.
func (m *model) enter(f *ir.For, around *site) *loop {
	if !m.followsCounters(f.Start) || !m.followsCounters(f.Limit) || !f.Counter.Scalar.IsSigned() && f.Step < -1 {
		return nil
	}
	l := &loop{For: f, parent: around.loop, runs: around.runs}
	var hasStarts, hasEnds bool
	l.starts, hasStarts = m.limits(f.Start, true, l, around.domain)
	l.ends, hasEnds = m.limits(f.Limit, false, l, around.domain)
	if !hasStarts || !hasEnds || f.Stride() > 1 && len(l.starts) > 1 {
		return nil
	}
	span := l.ends[0].Minus(l.starts[0])
	if test, isOp := f.Test.(*ir.Op); isOp && test.Code == opgraph.Ne && (len(l.starts)+len(l.ends) > 2 || !m.isNatural(span, around.domain)) {
		return nil
	}
	l.trips = m.meanOf(span)
	for _, end := range l.ends {
		for _, start := range l.starts {
			l.trips = min(l.trips, m.meanOf(end.Minus(start)))
		}
	}
	l.trips = max(l.trips/float64(f.Stride()), 1)
	if l.weights = weightsOf(f); len(l.weights) > 1 {
		l.domain = around.domain.And(m.split(l, span.At(0)))
	} else {
		l.domain = around.domain.And(m.counting(l, span))
	}
	m.counters[f.Counter], m.used = l.position.Times(l.direction()), append(m.used, l.position)
	return l
}

// counting gives a loop one variable: its position or, with a longer step, the number of its iteration.
func (m *model) counting(l *loop, span poly.Affine) (bounds poly.Polyhedron) {
	position := mul(ir.Convert(l.Counter, opgraph.I32), number(l.direction()))
	v := variable{kind: iteration, expr: position, within: slices.Concat(l.starts, l.ends), mean: m.meanOf(l.starts[0]) + (l.trips-1)/2}
	if l.Stride() == 1 {
		l.digits = []int{m.newVariable(v)}
		l.position = poly.Variable(l.digits[0])
		for _, start := range l.starts {
			bounds.NonNegative = append(bounds.NonNegative, l.position.Minus(start))
		}
	} else {
		last := m.lastIteration(span, l.Stride())
		v.expr, v.mean = analysis.Floor(sub(position, m.build(l.starts[0], nil)), l.Stride()), (l.trips-1)/2
		v.within, v.divisor = []poly.Affine{{}, span}, l.Stride()
		l.digits = []int{m.newVariable(v)}
		n := poly.Variable(l.digits[0])
		if l.position, bounds = l.starts[0].Plus(n.Times(l.Stride())), poly.Where(n); last != nil && len(l.ends) == 1 {
			return poly.Where(n, last.Minus(n))
		}
	}
	for _, end := range l.ends {
		bounds.NonNegative = append(bounds.NonNegative, l.position.Minus(end).Complement())
	}
	return bounds
}

// lastIteration returns the number of a loop's last iteration, or nil if that follows outer counters.
func (m *model) lastIteration(span poly.Affine, stride int64) poly.Affine {
	switch span = plus(span, -1); {
	case span.IsConstant():
		return poly.Constant(poly.FloorDiv(span.At(0), stride))
	case m.varies(span):
		return nil
	}
	last := poly.Variable(m.parameter(analysis.Floor(m.build(span, nil), stride)))
	m.facts = m.facts.And(analysis.Quotient(last, span, stride))
	return last
}

// weightsOf finds the lengths of the loops that were flattened into one, by the divisions of its counter. Any would be right.
func weightsOf(f *ir.For) []int64 {
	trips, isConstant := ir.IntValue(f.Limit)
	if !isConstant || !ir.IsInt(f.Start, 0) || f.Step != 1 || f.Counter.Scalar != opgraph.I32 {
		return []int64{1}
	}
	divisors := map[int64]bool{1: true}
	f.Body.Inspect(func(e ir.Expr) {
		if op, isOp := e.(*ir.Op); isOp && op.Code == opgraph.Div {
			dividend, divisor, _ := asDivision(op)
			if divisor > 0 && analysis.FormOf(dividend, analysis.Modular).CoefficientOf(analysis.Atom{Expr: f.Counter}) == 1 {
				divisors[divisor] = true
			}
		}
	})
	var weights []int64
	for _, divisor := range slices.Backward(slices.Sorted(maps.Keys(divisors))) {
		if divisor == 1 || divisor < trips && trips%divisor == 0 {
			weights, trips = append(weights, divisor), divisor
		}
	}
	return weights
}

// split gives a flattened loop its digits.
func (m *model) split(l *loop, trips int64) (bounds poly.Polyhedron) {
	rest := ir.Expr(l.Counter)
	for _, weight := range l.weights {
		last, digit := poly.Constant(trips/weight-1), ir.Apply(opgraph.Div, rest, number(weight))
		if weight == 1 {
			digit = rest
		}
		v := m.newVariable(variable{kind: iteration, expr: digit, within: []poly.Affine{{}, last}, mean: m.meanOf(last) / 2})
		l.digits, l.position = append(l.digits, v), l.position.Plus(poly.Variable(v).Times(weight))
		bounds = bounds.And(poly.Where(poly.Variable(v), last.Minus(poly.Variable(v))))
		rest, trips = analysis.Tidy(sub(rest, mul(digit, number(weight)))), weight
	}
	return bounds
}
