package nest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/frontend/passes"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
)

func transformed(t *testing.T, p *ir.Program) string {
	t.Helper()
	if err := nest.Transform(p, nest.Options{}); err != nil {
		return err.Error()
	}
	require.NoError(t, p.Verify())
	passes.Simplify(p)
	return irtest.Brief(p.String())
}

func TestTransformations(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, c string) string {
		return transformed(t, irtest.Compile(t, c, "simplify"))
	})
}

func TestADirectiveReadsBackFromItsWords(t *testing.T) {
	wavefront, err := nest.ParseFunction("i + j")
	require.NoError(t, err)
	for _, x := range []nest.Transformation{
		nest.Block{Sizes: []int64{4, 2}}, nest.Interchange{Counters: []string{"j", "i"}}, nest.Skew{Factor: -2},
		nest.Schedule{Functions: []nest.Function{wavefront}}, nest.Distribute{}, nest.Fuse{}, nest.Fuse{Shift: 1}, nest.Together{},
		nest.Unroll{Factor: 4}, nest.Unroll{Factor: nest.AllIterations}, nest.UnrollAndJam{Factor: 2}, nest.Split{Parts: 3},
		nest.Flatten{}, nest.Reuse{}, nest.Specialize{Values: []nest.Value{{Variable: "n", Constant: -8}}},
	} {
		for skip := range 2 {
			want := nest.Directive{Transformation: x, Skip: skip}
			got, err := nest.Parse("cgra " + want.String())
			require.NoError(t, err, want)
			assert.Equal(t, want, got)
		}
	}
}

func TestARequestDoesWhatItsPragmaDoes(t *testing.T) {
	const c = "void f(int a[4][6]) {\n%sfor (int i = 0; i < 4; i++) for (int j = 0; j < 6; j++) a[i][j]++;\n}"
	p := irtest.Compile(t, fmt.Sprintf(c, ""), "simplify")
	plain := irtest.Brief(p.String())
	nest.Request(nest.Outline(p.Kernel().Body)[0].Source, nest.Directive{Transformation: nest.Interchange{}}, nest.Directive{Transformation: nest.Unroll{Factor: 2}, Skip: 1})
	got := transformed(t, p)
	assert.NotEqual(t, plain, got)
	assert.Equal(t, transformed(t, irtest.Compile(t, fmt.Sprintf(c, "#pragma cgra interchange\n#pragma cgra unroll(2) on(2)\n"), "simplify")), got)
}
