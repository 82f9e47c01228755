// Package nest transforms loop nests. transformations.go lists what it can do, and pragma.go reads requests for that from the source.
// docs/guide/loops.md describes each transformation.
//
// A transformation that changes the order of iterations is first checked against the exact dependences of
// a polyhedral model (model.go, dependence.go). Those that are only a new schedule get their loops from the
// code generator (reorder.go, generate.go). The others copy and rewrite statements.
// What a transformation takes not to overflow is proved, or tested before the loops run (claims.go, prover.go, guard.go).
//
// This package may change in any release.
package nest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/frontend/poly"
	"cgramap/internal/diag"
)

// Options adjusts the transformations.
type Options struct {
	ir.Limits
	FastMath bool // floating-point reductions may be regrouped
	// Unguarded leaves out the test of a whole nest's bounds, so the result serves only to be priced and transformed further.
	Unguarded bool
}

// mostStatements bounds a function after its loops are unrolled.
const mostStatements = 100_000

type transformer struct {
	Options
	program  *ir.Program
	function *ir.Func
	region   *region

	// What the transformation that is being applied leaves, besides its code.
	premise       premise
	unconditional ir.Block // slower code that needs no premise, if it has any
}

// request is a directive as a statement, which stands where a pragma would.
type request struct {
	ir.Pragma // for messages
	Directive
}

func isRequest(s ir.Stmt) bool {
	_, is := s.(*request)
	return is
}

// firstRequest returns one that stands in b or is for a loop in b, or nil.
func firstRequest(b ir.Block) *request {
	for s := range b.All() {
		candidates := ir.Block{s}
		if pragmas := pragmasOf(s); pragmas != nil {
			candidates = *pragmas
		}
		if i := slices.IndexFunc(candidates, isRequest); i >= 0 {
			return candidates[i].(*request)
		}
	}
	return nil
}

func (r *request) fault(err error) error {
	fault := diag.Errorf(r.Pos, "#pragma %s: %v", r.Text, err)
	if inner, ok := errors.AsType[*diag.Error](err); ok {
		fault.Cause, fault.Hint = fmt.Sprintf("#pragma %s: %s", r.Text, inner.Cause), inner.Hint
	}
	return fault
}

// Transform applies and removes the pragmas that are ours: those of outer loops first, each loop's from the top down.
// After an error p is of no further use.
func Transform(p *ir.Program, o Options) (err error) {
	for _, f := range p.Funcs {
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			pragma, ok := s.(*ir.Pragma)
			if !ok || !ourPragma.MatchString(pragma.Text) {
				return ir.Block{s}
			}
			d, unread := Parse(pragma.Text)
			r := &request{*pragma, d}
			if unread != nil && err == nil {
				err = r.fault(unread)
			}
			return ir.Block{r}
		})
		if err == nil && firstRequest(f.Body) != nil {
			err = (&transformer{Options: o, program: p, function: f}).run()
		}
	}
	return err
}

// Request asks for transformations of a loop, as if they were its last pragmas. [Transform] must run on its program next.
func Request(loop *ir.Loop, directives ...Directive) {
	for _, d := range directives {
		loop.Pragmas = append(slices.Clip(loop.Pragmas), &request{ir.Pragma{At: loop.At, Text: "cgra " + d.String()}, d})
	}
}

func (t *transformer) run() error {
	f := t.function
	if t.SharesMemory || t.Scratchpad.Bytes > 0 {
		defer doubtPointers(f)()
	}
	testFirst(f)
	f.Body = gatherLoops(f.Body)
	if err := t.walk(&f.Body); err != nil {
		return err
	}
	if stray := firstRequest(f.Body); stray != nil {
		return stray.fault(errors.New("no loop follows it"))
	}
	f.Body = ir.ExpandLoops(f.Body)
	return nil
}

// site is a statement's place.
type site struct {
	block *ir.Block
	index int
}

func (s site) stmt() ir.Stmt { return (*s.block)[s.index] }

func (s site) replace(count int, with ir.Block) {
	*s.block = slices.Concat((*s.block)[:s.index], with, (*s.block)[s.index+count:])
}

// loops yields the places of the loops from s to the end of its block, in the order of the text.
func (s site) loops(yield func(site) bool) {
	s.eachLoop(yield)
}

