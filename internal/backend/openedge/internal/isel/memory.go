// This file turns loads and stores of elements into accesses of whole words at byte addresses.
// The chip predicates nothing, so an access whose condition is false goes to a scratch word of its own.

package isel

import (
	"cmp"
	"math"
	"slices"

	"cgramap/arch/openedge"
	"cgramap/frontend/analysis"
	"cgramap/opgraph"
)

// access is a load or a store of one word.
type access struct {
	origin
	array    string
	address  *term // of a stream, where it starts; nil for a result
	isStream bool
	stride   int32
	stored   *term // nil for a load
	loaded   *term
	isNarrow bool
	result   openedge.Result
}

type accessOrder struct {
	from, to *access
	distance int
}

type linear = analysis.Linear[*term]

// linearOf returns a term as a sum of multiples, modulo 2^32. What the host knows is not taken apart.
func (r *routine) linearOf(t *term) linear {
	const mostTerms = 8
	form, isKnown := r.forms[t]
	switch {
	case isKnown:
		return form
	case t.level == literal:
		return linear{Constant: t.number()}
	}
	form = analysis.Multiple(t, 1)
	if t.kind == isOperation && t.level > atLaunch && analysis.MayBeLinear(t.op) {
		if combined, isLinear := analysis.Combine(t.op, r.linearOf(t.args[0]), r.linearOf(t.args[1])); isLinear && len(combined.Terms) <= mostTerms {
			form = combined.Wrapped()
		}
	}
	r.forms[t] = form
	return form
}

// sum adds the parts of a form in groups, so that the host or an earlier block can take those that it knows.
func (x *terms) sum(form linear) *term {
	form = form.Wrapped()
	total := x.number(form.Constant)
	for l := atLaunch; l <= varying; l++ {
		group := x.number(0)
		for _, t := range form.Terms {
			if t.Atom.level == l {
				group = x.do(opgraph.Add, group, x.do(opgraph.Mul, t.Atom, x.number(t.Coefficient)))
			}
		}
		total = x.do(opgraph.Add, group, total)
	}
	return total
}

// byteAddress returns where an element starts. Where a field's own dimensions lie within an array of structs, that takes a division.
func (c *converter) byteAddress(array string, index *term) linear {
	levels := c.layouts[array].Levels
	address := analysis.Multiple(c.word(c.liveIn(openedge.AddressOf(array), opgraph.U32)), 1)
	covered := 0 // the bytes that the inner levels have added for one step in this one
	for i, level := range slices.Backward(levels) {
		address = address.Plus(c.linearOf(index), int64(level.Stride-covered))
		if covered = level.Count * level.Stride; i > 0 {
			index = c.Apply(opgraph.Div, opgraph.U32, index, c.number(int64(level.Count)))
		}
	}
	return address.Wrapped()
}

// obstacle returns what the chip lacks for an access, or "".
func (c *converter) obstacle(n *opgraph.Node) string {
	layout, alignment := c.layouts[n.Array], min(n.Type.Bits()/8, openedge.WordBytes)
	switch {
	case n.Type.IsFloat():
		return "floating point"
	case layout.Offset%alignment != 0 || slices.ContainsFunc(layout.Levels, func(l opgraph.Level) bool { return l.Stride%alignment != 0 }):
		return "unaligned accesses for the packed field " + n.Array
	}
	return ""
}

func (c *converter) access(id opgraph.NodeID, args []value) value {
	n := &c.graph.Nodes[id]
	if lacking := c.obstacle(n); lacking != "" {
		c.needed = append(c.needed, c.refused(lacking))
		return value{pair: pair{Low: c.number(0), High: c.number(0)}}
	}
	address, condition := c.byteAddress(n.Array, c.do(opgraph.Add, args[0].Low, c.immediate(n.Offset).Low)), c.number(1)
	if i, isPredicated := n.Predicate(); isPredicated {
		condition = c.truth(args[i])
	}
	var words pair
	switch {
	case n.Op == opgraph.Store && n.Type.Bits() < wordBits:
		words = args[1].pair
		c.storeNarrow(id, address, condition, words.Low)
	case n.Op == opgraph.Store:
		words = args[1].pair
		c.accessWord(id, address, condition, words.Low)
		if n.Type.Bits() > wordBits {
			c.accessWord(id, address.Offset(openedge.WordBytes), condition, words.High)
		}
	case n.Type.Bits() < wordBits:
		words.Low = c.loadNarrow(id, address, condition)
	default:
		words.Low = c.accessWord(id, address, condition, nil)
		if n.Type.Bits() > wordBits {
			words.High = c.accessWord(id, address.Offset(openedge.WordBytes), condition, nil)
		}
	}
	c.decides = false
	return c.compute(opgraph.Select, n.Form, value{pair: pair{Low: condition}}, c.ofType(words, n.Type), c.fromHost(c.number(0)))
}

func (c *converter) addAccess(id opgraph.NodeID, a *access) *term {
	a.origin, a.array = c.origin, c.graph.Nodes[id].Array
	if a.stored == nil {
		a.loaded = c.fresh(termKey{kind: isLoaded}, varying, anyWord)
		a.loaded.access = a
	}
	c.accesses, c.touches[id] = append(c.accesses, a), append(c.touches[id], a)
	return a.loaded
}

