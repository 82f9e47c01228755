// This file covers the graph with a machine's fused operations, greedily, from the match that saves the most.

package legalize

import (
	"cmp"
	"slices"

	"cgramap/arch"
	"cgramap/arch/fabric"
	"cgramap/opgraph"
	"cgramap/opgraph/analysis"
	"cgramap/schedule"
)

type fuser struct {
	*rewriter
	order  []opgraph.NodeID
	ranges analysis.Ranges
	// By NodeID.
	rank, uses []int
	bitsRead   []int // the most that a reader looks at
	exactBits  []int // those in which a chosen operation gives the node's value
	neededBits []int // those that chosen operations read
	isCovered  []bool

	drafts  map[opgraph.NodeID]draft
	scratch []opgraph.Word
}

// offer is a match with what it takes to use it.
type offer struct {
	match
	freed  []opgraph.NodeID
	copies []int // the operands that another unit must deliver, for lack of constants
	wraps  bool  // a copy must follow, to wrap the result to the root's narrower type
	saves  int   // operations
}

// fuse returns the fused operations by their nodes. It may add nodes.
func (r *rewriter) fuse() (map[opgraph.NodeID]draft, error) {
	if r.AsIs || r.Unfused || len(r.machine.Fused) == 0 {
		return nil, nil
	}
	order, err := r.graph.TopologicalOrder()
	if err != nil {
		return nil, err
	}
	f := r.newFuser(order)
	var offers []offer
	for i := range r.machine.Fused {
		offers = append(offers, f.offers(&r.machine.Fused[i])...)
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		return cmp.Or(b.saves-a.saves, f.rank[b.root()]-f.rank[a.root()], b.bits-a.bits)
	})
	var chosen []*offer
	for i := range offers {
		if o := &offers[i]; f.isFree(o) && f.proves(&o.match) {
			f.reserve(o)
			chosen = append(chosen, o)
		}
	}
	for _, o := range chosen {
		f.commit(o)
	}
	return f.drafts, nil
}

func (r *rewriter) newFuser(order []opgraph.NodeID) *fuser {
	count, word := len(order), r.machine.Bits
	f := &fuser{
		rewriter: r, order: order, ranges: analysis.FindRanges(r.graph, order), drafts: map[opgraph.NodeID]draft{},
		rank: make([]int, count), uses: make([]int, count), bitsRead: make([]int, count),
		exactBits: slices.Repeat([]int{word}, count), neededBits: make([]int, count), isCovered: make([]bool, count),
	}
	for rank, id := range order {
		f.rank[id] = rank
		n := r.node(id)
		_, isWrite := r.Writes[n.Name] // its register may get the word as it is
		for i, arg := range n.Args {
			f.uses[arg.Node]++
			f.bitsRead[arg.Node] = max(f.bitsRead[arg.Node], min(n.BitsRead(i), word))
			if isWrite {
				f.bitsRead[arg.Node] = word
			}
		}
	}
	for id, read := range f.bitsRead {
		if read == 0 || r.Wraps {
			f.bitsRead[id] = word
		}
	}
	return f
}

// largestCone allows for other ways to write an operation, and for the expansions of what the machine lacks.
func (f *fuser) largestCone(fused *arch.Fused) int {
	const perOpcode, perExpansion, most = 3, 40, 600
	size := 0
	for _, n := range fused.Nodes() {
		if len(n.Args) > 0 && f.has(n.Op, n.Form) {
			size += perOpcode
		} else if len(n.Args) > 0 {
			size += perExpansion
		}
	}
	return min(size+perOpcode, most)
}

// offers returns the guesses that would save an operation, or run a node that no unit otherwise can.
func (f *fuser) offers(fused *arch.Fused) (all []offer) {
	for root, cones := range f.cones(fused.Arity, f.largestCone(fused)) {
		n := f.node(opgraph.NodeID(root))
		typeBits, read := f.resultType(n).Bits(), f.bitsRead[root]
		if len(cones) == 0 || typeBits > f.machine.Bits {
			continue
		}
		for _, c := range cones {
			freed, leastSaving := f.freed(c), 1
			if slices.ContainsFunc(freed, func(id opgraph.NodeID) bool { return !f.has(f.node(id).Op, f.node(id).Form) }) {
				leastSaving = -arch.MaxOperands
			}
			if len(c.leaves) == 0 || len(freed)-1 < leastSaving {
				continue
			}
			s := f.newSampler(c)
			for _, t := range f.typesFor(fused, c) {
				for _, m := range s.guesses(fused, t, min(read, typeBits)) {
					copies, isPlaced := f.spareConstants(&m)
					for _, bits := range slices.Compact([]int{f.machine.Bits, read, min(read, typeBits)}) {
						o := offer{match: m, freed: freed, copies: copies, wraps: bits < read, saves: len(freed) - 1 - len(copies)}
						if o.bits = bits; o.wraps {
							o.saves--
						}
						if isPlaced && bits <= m.bits && o.saves >= leastSaving {
							all = append(all, o)
						}
					}
				}
			}
		}
	}
	return all
}

