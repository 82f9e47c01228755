package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/archs"
)

// workIn makes a folder with these files the working one.
func workIn(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func TestAnEditDuringASweepStoresNoResultUnderTheOldKey(t *testing.T) {
	machine, _ := archs.Text("4x4")
	files := map[string]string{
		"s.toml": "kernels = 'saxpy'\narch = 'm.toml'\ndata = 'd.json'\n[vary]\nrows = [2, 3]",
		"m.toml": machine, "d.json": `{"n": 3}`,
	}
	for file, edited := range map[string]string{"m.toml": machine + "[energy]\nstatic = 9\n", "d.json": `{"n": 60}`} {
		workIn(t, files)
		s, err := Load("s.toml")
		require.NoError(t, err)
		store, err := OpenStore("s.db")
		require.NoError(t, err)
		_, err = s.Fill(t.Context(), store, Options{Progress: func(done, _ int) {
			if done == 0 {
				assert.NoError(t, os.WriteFile(file, []byte(edited), 0o600))
			}
		}})
		require.NoError(t, err)
		assert.Equal(t, Result{Status: Error, Reason: changedError(file).Error()}, untimed(t, store).Rows[1].Result)

		require.NoError(t, os.WriteFile(file, []byte(files[file]), 0o600))
		ran, err := s.Fill(t.Context(), store, Options{})
		require.NoError(t, err)
		assert.Equal(t, 2, ran)
		assert.Equal(t, Verified, untimed(t, store).Rows[1].Status)
		require.NoError(t, store.Close())
	}
}

func TestAStoredResultGoesWithAnyFileThatItDependsOn(t *testing.T) {
	workIn(t, map[string]string{
		"in/s.toml": "kernels = 'k.c'\narch = '4x4'\ninclude = ['first', 'second']\nlink = 'f.c'\ndata = 'd.json'",
		"in/k.c": "#include <outer.h>\n#if __has_include(\"flag.h\")\n#define M 1\n#else\n#define M 2\n#endif\n" +
			"int f(int);\nvoid k(int a[8], int b) { for (int i = 0; i < N; i++) a[i] = f(b) * M; }",
		"in/f.c": "int f(int x) { return x; }", "in/d.json": `{"b": 1}`,
		"in/first/other.h": "", "in/second/outer.h": "#include <inner.h>", "in/second/inner.h": "#define N 4",
	})
	pointsRun := func(folder string) int {
		s, err := Load(folder + "/s.toml")
		require.NoError(t, err)
		store, err := OpenStore("s.db")
		require.NoError(t, err)
		ran, err := s.Fill(t.Context(), store, Options{})
		require.NoError(t, err)
		require.Equal(t, Verified, untimed(t, store).Rows[0].Status)
		require.NoError(t, store.Close())
		return ran
	}
	require.Equal(t, 1, pointsRun("in"))
	for _, edit := range [][2]string{
		{"second/inner.h", "#define N 5"}, {"first/inner.h", "#define N 6"}, {"flag.h", ""}, {"f.c", "int f(int x) { return -x; }"}, {"d.json", `{"b": 2}`},
	} {
		require.NoError(t, os.WriteFile("in/"+edit[0], []byte(edit[1]), 0o600))
		assert.Equal(t, 1, pointsRun("in"), edit[0])
	}
	require.NoError(t, os.Rename("in", "moved"))
	assert.Zero(t, pointsRun("moved"))
}

func TestAFileInTheWorkingFolderDoesNotStandInForABuiltInOne(t *testing.T) {
	machine, _ := archs.Text("8x8")
	for stray, text := range map[string]string{"fir.c": "void fir(void) {}", "4x4.toml": machine} {
		workIn(t, map[string]string{stray: text, "in/sweep.toml": "kernels = 'fir'\narch = '4x4'", "in/suite.toml": "[[case]]\nkernel = 'fir'\narch = '4x4'"})
		_, err := Load("in/sweep.toml")
		require.ErrorContains(t, err, stray+" in the working folder")
		_, err = LoadSuite("in/suite.toml")
		require.ErrorContains(t, err, stray+" in the working folder")
	}
}

func TestAVariedListKeepsWhatOtherKeysAddToIt(t *testing.T) {
	s, _ := load(t, "kernels = 'fir'\narch = '4x4'\n[vary]\nrows = [2]\ndefine.TAPS = [4]\nset = ['cols=3']")
	row, _, err := s.point(0)
	require.NoError(t, err)
	assert.Equal(t, "cgramap map fir --arch 4x4 --set cols=3 --set rows=2 -D TAPS=4", row.Command)
}

func TestABadSweepGetsItsLineAndCause(t *testing.T) {
	const head = "kernels = 'fir'\narch = '4x4'\n"
	for text, want := range map[string]string{
		"kernels = 'fir'":                                     "s.toml: the sweep has no machine",
		"kernels = 'fir'\narch = ['4x4', '8x8']":              "s.toml:2: arch: expected a string, not a list",
		"kernels = 'fir'\narch = '4x5'\n[vary]\ncols = [2]":   "s.toml:2: arch: 4x5: there is no such file",
		head + "set = 'rows=0'\n[vary]\ncols = [1, 2]":        "s.toml:3: set: `set` rows=0",
		head + "[vary]\ncols = [1, 2]\nauto = [1]":            "s.toml:5: vary.auto: expected true or false",
		head + "[vary]\ncols = [1, 2]\ndata = ['no']":         "s.toml:5: vary.data: there is no data file",
		head + "vary = { rows = [2, 0] }":                     "s.toml:3: vary.rows: ",
		head + "[[vary]]\nrows = [2, 3]":                      "s.toml:3: vary: expected a table",
		head + "passes = 'default,nope'":                      `s.toml:3: passes: unknown pass "nope"`,
		head + "[vary]\npasses = ['default', 'nope']":         `s.toml:4: vary.passes: unknown pass "nope"`,
		head + "func = 'fri'\n[vary]\nrows = [2, 3]":          "s.toml:3: func: ",
		head + "[vary]\nfunc = ['fir', 'fri']":                "s.toml:4: vary.func: ",
		head + "seed = 1\nSeed = 2":                           "given twice",
		head + "[vary]\nseed = [1, -1]":                       "s.toml:4: vary.seed: this cannot be negative",
		head + "data = 'no.json'":                             "there is no data file",
		head + "link = 'no.c'":                                "no.c to link",
		head + "set = { rows = 2 }":                           "not { rows = 2 }",
		head + "[vary]\nrows = [2, 4, 2]":                     "s.toml:4: vary.rows: 2 is listed twice",
		head + "[vary]\nrows = [2.5]":                         "expected a whole number, not a fraction",
		head + "[vary]\ncols = [2, 3]\nmemory.cols = [0, 9]":  "s.toml:5: vary.memory.cols: ",
		head + "[vary]\nmemory.cols = [0, 1]\ncols = [2, 99]": "s.toml:5: vary.cols: ",
		head + "[vary.memory]\ncols = [0, 9]":                 "s.toml:4: vary.memory.cols: ",
	} {
		_, err := Load(written(t, "s.toml", text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAFunctionOfOneKernelIsForTheOthersRows(t *testing.T) {
	rows := runLocally(t, "kernels = ['dot', 'fir']\narch = '4x4'\nfunc = 'fir'").Rows
	assert.Equal(t, []Status{Error, Verified}, []Status{rows[0].Status, rows[1].Status})
}

func TestAnExactNameComesBeforeOneWithAnExtension(t *testing.T) {
	workIn(t, map[string]string{"s.toml": "kernels = 'k.c'\narch = '4x4'", "k.c": "", "k.c.ir": ""})
	s, err := Load("s.toml")
	require.NoError(t, err)
	assert.Contains(t, s.Files(), "k.c")
	assert.NotContains(t, s.Files(), "k.c.ir")
}

func TestTooManyPointsAreRefused(t *testing.T) {
	text := "kernels = ['fir', 'dot']\narch = '4x4'\n[vary]\n"
	for _, name := range "ABCDEF" {
		text += "define." + string(name) + " = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n"
	}
	_, err := Load(written(t, "s.toml", text))
	assert.ErrorContains(t, err, "more than the limit of 1000000 points")
	s, err := readSweep(written(t, "s.toml", "sample = 10\n"+text))
	require.NoError(t, err)
	assert.Equal(t, 20, s.Points())

	for i := range mostAxes {
		text += fmt.Sprintf("define.N%d = [0]\n", i)
	}
	_, err = Load(written(t, "s.toml", text))
	assert.ErrorContains(t, err, "s.toml:104: vary.define.N94: more keys are varied than the limit of 100")
}

func TestFilesAsPeopleWriteThemGiveTheSamePoints(t *testing.T) {
	const clean = "kernels = ['fir', 'dot']\narch = '4x4'\nmapper = 'sat'\n[vary]\nrows = [2, 3]\ndefine.TAPS = [4]\nmemory.cols = [0]\n"
	rowsOf := func(text string) (rows []Row) {
		s, err := Load(written(t, "my study.toml", text))
		require.NoError(t, err, text)
		for position := range s.Points() {
			row, _, err := s.point(position)
			require.NoError(t, err)
			rows = append(rows, row)
		}
		return rows
	}
	for _, change := range [][]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"kernels", "\ufeffkernels"}, {"[0]\n", "[0]"}, {" ", "\t"}, {"\n", " # caf\xe9 = [\n\n"}, {"'", `"`},
		{"kernels", "Kernels", "vary", "VARY", "rows", "Rows", "define", "Define", "sat", "SAT"}, {"rows", `"rows"`, "define.TAPS", `"define.TAPS"`},
		{"[2, 3]", "['2', '3']"}, {"[2, 3]", "[\n  2,\n  3,\n]"}, {"memory.cols", "[vary.memory]\ncols"},
	} {
		assert.Equal(t, rowsOf(clean), rowsOf(strings.NewReplacer(change...).Replace(clean)), "%q", change)
	}
}
