// This file unrolls loops whose accesses conflict in the memory banks, which needs no flag. Accesses of different strides meet now and then
// if they share a context. An unrolled loop has more contexts for as many accesses an iteration, so that those of one stride can keep together.

package tune

import (
	"slices"

	"cgramap/frontend"
	"cgramap/frontend/ir"
	"cgramap/frontend/nest"
	"cgramap/internal/diag"
)

// UnrollStalling returns a kernel with a pragma above the loops whose places pass the test, and those places.
// It leaves alone the loops that have a pragma. The next IR pass must be the one that applies pragmas.
func UnrollStalling(k *frontend.Kernel, stalls func(diag.Pos) bool, factor int64) (_ *frontend.Kernel, places []diag.Pos) {
	p := k.Program().Clone()
	kernel := p.Kernel()
	o := tinyOutline{nest.Outline(kernel.Body), map[*ir.Loop]bool{}}
	o.keepUsers(kernel.Body)
	chosen, hasPragma := map[ir.Stmt]bool{}, false
	for s := range kernel.Body.All() {
		if i := slices.IndexFunc(o.loops, func(l nest.Loop) bool { return s == ir.Stmt(l.Source) }); i >= 0 {
			if loop := o.loops[i]; !hasPragma && !o.kept[loop.Source] && loop.Counter != "" && stalls(s.Position()) {
				chosen[s], places = true, append(places, s.Position())
			}
			hasPragma = false
		} else if _, isPragma := s.(*ir.Pragma); isPragma {
			hasPragma = true
		}
	}
	kernel.Body = kernel.Body.Rewrite(func(s ir.Stmt) ir.Block {
		if chosen[s] {
			return ir.Block{&ir.Pragma{At: ir.At{Pos: s.Position()}, Text: nest.Unroll{Factor: factor}.String()}, s}
		}
		return ir.Block{s}
	})
	return k.With(p), places
}
