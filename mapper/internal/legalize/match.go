// This file matches a fused operation with a cone by what both compute, however they are written.
// Trying them on samples finds the operands, and rules out nearly all cones. A proof then decides.

package legalize

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"cgramap/arch"
	"cgramap/mapper/internal/prove"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	graphpasses "cgramap/opgraph/passes"
)

const (
	numSamples   = 48
	mostLiterals = 12 // that are tried as operands
	mostGuesses  = 4  // for one cone, operation and type
	mostCount    = 32 // a function's parameter is often a count of bits, which the passes fold into masks and bounds
	noLeaf       = -1
)

// binding is what a fused operation gets as an operand: one of a cone's leaves, or a literal.
type binding struct {
	leaf    int
	literal opgraph.Word
}

// match is a guess that a fused operation gives the lowest so many bits of a cone's root.
type match struct {
	cone
	fused    *arch.Fused
	t        opgraph.Type
	operands []binding
	bits     int
}

func (m *match) operandType(i int) opgraph.Type { return m.fused.Body(m.t).Nodes[i].Type }

// rangeOfLeaf allows for a variable's register, which nothing has wrapped to the type of the node that reads it.
func (f *fuser) rangeOfLeaf(leaf opgraph.Operand) analysis.Range {
	if v, isVariable := f.readsVariable(leaf); isVariable && !keepsValue(f.Variables[v].Type, f.node(leaf.Node).Type) {
		return analysis.Range{Min: math.MinInt64, Max: math.MaxInt64}
	}
	return f.ranges.Of(leaf)
}

// sampler evaluates a cone on operands that are the same in every run, and only on as many as are asked for.
type sampler struct {
	*fuser
	cone
	literals []opgraph.Word // the cone's, their negatives and 0, since the passes fold those into a neighbour
	random   rand.PCG
	samples  []sample
}

type sample struct {
	leaves [arch.MaxOperands]opgraph.Word
	root   opgraph.Word
}

func (f *fuser) newSampler(c cone) *sampler {
	s := &sampler{fuser: f, cone: c, random: *rand.NewPCG(1, 2)}
	add := func(word opgraph.Word) {
		if !slices.Contains(s.literals, word) && len(s.literals) < mostLiterals {
			s.literals = append(s.literals, word)
		}
	}
	for _, id := range c.inner {
		for _, arg := range f.node(id).Args {
			if word, isLiteral := f.graph.Literal(arg); isLiteral {
				add(word)
			}
		}
	}
	add(0)
	for _, word := range s.literals {
		add(-word)
	}
	return s
}

// draw returns a word of a range: any, one of any size, or one beside a literal, where comparisons change.
func (s *sampler) draw(r analysis.Range) opgraph.Word {
	value, choice := int64(s.random.Uint64()), s.random.Uint64()
	switch len(s.samples) % 3 {
	case 1:
		value >>= choice % 64
	case 2:
		value = int64(s.literals[choice%uint64(len(s.literals))]) + value%2
	}
	if value < r.Min || value > r.Max {
		value = r.Min + int64(uint64(value)%(uint64(r.Max-r.Min)+1))
	}
	return opgraph.Word(value)
}

func (s *sampler) sample(number int) *sample {
	if number == len(s.samples) {
		var next sample
		for i, leaf := range s.leaves {
			next.leaves[i] = s.draw(s.rangeOfLeaf(leaf))
		}
		next.root = evaluate(s.fuser, s.cone, next.leaves[:], func(w opgraph.Word) opgraph.Word { return w },
			func(n *opgraph.Node, args []opgraph.Word) opgraph.Word {
				return n.Op.Evaluator()(n.Form, args[0], args[1], args[2])
			})
		s.samples = append(s.samples, next)
	}
	return &s.samples[number]
}

// agreement returns the number of low bits in which a body agrees with all samples. It stops once that is below least.
func (s *sampler) agreement(body *opgraph.Graph, operands []binding, least int) int {
	agree := 64
	for number := 0; number < numSamples && agree >= least; number++ {
		sample := s.sample(number)
		var words [arch.MaxOperands]opgraph.Word
		for i, b := range operands {
			if words[i] = b.literal; b.leaf != noLeaf {
				words[i] = sample.leaves[b.leaf]
			}
		}
		s.scratch = arch.Trace(s.scratch[:0], body.Nodes, words)
		agree = min(agree, bits.TrailingZeros64(uint64(s.scratch[len(s.scratch)-1]^sample.root)))
	}
	return agree
}

