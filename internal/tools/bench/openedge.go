//go:build unix

// This file measures OpenEdgeCGRA's kernels against the bitstreams that its designers ship.

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cgramap"
)

func (b *bench) openEdge() error {
	folder := filepath.Join("testdata", "openedge")
	text, err := os.ReadFile(filepath.Join(folder, "baselines.json"))
	if err != nil {
		return err
	}
	var baselines []struct {
		File   string
		Cycles int64
		Args   []string
		Auto   bool
	}
	if err := json.Unmarshal(text, &baselines); err != nil {
		return err
	}
	header("Kernel", "The designers'", "Execution", "On the shared bus", "Instructions", "Seconds")
	for _, k := range baselines {
		flags := []string{"--arch", "openedge", fmt.Sprint("--auto=", k.Auto)}
		for _, arg := range k.Args {
			flags = append(flags, "--arg", arg)
		}
		ideal, err := b.measure(filepath.Join(folder, k.File), flags...)
		if err != nil {
			return err
		}
		shared, err := b.measure(filepath.Join(folder, k.File), append(flags, "--set", "bus=shared")...)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %d | %d | %d | %.2f |\n", k.File, k.Cycles, ideal.Cycles.Array, shared.Cycles.Array, ideal.Regions[0].Contexts, ideal.Seconds.Total)
	}
	mapped, leastShare, longest := 0, 1.0, 0.0
	for _, kernel := range cgramap.Examples() {
		m, err := b.measure(kernel, "--arch", "openedge")
		if errors.Is(err, errUnmappable) {
			continue
		} else if err != nil {
			return err
		}
		mapped, leastShare, longest = mapped+1, min(leastShare, m.ArrayShare), max(longest, m.Seconds.Total)
	}
	fmt.Printf("\n%d examples map. The array runs at least %.0f%% of each one's operations, and the slowest takes %.2f s to compile.\n", mapped, 100*leastShare, longest)
	return nil
}
