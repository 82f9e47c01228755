// This file bounds II by counting. By Hall's theorem, operations can be matched to slots exactly
// when every set of classes finds enough slots in the union of its units. The values that such
// a set reads must also get to those units.

package schedule

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"cgramap/arch/fabric"
	"cgramap/opgraph"
)

// group is a set of units, with the operations that can run nowhere else.
type group struct {
	hasUnit []bool // by UnitID
	units   int
	hasOp   []bool // by OpID
	nodes   []opgraph.NodeID
	slots   int
	longest int // the most cycles for which one of the operations blocks a unit
}

// groups returns the distinct unions of the classes' units, up to a number that real machines stay below.
func groups(p *Problem) []group {
	const most = 256
	var unions [][]bool
	for _, class := range p.Classes {
		for _, other := range append(slices.Clip(unions), make([]bool, len(p.Machine.Units))) {
			union := slices.Clone(other)
			for _, unit := range class.Units {
				union[unit] = true
			}
			if len(unions) < most && !slices.ContainsFunc(unions, func(u []bool) bool { return slices.Equal(u, union) }) {
				unions = append(unions, union)
			}
		}
	}
	var all []group
	for _, union := range unions {
		all = append(all, newGroup(p, union))
	}
	return all
}

func newGroup(p *Problem, hasUnit []bool) group {
	g := group{hasUnit: hasUnit, hasOp: make([]bool, len(p.Ops))}
	for _, has := range hasUnit {
		if has {
			g.units++
		}
	}
	for _, class := range p.Classes {
		busy, confined := math.MaxInt, true
		for _, unit := range class.Units {
			busy, confined = min(busy, int(class.Timings[unit].Busy)), confined && hasUnit[unit]
		}
		if !confined {
			continue
		}
		g.slots, g.longest = g.slots+busy*len(class.Ops), max(g.longest, busy)
		for _, op := range class.Ops {
			g.hasOp[op], g.nodes = true, append(g.nodes, p.Ops[op].Node)
		}
	}
	return g
}

func (g *group) accessesMemory(p *Problem) bool {
	return !slices.ContainsFunc(g.nodes, func(id opgraph.NodeID) bool { return p.Graph.Nodes[id].Op.Class() != opgraph.ClassMemory })
}

func (g *group) unitBound(p *Problem) Bound {
	cause, user, resource := Units, "operation", "unit"
	if g.accessesMemory(p) {
		cause, user, resource = Memory, "memory operation", "memory port"
	} else if g.units < len(p.Machine.Units) {
		resource = "unit| with " + g.functions(p)
	}
	b := counted(cause, g.slots, g.units, resource, fmt.Sprintf("%s for %s", count(len(g.nodes), user), count(g.units, resource)))
	if g.slots > len(g.nodes) {
		b.Detail += fmt.Sprintf(", which they keep busy for %d cycles", g.slots)
	}
	if g.longest > 1 && g.longest >= b.II {
		b.II, b.Detail = g.longest, fmt.Sprintf("an operation keeps its unit busy for %d cycles", g.longest)
		b.Remedy, b.Eased = "units that are pipelined", ceilDiv(len(g.nodes), g.units)
	}
	return b
}

// functions names what the group's operations do, first those that the fewest units can.
func (g *group) functions(p *Problem) string {
	const mostNamed = 4
	var names []string
	units := map[string]int{}
	for id, op := range p.Ops {
		if name := p.Machine.FunctionName(op.Function); g.hasOp[id] && !slices.Contains(names, name) {
			names, units[name] = append(names, name), len(p.Classes[op.Class].Units)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(units[a]-units[b], cmp.Compare(a, b)) })
	if len(names) > mostNamed {
		return strings.Join(names[:mostNamed], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

// linkBounds counts the distinct values that the group reads, against two cuts: the inputs of
// its units' ports, and the links into its tiles. A value need not cross the second if a spare slot
// inside computes it.
func (g *group) linkBounds(p *Problem, f *fabric.Fabric) []Bound {
	isRead := make([]bool, len(p.Ops))
	values, foreign := 0, 0
	for _, e := range p.Edges {
		if e.Carries() && g.hasOp[e.To] && !isRead[e.From] {
			isRead[e.From] = true
			values++
			if !g.hasOp[e.From] {
				foreign++
			}
		}
	}
	if values == 0 {
		return nil
	}
	inside := make([]bool, p.Machine.Rows*p.Machine.Cols)
	var inputs []fabric.Node
	for i := range f.Sites {
		if site := &f.Sites[i]; g.hasUnit[site.Unit] {
			inside[site.Tile], inputs = true, appendPortInputs(inputs, site)
		}
	}
	slices.Sort(inputs)
	ways := len(slices.DeleteFunc(slices.Compact(inputs), f.IsConstant))
	user := "operation"
	if g.accessesMemory(p) {
		user = "memory operation"
	}
	what := user + "s"
	detail := fmt.Sprintf("the %s read %s over %s", what, count(values, "value"), count(ways, "link"))
	bounds := []Bound{counted(Links, values, ways, "link| into the units of the "+what, detail)}
	if links, units := linksInto(f, inside); foreign > 0 && links > 0 {
		detail := fmt.Sprintf("%s and %s from other operations share %s and the %s into those tiles",
			count(len(g.nodes), user), count(foreign, "value"), count(units, "unit"), count(links, "link"))
		bounds = append(bounds, counted(Links, len(g.nodes)+foreign, units+links, "link| into the tiles of the "+what, detail))
	}
	return bounds
}

// linksInto returns how many values can enter a set of tiles in a cycle, and the units within it.
func linksInto(f *fabric.Fabric, inside []bool) (links, units int) {
	sends := make([]bool, len(f.Nodes))
	senders, receivers := 0, 0
	receive := func(from fabric.Node) bool {
		crosses := !inside[f.Nodes[from].Tile]
		if crosses && !sends[from] {
			sends[from] = true
			senders++
		}
		return crosses
	}
	for n := range f.Nodes {
		crossed := false
		for _, arc := range f.Nodes[n].In {
			crossed = inside[f.Nodes[n].Tile] && receive(arc.Node) || crossed
		}
		if crossed {
			receivers++
		}
	}
	for _, site := range f.Sites {
		if !inside[site.Tile] {
			continue
		}
		units++
		for _, target := range site.Ports {
			crossed := false
			for i := 0; target != nil && i < len(target.Inputs); i++ {
				crossed = receive(target.Inputs[i]) || crossed
			}
			if crossed {
				receivers++
			}
		}
	}
	return min(senders, receivers), units
}
