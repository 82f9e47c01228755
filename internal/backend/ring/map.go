// This file has package mapper place a routine's blocks, or foresee their timing.

package ring

import (
	"context"
	"sync"

	"cgramap/frontend/ir"
	formed "cgramap/frontend/region"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
)

type mapped struct {
	target
	routine *opgraph.Routine
	blocks  []*mapper.Mapping
}

func (t target) Map(ctx context.Context, r *formed.Routine, job backend.Job) (_ backend.Mapped, failed opgraph.BlockID, err error) {
	if err := t.checkLengths(r.Arrays); err != nil {
		return nil, opgraph.Leave, &mapper.Refusal{Reason: err}
	}
	blocks := make([]*mapper.Mapping, len(r.Blocks))
	for id := range opgraph.BlockID(len(r.Blocks)) {
		if b := r.Blocks[id]; b.IsLoop {
			if blocks[id], err = job.MapLoop(b.Graph, job.ForLoop(id).ForBlock(r.Routine, id)); err != nil {
				return nil, id, err
			}
		}
	}
	return mapped{t, r.Routine, blocks}, opgraph.Leave, mapper.Connect(ctx, r.Routine, blocks, t.machine, job.Options)
}

// checkLengths refuses an array whose declaration is too long for the machine's addresses. The simulator checks the others, at each launch.
func (t target) checkLengths(arrays []*ir.Array) error {
	for _, a := range arrays {
		length := int64(1)
		for _, dim := range a.Dims {
			if extent, isKnown := dim.Len.(*ir.Const); isKnown {
				length *= int64(extent.Word)
			}
		}
		if err := t.machine.CheckLength(a.Name, length); err != nil {
			return err
		}
	}
	return nil
}

func (m mapped) Timings() (timings []mapper.Timing) {
	for _, b := range m.blocks {
		timings = append(timings, b.Timing())
	}
	return timings
}

func (m mapped) Encode() (backend.Routine, []backend.Block, error) {
	regions, parts, err := EncodeRoutine(m.routine, m.blocks)
	var blocks []backend.Block
	for _, part := range parts {
		mapping := m.blocks[part.Block]
		blocks = append(blocks, backend.Block{Part: part, IsLoop: !mapping.IsStraight, Mapping: mapping, Placement: placementOf(mapping, part)})
	}
	return backend.Routine{Regions: regions}, blocks, err
}

// placementOf gives, of a straight block that is cut into parts, the operations of one part.
func placementOf(m *mapper.Mapping, part backend.Part) *backend.Placement {
	p, nodes := &backend.Placement{}, m.Graph.Nodes
	if !m.IsStraight {
		p.Bound = m.Bound()
	}
	isInPart := func(cycle int) bool { return !m.IsStraight || cycle >= part.First && cycle < part.First+part.Cycles }
	for _, placed := range m.Placement {
		if n := &nodes[placed.Node]; isInPart(placed.Cycle) {
			p.Ops = append(p.Ops, backend.PlacedOp{Name: n.Name, Opcode: m.Machine.FunctionName(placed.Function), Unit: placed.Unit, Cycle: placed.Cycle - part.First, Line: n.Line})
		}
	}
	for _, r := range m.Routes {
		if isInPart(r.Path[len(r.Path)-1].Cycle) {
			route := backend.Route{From: nodes[r.From].Name, To: nodes[r.To].Name, Operand: r.Operand}
			for _, step := range r.Path {
				route.Path = append(route.Path, mapper.Step{Resource: step.Resource, Cycle: step.Cycle - part.First})
			}
			p.Routes = append(p.Routes, route)
		}
	}
	return p
}

// Forecaster keeps each block's timing, since the candidates of one search have many in common.
func (t target) Forecaster(o mapper.Options) backend.Forecaster {
	type key struct {
		graph    opgraph.Key
		bindings string
	}
	var known sync.Map // of mapper.Timing, by key
	return func(r *formed.Routine) (timings []mapper.Timing, _ error) {
		for id, b := range r.Blocks {
			options := o.ForBlock(r.Routine, opgraph.BlockID(id))
			k := key{b.Graph.Key(), options.Unnumbered()}
			timing, found := known.Load(k)
			if !found {
				forecast, err := mapper.Forecast(b.Graph, t.machine, options)
				if err != nil {
					return nil, err
				}
				timing, _ = known.LoadOrStore(k, forecast)
			}
			timings = append(timings, timing.(mapper.Timing))
		}
		return timings, nil
	}
}
