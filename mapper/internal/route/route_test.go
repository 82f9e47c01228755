package route_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/looptest"
	"cgramap/mapper"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/schedule"
)

// A case places each operation with "at: NAME=ROW,COL@CYCLE...". Operations stay there, unless it has "moves: allowed".
func TestRoutes(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, text string) string {
		const work = 100_000
		c := looptest.Read(t, text)
		p, ii := c.Problem(t)
		f := fabric.New(p.Machine, nil)
		f.BuildTables()
		router := route.New(job.New(p, f))
		router.Frozen = c.Words["moves"] == nil
		nameOf := func(n fabric.Node) string { return p.Machine.Resources[f.ResourceOf(n)].Name }
		var b strings.Builder
		if faults := router.Run(t.Context(), placementOf(t, router.Job, c.Words["at"]), ii, work, job.NewRandom(1, 0)); faults > 0 {
			fmt.Fprintf(&b, "faults: %d", faults)
			for _, n := range router.Congested(1) {
				fmt.Fprintf(&b, ", most at %s", nameOf(n))
			}
			return b.String()
		}
		s := router.Solution()
		for _, e := range p.Edges {
			fmt.Fprintf(&b, "%s -> %s:", p.Node(e.From).Name, p.Node(e.To).Name)
			for _, state := range s.Paths[e.To][e.Operand] {
				fmt.Fprintf(&b, " %s@%d", nameOf(state.Node), state.Time)
			}
			b.WriteString("\n")
		}
		return b.String()
	})
}

func placementOf(t *testing.T, j *job.Job, words []string) schedule.Placement {
	require.Len(t, words, len(j.Ops))
	at := schedule.Placement{Site: make([]fabric.SiteID, len(words)), Time: make([]int32, len(words)), Swapped: make([]bool, len(words))}
	for _, word := range words {
		pin, err := mapper.ParsePin(word)
		require.NoError(t, err)
		op := slices.IndexFunc(j.Ops, func(op schedule.Op) bool { return j.Graph.Nodes[op.Node].Name == pin.Name })
		unit := slices.IndexFunc(j.Machine.Units, func(u arch.Unit) bool { return u.Tile == *pin.Tile })
		at.Site[op], at.Time[op] = j.Fabric.SiteOf[unit], int32(*pin.Cycle)
	}
	return at
}
