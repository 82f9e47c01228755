package driver

import (
	"context"

	"cgramap/frontend/native"
)

// CompareWithGCC builds a C kernel's own files with gcc, runs that on the run's inputs, and compares every result.
func (r *Run) CompareWithGCC(ctx context.Context, tolerance *float64) (native.Verdict, error) {
	c, isC := r.reference.(*cRun)
	if !isC {
		return native.Verdict{Status: native.Skipped, Detail: "the kernel is a graph, which gcc cannot read"}, nil
	}
	if tolerance == nil {
		tolerance = new(native.ToleranceOf(c.kernel))
	}
	return native.CompareCompiled(ctx, c.kernel, c.inputs, c.results, *tolerance)
}
