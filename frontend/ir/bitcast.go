package ir

import "cgramap/opgraph"

// Bitcast returns the value of type t that has e's bits. The two types have one width.
// Between a float and an integer it is a mov from or to the unsigned type, whose word is the float's.
func Bitcast(e Expr, t opgraph.Type) Expr {
	if e.Type().IsFloat() == t.IsFloat() {
		return Convert(e, t)
	}
	bits := opgraph.IntType(t.Bits(), false)
	move := func(e Expr, to opgraph.Type) Expr {
		if op, ok := e.(*Op); ok && op.IsBitcast() {
			return op.Args[0]
		}
		return Fold(&Op{Code: opgraph.Mov, Form: opgraph.Form{Type: to}, Args: []Expr{e}})
	}
	if t.IsFloat() {
		return move(Convert(e, bits), t)
	}
	return Convert(move(e, bits), t)
}

// IsBitcast reports whether o is a mov between a float and the unsigned integer of its width.
func (o *Op) IsBitcast() bool {
	if o.Code != opgraph.Mov {
		return false
	}
	float, integer := o.Form.Type, o.Args[0].Type()
	if integer.IsFloat() {
		float, integer = integer, float
	}
	return float.IsFloat() && integer == opgraph.IntType(float.Bits(), false)
}
