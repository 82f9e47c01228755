// This file lets a block's mapping serve in another routine, which numbers its variables differently.

package mapper

import (
	"maps"
	"slices"

	"cgramap/mapper/internal/legalize"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Unnumbered is [Options.Bindings] without the numbers that the rest of the routine has given the variables.
func (o Options) Unnumbered() string {
	var variables []opgraph.Variable
	own := map[opgraph.VariableID]opgraph.VariableID{}
	renumber := func(bound map[string]opgraph.VariableID) map[string]opgraph.VariableID {
		bound = maps.Clone(bound)
		for _, name := range slices.Sorted(maps.Keys(bound)) {
			v := bound[name]
			if v < 0 {
				continue
			}
			if _, isKnown := own[v]; !isKnown {
				own[v], variables = opgraph.VariableID(len(variables)), append(variables, o.variables[v])
			}
			bound[name] = own[v]
		}
		return bound
	}
	o.bindings.Reads, o.bindings.Writes = renumber(o.bindings.Reads), renumber(o.bindings.Writes)
	o.variables = variables
	return o.Bindings()
}

// Rebound takes a loop's mapping from the options that it was made with to others that have the same [Options.Unnumbered].
func (m *Mapping) Rebound(from, to Options) *Mapping {
	inWords := func(o Options) opgraph.Bindings {
		return legalize.InWords(&opgraph.Routine{Variables: o.variables, Blocks: []opgraph.Block{{Bindings: o.bindings}}}, m.Machine).Blocks[0].Bindings
	}
	old, now, number := inWords(from), inWords(to), map[opgraph.VariableID]opgraph.VariableID{}
	for name, v := range old.Reads {
		number[v] = now.Reads[name]
	}
	for name, v := range old.Writes {
		number[v] = now.Writes[name]
	}
	rebind := func(w *schedule.Write) { w.Variable, w.From = number[w.Variable], 0 } // a loop copies no variable without an operation
	p, rebound := *m.Problem, *m
	p.Reads, p.Writes = maps.Clone(p.Reads), slices.Clone(p.Writes)
	rebound.Problem, rebound.Reads, rebound.Writes = &p, slices.Clone(m.Reads), slices.Clone(m.Writes)
	for name, v := range p.Reads {
		p.Reads[name] = number[v]
	}
	for i := range p.Writes {
		rebind(&p.Writes[i])
	}
	for i := range rebound.Reads {
		rebound.Reads[i].Variable = number[rebound.Reads[i].Variable]
	}
	for i := range rebound.Writes {
		rebind(&rebound.Writes[i].Write)
	}
	rebound.rivals = nil
	for _, rival := range m.rivals {
		rebound.rivals = append(rebound.rivals, rival.Rebound(from, to))
	}
	return &rebound
}