func (s site) eachLoop(yield func(site) bool) bool {
	for ; s.index < len(*s.block); s.index++ {
		if ir.IsFallback(s.stmt()) {
			continue
		}
		if isLoop(s.stmt()) && !yield(s) {
			return false
		}
		for _, inner := range ir.Blocks(s.stmt()) {
			if !(site{block: inner}).eachLoop(yield) {
				return false
			}
		}
	}
	return true
}

func (t *transformer) walk(b *ir.Block) (err error) {
	for i := 0; i < len(*b) && err == nil; {
		if s := (site{b, i}); t.region == nil && isLoop(s.stmt()) && firstRequest(ir.Block{s.stmt()}) != nil {
			i, err = t.walkRegion(s)
		} else {
			i, err = t.visit(s)
		}
	}
	return err
}

// visit applies the pragmas on a statement or, if it has none, those in it. It returns the index at which to go on.
func (t *transformer) visit(s site) (int, error) {
	if requests := takeRequests(s.stmt()); len(requests) > 0 {
		following := slices.Clone((*s.block)[s.index+1:])
		for _, r := range requests {
			if err := t.apply(r, s, following); err != nil {
				return 0, err
			}
		}
		return s.index, nil // what stands there now may have pragmas from the loops that were inside
	}
	for _, inner := range ir.Blocks(s.stmt()) {
		if err := t.walk(inner); err != nil {
			return 0, err
		}
	}
	return s.index + 1, nil
}

func takeRequests(s ir.Stmt) (requests []*request) {
	if isLoop(s) {
		pragmas := pragmasOf(s)
		requests = slices.Collect(ir.Find[*request](*pragmas))
		*pragmas = slices.DeleteFunc(slices.Clone(*pragmas), isRequest)
	}
	return requests
}

// apply takes the statements that followed the request's loop before any of its requests was applied.
func (t *transformer) apply(r *request, start site, following ir.Block) (err error) {
	own := slices.DeleteFunc(slices.Clone((*start.block)[start.index:]), func(s ir.Stmt) bool { return slices.Contains(following, s) })
	if r.Skip == 0 && !hasLoop(own) { // an earlier pragma has done away with the loop, and the next one is not meant
		return nil
	}
	targets := slices.Collect(start.loops)
	if r.Skip >= len(targets) {
		return r.fault(fmt.Errorf("the text from here on has only %s", diag.Count(len(targets), "loop")))
	}
	target := targets[r.Skip]
	t.region.covering(target.stmt())
	if r.Transformation == Transformation(Flatten{}) { // the requests inside the loop go first
		if err := t.walk(ir.Blocks(target.stmt())[0]); err != nil {
			return err
		}
	}
	revisePromises(r.Directive, target)
	t.premise, t.unconditional = premise{}, nil
	tooHard := poly.Try(func() { err = r.apply(t, target) })
	err = cmp.Or(err, tooHard)
	if err == nil && t.function.Body.Count() > mostStatements {
		err = errTooLarge
	}
	if err != nil {
		return r.fault(err)
	}
	return nil
}

var errTooLarge = fmt.Errorf("the function would have more than %d statements", mostStatements)

// checkCopies refuses to start on what would be too large.
func checkCopies(b ir.Block, copies int64) error {
	if int64(max(b.Count(), 1))*copies > mostStatements {
		return errTooLarge
	}
	return nil
}

// neededAfter returns the variables that may be read after a loop of the function.
func (t *transformer) neededAfter(s ir.Stmt) analysis.Vars {
	return analysis.Analyze(t.function).Leaving(s)
}

// newArray returns a local array for the values of a variable.
func (t *transformer) newArray(v *ir.Var, length int64) *ir.Array {
	names := ir.Names{}
	for _, f := range t.program.Funcs {
		for _, a := range slices.Concat(f.Arrays(), t.program.Globals) {
			names.Reserve(a.Name)
		}
	}
	a := &ir.Array{Name: names.Fresh(plainName(v.Name) + "_tile"), Elem: v.Elem, Dims: []ir.Dim{{Len: ir.Int(int(length))}}}
	t.function.Locals = append(t.function.Locals, a)
	return a
}
