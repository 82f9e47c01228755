package cgramap

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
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

func TestNoDamagedValuePanics(t *testing.T) {
	value := regexp.MustCompile(`":(\d+|"(?:[^"\\]|\\.)*"|\[\d[\d,]*\])`)
	for _, path := range []string{version1 + "c.cgra", version1 + "graph.cgra"} {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		refused := 0
		for _, match := range value.FindAllSubmatchIndex(file, -1) {
			for _, damage := range []string{"-1", "99", "null"} {
				if _, err := verifySaved(t, written(t, []byte(string(file[:match[2]])+damage+string(file[match[3]:]))), 1); err != nil {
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
