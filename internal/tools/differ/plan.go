package differ

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"

	"cgramap"
	"cgramap/internal/tools/differ/gen"
	"cgramap/mapper"
	graphpasses "cgramap/opgraph/passes"
)

// Plan is the options that a pair is mapped with, and the checks that it gets besides the usual ones.
type Plan struct {
	Options  cgramap.Options
	PrintedC bool // gcc also runs the C that the passes print
	Verilog  bool
}

// PlanOf returns the seed's plan. The slow checks are rare, and leave out the programs that are not installed.
func PlanOf(seed uint64) Plan {
	r := rand.New(rand.NewPCG(seed, 1))
	p := Plan{Options: cgramap.Options{Seed: seed, Threads: 1}}
	p.Options.FastMath, p.PrintedC = r.IntN(10) == 0, r.IntN(6) == 0
	p.Options.AllowHost = seed >= gen.FirstOpenEdge // many random loops are too long for that chip
	switch n := r.IntN(100); {
	case n < 4:
		p.Options.Auto = true
	case n < 8 && seed >= gen.FirstOpenEdge:
	case n < 6:
		p.Options.Exact = exactMappers[r.IntN(len(exactMappers))]
		if !isInstalled(p.Options.Exact.Solver.String()) {
			p.Options.Exact.Solver = mapper.Builtin
		}
	case n < 8:
		p.Verilog = isInstalled("iverilog")
	case n < 14:
		p.Options.Passes = "none"
	case n < 24:
		passes, names := graphpasses.Table(), make([]string, 1+r.IntN(5))
		for i := range names {
			names[i] = passes[r.IntN(len(passes))].Name
		}
		p.Options.Passes = strings.Join(names, ",")
	}
	return p
}

// exactMappers start cold, since the annealer would otherwise leave the solver little to do.
var exactMappers = []mapper.Exact{
	{Method: mapper.SAT, Cold: true}, {Method: mapper.SAT, Solver: mapper.CaDiCaL, Cold: true},
	{Method: mapper.ILP, Cold: true}, {Method: mapper.ILP, Solver: mapper.HiGHS, Cold: true}, {Method: mapper.ILP, Solver: mapper.CBC, Cold: true},
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// Flags returns the options as cgramap map takes them.
func (p Plan) Flags() string {
	o := p.Options
	flags := fmt.Sprint("--seed ", o.Seed)
	if o.FastMath {
		flags += " --fast-math"
	}
	if o.AllowHost {
		flags += " --allow-host"
	}
	if o.Auto {
		flags += " --auto"
	}
	if o.Passes != "" {
		flags += " --passes " + o.Passes
	}
	if o.Exact.Method != mapper.Anneal {
		flags += fmt.Sprintf(" --mapper %s --solver %s --cold", o.Exact.Method, o.Exact.Solver)
	}
	return flags
}
