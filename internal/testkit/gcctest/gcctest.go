// Package gcctest lets tests use gcc as a second oracle.
//
// This package may change in any release.
package gcctest

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/native"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

// Accepts returns an error unless gcc takes the sources for valid C.
func Accepts(ctx context.Context, sources []frontend.Source) error {
	for _, source := range sources {
		command := exec.CommandContext(ctx, "gcc", "-std=gnu17", "-fsyntax-only", "-Werror=implicit", "-xc", "-")
		command.Stdin = strings.NewReader(source.Text)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("gcc: %w\n%s", err, output)
		}
	}
	return nil
}

// Check fails the test unless got is what gcc's build computes from the inputs, with floats within the tolerance.
// Without gcc it skips the test, unless the environment variable CI is set.
func Check(t testing.TB, k native.Kernel, inputs, got *data.Set, tolerance float64) {
	t.Helper()
	outside.Need(t, "gcc")
	verdict, err := native.Compare(t.Context(), k, inputs, got, tolerance)
	require.NoError(t, err)
	require.Contains(t, []native.Status{native.Equal, native.Close}, verdict.Status, verdict.String())
}

// Leaf is a scalar or an array of scalars, with its values: a whole variable, or one leaf field of a struct.
type Leaf struct {
	Path    string // such as p.pos.x
	Type    opgraph.Type
	Extents []int
	Words   []opgraph.Word // a copy, in row-major order
}

// Leaves lists the parameters in order, then the globals, then the result.
func Leaves(d *data.Set) (leaves []Leaf) {
	for _, leaf := range d.Leaves {
		leaves = append(leaves, Leaf{leaf.Name, leaf.Scalar, slices.Clone(leaf.Extents), d.Words(&leaf)})
	}
	return leaves
}
