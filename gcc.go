package cgramap

import (
	"context"

	"cgramap/frontend/native"
)

// CompareWithGCC builds a C kernel's own files with gcc, runs that on the run's inputs, and compares every result.
// tolerance is for floats. Without one they must be equal, unless the kernel calls a function that libraries round differently.
// The verdict tells of a missing gcc and of a graph too.
func (r *Run) CompareWithGCC(ctx context.Context, tolerance *float64) (native.Verdict, error) {
	if err := r.check(); err != nil {
		return native.Verdict{}, err
	}
	c, isC := r.reference.(*cRun)
	if !isC {
		return native.Verdict{Status: native.Skipped, Detail: "the kernel is a graph, which gcc cannot read"}, nil
	}
	if tolerance == nil {
		tolerance = new(native.ToleranceOf(c.kernel))
	}
	return native.CompareCompiled(ctx, c.kernel, c.inputs, c.Data, *tolerance)
}
