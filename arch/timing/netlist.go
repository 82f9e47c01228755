// This file follows paths through a machine. Each step stands for one piece of the Verilog of package rtl.

package timing

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

const (
	countBits   = 32
	addressBits = 32
	stageBits   = 12
)

type tracer struct {
	*arch.Machine
	functions []arch.Function
	unitOf    map[arch.ResourceID]*arch.Unit // by its result
	register  Path                           // which has no gates
	field     Path                           // of the current context
	iteration Path
	arrivals  []Path // by resource
	visited   []bool
	ends      Path // the longest that has reached a register or an output port
	requests  Path // to memory
	exits     Path
	ports     int
	exiting   int
}

// Longest returns m's longest path.
func (w *Weights) Longest(m *arch.Machine) Path {
	start := Path{weights: w}
	t := &tracer{
		Machine: m, functions: m.Functions(), unitOf: map[arch.ResourceID]*arch.Unit{}, register: start, field: start.gates(1),
		arrivals: make([]Path, len(m.Resources)), visited: make([]bool, len(m.Resources)), ends: start, requests: start, exits: start,
	}
	t.iteration = t.field.add(countBits)
	for id := range m.Units {
		t.unitOf[m.Units[id].Result] = &m.Units[id]
	}
	results := start
	for id := range m.Units {
		u := &m.Units[id]
		results = latest(results, t.arrival(u.Result))
		t.traceUnit(u)
	}
	for id := range m.Resources {
		if r := &m.Resources[id]; r.Kind == arch.Register {
			t.end(t.choice(r))
		}
	}
	t.traceController(results)
	return t.ends
}

func (t *tracer) end(p Path) { t.ends = latest(t.ends, p) }

// arrival returns the longest path to a resource's word. No legal configuration closes a loop of muxes,
// so a path that comes back to a resource on its own way starts there.
func (t *tracer) arrival(id arch.ResourceID) Path {
	if t.visited[id] {
		return t.arrivals[id]
	}
	t.visited[id], t.arrivals[id] = true, t.register
	switch r := &t.Resources[id]; r.Kind {
	case arch.Constant:
		t.arrivals[id] = t.field
	case arch.Mux:
		t.arrivals[id] = t.choice(r)
	case arch.Result:
		t.arrivals[id] = t.value(t.unitOf[id], func(delay uint8) bool { return delay == 0 })
	}
	return t.arrivals[id]
}

func (t *tracer) choice(r *arch.Resource) Path {
	p := t.field.reduce(levels(len(r.Inputs) + 1))
	for _, input := range r.Inputs {
		p = latest(p, t.arrival(input))
	}
	return p.gates(1).mux(len(r.Inputs))
}

// operands returns the path to a unit's operands, each of which is an initial word in the first iterations.
func (t *tracer) operands(u *arch.Unit) Path {
	p := t.iteration.reduce(countBits)
	for _, mux := range u.Operands {
		p = latest(p, t.arrival(mux))
	}
	return p.gates(1)
}

// value returns the path to the value of those of a unit's functions whose delay counts.
func (t *tracer) value(u *arch.Unit, counts func(delay uint8) bool) Path {
	deepest, functions, isReached := 0, 0, false
	for _, f := range t.functions {
		if u.Has(f) { // all share one operator, whose value goes to every place where one of them enters the pipeline
			deepest, functions = max(deepest, operatorDepth(t.Machine, u, f)), functions+1
			isReached = isReached || counts(u.Timing(f).Delay)
		}
	}
	if !isReached {
		return t.register
	}
	return t.operands(u).then(deepest, operatorGate).mux(functions).gates(2)
}

func (t *tracer) traceUnit(u *arch.Unit) {
	t.end(t.value(u, func(uint8) bool { return true }))
	if u.Has(arch.FunctionOf(opgraph.Exit)) {
		t.exits, t.exiting = latest(t.exits, t.operands(u).reduce(t.Bits).gates(2)), t.exiting+1
	}
	if u.AccessesMemory() {
		t.requests, t.ports = latest(t.requests, t.address(u)), t.ports+1
	}
}

func (t *tracer) address(u *arch.Unit) Path {
	width, p := min(t.IntegerBits(), addressBits), t.operands(u)
	if u.Generator {
		p = latest(p, t.iteration.then(opcodeDepth(opgraph.Mul, width), operatorGate)).gates(1)
	}
	if u.Offset != arch.NoResource {
		p = latest(p, t.arrival(u.Offset)).add(width)
	}
	if t.Scratchpad != nil {
		return p.add(addressBits).mux(4).add(addressBits)
	}
	return p.gates(2).add(addressBits).gates(1).add(addressBits).gates(1).add(addressBits)
}

func (t *tracer) traceController(results Path) {
	t.end(t.requests)
	stall := t.register
	if t.Scratchpad != nil || t.Banks > 0 && t.ports > 1 {
		stall = t.requests.gates(4).reduce(t.ports).reduce(t.ports)
	}
	exit := t.exits
	for range levels(t.exiting) {
		exit = exit.compare(stageBits + 1).gates(1)
	}
	next := latest(stall, exit.add(countBits).gates(1).add(countBits).reduce(countBits)).gates(2)
	if t.Control == arch.ArrayControl {
		next = latest(next, results.reduce(t.Bits).mux(len(t.Units)).gates(2).add(levels(t.Contexts)).gates(2))
	}
	t.end(next.gates(3).mux(t.Contexts))
}