// typesFor returns the types in which to try an operation on a cone: a function's own, or those of the cone's nodes.
func (f *fuser) typesFor(fused *arch.Fused, c cone) (types []opgraph.Type) {
	if fused.IsTyped {
		return fused.Types()
	}
	for _, id := range slices.Backward(c.inner) {
		if t := f.node(id).Type; fused.Body(t) != nil && !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	return types
}

// spareConstants returns the fewest operands, from the last, that must come from copies for some unit to run a match.
func (f *fuser) spareConstants(m *match) (copies []int, isPlaced bool) {
	op := schedule.Op{Node: m.root(), Function: m.fused.Function, FusedType: m.t}
	for i, b := range m.operands {
		op.Operands[i] = schedule.Operand{Source: schedule.FromConstant}
		if op.Operands[i].Constant.Word = m.operandType(i).Wrap(b.literal); b.leaf != noLeaf {
			op.Operands[i] = f.operandOf(m.leaves[b.leaf])
		}
	}
	for i := len(m.operands) - 1; !slices.ContainsFunc(f.fabric.Sites, func(site fabric.Site) bool { return f.canRun(&site, &op) }); i-- {
		if i < 0 {
			return nil, false
		} else if op.Operands[i].Source == schedule.FromConstant {
			op.Operands[i].Source, copies = schedule.FromOp, append(copies, i)
		}
	}
	return copies, true
}

// isFree reports whether an offer overlaps none that is chosen, and reads no bits that one leaves wrong, itself included.
func (f *fuser) isFree(o *offer) bool {
	for i, b := range o.operands {
		if b.leaf == noLeaf {
			continue
		}
		leaf, read := o.leaves[b.leaf].Node, o.operandType(i).Bits()
		if read > f.exactBits[leaf] || leaf == o.root() && read > f.exactBitsOf(o) {
			return false
		}
	}
	return f.neededBits[o.root()] <= f.exactBitsOf(o) && !slices.ContainsFunc(o.freed, func(id opgraph.NodeID) bool { return f.isCovered[id] })
}

func (f *fuser) exactBitsOf(o *offer) int {
	if o.wraps {
		return f.machine.Bits
	}
	return o.bits
}

func (f *fuser) reserve(o *offer) {
	f.exactBits[o.root()] = f.exactBitsOf(o)
	for _, id := range o.freed {
		f.isCovered[id] = true
	}
	for i, b := range o.operands {
		if b.leaf != noLeaf {
			leaf := o.leaves[b.leaf].Node
			f.neededBits[leaf] = max(f.neededBits[leaf], o.operandType(i).Bits())
		}
	}
}

// commit gives the operation to the root or, if a copy must wrap it, to a twin of the root.
// A node that gets only its low bits right gets a new name.
func (f *fuser) commit(o *offer) {
	id := o.root()
	f.line = f.node(id).Line
	var args []opgraph.Operand
	for i, b := range o.operands {
		if b.leaf == noLeaf {
			args = append(args, f.literal(o.operandType(i), int64(b.literal)))
		} else {
			args = append(args, o.leaves[b.leaf])
		}
		if slices.Contains(o.copies, i) {
			args[i].Node = f.copyOf(args[i].Node)
			f.graph.Orders = append(f.graph.Orders, opgraph.Order{From: args[i].Node, To: id, Distance: args[i].Distance}) // for the topological order
		}
	}
	for _, inner := range o.inner[:len(o.inner)-1] {
		f.absorbed[inner] = true
	}
	if o.wraps {
		root := *f.node(id)
		id = f.graph.Add(root)
		f.become(o.root(), opgraph.Mov, f.resultType(&root), opgraph.Operand{Node: id})
		f.expand(o.root())
		for i, order := range f.graph.Orders {
			if order.To == o.root() {
				f.graph.Orders[i].To = id
			}
		}
	}
	if o.bits < f.machine.Bits {
		f.node(id).Name = f.name(o.fused.Name)
	}
	d := f.draftOf(id, o.fused.Function, args)
	d.FusedType = o.t
	f.drafts[id] = d
}
