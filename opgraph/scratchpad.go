// This file is what a host program asks of a device that has a scratchpad, besides launches.

package opgraph

// Scratchpad is a device's own memory, with its DMA engine.
type Scratchpad interface {
	// Bytes returns the memory itself. The host may touch it only while no block is pending.
	Bytes() []byte
	// Place says where the launches that follow find an array.
	Place(Placement) error
	// Move queues a copy, which may end at any time before the next Await does.
	Move(Move) error
	// Await waits for the copies queued so far: now or, byArray, before the array next starts.
	Await(byArray bool) error
}

// HostArray is an array in main memory.
type HostArray struct {
	Name     string   // of the array that holds it, which differs from its own if it points into other data
	Elements Elements // all of that one's
	Origin   int      // its element 0 among those
	Layout   Layout   // of those
}

// Placement puts the elements of an array from First up to, and without, End.
type Placement struct {
	Name       string
	Host       HostArray
	First, End int
	// Address is the byte of the scratchpad at which the element First lies. If it is negative, the host's own array serves.
	Address int
}

// Move is a copy of Rows runs of Length elements, which start Stride elements apart in the host's array and Pitch bytes apart in the scratchpad.
// It is not empty, and lies within both.
type Move struct {
	Host                        HostArray
	First, Length, Rows, Stride int
	Address, Pitch              int
	Out                         bool // to the host's array
}

// InstantScratchpad is one whose copies take no time.
type InstantScratchpad []byte

// Bytes returns the memory itself.
func (s InstantScratchpad) Bytes() []byte { return s }

// Place has nothing to note, since [Launch.Memory] shows the arrays in their places.
func (InstantScratchpad) Place(Placement) error { return nil }

// Await has nothing to wait for.
func (InstantScratchpad) Await(bool) error { return nil }

// Move copies at once.
func (s InstantScratchpad) Move(m Move) error {
	for row := range m.Rows {
		first := m.Host.Origin + m.First + row*m.Stride
		far, near := m.Host.Elements.Slice(first, first+m.Length).Bytes, s[m.Address+row*m.Pitch:]
		if m.Out {
			copy(far, near)
		} else {
			copy(near, far)
		}
	}
	return nil
}
