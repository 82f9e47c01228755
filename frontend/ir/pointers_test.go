package ir_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/ir"
)

const withPointers = `cgramap-ir 2
entry kernel

func kernel(s[?].p ptr, m[8] ptr, s_p[?] f32, m_pointee[?] i32, m_bounds[?] i32, s_given bool = 1) (return ptr) @"k.c"1:1 {
  pointer s.p to s_p
  pointer m to m_pointee in m_bounds
  optional s if s_given
  target "s_p"
  target "m_pointee"
  target ""
}
`

func TestPointersPrintAndParse(t *testing.T) {
	p, err := ir.Parse("k.ir", withPointers)
	require.NoError(t, err)
	require.Equal(t, withPointers, p.String())
	require.Equal(t, 2, p.Kernel().Pointers.TargetOf("m_pointee"))
	require.True(t, p.Kernel().Pointers.IsHidden("m_bounds"))
	require.False(t, p.Kernel().Pointers.IsHidden("s.p"))
	for right, wrong := range map[string]string{"pointer s.p": "pointer s_p", "to s_p": "to s", "in m_bounds": "in s_p", "if s_given": "if m"} {
		_, err := ir.Parse("k.ir", strings.Replace(withPointers, right, wrong, 1))
		require.ErrorContains(t, err, "malformed", wrong)
	}
}

func TestAddressesSurviveMemory(t *testing.T) {
	for _, a := range []ir.Address{{}, {Target: 1, Offset: -1}, {Target: ir.MostTargets, Piece: ir.MostPieces - 1, Offset: ir.MaxElements}} {
		require.Equal(t, a, ir.AddressOf(a.Word()))
	}
}
