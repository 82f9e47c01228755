// This file gives homes to the variables of a loop that has been mapped. Each takes a register that the loop leaves free,
// beside the operation that reads or writes it, so no route changes. An accumulator needs none: it lives in the register of its own recurrence.

package mapper

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// errNoHome marks a mapping that leaves no register for a variable where it is needed.
var errNoHome = errors.New("no register is left for a value that outlives the loop")

// mapWithHomes maps a loop of a routine. Where the router cannot make room for the variables,
// it keeps more and more of each tile's registers out of the search.
func mapWithHomes(ctx context.Context, g *opgraph.Graph, m *arch.Machine, o Options) (mapping *Mapping, err error) {
	if len(o.bindings.Reads)+len(o.bindings.Writes) > 0 && !slices.ContainsFunc(m.Resources, func(r arch.Resource) bool { return r.Holds }) {
		return nil, refusef("%w: %s has none that holds", errNoHome, m.Name)
	}
	for spare := range mostSpare + 1 {
		o.spare = spare
		mapping, err = mapBestForm(ctx, g, m, o)
		if !errors.Is(err, errNoHome) || o.Algorithm != nil || o.Exact.Solution != "" || ctx.Err() != nil {
			break
		}
		o.Seed += nextSeed
	}
	switch {
	case err != nil || o.Algorithm != nil || o.Exact != Exact{}:
	case mapping.Problem.Conflicts != nil:
		return hasten(ctx, mapping, o)
	case o.isNested:
		mapping = shorten(ctx, g, mapping, o)
	}
	return mapping, err
}

const nextSeed, mostSpare = 1 << 32, 3

// shorten tries other seeds for a small loop that came easily. A loop in a nest fills and drains often, and the search looks only at II.
func shorten(ctx context.Context, g *opgraph.Graph, best *Mapping, o Options) *Mapping {
	const mostSeeds, work = 8, 160
	if len(best.Tried) > 0 || len(best.Placement) == 0 {
		return best
	}
	o.OneCounter, o.Progress = best.OneCounter, nil
	o.toBeat, o.tries = best.II+1, 1
	least := int(schedule.Shortest(best.Problem, int32(best.II)))
	for range min(mostSeeds, work/len(best.Placement)) * max(o.Effort, 1) {
		if best.Timing().Length <= least || ctx.Err() != nil {
			break
		}
		o.Seed += nextSeed
		if other, err := mapForm(ctx, g, best.Machine, o); err == nil && other.II == best.II && !other.Stopped && other.Timing().Length < best.Timing().Length {
			best = other
		}
	}
	return best
}

type binder struct {
	*Mapping
	corner int // homes lie in the tiles that the search had, unless this is 0
	// producers has, for each register on a route, the node whose result it takes directly, or mixed.
	producers map[arch.ResourceID]opgraph.NodeID
	read      map[arch.ResourceID]opgraph.VariableID
	written   map[arch.ResourceID]bool
}

const mixed opgraph.NodeID = -1

// checkHomes returns an error unless a solution leaves a home for each variable.
func checkHomes(j *job.Job, s *route.Solution, corner int) error {
	if len(j.Reads)+len(j.Writes) == 0 {
		return nil
	}
	return newMapping(j, s).bindVariables(corner)
}

