package diag_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/internal/diag"
)

func TestTheQuotedLineIsPrintableAndTheCaretIsUnderTheFault(t *testing.T) {
	const line = "\t\xe9\xe9 \u00e9 \x1b[1m x"
	fault := diag.Errorf(diag.Pos{File: "k.c", Line: 2, Column: len(line)}, "cause").WithSource("first\n" + line + "\r\nlast")
	require.EqualError(t, fault, "k.c:2:13: cause\n     ?? \u00e9 ?[1m x\n               ^")
}
