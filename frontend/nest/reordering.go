package nest

import "cgramap/frontend/ir"

// FirstReordering returns the first of b's pragmas that may change the order of its loads and stores, or nil.
func FirstReordering(b ir.Block) *ir.Pragma {
	// Unrolling keeps the order, except that it reads a loop's limit once for several iterations.
	hasLimitInMemory := false
	for loop := range ir.Find[*ir.Loop](b) {
		hasLimitInMemory = hasLimitInMemory || ir.ReadsMemory(loop.Cond) || ir.IsInt(loop.Cond, 1)
	}
	for pragma := range ir.Find[*ir.Pragma](b) {
		if !isOurs(pragma) {
			continue
		}
		if d, err := parse(pragma); err == nil && (hasLimitInMemory || d.kind.name != "unroll" && d.kind.name != "specialize") {
			return pragma
		}
	}
	return nil
}
