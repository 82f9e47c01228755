// This file follows main up to its first call of the kernel, to learn which variables hold constants there.

package cfront

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/frontend/ir"
)

// prelude is what main does before the kernel first runs.
type prelude struct {
	*outside
	*effects
	unit      *Unit
	constants map[symbol]*ir.Const    // of the changed variables
	wasRead   map[symbol]bool         // before its constant was assigned
	calls     []*cc.PostfixExpression // of the kernel in main, any of which may be the first
	blanked   map[string]bool         // the names that statements which did not parse may change
}

// followMain returns nil if no unit has a main.
func (o *outside) followMain() *prelude {
	at := slices.IndexFunc(o.units, func(u *Unit) bool { return u.definition("main") != nil })
	if at < 0 {
		return nil
	}
	u := o.units[at]
	p := &prelude{outside: o, effects: newEffects(), unit: u, constants: map[symbol]*ir.Const{}, wasRead: map[symbol]bool{}, blanked: map[string]bool{}}
	body := u.definition("main").CompoundStatement
	var items []*cc.BlockItem
	for list := body.BlockItemList; list != nil; list = list.BlockItemList {
		items = append(items, list.BlockItem)
	}
	first, last := p.findCalls(items)
	end := len(u.tokens)
	if last+1 < len(items) {
		end = u.indexOf(items[last+1])
	}
	hasGoto := slices.ContainsFunc(descendants[*cc.JumpStatement](body), func(j *cc.JumpStatement) bool {
		return j.Case == cc.JumpStatementGoto || j.Case == cc.JumpStatementGotoExpr
	})
	if p.noteBlanked(end) || hasGoto && slices.ContainsFunc(items[:last+1], func(item *cc.BlockItem) bool {
		return len(descendants[*cc.LabeledStatement](item)) > 0
	}) { // the order of the statements says nothing
		first, last = 0, len(items)-1
	}
	for _, item := range items[:first] {
		p.step(item)
	}
	p.enter(items[first : last+1])
	return p
}

// findCalls returns the range of main's statements in which the kernel first runs, or all of them if it never seems to.
func (p *prelude) findCalls(items []*cc.BlockItem) (first, last int) {
	first, last = -1, len(items)-1
	leadsElsewhere := map[symbol]bool{}
	for i, item := range items {
		if e := p.closed(p.direct(p.unit, item), leadsElsewhere); !e.named[p.kernel] {
			maps.Copy(leadsElsewhere, e.named)
			continue
		}
		if last = i; first < 0 {
			first = i
		}
		if len(p.callsIn(item)) > 0 && isStraight(item) {
			break
		}
	}
	return max(first, 0), last
}

func (p *prelude) callsIn(item *cc.BlockItem) []*cc.PostfixExpression {
	return slices.DeleteFunc(descendants[*cc.PostfixExpression](item), func(call *cc.PostfixExpression) bool {
		return call.Case != cc.PostfixExpressionCall || calleeName(call) == "" || p.unit.symbolNamed(calleeName(call)) != p.kernel
	})
}

// isStraight reports whether all of a statement runs exactly once.
func isStraight(item *cc.BlockItem) bool {
	return !slices.ContainsFunc(descendants[cc.Node](item), func(n cc.Node) bool {
		switch n := n.(type) {
		case *cc.SelectionStatement, *cc.IterationStatement, *cc.ConditionalExpression, *cc.LogicalAndExpression, *cc.LogicalOrExpression:
			return true
		case *cc.UnaryExpression:
			return n.Case == cc.UnaryExpressionSizeofExpr && len(descendants[*cc.ArgumentExpressionList](n)) > 0
		}
		return false
	})
}

// noteBlanked adds what main's statements that did not parse may do, up to a token. It reports whether they steer the others.
func (p *prelude) noteBlanked(end int) (steers bool) {
	changes := func(word string) bool {
		return word == "&" || word == "++" || word == "--" || strings.HasSuffix(word, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, word)
	}
	for _, gone := range p.unit.blankedInMain {
		if gone.start > end {
			continue
		}
		p.add(p.closed(ofWords(p.unit, gone.words), nil))
		mayChange := slices.ContainsFunc(gone.words, changes)
		for _, word := range gone.words {
			p.blanked[word] = p.blanked[word] || mayChange
			steers = steers || slices.Contains([]string{"if", "else", "for", "while", "do", "switch", "goto"}, word)
		}
	}
	return steers
}

