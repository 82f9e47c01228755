// This file finds what code outside the kernel may do to variables. That code is not translated, and
// may use any of C, so this reads its syntax alone, and takes as changed whatever it cannot follow.

package cfront

import (
	"io/fs"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"modernc.org/cc/v4"
)

// symbol is a variable or a function, the same one in every unit that declares it.
type symbol struct {
	name  string
	unit  *Unit          // nil if it has external linkage
	local *cc.Declarator // nil at file scope; for a parameter, its function's
}

// effects is what a piece of code may do.
type effects struct {
	named   map[symbol]bool // read, called or changed
	changed map[symbol]bool // or their address is taken
	// callsUnknown says that it names a function that is in no unit and not in C's library.
	callsUnknown bool
}

func newEffects() *effects {
	return &effects{named: map[symbol]bool{}, changed: map[symbol]bool{}}
}

func (e *effects) add(other *effects) {
	maps.Copy(e.named, other.named)
	maps.Copy(e.changed, other.changed)
	e.callsUnknown = e.callsUnknown || other.callsUnknown
}

// outside is the units, seen as the code around one kernel.
type outside struct {
	units     []*Unit
	kernel    symbol
	isPart    bool                // the program has code outside the units
	summaries map[symbol]*effects // of functions' bodies and globals' initialisers, without what those name in turn
}

func around(units []*Unit, kernel symbol, isPart bool) *outside {
	return &outside{units: units, kernel: kernel, isPart: isPart, summaries: map[symbol]*effects{}}
}

// atFileScope returns all of a unit's declarators of a global.
func (u *Unit) atFileScope(name string) (all []*cc.Declarator) {
	if declared := u.globals[name]; declared != nil && declared.Declarator.LexicalScope() != nil {
		for _, node := range declared.Declarator.LexicalScope().Nodes[name] {
			if d, ok := node.(*cc.Declarator); ok {
				all = append(all, d)
			}
		}
	}
	return all
}

// defines reports whether a unit gives a global its storage.
func (u *Unit) defines(name string) bool {
	return slices.ContainsFunc(u.atFileScope(name), func(d *cc.Declarator) bool { return !d.IsExtern() || d.HasInitializer() })
}

func (u *Unit) symbolNamed(name string) symbol {
	definition := u.definition(name)
	if definition != nil && isInternal(definition.Declarator) || slices.ContainsFunc(u.atFileScope(name), (*cc.Declarator).IsStatic) {
		return symbol{name: name, unit: u}
	}
	return symbol{name: name}
}

func (u *Unit) symbolOf(d *cc.Declarator) symbol {
	if d.IsParam() { // cc has several declarators for one
		if i := sort.Search(len(u.definitions), func(i int) bool { return u.indexOf(u.definitions[i].CompoundStatement) > u.indexOf(d) }); i < len(u.definitions) {
			return u.parameterOf(u.definitions[i], d.Name())
		}
	}
	if isGlobal(d) || d.IsSynthetic() || d.Type().Kind() == cc.Function {
		return u.symbolNamed(d.Name())
	}
	return symbol{name: d.Name(), unit: u, local: d}
}

func (u *Unit) parameterOf(function *cc.FunctionDefinition, name string) symbol {
	return symbol{name: name, unit: u, local: function.Declarator}
}

// unitsWith returns the units in which a symbol's name at file scope stands for it.
func (o *outside) unitsWith(s symbol) []*Unit {
	return slices.DeleteFunc(slices.Clone(o.units), func(u *Unit) bool { return u.symbolNamed(s.name) != s })
}

func (o *outside) isDefinedFunction(s symbol) bool {
	return slices.ContainsFunc(o.unitsWith(s), func(u *Unit) bool { return u.definition(s.name) != nil || u.faultOfFunction(s.name) != nil })
}

// closed adds to e the effects of all that it may call, except the kernel.
func (o *outside) closed(e *effects) *effects {
	for pending := slices.Collect(maps.Keys(e.named)); len(pending) > 0; pending = pending[1:] {
		if s := pending[0]; s != o.kernel && s.local == nil {
			summary := o.summary(s)
			for next := range summary.named {
				if !e.named[next] {
					pending = append(pending, next)
				}
			}
			e.add(summary)
		}
	}
	return e
}

func (o *outside) summary(s symbol) *effects {
	if e := o.summaries[s]; e != nil {
		return e
	}
	e := newEffects()
	o.summaries[s] = e
	for _, u := range o.unitsWith(s) {
		if definition := u.definition(s.name); definition != nil {
			e.add(o.direct(u, definition.CompoundStatement))
			for _, length := range u.effectsInTypes(definition.Declarator) {
				e.add(o.direct(u, length))
			}
		}
		if declared := u.globals[s.name]; declared != nil && declared.Initializer != nil {
			e.add(o.direct(u, declared.Initializer))
		}
		e.add(ofWords(u, u.hiddenWords(s.name)))
		if gone := u.skipped[s.name]; gone != nil {
			e.add(ofWords(u, gone.words))
		}
	}
	return e
}

