// This file is the abstract memory in which main is followed: for each object, the numbers and pointers that are known at its byte offsets.

package cfront

import (
	"maps"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
)

// mostCells bounds what is remembered of one object, since each store copies that.
const mostCells = 256

// region is an object or a function of the code around the kernel.
type region struct {
	symbol
	owner    *Unit              // that defines it
	declared *cc.InitDeclarator // nil unless it is a variable that a unit defines
	element  cc.Type            // of an allocation, once a member has been selected in it
	initial  *contents

	isFunction bool
	isHidden   bool // a declaration of it did not parse, so it may stand for anything that this names
	isTaken    bool // its address has been stored, so a pointer that is not traced may lead to it
	wasRead    bool // before anything changed it
}

func (r *region) isAutomatic() bool {
	return r.local != nil && (r.declared == nil || !r.local.IsStatic())
}

// precision says how well an address is known.
type precision uint8

const (
	exactly  precision = iota
	inArray            // it is some other element of the array at that offset
	anywhere           // in the region
)

type address struct {
	*region
	bytes int64
	precision
}

// datum is what is known of a value. The zero datum is unknown. That of a struct is a pointer to it.
type datum struct {
	number   *ir.Const
	targets  []address // at most one in each region
	isTraced bool      // it is a pointer, and null unless it is among targets
}

func addressOf(r *region) datum { return datum{targets: []address{{region: r}}, isTraced: true} }

// only returns the one address that a pointer can hold, if that is known exactly.
func (d datum) only() (address, bool) {
	if !d.isTraced || len(d.targets) != 1 {
		return address{}, false
	}
	return d.targets[0], d.targets[0].precision == exactly
}

func (d datum) moved(bytes int64, p precision) datum {
	d.targets = slices.Clone(d.targets)
	for i := range d.targets {
		d.targets[i].bytes += bytes
		d.targets[i].precision = max(d.targets[i].precision, p)
	}
	return d
}

func (d datum) equal(other datum) bool {
	sameNumber := d.number == other.number || d.number != nil && other.number != nil && *d.number == *other.number
	return sameNumber && d.isTraced == other.isTraced && slices.Equal(d.targets, other.targets)
}

func (d datum) join(other datum) datum {
	if d.equal(other) {
		return d
	}
	joined := datum{targets: slices.Clone(d.targets), isTraced: d.isTraced && other.isTraced}
	for _, a := range other.targets {
		switch i := slices.IndexFunc(joined.targets, func(b address) bool { return a.region == b.region }); {
		case i < 0:
			joined.targets = append(joined.targets, a)
		case a.bytes == joined.targets[i].bytes:
			joined.targets[i].precision = max(joined.targets[i].precision, a.precision)
		default:
			joined.targets[i].precision = anywhere
		}
	}
	return joined
}

func (d datum) size() int64 {
	if d.number != nil {
		return int64(d.number.Scalar.Bits() / 8)
	}
	return 8
}

// contents is what a region holds. It never changes once a state has it.
type contents struct {
	cells     map[int64]datum // by offset; the others are unknown
	isChanged bool            // since its initialiser
	isLeaked  bool            // code that is not followed has its address, and may change its numbers at any time
}

func (c *contents) put(at int64, d datum) {
	if len(c.cells) < mostCells && !d.equal(datum{}) {
		c.cells[at] = d
	}
}

// without returns a changed copy that lacks some cells.
func (c *contents) without(drop func(at int64, d datum) bool) *contents {
	changed := &contents{cells: map[int64]datum{}, isChanged: true, isLeaked: c.isLeaked}
	for at, d := range c.cells {
		if !drop(at, d) {
			changed.cells[at] = d
		}
	}
	return changed
}

func everyCell(int64, datum) bool       { return true }
func everyNumber(_ int64, d datum) bool { return d.number != nil }

// state is the memory at one point of the program, or nil where no run gets before the kernel's first call.
// A region that it lacks has its initial contents.
type state map[*region]*contents

func (s state) of(r *region) *contents {
	if c := s[r]; c != nil {
		return c
	}
	return r.initial
}

func (s state) set(r *region, c *contents) {
	if s != nil {
		s[r] = c
	}
}

func (s state) forget(r *region, drop func(at int64, d datum) bool) { s.set(r, s.of(r).without(drop)) }

// join returns a new state that holds what is true in both.
func (s state) join(other state) state {
	if s == nil {
		return maps.Clone(other)
	}
	joined := maps.Clone(s)
	if other == nil {
		return joined
	}
	maps.Copy(joined, other)
	for r := range joined {
		a, b := s.of(r), other.of(r)
		switch {
		case a == b:
		case r.isAutomatic() && s[r] == nil: // it has not been declared on that path
			joined[r] = b
		case r.isAutomatic() && other[r] == nil:
			joined[r] = a
		default:
			c := &contents{cells: map[int64]datum{}, isChanged: a.isChanged || b.isChanged, isLeaked: a.isLeaked || b.isLeaked}
			for at, d := range a.cells {
				if e, isKnown := b.cells[at]; isKnown {
					c.put(at, d.join(e))
				}
			}
			joined[r] = c
		}
	}
	return joined
}

// covers reports whether joining another state to s would change nothing.
func (s state) covers(other state) bool {
	return maps.EqualFunc(s, s.join(other), func(a, b *contents) bool {
		return a.isChanged == b.isChanged && a.isLeaked == b.isLeaked && maps.EqualFunc(a.cells, b.cells, datum.equal)
	})
}

