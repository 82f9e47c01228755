package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/internal/testkit/kerneltest"
)

func privilegesOf(t *testing.T, text string) []frontend.Privilege {
	t.Helper()
	privileges, err := kerneltest.Compile(t, text).Privileges()
	require.NoError(t, err)
	return privileges
}

func TestReductionsAreSeenThroughTemporaries(t *testing.T) {
	for body, operator := range map[string]string{
		"s[i] = fminf(s[i], x);":                           "min",
		"s[i] = fmax(x * 2, s[i]);":                        "max",
		"float old = s[i]; s[i] = old + x;":                "+",
		"float old = s[i]; s[i] = old + x; return old;":    "",
		"float old = s[i]; i++; s[i] = old + x;":           "",
		"float old = s[i]; old = x; s[i] = old + x;":       "",
		"float old = s[i]; s[i] = old + old * x;":          "",
		"float old = s[i]; s[0] = 1; s[i] = fmin(old, x);": "",
	} {
		s := privilegesOf(t, "#include <math.h>\nfloat kernel(float s[4], float x, int i) { "+body+" return 0; }")[0]
		assert.Equal(t, frontend.Privilege{Path: "s", Type: "f32", Read: operator == "", Write: operator == "", Reduce: operator}, s, body)
	}
}

func TestOnlyTheUsedFieldsOfAStructParameterAreRead(t *testing.T) {
	read := map[string]bool{}
	for _, p := range privilegesOf(t, "struct s { int a, b, c[3], d[20], e[20]; }; int kernel(struct s q) { q.b = 1; q.e[0]++; return q.a + q.e[19]; }") {
		read[p.Path] = p.Read
		assert.False(t, p.Write, p.Path)
	}
	assert.Equal(t, map[string]bool{"q.a": true, "q.b": false, "q.c": false, "q.d": false, "q.e": true}, read)
}
