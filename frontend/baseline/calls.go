// This file decides which calls are inlined, and says what a function stores to.

package baseline

import (
	"slices"

	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// smallFunction is the size up to which a function is inlined at every call.
const smallFunction = 24

// calls is what is known of a program's functions.
type calls struct {
	profile   interp.Profile
	named     map[string]*ir.Func
	recursive map[*ir.Func]bool
	looping   map[*ir.Func]*ir.Call // the recursive calls that become jumps
	sites     map[*ir.Func]int
	times     map[*ir.Func]float64 // that the run called it
	sizes     map[*ir.Func]int
	stored    map[*ir.Func][]*ir.Array
}

func newCalls(p *ir.Program, profile interp.Profile) *calls {
	c := &calls{
		profile: profile, named: ir.FuncsByName(p), recursive: ir.Recursive(p),

		sites: map[*ir.Func]int{}, times: map[*ir.Func]float64{}, sizes: map[*ir.Func]int{}, stored: map[*ir.Func][]*ir.Array{},
	}
	for _, f := range p.Funcs {
		for call := range ir.Find[*ir.Call](f.Body) {
			c.sites[c.named[call.Callee]]++
			c.times[c.named[call.Callee]] += float64(c.tally(call).Entries)
		}
	}
	c.looping = loopingCalls(p, c.recursive)
	return c
}

func (c *calls) tally(site any) interp.Tally {
	if t := c.profile[site]; t != nil {
		return *t
	}
	return interp.Tally{}
}

// hasRun reports whether the run reached a loop, a call or an if in a block.
func (c *calls) hasRun(b ir.Block) bool {
	for s := range b.All() {
		if c.tally(s) != (interp.Tally{}) {
			return true
		}
	}
	return false
}

// chance returns the share of a site's tests that held.
func (c *calls) chance(site any) float64 {
	t := c.tally(site)
	return float64(t.Holds) / float64(max(t.Tests, 1))
}

func (c *calls) isInlined(f *ir.Func) bool {
	if c.recursive[f] {
		return false
	}
	if _, isKnown := c.sizes[f]; !isKnown {
		c.sizes[f] = c.size(f.Body)
	}
	return f.Static && c.sites[f] == 1 || c.sizes[f] <= smallFunction
}

// size counts a block's operations, accesses and branches, without those of subscripts and with those of inlined calls.
func (c *calls) size(b ir.Block) (size int) {
	for s := range b.All() {
		for _, e := range ir.Exprs(s) {
			size += sizeOf(*e)
		}
		switch s := s.(type) {
		case *ir.Store, *ir.If, *ir.Loop:
			size++
		case *ir.Call:
			if size++; c.isInlined(c.named[s.Callee]) {
				size += c.sizes[c.named[s.Callee]]
			}
		}
	}
	return size
}

func sizeOf(e ir.Expr) (size int) {
	switch e := e.(type) {
	case *ir.Load:
		return 1
	case *ir.Op:
		for _, arg := range e.Args {
			size += sizeOf(arg)
		}
		if e.Code != opgraph.Cast {
			size++
		}
	}
	return size
}

// storedIn returns the arrays that a block may store to, as its function names them.
func (c *calls) storedIn(b ir.Block) (arrays []*ir.Array) {
	add := func(a *ir.Array) {
		if !slices.Contains(arrays, a) {
			arrays = append(arrays, a)
		}
	}
	for s := range b.All() {
		switch s := s.(type) {
		case *ir.Store:
			add(s.Array)
		case *ir.Call:
			callee := c.named[s.Callee]
			for _, a := range c.storedBy(callee) {
				if i := slices.IndexFunc(callee.Params, func(p ir.Param) bool { return p.Array == a }); i >= 0 {
					a = s.Args[i].Array
				}
				add(a)
			}
		}
	}
	return arrays
}

func (c *calls) storedBy(f *ir.Func) []*ir.Array {
	if _, isKnown := c.stored[f]; !isKnown {
		c.stored[f] = nil // which a recursive call finds
		c.stored[f] = c.storedIn(f.Body)
	}
	return c.stored[f]
}
