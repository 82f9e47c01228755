package cprint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend/ir"
	"cgramap/internal/testkit/filetest"
	"cgramap/opgraph"
)

func TestFiles(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, name, input string) string {
		p, err := ir.Parse(name, input)
		require.NoError(t, err)
		text, err := Print(p)
		if err != nil {
			return err.Error()
		}
		return strings.TrimLeft(strings.TrimPrefix(text, preamble), "\n")
	})
}

func TestEveryOperationHasASpelling(t *testing.T) {
	for _, op := range opgraph.Opcodes() {
		if op.Circuit() == 0 || op.IsConversion() || op.IsOnlyInGraphs() || op == opgraph.Mov || op == opgraph.Select {
			continue
		}
		for _, typ := range opgraph.Types() {
			switch symbol := op.C().Operator; {
			case symbol != "":
				require.Contains(t, levels, symbol, op)
			case op.Accepts(opgraph.Form{Type: typ}):
				require.NotEmpty(t, functionName(op, op.ReadsAs(typ)), "%s in %s", op, typ)
			}
		}
	}
}
