package driver

import "cgramap/frontend/baseline"

// Instructions returns an estimate of those that a processor alone would execute for the run.
func (r *Run) Instructions() baseline.Instructions {
	if g, isGraph := r.reference.(*graphRun); isGraph {
		return baseline.OfGraph(g.Graph, g.Trips)
	}
	return r.reference.(*cRun).instructions
}
