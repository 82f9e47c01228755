// This file foresees the time of a scratchpad: how long the host waits for the DMA engine, and the array for main memory.

package ring

import (
	"cgramap/arch"
	"cgramap/opgraph"
)

// foreseenPad copies at once, and keeps the clocks that the engine would still need for each block.
type foreseenPad struct {
	opgraph.Scratchpad
	machine *arch.Scratchpad
	main    mainMemory
	isFar   map[string]bool
	pending []float64
	awaited int     // of those, before the array next starts
	clocks  float64 // that the host has spent on blocks
}

func (p *foreseenPad) Place(at opgraph.Placement) error {
	p.isFar[at.Name] = at.Address < 0
	return nil
}

func (p *foreseenPad) Move(m opgraph.Move) error {
	o, err := p.main.objectOf(m.Host)
	if err != nil {
		return err
	}
	for _, b := range o.blocksOf(m) {
		words := 3.0
		if b.Rows > 1 {
			words *= 2
		}
		p.clocks += p.finish(len(p.pending)+1-p.machine.DMA.Queue) + words
		p.pass(words)
		p.pending = append(p.pending, p.clocksOf(b))
	}
	return p.Scratchpad.Move(m)
}

// clocksOf takes the first row for a sample of all.
func (p *foreseenPad) clocksOf(b arch.DMABlock) float64 {
	width := p.machine.DMA.BytesPerCycle
	beats := (int(b.Main)%width + b.Bytes + width - 1) / width
	if int(b.Main-b.Near)%width != 0 {
		beats = min(2*beats, b.Bytes)
	}
	return float64(p.machine.DMA.Latency + b.Rows*beats)
}

func (p *foreseenPad) Await(byArray bool) error {
	if p.awaited = len(p.pending); !byArray {
		p.beforeStart()
	}
	return nil
}

func (p *foreseenPad) beforeStart() { p.clocks += p.finish(p.awaited) }

// finish returns the clocks until so many blocks are done, and lets them pass.
func (p *foreseenPad) finish(blocks int) (clocks float64) {
	for ; blocks > 0; blocks-- {
		clocks, p.pending, p.awaited = clocks+p.pending[0], p.pending[1:], max(p.awaited-1, 0)
	}
	return clocks
}

// pass gives the engine some clocks.
func (p *foreseenPad) pass(clocks float64) {
	for len(p.pending) > 0 && clocks >= p.pending[0] {
		clocks -= p.finish(1)
	}
	if len(p.pending) > 0 {
		p.pending[0] -= clocks
	}
}

// run lets a block run, and returns the clocks for which it waits for main memory. The engine gets the banks that the block leaves.
func (p *foreseenPad) run(b *foreseenBlock, trips int, cycles int64) (stalls int64) {
	far := 0
	for _, name := range b.arrays {
		if p.isFar[name] {
			far += trips
		}
	}
	if far > 0 {
		return int64(p.finish(len(p.pending))) + int64(far)*int64(p.machine.DMA.Latency+1)
	}
	const leastShare = 0.25
	p.pass(max(float64(cycles)-float64(len(b.arrays)*trips)/float64(p.machine.Banks), leastShare*float64(cycles)))
	return 0
}
