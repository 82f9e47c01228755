// Package legalize turns a graph into the operations that a machine has.
//
// Each pass keeps the graph's meaning, and a node that keeps its name keeps its value, so that
// a simulation can be compared with the original node by node.
//
// This package may change in any release.
package legalize

import (
	"fmt"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/schedule"
)

// Options say how far legalisation may go.
type Options struct {
	AsIs       bool // change only what the machine cannot run, and keep a slot for every node
	Wraps      bool // the graph is not from C: addresses may wrap around their arrays, and every node is a result
	Shifts     bool // multiply and divide by powers of two with shifts, though the machine could do so directly
	LookAhead  bool // give running maxima and minima of floats two iterations for a step
	OneCounter bool // compute what counters give from a single one
	Unfused    bool // use no fused operation
	Skip       []PassID
	// Bindings says which live-ins and outputs are among Variables, if the graph is a block of a routine.
	opgraph.Bindings
	Variables  []opgraph.Variable
	IsStraight bool
	// After, unless nil, gets a copy of the graph after each pass, skipped or not. Its error ends the run.
	After func(PassID, *opgraph.Graph) error
}

// addedPrefix starts the names of new nodes. It keeps them apart from those that passes have removed.
const addedPrefix = "map."

type rewriter struct {
	Options
	graph   *opgraph.Graph
	fabric  *fabric.Fabric
	machine *arch.Machine
	bits    int // of the widest integer that takes one word
	name    func(stem string) string
	line    int // of the node being rewritten, for the nodes that it adds
	steered map[opgraph.NodeID]bool
	// absorbed marks nodes that need no slot, unless some other placed node still reads them.
	absorbed map[opgraph.NodeID]bool

	copies      map[schedule.Constant]opgraph.NodeID // the latest copy of each immediate
	copyReaders map[schedule.Constant]int
	isCopy      map[opgraph.NodeID]bool
	delays      map[delay]opgraph.NodeID

	expansions []*expansion
	unsplit    error // why integers wider than a word are still whole
}

// Problem legalises a copy of g. An error names an operation that the machine cannot run at any II.
func Problem(g *opgraph.Graph, f *fabric.Fabric, o Options) (*schedule.Problem, error) {
	r, err := legalise(g, f, o)
	if err != nil {
		return nil, err
	}
	return r.problem()
}

