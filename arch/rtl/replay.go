// This file records the host's part of a run as host.txt, the script that the testbench obeys.
// A line is a letter, three hexadecimal numbers and a label for messages; testbench.v explains the letters.

package rtl

import (
	"bytes"
	"fmt"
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

// Loop is a loop's configuration, which the simulator has accepted.
type Loop struct {
	Name    string
	Program *arch.Program
}

type replayedLoop struct {
	Loop
	first   int              // its first word in the bitstream
	patched map[patch]uint32 // what the testbench's copy of the bitstream holds
}

// patch is some bits of one word of a loop's configuration.
type patch struct {
	word int
	mask uint32
}

// Result is what a launch must come to.
type Result struct {
	opgraph.Outcome
	Cycles, Stalls int64
	Signature      Signature
}

// Replay records a run: call Begin before each launch, Operation during it, and End after it.
type Replay struct {
	*Design
	loops  []*replayedLoop
	loaded *replayedLoop
	words  int // of the bitstream
	script bytes.Buffer
	clocks int64 // a bound on those that the testbench takes

	arrays          []opgraph.Array
	initial, memory []opgraph.Word // before the first launch, and as the hardware's is now
	trips           int

	calls     map[libraryCall]bool // of this launch
	lastCall  libraryCall
	mostCalls int // in any launch
}

// NewReplay starts the record of a run of the loops.
func (d *Design) NewReplay(loops []Loop) *Replay {
	r := &Replay{Design: d}
	for _, loop := range loops {
		r.loops = append(r.loops, &replayedLoop{Loop: loop, first: r.words, patched: map[patch]uint32{}})
		r.words += len(loop.Program.Bits)
	}
	return r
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

// Begin records what the host does before a launch. It does not keep l.
func (r *Replay) Begin(loop int, l opgraph.Launch) {
	if next := r.loops[loop]; next != r.loaded {
		r.loaded = next
		r.command('L', uint64(next.first), uint64(len(next.Program.Bits)), 0, "loop "+quote(next.Name))
		r.clocks += int64(len(next.Program.Bits))
	}
	if r.initial == nil {
		r.arrays, r.initial, r.memory = slices.Clone(l.Memory.Arrays), slices.Clone(l.Memory.Words), slices.Clone(l.Memory.Words)
	}
	r.changes(l.Memory, func(address int, label string) {
		r.command('W', uint64(address), r.mask(l.Memory.Words[address]), 0, label)
	})
	for _, in := range r.loaded.Program.LiveIns {
		r.setField(in.Field.Context, r.placeOfField(in.Field), uint64(in.Type.Wrap(l.LiveIns[in.Name])), "live-in "+quote(in.Name))
	}
	for _, access := range r.loaded.Program.Arrays {
		array, _ := l.Memory.Find(access.Name) // without it the launch fails
		if access.Scratch {
			array.Len++
		}
		owner := r.machine.Units[access.Unit].Result
		r.setField(access.Context, r.place(owner, arch.RoleBase, 0), uint64(array.Base), "base of "+quote(access.Name))
		r.setField(access.Context, r.place(owner, arch.RoleLength, 0), uint64(array.Len), "length of "+quote(access.Name))
	}
	r.trips, r.calls = max(l.Trips, 0), map[libraryCall]bool{}
}

func (d *Design) placeOfField(f arch.Field) arch.Place {
	owner := d.machine.Units[f.Unit].Result
	switch f.Kind {
	case arch.FieldConstant:
		return d.place(f.Resource, arch.RoleWord, 0)
	case arch.FieldInit:
		return d.place(owner, arch.RoleInit, f.Operand)
	case arch.FieldValue:
		return d.place(owner, arch.RoleValue, 0)
	case arch.FieldStart:
		return d.place(owner, arch.RoleStart, 0)
	}
	return d.place(owner, arch.RoleStride, 0)
}

// setField patches each word in which a field has bits that change.
func (r *Replay) setField(context int, p arch.Place, value uint64, label string) {
	for bit, end := p.First, p.First+p.Width; bit < end; {
		shift := bit % hostWidth
		width := min(end-bit, hostWidth-shift)
		at := patch{word: 1 + context*r.contextWords + bit/hostWidth, mask: uint32((1<<width - 1) << shift)}
		bits := uint32(value<<shift) & at.mask
		if held, known := r.loaded.patched[at]; !known || held != bits {
			r.loaded.patched[at] = bits
			r.command('P', uint64(at.word), uint64(at.mask), uint64(bits), label)
		}
		bit, value = bit+width, value>>width
	}
}

// changes visits the words of each array, its scratch word included, that differ from those of the last call.
func (r *Replay) changes(now *opgraph.Memory, visit func(address int, label string)) {
	for _, array := range r.arrays {
		for i, w := range now.Words[array.Base : array.Base+array.Len+1] {
			if address := array.Base + i; w != r.memory[address] {
				r.memory[address] = w
				visit(address, fmt.Sprintf("%s[%d]", quote(array.Name), i))
			}
		}
	}
}

// End records the launch that Begin prepared, with the checks of its result and of the memory that it left.
func (r *Replay) End(result Result, memory *opgraph.Memory) error {
	loop := r.loaded
	r.command('G', uint64(r.trips), uint64(result.Cycles), 0, "loop "+quote(loop.Name))
	r.clocks += result.Cycles
	r.command('R', tripsRegister, uint64(result.Trips), 0, "the count of iterations")
	r.command('D', cyclesRegister, uint64(result.Cycles), 0, "the count of cycles")
	r.command('D', stallsRegister, uint64(result.Stalls), 0, "the count of stalls")
	for _, port := range loop.Program.Outputs {
		address, label := uint64(resultAddress(port.Slot)), "output "+quote(port.Name)
		w, delivered := result.Outputs[port.Name]
		r.command('R', address+resultDelivered, bit(delivered), 0, "the flag of "+label)
		r.command('D', address+resultLow, r.mask(w), 0, label)
	}
	r.changes(memory, func(address int, label string) {
		r.command('M', uint64(address), r.mask(memory.Words[address]), 0, label)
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

func resultAddress(at arch.Slot) uint32 {
	return hostAddress(resultSpace, at.Context, int(at.Unit)*resultWords)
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

func (r *Replay) bitstream() (text []byte) {
	for _, loop := range r.loops {
		for _, w := range loop.Program.Bits {
			text = fmt.Appendf(text, "%08x\n", w)
		}
	}
	return text
}
