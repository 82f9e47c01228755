package rtl

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/arch"
	"cgramap/internal/testkit/outside"
	"cgramap/opgraph"
)

const onePort = `rows = 1
cols = 1
word = 32
contexts = 2
scratchpad = { bytes = 192, banks = 4, arrays = 2 }
dma = { queue = 3 }

[tiles.pe]
constants = ["k"]
units.port = { ops = ["load", "store"], operands = [["k"], ["port"]], generator = true, delay = { default = 1 } }
`

func onePortDesign(t *testing.T, keys string) *Design {
	m, err := arch.Parse("port.toml", onePort, strings.Fields(keys))
	require.NoError(t, err)
	d, err := NewDesign(m)
	require.NoError(t, err)
	return d
}

// runOn runs commands in a folder with a design's files and some more, and returns the last one's output.
func runOn(t *testing.T, d *Design, more []File, commands ...[]string) string {
	folder := t.TempDir()
	require.NoError(t, writeAll(folder, slices.Concat(d.hardware(), more)))
	var output []byte
	for _, command := range commands {
		outside.Need(t, command[0])
		var err error
		output, err = execute(t.Context(), folder, command)
		require.NoError(t, err)
	}
	return string(output)
}

// roughBusDefinitions returns the macros that testdata/rough_bus.v needs.
func roughBusDefinitions(t *testing.T, d *Design) (text string) {
	m, port := d.machine, d.registers
	c := m.NewConfig(2, 3)
	for i, op := range []opgraph.Opcode{opgraph.Load, opgraph.Store} {
		c.Contexts[i].Operations[0] = arch.Operation{Function: arch.FunctionOf(op), Form: opgraph.Form{Type: opgraph.U16}, Array: arch.EntryID(i), Generated: true, Stride: 1}
	}
	c.Contexts[1].Selects[m.Units[0].Operands[1]] = 1
	bits, err := m.Encode(c)
	require.NoError(t, err)
	var configure strings.Builder
	for _, w := range bits {
		fmt.Fprintf(&configure, "write(%d, 32'h%x); ", port.Word(0, w), w.Word)
	}
	for name, value := range map[string]any{
		"CONFIGURE": &configure, "BUS_BYTES": geometryOf(m.Scratchpad).busBytes, "STATUS": arch.StatusRegister,
		"SCRATCHPAD": port.Scratchpad.First, "TABLE": port.Table.First, "LAUNCH": port.Starts.At(0, arch.LaunchWord), "MODE_PITCH_AT": arch.ModePitchAt, "MODE_FAR": arch.ModeFar,
		"INTERRUPT_ENABLE": arch.InterruptEnable, "INTERRUPT_PENDING": arch.InterruptPending, "EVENT_HALT": arch.EventHalt, "EVENT_DRAINED": arch.EventDrained, "EVENT_BUS_ERROR": arch.EventBusError,
		"DMA_MAIN": arch.DMAMain, "DMA_LOCAL": arch.DMALocal, "DMA_ROWS": arch.DMARows, "DMA_MAIN_STRIDE": arch.DMAMainStride, "DMA_LOCAL_STRIDE": arch.DMALocalStride,
		"DMA_IN": arch.DMAIn, "DMA_OUT": arch.DMAOut,
	} {
		text += fmt.Sprintf("`define %s %v\n", name, value)
	}
	return text
}

var busShapes = []string{"dma.bytes_per_cycle=4", "dma.bytes_per_cycle=16 dma.queue=1", "word=16 scratchpad.banks=1 dma.bytes_per_cycle=1", "word=64 dma.bytes_per_cycle=2"}

func TestThePortsKeepToOBIWhateverTheBusDoes(t *testing.T) {
	bench, err := os.ReadFile("testdata/rough_bus.v")
	require.NoError(t, err)
	for _, keys := range busShapes {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			d := onePortDesign(t, keys)
			assert.Contains(t, runOn(t, d, []File{{"bench.sv", append([]byte(roughBusDefinitions(t, d)), bench...)}},
				strings.Fields("iverilog -g2012 -s rough_bus -o bench bench.sv cgra.v"), strings.Fields("vvp -n bench")), "PASS")
		})
	}
}

func TestAScratchpadOfAnyShapeIsCleanUnderLint(t *testing.T) {
	for _, keys := range append([]string{
		"scratchpad.bytes=256 scratchpad.banks=64 scratchpad.arrays=1 dma.bytes_per_cycle=64 contexts=1 control=array",
		"tiles.pe.units.port.ops=store tiles.pe.units.port.delay.default=0",
		"tiles.pe.units.port.ops=add,output tiles.pe.units.port.generator=false",
	}, busShapes...) {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			assert.NotContains(t, runOn(t, onePortDesign(t, keys), nil, strings.Fields("verilator --lint-only -Wall --top-module cgra cgra.v")), "Warning")
		})
	}
}

func TestEveryMemoryIsASynchronousRAM(t *testing.T) {
	t.Parallel()
	runOn(t, onePortDesign(t, "tiles.pe.units.port.ops=load,store,output"), nil, []string{"yosys", "-q", "-p", `
		read_verilog cgra.v; hierarchy -top cgra; proc; opt -fast; memory -nomap; check -assert
		select -assert-none t:$div t:$mod t:$dlatch
		select -assert-none t:$mem_v2 r:RD_CLK_ENABLE=1'1 r:WR_PORTS=1 %i %d
		flatten; select -assert-count 4 t:$mem_v2 c:*sram* %i`})
}
