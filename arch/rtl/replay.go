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
	// Loading is empty if the region is resident. Otherwise it is the region's bits, and then the places of its arrays.
	Loading []arch.Write
	Patches bool // the live-ins are written
	// Resumes is true if the array starts at the context Entry, with its registers as they are.
	Resumes bool
	Entry   int
}

// Result is what a start must come to.
type Result struct {
	opgraph.Outcome
	Cycles, Stalls int64
	Stop           arch.Stop
	Signature      Signature
}

// Replay records a run: call Begin before each start, Operation during it, and End after it.
type Replay struct {
	*Design
	regions []replayedRegion
	start   Start // the one under way
	words   int   // of the bitstream
	script  bytes.Buffer
	clocks  int64 // a bound on those that the testbench takes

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

// Begin records what the host does before a start.
func (r *Replay) Begin(s Start) {
	r.start, r.calls = s, map[libraryCall]bool{}
	region := r.regions[s.Region]
	if r.initial == nil {
		r.arrays, r.memory = slices.Clone(s.Memory.Arrays), make([]opgraph.Word, s.Memory.Len())
		r.changes(func(int, string) {})
		r.initial = slices.Clone(r.memory)
	}
	r.changes(func(address int, label string) {
		r.command('W', uint64(address), r.mask(r.memory[address]), 0, label)
	})
	if len(s.Loading) > 0 {
		r.command('L', uint64(region.first), uint64(len(region.Bits)), uint64(s.Base), region.label())
		r.clocks += int64(len(region.Bits))
		r.write('A', s.Loading[len(region.Bits):], "an array's base or length")
	}
	if s.Patches {
		for _, in := range region.LiveIns {
			value, _ := s.LiveIn(in.Name)
			r.write('P', r.machine.AppendField(nil, in.Field, in.Type.Wrap(value)), "live-in "+quote(in.Name))
		}
	}
}

func (r replayedRegion) label() string {
	return fmt.Sprintf("region %d of %s", r.number, quote(r.name))
}

func (r *Replay) write(letter byte, writes []arch.Write, label string) {
	for _, w := range writes {
		r.command(letter, uint64(hostAddress(contextSpace, r.start.Base+w.Context, w.Index)), uint64(w.Word), 0, label)
	}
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
	register, word := tripsRegister, min(uint64(max(s.Trips, 0)), math.MaxUint32)
	if s.Resumes {
		register, word = resumeRegister, uint64(s.Entry)
	}
	r.command('G', uint64(hostAddress(controlSpace, s.Base, register)), word, uint64(result.Cycles), region.label())
	r.clocks += result.Cycles
	if r.branches() {
		r.command('R', resumeRegister, bit(result.Stop.Flag)<<stopFlagBit|uint64(result.Stop.Context), 0, "the flag and context of the halt")
	} else {
		r.command('R', tripsRegister, uint64(result.Trips), 0, "the count of iterations")
	}
	r.command('D', cyclesRegister, uint64(result.Cycles), 0, "the count of cycles")
	r.command('D', stallsRegister, uint64(result.Stalls), 0, "the count of stalls")
	for _, port := range region.Outputs {
		address, label := uint64(resultAddress(s.Base, port.Slot)), "output "+quote(port.Name)
		w, delivered := result.Outputs[port.Name]
		r.command('R', address+resultDelivered, bit(delivered), 0, "the flag of "+label)
		r.command('D', address+resultLow, r.mask(w), 0, label)
	}
	r.changes(func(address int, label string) {
		r.command('M', uint64(address), r.mask(r.memory[address]), 0, label)
	})
	r.command('S', uint64(result.Signature), 0, 0, "signature")
	return r.checkSize()
}

func (r *Replay) checkSize() error {
	if r.script.Len() > maxScriptBytes {
		return diag.Errorf(diag.Pos{}, "the host's part of this run takes more than the limit of %d MB to replay", maxScriptBytes>>20).WithHint("give the kernel less data")
	}
	return nil
}

func resultAddress(base int, at arch.Slot) uint32 {
	return hostAddress(resultSpace, base+at.Context, int(at.Unit)*resultWords)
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
	whole.command('B', uint64(r.words), uint64(len(r.initial)), 0, "words of bitstream and of memory")
	whole.script.Write(r.script.Bytes())
	for _, array := range r.arrays {
		whole.command('F', uint64(array.Base), uint64(array.Len+1), 0, quote(array.Name))
	}
	whole.command('E', 0, 0, 0, "end")
	return whole.script.Bytes()
}

func (r *Replay) image(words []opgraph.Word) (text []byte) {
	for _, w := range words {
		text = fmt.Appendf(text, "%0*x\n", r.machine.Bits/4, r.mask(w))
	}
	return text
}

// bitstream gives each word after its host address, which is that for a base of 0.
func (r *Replay) bitstream() (text []byte) {
	for _, region := range r.regions {
		for _, w := range region.Bits {
			text = fmt.Appendf(text, "%08x_%08x\n", hostAddress(contextSpace, w.Context, w.Index), w.Word)
		}
	}
	return text
}
