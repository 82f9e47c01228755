// This file takes recurrences out of memory. Where an iteration loads the element that one of the last few has stored, and
// what it stores depends on that, the value travels in a chain of variables instead. The host loads their first values.

package lower

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// longestChain bounds the registers that a chain takes. Over more iterations, a store and a load add little to each.
const longestChain = 4

// mostChains bounds the stores that one loop forwards. A loop with more is bound by its resources, and might find no homes for them.
const mostChains = 20

// elementChain holds the elements that an access's location has named in the last iterations, each as that iteration left it.
type elementChain struct {
	location
	variables []*ir.Var // the last iteration's comes first
}

// forwardedElement is a location that no store reaches between the end of the iteration in which a chain took it, and the start of this one.
type forwardedElement struct {
	location
	when     path // on which that holds
	variable *ir.Var
}

// forwardedAt returns the variable that holds an element as an iteration begins, for a load on a path; or nil.
func (f *frame) forwardedAt(l location, now path) *ir.Var {
	if i := slices.IndexFunc(f.forwarded, func(e forwardedElement) bool { return e.same(l) && now.implies(e.when) }); i >= 0 {
		return f.forwarded[i].variable
	}
	return nil
}

// advanceChains moves each chain on by one element, at the end of an iteration.
func (b *body) advanceChains() {
	for _, c := range b.chains {
		next := b.memory.load(c.location, b.end.path)
		for _, v := range c.variables {
			b.end.values[v], next = next, b.read(v, b.end)
		}
	}
}

// forward gives a variable to each load on a recurrence that can have one, and reports whether there was any.
func forward(b *body) (found bool) {
	if b.end == nil {
		return false
	}
	stores := slices.DeleteFunc(slices.Clone(b.memory.accesses), func(a *access) bool { return !a.isStore })
	isNeverReloaded := func(store *access) bool {
		return !store.varies() || !slices.ContainsFunc(b.memory.accesses, func(load *access) bool { return lagOf(load, store) > 0 })
	}
	if len(stores) > mostChains && len(slices.DeleteFunc(slices.Clone(stores), isNeverReloaded)) > mostChains {
		return false
	}
	isForwarded := func(load *access) bool {
		return slices.ContainsFunc(b.forwarded, func(e forwardedElement) bool { return e.same(load.location) })
	}
	for _, store := range stores {
		if store.address.Has(isData) || !store.varies() || b.isPromised(store.array) {
			continue
		}
		var sources map[*value]bool
		for _, load := range b.memory.accesses {
			lag := lagOf(load, store)
			if lag == 0 || load.isDisturbed || isForwarded(load) || b.Shares(load.array) && !b.mayLoadEarly(load, store, lag) {
				continue
			}
			if sources == nil {
				sources = b.sourcesOf(store, stores)
			}
			if sources[load.value] && (b.takeFromStore(load, store, lag, stores) || b.takeFromLoad(load, lag, stores)) {
				found = true
			}
		}
	}
	if found {
		b.relied = slices.Clone(b.memory.relied)
	}
	return found
}

// takeFromStore forwards an element from the store that has passed it lag iterations ago, if nothing can change it in between.
func (b *body) takeFromStore(load, store *access, lag int, stores []*access) bool {
	if b.memory.leastDistance(store, load) != lag || b.isStoredWithin(lag-1, &access{location: load.location}, stores) {
		return false
	}
	b.forwarded = append(b.forwarded, forwardedElement{load.location, nil, b.chained(store.location, lag)})
	return true
}

// takeFromLoad is for an element that the store has passed lag iterations ago, but skips whenever it is needed, as on a checkerboard.
// It forwards that from a load which runs ahead of the store, and which no store feeds.
func (b *body) takeFromLoad(load *access, lag int, stores []*access) bool {
	for _, leader := range b.memory.accesses {
		lead := lagOf(load, leader)
		if lead > lag && !leader.isStore && !b.Shares(load.array) && !b.isStoredWithin(lead, load, stores) && !b.isStoredWithin(ir.Never, &access{location: leader.location}, stores) {
			b.forwarded = append(b.forwarded, forwardedElement{load.location, b.memory.matters(load), b.chained(leader.location, lead)})
			return true
		}
	}
	return false
}

