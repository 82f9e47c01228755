// This file lists the transformations. Each is a value, which applies to one loop and prints as the words of its pragma.

package nest

import (
	"fmt"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
)

// Transformation is one of the types of this file. None of its numbers may be larger than 2^20.
type Transformation interface {
	// String returns what follows "#pragma cgra".
	String() string
	apply(t *transformer, s site) error
}

type (
	// Block tiles a loop and those directly inside it, with a positive size for each.
	Block struct{ Sizes []int64 }
	// Interchange puts loops in the order of their counters. With none named it swaps a loop with the one inside it.
	Interchange struct{ Counters []string }
	// Skew shifts the loops directly inside a loop by a multiple of its iteration.
	Skew struct{ Factor int64 }
	// Schedule runs a perfect nest in the order of some functions of its counters.
	Schedule struct{ Functions []Function }
	// Distribute cuts a loop between its statements.
	Distribute struct{}
	// Fuse joins a loop with the next, which runs so many iterations behind.
	Fuse struct{ Shift int64 }
	// Together runs a loop and the next, which must be independent, side by side.
	Together struct{}
	// Unroll makes so many copies of a loop's body, or one for each iteration with [AllIterations].
	Unroll struct{ Factor int64 }
	// UnrollAndJam unrolls a loop and joins the copies of the loops inside it.
	UnrollAndJam struct{ Factor int64 }
	// Split unrolls a loop, and gives each of a positive number of copies its own partial results.
	Split struct{ Parts int64 }
	// Flatten makes one loop of a loop and the one inside it.
	Flatten struct{}
	// Reuse keeps in variables the elements that neighbouring iterations share.
	Reuse struct{}
	// Specialize adds a copy of a loop for certain values of its variables.
	Specialize struct{ Values []Value }
)

// AllIterations is the factor that unrolls a loop fully.
const AllIterations = -1

// Value is a constant for a variable.
type Value struct {
	Variable string
	Constant int64
}

func (v Value) String() string { return fmt.Sprintf("%s=%d", v.Variable, v.Constant) }

func (x Block) String() string        { return written("block", x.Sizes...) }
func (x Interchange) String() string  { return written("interchange", x.Counters...) }
func (x Skew) String() string         { return written("skew", x.Factor) }
func (x Schedule) String() string     { return written("schedule", x.Functions...) }
func (Distribute) String() string     { return "distribute" }
func (x Fuse) String() string         { return writtenUnless("fuse", x.Shift, 0) }
func (Together) String() string       { return "together" }
func (x Unroll) String() string       { return writtenUnless("unroll", x.Factor, AllIterations) }
func (x UnrollAndJam) String() string { return written("unroll_and_jam", x.Factor) }
func (x Split) String() string        { return written("split", x.Parts) }
func (Flatten) String() string        { return "flatten" }
func (Reuse) String() string          { return "reuse" }
func (x Specialize) String() string   { return written("specialize", x.Values...) }

func written[T int64 | string | Function | Value](name string, args ...T) string {
	if len(args) == 0 {
		return name
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = fmt.Sprint(arg)
	}
	return name + "(" + list(words) + ")"
}

func writtenUnless(name string, n, usual int64) string {
	if n == usual {
		return name
	}
	return written(name, n)
}

func (x Block) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.block(loop, x.Sizes) })
}

func (x Interchange) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.interchange(loop, x.Counters) })
}

func (x Skew) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.skew(loop, x.Factor) })
}

func (x Schedule) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.schedule(loop, x.Functions) })
}

func (Distribute) apply(t *transformer, s site) error { return t.onCounted(s, t.distribute) }

func (x Fuse) apply(t *transformer, s site) error {
	return t.onTwo(s, func(first, second ir.Stmt) (ir.Block, error) { return t.fuse(first, second, x.Shift) })
}

func (Together) apply(t *transformer, s site) error { return t.onTwo(s, t.together) }

func (x Unroll) apply(t *transformer, s site) error {
	return t.onAny(s, func(loop ir.Stmt) (ir.Block, error) { return t.unroll(loop, (*s.block)[:s.index], x.Factor) })
}

func (x UnrollAndJam) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.jam(loop, x.Factor) })
}

func (x Split) apply(t *transformer, s site) error {
	return t.onCounted(s, func(loop ir.Stmt) (ir.Block, error) { return t.split(loop, x.Parts) })
}

func (Flatten) apply(t *transformer, s site) error { return t.onCounted(s, t.flatten) }

func (Reuse) apply(t *transformer, s site) error { return t.onCounted(s, t.reuse) }

func (x Specialize) apply(t *transformer, s site) error {
	return t.onAny(s, func(loop ir.Stmt) (ir.Block, error) { return specialize(loop, (*s.block)[:s.index], x.Values) })
}

// onAny puts in a loop's place what a transformation makes of it.
func (t *transformer) onAny(s site, transform func(ir.Stmt) (ir.Block, error)) error {
	result, err := transform(s.stmt())
	if err == nil {
		t.commit(s, 1, result)
	}
	return err
}

func (t *transformer) onCounted(s site, transform func(ir.Stmt) (ir.Block, error)) error {
	if err := requireCounted(s.stmt()); err != nil {
		return err
	}
	return t.onAny(s, transform)
}

func requireCounted(s ir.Stmt) error {
	loop, isOther := s.(*ir.Loop)
	if !isOther {
		return nil
	}
	switch way := analysis.Escape(analysis.Iteration(loop)).(type) {
	case nil:
	case *ir.Call:
		return fmt.Errorf("the loop calls %s at line %d, and that call was not inlined", way.Callee, way.Pos.Line)
	default:
		return fmt.Errorf("the loop may be left at line %d, so it is not a counted one", way.Position().Line)
	}
	return diag.Errorf(diag.Pos{}, "the loop at line %d is not a counted one", loop.Pos.Line).
		WithHint("it needs a counter that moves by a constant step, without wrapping, towards a limit which the loop does not change")
}
