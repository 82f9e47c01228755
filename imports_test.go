// This file holds the order of the packages, which docs/dev/design.md explains.

package cgramap

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rows lists folders from the bottom up. A package belongs to the longest folder that holds it,
// and imports only from that folder and from lower rows.
var rows = [][]string{
	{"internal/diag"},
	{"internal/files"},
	{"opgraph"},
	{"frontend/ir", "frontend/poly", "arch", "archs"},
	{"frontend/analysis", "frontend/cprint", "frontend/internal/cfront", "schedule", "sim"},
	{"frontend/interp", "frontend/nest", "frontend/lower", "frontend/edit", "mapper"},
	{"frontend/passes", "frontend/data"},
	{"frontend/baseline"},
	{"frontend"},
	{"internal/backend"},
	{"internal/tune"},
	{"internal/driver"},
	{"."},
	{"sweep"},
	{"report"},
	{"cmd", "internal/testkit"},
	{"internal/tools"},
}

// apart lists what a folder may not import although it lies lower. Nothing below the back ends knows both a kernel
// and a machine, and the simulator knows nothing of how a mapping was made.
var apart = map[string][]string{
	"frontend": {"arch", "archs", "schedule", "mapper", "sim"},
	"schedule": {"frontend"},
	"mapper":   {"frontend", "sim"},
	"sim":      {"frontend", "arch/fabric"},
}

// onlyFor lists the packages that alone may import from a folder, besides its own.
var onlyFor = map[string][]string{"frontend/internal/cfront": {"frontend", "frontend/edit"}}

func isIn(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func placeOf(pkg string) (folder string, row int) {
	for i, folders := range rows {
		for _, f := range folders {
			if isIn(pkg, f) && len(f) > len(folder) {
				folder, row = f, i
			}
		}
	}
	return folder, row
}

func mayImport(pkg, imported string) bool {
	for _, folder := range slices.Sorted(maps.Keys(apart)) {
		if isIn(pkg, folder) && slices.ContainsFunc(apart[folder], func(other string) bool { return isIn(imported, other) }) {
			return false
		}
	}
	from, high := placeOf(pkg)
	to, low := placeOf(imported)
	if users, isGuarded := onlyFor[to]; isGuarded && from != to {
		return slices.Contains(users, pkg)
	}
	return from != "" && to != "" && (from == to || low < high)
}

// eachSource parses the Go files that are not tests.
func eachSource(t *testing.T, visit func(pkg, path string, file *ast.File)) {
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (slices.Contains([]string{"testdata", "bin", "dist"}, entry.Name()) || entry.Name()[0] == '.'):
			return fs.SkipDir
		case filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(filepath.ToSlash(filepath.Dir(path)), path, file)
		}
		return err
	}))
}

func TestPackagesImportOnlyFromBelow(t *testing.T) {
	t.Parallel()
	eachSource(t, func(pkg, path string, file *ast.File) {
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			if isIn(name, "cgramap") {
				imported := filepath.ToSlash(filepath.Join(".", strings.TrimPrefix(name, "cgramap")))
				assert.True(t, mayImport(pkg, imported), "%s may not import %s", path, name)
			}
		}
	})
	for pkg, imported := range map[string]string{
		"opgraph": "arch", "arch/rtl": "sim", "sim": "mapper", "sim/trace": "arch/fabric", "mapper": "frontend/ir", "frontend/lower": "arch",
		"frontend/nest": "frontend/internal/cfront", "frontend/ir": "frontend/analysis", "cmd/cgramap": "internal/testkit/outside", "unlisted": "opgraph",
	} {
		assert.False(t, mayImport(pkg, imported), "%s may import %s", pkg, imported)
	}
}

// flagInProse finds a flag next to a word, as a message has it. One that stands alone is an argument for some program.
var flagInProse = regexp.MustCompile(`(\w\W? |^)(--(arch|set|func|data|arg|trips|passes|ii|effort|auto|mapper|solver|mapping|pin|loop|json|seed|[a-z]+-(host|math|depth|steps|limit|header))|-[DI])\b ?.|\w --[a-z]{2,}$`)

func TestLibrariesNameNoFlags(t *testing.T) {
	t.Parallel()
	eachSource(t, func(pkg, path string, file *ast.File) {
		// Package report words the command's own output, and package ir reads a message that version 1 stored.
		if slices.ContainsFunc([]string{"cmd", "internal/tools", "internal/testkit", "report", "frontend/ir"}, func(f string) bool { return isIn(pkg, f) }) {
			return
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				assert.False(t, strings.Contains(text, " ") && flagInProse.MatchString(text), "%s names a flag; use a diag.Setting: %s", path, literal.Value)
			}
			return true
		})
	})
}
