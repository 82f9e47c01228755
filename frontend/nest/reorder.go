// This file holds the transformations that are a new schedule for the same statements.

package nest

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// band is the model of a loop and of so many dimensions below it, itself included. At least one statement lies that deep.
func (t *transformer) band(s ir.Stmt, depth int) (*model, *statement, error) {
	sinkTemporaries(s, depth, analysis.Analyze(t.function))
	m, err := t.modelOf(ir.Block{s}, extent{depth: depth})
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(m.statements, func(p *statement) bool { return len(p.dimensions) == depth })
	if i < 0 {
		for _, p := range m.statements {
			if other := slices.IndexFunc(p.body, isLoop); other >= 0 {
				return nil, nil, requireCounted(p.body[other])
			}
		}
		return nil, nil, fmt.Errorf("it needs %d counted loops, each directly inside the one before", depth)
	}
	return m, m.statements[i], nil
}

// block tiles a nest. A statement outside the inner loops runs for a whole tile of the loops that it is in.
func (t *transformer) block(s ir.Stmt, sizes []int64) (ir.Block, error) {
	m, _, err := t.band(s, len(sizes))
	if err != nil {
		return nil, err
	}
	t.expandScalars(m, sizes)
	return t.reschedule(m, ir.Block{s}, func(p *statement) (rows []row) {
		for d, l := range p.dimensions {
			rows = append(rows, row{time{Form: analysis.Whole(l.iteration), Tile: sizes[d]}, l}, fixed(p.places[d+1]))
		}
		for _, l := range p.dimensions {
			rows = append(rows, l.row())
		}
		return rows
	})
}

// expandScalars gives a variable that lives across an inner loop, such as a sum, an element for each point of a tile.
func (t *transformer) expandScalars(m *model, sizes []int64) {
	const largest = 1 << 16
	expanded := analysis.Vars{}
	for _, l := range slices.Backward(m.dimensions) {
		inside := slices.DeleteFunc(slices.Clone(m.statements), func(p *statement) bool { return !slices.Contains(p.dimensions, l) })
		if len(inside) < 2 {
			continue
		}
		around := inside[0].dimensions[:slices.Index(inside[0].dimensions, l)+1]
		element, points := ir.Expr(ir.Int(0)), int64(1)
		for d, outer := range around {
			within := placeInTile(ir.Convert(outer.iteration, opgraph.I32), sizes[d])
			element, points = ir.Apply(opgraph.Add, ir.Apply(opgraph.Mul, element, ir.Int(int(sizes[d]))), within), min(points*sizes[d], largest+1)
		}
		for _, v := range privateTo(l.counted, m.needed) {
			touches := func(p *statement) bool {
				return slices.ContainsFunc(p.accesses, func(a access) bool { return a.variable == v })
			}
			if points > largest || expanded[v] || m.needed[v] || !slices.ContainsFunc(inside, touches) || slices.ContainsFunc(m.statements, func(p *statement) bool { return touches(p) && !slices.Contains(inside, p) }) {
				continue
			}
			expanded[v] = true
			for d, outer := range around {
				if bits.OnesCount64(uint64(sizes[d])) > 1 { // then placeInTile needs all of its bits
					m.add(func(p *prover) { p.require(p.rangeOf(outer.iteration).Times(analysis.Exactly(2)).Fits(opgraph.I32)) })
				}
			}
			slot := ir.Access{Array: t.newArray(v, points), Index: []ir.Expr{element}}
			for _, p := range inside {
				m.spill(p, v, slot, around)
			}
		}
	}
}

func placeInTile(iteration ir.Expr, size int64) ir.Expr {
	if bits.OnesCount64(uint64(size)) == 1 {
		return ir.Apply(opgraph.And, iteration, ir.Int(int(size-1)))
	}
	return ir.Apply(opgraph.Sub, iteration, ir.Apply(opgraph.Mul, analysis.Floor(iteration, size), ir.Int(int(size))))
}

// spill makes a statement take v from an element of an array, and leave it there.
func (m *model) spill(p *statement, v *ir.Var, slot ir.Access, around []*dimension) {
	at := p.dimensions[0].At
	exposed, defined := analysis.Inflow(p.body)
	assigns := slices.Contains(p.body.Assigned(), v)
	if exposed[v] || assigns && !defined[v] {
		p.body = slices.Concat(ir.Block{&ir.Assign{At: at, Var: v, Value: &ir.Load{Access: slot}}}, p.body)
	}
	if assigns {
		p.body = append(slices.Clip(p.body), &ir.Store{At: at, Access: slot, Value: v})
	}
	for i := range p.accesses {
		for _, l := range around {
			if a := &p.accesses[i]; a.variable == v {
				a.indices = append(a.indices, subscript{Form: analysis.Whole(l.iteration), IsAffine: true})
			}
		}
	}
}

