// This file cleans a routine as a whole, since every block and variable that it saves is instructions and registers for the loops.

package isel

import (
	"maps"
	"slices"
)

func (r *routine) clean() {
	for changed := true; changed; {
		r.dropDeadValues()
		changed = r.propagate()
		for _, b := range r.blocks {
			changed = r.thread(b) || changed
		}
		r.link()
	}
}

// propagate replaces each variable that only ever gets one value, if the host knows that.
func (r *routine) propagate() bool {
	only := map[*term]*term{}
	for _, b := range r.blocks {
		for v, value := range b.sets {
			if other, isSet := only[v]; value.level > atLaunch || isSet && other != value {
				value = nil
			}
			only[v] = value
		}
	}
	maps.DeleteFunc(only, func(_, value *term) bool { return value == nil })
	for _, b := range r.blocks {
		b.rewrite(r.rewriter(func(t *term) *term { return only[t] }))
		maps.DeleteFunc(b.sets, func(v, _ *term) bool { return only[v] != nil })
	}
	return len(only) > 0
}

// thread leads a block's edges past the blocks that do nothing but go a way that is known by then.
func (r *routine) thread(b *block) (changed bool) {
	if b.condition != nil && !b.isLoop() && (b.condition.level == literal || b.next == b.taken) {
		if !b.condition.equals(0) {
			b.next = b.taken
		}
		b.taken, b.condition, changed = b.next, nil, true
	}
	for isTaken, edge := range []**block{&b.next, &b.taken} {
		for range r.blocks { // which ends a walk round an empty cycle
			s := *edge
			if s == nil || s.isLoop() || len(s.sets)+len(s.accesses)+len(s.needed) > 0 {
				break
			}
			takes, isKnown := false, s.condition == nil
			if !isKnown && !b.isLoop() {
				takes, isKnown = r.implies(b.condition, isTaken == 1, r.atEnd(b, s.condition))
			}
			if !isKnown {
				break
			} else if *edge = s.next; takes {
				*edge = s.taken
			}
			changed = changed || *edge != s && !reached(s.successors()...)[s]
		}
	}
	return changed
}

// implies returns whether a term is true, if the outcome of a condition settles that.
func (r *routine) implies(condition *term, holds bool, t *term) (isTrue, isKnown bool) {
	switch {
	case t.level == literal:
		return !t.equals(0), true
	case condition == nil:
		return false, false
	case t == r.not(condition):
		return !holds, true
	}
	return holds, t == condition
}

// visitNeeded visits all that a block computes and reads, if these variables are live after it. It returns the live ones before it.
func (b *block) visitNeeded(liveOut map[*term]bool) (needed, liveIn map[*term]bool) {
	needed, liveIn = map[*term]bool{}, map[*term]bool{}
	var visit func(t *term)
	visit = func(t *term) {
		if t == nil || needed[t] || t.level <= atLaunch {
			return
		}
		needed[t] = true
		switch t.kind {
		case isLoaded:
			visit(t.access.address)
		case isVariable:
			liveIn[t] = true
			if b.isLoop() {
				visit(b.sets[t])
			}
		}
		for _, arg := range t.operands() {
			visit(arg)
		}
	}
	for v := range liveOut {
		if b.sets[v] == nil {
			liveIn[v] = true
		}
		visit(b.sets[v])
	}
	for _, a := range b.accesses {
		if a.stored != nil {
			visit(a.address)
			visit(a.stored)
		}
	}
	visit(b.condition)
	return needed, liveIn
}

// dropDeadValues removes the assignments and loads that reach no store and no branch.
func (r *routine) dropDeadValues() {
	liveIn := map[*block]map[*term]bool{}
	liveOut := func(b *block) map[*term]bool {
		live := map[*term]bool{}
		for _, s := range b.successors() {
			maps.Copy(live, liveIn[s])
		}
		return live
	}
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(r.blocks) {
			_, live := b.visitNeeded(liveOut(b))
			grew, liveIn[b] = grew || len(live) > len(liveIn[b]), live
		}
	}
	for _, b := range r.blocks {
		live := liveOut(b)
		needed, _ := b.visitNeeded(live)
		maps.DeleteFunc(b.sets, func(v, value *term) bool { return v == value || !live[v] && (!b.isLoop() || !needed[v]) })
		b.accesses = slices.DeleteFunc(b.accesses, func(a *access) bool { return a.stored == nil && !needed[a.loaded] })
	}
}
