// This file translates statements.

package cfront

import (
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/internal/cfront/structure"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func (t *translator) statement(n *cc.Statement) {
	if n == nil {
		return
	}
	if pos := t.position(n); pos.Line > 0 {
		t.pos = pos
	}
	defer t.noteRepeats(t.isSpanned(t.plan.function, n))()
	switch n.Case {
	case cc.StatementCompound:
		t.compound(n.CompoundStatement)
	case cc.StatementIteration:
		t.loop(n.IterationStatement)
	case cc.StatementLabeled:
		t.statement(t.markLabels(n))
	case cc.StatementExpr:
		t.flushPragmas(n)
		t.effect(n.ExpressionStatement.ExpressionList)
	case cc.StatementSelection:
		t.flushPragmas(n)
		t.selection(n.SelectionStatement)
	case cc.StatementJump:
		t.flushPragmas(n)
		t.jump(n.JumpStatement)
	default:
		if !isEmptyAsm(n.AsmStatement.Asm) {
			refuseWithHint(n, "inline assembly", portableHint)
		}
	}
}

func blockItems(n *cc.CompoundStatement) []*cc.BlockItem {
	var items []*cc.BlockItem
	for list := n.BlockItemList; list != nil; list = list.BlockItemList {
		items = append(items, list.BlockItem)
	}
	return items
}

// noteRepeats says whether the code from here on may run again. It returns what ends that code.
func (t *translator) noteRepeats(repeats bool) (end func()) {
	outer := t.inLoop
	t.inLoop = outer || repeats
	return func() { t.inLoop = outer }
}

// body translates that of the frame's function.
func (t *translator) body() { t.resolving(func() { t.compound(t.plan.function.CompoundStatement) }) }

func (t *translator) compound(n *cc.CompoundStatement) {
	defer func(outer *cc.Scope) { t.scope = outer }(t.scope)
	t.scope = n.LexicalScope()
	t.items(blockItems(n))
	t.flushPragmas(n.Token2) // one that ends a block is about no later statement
}

func (t *translator) items(items []*cc.BlockItem) {
	for _, item := range items {
		switch item.Case {
		case cc.BlockItemDecl:
			end := t.noteRepeats(t.isSpanned(t.plan.function, item))
			t.flushPragmas(item.Declaration)
			t.declaration(item.Declaration)
			end()
		case cc.BlockItemFuncDef:
			refuseWithHint(item, "a nested function", "it would share the variables of its parent; move it out, and pass those as arguments")
		default:
			t.statement(item.Statement)
		}
	}
}

func (t *translator) selection(n *cc.SelectionStatement) {
	if n.Case == cc.SelectionStatementSwitch {
		t.switchStatement(n)
		return
	}
	if call, ok := unwrap(n.ExpressionList).(*cc.PostfixExpression); ok && calleeName(call) == ir.GuardFunction {
		t.emit(&ir.Guard{At: t.at(), Body: t.collect(func() { t.statement(n.Statement) })})
		return
	}
	branch := &ir.If{At: t.at(), Cond: t.condition(n.ExpressionList)}
	branch.Then = t.collect(func() { t.statement(n.Statement) })
	branch.Else = t.collect(func() { t.statement(n.Statement2) })
	t.emit(branch)
}

func (t *translator) switchStatement(n *cc.SelectionStatement) {
	selector := t.freeze(t.integer(n.ExpressionList))
	end := &ir.Label{Name: "switch"}
	defer func(outer *ir.Label) { t.breakTo = outer }(t.breakTo)
	t.breakTo = end
	otherwise := end
	for _, label := range descendants[*cc.LabeledStatement](n.Statement) {
		switch {
		case label.Case == cc.LabeledStatementLabel || label.Switch() != n:
		case label.Case == cc.LabeledStatementDefault:
			otherwise = t.label(label)
		default:
			t.emit(&ir.If{At: t.at(), Cond: t.matches(selector, label), Then: ir.Block{&ir.Break{At: t.at(), Label: t.label(label)}}})
		}
	}
	t.emit(&ir.Break{At: t.at(), Label: otherwise})
	t.statement(n.Statement)
	t.emit(&structure.Mark{At: t.at(), Label: end})
}

