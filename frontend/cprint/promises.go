// This file prints a loop's promises as pragmas of HLS, which can name their arrays.

package cprint

import (
	"fmt"
	"regexp"
	"strings"

	"cgramap/frontend/ir"
)

var plainElement = regexp.MustCompile(`^(\w+)(\[0\])+$`)

// promises returns the pragmas that start a loop's body. It leaves out the arrays that have no name of their own in C, which only promises less.
func (f *function) promises(loop *ir.Loop) (pragmas ir.Block) {
	for _, p := range loop.Promises {
		kinds, claim := []string{""}, "false"
		if len(p.Kinds) < len(ir.DependenceKinds) {
			kinds = nil
			for _, kind := range p.Kinds {
				kinds = append(kinds, strings.ToUpper(kind.String())+" ")
			}
		}
		if p.Within > 0 {
			claim = fmt.Sprintf("distance=%d true", p.Within)
		}
		isDone := map[*ir.Array]bool{}
		for store := range ir.Find[*ir.Store](ir.Block{loop}) {
			if isDone[store.Array] || !p.Covers(store.Array) {
				continue
			}
			isDone[store.Array] = true
			name := plainElement.FindStringSubmatch(f.element(ir.Access{Array: store.Array, Index: []ir.Expr{ir.Int(0)}}))
			for i := 0; name != nil && i < len(kinds); i++ {
				pragmas = append(pragmas, &ir.Pragma{At: p.At, Text: fmt.Sprintf("HLS DEPENDENCE variable=%s inter %s%s", name[1], kinds[i], claim)})
			}
		}
	}
	return pragmas
}
