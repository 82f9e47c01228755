// This file finds which of a routine's variables are live between its blocks.

package analysis

import (
	"maps"

	"cgramap/opgraph"
)

// Variables is a set of a routine's variables.
type Variables map[opgraph.VariableID]bool

// Liveness has, by BlockID, the variables that may be read before they are written: from the block's start, and from its end.
type Liveness struct{ In, Out []Variables }

// FindLiveness takes each block's Bindings at their word.
func FindLiveness(r *opgraph.Routine) Liveness {
	l := Liveness{make([]Variables, len(r.Blocks)), make([]Variables, len(r.Blocks))}
	written := make([]Variables, len(r.Blocks))
	for id, b := range r.Blocks {
		l.In[id], l.Out[id], written[id] = Variables{}, Variables{}, Variables{}
		for v := range maps.Values(b.Reads) {
			l.In[id][v] = true
		}
		for v := range maps.Values(b.Writes) {
			written[id][v] = true
		}
	}
	for grew := true; grew; {
		grew = false
		for id := len(r.Blocks) - 1; id >= 0; id-- {
			for _, next := range r.Blocks[id].Successors() {
				for v := range l.In[next] {
					if !l.Out[id][v] {
						l.Out[id][v], grew = true, true
						if !written[id][v] {
							l.In[id][v] = true
						}
					}
				}
			}
		}
	}
	return l
}
