// This file records a block's cycles for the page. Every value is read from the simulator's own cells;
// the mapping says only whose value a place should hold, and so its type and iteration.

package report

import (
	"cgramap"
	"cgramap/arch"
)

// A page keeps whole cycles until it reaches one of these.
const (
	pageValues = 200_000 // of operations, links and registers
	pageCycles = 2_000   // of each block
)

type recording struct {
	Frames []pageFrame `json:"frames"`
	// Texts holds each value and operation once, as text: a script's numbers cannot hold 64 bits.
	Texts []string `json:"texts"`
}

type pageFrame struct {
	Time    int64 `json:"time"`
	Launch  int64 `json:"launch"`
	Round   int   `json:"round"`
	Context int   `json:"context"`
	Stalls  int   `json:"stalls"`
	// Started has each live operation's index, and the indices into Texts of its result and of its whole text.
	Started [][3]int `json:"started"`
	// Held has each live holding's index, and that of its value.
	Held [][2]int `json:"held"`
}

type blockRecorder struct {
	recording
	machine   *cgramap.Machine
	block     *occupancy
	from      int64
	room      int // for more values
	placedAt  map[arch.Slot]int
	byContext [][]int // indices into the block's holdings
	textIndex map[string]int
}

func newBlockRecorder(m *cgramap.Machine, block *occupancy, from int64, room int) *blockRecorder {
	r := &blockRecorder{
		recording: recording{Frames: []pageFrame{}}, machine: m, block: block, from: from, room: room,
		placedAt: map[arch.Slot]int{}, byContext: make([][]int, block.II), textIndex: map[string]int{},
	}
	for i, p := range block.Placement {
		r.placedAt[arch.Slot{Unit: p.Unit, Context: p.Cycle % block.II}] = i
	}
	for i, h := range block.holdings {
		r.byContext[h.Cycle%block.II] = append(r.byContext[h.Cycle%block.II], i)
	}
	return r
}

func (r *blockRecorder) intern(text string) int {
	if _, found := r.textIndex[text]; !found {
		r.textIndex[text], r.Texts = len(r.Texts), append(r.Texts, text)
	}
	return r.textIndex[text]
}

// record takes the context as the whole mapping counts it.
func (r *blockRecorder) record(c *cgramap.Cycle, context int) {
	if c.Time+int64(c.Stalls) < r.from || r.room <= 0 || len(r.Frames) == pageCycles {
		return
	}
	frame := pageFrame{Time: c.Time, Launch: c.Launch, Round: c.Round, Context: context, Stalls: c.Stalls, Started: [][3]int{}, Held: [][2]int{}}
	nodes := r.block.Graph.Nodes
	for op := range c.Operations() {
		i, placed := r.placedAt[arch.Slot{Unit: op.Unit, Context: context}]
		if !placed { // a route's copy, which is among the holdings
			continue
		}
		node, value := &nodes[r.block.Placement[i].Node], "skipped"
		if !op.Skipped {
			value = node.ResultType().Format(op.Value)
		}
		frame.Started = append(frame.Started, [3]int{i, r.intern(value), r.intern(r.machine.FormatOperation(op, node.Array))})
	}
	for _, i := range r.byContext[context] {
		h := &r.block.holdings[i]
		if iteration := c.Round - h.Cycle/r.block.II; iteration >= 0 && iteration < c.Trips {
			frame.Held = append(frame.Held, [2]int{i, r.intern(r.block.valueOf(h.origin).Type.Format(c.Word(h.Resource)))})
		}
	}
	r.room -= len(frame.Started) + len(frame.Held)
	r.Frames = append(r.Frames, frame)
}
