// This file turns the simulator's count of each instruction into blocks' work, activity, decisions and cycles.

package openedge

import (
	"slices"

	"cgramap/arch"
	isa "cgramap/arch/openedge"
	"cgramap/internal/backend"
	"cgramap/opgraph"
	"cgramap/sim"
	simulator "cgramap/sim/openedge"
)

// price adds up all cycles: the host waits while the array runs, and the array while the host works. Nothing is transferred.
func price(m *arch.Machine, w *backend.Work) (c backend.Cycles) {
	prices := m.Prices
	for _, b := range w.Blocks {
		c.Array += b.Cycles
		c.Launch += (b.Starts+b.EmptyStarts)*int64(prices.Launch+simulator.InterruptCycles) + b.LiveWords*int64(prices.LiveWord) + b.SetupOps*int64(prices.HostOp)
		c.Config += b.ConfigWords*int64(prices.Config) + b.ConfigCycles
	}
	c.Host = w.Host.Operations*int64(prices.HostOp) + (w.Host.Loads+w.Host.Stores)*int64(prices.HostMemory)
	c.Total = c.Array + c.Launch + c.Config + c.Host
	return c
}

// happened returns how often some events have, in all launches so far.
func (k *loadedKernel) happened(events []isa.Event) (times int64) {
	for _, e := range events {
		switch tally := &k.profile[e.Instruction]; e.Way {
		case isa.EitherWay:
			times += tally.Runs
		case isa.Taken:
			times += tally.Taken
		case isa.NotTaken:
			times += tally.Runs - tally.Taken
		}
	}
	return times
}

type blockProgress struct{ runs, iterations int64 }

func (k *loadedKernel) progress() []blockProgress {
	all := make([]blockProgress, len(k.Blocks))
	for i, b := range k.Blocks {
		all[i] = blockProgress{k.happened(b.Runs), k.happened(b.Iterations)}
	}
	return all
}

// outcomeSince returns one without outputs. The counts do not tell a loop's runs apart, so its trips are their mean.
func (k *loadedKernel) outcomeSince(before []blockProgress) (o opgraph.Outcome) {
	for i, b := range k.Blocks {
		iterations := k.happened(b.Iterations) - before[i].iterations
		if o.Work += iterations; b.IsLoop {
			o.Trips = max(o.Trips, int(iterations/max(k.happened(b.Runs)-before[i].runs, 1)))
		}
	}
	return o
}

// setupOps counts the operations that the host computes for each launch.
func (k *loadedKernel) setupOps() (count int64) {
	for i := range k.Setup.Nodes {
		if isa.HostComputes(&k.Setup.Nodes[i]) {
			count++
		}
	}
	return count
}

func (d *device) Work() (all []backend.BlockWork) {
	for routine, k := range d.kernels {
		for i, b := range k.Blocks {
			var w backend.BlockWork
			instructions := len(b.Instructions) // k.entry has the loading of all, and gives up that of the other blocks
			if i == k.blockAt[0] {
				w, w.SetupOps, instructions = k.entry, k.entry.Starts*k.setupOps(), instructions-len(k.Words)
			}
			loaded := k.entry.Loads * int64(instructions)
			w.ConfigWords, w.ConfigCycles = w.ConfigWords+loaded*int64(d.chip.Cells()), w.ConfigCycles+loaded*int64(d.chip.Cols)
			w.IsLoop, w.Region, w.Contexts, w.Instructions, w.Loads = b.IsLoop, routine, b.II, len(b.Instructions), k.entry.Loads
			w.Runs, w.Iterations = k.happened(b.Runs), k.happened(b.Iterations)
			for _, pc := range b.Instructions {
				w.Cycles, w.Stalls = w.Cycles+k.profile[pc].Cycles, w.Stalls+k.profile[pc].Cycles-k.profile[pc].Runs
			}
			all = append(all, w)
		}
	}
	return all
}

func (d *device) Activity() (total sim.Activity) {
	for _, k := range d.kernels {
		for pc, words := range k.Words {
			total.ContextReads += k.profile[pc].Runs * int64(len(words))
			for _, word := range words {
				addActivity(&total, isa.Decode(word), k.profile[pc].Runs)
			}
		}
	}
	return total
}

func addActivity(total *sim.Activity, o isa.Operation, times int64) {
	if o.Writes && !o.Opcode.Stores() {
		total.RegisterWrites += times
	}
	switch {
	case o.Opcode == isa.NOP:
		return
	case o.Opcode.Multiplies():
		total.Multiply += times
	case o.Opcode.Loads():
		total.Loads += times
	case o.Opcode.Stores():
		total.Stores += times
	default:
		total.Integer += times
	}
	total.RegisterWrites += times // the output
	for _, source := range [...]isa.Source{o.A, o.B} {
		if source >= isa.Left && source <= isa.Bottom {
			total.LinkWrites += times
		}
	}
}

// testOf is what an operation that decides tests. Any other is true if its result is not 0.
var testOf = map[isa.Opcode]opgraph.Opcode{
	isa.BSFA: opgraph.Select, isa.BZFA: opgraph.Select, isa.BEQ: opgraph.Eq, isa.BNE: opgraph.Ne, isa.BLT: opgraph.Slt, isa.BGE: opgraph.Sle,
}

// Decisions gives one for each node, however many copies of it a prologue and an epilogue hold.
// It is at the first of them: its unit is the cell, and its context an index into the block's Instructions.
func (d *device) Decisions(block int) (all []sim.Decision) {
	k := d.kernels[slices.IndexFunc(d.kernels, func(k *loadedKernel) bool { return block < k.firstBlock+len(k.Blocks) })]
	known := map[string]int{}
	for context, pc := range k.Blocks[block-k.firstBlock].Instructions {
		for cell, label := range k.Labels[pc] {
			opcode := isa.Decode(k.Words[pc][cell]).Opcode
			if label.Name == "" || label.Role != isa.Decides && (label.Role != isa.Controls || !opcode.Branches()) {
				continue
			}
			test, ways := opgraph.Ne, k.profile[pc].Ways[cell]
			if op, isListed := testOf[opcode]; isListed {
				test = op
			}
			if _, isKnown := known[label.Name]; !isKnown {
				known[label.Name], all = len(all), append(all, sim.Decision{At: arch.Slot{Unit: arch.UnitID(cell), Context: context}, Op: test})
			}
			first := &all[known[label.Name]]
			if opposite, _, exists := test.Opposite(); exists && first.Op == opposite {
				ways.WasTrue, ways.WasFalse = ways.WasFalse, ways.WasTrue
			}
			first.WasTrue, first.WasFalse = first.WasTrue || ways.WasTrue, first.WasFalse || ways.WasFalse
		}
	}
	return all
}

func (*device) Scratchpad() backend.Scratchpad { return nil }
