// This file is the host's side of a launch. It loads a region unless that is resident, writes the live-ins, starts the array,
// and after each halt starts the region that takes over. What it counts is what it would write to the hardware's port.

package ring

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cgramap/arch"
	"cgramap/arch/rtl"
	"cgramap/internal/backend"
	"cgramap/mapper"
	"cgramap/opgraph"
	"cgramap/sim"
	"cgramap/sim/trace"
)

// device keeps a simulator for each region, so that bits are decoded once however often they are loaded.
type device struct {
	machine        *arch.Machine
	routines       [][]*region
	regions        []*region
	memory         ContextMemory
	port           port
	scratchpad     *scratchpad // or nil
	work           []backend.BlockWork
	halves         []string // the arrays that are halves of wider ones
	launches       int64
	starts, cycles int64
}

type region struct {
	*arch.Program
	simulator          *sim.Simulator
	name               string
	number, firstBlock int
	blockAt            []int // by context
	patchedIn          int64 // the launch whose live-ins it holds
}

// start is one start of the array by the host.
type start struct {
	*region
	opgraph.Launch
	base, entry int
	loads       bool // the region is loaded first
	patches     bool // its live-ins are written first
	resumes     bool // the registers stay as they are
}

func (t target) Load(routines []backend.Routine) (backend.Device, error) {
	return load(t.machine, routines)
}

func load(m *arch.Machine, routines []backend.Routine) (*device, error) {
	d, array := &device{machine: m, memory: ContextMemory{Contexts: m.Contexts}, port: port{Port: m.Port()}}, sim.NewArray(m)
	if m.Scratchpad != nil {
		d.scratchpad = newScratchpad(m, array, &d.port)
	}
	for _, routine := range routines {
		first := len(d.regions)
		for i := range routine.Regions {
			if err := d.add(array, routine, &routine.Regions[i]); err != nil {
				return nil, fmt.Errorf("loop %s: %w", routine.Name, err)
			}
		}
		if len(d.regions) == first {
			return nil, fmt.Errorf("loop %s has no configuration", routine.Name)
		}
		d.routines = append(d.routines, d.regions[first:])
	}
	return d, nil
}

func (d *device) add(array *sim.Array, routine backend.Routine, p *arch.Program) (err error) {
	r := &region{Program: p, name: routine.Name, number: len(d.regions), firstBlock: len(d.work)}
	if r.simulator, err = array.Load(p); err != nil {
		return err
	}
	if slices.ContainsFunc(p.Handovers, func(h arch.Handover) bool { return h.Region < 0 || h.Region >= len(routine.Regions) }) {
		return fmt.Errorf("a region hands over to one that the routine lacks")
	}
	for _, b := range r.simulator.Tallies() {
		r.blockAt = append(r.blockAt, slices.Repeat([]int{len(d.work)}, b.Contexts)...)
		d.work = append(d.work, backend.BlockWork{IsLoop: b.IsLoop, Region: r.number, Contexts: b.Contexts})
	}
	for _, patch := range p.Arrays {
		if _, _, isHalf := opgraph.HalfOfArray(patch.Name); isHalf && !slices.Contains(d.halves, patch.Name) {
			d.halves = append(d.halves, patch.Name)
		}
	}
	d.regions = append(d.regions, r)
	return nil
}

func (d *device) Launch(ctx context.Context, routine int, l opgraph.Launch, p backend.Probes) (whole opgraph.Outcome, _ error) {
	d.launches++
	if d.scratchpad != nil && len(d.scratchpad.placed) == 0 && l.Memory != nil {
		defer d.scratchpad.adopt(l.Memory)()
	} else if d.scratchpad == nil && len(d.halves) > 0 && l.Memory != nil {
		var join func()
		l.Memory, join = l.Memory.WithHalves(d.halves)
		defer join()
	}
	regions := d.routines[routine]
	for s := (start{region: regions[0], Launch: l}); ; {
		s.base, s.loads = d.memory.Place(s.number, len(s.blockAt))
		s.patches, s.patchedIn = s.loads || s.patchedIn != d.launches, d.launches
		result, err := d.start(ctx, s, p)
		if errors.As(err, new(arch.LengthError)) {
			err = &mapper.Refusal{Reason: err}
		}
		if err != nil {
			return whole, fmt.Errorf("loop %s: %w", s.name, err)
		}
		if whole.Outputs == nil {
			whole.Outputs = result.Outputs
		} else {
			maps.Copy(whole.Outputs, result.Outputs)
		}
		whole.Trips, whole.Work = max(whole.Trips, result.Trips), whole.Work+result.Work
		i := slices.IndexFunc(s.Handovers, func(h arch.Handover) bool { return h.Stop == result.Stop })
		isLast := i < 0 || result.Cycles == 0 || l.Limit > 0 && whole.Work >= l.Limit
		d.readOutputs(s, result.Outputs, isLast)
		if isLast {
			whole.JoinHalves()
			return whole, nil
		}
		s.region, s.entry, s.resumes = regions[s.Handovers[i].Region], s.Handovers[i].Entry, true
		if l.Limit > 0 {
			s.Limit = l.Limit - whole.Work
		}
	}
}

func (d *device) start(ctx context.Context, s start, p backend.Probes) (result sim.Result, err error) {
	if err := d.prepare(s); err != nil {
		return result, err
	}
	run := func(probe sim.Probe) (sim.Result, error) {
		defer d.port.readStatus() // which finds the array idle
		d.port.pass(1)            // the write that starts it
		s.simulator.Watch(d.probe(s.region, probe, p.Cycles))
		if s.resumes {
			return s.simulator.Resume(ctx, s.Launch, s.entry, p.Values)
		}
		return s.simulator.Run(ctx, s.Launch, p.Values)
	}
	if d.port.replay == nil {
		result, err = run(nil)
	} else {
		result, err = d.record(s, run)
	}
	d.starts, d.cycles = d.starts+1, d.cycles+result.Cycles
	return result, err
}

