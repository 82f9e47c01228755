// This file takes address arithmetic off the start of hot blocks. A linear form of variables that a block needs becomes a variable
// itself, which the blocks before it set. Around a loop, that is code motion for an invariant and strength reduction for the rest.

package region

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// carried is a variable that equals a form whenever its block starts.
type carried struct {
	form     linear
	variable *ir.Var
}

func (f *flow) carryAddresses() {
	const mostCarried = 4 // each takes a register
	before := map[*block][]*block{}
	for _, b := range f.blocks {
		for _, e := range b.edges() {
			before[e.to] = append(before[e.to], b)
		}
	}
	for _, b := range f.blocks {
		if !b.isHot || b.loop != nil || len(before[b]) != 1 || before[b][0].loop == nil {
			continue
		}
		forms := f.formsAtStart(b)
		for _, form := range forms[:min(len(forms), mostCarried)] {
			c, value := carried{form, f.newVariable("address", opgraph.I32)}, f.sum(form, nil)
			b.carried, b.summary = append(b.carried, c), nil
			for _, setter := range before[before[b][0]] {
				f.setLast(setter, step{variable: c.variable, value: value.expr, line: value.line, isAddress: true})
			}
		}
	}
	f.prune()
}

func (f *flow) setLast(b *block, s step) { b.steps, b.summary = append(slices.Clip(b.steps), s), nil }

// formsAtStart returns the varying parts of a block's addresses that take work, and that follow from the variables as they were before its loop.
func (f *flow) formsAtStart(b *block) (forms []linear) {
	isKnown := map[*term]bool{}
	var known func(t *term) bool
	known = func(t *term) bool {
		if _, isDecided := isKnown[t]; !isDecided {
			v, isVar := t.expr.(*ir.Var)
			isKnown[t] = t.isInvariant || isVar && f.isOwn[v] && !f.isPort[v] || !isVar && !slices.ContainsFunc(t.args, func(arg *term) bool { return !known(arg) })
		}
		return isKnown[t]
	}
	add := func(address linear) {
		form := address.Only(varies)
		if value := f.sum(form, nil); len(value.args) > 0 && known(value) && !slices.ContainsFunc(forms, form.Equal) {
			forms = append(forms, form)
		}
	}
	s := f.summaryOf(b)
	for _, a := range s.accesses {
		add(a.address)
	}
	for _, step := range b.steps {
		if step.isAddress && f.isPort[step.variable] {
			add(f.linearOf(s.values[step.variable]))
		}
	}
	return forms
}
