// This file records the host's part of a run as host.txt, the script that the testbench obeys.
// A line is a letter, three hexadecimal numbers and a label for messages; testbench.v explains the letters.

package rtl

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"cgramap/arch"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

const (
	labelBytes     = 128
	maxScriptBytes = 1 << 30
)

type replayedRegion struct {
	*arch.Program
	name   string // its routine's
	number int    // in its routine
	first  int    // its first word in the bitstream
}

// Start is what the host does to start the array once. The testbench calls each a launch.
type Start struct {
	opgraph.Launch
	Region, Base int
	// Resumes is true if the array starts at the context Entry, with its registers as they are.
	Resumes bool
	Entry   int
}

// Result is what a start must come to.
type Result struct {
	Trips, Pending int // the latter are the DMA blocks that the host's last read of the status finds
	Cycles, Stalls int64
	Stop           arch.Stop
	Signature      Signature
}

// Access is a write or read of a register.
type Access struct {
	At   arch.Offset
	Word uint32
	Kind AccessKind
	Name string // of the array, live-in or output
}

// AccessKind says what an access is for.
type AccessKind uint8

// The kinds of access.
const (
	ArrayWord AccessKind = iota // of an array's place
	LiveInWord
	OutputWord
	BlockWord // of a DMA block
)

var accessNames = diag.Names[AccessKind]{"the place of", "live-in", "output", "a DMA block"}

func (a Access) label() string {
	if a.Kind == BlockWord {
		return accessNames.Of(a.Kind)
	}
	return accessNames.Of(a.Kind) + " " + quote(a.Name)
}

// Replay records a run. Call Begin before each start, Operation during it, and End after it.
// Call Load, Write, Read and Wait for the host's other accesses, once their clocks have passed.
type Replay struct {
	*Design
	regions []replayedRegion
	start   Start // the one under way
	words   int   // of the bitstream
	script  bytes.Buffer
	clocks  int64 // a bound on those that the testbench takes

	copies *copies // with a scratchpad, in place of the three below

	arrays          []opgraph.Array
	sharesWords     map[string]bool // by an array's name
	initial, memory []opgraph.Word  // before the first launch, and as the hardware's is now

	calls     map[libraryCall]bool // of this launch
	lastCall  libraryCall
	mostCalls int // in any launch
}

// NewReplay starts the record of a run.
func (d *Design) NewReplay() *Replay { return &Replay{Design: d, sharesWords: map[string]bool{}} }

// AddRoutine adds a routine's regions, which the simulator has accepted. Regions are numbered through all routines.
func (r *Replay) AddRoutine(name string, regions []arch.Program) {
	for i := range regions {
		r.regions = append(r.regions, replayedRegion{&regions[i], name, i, r.words})
		r.words += len(regions[i].Bits)
		for _, patch := range regions[i].Arrays {
			r.sharesWords[patch.Name] = patch.SharesWords
		}
	}
}

func (r *Replay) command(letter byte, x, y, z uint64, label string) {
	fmt.Fprintf(&r.script, "%c %x %x %x %s\n", letter, x, y, z, label)
	r.clocks++
}

// quote makes a user's name one short line of ASCII.
func quote(name string) string {
	const longest = labelBytes / 2
	text := strconv.QuoteToASCII(name)
	if len(text) > longest {
		return text[:longest] + "..."
	}
	return text
}

func (r *Replay) mask(w opgraph.Word) uint64 { return uint64(r.machine.WordType().Wrap(w)) }

// Load records the writes of a region's bits.
func (r *Replay) Load(number, base int) {
	region := r.regions[number]
	r.command('L', uint64(region.first), uint64(len(region.Bits)), uint64(base), region.label())
	r.clocks += int64(len(region.Bits))
	r.rest()
}

// Write records a write.
func (r *Replay) Write(a Access) {
	letter := byte('P')
	if a.Kind == ArrayWord {
		letter = 'A'
	}
	if a.At == arch.DMAIn || a.At == arch.DMAOut {
		r.wake()
	} else {
		defer r.rest()
	}
	r.command(letter, uint64(a.At), uint64(a.Word), 0, a.label())
}

// Read records a read, and the word that it must give.
func (r *Replay) Read(a Access) {
	r.command('R', uint64(a.At), uint64(a.Word), 0, a.label())
	r.rest()
}

// Wait records reads of the status, of which only the last finds at most so many blocks pending.
func (r *Replay) Wait(pending int, reads int64) {
	r.command('U', uint64(pending), uint64(reads), 0, "the wait for DMA")
	r.clocks += reads
	r.rest()
}

// Begin records what the host has done to memory before a start.
func (r *Replay) Begin(s Start) {
	r.start, r.calls = s, map[libraryCall]bool{}
	if r.copies != nil {
		r.wake()
		return
	}
	if r.initial == nil {
		r.arrays, r.memory = slices.Clone(s.Memory.Arrays), make([]opgraph.Word, s.Memory.Len())
		r.changes(func(int, string) {})
		r.initial = slices.Clone(r.memory)
	}
	r.changes(func(address int, label string) {
		r.command('W', uint64(address), r.mask(r.memory[address]), 0, label)
	})
}

