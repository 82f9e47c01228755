// This file is the DMA engine, clock by clock, and the array's own accesses to main memory, which take the engine's port.

package sim

import (
	"cmp"

	"cgramap/arch"
)

// Bus is main memory.
type Bus interface {
	Read(address uint32, to []byte) error
	Write(address uint32, from []byte) error
}

// bankSet has a bit for each bank.
type bankSet uint64

// engine is the queue, and how far its first block has come.
type engine struct {
	queue             []arch.DMABlock
	waited, row, done int
}

// Traffic counts what has crossed the bus.
type Traffic struct {
	Blocks, Bytes int64 // of the DMA engine
	Busy          int64 // the clocks in which it had a block
	FarAccesses   int64
	FarStalls     int64 // the clocks that the array waited for those
}

// Pending returns the blocks that have not ended.
func (p *Scratchpad) Pending() int { return len(p.queue) }

// Queue adds a block, which starts in the next clock at the earliest. The queue must have room.
func (p *Scratchpad) Queue(b arch.DMABlock) {
	p.queue = append(p.queue, b)
	p.Traffic.Blocks++
}

// Idle lets clocks pass in which the array does not run.
func (p *Scratchpad) Idle(clocks int) {
	for ; clocks > 0 && len(p.queue) > 0; clocks-- {
		p.tick(0)
	}
}

// Err returns the first fault of the bus.
func (p *Scratchpad) Err() error { return p.fault }

// tick is a clock of an engine that has a block.
func (p *Scratchpad) tick(taken bankSet) {
	p.Traffic.Busy++
	if p.waited < p.DMA.Latency {
		p.waited++
		return
	}
	b := &p.queue[0]
	main, near := b.Main+uint32(p.row)*b.MainStride+uint32(p.done), b.Near+uint32(p.row)*b.NearStride+uint32(p.done)
	bytes := p.DMA.Beat(main, near, b.Bytes-p.done)
	for word := int(near) &^ (p.WordBytes - 1); word < int(near)+bytes; word += p.WordBytes {
		if taken>>p.Bank(word)&1 != 0 {
			return
		}
	}
	p.cross(main, p.Memory[near:][:bytes], b.Out)
	p.Traffic.Bytes += int64(bytes)
	if p.done += bytes; p.done == b.Bytes {
		p.row, p.done = p.row+1, 0
	}
	if p.row == b.Rows {
		p.engine = engine{queue: p.queue[1:]}
	}
}

func (p *Scratchpad) cross(main uint32, bytes []byte, out bool) {
	if out {
		p.fault = cmp.Or(p.fault, p.bus.Write(main, bytes))
	} else {
		p.fault = cmp.Or(p.fault, p.bus.Read(main, bytes))
	}
}

// reachFar empties the queue, makes one access to main memory, and returns the clocks that this takes.
func (p *Scratchpad) reachFar(main uint32, bytes []byte, out bool) (clocks int) {
	for ; len(p.queue) > 0; clocks++ {
		p.tick(0)
	}
	p.cross(main, bytes, out)
	clocks += p.DMA.Latency
	for done := 0; done < len(bytes); clocks++ {
		done += p.DMA.Beat(main+uint32(done), 0, len(bytes)-done)
	}
	p.Traffic.FarAccesses, p.Traffic.FarStalls = p.Traffic.FarAccesses+1, p.Traffic.FarStalls+int64(clocks)
	return clocks
}
