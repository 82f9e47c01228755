package driver

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/edit"
	"cgramap/frontend/lower"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func namesOf(t *testing.T, k Kernel, list string, o PassOptions) (names []string) {
	_, err := Lower(k, mustParse(t, list, o).visiting(func(s Stage) error {
		names = append(names, s.Pass)
		require.Len(t, names, s.Number)
		return nil
	}))
	require.NoError(t, err)
	return names
}

func TestAListChoosesThePassesOfEachLevel(t *testing.T) {
	k := runFile(t, runningSumC).Kernel
	defaults := map[Level][]string{}
	for _, pass := range Defaults() {
		defaults[pass.Level] = append(defaults[pass.Level], pass.Name)
	}
	ir, graph, lowering := defaults[IRLevel], defaults[GraphLevel], []string{Lowering}
	for list, want := range map[string][]string{
		"":                               slices.Concat(ir, lowering, graph),
		"Default":                        slices.Concat(ir, lowering, graph),
		"none":                           slices.Concat(ir, lowering),
		"simplify":                       slices.Concat([]string{"simplify"}, lowering, graph),
		" Remove-Phis, remove-dead ,":    slices.Concat(ir, lowering, []string{"remove-phis", "remove-dead"}),
		"remove-dead inline remove-dead": {"inline", Lowering, "remove-dead", "remove-dead"},
	} {
		assert.Equal(t, want, namesOf(t, k, list, PassOptions{}), list)
	}
	assert.Equal(t, lowering, namesOf(t, k, "none", PassOptions{OnlyNamed: true}))

	whole := namesOf(t, k, "none", PassOptions{OnlyNamed: true, Target: targetNamed(t, "adres")})
	assert.Len(t, whole, 1+len(mapper.Passes()))
	assert.Contains(t, whole, "expand-operations")
}

func TestABadListSaysWhy(t *testing.T) {
	for list, want := range map[string]string{"remove-phi": `did you mean "remove-phis"?`, Lowering: "always runs", "inline,expand-operations": "always runs"} {
		_, err := Parse(list, PassOptions{})
		assert.ErrorContains(t, err, want)
	}
	for _, name := range []string{"", "Inline", "remove-phis", "none", Lowering, "a,b"} {
		_, err := Parse("", PassOptions{UserPasses: []frontend.Pass{frontend.NewPass(name, "", nil)}})
		assert.ErrorContains(t, err, "a name of its own", name)
	}
}

func TestNoPassChangesAResultOfAnExample(t *testing.T) {
	files, err := filepath.Glob("../../testdata/kernels/*.c")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for i, file := range files {
		machine := []string{"adres", "hycube", "4x4"}[i%3]
		steps, first, err := mustParse(t, "", PassOptions{Target: targetNamed(t, machine)}).Check(t.Context(), runFile(t, "kernels/"+filepath.Base(file)))
		require.NoError(t, err, file)
		assert.Nil(t, first, "%s on %s", file, machine)
		assert.Equal(t, len(Defaults())+1+len(mapper.Passes()), steps, file)
	}
}

func TestTheCheckSeesAWrongGraph(t *testing.T) {
	for _, file := range []string{runningSumC, runningSumGraph} {
		run, p := runFile(t, file), mustParse(t, "", PassOptions{Target: targetNamed(t, "4x4")})
		for _, pass := range []string{"remove-phis", "copy-constants"} {
			stages, err := p.StagesAfter(run.Kernel, pass)
			require.NoError(t, err)
			nodes := stages[0].Graphs[0].Nodes
			nodes[slices.IndexFunc(nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Add })].Op = opgraph.Sub
			difference, err := run.checker(p)(t.Context(), stages[0])
			require.NoError(t, err)
			assert.NotEmpty(t, difference, file)
		}
	}
}

func TestTheCheckNamesAPassThatMakesTheKernelFault(t *testing.T) {
	trap := frontend.NewPass("trap", "", func(p *edit.Program) error {
		return edit.Walk(p, func(c *edit.Cursor) error {
			c.Replace(&edit.Trap{Message: "stopped"}, c.Stmt())
			return nil
		})
	})
	steps, first, err := mustParse(t, "inline,trap,simplify", PassOptions{UserPasses: []frontend.Pass{trap}}).Check(t.Context(), runFile(t, runningSumC))
	require.NoError(t, err)
	require.NotNil(t, first)
	assert.Equal(t, "trap", first.Pass)
	assert.Contains(t, first.Difference, "stopped")
	assert.Equal(t, 1, steps)
}

func TestARefusedLoopDoesNotRunTheIRPassesAgain(t *testing.T) {
	runs := 0
	count := frontend.NewPass("count", "", func(*edit.Program) error { runs++; return nil })
	run := runText(t, "k.c", `void kernel(int a[8], float b[8]) {
		for (int i = 0; i < 8; i++) b[i] *= 3;
		for (int i = 0; i < 8; i++) a[i] *= 3;
	}`)
	program, err := Map(t.Context(), run, targetNamed(t, "adres"), Options{Passes: mustParse(t, "default,count", PassOptions{UserPasses: []frontend.Pass{count}}), AllowHost: true})
	require.NoError(t, err)
	assert.Equal(t, 1, runs)
	require.Len(t, program.Kept, 1)
	assert.Equal(t, lower.LoopID{File: "k.c", Line: 2}, program.Kept[0].ID)
	assert.NotContains(t, program.Kept[0].Reason, mapper.ErrNoMapping.Error())
	assert.Empty(t, mustSimulate(t, program, run).Mismatch)
}

func TestNoPassIsBlamedForALoopThatTheMachineCannotRun(t *testing.T) {
	run := runText(t, "k.c", "void kernel(unsigned long b[16], int r[16]) { for (int i = 0; i < 16; i++) r[i] = b[i] > 0x123456789 ? 1 : 2; }")
	_, broken, err := mustParse(t, "", PassOptions{Target: targetNamed(t, "adres")}).Check(t.Context(), run)
	require.NoError(t, err)
	assert.Nil(t, broken)
}
