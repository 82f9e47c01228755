package sweep_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/sweep"
)

// inGoldenFolder works on a copy of the files of version 1, which must open for ever. Never write them anew.
func inGoldenFolder(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../testdata/formats/v1")))
	t.Chdir(folder)
}

const thirdCommand = "cgramap map sweep_kernel.c sweep_linked.c --arch 4x4 --set cols=2 --set rows=2 --set memory.cols=0 --func scale -D FACTOR=3 -D N=4 -I . " +
	"--data sweep_data.json --arg offset=5 --seed 7 --passes default --ii 3 --effort 2 --fast-math --time-limit 1m0s"

func assertGoldenPoints(t *testing.T, table *sweep.Table) {
	assert.Equal(t, []string{"rows", "ii", "define.N", "memory.cols"}, table.Keys)
	var points []string
	for _, row := range table.Rows {
		points = append(points, row.Kernel+" "+strings.Join(row.Values, " ")+" "+string(row.Status))
	}
	require.Equal(t, []string{
		"sweep_kernel.c 1 3 4 0 unmappable", "sweep_kernel.c 2 1 4 0 unmappable", "sweep_kernel.c 2 3 4 0 verified", "sweep_kernel.c 2 3 4 1 verified",
	}, points)
	assert.Equal(t, thirdCommand, table.Rows[2].Command)
}

func TestASweepOfVersion1Runs(t *testing.T) {
	inGoldenFolder(t)
	s, err := sweep.Load("sweep.toml")
	require.NoError(t, err)
	assert.Equal(t, 4, s.Points())
	table, err := s.Run(t.Context(), "sweep.db", sweep.Options{}) // on top of an earlier release's results
	require.NoError(t, err)
	assertGoldenPoints(t, table)
	stored, err := sweep.ReadTable("sweep.db")
	require.NoError(t, err)
	assert.Equal(t, table, stored)
	assert.NotContains(t, strings.Join(stored.Rows[2].Warnings, ""), "another build")
	assert.NotEqual(t, 0.00646, stored.Rows[2].MapSeconds, "the point ran again")
}

func TestResultsOfVersion1AreUpgradedWhole(t *testing.T) {
	inGoldenFolder(t)
	before, err := sweep.ReadTable("sweep.db")
	require.NoError(t, err)
	store, err := sweep.OpenStore("sweep.db")
	require.NoError(t, err)
	require.NoError(t, store.Close())
	after, err := sweep.ReadTable("sweep.db")
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestResultsOfVersion1OpenStore(t *testing.T) {
	inGoldenFolder(t)
	before, err := os.ReadFile("sweep.db")
	require.NoError(t, err)
	table, err := sweep.ReadTable("sweep.db")
	require.NoError(t, err)
	assertGoldenPoints(t, table)
	assert.Equal(t, "sweep_kernel.c:5: no mapping: II 3 is below the bound of 4 (units: 7 operations for 2 units)", table.Rows[0].Reason)
	var csv strings.Builder
	require.NoError(t, table.WriteCSV(&csv))
	lines := strings.Split(csv.String(), "\n")
	assert.Equal(t, "kernel,rows,vary.ii,define.N,memory.cols,status,ii,mii,bound,optimal,stopped,cycles,array_cycles,launch_cycles,config_cycles,transfer_cycles,host_cycles,"+
		"unit_use,memory_use,link_use,register_use,area,energy,map_seconds,reason,point,design,command,warnings,on_front,design_cycles,design_cycles_min,design_cycles_max,"+
		"design_time,design_energy,design_speedup,stall_cycles,cpu_cycles,speedup,depth,time", lines[0])
	assert.Equal(t, "sweep_kernel.c,2,3,4,0,verified,3,2,units,false,false,40,14,6,12,8,0,0.583333,0.333333,0.25,0.125,7876155,18812,0.00646,,3,3,"+thirdCommand+
		`,"another build of cgramap computed this result, which may no longer hold; run the sweep's own file again",true,40,40,40,0,18812,0,0,0,0,0,0`, lines[3])

	store, err := sweep.OpenStoreToRead("sweep.db")
	require.NoError(t, err)
	machine, err := store.Machine(4)
	require.NoError(t, err)
	require.NoError(t, store.Close())
	assert.Regexp(t, `(?s)\ncols = 2\n.*\nrows = 2\n.*\[memory\]\ncols = 1\n`, "\n"+machine)
	after, err := os.ReadFile("sweep.db")
	require.NoError(t, err)
	assert.Equal(t, before, after, "reading changes nothing")
}

func TestASuiteOfVersion1Runs(t *testing.T) {
	inGoldenFolder(t)
	suite, err := sweep.LoadSuite("suite.toml")
	require.NoError(t, err)
	outcomes, err := suite.Run(t.Context(), nil, sweep.Options{})
	require.NoError(t, err)
	got := map[string][]string{}
	for _, o := range outcomes {
		got[o.Name] = []string{string(o.Status)}
		for _, f := range o.Failures {
			got[o.Name] = append(got[o.Name], f.What+" "+f.Expected)
		}
	}
	assert.Equal(t, map[string][]string{
		"sweep_kernel.c on 4x4": {"verified"}, "from a file": {"verified"}, "no mapping": {"unmappable"}, "with its cause": {"error"},
		"fails": {"verified", "ii at most 0", "cycles at most 0", "return 51"},
	}, got)
}

func TestALaterVersionIsRefused(t *testing.T) {
	inGoldenFolder(t)
	const refusal = "of version 2, and this cgramap reads up to 1: install a later one"
	require.NoError(t, os.WriteFile("later.toml", []byte("version = 2\nkernels = 7\ncase = 7\nnew = true"), 0o600))
	_, err := sweep.Load("later.toml")
	assert.ErrorContains(t, err, refusal)
	_, err = sweep.LoadSuite("later.toml")
	assert.ErrorContains(t, err, refusal)

	db, err := sql.Open("sqlite", "sweep.db")
	require.NoError(t, err)
	_, err = db.Exec("PRAGMA user_version = 3")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	_, err = sweep.ReadTable("sweep.db")
	assert.ErrorContains(t, err, "of version 3, and this cgramap reads up to 2: install a later one")
}
