// This file finds dot products in a sum. A term is a multiple of (x + a) * (y + b), where x is a narrow element that the array loads,
// y is another or an invariant, and a and b are invariant. Where the x of some terms fill a word, these terms give
//
//	dot(x, y) + b * dot(x, ones) + a * dot(y, ones) + lanes * a * b
//
// which is exact, since the sum wraps. An unsigned element is a signed one plus half its range, once its top bit is inverted.

package lower

import (
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/opgraph"
)

// multiplicand is lane + offset, with the lane's bits read as signed, after inverting the top one if isUnsigned.
type multiplicand struct {
	lane       *value // nil for none
	offset     *value
	isUnsigned bool
}

// laneProduct is a term of a sum, as scale * x * y.
type laneProduct struct {
	term  term
	scale int64
	x, y  multiplicand
}

// dotKey is what the products of one dot product have in common.
type dotKey struct {
	scale            int64
	x, y             wordKey // y is zero for an invariant
	xOffset, yOffset *value
	yHasLane         bool
	yIsUnsigned      bool
}

// lowBits is a value of which only so many bits are read.
type lowBits struct {
	of   *value
	bits int
}

// lowSum is sumOf, but also looks through the narrowings that change none of the bits that are read.
func (p *packer) lowSum(v *value, bits int) sum {
	if s, known := p.sums[lowBits{v, bits}]; known {
		return s
	}
	s := p.memory.sumOf(v)
	for _, t := range s.Only(isData).Terms {
		if cast := t.Atom.value; cast.is(opgraph.Cast) && (cast.Type().Bits() >= bits || p.ranges.Of(cast.args[0].expr).Fits(cast.Type())) {
			s = s.Plus(p.lowSum(cast.args[0], bits).Minus(multiple(t.Atom, 1)), t.Coefficient).Wrapped()
		}
	}
	p.sums[lowBits{v, bits}] = s
	return s
}

// withDots returns a value equal to v that uses dot products, or v itself.
func (p *packer) withDots(v *value) *value {
	t := v.Type()
	isSum := analysis.MayBeLinear(v.code) || v.code == opgraph.Cast && t.Lanes() > 1
	if v.kind != operation || !v.varies || !isSum || t.Bits() > opgraph.PackedBits {
		return v
	}
	d := &dots{packer: p, rest: p.lowSum(v, t.Bits()), fixed: p.int(0)}
	groups := map[dotKey][]*laneProduct{}
	for _, product := range p.laneProducts(d.rest) {
		key, lane := p.keyOf(product)
		if groups[key] == nil {
			groups[key] = make([]*laneProduct, product.x.lane.Type().Lanes())
		}
		group := groups[key]
		group[lane] = product
		if !slices.ContainsFunc(group, func(other *laneProduct) bool { return other == nil || d.rest.CoefficientOf(other.term.Atom) == 0 }) {
			d.take(group)
		}
	}
	if len(d.chains) == 0 {
		return v
	}
	return p.convert(d.result(), t)
}

// laneProducts returns each way to read a term of s as a product that could be a lane of a dot product.
func (p *packer) laneProducts(s sum) (products []*laneProduct) {
	for _, t := range s.Only(isData).Terms {
		scale, left, right := int64(1), multiple(t.Atom, 1), sum{Constant: t.Coefficient}
		if atom := t.Atom.value; atom.is(opgraph.Mul) && analysis.IsWide(atom.Type()) {
			scale, left, right = t.Coefficient, p.lowSum(atom.args[0], opgraph.PackedBits), p.lowSum(atom.args[1], opgraph.PackedBits)
		}
		for _, sides := range [][2]sum{{left, right}, {right, left}} {
			data := sides[0].Only(isData).Terms
			if len(data) != 1 {
				continue
			}
			narrow := data[0].Atom.value.Type()
			if narrow.Lanes() == 1 || narrow.Lanes() == 4 && !p.Packing.Dot4 || narrow.Lanes() == 2 && !p.Packing.Dot2 {
				continue
			}
			x, isX := p.multiplicandOf(sides[0], narrow.Bits())
			y, isY := p.multiplicandOf(sides[1], narrow.Bits())
			if isX && isY {
				products = append(products, &laneProduct{t, scale, x, y})
			}
		}
	}
	return products
}

// multiplicandOf reads a sum for lanes of some width. If it varies, it must do so as one element does.
func (p *packer) multiplicandOf(s sum, width int) (m multiplicand, ok bool) {
	if signed := opgraph.IntType(width, true); s.IsConstant() && int64(signed.Wrap(opgraph.Word(s.Constant))) == s.Constant {
		return multiplicand{lane: p.literal(signed, opgraph.Word(s.Constant)), offset: p.int(0)}, true
	}
	for _, t := range s.Terms {
		v := t.Atom.value
		if t.Atom.perIteration || t.Coefficient != 1 || m.lane != nil && m.lane.varies {
			continue
		}
		if _, _, isElement := p.wordOf(v); v.Type().Bits() == width && (isElement || !v.varies) || v.Type().Bits() < width && !v.varies {
			m.lane = v
		}
	}
	if m.lane != nil {
		s, m.isUnsigned = s.Minus(multiple(factor{value: m.lane}, 1)), m.lane.Type() == opgraph.IntType(width, false)
	}
	if m.isUnsigned {
		s = s.Offset(1 << (width - 1))
	}
	if s.Has(varies) {
		return m, false
	}
	m.offset = p.total(p.int(0), s)
	return m, true
}

