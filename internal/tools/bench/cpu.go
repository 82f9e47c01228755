//go:build unix

// This file measures the estimate of a kernel's instructions on the host alone.

package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"cgramap/internal/testkit/rv32"
)

func (*bench) cpu() error {
	for _, folder := range []string{"testdata/kernels", "frontend/baseline/testdata/tuned", "frontend/baseline/testdata/apart"} {
		paths, _ := filepath.Glob(filepath.Join(folder, "*.c")) // the pattern is well formed
		fmt.Printf("In %s:\n\n", folder)
		header("Kernel", "Estimated", "Executed", "Error", "Accesses estimated", "Accesses executed")
		var sum, worst float64
		for _, path := range paths {
			c, err := rv32.Compare(context.Background(), path, "FULL")
			if err != nil {
				return err
			}
			sum, worst = sum+math.Abs(c.Excess()), max(worst, math.Abs(c.Excess()))
			fmt.Printf("| %s | %d | %d | %+.0f%% | %d | %d |\n", filepath.Base(path), c.Estimated.Total, c.Executed.Total, 100*c.Excess(), c.Estimated.Accesses, c.Executed.Accesses)
		}
		fmt.Printf("\nThe error of these %d is %.0f%% in the mean, and at most %.0f%%.\n\n", len(paths), 100*sum/float64(len(paths)), 100*worst)
	}
	return nil
}
