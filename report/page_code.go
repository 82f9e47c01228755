// This file is the page's data for OpenEdgeCGRA, which shows instructions in place of a graph and its routes.

package report

import (
	"cmp"
	"slices"

	"cgramap"
	"cgramap/arch/openedge"
)

// pageCode records a run, instruction by instruction.
type pageCode struct {
	Kernels []*pageKernel `json:"kernels"`

	chip     openedge.Chip
	from     int64
	kernelOf []*pageKernel // by block
	room     []int         // by block: for more frames
}

type pageKernel struct {
	Source       int               `json:"source"`
	Pointers     []string          `json:"pointers"`
	Instructions []pageInstruction `json:"instructions"`
	Frames       []codeFrame       `json:"frames"`
}

type pageInstruction struct {
	Block  int             `json:"block"`
	Length string          `json:"length"`
	Runs   int64           `json:"runs"` // these two in the whole run
	Cycles int64           `json:"cycles"`
	Ops    []pageOperation `json:"ops"` // row by row
}

type pageOperation struct {
	Cell  openedge.Cell   `json:"cell"`
	Text  string          `json:"text"`
	Name  string          `json:"name"`
	Label string          `json:"label"`
	Line  int             `json:"line"`
	Reads []openedge.Cell `json:"reads"` // the other cells whose outputs or flags it takes
}

type codeFrame struct {
	Time    int64    `json:"time"`
	Launch  int64    `json:"launch"`
	PC      int      `json:"pc"`
	Cycles  int      `json:"cycles"`
	Effects []string `json:"effects"` // as the instruction's Ops
	Words   []int32  `json:"words"`   // of each cell before the instruction: its output, and then its registers
}

func newCodePage(p *cgramap.Program, from int64) *Page {
	const cellWidth, cellHeight, gap = 164, 112, 40 // page_code.js fills a cell to match
	m := p.Machine().Machine
	b, code := newPageBuilder(m, cellWidth, cellHeight, gap), &pageCode{Kernels: []*pageKernel{}, chip: *m.OpenEdge, from: from}
	for _, c := range p.Code() {
		k, first := &pageKernel{Pointers: append([]string{}, c.Pointers()...), Frames: []codeFrame{}}, 0
		for pc, words := range c.Words {
			in := pageInstruction{Block: c.FirstBlock + c.BlockOf(pc), Length: code.chip.Length(words), Ops: []pageOperation{}}
			for cell, o := range c.Operations(pc) {
				label := c.Labels[pc][cell]
				in.Ops = append(in.Ops, pageOperation{cell, o.FullText(), label.Name, label.String(), label.Line, append([]openedge.Cell{}, code.chip.Reads(cell, o)...)})
				first = earlierLine(first, label.Line)
			}
			k.Instructions = append(k.Instructions, in)
		}
		k.Source, code.Kernels = b.addSource(cmp.Or(c.Sources...), first), append(code.Kernels, k)
		for i := range c.Blocks {
			code.kernelOf, b.Blocks = append(code.kernelOf, k), append(b.Blocks, pageBlock{Parts: []cgramap.Part{{Block: c.FirstBlock + i}}})
		}
	}
	frames := pageValues / (code.chip.Cells() * (openedge.Registers + 2)) / max(len(code.kernelOf), 1)
	code.room = slices.Repeat([]int{max(frames, code.chip.Instructions)}, len(code.kernelOf))
	b.From, b.Code = from, code
	return &Page{data: b.pageData}
}

func (code *pageCode) record(c *cgramap.Cycle) {
	k, in := code.kernelOf[c.Block], c.Instruction
	tally := &k.Instructions[in.PC]
	tally.Runs, tally.Cycles = tally.Runs+1, tally.Cycles+in.Cycles
	if c.Time+int64(c.Stalls) < code.from || code.room[c.Block] == 0 {
		return
	}
	frame := codeFrame{Time: c.Time, Launch: c.Launch, PC: in.PC, Cycles: c.Stalls + 1, Effects: []string{}}
	for _, op := range in.ByCell() {
		frame.Effects = append(frame.Effects, in.Effect(op))
	}
	for cell := range openedge.Cell(code.chip.Cells()) {
		frame.Words = append(frame.Words, int32(in.Output(cell)))
		for r := range openedge.Registers {
			frame.Words = append(frame.Words, int32(in.Register(cell, r)))
		}
	}
	code.room[c.Block], k.Frames = code.room[c.Block]-1, append(k.Frames, frame)
}
