// This file gives each label of C, whether of a goto or a case, a mark in the block. A jump is a Break of the mark's label
// until the function's end, where package structure makes scopes and loops of them.

package cfront

import (
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/internal/cfront/structure"
	"cgramap/frontend/ir"
)

// labelsOf splits a statement into its labels and the rest.
func labelsOf(n *cc.Statement) ([]*cc.LabeledStatement, *cc.Statement) {
	var labels []*cc.LabeledStatement
	for n != nil && n.Case == cc.StatementLabeled {
		labels, n = append(labels, n.LabeledStatement), n.LabeledStatement.Statement
	}
	return labels, n
}

// label returns the one that all labels of a statement share.
func (t *translator) label(n *cc.LabeledStatement) *ir.Label {
	_, rest := labelsOf(n.Statement)
	if t.labels[rest] == nil {
		t.labels[rest] = &ir.Label{Name: "case"}
	}
	if n.Case == cc.LabeledStatementLabel {
		t.labels[rest].Name = n.Token.SrcStr()
	}
	return t.labels[rest]
}

// markLabels emits the mark of a statement's labels, and returns the rest of it.
func (t *translator) markLabels(n *cc.Statement) *cc.Statement {
	labels, rest := labelsOf(n)
	if len(labels) > 0 {
		t.emit(&structure.Mark{At: ir.At{Pos: t.position(n)}, Label: t.label(labels[0])})
	}
	return rest
}

// resolving translates code that no jump may enter, and leaves no mark in it.
func (e *emitter) resolving(step func()) {
	start := len(e.block)
	step()
	e.block = append(e.block[:start], structure.Resolve(slices.Clone(e.block[start:]))...)
}

// refuseJumpsInto fails if a goto outside a statement expression names a label inside it.
func (t *translator) refuseJumpsInto(block *cc.CompoundStatement) {
	labels := descendants[*cc.LabeledStatement](block)
	if len(labels) == 0 || t.plan.function == nil {
		return
	}
	for _, jump := range descendants[*cc.JumpStatement](t.plan.function) {
		isOutside := t.indexOf(jump) < t.indexOf(block) || t.indexOf(jump) > t.indexOf(block.Token2)
		if isOutside && jump.Case == cc.JumpStatementGoto && slices.Contains(labels, labelNamed(jump.Token2, jump.LexicalScope())) {
			fail(jump, "this jumps into a statement expression, which C does not allow")
		}
	}
}

// labelNamed returns the label that a name means in a scope.
func labelNamed(name cc.Token, scope *cc.Scope) *cc.LabeledStatement {
	for ; scope != nil; scope = scope.Parent {
		for _, n := range scope.Nodes[name.SrcStr()] {
			if label, ok := n.(*cc.LabeledStatement); ok {
				return label
			}
		}
	}
	fail(name, "the label %s is not defined", name.SrcStr())
	return nil
}

// respellLabels rewrites what cc does not take: a label that ends a block, and the labels that __label__ makes local to one.
func (s *source) respellLabels() {
	for i := len(s.tokens) - 1; i >= 0; i-- { // an inner block first
		if s.text(i) == ":" && s.text(i+1) == "}" {
			s.tokens[i].Text = ":;"
		}
		if s.text(i) != "__label__" {
			continue
		}
		listEnd, blockEnd := operandEnd(s.tokens, i, ";"), operandEnd(s.tokens, i)
		for use := listEnd; use < blockEnd; use++ {
			if s.isLabel(use) && slices.ContainsFunc(s.tokens[i:listEnd], func(t cpp.Token) bool { return t.Text == s.text(use) }) {
				s.tokens[use].Text += fmt.Sprint("__", i)
			}
		}
	}
}

// isLabel reports whether a token stands where the name of a label does.
func (s *source) isLabel(i int) bool {
	follows := func(i int, words string) bool { return slices.Contains(strings.Fields(words), s.text(i-1)) }
	return s.tokens[i].Kind == cpp.Identifier && (s.text(i-1) == "goto" ||
		s.text(i-1) == "&&" && follows(i-1, "= ( { , ? : *") ||
		strings.HasPrefix(s.text(i+1), ":") && follows(i, "; { } : ) else do"))
}

// isSpanned reports whether a node starts between a goto and an earlier label that it jumps to.
// Such a node may run many times, and before code that precedes it in the text.
func (u *Unit) isSpanned(function *cc.FunctionDefinition, n cc.Node) bool {
	if function == nil {
		return false
	}
	spans, known := u.backwardJumps[function]
	if !known {
		for _, jump := range descendants[*cc.JumpStatement](function.CompoundStatement) {
			if jump.Case == cc.JumpStatementGoto {
				if s := (span{start: u.indexOf(labelNamed(jump.Token2, jump.LexicalScope())), end: u.indexOf(jump)}); s.start < s.end {
					spans = append(spans, s)
				}
			}
		}
		u.backwardJumps[function] = spans
	}
	return slices.ContainsFunc(spans, func(s span) bool { return s.start <= u.indexOf(n) && u.indexOf(n) <= s.end })
}
