package sweep

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/archs"
)

const smallSweep = `
kernels = ["fir", "dot", "iir"]
arch = "4x4"
[vary]
rows = [2, 3, 4]
registers = [1, 4]
`

func written(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text string) (*Sweep, *Store) {
	path := written(t, "a 'sweep' $(exit) `exit`;%A.toml", text)
	s, err := Load(path)
	require.NoError(t, err)
	store, err := OpenStore(path + "?#%41.db")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return s, store
}

// untimed returns the table without the one figure that differs from run to run.
func untimed(t *testing.T, store *Store) *Table {
	table, err := store.Table()
	require.NoError(t, err)
	for _, row := range table.Rows {
		if row.Figures != nil {
			row.MapSeconds = 0
		}
	}
	return table
}

func runLocally(t *testing.T, text string) *Table {
	s, store := load(t, text)
	_, err := s.Fill(t.Context(), store, Options{})
	require.NoError(t, err)
	return untimed(t, store)
}

func TestAPointGivesWhatMapGives(t *testing.T) {
	row := runLocally(t, "seed = 3\n"+smallSweep).Rows[14]
	require.Equal(t, "cgramap map iir --arch 4x4 --set rows=3 --set registers=1 --seed 3", row.Command)
	kernel, err := cgramap.LoadKernel("iir", cgramap.KernelOptions{Seed: 3})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), cgramap.Inputs{Seed: 3})
	require.NoError(t, err)
	machine, err := cgramap.LoadMachine("4x4", "rows=3", "registers=1")
	require.NoError(t, err)
	program, err := cgramap.Map(t.Context(), run, machine, cgramap.Options{Seed: 3})
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	assert.Equal(t, []float64{float64(report.Loops[0].II), float64(report.Cycles.Total), float64(report.Area.Total), report.Energy.Total},
		[]float64{float64(row.II), float64(row.Cycles), row.Area, row.Energy})
	assert.Positive(t, row.UnitUse)
}

