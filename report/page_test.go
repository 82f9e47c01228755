package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/archs"
	graphpasses "cgramap/opgraph/passes"
)

const (
	rowsKernel    = "../testdata/control/rows.c"
	tooLongKernel = "../testdata/control/too_long.c"
)

// pageCase is a kernel's name or file, and how to map it.
type pageCase struct {
	kernel, arch string
	options      cgramap.Options
	inputs       cgramap.Inputs
	from         int64
}

// shownProgram is a program with the page that has watched its simulation.
type shownProgram struct {
	*Page
	program *cgramap.Program
	report  *cgramap.Report
}

func (c pageCase) show(t *testing.T) shownProgram {
	t.Helper()
	kernel, err := cgramap.LoadKernel(c.kernel, cgramap.KernelOptions{})
	require.NoError(t, err)
	machine, err := cgramap.LoadMachine(c.arch)
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), c.inputs)
	require.NoError(t, err)
	program, err := cgramap.Map(t.Context(), run, machine, c.options)
	require.NoError(t, err)
	page, err := NewPage(program, c.from)
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run, page.Watch)
	require.NoError(t, err)
	return shownProgram{page, program, report}
}

func (s shownProgram) file(t *testing.T) string {
	t.Helper()
	text, err := s.HTML(s.report)
	require.NoError(t, err)
	return pageTestFile(t, "page.html", string(text))
}

func pageTestFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// checkValues holds the words that the simulator had in each place against those that their producers gave.
// A variable must be the same word all along its routes.
func checkValues(t *testing.T, block pageBlock, parts []cgramap.BlockReport) (compared int) {
	type result struct{ op, iteration int }
	var ii int
	var cycles, operations int64
	for _, part := range parts {
		ii, cycles, operations = ii+part.Contexts, cycles+part.Cost.Steady+part.Cost.FillDrain+part.Cost.Stalls, operations+part.Cost.Steady/int64(part.Contexts)*int64(part.Ops)
	}
	results, variables, texts := map[result]string{}, map[string]string{}, block.Recording.Texts
	for _, frame := range block.Recording.Frames {
		if frame.Round == 0 && frame.Context == 0 {
			clear(results)
			clear(variables)
		}
		cycles, operations = cycles-int64(1+frame.Stalls), operations-int64(len(frame.Started))
		for _, started := range frame.Started {
			results[result{started[0], frame.Round - block.Ops[started[0]].Cycle/ii}] = texts[started[1]]
		}
		for _, held := range frame.Held {
			h := block.Holdings[held[0]]
			want := results[result{h.Producer, frame.Round - h.Cycle/ii}]
			if h.Producer == noProducer {
				want = cmp.Or(variables[h.Variable], texts[held[1]])
				variables[h.Variable] = want
			}
			require.Equal(t, strings.Replace(want, "skipped", "0", 1), texts[held[1]], "%s in cycle %d", h.Resource, frame.Time)
			compared++
		}
	}
	assert.Zero(t, cycles, "cycles that the page lacks")
	assert.LessOrEqual(t, operations, int64(0), "operations that the page lacks")
	return compared
}

// checkRoutes follows each route's links from its producer's tile to its reader's.
func checkRoutes(t *testing.T, loop pageBlock, array pageArray) {
	for i, route := range loop.Routes {
		edge := loop.Graphs[0].Edges[i]
		at := loop.Ops[edge[0]].Tile
		for _, index := range route {
			if h := loop.Holdings[index]; h.Kind == onLink {
				require.Equal(t, at, array.Links[h.Place].From)
				at = array.Links[h.Place].To
			} else {
				require.Equal(t, at, h.Place)
			}
		}
		require.Equal(t, loop.Ops[edge[1]].Tile, at)
	}
}

func TestPageHasTheSimulatorsValuesOnEveryMachine(t *testing.T) {
	cases := []pageCase{
		{kernel: "saxpy", arch: "multicycle"}, {kernel: "compact", arch: "4x4"}, {kernel: "insertsort", arch: "4x4"},
		{kernel: tooLongKernel, arch: "4x4"},
		{kernel: "dot", arch: "4x4", options: cgramap.Options{Auto: true}},
	}
	for _, name := range archs.Generic() {
		cases = append(cases, pageCase{kernel: "fir", arch: name}, pageCase{kernel: "editdist", arch: name})
	}
	for _, c := range cases {
		t.Run(c.kernel+" on "+c.arch, func(t *testing.T) {
			s := c.show(t)
			shown, compared := 0, 0
			for _, block := range s.data.Blocks {
				shown += len(block.Parts)
				compared += checkValues(t, block, s.report.Blocks[block.Parts[0].Block:][:len(block.Parts)])
				checkRoutes(t, block, s.data.Array)
			}
			assert.Len(t, s.report.Blocks, shown)
			assert.Positive(t, compared)
		})
	}
}

