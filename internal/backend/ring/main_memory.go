// This file shows the host's arrays to the DMA engine as bytes on its bus, spaced as C would have them, without copying them.

package ring

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cgramap/arch"
	"cgramap/opgraph"
)

// objectSpacing is the alignment of each object, and the least gap between two.
const objectSpacing = 1 << 12

// mainMemory gives an array its address when the device first hears of it. Each field of a struct gets an object of its own.
type mainMemory struct {
	objects []*object // by rising address
	last    *object   // that was accessed
	// watch, unless nil, sees the bytes that cross the bus.
	watch func(address uint32, bytes []byte, out bool)
}

type object struct {
	opgraph.HostArray
	start, end uint32
}

func (m *mainMemory) objectOf(a opgraph.HostArray) (*object, error) {
	if i := slices.IndexFunc(m.objects, func(o *object) bool { return o.Name == a.Name }); i >= 0 {
		m.objects[i].Elements = a.Elements
		return m.objects[i], nil
	}
	start := int64(objectSpacing)
	if len(m.objects) > 0 {
		start = (int64(m.objects[len(m.objects)-1].end)/objectSpacing + 2) * objectSpacing
	}
	end := start + a.Layout.OffsetOf(a.Elements.Len())
	if end > math.MaxUint32-2*objectSpacing {
		return nil, fmt.Errorf("%s does not fit in the device's 32-bit addresses", a.Name)
	}
	m.objects = append(m.objects, &object{a, uint32(start), uint32(end)})
	return m.objects[len(m.objects)-1], nil
}

func (o *object) addressOf(element int) uint32 { return o.start + uint32(o.Layout.OffsetOf(element)) }

// inner returns the level along which successive elements lie.
func (o *object) inner() opgraph.Level { return o.Layout.Levels[len(o.Layout.Levels)-1] }

// isDense reports whether the elements lie side by side, with nothing between them.
func (o *object) isDense() bool {
	return len(o.Layout.Levels) == 1 && o.inner().Stride == o.Elements.Type.Size()
}

// blocksOf returns the DMA blocks of a move. Those of a struct's field have a row for each element.
func (o *object) blocksOf(m opgraph.Move) (blocks []arch.DMABlock) {
	size, first, inner := o.Elements.Type.Size(), m.Host.Origin+m.First, o.inner()
	if o.isDense() {
		return []arch.DMABlock{{
			Main: o.addressOf(first), Near: uint32(m.Address), Bytes: m.Length * size, Rows: m.Rows, MainStride: uint32(m.Stride * size), NearStride: uint32(m.Pitch), Out: m.Out,
		}}
	}
	for row := range m.Rows {
		for done := 0; done < m.Length; {
			element, run := first+row*m.Stride+done, m.Length-done
			if inner.Count > 0 {
				run = min(run, inner.Count-element%inner.Count)
			}
			b := arch.DMABlock{Main: o.addressOf(element), Near: uint32(m.Address + row*m.Pitch + done*size), Bytes: run * size, Rows: 1, Out: m.Out}
			if inner.Stride != size {
				b.Bytes, b.Rows, b.MainStride, b.NearStride = size, run, uint32(inner.Stride), uint32(size)
			}
			blocks, done = append(blocks, b), done+run
		}
	}
	return blocks
}

// bytesAt returns the bytes from an address to the end of its run of elements.
func (m *mainMemory) bytesAt(address uint32) ([]byte, error) {
	if m.last == nil || address < m.last.start || address >= m.last.end {
		i, _ := slices.BinarySearchFunc(m.objects, address, func(o *object, address uint32) int { return cmp.Compare(o.end, address+1) })
		if i == len(m.objects) || address < m.objects[i].start {
			return nil, m.strayError(address, i)
		}
		m.last = m.objects[i]
	}
	o, size := m.last, m.last.Elements.Type.Size()
	element, within, isFound := o.Layout.Find(int(address-o.start), size)
	if !isFound || element >= o.Elements.Len() {
		return nil, fmt.Errorf("the device reaches byte %d of %s, which is in no element of %s", address-o.start, o.Layout.Object, o.Name)
	}
	if o.isDense() {
		return o.Elements.Bytes[element*size+within:], nil
	}
	return o.Elements.Bytes[element*size+within : (element+1)*size], nil
}

// strayError names the nearest object to an address that lies in none, given the first object after it.
func (m *mainMemory) strayError(address uint32, next int) error {
	if next == len(m.objects) || next > 0 && address-m.objects[next-1].end < m.objects[next].start-address {
		next--
	}
	if next < 0 {
		return fmt.Errorf("the device reaches the address %#x of main memory, where no object lies", address)
	}
	o := m.objects[next]
	return fmt.Errorf("the device reaches byte %d of %s in main memory, which has %d", int64(address)-int64(o.start), o.Name, o.end-o.start)
}

func (m *mainMemory) Read(address uint32, to []byte) error {
	for done := 0; done < len(to); {
		from, err := m.bytesAt(address + uint32(done))
		if err != nil {
			return err
		}
		done += copy(to[done:], from)
	}
	if m.watch != nil {
		m.watch(address, to, false)
	}
	return nil
}

func (m *mainMemory) Write(address uint32, from []byte) error {
	for done := 0; done < len(from); {
		to, err := m.bytesAt(address + uint32(done))
		if err != nil {
			return err
		}
		done += copy(to, from[done:])
	}
	if m.watch != nil {
		m.watch(address, from, true)
	}
	return nil
}
