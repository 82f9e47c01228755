// This file holds another implementation of a kernel, such as a driver, against gcc's build of the kernel itself.

package native

import (
	"context"
	"os/exec"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/ir"
)

// Substitute is a function with a kernel's signature. The data that it is given are static, and so lie at low addresses unless the program is position-independent.
type Substitute struct {
	Function string
	Link     []string              // the objects, libraries and flags that give the linker that function
	Run      func(*exec.Cmd) error // runs the linked program
}

// CompareSubstitute calls a substitute several times in a row, and holds what that leaves against as many calls of the kernel.
// Each has static variables of its own, so those get no inputs and are not compared.
func CompareSubstitute(ctx context.Context, compiled *frontend.Kernel, inputs *data.Set, s Substitute, calls int) (Verdict, error) {
	k, verdict := kernelOf(compiled, inputs)
	if verdict.Status == Skipped {
		return verdict, nil
	}
	for _, leaf := range inputs.Leaves {
		if leaf.Storage == ir.Static {
			k.Untouched = append(k.Untouched, leaf.Root())
		}
	}
	k.laterCalls = calls - 1
	theirs, err := k.results(ctx, inputs)
	if err != nil {
		return verdictOf(err)
	}
	k.substitute = &s
	substituted, err := k.results(ctx, inputs)
	if err != nil {
		return verdictOf(err)
	}
	ours, expected, at := substituted.portable(inputs), theirs.portable(inputs), 0
	for leaf := range owners(inputs) {
		end := at + inputs.Elements(leaf).Len()
		if leaf.Storage == ir.Static {
			copy(ours[at:end], expected[at:end])
		}
		at = end
	}
	return compareWords(inputs, ours, theirs, 0), nil
}
