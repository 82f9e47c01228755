package footprint_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cgramap/frontend/analysis/footprint"
	"cgramap/frontend/ir"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
)

func TestFootprints(t *testing.T) {
	filetest.Run(t, "testdata/*.txtar", func(t *testing.T, _, c string) string {
		var lines []string
		for a, f := range footprint.Of(irtest.Compile(t, c, "simplify")) {
			lines = append(lines, fmt.Sprintf("%s\n  touched %s\n  written %s\n  filled %s", a.Name, rangeText(f.Touched), rangeText(f.Written), irtest.Expr(f.Filled)))
		}
		slices.Sort(lines)
		return regexp.MustCompile(`\.i64\b|\bi64\((-?\d+)\)`).ReplaceAllString(strings.Join(lines, "\n"), "$1")
	})
}

func rangeText(r ir.Range) string {
	if r.First == nil {
		return "anywhere"
	}
	return irtest.Expr(r.First) + " up to " + irtest.Expr(r.End)
}
