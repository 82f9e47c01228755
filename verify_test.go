package cgramap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/opgraph"
)

const (
	runningSumC     = "testdata/verify/running_sum.c"
	runningSumGraph = "testdata/verify/running_sum.dot"
)

func mustMachine(t testing.TB, name string, overrides ...string) *Machine {
	t.Helper()
	m, err := LoadMachine(name, overrides...)
	require.NoError(t, err)
	return m
}

func mustRun(t testing.TB, file string) *Run {
	t.Helper()
	kernel, err := LoadKernel(file, KernelOptions{})
	require.NoError(t, err)
	run, err := kernel.Run(t.Context(), Inputs{Seed: 1})
	require.NoError(t, err)
	return run
}

func mustVerify(t testing.TB, run *Run, m *Machine) (*Program, *Report) {
	t.Helper()
	program, err := Map(t.Context(), run, m, Options{Seed: 1})
	require.NoError(t, err)
	report, err := program.Verify(t.Context(), run)
	require.NoError(t, err)
	require.True(t, report.Verified)
	return program, report
}

// configured is one operation of a configuration, with what surrounds it.
type configured struct {
	*arch.Operation
	machine *arch.Machine
	config  *arch.Config
	context *arch.Context
	unit    *arch.Unit
}

// corrupted returns a copy of p in which damage has changed each operation of the given opcode.
func corrupted(t *testing.T, p *Program, opcode opgraph.Opcode, damage func(configured)) *Program {
	m := p.machine.Machine
	config, err := m.Decode(p.loops[0].Program.Bits)
	require.NoError(t, err)
	for number := range config.Contexts {
		context := &config.Contexts[number]
		for id := range context.Operations {
			if op := &context.Operations[id]; op.Function == arch.FunctionOf(opcode) {
				damage(configured{op, m, config, context, &m.Units[id]})
			}
		}
	}
	damaged := *p
	damaged.loops = slices.Clone(p.loops)
	damaged.loops[0].Program.Bits, err = m.Encode(config)
	require.NoError(t, err)
	require.NotEqual(t, p.loops[0].Program.Bits, damaged.loops[0].Program.Bits, "nothing was corrupted")
	return &damaged
}

func TestACorruptedConfigurationIsCaught(t *testing.T) {
	corruptions := map[string]struct {
		opcode    opgraph.Opcode
		damage    func(configured)
		firstNode string // that a graph's verification names
	}{
		"mux select": {opgraph.Mul, func(c configured) {
			mux := c.unit.Operands[0]
			isConstant := func(id arch.ResourceID) bool { return c.machine.Resources[id].Kind == arch.Constant }
			c.context.Selects[mux] = arch.Select(1 + slices.IndexFunc(c.machine.Resources[mux].Inputs, isConstant))
		}, "product"},
		"opcode": {opgraph.Mul, func(c configured) { c.Function = arch.FunctionOf(opgraph.Sub) }, "product"},
		"stage":  {opgraph.Xor, func(c configured) { c.Stage++ }, "c"},
		"constant": {opgraph.Xor, func(c configured) {
			if id := slices.Index(c.context.Constants, 85); id >= 0 {
				c.context.Constants[id]--
			}
		}, "masked"},
		"initial value": {opgraph.Add, func(c configured) {
			for i := range c.Init {
				if c.Init[i].Word == 7 {
					c.Init[i].Word++
				}
			}
		}, "sum"},
		"length": {opgraph.Store, func(c configured) { c.config.Length-- }, ""},
	}
	for _, file := range []string{runningSumC, runningSumGraph} {
		run := mustRun(t, file)
		program, _ := mustVerify(t, run, mustMachine(t, "4x4"))
		for name, c := range corruptions {
			t.Run(file+"/"+name, func(t *testing.T) {
				report, err := corrupted(t, program, c.opcode, c.damage).Verify(t.Context(), run)
				require.ErrorIs(t, err, ErrMismatch)
				assert.False(t, report.Verified)
				assert.ErrorContains(t, err, report.Mismatch)
				switch {
				case c.firstNode == "":
				case file == runningSumC:
					assert.Contains(t, report.Mismatch, "c[0]")
				case name == "stage": // the store or the late operation may be first
					assert.Contains(t, report.Mismatch, "iteration 0")
				default:
					assert.Regexp(t, `^node "`+c.firstNode+`" .*, iteration 0: the array has`, report.Mismatch)
				}
			})
		}
	}
}

func TestAGraphsMemoryAndOutputsAreCompared(t *testing.T) {
	run := mustRun(t, runningSumGraph)
	for want, damage := range map[string]func(p *arch.Program){
		"b[0]: the array has": func(p *arch.Program) {
			p.Arrays[slices.IndexFunc(p.Arrays, func(a arch.ArrayPatch) bool { return a.Name == "c" })].Name = "b"
		},
		`output "total": only one`:      func(p *arch.Program) { p.Outputs = nil },
		`output "total": the array has`: func(p *arch.Program) { p.Outputs[0].Type = opgraph.U8 },
	} {
		program, _ := mustVerify(t, run, mustMachine(t, "4x4"))
		damage(&program.loops[0].Program)
		_, err := program.Verify(t.Context(), run)
		assert.ErrorIs(t, err, ErrMismatch)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnOperationThatNeverRunsIsCaught(t *testing.T) {
	run := mustRun(t, "testdata/verify/no_results.dot")
	program, _ := mustVerify(t, run, mustMachine(t, "4x4"))
	_, err := corrupted(t, program, opgraph.Mul, func(c configured) { c.Function = arch.Idle }).Verify(t.Context(), run)
	assert.ErrorIs(t, err, ErrMismatch)
	assert.ErrorContains(t, err, "ran in 0 iterations of 64")
}

func TestVerifyRefusesAnotherKernelsRun(t *testing.T) {
	program, _ := mustVerify(t, mustRun(t, runningSumGraph), mustMachine(t, "4x4"))
	for _, other := range []string{"testdata/verify/no_results.dot", runningSumC} {
		_, err := program.Verify(t.Context(), mustRun(t, other))
		assert.ErrorContains(t, err, "the run is one of")
	}
}

func TestALoopThatMissesItsExitIsStopped(t *testing.T) {
	run := mustRun(t, "testdata/verify/digits.c")
	program, _ := mustVerify(t, run, mustMachine(t, "4x4"))
	report, err := corrupted(t, program, opgraph.Exit, func(c configured) { c.Function = arch.Idle }).Verify(t.Context(), run)
	require.ErrorIs(t, err, ErrMismatch)
	assert.Contains(t, report.Mismatch, "goes on long after the CPU run has ended")
	assert.Nil(t, report.Data())
}
