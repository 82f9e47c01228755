package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
)

func TestPasses(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, name, c string) string {
		list, _, _ := strings.Cut(name, ":")
		p := irtest.Compile(t, c)
		for pass := range strings.SplitSeq(list, ",") {
			if err := irtest.Run(t, p, pass, passes.Options{StackDepth: 8}); err != nil {
				return err.Error()
			}
		}
		return irtest.Brief(p.String())
	})
}

func TestAGuardHoldsOnlyTheArraysThatMayConflict(t *testing.T) {
	p := irtest.Compile(t, "void f(int *a, int *b, int *restrict c) { for (int i = 0; i < 4; i++) a[i] = b[i + 1] + c[i]; }")
	passes.AddGuard(p, passes.Assumption{Function: "f", Written: p.Clone(), Footprints: passes.Footprints(p, "f")})
	require.NoError(t, p.Verify())
	var spans []string
	for _, s := range p.Kernel().Body[0].(*ir.Guard).Spans {
		spans = append(spans, fmt.Sprintf("%s %s %s %t", s.Array.Name, irtest.Expr(s.First), irtest.Expr(s.End), s.Writes))
	}
	assert.Equal(t, []string{"a i64(0) i64(4) true", "b i64(1) i64(5) false"}, spans)

	passes.AssumeApart(p)
	assert.False(t, ir.Has[*ir.Guard](p.Kernel().Body))
	assert.True(t, p.AssumesApart)
}
