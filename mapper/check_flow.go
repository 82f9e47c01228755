// This file checks variables. Within a block, their reads and writes take resources like any route. Across blocks, a forward
// data-flow analysis tracks which variable each register holds on every path, and each read must find its own there.

package mapper

import (
	"fmt"
	"maps"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// variableValue is the producer of what a variable held before the block.
const variableValue opgraph.NodeID = -2

func (c *checker) checkVariables() error {
	for _, read := range c.Reads {
		if err := c.checkRead(read); err != nil {
			return fmt.Errorf("the variable at operand %d of %s: %w", read.Operand, c.nodeName(read.To), err)
		}
	}
	for id, op := range c.Problem.Ops {
		for i, operand := range op.Operands {
			if _, isVariable := c.Problem.VariableOf(operand.Init); isVariable && operand.InitCount > 0 &&
				!slices.ContainsFunc(c.Reads, func(r Read) bool { return r.To == op.Node && r.Operand == i && r.Kind != ReadsValue }) {
				return fmt.Errorf("operand %d of %s lacks its initial value", i, c.nodeName(c.Placement[id].Node))
			}
		}
	}
	for _, write := range c.Writes {
		if err := c.checkWrite(write); err != nil {
			return fmt.Errorf("the write of variable %d: %w", write.Variable, err)
		}
	}
	for _, w := range c.Problem.Writes {
		if !slices.ContainsFunc(c.Writes, func(write Write) bool { return write.Write == w }) {
			return fmt.Errorf("nothing writes variable %d", w.Variable)
		}
	}
	return nil
}

func (c *checker) checkRead(read Read) error {
	operand, home := c.Problem.Ops[c.opOf[read.To]].Operands[read.Operand], read.Path[0]
	wanted := operand.Init
	if read.Kind == ReadsValue {
		wanted = operand.Constant.Immediate
	}
	if v, isVariable := c.Problem.VariableOf(wanted); !isVariable || v != read.Variable || !c.Machine.Resources[home.Resource].Holds {
		return fmt.Errorf("it reads another variable, or none from a register")
	}
	value := holding{producer: variableValue, constant: int32(read.Variable), via: arch.NoResource}
	switch {
	case c.IsStraight && home.Cycle != 0:
		return fmt.Errorf("it does not start with the block")
	case c.IsStraight:
		return c.checkPath(read.Route, value)
	case read.Kind == Preloaded:
		route := c.Routes[max(0, slices.IndexFunc(c.Routes, func(r Route) bool { return r.To == read.To && r.Operand == read.Operand }))]
		if operand.Source != schedule.FromOp || operand.InitCount != 1 || route.Path[len(route.Path)-2].Resource != home.Resource {
			return fmt.Errorf("the operand does not come from its home in the next iteration")
		}
		return c.checkTakesOnly(home.Resource, c.resultOf(c.opOf[route.From]), route.From)
	case len(read.Path) != 2 || !slices.Contains(c.Machine.Resources[read.Path[1].Resource].Inputs, home.Resource):
		return fmt.Errorf("the port cannot read its home")
	}
	for value.cycle = range c.II {
		if err := c.hold(home.Resource, value); err != nil {
			return err
		}
	}
	if read.Kind == ReadsInitial {
		return c.checkEnd(read.Route, c.Placement[c.opOf[read.To]].Cycle)
	}
	return c.takePort(read.Route, c.Placement[c.opOf[read.To]].Cycle, value)
}

func (c *checker) checkWrite(w Write) error {
	value, start, end := holding{producer: variableValue, constant: int32(w.From), via: arch.NoResource}, w.Path[0], w.Path[len(w.Path)-1]
	if w.Op != schedule.NoOp {
		value = holding{producer: c.Placement[w.Op].Node, cycle: start.Cycle, via: arch.NoResource}
	}
	switch {
	case w.Op != schedule.NoOp && start != c.resultOf(w.Op), w.Op == schedule.NoOp && (start.Cycle != 0 || !c.IsStraight || w.Variable < 0):
		return fmt.Errorf("it does not start at its value")
	case w.Variable < 0 && c.IsStraight:
		return nil
	case !c.Machine.Resources[end.Resource].Holds || c.IsStraight && end.Cycle != c.II-1 || !c.IsStraight && len(w.Path) != 2:
		return fmt.Errorf("it does not end in a register, at the block's end")
	}
	if err := c.checkSteps(w.Path, value); err != nil || c.IsStraight {
		return err
	}
	return c.checkTakesOnly(end.Resource, start, value.producer)
}

// checkTakesOnly checks that a loop puts nothing into a register but one result, which it then keeps until that operation is live again.
func (c *checker) checkTakesOnly(register arch.ResourceID, result Step, producer opgraph.NodeID) error {
	for context := range c.II {
		h, isHeld := c.held[inContext[arch.ResourceID]{register, context}]
		if isHeld && (h.producer != producer || h.via != register && (h.via != result.Resource || h.cycle != result.Cycle+1)) {
			return fmt.Errorf("%s also takes %s", c.Machine.Resources[register].Name, c.nodeName(h.producer))
		}
	}
	return nil
}

// overwritten returns the registers that can hold, and that the block changes.
func (m *Mapping) overwritten() (registers []arch.ResourceID) {
	note := func(path []Step) {
		for i, step := range path[1:] {
			if step.Resource != path[i].Resource && m.Machine.Resources[step.Resource].Holds {
				registers = append(registers, step.Resource)
			}
		}
	}
	for _, route := range slices.Concat(m.Routes, m.Constants) {
		note(route.Path)
	}
	for _, read := range m.Reads {
		note(read.Path)
	}
	for _, write := range m.Writes {
		note(write.Path)
	}
	return registers
}

// content says that a register holds the present value of a variable.
type content struct {
	register arch.ResourceID
	variable opgraph.VariableID
}

// controller stands for the register that holds the trip count.
const controller arch.ResourceID = -2

// checkFlow returns the first read in a routine that may find another value than its variable's.
func checkFlow(r *opgraph.Routine, blocks []*Mapping) error {
	before := make([]map[content]bool, len(blocks)) // nil until a path gets there
	before[0] = map[content]bool{}
	for pending := []opgraph.BlockID{0}; len(pending) > 0; pending = pending[1:] {
		after := blocks[pending[0]].contentsAfter(before[pending[0]])
		for _, next := range r.Blocks[pending[0]].Successors() {
			known := len(before[next])
			if before[next] == nil {
				before[next], known = maps.Clone(after), -1
			}
			maps.DeleteFunc(before[next], func(c content, _ bool) bool { return !after[c] })
			if len(before[next]) != known {
				pending = append(pending, next)
			}
		}
	}
	for id, m := range blocks {
		for _, c := range m.contentsNeeded() {
			if before[id][c] {
				continue
			}
			if c.register == controller {
				return fmt.Errorf("on some path %s has no trip count", r.Blocks[id].Graph.Name)
			}
			return fmt.Errorf("%s reads %s from %s, which on some path holds something else", r.Blocks[id].Graph.Name, r.Variables[c.variable].Name, m.Machine.Resources[c.register].Name)
		}
	}
	return nil
}

func (m *Mapping) contentsNeeded() (needed []content) {
	if !m.IsStraight {
		needed = append(needed, content{controller, opgraph.TripCount})
	}
	for _, read := range m.Reads {
		needed = append(needed, content{read.Path[0].Resource, read.Variable})
	}
	for _, w := range m.Writes {
		if w.Op == schedule.NoOp {
			needed = append(needed, content{w.Path[0].Resource, w.From})
		}
	}
	return needed
}

func (m *Mapping) contentsAfter(before map[content]bool) map[content]bool {
	after, overwritten := maps.Clone(before), m.overwritten()
	maps.DeleteFunc(after, func(c content, _ bool) bool {
		return slices.Contains(overwritten, c.register) || c.register == controller && !m.IsStraight ||
			slices.ContainsFunc(m.Writes, func(w Write) bool { return w.Variable == c.variable })
	})
	for _, w := range m.Writes {
		if w.Variable == opgraph.TripCount {
			after[content{controller, w.Variable}] = true
		} else if w.Variable >= 0 {
			after[content{w.Path[len(w.Path)-1].Resource, w.Variable}] = true
		}
	}
	return after
}
