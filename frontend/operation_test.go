package frontend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cgramap/frontend"
)

func TestAFaultyOperationIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"int g(int a) { return a * 3 + 1; } int h(int a) { return a * 5 + 1; }": "must define a function named f",
		"int x;":                             "must define a function named f",
		"int f(int a) { return a / 0 + 1; }": "in line 1 of its C: division by zero",
		"unsigned f(unsigned a) { unsigned z = 0;\nreturn a % z + a * 3; }": "in line 2 of its C: division by zero",
	} {
		_, err := frontend.CompileOperation("f", text)
		assert.ErrorContains(t, err, want, text)
	}
	_, err := frontend.CompileOperation("f", "int f(int a) { int z = 0; return z ? a / z : a / 3 + 1; }")
	assert.NoError(t, err, "the division by zero is never reached")
}
