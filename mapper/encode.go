package mapper

import (
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// unitCopy is the operation with which a unit passes on the word at one of its muxes.
type unitCopy struct {
	fabric.Copy
	delay int
}

func (m *Mapping) copyThrough(id arch.UnitID, mux arch.ResourceID) (unitCopy, bool) {
	unit := &m.Machine.Units[id]
	for _, c := range fabric.Copies(m.Machine, unit) {
		if unit.Operands[c.Port] == mux {
			return unitCopy{c, int(unit.Timing(c.Function).Delay)}, true
		}
	}
	return unitCopy{}, false
}

type encoder struct {
	*Mapping
	config  *arch.Config
	program arch.Program
	opOf    map[opgraph.NodeID]int
}

// Program returns the mapping as configuration bits, with the fields that the host writes and reads.
func (m *Mapping) Program() (*arch.Program, error) {
	e := &encoder{Mapping: m, config: m.Machine.NewConfig(m.II), opOf: map[opgraph.NodeID]int{}}
	for id, placed := range m.Placement {
		e.opOf[placed.Node] = id
		e.setOperation(placed, &m.problem.Ops[id])
	}
	for _, route := range slices.Concat(m.Routes, m.constants) {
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

func (e *encoder) setOperation(placed Placed, op *schedule.Op) {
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

func (e *encoder) setRoute(route Route) {
	for i, step := range route.Path[1:] {
		e.setStep(route.Path[i], step)
	}
	reader, source := e.Placement[e.opOf[route.To]], route.Path[0]
	operand := e.problem.Ops[e.opOf[route.To]].Operands[route.Operand]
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

// setStep configures the cycle in which a step's input is read. A register that holds selects nothing.
func (e *encoder) setStep(from, to Step) {
	context := e.context(from.Cycle)
	choose := func(mux, input arch.ResourceID) {
		context.Selects[mux] = arch.Select(1 + slices.Index(e.Machine.Resources[mux].Inputs, input))
	}
	if e.Machine.Resources[to.Resource].Kind != arch.Result {
		choose(to.Resource, from.Resource)
		return
	}
	unit := slices.IndexFunc(e.Machine.Units, func(u arch.Unit) bool { return u.Result == to.Resource })
	copied, _ := e.copyThrough(arch.UnitID(unit), from.Resource)
	context.Operations[unit] = arch.Operation{Function: copied.Function, Form: opgraph.Form{Type: e.Machine.WordType()}, Stage: uint16(from.Cycle / e.II)}
	if copied.Zero != arch.NoResource {
		choose(e.Machine.Units[unit].Operands[copied.ZeroPort], copied.Zero)
	}
}
