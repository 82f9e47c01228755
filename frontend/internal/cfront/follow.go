// This file and the two that share its name follow main up to its first call of the kernel, by abstract interpretation, to learn
// what the kernel's arguments and globals hold there. That code is never translated and may use any of C, so this works on its syntax tree.
//
// Calls are followed into their bodies. Where paths meet, their states are joined; a loop is repeated until its state settles; and a
// path ends at the kernel, since later calls are not the first. Code that cannot be followed may do all that its effects allow.

package cfront

import (
	"maps"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/internal/diag"
)

// mostFollowed bounds the expressions that are evaluated. After that, calls and loops count only by their effects.
const mostFollowed = 50_000

// arrival is all that is known when the kernel first runs.
type arrival struct {
	calls        []kernelCall // any of which may be the first
	hiddenAt     diag.Pos     // of code that may also call it and cannot be followed, if there is any
	memory       state        // what is true at all of them
	regions      map[symbol]*region
	callsUnknown bool // as in effects
}

type kernelCall struct {
	pos    diag.Pos
	args   []datum
	memory state
}

type follower struct {
	*outside
	*call
	state        state
	regions      map[symbol]*region
	taken        []*region
	callsUnknown bool
	steps        int
	pos          diag.Pos // of the current statement
	effectsOf    map[cc.Node]*effects
	ofBlanked    []*effects // for each of blankedInMain
	found        arrival
}

// call is one chain of calls from main, with the paths that are waiting to join the current one.
type call struct {
	*Unit
	function *cc.FunctionDefinition
	caller   *call
	callees  map[callSite]*call
	unnamed  map[cc.Node]*region // allocations and literals

	selected, broken, continued, returned state
	jumped                                map[string]state // by label
	result                                datum
	// isAdrift says that a statement which did not parse steers the others, so their order says nothing.
	isAdrift bool
}

type callSite struct {
	at     cc.Node
	callee *cc.FunctionDefinition
}

// followMain returns nil if no unit has a main.
func (o *outside) followMain() *arrival {
	at := slices.IndexFunc(o.units, func(u *Unit) bool { return u.definition("main") != nil })
	if at < 0 {
		return nil
	}
	u := o.units[at]
	main := u.definition("main")
	f := &follower{outside: o, call: &call{Unit: u}, state: state{}, regions: map[symbol]*region{}, effectsOf: map[cc.Node]*effects{}}
	f.pos, f.ofBlanked = u.position(main.Declarator), make([]*effects, len(u.blankedInMain))
	fault := u.guard(func() { f.enter(main, u, main, nil) })
	if fault != nil || f.found.memory == nil { // so any part of main may come before the kernel
		f.state, f.pos = state{}, u.position(main.Declarator)
		f.skip(f.effectsOfCalling(symbol{name: "main"}))
		f.arrive()
	}
	f.found.regions = f.regions
	return &f.found
}

func (f *follower) arrive() {
	f.found.memory, f.found.callsUnknown = f.found.memory.join(f.state), f.callsUnknown
}

// leave ends the current path, and returns its state.
func (f *follower) leave() state {
	left := f.state
	if !f.isAdrift {
		f.state = nil
	}
	return left
}

// skip passes over code that cannot be followed.
func (f *follower) skip(e *effects) {
	if f.state == nil {
		return
	}
	f.forgetEffects(e)
	if e.named[f.kernel] {
		f.arrive()
		if f.found.hiddenAt.Line == 0 {
			f.found.hiddenAt = f.pos
		}
	}
}

func (f *follower) skipEffectsInTypes(code cc.Node) {
	for _, n := range f.effectsInTypes(code) {
		f.skip(f.effectsIn(n))
	}
}

func (f *follower) effectsOfCalling(s symbol) *effects {
	e := newEffects()
	e.named[s] = true
	return f.closed(e)
}

func (f *follower) effectsIn(code cc.Node) *effects {
	if f.effectsOf[code] == nil {
		f.effectsOf[code] = f.closed(f.direct(f.Unit, code))
	}
	return f.effectsOf[code]
}