func TestAStoppedSweepGoesOnWithNothingLostOrDoubled(t *testing.T) {
	s, store := load(t, smallSweep)
	ctx, stop := context.WithCancel(t.Context())
	first, err := s.Fill(ctx, store, Options{Progress: func(done, _ int) {
		if done == 5 {
			stop()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, Pending, untimed(t, store).Rows[17].Status)
	second, err := s.Fill(t.Context(), store, Options{})
	require.NoError(t, err)
	assert.Equal(t, s.Points(), first+second)
	assert.Equal(t, runLocally(t, smallSweep), untimed(t, store))
}

func TestACrashIsARow(t *testing.T) {
	crashing := &input{run: func() (*cgramap.Run, error) { panic("a bug") }}
	result, _ := job{settings: settings{Arch: "4x4"}}.evaluate(t.Context(), crashing)
	assert.Equal(t, Result{Status: Error, Reason: "cgramap crashed, which is a fault in it: a bug", crashed: true}, result)
	assert.False(t, result.isRefusal())
}

func TestTheTimeLimitEndsTheCPURunAndTheSimulation(t *testing.T) {
	defer func(usual time.Duration) { leastTime = usual }(leastTime)
	leastTime = 0
	j := job{Kernel: "fir", settings: settings{Arch: "4x4", Define: list{"TAPS=100000"}}}
	unlimited := newLoader(fileSet{}).input(t.Context(), j)
	j.TimeLimit = duration(time.Nanosecond)
	result, _ := j.evaluate(t.Context(), newLoader(fileSet{}).input(t.Context(), j))
	assert.Equal(t, Result{Status: Timeout, Reason: "the time limit ran out in the CPU run"}, result)
	result, _ = j.evaluate(t.Context(), unlimited)
	assert.Equal(t, Timeout, result.Status, "in the search, or else in the simulation")
}

func TestEachPointHasItsOwnLimitOnSteps(t *testing.T) {
	rows := runLocally(t, "kernels = 'fir'\narch = '4x4'\n[vary]\nmax_steps = [10, 1000000]").Rows
	assert.Equal(t, Error, rows[0].Status)
	assert.Contains(t, rows[0].Reason, "the limit of 10 steps")
	assert.Equal(t, "cgramap map fir --arch 4x4 --max-steps 10", rows[0].Command)
	assert.Equal(t, Verified, rows[1].Status)
}

func TestOnlyAFormulaIsMarkedAsText(t *testing.T) {
	for _, cell := range []string{"=1", "+A1", "-1+1", "@x", " =1", "\tx", "\n=1", "＝1", "-inf"} {
		assert.Equal(t, "'"+cell, asText(cell))
	}
	for _, cell := range []string{"", "a=1", "-1", "-1.5", "+2e-3"} {
		assert.Equal(t, cell, asText(cell))
	}
}

func TestResultsServeOneProcessAndOneVersion(t *testing.T) {
	_, store := load(t, smallSweep)
	_, err := OpenStore(store.path)
	require.ErrorContains(t, err, "another process")

	path := filepath.Join(t.TempDir(), "later.db")
	later, err := OpenStore(path)
	require.NoError(t, err)
	_, err = later.db.Exec("PRAGMA user_version = 3")
	require.NoError(t, err)
	require.NoError(t, later.Close())
	_, err = OpenStore(path)
	require.ErrorContains(t, err, "install a later one")

	path = filepath.Join(t.TempDir(), "other.db")
	other, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = other.Exec("CREATE TABLE results (x)")
	require.NoError(t, err)
	require.NoError(t, other.Close())
	_, err = OpenStore(path)
	require.ErrorContains(t, err, "no results of cgramap")
}

func TestTheResultsOfAnotherBuildSaySoAndRunAgain(t *testing.T) {
	s, store := load(t, "kernels = 'fir'\narch = '4x4'")
	_, err := s.Fill(t.Context(), store, Options{})
	require.NoError(t, err)
	assert.NotContains(t, untimed(t, store).Rows[0].Warnings, otherBuild)

	defer func(usual func() string) { toolDigest = usual }(toolDigest)
	toolDigest = func() string { return "a later build" }
	assert.Contains(t, untimed(t, store).Rows[0].Warnings, otherBuild)
	ran, err := s.Fill(t.Context(), store, Options{})
	require.NoError(t, err)
	assert.Equal(t, 1, ran)
	assert.NotContains(t, untimed(t, store).Rows[0].Warnings, otherBuild)
}

func TestAMachinesWarningsReachItsRows(t *testing.T) {
	machine, err := cgramap.LoadMachine("mixed", "rows=1", "cols=1")
	require.NoError(t, err)
	require.NotEmpty(t, machine.Warnings)
	assert.Contains(t, runLocally(t, "kernels = 'dot'\narch = 'mixed'\nset = ['rows=1', 'cols=1']").Rows[0].Warnings, oneLine(machine.Warnings[0]))
}

func TestAWrittenMachineIsThePointsMachine(t *testing.T) {
	for _, name := range archs.Names() {
		s, store := load(t, "kernels = 'dot'\narch = '"+name+"'\n[vary]\nrows = [1, 2, 5]\ncols = [2]")
		_, err := s.enter(t.Context(), store)
		require.NoError(t, err)
		for point := range s.Points() {
			_, j, _ := s.point(point)
			want, err := cgramap.LoadMachine(j.Arch, j.Set...)
			require.NoError(t, err)
			text, err := store.Machine(point + 1)
			require.NoError(t, err, j.command())
			got, err := cgramap.LoadMachine(written(t, "m.toml", text))
			require.NoError(t, err)
			assert.Equal(t, want.Resources, got.Resources, j.command())
			assert.Equal(t, want.Units, got.Units, j.command())
		}
	}
}

func TestTheFrontHasWhatNothingBeats(t *testing.T) {
	table := &Table{}
	for design, figures := range [][3]int64{{10, 100, 400}, {20, 50, 200}, {20, 60, 200}, {30, 200, 50}, {40, 10, 0}, {50, 90, 90}, {0, 1, 1}, {0, 900, 900}} {
		for kernel, cycles := range figures[1:] {
			result := Result{Status: Verified, Figures: &Figures{Area: float64(figures[0]), Cycles: cycles}}
			if cycles == 0 {
				result = Result{Status: Unmappable}
			}
			table.Rows = append(table.Rows, Row{Design: design + 1, Kernel: "ab"[kernel:], Result: result})
		}
	}
	var front []int
	for _, d := range table.Front() {
		front = append(front, d.Design)
	}
	assert.Equal(t, []int{7, 8, 1, 2, 6}, front, "the first two have no area")
}

func TestTheProjectsSuitePasses(t *testing.T) {
	suite, err := LoadSuite(filepath.Join("..", "testdata", "suite.toml"))
	require.NoError(t, err)
	outcomes, err := suite.Run(t.Context(), nil, Options{})
	require.NoError(t, err)
	for _, o := range outcomes {
		assert.True(t, o.Passed, "%s: %v", o.Name, Account(o))
	}
}

func TestASweepVariesControl(t *testing.T) {
	rows := runLocally(t, "kernels = ['matmul']\narch = '4x4'\n[vary]\ncontrol = ['host', 'array']").Rows
	host, array := rows[0].Figures, rows[1].Figures
	assert.Equal(t, []string{"array"}, rows[1].Values)
	assert.Contains(t, rows[0].Command, "control=")
	assert.Less(t, 50*array.LaunchCycles, host.LaunchCycles)
	assert.Less(t, array.Cycles, host.Cycles)
}

func TestALoopThatIsNotPipelinedIsNotOptimalAndUsesUnits(t *testing.T) {
	row := runLocally(t, "kernels = ['crc32']\narch = '4x4'\n[vary]\ncontexts = [4]").Rows[0]
	require.Equal(t, Verified, row.Status, row.Reason)
	assert.False(t, row.Optimal)
	assert.Contains(t, strings.Join(row.Warnings, "\n"), "is not pipelined: II is at least")
	assert.Greater(t, row.UnitUse, 1.0/32)
}