func (r replayedRegion) label() string {
	return fmt.Sprintf("region %d of %s", r.number, quote(r.name))
}

// changes visits the words of each array, its scratch word included, that differ from those of the last call.
func (r *Replay) changes(visit func(address int, label string)) {
	for _, array := range r.arrays {
		for i, w := range arch.Words(r.start.Memory, array, r.sharesWords[array.Name]).All() {
			if address := array.Base + i; w != r.memory[address] {
				r.memory[address] = w
				visit(address, fmt.Sprintf("%s[%d]", quote(array.Name), i))
			}
		}
	}
}

// End records the start that Begin prepared, with the checks of its result and of the memory that it left.
func (r *Replay) End(result Result) error {
	s, region := r.start, r.regions[r.start.Region]
	part, word := arch.LaunchWord, min(uint64(max(s.Trips, 0)), math.MaxUint32)
	if s.Resumes {
		part, word = arch.ResumeWord, uint64(s.Entry)
	}
	r.command('G', uint64(r.registers.Starts.At(s.Base, part)), word, uint64(result.Cycles), region.label())
	r.clocks += result.Cycles
	status := arch.Status(result.Pending) << arch.StatusPendingAt
	if r.branches() {
		status |= result.Stop.Status()
	}
	r.command('C', 0, uint64(status), 0, "the status after the halt")
	if r.isAtRest() {
		r.checkCounters(result)
	}
	r.rest()
	r.changes(func(address int, label string) {
		r.command('M', uint64(address), r.mask(r.memory[address]), 0, label)
	})
	r.command('S', uint64(result.Signature), 0, 0, "signature")
	return r.Err()
}

func (r *Replay) checkCounters(result Result) {
	if !r.branches() {
		r.command('Q', uint64(arch.CountRegister), uint64(result.Trips), 0, "the count of iterations")
	}
	r.command('D', uint64(arch.CyclesRegister), uint64(result.Cycles), 0, "the count of cycles")
	r.command('D', uint64(arch.StallsRegister), uint64(result.Stalls), 0, "the count of stalls")
	if r.copies != nil {
		r.command('I', 0, 0, 0, "the interrupt")
	}
}

// Err returns why the run so far is too large to replay, or nil.
func (r *Replay) Err() error {
	if r.copies != nil && r.copies.isTooLarge {
		return diag.Errorf(diag.Pos{}, "the data takes more than the limit of %d MB for a replay", maxMainBytes>>20).WithHint("give the kernel less data")
	}
	if r.script.Len() > maxScriptBytes {
		return diag.Errorf(diag.Pos{}, "the host's part of this run takes more than the limit of %d MB to replay", maxScriptBytes>>20).WithHint("give the kernel less data")
	}
	return nil
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// hostScript returns the recorded commands, between those that read the files and those that check all of memory.
func (r *Replay) hostScript() []byte {
	var whole Replay
	whole.command('B', uint64(r.words), uint64(r.memoryLines()), 0, "words of bitstream and of memory")
	whole.script.Write(r.script.Bytes())
	for _, array := range r.arrays {
		whole.command('F', uint64(array.Base), uint64(array.Len+1), 0, quote(array.Name))
	}
	if r.copies != nil {
		whole.command('F', 0, uint64(r.memoryLines()), 0, "main memory's word")
	}
	whole.command('E', 0, 0, 0, "end")
	return whole.script.Bytes()
}

// memoryLines returns the lines of memory.hex.
func (r *Replay) memoryLines() int {
	if r.copies != nil {
		return len(r.copies.main) / cellBytes
	}
	return len(r.initial)
}

// memoryBits returns the testbench's parameter MEMORY_BITS. It counts words or, with a scratchpad, bytes.
func (r *Replay) memoryBits() int {
	if r.copies != nil {
		return max(indexBits(len(r.copies.main)), leastCapacityBits)
	}
	return max(indexBits(len(r.initial)+1), leastCapacityBits)
}

// images returns the files of what the memories hold at the start, and of what they must hold at the end.
func (r *Replay) images() []File {
	if c := r.copies; c != nil {
		return []File{{"memory.hex", cellImage(c.firstMain)}, {"expected.hex", cellImage(c.main)}, {"scratchpad.hex", cellImage(c.firstPad)}}
	}
	return []File{{"memory.hex", r.image(r.initial)}, {"expected.hex", r.image(r.memory)}}
}

func (r *Replay) image(words []opgraph.Word) (text []byte) {
	for _, w := range words {
		text = fmt.Appendf(text, "%0*x\n", r.machine.Bits/4, r.mask(w))
	}
	return text
}

// bitstream gives each word after its offset, which is that for a base of 0.
func (r *Replay) bitstream() (text []byte) {
	for _, region := range r.regions {
		for _, w := range region.Bits {
			text = fmt.Appendf(text, "%08x_%08x\n", r.registers.Word(0, w), w.Word)
		}
	}
	return text
}
