// How often two accesses want the same bank, if they run in the same cycle. The samples of their addresses show the difference to be a
// constant plus some multiple of a grain. All such multiples count as equally likely, so the answer is never, always, or a known share.

package analysis

import (
	"encoding/binary"
	"slices"

	"cgramap/opgraph"
)

// Share is a part of all iterations.
type Share = int32

// Always is the Share of every iteration.
const Always Share = 1024

// mostClashing is the most accesses whose pairs are worth a table. A block with more has too many contexts for that to matter.
const mostClashing = 256

// Address is where an access goes.
type Address struct {
	Node        opgraph.NodeID
	IsIrregular bool // its steps repeat no pattern

	array      string
	broadcasts bool
	isUneven   bool                      // its steps differ
	bytes      [opgraph.NumSamples]int32 // in an iteration that differs from one sample to the next
	step       congruence                // from one iteration to the next
	phase      congruence                // within its word
}

// congruence is a constant plus any multiple of a grain, which divides some period.
type congruence struct {
	constant, grain int32
	isExact         bool // it is the constant itself
}

func congruenceOf(samples *[opgraph.NumSamples]int32, period int32) congruence {
	c := congruence{samples[0], period, true}
	for _, sample := range samples {
		if difference := sample - c.constant; difference != 0 {
			if c.grain, c.isExact = int32(gcd(int64(difference), int64(c.grain))), false; c.grain == 1 {
				break
			}
		}
	}
	return c
}

func residue(n, period int32) int32 { return (n%period + period) % period }

// Clashes holds the accesses of a block, and the difference of each two.
type Clashes struct {
	Addresses  []Address
	word, span int32
	gaps       []congruence // by minuend and subtrahend
}

// FindClashes takes some of g's nodes, of which it looks at the accesses. It returns nil if those cannot conflict, or are very many.
func FindClashes(g *opgraph.Graph, nodes []opgraph.NodeID, setting *opgraph.Setting) *Clashes {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(id opgraph.NodeID) bool { return g.Nodes[id].Op.Class() != opgraph.ClassMemory })
	if setting.Banks.Count == 0 || len(nodes) < 2 || len(nodes) > mostClashing {
		return nil
	}
	c := &Clashes{word: int32(setting.Banks.WordBytes), span: int32(setting.Banks.Span()), gaps: make([]congruence, len(nodes)*len(nodes))}
	s := newSampler(g, setting.LiveIns, settled+3)
	for a, id := range nodes {
		c.Addresses = append(c.Addresses, s.address(id, setting))
		for b := range a + 1 {
			differences := c.Addresses[a].bytes
			for i := range differences {
				differences[i] -= c.Addresses[b].bytes[i]
			}
			gap := congruenceOf(&differences, c.span)
			c.gaps[a*len(nodes)+b], c.gaps[b*len(nodes)+a] = gap, congruence{-gap.constant, gap.grain, gap.isExact}
		}
	}
	return c
}

// AllClashes is FindClashes for all of g's accesses.
func AllClashes(g *opgraph.Graph, setting *opgraph.Setting) *Clashes {
	nodes := make([]opgraph.NodeID, len(g.Nodes))
	for id := range nodes {
		nodes[id] = opgraph.NodeID(id)
	}
	return FindClashes(g, nodes, setting)
}

// settled is an iteration by which initial values have mostly passed.
const settled = 2

func (s *sampler) address(id opgraph.NodeID, setting *opgraph.Setting) Address {
	const later = 0x6C9A53B5 // the samples that are taken an iteration later than the others
	n := &s.graph.Nodes[id]
	a := Address{Node: id, array: n.Array, broadcasts: setting.Banks.IsScratchpad && n.Op.Loads()}
	seat, offset := seatOf(n, setting), s.immediate(n.Offset)
	var bytes [2][opgraph.NumSamples]int32
	for iteration := range bytes {
		for i, index := range s.operand(n.Args[0], settled+iteration) {
			bytes[iteration][i] = int32(seat.Origin[i]) + int32(index+offset[i])*int32(seat.Pitch)
		}
	}
	var steps [opgraph.NumSamples]int32
	for i := range steps {
		a.bytes[i], steps[i] = bytes[later>>i&1][i], bytes[1][i]-bytes[0][i]
	}
	a.isUneven, a.IsIrregular = !s.isEven(n.Args[0]), !s.isPeriodic(n.Args[0])
	a.step, a.phase = congruenceOf(&steps, int32(setting.Banks.Span())), congruenceOf(&a.bytes, int32(setting.Banks.WordBytes))
	a.phase.constant = residue(a.phase.constant, a.phase.grain)
	return a
}

// isEven reports whether a value moves by equal steps.
func (s *sampler) isEven(arg opgraph.Operand) bool {
	first, second, third := s.operand(arg, settled), s.operand(arg, settled+1), s.operand(arg, settled+2)
	for i := range first {
		if int32(third[i]-second[i]) != int32(second[i]-first[i]) {
			return false
		}
	}
	return true
}

// isPeriodic reports whether a value's steps repeat a pattern, as those of a counter's quotient do. Unrolling may then make them equal.
func (s *sampler) isPeriodic(arg opgraph.Operand) bool {
	const mostLooks = 64 // which bounds the walk through shared operands
	looks := 0
	var visit func(arg opgraph.Operand) bool
	visit = func(arg opgraph.Operand) bool {
		if s.isEven(arg) {
			return true
		} else if looks++; arg.Distance > 0 || looks > mostLooks {
			return false
		}
		switch n := &s.graph.Nodes[arg.Node]; n.Op {
		case opgraph.Add, opgraph.Sub, opgraph.Mov, opgraph.Cast:
			return !slices.ContainsFunc(n.Args, func(arg opgraph.Operand) bool { return !visit(arg) })
		case opgraph.Mul, opgraph.Div, opgraph.And, opgraph.Shl, opgraph.Lshr, opgraph.Ashr:
			return n.Args[1].Distance == 0 && !s.moves[n.Args[1].Node] && visit(n.Args[0])
		}
		return false
	}
	return visit(arg)
}

