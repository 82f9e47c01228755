// This file makes the inputs of a plan. Each leaf draws from a stream of its own, seeded by its name, so a change to one leaves the others' streams alone.

package inputs

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"cgramap/frontend/data"
	"cgramap/frontend/interp"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

func (g *generator) build(p *plan) (*data.Set, error) {
	scalars := map[string]opgraph.Word{}
	for i := range g.leaves {
		if leaf := g.leaves[i]; !leaf.InMemory() {
			scalar := opgraph.NewElements(leaf.Scalar, 1)
			g.fill(scalar, p, i, nil)
			scalars[leaf.Name] = scalar.At(0)
		}
	}
	linked, err := g.link(p, scalars)
	if err != nil {
		return nil, err
	}
	leaves, total := slices.Clone(g.leaves), 0
	for i := range leaves { // all are measured before any is made
		leaf := &leaves[i]
		before := total
		if !leaf.InMemory() {
			before = 0
		}
		open, isLinked := linked.rows[leaf.Root()]
		if !isLinked {
			open = p.open[leaf.Root()]
		}
		leaf.Extents, err = interp.Extents(leaf.Array, scalars, open, before, g.program.Kernel().Pos)
		if err != nil {
			return nil, err
		}
		if leaf.IsNull {
			leaf.Extents[0] = 0
		}
		if value := g.given[leaf.Name]; len(value.Extents) > 0 && data.IsPointedInto(leaves, leaf) && value.Extents[0] > leaf.Extents[0] {
			leaf.Extents[0] = value.Extents[0]
		}
		if value, given := g.given[leaf.Name]; given && !slices.Equal(value.Extents, leaf.Extents) && value.Len()+interp.Product(leaf.Extents) > 0 {
			return nil, diag.Errorf(diag.Pos{File: value.From}, "%s has the shape %v, but the kernel's %s needs %v", leaf.Name, value.Extents, leaf.Declaration(), leaf.Extents)
		}
		if leaf.InMemory() && leaf.Pointer == nil {
			total += interp.Product(leaf.Extents) * leaf.Scalar.Size()
		}
	}
	if err := data.Place(leaves, g.given); err != nil {
		return nil, err
	}
	return data.NewSet(leaves, g.pointers, func(i int, words opgraph.Elements) {
		extents := leaves[i].Extents
		if piece := p.open[leaves[i].Root()]; g.pools[leaves[i].Name] != nil && len(extents) == 1 { // the rows of a matrix
			extents = []int{extents[0] / piece, piece}
		}
		g.fill(words, p, i, extents)
		words.SetWords(linked.words[leaves[i].Name])
	}), nil
}

// fill sets a leaf's elements, which start as zeros.
func (g *generator) fill(words opgraph.Elements, p *plan, i int, extents []int) {
	leaf := &g.leaves[i]
	value, isGiven := g.given[leaf.Name]
	size, isSize := p.sizes[leaf.Name]
	switch {
	case isGiven:
		words.Copy(value.Elements)
	case isSize:
		words.SetWords([]opgraph.Word{opgraph.Word(size)})
	case leaf.Role == data.Result:
	case leaf.Default != nil:
		words.SetWords([]opgraph.Word{leaf.Default.Word})
	case leaf.Contents != nil:
		words.SetWords(leaf.Contents)
	case leaf.Init != nil && !g.isFree(leaf):
		words.SetWords(leaf.Init)
	case g.isFree(leaf) && !g.isLink(leaf):
		if g.isScalar(leaf) {
			extents = nil
		}
		g.draw(words, p, i, extents)
		for _, patch := range p.recipes[i].patches {
			if patch.at < words.Len() { // a pool may have shrunk since
				words.Set(patch.at, patch.word)
			}
		}
	}
}

