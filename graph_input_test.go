package cgramap

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"cgramap/archs"
	"cgramap/frontend/data"
	"cgramap/internal/diag"
	"cgramap/internal/driver"
	"cgramap/mapper"
)

// asPeopleSaveIt writes a text again in the ways that change nothing, each under a path with spaces.
func asPeopleSaveIt(t *testing.T, name, text, comment string, check func(t *testing.T, path string)) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	variants := map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "byte-order mark": "\uFEFF" + text, "UTF-16": wide,
		"no final newline": strings.TrimSpace(text), "tabs and blank lines": strings.ReplaceAll(text, "\n", "\t\n\n\t"),
	}
	if comment != "" {
		variants["Latin-1 comments"] = comment + " caf\xe9\n" + text + comment + " \xff"
	}
	for variant, text := range variants {
		t.Run(variant, func(t *testing.T) { check(t, fileOf(t, "my "+name, text)) })
	}
}

func fileOf(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestEachDialectAsPeopleSaveIt(t *testing.T) {
	for dialect, statements := range map[string]string{
		"ours":    "k [opcode=const, value=3]\nx [opcode=mul]\no [opcode=output]\nk -> x [operand=1]\nx -> x [distance=1, init=2]\nx -> o",
		"CGRA-ME": "k [opcode=const, constVal=\"3\"]\nx [opcode=mult]\no [opcode=output]\nk -> x [operand=RHS]\nx -> x [dist=1]\nx -> o",
		"GenMap":  "k [type=input, datatype=int]\nx [type=op, opcode=SRA]\no [type=output]\nk -> x [operand=0]\nx -> o",
		"elastic": "k [opcode=const, const_value=3]\nx [opcode=icmp]\no [opcode=output]\nk -> x\nx -> o\nk -> o",
		"Pillars": "k[opcode=const];\nx[opcode=shra];\no[opcode=output];\nk->x[operand=1];\nx->o[operand=0];",
	} {
		text := "digraph g {\n" + statements + "\n}\n"
		want := mustParse(t, "k.dot", text).source.(*driver.Graph).Graph.DOT()
		shouted := strings.NewReplacer("opcode=const", `OPCODE="Const"`, "mul", "MUL", "icmp", "ICmp", "shra", "SHRA", "SRA", "sra", "output", `"Output"`).Replace(text)
		assert.Equal(t, want, mustParse(t, "k.dot", shouted).source.(*driver.Graph).Graph.DOT(), dialect)
		asPeopleSaveIt(t, "k.dot", text, "//", func(t *testing.T, path string) {
			kernel, err := LoadKernel(path, KernelOptions{})
			require.NoError(t, err, dialect)
			assert.Equal(t, want, kernel.source.(*driver.Graph).Graph.DOT(), dialect)
		})
	}
}

func TestMachinesAsPeopleSaveThem(t *testing.T) {
	for _, name := range []string{"multicycle", "adres"} {
		text, _ := archs.Text(name)
		want := mustMachine(t, name, "rows=2")
		asPeopleSaveIt(t, "m.toml", strings.NewReplacer("integer", "Integer", "ops", `"OPS"`).Replace(text), "#", func(t *testing.T, path string) {
			got := mustMachine(t, path, "rows=2")
			assert.Equal(t, want.Resources, got.Resources)
			assert.Equal(t, want.Units, got.Units)
		})
	}
}

// mappingFile returns a run, a machine, and a report of the one on the other.
func mappingFile(t testing.TB) (*Run, *Machine, *Report, string) {
	run, m := mustRun(t, runningSumGraph), mustMachine(t, "4x4", "rows=2", "cols=2")
	_, report := mustVerify(t, run, m)
	text, err := json.MarshalIndent(struct {
		Loops []Loop `json:"loops"`
	}{[]Loop{report.Loops[0].Loop}}, "", " ")
	require.NoError(t, err)
	return run, m, report, string(text) + "\n"
}

func TestMappingsAsPeopleSaveThem(t *testing.T) {
	run, m, want, text := mappingFile(t)
	asPeopleSaveIt(t, "m.json", strings.NewReplacer(`"add"`, `"ADD"`, `"row"`, `"Row"`).Replace(text), "", func(t *testing.T, path string) {
		program, err := Map(t.Context(), run, m, Options{Mapping: path})
		require.NoError(t, err)
		assert.Equal(t, want.Loops[0].Placement, program.blocks[0].Placement)
	})
}

// FuzzMappingFile holds that whatever is taken for a mapping computes the graph.
func FuzzMappingFile(f *testing.F) {
	run, m, _, text := mappingFile(f)
	var compact bytes.Buffer
	require.NoError(f, json.Compact(&compact, []byte(text)))
	f.Add(compact.String())
	f.Fuzz(func(t *testing.T, text string) {
		if program, err := Map(t.Context(), run, m, Options{Mapping: fileOf(t, "m.json", text)}); err == nil {
			report, err := program.Verify(t.Context(), run)
			require.NoError(t, err)
			require.True(t, report.Verified)
		} else {
			require.NotContains(t, err.Error(), "fault in cgramap")
		}
	})
}

const hostileGraph = `digraph "end\"; }" {
	"node" [opcode=input]; "a\\" [opcode=abs]; "x1 1\nEnd" [opcode=load, memory="<b>'; --"]; <<i>&amp;</i>> [opcode=output]
	"node" -> "a\\" -> "x1 1\nEnd" -> <<i>&amp;</i>>
}`

func TestHostileNamesStayText(t *testing.T) {
	m := mustMachine(t, "4x4", "rows=2", "cols=2")
	runOn := func(text string) *Run {
		run, err := mustParse(t, "k.dot", text).Run(t.Context(), Inputs{Seed: 1})
		require.NoError(t, err)
		return run
	}
	hostile := runOn(hostileGraph)
	program, _ := mustVerify(t, hostile, m)
	report, err := verifySaved(t, written(t, encoded(t, program)), 1)
	require.NoError(t, err)
	assert.True(t, report.Verified)
	var names []string
	for _, p := range report.Loops[0].Placement {
		names = append(names, p.Name)
	}
	assert.Subset(t, names, []string{"a\\", "x1 1\nEnd", "<i>&amp;</i>"})

	plain := runOn(`digraph { a [opcode=input]; b [opcode=abs]; c [opcode=load]; d [opcode=output]; a -> b -> c -> d }`)
	for _, name := range []string{"m.lp", "m.mps", "m.cnf"} {
		var models [2]strings.Builder
		for i, run := range []*Run{plain, hostile} {
			_, err := WriteModel(&models[i], name, run, m, Options{II: 2, Passes: "none", Exact: mapper.Exact{Slack: new(0)}})
			require.NoError(t, err)
		}
		assert.Equal(t, models[0].String(), models[1].String(), "names leave no trace in %s", name)
	}
}

func TestAGraphsRunPastALimitIsRefused(t *testing.T) {
	kernel := mustParse(t, "k.dot", `digraph { a [opcode=load] }`)
	_, err := kernel.Run(t.Context(), Inputs{Trips: 1 << 25})
	assert.ErrorContains(t, err, "k.dot: a graph of this size runs 1 to 16777216 trips, not 33554432\n  hint: change "+string(diag.Trips))
	_, err = kernel.Run(t.Context(), Inputs{JSON: `{"a": [` + strings.Repeat("0,", data.MaxGraphNumbers) + "0]}"})
	assert.ErrorContains(t, err, "more than the limit of 4194304 numbers")
}
