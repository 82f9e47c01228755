// Relations among words, by random interpretation. All samples go through the code together. An input gets random values, and where paths
// join, each sample takes one of them at random. So a counter's samples differ by small multiples of its step, and sums of counters keep their congruences.

package analysis

import (
	"hash/fnv"
	"maps"
	"math/rand/v2"

	"cgramap/opgraph"
)

// SamplingRounds is how often the samples go through all the code. In each, some of them go once more round every loop.
const SamplingRounds = 4

// Fixed returns the samples of a constant.
func Fixed(w opgraph.Word) *opgraph.Samples {
	var s opgraph.Samples
	for i := range s {
		s[i] = w
	}
	return &s
}

// IsFixed reports whether all samples are equal.
func IsFixed(s *opgraph.Samples) bool {
	for _, w := range s {
		if w != s[0] {
			return false
		}
	}
	return true
}

// Unknown returns the samples of a value of which only the name is known.
func Unknown(name string) *opgraph.Samples { return scrambled(&opgraph.Samples{}, name) }

// scrambled returns an arbitrary function of a value, which the name picks.
func scrambled(s *opgraph.Samples, name string) *opgraph.Samples {
	const odd = 0x9E3779B97F4A7C15
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // it cannot fail
	var result opgraph.Samples
	for i, w := range s {
		source := rand.NewPCG(uint64(w)*odd, (hash.Sum64()+uint64(i))*odd)
		result[i] = opgraph.Word(source.Uint64())
	}
	return &result
}

// Join returns the state after two paths. Each sample comes whole from one of them. A state may be nil, for a path not yet taken.
func Join[K comparable](a, b map[K]*opgraph.Samples, random *rand.PCG) map[K]*opgraph.Samples {
	joined, takesB := map[K]*opgraph.Samples{}, random.Uint64()
	maps.Copy(joined, a)
	for key, other := range b {
		own := joined[key]
		if own == nil || own == other {
			joined[key] = other
			continue
		}
		mixed := *own
		for i := range mixed {
			if takesB>>i&1 != 0 {
				mixed[i] = other[i]
			}
		}
		joined[key] = &mixed
	}
	return joined
}

// ApplyToSamples returns the samples of an operation's result. op must have an Evaluator.
func ApplyToSamples(op opgraph.Opcode, form opgraph.Form, args ...*opgraph.Samples) *opgraph.Samples {
	return applyToSamples(op, form, args, [3]bool{})
}

// applyToSamples takes the operands that move from one iteration to the next to vary, even if their samples are equal.
// A counter's samples are small, so its quotient, say, would look constant. What is not linear therefore gets arbitrary operands.
func applyToSamples(op opgraph.Opcode, form opgraph.Form, args []*opgraph.Samples, moves [3]bool) *opgraph.Samples {
	const lowBits = 63 // a mask that has these keeps an address's bank
	in, varies := [3]*opgraph.Samples{args[0], args[0], args[0]}, moves
	for i, arg := range args {
		in[i], varies[i] = arg, moves[i] || !IsFixed(arg)
	}
	evaluate := op.Evaluator()
	if varies == [3]bool{} {
		return Fixed(evaluate(form, in[0][0], in[1][0], in[2][0]))
	}
	var result opgraph.Samples
	switch {
	case op == opgraph.Add, op == opgraph.Sub, op == opgraph.Mul, op == opgraph.Or, op == opgraph.Xor, op == opgraph.Mov, op == opgraph.Cast, op == opgraph.Select,
		op == opgraph.Shl && !varies[1], op == opgraph.And && !varies[1] && in[1][0]&lowBits == lowBits:
	case op.IsComparison(), op.IsExtremum():
		left, right := scrambled(in[0], "left"), scrambled(in[1], "right")
		for i := range result {
			if result[i] = (left[i] ^ right[i]) & 1; op.IsExtremum() {
				result[i] = in[result[i]][i]
			}
		}
		return &result
	default:
		for i := range args {
			if varies[i] {
				in[i] = wrapped(scrambled(in[i], ""), op.OperandType(form, i, opgraph.I32))
			}
		}
	}
	for i := range result {
		result[i] = evaluate(form, in[0][i], in[1][i], in[2][i])
	}
	return &result
}

func wrapped(s *opgraph.Samples, t opgraph.Type) *opgraph.Samples {
	result := *s
	for i, w := range s {
		result[i] = t.Wrap(w)
	}
	return &result
}

