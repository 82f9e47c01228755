//go:build unix

// This file measures what --auto saves.

package main

import (
	"fmt"
	"strings"
)

// autoFlags use both cores, as the command does by default.
var autoFlags = []string{"--arch", "8x8", "--auto", "--threads", "2"}

// auto also gives the part of the array's cycles in which memory ports and units start an operation.
func (b *bench) auto() error {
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
				operations += loop.Iterations
				if p.Opcode == "load" || p.Opcode == "store" {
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
