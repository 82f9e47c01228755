// This file runs and verifies a kernel that is given as a graph. Many graphs store nothing,
// so verification compares every mapped node's value in every iteration.

package cgramap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// maxGraphValues bounds trips times nodes, since a run keeps them all.
const maxGraphValues = 1 << 25

type graphSource struct {
	file  string
	graph *opgraph.Graph
}

func readGraph(file, text string, seed uint64) (*graphSource, error) {
	g, err := opgraph.ReadDOT(file, text, seed)
	if err != nil {
		return nil, err
	}
	return &graphSource{file: file, graph: g}, nil
}

func (s *graphSource) saved() savedKernel { return savedKernel{DOT: s.graph.DOT()} }

func (s *graphSource) lower(p *pipeline, _ map[string]string) (*lowering, error) {
	if p.namedIR != "" {
		return nil, diag.Errorf(diag.Pos{File: s.file}, "the pass %s applies to C, and this is a graph", p.namedIR)
	}
	lowered := &lowering{loops: []*opgraph.Graph{s.graph.Clone()}}
	return lowered, p.runGraphPasses(lowered)
}

func (s *graphSource) run(ctx context.Context, in Inputs) (*Run, error) {
	if len(in.Args) > 0 {
		return nil, diag.Errorf(diag.Pos{File: s.file}, "--arg applies to C, and this is a graph").WithHint("give its live-ins with --data")
	}
	trips := cmp.Or(in.Trips, DefaultTrips)
	if most := maxGraphValues / max(len(s.graph.Nodes), 1); trips < 0 || trips > most {
		return nil, diag.Errorf(diag.Pos{File: s.file}, "a graph of this size runs 1 to %d trips, not %d", most, trips).
			WithHint("change --trips: trips times nodes may reach %d", maxGraphValues)
	}
	if slices.ContainsFunc(in.Data, func(entry string) bool { return parseDataFile(entry).isNumPy() }) {
		return nil, diag.Errorf(diag.Pos{File: s.file}, "NumPy data applies to C, and this is a graph").WithHint("give its arrays as JSON")
	}
	given, err := in.given()
	if err != nil {
		return nil, err
	}
	launch := s.graph.SeededLaunch(in.Seed, trips)
	for _, file := range given.JSON {
		if err := readGraphData(file.Name, file.Text, s.graph, &launch); err != nil {
			return nil, err
		}
	}
	run, err := s.runLaunch(launch)
	if ctx.Err() != nil { // the limit on values keeps a run to a second or two
		return nil, context.Cause(ctx)
	}
	return run, err
}

func (s *graphSource) runLaunch(launch opgraph.Launch) (*Run, error) {
	fitted := &graphSource{file: s.file, graph: s.graph.Clone()}
	possible, err := analysis.OrderAccesses(fitted.graph)
	if err != nil {
		return nil, err
	}
	wrapped, err := analysis.OrderCollisions(fitted.graph, launch)
	if err != nil {
		return nil, err
	}
	want, err := evaluate(s.graph, launch)
	if err != nil {
		return nil, err
	}
	return &Run{Warnings: orderWarnings(s.graph, possible, wrapped), source: fitted, reference: &graphRun{graphTrace: want, launch: launch}}, nil
}

// orderWarnings tells of the order edges that the graph lacked, as they may raise its II.
func orderWarnings(g *opgraph.Graph, possible, wrapped []opgraph.Order) (warnings []string) {
	if len(possible) > 0 {
		from, to := &g.Nodes[possible[0].From], &g.Nodes[possible[0].To]
		warnings = append(warnings, fmt.Sprintf("%q and %q may reach one element of %s, and no edge orders them, so mapping adds %s (here distance=%d); "+
			"if they never do, give them arrays of their own", from.Name, to.Name, from.Array, diag.Count(len(possible), "order edge"), possible[0].Distance))
	}
	if len(wrapped) > 0 {
		from, to := &g.Nodes[wrapped[0].From], &g.Nodes[wrapped[0].To]
		warnings = append(warnings, fmt.Sprintf("%q and %q reach one element of %s only because an address wraps around it, so mapping adds %s that fit this data alone; "+
			"make the array longer, or state the dependence with kind=order (here distance=%d)", from.Name, to.Name, from.Array, diag.Count(len(wrapped), "order edge"), wrapped[0].Distance))
	}
	return warnings
}

// graphTrace is a run of a graph on the CPU.
type graphTrace struct {
	graphValues
	values [][]opgraph.Word // by node, then by iteration
}