// run notes the effects of code, and forgets the constants that it may change.
func (p *prelude) run(code cc.Node) {
	done := p.named // a function that has run before can only tell more by changing a global that has since been set
	for s := range p.constants {
		if s.local == nil {
			done = nil
		}
	}
	e := p.closed(p.direct(p.unit, code), done)
	p.add(e)
	maps.DeleteFunc(p.constants, func(s symbol, _ *ir.Const) bool { return e.changed[s] })
}

// step follows a statement that runs once, before the kernel.
func (p *prelude) step(item *cc.BlockItem) {
	if item.Declaration != nil {
		for _, declared := range declarators(item.Declaration) {
			p.run(declared)
			p.declare(declared)
		}
		return
	}
	if item.Statement != nil && item.Statement.ExpressionStatement != nil {
		if set, ok := unwrap(item.Statement.ExpressionStatement.ExpressionList).(*cc.AssignmentExpression); ok && set.Case == cc.AssignmentExpressionAssign {
			if name, ok := unwrap(set.UnaryExpression).(*cc.PrimaryExpression); ok && declaratorOf(name) != nil {
				p.run(set.AssignmentExpression)
				p.assign(declaratorOf(name), set.AssignmentExpression)
				return
			}
		}
	}
	p.run(item)
}

// enter follows the statements that hold the kernel's first call. Any part of them may run before it, or not at all.
func (p *prelude) enter(items []*cc.BlockItem) {
	for _, item := range items {
		p.run(item)
		p.calls = append(p.calls, p.callsIn(item)...)
	}
	for _, item := range items {
		for _, declared := range descendants[*cc.InitDeclarator](item) {
			if !p.changed[p.unit.symbolOf(declared.Declarator)] {
				p.declare(declared)
			}
		}
	}
}

func (p *prelude) declare(declared *cc.InitDeclarator) {
	if init := declared.Initializer; init != nil && init.Case == cc.InitializerExpr {
		p.assign(declared.Declarator, init.AssignmentExpression)
	}
}

func (p *prelude) assign(d *cc.Declarator, value cc.ExpressionNode) {
	s := p.unit.symbolOf(d)
	p.constants[s] = p.constantIn(p.unit, value, d.Type())
	p.changed[s], p.wasRead[s] = true, p.named[s]
}

// valueOf returns the constant that a scalar variable holds at this point of main, or nil.
func (p *prelude) valueOf(s symbol) *ir.Const {
	switch {
	case p.escaped[s], s.local != nil && p.blanked[s.name]:
		return nil
	case p.changed[s] || s.local != nil:
		return p.constants[s]
	}
	var zero *ir.Const
	for _, u := range p.unitsWith(s) {
		declared := u.globals[s.name]
		switch {
		case !u.defines(s.name) || !cc.IsArithmeticType(declared.Declarator.Type()):
		case declared.Initializer != nil:
			return evaluate(u, leafInitializers(declared.Initializer), declared.Declarator.Type())
		case !p.callsUnknown && !p.isPart:
			zero = ir.Number(shapeOf(declared.Declarator.Type(), noExtent).Elem.Scalar, 0)
		}
	}
	return zero
}

func (p *prelude) constantIn(u *Unit, e cc.ExpressionNode, t cc.Type) *ir.Const {
	return constantIn(u, e, t, func(d *cc.Declarator) *ir.Const { return p.valueOf(u.symbolOf(d)) })
}

func evaluate(u *Unit, inits []*cc.Initializer, t cc.Type) *ir.Const {
	if len(inits) != 1 {
		return nil
	}
	return constantIn(u, inits[0].AssignmentExpression, t, func(*cc.Declarator) *ir.Const { return nil })
}

// constantIn returns an expression's value in an arithmetic type, if literals and the variables that valueOf knows decide it, and otherwise nil.
func constantIn(u *Unit, e cc.ExpressionNode, to cc.Type, valueOf func(*cc.Declarator) *ir.Const) (constant *ir.Const) {
	if !cc.IsArithmeticType(to) {
		return nil
	}
	scratch := &module{Unit: u, program: &ir.Program{}, objects: map[string]*object{}}
	t := scratch.newTranslator(&findings{})
	err := scratch.guard(func() {
		for _, name := range descendants[*cc.PrimaryExpression](e) {
			if d := declaratorOf(name); d != nil && cc.IsArithmeticType(d.Type()) {
				if value := valueOf(d); value != nil {
					t.steady[t.canonical(d)], t.steadyValues[t.canonical(d)] = &cc.Initializer{Case: cc.InitializerExpr}, value
				}
			}
		}
		if s := shapeOf(to, noExtent); s.Kind == shape.Scalar {
			constant, _ = convert(t.scalar(e), s.Elem).(*ir.Const)
		}
	})
	if err != nil {
		return nil
	}
	return constant
}
