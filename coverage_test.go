package cgramap

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
)

func runText(t *testing.T, name, text string, in Inputs) *Run {
	t.Helper()
	k, err := ParseKernel(name, text, KernelOptions{})
	require.NoError(t, err)
	run, err := k.Run(t.Context(), in)
	require.NoError(t, err)
	return run
}

// savedFor returns a run's program as a file gives it back.
func savedFor(t *testing.T, run *Run, m *Machine) *Program {
	t.Helper()
	mapped, err := Map(t.Context(), run, m, Options{Seed: 1, Threads: 1})
	require.NoError(t, err)
	text, err := mapped.Encode()
	require.NoError(t, err)
	p, err := ParseProgram("saved", string(text))
	require.NoError(t, err)
	return p
}

func simulateOn(t *testing.T, p *Program, in Inputs) (*Report, error) {
	t.Helper()
	run, err := p.Kernel().Run(t.Context(), in)
	require.NoError(t, err)
	return p.Verify(t.Context(), run)
}

const dividingGraph = `digraph g { one [opcode=const,value=1]; most [opcode=const,value=%d]; by [opcode=const,value=%d];
	i [opcode=add]; x [opcode=load,memory=a]; is [opcode=eq]; q [opcode=div]; pick [opcode=select]; s [opcode=store,memory=b];
	i -> i [distance=1,init=-1]; one -> i; i -> x; x -> is; most -> is; x -> q; by -> q; is -> pick; q -> pick; x -> pick; i -> s; pick -> s; }`

func TestBitsForAnotherDivisorFailOnEverySeed(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"k.c":   "void kernel(int a[64], int b[64]) { for (int i = 0; i < 64; i++) b[i] = a[i] > %d ? a[i] / %d : a[i]; }",
		"k.dot": dividingGraph,
	} {
		m, in := mustMachine(t, "4x4"), Inputs{Seed: 1}
		right, wrong := savedFor(t, runText(t, name, fmt.Sprintf(text, 70000, 3), in), m), savedFor(t, runText(t, name, fmt.Sprintf(text, 70000, 7), in), m)
		wrong.kernel, wrong.compiled.Kernel = right.kernel, right.compiled.Kernel
		for seed := range uint64(20) {
			report, err := simulateOn(t, right, Inputs{Seed: seed})
			require.NoError(t, err)
			assert.Equal(t, Coverage{Conditions: 1, BothWays: 1, Missed: []MissedCondition{}, GeneratedGlobals: []string{}}, report.Coverage)
			_, err = simulateOn(t, wrong, Inputs{Seed: seed})
			require.ErrorIs(t, err, ErrMismatch, "%s, seed %d", name, seed)
		}
	}
}

func missedOf(r *Report) (missed []string) {
	for _, m := range r.Coverage.Missed {
		missed = append(missed, fmt.Sprintf("%s:%d %t %t", m.File, m.Line, m.WasTrue, m.WasFalse))
	}
	return missed
}

func TestCoverageNamesWhatWentOneWay(t *testing.T) {
	t.Parallel()
	const text = `void kernel(int a[4], int b[4], int c[4]) {
		for (int i = 0; i < 4; i++) {
			if (a[i] > 255)
				b[i] = 1;
			c[i] = a[i] < 9 ? a[i] : 9;
		} }`
	// The machines differ in whether they have selects, minima and predicates, and in what they fuse.
	for _, machine := range []string{"4x4", "adres", "hycube", "fused"} {
		p := savedFor(t, runText(t, "k.c", text, Inputs{}), mustMachine(t, machine))
		for data, want := range map[string][]string{
			"[1, 2, 300, 4]":       nil,
			"[1, 2, 30, 4]":        {"k.c:3 false true"},
			"[300, 400, 300, 400]": {"k.c:3 true false", "k.c:5 false true"},
		} {
			report, err := simulateOn(t, p, Inputs{JSON: `{"a": ` + data + "}"})
			require.NoError(t, err)
			assert.Equal(t, want, missedOf(report), "%s on %s", data, machine)
			assert.Equal(t, 2, report.Coverage.Conditions)
			assert.Equal(t, 2-len(want), report.Coverage.BothWays)
		}
	}
}

