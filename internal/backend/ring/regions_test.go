package ring

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/archs"
	"cgramap/internal/backend"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/graphtest"
	"cgramap/mapper"
	"cgramap/opgraph"
)

func meshWith(t *testing.T, overrides ...string) *arch.Machine {
	text, _ := archs.Text("4x4")
	m, err := arch.Parse("4x4", text, overrides)
	require.NoError(t, err)
	return m
}

var lengthInName = regexp.MustCompile(`\d+$`)

// The machine has 8 contexts, and a block's name ends in its length.
func TestCutsCrossTheFewestBranches(t *testing.T) {
	m := meshWith(t, "contexts=8")
	filetest.Run(t, "testdata/regions.txtar", func(t *testing.T, _, listing string) string {
		r := graphtest.BuildRoutine(t, listing)
		var blocks []*mapper.Mapping
		for _, b := range r.Blocks {
			length, _ := strconv.Atoi(lengthInName.FindString(b.Graph.Name))
			blocks = append(blocks, &mapper.Mapping{Machine: m, II: length, IsStraight: !b.IsLoop})
		}
		regions, err := cut(m, r, blocks)
		require.NoError(t, err)
		var text strings.Builder
		for _, parts := range regions {
			text.WriteString("region:")
			for _, part := range parts {
				text.WriteString(" " + r.Blocks[part.Block].Graph.Name)
				if part.Cycles < blocks[part.Block].II {
					fmt.Fprintf(&text, "[%d:%d]", part.First, part.First+part.Cycles)
				}
			}
			text.WriteString("\n")
		}
		return text.String()
	})
}

func TestABlockIsNotCutWhileAnOperationIsUnderWay(t *testing.T) {
	block := &mapper.Mapping{Machine: meshWith(t, "latency.mul=3"), II: 10, IsStraight: true}
	multiplyAt := func(cycle int) {
		block.Placement = append(block.Placement, mapper.Placed{Function: arch.FunctionOf(opgraph.Mul), Cycle: cycle})
	}
	multiplyAt(4)
	parts, err := partsOf(0, block, 6)
	require.NoError(t, err)
	assert.Equal(t, []backend.Part{{Cycles: 4}, {First: 4, Cycles: 6}}, parts)

	multiplyAt(2)
	multiplyAt(0)
	_, err = partsOf(0, block, 6)
	assert.ErrorContains(t, err, "overlap for more than the 6 contexts")
}
