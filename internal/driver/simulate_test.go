package driver

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/configtest"
	"cgramap/opgraph"
)

// corrupted returns a copy of p, which has one loop, in which damage has changed each operation of an opcode.
func corrupted(t *testing.T, p *Program, opcode opgraph.Opcode, damage func(configtest.Operation)) *Program {
	damaged := *p
	region := p.Routines[0].Regions[0]
	region.Bits = configtest.Corrupt(t, p.Target.Machine(), region.Bits, opcode, damage)
	damaged.Routines = []backend.Routine{{Name: p.Routines[0].Name, Regions: []arch.Program{region}}}
	return &damaged
}

func TestACorruptedConfigurationIsCaught(t *testing.T) {
	corruptions := map[string]struct {
		opcode    opgraph.Opcode
		damage    func(configtest.Operation)
		firstNode string // that a graph's verification names
	}{
		"mux select": {opgraph.Mul, func(c configtest.Operation) {
			mux := c.Unit.Operands[0]
			isConstant := func(id arch.ResourceID) bool { return c.Machine.Resources[id].Kind == arch.Constant }
			c.Context.Selects[mux] = arch.Select(1 + slices.IndexFunc(c.Machine.Resources[mux].Inputs, isConstant))
		}, "product"},
		"opcode": {opgraph.Mul, func(c configtest.Operation) { c.Function = arch.FunctionOf(opgraph.Sub) }, "product"},
		"stage":  {opgraph.Xor, func(c configtest.Operation) { c.Stage++ }, "c"},
		"constant": {opgraph.Xor, func(c configtest.Operation) {
			if id := slices.Index(c.Context.Constants, 85); id >= 0 {
				c.Context.Constants[id]--
			}
		}, "masked"},
		"initial value": {opgraph.Add, func(c configtest.Operation) {
			for i := range c.Init {
				if c.Init[i].Word == 7 {
					c.Init[i].Word++
				}
			}
		}, "sum"},
		"length": {opgraph.Store, func(c configtest.Operation) {
			for i := range c.Config.Contexts {
				c.Config.Contexts[i].Stages = 0
			}
		}, ""},
	}
	for _, file := range []string{runningSumC, runningSumGraph} {
		run := runFile(t, file)
		program := mustMap(t, run)
		for name, c := range corruptions {
			t.Run(file+"/"+name, func(t *testing.T) {
				outcome := mustSimulate(t, corrupted(t, program, c.opcode, c.damage), run)
				require.NotEmpty(t, outcome.Mismatch)
				switch {
				case c.firstNode == "":
				case file == runningSumC:
					assert.Contains(t, outcome.Mismatch, "c[0]")
				case name == "stage": // the store or the late operation may be first
					assert.Contains(t, outcome.Mismatch, "iteration 0")
				default:
					assert.Regexp(t, `^node "`+c.firstNode+`" .*, iteration 0: the array has`, outcome.Mismatch)
				}
			})
		}
	}
}

func TestAGraphsMemoryAndOutputsAreCompared(t *testing.T) {
	run := runFile(t, runningSumGraph)
	for want, damage := range map[string]func(p *arch.Program){
		"b[0]: the array has": func(p *arch.Program) {
			p.Arrays[slices.IndexFunc(p.Arrays, func(a arch.ArrayPatch) bool { return a.Name == "c" })].Name = "b"
		},
		`output "total": only one`:      func(p *arch.Program) { p.Outputs = nil },
		`output "total": the array has`: func(p *arch.Program) { p.Outputs[0].Type = opgraph.U8 },
	} {
		program := mustMap(t, run)
		damage(&program.Routines[0].Regions[0])
		assert.Contains(t, mustSimulate(t, program, run).Mismatch, want)
	}
}

func TestAnOperationThatNeverRunsIsCaught(t *testing.T) {
	run := runFile(t, "verify/no_results.dot")
	program := mustMap(t, run)
	outcome := mustSimulate(t, corrupted(t, program, opgraph.Mul, func(c configtest.Operation) { c.Function = arch.Idle }), run)
	assert.Contains(t, outcome.Mismatch, "ran in 0 iterations of 64")
}

func TestALoopThatMissesItsExitIsStopped(t *testing.T) {
	run := runFile(t, "verify/digits.c")
	program := mustMap(t, run)
	outcome := mustSimulate(t, corrupted(t, program, opgraph.Exit, func(c configtest.Operation) { c.Function = arch.Idle }), run)
	assert.Contains(t, outcome.Mismatch, "goes on long after the CPU run has ended")
	assert.Nil(t, outcome.Results)
}

func TestAGraphThatPassesHaveGrownPastTheLimitIsRefused(t *testing.T) {
	_, err := evaluate(&opgraph.Graph{Nodes: make([]opgraph.Node, 3)}, opgraph.Launch{Trips: maxGraphValues})
	assert.ErrorContains(t, err, "the rewritten graph has 3 nodes, too many")
}
