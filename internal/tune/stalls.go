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
// It leaves alone the loops that have a pragma, and those around one that has none, which may share its line.
// The next IR pass must be the one that applies pragmas.
func UnrollStalling(k *frontend.Kernel, stalls func(diag.Pos) bool, factor int64) (_ *frontend.Kernel, places []diag.Pos) {
	p := k.Program().Clone()
	kernel := p.Kernel()
	o := tinyOutline{nest.Outline(kernel.Body), map[*ir.Loop]bool{}}
	o.keepUsers(kernel.Body)
	var plain []nest.Loop
	isOuter, hasPragma := map[*ir.Loop]bool{}, false
	for s := range kernel.Body.All() {
		if i := slices.IndexFunc(o.loops, func(l nest.Loop) bool { return s == ir.Stmt(l.Source) }); i >= 0 {
			if !hasPragma {
				plain = append(plain, o.loops[i])
				for outer := o.loops[i].Parent; outer != nest.Unknown; outer = o.loops[outer].Parent {
					isOuter[o.loops[outer].Source] = true
				}
			}
			hasPragma = false
		} else if _, isPragma := s.(*ir.Pragma); isPragma {
			hasPragma = true
		}
	}
	chosen := map[ir.Stmt]bool{}
	for _, loop := range plain {
		if s := loop.Source; !isOuter[s] && !o.kept[s] && loop.Counter != "" && stalls(s.Pos) {
			chosen[s], places = true, append(places, s.Pos)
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
