package ir

import "cgramap/opgraph"

// Layout returns where C puts the array's elements.
func (a *Array) Layout() opgraph.Layout { return opgraph.DenseLayout(a.Name, a.Scalar) }
