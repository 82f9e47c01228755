//go:build unix

// This file measures what --auto saves.

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"cgramap"
)

// autoFlags use both cores, as the command does by default.
var autoFlags = []string{"--arch", "8x8", "--auto", "--threads", "2"}

func parts(c cgramap.Cycles) string {
	return fmt.Sprintf("%d = %d + %d + %d + %d + %d", c.Total, c.Array, c.Launch, c.Config, c.Transfer, c.Host)
}

func (b *bench) auto() error {
	if err := b.busy(); err != nil {
		return err
	}
	if _, err := os.Stat(*polyBenchFolder); err != nil {
		fmt.Println("Skipped PolyBench/C: give its folder with -polybench.")
		return nil
	}
	kernels, err := polyBenchKernels(*polyBenchFolder)
	if err != nil {
		return err
	}
	slices.SortFunc(kernels, func(a, b suiteKernel) int { return strings.Compare(a.name, b.name) })
	header("Kernel", "Before: array + launch + config + transfer + host", "After", "Speed-up", "Without transfer", "s")
	var speedups, withoutTransfer, seconds []float64
	for _, k := range kernels {
		m, err := b.measure(k.file, append(k.flags(), autoFlags...)...)
		if err != nil {
			return err
		}
		before, after := m.Auto.Before, m.Cycles
		all, rest := float64(before.Total)/float64(after.Total), float64(before.Total-before.Transfer)/float64(after.Total-after.Transfer)
		fmt.Printf("| %s | %s | %s | %.1f | %.1f | %.1f |\n", k.name, parts(before), parts(after), all, rest, m.wall)
		speedups, withoutTransfer, seconds = append(speedups, all), append(withoutTransfer, rest), append(seconds, m.wall)
	}
	fmt.Printf("\nThe speed-up is %.2f, and %.2f without transfer (geometric means). The slowest took %.1f s.\n", geomean(speedups), geomean(withoutTransfer), slices.Max(seconds))
	return nil
}

// busy gives the part of the array's cycles in which memory ports and units start an operation.
func (b *bench) busy() error {
	const ports, units = 8, 64
	header("Kernel", "Before", "After", "Memory ports busy", "Without false predicates", "Units busy")
	for _, c := range [][]string{
		{"matmul"}, {"matmul", "-DN=32"}, {"matmul", "-DN=64"}, {"conv2d"}, {"conv2d", "-DROWS=34", "-DCOLS=34"}, {"conv2d", "-DROWS=66", "-DCOLS=66"},
	} {
		m, err := b.measure(c[0], append(c[1:], autoFlags...)...)
		if err != nil {
			return err
		}
		var accesses, operations int64
		for _, loop := range m.Loops {
			for _, p := range loop.Placement {
				if operations += loop.Iterations; p.Opcode == "load" || p.Opcode == "store" {
					accesses += loop.Iterations
				}
			}
		}
		fmt.Printf("| %s | %d | %d | %d%% | %d%% | %d%% |\n", strings.Join(c, " "), m.Auto.Before.Total, m.Cycles.Total,
			100*accesses/(ports*m.Cycles.Array), 100*(m.Activity.Loads+m.Activity.Stores)/(ports*m.Cycles.Array), 100*operations/(units*m.Cycles.Array))
	}
	fmt.Println()
	return nil
}
