// This file is the part of a driver for an array that runs one context in each cycle. Its launches make the accesses that the simulated
// device of package ring counts, in the same order. What depends on the machine's memory is in scratchpad.go and unbounded.go.

package hostc

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/template"

	"cgramap/arch"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

//go:embed ring.c.txt
var ringRuntime string

// DefaultBase is where a driver looks for the device's registers, unless their map is too large for it.
const DefaultBase = 0x4000_0000

// ownMemory is the part of a ring's driver that knows where the device's copies of arrays lie.
type ownMemory interface {
	prepare(d *driver, written *ir.Program) error
	// lower replaces the statements that only this kind of memory has.
	lower(p *ir.Program, onBus map[*ir.Array]*ir.Array) error
	// runtime returns the template of its C, and what that needs to know.
	runtime() (text string, facts any)
	// accessRow returns an access's row in the runtime's table.
	accessRow(p arch.ArrayPatch, array, firstBit int) []uint32
}

type ring struct {
	Program
	port   arch.Port
	prefix string
	memory ownMemory
	copies []*ir.Array // the device's, by their numbers in the runtime

	routines []ringRoutine
	tables   ringTables
	wordBuffers
	reinterpreter
}

// ringRoutine is a run of regions, with the values that a launch exchanges with them.
type ringRoutine struct {
	first, end int
	liveIns    []liveWord
	outputs    []arch.OutputPort // one for each name
}

// liveWord is 32 bits of a live-in.
type liveWord struct {
	name string
	t    opgraph.Type
	word int
}

// ringTables holds the rows of the runtime's tables.
type ringTables struct {
	words, places                                  []uint32
	liveIns, outputs, handovers, accesses, regions [][]uint32
}

func newRing(p Program, prefix string) (*ring, error) {
	c := &ring{Program: p, port: p.Machine.Port(), prefix: prefix, copies: p.Host.Kernel().Device}
	if c.port.Bits >= 32 {
		return nil, fmt.Errorf("the registers of %s do not fit in 32-bit addresses; give it fewer contexts or tiles", p.Machine.Name)
	}
	if c.memory = (unbounded{c}); p.Machine.Scratchpad != nil {
		c.memory = &scratchpad{ring: c}
	}
	return c, c.fillTables()
}

// numberOf returns that of a device's copy, or -1.
func (c *ring) numberOf(name string) int {
	return slices.IndexFunc(c.copies, func(a *ir.Array) bool { return a.Name == name })
}

// patches returns the accesses of all regions.
func (c *ring) patches() (all []arch.ArrayPatch) {
	for _, routine := range c.Routines {
		for _, region := range routine.Regions {
			all = append(all, region.Arrays...)
		}
	}
	return all
}

// placeOf returns the number of a word among those of a region.
func (c *ring) placeOf(w arch.Write) uint32 {
	return uint32(c.port.Word(0, w)-c.port.Contexts.First) / arch.RegisterBytes
}

func (c *ring) fillTables() error {
	for _, routine := range c.Routines {
		first := len(c.tables.regions)
		r := ringRoutine{first: first, end: first + len(routine.Regions)}
		for i := range routine.Regions {
			if err := c.addRegion(&r, &routine.Regions[i]); err != nil {
				return err
			}
		}
		c.routines = append(c.routines, r)
	}
	c.tables.startRegion(0)
	return nil
}

func (t *ringTables) startRegion(contexts int) {
	t.regions = append(t.regions, row(contexts, len(t.words), len(t.liveIns), len(t.outputs), len(t.handovers), len(t.accesses)))
}

