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
	var files []string
	for _, f := range k.program.Funcs {
		for s := range f.Body.All() {
			if at := s.Position(); at.Line == line && hasCondition(s) {
				files = append(files, filepath.Base(at.File))
			}
		}
	}
	if len(files) == 0 || slices.Contains(files, loopFile) {
		return loopFile
	}
	return files[0]
}

// LinesOfConditions returns the lines on which the kernel chooses between two ways. A loop's own test is not such a choice, nor one that guards a trap.
func (k *Kernel) LinesOfConditions() map[int]bool {
	isTrap := func(s ir.Stmt) bool { _, is := s.(*ir.Trap); return is }
	lines := map[int]bool{}
	for _, f := range k.program.Funcs {
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Loop, *ir.For:
				continue
			case *ir.If:
				if slices.ContainsFunc(slices.Concat(s.Then, s.Else), isTrap) {
					continue
				}
			}
			if hasCondition(s) {
				lines[s.Position().Line] = true
			}
		}
	}
	return lines
}

func hasCondition(s ir.Stmt) bool {
	decides := func(e ir.Expr) bool {
		op, ok := e.(*ir.Op)
		return ok && (op.Code.IsComparison() || op.Code.IsExtremum() || op.Code == opgraph.Select || op.Code == opgraph.Abs)
	}
	_, isIf := s.(*ir.If)
	return isIf || slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.Contains(*e, decides) })
}
