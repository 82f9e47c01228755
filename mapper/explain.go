// This file says why a mapping's II is no lower: the bounds, the attempts that failed, and the changes that would help.

package mapper

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Explanation says why a loop's II, or a straight block's length, is what it is.
type Explanation struct {
	Bounds    []BoundReport `json:"bounds"`
	Failures  []Failure     `json:"failures"` // the IIs from the bound up at which the search found nothing
	Use       []Use         `json:"use"`
	Remedies  []Remedy      `json:"remedies"`
	Doubts    []Doubt       `json:"doubts,omitempty"`
	Stalling  []Stalling    `json:"stalling,omitempty"`
	Conflicts []Conflict    `json:"conflicts,omitempty"`
	Homes     []Home        `json:"homes,omitempty"` // which [Mapping.Explain] leaves to [Mapping.Homes]
}

// Home is a register in which a block finds a variable, or leaves it for other blocks.
type Home struct {
	Variable  string `json:"variable"`
	Register  string `json:"register"`
	IsRead    bool   `json:"read"`
	IsWritten bool   `json:"written"`
}

// BoundReport is one lower bound on II.
type BoundReport struct {
	Cause  string   `json:"cause"`
	II     int      `json:"ii"`
	Binds  bool     `json:"binds"`
	Detail string   `json:"detail"`
	Cycle  []Member `json:"cycle,omitempty"` // of a recurrence
}

// Member is an operation on a recurrence.
type Member struct {
	Name   string `json:"name"`
	Opcode string `json:"opcode"`
	Line   int    `json:"line,omitempty"`   // in the source
	Source string `json:"source,omitempty"` // that line
}

// Doubt is a dependence on a binding recurrence that may be false: To of a later iteration waits for From, in case they touch one element.
type Doubt struct {
	Array string `json:"array"`
	From  Member `json:"from"`
	To    Member `json:"to"`
}

// Failure is an II that the bounds allow and the search did not reach.
type Failure struct {
	II        int      `json:"ii"`
	Attempts  int      `json:"attempts"`
	Conflicts int      `json:"conflicts"` // the fewest that an attempt left
	Congested []string `json:"congested"`
}

// Use counts the slots of one kind of resource: each has II of them.
type Use struct {
	Resource string `json:"resource"` // units, memory ports, links or registers
	Used     int    `json:"used"`
	Slots    int    `json:"slots"`
}

// Remedy is a change that lowers the binding bounds.
type Remedy struct {
	Change string `json:"change"`
	Bound  int    `json:"bound"` // the highest one after it, if the others stay as they are
	Cause  string `json:"cause"`
}

// Bound returns the highest lower bound on II.
func (m *Mapping) Bound() BoundReport { return m.describe(m.bounds.Binding(), nil) }

func (m *Mapping) describe(bound schedule.Bound, lines []string) BoundReport {
	report := BoundReport{Cause: bound.Cause.String(), II: bound.II, Binds: bound.II == m.bounds.Binding().II, Detail: bound.Detail}
	for _, id := range bound.Recurrence {
		n := &m.Graph.Nodes[id]
		const longest = 120
		member := Member{Name: n.Name, Opcode: n.Op.String(), Line: n.Line}
		if n.Line > 0 && n.Line <= len(lines) && len(lines[n.Line-1]) <= longest {
			member.Source = strings.ToValidUTF8(strings.TrimSpace(lines[n.Line-1]), "?")
		}
		report.Cycle = append(report.Cycle, member)
	}
	return report
}

// Explain gives the mapping's bounds, what stood in the search's way, and what would lower II.
// source is the text whose lines the graph's nodes name, if it is at hand.
func (m *Mapping) Explain(source string) Explanation {
	e := Explanation{Bounds: []BoundReport{}, Failures: []Failure{}, Use: m.use(), Remedies: m.remedies(), Stalling: m.stalling(), Conflicts: m.conflicts()}
	lines := strings.Split(source, "\n")
	for _, bound := range m.bounds {
		report := m.describe(bound, lines)
		if e.Bounds = append(e.Bounds, report); report.Binds && report.II > 1 {
			e.Doubts = append(e.Doubts, m.doubts(bound.Recurrence, report.Cycle)...)
		}
	}
	if m.IsStraight {
		e.Bounds = m.lengthBounds()
	}
	for _, t := range m.Tried {
		e.Failures = append(e.Failures, Failure{t.II, t.Attempts, t.Faults, append([]string{}, resourceNames(m.Machine, t.Congested)...)})
	}
	return e
}

// doubts takes a recurrence's operations, and their descriptions.
func (m *Mapping) doubts(cycle []opgraph.NodeID, members []Member) (doubts []Doubt) {
	for i, from := range cycle {
		next := (i + 1) % len(cycle)
		if slices.ContainsFunc(m.Graph.Orders, func(o opgraph.Order) bool { return o.IsDoubtful && o.From == from && o.To == cycle[next] }) {
			doubts = append(doubts, Doubt{m.Graph.Nodes[from].Array, members[i], members[next]})
		}
	}
	return doubts
}

