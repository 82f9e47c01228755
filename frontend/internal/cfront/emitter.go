// This file appends statements to the block that is being translated. It knows the IR, and nothing of C.

package cfront

import (
	"slices"

	"cgramap/frontend/internal/cfront/structure"
	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

type emitter struct {
	block ir.Block // the statements made so far in the innermost block
	pos   diag.Pos
}

func (e *emitter) emit(s ir.Stmt) { e.block = append(e.block, s) }

func (e *emitter) at() ir.At { return ir.At{Pos: e.pos} }

// collect returns the statements that a step emits, which do not join the current block.
func (e *emitter) collect(step func()) ir.Block {
	defer func(outer ir.Block, pos diag.Pos) { e.block, e.pos = outer, pos }(e.block, e.pos)
	e.block = nil
	step()
	return e.block
}

func (e *emitter) assign(v *ir.Var, x ir.Expr) { e.emit(&ir.Assign{At: e.at(), Var: v, Value: x}) }

// freeze returns an expression that keeps x's present value, whatever statements follow.
func (e *emitter) freeze(x ir.Expr) ir.Expr {
	if _, constant := x.(*ir.Const); constant || x == nil {
		return x
	}
	temporary := ir.NewVar("t", x.Type())
	e.assign(temporary, x)
	return temporary
}

// freezeUnderCast is freeze for a value that narrowed must still be able to read.
func (e *emitter) freezeUnderCast(x ir.Expr) ir.Expr {
	if narrow := narrowed(x); narrow != nil {
		return ir.Convert(e.freeze(narrow[0]), x.Type())
	}
	return e.freeze(x)
}

func (e *emitter) freezePlace(p place) place {
	if p.view != nil { // term by term, which keeps what is known of its alignment
		varying, constant := p.position().expanded()
		for i := range varying {
			varying[i].count = e.freeze(varying[i].count)
		}
		p = p.viewing(p.shape, varying.plus(ir.Int(1), constant)).at(ir.Int(0))
	}
	p.subscripts, p.chosen, p.tag = slices.Clone(p.subscripts), slices.Clone(p.chosen), e.freeze(p.tag)
	p.chooser = e.freeze(p.chooser)
	for _, exprs := range [][]ir.Expr{p.subscripts, p.chosen} {
		for i := range exprs {
			exprs[i] = e.freeze(exprs[i])
		}
	}
	return p
}

func (e *emitter) freezeValue(v value) value {
	v.expr, v.place = e.freeze(v.expr), e.freezePlace(v.place)
	return v
}

// longestUnrolled is the most elements that a copy or fill handles without a loop.
// A loop would keep the loop around it off the array.
const longestUnrolled = 8

// repeat emits body for each index below count.
func (e *emitter) repeat(count ir.Expr, body func(index ir.Expr)) {
	if n, constant := ir.IntValue(count); constant && n <= longestUnrolled {
		for i := range int(n) {
			body(ir.Int(i))
		}
		return
	}
	count = e.freeze(count)
	index := ir.NewVar("element", opgraph.I32)
	e.assign(index, ir.Int(0))
	e.emit(&ir.Loop{
		At: e.at(), Label: &ir.Label{Name: "fill"}, Cond: ir.Apply(opgraph.Slt, index, count),
		Body: e.collect(func() { body(index) }),
		Next: e.collect(func() { e.assign(index, ir.Apply(opgraph.Add, index, ir.Int(1))) }),
	})
}

// closeScope wraps the current block, from the first statement at or after start that jumps to label, in a scope.
func (e *emitter) closeScope(start int, label *ir.Label) {
	e.block = append(e.block[:start], structure.CloseScope(e.block[start:], label)...)
}

// runOnce emits do ... while (0), which macros use for grouping, as the plain block that it is.
func (e *emitter) runOnce(loop *ir.Loop) {
	e.block = append(e.block, loop.Body.Rewrite(func(s ir.Stmt) ir.Block {
		if jump, ok := s.(*ir.Continue); ok && jump.Label == loop.Label {
			return ir.Block{&ir.Break{At: jump.At, Label: jump.Label}}
		}
		return ir.Block{s}
	})...)
	e.emit(&structure.Mark{At: loop.At, Label: loop.Label})
}

// trapIf returns a statement that ends the run if a condition holds.
func (e *emitter) trapIf(cond ir.Expr, message string) ir.Stmt {
	return &ir.If{At: e.at(), Cond: cond, Then: ir.Block{&ir.Trap{At: e.at(), Message: message}}}
}

// check emits a test for undefined behaviour. As a guard, it is part of the kernel as written, and not of its fast version.
func (e *emitter) check(fails ir.Expr, message string) {
	if !ir.IsInt(fails, 0) {
		e.emit(&ir.Guard{At: e.at(), Body: ir.Block{e.trapIf(fails, message)}})
	}
}

// checksIn returns the tests in a block that has nothing else. They must not cost the fast version a select or a loop's plain condition.
func checksIn(b ir.Block) (tests ir.Block, isAll bool) {
	for _, s := range b {
		guard, isGuard := s.(*ir.Guard)
		if !isGuard {
			return nil, false
		}
		tests = append(tests, guard.Body...)
	}
	return tests, true
}