// regionOf returns the region of a variable or a function, and gives a static one its initial contents at the first use.
func (f *follower) regionOf(s symbol) *region {
	if r := f.regions[s]; r != nil {
		return r
	}
	r := &region{symbol: s, initial: &contents{cells: map[int64]datum{}}}
	f.regions[s] = r
	if s.local != nil {
		return r
	}
	r.isFunction = f.isDefinedFunction(s)
	r.isHidden = slices.ContainsFunc(f.unitsWith(s), func(u *Unit) bool { return len(u.hiddenWords(s.name)) > 0 })
	if u := f.definer(s); u != nil && !r.isFunction {
		r.owner, r.declared = u, u.globals[s.name]
		r.initial = f.staticContents(u, r.declared)
	}
	return r
}

func (f *follower) staticContents(u *Unit, declared *cc.InitDeclarator) *contents {
	defer func(outer *call) { f.call = outer }(f.call)
	f.call = &call{Unit: u, function: f.function, jumped: map[string]state{}}
	if f.state == nil { // the result is kept for other paths
		f.state = state{}
		defer func() { f.state = nil }()
	}
	c := &contents{cells: map[int64]datum{}}
	if declared.Initializer != nil {
		f.initialize(c, leafInitializers(declared.Initializer))
	} else if t := declared.Declarator.Type(); cc.IsScalarType(t) {
		c.put(0, f.convert(datum{number: ir.Int(0)}, t))
	}
	return c
}

// initialize puts an initialiser's values into new contents. Of a long one it keeps only the pointers.
func (f *follower) initialize(c *contents, leaves []*cc.Initializer) {
	for _, leaf := range leaves {
		e, t := leaf.AssignmentExpression, leaf.Type()
		if len(leaves) > mostCells && cc.IsArithmeticType(t) && e.Value() != cc.Unknown {
			continue
		}
		if d := f.value(e); leaf.Field() == nil || !leaf.Field().IsBitfield() {
			f.fill(c, leaf.Offset(), d, t)
		}
	}
}

func isRecord(t cc.Type) bool { return t.Kind() == cc.Struct || t.Kind() == cc.Union }

// fill writes a value, converted to a type, into contents that no state has yet.
func (f *follower) fill(c *contents, start int64, d datum, t cc.Type) {
	maps.DeleteFunc(c.cells, func(at int64, old datum) bool { return at < start+t.Size() && start < at+old.size() })
	if cc.IsScalarType(t) {
		d = f.convert(d, t)
		f.take(d)
		c.put(start, d)
	} else if from, isExact := d.only(); isExact && isRecord(t) {
		source := f.state.of(from.region)
		for _, at := range slices.Sorted(maps.Keys(source.cells)) {
			if cell := source.cells[at]; at >= from.bytes && at < from.bytes+t.Size() && (cell.number == nil || !source.isLeaked) {
				c.put(start+at-from.bytes, cell)
			}
		}
	}
}

func (f *follower) take(pointer datum) {
	for _, a := range pointer.targets {
		if !a.isTaken {
			a.isTaken, f.taken = true, append(f.taken, a.region)
		}
	}
}

// load returns the scalar of a type that a pointer points to.
func (f *follower) load(pointer datum, t cc.Type) (loaded datum) {
	if !pointer.isTraced {
		return datum{}
	}
	for i, a := range pointer.targets {
		c := f.state.of(a.region)
		a.wasRead = a.wasRead || !c.isChanged
		isFilledElsewhere := !c.isChanged && a.local == nil && a.declared != nil && a.declared.Initializer == nil && (f.callsUnknown || f.isPart)
		d := c.cells[a.bytes]
		switch {
		case a.isFunction:
			d = addressOf(a.region)
		case a.precision != exactly, isFilledElsewhere, d.number == nil && t.Kind() != cc.Ptr:
			d = datum{}
		case d.number != nil && (c.isLeaked || shapeOf(t, noExtent).Elem.Scalar != d.number.Scalar):
			d = datum{}
		}
		if i > 0 {
			d = loaded.join(d)
		}
		loaded = d
	}
	return loaded
}

// store writes a value of a type through a pointer. C lets no number overwrite a pointer, so one at an unknown place leaves those.
func (f *follower) store(pointer, d datum, t cc.Type) {
	if a, isExact := pointer.only(); isExact {
		c := f.state.of(a.region).without(func(int64, datum) bool { return false })
		f.fill(c, a.bytes, d, t)
		f.state.set(a.region, c)
		return
	}
	f.take(d)
	drop := everyCell
	if cc.IsArithmeticType(t) {
		drop = everyNumber
	}
	for _, a := range pointer.targets {
		f.state.forget(a.region, drop)
	}
	if !pointer.isTraced {
		f.forgetTaken(drop)
	}
}

func (f *follower) forgetTaken(drop func(at int64, d datum) bool) {
	for _, r := range f.taken {
		f.state.forget(r, drop)
	}
}

// leak hands a pointer, and all that it leads to, to code that is not followed.
func (f *follower) leak(pointer datum) {
	f.take(pointer)
	for _, a := range pointer.targets {
		old := f.state.of(a.region)
		if f.state == nil || old.isLeaked && len(old.cells) == 0 {
			continue
		}
		f.state.set(a.region, &contents{isChanged: true, isLeaked: true})
		for _, d := range old.cells {
			f.leak(d)
		}
		if a.isFunction {
			f.skip(f.effectsOfCalling(a.symbol))
		}
	}
}

// forgetEffects forgets all that code with these effects may change, by name or through a pointer.
func (f *follower) forgetEffects(e *effects) {
	f.callsUnknown = f.callsUnknown || e.callsUnknown
	for s := range e.changed {
		if r := f.regionOf(s); !r.isFunction {
			f.leak(addressOf(r))
		}
	}
	f.forgetTaken(everyCell)
}
