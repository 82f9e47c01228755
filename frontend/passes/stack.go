// This file replaces a function's calls of itself with one loop over an explicit stack.
//
// A call pushes the variables that are needed after it, sets the parameters, and starts the body again. A return pops
// a frame and starts the body again too, with the variable resume set to the number of the point to go on from.
// Tests of resume skip all that precedes that point. A loop that holds a call is unwound into a point of its own,
// so that the loops which remain inside are exactly those without calls, and can go on the array as they are.

package passes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// maxStackDepth keeps a stack's extent within what an array may hold.
const maxStackDepth = ir.MaxBytes / 8 // frames of one long

func stackCalls(p *ir.Program, options Options) error {
	depth := cmp.Or(options.StackDepth, DefaultStackDepth)
	if depth < 1 || depth > maxStackDepth {
		return fmt.Errorf("the stack depth is %d, but must be from 1 to %d", depth, maxStackDepth)
	}
	recursive, err := makePlain(p)
	for _, f := range recursive {
		if simplifyFunc(f); len(selfCalls(f)) > 0 {
			newStacker(p, f, depth).rewrite()
			simplifyFunc(f)
		}
	}
	return err
}

type stacker struct {
	f           *ir.Func
	at          ir.At
	depth       int
	live        *analysis.Liveness
	steady      analysis.Vars
	vars        []*ir.Var
	names       ir.Names
	again       *ir.Label
	top, resume *ir.Var // the frames in use; and the point to go on from, or 0 while the body runs
	points      int     // numbered so far, in the order of the text
	lastCall    int     // the point after it
	returns     *ir.Array
	slots       []*ir.Var // a frame's fields, which the calls share
	columns     map[*ir.Var]*ir.Array
}

func newStacker(p *ir.Program, f *ir.Func, depth int) *stacker {
	return &stacker{
		f: f, at: ir.At{Pos: f.Pos}, depth: depth, live: analysis.Analyze(f), steady: steadyParams(f), vars: f.Vars(), names: ir.ArrayNames(p),
		again: &ir.Label{Name: "frames"}, top: ir.NewVar("top", opgraph.I32), resume: ir.NewVar("resume", opgraph.I32),
		columns: map[*ir.Var]*ir.Array{},
	}
}

func (s *stacker) rewrite() {
	if len(selfCalls(s.f)) > 1 {
		s.returns = s.newColumn(s.resume)
	}
	returned := &ir.Label{Name: "frame"}
	body := s.block(ir.ReturningTo(s.f.Body, returned))
	point := ir.Expr(ir.Int(s.lastCall))
	if s.returns != nil {
		point = &ir.Load{Access: s.onTop(s.returns)}
	}
	s.f.Body = ir.Block{
		&ir.Assign{At: s.at, Var: s.top, Value: ir.Int(0)},
		s.resumeAt(0),
		&ir.Loop{At: s.at, Label: s.again, Cond: ir.Int(1), Body: ir.Block{
			&ir.Scope{At: s.at, Label: returned, Body: body},
			&ir.If{At: s.at, Cond: ir.Apply(opgraph.Eq, s.top, ir.Int(0)), Then: ir.Block{&ir.Break{At: s.at, Label: s.again}}},
			&ir.Assign{At: s.at, Var: s.top, Value: ir.Apply(opgraph.Sub, s.top, ir.Int(1))},
			&ir.Assign{At: s.at, Var: s.resume, Value: point},
		}},
	}
}

func (s *stacker) newColumn(v *ir.Var) *ir.Array {
	a := &ir.Array{Name: s.names.Fresh("stack_" + strings.ReplaceAll(v.Name, ".", "_")), Elem: v.Elem, Dims: []ir.Dim{{Len: ir.Int(s.depth)}}}
	s.f.Locals = append(s.f.Locals, a)
	return a
}

func (s *stacker) onTop(column *ir.Array) ir.Access {
	return ir.Access{Array: column, Index: []ir.Expr{s.top}}
}

func (s *stacker) resumeAt(point int) ir.Stmt {
	return &ir.Assign{At: s.at, Var: s.resume, Value: ir.Int(point)}
}

// upTo is true unless the body is to go on from a later point.
func (s *stacker) upTo(point int) ir.Expr {
	if point == 0 {
		return ir.Apply(opgraph.Eq, s.resume, ir.Int(0))
	}
	return ir.Apply(opgraph.Sle, s.resume, ir.Int(point))
}

