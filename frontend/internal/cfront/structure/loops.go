// This file structures a flow graph with cycles. Its strongly connected components are laid out in topological order, so that
// every jump between them runs forwards. One with a cycle becomes a loop: the jumps back to its header go to the end of the loop's body,
// and what is left is structured in the same way. A component with several entries is irreducible. Its first entry becomes the
// header, and passes control on to the others by a variable.

package structure

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// deepestLoops bounds the loops that the jumps of one block nest.
const deepestLoops = 256

// segment is a node of the flow graph: statements that are entered at the top, and end with a jump.
type segment struct {
	Mark
	body ir.Block
}

// loopsOf structures a block whose marks all stand at its top level.
func (all jumps) loopsOf(b ir.Block) ir.Block {
	end := &ir.Label{Name: "end"}
	segments := []*segment{{Mark: Mark{ir.At{Pos: b[0].Position()}, &ir.Label{Name: "start"}}}}
	fallInto := func(next Mark) {
		if last := segments[len(segments)-1]; len(last.body) == 0 || !ir.IsJump(last.body[len(last.body)-1]) {
			last.body = append(last.body, &ir.Break{At: next.At, Label: next.Label})
		}
		segments = append(segments, &segment{Mark: next})
	}
	for _, s := range b {
		if mark, ok := s.(*Mark); ok {
			fallInto(*mark)
			continue
		}
		last := segments[len(segments)-1]
		last.body = append(last.body, s)
		if ir.IsJump(s) || ir.Has[*ir.Break](ir.Block{s}) {
			fallInto(Mark{ir.At{Pos: s.Position()}, &ir.Label{Name: "next"}})
		}
	}
	fallInto(Mark{segments[len(segments)-1].At, end})
	for label, count := range countJumps(b) {
		all[label] -= count
	}
	b = CloseScope(layOut(segments[:len(segments)-1], end, 0), end)
	for label, count := range countJumps(b) { // those that nothing reaches have gone
		all[label] += count
	}
	return b
}

// layOut structures the segments that the first one reaches. The label after stands for the end of the result.
func layOut(segments []*segment, after *ir.Label, depth int) (b ir.Block) {
	if depth > deepestLoops {
		panic(diag.Errorf(segments[0].Pos, "these jumps make loops that nest deeper than the limit of %d", deepestLoops).WithHint("write one loop around a switch"))
	}
	components := componentsOf(segments)
	for _, c := range components {
		c.joinEntries()
	}
	for i, c := range components {
		next, header := after, c.entries[0]
		if i+1 < len(components) {
			next = components[i+1].entries[0].Label
		}
		b = CloseScope(b, header.Label)
		if c.isCyclic {
			b = append(b, c.loop(next, depth))
			continue
		}
		b = append(b, header.body...)
		if jump, ok := b[len(b)-1].(*ir.Break); ok && jump.Label == next {
			b = b[:len(b)-1]
		}
	}
	return b
}

// component is a strongly connected one. Its lists are in the order of the source.
type component struct {
	members  []*segment
	entries  []*segment // the members that are entered from outside
	sources  []*segment // the other segments that jump to them
	isCyclic bool
}

// componentsOf returns those that the first segment reaches, in a topological order that keeps to the source's where it can.
func componentsOf(segments []*segment) (ordered []*component) {
	index := map[*ir.Label]opgraph.NodeID{}
	for i, s := range segments {
		index[s.Label] = opgraph.NodeID(i)
	}
	successors, predecessors := make([][]opgraph.NodeID, len(segments)), make([][]opgraph.NodeID, len(segments))
	isReached := map[opgraph.NodeID]bool{0: true}
	for pending := []opgraph.NodeID{0}; len(pending) > 0; pending = pending[1:] {
		from := pending[0]
		for jump := range ir.Find[*ir.Break](segments[from].body) {
			to, isInside := index[jump.Label]
			if !isInside || slices.Contains(successors[from], to) {
				continue
			}
			successors[from], predecessors[to] = append(successors[from], to), append(predecessors[to], from)
			if !isReached[to] {
				isReached[to], pending = true, append(pending, to)
			}
		}
	}
	least := opgraph.StrongComponents(successors)
	components, earlier := make([]component, len(segments)), make([][]int, len(segments))
	for i, s := range segments {
		c, isEntry := &components[least[i]], i == 0
		for _, from := range slices.Sorted(slices.Values(predecessors[i])) {
			if least[from] == least[i] {
				c.isCyclic = true
				continue
			}
			isEntry, c.sources, earlier[least[i]] = true, append(c.sources, segments[from]), append(earlier[least[i]], least[from])
		}
		if c.members = append(c.members, s); isEntry {
			c.entries = append(c.entries, s)
		}
	}
	isPlaced := make([]bool, len(segments))
	var place func(int)
	place = func(i int) {
		if isPlaced[i] || len(components[i].entries) == 0 {
			return
		}
		isPlaced[i] = true
		for _, before := range earlier[i] {
			place(before)
		}
		ordered = append(ordered, &components[i])
	}
	for i := range components {
		place(i)
	}
	return ordered
}

// joinEntries makes every jump from outside go to the first entry.
func (c *component) joinEntries() {
	if len(c.entries) == 1 {
		return
	}
	header, way := c.entries[0], ir.NewVar("entry", opgraph.I32)
	numbers := map[*ir.Label]int{header.Label: 0}
	var dispatch ir.Block
	for i, entry := range c.entries[1:] {
		numbers[entry.Label] = i + 1
		enter := ir.Block{&ir.Assign{At: header.At, Var: way, Value: ir.Int(0)}, &ir.Break{At: header.At, Label: entry.Label}}
		dispatch = append(dispatch, &ir.If{At: header.At, Cond: ir.Apply(opgraph.Eq, way, ir.Int(i+1)), Then: enter})
	}
	isDone := map[*segment]bool{}
	for _, source := range c.sources {
		if isDone[source] {
			continue
		}
		isDone[source], source.body = true, source.body.Rewrite(func(s ir.Stmt) ir.Block {
			if jump, ok := s.(*ir.Break); ok {
				if number, isEntry := numbers[jump.Label]; isEntry {
					return ir.Block{&ir.Assign{At: jump.At, Var: way, Value: ir.Int(number)}, &ir.Break{At: jump.At, Label: header.Label}}
				}
			}
			return ir.Block{s}
		})
	}
	header.body = append(dispatch, header.body...)
}

// loop returns a cyclic component as a loop. The label after stands for what follows it.
func (c *component) loop(after *ir.Label, depth int) *ir.Loop {
	header := c.entries[0]
	loop, again := &ir.Loop{At: header.At, Label: &ir.Label{Name: header.Label.Name}, Cond: ir.Int(1)}, &ir.Label{Name: "again"}
	inside := []*segment{header}
	for _, member := range c.members {
		for jump := range ir.Find[*ir.Break](member.body) {
			switch jump.Label {
			case header.Label:
				jump.Label = again
			case after:
				jump.Label = loop.Label
			}
		}
		if member != header {
			inside = append(inside, member)
		}
	}
	loop.Body = CloseScope(layOut(inside, again, depth+1), again)
	return loop
}
