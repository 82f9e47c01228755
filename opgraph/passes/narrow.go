// This file prepares a routine for a machine with narrow units. Legalisation sees one block at a time, so it must be told what the
// other blocks and the host show: how large live-ins and trip counts can be, and which variables need only one short word.

package passes

import (
	"maps"
	"slices"

	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// NarrowRoutine fills in what is Known at each block. liveIns has types that hold the host's values, and trips is 0 or the
// launch's count. If the machine has short words, it gives one to each variable that needs no more. The blocks get graphs of their own.
func NarrowRoutine(r *opgraph.Routine, liveIns map[string]opgraph.Type, trips int64, hasShortWords bool) {
	*r = *r.Clone()
	r.Variables = slices.Clone(r.Variables)
	if hasShortWords {
		for _, b := range r.Blocks {
			b.Graph.HasShortAddresses = true
		}
		retype(r, withHighBitsUnread(r))
	}
	launch := opgraph.Known{MostTrips: trips, LiveIns: map[string]opgraph.Interval{}}
	for name, t := range liveIns {
		launch.LiveIns[name] = opgraph.Interval(analysis.RangeOfType(t))
	}
	known, written := analysis.BoundRoutine(r, launch)
	for id := range r.Blocks {
		r.Blocks[id].Known = known[id]
		r.Blocks[id].Known.HasShortTrips = written[opgraph.TripCount].Fits(opgraph.U16)
	}
	small := map[opgraph.VariableID]opgraph.Type{}
	for v, values := range written {
		if t, fits := values.TypeOf(opgraph.ShortBits); hasShortWords && fits && v >= 0 && analysis.IsWider(r.Variables[v].Type, opgraph.ShortBits) {
			small[v] = t
		}
	}
	retype(r, small)
}

// withHighBitsUnread starts from all wide variables, so that those which only feed each other are narrowed together.
func withHighBitsUnread(r *opgraph.Routine) map[opgraph.VariableID]opgraph.Type {
	short := map[opgraph.VariableID]opgraph.Type{}
	for v, variable := range r.Variables {
		if analysis.IsWider(variable.Type, opgraph.ShortBits) {
			short[opgraph.VariableID(v)] = opgraph.I16
		}
	}
	for count := -1; count != len(short); {
		count = len(short)
		trial := r.Clone()
		trial.Variables = slices.Clone(r.Variables)
		retype(trial, short)
		for _, b := range trial.Blocks {
			for name := range maps.Keys(analysis.WideLiveIns(b.Graph, opgraph.ShortBits)) {
				if v, isVariable := b.Reads[name]; isVariable {
					delete(short, v)
				}
			}
		}
	}
	return short
}

// retype changes variables, and the outputs that write them.
func retype(r *opgraph.Routine, types map[opgraph.VariableID]opgraph.Type) {
	for v, t := range types {
		r.Variables[v].Type = t
	}
	for _, b := range r.Blocks {
		for id := range b.Graph.Nodes {
			n := &b.Graph.Nodes[id]
			v, isWrite := b.Writes[n.Name]
			if t, changes := types[v]; isWrite && changes && n.Type.Bits() >= t.Bits() {
				n.Type = t
			}
		}
	}
}
