// This file finishes a kernel, and says for the report where its blocks' operations lie.

package openedge

import (
	"fmt"
	"slices"

	"cgramap/arch"
	isa "cgramap/arch/openedge"
	"cgramap/internal/backend"
	"cgramap/internal/backend/openedge/internal/place"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Encode leaves out the straight blocks whose operations have all moved into a loop's instructions.
func (m *mapped) Encode() (backend.Routine, []backend.Block, error) {
	k, chip := new(*m.kernel), *m.machine.OpenEdge
	k.Setup, k.ScratchWords, k.Blocks = opgraph.Stored{Graph: m.Setup}, m.ScratchWords, nil
	for _, a := range m.source.Arrays {
		k.Arrays = append(k.Arrays, isa.Array{Name: a.Name, Type: a.Scalar, Layout: a.Layout()})
	}
	var blocks []backend.Block
	for id, s := range m.schedules {
		if b := m.kernel.Blocks[id]; len(b.Instructions) > 0 {
			part := backend.Part{Block: m.Sources[id], Cycles: b.II}
			k.Blocks, blocks = append(k.Blocks, b), append(blocks, backend.Block{Part: part, IsLoop: b.IsLoop, Placement: m.placementOf(s)})
		}
	}
	return backend.Routine{Kernel: k}, blocks, k.Validate(chip)
}

func (m *mapped) placementOf(s *place.Schedule) *backend.Placement {
	chip := *m.machine.OpenEdge
	p, names, first := &backend.Placement{}, map[*place.Op]string{}, 0
	if s.IsLoop {
		p.Bound, first = boundOf(s.Block, chip), s.Items[0].Time/s.II*s.II
	}
	taken := map[string]int{}
	for _, item := range s.Items {
		if item.Op == nil {
			continue
		}
		names[item.Op] = item.Label.Name
		if taken[item.Label.Name]++; taken[item.Label.Name] > 1 {
			names[item.Op] = fmt.Sprint(item.Label.Name, "#", taken[item.Label.Name])
		}
		p.Ops = append(p.Ops, backend.PlacedOp{Name: names[item.Op], Opcode: item.Opcode.String(), Unit: arch.UnitID(item.Cell), Cycle: item.Time - first, Line: item.Label.Line})
	}
	for _, r := range s.Routes {
		route := backend.Route{From: names[&s.Ops[r.From]], To: names[&s.Ops[r.To]], Operand: r.Operand}
		for _, step := range r.Path {
			route.Path = append(route.Path, mapper.Step{Resource: m.resourceOf(step.At), Cycle: step.Time + 1 - first})
		}
		p.Routes = append(p.Routes, route)
	}
	return p
}

func (t target) resourceOf(at place.Location) arch.ResourceID {
	name := t.machine.OpenEdge.CellName(at.Cell()) + ".out"
	if at.Register() >= 0 {
		name = fmt.Sprint(t.machine.OpenEdge.CellName(at.Cell()), ".reg", at.Register())
	}
	return arch.ResourceID(slices.IndexFunc(t.machine.Resources, func(r arch.Resource) bool { return r.Name == name }))
}

func boundOf(b *place.Block, chip isa.Chip) mapper.BoundReport {
	switch bound := place.BoundOf(b, chip); {
	case bound.IsRecurrence:
		return mapper.BoundReport{II: bound.II, Cause: schedule.Recurrence.String(), Detail: "a cycle of dependences takes " + diag.Count(bound.II, "instruction")}
	case (bound.II-1)*chip.Cells() >= len(b.Ops):
		return mapper.BoundReport{II: bound.II, Cause: schedule.Units.String(), Detail: "a comparison cannot share an instruction with the loop's branch"}
	default:
		return mapper.BoundReport{II: bound.II, Cause: schedule.Units.String(), Detail: diag.Count(len(b.Ops), "operation") + " on " + diag.Count(chip.Cells(), "cell")}
	}
}
