// This file follows paths through muxes, units and the controller. Each step stands for one piece of the Verilog of package rtl.

package timing

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

const (
	countBits = 32
	stageBits = 12
)

type tracer struct {
	*arch.Machine
	model     *Model
	functions []arch.Function
	unitOf    map[arch.ResourceID]*arch.Unit // by its result

	register  Path // which has no gates
	field     Path // of the current context, decoded
	iteration Path // the round less an operation's stage
	arrivals  []Path
	visited   []bool
	longest   Path // of those that have reached a register or an output port
}

// Longest returns m's longest path.
func (model *Model) Longest(m *arch.Machine) Path {
	start := Path{weights: &model.Weights}
	t := &tracer{
		Machine: m, model: model, functions: m.Functions(), unitOf: map[arch.ResourceID]*arch.Unit{},
		register: start, field: start.gates(1), iteration: start.gates(1).add(countBits),
		arrivals: make([]Path, len(m.Resources)), visited: make([]bool, len(m.Resources)), longest: start,
	}
	if m.IsCompact() {
		t.field = t.field.gates(3)
	}
	for id := range m.Units {
		t.unitOf[m.Units[id].Result] = &m.Units[id]
	}
	for id := range m.Resources {
		if r := &m.Resources[id]; r.Kind == arch.Register {
			t.end(t.choice(r))
		}
	}
	for id := range m.Units {
		t.end(t.value(&m.Units[id]))
	}
	t.traceController(t.traceMemory())
	return t.longest
}

func (t *tracer) end(p Path) { t.longest = latest(t.longest, p) }

// arrival returns the longest path to a resource's word. No legal configuration closes a loop of muxes,
// so the search, which goes depth first, cuts each loop where it comes back to a resource on its own way.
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
		t.arrivals[id] = t.result(t.unitOf[id])
	}
	return t.arrivals[id]
}

// choice returns the path through a mux, or through the one before a register.
func (t *tracer) choice(r *arch.Resource) Path {
	p := t.field.reduce(levels(len(r.Inputs) + 1))
	for _, input := range r.Inputs {
		p = latest(p, t.arrival(input))
	}
	return p.gates(1).mux(len(r.Inputs))
}

// starts returns the path to the test that an operation is live, which is as long as that for an operand's initial word.
func (t *tracer) starts() Path { return t.iteration.compare(countBits) }

func (t *tracer) operands(u *arch.Unit) Path {
	p := t.iteration.reduce(countBits)
	for _, mux := range u.Operands {
		p = latest(p, t.arrival(mux))
	}
	return p.gates(1)
}

// value returns the path to what enters a unit's pipeline. All functions share that signal, whatever their delays.
func (t *tracer) value(u *arch.Unit) Path {
	deepest, functions := 0, 0
	for _, f := range t.functions {
		if u.Has(f) {
			deepest, functions = max(deepest, t.functionDepth(u, f)), functions+1
		}
	}
	operands := t.operands(u)
	computed := operands.then(deepest, operatorGate).mux(functions)
	carried := latest(t.starts(), operands.reduce(t.Bits))
	if u.AccessesMemory() {
		carried = latest(carried, t.access(u).acts)
	}
	return latest(computed, carried.gates(4)).gates(2)
}

// result is straight from a register unless a function has no delay. A scratchpad's word is still to be aligned and wrapped.
func (t *tracer) result(u *arch.Unit) Path {
	p := t.register
	if t.Scratchpad != nil && u.AccessesMemory() {
		p = p.mux(t.Scratchpad.Banks).gates(12)
	}
	for _, f := range t.functions {
		if u.Has(f) && u.Timing(f).Delay == 0 {
			return latest(p, t.value(u))
		}
	}
	return p
}

// traceController follows exits, branches and the stall to the address of the next context, which is read in the same clock.
func (t *tracer) traceController(stall Path) {
	exit, exits, results := t.register, 0, t.register
	for id := range t.Units {
		u := &t.Units[id]
		if u.Has(arch.FunctionOf(opgraph.Exit)) {
			exit, exits = latest(exit, t.starts(), t.operands(u).reduce(t.Bits)), exits+1
		}
		results = latest(results, t.arrival(u.Result))
	}
	trips := t.field.gates(1)
	if exits > 0 {
		for range levels(exits) {
			exit = exit.compare(stageBits + 1).gates(1)
		}
		trips = exit.gates(2).add(countBits).gates(1)
	}
	finishes := latest(trips.addAgain(countBits), t.field.add(countBits)).compare(countBits)
	next := latest(stall, finishes).gates(2)
	if t.Control == arch.ArrayControl {
		flag := results.reduce(t.Bits).gates(1).mux(len(t.Units))
		next = latest(next, flag.gates(1).add(levels(t.Contexts)).gates(2))
	}
	t.end(next.gates(2).mux(t.Contexts))
}
