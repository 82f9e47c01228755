// This file makes room for the variables of a routine's loop. Each needs a home: a register beside the operation that reads or
// writes it, which nothing else uses in any slot. A home moves with its operation, and competes for its register as a route would.

package route

import (
	"context"
	"slices"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// home is a register that an operation needs.
type home struct {
	operand  int                // that reads it, or noOperand
	variable opgraph.VariableID // whose readers may share it, or unshared if it takes the operation's result
	node     fabric.Node        // or Absent if the operation's site has none that fits
}

const (
	noOperand                    = -1
	unshared  opgraph.VariableID = -1
)

// isAccumulator reports whether the home is also the route from its operation to itself.
func (h *home) isAccumulator() bool { return h.operand != noOperand && h.variable == unshared }

// tenancy is a variable in a register.
type tenancy struct {
	node     fabric.Node
	variable opgraph.VariableID
}

type housing struct {
	homes   [][]home // by OpID; nil except during House
	readers map[tenancy]int
}

// House goes on from a successful run, until the variables have homes too. It returns the faults as Run does.
func (r *Router) House(ctx context.Context, budget int64) int {
	r.homes, r.readers = make([][]home, len(r.Ops)), map[tenancy]int{}
	for op := range schedule.OpID(len(r.Ops)) {
		r.homes[op] = r.homesOf(op)
		r.moveIn(op)
		for _, h := range r.homes[op] {
			if id := r.Ops[op].Operands[max(h.operand, 0)].Edge; h.isAccumulator() {
				r.rip(id)
				r.connect(id)
			}
		}
	}
	before := r.Work
	r.Work = 0
	faults := r.negotiate(ctx, budget)
	r.Work += before
	for id := range r.sinks {
		r.sinks[id].guide = nil
	}
	r.homes = nil
	return faults
}

// homesOf lists what an operation needs. An accumulator's register serves for its first value and its last.
func (r *Router) homesOf(op schedule.OpID) (homes []home) {
	accumulates := false
	for i, operand := range r.Ops[op].Operands {
		if v, _ := r.VariableOf(operand.Constant.Immediate); operand.Source == schedule.FromVariable {
			homes = append(homes, home{operand: i, variable: v})
		}
		if v, isVariable := r.VariableOf(operand.Init); isVariable && operand.InitCount > 0 {
			if !accumulates && operand.Source == schedule.FromOp && operand.InitCount == 1 && r.Edges[operand.Edge].From == op {
				v, accumulates = unshared, true
			}
			homes = append(homes, home{operand: i, variable: v})
		}
	}
	for _, w := range r.Writes {
		if w.Op == op && accumulates {
			accumulates = false
		} else if w.Op == op {
			homes = append(homes, home{operand: noOperand, variable: unshared})
		}
	}
	return homes
}

// cheapestHome returns the register that a home would take at a site, and its price.
func (r *Router) cheapestHome(op schedule.OpID, h *home, site fabric.SiteID) (best fabric.Node, least int32) {
	best, least = fabric.Absent, 0
	results := r.nodes[r.fabric.Sites[site].Result].Out
	consider := func(n fabric.Node) {
		if !r.nodes[n].Holds || h.variable == unshared && !slices.ContainsFunc(results, func(arc fabric.Arc) bool { return arc.Node == n }) {
			return
		}
		var cost int32
		if r.readers[tenancy{n, h.variable}] == 0 {
			for time := range r.ii {
				cost += r.price(n, r.slotsAt(time)[n])
			}
		}
		if best == fabric.Absent || cost < least {
			best, least = n, cost
		}
	}
	if h.operand == noOperand {
		for _, arc := range results {
			consider(arc.Node)
		}
	} else if port := r.fabric.Sites[site].Ports[schedule.Port(h.operand, r.Swapped[op])]; port != nil {
		for _, n := range port.Inputs {
			consider(n)
		}
	}
	return best, least
}

// homesPrice is what an operation's homes would cost at a site.
func (r *Router) homesPrice(op schedule.OpID, site fabric.SiteID) (cost int32) {
	for i := range r.homesAt(op) {
		n, price := r.cheapestHome(op, &r.homes[op][i], site)
		if cost += price; n == fabric.Absent {
			cost += lateWeight * r.ii
		}
	}
	return cost
}

func (r *Router) homesAt(op schedule.OpID) []home {
	if r.homes == nil {
		return nil
	}
	return r.homes[op]
}

// moveIn gives an operation that has a place its homes.
func (r *Router) moveIn(op schedule.OpID) {
	for i := range r.homesAt(op) {
		h := &r.homes[op][i]
		h.node, _ = r.cheapestHome(op, h, r.Site[op])
		r.occupy(op, h, 1)
		if !h.isAccumulator() {
			continue
		}
		s := &r.sinks[r.Ops[op].Operands[h.operand].Edge]
		s.guide = nil
		for time := r.Time[op] + 1; h.node != fabric.Absent && time <= r.deadline(s); time++ {
			s.guide = append(s.guide, State{h.node, time})
		}
	}
}

func (r *Router) moveOut(op schedule.OpID) {
	for i := range r.homesAt(op) {
		r.occupy(op, &r.homes[op][i], -1)
	}
}

// occupy takes or frees a home's slots, but for those that an accumulator's route takes, or another reader of the variable has.
func (r *Router) occupy(op schedule.OpID, h *home, change int) {
	if h.node == fabric.Absent {
		return
	}
	cycles := r.ii
	if t := (tenancy{h.node, h.variable}); h.variable != unshared {
		before := r.readers[t]
		if r.readers[t] += change; before > 0 && r.readers[t] > 0 {
			return
		}
	} else if h.isAccumulator() {
		cycles = min(r.result(op, r.Site[op], 0).Time, r.ii)
	}
	for cycle := range cycles {
		r.slotsAt(r.Time[op] + 1 + cycle)[h.node].users += int16(change)
	}
}

// sharesHome reports whether something else uses one of an operation's homes.
func (r *Router) sharesHome(op schedule.OpID) bool {
	for _, h := range r.homesAt(op) {
		for time := int32(0); h.node != fabric.Absent && time < r.ii; time++ {
			if r.slotsAt(time)[h.node].users > 1 {
				return true
			}
		}
	}
	return false
}