// lengthBounds returns the least cycles that a straight block's dependences and its operations' units allow.
func (m *Mapping) lengthBounds() []BoundReport {
	p := m.Problem
	starts, chains := make([]int, len(p.Ops)), make([]int, len(p.Ops))
	longest := BoundReport{Cause: "dependences", II: 1, Detail: "it only moves values or branches"}
	for id, op := range p.Ops {
		chains[id] = 1
		for _, in := range op.In {
			e, latency := &p.Edges[in], schedule.OrderLatency
			if e.Carries() { // the value passes a register, unless the mapping shows that it need not
				latency = min(m.resultOf(e.From).Cycle+1, m.Placement[id].Cycle) - m.Placement[e.From].Cycle
			}
			if starts[e.From]+latency > starts[id] {
				starts[id], chains[id] = starts[e.From]+latency, chains[e.From]+1
			}
		}
		if end := starts[id] + m.resultOf(schedule.OpID(id)).Cycle - m.Placement[id].Cycle + 1; end > longest.II || id == 0 {
			n := p.Node(schedule.OpID(id))
			longest.II, longest.Detail = end, fmt.Sprintf("a chain of %s ends in %s", diag.Count(chains[id], "operation"), n.Name)
		}
	}
	bounds := []BoundReport{longest}
	for _, b := range schedule.UnitBounds(p) {
		bounds = append(bounds, BoundReport{Cause: b.Cause.String(), II: b.II, Detail: b.Detail})
	}
	highest := slices.MaxFunc(bounds, func(a, b BoundReport) int { return a.II - b.II }).II
	for i := range bounds {
		bounds[i].Binds = bounds[i].II == highest
	}
	return bounds
}

// Homes returns the registers from which a block reads the variables of its routine, and those to which it writes them.
func (m *Mapping) Homes(variables []opgraph.Variable) (homes []Home) {
	at := func(v opgraph.VariableID, step Step) *Home {
		home := Home{Variable: variables[v].Name, Register: m.Machine.Resources[step.Resource].Name}
		i := slices.IndexFunc(homes, func(h Home) bool { return h.Variable == home.Variable && h.Register == home.Register })
		if i < 0 {
			i, homes = len(homes), append(homes, home)
		}
		return &homes[i]
	}
	for _, read := range m.Reads {
		at(read.Variable, read.Path[0]).IsRead = true
	}
	for _, write := range m.Writes {
		if write.Variable < 0 {
			continue
		}
		if write.Op == schedule.NoOp {
			at(write.From, write.Path[0]).IsRead = true
		}
		at(write.Variable, write.Path[len(write.Path)-1]).IsWritten = true
	}
	slices.SortStableFunc(homes, func(a, b Home) int { return strings.Compare(a.Variable, b.Variable) })
	return homes
}

// remedies joins the changes for bounds that tie, since none of them helps alone.
func (m *Mapping) remedies() []Remedy {
	eased := slices.Clone(m.bounds)
	var changes []string
	for i, bound := range m.bounds {
		if bound.II < m.bounds.Binding().II {
			continue
		}
		if bound.Eased == 0 {
			return []Remedy{}
		}
		eased[i].II, changes = bound.Eased, append(changes, bound.Remedy)
	}
	if changes == nil {
		return []Remedy{}
	}
	return []Remedy{{strings.Join(changes, ", together with "), eased.Binding().II, eased.Binding().Cause.String()}}
}

func (m *Mapping) use() []Use {
	machine := m.Machine
	busy := map[inContext[arch.ResourceID]]bool{}
	memory := Use{Resource: "memory ports"}
	for _, placed := range m.Placement {
		unit := &machine.Units[placed.Unit]
		for cycle := range int(unit.Timing(placed.Function).Busy) {
			busy[inContext[arch.ResourceID]{unit.Result, (placed.Cycle + cycle) % m.II}] = true
			if m.Graph.Nodes[placed.Node].Op.Class() == opgraph.ClassMemory {
				memory.Used++
			}
		}
	}
	for i := range machine.Units {
		if machine.Units[i].AccessesMemory() {
			memory.Slots += m.II
		}
	}
	routes := slices.Concat(m.Routes, m.Constants)
	if m.IsStraight {
		for _, read := range m.Reads {
			routes = append(routes, read.Route)
		}
		for _, write := range m.Writes {
			routes = append(routes, Route{Path: write.Path})
		}
	}
	for _, route := range routes {
		for i, step := range route.Path[1:] {
			busy[inContext[arch.ResourceID]{step.Resource, route.Path[i].Cycle % m.II}] = true
		}
	}
	units, links, registers := Use{Resource: "units"}, Use{Resource: "links"}, Use{Resource: "registers"}
	isLink := linksOf(machine)
	for id := range arch.ResourceID(len(machine.Resources)) {
		var use *Use
		switch kind := machine.Resources[id].Kind; {
		case kind == arch.Result:
			use = &units
		case isLink[id]:
			use = &links
		case kind == arch.Register:
			use = &registers
		default:
			continue
		}
		for context := range m.II {
			use.Slots++
			if busy[inContext[arch.ResourceID]{id, context}] {
				use.Used++
			}
		}
	}
	return []Use{units, memory, links, registers}
}

// linksOf marks the resources that carry values between tiles: the registered links,
// and whatever another tile reads without such a register.
func linksOf(m *arch.Machine) []bool {
	isLink := make([]bool, len(m.Resources))
	for id := range m.Resources {
		isLink[id] = fabric.IsRegisteredLink(m, &m.Resources[id])
	}
	receives := slices.Clone(isLink)
	for id, r := range m.Resources {
		if !r.Holds && !r.OneReader && slices.ContainsFunc(r.Readers, func(reader arch.ResourceID) bool { return m.Resources[reader].Tile != r.Tile && !receives[reader] }) {
			isLink[id] = true
		}
	}
	return isLink
}