func (c *ring) addRegion(r *ringRoutine, p *arch.Program) error {
	if len(p.Bits) == 0 {
		return damaged("a region has no configuration")
	}
	t := &c.tables
	t.startRegion(p.Bits[len(p.Bits)-1].Context + 1)
	for _, w := range p.Bits {
		t.words, t.places = append(t.words, w.Word), append(t.places, c.placeOf(w))
	}
	for _, in := range p.LiveIns {
		for i, w := range c.Machine.AppendField(nil, in.Field, 0) {
			value := indexIn(&r.liveIns, liveWord{in.Name, in.Type, i})
			t.liveIns = append(t.liveIns, row(int(c.placeOf(w)), value))
		}
	}
	for _, port := range p.Outputs {
		value := indexIn(&r.outputs, arch.OutputPort{Name: port.Name, Type: port.Type})
		place := (c.port.Result(0, port.Slot, 0) - c.port.Results.First) / arch.RegisterBytes
		t.outputs = append(t.outputs, row(int(place), value*arch.ResultWords, (port.Type.Bits()-1)/32))
	}
	for _, h := range p.Handovers {
		t.handovers = append(t.handovers, row(int(h.Status()), r.first+h.Region, h.Entry))
	}
	own := len(t.accesses)
	for _, patch := range p.Arrays {
		name, firstBit, _ := opgraph.HalfOfArray(patch.Name)
		if c.numberOf(name) < 0 {
			return damaged("its words and its host program disagree on the array %s", name)
		}
		access := c.memory.accessRow(patch, c.numberOf(name), firstBit)
		if !slices.ContainsFunc(t.accesses[own:], func(other []uint32) bool { return slices.Equal(other, access) }) {
			t.accesses = append(t.accesses, access)
		}
	}
	return nil
}