// guesses returns the matches that the samples allow, in at least so many bits. Each reads every leaf, so that accesses stay ordered.
func (s *sampler) guesses(fused *arch.Fused, t opgraph.Type, least int) (found []match) {
	var choices []binding
	for leaf := range s.leaves {
		choices = append(choices, binding{leaf: leaf})
	}
	for _, word := range s.literals {
		choices = append(choices, binding{noLeaf, word})
	}
	usual := len(choices) // only one operand takes a choice beyond these
	for count := opgraph.Word(1); fused.IsTyped && count <= mostCount; count++ {
		if !slices.Contains(s.literals, count) {
			choices = append(choices, binding{noLeaf, count})
		}
	}
	var extend func(operands, choices []binding, unread uint)
	extend = func(operands, choices []binding, unread uint) {
		switch {
		case len(found) == mostGuesses || bits.OnesCount(unread) > fused.Arity-len(operands):
		case len(operands) < fused.Arity:
			for i, b := range choices {
				if i == usual {
					choices = choices[:usual]
				}
				extend(append(operands, b), choices, unread&^(1<<i))
			}
		default:
			if agree := s.agreement(fused.Body(t), operands, least); agree >= least {
				found = append(found, match{s.cone, fused, t, slices.Clone(operands), agree})
			}
		}
	}
	extend(make([]binding, 0, fused.Arity), choices, 1<<len(s.leaves)-1)
	return found
}

// proves reports whether a match is sure to hold in its bits.
func (f *fuser) proves(m *match) bool {
	c := prove.New()
	var leaves []prove.Word
	for _, leaf := range m.leaves {
		leaves = append(leaves, c.Unknown(f.rangeOfLeaf(leaf)))
	}
	apply := func(n *opgraph.Node, args []prove.Word) prove.Word {
		return c.Apply(n.Op, n.Form, args[:len(n.Args)]...)
	}
	want := evaluate(f, m.cone, leaves, prove.Literal, apply)
	g, err := f.instance(m)
	if err != nil {
		return false
	}
	values := make([]prove.Word, len(g.Nodes))
	for id := range g.Nodes {
		n := &g.Nodes[id]
		var args []prove.Word
		for _, arg := range n.Args {
			args = append(args, values[arg.Node])
		}
		switch n.Op {
		case opgraph.Input:
			values[id] = leaves[m.operands[slices.Index(operandNames, n.Value.LiveIn)].leaf].Wrapped(n.Type)
		case opgraph.Const:
			values[id] = prove.Literal(n.Type.Wrap(n.Value.Word))
		case opgraph.Output:
			return c.Equal(args[0].Wrapped(n.Type), want, m.bits)
		default:
			values[id] = apply(n, args)
		}
	}
	return false
}

var operandNames = []string{"a", "b", "c"}

// instance returns the operation's body on a match's operands, after the passes that the cone has been through.
// What those make of a division or a wide product then looks alike in both, which no proof could otherwise see through.
func (f *fuser) instance(m *match) (*opgraph.Graph, error) {
	g := m.fused.Body(m.t).Clone()
	last := opgraph.NodeID(len(g.Nodes) - 1)
	for i, b := range m.operands {
		n := &g.Nodes[i]
		if b.leaf == noLeaf {
			n.Op, n.Value.Word = opgraph.Const, n.Type.Wrap(b.literal)
			continue
		}
		n.Value.LiveIn = operandNames[i]
		for _, t := range opgraph.Types() {
			if r := f.rangeOfLeaf(m.leaves[b.leaf]); !t.IsFloat() && !n.Type.IsFloat() && t.Bits() < n.Type.Bits() && r.Fits(t) && r.Fits(n.Type) {
				n.Type = t
			}
		}
	}
	result := g.Nodes[last].ResultType()
	if m.bits < result.Bits() && !result.IsFloat() {
		result = opgraph.IntType(m.bits, true)
	}
	g.Add(opgraph.Node{Name: "result", Op: opgraph.Output, Form: opgraph.Form{Type: result}, Args: []opgraph.Operand{{Node: last}}})
	if err := graphpasses.Run(g, graphpasses.Default(), nil); err != nil {
		return nil, err
	}
	legal, err := legalise(g, f.fabric, Options{Shifts: f.Shifts, Skip: f.Skip})
	if err != nil {
		return nil, err
	}
	return legal.graph, legal.graph.SortTopologically()
}
