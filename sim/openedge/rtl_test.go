package openedge

import (
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	isa "cgramap/arch/openedge"
	"cgramap/internal/testkit/asmtest"
)

var (
	usualChip = isa.Chip{Rows: 4, Cols: 4, Instructions: 32}
	eachBus   = []isa.Chip{usualChip, {Rows: 4, Cols: 4, Instructions: 32, Bus: isa.Shared}, {Rows: 4, Cols: 4, Instructions: 32, Bus: isa.Interleaved, Banks: 2}}
)

// smallMemory repeats throughout the addresses.
type smallMemory [64]uint32

func newMemory() *smallMemory {
	var m smallMemory
	for i := range m {
		m[i] = uint32(i+1) * 0x9E3779B1
	}
	return &m
}

func (m *smallMemory) Load(address uint32) (uint32, error) { return m[address/4%64], nil }

func (m *smallMemory) Store(address, word uint32) error {
	m[address/4%64] = word
	return nil
}

func (m *smallMemory) changes() (text string) {
	for i, before := range newMemory() {
		if m[i] != before {
			text += fmt.Sprintf(" %d=%x", i, m[i])
		}
	}
	return text
}

// hostWrites are those of one launch.
type hostWrites struct{ context, registers []isa.Write }

// launchesOf reads the kernels of a program. A kernel's k-th column reads from word 4k, and writes from word 32 + 8k.
func launchesOf(t *testing.T, program string) (all []hostWrites) {
	for _, kernel := range strings.Split(program, "kernel ")[1:] {
		var id isa.ID
		var d isa.Descriptor
		var w hostWrites
		heading, text, _ := strings.Cut(kernel, "\n")
		_, err := fmt.Sscanf(heading, "%d %x", &id, &d.Columns)
		require.NoError(t, err)
		words := asmtest.Assemble(t, usualChip, text)
		d.Instructions = len(words)
		for cell := range isa.Cell(usualChip.Cells()) {
			col := usualChip.Col(cell)
			for pc := 0; pc < len(words) && d.Columns>>col&1 == 1; pc++ {
				line := bits.OnesCount32(d.Columns&(1<<col-1))*len(words) + pc
				w.context = append(w.context, isa.Write{Offset: usualChip.WordOffset(usualChip.Row(cell), line), Word: words[pc][cell]})
			}
		}
		w.context = append(w.context, isa.Write{Offset: usualChip.DescriptorOffset(id), Word: usualChip.DescriptorWord(d)})
		for k := range usualChip.Cols {
			w.registers = append(w.registers, isa.Write{Offset: isa.ReadPointerRegister(k), Word: uint32(16 * k)}, isa.Write{Offset: isa.WritePointerRegister(k), Word: uint32(128 + 32*k)})
		}
		w.registers = append(w.registers, isa.Write{Offset: isa.IDRegister, Word: uint32(id)})
		all = append(all, w)
	}
	return all
}

func (w hostWrites) to(t *testing.T, s *Simulator) {
	for _, write := range w.context {
		require.NoError(t, s.WriteContext(write.Offset, write.Word))
	}
	for _, write := range w.registers {
		require.NoError(t, s.WriteRegister(write.Offset, write.Word))
	}
}

func TestProgramsDoWhatTheyDidOnTheRTL(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/rtl.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, archive.Files)
	for _, file := range archive.Files {
		program, want, _ := strings.Cut(string(file.Data), "=>\n")
		var got string
		for _, chip := range eachBus {
			memory := newMemory()
			s := New(chip, memory)
			got += chip.Bus.String()
			for _, launch := range launchesOf(t, program) {
				launch.to(t, s)
				require.NoError(t, s.Run(t.Context(), 1000, nil, nil))
				got += fmt.Sprintf(" %d+%d", s.Timing().Configuration, s.Timing().Execution)
			}
			got += ":" + memory.changes() + "\n"
		}
		assert.Equal(t, want, got, file.Name)
	}
}
