// This file translates statements. The IR has no goto, so a jump forwards becomes a break out of a scope.

package cfront

import (
	"fmt"
	"slices"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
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
	switch n.Case {
	case cc.StatementCompound:
		t.compound(n.CompoundStatement, nil)
	case cc.StatementIteration:
		t.loop(n.IterationStatement)
	case cc.StatementLabeled:
		if n.LabeledStatement.Case != cc.LabeledStatementLabel {
			refuse(n, "a case label inside another statement")
		}
		t.statement(n.LabeledStatement.Statement)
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

// labelsOf splits a statement into its labels and the rest.
func labelsOf(n *cc.Statement) ([]*cc.LabeledStatement, *cc.Statement) {
	var labels []*cc.LabeledStatement
	for n != nil && n.Case == cc.StatementLabeled {
		labels, n = append(labels, n.LabeledStatement), n.LabeledStatement.Statement
	}
	return labels, n
}

// compound translates a block. For the body of a switch, dispatch emits the jumps to its cases.
func (t *translator) compound(n *cc.CompoundStatement, dispatch func(cases []*cc.LabeledStatement, labels []*ir.Label)) {
	defer func(outer *cc.Scope) { t.scope = outer }(t.scope)
	t.scope = n.LexicalScope()
	t.items(blockItems(n), dispatch)
	t.flushPragmas(n.Token2) // one that ends a block is about no later statement
}

// items makes each label the end of a scope around the statements before it, so that a jump forward is a break.
func (t *translator) items(items []*cc.BlockItem, dispatch func(cases []*cc.LabeledStatement, labels []*ir.Label)) {
	scopes := make([]*ir.Label, len(items))
	var cases []*cc.LabeledStatement
	var caseScopes []*ir.Label
	for i, item := range items {
		labels, _ := labelsOf(item.Statement)
		scopes[i] = &ir.Label{Name: "case"}
		for _, label := range labels {
			if label.Case == cc.LabeledStatementLabel {
				scopes[i].Name = label.Token.SrcStr()
				t.ahead[label.Token.SrcStr()] = scopes[i]
			} else {
				cases, caseScopes = append(cases, label), append(caseScopes, scopes[i])
			}
		}
	}
	start := len(t.block)
	if dispatch != nil {
		dispatch(cases, caseScopes)
	} else if len(cases) > 0 {
		refuse(cases[0], "a case label inside another statement")
	}
	for i, item := range items {
		labels, rest := labelsOf(item.Statement)
		for _, label := range labels {
			delete(t.ahead, label.Token.SrcStr())
		}
		if len(labels) > 0 {
			t.closeScope(start, scopes[i])
		}
		switch item.Case {
		case cc.BlockItemDecl:
			t.flushPragmas(item.Declaration)
			t.declaration(item.Declaration)
		case cc.BlockItemFuncDef:
			refuse(item, "a nested function")
		default:
			t.statement(rest)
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
	start, end := len(t.block), &ir.Label{Name: "switch"}
	defer func(outer *ir.Label) { t.breakTo = outer }(t.breakTo)
	t.breakTo = end
	items := []*cc.BlockItem{{Case: cc.BlockItemStmt, Statement: n.Statement}}
	if n.Statement.Case == cc.StatementCompound {
		items = blockItems(n.Statement.CompoundStatement)
	}
	t.items(items, func(cases []*cc.LabeledStatement, labels []*ir.Label) {
		otherwise := end
		for i, label := range cases {
			if label.Case == cc.LabeledStatementDefault {
				otherwise = labels[i]
			} else {
				t.emit(&ir.If{At: t.at(), Cond: t.matches(selector, label), Then: ir.Block{&ir.Break{At: t.at(), Label: labels[i]}}})
			}
		}
		t.emit(&ir.Break{At: t.at(), Label: otherwise})
	})
	t.closeScope(start, end)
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
	defer func(breakTo, continueTo *ir.Label) { t.breakTo, t.continueTo = breakTo, continueTo }(t.breakTo, t.continueTo)
	t.breakTo, t.continueTo = loop.Label, loop.Label

	cond := loop.Cond
	testing := t.collect(func() {
		if test != nil {
			cond = t.condition(test)
		}
	})
	leave := &ir.If{At: t.at(), Cond: ir.Not(cond), Then: ir.Block{&ir.Break{At: t.at(), Label: loop.Label}}}
	loop.SetWrittenBody(t.collect(func() { t.statement(n.Statement) }))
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
		if t.continueTo == nil {
			fail(n, "this continue is in no loop")
		}
		t.emit(&ir.Continue{At: t.at(), Label: t.continueTo})
	case cc.JumpStatementGoto:
		label := t.ahead[n.Token2.SrcStr()]
		if label == nil {
			refuseWithHint(n, "a goto that jumps backwards or into a block", "write a loop, or jump forwards to a label in an enclosing block")
		}
		t.emit(&ir.Break{At: t.at(), Label: label})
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
	default:
		refuse(n, "a computed goto")
	}
}
