// This file keeps a kernel right when its pointers overlap. Passes make a fast version for arrays that are apart,
// and whatever is printed, run or lowered after them has a guard that falls back on the kernel as written.

package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
)

// lineage is what a transformed kernel came from.
type lineage struct {
	written *ir.Program
	// accesses touches the same elements as the transformed program, and is easier to analyse.
	accesses *ir.Program
	aliases  []ir.Alias
}

func (k *Kernel) lineage() lineage {
	if k.from.written == nil {
		return lineage{written: k.program, accesses: k.program}
	}
	return k.from
}

// Footprints returns the range of each array that the kernel may touch.
func (k *Kernel) Footprints() footprint.Footprints {
	return passes.Footprints(k.lineage().accesses, k.program.Entry, k.lineage().aliases...)
}

// guarded returns the program with a guard in each function that others can call, if a pass has relied on arrays being apart.
func (k *Kernel) guarded() *ir.Program {
	if !k.program.AssumesApart {
		return k.program
	}
	p, from := k.program.Clone(), k.lineage()
	for _, f := range k.program.Funcs {
		if isCallable := f.Name == p.Entry || !f.Static && (p.Module || p.Entry == ""); isCallable && from.written.Func(f.Name) != nil {
			a := passes.Assumption{Function: f.Name, Written: from.written, Footprints: passes.Footprints(from.accesses, f.Name)}
			if f.Name == p.Entry {
				a.Aliases = from.aliases
			}
			passes.AddGuard(p, a)
		}
	}
	return p
}

// For returns a kernel whose fast version serves the given inputs. That is k, unless some of their pointers
// overlap: then it is compiled for pointers that lie just so, and runs as written on any others.
// Where the overlap rules a pragma out, that version has no pragmas, and a warning says why.
func (k *Kernel) For(ctx context.Context, inputs *data.Set) (_ *Kernel, warnings []string) {
	kernel := k.program.Kernel()
	arrays := slices.Concat(kernel.Arrays(), k.program.Globals)
	var aliases []ir.Alias
	for _, a := range arrays {
		if v, isView := inputs.Views[a.Name]; isView {
			target := slices.IndexFunc(arrays, func(t *ir.Array) bool { return t.Name == v.Target })
			aliases = append(aliases, ir.Alias{Array: a, Target: arrays[target], Offset: v.Offset})
		}
	}
	isRestrict := func(a ir.Alias) bool { return a.Array.Restrict || a.Target.Restrict } // which no guard tests
	if aliases == nil || !slices.ContainsFunc(aliases, isRestrict) && k.areApart(ctx, inputs) {
		return k, nil
	}
	merged := k.With(k.program.Clone())
	passes.Merge(merged.program, aliases)
	merged.from = lineage{written: k.lineage().written, accesses: merged.program, aliases: aliases}
	if _, err := merged.Transform(DefaultPasses(), TransformOptions{}); err != nil && passes.DropPragmas(merged.program) {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		warnings = []string{fmt.Sprintf("the pointers in this data overlap, so the loops stay as written: %s", cause)}
	}
	return merged, warnings
}

// areApart reports whether the inputs pass the guard that lowering would give the kernel, were all its arrays on the device.
func (k *Kernel) areApart(ctx context.Context, inputs *data.Set) bool {
	probe, footprints := k.program.Clone(), k.Footprints()
	kernel, guard := probe.Kernel(), &ir.Guard{Body: ir.Block{&ir.Trap{}}}
	for _, a := range slices.Concat(kernel.Arrays(), probe.Globals) {
		if touched, isUsed := footprints[a]; isUsed {
			guard.Spans = append(guard.Spans, ir.Span{Array: a, Range: touched.Touched, Writes: touched.Changes(), Copied: true})
		}
	}
	kernel.Body = ir.Block{guard}
	_, err := interp.Run(ctx, probe, inputs.Clone().State, interp.Options{})
	_, isTrapped := errors.AsType[*interp.Fault](err)
	return !isTrapped
}
