// This file makes a trial tell which ways the kernel's conditions went.

package inputs

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// branch is a loop's test, or a condition that generated inputs flow into.
type branch struct {
	isLoop   bool
	operands opgraph.Type // of a comparison
	leaves   []int        // the generated ones that flow into it
}

// course is what one branch did in a trial.
type course struct {
	taken, notTaken int
	operands        [2]opgraph.Word // the last that a comparison had
}

// isCutShort reports whether a loop ran, and a jump left it after few iterations.
func (c course) isCutShort() bool {
	const few = 16
	return c.taken > 0 && c.taken < few && c.notTaken == 0
}

// coverage rates a trial. A loop that never runs leaves a whole mapping untested, so loops count before all else.
type coverage struct{ loops, ways int }

func (c coverage) exceeds(other coverage) bool {
	return c.loops > other.loops || c.loops == other.loops && c.ways > other.ways
}

// tapped is a copy of the kernel whose runs fill in courses.
type tapped struct {
	program  *ir.Program
	taps     map[*ir.Op]func(opgraph.Word)
	branches []branch
	courses  []course // by branch
}

// tap returns p with taps, or with none if no condition depends on a generated input. leavesOf finds those of a condition.
func tap(p *ir.Program, leavesOf func(ir.Expr) []int) *tapped {
	t := &tapped{program: p.Clone(), taps: map[*ir.Op]func(opgraph.Word){}}
	tapCondition := func(cond ir.Expr) ir.Expr {
		if op, ok := cond.(*ir.Op); ok && t.taps[op] != nil {
			return cond
		}
		if leaves := leavesOf(cond); len(leaves) > 0 {
			return t.add(cond, branch{leaves: leaves})
		}
		return cond
	}
	for _, f := range t.program.Funcs {
		f.Body.MapExprs(func(e ir.Expr) ir.Expr {
			op, isOp := e.(*ir.Op)
			if isOp && op.Code == opgraph.Select {
				op.Args[0] = tapCondition(op.Args[0]) // MapExprs has made op anew
			} else if isOp && (op.Code.IsComparison() || op.Code.IsExtremum()) {
				return tapCondition(op)
			}
			return e
		})
		for s := range ir.Find[*ir.If](f.Body) {
			s.Cond = tapCondition(s.Cond)
		}
	}
	if len(t.branches) == 0 {
		return &tapped{program: p}
	}
	for _, f := range t.program.Funcs {
		for loop := range ir.Find[*ir.Loop](f.Body) {
			loop.Cond = t.add(loop.Cond, branch{isLoop: true})
		}
	}
	t.courses = make([]course, len(t.branches))
	return t
}

func (t *tapped) add(cond ir.Expr, b branch) ir.Expr {
	at := len(t.branches)
	isTaken := func(word opgraph.Word) bool { return word != 0 }
	if op, ok := cond.(*ir.Op); ok && (op.Code.IsComparison() || op.Code.IsExtremum()) && !b.isLoop {
		if op.Code.IsExtremum() {
			isTaken = func(word opgraph.Word) bool { return word != t.courses[at].operands[1] }
		}
		b.operands = op.Form.Type
		args := slices.Clone(op.Args)
		for side := range args {
			args[side] = t.through(args[side], func(word opgraph.Word) { t.courses[at].operands[side] = word })
		}
		cond = &ir.Op{Code: op.Code, Form: op.Form, Args: args}
	}
	t.branches = append(t.branches, b)
	return t.through(cond, func(word opgraph.Word) {
		if isTaken(word) {
			t.courses[at].taken++
		} else {
			t.courses[at].notTaken++
		}
	})
}

func (t *tapped) through(e ir.Expr, see func(opgraph.Word)) ir.Expr {
	copied := &ir.Op{Code: opgraph.Mov, Form: opgraph.Form{Type: e.Type()}, Args: []ir.Expr{e}}
	t.taps[copied] = see
	return copied
}

func (t *tapped) rate(courses []course) (c coverage) {
	for i, course := range courses {
		if t.branches[i].isLoop {
			c.loops += min(course.taken, 1)
			if course.taken > 0 && !course.isCutShort() {
				c.ways += 2 // more than the jump that cuts it short
			}
		} else {
			c.ways += min(course.taken, 1) + min(course.notTaken, 1)
		}
	}
	return c
}

// oneWay returns the branches that other data might turn to some gain. One that ran once can only lead to code that has not run.
func (t *tapped) oneWay(courses []course) (open []int) {
	hasUnreached := false
	for i, c := range courses {
		hasUnreached = hasUnreached || c.taken == 0 && (c.notTaken == 0 || t.branches[i].isLoop)
	}
	for i, c := range courses {
		if runs := c.taken + c.notTaken; !t.branches[i].isLoop && min(c.taken, c.notTaken) == 0 && (runs > 1 || runs == 1 && hasUnreached) {
			open = append(open, i)
		}
	}
	return open
}
