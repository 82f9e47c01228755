package place_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/arch/fabric"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/looptest"
	"cgramap/internal/testkit/shapes"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/place"
	"cgramap/schedule"
)

// A case may have "layers: N" in place of a listing, for N layers of N operations, "sweeps: N", and "start: sketch". The figures are sums over
// some seeds, so that they show the placer's quality and not its luck. Lower is better in each.
func TestPlacements(t *testing.T) {
	const seeds = 5
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, text string) string {
		c := looptest.Read(t, text)
		if c.Graph == nil {
			layers := int(c.Number(t, "layers", 0))
			c.Graph = shapes.Layers(layers, layers, 2, 1)
		}
		p, ii := c.Problem(t)
		f := fabric.New(p.Machine, nil)
		f.BuildTables()
		placer, sweeps := place.New(job.New(p, f)), c.Number(t, "sweeps", 200)
		var hops, late, overflow int
		var pinned []string
		for seed := range uint64(seeds) {
			if !placer.Spread(t.Context(), ii, schedule.NewTiming(p, ii), sweeps, c.Words["start"] != nil, job.NewRandom(seed, 0)) {
				return fmt.Sprintf("%d operations do not fit at II %d", len(p.Ops), ii)
			}
			at := placer.Schedule(t.Context(), sweeps)
			assertOwnSlots(t, placer.Job, at, ii)
			for _, e := range p.Edges {
				from, to, needs := at.Site[e.From], at.Site[e.To], e.Latency
				if e.Carries() {
					hops += f.Hops(f.Sites[from].Tile, f.Sites[to].Tile)
					needs = int32(p.Timing(e.From, f.Sites[from].Unit).Delay) + int32(f.Pair(from, to).Delay)
				}
				if at.Time[e.To]+e.Distance*ii-at.Time[e.From] < needs {
					late++
				}
			}
			overflow += placer.Overflow()
			for id, op := range p.Ops {
				if op.Pinned {
					pinned = append(pinned, fmt.Sprintf("\n%s on %s in cycle %d", p.Node(schedule.OpID(id)).Name, p.Machine.Units[f.Sites[at.Site[id]].Unit].Name, at.Time[id]))
				}
			}
		}
		return fmt.Sprintf("%d operations at II %d, %d times: %d hops, %d late edges, %d overflows%s", len(p.Ops), ii, seeds, hops, late, overflow, strings.Join(pinned, ""))
	})
}

func assertOwnSlots(t *testing.T, j *job.Job, at schedule.Placement, ii int32) {
	type slot struct {
		site fabric.SiteID
		slot int32
	}
	taken := map[slot]bool{}
	for id, op := range j.Ops {
		own := slot{at.Site[id], schedule.Slot(at.Time[id], ii)}
		assert.Contains(t, j.Sites[op.Class], own.site)
		assert.False(t, taken[own], "two operations have %v", own)
		taken[own] = true
	}
}
