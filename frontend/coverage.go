// This file tells a report what the data and the source say about how much a run has tested.

package frontend

import (
	"path/filepath"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/data/inputs"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// GeneratedGlobals names the globals, or their leaf fields, whose values came from the seed.
func (d *Data) GeneratedGlobals() []string { return slices.Clone(d.generated) }

func (k *Kernel) generatedGlobals(given *data.Given) (names []string) {
	for _, leaf := range given.Leaves {
		if _, isGiven := given.Values[leaf.Name]; leaf.Role == Global && !isGiven && inputs.IsOpenToChoice(k.program, &leaf) {
			names = append(names, leaf.Name)
		}
	}
	return names
}

// FileOfCondition returns the base name of the file that a graph's node came from, which keeps only its line. That is the
// file of its loop, unless only another file has a condition on that line, in a function that may have been inlined.
func (k *Kernel) FileOfCondition(loopFile string, line int) string {
	decides := func(e ir.Expr) bool {
		op, ok := e.(*ir.Op)
		return ok && (op.Code.IsComparison() || op.Code == opgraph.Select || op.Code == opgraph.Abs)
	}
	var files []string
	for _, f := range k.program.Funcs {
		for s := range f.Body.All() {
			_, isIf := s.(*ir.If)
			if at := s.Position(); at.Line == line && (isIf || slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.Contains(*e, decides) })) {
				files = append(files, filepath.Base(at.File))
			}
		}
	}
	if len(files) == 0 || slices.Contains(files, loopFile) {
		return loopFile
	}
	return files[0]
}