func (t *translator) matches(selector ir.Expr, label *cc.LabeledStatement) ir.Expr {
	bound := func(n cc.ExpressionNode) value { return scalarValue(ir.Convert(t.integer(n), selector.Type())) }
	if label.Case == cc.LabeledStatementRange {
		return ir.Apply(opgraph.And,
			t.binary(label, ">=", scalarValue(selector), bound(label.ConstantExpression)).expr,
			t.binary(label, "<=", scalarValue(selector), bound(label.ConstantExpression2)).expr)
	}
	return ir.Apply(opgraph.Eq, selector, bound(label.ConstantExpression).expr)
}

func (t *translator) loop(n *cc.IterationStatement) {
	test, step := n.ExpressionList, cc.ExpressionNode(nil)
	pos := t.pos
	pragmas := t.collect(func() { t.flushPragmas(n) })
	claims := t.nextClaims
	t.nextClaims = nil
	switch n.Case {
	case cc.IterationStatementFor:
		t.effect(n.ExpressionList)
		test, step = n.ExpressionList2, n.ExpressionList3
	case cc.IterationStatementForDecl:
		t.declaration(n.Declaration)
		step = n.ExpressionList2
	}
	start := len(t.block)
	t.block, t.pos = append(t.block, pragmas...), pos
	loop := &ir.Loop{At: t.at(), Label: &ir.Label{Name: fmt.Sprint("line", pos.Line)}, Cond: ir.Int(1)}
	defer t.noteRepeats(true)()
	defer t.openClaims(loop, claims)()

	cond := loop.Cond
	testing := t.collect(func() {
		if test != nil {
			cond = t.condition(test)
		}
	})
	leave := &ir.If{At: t.at(), Cond: ir.Not(cond), Then: ir.Block{&ir.Break{At: t.at(), Label: loop.Label}}}
	loop.SetWrittenBody(t.collect(func() { // a jump in the test or the step belongs to the loop around this one
		defer func(breakTo, restartTo *ir.Label) { t.breakTo, t.restartTo = breakTo, restartTo }(t.breakTo, t.restartTo)
		t.breakTo, t.restartTo = loop.Label, loop.Label
		t.statement(n.Statement)
	}))
	loop.Next = t.collect(func() { t.effect(step) })
	switch _, isPure := checksIn(testing); {
	case n.Case == cc.IterationStatementDo && len(testing) == 0 && ir.IsInt(cond, 0):
		t.runOnce(loop)
		return
	case n.Case == cc.IterationStatementDo:
		loop.Next = append(testing, leave)
	case !isPure:
		loop.Body = slices.Concat(testing, ir.Block{leave}, loop.Body)
	default:
		loop.Cond, loop.Next = cond, append(loop.Next, testing.Clone()...)
		t.block = slices.Insert(t.block, start, testing...)
	}
	t.emit(loop)
}

func (t *translator) jump(n *cc.JumpStatement) {
	switch n.Case {
	case cc.JumpStatementBreak:
		if t.breakTo == nil {
			fail(n, "this break is in no loop or switch")
		}
		t.emit(&ir.Break{At: t.at(), Label: t.breakTo})
	case cc.JumpStatementContinue:
		if t.restartTo == nil {
			fail(n, "this continue is in no loop")
		}
		t.emit(&ir.Continue{At: t.at(), Label: t.restartTo})
	case cc.JumpStatementGoto:
		t.emit(&ir.Break{At: t.at(), Label: t.label(labelNamed(n.Token2, n.LexicalScope()))})
	case cc.JumpStatementReturn:
		if n.ExpressionList != nil && t.result.shape.Kind != shape.Void {
			t.store(n.ExpressionList, t.result, t.value(n.ExpressionList))
		} else {
			t.effect(n.ExpressionList)
		}
		if t.returnTo != nil {
			t.emit(&ir.Break{At: t.at(), Label: t.returnTo})
		} else {
			t.emit(&ir.Return{At: t.at()})
		}
	}
}
