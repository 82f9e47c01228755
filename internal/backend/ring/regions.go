// This file cuts a routine into regions that fit the context memory. Blocks stay in the order of the source, which keeps a nest together,
// and dynamic programming finds the cuts that the fewest branches cross. Cold blocks get regions of their own, which are seldom loaded.

package ring

import (
	"fmt"
	"math"
	"slices"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
)

// cut returns the parts of each region.
func cut(m *arch.Machine, r *opgraph.Routine, blocks []*mapper.Mapping) ([][]backend.Part, error) {
	var parts []backend.Part
	for id, b := range r.Blocks {
		own, err := partsOf(opgraph.BlockID(id), blocks[id], m.MaxII())
		if err != nil {
			return nil, &mapper.Refusal{Reason: fmt.Errorf("%s: %w", b.Graph.Name, err)}
		}
		parts = append(parts, own...)
	}
	return regionsOf(r, parts, m.MaxII()), nil
}

// regionsOf packs the cold parts apart from the others.
func regionsOf(r *opgraph.Routine, parts []backend.Part, most int) (regions [][]backend.Part) {
	for _, cold := range []bool{false, true} {
		own := slices.DeleteFunc(slices.Clone(parts), func(p backend.Part) bool { return r.Blocks[p.Block].IsCold != cold })
		regions = append(regions, pack(r, own, most)...)
	}
	return regions
}

// partsOf cuts a long straight block between cycles in which no operation is under way. Links and registers keep their words while the array halts.
func partsOf(id opgraph.BlockID, m *mapper.Mapping, most int) (parts []backend.Part, _ error) {
	if m.II <= most {
		return []backend.Part{{Block: id, Cycles: m.II}}, nil
	}
	isUnderWay := make([]bool, m.II+1)
	mark := func(unit arch.UnitID, f arch.Function, cycle int) {
		timing := m.Machine.Units[unit].Timing(f)
		for later := 1; later < int(max(timing.Delay+1, timing.Busy)); later++ {
			isUnderWay[cycle+later] = true
		}
	}
	for _, p := range m.Placement {
		mark(p.Unit, p.Function, p.Cycle)
	}
	for _, c := range m.Copies {
		mark(c.Unit, c.Function, c.Cycle)
	}
	for first := 0; first < m.II; {
		end := min(first+most, m.II)
		for isUnderWay[end] {
			end--
		}
		if end == first {
			return nil, fmt.Errorf("its operations overlap for more than the %d contexts of %s", most, m.Machine.Name)
		}
		parts, first = append(parts, backend.Part{Block: id, First: first, Cycles: end - first}), end
	}
	return parts, nil
}

func pack(r *opgraph.Routine, parts []backend.Part, most int) (regions [][]backend.Part) {
	type entry struct {
		from   int // a part
		weight float64
	}
	first, last := map[opgraph.BlockID]int{}, map[opgraph.BlockID]int{}
	entries := make([][]entry, len(parts))
	for i, part := range parts {
		last[part.Block] = i
		if part.First == 0 {
			first[part.Block] = i
		} else {
			entries[i] = []entry{{i - 1, r.Blocks[part.Block].Weight}}
		}
	}
	for id, b := range r.Blocks {
		from, isHere := last[opgraph.BlockID(id)]
		for to, share := range map[opgraph.BlockID]float64{b.Taken: b.TakenShare, b.Next: 1 - b.TakenShare} {
			if at, isThere := first[to]; isHere && isThere {
				entries[at] = append(entries[at], entry{from, b.Weight * share})
			}
		}
	}
	// best[end] is the least weight of the branches into regions, with the first part of the last region, for the parts before end.
	best := slices.Repeat([]entry{{weight: math.Inf(1)}}, len(parts)+1)
	best[0].weight = 0
	for end := 1; end <= len(parts); end++ {
		for start, size := end-1, parts[end-1].Cycles; size <= most; start, size = start-1, size+parts[start-1].Cycles {
			weight := best[start].weight + 1e-6 // so that no cut is free
			for _, e := range slices.Concat(entries[start:end]...) {
				if e.from < start || e.from >= end {
					weight += e.weight
				}
			}
			if weight <= best[end].weight {
				best[end] = entry{start, weight}
			}
			if start == 0 {
				break
			}
		}
	}
	for end := len(parts); end > 0; end = best[end].from {
		regions = append(regions, parts[best[end].from:end])
	}
	slices.Reverse(regions)
	return regions
}
