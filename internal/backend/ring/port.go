// This file is the host's end of the register map. Each access takes a clock, in which the DMA engine goes on.
// The device's counts, the testbench's script and the engine's time all follow from these calls, so they cannot drift apart.

package ring

import (
	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/sim"
)

type port struct {
	arch.Port
	pad    *sim.Scratchpad // or nil
	replay *rtl.Replay     // or nil

	mostPending int // DMA blocks, as far as the host knows
}

func (p *port) pass(clocks int) {
	if p.pad != nil {
		p.pad.Idle(clocks)
	}
}

// load writes a region's bits.
func (p *port) load(r *region, base int) {
	if p.pass(len(r.Bits)); p.replay != nil {
		p.replay.Load(r.number, base)
	}
}

func (p *port) write(a rtl.Access) {
	if p.pass(1); p.replay != nil {
		p.replay.Write(a)
	}
}

// read is an access whose word the simulator knows.
func (p *port) read(a rtl.Access) {
	if p.pass(1); p.replay != nil {
		p.replay.Read(a)
	}
}

// readStatus learns how many blocks are pending. Its caller tells the replay of it.
func (p *port) readStatus() {
	if p.pad != nil {
		p.mostPending = p.pad.Pending()
		p.pad.Idle(1)
	}
}

// pollUntil reads the status until at most so many blocks are pending, unless the host knows that already. It returns the reads.
func (p *port) pollUntil(pending int) (reads int64) {
	for ; p.mostPending > pending; reads++ {
		p.readStatus()
	}
	if reads > 0 && p.replay != nil {
		p.replay.Wait(pending, reads)
	}
	return reads
}

// queue hands the engine a block as soon as its queue has room, and returns the clocks that this takes.
func (p *port) queue(b arch.DMABlock) (clocks int64) {
	clocks = p.pollUntil(p.pad.DMA.Queue - 1)
	set := func(at arch.Offset, word uint32) {
		p.write(rtl.Access{At: at, Word: word, Kind: rtl.BlockWord})
		clocks++
	}
	set(arch.DMAMain, b.Main)
	set(arch.DMALocal, b.Near)
	if b.Rows > 1 {
		set(arch.DMARows, uint32(b.Rows))
		set(arch.DMAMainStride, b.MainStride)
		set(arch.DMALocalStride, b.NearStride)
	}
	push := arch.DMAIn
	if b.Out {
		push = arch.DMAOut
	}
	set(push, uint32(b.Bytes))
	p.pad.Queue(b)
	p.mostPending++
	return clocks
}
