// Users keep their files, so those in testdata/formats never change. Each kernel there is one running sum.

package cgramap

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/driver"
)

const version1 = "testdata/formats/v1/"

func contentsOf(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// runStored runs a kernel on a data file that holds data.json's values.
func runStored(t *testing.T, k *Kernel, data string) (*Run, error) {
	in := Inputs{Data: []string{data}}
	if _, isGraph := k.source.(*driver.Graph); isGraph {
		in.Trips = 16
	}
	return k.Run(t.Context(), in)
}

func assertRunningSum(t *testing.T, report *Report) {
	t.Helper()
	var got struct {
		C             []int
		Return, Total int // of C; of a graph
	}
	require.NoError(t, json.Unmarshal(report.Data(), &got))
	assert.Equal(t, []int{92, 86, 90, -82, 76, -70, 114, -118, 108, -98, 26, -26, 60, -62, 210, -222}, got.C)
	assert.Equal(t, -137, got.Return+got.Total)
}

// storedJob maps a stored kernel on a stored machine, with a stored mapping if it names one.
type storedJob struct{ kernel, machine, data, mapping string }

func (j storedJob) verify(t *testing.T) (*Report, error) {
	kernel, err := LoadKernel(j.kernel, KernelOptions{})
	if err != nil {
		return nil, err
	}
	machine, err := LoadMachine(j.machine)
	if err != nil {
		return nil, err
	}
	run, err := runStored(t, kernel, j.data)
	if err != nil {
		return nil, err
	}
	options := Options{Mapping: j.mapping}
	if j.mapping != "" {
		options.Passes = "none"
	}
	program, err := Map(t.Context(), run, machine, options)
	if err != nil {
		return nil, err
	}
	return program.Verify(t.Context(), run)
}

var (
	storedIR    = storedJob{version1 + "kernel.ir", version1 + "short.toml", version1 + "data.json", ""}
	storedGraph = storedJob{version1 + "graph.dot", version1 + "general.toml", version1 + "data.json", version1 + "mapping.json"}
)

func TestMachinesOfVersion1OpenWhole(t *testing.T) {
	short, general := mustMachine(t, storedIR.machine), mustMachine(t, storedGraph.machine)
	shape := func(m *Machine) []int {
		return []int{m.Rows, m.Cols, m.WordType().Bits(), m.Banks, len(m.Units), len(m.Resources)}
	}
	assert.Equal(t, []int{2, 3, 32, 2, 6, 64 + 22 + 6 + 6}, shape(short), "resources are registers, muxes, constants and results")
	assert.Equal(t, []int{2, 2, 32, 0, 6, 20 + 30 + 4 + 6}, shape(general))
	assert.Equal(t, arch.Prices{Launch: 5, LiveWord: 2, Config: 3, HostOp: 4, HostMemory: 6, Transfer: 7}, short.Prices)
	assert.Equal(t, 2.5, short.Energy.Multiply)
}

func TestIRAndDataOfVersion1GiveTheirValues(t *testing.T) {
	report, err := storedIR.verify(t)
	require.NoError(t, err)
	assertRunningSum(t, report)
}

func TestAGraphOfVersion1TakesItsStoredMapping(t *testing.T) {
	report, err := storedGraph.verify(t)
	require.NoError(t, err)
	assertRunningSum(t, report)
	var stored struct{ Loops []Loop }
	require.NoError(t, json.Unmarshal([]byte(contentsOf(t, storedGraph.mapping)), &stored))
	assert.ElementsMatch(t, stored.Loops[0].Routes, report.Loops[0].Routes)
	assert.Equal(t, stored.Loops[0].II, report.Loops[0].II)
}

func TestProgramsOfVersion1GiveTheirValuesAndCycles(t *testing.T) {
	for file, cycles := range map[string]int64{"c.cgra": 90, "graph.cgra": 45} { // without configuration, whose words have another layout now
		text := contentsOf(t, version1+file)
		spread := strings.Replace(text, "{", "{\r\n", 1) + "\r\n"
		for _, path := range []string{version1 + file, written(t, []byte("\uFEFF"+spread)), written(t, []byte(strings.TrimSpace(text)))} {
			program, err := LoadProgram(path)
			require.NoError(t, err)
			run, err := runStored(t, program.Kernel(), version1+"data.json")
			require.NoError(t, err)
			report, err := program.Verify(t.Context(), run)
			require.NoError(t, err)
			assertRunningSum(t, report)
			assert.Equal(t, cycles, report.Cycles.Total-report.Cycles.Config)
			assert.Equal(t, report.Activity.ConfigWords, report.Cycles.Config)
			assert.Equal(t, file == "c.cgra", strings.Contains(strings.Join(report.Warnings, "\n"), "map the kernel again"))

			again, err := ParseProgram("saved again", string(encoded(t, program)))
			require.NoError(t, err)
			assert.Equal(t, program.blocks, again.blocks)
			assert.Equal(t, program.machine.file, again.machine.file)
			assert.Equal(t, program.compiled.Routines, again.compiled.Routines)
			assert.Equal(t, program.compiled.IsUnguarded, again.compiled.IsUnguarded)
		}
	}
}

// stating returns a copy of a file whose first old is replaced, with the version in place of N.
func stating(t *testing.T, path, old, replacement, version string) string {
	text := contentsOf(t, path)
	require.Contains(t, text, old)
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, old, strings.Replace(replacement, "N", version, 1), 1)), 0o600))
	return path
}

func TestEachFormatTakesVersion1AndRefusesALaterOne(t *testing.T) {
	const inJSON = `{"cgramap_version": N,`
	job, program := storedJob{}, ""
	for name, c := range map[string]struct {
		job         storedJob
		file        *string
		old, stated string
	}{
		"short machine":   {storedIR, &job.machine, "version = 1", "version = N"},
		"general machine": {storedGraph, &job.machine, "version = 1", "version = N"},
		"IR":              {storedIR, &job.kernel, "cgramap-ir 1", "cgramap-ir N"},
		"DOT":             {storedGraph, &job.kernel, "{", "{ cgramap_version=N;"},
		"data of C":       {storedIR, &job.data, "{", inJSON},
		"data of a graph": {storedGraph, &job.data, "{", inJSON},
		"mapping":         {storedGraph, &job.mapping, "{", inJSON},
		"program":         {storedJob{}, &program, `"version":1`, `"version":N`},
	} {
		t.Run(name, func(t *testing.T) {
			open := func(version string) (err error) {
				job, program = c.job, version1+"c.cgra"
				if *c.file = stating(t, *c.file, c.old, c.stated, version); c.file == &program {
					_, err = LoadProgram(program)
				} else {
					_, err = job.verify(t)
				}
				return err
			}
			assert.NoError(t, open("1"))
			err := open("3")
			assert.ErrorContains(t, err, "version 3")
			assert.ErrorContains(t, err, *c.file)
		})
	}
}
