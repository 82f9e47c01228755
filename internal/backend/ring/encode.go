// This file turns checked mappings into configuration bits.

package ring

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Encode returns one loop as configuration bits, with the fields that the host writes and reads.
func Encode(m *mapper.Mapping) (*arch.Program, error) {
	regions, _, err := EncodeRoutine(opgraph.OneLoop(m.Graph), []*mapper.Mapping{m})
	if err != nil {
		return nil, err
	}
	return &regions[0], nil
}

// address is where a part of a block starts.
type address struct{ region, context int }

// EncodeRoutine returns a routine as regions of configuration bits, given the mapping of each of its blocks.
// all says what each block of those regions is, in order. A routine that it cannot cut into regions is a [mapper.Refusal].
func EncodeRoutine(r *opgraph.Routine, blocks []*mapper.Mapping) (programs []arch.Program, all []backend.Part, _ error) {
	m := blocks[0].Machine
	regions, err := cut(m, r, blocks)
	if err != nil {
		return nil, nil, err
	}
	starts := map[backend.Part]address{} // by the block and the first cycle alone
	for region, parts := range regions {
		context := 0
		for _, part := range parts {
			starts[backend.Part{Block: part.Block, First: part.First}] = address{region, context}
			context += part.Cycles
		}
	}
	programs = make([]arch.Program, len(regions))
	for region, parts := range regions {
		config, program, entries := &arch.Config{}, &programs[region], entryNumbers{}
		for _, part := range parts {
			e := &encoder{Mapping: blocks[part.Block], part: part, config: config, program: program, entries: entries}
			last := e.encode()
			next, taken := backend.Part{Block: r.Blocks[part.Block].Next}, backend.Part{Block: r.Blocks[part.Block].Taken}
			if end := part.First + part.Cycles; end < e.II {
				next = backend.Part{Block: part.Block, First: end}
				taken = next
			}
			branch := func(to backend.Part, flag bool) arch.Target {
				at, goesOn := starts[to]
				if goesOn && at.region == region {
					return arch.Target(1 + at.context)
				} else if goesOn {
					program.Handovers = append(program.Handovers, arch.Handover{Stop: arch.Stop{Context: last, Flag: flag}, Region: at.region, Entry: at.context})
				}
				return arch.Halt
			}
			config.Contexts[last].Next, config.Contexts[last].Taken = branch(next, false), branch(taken, true)
		}
		if m.Scratchpad != nil && len(entries) > m.Scratchpad.Arrays {
			return nil, nil, &mapper.Refusal{Reason: fmt.Errorf("it needs %d entries of the array table, and scratchpad.arrays is %d", len(entries), m.Scratchpad.Arrays)}
		}
		if program.Bits, err = m.Encode(config); err != nil {
			return nil, nil, err
		}
	}
	return programs, slices.Concat(regions...), nil
}

// encoder adds one part of a block to a region.
type encoder struct {
	*mapper.Mapping
	part    backend.Part
	config  *arch.Config
	program *arch.Program
	entries entryNumbers
	first   int // the part's first context
	opOf    map[opgraph.NodeID]int
}

// encode returns the context after which the part ends.
func (e *encoder) encode() int {
	length := e.part.Cycles
	if !e.IsStraight {
		length = e.Timing().Length
	}
	block := e.Machine.AddBlock(e.config, e.part.Cycles, !e.IsStraight, length)
	e.first, e.opOf = block.First, map[opgraph.NodeID]int{}
	for id, placed := range e.Placement {
		e.opOf[placed.Node] = id
		if e.has(placed.Cycle) {
			e.setOperation(placed, &e.Problem.Ops[id])
		}
	}
	for _, c := range e.Copies {
		if e.has(c.Cycle) {
			e.setCopy(c)
		}
	}
	for _, route := range slices.Concat(e.Routes, e.Constants) {
		e.setRoute(route)
	}
	for _, read := range e.Reads {
		e.setRead(read)
	}
	for _, write := range e.Writes {
		e.setWrite(write)
	}
	return block.Last()
}

// has reports whether a cycle of the block lies in the part.
func (e *encoder) has(cycle int) bool {
	return cycle%e.II >= e.part.First && cycle%e.II < e.part.First+e.part.Cycles
}

// number returns a cycle's context in the region.
func (e *encoder) number(cycle int) int { return e.first + cycle%e.II - e.part.First }

func (e *encoder) context(cycle int) *arch.Context { return &e.config.Contexts[e.number(cycle)] }

// set writes a literal now, and leaves a live-in to the host.
func (e *encoder) set(field arch.Field, value opgraph.Immediate, t opgraph.Type) {
	patch := arch.LiveInPatch{Name: value.LiveIn, Type: t, Field: field}
	if value.LiveIn == "" {
		e.config.Set(field, value.Word)
	} else if !slices.Contains(e.program.LiveIns, patch) {
		e.program.LiveIns = append(e.program.LiveIns, patch)
	}
}

