// This file turns a Layout into a mapping, or says what is wrong with it. Given routes name only
// their registers, so the router finds the muxes between those along with the missing routes.

package mapper

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/internal/diag"
	"cgramap/mapper/internal/job"
	"cgramap/mapper/internal/route"
	"cgramap/schedule"
)

type completer struct {
	*job.Job
	task      *Task
	mapping   *Mapping // without routes
	placement schedule.Placement
	opOf      map[string]schedule.OpID
	router    *route.Router
}

func complete(ctx context.Context, task *Task, layout *Layout, o Options) (*Mapping, error) {
	j := task.job
	c := &completer{
		Job: j, task: task, opOf: map[string]schedule.OpID{}, router: route.New(j),
		mapping: &Mapping{Graph: j.Graph, Machine: j.Machine, II: cmp.Or(layout.II, o.II), Placement: make([]Placed, len(j.Ops)), Problem: j.Problem},
	}
	for id, op := range task.Operations {
		c.opOf[op.Name] = schedule.OpID(id)
	}
	for _, step := range []func() error{
		func() error { return c.place(layout.Placement) },
		func() error { return newChecker(c.mapping).checkSchedule() },
		c.checkLatencies,
		func() error { return c.guide(layout.Routes) },
	} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrIllegal, err)
		}
	}
	if o.II > 0 && o.II != c.mapping.II {
		return nil, fmt.Errorf("%w: it has II %d, and %d was asked for", ErrIllegal, c.mapping.II, o.II)
	}
	const attempts, workPerOperation = 16, 100_000
	c.router.Frozen = true
	faults := 0
	for attempt := range uint64(attempts * max(1, o.Effort)) {
		faults = c.router.Run(ctx, c.placement, int32(c.mapping.II), workPerOperation*int64(len(j.Ops))/attempts, job.NewRandom(o.Seed, attempt))
		if faults == 0 {
			solution := c.router.Solution()
			solution.Shift(max(0, -solution.First()))
			return newMapping(j, solution), nil
		}
	}
	return nil, refusef("the placement is legal, but no routes were found for it: the router left %s, and most congested were %s\n  hint: raise %s, or give the routes",
		diag.Count(faults, "conflict"), strings.Join(resourceNames(j.Machine, congested(c.router)), ", "), diag.Effort)
}

func (c *completer) find(name string) (schedule.OpID, error) {
	op, known := c.opOf[name]
	if !known {
		return 0, fmt.Errorf("the loop has no operation %q\n  hint: names depend on %s and the machine, and %s lists them; %s",
			name, diag.Passes, diag.Report, diag.Suggest(name, slices.Sorted(maps.Keys(c.opOf))))
	}
	return op, nil
}

func (c *completer) place(spots []Spot) error {
	count := len(c.Ops)
	c.placement = schedule.Placement{Site: slices.Repeat([]fabric.SiteID{fabric.Absent}, count), Time: make([]int32, count), Swapped: make([]bool, count)}
	for _, spot := range spots {
		op, err := c.find(spot.Name)
		if err != nil {
			return err
		}
		if c.placement.Site[op] != fabric.Absent {
			return fmt.Errorf("%q is placed twice", spot.Name)
		}
		unit, err := c.unitAt(op, spot)
		if err != nil {
			return err
		}
		c.placement.Site[op], c.placement.Time[op] = c.Fabric.SiteOf[unit], int32(spot.Cycle)
		c.mapping.Placement[op] = Placed{Node: c.Ops[op].Node, Function: c.Ops[op].Function, Unit: unit, Cycle: spot.Cycle}
	}
	if op := slices.Index(c.placement.Site, fabric.Absent); op >= 0 {
		return fmt.Errorf("%q (%s) has no place", c.task.Operations[op].Name, c.Machine.FunctionName(c.Ops[op].Function))
	}
	return nil
}

// unitAt goes by the tile, so that a report whose row or col was edited moves the operation.
func (c *completer) unitAt(op schedule.OpID, spot Spot) (arch.UnitID, error) {
	m := c.Machine
	if spot.Row < 0 || spot.Row >= m.Rows || spot.Col < 0 || spot.Col >= m.Cols {
		return 0, fmt.Errorf("%q is in row %d, column %d, outside the %dx%d array", spot.Name, spot.Row, spot.Col, m.Rows, m.Cols)
	}
	units := slices.DeleteFunc(slices.Clone(c.task.Operations[op].Units), func(id arch.UnitID) bool {
		return m.Units[id].Tile != arch.Tile{Row: spot.Row, Col: spot.Col}
	})
	named := slices.IndexFunc(units, func(id arch.UnitID) bool { return m.Units[id].Name == spot.Unit })
	switch {
	case named >= 0:
		return units[named], nil
	case len(units) == 0:
		return 0, fmt.Errorf("%q is in row %d, column %d, where no unit can run this %s", spot.Name, spot.Row, spot.Col, m.FunctionName(c.Ops[op].Function))
	case len(units) > 1:
		return 0, fmt.Errorf("several units in row %d, column %d can run %q: name one, as in \"unit\": %q", spot.Row, spot.Col, spot.Name, m.Units[units[0]].Name)
	}
	return units[0], nil
}

