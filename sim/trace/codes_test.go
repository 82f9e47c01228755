package trace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIdentifierCodesDiffer(t *testing.T) {
	const more = 100_000 // than codes of one and two characters cover
	seen := map[string]bool{}
	for number := range more {
		seen[identifierCode(number)] = true
	}
	require.Len(t, seen, more)
}
