// Package shapes generates dense graphs of any size, for benchmarks and tests of the mapper.
//
// This package may change in any release.
package shapes

import (
	"fmt"
	"math/rand/v2"

	"cgramap/opgraph"
)

type value = opgraph.NodeID

// builder makes a loop body whose accesses all count from one induction variable.
type builder struct {
	opgraph.Graph
	counter value
}

func newBuilder(name string, stride int) *builder {
	b := &builder{Graph: opgraph.Graph{Name: name}}
	b.counter = b.op(opgraph.Add, 0, b.constant(stride))
	b.Nodes[b.counter].Args[0] = opgraph.Operand{Node: b.counter, Distance: 1, Init: make([]opgraph.Immediate, 1)}
	return b
}

func (b *builder) op(op opgraph.Opcode, args ...value) value {
	n := opgraph.Node{Name: fmt.Sprintf("n%d", len(b.Nodes)), Op: op}
	for _, arg := range args {
		n.Args = append(n.Args, opgraph.Operand{Node: arg})
	}
	return b.Add(n)
}

func (b *builder) constant(word int) value {
	id := b.op(opgraph.Const)
	b.Nodes[id].Value.Word = opgraph.Word(word)
	return id
}

func (b *builder) loads(array string, count int) []value {
	loaded := make([]value, count)
	for i := range loaded {
		loaded[i] = b.op(opgraph.Load, b.op(opgraph.Add, b.counter, b.constant(i)))
		b.Nodes[loaded[i]].Array = array
	}
	return loaded
}

// store gives each result an array of its own, so that no two accesses meet.
func (b *builder) store(results ...value) *opgraph.Graph {
	for i, result := range results {
		b.Nodes[b.op(opgraph.Store, b.counter, result)].Array = fmt.Sprintf("out%d", i)
	}
	return &b.Graph
}

// Stencil computes a side x side block of a five-point stencil.
func Stencil(side int) *opgraph.Graph {
	b, width := newBuilder(fmt.Sprintf("stencil%d", side), side), side+2
	in := b.loads("in", width*width)
	var out []value
	for row := 1; row <= side; row++ {
		for col := 1; col <= side; col++ {
			at := row*width + col
			ring := b.op(opgraph.Add, b.op(opgraph.Add, in[at-1], in[at+1]), b.op(opgraph.Add, in[at-width], in[at+width]))
			out = append(out, b.op(opgraph.Sub, ring, b.op(opgraph.Shl, in[at], b.constant(2))))
		}
	}
	return b.store(out...)
}

// Wavefront fills a side x side table in which each cell depends on the one above and the one to its left.
func Wavefront(side int) *opgraph.Graph {
	b := newBuilder(fmt.Sprintf("wavefront%d", side), side)
	row, left := b.loads("top", side), b.loads("left", side)
	for _, last := range left {
		for col := range row {
			last = b.op(opgraph.Add, b.op(opgraph.Smin, last, row[col]), b.constant(col+1))
			row[col] = last
		}
	}
	return b.store(row...)
}

// Distances sums, in a tree, the squared differences between one vector and each of several others.
func Distances(length, vectors int) *opgraph.Graph {
	b := newBuilder(fmt.Sprintf("distances%dx%d", length, vectors), length)
	query := b.loads("query", length)
	var out []value
	for v := range vectors {
		terms := b.loads(fmt.Sprintf("point%d", v), length)
		for i, term := range terms {
			difference := b.op(opgraph.Sub, term, query[i])
			terms[i] = b.op(opgraph.Mul, difference, difference)
		}
		for len(terms) > 1 {
			terms = append(terms[2:], b.op(opgraph.Add, terms[0], terms[1]))
		}
		out = append(out, terms[0])
	}
	return b.store(out...)
}

// PrefixSums computes all partial sums of a vector, in a logarithmic number of steps.
func PrefixSums(length int) *opgraph.Graph {
	b := newBuilder(fmt.Sprintf("prefix%d", length), length)
	sums := b.loads("in", length)
	for step := 1; step < length; step *= 2 {
		for i := length - 1; i >= step; i-- {
			sums[i] = b.op(opgraph.Add, sums[i], sums[i-step])
		}
	}
	return b.store(sums...)
}

// Layers is a random graph. Each operation reads the one above it, and another of that layer up to reach places away.
func Layers(width, depth, reach int, seed uint64) *opgraph.Graph {
	b, random := newBuilder(fmt.Sprintf("layers%dx%d", width, depth), width), rand.New(rand.NewPCG(seed, 0))
	layer := b.loads("in", width)
	opcodes := []opgraph.Opcode{opgraph.Add, opgraph.Sub, opgraph.Mul, opgraph.Xor}
	for range depth {
		next := make([]value, width)
		for i := range next {
			other := min(max(i+random.IntN(2*reach+1)-reach, 0), width-1)
			next[i] = layer[other]
			if other == i {
				next[i] = b.constant(1 + random.IntN(9))
			}
			next[i] = b.op(opcodes[random.IntN(len(opcodes))], layer[i], next[i])
		}
		layer = next
	}
	return b.store(layer...)
}

// Shuffled returns g with other names for its nodes, in another order.
func Shuffled(g *opgraph.Graph, seed uint64) *opgraph.Graph {
	random := rand.New(rand.NewPCG(seed, 1))
	place, names := random.Perm(len(g.Nodes)), random.Perm(len(g.Nodes))
	shuffled := g.Clone()
	for old, n := range g.Clone().Nodes {
		n.Name = fmt.Sprintf("v%d", names[old])
		for i := range n.Args {
			n.Args[i].Node = value(place[n.Args[i].Node])
		}
		shuffled.Nodes[place[old]] = n
	}
	for i, o := range g.Orders {
		shuffled.Orders[i].From, shuffled.Orders[i].To = value(place[o.From]), value(place[o.To])
	}
	return shuffled
}