// enter follows a function's body, and returns its result.
func (f *follower) enter(at cc.Node, u *Unit, function *cc.FunctionDefinition, args []datum) datum {
	caller, site := f.call, callSite{at, function}
	if caller.callees == nil {
		caller.callees = map[callSite]*call{}
	}
	if caller.callees[site] == nil {
		caller.callees[site] = &call{Unit: u, function: function, caller: caller}
	}
	c := caller.callees[site]
	defer func(pos diag.Pos) { f.call, f.pos = caller, pos }(f.pos)
	f.call, c.returned, c.jumped, c.isAdrift = c, nil, map[string]state{}, caller.isAdrift
	for i, p := range parameters(signatureOf(function)) {
		bound := &contents{cells: map[int64]datum{}}
		if i < len(args) {
			f.fill(bound, 0, args[i], p.Type().Decay())
		}
		f.state.set(f.regionOf(u.parameterOf(function, p.Name())), bound)
	}
	for _, variadic := range args[min(len(args), len(parameters(signatureOf(function)))):] {
		f.leak(variadic)
	}
	f.skipEffectsInTypes(function.Declarator)
	f.items(blockItems(function.CompoundStatement))
	f.state = f.state.join(c.returned)
	if c.returned == nil {
		return datum{}
	}
	return c.result
}

func (f *follower) items(items []*cc.BlockItem) {
	for _, item := range items {
		switch {
		case item.Declaration != nil:
			f.reach(item.Declaration)
			f.declare(item.Declaration)
		case item.Statement != nil:
			f.statement(item.Statement)
		default: // such as a nested function
			f.skip(f.effectsIn(item))
		}
	}
}

// reach starts a statement. Those of main that did not parse, up to there, may have their effects again at any time.
func (f *follower) reach(n cc.Node) {
	if pos := f.position(n); pos.Line > 0 {
		f.pos = pos
	}
	if f.state == nil || f.caller == nil || f.caller.function != nil { // this is not main
		return
	}
	for i, gone := range f.blankedInMain {
		if gone.start > f.indexOf(n) {
			continue
		}
		if f.ofBlanked[i] == nil {
			f.ofBlanked[i] = f.closed(ofWords(f.Unit, gone.words))
		}
		for s, r := range f.regions {
			switch {
			case s.local == nil || !slices.Contains(gone.words, s.name):
			case slices.ContainsFunc(gone.words, mayChange) || r.declared != nil && !cc.IsScalarType(s.local.Type()):
				f.leak(addressOf(r))
			default:
				f.leak(f.state.of(r).cells[0])
			}
		}
		f.skip(f.ofBlanked[i])
		f.isAdrift = f.isAdrift || slices.ContainsFunc(gone.words, steers)
	}
	if f.isAdrift {
		f.forgetEffects(f.effectsIn(f.function.CompoundStatement))
	}
}

func mayChange(word string) bool {
	return slices.Contains([]string{"&", "++", "--"}, word) || strings.HasSuffix(word, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, word)
}

func steers(word string) bool {
	return slices.Contains([]string{"if", "else", "for", "while", "do", "switch", "goto"}, word)
}

func (f *follower) declare(n *cc.Declaration) {
	if n.DeclarationSpecifiers != nil {
		f.skipEffectsInTypes(n.DeclarationSpecifiers)
	}
	for _, declared := range declarators(n) {
		d := declared.Declarator
		if d.IsTypename() {
			f.skipEffectsInTypes(d)
		}
		if isGlobal(d) || d.IsTypename() || d.Type().Kind() == cc.Function {
			continue
		}
		r := f.regionOf(f.symbolOf(d))
		if d.IsStatic() && r.declared == nil {
			r.initial = f.staticContents(f.Unit, declared)
		}
		r.owner, r.declared = f.Unit, declared
		if d.IsStatic() {
			continue
		}
		for _, array := range descendants[*cc.DirectDeclarator](d) {
			f.value(array.AssignmentExpression)
		}
		c := &contents{cells: map[int64]datum{}}
		if declared.Initializer != nil {
			f.initialize(c, leafInitializers(declared.Initializer))
		}
		f.state.set(r, c)
	}
}

// statement also visits those that no path reaches, since a jump may lead into them.
func (f *follower) statement(n *cc.Statement) {
	if n == nil {
		return
	}
	f.reach(n)
	switch n.Case {
	case cc.StatementCompound:
		f.items(blockItems(n.CompoundStatement))
	case cc.StatementExpr:
		f.value(n.ExpressionStatement.ExpressionList)
	case cc.StatementLabeled:
		f.label(n.LabeledStatement)
	case cc.StatementSelection:
		f.selection(n.SelectionStatement)
	case cc.StatementIteration:
		f.loop(n.IterationStatement)
	case cc.StatementJump:
		f.jump(n.JumpStatement)
	default:
		f.skip(f.effectsIn(n))
	}
}

