//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"cgramap"
	"cgramap/sweep"
)

// sweep runs the first 20 examples on 50 meshes, then again, and then with ten seeds each.
func (b *bench) sweep() error {
	grid := fmt.Sprintf("kernels = ['%s']\narch = '4x4'\n[vary]\nrows = [2, 3, 4, 6, 8]\ncols = [2, 3, 4, 6, 8]\nregisters = [4, 8]\n", strings.Join(cgramap.Examples()[:20], "', '"))
	header("Sweep", "Points", "Ran", "Verified", "s", "MB")
	var commands []*exec.Cmd
	var seconds []float64
	runs := []struct{ title, name, text string }{{"first", "a", grid}, {"again", "a", grid}, {"ten seeds", "b", grid + "seed = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n"}}
	for _, run := range runs { // all are measured first, since a child's peak memory is at least its parent's
		file := filepath.Join(b.folder, run.name+".toml")
		if err := os.WriteFile(file, []byte(run.text), 0o600); err != nil {
			return err
		}
		command, start := exec.Command(b.binary, "sweep", file, "--threads", "2", "--json"), time.Now()
		command.Stdout, command.Stderr = &strings.Builder{}, os.Stderr
		if err := command.Run(); err != nil {
			return err
		}
		commands, seconds = append(commands, command), append(seconds, time.Since(start).Seconds())
	}
	for i, command := range commands {
		var result struct {
			Ran  int
			Rows []struct{ Status sweep.Status }
		}
		if err := json.Unmarshal([]byte(command.Stdout.(*strings.Builder).String()), &result); err != nil {
			return err
		}
		verified := 0
		for _, row := range result.Rows {
			if row.Status == sweep.Verified {
				verified++
			}
		}
		fmt.Printf("| %s | %d | %d | %d | %.1f | %.0f |\n", runs[i].title, len(result.Rows), result.Ran, verified, seconds[i], peakMegabytes(command))
	}
	return nil
}
