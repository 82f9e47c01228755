// Package kerneltest compiles and runs kernels for the tests of the front end's packages.
//
// This package may change in any release.
package kerneltest

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/internal/testkit/gcctest"
)

// Source returns a text as the file k.c.
func Source(text string) []frontend.Source { return []frontend.Source{{Name: "k.c", Text: text}} }

// ReadSource returns a file.
func ReadSource(t *testing.T, path string) []frontend.Source {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return []frontend.Source{{Name: path, Text: string(text)}}
}

// Around returns a kernel of one parameter, x, that has some statements on line 2 and returns x.
func Around(statements string) string {
	return "int kernel(int x) {\n" + statements + "\nreturn x; }\n"
}

// Nested returns a text inside n pairs of brackets.
func Nested(n int, opening, inside, closing string) string {
	return strings.Repeat(opening, n) + inside + strings.Repeat(closing, n)
}

// Compile returns the kernel of a C or IR text.
func Compile(t *testing.T, text string) *frontend.Kernel {
	t.Helper()
	k, err := frontend.Compile(Source(text), frontend.Options{})
	require.NoError(t, err)
	return k
}

// Inputs returns the inputs of seed 1, with scalars given as NAME=VALUE.
func Inputs(t *testing.T, k *frontend.Kernel, values ...string) *data.Set {
	t.Helper()
	d, err := k.Inputs(t.Context(), 1, frontend.Given{Values: values})
	require.NoError(t, err)
	return d
}

// FromJSON returns the inputs of seed 1, with some given as the file d.
func FromJSON(t *testing.T, k *frontend.Kernel, text string) (*data.Set, error) {
	return k.Inputs(t.Context(), 1, frontend.Given{JSON: []frontend.Source{{Name: "d", Text: text}}})
}

// Run returns the results of a CPU run, and leaves the inputs as they are.
func Run(t *testing.T, k *frontend.Kernel, in *data.Set) *data.Set {
	t.Helper()
	out := in.Clone()
	_, err := k.Run(t.Context(), out)
	require.NoError(t, err)
	return out
}

// Try returns the error of making the inputs or of running on them.
func Try(ctx context.Context, k *frontend.Kernel, given frontend.Given) error {
	in, err := k.Inputs(ctx, 1, given)
	if err == nil {
		_, err = k.Run(ctx, in)
	}
	return err
}

// Leaf returns the scalar or array at a path such as p.x.
func Leaf(t *testing.T, d *data.Set, path string) gcctest.Leaf {
	t.Helper()
	leaves := gcctest.Leaves(d)
	i := slices.IndexFunc(leaves, func(l gcctest.Leaf) bool { return l.Path == path })
	require.GreaterOrEqual(t, i, 0, path)
	return leaves[i]
}

var positions = regexp.MustCompile(` @("[^"]*")?\d+:\d+`)

// WithoutPositions returns a kernel's IR without its places in the source.
func WithoutPositions(k *frontend.Kernel) string { return positions.ReplaceAllString(k.IR(), "") }

// Saved returns a text in each of the ways that editors save it, by name. Comment is how one starts, where the format has any.
func Saved(text, comment string) map[string]string {
	utf16 := "\xff\xfe"
	for _, c := range []byte(text) {
		utf16 += string([]byte{c, 0})
	}
	ways := map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"byte-order mark": "\ufeff" + text, "UTF-16": utf16, "no final newline": strings.TrimRight(text, "\n"),
		"tabs": strings.ReplaceAll(text, " ", "\t"), "trailing spaces": strings.ReplaceAll(text, "\n", " \t\n"), "blank lines": "\n\n" + text + "\n\n",
	}
	if comment != "" {
		ways["Latin-1"] = comment + " caf\xe9 isn't \xff\n" + text + comment + " \xe9"
	}
	return ways
}
