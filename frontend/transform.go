package frontend

import (
	"fmt"
	"slices"

	"cgramap/frontend/edit"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
)

// DefaultStackDepth is the number of frames that a recursive function gets for its explicit stack.
const DefaultStackDepth = passes.DefaultStackDepth

// Pass is a transformation of the IR: one of [Passes], or one from [NewPass].
type Pass struct {
	Name, Summary string
	run           func(*ir.Program, passes.Options) error
	isUsers       bool // so it may change which elements the kernel touches
}

// TransformOptions adjusts a run of passes.
type TransformOptions struct {
	Limits          // those of the plan that will lower the result
	StackDepth int  // 0 means DefaultStackDepth
	FastMath   bool // floating-point operations may be reassociated, which changes their rounding
	// After, if set, gets the program after each pass. An error from it ends the run.
	After func(pass Pass, result *Kernel) error
}

// NewPass returns a user's pass, which changes a program in place with the help of package edit.
func NewPass(name, summary string, run func(*edit.Program) error) Pass {
	return Pass{name, summary, func(p *ir.Program, _ passes.Options) error { return run(p) }, true}
}

// Passes lists the built-in passes.
func Passes() []Pass {
	all := make([]Pass, len(passes.Table))
	for i, pass := range passes.Table {
		all[i] = Pass{pass.Name, pass.Summary, pass.Run, false}
	}
	return all
}

// DefaultPasses lists the passes that prepare a kernel for the array, in order.
func DefaultPasses() []Pass { return PassesNamed(passes.Default...) }

// PassesNamed returns built-in passes. It panics for a name that none has, so it is not for users' lists.
func PassesNamed(names ...string) []Pass {
	all, chosen := Passes(), make([]Pass, len(names))
	for i, name := range names {
		chosen[i] = all[slices.IndexFunc(all, func(p Pass) bool { return p.Name == name })]
	}
	return chosen
}

// Run changes a program in place, and verifies nothing.
func (p Pass) Run(program *ir.Program, o TransformOptions) error {
	return p.run(program, passes.Options{Limits: o.Limits, StackDepth: o.StackDepth, FastMath: o.FastMath})
}

// Transform returns the kernel after the passes, verifying the IR after each.
func (k *Kernel) Transform(list []Pass, options TransformOptions) (*Kernel, error) {
	result := k.With(k.program.Clone())
	program := result.program
	if len(list) > 0 {
		result.from = k.lineage()
		passes.AssumeApart(program)
	}
	for _, pass := range list {
		if err := pass.Run(program, options); err != nil {
			return nil, k.quote(err)
		}
		if err := program.Verify(); err != nil {
			return nil, fmt.Errorf("the pass %s left malformed IR: %w", pass.Name, err)
		}
		if pass.isUsers {
			program.AssumesApart, result.from.accesses = true, program.Clone()
		}
		if options.After != nil {
			if err := options.After(pass, result.With(program.Clone())); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

// Pragmas is lines to write above a loop.
type Pragmas struct {
	File  string   `json:"file"`
	Line  int      `json:"line"`
	Lines []string `json:"lines"`
}
