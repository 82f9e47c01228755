package nest

import "cgramap/frontend/internal/ir"

// FirstReordering returns the first of b's pragmas that may change the order of its loads and stores, or nil.
func FirstReordering(b ir.Block) *ir.Pragma {
	for pragma := range ir.Find[*ir.Pragma](b) {
		if !isOurs(pragma) {
			continue
		}
		if d, err := parse(pragma); err == nil && d.kind.name != "unroll" && d.kind.name != "specialize" {
			return pragma
		}
	}
	return nil
}
