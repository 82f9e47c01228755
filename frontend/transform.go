package frontend

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/edit"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/internal/diag"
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
	StackDepth int  // 0 means DefaultStackDepth
	FastMath   bool // floating-point operations may be reassociated, which changes their rounding
	// After, if set, gets the program after each pass. An error from it ends the run.
	After func(pass Pass, result *Kernel) error
}

func (o TransformOptions) forPasses() passes.Options {
	return passes.Options{StackDepth: o.StackDepth, FastMath: o.FastMath}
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
func DefaultPasses() []Pass {
	list, _ := ParsePasses(strings.Join(passes.Default, ",")) // they are all in the table
	return list
}

// ParsePasses reads a list of names joined by commas. The name none stands for no pass, and default for [DefaultPasses].
func ParsePasses(list string) ([]Pass, error) {
	all, names := Passes(), []string{"default", "none"}
	for _, pass := range all {
		names = append(names, pass.Name)
	}
	var chosen []Pass
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		switch i := slices.IndexFunc(all, func(p Pass) bool { return p.Name == name }); {
		case i >= 0:
			chosen = append(chosen, all[i])
		case name == "default":
			chosen = append(chosen, DefaultPasses()...)
		case name != "none":
			return nil, diag.Errorf(diag.Pos{}, "there is no IR pass named %q", name).WithHint("%s", diag.Suggest(name, names))
		}
	}
	return chosen, nil
}

// Transform returns the kernel after the passes, verifying the IR after each.
func (k *Kernel) Transform(list []Pass, options TransformOptions) (*Kernel, error) {
	result := k.with(k.program.Clone())
	program := result.program
	if len(list) > 0 {
		result.from = k.lineage()
		passes.AssumeApart(program)
	}
	for _, pass := range list {
		if err := pass.run(program, options.forPasses()); err != nil {
			return nil, k.quote(err)
		}
		if err := program.Verify(); err != nil {
			return nil, fmt.Errorf("the pass %s left malformed IR: %w", pass.Name, err)
		}
		if pass.isUsers {
			program.AssumesApart, result.from.accesses = true, program.Clone()
		}
		if options.After != nil {
			if err := options.After(pass, result.with(program.Clone())); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}
