// This file runs the statements that manage a scratchpad. The device's copy of an array is then a window on that, or on the host's array.

package interp

import (
	"fmt"
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// window is where the device's copy of an array lies now.
type window struct {
	view
	isNear bool
}

// dma says which copies may still be pending.
type dma struct{ isAwaitedByArray, isQueuedSince bool }

// layOutWindows starts each of the kernel's copies without any element.
func (m *machine) layOutWindows(p *ir.Program) {
	m.device, m.windows, m.layouts = &opgraph.Memory{}, map[string]*window{}, map[string]opgraph.Layout{}
	for _, a := range p.Kernel().Device {
		m.device.Add(a.Name, a.Scalar, 0)
		m.windows[a.Name] = &window{view: view{region: &region{name: a.Name, Elements: opgraph.Elements{Type: a.Scalar}}}}
	}
	for _, a := range slices.Concat(p.Globals, p.Kernel().Arrays()) {
		m.layouts[a.Name] = a.Layout()
	}
}

func (m *machine) hostArray(v view) opgraph.HostArray {
	layout, isKnown := m.layouts[v.name]
	if !isKnown {
		layout = opgraph.DenseLayout(v.name, v.Type)
	}
	return opgraph.HostArray{Name: v.name, Elements: v.Elements, Origin: int(v.origin), Layout: layout}
}

// failInternally ends a run whose host program breaks the rules of a scratchpad.
func failInternally(pos diag.Pos, format string, args ...any) {
	panic(abort{diag.Errorf(pos, "internal error: %s", fmt.Sprintf(format, args...))})
}

func (c *compiler) scratchpad() opgraph.Scratchpad {
	if c.machine.options.Scratchpad == nil {
		panic(abort{diag.Errorf(c.pos, "this host program needs a machine with a scratchpad")})
	}
	return c.machine.options.Scratchpad
}

func (c *compiler) window(a *ir.Array) *window {
	w := c.machine.windows[a.Name]
	if w == nil {
		panic(abort{diag.Errorf(c.pos, "the kernel does not declare that the device has a copy of %s", a.Name)})
	}
	return w
}

// windowView compiles the host's own access to the device's copy of an array.
func (c *compiler) windowView(a *ir.Array) func(*machine) view {
	w, pos := c.window(a), c.pos
	return func(m *machine) view {
		if w.isNear && m.dma != (dma{}) {
			failInternally(pos, "the host touches %s in the scratchpad while the DMA engine may run", a.Name)
		}
		return w.view
	}
}

func (c *compiler) placeArray(s *ir.Place) action {
	pad := c.scratchpad()
	w, array, address, size := c.window(s.Array), c.view(s.Array.Host), c.expr(s.Address), int64(s.Array.Scalar.Size())
	cut := c.bounds(s.Range)
	var ends []evaluator
	if s.First != nil {
		ends = []evaluator{c.expr(s.First), c.expr(s.End)}
	}
	return func(m *machine) jump {
		host, at := array(m), int64(address(m))
		var first, end, below int64
		var bound opgraph.Elements
		if w.isNear = at >= 0; w.isNear {
			if ends != nil {
				first, end = int64(ends[0](m)), int64(ends[1](m))
			}
			end = max(first, end)
			if bytes := int64(len(pad.Bytes())); ends == nil || at%size != 0 || at > bytes || uint64(end-first) > uint64((bytes-at)/size) {
				failInternally(s.Pos, "%s is placed outside the scratchpad, or at an odd address", s.Array.Name)
			}
			w.Elements = opgraph.Elements{Type: s.Array.Scalar, Bytes: pad.Bytes()[at : at+(end-first)*size]}
			const packedBytes = opgraph.PackedBits / 8 // a graph's packed access takes a whole word
			from, to := at&^(packedBytes-1), (at+(end-first)*size+packedBytes-1)&^(packedBytes-1)
			bound, below = opgraph.Elements{Type: s.Array.Scalar, Bytes: pad.Bytes()[from:to]}, (at-from)/size
		} else {
			first, end = cut(m, host)
			w.Elements = host.Slice(int(host.origin+first), int(host.origin+end))
			bound, below = host.Slice(0, int(host.length)), host.origin+first
		}
		w.length, w.origin = end-first, -first
		m.device.Bind(s.Array.Name, int(first-below), bound)
		if ends != nil { // a driver cannot cut a range, so the device faults if an access leaves the object
			first = int64(ends[0](m))
			end = max(first, int64(ends[1](m)))
		}
		abortIf(pad.Place(opgraph.Placement{Name: s.Array.Name, Host: m.hostArray(host), First: int(first), End: int(end), Address: int(at)}))
		return proceed
	}
}

func (c *compiler) move(s *ir.Move) action {
	pad, array, size := c.scratchpad(), c.view(s.Array), s.Array.Scalar.Size()
	first, length, rows, stride, address, pitch := c.expr(s.First), c.expr(s.Length), c.expr(s.Rows), c.expr(s.Stride), c.expr(s.Address), c.expr(s.Pitch)
	return func(m *machine) jump {
		move := opgraph.Move{
			Host: m.hostArray(array(m)), Out: s.Out,
			First: int(first(m)), Length: int(length(m)), Rows: int(rows(m)), Stride: int(stride(m)), Address: int(address(m)), Pitch: int(pitch(m)),
		}
		if move.Length <= 0 || move.Rows <= 0 {
			return proceed
		}
		distinct := move.Rows
		if move.Stride == 0 { // one row is read again and again
			distinct = 1
		}
		if !rowsFit(move.Host.Origin+move.First, move.Length, distinct, move.Stride, move.Host.Elements.Len()) {
			failInternally(s.Pos, "a DMA block reaches outside %s", s.Array.Name)
		}
		if !rowsFit(move.Address, move.Length*size, move.Rows, move.Pitch, len(pad.Bytes())) {
			failInternally(s.Pos, "a DMA block of %s reaches outside the scratchpad", s.Array.Name)
		}
		if s.Out {
			m.WordsOut += int64(move.Length * move.Rows)
		} else {
			m.WordsIn += int64(move.Length * move.Rows)
		}
		m.dma.isQueuedSince = true
		abortIf(pad.Move(move))
		return proceed
	}
}

// rowsFit reports whether rows that start a stride apart all lie below a limit, and not below 0.
func rowsFit(first, length, rows, stride, limit int) bool {
	if rows == 1 {
		stride = 0
	}
	if first < 0 || first > limit || length > limit || rows > limit || stride > limit || stride < -limit {
		return false
	}
	last := first + (rows-1)*stride
	return last >= 0 && max(first, last)+length <= limit
}

func (c *compiler) await(s *ir.Await) action {
	pad := c.scratchpad()
	return func(m *machine) jump {
		m.dma = dma{isAwaitedByArray: s.ByArray && m.dma != dma{}}
		abortIf(pad.Await(s.ByArray))
		return proceed
	}
}
