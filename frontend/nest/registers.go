// This file keeps elements in variables: one that a loop keeps coming back to, and those that neighbouring iterations share.

package nest

import (
	"errors"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// use is an access in a loop's body.
type use struct {
	ir.Access
	writes, always bool
}

func usesIn(b ir.Block) (uses []use) {
	var visit func(e ir.Expr, always bool)
	visit = func(e ir.Expr, always bool) {
		if load, ok := e.(*ir.Load); ok {
			uses = append(uses, use{load.Access, false, always})
		}
		op, _ := e.(*ir.Op)
		for i, operand := range ir.Operands(e) {
			visit(operand, always && (op == nil || op.Code != opgraph.Select || i == 0))
		}
	}
	for s := range b.All() {
		always := slices.Contains(b, s) && !isLoop(s)
		for _, e := range ir.Exprs(s) {
			visit(*e, always)
		}
		if store, ok := s.(*ir.Store); ok {
			uses = append(uses, use{store.Access, true, always})
		}
	}
	return uses
}

func sameElement(a, b ir.Access) bool {
	gaps, ok := analysis.Offsets(a, b)
	return ok && !slices.ContainsFunc(gaps, func(gap int64) bool { return gap != 0 })
}

// redirect returns a copy of b that finds some elements in variables. Stores reach memory too if through is true.
func redirect(b ir.Block, holder func(ir.Access) *ir.Var, through bool) ir.Block {
	b = b.Duplicate().Rewrite(func(s ir.Stmt) ir.Block {
		store, ok := s.(*ir.Store)
		if !ok || holder(store.Access) == nil {
			return ir.Block{s}
		}
		assign := &ir.Assign{At: store.At, Var: holder(store.Access), Value: store.Value}
		store.Value = assign.Var
		if through {
			return ir.Block{assign, store}
		}
		return ir.Block{assign}
	})
	b.MapExprs(func(e ir.Expr) ir.Expr {
		if load, ok := e.(*ir.Load); ok && holder(load.Access) != nil {
			return holder(load.Access)
		}
		return e
	})
	return b
}

func holderOf(a ir.Access) *ir.Var {
	return &ir.Var{Name: plainName(a.Array.Name) + "_held", Elem: a.Array.Elem}
}

// withElementsPromoted takes out of a loop the arrays in which it only touches a few fixed elements, and changes some.
// In shared memory, one that the loop may leave alone is stored back only if it has changed, which floats would not always show.
func (c *counted) withElementsPromoted(limits ir.Limits) (loop *counted, before, after ir.Block) {
	uses, changes := usesIn(c.Body), analysis.EffectsOf(ir.Block{c.stmt()})
	var elements []ir.Access
	var holders []*ir.Var
	indexOf := func(a ir.Access) int {
		return slices.IndexFunc(elements, func(element ir.Access) bool { return sameElement(a, element) })
	}
	for _, u := range uses {
		interferes := func(other use) bool {
			_, apart := analysis.Offsets(other.Access, u.Access)
			return other.Array == u.Array && !apart
		}
		always := slices.DeleteFunc(slices.Clone(uses), func(other use) bool { return !other.always || !sameElement(other.Access, u.Access) })
		needsTest := limits.SharesMemory && u.Array.Storage != ir.Local && !slices.ContainsFunc(always, func(other use) bool { return other.writes })
		if !u.writes || len(always) == 0 || needsTest && u.Array.Scalar.IsFloat() ||
			indexOf(u.Access) >= 0 || slices.ContainsFunc(u.Index, func(e ir.Expr) bool { return !changes.Leaves(e) }) || slices.ContainsFunc(uses, interferes) {
			continue
		}
		v := holderOf(u.Access)
		elements, holders = append(elements, u.Access), append(holders, v)
		before = append(before, c.assign(v, &ir.Load{Access: u.Access}))
		var isChanged ir.Expr
		if needsTest {
			original := twin(v)
			before, isChanged = append(before, c.assign(original, v)), ir.Apply(opgraph.Ne, v, original)
		}
		after = append(after, when(isChanged, ir.Block{&ir.Store{At: c.At, Access: ir.Access{Array: u.Array, Index: slices.Clone(u.Index)}, Value: v}})...)
	}
	return c.with(redirect(c.Body, func(a ir.Access) *ir.Var {
		if i := indexOf(a); i >= 0 {
			return holders[i]
		}
		return nil
	}, false)), when(c.entered(), before), when(c.entered(), after)
}

// window is the elements that one access touched in this iteration and the last few. Other accesses trail it.
type window struct {
	leader  ir.Access
	stride  []int64   // of its subscripts in one iteration
	holders []*ir.Var // by iterations ago
}

const longestWindow = 8

// lag returns how many iterations ago the leader touched what a touches now.
func (w *window) lag(a ir.Access) (int, bool) {
	gaps, ok := analysis.Offsets(w.leader, a)
	moving := slices.IndexFunc(w.stride, func(step int64) bool { return step != 0 })
	if !ok {
		return 0, false
	}
	lag := gaps[moving] / w.stride[moving]
	for i, gap := range gaps {
		ok = ok && gap == lag*w.stride[i]
	}
	return int(lag), ok && lag > -longestWindow && lag < longestWindow
}

func (c *counted) shifted(a ir.Access, counter ir.Expr) ir.Access {
	return ir.Access{Array: a.Array, Index: analysis.Bindings{c.Counter: counter}.InAll(a.Index)}
}

// windowFor returns the window that u leads, or nil. Its ends are touched in every iteration, so all of it is within bounds.
func (c *counted) windowFor(u use, uses []use, changes analysis.Effects) *window {
	stride, ok := analysis.Offsets(c.shifted(u.Access, c.after(c.Counter, ir.Int(1))), u.Access)
	if !ok || !u.always || !slices.ContainsFunc(stride, func(step int64) bool { return step != 0 }) ||
		slices.ContainsFunc(u.Index, func(e ir.Expr) bool { return !changes.Leaves(e) }) {
		return nil
	}
	w, last := &window{leader: u.Access, stride: stride}, 0
	for _, other := range uses {
		if lag, ok := w.lag(other.Access); ok && other.always && lag < 0 {
			return nil
		} else if ok && other.always {
			last = max(last, lag)
		}
	}
	for range last + 1 {
		w.holders = append(w.holders, holderOf(u.Access))
	}
	return w
}

func (w *window) holder(a ir.Access) *ir.Var {
	if lag, ok := w.lag(a); ok && lag >= 0 && lag < len(w.holders) {
		return w.holders[lag]
	}
	return nil
}

// isDisturbed reports whether a store that does not go through the window may reach an element that does.
func (w *window) isDisturbed(m *model) bool {
	accesses := m.statements[0].accesses
	return slices.ContainsFunc(accesses, func(store access) bool {
		return store.writes && store.Array == w.leader.Array && w.holder(store.Access) == nil && slices.ContainsFunc(accesses, func(member access) bool {
			if w.holder(member.Access) == nil {
				return false
			}
			return m.meeting(&store, &member) != nil
		})
	})
}

func (t *transformer) reuse(s ir.Stmt) (ir.Block, error) {
	c := asCounted(s)
	if hasLoop(c.Body) {
		return nil, errors.New("it is for an innermost loop")
	}
	m, err := t.modelOf(ir.Block{s}, extent{depth: 1})
	if err != nil {
		return nil, err
	}
	var windows []*window
	holder := func(a ir.Access) *ir.Var {
		for _, w := range windows {
			if v := w.holder(a); v != nil {
				return v
			}
		}
		return nil
	}
	var before, first, last ir.Block
	uses, changes := usesIn(c.Body), analysis.EffectsOf(c.Body)
	for _, u := range uses {
		w := c.windowFor(u, uses, changes)
		if w == nil || len(w.holders) < 2 || holder(u.Access) != nil || w.isDisturbed(m) {
			continue
		}
		windows, first = append(windows, w), append(first, c.assign(w.holders[0], &ir.Load{Access: w.leader}))
		for ago := len(w.holders) - 1; ago > 0; ago-- {
			before = append(before, c.assign(w.holders[ago], &ir.Load{Access: c.shifted(w.leader, c.after(c.Start, ir.Int(-ago)))}))
			last = append(last, c.assign(w.holders[ago], w.holders[ago-1]))
		}
	}
	if len(windows) == 0 {
		return nil, errors.New("no element that every iteration touches is touched again by one of the next few, with no other store to it in between")
	}
	if m.isConsulted {
		t.premise.join(m.relied())
	}
	return append(when(c.entered(), before), c.with(slices.Concat(first, redirect(c.Body, holder, true), last)).stmt()), nil
}
