package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/arch/openedge"
)

func TestAPageOfInstructionsFollowsTheRun(t *testing.T) {
	s := pageCase{kernel: "dot", arch: "openedge"}.show(t)
	k, cycles, compared := s.data.Code.Kernels[0], int64(3), 0 // the empty kernel and a fetch come first
	for i, frame := range k.Frames {
		require.Equal(t, cycles, frame.Time)
		cycles += int64(frame.Cycles)
		for slot, op := range k.Instructions[frame.PC].Ops {
			if _, result, computes := strings.Cut(frame.Effects[slot], " -> "); computes && !strings.HasSuffix(result, "taken") && i+1 < len(k.Frames) {
				assert.Equal(t, result, fmt.Sprint(k.Frames[i+1].Words[op.Cell*(1+openedge.Registers)]), "%s in cycle %d", op.Text, frame.Time)
				compared++
			}
		}
	}
	assert.Equal(t, s.report.Cycles.Array, cycles)
	assert.Greater(t, compared, 30)

	late := pageCase{kernel: "dot", arch: "openedge", from: 20}.show(t).data.Code.Kernels[0]
	assert.InDelta(t, 19, late.Frames[0].Time, 1)
	assert.Equal(t, k.Instructions, late.Instructions, "the counts are of the whole run")
}

func TestAFigureHasEveryOperationOfAKernel(t *testing.T) {
	program := pageCase{kernel: "matmul", arch: "openedge"}.show(t).program
	figure, err := MappingFigure(program)
	require.NoError(t, err)
	texts, code := figureTexts(t, figure), program.Code()[0]
	for pc := range code.Words {
		for _, o := range code.Operations(pc) {
			assert.Contains(t, texts, fmt.Sprintf("%d: %s", pc, o.FullText()))
		}
	}
	assert.Equal(t, "instructions 2..4, 9", instructionRanges([]int{9, 2, 3, 4}))
}

func TestTheTextSpeaksOfInstructionsAndCells(t *testing.T) {
	s := pageCase{kernel: "dot", arch: "openedge", options: cgramap.Options{Explain: true}}.show(t)
	text, loop := Text(s.report, s.program.Machine()), s.report.Loops[0]
	assert.NotRegexp(t, "context|tile|region|bank|unbounded", text)
	assert.Contains(t, text, s.program.Listing())
	assert.Contains(t, text, fmt.Sprintf(" in %d cycles\n", loop.IICycles))
	assert.InDelta(t, loop.Cycles/loop.Iterations, loop.IICycles, 1)
}

func visitInstructions(t *testing.T, v pageVisit) {
	s := v.open(pageCase{kernel: "dot", arch: "openedge"})
	k := s.data.Code.Kernels[0]
	v.press(kb.Home + strings.Repeat(kb.ArrowRight, 4))
	frame := k.Frames[4]
	assert.Contains(t, v.text("#now"), fmt.Sprintf("Cycle %d: launch 0, instruction %d,", frame.Time, frame.PC))
	assert.Equal(t, []string{fmt.Sprint(frame.PC)}, v.texts(".instruction.live strong"))
	assert.Len(t, v.texts(".unit.live"), len(frame.Effects))
	assert.Contains(t, v.texts(".register"), fmt.Sprint("ROUT ", frame.Words[k.Instructions[frame.PC].Ops[0].Cell*(1+openedge.Registers)]))

	v.press(kb.ArrowDown + "g")
	first := k.Instructions[slices.IndexFunc(k.Instructions, func(in pageInstruction) bool { return len(in.Ops) > 0 })].Ops[0]
	assert.Contains(t, v.text(".instruction.live .operation.on"), first.Text)
	assert.Len(t, v.texts(".tile.on"), 1)
	v.click(".line.used")
	assert.Contains(t, v.text("#selection"), "Line "+v.chosenLines())
	v.press("l?")
	assert.Contains(t, v.text("dialog[open]"), "The previous or next instruction")
	v.press(kb.Escape)
}
