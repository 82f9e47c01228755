package job_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/arch/fabric"
	"cgramap/internal/testkit/looptest"
	"cgramap/mapper/internal/job"
	"cgramap/schedule"
)

func TestAJobOnAPartOfTheMachineHasOnlyItsSites(t *testing.T) {
	p, _ := looptest.Read(t, "machine: 4x4 rows=2 cols=2\ni = add i@1:-1 1; a = load[a] i; s = store[a] i a; s -> a@1").Problem(t)
	j := job.New(p, fabric.New(p.Machine, []bool{false, true, true, true}))
	adds, loads := p.Ops[0].Class, p.Ops[1].Class
	assert.Equal(t, []fabric.SiteID{0, 1, 2}, j.Sites[adds])
	assert.Equal(t, []fabric.SiteID{1}, j.Sites[loads], "only column 0 has memory")
	assert.Zero(t, j.TimingAt(loads, 0).Busy)
	assert.Equal(t, [][]schedule.EdgeID{{0, 1, 2}, {3}, nil}, j.Readers, "an order edge carries no value")
}

func TestShufflesAreEvenAndFollowFromSeedAndStream(t *testing.T) {
	shuffles := func(seed, stream uint64) (all [][3]int) {
		random := job.NewRandom(seed, stream)
		for range 6000 {
			items := [3]int{0, 1, 2}
			job.Shuffle(random, items[:])
			all = append(all, items)
		}
		return all
	}
	counts := map[[3]int]int{}
	for _, items := range shuffles(1, 0) {
		counts[items]++
	}
	assert.Len(t, counts, 6)
	for _, count := range counts {
		assert.InDelta(t, 1000, count, 100)
	}
	assert.True(t, slices.Equal(shuffles(1, 0), shuffles(1, 0)))
	assert.False(t, slices.Equal(shuffles(1, 0), shuffles(1, 1)))
}
