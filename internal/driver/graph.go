// This file runs and verifies a kernel that is given as a graph. Many graphs store nothing,
// so verification compares every mapped node's value in every iteration.

package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/frontend"
	"cgramap/frontend/data"
	"cgramap/frontend/region"
	"cgramap/internal/diag"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
)

// DefaultTrips is the number of iterations that a graph runs, unless its inputs say otherwise.
const DefaultTrips = 64

// maxGraphValues bounds trips times nodes, since a run keeps them all.
const maxGraphValues = 1 << 25

// Graph is a kernel that is one loop's body.
type Graph struct {
	File  string // for messages
	Graph *opgraph.Graph
}

func (k *Graph) prepare(p *Pipeline) (lowerer, error) {
	for _, pass := range p.Named {
		if pass.Level == IRLevel {
			return nil, diag.Errorf(diag.Pos{File: k.File}, "the pass %s applies to C, and this is a graph", pass.Name)
		}
	}
	return func(p *Pipeline, _ frontend.Plan) (*Lowered, error) {
		lowered := &Lowered{Parts: frontend.Parts{Routines: []region.Routine{{Routine: opgraph.OneLoop(k.Graph.Clone())}}}}
		return lowered, p.rewriteGraphs(lowered)
	}, nil
}

// Run evaluates the graph.
func (k *Graph) Run(ctx context.Context, in Inputs) (*Run, error) {
	if len(in.Args) > 0 {
		return nil, diag.Errorf(diag.Pos{File: k.File}, "%s applies to C, and this is a graph", diag.Args).WithHint("give its live-ins with %s", diag.Data)
	}
	trips := cmp.Or(in.Trips, DefaultTrips)
	if most := maxGraphValues / max(len(k.Graph.Nodes), 1); trips < 0 || trips > most {
		return nil, diag.Errorf(diag.Pos{File: k.File}, "a graph of this size runs 1 to %d trips, not %d", most, trips).
			WithHint("change %s: trips times nodes may reach %d", diag.Trips, maxGraphValues)
	}
	if slices.ContainsFunc(in.Data, func(entry string) bool { return parseDataFile(entry).isNumPy() }) {
		return nil, diag.Errorf(diag.Pos{File: k.File}, "NumPy data applies to C, and this is a graph").WithHint("give its arrays as JSON")
	}
	given, err := in.read()
	if err != nil {
		return nil, err
	}
	launch, err := k.Graph.SeededLaunchWith(in.Seed, trips, func(l *opgraph.Launch) error {
		for _, file := range given.JSON {
			if err := data.ReadGraphJSON(file.Name, file.Text, k.Graph, l); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	run, err := k.RunLaunch(launch)
	if ctx.Err() != nil { // the limit on values keeps a run to a second or two
		return nil, context.Cause(ctx)
	}
	return run, err
}

// RunLaunch is Run on inputs that are at hand.
func (k *Graph) RunLaunch(launch opgraph.Launch) (*Run, error) {
	fitted, launch := &Graph{k.File, k.Graph.Clone()}, k.Graph.WithLengths(launch)
	possible, err := analysis.OrderAccesses(fitted.Graph)
	if err != nil {
		return nil, err
	}
	wrapped, err := analysis.OrderCollisions(fitted.Graph, launch)
	if err != nil {
		return nil, err
	}
	want, err := evaluate(k.Graph, launch)
	if err != nil {
		return nil, err
	}
	strays, err := k.Graph.Strays(launch)
	if err != nil {
		return nil, err
	}
	fitted.Graph.WrapByRemainder(strays)
	warnings := orderWarnings(k.Graph, possible, wrapped)
	if len(strays) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s, so mapping adds %s; to avoid that, give the array a length that is a power of two",
			describeStray(k.Graph, strays[0]), diag.Count(len(strays), "remainder")))
	}
	return &Run{Warnings: warnings, Kernel: fitted, reference: &graphRun{graphTrace: want, launch: fitted.Graph.WithLengths(launch)}}, nil
}

func describeStray(g *opgraph.Graph, s opgraph.Stray) string {
	n := &g.Nodes[s.Node]
	return fmt.Sprintf("on this data %q has the address %d, further outside the %d elements of %s than a memory port can wrap", n.Name, s.Address, s.Length, n.Array)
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
	data.GraphValues
	values [][]opgraph.Word // by node, then by iteration
}

