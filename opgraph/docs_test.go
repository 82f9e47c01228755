package opgraph_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/opgraph"
	"cgramap/opgraph/passes"
)

func TestTheManualListsEveryOpcodeAndPass(t *testing.T) {
	manual, err := os.ReadFile("../docs/guide/graphs.md")
	require.NoError(t, err)
	listed := map[string]bool{}
	for _, firstCell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(manual), -1) {
		for _, word := range strings.FieldsFunc(firstCell, func(r rune) bool { return strings.ContainsRune("|`, ", r) }) {
			listed[word] = true
		}
	}
	for _, op := range opgraph.Opcodes() {
		assert.True(t, listed[op.String()], "%s: add it to the table of opcodes in docs/guide/graphs.md", op)
	}
	for _, pass := range passes.Table() {
		assert.True(t, listed[pass.Name], "%s: add it to the table of passes in docs/guide/graphs.md", pass)
	}
}