func TestPageHasTheGraphAfterEachPass(t *testing.T) {
	s := pageCase{kernel: "editdist", arch: "torus"}.show(t)
	passes := graphpasses.Default()
	final, _, err := s.program.Kernel().Graphs("", cgramap.PassOptions{})
	require.NoError(t, err)
	for i, loop := range s.data.Blocks {
		require.Len(t, loop.Stages, 1+len(passes))
		for k, pass := range passes {
			assert.Equal(t, pass.Name, loop.Stages[k+1].Pass)
		}
		assert.Equal(t, wholeGraph(final[i]), loop.Graphs[loop.Stages[len(passes)].Graph])
		assert.Less(t, len(loop.Graphs), len(loop.Stages), "a pass that changes nothing shares its graph")
	}

	loops, err := s.program.Anatomy()
	require.NoError(t, err)
	graphs, stages := stagesOf(loops[1].Stages, newOccupancy(&loops[1]), len(loops[1].Stages[0].Graph.Nodes))
	assert.Len(t, graphs, 2)
	assert.Equal(t, omittedGraph, stages[len(passes)].Graph)
}

func TestPageShowsTheLoopsThatAutoChose(t *testing.T) {
	plain := pageCase{kernel: "dot", arch: "4x4"}.show(t)
	tuned := pageCase{kernel: "dot", arch: "4x4", options: cgramap.Options{Auto: true}}.show(t)
	require.NotEmpty(t, tuned.report.Auto.Pragmas)
	assert.Greater(t, len(tuned.data.Blocks[0].Graphs[1].Nodes), len(plain.data.Blocks[0].Graphs[1].Nodes))
}

const counterGraph = `digraph {
	one [opcode=const, value=1]
	count [opcode=add]
	square [opcode=mul]
	count -> count [operand=0, distance=1, init=0]
	one -> count [operand=1]
	count -> square [operand=0]
	count -> square [operand=1]
}`

func TestPageKeepsABoundedWindowOfCycles(t *testing.T) {
	s := pageCase{kernel: pageTestFile(t, "count.dot", counterGraph), arch: "4x4", inputs: cgramap.Inputs{Trips: 5 * pageCycles}, from: 700}.show(t)
	r := s.data.Blocks[0].Recording
	require.Len(t, r.Frames, pageCycles)
	assert.EqualValues(t, 700, r.Frames[0].Time)
	assert.Contains(t, r.Texts, "mul.i32(800, 800) = 640000")
	assert.NotContains(t, r.Texts, "mul.i32(600, 600) = 360000")
}

func TestPageKeepsThePartOfALongSourceThatHasTheLoop(t *testing.T) {
	padding := strings.Repeat("// nothing\n", 12_000)
	s := pageCase{kernel: pageTestFile(t, "long.dot", padding+counterGraph+"\n// "+strings.Repeat("x", 9000)+"\n"+padding), arch: "4x4"}.show(t)
	source, nodes := s.data.Sources[0], s.data.Blocks[0].Graphs[0].Nodes
	assert.Len(t, source.Lines, 10_000)
	assert.Contains(t, source.Lines[nodes[0].Line-source.First], nodes[0].Name+" [opcode")
	assert.False(t, slices.ContainsFunc(source.Lines, func(line string) bool { return len(line) > 500 }))
}

func TestTheSameRunGivesTheSamePageAndFigure(t *testing.T) {
	var outputs []string
	for range 2 {
		s := pageCase{kernel: "editdist", arch: "adres"}.show(t)
		page, err := s.HTML(s.report)
		require.NoError(t, err)
		figure, err := MappingFigure(s.program)
		require.NoError(t, err)
		outputs = append(outputs, fmt.Sprintf("%s%s", page, figure))
	}
	assert.True(t, outputs[0] == outputs[1])
}

func TestASavedProgramHasNoPage(t *testing.T) {
	saved, err := pageCase{kernel: "fir", arch: "4x4"}.show(t).program.Encode()
	require.NoError(t, err)
	program, err := cgramap.LoadProgram(pageTestFile(t, "fir.cgra", string(saved)))
	require.NoError(t, err)
	_, err = NewPage(program, 0)
	assert.ErrorContains(t, err, "map the kernel again")
}

// Names that would be markup, were they not kept as text.
const (
	markupName    = `</script><img src=x onerror=alert(1)>&amp;<!--`
	markupGraph   = "digraph {\n\"" + markupName + "\" [opcode=load, memory=\"<b>&\x01\"]\n__proto__ [opcode=add]\n\"" + markupName + "\" -> __proto__\n}\n"
	markupMachine = "version = 1\ndescription = \"]]></text></svg><script>alert(2)</script>\\u0001\"\nrows = 2\ncols = 2\n[memory]\ncols = 0\n"
)

func markupCase(t *testing.T) pageCase {
	return pageCase{
		kernel: pageTestFile(t, "<i>{{.}}.dot", markupGraph), arch: pageTestFile(t, "<u>.toml", markupMachine),
		options: cgramap.Options{Passes: "none"},
	}
}