// keyOf returns a product's dot product, and its lane there.
func (p *packer) keyOf(product *laneProduct) (key dotKey, lane int) {
	x, y := product.x, product.y
	word, lane, _ := p.wordOf(x.lane)
	key = dotKey{scale: product.scale, x: word.key(), xOffset: x.offset, yOffset: y.offset, yHasLane: y.lane != nil, yIsUnsigned: y.isUnsigned}
	if y.lane != nil && y.lane.varies {
		word, _, _ = p.wordOf(y.lane)
		key.y = word.key()
	}
	return key, lane
}

// dots is a sum on its way to dot products: rest + fixed + a multiple of each chain.
type dots struct {
	*packer
	rest   sum
	fixed  *value // invariant
	chains []*chain
}

// chain is dot products that share an invariant factor, and add up through their third operands.
type chain struct {
	factor *value
	links  []link
}

type link struct {
	code opgraph.Opcode
	x, y *value
}

// take moves a word's products from the rest to the chains, if their operands can be packed.
func (d *dots) take(group []*laneProduct) {
	var xs, ys, ones []*value
	for _, product := range group {
		xs, ys, ones = append(xs, product.x.lane), append(ys, product.y.lane), append(ones, d.int(1))
	}
	first, width := group[0], opgraph.PackedBits/len(group)
	allOnes, _ := d.pack(ones, 0)
	var tests []*value
	signedWord := func(lanes []*value, isUnsigned bool) *value {
		word, needs := d.pack(lanes, 0)
		if tests = append(tests, needs...); word != nil && isUnsigned {
			return d.apply(opgraph.Xor, word, d.apply(opgraph.Shl, allOnes, d.int(int64(width-1))))
		}
		return word
	}
	x, y := signedWord(xs, first.x.isUnsigned), d.int(0)
	if first.y.lane != nil {
		y = signedWord(ys, first.y.isUnsigned)
	}
	if x == nil || y == nil {
		return
	}
	d.tests = append(d.tests, tests...)
	code, scale := opgraph.DotProduct(xs[0].Type()), d.int(first.scale)
	a, b := d.apply(opgraph.Mul, first.x.offset, scale), d.apply(opgraph.Mul, first.y.offset, scale)
	d.link(scale, link{code, x, y})
	d.link(b, link{code, x, allOnes})
	if y.varies {
		d.link(a, link{code, y, allOnes})
	}
	for _, product := range group {
		d.rest = d.rest.Plus(multiple(product.term.Atom, product.term.Coefficient), -1)
		invariant := product.y.offset
		if lane := product.y.lane; lane != nil && !lane.varies {
			invariant = d.apply(opgraph.Add, invariant, d.convert(lane, opgraph.I32))
			if product.y.isUnsigned {
				invariant = d.apply(opgraph.Sub, invariant, d.int(1<<(width-1)))
			}
		}
		d.fixed = d.apply(opgraph.Add, d.fixed, d.apply(opgraph.Mul, a, invariant))
	}
}

func (d *dots) link(factor *value, l link) {
	if factor.equals(0) || l.y.equals(0) {
		return
	}
	i := slices.IndexFunc(d.chains, func(c *chain) bool { return c.factor == factor })
	if i < 0 {
		i, d.chains = len(d.chains), append(d.chains, &chain{factor: factor})
	}
	d.chains[i].links = append(d.chains[i].links, l)
}

// result adds last what may lie on a recurrence, so that one operation at most joins that.
func (d *dots) result() *value {
	mayRecur := func(t term) bool { return isData(t) && t.Atom.value.kind != loaded }
	total, late := d.apply(opgraph.Add, d.valueOf(d.rest.Without(mayRecur)), d.fixed), d.total(d.int(0), d.rest.Only(mayRecur))
	onto := func(start *value, links []link) *value {
		for _, l := range links {
			start = d.intern(identity{kind: operation, code: l.code, form: opgraph.Form{Type: opgraph.I32}}, l.x, l.y, start)
		}
		return start
	}
	var plain []link
	for _, c := range d.chains {
		if c.factor.equals(1) {
			plain = c.links
		} else {
			total = d.apply(opgraph.Add, d.apply(opgraph.Mul, onto(d.int(0), c.links), c.factor), total)
		}
	}
	if total.equals(0) && len(plain) == 1 {
		return onto(late, plain)
	}
	return d.apply(opgraph.Add, onto(total, plain), late)
}
