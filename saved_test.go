package cgramap

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
)

func verifySaved(t *testing.T, path string, seed uint64) (*Report, error) {
	program, err := LoadProgram(path)
	if err != nil {
		return nil, err
	}
	run, err := program.Kernel().Run(t.Context(), Inputs{Seed: seed})
	if err != nil {
		return nil, err
	}
	return program.Verify(t.Context(), run)
}

func encoded(t *testing.T, p *Program) []byte {
	file, err := p.Encode()
	require.NoError(t, err)
	return file
}

func written(t *testing.T, file []byte) string {
	path := filepath.Join(t.TempDir(), "saved.cgra")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return path
}

func TestSavedProgramsRunAsBeforeAndOnOtherData(t *testing.T) {
	for _, name := range append(Examples(), runningSumGraph) {
		t.Run(name, func(t *testing.T) {
			program, want := mustVerify(t, mustRun(t, name), mustMachine(t, "4x4", "cols=5"))
			path := written(t, encoded(t, program))
			got, err := verifySaved(t, path, 1)
			require.NoError(t, err)
			want.Seconds, got.Seconds = Seconds{}, Seconds{}
			wantJSON, _ := json.Marshal(want)
			gotJSON, _ := json.Marshal(got)
			assert.JSONEq(t, string(wantJSON), string(gotJSON))
			_, err = verifySaved(t, path, 2)
			assert.NoError(t, err)
		})
	}
}

func TestSavedRegionsHandOverAsBefore(t *testing.T) {
	for kernel, contexts := range map[string]string{rowsKernel: "contexts=3", tooLongKernel: "contexts=64", "render": "contexts=16"} {
		program, want := mustVerify(t, mustRun(t, kernel), mustMachine(t, "4x4", contexts, slowHost))
		require.True(t, slices.ContainsFunc(want.Regions, func(r RegionReport) bool { return r.Loads > 1 }), kernel)
		got, err := verifySaved(t, written(t, encoded(t, program)), 1)
		require.NoError(t, err)
		want.Seconds, got.Seconds, got.final = Seconds{}, Seconds{}, want.final
		wantJSON, _ := json.Marshal(want)
		gotJSON, _ := json.Marshal(got)
		assert.JSONEq(t, string(wantJSON), string(gotJSON), kernel)
	}
}

// withRegions returns a small saved program whose regions hand over to each other.
func withRegions(t testing.TB) string {
	program, report := mustVerify(t, mustRun(t, rowsKernel), mustMachine(t, "4x4", "rows=2", "cols=2", "contexts=4", slowHost))
	require.Greater(t, len(report.Regions), 1)
	file, err := program.Encode()
	require.NoError(t, err)
	return string(file)
}

// Many of these branch elsewhere, some into an endless loop.
func TestNoDamagedNumberOfARegionPanicsOrHangs(t *testing.T) {
	file, refused := withRegions(t), 0
	first, last := strings.Index(file, `"routines"`), strings.Index(file, `"blocks"`)
	for _, at := range regexp.MustCompile(`\d+`).FindAllStringIndex(file[first:last], -1) {
		number, err := strconv.ParseInt(file[first+at[0]:first+at[1]], 10, 64)
		require.NoError(t, err)
		for _, damage := range []int64{-1, number ^ 1, number ^ 1<<(at[0]%32)} {
			if verifyWatched(t, fmt.Sprint(file[:first+at[0]], damage, file[first+at[1]:])) != nil {
				refused++
			}
		}
	}
	assert.Greater(t, refused, 100)
}

func TestASavedProgramThatNeverHaltsIsStopped(t *testing.T) {
	for _, kernel := range []string{runningSumGraph, runningSumC, rowsKernel} {
		m := mustMachine(t, "4x4")
		program, _ := mustVerify(t, mustRun(t, kernel), m)
		region := &program.compiled.Routines[0].Regions[0]
		config, err := m.Decode(region.Bits)
		require.NoError(t, err)
		for i := range config.Contexts {
			if c := &config.Contexts[i]; c.Ends {
				c.Next, c.Taken = 1, 1
			}
		}
		region.Bits, err = m.Encode(config)
		require.NoError(t, err)
		assert.ErrorIs(t, verifyWatched(t, string(encoded(t, program))), ErrMismatch, kernel)
	}
}

func verifyWatched(t *testing.T, text string) error {
	program, err := ParseProgram("damaged.cgra", text)
	if err != nil {
		return err
	}
	run, err := program.Kernel().Run(t.Context(), Inputs{Seed: 1})
	if err == nil {
		_, err = program.Verify(t.Context(), run, program.Trace(io.Discard, func(cycle int64, _ arch.Tile) bool { return cycle < 100 }))
	}
	return err
}

func TestNoDamagedValuePanics(t *testing.T) {
	value := regexp.MustCompile(`\w+":(\d+|"(?:[^"\\]|\\.)*"|\[\d[\d,]*\])`)
	for _, file := range []string{contentsOf(t, version1+"c.cgra"), contentsOf(t, version1+"graph.cgra"), withRegions(t)} {
		refused, damaged := 0, map[string]int{}
		for _, match := range value.FindAllStringSubmatchIndex(file, -1) {
			key := file[match[0]:match[2]]
			damaged[key]++
			if damaged[key] > 5 { // the rest are steps of routes, and the like
				continue
			}
			for _, damage := range []string{"-1", "99", "null"} {
				if verifyWatched(t, file[:match[2]]+damage+file[match[3]:]) != nil {
					refused++
				}
			}
		}
		assert.Greater(t, refused, 100)
	}
}

// A damaged program may run for long, but it must stop when told to. The fuzzer itself reports an input that does not.
func FuzzSavedProgram(f *testing.F) {
	f.Add(contentsOf(f, version1+"c.cgra"))
	f.Add(contentsOf(f, version1+"graph.cgra"))
	f.Add(withRegions(f))
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		program, err := ParseProgram("fuzzed.cgra", text)
		if err != nil {
			assert.ErrorContains(t, err, "fuzzed.cgra")
			return
		}
		run, err := program.Kernel().Run(ctx, program.Inputs())
		if err != nil {
			return
		}
		watchers := []Watcher{program.Trace(io.Discard, func(int64, arch.Tile) bool { return true })}
		if waveform, err := program.Waveform(io.Discard); err == nil {
			watchers = append(watchers, waveform)
		}
		if report, err := program.Verify(ctx, run, watchers...); err == nil {
			assert.JSONEq(t, string(run.Data()), string(report.Data()))
		}
	})
}