// accessWord loads if stored is nil.
func (c *converter) accessWord(id opgraph.NodeID, address linear, condition, stored *term) *term {
	a := &access{stored: stored}
	if !condition.equals(1) || !c.streams(a, address) {
		a.address = c.steered(c.addressTerm(address, stored != nil), condition)
	}
	return c.addAccess(id, a)
}

func (c *converter) steered(address, condition *term) *term {
	if condition.equals(1) {
		return address
	}
	scratch := c.do(opgraph.Add, c.word(c.liveIn(openedge.Scratch, opgraph.U32)), c.number(int64(c.scratchWords*openedge.WordBytes)))
	c.scratchWords++
	return c.do(opgraph.Select, condition, address, scratch)
}

// lane returns the address of the word that holds a narrow element, and a count whose low five bits are the element's place there.
// A caller's array of such elements may start anywhere in a word.
func (c *converter) lane(address linear, condition *term, isStore bool) (word, shift *term) {
	const bitsInByte = 8
	at := c.addressTerm(address, isStore)
	return c.steered(c.do(opgraph.And, at, c.number(-openedge.WordBytes)), condition), c.do(opgraph.Mul, at, c.number(bitsInByte))
}

func (c *converter) loadNarrow(id opgraph.NodeID, address linear, condition *term) *term {
	t := c.graph.Nodes[id].Type
	at, shift := c.lane(address, condition, false)
	word, spare := c.addAccess(id, &access{address: at, isNarrow: true}), c.number(int64(wordBits-t.Bits()))
	if t.IsSigned() { // the element's place is a multiple of its width, so the xor subtracts
		return c.do(opgraph.Ashr, c.do(opgraph.Shl, word, c.do(opgraph.Xor, shift, spare)), spare)
	}
	return c.do(opgraph.Lshr, word, shift)
}

// storeNarrow reads the element's word, and writes it back with the new bits.
func (c *converter) storeNarrow(id opgraph.NodeID, address linear, condition, stored *term) {
	t := opgraph.IntType(c.graph.Nodes[id].Type.Bits(), false)
	at, shift := c.lane(address, condition, true)
	old := c.addAccess(id, &access{address: at, isNarrow: true})
	others := c.do(opgraph.Xor, c.do(opgraph.Shl, c.number(1<<t.Bits()-1), shift), c.number(-1))
	c.addAccess(id, &access{address: at, isNarrow: true, stored: c.do(opgraph.Or, c.do(opgraph.And, old, others), c.do(opgraph.Shl, c.wrapped(stored, t), shift))})
}

// deliver has a block store a result for the host.
func (c *converter) deliver(b *block, n *opgraph.Node, words pair) {
	b.accesses = append(b.accesses, &access{origin: c.origin, stored: lowBits(words.Low, min(n.Type.Bits(), wordBits)), result: openedge.Result{Name: n.Name, Type: n.Type}})
	if n.Type.Bits() > wordBits {
		b.accesses = append(b.accesses, &access{origin: c.origin, stored: words.High, result: openedge.Result{Name: n.Name, Type: n.Type, IsHigh: true}})
	}
}

// orderAccesses keeps every order that some path of the graph gives two accesses, since folding may cut the path.
// Narrow stores may share a word whatever their arrays, so each also waits for the one before.
func (c *converter) orderAccesses() {
	var narrow [][]*access
	successors := c.graph.Successors()
	for _, from := range c.order {
		own := c.touches[from]
		if len(own) == 0 {
			continue
		} else if len(own) == 2 && own[1].isNarrow {
			narrow, own = append(narrow, own), own[1:]
		}
		for to, distance := range distancesFrom(from, successors) {
			for _, a := range own {
				for _, b := range c.touches[to] {
					isReadBack := b.isNarrow && b.stored == nil && len(c.touches[to]) == 2
					if opgraph.NodeID(to) != from && distance < math.MaxInt && a.array == b.array && cmp.Or(a.stored, b.stored) != nil && !isReadBack {
						c.orders = append(c.orders, accessOrder{a, b, distance})
					}
				}
			}
		}
	}
	for i, earlier := range narrow {
		if i+1 < len(narrow) {
			c.orders = append(c.orders, accessOrder{earlier[1], narrow[i+1][0], 0})
		} else if c.loop != nil {
			c.orders = append(c.orders, accessOrder{earlier[1], narrow[0][0], 1})
		}
	}
}

// distancesFrom returns the least total distance of a path to each node, or math.MaxInt.
func distancesFrom(from opgraph.NodeID, successors [][]opgraph.Arc) []int {
	distances := slices.Repeat([]int{math.MaxInt}, len(successors))
	distances[from] = 0
	for pending := []opgraph.NodeID{from}; len(pending) > 0; pending = pending[1:] {
		for _, arc := range successors[pending[0]] {
			if distance := distances[pending[0]] + arc.Distance; distance < distances[arc.Node] {
				distances[arc.Node], pending = distance, append(pending, arc.Node)
			}
		}
	}
	return distances
}