// lagOf returns how many iterations ago a leader's location was what a load's is now, or 0 if no chain is that long.
func lagOf(load, leader *access) int {
	if load.isStore || load.array != leader.array || slices.ContainsFunc(load.subscripts, func(s sum) bool { return s.Has(isData) }) {
		return 0
	}
	for lag := 1; lag <= longestChain; lag++ {
		if leader.earlier(lag).same(load.location) {
			return lag
		}
	}
	return 0
}

// earlier returns what a location without data was so many iterations ago.
func (l location) earlier(iterations int) location {
	return l.mapped(func(s sum) sum { return s.Plus(strideOf(s), -int64(iterations)).Wrapped() })
}

func (l location) mapped(change func(sum) sum) location {
	result := location{array: l.array, address: change(l.address)}
	for _, s := range l.subscripts {
		result.subscripts = append(result.subscripts, change(s))
	}
	return result
}

// isStoredWithin reports whether a store of one of the last so many iterations may reach a load's element.
func (b *body) isStoredWithin(iterations int, load *access, stores []*access) bool {
	return iterations > 0 && slices.ContainsFunc(stores, func(store *access) bool {
		if store.array != load.array {
			return false
		}
		distance := b.memory.leastDistance(store, load)
		return distance > 0 && distance <= iterations
	})
}

// mayLoadEarly reports whether a chain touches only elements that the loop as written does, as shared memory demands.
func (b *body) mayLoadEarly(load, store *access, lag int) bool {
	return b.end.path.implies(store.path) && b.memory.covers(load.uses, nil) && (lag == 1 || b.count != nil && len(b.exits) == 0)
}

// chained returns the variable that holds a location's element of lag iterations ago, and makes its chain as long as that needs.
func (b *body) chained(l location, lag int) *ir.Var {
	i := slices.IndexFunc(b.chains, func(c *elementChain) bool { return c.same(l) })
	if i < 0 {
		i, b.chains = len(b.chains), append(b.chains, &elementChain{location: l})
	}
	c := b.chains[i]
	for len(c.variables) < lag {
		v := ir.NewVar(fmt.Sprint(l.array.Name, "_back", len(c.variables)+1), l.array.Scalar)
		c.variables, b.changing = append(c.variables, v), append(b.changing, v)
	}
	for ago := 1; ago <= lag; ago++ {
		v := c.variables[ago-1]
		var guard *value
		if b.Shares(l.array) && ago < lag { // the iteration that loads this element may not run
			guard = b.apply(opgraph.Ult, b.literal(b.count.trips.Type(), opgraph.Word(lag-ago)), b.count.trips)
		}
		if old := b.initials[v]; old != nil && (old.guard == nil || guard == nil) {
			guard = nil
		} else if old != nil {
			guard = b.apply(opgraph.Or, guard, old.guard)
		}
		b.initials[v] = b.loadOnHost(l.earlier(ago).mapped(func(s sum) sum { return s.Without(isPerIteration) }), guard)
	}
	return c.variables[lag-1]
}

// sourcesOf returns the values on which a store may depend: in its own iteration, and by way of variables and memory in earlier ones.
func (b *body) sourcesOf(store *access, stores []*access) map[*value]bool {
	sources, followed := map[*value]bool{}, map[*ir.Array]bool{store.array: true}
	var visit func(*value)
	visitAccess := func(a *access) {
		visit(a.value)
		for _, d := range a.path {
			visit(d.cond)
		}
		for _, t := range a.address.Only(isData).Terms {
			visit(t.Atom.value)
		}
	}
	visit = func(v *value) {
		if v == nil || !v.varies || sources[v] {
			return
		}
		sources[v] = true
		for _, arg := range v.args {
			visit(arg)
		}
		switch v.kind {
		case carried:
			visit(b.end.values[v.variable])
		case loaded:
			visitAccess(v.access)
			if array := v.access.array; !followed[array] {
				followed[array] = true
				for _, other := range stores {
					if other.array == array {
						visitAccess(other)
					}
				}
			}
		}
	}
	visitAccess(store)
	return sources
}
