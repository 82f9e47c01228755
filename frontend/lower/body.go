// This file holds the form in which the steps of lowering pass a loop to each other, its verifier and its text.

package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cgramap/frontend/ir"
)

// body is one iteration as dataflow. It has no branches: a store has the path on which it runs, and so does each way out.
type body struct {
	*frame
	memory  *memory
	count   *count // nil if only an exit ends the loop
	exits   []*state
	escapes []ir.Stmt // jumps to places outside the loop
	end     *state    // at the end of an iteration that does not leave; nil if all do
	orders  []order   // nil until the step Ordering
}

// order says that one access must precede another, so many iterations later.
type order struct {
	from, to *access
	distance int
}

// verify checks that the host can compute what is left to it, and that every value has a source.
func (b *body) verify() error {
	v := &verifier{body: b, seen: map[*value]bool{}, loads: map[*access]bool{}}
	for _, a := range b.memory.accesses {
		v.loads[a] = !a.isStore
		v.require(b.promotedAt(a.location) == nil, "a promoted element is still in memory")
	}
	for _, a := range b.memory.accesses {
		v.require(a.value.Type() == a.array.Scalar, "an access has another type than its array")
		v.visit(a.value)
		for _, t := range a.address.Terms {
			v.visit(t.Atom.value)
		}
	}
	for _, s := range append(slices.Clip(b.exits), b.end) {
		for _, variable := range b.changing {
			if s != nil && s.values[variable] != nil {
				v.require(s.values[variable].Type() == variable.Scalar, "a value has another type than its variable")
				v.visit(s.values[variable])
			}
		}
	}
	onHost := b.memory.relied
	if c := b.count; c != nil {
		onHost = append(slices.Clip(onHost), c.entered, c.safe, c.trips)
	}
	v.require(!slices.ContainsFunc(onHost, func(x *value) bool { return x.varies }), "the trip count or a check varies")
	for _, o := range b.orders {
		v.require(o.from.array == o.to.array && (o.from.isStore || o.to.isStore), "an order edge joins accesses that cannot conflict")
	}
	return v.err
}

type verifier struct {
	*body
	seen  map[*value]bool
	loads map[*access]bool
	err   error
}

func (v *verifier) require(holds bool, otherwise string) {
	if !holds && v.err == nil {
		v.err = errors.New(otherwise)
	}
}

func (v *verifier) visit(x *value) {
	if x == nil || v.seen[x] {
		return
	}
	v.seen[x] = true
	v.require(x.kind != carried || slices.Contains(v.changing, x.variable) && v.steps[x.variable] == nil, "a counter or an invariant is carried")
	v.require(x.kind != loaded || v.loads[x.access], "a loaded value has no load")
	for _, arg := range x.args {
		v.require(!arg.varies || x.kind == operation, "an induction or a load on the host has an operand that varies")
		v.visit(arg)
	}
}

// String lists the body. # is the iteration's number, {a, +, b} is a + # * b, and "last x" is the value that x had as the iteration began.
func (b *body) String() string {
	p := &printer{names: map[*value]string{}}
	for _, e := range b.promoted {
		p.line("promoted %s", p.location(e.location))
	}
	for _, e := range b.forwarded {
		p.line("forwarded %s in %s, at first %s", p.location(e.location), e.variable.Name, p.value(b.initials[e.variable]))
	}
	for _, v := range b.changing {
		if b.steps[v] != nil {
			p.line("counter %s = {%s, +, %s}", v.Name, p.value(b.initials[v]), p.value(b.steps[v]))
		}
	}
	if c := b.count; c != nil {
		p.line("trips %s%s", p.value(c.trips), p.condition(path{{c.entered, true}, {c.safe, true}}))
	}
	for i, a := range b.memory.accesses {
		if a.isStore {
			p.line("@%d: %s = %s%s", i, p.location(a.location), p.value(a.value), p.condition(a.path))
		} else {
			p.names[a.value] = fmt.Sprint("@", i)
			p.line("@%d: load %s%s", i, p.location(a.location), p.condition(b.memory.guardOf(a.location, a.guard)))
		}
	}
	for _, s := range b.exits {
		p.line("exit%s", p.condition(s.path))
	}
	for _, v := range b.changing {
		if b.end != nil && b.end.values[v] != nil && b.steps[v] == nil {
			p.line("next %s = %s", v.Name, p.value(b.end.values[v]))
		}
	}
	for _, o := range b.orders {
		p.line("order @%d before @%d at distance %d", slices.Index(b.memory.accesses, o.from), slices.Index(b.memory.accesses, o.to), o.distance)
	}
	for _, check := range b.memory.relied {
		p.line("check %s", p.value(check))
	}
	return p.text.String()
}

type printer struct {
	text  strings.Builder
	names map[*value]string
	long  int // how many values have a line of their own
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func (p *printer) value(v *value) string {
	const longestInline = 80
	if v == nil {
		return "?"
	}
	if p.names[v] == "" {
		p.names[v] = p.describe(v)
	}
	if text := p.names[v]; len(text) > longestInline {
		p.long++
		p.names[v] = fmt.Sprint("%", p.long)
		p.line("%s = %s", p.names[v], text)
	}
	return p.names[v]
}

func (p *printer) describe(v *value) string {
	args := make([]string, len(v.args))
	for i, arg := range v.args {
		args[i] = p.value(arg)
	}
	switch v.kind {
	case constant:
		return v.Type().Format(v.word)
	case entry:
		return v.variable.Name
	case carried:
		return "last " + v.variable.Name
	case origin:
		return "&" + v.array.Name
	case hostLoad:
		element := fmt.Sprintf("%s[%s]", v.array.Name, strings.Join(args, "]["))
		if v.guard != nil {
			return fmt.Sprintf("(%s if %s)", element, p.value(v.guard))
		}
		return element
	case induction:
		return fmt.Sprintf("{%s, +, %s}", args[0], args[1])
	}
	if v.code.IsConversion() {
		return fmt.Sprintf("%s(%s)", v.Type(), args[0])
	}
	return fmt.Sprintf("%s(%s)", v.code, strings.Join(args, ", "))
}

func (p *printer) location(l location) string {
	text := l.array.Name
	for _, s := range l.subscripts {
		var terms []string
		for _, t := range termsOf(s) {
			var factors []string
			if t.Coefficient != 1 || t.Atom == (factor{}) {
				factors = append(factors, fmt.Sprint(t.Coefficient))
			}
			if t.Atom.value != nil {
				factors = append(factors, p.value(t.Atom.value))
			}
			if t.Atom.perIteration {
				factors = append(factors, "#")
			}
			terms = append(terms, strings.Join(factors, "*"))
		}
		text += "[" + cmp.Or(strings.Join(terms, " + "), "0") + "]"
	}
	return text
}

func (p *printer) condition(taken path) (text string) {
	word := " if "
	for _, d := range taken {
		if d.cond.equals(1) {
			continue
		}
		if !d.taken {
			word += "not "
		}
		text, word = text+word+p.value(d.cond), " and "
	}
	return text
}