func TestCoverageCountsAConditionAroundLoopsOnce(t *testing.T) {
	t.Parallel()
	// The compiler copies line 3 into the blocks before the first iteration, after the inner loop, and past it.
	const text = `void kernel(int a[4], int b[4], int n) {
		for (int i = 0; i < 4; i++) {
			if (a[i] > 50)
				for (int k = 0; k < n; k++) b[k & 3] += a[i];
			b[i] ^= 1;
		} }`
	for _, machine := range []string{"4x4", "fused"} {
		p := savedFor(t, runText(t, "k.c", text, Inputs{Args: []string{"n=3"}}), mustMachine(t, machine))
		for data, missed := range map[string]int{"[60, 1, 1, 1]": 0, "[1, 1, 1, 60]": 0, "[1, 2, 3, 4]": 1, "[60, 60, 60, 60]": 1} {
			report, err := simulateOn(t, p, Inputs{JSON: `{"n": 3, "a": ` + data + "}"})
			require.NoError(t, err)
			assert.Equal(t, 1, report.Coverage.Conditions, "%s on %s", data, machine)
			if assert.Len(t, report.Coverage.Missed, missed, "%s on %s", data, machine) && missed > 0 {
				assert.Regexp(t, "^k.c:3 (true false|false true)$", missedOf(report)[0])
			}
		}
	}
}

func TestCoverageLeavesOutTheCompilersOwnTests(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"matmul", "fft", "spmv"} {
		_, report := mustVerify(t, mustRun(t, kernel), mustMachine(t, "4x4"))
		assert.Zero(t, report.Coverage.Conditions, kernel)
	}
}

func TestCoverageLeavesOutIterationsPastAnExit(t *testing.T) {
	t.Parallel()
	const text = `int kernel(int a[8], int b[8]) { int i; for (i = 0; i < 8; i++) {
		b[i] = a[i] > 50 ? 3 : 4;
		if (a[i] * a[i] * a[i] / 3 == 9) break; } return i; }`
	p := savedFor(t, runText(t, "k.c", text, Inputs{}), mustMachine(t, "4x4"))
	report, err := simulateOn(t, p, Inputs{JSON: `{"a": [1, 3, 60, 60, 60, 60, 60, 60]}`})
	require.NoError(t, err)
	assert.Equal(t, []string{"k.c:2 false true"}, missedOf(report))
}

func TestCoverageNamesTheFileOfAnInlinedCondition(t *testing.T) {
	t.Parallel()
	k, err := newKernel([]frontend.Source{
		{Name: "k.c", Text: "int odd(int); void kernel(int a[8]) { for (int i = 0; i < 8; i++) a[i] = odd(a[i] | 1); }"},
		{Name: "odd.c", Text: "\n\nint odd(int x) { return x % 2 != 0 ? x * 3 : 5; }"},
	}, nil, KernelOptions{})
	require.NoError(t, err)
	run, err := k.Run(t.Context(), Inputs{})
	require.NoError(t, err)
	report, err := simulateOn(t, savedFor(t, run, mustMachine(t, "4x4")), Inputs{})
	require.NoError(t, err)
	assert.Equal(t, []string{"odd.c:3 true false"}, missedOf(report))
}

func TestAHistogramGraphIsRightOnDataThatItWasNotMappedWith(t *testing.T) {
	t.Parallel()
	const text = `digraph h { one [opcode=const,value=1]; i [opcode=add]; x [opcode=load,memory=idx]; v [opcode=load,memory=h];
		s [opcode=add]; st [opcode=store,memory=h]; i -> i [distance=1,init=-1]; one -> i; i -> x; x -> v; v -> s; one -> s; x -> st; s -> st; }`
	run := runText(t, "h.dot", text, Inputs{Trips: 4, JSON: `{"idx": [0, 1, 2, 3]}`})
	assert.Contains(t, strings.Join(run.Warnings, "\n"), `"st" and "v" may reach one element of h`)
	report, err := simulateOn(t, savedFor(t, run, mustMachine(t, "4x4")), Inputs{JSON: `{"idx": [0, 0, 0, 0], "h": [0]}`})
	require.NoError(t, err)
	var got struct{ H []int }
	require.NoError(t, json.Unmarshal(report.Data(), &got))
	assert.Equal(t, []int{DefaultTrips}, got.H)
}

func TestTheReportNamesGeneratedGlobals(t *testing.T) {
	t.Parallel()
	const text = "int in[8], given[8]; static int zero[8]; int kernel(void) { int s = 0; for (int i = 0; i < 8; i++) s += in[i] + given[i] + zero[i]; return s; }"
	report, err := simulateOn(t, savedFor(t, runText(t, "k.c", text, Inputs{}), mustMachine(t, "4x4")), Inputs{JSON: `{"given": [1, 2, 3, 4, 5, 6, 7, 8]}`})
	require.NoError(t, err)
	assert.Equal(t, []string{"in"}, report.Coverage.GeneratedGlobals)
}

func TestAGraphsDataMayNotRepeatAKey(t *testing.T) {
	k, err := ParseKernel("g.dot", "digraph { x [opcode=load, memory=a] }", KernelOptions{})
	require.NoError(t, err)
	_, err = k.Run(t.Context(), Inputs{JSON: `{"a": [1], "a": [2]}`})
	require.ErrorContains(t, err, "a is given twice")
}
