// Package irtest makes IR for the tests of single stages, and prints it briefly.
//
// This package may change in any release.
package irtest

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/passes"
)

// Compile returns the IR of a C file after the named passes.
func Compile(t *testing.T, c string, after ...string) *ir.Program {
	t.Helper()
	k, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: c}}, frontend.Options{})
	require.NoError(t, err)
	p, err := ir.Parse("k.ir", k.IR())
	require.NoError(t, err)
	for _, name := range after {
		require.NoError(t, Run(t, p, name, passes.Options{}))
	}
	return p
}

// Run runs a pass, and verifies the program unless the pass refuses it.
func Run(t *testing.T, p *ir.Program, name string, options passes.Options) error {
	t.Helper()
	i := slices.IndexFunc(passes.Table, func(pass passes.Pass) bool { return pass.Name == name })
	require.GreaterOrEqual(t, i, 0, "there is no pass %s", name)
	if err := passes.Table[i].Run(p, options); err != nil {
		return err
	}
	require.NoError(t, p.Verify())
	return nil
}

var needless = regexp.MustCompile(`(?m)^(cgramap-ir|entry| +var) .*\n+| @("[^"]*")?\d+:\d+|\.i32\b`)

// Brief returns IR text without its header, positions and declarations of variables, and without the type i32 in expressions.
func Brief(text string) string { return needless.ReplaceAllString(text, "") }

// Expr returns an expression's brief text, or "none".
func Expr(e ir.Expr) string {
	if e == nil {
		return "none"
	}
	return Brief(ir.Describe(e))
}