// indexIn returns an item's index in a list, to which it adds the item if need be.
func indexIn[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

func row(numbers ...int) (words []uint32) {
	for _, n := range numbers {
		words = append(words, uint32(n))
	}
	return words
}

// initialiser returns the lines of a table of structs, with a last row of zeros, since C has no empty arrays.
func initialiser(rows [][]uint32, columns int) string {
	var b strings.Builder
	for line := range slices.Chunk(append(slices.Clip(rows), make([]uint32, columns)), 4) {
		b.WriteString(" ")
		for _, words := range line {
			fmt.Fprintf(&b, " {%s},", strings.ReplaceAll(strings.Trim(fmt.Sprint(words), "[]"), " ", ", "))
		}
		b.WriteString("\n")
	}
	return b.String()
}

func (c *ring) runtime() string {
	if len(c.Routines) == 0 && len(c.copies) == 0 {
		return ""
	}
	t, size, placeType := &c.tables, uint32(1)<<c.port.Bits, "uint16_t"
	places := append(slices.Clip(t.places), 0)
	if slices.Max(places) > math.MaxUint16 {
		placeType = "uint32_t"
	}
	memory, facts := c.memory.runtime()
	parsed := template.Must(template.New("").Parse(ringRuntime))
	template.Must(parsed.New("memory").Parse(memory))
	var text strings.Builder
	_ = parsed.Execute(&text, map[string]any{ // the templates are fixed, and a Builder cannot fail
		"Memory": facts, "Size": size, "Base": max(DefaultBase, size), "PlaceType": placeType, "RegionCount": max(len(t.regions)-1, 1),
		"Words": hexadecimal(append(slices.Clip(t.words), 0)), "Places": hexadecimal(places), "LiveIns": initialiser(t.liveIns, 2), "Outputs": initialiser(t.outputs, 3),
		"Handovers": initialiser(t.handovers, 3), "Regions": initialiser(t.regions, 6), "Accesses": initialiser(t.accesses, c.accessColumns()),
		"Table": c.port.Table, "Starts": c.port.Starts, "Results": c.port.Results, "Contexts": c.port.Contexts, "Scratchpad": c.port.Scratchpad,
		"StatusRegister": arch.StatusRegister, "Busy": arch.StatusBusy, "StopMask": arch.Stop{Context: 1<<arch.StatusContextBits - 1, Flag: true}.Status(),
		"LaunchWord": arch.LaunchWord, "ResumeWord": arch.ResumeWord, "ResultLow": arch.ResultLow, "ResultHigh": arch.ResultHigh, "ResultDelivered": arch.ResultDelivered,
	})
	return strings.ReplaceAll(text.String(), "@", c.prefix)
}

func (c *ring) accessColumns() int {
	if c.Machine.Scratchpad != nil {
		return nearAccessColumns
	}
	return unboundedAccessColumns
}

func (c *ring) begin() ir.Block {
	if len(c.Routines) == 0 && len(c.copies) == 0 {
		return nil
	}
	return ir.Block{&ir.Call{Callee: c.prefix + "begin"}}
}

func (c *ring) buffers() []*ir.Array { return slices.Concat(c.words, c.views) }

func (*ring) files() []File { return nil }

// launch needs no arrays, since the runtime knows where they lie.
func (c *ring) launch(s *ir.Launch, _ func(string) *ir.Array) (ir.Block, error) {
	if s.Loop < 0 || s.Loop >= len(c.routines) {
		return nil, damaged("it has no routine %d", s.Loop)
	}
	r, b := c.routines[s.Loop], &builder{}
	liveIns, results := c.buffer("live words", max(len(r.liveIns), 1)), c.buffer("result words", max(len(r.outputs)*arch.ResultWords, 1))
	for i, in := range r.liveIns {
		value := c.liveIn(b, s, in.name)
		if value == nil {
			return nil, damaged("a launch has no live-in %q", in.name)
		}
		word := ir.Apply(opgraph.Ashr, ir.Convert(ir.Convert(value, integerOf(in.t)), opgraph.I64), ir.Int(32*in.word))
		b.Block = append(b.Block, &ir.Store{Access: wordOf(liveIns, i), Value: ir.Convert(word, opgraph.U32)})
	}
	for i := range r.outputs {
		b.Block = append(b.Block, &ir.Store{Access: wordOf(results, i*arch.ResultWords+arch.ResultDelivered), Value: ir.Number(opgraph.U32, 0)})
	}
	b.Block = append(b.Block, &ir.Call{Callee: c.prefix + "launch", Args: []ir.Arg{
		{Value: ir.Int(r.first)}, {Value: ir.Int(r.end)}, {Value: tripsOf(s)}, {Array: liveIns, Value: ir.Int(0)}, {Array: results, Value: ir.Int(0)},
	}})
	for _, out := range s.Outputs {
		if value, isDelivered := r.result(results, out.Name, opgraph.U64.Bits()); value != nil {
			var then builder
			value = c.as(&then, value, out.Var.Scalar)
			b.Block = append(b.Block, &ir.If{Cond: isDelivered, Then: append(then.Block, &ir.Assign{Var: out.Var, Value: value})})
		}
	}
	return b.Block, nil
}

// integerOf returns the integer type whose words are those of t.
func integerOf(t opgraph.Type) opgraph.Type {
	return opgraph.IntType(t.Bits(), !t.IsFloat() && t.IsSigned())
}

// liveIn returns, as an i64, the word of a launch's live-in or of its high half, or nil if it has none.
func (c *ring) liveIn(b *builder, s *ir.Launch, name string) ir.Expr {
	if i := slices.IndexFunc(s.LiveIns, func(in ir.LiveIn) bool { return in.Name == name }); i >= 0 {
		value := s.LiveIns[i].Value
		return ir.Convert(c.as(b, value, integerOf(value.Type())), opgraph.I64)
	}
	for _, bits := range []int{opgraph.ShortBits, 2 * opgraph.ShortBits} {
		if whole, isHigh := strings.CutSuffix(name, opgraph.HighName("", bits)); isHigh {
			if value := c.liveIn(b, s, whole); value != nil {
				return ir.Apply(opgraph.Ashr, value, ir.Int(bits))
			}
		}
	}
	return nil
}

// result returns, as an i64, an output of at most so many bits, which may come in halves, and whether it was delivered. It returns nil if there is none.
func (r ringRoutine) result(words *ir.Array, name string, bits int) (value, isDelivered ir.Expr) {
	if i := slices.IndexFunc(r.outputs, func(port arch.OutputPort) bool { return port.Name == name }); i >= 0 {
		word := func(which int) ir.Expr {
			return ir.Convert(&ir.Load{Access: wordOf(words, i*arch.ResultWords+which)}, opgraph.I64)
		}
		whole := ir.Apply(opgraph.Or, word(arch.ResultLow), ir.Apply(opgraph.Shl, word(arch.ResultHigh), ir.Int(32)))
		return ir.Convert(ir.Convert(whole, integerOf(r.outputs[i].Type)), opgraph.I64), ir.Truth(word(arch.ResultDelivered))
	}
	for half := bits / 2; half >= opgraph.ShortBits; half /= 2 {
		low, hasLow := r.result(words, opgraph.LowName(name, half), half)
		if high, hasHigh := r.result(words, opgraph.HighName(name, half), half); low != nil && high != nil {
			return ir.Apply(opgraph.Or, ir.Apply(opgraph.Shl, high, ir.Int(half)), ir.Apply(opgraph.And, low, i64(1<<half-1))), ir.Apply(opgraph.And, hasLow, hasHigh)
		}
	}
	return nil, nil
}

func (c *ring) prepare(d *driver, written *ir.Program) error { return c.memory.prepare(d, written) }

// removeCopies turns the host's own accesses to the device's copies into calls of the runtime.
func (c *ring) removeCopies(p *ir.Program, onBus map[*ir.Array]*ir.Array) (map[*ir.Array]string, error) {
	if err := c.memory.lower(p, onBus); err != nil {
		return nil, err
	}
	readers, standIns := map[*ir.Array]string{}, make([]*ir.Array, len(c.copies))
	for i, a := range c.copies {
		standIns[i] = &ir.Array{Name: "device " + a.Name, Elem: ir.Elem{Scalar: opgraph.U64}, Dims: []ir.Dim{{}}}
		readers[standIns[i]] = fmt.Sprintf("%speek(%d, ", c.prefix, i)
	}
	load := func(a ir.Access) ir.Expr {
		if a.Array.Host == nil {
			return &ir.Load{Access: a}
		}
		word := &ir.Load{Access: ir.Access{Array: standIns[c.numberOf(a.Array.Name)], Index: []ir.Expr{a.Flat()}}}
		return ir.Bitcast(ir.Convert(word, integerOf(a.Array.Scalar)), a.Array.Scalar)
	}
	for _, f := range p.Funcs {
		f.Body.MapExprs(func(e ir.Expr) ir.Expr {
			switch e := e.(type) {
			case *ir.Origin:
				if e.Array.Host != nil {
					return &ir.Origin{Array: e.Array.Host}
				}
			case *ir.Load:
				if e.Packed {
					return joinLanes(e, load)
				}
				return load(e.Access)
			}
			return e
		})
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			store, isStore := s.(*ir.Store)
			if !isStore || store.Array.Host == nil {
				return ir.Block{s}
			}
			var b builder
			word := ir.Convert(ir.Bitcast(store.Value, integerOf(store.Array.Scalar)), opgraph.U64)
			b.call(c.prefix+"poke", ir.Int(c.numberOf(store.Array.Name)), store.Flat(), word)
			return b.Block
		})
	}
	return readers, nil
}

// joinLanes puts a packed word together from its elements, which the host may find at any address.
func joinLanes(e *ir.Load, load func(ir.Access) ir.Expr) ir.Expr {
	bits := e.Array.Scalar.Bits()
	var word ir.Expr = ir.Number(opgraph.U32, 0)
	for lane := range e.Array.Scalar.Lanes() {
		element := load(ir.Access{Array: e.Array, Index: []ir.Expr{ir.Apply(opgraph.Add, e.Flat(), ir.Int(lane))}})
		word = ir.Apply(opgraph.Or, word, ir.Apply(opgraph.Shl, ir.Convert(ir.Convert(element, opgraph.IntType(bits, false)), opgraph.U32), ir.Int(lane*bits)))
	}
	return ir.Convert(word, opgraph.I32)
}
