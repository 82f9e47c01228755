// This file decides whether a mapping is legal. It calls nothing that the search calls: it reads the problem
// and the machine's netlist as data, and tracks which value each resource holds in each context.
//
// Each route must leave its producer's result and reach its reader in the right cycle, so the latencies around
// any cycle of the graph balance, and need no check of their own.

package mapper

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// holding is what a resource holds in a context. Iterations do not share: the cycle is part of the value.
type holding struct {
	producer opgraph.NodeID // or constantValue
	constant int32          // by constantIDs
	cycle    int
	via      arch.ResourceID // the input that it selects
}

const constantValue opgraph.NodeID = -1

type inContext[T comparable] struct {
	id      T
	context int
}

type checker struct {
	*Mapping
	opOf        map[opgraph.NodeID]schedule.OpID
	copyAt      map[Step]Copy // by the mux and the cycle in which the word enters
	idleCopies  map[Copy]bool // those that no route has passed yet
	held        map[inContext[arch.ResourceID]]holding
	running     map[inContext[arch.UnitID]]holding
	written     map[inContext[arch.ResourceID]]arch.ResourceID // by write port
	constantIDs map[schedule.Constant]int32
	routed      [][arch.MaxOperands + 1]bool // by OpID and operand
}

// check returns the first way in which m is illegal, or nil.
func (m *Mapping) check() error {
	if m.IsStraight { // which is a loop whose iterations do not overlap, with one more cycle for the registers at its end
		m = new(*m)
		m.II++
	}
	c := newChecker(m)
	for _, step := range []func() error{c.checkSchedule, c.checkCopies, c.checkRoutes, c.checkVariables, c.checkNothingLacks} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func newChecker(m *Mapping) *checker {
	steps := 0
	for _, routes := range [][]Route{m.Routes, m.Constants} {
		for _, route := range routes {
			steps += len(route.Path)
		}
	}
	c := &checker{
		Mapping: m, opOf: make(map[opgraph.NodeID]schedule.OpID, len(m.Placement)), copyAt: map[Step]Copy{}, idleCopies: map[Copy]bool{},
		held: make(map[inContext[arch.ResourceID]]holding, steps), running: make(map[inContext[arch.UnitID]]holding, len(m.Placement)),
		constantIDs: map[schedule.Constant]int32{{}: 0},
		written:     map[inContext[arch.ResourceID]]arch.ResourceID{},
		routed:      make([][arch.MaxOperands + 1]bool, len(m.Placement)),
	}
	return c
}

// checkSchedule checks all that does not depend on routes.
func (c *checker) checkSchedule() error {
	if c.II < 1 || c.II > c.Machine.MaxII() && !c.IsStraight {
		return fmt.Errorf("II is %d, and the machine has 1 to %d contexts", c.II, c.Machine.MaxII())
	}
	if err := c.checkPlacement(); err != nil {
		return err
	}
	return c.checkOrders()
}

func (m *Mapping) nodeName(id opgraph.NodeID) string {
	switch id {
	case constantValue:
		return "a constant"
	case variableValue:
		return "a variable"
	}
	return fmt.Sprintf("%q", m.Graph.Nodes[id].Name)
}

func (c *checker) checkPlacement() error {
	for op, placed := range c.Placement {
		c.opOf[placed.Node] = schedule.OpID(op)
		unit, n := &c.Machine.Units[placed.Unit], &c.Graph.Nodes[placed.Node]
		if !c.Machine.Runs(unit, placed.Function, c.Problem.Ops[op].Form(c.Machine, c.Graph)) || c.Problem.Ops[op].Generator != nil && !unit.Generator {
			return fmt.Errorf("%s is on %s, which cannot run %s on %s", c.nodeName(placed.Node), unit.Name, c.Machine.FunctionName(placed.Function), n.Type)
		}
		if stages := c.Machine.Limits().Stages; placed.Cycle < 0 || placed.Cycle/c.II >= stages {
			return fmt.Errorf("%s starts in cycle %d, outside the %d stages that a configuration has", c.nodeName(placed.Node), placed.Cycle, stages)
		}
		timing := unit.Timing(placed.Function)
		if c.IsStraight && placed.Cycle+int(max(timing.Delay+1, timing.Busy)) >= c.II {
			return fmt.Errorf("%s outlasts its block", c.nodeName(placed.Node))
		}
		for cycle := placed.Cycle; cycle < placed.Cycle+int(timing.Busy); cycle++ {
			if err := c.run(placed.Unit, holding{producer: placed.Node, cycle: cycle, via: arch.NoResource}); err != nil {
				return err
			}
		}
		if err := c.hold(unit.Result, holding{producer: placed.Node, cycle: placed.Cycle + int(timing.Delay), via: arch.NoResource}); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) run(unit arch.UnitID, h holding) error {
	key := inContext[arch.UnitID]{unit, h.cycle % c.II}
	if other, taken := c.running[key]; taken && other != h {
		return c.clash(c.Machine.Units[unit].Name, other, h)
	}
	c.running[key] = h
	return nil
}

func (c *checker) hold(resource arch.ResourceID, h holding) error {
	key := inContext[arch.ResourceID]{resource, h.cycle % c.II}
	if other, taken := c.held[key]; taken && other != h {
		return c.clash(c.Machine.Resources[resource].Name, other, h)
	}
	c.held[key] = h
	return nil
}

func (c *checker) clash(name string, a, b holding) error {
	if a.producer == b.producer && a.constant == b.constant && a.cycle == b.cycle {
		return fmt.Errorf("%s takes %s from two inputs in cycle %d", name, c.nodeName(a.producer), a.cycle)
	}
	return fmt.Errorf("%s is needed twice in context %d: for %s in cycle %d, and for %s in cycle %d",
		name, a.cycle%c.II, c.nodeName(a.producer), a.cycle, c.nodeName(b.producer), b.cycle)
}

func (c *checker) checkOrders() error {
	for _, o := range c.Graph.Orders {
		from, placedFrom := c.opOf[o.From]
		to, placedTo := c.opOf[o.To]
		if placedFrom && placedTo && c.Placement[to].Cycle+o.Distance*c.II <= c.Placement[from].Cycle {
			return fmt.Errorf("%s in cycle %d must follow %s of %d iterations before, which is in cycle %d",
				c.nodeName(o.To), c.Placement[to].Cycle, c.nodeName(o.From), o.Distance, c.Placement[from].Cycle)
		}
	}
	return nil
}

func (c *checker) checkRoutes() error {
	for i, route := range slices.Concat(c.Routes, c.Constants) {
		if i >= len(c.Routes) {
			route.From = constantValue
		}
		if err := c.checkRoute(route); err != nil {
			return fmt.Errorf("the route from %s to operand %d of %s: %w", c.nodeName(route.From), route.Operand, c.nodeName(route.To), err)
		}
	}
	return nil
}

func (c *checker) checkNothingLacks() error {
	if len(c.idleCopies) > 0 {
		return fmt.Errorf("no route passes %d of the copies", len(c.idleCopies))
	}
	for id, op := range c.Problem.Ops {
		for i, operand := range op.Operands {
			if operand.Source != schedule.Unused && !c.routed[id][i] {
				return fmt.Errorf("operand %d of %s has no route", i, c.nodeName(op.Node))
			}
		}
	}
	return nil
}

func (c *checker) checkRoute(route Route) error {
	operand, path := c.Problem.Ops[c.opOf[route.To]].Operands[route.Operand], route.Path
	if len(path) < 2 || path[0].Cycle < 0 {
		return fmt.Errorf("it is empty, or starts before cycle 0")
	}
	if _, known := c.constantIDs[operand.Constant]; !known {
		c.constantIDs[operand.Constant] = int32(len(c.constantIDs))
	}
	if operand.Source == schedule.FromOp {
		from := c.Problem.Edges[operand.Edge].From
		if producer, start := c.Placement[from], c.resultOf(from); producer.Node != route.From || path[0] != start {
			return fmt.Errorf("it must start at the result of %s, on %s in cycle %d", c.nodeName(producer.Node), c.Machine.Units[producer.Unit].Name, start.Cycle)
		}
	} else if route.From != constantValue || operand.Source != schedule.FromConstant || c.Machine.Resources[path[0].Resource].Kind != arch.Constant {
		return fmt.Errorf("it must start at a constant")
	}
	return c.checkPath(route, holding{producer: route.From, constant: c.constantIDs[operand.Constant], cycle: path[0].Cycle, via: arch.NoResource})
}

// checkPath follows a value from the start of a route to its operand.
func (c *checker) checkPath(route Route, value holding) error {
	id := c.opOf[route.To]
	use := c.Placement[id].Cycle
	if operand := c.Problem.Ops[id].Operands[route.Operand]; operand.Source == schedule.FromOp {
		use += int(c.Problem.Edges[operand.Edge].Distance) * c.II
	}
	if err := c.checkSteps(route.Path, value); err != nil {
		return err
	}
	return c.takePort(route, use, value)
}

func (c *checker) checkSteps(path []Step, value holding) error {
	if err := c.hold(path[0].Resource, value); err != nil {
		return err
	}
	for i, step := range path[1:] {
		value.cycle, value.via = step.Cycle, path[i].Resource
		if err := c.checkStep(path[i], step, value); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkEnd(route Route, use int) error {
	id := c.opOf[route.To]
	unit, end := &c.Machine.Units[c.Placement[id].Unit], route.Path[len(route.Path)-1]
	port := slices.Index(unit.Operands, end.Resource)
	if end.Resource == unit.Offset {
		port = arch.MaxOperands
	}
	if port != route.Operand && (!c.Problem.Ops[id].Commutes || port != 1-route.Operand || port < 0) || end.Cycle != use {
		return fmt.Errorf("it ends at %s in cycle %d, but %s reads that operand in cycle %d", c.Machine.Resources[end.Resource].Name, end.Cycle, unit.Name, use)
	}
	return nil
}

// takePort gives the mux at a route's end to its operand alone, even if the other one reads the same value.
func (c *checker) takePort(route Route, use int, value holding) error {
	key := inContext[arch.ResourceID]{route.Path[len(route.Path)-1].Resource, use % c.II}
	if c.routed[c.opOf[route.To]][route.Operand] || c.held[key].cycle < 0 {
		return fmt.Errorf("it is given twice, or shares its port")
	}
	value.cycle = -1 - route.Operand
	c.routed[c.opOf[route.To]][route.Operand], c.held[key] = true, value
	return c.checkEnd(route, use)
}

func (c *checker) checkStep(from, to Step, value holding) error {
	source, target := &c.Machine.Resources[from.Resource], &c.Machine.Resources[to.Resource]
	connected, cycles := slices.Contains(target.Inputs, from.Resource), 0
	switch target.Kind {
	case arch.Register:
		connected, cycles = connected || target.Holds && from.Resource == to.Resource, 1
	case arch.Result:
		copied, given := c.copyAt[from]
		unit := &c.Machine.Units[copied.Unit]
		connected = given && unit.Result == to.Resource && value.producer != constantValue
		if connected {
			cycles = int(unit.Timing(copied.Function).Delay)
			delete(c.idleCopies, copied)
			if err := c.run(copied.Unit, holding{producer: value.producer, constant: value.constant, cycle: from.Cycle, via: from.Resource}); err != nil {
				return err
			}
		}
	}
	if !connected {
		return fmt.Errorf("the machine has no connection from %s to %s", source.Name, target.Name)
	}
	if to.Cycle != from.Cycle+cycles {
		return fmt.Errorf("from %s in cycle %d, a value reaches %s in cycle %d, not %d", source.Name, from.Cycle, target.Name, from.Cycle+cycles, to.Cycle)
	}
	if source.OneReader {
		key := inContext[arch.ResourceID]{from.Resource, from.Cycle % c.II}
		if other, taken := c.written[key]; taken && other != to.Resource {
			return fmt.Errorf("the port %s writes two registers in cycle %d", source.Name, from.Cycle)
		}
		c.written[key] = to.Resource
	}
	return c.hold(to.Resource, value)
}

// checkCopies holds each copy against what its unit can do. The routes then take the unit's slot for it.
func (c *checker) checkCopies() error {
	for _, copied := range c.Copies {
		unit := &c.Machine.Units[copied.Unit]
		switch {
		case !c.passesWordOn(copied):
			return fmt.Errorf("%s cannot pass on the word at port %d with %s", unit.Name, copied.Port, c.Machine.FunctionName(copied.Function))
		case copied.Cycle < 0 || copied.Cycle/c.II >= c.Machine.Limits().CopyStages:
			return fmt.Errorf("a copy in cycle %d lies outside the stages", copied.Cycle)
		}
		entry := Step{unit.Operands[copied.Port], copied.Cycle}
		if _, twice := c.copyAt[entry]; twice {
			return fmt.Errorf("%s has two copies in cycle %d", unit.Name, copied.Cycle)
		}
		c.copyAt[entry], c.idleCopies[copied] = copied, true
		if copied.Zero != arch.NoResource {
			if err := c.hold(copied.Zero, holding{producer: constantValue, cycle: copied.Cycle, via: arch.NoResource}); err != nil {
				return err
			}
		}
	}
	return nil
}

// passesWordOn reports whether a copy's result is the whole word at its port, and its unit is free again after one cycle.
func (c *checker) passesWordOn(copied Copy) bool {
	unit := &c.Machine.Units[copied.Unit]
	if !unit.Has(copied.Function) || unit.Timing(copied.Function).Busy != 1 || unit.Bits < c.Machine.IntegerBits() {
		return false
	}
	switch copied.Function {
	case arch.FunctionOf(opgraph.Mov):
		return copied.Port == 0 && copied.Zero == arch.NoResource
	case arch.FunctionOf(opgraph.Or), arch.FunctionOf(opgraph.Xor), arch.FunctionOf(opgraph.Add):
		return (copied.Port == 0 || copied.Port == 1) && slices.Contains(c.Machine.Resources[unit.Operands[1-copied.Port]].Inputs, copied.Zero) &&
			c.Machine.Resources[copied.Zero].Kind == arch.Constant
	}
	return false
}