func (c *completer) checkLatencies() error {
	for _, e := range c.task.Edges {
		from, to := c.mapping.Placement[e.From], c.mapping.Placement[e.To]
		latency, joined := c.task.Latency(e, from.Unit, to.Unit)
		if e.Operand >= 0 && c.Ops[e.To].Commutes {
			e.Operand = 1 - e.Operand
			swapped, joinedSwapped := c.task.Latency(e, from.Unit, to.Unit)
			latency, joined = min(latency, swapped), joined || joinedSwapped
		}
		ends := fmt.Sprintf("%s on %s to %s on %s", c.mapping.nodeName(from.Node), c.Machine.Units[from.Unit].Name, c.mapping.nodeName(to.Node), c.Machine.Units[to.Unit].Name)
		if !joined {
			return fmt.Errorf("the machine has no path from %s", ends)
		}
		if use := to.Cycle + e.Distance*c.mapping.II; use < from.Cycle+latency {
			return fmt.Errorf("the value from %s starts in cycle %d and cannot arrive before cycle %d, but is read in cycle %d", ends, from.Cycle, from.Cycle+latency, use)
		}
	}
	return nil
}

func (c *completer) guide(ways []Way) error {
	registers := map[string]arch.ResourceID{}
	for id, r := range c.Machine.Resources {
		if r.Kind == arch.Register {
			registers[r.Name] = arch.ResourceID(id)
		}
	}
	taken := newChecker(c.mapping)
	given := make([]bool, len(c.Edges))
	for _, way := range ways {
		id, err := c.edgeOf(way)
		if err == nil && given[id] {
			err = fmt.Errorf("it is given twice")
		}
		if err == nil {
			given[id], err = true, c.guideEdge(id, way.Path, registers, taken)
		}
		if err != nil {
			return fmt.Errorf("the route from %q to operand %d of %q: %w", way.From, way.Operand, way.To, err)
		}
	}
	return nil
}

func (c *completer) edgeOf(way Way) (schedule.EdgeID, error) {
	to, err := c.find(way.To)
	if err != nil {
		return 0, err
	}
	for _, id := range c.Ops[to].In {
		if e := c.Edges[id]; e.Carries() && e.Operand == way.Operand && c.Node(e.From).Name == way.From {
			return id, nil
		}
	}
	return 0, fmt.Errorf("the loop has no such edge")
}

// guideEdge follows the given registers, so that a fault is named where it lies.
func (c *completer) guideEdge(id schedule.EdgeID, stops []Stop, registers map[string]arch.ResourceID, taken *checker) error {
	if stops == nil {
		return nil
	}
	f, e := c.Fabric, c.Edges[id]
	producer, reader := c.mapping.Placement[e.From], c.mapping.Placement[e.To]
	at := route.State{Node: f.Sites[f.SiteOf[producer.Unit]].Result, Time: int32(producer.Cycle) + int32(c.Timing(e.From, producer.Unit).Delay)}
	use := reader.Cycle + int(e.Distance)*c.mapping.II
	describe := func(s route.State) string {
		return fmt.Sprintf("%s in cycle %d", c.Machine.Resources[f.ResourceOf(s.Node)].Name, s.Time)
	}
	guide := []route.State{}
	for _, stop := range stops {
		register, known := registers[stop.Resource]
		if !known {
			return fmt.Errorf("the machine has no register %q", stop.Resource)
		}
		if stop.Cycle < 0 || stop.Cycle > use {
			return fmt.Errorf("it has %s in cycle %d, and the value is read in cycle %d", stop.Resource, stop.Cycle, use)
		}
		next := route.State{Node: f.NodeOf[register], Time: int32(stop.Cycle)}
		if !slices.Contains(c.beyond(at, next.Time)[1:], next) {
			return fmt.Errorf("the machine has no connection from %s to %s", describe(at), describe(next))
		}
		if err := taken.hold(register, holding{producer: producer.Node, cycle: stop.Cycle}); err != nil {
			return err
		}
		at, guide = next, append(guide, next)
	}
	arrives := func(swapped bool) bool {
		target := f.Sites[f.SiteOf[reader.Unit]].Ports[schedule.Port(e.Operand, swapped)]
		return slices.ContainsFunc(c.beyond(at, int32(use)), func(s route.State) bool {
			return int(s.Time) == use && slices.Contains(target.Inputs, s.Node) && (s == at || !f.Nodes[s.Node].IsRegister)
		})
	}
	if !arrives(false) {
		c.placement.Swapped[e.To] = true
		if !c.Ops[e.To].Commutes || !arrives(true) {
			return fmt.Errorf("it ends at %s, from where %s cannot read it in cycle %d", describe(at), c.Machine.Units[reader.Unit].Name, use)
		}
	}
	c.router.Guide(id, guide)
	return nil
}

// beyond returns a state, and then those that it reaches by a cycle without passing another register.
func (c *completer) beyond(from route.State, until int32) []route.State {
	states := []route.State{from}
	seen := map[route.State]bool{from: true}
	for i := 0; i < len(states); i++ {
		if i > 0 && c.Fabric.Nodes[states[i].Node].IsRegister {
			continue
		}
		for _, arc := range c.Fabric.Nodes[states[i].Node].Out {
			if next := (route.State{Node: arc.Node, Time: states[i].Time + arc.Delay}); next.Time <= until && !seen[next] {
				states, seen[next] = append(states, next), true
			}
		}
	}
	return states
}