func evaluate(g *opgraph.Graph, l opgraph.Launch) (t graphTrace, err error) {
	if len(g.Nodes) > 2*maxGraphValues/max(l.Trips, 1) { // rewriting adds nodes
		return t, diag.Errorf(diag.Pos{}, "the rewritten graph has %d nodes, too many for %d trips", len(g.Nodes), l.Trips).WithHint("lower --trips")
	}
	l.Memory = l.Memory.Clone()
	t = graphTrace{graphValues: graphValues{graph: g, memory: l.Memory}, values: make([][]opgraph.Word, len(g.Nodes))}
	for id := range t.values {
		t.values[id] = make([]opgraph.Word, 0, l.Trips)
	}
	t.outcome, err = g.Evaluate(l, func(_ int, values []opgraph.Word) {
		for id, value := range values {
			t.values[id] = append(t.values[id], value)
		}
	})
	return t, err
}

type graphRun struct {
	graphTrace
	launch opgraph.Launch // with memory as it was before
}

// expectation is what a unit should give in a context.
type expectation struct {
	*Placement
	valueType opgraph.Type
	values    []opgraph.Word // by iteration
	seen      int
}

func (r *graphRun) verify(ctx context.Context, a *array) (verdict, error) {
	if len(a.program.loops) != 1 {
		return verdict{}, fmt.Errorf("the program has %d loops, and its graph is one", len(a.program.loops))
	}
	expectations, bySlot, err := r.expectations(a.program)
	if err != nil {
		return verdict{}, err
	}
	var mismatch string
	launch := r.launch
	launch.Memory = launch.Memory.Clone()
	outcome, err := a.launch(ctx, 0, launch, func(at arch.Slot, iteration int, value opgraph.Word) {
		e := bySlot[at]
		if e == nil || iteration >= len(e.values) { // an iteration past an exit may start
			return
		}
		e.seen++
		if got, want := e.valueType.Wrap(value), e.values[iteration]; got != want && mismatch == "" {
			mismatch = fmt.Sprintf("node %q (%s on %s), iteration %d: %s", e.Name, e.Opcode, e.Unit, iteration, wordDiffers(e.valueType, got, want))
		}
	})
	if err != nil {
		return verdict{}, err
	}
	got := &graphValues{graph: r.graph, memory: launch.Memory, outcome: outcome}
	mismatch = cmp.Or(mismatch, got.firstDifference(&r.graphValues))
	for _, e := range expectations {
		if e.seen != len(e.values) {
			mismatch = cmp.Or(mismatch, fmt.Sprintf("node %q (%s on %s) ran in %d iterations of %d", e.Name, e.Opcode, e.Unit, e.seen, len(e.values)))
		}
	}
	return verdict{final: got, mismatch: mismatch}, nil
}

// expectations takes a node's values from the graph as it was given, so that the passes are checked too.
// Only those of the nodes that passes or the mapper added come from the mapped graph.
func (r *graphRun) expectations(p *Program) ([]*expectation, map[arch.Slot]*expectation, error) {
	loop := &p.loops[0]
	mapped, err := evaluate(loop.Graph.Graph, r.launch)
	if err != nil {
		return nil, nil, err
	}
	byName := map[string]expectation{}
	for _, trace := range []graphTrace{mapped, r.graphTrace} {
		for id, n := range trace.graph.Nodes {
			byName[n.Name] = expectation{valueType: n.ResultType(), values: trace.values[id]}
		}
	}
	var all []*expectation
	bySlot := map[arch.Slot]*expectation{}
	for i := range loop.Placement {
		e, known := byName[loop.Placement[i].Name]
		if e.Placement = &loop.Placement[i]; !known {
			return nil, nil, fmt.Errorf("the program places %q, which its graph lacks", e.Name)
		}
		unit := slices.IndexFunc(p.machine.Units, func(u arch.Unit) bool { return u.Name == e.Unit })
		all, bySlot[arch.Slot{Unit: arch.UnitID(unit), Context: e.Cycle % loop.II}] = append(all, &e), &e
	}
	return all, bySlot, nil
}

func (v *graphValues) firstDifference(want *graphValues) string {
	if v.outcome.Trips != want.outcome.Trips {
		return fmt.Sprintf("the array ran %d iterations, and the CPU %d", v.outcome.Trips, want.outcome.Trips)
	}
	for _, array := range want.memory.Arrays {
		got := v.memory.Elements(array)
		for i, w := range want.memory.Elements(array) {
			if got[i] != w {
				return fmt.Sprintf("%s[%d]: %s", array.Name, i, wordDiffers(array.Type, got[i], w))
			}
		}
	}
	for _, n := range want.graph.Nodes {
		got, delivered := v.outcome.Outputs[n.Name]
		switch w, wanted := want.outcome.Outputs[n.Name]; {
		case delivered != wanted:
			return fmt.Sprintf("output %q: only one of the array and the CPU delivered it", n.Name)
		case got != w:
			return fmt.Sprintf("output %q: %s", n.Name, wordDiffers(n.Type, got, w))
		}
	}
	return ""
}

func wordDiffers(t opgraph.Type, got, want opgraph.Word) string {
	return differs(t.Format(got), t.Format(want))
}
