package mapper

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/testkit/shapes"
)

func TestAJobPastALimitIsRefusedAsSuch(t *testing.T) {
	largest := machine(t, "4x4", "rows=64", "cols=64", "contexts=1024")
	crowded, err := arch.Parse("crowded", "rows = 8\ncols = 8\n[tiles.pe]\nconstants = 'k'\nregisters.out.from = 'u*'\n"+numbered(
		"units.u%d = { ops = 'all,memory', operands = ['k,out', 'k,north.out,south.out,east.out,west.out'] }\n", 50), nil)
	require.NoError(t, err)
	refusal := func(_ *Mapping, err error) error { return err }
	_, model := WriteModel(io.Discard, "m.cnf", graph(t, dot), largest, Options{II: 8})
	for want, err := range map[string]error{
		"and may have 20000":   refusal(Map(t.Context(), shapes.Layers(100, 201, 1, 1), machine(t, "4x4"), Options{AsIs: true})),
		"takes up to 158":      refusal(Map(t.Context(), graph(t, dot), largest, Options{II: 1024})),
		"the tables of delays": refusal(Map(t.Context(), graph(t, dot), crowded, Options{})),
		"million literals":     model,
	} {
		assert.ErrorContains(t, err, want)
		assert.NotErrorIs(t, err, ErrNoMapping)
	}
}

func numbered(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestScarceUnitsFarApartNeedNoTablesOfTheWholeArray(t *testing.T) {
	m := machine(t, "4x4", "rows=64", "cols=64", "ops=integer,io,-mul", "overrides.far={rows=63,cols=63,ops='all'}")
	mapping := mustRun(t, graph(t, dot), m, Options{})
	again := mustRun(t, graph(t, dot), m, Options{Algorithm: layoutOf(mapping)})
	assert.Equal(t, mapping.Placement, again.Placement)
}

func TestAScheduleStaysWithinTheStages(t *testing.T) {
	g := graph(t, "node [opcode=abs] edge [distance=1024] a [opcode=input] a -> b -> c -> d -> e -> f -> g")
	_, err := Map(t.Context(), g, machine(t, "4x4"), Options{AsIs: true, II: 1})
	assert.ErrorIs(t, err, ErrNoMapping)
}