func (f *follower) label(n *cc.LabeledStatement) {
	name, body := n.Token.SrcStr(), f.function.CompoundStatement
	if n.Case != cc.LabeledStatementLabel {
		f.state = f.state.join(f.selected)
		f.statement(n.Statement)
		return
	}
	f.state = f.state.join(f.jumped[name])
	if slices.ContainsFunc(descendants[*cc.JumpStatement](body), func(j *cc.JumpStatement) bool {
		return j.Case == cc.JumpStatementGotoExpr || j.Case == cc.JumpStatementGoto && j.Token2.SrcStr() == name && f.indexOf(j) > f.indexOf(n)
	}) { // a jump backwards may bring any state of the function
		for _, other := range f.jumped {
			f.state = f.state.join(other)
		}
		f.forgetEffects(f.effectsIn(body))
	}
	f.statement(n.Statement)
}

// branch keeps the path on which a condition is true, and returns the state of the other.
func (f *follower) branch(condition datum) (otherwise state) {
	switch isTrue, isKnown := condition.truth(); {
	case !isKnown || f.isAdrift:
		return maps.Clone(f.state)
	case isTrue:
		return nil
	}
	return f.leave()
}

// either follows both arms of a condition, and joins their paths.
func (f *follower) either(condition datum, then, otherwise func()) {
	other := f.branch(condition)
	then()
	f.state, other = other, f.state
	otherwise()
	f.state = other.join(f.state)
}

func (f *follower) selection(n *cc.SelectionStatement) {
	condition := f.value(n.ExpressionList)
	if n.Case != cc.SelectionStatementSwitch {
		f.either(condition, func() { f.statement(n.Statement) }, func() { f.statement(n.Statement2) })
		return
	}
	defer func(selected, broken state) { f.selected, f.broken = selected, broken }(f.selected, f.broken)
	f.selected, f.broken = maps.Clone(f.leave()), nil
	f.statement(n.Statement)
	f.state = f.state.join(f.broken).join(f.selected)
}

// loop forgets the numbers that a loop changes even for its first iteration, so that a kernel in it is not given a counter's first value for a size.
func (f *follower) loop(n *cc.IterationStatement) {
	test, step := n.ExpressionList, cc.ExpressionNode(nil)
	switch n.Case {
	case cc.IterationStatementFor:
		f.value(n.ExpressionList)
		test, step = n.ExpressionList2, n.ExpressionList3
	case cc.IterationStatementForDecl:
		f.declare(n.Declaration)
		step = n.ExpressionList2
	}
	defer func(broken, continued state) { f.broken, f.continued = broken, continued }(f.broken, f.continued)
	f.broken = nil
	mayEnd := func() {
		if test != nil {
			otherwise := f.branch(f.value(test))
			f.broken = f.broken.join(otherwise)
		}
	}
	for s := range f.effectsIn(n).changed {
		f.state.forget(f.regionOf(s), everyNumber)
	}
	for isSettled := false; !isSettled; {
		isSpent := f.steps > mostFollowed
		if isSpent {
			f.forgetEffects(f.effectsIn(n))
		}
		start := maps.Clone(f.state)
		if n.Case != cc.IterationStatementDo {
			mayEnd()
		}
		f.continued = nil
		f.statement(n.Statement)
		f.state = f.state.join(f.continued)
		f.value(step)
		if n.Case == cc.IterationStatementDo {
			mayEnd()
		}
		f.steps++
		isSettled, f.state = start.covers(f.state) || isSpent, start.join(f.state)
		if isSpent {
			f.broken = f.broken.join(f.state)
		}
	}
	f.state = f.broken
}

func (f *follower) jump(n *cc.JumpStatement) {
	switch n.Case {
	case cc.JumpStatementBreak:
		f.broken = f.broken.join(f.leave())
	case cc.JumpStatementContinue:
		f.continued = f.continued.join(f.leave())
	case cc.JumpStatementReturn:
		result := f.convert(f.value(n.ExpressionList), signatureOf(f.function).Result())
		if f.state == nil {
			return
		}
		if f.returned != nil {
			result = f.result.join(result)
		}
		f.result, f.returned = result, f.returned.join(f.leave())
	default:
		f.jumped[n.Token2.SrcStr()] = f.jumped[n.Token2.SrcStr()].join(f.leave())
	}
}
