//go:build unix

// This file measures the generator of loops.

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"cgramap/frontend/poly/cloog"
)

// scan times each file in the folder scattering, beside that of the graphs.
func (b *bench) scan() error {
	if b.lacksGraphs() {
		return nil
	}
	folder, err := filepath.Abs(filepath.Join(b.graphs, "..", "scattering"))
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.cloog"))
	header("File", "Statements", "Loops", "Guards", "Calls", "Milliseconds")
	for _, file := range files {
		var code cloog.Scanned
		var times []float64
		for range 5 {
			start := time.Now()
			output, err := exec.Command(b.binary, "scan", file, "--json").Output()
			times = append(times, 1000*time.Since(start).Seconds())
			if err != nil {
				return fmt.Errorf("%s: %w\n%s", file, err, output)
			}
			if err := json.Unmarshal(output, &code); err != nil {
				return err
			}
		}
		fmt.Printf("| %s | %d | %d | %d | %d | %.0f |\n", stem(file), code.Statements, code.Loops, code.Guards, code.Calls, median(times))
	}
	if !installed("gcc") {
		fmt.Println("\nNothing was checked: gcc is not on PATH.")
		return nil
	}
	// The oracle is internal to the front end, so its tests do the checking.
	output, err := exec.Command("go", "test", "cgramap/frontend/internal/cloog", "-count=1", "-v", "-run=VisitEachPoint", "-cases=1000", "-folder="+folder).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	for _, line := range regexp.MustCompile(`\d+ [a-z ]+ agree with .*`).FindAll(output, -1) {
		fmt.Printf("\n%s.\n", line)
	}
	return nil
}
