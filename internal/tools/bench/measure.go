//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"gonum.org/v1/gonum/stat"

	"cgramap"
	"cgramap/opgraph"
)

// measurement is one verified run of cgramap map.
type measurement struct {
	cgramap.Report
	wall, megabytes float64 // of the whole process
}

var errUnmappable = errors.New("unmappable")

func (b *bench) measure(kernel string, flags ...string) (measurement, error) {
	const exitNoMapping = 3
	command := exec.Command(b.binary, slices.Concat([]string{"map", kernel, "--json", "--threads", "1"}, flags)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	forgetOwnPeak()
	start := time.Now()
	output, err := command.Output()
	m := measurement{wall: time.Since(start).Seconds()}
	if command.ProcessState.ExitCode() == exitNoMapping {
		err = errUnmappable
	}
	if err == nil {
		err = json.Unmarshal(output, &m.Report)
	}
	if err != nil || !m.Verified {
		return m, fmt.Errorf("%s was not verified: %w\n%s", strings.Join(command.Args[1:], " "), err, stderr.Bytes())
	}
	m.megabytes = peakMegabytes(command)
	return m, nil
}

// forgetOwnPeak is needed on Linux, where a child's peak memory starts from its parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // other systems have no such file
}

func peakMegabytes(command *exec.Cmd) float64 {
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" { // which counts bytes, not kilobytes
		peak /= 1 << 10
	}
	return peak
}

// measureGraph maps a file as it stands, on a square machine.
func (b *bench) measureGraph(file, arch string, side int, flags ...string) (measurement, error) {
	return b.measure(file, append(flags, "--passes", "none", "--arch", arch, "--set", fmt.Sprint("rows=", side), "--set", fmt.Sprint("cols=", side))...)
}

func (b *bench) write(g *opgraph.Graph) (file string, err error) {
	file = filepath.Join(b.folder, "graph.dot")
	return file, os.WriteFile(file, []byte(g.DOT()), 0o600)
}

// slowest returns the loop with the highest II.
func (m *measurement) slowest() cgramap.LoopReport {
	return slices.MaxFunc(m.Loops, func(a, b cgramap.LoopReport) int { return a.II - b.II })
}

// gap returns how far above its bound the worst loop's II is.
func (m *measurement) gap() int {
	gap := 0
	for _, loop := range m.Loops {
		gap = max(gap, loop.II-loop.MII)
	}
	return gap
}

func geomean(values []float64) float64 { return stat.GeometricMean(values, nil) }

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}
