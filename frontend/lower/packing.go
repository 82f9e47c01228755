// This file joins the accesses to the lanes of a word into one packed access, as in superword-level parallelism. The seeds are
// the sums of dots.go, and the stores to a whole word. A packed load takes the place of its first lane and a packed store that of its last,
// so a load is packed only if it waits for no store, and a store only if nothing waits for it.

package lower

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// packer finds the packed forms of a body's values and stores, as the emitter asks for them.
type packer struct {
	*body
	*alignment
	edges   []order // among the accesses to narrow elements
	isStuck map[*access]bool
	loads   map[[4]*value]*value // packed words, by their lanes
	stores  map[*access]*access  // the packed store that each lane is part of
	packed  []*access
	sums    map[lowBits]sum
}

// packedWord is the place of a word's first lane.
type packedWord struct {
	array   *ir.Array
	address sum
}

// wordKey is a packedWord as a map's key.
type wordKey struct {
	array   *ir.Array
	address string
}

func (w packedWord) key() wordKey { return wordKey{w.array, string(appendSums(nil, w.address))} }

// wordAt returns the word that holds an element, and its lane there, if all but the address's constant is aligned.
func wordAt(array *ir.Array, address sum) (w packedWord, lane int) {
	lane = int(address.Constant) & (array.Scalar.Lanes() - 1)
	return packedWord{array, address.Offset(-int64(lane))}, lane
}

func newPacker(b *body, known *alignment) *packer {
	p := &packer{
		body: b, alignment: known, isStuck: map[*access]bool{},
		loads: map[[4]*value]*value{}, stores: map[*access]*access{}, sums: map[lowBits]sum{},
	}
	narrow := slices.DeleteFunc(slices.Clone(b.memory.accesses), func(a *access) bool { return a.array.Scalar.Lanes() == 1 })
	p.edges = b.memory.orders(narrow)
	for _, o := range p.edges {
		p.isStuck[o.from], p.isStuck[o.to] = p.isStuck[o.from] || o.from.isStore, p.isStuck[o.to] || !o.to.isStore
	}
	if b.Packing.Stores {
		p.packStores(narrow)
	}
	return p
}

// wordOf returns where a value was loaded from, by the array or by the host.
func (p *packer) wordOf(v *value) (w packedWord, lane int, ok bool) {
	switch {
	case v.Type().Lanes() == 1 || !p.Packing.Loads:
	case v.kind == loaded && p.Exposed[v.access.array], v.kind == hostLoad && p.Exposed[v.array]: // a packed load has no condition
	case v.kind == loaded && !p.isStuck[v.access]:
		w, lane = wordAt(v.access.array, v.access.address)
	case v.kind == hostLoad && len(v.args) > 0:
		address := v.args[0]
		for dim, subscript := range v.args[1:] {
			address = p.apply(opgraph.Add, p.apply(opgraph.Mul, address, p.before(v.array.Dims[dim+1].Len)), subscript)
		}
		w, lane = wordAt(v.array, p.memory.sumOf(address))
	}
	return w, lane, w.array != nil
}

// pack returns the word whose lanes are the values' low bits, and the tests that it relies on; or nil, if the array would have to assemble it.
func (p *packer) pack(lanes []*value, depth int) (word *value, tests []*value) {
	width := opgraph.PackedBits / len(lanes)
	lanes = slices.Clone(lanes)
	for i := range lanes {
		for lanes[i].is(opgraph.Cast) && lanes[i].args[0].Type().Bits() >= width && lanes[i].Type().Bits() >= width {
			lanes[i] = lanes[i].args[0]
		}
	}
	if word, tests = p.loadOf(lanes); word != nil {
		return word, tests
	}
	if !slices.ContainsFunc(lanes, func(v *value) bool { return v.varies }) {
		word = p.int(0)
		for i, v := range lanes {
			lane := p.apply(opgraph.And, p.convert(v, opgraph.I32), p.int(1<<width-1))
			word = p.apply(opgraph.Or, word, p.apply(opgraph.Shl, lane, p.int(int64(i*width))))
		}
		return word, nil
	}
	code := lanes[0].code
	isBitwise := code == opgraph.And || code == opgraph.Or || code == opgraph.Xor
	if !isBitwise || depth == 0 || slices.ContainsFunc(lanes, func(v *value) bool { return !v.is(code) || v.Type().Bits() < width }) {
		return nil, nil
	}
	var sides [2]*value
	for side := range sides {
		var operands, more []*value
		for _, v := range lanes {
			operands = append(operands, v.args[side])
		}
		if sides[side], more = p.pack(operands, depth-1); sides[side] == nil {
			return nil, nil
		}
		tests = append(tests, more...)
	}
	return p.apply(code, sides[:]...), tests
}

