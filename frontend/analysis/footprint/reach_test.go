package footprint_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cgramap/frontend/analysis/footprint"
	"cgramap/internal/testkit/filetest"
	"cgramap/internal/testkit/irtest"
)

func TestReaches(t *testing.T) {
	filetest.Run(t, "testdata/reaches/*.txtar", func(t *testing.T, _, c string) string {
		var lines []string
		for a, f := range footprint.Of(irtest.Compile(t, c, "simplify")) {
			r, doubt := f.Reach, ""
			if r.IsDoubtful {
				doubt = " is doubtful"
			}
			lines = append(lines, fmt.Sprintf("%s%s\n  holds %s\n  touched %s", a.Name, doubt, irtest.Expr(r.Holds), rangeText(r.Touched)))
		}
		slices.Sort(lines)
		return regexp.MustCompile(`\.[iu]\d+\b|\bi64\((-?\d+)\)`).ReplaceAllString(strings.Join(lines, "\n"), "$1")
	})
}
