// Package ir is the structured form of a C program: functions of loops, ifs and typed,
// side-effect-free expressions over scalar variables and arrays of scalars.
//
// There are no structs, and each access names its array. A struct is one variable or array for each leaf
// field, named by its field path. A pointer is an offset into one of a known set of arrays; see [Pointers].
// Variables start at zero in each call. Local arrays start at zero and last for the whole run.
//
// Expressions, variables and arrays never change once made, so they may be shared. Statements may not.
//
// This package may change in any release.
package ir

import (
	"slices"

	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// Program is a set of functions and the globals that they use.
type Program struct {
	Entry   string   // the kernel function; empty in a module that only serves others
	Globals []*Array // with the local arrays of functions that were inlined
	Funcs   []*Func
	// Module says that other modules may still be linked to it, so Prune keeps all that they can see. It is not stored.
	Module bool
	// AssumesApart says that a pass has relied on different arrays sharing no memory, so the program needs a [Guard]. It is not stored.
	AssumesApart bool
}

// Func is a function. It returns the values that Results hold when it ends.
type Func struct {
	Name    string
	Pos     diag.Pos
	Static  bool // other modules cannot call it
	Params  []Param
	Results []*Var
	Locals  []*Array
	Device  []*Array // in a host program, the device's copies of the function's arrays and, for the kernel, of globals
	Body    Block
	// Pointers is set only in the kernel. It never changes.
	Pointers Pointers
}

// Param is either a scalar or an array, which is a view of the caller's array from some offset.
type Param struct {
	Var     *Var
	Array   *Array
	Default *Const  // what main passes for a scalar, if that is a constant
	Passed  *Passed // what main passes for an array, if that lies in an object which the function also reaches in another way
}

// Passed is a pointer that main passes. Of those into one object, one holds the object and the others name that one as their target.
type Passed struct {
	Target string // a parameter or a global; empty if this array holds the object
	Offset int    // in the target's elements

	Elements int            // from this array's start to the end of the object, or 0 if that is not known
	Init     []opgraph.Word // as in [Array], or nil if main may have changed the object
}

// Var is a scalar variable of one function. Its identity is its address; Name is for people.
type Var struct {
	Name string
	Elem
	Overlays Overlays // only in parameters and results
}

// Elem is the type of a variable or of an array's elements.
type Elem struct {
	Scalar   opgraph.Type
	Function FunctionPointer // if it points to one; it is then a u64
	Bool     bool            // it holds only 0 and 1
	Pointer  bool            // it holds an [Address]
}

// IsNumber reports whether any value of the scalar type is one of e.
func (e Elem) IsNumber() bool { return e == Elem{Scalar: e.Scalar} }

// Storage says where an array lives and who sees it.
type Storage uint8

// The kinds of storage.
const (
	Local Storage = iota
	Parameter
	Global // modules share it by name
	Static // a global of one module
)

// Array is a row-major array of scalars. With no dimensions it is one scalar in memory.
type Array struct {
	Name string // a field path
	Elem
	Dims     []Dim
	Members  []Member // one for each field of the path
	Overlays Overlays // only in parameters and globals
	Storage  Storage
	ReadOnly bool
	Restrict bool   // a parameter that shares no memory with any other array, if either is written
	Host     *Array // if set, this is that array's copy in the device's memory
	// Bank is the one of Banks in which a device's copy starts, where that memory has no bounds. Without Banks it follows the copy before.
	Bank, Banks int
	// Automatic marks a local of C that is not static, until the recursions are known. It is not stored.
	Automatic bool
	// Lasts marks a static local of C that may change. What one call of the kernel leaves in it, the next one finds.
	Lasts bool
	Init  []opgraph.Word // its first elements, the rest being zero; nil if C gives it no initialiser
	// Overwritten marks a global that code before the kernel may change, so that Init does not say what the kernel finds.
	Overwritten bool
	// MayBeEmpty marks a pointer that must not be taken to point to anything. It is not stored.
	MayBeEmpty bool
}

// Dim is one dimension of an array.
type Dim struct {
	Len    Expr // an i32 over parameters that are never assigned; nil if a first dimension is open
	Fields int  // how many fields of the array's path precede this subscript in C
}

// Block is a sequence of statements.
type Block []Stmt

// Stmt is one of the statement types of this file.
type Stmt interface{ Position() diag.Pos }

// At is a statement's place in the source.
type At struct{ Pos diag.Pos }

// Position returns the place.
func (a At) Position() diag.Pos { return a.Pos }

func (a *At) place(pos diag.Pos) {
	if a.Pos == (diag.Pos{}) {
		a.Pos = pos
	}
}

// PlaceAt gives a position to a statement that has none.
func PlaceAt(s Stmt, pos diag.Pos) {
	if placed, ok := s.(interface{ place(diag.Pos) }); ok {
		placed.place(pos)
	}
}

// Label names a Loop or a Scope by its address.
type Label struct{ Name string }

type (
	// Assign sets a variable.
	Assign struct {
		At
		Var   *Var
		Value Expr
	}
	// Store sets an array element.
	Store struct {
		At
		Access
		Value Expr
		// MayBeOutside marks a store after a launch of an element that the loop may never have touched,
		// and that may then lie outside its array. It is not stored.
		MayBeOutside bool
	}
	// If runs Then if Cond is not zero, and otherwise Else.
	If struct {
		At
		Cond       Expr
		Then, Else Block
		// IsEntry marks the test before a launch of whether its loop has any iteration. It is not stored.
		IsEntry bool
	}
	// Loop runs Body and then Next while Cond is not zero.
	Loop struct {
		At
		Label      *Label
		Cond       Expr
		Body, Next Block
		// Fallback marks a loop as written, behind the test that guards a faster version of it.
		// Ordinary data never reaches it, so it is not transformed and stays on the host.
		Fallback bool
		// IsDivision marks a loop that a pass has made of a division. It is not stored.
		IsDivision bool
		// RunsStrips marks a host's loop around the launches of a body that is cut into parts. It is not stored.
		RunsStrips bool
		// RunsTiles marks a host's loop over the tiles of a nest. It is not stored.
		RunsTiles bool
		// Pragmas are those above the loop, while package nest has taken them from its block. Copies share them.
		Pragmas Block
		// Promises hold for its iterations as they are. A pass that changes their order, or the accesses in them, must drop them.
		Promises []*Promise
	}
	// Scope is a block that a Break can leave: the form of switch and forward goto.
	Scope struct {
		At
		Label *Label
		Body  Block
	}
	// Break leaves an enclosing Loop or Scope.
	Break struct {
		At
		Label *Label
	}
	// Continue goes from the Body of an enclosing Loop to its Next.
	Continue struct {
		At
		Label *Label
	}
	// Return ends the function.
	Return struct{ At }
	// Call runs a function and assigns its results.
	Call struct {
		At
		Callee  string
		Args    []Arg
		Results []*Var
	}
	// Trap ends the run with an error.
	Trap struct {
		At
		Message string
		// IsOverflow says that a recursion's explicit stack is full, which is a limit and no fault of the kernel's.
		IsOverflow bool
	}
	// Pragma is a #pragma line, about the statement that follows it. It does nothing.
	Pragma struct {
		At
		Text string
	}
)

// Arg is a scalar argument or, if Array is set, a view of it that starts at the element Value.
type Arg struct {
	Array *Array
	Value Expr
}

// The statements that only a host program has.
type (
	// Launch runs a loop on the array.
	Launch struct {
		At
		Loop    int
		Trips   Expr // read as unsigned
		LiveIns []LiveIn
		Outputs []Output
	}
	// Unchecked holds work moved out of a loop, which may have been under a false condition there.
	// In it a division by zero or a load out of bounds gives 0, and a store out of bounds does nothing.
	Unchecked struct {
		At
		Body Block
	}
)

// LiveIn is a word that the host writes before a launch.
type LiveIn struct {
	Name  string
	Value Expr
}

// Output is a variable that takes the last value of an output node.
type Output struct {
	Name string
	Var  *Var
}

// NewVar returns a new variable.
func NewVar(name string, t opgraph.Type) *Var { return &Var{Name: name, Elem: Elem{Scalar: t}} }

// Name returns the name of the parameter's variable or array.
func (p Param) Name() string {
	if p.Var != nil {
		return p.Var.Name
	}
	return p.Array.Name
}

// Func returns the function of this name, or nil.
func (p *Program) Func(name string) *Func {
	if i := slices.IndexFunc(p.Funcs, func(f *Func) bool { return f.Name == name }); i >= 0 {
		return p.Funcs[i]
	}
	return nil
}

// Kernel returns the entry function, or nil.
func (p *Program) Kernel() *Func { return p.Func(p.Entry) }

// Clone returns a copy whose statements may be changed.
func (p *Program) Clone() *Program {
	c := &Program{Entry: p.Entry, Globals: slices.Clone(p.Globals), Module: p.Module, AssumesApart: p.AssumesApart}
	for _, f := range p.Funcs {
		c.Funcs = append(c.Funcs, f.Clone())
	}
	return c
}

// Clone returns a copy whose statements may be changed.
func (f *Func) Clone() *Func {
	c := *f
	c.Params, c.Results, c.Locals = slices.Clone(f.Params), slices.Clone(f.Results), slices.Clone(f.Locals)
	c.Device, c.Body = slices.Clone(f.Device), f.Body.Clone()
	return &c
}

// Arrays returns the function's array parameters and local arrays.
func (f *Func) Arrays() []*Array {
	var arrays []*Array
	for _, p := range f.Params {
		if p.Array != nil {
			arrays = append(arrays, p.Array)
		}
	}
	return append(arrays, f.Locals...)
}

// IsOpen reports whether the declaration leaves the array's first extent unsaid.
func (a *Array) IsOpen() bool { return len(a.Dims) > 0 && a.Dims[0].Len == nil }

// Stride returns the number of elements that one step in a dimension skips.
// Dimension -1 gives the size of the whole array, which must not be open.
func (a *Array) Stride(dim int) Expr {
	var stride Expr = Int(1)
	for _, d := range a.Dims[dim+1:] {
		stride = Apply(opgraph.Mul, stride, d.Len)
	}
	return stride
}