func evaluate(g *opgraph.Graph, l opgraph.Launch) (t graphTrace, err error) {
	if len(g.Nodes) > 2*maxGraphValues/max(l.Trips, 1) { // passes add nodes
		return t, diag.Errorf(diag.Pos{}, "the rewritten graph has %d nodes, too many for %d trips", len(g.Nodes), l.Trips).WithHint("lower %s", diag.Trips)
	}
	l.Memory = l.Memory.Clone()
	t = graphTrace{GraphValues: data.GraphValues{Graph: g, Memory: l.Memory}, values: make([][]opgraph.Word, len(g.Nodes))}
	for id := range t.values {
		t.values[id] = make([]opgraph.Word, 0, l.Trips)
	}
	t.Outcome, err = g.Evaluate(l, func(_ int, values []opgraph.Word) {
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

func (r *graphRun) Results() Values { return &r.GraphValues }

// expectation is what a unit should give in a context.
type expectation struct {
	Node
	valueType opgraph.Type
	values    []opgraph.Word // by iteration
	seen      int
}

func (r *graphRun) compare(ctx context.Context, s *simulation) error {
	if len(s.program.Blocks) != 1 {
		return fmt.Errorf("the program has %d loops, and its graph is one", len(s.program.Blocks))
	}
	expectations, err := r.expectations(&s.program.Blocks[0], s.program.Target.Machine())
	if err != nil {
		return err
	}
	bySlot := map[arch.Slot]*expectation{}
	for _, e := range expectations {
		bySlot[e.Slot] = e
	}
	describe := func(e *expectation) string {
		return fmt.Sprintf("node %q (%s on %s)", e.Name, e.Opcode, s.program.Target.Machine().Units[e.Slot.Unit].Name)
	}
	launch := r.launch
	launch.Memory, launch.Limit = launch.Memory.Clone(), int64(launch.Trips)+1 // damaged bits may branch for ever
	outcome, err := s.launch(ctx, 0, launch, func(at arch.Slot, iteration int, value opgraph.Word) {
		e := bySlot[at]
		if e == nil || iteration >= len(e.values) { // an iteration past an exit may start
			return
		}
		e.seen++
		if got, want := e.valueType.Wrap(value), e.values[iteration]; got != want && s.Mismatch == "" {
			s.Mismatch = fmt.Sprintf("%s, iteration %d: %s", describe(e), iteration, wordDiffers(e.valueType, got, want))
		}
	})
	if err != nil {
		return err
	}
	if outcome.Work >= launch.Limit {
		s.Mismatch = "the array goes on after the loop's last iteration"
		return nil
	}
	got := &data.GraphValues{Graph: r.Graph, Memory: launch.Memory, Outcome: outcome}
	s.Results, s.Mismatch = got, cmp.Or(s.Mismatch, firstDifference(got, &r.GraphValues))
	for _, e := range expectations {
		if e.seen != len(e.values) {
			s.Mismatch = cmp.Or(s.Mismatch, fmt.Sprintf("%s ran in %d iterations of %d", describe(e), e.seen, len(e.values)))
		}
	}
	return nil
}

// expectations takes a node's values from the graph as it was given, so that the passes are checked too.
// Only those of the nodes that passes or the mapper added come from the mapped graph.
func (r *graphRun) expectations(loop *Block, m *arch.Machine) (all []*expectation, _ error) {
	if err := r.checkAddresses(m); err != nil {
		return nil, err
	}
	if err := r.checkStrays(addressedBy(m, loop.Graph)); err != nil {
		return nil, err
	}
	mapped, err := evaluate(addressedBy(m, loop.Graph), r.launch)
	if err != nil {
		return nil, err
	}
	byName := map[string]expectation{}
	for _, trace := range []graphTrace{mapped, r.graphTrace} {
		for id, n := range trace.Graph.Nodes {
			byName[n.Name] = expectation{valueType: n.ResultType(), values: trace.values[id]}
			if half := n.ResultType().Bits() / 2; half >= opgraph.ShortBits { // a narrower machine has its two words
				t := opgraph.IntType(half, false)
				low, high := expectation{valueType: t}, expectation{valueType: t}
				for _, w := range trace.values[id] {
					low.values, high.values = append(low.values, t.Wrap(w)), append(high.values, t.Wrap(w>>half))
				}
				byName[opgraph.LowName(n.Name, half)], byName[opgraph.HighName(n.Name, half)] = low, high
			}
		}
	}
	for _, node := range loop.Nodes {
		e, known := byName[node.Name]
		if !known {
			return nil, fmt.Errorf("the program places %q, which its graph lacks", node.Name)
		}
		e.Node = node
		all = append(all, &e)
	}
	return all, nil
}

func addressedBy(m *arch.Machine, g *opgraph.Graph) *opgraph.Graph {
	own := *g
	own.HasShortAddresses = m.HasShortWords()
	return &own
}

// checkAddresses refuses a run in which an address wraps around its array to another element than its low 16 bits do, if those are all that count.
func (r *graphRun) checkAddresses(m *arch.Machine) error {
	if !m.HasShortWords() {
		return nil
	}
	short, err := evaluate(addressedBy(m, r.Graph), r.launch)
	if err == nil && (firstDifference(&short.GraphValues, &r.GraphValues) != "" || !slices.EqualFunc(short.values, r.values, slices.Equal)) {
		err = &mapper.Refusal{Reason: fmt.Errorf("on this data an address of the graph needs more than the 16 bits that %s has; mask it, or use wider units", m.Name)}
	}
	return err
}

// checkStrays refuses a run that needs a remainder which the mapped graph lacks, since it was mapped with other data.
func (r *graphRun) checkStrays(mapped *opgraph.Graph) error {
	strays, err := mapped.Strays(r.launch)
	if i := slices.IndexFunc(strays, func(s opgraph.Stray) bool { return !s.IsSkipped }); i >= 0 {
		return &mapper.Refusal{Reason: fmt.Errorf("%s; map the graph with this data, or give the array a length that is a power of two", describeStray(mapped, strays[i]))}
	}
	return err
}

func firstDifference(got, want *data.GraphValues) string {
	if got.Trips != want.Trips {
		return fmt.Sprintf("the array ran %d iterations, and the CPU %d", got.Trips, want.Trips)
	}
	for _, array := range want.Memory.Arrays {
		ours, wanted := got.Memory.Elements(array), want.Memory.Elements(array)
		if i := ours.Difference(wanted); i >= 0 {
			return fmt.Sprintf("%s[%d]: %s", array.Name, i, wordDiffers(array.Type, ours.At(i), wanted.At(i)))
		}
	}
	for _, n := range want.Graph.Nodes {
		word, delivered := got.Outputs[n.Name]
		switch w, wanted := want.Outputs[n.Name]; {
		case delivered != wanted:
			return fmt.Sprintf("output %q: only one of the array and the CPU delivered it", n.Name)
		case word != w:
			return fmt.Sprintf("output %q: %s", n.Name, wordDiffers(n.Type, word, w))
		}
	}
	return ""
}

func wordDiffers(t opgraph.Type, got, want opgraph.Word) string {
	return differs(t.Format(got), t.Format(want))
}
