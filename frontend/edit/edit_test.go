package edit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/edit"
	"cgramap/opgraph"
)

// rewrite returns the C that a walk over a source leaves.
func rewrite(t *testing.T, text string, visit func(*edit.Cursor) error) (string, error) {
	t.Helper()
	k, err := frontend.Compile([]frontend.Source{{Name: "k.c", Text: text}}, frontend.Options{})
	require.NoError(t, err)
	pass := frontend.NewPass("mine", "", func(p *edit.Program) error { return edit.Walk(p, visit) })
	if k, err = k.Transform([]frontend.Pass{pass}, frontend.TransformOptions{}); err != nil {
		return "", err
	}
	return k.C()
}

func TestAClaimTakesOnlyItsOwnPragma(t *testing.T) {
	var args [][]string
	text, err := rewrite(t, `#define N 8
void k(int a[4]) {
#pragma acme tiles 1
#pragma acme tile(N / 2, f(1, 2))
  a[0] = 1;
#pragma acme tile 4 a
  a[1] = 1;
}`, func(c *edit.Cursor) error {
		if pragma, found := c.Claim("acme tile"); found {
			size, err := pragma.Int(0)
			assert.EqualValues(t, 4, size)
			args = append(args, pragma.Args)
			return err
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"8 / 2", "f(1, 2)"}, {"4", "a"}}, args)
	assert.Contains(t, text, "#pragma acme tiles 1\n  a[0] = 1;\n  a[1] = 1;")
}

func TestABadArgumentIsReportedAtThePragma(t *testing.T) {
	_, err := rewrite(t, "void k(int a[4]) {\n#pragma tile(a)\n  a[0] = 1;\n}", func(c *edit.Cursor) error {
		pragma, _ := c.Claim("tile")
		_, err := pragma.Int(0)
		return err
	})
	assert.ErrorContains(t, err, "k.c:2:9: #pragma tile: argument 1 must be a whole number, not a")
}

func TestLookupFindsTheInnermostOfAName(t *testing.T) {
	var types []opgraph.Type
	_, err := rewrite(t, `int g[2];
void k(short x, int a[4]) {
#pragma look
  a[0] = x + g[1];
  { float x = a[1];
#pragma look
    a[2] = x; }
#pragma look
  a[3] = x;
}`, func(c *edit.Cursor) error {
		if _, found := c.Claim("look"); !found {
			return nil
		}
		x, err := c.Lookup("x")
		require.NoError(t, err)
		types = append(types, x.Var.Scalar)
		g, err := c.Lookup("g")
		require.NoError(t, err)
		assert.Equal(t, "g", g.Array.Name)
		_, err = c.Lookup("y")
		assert.ErrorContains(t, err, "no variable or array named y")
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, []opgraph.Type{opgraph.I16, opgraph.F32, opgraph.I16}, types)
}

func TestAPassThatBreaksTheIRIsNamed(t *testing.T) {
	_, err := rewrite(t, "void k(int a[4]) { a[0] = 1; }", func(c *edit.Cursor) error {
		c.Replace(&edit.Assign{Var: edit.NewVar("v", opgraph.I32), Value: edit.Number(opgraph.F32, 1)})
		return nil
	})
	assert.ErrorContains(t, err, "the pass mine left malformed IR")
}

func TestAPassKnowsItsFunctionAndConvertsValues(t *testing.T) {
	text, err := rewrite(t, "void low(int a[1], int x) { a[0] = x; }\nvoid kernel(int a[1], int x) { a[0] = x; low(a, x); }", func(c *edit.Cursor) error {
		if store, ok := c.Stmt().(*edit.Store); ok && c.Func().Name == "low" {
			store.Value = edit.Convert(edit.Convert(store.Value, opgraph.U8), opgraph.I32)
		}
		return nil
	})
	require.NoError(t, err)
	assert.Regexp(t, `a\[0\] = .*\(unsigned char\)x;`, text)
	assert.Contains(t, text, "a[0] = x;")
}
