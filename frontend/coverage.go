package frontend

import (
	"path/filepath"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// FileOfCondition returns the base name of the file that a graph's node came from, which keeps only its line. That is the
// file of its loop, unless only another file has a condition on that line, in a function that may have been inlined.
func (k *Kernel) FileOfCondition(loopFile string, line int) string {
	decides := func(e ir.Expr) bool {
		op, ok := e.(*ir.Op)
		return ok && (op.Code.IsComparison() || op.Code.IsExtremum() || op.Code == opgraph.Select || op.Code == opgraph.Abs)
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
