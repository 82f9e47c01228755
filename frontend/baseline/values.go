// This file numbers values, folds constants, and hoists what a loop does not change.

package baseline

import (
	"cmp"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// mostTerms bounds a linear form, so that a long sum takes linear time.
const mostTerms = 12

type (
	form = analysis.Linear[*value]
	term = analysis.Term[*value]
)

type kind uint8

const (
	constant  kind = iota
	given          // a parameter, an object's address, or the result of a call
	operation      // an opcode, which may be a select
	loaded
	merged  // one of its arguments, by the path that was taken
	carried // its first argument when a loop starts, and then its second
)

// place is where an instruction stands.
type place struct {
	scope     *scope
	loop      *loop // the innermost, or nil
	frequency float64
}

// scope is code that runs under one condition. What it computes serves the scopes inside it.
type scope struct{ parent *scope }

func (s *scope) holds(inner *scope) bool {
	for inner != nil && inner != s {
		inner = inner.parent
	}
	return inner == s
}

// under returns the place of code that runs in a share of the times that p does.
func (p place) under(share float64) place {
	return place{&scope{p.scope}, p.loop, times(p.frequency, share)}
}

// value is what a register holds, or a pair of them.
type value struct {
	id   int
	kind kind
	at   place
	code opgraph.Opcode
	opgraph.Form
	args []*value
	word opgraph.Word // of a constant
	// sum is the value as a linear form of others, or of itself if it is not linear. It takes no integer to wrap.
	sum    form
	chance float64 // that a select's condition holds
	copies float64 // the moves and jumps that bring a select's or a merge's arguments into one register
	access *access // of a load

	needed    width
	isDecided bool // a branch has been charged for the conditions that it is made of
}

// Compare orders the atoms of linear forms.
func (v *value) Compare(other *value) int { return cmp.Compare(v.id, other.id) }

func (v *value) is(code opgraph.Opcode) bool { return v.kind == operation && v.code == code }

func (v *value) resultType() opgraph.Type {
	if v.kind == operation {
		return v.code.ResultType(v.Form)
	}
	return v.Type
}

// recipe is what makes two values equal.
type recipe struct {
	code opgraph.Opcode
	opgraph.Form
	args [3]*value
	word opgraph.Word
}

// code is one function, with what is inlined in it.
type code struct {
	account
	entry    place
	count    int // of values
	numbered map[recipe][]*value
	loops    []*loop // each after those inside it
	stores   []*access
	branches []use
	results  []use // and the arguments of calls
}

// use is a value that an instruction reads.
type use struct {
	*value
	by place
}

func (c *code) newValue(k kind, t opgraph.Type, at place, args ...*value) *value {
	c.count++
	v := &value{id: c.count, kind: k, at: at, Form: opgraph.Form{Type: t}, args: args}
	v.sum = analysis.Multiple(v, 1)
	return v
}

func (c *code) constant(t opgraph.Type, word opgraph.Word) *value {
	r := recipe{code: opgraph.Const, Form: opgraph.Form{Type: t}, word: word}
	if c.numbered[r] == nil {
		v := c.newValue(constant, t, c.entry)
		if v.word = word; !t.IsFloat() {
			v.sum = form{Constant: int64(word)}
		}
		c.numbered[r] = []*value{v}
	}
	return c.numbered[r][0]
}

func (c *code) number(n int64) *value {
	return c.constant(opgraph.I32, opgraph.I32.Wrap(opgraph.Word(n)))
}

// apply returns an operation on words.
func (c *code) apply(at place, op opgraph.Opcode, a, b *value) *value {
	return c.operation(at, op, opgraph.Form{Type: opgraph.I32}, a, b)
}

func (c *code) operation(at place, op opgraph.Opcode, f opgraph.Form, args ...*value) *value {
	if simpler := c.simplify(op, f, args); simpler != nil {
		return simpler
	}
	if op.IsCommutative() && len(args) == 2 && (args[0].kind == constant || args[1].kind != constant && args[0].id > args[1].id) {
		args = []*value{args[1], args[0]}
	}
	r := recipe{code: op, Form: f}
	copy(r.args[:], args)
	at = at.hoisted(func(l *loop) bool { return !slices.ContainsFunc(args, l.changes) })
	for _, known := range slices.Backward(c.numbered[r]) {
		if known.at.scope.holds(at.scope) {
			return known
		}
	}
	v := c.newValue(operation, f.Type, at, args...)
	v.code, v.Form = op, f
	if op == opgraph.Cast && f.Type.Bits() >= wordBits {
		v.sum = args[0].sum
	} else if analysis.MayBeLinear(op) {
		if sum, isLinear := analysis.Combine(op, args[0].sum, args[1].sum); isLinear && len(sum.Terms) <= mostTerms {
			v.sum = sum
		}
	}
	c.numbered[r] = append(c.numbered[r], v)
	return v
}

// simplify returns a value that makes an operation needless, or nil.
func (c *code) simplify(op opgraph.Opcode, f opgraph.Form, args []*value) *value {
	if !slices.ContainsFunc(args, func(v *value) bool { return v.kind != constant }) {
		var words [3]opgraph.Word
		for i, arg := range args {
			words[i] = arg.word
		}
		return c.constant(op.ResultType(f), op.Evaluator()(f, words[0], words[1], words[2]))
	}
	if op == opgraph.Cast {
		if isPair(f.Type) == isPair(f.From) && (f.Type.Bits() >= wordBits || args[0].fits(f.Type)) {
			return args[0]
		}
		return nil
	}
	if identity, has := op.Identity(f.Type); has && len(args) == 2 {
		for i, arg := range args {
			if arg.kind == constant && arg.word == identity && (i == 1 || op.IsCommutative()) {
				return args[1-i]
			}
		}
	}
	return nil
}

// fits reports whether a register that holds v needs no extension to hold it as a narrow type.
func (v *value) fits(t opgraph.Type) bool {
	own := v.resultType()
	switch {
	case own == t, own.Bits() < t.Bits() && (t.IsSigned() || !own.IsSigned()), v.kind == operation && v.code.IsComparison():
		return true
	case v.is(opgraph.And) && v.args[1].kind == constant:
		return int64(v.args[1].word) >= 0 && t.Wrap(v.args[1].word) == v.args[1].word
	case v.is(opgraph.Lshr) && v.args[1].kind == constant:
		return !t.IsSigned() && own.Bits()-int(v.args[1].word) <= t.Bits()
	}
	return false
}

// hoisted returns the place before the outermost loop that something may leave. It stays where it would run less often.
func (p place) hoisted(mayLeave func(*loop) bool) place {
	frequency := p.frequency
	for p.loop != nil && mayLeave(p.loop) {
		p = p.loop.before
	}
	p.frequency = min(p.frequency, frequency)
	return p
}

// pick returns a select between two values, which were computed at the given places if they are new.
func (c *code) pick(at place, op *ir.Op, cond *value, arms [2]use, chance float64) *value {
	before := c.count
	v := c.operation(at, opgraph.Select, op.Form, cond, arms[0].value, arms[1].value)
	if v.id <= before || v.kind != operation {
		return v
	}
	// One arm is computed ahead of the branch, or is in the register already. The other is moved there, unless it is computed there.
	v.chance = chance
	var moves [2]float64
	for i, share := range []float64{chance, 1 - chance} {
		if arm := arms[i]; arm.kind == constant || arm.at.scope != arm.by.scope {
			moves[i] = share
		}
	}
	switch isFirstConstant, isSecondConstant := arms[0].kind == constant, arms[1].kind == constant; {
	case isFirstConstant && isSecondConstant:
		v.copies = 1.5
	case isFirstConstant:
		v.copies = moves[0]
	case isSecondConstant:
		v.copies = moves[1]
	default:
		v.copies = (moves[0] + moves[1]) / 2
	}
	v.copies = times(v.copies, v.at.frequency)
	return v
}
