package tune

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/frontend/nest"
)

func TestFourIsAFactorWhereItLeavesLittleOver(t *testing.T) {
	assert.Subset(t, factors(125), []int64{4, 5})
	assert.NotContains(t, factors(15), int64(4))
}

func TestStepsExtendThoseThatTheyStartWith(t *testing.T) {
	jam, reuse := on(0, nest.UnrollAndJam{Factor: 2}), on(1, nest.Reuse{})
	assert.True(t, steps{jam, reuse}.extends(steps{jam}))
	assert.False(t, steps{reuse, jam}.extends(steps{jam}))
	assert.False(t, steps{jam}.extends(steps{jam}))
}
