package cfront

import "modernc.org/cc/v4"

// Declares says what the unit has of a name at file scope: a global, or a function with its body.
func (u *Unit) Declares(name string) (declared, static, defined bool) {
	static = u.symbolNamed(name).unit != nil
	if u.definition(name) != nil {
		return true, static, true
	}
	global := u.globals[name]
	return global != nil && !global.Declarator.IsTypename() && global.Declarator.Type().Kind() != cc.Function, static, u.defines(name)
}