func (m *Mapping) bindVariables(corner int) error {
	if len(m.Problem.Reads)+len(m.Problem.Writes) == 0 {
		return nil
	}
	b := &binder{m, corner, map[arch.ResourceID]opgraph.NodeID{}, map[arch.ResourceID]opgraph.VariableID{}, map[arch.ResourceID]bool{}}
	for i, route := range slices.Concat(m.Routes, m.Constants) {
		isDirect := i < len(m.Routes)
		for _, step := range route.Path[1:] {
			isDirect = isDirect && step.Resource == route.Path[1].Resource
			if other, isUsed := b.producers[step.Resource]; !isDirect || isUsed && other != route.From {
				b.producers[step.Resource] = mixed
			} else {
				b.producers[step.Resource] = route.From
			}
		}
	}
	for _, w := range m.Problem.Writes {
		if err := b.bindWrite(w); err != nil {
			return err
		}
	}
	for op := range schedule.OpID(len(m.Placement)) {
		for i := range m.Problem.Ops[op].Operands {
			if err := b.bindOperand(op, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *binder) isFree(id arch.ResourceID) bool {
	_, isRouted := b.producers[id]
	_, isRead := b.read[id]
	r := &b.Machine.Resources[id]
	return r.Holds && !isRouted && !isRead && !b.written[id] && (b.corner == 0 || max(r.Row, r.Col) < b.corner)
}

// takesOnly reports whether a register holds, and takes nothing but a node's result.
func (b *binder) takesOnly(id arch.ResourceID, node opgraph.NodeID) bool {
	producer, isRouted := b.producers[id]
	return b.Machine.Resources[id].Holds && isRouted && producer == node
}

func (b *binder) noHome(op schedule.OpID) error {
	return &Refusal{fmt.Errorf("%w, at %s", errNoHome, b.Machine.Units[b.Placement[op].Unit].Name)}
}

func (b *binder) bindWrite(w schedule.Write) error {
	result := b.resultOf(w.Op)
	readers := b.Machine.Resources[result.Resource].Readers
	i := slices.IndexFunc(readers, func(id arch.ResourceID) bool { return b.takesOnly(id, b.Placement[w.Op].Node) && !b.written[id] })
	if i < 0 {
		i = slices.IndexFunc(readers, b.isFree)
	}
	if i < 0 {
		return b.noHome(w.Op)
	}
	b.written[readers[i]] = true
	b.Writes = append(b.Writes, Write{w, []Step{result, {readers[i], result.Cycle + 1}}})
	return nil
}

func (b *binder) bindOperand(op schedule.OpID, index int) error {
	operand, placed := b.Problem.Ops[op].Operands[index], b.Placement[op]
	read := func(v opgraph.VariableID, kind ReadKind, home arch.ResourceID) {
		mux := fabric.PortMux(&b.Machine.Units[placed.Unit], schedule.Port(index, b.solution.Swapped[op]))
		b.read[home] = v
		b.Reads = append(b.Reads, Read{v, kind, Route{To: placed.Node, Operand: index, Path: []Step{{home, placed.Cycle}, {mux, placed.Cycle}}}})
	}
	atPort := func(v opgraph.VariableID, kind ReadKind) error {
		inputs := b.Machine.Resources[fabric.PortMux(&b.Machine.Units[placed.Unit], schedule.Port(index, b.solution.Swapped[op]))].Inputs
		i := slices.IndexFunc(inputs, func(id arch.ResourceID) bool {
			held, isRead := b.read[id]
			_, isRouted := b.producers[id]
			return isRead && held == v && !isRouted
		})
		if i < 0 {
			i = slices.IndexFunc(inputs, b.isFree)
		}
		if i < 0 {
			return b.noHome(op)
		}
		read(v, kind, inputs[i])
		return nil
	}
	if v, _ := b.Problem.VariableOf(operand.Constant.Immediate); operand.Source == schedule.FromVariable {
		if err := atPort(v, ReadsValue); err != nil {
			return err
		}
	}
	v, isVariable := b.Problem.VariableOf(operand.Init)
	if !isVariable || operand.InitCount == 0 {
		return nil
	}
	if i := slices.IndexFunc(b.Routes, func(r Route) bool { return r.To == placed.Node && r.Operand == index }); i >= 0 && operand.InitCount == 1 {
		path := b.Routes[i].Path
		last := path[len(path)-2].Resource
		if held, isRead := b.read[last]; b.takesOnly(last, b.Routes[i].From) && (!isRead || held == v) {
			read(v, Preloaded, last)
			return nil
		}
	}
	return atPort(v, ReadsInitial)
}
