package cfront

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/internal/testkit/filetest"
)

// parsed returns a unit for each part of a text between lines of four dashes.
func parsed(t *testing.T, text string) (units []*Unit) {
	t.Helper()
	for i, file := range strings.Split(text, "\n----\n") {
		u, err := Parse(fmt.Sprintf("k%d.c", i), file, Options{})
		require.NoError(t, err)
		units = append(units, u)
	}
	return units
}

func translated(t *testing.T, text string) []*ir.Program {
	t.Helper()
	modules, _, err := Translate(parsed(t, text), nil, "kernel", nil)
	require.NoError(t, err)
	return modules
}

func TestShapes(t *testing.T) {
	filetest.Run(t, "testdata/shapes.txtar", func(t *testing.T, _, text string) (printed string) {
		u := parsed(t, text)[0]
		for _, name := range slices.Sorted(maps.Keys(u.globals)) {
			if d := u.globals[name].Declarator; !u.token(d).IsStandard() && !strings.HasPrefix(name, "__") {
				s := shapeOf(d.Type(), noExtent)
				printed += fmt.Sprintf("%s %s\n", name, s)
				for _, leaf := range s.Leaves() {
					if len(leaf.Fields) > 0 {
						printed += fmt.Sprintf("  %s has %s of %s\n", leafName(name, leaf), ir.Describe(leaf.Count()), leaf.Elem)
					}
				}
			}
		}
		return printed
	})
}

func TestModules(t *testing.T) {
	filetest.Run(t, "testdata/modules.txtar", func(t *testing.T, _, text string) (printed string) {
		for i, module := range translated(t, text) {
			printed += fmt.Sprintf("k%d.c:", i)
			for _, f := range module.Funcs {
				printed += " " + f.Name + "()"
			}
			for _, global := range module.Globals {
				printed += " " + global.Name
			}
			printed += "\n"
		}
		return printed
	})
}

func TestStorage(t *testing.T) {
	filetest.Run(t, "testdata/storage.txtar", func(t *testing.T, _, text string) string {
		u := parsed(t, text)[0]
		m := u.scratch().module
		m.summaries = map[*cc.FunctionDefinition]*summary{}
		return m.planStorage(u.definition("kernel"), true).String()
	})
}

func TestBodies(t *testing.T) {
	headerAndPositions := regexp.MustCompile(`^cgramap-ir.*\n+| @("[^"]*")?\d+:\d+`)
	filetest.Run(t, "testdata/bodies.txtar", func(t *testing.T, _, text string) string {
		return headerAndPositions.ReplaceAllString(translated(t, text)[0].String(), "")
	})
}