func (e *encoder) setOperation(placed mapper.Placed, op *schedule.Op) {
	n, slot := &e.Graph.Nodes[placed.Node], arch.Slot{Unit: placed.Unit, Context: e.number(placed.Cycle)}
	e.context(placed.Cycle).Operations[placed.Unit] = arch.Operation{
		Function: placed.Function, Form: op.Form(e.Machine, e.Graph), Stage: uint16(placed.Cycle / e.II), Generated: op.Generator != nil,
	}
	e.context(placed.Cycle).Operations[placed.Unit].Sharing = e.roomOf(op).Sharing
	switch n.Op {
	case opgraph.Input:
		e.set(arch.Field{Kind: arch.FieldValue, Slot: slot}, n.Value, n.Type)
	case opgraph.Output:
		if !slices.ContainsFunc(e.Writes, func(w mapper.Write) bool { return w.Op == schedule.OpID(e.opOf[placed.Node]) }) {
			e.program.Outputs = append(e.program.Outputs, arch.OutputPort{Name: n.Name, Type: n.Type, Slot: slot})
		}
	case opgraph.Load, opgraph.Store, opgraph.PackedLoad, opgraph.PackedStore:
		patch := arch.ArrayPatch{Name: n.Array, Slot: slot, Scratch: op.Steered, Packed: n.Op.IsPackedAccess()}
		if e.Machine.Scratchpad != nil {
			patch.Entry = e.entries.of(patch)
			e.context(placed.Cycle).Operations[placed.Unit].Array = patch.Entry
		}
		e.program.Arrays = append(e.program.Arrays, patch)
	}
	if op.Generator != nil {
		e.set(arch.Field{Kind: arch.FieldStart, Slot: slot}, op.Generator.Start, opgraph.I32)
		e.set(arch.Field{Kind: arch.FieldStride, Slot: slot}, op.Generator.Stride, opgraph.I32)
	}
}

// roomOf returns nothing under the full encoding. Legalisation has seen to it that there is room, and encoding fails without.
func (e *encoder) roomOf(op *schedule.Op) (room schedule.Room) {
	if e.Machine.IsCompact() {
		room, _ = op.FindRoom(e.Machine, e.Graph, e.Problem.Reads)
	}
	return room
}

func (e *encoder) setPath(path []mapper.Step) {
	for i, step := range path[1:] {
		if from := path[i]; e.Machine.Resources[step.Resource].Kind != arch.Result && e.has(from.Cycle) {
			e.choose(from.Cycle, step.Resource, from.Resource)
		}
	}
}

func (e *encoder) operandOf(route mapper.Route) *schedule.Operand {
	return &e.Problem.Ops[e.opOf[route.To]].Operands[route.Operand]
}

// initialOf returns the setting for the first iterations of the operand at which a route ends, and the field of its word.
func (e *encoder) initialOf(route mapper.Route) (*arch.Initial, arch.Field) {
	reader := e.Placement[e.opOf[route.To]]
	port := slices.Index(e.Machine.Units[reader.Unit].Operands, route.Path[len(route.Path)-1].Resource)
	slot := arch.Slot{Unit: reader.Unit, Context: e.number(reader.Cycle)}
	return &e.context(reader.Cycle).Operations[reader.Unit].Init[port], arch.Field{Kind: arch.FieldInit, Slot: slot, Operand: port}
}

func (e *encoder) setRoute(route mapper.Route) {
	e.setPath(route.Path)
	source, operand := route.Path[0], e.operandOf(route)
	if operand.Source == schedule.FromConstant && e.has(source.Cycle) {
		field := arch.Field{Kind: arch.FieldConstant, Slot: arch.Slot{Context: e.number(source.Cycle)}, Resource: source.Resource}
		e.set(field, operand.Constant.Immediate, operand.Constant.Type)
	}
	if _, isVariable := e.Problem.VariableOf(operand.Init); operand.InitCount > 0 && !isVariable {
		initial, field := e.initialOf(route)
		origin := e.roomOf(&e.Problem.Ops[e.opOf[route.To]]).Origins[route.Operand]
		initial.Count, initial.IsOwn = uint16(operand.InitCount), origin == arch.FromOwn
		if origin == arch.FromConstant {
			unit := &e.Machine.Units[field.Unit]
			field = arch.Field{Kind: arch.FieldConstant, Slot: arch.Slot{Context: field.Context}, Resource: e.Machine.ConstantOf(unit)}
			initial.Select = e.selectOf(route.Path[len(route.Path)-1].Resource, field.Resource)
		}
		e.set(field, operand.Init, opgraph.U64)
	}
}

// setRead has nothing to set for a preloaded value, since the operand reads its register anyway.
func (e *encoder) setRead(read mapper.Read) {
	switch read.Kind {
	case mapper.ReadsValue:
		e.setRoute(read.Route)
	case mapper.ReadsInitial:
		initial, _ := e.initialOf(read.Route)
		initial.Count, initial.Select = uint16(e.operandOf(read.Route).InitCount), e.selectOf(read.Path[1].Resource, read.Path[0].Resource)
	}
}

func (e *encoder) setWrite(write mapper.Write) {
	switch cycle := write.Path[0].Cycle; {
	case write.Variable >= 0:
		e.setPath(write.Path)
	case !e.has(cycle):
	case write.Variable == opgraph.Condition:
		e.context(cycle).Condition = arch.Tap(1 + e.Placement[write.Op].Unit)
	case write.Variable == opgraph.HighTripCount:
		e.context(cycle).HighCount = arch.Tap(1 + e.Placement[write.Op].Unit)
	default:
		e.context(cycle).Count = arch.Tap(1 + e.Placement[write.Op].Unit)
	}
}

func (e *encoder) setCopy(c mapper.Copy) {
	e.context(c.Cycle).Operations[c.Unit] = arch.Operation{Function: c.Function, Form: opgraph.Form{Type: e.Machine.CopyType()}, Stage: uint16(c.Cycle / e.II)}
	if c.Zero != arch.NoResource {
		e.choose(c.Cycle, e.Machine.Units[c.Unit].Operands[1-c.Port], c.Zero)
	}
}

// choose has a mux or a register read an input in a cycle. A register that holds its own value selects nothing.
func (e *encoder) choose(cycle int, reader, input arch.ResourceID) {
	e.context(cycle).Selects[reader] = e.selectOf(reader, input)
}

func (e *encoder) selectOf(reader, input arch.ResourceID) arch.Select {
	return arch.Select(1 + slices.Index(e.Machine.Resources[reader].Inputs, input))
}
