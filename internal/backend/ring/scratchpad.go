// This file is the host's side of a scratchpad: it cuts moves into DMA blocks, awaits them, and keeps the array table up to date.

package ring

import (
	"fmt"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/opgraph"
	"cgramap/sim"
)

type scratchpad struct {
	*sim.Scratchpad
	port        *port
	word        opgraph.Type
	main        *mainMemory
	placed      map[string]opgraph.Placement
	work        backend.DMAWork
	servesGraph bool // whose addresses wrap around their arrays

	isAwaited  bool // the array must not start until only sinceAwait blocks are pending
	sinceAwait int
}

func newScratchpad(m *arch.Machine, array *sim.Array, port *port) *scratchpad {
	main := &mainMemory{}
	port.pad = array.Attach(main)
	return &scratchpad{Scratchpad: port.pad, port: port, word: m.WordType(), main: main, placed: map[string]opgraph.Placement{}}
}

func (p *scratchpad) Bytes() []byte { return p.Memory }

func (p *scratchpad) Work() backend.DMAWork {
	p.work.Traffic = p.Traffic
	return p.work
}

func (p *scratchpad) Place(at opgraph.Placement) error {
	p.placed[at.Name] = at
	return nil
}

func (p *scratchpad) Move(m opgraph.Move) error {
	o, err := p.main.objectOf(m.Host)
	if err != nil {
		return err
	}
	for _, b := range o.blocksOf(m) {
		p.work.Clocks, p.sinceAwait = p.work.Clocks+p.port.queue(b), p.sinceAwait+1
	}
	return p.Err()
}

func (p *scratchpad) Await(byArray bool) error {
	if p.isAwaited, p.sinceAwait = byArray, 0; !byArray {
		p.work.Clocks += p.port.pollUntil(0)
	}
	return p.Err()
}

// awaitData holds the array back until its data is there.
func (p *scratchpad) awaitData() {
	if p.isAwaited {
		p.work.Clocks += p.port.pollUntil(p.sinceAwait)
	}
	p.isAwaited = false
}

// fillTable gives a region's accesses their entries, and returns the words that it has written.
func (p *scratchpad) fillTable(patches []arch.ArrayPatch) (words int, _ error) {
	for _, patch := range patches {
		e, err := p.entryOf(patch)
		if err != nil {
			return 0, err
		}
		old := &p.Table[patch.Entry]
		if e == *old {
			continue
		}
		isJunk, oldWords := old.Pitch == 0, old.Words() // as an entry is until its first use
		for i, word := range e.Words() {
			if isJunk || word != oldWords[i] {
				p.port.write(rtl.Access{At: p.port.Table.At(int(patch.Entry), i), Word: word, Kind: rtl.ArrayWord, Name: patch.Name})
				words++
			}
		}
		*old = e
	}
	return words, nil
}

func (p *scratchpad) entryOf(patch arch.ArrayPatch) (arch.Entry, error) {
	name, firstBit, isHalf := opgraph.HalfOfArray(patch.Name)
	at, isPlaced := p.placed[name]
	if !isPlaced {
		return arch.Entry{}, fmt.Errorf("the host has not placed the array %q", name)
	}
	t := at.Host.Elements.Type
	e := arch.Entry{Address: uint32(at.Address), First: int32(at.First), Length: uint32(at.End - at.First), Pitch: uint32(t.Size()), Type: t, IsFar: at.Address < 0}
	if e.IsFar {
		o, err := p.main.objectOf(at.Host)
		if err != nil {
			return e, err
		}
		e.Address, e.Pitch = o.addressOf(at.Host.Origin+at.First), uint32(o.inner().Stride)
		if len(o.Layout.Levels) > 1 && at.Host.Origin+at.End > o.inner().Count || e.Pitch > arch.MaxPitch ||
			patch.Packed && int(e.Pitch) != t.Size() {
			return e, fmt.Errorf("%s does not fit in the scratchpad, and the array cannot step from one of its elements to the next in main memory", name)
		}
	}
	if isHalf {
		e.Address, e.Type = e.Address+uint32(firstBit/8), opgraph.IntType(opgraph.ShortBits, firstBit%(2*opgraph.ShortBits) != 0)
	}
	if e.Type.Bits() > p.word.Bits() { // a graph's array of mixed types, of whose elements the machine sees the low words
		e.Type = p.word
	}
	if e.Wraps = p.servesGraph; e.Wraps {
		_, length := patch.Place(opgraph.Array{Len: at.End}.HeldAs(t))
		e.Length = uint32(length)
	}
	return e, nil
}

// adopt places the arrays of a graph, which has no host program to do so. Their copying is free. release copies them back.
func (p *scratchpad) adopt(memory *opgraph.Memory) (release func()) {
	var near [][2][]byte
	free := 0
	p.servesGraph = true
	for _, a := range memory.Arrays {
		elements, _ := memory.Window(a.Base, a.Len+1) // with the scratch word
		host := opgraph.HostArray{Name: a.Name, Elements: elements, Layout: opgraph.DenseLayout(a.Name, elements.Type)}
		at := opgraph.Placement{Name: a.Name, Host: host, End: a.Len, Address: -1}
		if free += -free & (max(p.WordBytes, elements.Type.Size()) - 1); free+len(elements.Bytes) <= len(p.Memory) {
			at.Address, near = free, append(near, [2][]byte{elements.Bytes, p.Memory[free:]})
			free += copy(p.Memory[free:], elements.Bytes)
		}
		p.placed[a.Name] = at
	}
	return func() {
		for _, pair := range near {
			copy(pair[0], pair[1])
		}
		clear(p.placed)
	}
}

// entryNumbers gives each array of a region its entry of the array table. A graph's accesses may wrap at several lengths, so those get one each.
type entryNumbers map[arch.ArrayPatch]arch.EntryID

func (n entryNumbers) of(patch arch.ArrayPatch) arch.EntryID {
	key := arch.ArrayPatch{Name: patch.Name, Scratch: patch.Scratch, Packed: patch.Packed}
	if _, isKnown := n[key]; !isKnown {
		n[key] = arch.EntryID(len(n))
	}
	return n[key]
}
