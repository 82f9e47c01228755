// This file is a driver's part for a machine with a scratchpad, whose DMA engine and far accesses reach the caller's own objects.

package hostc

import (
	_ "embed"
	"math/bits"
	"slices"

	"cgramap/arch"
	"cgramap/frontend/cprint"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

//go:embed scratchpad.c.txt
var scratchpadRuntime string

const nearAccessColumns = 4

type scratchpad struct {
	*ring
	levels  [][]uint32
	entries int
	isOnBus map[*ir.Array]bool // any other array needs no room in main memory
}

func (m *scratchpad) runtime() (string, any) {
	return scratchpadRuntime, map[string]any{
		"Arrays": max(len(m.copies), 1), "Entries": max(m.entries, 1), "Levels": initialiser(m.levels, 2), "Queue": m.Machine.Scratchpad.DMA.Queue,
		"PendingAt": arch.StatusPendingAt, "PitchAt": arch.ModePitchAt, "Far": arch.ModeFar,
		"EntryAddress": arch.EntryAddress, "EntryFirst": arch.EntryFirst, "EntryLength": arch.EntryLength, "EntryMode": arch.EntryMode,
		"Main": arch.DMAMain, "Local": arch.DMALocal, "Rows": arch.DMARows, "MainStride": arch.DMAMainStride, "LocalStride": arch.DMALocalStride, "In": arch.DMAIn, "Out": arch.DMAOut,
	}
}

func (m *scratchpad) accessRow(p arch.ArrayPatch, array, firstBit int) []uint32 {
	t := m.copies[array].Scalar
	if _, _, isHalf := opgraph.HalfOfArray(p.Name); isHalf {
		t = opgraph.IntType(opgraph.ShortBits, firstBit%(2*opgraph.ShortBits) != 0)
	}
	if word := m.Machine.WordType(); t.Bits() > word.Bits() {
		t = word
	}
	mode := bits.TrailingZeros(uint(t.Size()))
	if integerOf(t).IsSigned() {
		mode |= arch.ModeSigned
	}
	m.entries = max(m.entries, int(p.Entry)+1)
	return row(int(p.Entry), array, firstBit/8, mode)
}

// describe returns the arguments that tell the runtime where an array's elements lie in main memory, and how large they are.
func (m *scratchpad) describe(a *ir.Array) []ir.Expr {
	var levels [][]uint32
	for _, level := range slices.Backward(a.Layout().Levels) {
		levels = append(levels, row(level.Count, level.Stride))
	}
	first := 0
	for first < len(m.levels) && !slices.EqualFunc(m.levels[first:min(first+len(levels), len(m.levels))], levels, slices.Equal) {
		first++
	}
	if first == len(m.levels) {
		m.levels = append(m.levels, levels...)
	}
	start := i64(0)
	if m.isOnBus[a] {
		start = cprint.Address{Array: a}
	}
	return []ir.Expr{start, ir.Int(first), ir.Int(a.Scalar.Size())}
}

func (m *scratchpad) prepare(d *driver, _ *ir.Program) error {
	for _, f := range d.program.Funcs {
		for place := range ir.Find[*ir.Place](f.Body) {
			if a := place.Array.Host; a.Storage != ir.Local || mayBeFar(f, place.Address, map[ir.Expr]bool{}) {
				d.onArray[a] = true
			}
		}
		for move := range ir.Find[*ir.Move](f.Body) {
			d.onArray[move.Array] = true
		}
	}
	m.isOnBus = d.onArray
	return nil
}

// mayBeFar reports whether an address can be one of [ir.Far]. Those are only chosen, and never computed.
func mayBeFar(f *ir.Func, address ir.Expr, seen map[ir.Expr]bool) bool {
	if seen[address] {
		return false
	}
	seen[address] = true
	if op, isOp := address.(*ir.Op); isOp && op.Code == opgraph.Select {
		return mayBeFar(f, op.Args[1], seen) || mayBeFar(f, op.Args[2], seen)
	}
	if v, isVar := address.(*ir.Var); isVar {
		return slices.ContainsFunc(slices.Collect(ir.Find[*ir.Assign](f.Body)), func(s *ir.Assign) bool { return s.Var == v && mayBeFar(f, s.Value, seen) })
	}
	literal, _ := ir.IntValue(address)
	return literal < 0
}

func (m *scratchpad) lower(p *ir.Program, onBus map[*ir.Array]*ir.Array) (err error) {
	inMemory := func(a *ir.Array) *ir.Array {
		if onBus[a] != nil {
			return onBus[a]
		}
		return a
	}
	for _, f := range p.Funcs {
		launches := f == p.Kernel() || ir.Has[*ir.Launch](f.Body)
		for _, s := range f.Body {
			if _, isGuard := s.(*ir.Guard); launches && !isGuard { // the kernel as written works on the caller's objects
				ir.ReplaceArrays(ir.Block{s}, onBus)
			}
		}
		f.Body = f.Body.Rewrite(func(s ir.Stmt) ir.Block {
			var b builder
			switch s := s.(type) {
			case *ir.Place:
				if s.First == nil {
					err = damaged("it places %s without a range", s.Array.Name)
					return nil
				}
				b.call(m.prefix+"place", slices.Concat([]ir.Expr{ir.Int(m.numberOf(s.Array.Name))}, m.describe(inMemory(s.Array.Host)), asInts(s.First, s.End, s.Address))...)
			case *ir.Move:
				b.call(m.prefix+"move", slices.Concat(m.describe(s.Array), asInts(s.First), []ir.Expr{s.Length, s.Rows}, asInts(s.Stride, s.Address, s.Pitch), []ir.Expr{flag(s.Out)})...)
			case *ir.Await:
				b.call(m.prefix+"await", flag(s.ByArray))
			case *ir.Call:
				for i, arg := range s.Args {
					if arg.Array != nil && arg.Array.Host != nil { // lowering leaves such an array far
						s.Args[i].Array = inMemory(arg.Array.Host)
					}
				}
				return ir.Block{s}
			default:
				return ir.Block{s}
			}
			return b.Block
		})
	}
	return err
}

func asInts(values ...ir.Expr) (ints []ir.Expr) {
	for _, e := range values {
		ints = append(ints, ir.Convert(e, opgraph.I32))
	}
	return ints
}

func flag(isSet bool) ir.Expr {
	if isSet {
		return ir.Int(1)
	}
	return ir.Int(0)
}
