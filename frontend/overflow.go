package frontend

import (
	"errors"
	"strings"

	"cgramap/frontend/interp"
	"cgramap/frontend/passes"
)

// IsStackOverflow reports whether a run ended because a recursion needed more frames than [TransformOptions].StackDepth.
func IsStackOverflow(err error) bool {
	fault, ok := errors.AsType[*interp.Fault](err)
	return ok && fault.Kind == interp.Trapped && strings.Contains(fault.Error(), passes.OverflowPrefix)
}