// interchange puts loops in the order of their counters' names. Below the first loop that moves, each statement gets loops of its own.
func (t *transformer) interchange(s ir.Stmt, names []string) (ir.Block, error) {
	m, deepest, err := t.band(s, max(len(names), 2))
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{deepest.dimensions[1].Counter.Name, deepest.dimensions[0].Counter.Name}
	}
	sorted := func(p *statement) []*dimension {
		return slices.SortedStableFunc(slices.Values(p.dimensions), func(a, b *dimension) int {
			return slices.Index(names, a.Counter.Name) - slices.Index(names, b.Counter.Name)
		})
	}
	named := slices.IndexFunc(m.statements, func(p *statement) bool { return slices.Equal(counterNames(sorted(p)), names) })
	if named < 0 {
		return nil, fmt.Errorf("it takes the counters of the nest, %s, in their new order", list(counterNames(deepest.dimensions)))
	}
	kept := 0
	for own := m.statements[named].dimensions; kept < len(names) && own[kept].Counter.Name == names[kept]; {
		kept++
	}
	return t.reschedule(m, ir.Block{s}, func(p *statement) []row {
		shared := min(kept, len(p.dimensions))
		rows := append(p.written(0)[:2*shared+1], fixed(slices.Index(m.statements, p)))
		for _, l := range sorted(&statement{dimensions: p.dimensions[shared:]}) {
			rows = append(rows, l.row())
		}
		return rows
	})
}

func counterNames(dimensions []*dimension) (names []string) {
	for _, l := range dimensions {
		names = append(names, l.Counter.Name)
	}
	return names
}

// skew shifts the loops directly inside a loop by a multiple of its iteration.
func (t *transformer) skew(s ir.Stmt, factor int64) (ir.Block, error) {
	m, _, err := t.band(s, 2)
	if err != nil {
		return nil, err
	}
	return t.reschedule(m, ir.Block{s}, func(p *statement) []row {
		rows := p.written(0)
		if len(p.dimensions) == 2 {
			rows[3].Form = rows[3].Form.Plus(rows[1].Form, factor)
		}
		return rows
	})
}

// schedule runs a perfect nest in the order of some affine functions of its counters.
func (t *transformer) schedule(s ir.Stmt, functions []Function) (ir.Block, error) {
	sinkTemporaries(s, anyDepth, analysis.Analyze(t.function))
	depth := 1
	for c, d := asCounted(s), 1; c != nil; c, d = soleLoop(c.Body), d+1 {
		if slices.ContainsFunc(functions, func(f Function) bool { return f.mentions(c.Counter.Name) }) {
			depth = d
		}
	}
	m, p, err := t.band(s, depth)
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(functions))
	for i, f := range functions {
		if rows[i], err = f.row(m, p); err != nil {
			return nil, err
		}
	}
	return t.reschedule(m, ir.Block{s}, func(*statement) []row { return slices.Concat(rows, p.written(0)) })
}

func soleLoop(b ir.Block) *counted {
	if len(b) != 1 {
		return nil
	}
	return asCounted(b[0])
}

// fuse runs iteration k of the second loop right after iteration k + shift of the first.
func (t *transformer) fuse(first, second ir.Stmt, shift int64) (ir.Block, error) {
	loops := ir.Block{first, second}
	if err := requireCounted(first); err != nil {
		return nil, err
	}
	if asCounted(second) == nil {
		return nil, errors.New("the next loop is not a counted one; together runs any independent loops side by side")
	}
	m, err := t.modelOf(loops, extent{depth: 1})
	if err != nil {
		return nil, err
	}
	origin := func(l *dimension) analysis.Form {
		if start, ok := m.Affine(analysis.FormOf(l.Start, analysis.Exact)); ok && l.Step == 1 {
			return start
		}
		return analysis.Form{}
	}
	fused, err := t.reschedule(m, loops, func(p *statement) []row {
		own := p.dimensions[0].row()
		if p.places[0] > 0 {
			own.Form = own.Form.Minus(origin(p.dimensions[0])).Plus(origin(m.dimensions[0]), 1).Offset(shift)
		}
		return []row{own, fixed(p.places[0])}
	})
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Hint == "" && requireAffine(m.dimensions) == nil {
		err = fault.WithHint("fuse pairs the loops' first iterations, whatever their counters; with fuse(N) the second loop runs N iterations behind")
	}
	return fused, err
}

// distribute cuts a loop between its statements, wherever that breaks no dependence.
func (t *transformer) distribute(s ir.Stmt) (ir.Block, error) {
	m, err := t.modelOf(ir.Block{s}, extent{depth: 1, single: true})
	if err != nil {
		return nil, err
	}
	obstacle := errors.New("the loop has only one statement")
	joined := make([]bool, len(m.statements)) // to the one before
	for later := range m.statements {
		for earlier := 0; earlier < later && slices.Contains(joined[earlier+1:later+1], false); earlier++ {
			if err := m.broken(m.statements[later], m.statements[earlier], []row{fixed(1)}, []row{fixed(0)}, nil); err != nil {
				obstacle = err
				copy(joined[earlier+1:], slices.Repeat([]bool{true}, later-earlier))
			}
		}
	}
	c := asCounted(s)
	var loops ir.Block
	for start, end := 0, 1; end <= len(c.Body); end++ {
		if end == len(c.Body) || !joined[end] {
			loops, start = append(loops, c.with(c.Body[start:end:end]).stmt()), end
		}
	}
	if len(loops) < 2 {
		return nil, obstacle
	}
	if m.isConsulted {
		t.premise.join(m.relied())
	}
	return loops, nil
}