func legalise(g *opgraph.Graph, f *fabric.Fabric, o Options) (*rewriter, error) {
	unique := g.Namer()
	r := &rewriter{
		Options: o, graph: g.Clone(), fabric: f, machine: f.Machine, bits: f.Machine.IntegerBits(), name: func(stem string) string { return unique(addedPrefix + stem) },
		steered: map[opgraph.NodeID]bool{}, absorbed: map[opgraph.NodeID]bool{}, isCopy: map[opgraph.NodeID]bool{},
		copies: map[schedule.Constant]opgraph.NodeID{}, copyReaders: map[schedule.Constant]int{}, delays: map[delay]opgraph.NodeID{},
	}
	r.graph.HasShortAddresses = r.machine.HasShortWords()
	for _, pass := range passes {
		if !slices.Contains(o.Skip, pass.ID) {
			if err := pass.run(r); err != nil {
				return nil, err
			}
		}
		if o.After != nil {
			if err := o.After(pass.ID, r.graph.Clone()); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// eachNode also visits the nodes that step adds.
func (r *rewriter) eachNode(step func(id opgraph.NodeID)) {
	for id := opgraph.NodeID(0); int(id) < len(r.graph.Nodes); id++ {
		r.line = r.node(id).Line
		if !r.node(id).IsImmediate() {
			step(id)
		}
	}
}

// node's result is stale once a node has been added.
func (r *rewriter) node(id opgraph.NodeID) *opgraph.Node { return &r.graph.Nodes[id] }

func (r *rewriter) emit(op opgraph.Opcode, t opgraph.Type, args ...opgraph.Operand) opgraph.Operand {
	n := opgraph.Node{Name: r.name(op.String()), Op: op, Form: opgraph.Form{Type: t}, Args: args, Line: r.line}
	return opgraph.Operand{Node: r.graph.Add(n)}
}

// become gives a node another operation. It keeps its name and its readers.
func (r *rewriter) become(id opgraph.NodeID, op opgraph.Opcode, t opgraph.Type, args ...opgraph.Operand) {
	n := r.node(id)
	*n = opgraph.Node{Name: n.Name, Op: op, Form: opgraph.Form{Type: t}, Args: args, Line: n.Line}
}

func (r *rewriter) immediate(t opgraph.Type, value opgraph.Immediate) opgraph.Operand {
	operand := r.emit(value.Opcode(), t)
	r.node(operand.Node).Value = value
	return operand
}

func (r *rewriter) literal(t opgraph.Type, value int64) opgraph.Operand {
	return r.immediate(t, opgraph.Immediate{Word: t.Wrap(opgraph.Word(value))})
}

// constant returns the immediate that an operand reads once its initial values are past.
func (r *rewriter) constant(arg opgraph.Operand) (schedule.Constant, bool) {
	n := r.node(arg.Node)
	if n.Value.LiveIn != "" {
		return schedule.Constant{Immediate: opgraph.Immediate{LiveIn: n.Value.LiveIn}, Type: n.Type}, n.IsImmediate()
	}
	return schedule.Constant{Immediate: opgraph.Immediate{Word: n.Type.Wrap(n.Value.Word)}}, n.IsImmediate()
}

// anyUnit reports whether some unit runs op and passes the test.
func (r *rewriter) anyUnit(op opgraph.Opcode, test func(u *arch.Unit) bool) bool {
	for i := range r.machine.Units {
		if u := &r.machine.Units[i]; u.Has(arch.FunctionOf(op)) && test(u) {
			return true
		}
	}
	return false
}

func (r *rewriter) has(op opgraph.Opcode, form opgraph.Form) bool {
	return r.anyUnit(op, func(u *arch.Unit) bool { return u.Fits(op, form) })
}

// addressType returns the type in which addresses are computed.
func (r *rewriter) addressType() opgraph.Type {
	return opgraph.IntType(min(r.bits, opgraph.I32.Bits()), true)
}

// resultType is that of a node's value, but for a comparison, whose 0 or 1 fits any word.
func (r *rewriter) resultType(n *opgraph.Node) opgraph.Type {
	if n.Op.IsComparison() {
		return r.addressType()
	}
	return n.Type
}

// replacePhi leaves a copy with an initial value or, if the first value is computed, a select.
func (r *rewriter) replacePhi(id opgraph.NodeID) {
	phi := *r.node(id)
	if phi.Op != opgraph.Phi {
		return
	}
	first, later := phi.Args[0], phi.Args[1]
	source := r.node(first.Node)
	initial, _ := r.constant(first)
	invariant := first.Distance == 0 && (source.IsImmediate() || source.Op == opgraph.Input)
	if later.Distance == 0 || invariant && (initial.LiveIn == "" || source.Type.Bits() >= phi.Type.Bits()) {
		later.Init = slices.Repeat([]opgraph.Immediate{initial.Immediate}, later.Distance)
		r.become(id, opgraph.Mov, phi.Type, later)
		return
	}
	later.Init = make([]opgraph.Immediate, later.Distance)
	isFirst := r.literal(opgraph.I32, 0)
	isFirst.Distance, isFirst.Init = later.Distance, slices.Repeat([]opgraph.Immediate{{Word: 1}}, later.Distance)
	r.become(id, opgraph.Select, phi.Type, isFirst, first, later)
}

// splitInitialValues leaves one initial word on each operand. A copy supplies the later ones.
func (r *rewriter) splitInitialValues(id opgraph.NodeID) {
	if r.machine.IsCompact() {
		r.delayOneByOne(id)
	}
	for i, arg := range r.node(id).Args {
		same := firstOtherInit(arg)
		if same < 0 {
			continue
		}
		rest := r.emit(opgraph.Mov, r.machine.CopyType(), opgraph.Operand{Node: arg.Node, Distance: arg.Distance - same, Init: arg.Init[same:]})
		r.node(id).Args[i] = opgraph.Operand{Node: rest.Node, Distance: same, Init: arg.Init[:same]}
	}
}

// firstOtherInit returns the first iteration whose initial value differs from that of iteration 0, or -1.
func firstOtherInit(arg opgraph.Operand) int {
	return slices.IndexFunc(arg.Init, func(m opgraph.Immediate) bool { return m != arg.Init[0] })
}

// orderAfterExits delays stores and outputs until the exits of the iteration before have shown that theirs runs.
func (r *rewriter) orderAfterExits() {
	for exit := range opgraph.NodeID(len(r.graph.Nodes)) {
		if r.node(exit).Op != opgraph.Exit {
			continue
		}
		for id := range opgraph.NodeID(len(r.graph.Nodes)) {
			if op := r.node(id).Op; op.Stores() || op == opgraph.Output {
				r.graph.Orders = append(r.graph.Orders, opgraph.Order{From: exit, To: id, Distance: 1})
			}
		}
	}
}

// describe names a node for a message.
func (r *rewriter) describe(id opgraph.NodeID) string {
	n := r.node(id)
	text := fmt.Sprintf("%s on %s (node %q", n.Op, n.Type, n.Name)
	if n.Op.IsConversion() {
		text = fmt.Sprintf("%s from %s to %s (node %q", n.Op, n.From, n.Type, n.Name)
	}
	if n.Line > 0 {
		text += fmt.Sprintf(", line %d", n.Line)
	}
	return text + ")"
}
