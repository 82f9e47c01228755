package mapper

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
	"cgramap/mapper/internal/exact"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/solver"
	"cgramap/opgraph"
	"cgramap/schedule"
)

var graphFolder = flag.String("graphs", "", "the `folder` of the benchmark graphs")

// BenchmarkAids measures what each aid buys CaDiCaL, on models that have a solution and models that have none.
func BenchmarkAids(b *testing.B) {
	if *graphFolder == "" {
		b.Skip("-graphs is not given")
	}
	outside.Need(b, "cadical")
	for _, c := range []struct {
		graph     string
		ii, slack int32
	}{{"latnrm", 1, 4}, {"conv", 2, 6}, {"ellpack", 1, 12}, {"conv2d", 2, 6}, {"fft", 2, 3}} {
		text, err := os.ReadFile(filepath.Join(*graphFolder, "tokyo", c.graph+".dot"))
		require.NoError(b, err)
		g, err := opgraph.ReadDOT(c.graph, string(text), 1)
		require.NoError(b, err)
		problem, whole, _, err := prepare(g, machine(b, "torus"), Options{AsIs: true, Wraps: true})
		require.NoError(b, err)
		for _, without := range []struct {
			name string
			aid  exact.Aids
		}{{"nothing", 0}, {"symmetry", exact.Symmetry}, {"counting", exact.Counting}, {"precedence", exact.Precedence}} {
			b.Run(c.graph+"/without-"+without.name, func(b *testing.B) {
				for b.Loop() {
					model := exact.Build(job.New(problem, whole), c.ii, schedule.Shortest(problem, c.ii)+c.slack, exact.AllAids&^without.aid)
					ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
					_, err := solver.CaDiCaL.Solve(ctx, &model.Model, nil)
					cancel()
					if !errors.Is(err, solver.ErrInfeasible) && !errors.Is(err, context.DeadlineExceeded) {
						require.NoError(b, err)
					}
				}
			})
		}
	}
}