// loadOf returns the packed load of values that are the elements of one word, in order; or nil.
func (p *packer) loadOf(lanes []*value) (word *value, tests []*value) {
	first, _, _ := p.wordOf(lanes[0])
	for i, v := range lanes {
		if w, lane, ok := p.wordOf(v); !ok || v.Type().Lanes() != len(lanes) || lane != i || v.kind != lanes[0].kind || w.key() != first.key() {
			return nil, nil
		}
	}
	tests, ok := p.testsFor(first)
	if !ok {
		return nil, nil
	}
	if lanes[0].kind == hostLoad {
		key := typed(hostLoad, opgraph.I32)
		key.array = first.array
		return p.intern(key, p.valueOf(first.address)), tests
	}
	var key [4]*value
	if copy(key[:], lanes); p.loads[key] == nil {
		word = p.add(&value{identity: typed(loaded, opgraph.I32), varies: true})
		word.access = &access{location: lanes[0].access.location, value: word, line: lanes[0].access.line}
		for _, v := range lanes {
			word.access.lanes = append(word.access.lanes, v.access)
		}
		p.loads[key], p.packed = word, append(p.packed, word.access)
	}
	return p.loads[key], tests
}

// packStores joins the stores that fill a word in every iteration, where the word is to be had without taking it apart.
func (p *packer) packStores(accesses []*access) {
	words := map[wordKey][]*access{}
	for _, a := range accesses {
		if !a.isStore || len(a.path) > 0 || p.isStuck[a] {
			continue
		}
		w, lane := wordAt(a.array, a.address)
		key := w.key()
		if words[key] == nil {
			words[key] = make([]*access, a.array.Scalar.Lanes())
		}
		lanes := words[key]
		if lanes[lane] = a; slices.Contains(lanes, nil) {
			continue
		}
		var values []*value
		for _, store := range lanes {
			values = append(values, store.value)
		}
		word, needs := p.pack(values, deepest)
		if tests, ok := p.testsFor(w); ok && word != nil {
			store := &access{location: lanes[0].location, isStore: true, value: word, line: a.line, lanes: lanes}
			p.tests, p.packed = slices.Concat(p.tests, tests, needs), append(p.packed, store)
			for _, lane := range lanes {
				p.stores[lane] = store
			}
		}
		delete(words, key)
	}
}

// packedOrders gives the packed accesses that the emitter has written the order edges of their lanes.
func (e *emitter) packedOrders() (orders []order) {
	doneBy := map[*access][]*access{}
	for _, a := range slices.Concat(e.memory.accesses, e.packer.packed) {
		if _, isEmitted := e.accessed[a]; isEmitted {
			for _, lane := range append([]*access{a}, a.lanes...) {
				doneBy[lane] = append(doneBy[lane], a)
			}
		}
	}
	for _, edge := range e.packer.edges {
		for _, from := range doneBy[edge.from] {
			for _, to := range doneBy[edge.to] {
				o := edge
				if o.from, o.to = from, to; len(from.lanes)+len(to.lanes) > 0 && !slices.Contains(orders, o) {
					orders = append(orders, o)
				}
			}
		}
	}
	return orders
}
