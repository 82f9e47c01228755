// This file turns a checked mapping into configuration bits.

package ring

import (
	"slices"

	"cgramap/arch"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/schedule"
)

type encoder struct {
	*mapper.Mapping
	config  *arch.Config
	program arch.Program
	opOf    map[opgraph.NodeID]int
}

// Encode returns a mapping as configuration bits, with the fields that the host writes and reads.
func Encode(m *mapper.Mapping) (*arch.Program, error) {
	e := &encoder{Mapping: m, config: m.Machine.NewConfig(m.II), opOf: map[opgraph.NodeID]int{}}
	for id, placed := range m.Placement {
		e.opOf[placed.Node] = id
		e.setOperation(placed, &m.Problem.Ops[id])
	}
	for _, c := range m.Copies {
		e.setCopy(c)
	}
	for _, route := range slices.Concat(m.Routes, m.Constants) {
		e.setRoute(route)
	}
	var err error
	e.program.Bits, err = m.Machine.Encode(e.config)
	return &e.program, err
}

func (e *encoder) context(cycle int) *arch.Context { return &e.config.Contexts[cycle%e.II] }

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
	n, slot := &e.Graph.Nodes[placed.Node], arch.Slot{Unit: placed.Unit, Context: placed.Cycle % e.II}
	e.context(placed.Cycle).Operations[placed.Unit] = arch.Operation{
		Function: placed.Function, Form: n.Form, Stage: uint16(placed.Cycle / e.II), Generated: op.Generator != nil,
	}
	e.config.Length = max(e.config.Length, placed.Cycle+int(e.Machine.Units[placed.Unit].Timing(placed.Function).Delay)+1)
	switch n.Op {
	case opgraph.Input:
		e.set(arch.Field{Kind: arch.FieldValue, Slot: slot}, n.Value, n.Type)
	case opgraph.Output:
		e.program.Outputs = append(e.program.Outputs, arch.OutputPort{Name: n.Name, Type: n.Type, Slot: slot})
	case opgraph.Load, opgraph.Store:
		e.program.Arrays = append(e.program.Arrays, arch.ArrayPatch{Name: n.Array, Slot: slot, Scratch: op.Steered})
	}
	if op.Generator != nil {
		e.set(arch.Field{Kind: arch.FieldStart, Slot: slot}, op.Generator.Start, opgraph.I32)
		e.set(arch.Field{Kind: arch.FieldStride, Slot: slot}, op.Generator.Stride, opgraph.I32)
	}
}

func (e *encoder) setRoute(route mapper.Route) {
	for i, step := range route.Path[1:] {
		if from := route.Path[i]; e.Machine.Resources[step.Resource].Kind != arch.Result {
			e.choose(from.Cycle, step.Resource, from.Resource)
		}
	}
	reader, source := e.Placement[e.opOf[route.To]], route.Path[0]
	operand := e.Problem.Ops[e.opOf[route.To]].Operands[route.Operand]
	if operand.Source == schedule.FromConstant {
		field := arch.Field{Kind: arch.FieldConstant, Slot: arch.Slot{Context: source.Cycle % e.II}, Resource: source.Resource}
		e.set(field, operand.Constant.Immediate, operand.Constant.Type)
	}
	if operand.InitCount > 0 {
		port := slices.Index(e.Machine.Units[reader.Unit].Operands, route.Path[len(route.Path)-1].Resource)
		e.context(reader.Cycle).Operations[reader.Unit].Init[port].Count = uint16(operand.InitCount)
		e.set(arch.Field{Kind: arch.FieldInit, Slot: arch.Slot{Unit: reader.Unit, Context: reader.Cycle % e.II}, Operand: port}, operand.Init, opgraph.U64)
	}
}

func (e *encoder) setCopy(c mapper.Copy) {
	e.context(c.Cycle).Operations[c.Unit] = arch.Operation{Function: c.Function, Form: opgraph.Form{Type: e.Machine.WordType()}, Stage: uint16(c.Cycle / e.II)}
	if c.Zero != arch.NoResource {
		e.choose(c.Cycle, e.Machine.Units[c.Unit].Operands[1-c.Port], c.Zero)
	}
}

// choose has a mux or a register read an input in a cycle. A register that holds its own value selects nothing.
func (e *encoder) choose(cycle int, reader, input arch.ResourceID) {
	e.context(cycle).Selects[reader] = arch.Select(1 + slices.Index(e.Machine.Resources[reader].Inputs, input))
}