// prepare makes the host's writes before a start, and waits for the data.
func (d *device) prepare(s start) error {
	if s.entry < 0 || s.entry >= len(s.blockAt) {
		return fmt.Errorf("a region hands over to context %d of one that has %d", s.entry, len(s.blockAt))
	}
	first := &d.work[s.blockAt[s.entry]]
	first.Starts++
	if s.loads {
		d.loadRegion(s)
	}
	if d.scratchpad != nil {
		words, err := d.scratchpad.fillTable(s.Arrays)
		if err != nil {
			return err
		}
		first.ConfigWords += int64(words)
	}
	for i := 0; s.patches && i < len(s.Program.LiveIns); i++ {
		in, writes := &s.Program.LiveIns[i], 1
		if d.scratchpad != nil || d.port.replay != nil { // nothing else would notice the writes
			value, _ := s.LiveIn(in.Name) // the simulator reports one that is missing
			fields := d.machine.AppendField(nil, in.Field, in.Type.Wrap(value))
			for _, w := range fields {
				d.port.write(rtl.Access{At: d.port.Word(s.base, w), Word: w.Word, Kind: rtl.LiveInWord, Name: in.Name})
			}
			writes = len(fields)
		}
		d.countLiveWord(s, in.Field.Context, writes)
	}
	if d.scratchpad != nil {
		d.scratchpad.awaitData()
	}
	return nil
}

// loadRegion writes a region's bits and, where memory is unbounded, the places of its arrays.
func (d *device) loadRegion(s start) {
	for block := s.firstBlock; block <= s.blockAt[len(s.blockAt)-1]; block++ {
		d.work[block].Loads++
	}
	d.port.load(s.region, s.base)
	for _, w := range s.Bits {
		d.work[s.blockAt[w.Context]].ConfigWords++
	}
	for i := 0; d.scratchpad == nil && i < len(s.Arrays); i++ {
		patch := &s.Arrays[i]
		array, isThere := s.Memory.Find(patch.Name)
		if !isThere { // which the simulator reports
			continue
		}
		base, length := patch.Place(array)
		places := d.machine.AppendField(nil, arch.Field{Kind: arch.FieldBase, Slot: patch.Slot}, base)
		for _, w := range d.machine.AppendField(places, arch.Field{Kind: arch.FieldLength, Slot: patch.Slot}, length) {
			if w.Word != 0 {
				d.port.write(rtl.Access{At: d.port.Word(s.base, w), Word: w.Word, Kind: rtl.ArrayWord, Name: patch.Name})
				d.work[s.blockAt[w.Context]].ConfigWords++
			}
		}
	}
}

// readOutputs follows every halt, since the next start clears them. It reads an output's flag, and then its words if it has any.
func (d *device) readOutputs(s start, delivered map[string]opgraph.Word, isLast bool) {
	for _, output := range s.Outputs {
		reads := 0
		read := func(part int, word opgraph.Word) {
			d.port.read(rtl.Access{At: d.port.Result(s.base, output.Slot, part), Word: uint32(word), Kind: rtl.OutputWord, Name: output.Name})
			reads++
		}
		word, isDelivered := delivered[output.Name]
		if !isDelivered {
			read(arch.ResultDelivered, 0)
		} else {
			read(arch.ResultDelivered, 1)
			if read(arch.ResultLow, d.machine.WordType().Wrap(word)); output.Type.Bits() > registerBits {
				read(arch.ResultHigh, word>>registerBits)
			}
		}
		if isDelivered || isLast || d.scratchpad != nil {
			d.countLiveWord(s, output.Context, reads)
		}
	}
}

const registerBits = 8 * arch.RegisterBytes

// countLiveWord counts a live-in or an output. With a scratchpad its price is that of each access, as a driver makes them.
func (d *device) countLiveWord(s start, context, accesses int) {
	if d.scratchpad == nil {
		accesses = 1
	}
	d.work[s.blockAt[context]].LiveWords += int64(accesses)
}

func (d *device) Scratchpad() backend.Scratchpad {
	if d.scratchpad == nil {
		return nil
	}
	return d.scratchpad
}

// probe returns what shows a start's frames to both of its arguments, or nil if they are.
func (d *device) probe(r *region, first sim.Probe, watch trace.Watcher) sim.Probe {
	if watch == nil {
		return first
	}
	cycle := &trace.Cycle{Launch: d.starts}
	return func(f *sim.Frame) error {
		if first != nil {
			if err := first(f); err != nil {
				return err
			}
		}
		cycle.Frame, cycle.Block, cycle.Time = f, r.firstBlock+f.BlockInRegion(), d.cycles+f.Cycle
		return watch(cycle)
	}
}

func (d *device) Work() []backend.BlockWork {
	work := slices.Clone(d.work)
	for _, r := range d.regions {
		for i, tally := range r.simulator.Tallies() {
			b := &work[r.firstBlock+i]
			b.Runs, b.Iterations, b.Cycles, b.Stalls = tally.Runs, tally.Iterations, tally.Cycles, tally.Stalls
		}
	}
	return work
}

func (d *device) Activity() (total sim.Activity) {
	for _, r := range d.regions {
		r.simulator.AddActivity(&total)
	}
	return total
}

func (d *device) Decisions(block int) []sim.Decision {
	r := d.regions[d.work[block].Region]
	return r.simulator.Decisions(block - r.firstBlock)
}