// seatOf lets an array of which nothing is known start in any bank.
func seatOf(n *opgraph.Node, setting *opgraph.Setting) opgraph.Seat {
	name, offset, word := n.Array, 0, setting.Banks.WordBytes
	if whole, firstBit, _ := opgraph.HalfOfArray(name); setting.Banks.IsScratchpad {
		name, offset = whole, firstBit/8
	}
	seat, isKnown := setting.Arrays[name]
	if !isKnown {
		seat = opgraph.Seat{Origin: ApplyToSamples(opgraph.Mul, long, wrapped(Unknown(name), opgraph.U16), Fixed(opgraph.Word(word))), Pitch: word}
		if setting.Banks.IsScratchpad {
			seat.Pitch = n.Type.Size()
		}
	}
	return opgraph.Seat{Origin: ApplyToSamples(opgraph.Add, long, seat.Origin, Fixed(opgraph.Word(offset))), Pitch: seat.Pitch}
}

var long = opgraph.Form{Type: opgraph.I64}

// Between returns how often two of the Addresses conflict, where b is so many iterations ahead of a.
func (c *Clashes) Between(a, b int, ahead int32) Share { return c.IfMoved(a, b, ahead, 0) }

// IfMoved is Between, were a so many bytes further on. That is a whole number of words.
func (c *Clashes) IfMoved(a, b int, ahead, bytes int32) Share {
	own, other := &c.Addresses[a], &c.Addresses[b]
	return c.inOneBank(a, b, ahead, bytes, own.broadcasts && other.broadcasts && own.array == other.array)
}

// inOneBank leaves out the iterations in which both are in one word, if they may share it.
func (c *Clashes) inOneBank(a, b int, ahead, bytes int32, mayShare bool) Share {
	other, gap := &c.Addresses[b], c.gaps[a*len(c.Addresses)+b]
	gap.constant += bytes - ahead*other.step.constant
	if ahead != 0 && !other.step.isExact {
		if other.isUneven {
			ahead = 1
		}
		gap.grain, gap.isExact = int32(gcd(int64(gap.grain), int64(ahead*other.step.grain))), false
	}
	var meetings int32
	for phase := other.phase.constant; phase < c.word; phase += other.phase.grain {
		// This is a's byte, counted from the start of b's word.
		if at := phase + gap.constant; !mayShare || !gap.isExact || at < 0 || at >= c.word {
			if first := residue(at, gap.grain); first < c.word {
				meetings += (c.word - first + gap.grain - 1) / gap.grain
			}
		}
	}
	if meetings == 0 {
		return 0
	}
	return Share(int64(Always) * int64(meetings) * int64(gap.grain) * int64(other.phase.grain) / int64(c.span*c.word))
}

// DependsOnLayout reports whether the banks in which their arrays start make a difference to two of the Addresses.
func (c *Clashes) DependsOnLayout(a, b int) bool { return c.gaps[a*len(c.Addresses)+b].grain > c.word }

// Lingers reports whether an access stays in a bank for several iterations.
func (c *Clashes) Lingers(a int) bool {
	step := c.Addresses[a].step
	return step.isExact && max(step.constant, -step.constant) < c.word
}

// InStep reports whether two accesses are always in the same bank, where b is so many iterations ahead of a.
func (c *Clashes) InStep(a, b int, ahead int32) bool {
	return c.inOneBank(a, b, ahead, 0, false) == Always
}

// IsInBankOf reports whether, in one of the samples, an access that lingers is in a word's bank after so many more iterations.
func (c *Clashes) IsInBankOf(a, sample int, iterations, word int32) bool {
	return residue(c.Addresses[a].bytes[sample]+iterations*c.Addresses[a].step.constant-word*c.word, c.span) < c.word
}

// ShareWord reports whether two loads always read one word, where b is so many iterations ahead of a, and a bank serves both at once.
func (c *Clashes) ShareWord(a, b int, ahead int32) bool {
	other, gap := &c.Addresses[b], c.gaps[a*len(c.Addresses)+b]
	first := other.phase.constant + gap.constant - ahead*other.step.constant
	return gap.isExact && (ahead == 0 || other.step.isExact) && other.broadcasts && c.Addresses[a].broadcasts &&
		other.array == c.Addresses[a].array && first >= 0 && first < other.phase.grain
}

// Key returns a text that is equal where the accesses of one graph conflict alike. c may be nil.
func (c *Clashes) Key() string {
	if c == nil {
		return ""
	}
	var key []byte
	add := func(value congruence, isWhole bool) {
		if !isWhole {
			value.constant = residue(value.constant, value.grain)
		}
		key = binary.AppendVarint(binary.AppendVarint(key, int64(value.constant)), int64(value.grain))
	}
	for a := range c.Addresses {
		own := &c.Addresses[a]
		add(own.step, own.step.isExact)
		add(own.phase, false)
		for b, gap := range c.gaps[a*len(c.Addresses):][:a] {
			add(gap, gap.isExact && own.array == c.Addresses[b].array)
		}
	}
	return string(key)
}
