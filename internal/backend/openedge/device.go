// This file is the host's side of a launch on the simulated chip. It makes the writes and reads that a C driver makes, in the same order.

package openedge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cgramap/arch"
	isa "cgramap/arch/openedge"
	"cgramap/internal/backend"
	"cgramap/opgraph"
	simulator "cgramap/sim/openedge"
)

// device is a chip during one call of a kernel.
type device struct {
	chip      isa.Chip
	simulator *simulator.Simulator
	kernels   []*loadedKernel
	running   *loadedKernel // whose memory the chip sees
	resident  *loadedKernel // or nil while nothing is known of the chip's state
	id        isa.ID        // of the latest launch

	launches, cycles int64 // so far; the cycles are those of execution
}

// loadedKernel is a routine with the host's buffers for it, and the account of its launches.
type loadedKernel struct {
	*isa.Kernel
	name       string
	firstBlock int
	blockAt    []int // by instruction: an index into Blocks

	setup   *opgraph.Evaluator
	liveIns map[string]opgraph.Word // those that Setup reads
	*addressSpace
	inputs, results []*buffer // by column
	scratch         *buffer

	profile simulator.Profile
	entry   backend.BlockWork // what its launches cost besides their instructions; it falls to the block of instruction 0
}

// load returns a chip that can launch the routines. It fails on every hazard, and refuses a malformed kernel.
func load(m *arch.Machine, routines []backend.Routine) (backend.Device, error) {
	d, blocks := &device{chip: *m.OpenEdge}, 0
	d.simulator = simulator.New(d.chip, bus{d})
	d.simulator.Strict, d.simulator.IsScratch = true, func(address uint32) bool { return d.running.scratch.holds(address) }
	for _, r := range routines {
		k, err := loadKernel(d.chip, r, blocks)
		if err != nil {
			return nil, fmt.Errorf("loop %s: %w", r.Name, err)
		}
		d.kernels, blocks = append(d.kernels, k), blocks+len(k.Blocks)
	}
	return d, nil
}

// bus leads to the memory of the kernel that runs.
type bus struct{ *device }

func (b bus) Load(address uint32) (uint32, error) { return b.running.Load(address) }

func (b bus) Store(address, word uint32) error { return b.running.Store(address, word) }

func loadKernel(chip isa.Chip, r backend.Routine, firstBlock int) (_ *loadedKernel, err error) {
	if err := r.Kernel.Validate(chip); err != nil {
		return nil, err
	}
	k := &loadedKernel{
		Kernel: r.Kernel, name: r.Name, firstBlock: firstBlock, liveIns: map[string]opgraph.Word{},
		addressSpace: newAddressSpace(r.Kernel.Arrays), profile: simulator.NewProfile(chip),
	}
	for pc := range k.Words {
		k.blockAt = append(k.blockAt, k.BlockOf(pc))
	}
	for name := range k.Setup.LiveIns() {
		k.liveIns[name] = 0
	}
	for col, c := range k.Columns {
		k.inputs = append(k.inputs, k.addBuffer(fmt.Sprintf("column %d's inputs", col), len(c.Inputs), false))
		k.results = append(k.results, k.addBuffer(fmt.Sprintf("column %d's results", col), len(c.Results), true))
	}
	k.scratch = k.addBuffer("the scratch buffer", k.ScratchWords, true)
	k.setup, err = opgraph.NewEvaluator(k.Setup.Graph)
	return k, err
}

// Launch has nothing for p.Values, since the instructions do not say which iteration an operation belongs to.
func (d *device) Launch(ctx context.Context, routine int, l opgraph.Launch, p backend.Probes) (opgraph.Outcome, error) {
	k := d.kernels[routine]
	outcome, err := d.launch(ctx, k, l, p)
	if fault, isFault := errors.AsType[*simulator.Fault](err); isFault && fault.Instruction < len(k.Labels) {
		if line := k.Labels[fault.Instruction][fault.Cell].Line; line > 0 {
			err = fmt.Errorf("line %d: %w", line, err)
		}
	}
	if err != nil || d.isBusy() {
		d.simulator.Reset()
		d.resident = nil
	}
	if err != nil {
		return outcome, fmt.Errorf("loop %s: %w", k.name, err)
	}
	return outcome, nil
}

func (d *device) launch(ctx context.Context, k *loadedKernel, l opgraph.Launch, p backend.Probes) (outcome opgraph.Outcome, _ error) {
	d.running = k
	if err := d.makeResident(ctx, k); err != nil {
		return outcome, err
	}
	if err := d.writePointers(k, l); err != nil {
		return outcome, err
	}
	if err := d.simulator.WriteRegister(isa.IDRegister, uint32(d.id)); err != nil {
		return outcome, err
	}
	outcome, err := d.await(ctx, k, l.Limit, d.probe(k, p.Cycles))
	if err != nil {
		return outcome, err
	}
	d.launches, k.entry.Starts, k.entry.Cycles = d.launches+1, k.entry.Starts+1, k.entry.Cycles+simulator.FetchCycles
	d.cycles, k.entry.ConfigCycles = d.cycles+d.simulator.Timing().Execution, k.entry.ConfigCycles+d.simulator.Timing().Configuration
	if !d.isBusy() {
		outcome.Outputs, err = k.readResults()
	}
	return outcome, err
}

