// This file checks a loop's promises on the data of a run. It notes which sites have touched each element, and in which iterations.

package interp

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// watch follows one run of a loop that has promises.
type watch struct {
	loop      *ir.Loop
	covered   map[*region][]*ir.Promise
	iteration int64   // from 0
	site      ir.Site // of the loop's statement that is running
	touches   map[watchedElement][]touch
}

type watchedElement struct {
	*region
	index int
}

// touch is the last accesses to an element from one site.
type touch struct {
	site           ir.Site
	latest, before visit // in different iterations; before has no access if there was only one
}

type visit struct {
	*watchedAccess
	iteration int64
}

type watchedAccess struct {
	ir.Access
	line int
}

func hasPromises(p *ir.Program) bool {
	for _, f := range p.Funcs {
		for loop := range ir.Find[*ir.Loop](f.Body) {
			if len(loop.Promises) > 0 {
				return true
			}
		}
	}
	return false
}

// watchedLoop compiles a loop whose promises are checked.
func (c *compiler) watchedLoop(s *ir.Loop) action {
	outer := c.sites
	c.sites = s.Sites()
	cond := c.expr(s.Cond)
	run := c.loop(s, func(m *machine) opgraph.Word {
		w := m.watches[len(m.watches)-1]
		w.iteration, w.site = w.iteration+1, ir.Site{}
		return cond(m)
	})
	c.sites = outer
	arrays := make([][]func(*machine) view, len(s.Promises))
	for i, p := range s.Promises {
		for _, a := range slices.Concat(p.Arrays, c.globals) {
			if p.Covers(a) {
				arrays[i] = append(arrays[i], c.view(a))
			}
		}
	}
	return func(m *machine) jump {
		w := &watch{loop: s, covered: map[*region][]*ir.Promise{}, iteration: -1, touches: map[watchedElement][]touch{}}
		for i, p := range s.Promises {
			for _, array := range arrays[i] {
				w.covered[array(m).region] = append(w.covered[array(m).region], p)
			}
		}
		m.watches = append(m.watches, w)
		to := run(m)
		m.watches = m.watches[:len(m.watches)-1]
		return to
	}
}

// sited makes a statement of a watched loop tell the watch where the run is.
func (c *compiler) sited(s ir.Stmt, act action) action {
	site, isWatched := c.sites[s]
	if !isWatched {
		return act
	}
	return func(m *machine) jump {
		m.watches[len(m.watches)-1].site = site
		return act(m)
	}
}

// watched is element, for an access that may run within a watched loop.
func (c *compiler) watched(a ir.Access, isStore bool) locator {
	element := c.element(a)
	if !c.machine.options.ChecksPromises {
		return element
	}
	array, access := c.view(a.Array), &watchedAccess{a, c.pos.Line}
	return func(m *machine) (*opgraph.Elements, int) {
		elements, i := element(m)
		for _, w := range m.watches {
			w.note(watchedElement{array(m).region, i}, access, isStore)
		}
		return elements, i
	}
}

func (w *watch) note(e watchedElement, access *watchedAccess, isStore bool) {
	promises := w.covered[e.region]
	if promises == nil {
		return
	}
	site, now, touches, own := w.site, visit{access, w.iteration}, w.touches[e], -1
	site.IsStore = isStore
	for i, t := range touches {
		if t.site == site {
			own = i
		}
		for _, p := range promises {
			earlier := t.latest
			if earlier.iteration == now.iteration {
				earlier = t.before
			}
			if earlier.watchedAccess != nil && now.iteration-earlier.iteration < int64(p.LeastDistance(t.site, site)) {
				panic(abort{w.broken(p, e, earlier.describe(t.site), now.describe(site), slices.Concat(earlier.Index, now.Index))})
			}
		}
	}
	switch {
	case own < 0:
		w.touches[e] = append(touches, touch{site: site, latest: now})
	case touches[own].latest.iteration < now.iteration:
		touches[own].latest, touches[own].before = now, touches[own].latest
	}
}

func (v visit) describe(site ir.Site) string {
	verb := "loads"
	if site.IsStore {
		verb = "stores"
	}
	return fmt.Sprintf("iteration %d %s it at line %d", v.iteration, verb, v.line)
}

func (w *watch) broken(p *ir.Promise, e watchedElement, first, second string, subscripts []ir.Expr) *Fault {
	cause := diag.Errorf(p.Pos, "this data breaks the promise that the iterations of the loop at line %d are independent: for element %d of %s, %s, and then %s",
		w.loop.Pos.Line, e.index, e.name, first, second).
		WithHint("iterations count from 0; remove the pragma, or give data that keeps it with %s", diag.Data)
	return &Fault{Diagnostic: cause, Kind: BrokenPromise, Culprits: subscripts}
}
