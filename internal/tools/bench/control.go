//go:build unix

// This file measures what a program counter saves, and what a larger mesh costs.

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"cgramap"
)

// control gives total cycles. Its means cover the kernels that map on all six machines.
func (b *bench) control() error {
	var machines [][]string
	columns := []string{"Kernel"}
	for _, control := range []string{"host", "array"} {
		for _, mesh := range []string{"4x4", "8x8", "16x16"} {
			machines, columns = append(machines, []string{"--arch", mesh, "--set", "control=" + control}), append(columns, mesh+", "+control)
		}
	}
	own, err := filepath.Glob(filepath.Join("testdata", "control", "*.c"))
	if err != nil {
		return err
	}
	header(columns...)
	totals := make([][]float64, len(machines))
	for _, kernel := range append(cgramap.Examples(), own...) {
		cells, cycles := []string{filepath.Base(kernel)}, []float64{}
		for _, flags := range machines {
			switch m, err := b.measure(kernel, flags...); {
			case errors.Is(err, errUnmappable):
				cells = append(cells, "refused")
			case err != nil:
				return err
			default:
				cells, cycles = append(cells, fmt.Sprint(m.Cycles.Total)), append(cycles, float64(m.Cycles.Total))
			}
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
		for i := 0; len(cycles) == len(machines) && i < len(cycles); i++ {
			totals[i] = append(totals[i], cycles[i])
		}
	}
	fmt.Printf("| Geometric mean of %d |", len(totals[0]))
	for _, cycles := range totals {
		fmt.Printf(" %.0f |", geomean(cycles))
	}
	fmt.Println()
	return nil
}
