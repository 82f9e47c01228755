// Package passes holds the transformations of the IR. Each keeps the results of every run that does not fault.
//
// This package may change in any release.
package passes

import (
	"cgramap/frontend/ir"
)

// DefaultStackDepth is enough for a recursion that halves any 64-bit range.
const DefaultStackDepth = 64

// Options holds the settings of the passes.
type Options struct {
	ir.Limits
	StackDepth int  // the most frames of a recursive function's explicit stack; 0 means DefaultStackDepth
	FastMath   bool // floating-point operations may be reassociated
}

// Pass is one step, which changes a program in place.
type Pass struct {
	Name, Summary string
	Run           func(*ir.Program, Options) error
}

// Loops is the name of the pass that applies pragmas.
const Loops = "loops"

// Table lists every pass.
var Table = []Pass{
	{"inline", "replace each call of a function that is not recursive with its body", inline},
	{"specialize", "copy a function for the constant arguments that it is called with", always(specialize)},
	{"tailcall", "turn a recursive call into a loop if nothing follows it but an associative operation or a store of its result", loopTailCalls},
	{"stack", "turn the remaining recursive calls into a loop over an explicit stack", stackCalls},
	{"simplify", "propagate constants and copies; remove dead variables, decided branches and needless jumps", always(Simplify)},
	{"scalarize", "turn local arrays with constant subscripts, and locals whose address was taken, into variables", always(scalarize)},
	{"widen", "give the type int to counters of 8 and 16 bits that do not wrap", always(widenCounters)},
	{Loops, "transform loops as their pragmas ask", transformLoops},
}

// always adapts a pass that has no settings and cannot fail.
func always(run func(*ir.Program)) func(*ir.Program, Options) error {
	return func(p *ir.Program, _ Options) error {
		run(p)
		return nil
	}
}

// Default names the passes that prepare a program for lowering.
var Default = []string{"inline", "simplify", "specialize", "tailcall", "stack", "inline", "simplify", "scalarize", "widen", "simplify", Loops, "scalarize", "simplify"}
