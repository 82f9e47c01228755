package nest

import "cgramap/frontend/ir"

// Gather gives a function's counted loops the form of an [ir.For], which [ir.ExpandLoops] takes away again.
func Gather(f *ir.Func) {
	testFirst(f)
	f.Body = gatherLoops(f.Body)
}