// sampler evaluates a graph's nodes on demand.
type sampler struct {
	graph   *opgraph.Graph
	liveIns map[string]*opgraph.Samples
	moves   []bool               // by NodeID: it depends on an earlier iteration
	values  [][]*opgraph.Samples // by iteration and NodeID
}

func newSampler(g *opgraph.Graph, liveIns map[string]*opgraph.Samples, iterations int) *sampler {
	s := &sampler{graph: g, liveIns: liveIns, moves: make([]bool, len(g.Nodes))}
	for range iterations {
		s.values = append(s.values, make([]*opgraph.Samples, len(g.Nodes)))
	}
	return s
}

func (s *sampler) immediate(m opgraph.Immediate) *opgraph.Samples {
	if m.LiveIn == "" {
		return Fixed(m.Word)
	} else if known := s.liveIns[m.LiveIn]; known != nil {
		return known
	}
	return Unknown(m.LiveIn)
}

func (s *sampler) operand(arg opgraph.Operand, iteration int) *opgraph.Samples {
	if iteration < arg.Distance {
		return s.immediate(arg.Init[iteration])
	}
	return s.node(arg.Node, iteration-arg.Distance)
}

func (s *sampler) node(id opgraph.NodeID, iteration int) *opgraph.Samples {
	if s.values[iteration][id] == nil {
		s.values[iteration][id] = s.evaluate(id, iteration)
	}
	return s.values[iteration][id]
}

func (s *sampler) evaluate(id opgraph.NodeID, iteration int) *opgraph.Samples {
	n := &s.graph.Nodes[id]
	if len(n.Args) == 0 {
		return wrapped(s.immediate(n.Value), n.Type)
	}
	if n.Op == opgraph.Phi {
		arg := n.Args[opgraph.PhiLater]
		if s.moves[id] = true; iteration < arg.Distance {
			arg = n.Args[opgraph.PhiFirst]
		}
		return wrapped(s.operand(arg, iteration), n.Type)
	}
	var moves [3]bool
	args := make([]*opgraph.Samples, len(n.Args))
	for i, arg := range n.Args {
		args[i] = s.operand(arg, iteration)
		moves[i] = arg.Distance > 0 || s.moves[arg.Node]
	}
	switch s.moves[id] = moves != [3]bool{}; {
	case n.Op == opgraph.Output:
		return wrapped(args[0], n.Type)
	case n.Op.Evaluator() == nil:
		return wrapped(scrambled(args[0], n.Name), n.Type)
	}
	return applyToSamples(n.Op, n.Form, args, moves)
}

// SampleRoutine gives each block of a routine its Setting, from that of the launch.
func SampleRoutine(r *opgraph.Routine, launch opgraph.Setting) {
	type state = map[opgraph.VariableID]*opgraph.Samples
	before := make([][]opgraph.BlockID, len(r.Blocks))
	for id := range opgraph.BlockID(len(r.Blocks)) {
		for _, next := range r.Blocks[id].Successors() {
			if !r.Blocks[id].IsCold || r.Blocks[next].IsCold {
				before[next] = append(before[next], id)
			}
		}
	}
	after, random := make([]state, len(r.Blocks)), rand.NewPCG(1, 1)
	for range SamplingRounds {
		for id := range r.Blocks {
			b, now := &r.Blocks[id], state{}
			for _, from := range before[id] {
				now = Join(now, after[from], random)
			}
			setting := launch
			setting.LiveIns = map[string]*opgraph.Samples{}
			maps.Copy(setting.LiveIns, launch.LiveIns)
			for name, v := range b.Reads {
				setting.LiveIns[name] = now[v]
			}
			if trips := now[opgraph.TripCount]; len(r.Blocks) > 1 {
				if setting.Trips = 0; b.IsLoop && trips != nil && IsFixed(trips) {
					setting.Trips = int64(uint32(trips[0]))
				}
			}
			s := newSampler(b.Graph, setting.LiveIns, 1)
			for node := range opgraph.NodeID(len(b.Graph.Nodes)) {
				name := b.Graph.Nodes[node].Name
				if v, isWrite := b.Writes[name]; isWrite && b.IsLoop {
					now[v] = Unknown(b.Graph.Name + name)
				} else if isWrite && v != opgraph.Condition {
					now[v] = s.node(node, 0)
				}
			}
			b.Setting, after[id] = &setting, now
		}
	}
}
