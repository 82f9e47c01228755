// This file is the meaning of a graph: its iterations run one after another,
// each in topological order. Passes and mappings are checked against it.

package opgraph

import (
	"iter"
	"math/bits"
)

// The operands of a phi.
const (
	PhiFirst = 0
	PhiLater = 1
)

// Launch is what the host provides for one run of a loop.
type Launch struct {
	Memory  *Memory // the run changes it
	LiveIns map[string]Word
	Trips   int
	// Limit, unless it is 0, ends a routine's run when its [Outcome.Work] gets there. That stops one which has gone astray.
	Limit int64
}

// Outcome is what the host reads after a run.
type Outcome struct {
	Outputs map[string]Word // the last value that each output node delivered, if any, by the node's name
	Trips   int             // fewer than the launch asked for if an exit ended the run; of a routine, the most in one run of a loop
	Work    int64           // of a routine, the iterations of its loops and the runs of its straight blocks
}

// Evaluate runs g, one iteration after another. After each it calls observe, unless that is nil,
// with every node's value by NodeID; the slice is reused. An array or live-in that l lacks is an error.
func (g *Graph) Evaluate(l Launch, observe func(iteration int, values []Word)) (Outcome, error) {
	e, err := NewEvaluator(g)
	if err != nil {
		return Outcome{}, err
	}
	return e.Evaluate(l, observe)
}

// Evaluate is [Graph.Evaluate].
func (e *Evaluator) Evaluate(l Launch, observe func(iteration int, values []Word)) (Outcome, error) {
	if e.graph.HasShortAddresses && l.Memory != nil {
		var arrays []string
		for id := range e.graph.Nodes {
			arrays = append(arrays, e.graph.Nodes[id].Array)
		}
		var join func()
		l.Memory, join = l.Memory.WithHalves(arrays)
		defer join()
	}
	if err := e.start(l); err != nil {
		return Outcome{}, err
	}
	for e.running() {
		e.runIteration()
		if observe != nil {
			observe(e.iteration-1, e.values)
		}
	}
	outcome := Outcome{Outputs: map[string]Word{}, Trips: e.iteration}
	for id := range e.states {
		if state := &e.states[id]; state.delivered {
			outcome.Outputs[e.graph.Nodes[id].Name] = state.lastDelivered
		}
	}
	outcome.JoinHalves()
	return outcome, nil
}

// TraceAccesses runs g as Evaluate does, and tells visit of each load and store, with the address of the word that it touches.
func (g *Graph) TraceAccesses(l Launch, visit func(iteration int, id NodeID, word int)) error {
	e, err := NewEvaluator(g)
	if err == nil {
		err = e.start(l)
	}
	if err != nil {
		return err
	}
	e.onAccess = visit
	for e.running() {
		e.runIteration()
	}
	return nil
}

// Evaluator runs one graph many times, and prepares for that once. The graph must not change, and goroutines may not share an Evaluator.
type Evaluator struct {
	graph     *Graph
	launch    Launch
	order     []NodeID
	carried   []NodeID // the nodes that a later iteration reads
	values    []Word
	states    []nodeState
	iteration int
	exited    bool
	onAccess  func(iteration int, id NodeID, word int) // may be nil
}

type nodeState struct {
	immediate     Word // the node's Value, or an access's Offset
	array         Array
	elements      Elements // of the array
	history       []Word   // a ring of earlier values, whose length is a power of two
	lastDelivered Word
	delivered     bool
}

// NewEvaluator fails if g has a cycle within one iteration.
func NewEvaluator(g *Graph) (*Evaluator, error) {
	order, err := g.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	e := &Evaluator{graph: g, order: order, values: make([]Word, len(g.Nodes)), states: make([]nodeState, len(g.Nodes))}
	reach := make([]int, len(g.Nodes))
	for id := range g.Nodes {
		for _, arg := range g.Nodes[id].Args {
			reach[arg.Node] = max(reach[arg.Node], arg.Distance)
		}
	}
	for id, distance := range reach {
		if distance > 0 {
			e.states[id].history = make([]Word, 1<<bits.Len(uint(distance-1)))
			e.carried = append(e.carried, NodeID(id))
		}
	}
	return e, nil
}

func (e *Evaluator) start(l Launch) error {
	e.launch, e.iteration, e.exited = l, 0, false
	for id := range NodeID(len(e.states)) {
		n, state := &e.graph.Nodes[id], &e.states[id]
		for name := range n.liveIns() {
			if _, given := l.LiveIn(name); !given {
				return e.graph.errorAt(id, "the launch has no live-in %q", name)
			}
		}
		state.immediate, state.delivered = e.resolve(n.Value), false
		if n.Op.Class() == ClassMemory {
			given := l.Memory != nil
			if given {
				state.array, given = l.Memory.Find(n.Array)
			}
			if !given {
				return e.graph.errorAt(id, "the launch has no array %q", n.Array)
			}
			state.elements = l.Memory.Elements(state.array)
			state.immediate = e.resolve(n.Offset) - Word(state.array.First)
		}
	}
	return nil
}