func (g *generator) draw(words opgraph.Elements, p *plan, i int, extents []int) {
	leaf := &g.leaves[i]
	name := fnv.New64a()
	name.Write([]byte(leaf.Name))
	random := rand.New(rand.NewPCG(g.seed, name.Sum64()+p.recipes[i].attempt))
	if leaf.Function.Signature != "" {
		if choices := leaf.Function.Choices(); len(choices) > 1 { // else it stays null
			for at := range words.Len() {
				words.Set(at, choices[1+random.IntN(len(choices)-1)].Word())
			}
		}
		return
	}
	if leaf.Scalar.IsFloat() {
		fillFloats(words, leaf, extents, p.recipes[i], p.tame, random)
		if !p.tame {
			g.spreadFloats(words, leaf, p.recipes[i], random)
		}
		return
	}
	if c := p.recipes[i].chain; c != noChain {
		end := int64(0)
		if c == chainToMinusOne {
			end = -1
		}
		for at := range words.Len() {
			words.Set(at, leaf.Scalar.Wrap(opgraph.Word(max(int64(at)-1-random.Int64N(2), end))))
		}
		return
	}
	if r := p.recipes[i]; r.distinct && !g.isScalar(leaf) && leaf.IsNumber() {
		// All leaves get one permutation, so that a[p[i]] and a[q[i]] meet only within an iteration.
		count := int(min(cmp.Or(r.below, math.MaxInt32), int64(words.Len())))
		order := rand.New(rand.NewPCG(g.seed, 0)).Perm(count)
		for at := range words.Len() {
			words.Set(at, leaf.Scalar.Wrap(opgraph.Word(order[at%count])))
		}
		return
	}
	least, most := integerRange(leaf, p.recipes[i], g.isScalar(leaf), g.limits[holderOf(leaf)])
	for at := range words.Len() {
		word := opgraph.Word(random.Uint64())
		if least <= most {
			word = opgraph.Word(least + random.Int64N(most-least+1))
		}
		words.Set(at, word)
	}
	g.spreadIntegers(words, leaf, p.recipes[i], random)
	if g.delimitsRows(leaf) {
		sorted := words.Words()
		slices.SortFunc(sorted, func(a, b opgraph.Word) int { return cmp.Compare(int64(a), int64(b)) })
		words.SetWords(sorted)
	}
}

// delimitsRows reports whether loops run from one of a leaf's elements to another, as over a sparse matrix.
func (g *generator) delimitsRows(leaf *data.Leaf) bool {
	h := holderOf(leaf)
	return g.limits[h] && g.starts[h] && !leaf.Use.Changes()
}

// integerRange returns the range of modest values, which is empty for "any value of the type".
func integerRange(leaf *data.Leaf, r recipe, isScalar, boundsLoop bool) (least, most int64) {
	const smallScalar, smallElement = 15, 100
	switch t := leaf.Scalar; {
	case leaf.Bool:
		least, most = 0, 1
	case r.below > 0:
		least, most = 0, min(r.below, 1<<min(t.Bits()-1, 31))-1
	case isScalar:
		least, most = 1, smallScalar
	case t.IsSigned() && t.Bits() > 8:
		least, most = -smallElement, smallElement
	case boundsLoop && t.Bits() > 8 || r.positive:
		least, most = 0, smallElement
	default:
		return 1, 0
	}
	if r.positive {
		return 1, max(most, 1)
	}
	return least, most
}

func fillFloats(words opgraph.Elements, leaf *data.Leaf, extents []int, r recipe, tame bool, random *rand.Rand) {
	for at := range words.Len() {
		x := random.Float64()
		switch {
		case r.below > 0:
			x *= float64(r.below)
		case len(extents) == 0 || tame || r.positive:
			x += 0.25
		default:
			x = float64(2*x) - 1
		}
		if tame && r.below == 0 && len(extents) == 2 && extents[0] == extents[1] && at%(extents[0]+1) == 0 {
			x += float64(2 * extents[0])
		}
		words.Set(at, leaf.Scalar.FromFloat(math.Ldexp(x, -bitsPerShrink*r.shrinks)))
	}
}