// makeResident writes a kernel unless it was launched last. Before the first it runs the empty kernel, after which no column holds a stale ID.
func (d *device) makeResident(ctx context.Context, k *loadedKernel) error {
	if d.resident == k {
		return nil
	}
	if d.resident == nil {
		err := errors.Join(d.write(k, d.chip.EmptyKernel(), isa.EmptyID), d.simulator.WriteRegister(isa.IDRegister, uint32(isa.EmptyID)))
		if err := errors.Join(err, d.simulator.Run(ctx, isa.MinInstructions, nil, nil)); err != nil {
			return err
		}
		t, entry := d.simulator.Timing(), &k.entry
		d.cycles, entry.Cycles, entry.ConfigCycles, entry.EmptyStarts = d.cycles+t.Execution, entry.Cycles+t.Execution, entry.ConfigCycles+t.Configuration, entry.EmptyStarts+1
	}
	d.resident, k.entry.Loads = k, k.entry.Loads+1
	return d.write(k, k.Words, d.id.Next())
}

// write puts words into context memory under an ID, at the expense of a kernel.
func (d *device) write(payer *loadedKernel, words [][]uint32, id isa.ID) error {
	writes := d.chip.Load(words, id)
	d.id, payer.entry.ConfigWords = id, payer.entry.ConfigWords+int64(len(writes))
	for _, w := range writes {
		if err := d.simulator.WriteContext(w.Offset, w.Word); err != nil {
			return err
		}
	}
	return nil
}

// evaluateSetup returns its outputs.
func (k *loadedKernel) evaluateSetup(l opgraph.Launch) (map[string]opgraph.Word, error) {
	if err := k.attach(l.Memory); err != nil {
		return nil, err
	}
	for name := range k.liveIns {
		word, isGiven := l.LiveIns[name]
		if array := slices.IndexFunc(k.Arrays, func(a isa.Array) bool { return isa.AddressOf(a.Name) == name }); array >= 0 {
			word = opgraph.Word(k.addressOf(array))
		} else if name == isa.Trips {
			word = opgraph.Word(uint32(l.Trips))
		} else if name == isa.Scratch && k.scratch != nil {
			word = opgraph.Word(k.scratch.start)
		} else if !isGiven {
			return nil, fmt.Errorf("the launch has no live-in %q", name)
		}
		k.liveIns[name] = word
	}
	outcome, err := k.setup.Evaluate(opgraph.Launch{LiveIns: k.liveIns, Trips: 1}, nil)
	return outcome.Outputs, err
}

// writePointers also fills the buffers at which they point.
func (d *device) writePointers(k *loadedKernel, l opgraph.Launch) error {
	values, err := k.evaluateSetup(l)
	point := func(register uint32, at string, b *buffer) {
		address := uint32(values[at])
		if b != nil {
			address, k.entry.LiveWords = b.start, k.entry.LiveWords+int64(len(b.words))
			clear(b.isWritten)
		}
		if b != nil || at != "" {
			err, k.entry.LiveWords = errors.Join(err, d.simulator.WriteRegister(register, address)), k.entry.LiveWords+1
		}
	}
	for col, c := range k.Columns {
		for i, name := range c.Inputs {
			k.inputs[col].words[i] = uint32(values[name])
		}
		point(isa.ReadPointerRegister(col), c.ReadAt, k.inputs[col])
		point(isa.WritePointerRegister(col), c.WriteAt, k.results[col])
	}
	return err
}

// isBusy polls as a driver does.
func (d *device) isBusy() bool {
	id, _ := d.simulator.ReadRegister(isa.IDRegister) // every chip has these two
	status, _ := d.simulator.ReadRegister(isa.StatusRegister)
	return id != 0 || status != 0
}

// await runs the chip until the kernel ends, or until its work has passed a limit that is not 0.
func (d *device) await(ctx context.Context, k *loadedKernel, limit int64, probe simulator.Probe) (outcome opgraph.Outcome, _ error) {
	// Every cycle of a kernel's branches passes an event of some block, so this many instructions do some work.
	slice := int64(4 * d.chip.Instructions)
	before := k.progress()
	for earlier := int64(0); d.isBusy() && (limit == 0 || earlier < limit); { // the slice after the limit lets an epilogue end
		if err := d.simulator.Run(ctx, slice, k.profile, probe); err != nil {
			return outcome, err
		}
		earlier = outcome.Work
		if outcome = k.outcomeSince(before); outcome.Work == earlier && d.isBusy() {
			return outcome, errors.New("its instructions repeat without running any block")
		}
	}
	return outcome, nil
}

func (k *loadedKernel) readResults() (map[string]opgraph.Word, error) {
	outputs := map[string]opgraph.Word{}
	for col, c := range k.Columns {
		for i, r := range c.Results {
			if !k.results[col].isWritten[i] {
				return nil, fmt.Errorf("it has ended without storing its result %s", r.Name)
			}
			word, other := opgraph.Word(k.results[col].words[i]), opgraph.Word(0)
			if r.IsHigh {
				word <<= isa.WordBits
			}
			if r.Type.Bits() > isa.WordBits {
				other = outputs[r.Name]
			}
			outputs[r.Name] = r.Type.Wrap(word | other)
		}
	}
	return outputs, nil
}
