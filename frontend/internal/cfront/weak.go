// This file lets a weak definition give way to another file's.

package cfront

import (
	"slices"

	"modernc.org/cc/v4"
)

func (p *preparation) noteWeakNames() {
	for _, at := range p.weakAt {
		d := p.declarationAt(at)
		switch {
		case d == nil:
		case d.function == "" && slices.Contains(d.names, "extern") || d.body > 0 && at > d.body: // its address may be null
			p.faults = append(p.faults, &fault{unsupported(p.tokens[at].Pos(), "a weak declaration of a variable that is defined elsewhere").WithHint("only a linker knows whether it exists; define it, or remove weak"), at})
		default:
			p.weak = append(p.weak, d.names...)
		}
	}
}

// yieldWeak takes back each weak definition that another unit has a stronger or an earlier one for.
func yieldWeak(units []*Unit) {
	for i, u := range units {
		for _, name := range u.weak {
			for j, other := range units {
				if j != i && other.exports(name) && (j < i || !slices.Contains(other.weak, name)) {
					u.undefine(name)
				}
			}
		}
	}
}

// exports reports whether the unit defines a function or variable for others, even if with a fault.
func (u *Unit) exports(name string) bool {
	if definition := u.defined[name]; definition != nil {
		return !isInternal(definition.Declarator)
	}
	if global := u.globals[name]; global != nil {
		d := global.Declarator
		return !d.IsStatic() && !d.IsTypename() && d.Type().Kind() != cc.Function && (!d.IsExtern() || global.Initializer != nil)
	}
	return u.faultOfFunction(name) != nil
}

func (u *Unit) undefine(name string) {
	u.definitions = slices.DeleteFunc(u.definitions, func(d *cc.FunctionDefinition) bool { return d == u.defined[name] })
	delete(u.defined, name)
	if global := u.globals[name]; global != nil {
		u.globals[name] = &cc.InitDeclarator{Declarator: global.Declarator}
	}
}