func (o *outside) direct(u *Unit, code cc.Node) *effects {
	e, inPlace := newEffects(), map[cc.ExpressionNode]bool{} // inPlace holds what gives no other code an address to write through
	mark := func(place cc.ExpressionNode) {
		if d := rootOf(place); d != nil {
			e.changed[u.symbolOf(d)] = true
		}
	}
	for _, asm := range descendants[*cc.Asm](code) { // it may write its operands, and what its text names
		if !isEmptyAsm(asm) {
			e.add(ofWords(u, identifier.FindAllString(asm.Token3.SrcStr(), -1)))
			for _, name := range descendants[*cc.PrimaryExpression](asm) {
				mark(name)
			}
		}
	}
	for _, n := range descendants[cc.ExpressionNode](code) { // each comes before its operands
		switch n := n.(type) {
		case *cc.AssignmentExpression:
			if n.Case != cc.AssignmentExpressionCond {
				mark(n.UnaryExpression)
			}
		case *cc.UnaryExpression:
			switch n.Case {
			case cc.UnaryExpressionInc, cc.UnaryExpressionDec:
				mark(n.UnaryExpression)
			case cc.UnaryExpressionSizeofExpr:
				inPlace[unwrap(n.UnaryExpression)] = true
			case cc.UnaryExpressionDeref:
				inPlace[unwrap(n.CastExpression)] = true
			case cc.UnaryExpressionAddrof:
				if !inPlace[n] {
					mark(n.CastExpression)
				}
				inPlace[unwrap(n.CastExpression)] = true
			}
		case *cc.PostfixExpression:
			switch n.Case {
			case cc.PostfixExpressionInc, cc.PostfixExpressionDec:
				mark(n.PostfixExpression)
			case cc.PostfixExpressionIndex, cc.PostfixExpressionPSelect:
				inPlace[unwrap(n.PostfixExpression)] = true
			case cc.PostfixExpressionCall:
				o.markHarmless(u, n, inPlace)
			}
		case *cc.PrimaryExpression:
			if d := declaratorOf(n); d != nil && n.Case == cc.PrimaryExpressionIdent {
				s := u.symbolOf(d)
				e.named[s] = true
				e.callsUnknown = e.callsUnknown || u.isFunction(n) && !o.isDefinedFunction(s) && !isInLibrary(s.name)
			}
		}
		if n == unwrap(n) && !inPlace[n] && n.Type() != nil && n.Type().Undecay().Kind() == cc.Array {
			mark(n)
		}
	}
	return e
}

// markHarmless notes the addresses that a call passes to the kernel, whose own changes come after its start, or to a pointer to const.
func (o *outside) markHarmless(u *Unit, call *cc.PostfixExpression, inPlace map[cc.ExpressionNode]bool) {
	callee := u.symbolNamed(calleeName(call))
	for i, arg := range arguments(call) {
		isHarmless := callee.name != "" && callee == o.kernel || takesConst(call, i) && !o.isDefinedFunction(callee)
		for sum, ok := unwrap(arg).(*cc.AdditiveExpression); ok; sum, ok = unwrap(arg).(*cc.AdditiveExpression) {
			arg = sum.AdditiveExpression
		}
		inPlace[unwrap(arg)] = isHarmless
	}
}

// takesConst reports whether a call's i-th parameter is declared as a pointer to const.
func takesConst(call *cc.PostfixExpression, i int) bool {
	name, ok := unwrap(call.PostfixExpression).(*cc.PrimaryExpression)
	if !ok || declaratorOf(name) == nil {
		return false
	}
	function, ok := declaratorOf(name).Type().(*cc.FunctionType)
	if !ok || i >= len(function.Parameters()) {
		return false
	}
	pointer, ok := function.Parameters()[i].Type().Decay().(*cc.PointerType)
	return ok && pointer.Elem().Attributes().IsConst()
}

// rootOf returns the variable that a place lies in, or nil if it lies behind a pointer.
func rootOf(place cc.ExpressionNode) *cc.Declarator {
	var array cc.ExpressionNode
	switch n := unwrap(place).(type) {
	case *cc.PrimaryExpression:
		return declaratorOf(n)
	case *cc.UnaryExpression:
		if n.Case == cc.UnaryExpressionDeref {
			array = n.CastExpression
		}
	case *cc.PostfixExpression:
		if n.Case == cc.PostfixExpressionSelect {
			return rootOf(n.PostfixExpression)
		}
		if n.Case == cc.PostfixExpressionIndex || n.Case == cc.PostfixExpressionPSelect {
			array = n.PostfixExpression
		}
	}
	if array == nil || unwrap(array).Type().Undecay().Kind() != cc.Array {
		return nil
	}
	return rootOf(array)
}

// ofWords returns the effects of code that did not parse: it may do anything to the globals that it names.
func ofWords(u *Unit, words []string) *effects {
	e := newEffects()
	for _, word := range words {
		if identifier.FindString(word) == word {
			s := u.symbolNamed(word)
			e.named[s], e.changed[s] = true, true
		}
	}
	return e
}

var libraryNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	_ = fs.WalkDir(headers, ".", func(path string, _ fs.DirEntry, _ error) error { // an embedded folder cannot fail to open
		text, _ := headers.ReadFile(path)
		for _, match := range callPattern.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
		return nil
	})
	return names
})

// isInLibrary reports whether the built-in headers have a function. None of those knows a user's variables by name.
func isInLibrary(name string) bool { return strings.HasPrefix(name, "__") || libraryNames()[name] }
