// This file fits a block of a routine to variables. A variable lies in a register, so it is not an immediate for the machine:
// it cannot be an offset or feed an address generator, and the host does not wrap it to the type in which a node reads it.

package legalize

import (
	"fmt"
	"maps"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

func (r *rewriter) isVariable(m opgraph.Immediate) bool {
	_, is := r.Reads[m.LiveIn]
	return is
}

// readsVariable returns the variable that an operand reads, once its initial values are past.
func (r *rewriter) readsVariable(arg opgraph.Operand) (opgraph.VariableID, bool) {
	n := r.node(arg.Node)
	v, is := r.Reads[n.Value.LiveIn]
	return v, is && n.IsImmediate()
}

// readsConstant reports whether an operand needs one of the machine's constants.
func (r *rewriter) readsConstant(arg opgraph.Operand) bool {
	return r.node(arg.Node).IsImmediate() && !r.isVariable(r.node(arg.Node).Value)
}

// countFromVariable serves the readers of counter + variable from a counter of their own. That takes the addition's
// slot, and is ready a cycle earlier. The sum stays in the graph, and needs no slot unless something still reads it.
func (r *rewriter) countFromVariable(id opgraph.NodeID) {
	sum := *r.node(id)
	if r.AsIs || r.OneCounter || sum.Op != opgraph.Add {
		return
	}
	for side, base := range sum.Args {
		index := sum.Args[1-side]
		counter, isCounter := analysis.CounterOf(r.graph, index.Node)
		_, isVariable := r.readsVariable(base)
		zero := opgraph.Immediate{}
		if !isVariable || !isCounter || base.Distance > 0 || index.Distance != 1 || index.Init[0] != zero || counter.Start != zero ||
			min(r.node(index.Node).Type.Bits(), r.node(base.Node).Type.Bits()) < sum.Type.Bits() {
			continue
		}
		own := r.emit(opgraph.Add, sum.Type, opgraph.Operand{}, counter.Step)
		before := func() opgraph.Operand {
			return opgraph.Operand{Node: own.Node, Distance: 1, Init: []opgraph.Immediate{{LiveIn: r.node(base.Node).Value.LiveIn}}}
		}
		r.node(own.Node).Args[0] = before()
		for _, reader := range r.graph.Nodes {
			for i, arg := range reader.Args {
				if arg.Node == id && arg.Distance == 0 && reader.BitsRead(i) <= sum.Type.Bits() {
					reader.Args[i] = before()
				}
			}
		}
		r.absorbed[id], r.absorbed[index.Node], r.absorbed[own.Node] = true, true, true
		return
	}
}

func (r *rewriter) wrapVariables(id opgraph.NodeID) {
	for i, arg := range r.node(id).Args {
		v, isVariable := r.readsVariable(arg)
		if t := r.node(arg.Node).Type; isVariable && !keepsValue(r.Variables[v].Type, t) && min(r.node(id).BitsRead(i), r.bits) > t.Bits() {
			wrapped := r.emit(opgraph.Mov, t, opgraph.Operand{Node: arg.Node})
			r.node(id).Args[i].Node = wrapped.Node
			r.expand(wrapped.Node)
		}
	}
}

// keepsValue reports whether every word of one type is also a word of another.
func keepsValue(from, to opgraph.Type) bool {
	all, top := from.Wrap(^opgraph.Word(0)), from.Wrap(1<<(from.Bits()-1))
	return to.Wrap(all) == all && to.Wrap(top) == top
}

// needsNoSlot reports whether an output to a variable can leave the writing to whatever gives it its value.
// In a loop with an exit it cannot, since iterations that do not count may start, and only an output waits for the exit.
func (r *rewriter) needsNoSlot(id opgraph.NodeID) bool {
	n := r.node(id)
	target, isWrite := r.Writes[n.Name]
	if n.Op != opgraph.Output || !isWrite || len(n.Args) > 1 || n.Args[0].Distance > 0 ||
		slices.ContainsFunc(r.graph.Nodes, func(n opgraph.Node) bool { return n.Op == opgraph.Exit }) {
		return false
	}
	source := r.node(n.Args[0].Node)
	if v, isVariable := r.readsVariable(n.Args[0]); isVariable {
		return r.IsStraight && target >= 0 && keepsValue(r.Variables[v].Type, source.Type) && keepsValue(source.Type, n.Type)
	}
	return !source.IsImmediate() && (source.Op.IsComparison() && !n.Type.IsFloat() || keepsValue(source.ResultType(), n.Type))
}

// writes lists the values that go to variables, given each node's operation or NoOp.
func (r *rewriter) writes(opOf []schedule.OpID) (writes []schedule.Write) {
	for id, n := range r.graph.Nodes {
		v, isWrite := r.Writes[n.Name]
		if n.Op != opgraph.Output || !isWrite {
			continue
		}
		w := schedule.Write{Variable: v, Op: opOf[id]}
		if w.Op == schedule.NoOp {
			w.Op = opOf[n.Args[0].Node]
			w.From, _ = r.readsVariable(n.Args[0])
		}
		writes = append(writes, w)
	}
	return writes
}

// wordWidths returns the words into which a machine's integers are split, one after the other.
func wordWidths(m *arch.Machine) []int {
	return slices.DeleteFunc([]int{opgraph.I32.Bits(), opgraph.ShortBits}, func(bits int) bool { return bits < m.IntegerBits() })
}

// highWords returns the bindings for the high words of a block's integers that are wider than so many bits. Their variables follow all the others.
func highWords(b opgraph.Bindings, variables []opgraph.Variable, bits int) opgraph.Bindings {
	highOf := func(bound map[string]opgraph.VariableID) map[string]opgraph.VariableID {
		high := map[string]opgraph.VariableID{}
		for name, v := range bound {
			if v >= 0 && analysis.IsWider(variables[v].Type, bits) {
				high[opgraph.HighName(name, bits)] = v + opgraph.VariableID(len(variables))
			} else if v == opgraph.TripCount && bits == opgraph.ShortBits && !b.Known.HasShortTrips {
				high[opgraph.HighName(name, bits)] = opgraph.HighTripCount
			}
		}
		return high
	}
	return opgraph.Bindings{Reads: highOf(b.Reads), Writes: highOf(b.Writes), Known: b.Known}
}

// inWords returns a block's bindings and its routine's variables, once integers are split into words of so many bits.
func inWords(b opgraph.Bindings, variables []opgraph.Variable, bits int) (opgraph.Bindings, []opgraph.Variable) {
	all := highWords(b, variables, bits)
	for name, v := range b.Writes {
		if _, isSplit := all.Writes[opgraph.HighName(name, bits)]; isSplit {
			name = opgraph.LowName(name, bits)
		}
		all.Writes[name] = v
	}
	maps.Copy(all.Reads, b.Reads)
	if !slices.ContainsFunc(variables, func(v opgraph.Variable) bool { return analysis.IsWider(v.Type, bits) }) {
		return all, variables
	}
	words, t := slices.Concat(variables, variables), opgraph.IntType(bits, true)
	for v, whole := range variables {
		if analysis.IsWider(whole.Type, bits) {
			words[v].Type, words[v+len(variables)] = t, opgraph.Variable{Name: opgraph.HighName(whole.Name, bits), Type: t}
		}
	}
	return all, words
}

// InWords returns a routine with the variables and bindings that its blocks have once they are legalised. It shares r's graphs.
func InWords(r *opgraph.Routine, m *arch.Machine) *opgraph.Routine {
	words := &opgraph.Routine{Variables: r.Variables, Blocks: slices.Clone(r.Blocks)}
	for _, bits := range wordWidths(m) {
		for id := range words.Blocks {
			words.Blocks[id].Bindings, _ = inWords(words.Blocks[id].Bindings, words.Variables, bits)
		}
		_, words.Variables = inWords(opgraph.Bindings{}, words.Variables, bits)
	}
	return words
}

// WordsKey returns a text that is equal for blocks whose variables are split alike, on any machine.
func WordsKey(b opgraph.Bindings, variables []opgraph.Variable) string {
	long, inLong := inWords(b, variables, opgraph.I32.Bits())
	short := highWords(long, inLong, opgraph.ShortBits)
	return fmt.Sprint(long, short.Reads, short.Writes)
}
