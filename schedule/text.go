// This file prints a problem, for tests and for people who look into the mapper.

package schedule

import (
	"fmt"
	"strings"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
)

// String gives a line for each class, operation and order edge, as in
//
//	class 0: 16 units, delay 1
//	sum = add.i32 product+1, sum@1:0+1 (class 0, commutes)
//	order store -> load@1+1
//
// An operand is a constant, or its producer with @distance:initial value and +latency. A port that is not used shows as _.
func (p *Problem) String() string {
	var b strings.Builder
	for id := range p.Classes {
		fmt.Fprintf(&b, "class %d: %s\n", id, p.Classes[id].text())
	}
	for id := range OpID(len(p.Ops)) {
		fmt.Fprintln(&b, p.opText(id))
	}
	for _, e := range p.Edges {
		if !e.Carries() {
			fmt.Fprintf(&b, "order %s -> %s@%d+%d\n", p.Node(e.From).Name, p.Node(e.To).Name, e.Distance, e.Latency)
		}
	}
	return b.String()
}

// text gives the least timing of the class's units.
func (c *Class) text() string {
	least := c.Timings[c.Units[0]]
	for _, unit := range c.Units {
		least.Delay, least.Busy = min(least.Delay, c.Timings[unit].Delay), min(least.Busy, c.Timings[unit].Busy)
	}
	text := fmt.Sprintf("%s, delay %d", count(len(c.Units), "unit"), least.Delay)
	if least.Busy > 1 {
		text += fmt.Sprintf(", busy %d", least.Busy)
	}
	return text
}

func (p *Problem) opText(id OpID) string {
	op, node := &p.Ops[id], p.Node(id)
	var operands []string
	for port, operand := range op.Operands[:fabric.OffsetPort] {
		if operand.Source == Unused {
			continue
		}
		for len(operands) < port {
			operands = append(operands, "_")
		}
		operands = append(operands, p.operandText(operand))
	}
	traits := []string{fmt.Sprint("class ", op.Class)}
	add := func(has bool, trait string) {
		if has {
			traits = append(traits, trait)
		}
	}
	offset := op.Operands[fabric.OffsetPort]
	add(offset.Source != Unused, "offset "+immediateText(offset.Constant.Immediate))
	if g := op.Generator; g != nil {
		add(true, fmt.Sprintf("address %s step %s", immediateText(g.Start), immediateText(g.Stride)))
	}
	add(op.Commutes, "commutes")
	add(op.Steered, "steered")
	add(op.Lead > 0, fmt.Sprint("lead ", op.Lead))
	add(op.Pinned, fmt.Sprint("pinned to cycle ", op.Cycle))
	head := fmt.Sprintf("%s = %s.%s %s", node.Name, p.Machine.FunctionName(op.Function), op.Form(p.Machine, p.Graph).Type, strings.Join(operands, ", "))
	return fmt.Sprintf("%s (%s)", strings.TrimSpace(head), strings.Join(traits, ", "))
}

func (p *Problem) operandText(operand Operand) string {
	initial := ""
	if operand.InitCount > 0 {
		initial = fmt.Sprintf("@%d:%s", operand.InitCount, immediateText(operand.Init))
	}
	if operand.Source != FromOp {
		return immediateText(operand.Constant.Immediate) + initial
	}
	e := &p.Edges[operand.Edge]
	return fmt.Sprintf("%s%s+%d", p.Node(e.From).Name, initial, e.Latency)
}

// immediateText shows a literal as the machine holds it, so a float shows as its bits.
func immediateText(value opgraph.Immediate) string {
	if value.LiveIn != "" {
		return "$" + value.LiveIn
	}
	return fmt.Sprint(int64(value.Word))
}