func (s *stacker) holdsCall(statement ir.Stmt) bool {
	for call := range ir.Find[*ir.Call](ir.Block{statement}) {
		if call.Callee == s.f.Name {
			return true
		}
	}
	return false
}

// block returns b in a form that runs from its start if resume is 0, and otherwise from that point, which is in b.
func (s *stacker) block(b ir.Block) ir.Block {
	var result ir.Block
	for _, statement := range b {
		if !s.holdsCall(statement) {
			result = append(result, statement)
			continue
		}
		earlier := s.upTo(s.points)
		leave, arrive := s.split(statement)
		result = append(result, leave...)
		if len(result) > 0 {
			result = ir.Block{&ir.If{At: s.at, Cond: earlier, Then: result}}
		}
		result = append(result, arrive...)
	}
	return result
}

// split returns the part of a statement that precedes its first point, and the rest.
func (s *stacker) split(statement ir.Stmt) (leave, arrive ir.Block) {
	switch statement := statement.(type) {
	case *ir.Call:
		return s.call(statement)
	case *ir.Loop:
		return nil, s.unwind(statement)
	case *ir.If:
		before := s.points
		statement.Then = s.block(statement.Then)
		middle := s.points
		statement.Else = s.block(statement.Else)
		inThen := s.upTo(middle)
		switch middle {
		case before:
			inThen = ir.Int(0)
		case s.points:
			inThen = ir.Int(1)
		}
		statement.Cond = ir.Select(s.upTo(0), ir.Truth(statement.Cond), inThen)
	default:
		for _, inner := range ir.Blocks(statement) {
			*inner = s.block(*inner)
		}
	}
	return nil, ir.Block{statement}
}

// unwind makes each iteration of a loop one of the loop over frames.
func (s *stacker) unwind(loop *ir.Loop) ir.Block {
	s.points++
	next := &ir.Label{Name: "next"}
	body := loop.Body.Rewrite(func(statement ir.Stmt) ir.Block {
		if jump, ok := statement.(*ir.Continue); ok && jump.Label == loop.Label {
			statement = &ir.Break{At: jump.At, Label: next}
		}
		return ir.Block{statement}
	})
	iteration := slices.Concat(ir.Block{
		s.resumeAt(0),
		&ir.If{At: loop.At, Cond: ir.Not(loop.Cond), Then: ir.Block{&ir.Break{At: loop.At, Label: loop.Label}}},
		&ir.Scope{At: loop.At, Label: next, Body: body},
	}, loop.Next, ir.Block{s.resumeAt(s.points), &ir.Continue{At: loop.At, Label: s.again}})
	return ir.Block{&ir.Scope{At: loop.At, Label: loop.Label, Body: s.block(iteration)}}
}

func (s *stacker) call(call *ir.Call) (leave, arrive ir.Block) {
	s.points++
	s.lastCall = s.points
	overflow := fmt.Sprintf("stack overflow: this call needs more than %d frames", s.depth)
	leave = ir.Block{&ir.If{At: call.At, Cond: ir.Apply(opgraph.Eq, s.top, ir.Int(s.depth)), Then: ir.Block{&ir.Trap{At: call.At, Message: overflow, IsOverflow: true}}}}
	if s.returns != nil {
		leave = append(leave, &ir.Store{At: call.At, Access: s.onTop(s.returns), Value: ir.Int(s.points)})
	}
	restored, values := slices.Clone(call.Results), []ir.Expr(nil)
	for _, result := range s.f.Results {
		values = append(values, result)
	}
	var taken []*ir.Var
	for _, v := range s.vars {
		if !s.live.Across(call)[v] || s.steady[v] {
			continue
		}
		slot := slotFor(v, &s.slots, taken)
		taken = append(taken, slot)
		if s.columns[slot] == nil {
			s.columns[slot] = s.newColumn(slot)
		}
		leave = append(leave, &ir.Store{At: call.At, Access: s.onTop(s.columns[slot]), Value: v})
		restored, values = append(restored, v), append(values, &ir.Load{Access: s.onTop(s.columns[slot])})
	}
	leave = append(leave, &ir.Assign{At: call.At, Var: s.top, Value: ir.Apply(opgraph.Add, s.top, ir.Int(1))})
	leave = append(leave, enter(s.f, call, s.live)...)
	leave = append(leave, s.resumeAt(0), &ir.Continue{At: call.At, Label: s.again})
	return leave, append(assignTogether(call.At, restored, values), s.resumeAt(0))
}
