// This file is the DMA engine, clock by clock. It runs one block at a time: those of its queue, and then the array's far accesses.
//
// A block's first clock fetches it. Then its beats are read at one end and written at the other, at most one of each in a clock.
// A beat holds a slot from its read until its write is complete. Main memory lets the block's first request wait, and answers each
// in the clock after it takes it. A bank serves the engine only in a clock in which the array does not want it.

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

const slots = 4

// beat is bytes on their way.
type beat struct {
	main, near uint32
	count      int
	bytes      [arch.MaxBeatBytes]byte
}

// transfer is how far a block has come.
type transfer struct {
	arch.DMABlock
	local       []byte // its other end: the banks, or a far access's word
	wait        int    // the clocks left until main memory takes the first request
	row, column int    // of the next beat to read
	// A beat is issued, then filled with its bytes, then sent, and at last complete.
	issued, filled, sent, complete int
}

type engine struct {
	queue     []arch.DMABlock // the first may be under way
	isRunning bool
	transfer
	beats [slots]beat
}

// Traffic counts what has crossed the bus.
type Traffic struct {
	Blocks, Bytes int64 // of the DMA engine
	Busy          int64 // the clocks in which it had a block
	Overlapped    int64 // those of them in which the array ran
	FarAccesses   int64
	FarStalls     int64 // the clocks that the array waited for those
}

// Pending returns the blocks that have not ended.
func (p *Scratchpad) Pending() int { return len(p.queue) }

// Queue adds a block, which starts in the next clock at the earliest. The queue must have room.
func (p *Scratchpad) Queue(b arch.DMABlock) {
	p.queue = append(p.queue, b)
	p.Traffic.Blocks, p.Traffic.Bytes = p.Traffic.Blocks+1, p.Traffic.Bytes+int64(b.Bytes)*int64(b.Rows)
}

// Idle lets clocks pass in which the array does not run.
func (p *Scratchpad) Idle(clocks int) {
	for ; clocks > 0 && len(p.queue) > 0; clocks-- {
		p.tick(0)
	}
}

// Err returns the first fault of the bus.
func (p *Scratchpad) Err() error { return p.fault }

// tick is a clock of an engine that has a block in its queue.
func (p *Scratchpad) tick(taken bankSet) {
	p.Traffic.Busy++
	if !p.isRunning {
		p.begin(p.queue[0], p.Memory)
	} else if p.advance(taken); !p.isRunning {
		p.queue = p.queue[1:]
	}
}

func (p *Scratchpad) begin(b arch.DMABlock, local []byte) {
	p.isRunning, p.transfer = true, transfer{DMABlock: b, local: local, wait: p.DMA.BusWait()}
}

// advance is any clock of a block but its first. All that it decides follows from the counts at the clock's start.
func (p *Scratchpad) advance(taken bankSet) {
	t := &p.transfer
	issued, filled, sent := t.issued, t.filled, t.sent
	if t.row < t.Rows && issued-t.complete < slots {
		p.issue(taken)
	}
	t.filled = issued
	b := &p.beats[sent%slots]
	if t.Out {
		if sent < issued && t.isGranted() {
			p.fault = cmp.Or(p.fault, p.bus.Write(b.main, b.bytes[:b.count]))
			t.sent++
		}
		t.complete = sent
	} else if sent < filled && p.isFree(b, taken) {
		copy(t.local[b.near:], b.bytes[:b.count])
		t.sent, t.complete = sent+1, sent+1
	}
	p.isRunning = t.row < t.Rows || t.complete < t.issued
}

// issue reads the next beat, if its source lets it.
func (p *Scratchpad) issue(taken bankSet) {
	t := &p.transfer
	if !t.Out && !t.isGranted() {
		return
	}
	b := &p.beats[t.issued%slots]
	b.main, b.near = t.Main+uint32(t.row)*t.MainStride+uint32(t.column), t.Near+uint32(t.row)*t.NearStride+uint32(t.column)
	b.count = p.DMA.Beat(b.main, b.near, t.Bytes-t.column)
	switch {
	case !t.Out:
		p.fault = cmp.Or(p.fault, p.bus.Read(b.main, b.bytes[:b.count]))
	case p.isFree(b, taken):
		copy(b.bytes[:b.count], t.local[b.near:])
	default:
		return
	}
	t.issued++
	if t.column += b.count; t.column == t.Bytes {
		t.row, t.column = t.row+1, 0
	}
}

// isGranted asks main memory to take a request in this clock.
func (t *transfer) isGranted() bool {
	t.wait--
	return t.wait < 0
}

func (p *Scratchpad) isFree(b *beat, taken bankSet) bool {
	for word := int(b.near) &^ (p.WordBytes - 1); taken != 0 && word < int(b.near)+b.count; word += p.WordBytes {
		if taken>>p.Bank(word)&1 != 0 {
			return false
		}
	}
	return true
}

// reachFar makes one access to main memory while the queue is empty, and returns the clocks that this takes.
func (p *Scratchpad) reachFar(main uint32, bytes []byte, out bool) (clocks int) {
	p.begin(arch.DMABlock{Main: main, Bytes: len(bytes), Rows: 1, Out: out}, bytes)
	clocks, p.wait = 1+p.wait, 0 // nothing else happens meanwhile
	for ; p.isRunning; clocks++ {
		p.advance(0)
	}
	p.Traffic.FarAccesses++
	return clocks
}
