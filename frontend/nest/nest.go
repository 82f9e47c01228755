// Package nest transforms loop nests, as pragmas ask. docs/guide/loops.md describes each of them.
//
// A transformation that changes the order of iterations is first checked against the exact dependences of
// a polyhedral model (model.go, dependence.go). Those that are only a new schedule get their loops from the
// code generator (reorder.go, generate.go). The others copy and rewrite statements.
// What a transformation takes not to overflow is proved, or tested before the loops run (claims.go, prover.go, guard.go).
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

	// What the pragma that is being applied leaves, besides its code.
	premise       premise
	unconditional ir.Block // slower code that needs no premise, if it has any
}

// Transform applies and removes the pragmas that are ours: those of outer loops first, each loop's from the top down.
func Transform(p *ir.Program, o Options) error {
	for _, f := range p.Funcs {
		if firstOfOurs(f.Body) == nil {
			continue
		}
		t := &transformer{Options: o, program: p, function: f}
		testFirst(f)
		f.Body = wrapLoops(f.Body)
		if err := t.walk(&f.Body); err != nil {
			return err
		}
		if stray := firstOfOurs(f.Body); stray != nil {
			return faultAt(stray, errors.New("no loop follows it"))
		}
		f.Body = unwrapLoops(f.Body)
	}
	return nil
}

func firstOfOurs(b ir.Block) *ir.Pragma {
	for pragma := range ir.Find[*ir.Pragma](b) {
		if isOurs(pragma) {
			return pragma
		}
	}
	return nil
}

func faultAt(pragma *ir.Pragma, err error) error {
	fault := diag.Errorf(pragma.Pos, "#pragma %s: %v", pragma.Text, err)
	if inner, ok := errors.AsType[*diag.Error](err); ok {
		fault.Cause, fault.Hint = fmt.Sprintf("#pragma %s: %s", pragma.Text, inner.Cause), inner.Hint
	}
	return fault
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
		if s := (site{b, i}); t.region == nil && isLoop(s.stmt()) && HasPragmas(ir.Block{s.stmt()}) {
			i, err = t.walkRegion(s)
		} else {
			i, err = t.visit(s)
		}
	}
	return err
}

// visit applies the pragmas on a statement or, if it has none, those in it. It returns the index at which to go on.
func (t *transformer) visit(s site) (int, error) {
	if pragmas := takePragmas(s.stmt()); len(pragmas) > 0 {
		following := slices.Clone((*s.block)[s.index+1:])
		for _, pragma := range pragmas {
			if err := t.apply(pragma, s, following); err != nil {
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

func takePragmas(s ir.Stmt) (ours []*ir.Pragma) {
	if scope, ok := s.(*ir.Scope); ok && isLoop(s) {
		scope.Body = slices.DeleteFunc(slices.Clone(scope.Body), func(s ir.Stmt) bool {
			pragma, ok := s.(*ir.Pragma)
			if ok && isOurs(pragma) {
				ours = append(ours, pragma)
				return true
			}
			return false
		})
	}
	return ours
}

// apply takes the statements that followed the pragma's loop before any of its pragmas was applied.
func (t *transformer) apply(pragma *ir.Pragma, start site, following ir.Block) error {
	d, err := parse(pragma)
	if err != nil {
		return faultAt(pragma, err)
	}
	own := slices.DeleteFunc(slices.Clone((*start.block)[start.index:]), func(s ir.Stmt) bool { return slices.Contains(following, s) })
	if d.on == 1 && !hasLoop(own) { // an earlier pragma has done away with the loop, and the next one is not meant
		return nil
	}
	targets := slices.Collect(start.loops)
	if d.on > len(targets) {
		return faultAt(pragma, fmt.Errorf("the text from here on has only %s", diag.Count(len(targets), "loop")))
	}
	target := targets[d.on-1]
	t.region.covering(target.stmt())
	if loop, _ := loopIn(target.stmt()); d.kind.flattens {
		if err := t.walk(&loop.Body); err != nil {
			return err
		}
	}
	t.premise, t.unconditional = premise{}, nil
	tooHard := poly.Try(func() { err = d.kind.apply(t, target, d) })
	if err = cmp.Or(err, tooHard); err == nil && t.function.Body.Count() > mostStatements {
		err = errTooLarge
	}
	if err != nil {
		return faultAt(pragma, err)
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
	loop, _ := loopIn(s)
	return analysis.Analyze(t.function).Leaving(loop)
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
