// This file keeps a tile's transfers beside its launch, once lowering has given the host accesses of its own.

package tiling

import (
	"slices"

	"cgramap/frontend/ir"
)

// DelayMoves moves the blocks that are queued ahead of a tile past the host's loads for that tile's launch.
// The host must wait for all pending blocks before it touches the scratchpad, so they would otherwise not overlap the launch.
func DelayMoves(kernel *ir.Func) {
	for loop := range ir.Find[*ir.Loop](kernel.Body) {
		await, launch := slices.IndexFunc(loop.Body, holds[*ir.Await]), slices.IndexFunc(loop.Body, holds[*ir.Launch])
		if !loop.RunsTiles || await < 0 || launch < await {
			continue
		}
		end := launch
		for end > await+1 && !holds[*ir.Move](loop.Body[end-1]) {
			end--
		}
		if rest := loop.Body[end:]; touchesBeforeLaunch(rest) {
			loop.Body = slices.Concat(loop.Body[:await], beforeLaunch(rest, loop.Body[await:end]))
		}
	}
}

func holds[S ir.Stmt](s ir.Stmt) bool { return ir.Has[S](ir.Block{s}) }

func touchesBeforeLaunch(b ir.Block) bool {
	for s := range b.All() {
		if _, isLaunch := s.(*ir.Launch); isLaunch {
			break
		}
		if _, isStore := s.(*ir.Store); isStore || slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.ReadsMemory(*e) }) {
			return true
		}
	}
	return false
}

// beforeLaunch returns b with some statements on every path through it, as near to its first launch as they can be and still run once.
func beforeLaunch(b, inserted ir.Block) ir.Block {
	i := max(slices.IndexFunc(b, holds[*ir.Launch]), 0)
	if i < len(b) && holds[*ir.Launch](b[i]) {
		switch s := b[i].(type) {
		case *ir.If:
			s.Then, s.Else = beforeLaunch(s.Then, inserted), beforeLaunch(s.Else, inserted.Duplicate())
			return b
		case *ir.Unchecked:
			s.Body = beforeLaunch(s.Body, inserted)
			return b
		}
	}
	return slices.Concat(b[:i], inserted, b[i:])
}
