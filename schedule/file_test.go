package schedule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/arch/fabric"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/looptest"
	"cgramap/schedule"
)

func TestProblems(t *testing.T) {
	filetest.Run(t, "testdata/problems.txtar", func(t *testing.T, _, text string) string {
		p, _ := looptest.Read(t, text).Problem(t)
		return p.String()
	})
}

func TestBounds(t *testing.T) {
	filetest.Run(t, "testdata/bounds.txtar", func(t *testing.T, _, text string) string {
		_, bounds, err := looptest.Read(t, text).Pose(t)
		if err != nil {
			return err.Error()
		}
		var b strings.Builder
		for _, bound := range bounds {
			fmt.Fprintf(&b, "%s %d: %s", bound.Cause, bound.II, bound.Detail)
			if bound.Eased > 0 {
				fmt.Fprintf(&b, "; %d with %s", bound.Eased, bound.Remedy)
			}
			b.WriteString("\n")
		}
		return fmt.Sprintf("%sbinding: %s", &b, bounds.Binding().Cause)
	})
}

// Each operation goes on the first of its units that has a free slot, and each edge takes its least latency.
func TestModuloSchedules(t *testing.T) {
	filetest.Run(t, "testdata/modulo.txtar", func(t *testing.T, _, text string) string {
		p, ii := looptest.Read(t, text).Problem(t)
		f, timing := fabric.New(p.Machine, nil), schedule.NewTiming(p, ii)
		placement := schedule.Placement{Time: make([]int32, len(p.Ops)), Windows: timing.Windows}
		taken := map[fabric.SiteID]int32{}
		for id, op := range p.Ops {
			for _, unit := range p.Classes[op.Class].Units {
				if busy := int32(p.Timing(schedule.OpID(id), unit).Busy); taken[f.SiteOf[unit]]+busy <= ii {
					placement.Site = append(placement.Site, f.SiteOf[unit])
					taken[f.SiteOf[unit]] += busy
					break
				}
			}
			require.Len(t, placement.Site, id+1)
		}
		var latencies []int32
		for _, e := range p.Edges {
			latencies = append(latencies, e.Latency)
		}
		schedule.Modulo(p, f, placement, latencies, timing.Slacks, ii)

		shortest := schedule.Shortest(p, ii)
		lines := []string{fmt.Sprintf("II %d, at least %d cycles", ii, shortest)}
		for id, w := range schedule.Windows(p, ii, shortest) {
			lines = append(lines, fmt.Sprintf("%s starts in %d on %s; in the shortest, %d to %d",
				p.Node(schedule.OpID(id)).Name, placement.Time[id], p.Machine.Units[f.Sites[placement.Site[id]].Unit].Name, w.First, w.Last))
		}
		return strings.Join(lines, "\n")
	})
}
