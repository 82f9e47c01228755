// Package edit is what a user's pass sees of the IR: its types, and a cursor that walks and rewrites it.
// frontend.NewPass makes a pass of a function that calls [Walk]. docs/guide/go.md lists the types' fields.
//
// Statements may be changed in place. Expressions, variables and arrays are shared, so build new ones.
package edit

import (
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

type (
	// Program has the fields Entry, Globals and Funcs.
	Program = ir.Program
	// Func has the fields Name, Params, Results, Locals and Body.
	Func = ir.Func
	// Array has the fields Name, Scalar and Dims. A struct is one array or variable for each leaf field.
	Array = ir.Array
	// Label names a Loop or Scope by its address.
	Label = ir.Label
	// Block is a slice of statements. Its method Clone copies them.
	Block = ir.Block
	// Stmt is a pointer to one of the types from Assign to Trap, or a pragma, which [Cursor.Claim] reads.
	Stmt = ir.Stmt
	// Assign sets Var to Value.
	Assign = ir.Assign
	// Store sets the element Access to Value.
	Store = ir.Store
	// If runs Then if Cond is not zero, and otherwise Else.
	If = ir.If
	// Loop runs Body and then Next while Cond is not zero. It has a Label.
	Loop = ir.Loop
	// Scope is a Body that a Break of its Label leaves.
	Scope = ir.Scope
	// Break leaves the Loop or Scope that has its Label.
	Break = ir.Break
	// Continue goes to the Next of the Loop that has its Label.
	Continue = ir.Continue
	// Return ends the function.
	Return = ir.Return
	// Call runs Callee on Args, and assigns Results.
	Call = ir.Call
	// Trap ends the run with Message as its error.
	Trap = ir.Trap

	// Expr is a pointer to a Const, Var, Load or Op, or to an array's address. It has no side effect.
	Expr = ir.Expr
	// Const is a Word of the type Scalar.
	Const = ir.Const
	// Var is a variable, with a Name and the type Scalar. Its identity is its address.
	Var = ir.Var
	// Access is the element of Array at the subscripts Index.
	Access = ir.Access
	// Load reads the element Access.
	Load = ir.Load
	// Op applies the opcode Code to Args.
	Op = ir.Op
)

// Number returns n as a literal of type t.
func Number(t opgraph.Type, n int64) Expr { return ir.Number(t, n) }

// NewVar returns a variable that starts at zero. Using it declares it.
func NewVar(name string, t opgraph.Type) *Var { return ir.NewVar(name, t) }

// Apply returns an operation in the type of its first operand or, for a select, of its second.
func Apply(code opgraph.Opcode, first Expr, rest ...Expr) Expr {
	op := &Op{Code: code, Form: opgraph.Form{Type: first.Type()}, Args: append([]Expr{first}, rest...)}
	if code == opgraph.Select && len(rest) > 0 {
		op.Form.Type = rest[0].Type()
	}
	return op
}

// Convert returns e as a value of type t.
func Convert(e Expr, t opgraph.Type) Expr { return ir.Convert(e, t) }

// MapExprs passes every expression in s, at any depth and from the leaves up, through replace.
func MapExprs(s Stmt, replace func(Expr) Expr) { Block{s}.MapExprs(replace) }