// LiveIns returns the names of the live-ins that g reads.
func (g *Graph) LiveIns() map[string]bool {
	names := map[string]bool{}
	for i := range g.Nodes {
		for name := range g.Nodes[i].liveIns() {
			names[name] = true
		}
	}
	return names
}

// liveIns yields the name of each live-in that the node holds, perhaps more than once.
func (n *Node) liveIns() iter.Seq[string] {
	return func(yield func(string) bool) {
		visit := func(m Immediate) bool { return m.LiveIn == "" || yield(m.LiveIn) }
		if !visit(n.Value) || !visit(n.Offset) {
			return
		}
		for _, arg := range n.Args {
			for _, initial := range arg.Init {
				if !visit(initial) {
					return
				}
			}
		}
	}
}

func (e *Evaluator) resolve(m Immediate) Word {
	if m.LiveIn != "" {
		w, _ := e.launch.LiveIn(m.LiveIn)
		return w
	}
	return m.Word
}

func (e *Evaluator) running() bool { return e.iteration < e.launch.Trips && !e.exited }

func (e *Evaluator) runIteration() {
	for _, id := range e.order {
		e.values[id] = e.run(id)
	}
	for _, id := range e.carried {
		history := e.states[id].history
		history[e.iteration&(len(history)-1)] = e.values[id]
	}
	e.iteration++
}

func (e *Evaluator) read(arg *Operand) Word {
	switch {
	case arg.Distance == 0:
		return e.values[arg.Node]
	case e.iteration < arg.Distance:
		return e.resolve(arg.Init[e.iteration])
	}
	history := e.states[arg.Node].history
	return history[(e.iteration-arg.Distance)&(len(history)-1)]
}

func (e *Evaluator) run(id NodeID) Word {
	n, state := &e.graph.Nodes[id], &e.states[id]
	switch n.Op {
	case Const, LiveIn, Input:
		return n.Type.Wrap(state.immediate)
	case Phi:
		if e.iteration < n.Args[PhiLater].Distance {
			return n.Type.Wrap(e.read(&n.Args[PhiFirst]))
		}
		return n.Type.Wrap(e.read(&n.Args[PhiLater]))
	}
	var operands [3]Word
	for i := range n.Args {
		operands[i] = e.read(&n.Args[i])
	}
	if i, predicated := n.Predicate(); predicated && operands[i] == 0 {
		return 0
	}
	switch n.Op {
	case Load, Store:
		return e.access(id, operands[0], operands[1])
	case PackedLoad, PackedStore:
		return e.accessPacked(id, operands[0], operands[1])
	case Output:
		state.lastDelivered, state.delivered = n.Type.Wrap(operands[0]), true
		return state.lastDelivered
	case Exit:
		e.exited = e.exited || operands[0] != 0
	}
	return n.Op.Evaluator()(n.Form, operands[0], operands[1], operands[2])
}

// access runs a load or store. In an empty array it acts as under a false predicate.
func (e *Evaluator) access(id NodeID, address, stored Word) Word {
	n, state := &e.graph.Nodes[id], &e.states[id]
	if state.array.Len == 0 {
		return 0
	}
	if address += state.immediate; e.graph.HasShortAddresses {
		address = ShortAddress(address, state.array.Len)
	}
	index := ElementIndex(address, state.array.Len)
	if e.onAccess != nil {
		e.onAccess(e.iteration, id, state.array.Base+index)
	}
	if n.Op == Store {
		state.elements.Set(index, n.Type.Wrap(stored))
		return n.Type.Wrap(stored)
	}
	return n.Type.Wrap(state.elements.At(index))
}

// accessPacked is access for all the elements of a packed word.
func (e *Evaluator) accessPacked(id NodeID, address, stored Word) Word {
	state := &e.states[id]
	if state.array.PackedLen() == 0 {
		return 0
	}
	first := ElementIndex(address+state.immediate, state.array.PackedLen()) &^ (state.array.Lanes() - 1)
	for lane := 0; lane < state.array.Lanes() && e.onAccess != nil; lane++ {
		e.onAccess(e.iteration, id, state.array.Base+first+lane)
	}
	if e.graph.Nodes[id].Op.Stores() {
		state.elements.SetPacked(first, I32.Wrap(stored))
	}
	return state.elements.Packed(first)
}
