// This file checks the rules that every stage may rely on: types, scopes of labels and arrays, and the shapes of calls.

package ir

import (
	"errors"
	"fmt"
	"slices"

	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// MaxBytes is the most that the arrays of one run may hold together.
// With the copies that a verification holds, and the results as JSON, that much fits in 1 GB.
const MaxBytes = 80_000_000

// MaxElements is a count of elements that no array exceeds, however small they are.
const MaxElements = MaxBytes

// SizeLimit is how a message names [MaxBytes].
var SizeLimit = fmt.Sprintf("the limit of %d MB", MaxBytes/1_000_000)

// Verify returns the first way in which p is malformed, or nil. It allows calls of functions
// that p does not define, which another module may.
func (p *Program) Verify() error {
	if p.Entry != "" && p.Kernel() == nil {
		return fmt.Errorf("the entry function %s is not defined", p.Entry)
	}
	v := &verifier{entry: p.Entry, funcs: FuncsByName(p), globals: map[*Array]bool{}}
	inMemory := slices.Clone(p.Globals)
	for _, global := range p.Globals {
		v.globals[global] = true
		if err := verifyArray(global, nil); err != nil {
			return err
		}
	}
	for _, f := range p.Funcs {
		if v.funcs[f.Name] != f {
			return diag.Errorf(f.Pos, "the function %s is defined twice", f.Name)
		}
		if err := v.function(f); err != nil {
			return err
		}
		if err := f.Pointers.verify(f, p.Globals); err != nil {
			return diag.Errorf(f.Pos, "in %s: %v", f.Name, err)
		}
		if f.Name == p.Entry {
			inMemory = append(inMemory, f.Arrays()...)
		} else {
			inMemory = append(inMemory, f.Locals...)
		}
	}
	named := map[string]*Array{}
	for _, a := range inMemory {
		if other := named[a.Name]; other != nil && other != a {
			return fmt.Errorf("two arrays in memory have the name %s", a.Name)
		}
		named[a.Name] = a
	}
	return nil
}

// verifyArray checks a declaration, whose extents may use the variables in fixed.
func verifyArray(a *Array, fixed map[*Var]bool) error {
	path, err := fieldpath.Parse(a.Name)
	if err != nil {
		return err
	}
	for i, dim := range a.Dims {
		switch {
		case dim.Fields >= len(path) || i > 0 && dim.Fields < a.Dims[i-1].Fields:
			return fmt.Errorf("dimension %d of %s is at no place in its path", i, a.Name)
		case dim.Len == nil && (i > 0 || a.Storage == Local || a.Init != nil):
			return fmt.Errorf("dimension %d of %s needs an extent", i, a.Name)
		case dim.Len == nil:
			continue
		}
		varies := Contains(dim.Len, func(e Expr) bool {
			switch e := e.(type) {
			case *Const:
				return false
			case *Op:
				return verifyOp(e) != nil
			case *Var:
				return !fixed[e]
			}
			return true
		})
		if varies || dim.Len.Type() != opgraph.I32 {
			return fmt.Errorf("dimension %d of %s is not an i32 over parameters that are never assigned", i, a.Name)
		}
	}
	return verifyMembers(a)
}

type verifier struct {
	entry     string
	funcs     map[string]*Func
	globals   map[*Array]bool
	arrays    map[*Array]bool // of the function
	breakable map[*Label]bool
	inBodyOf  map[*Label]bool
}

func (v *verifier) function(f *Func) error {
	v.arrays, v.breakable, v.inBodyOf = map[*Array]bool{}, map[*Label]bool{}, map[*Label]bool{}
	fixed := map[*Var]bool{}
	for _, param := range f.Params {
		if (param.Var == nil) == (param.Array == nil) {
			return diag.Errorf(f.Pos, "a parameter of %s is not exactly one of a scalar and an array", f.Name)
		}
		fixed[param.Var] = true
	}
	for _, assigned := range f.Body.Assigned() {
		delete(fixed, assigned)
	}
	for _, a := range f.Arrays() {
		usable := fixed
		if a.Storage == Local && f.Name != v.entry {
			usable = nil // memory is laid out before the run, when only the kernel's arguments are known
		}
		if err := verifyArray(a, usable); err != nil {
			return diag.Errorf(f.Pos, "in %s: %v", f.Name, err)
		}
		v.arrays[a] = true
	}
	return v.block(f.Body)
}

func (v *verifier) block(b Block) error {
	for _, s := range b {
		if s == nil {
			return errors.New("a statement is missing")
		}
		if err := v.statement(s); err != nil {
			return diag.Errorf(s.Position(), "%v", err)
		}
		if err := v.inside(s); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) inside(s Stmt) error {
	if place := LabelPlace(s); place != nil && !IsJump(s) {
		v.breakable[*place] = true
		defer delete(v.breakable, *place)
	}
	for _, inner := range Blocks(s) {
		if loop, ok := s.(*Loop); ok {
			v.inBodyOf[loop.Label] = inner == &loop.Body
		}
		if err := v.block(*inner); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) statement(s Stmt) error {
	for _, e := range Exprs(s) {
		if err := v.expr(*e); err != nil {
			return err
		}
	}
	for _, a := range ArrayPlaces(s) {
		if err := v.declared(*a); err != nil {
			return err
		}
	}
	if place := LabelPlace(s); place != nil && !IsJump(s) && (*place == nil || v.breakable[*place]) {
		return errors.New("a loop or scope needs a label that no statement around it has")
	}
	switch s := s.(type) {
	case *Assign:
		return hasType(s.Value, s.Var.Scalar)
	case *Store:
		return errors.Join(verifyIndex(s.Access), hasType(s.Value, s.Array.Scalar))
	case *If:
		return isInteger(s.Cond)
	case *Loop:
		return isInteger(s.Cond)
	case *Launch:
		return isInteger(s.Trips)
	case *Transfer, *Guard, *Place, *Move:
		for _, end := range Exprs(s) {
			if err := hasType(*end, opgraph.I64); err != nil {
				return err
			}
		}
	case *Break:
		if !v.breakable[s.Label] {
			return errors.New("this break is outside its loop or scope")
		}
	case *Continue:
		if !v.inBodyOf[s.Label] {
			return errors.New("this continue is outside its loop's body")
		}
	case *Call:
		if callee := v.funcs[s.Callee]; callee != nil {
			return verifyCall(s, callee)
		}
	}
	return nil
}

func verifyCall(call *Call, callee *Func) error {
	sameType := func(a, b *Var) bool { return a.Scalar == b.Scalar }
	if len(call.Args) != len(callee.Params) || !slices.EqualFunc(call.Results, callee.Results, sameType) {
		return fmt.Errorf("this call does not match the definition of %s at %s", callee.Name, callee.Pos)
	}
	for i, param := range callee.Params {
		arg := call.Args[i]
		scalarFits := param.Var != nil && arg.Array == nil && arg.Value.Type() == param.Var.Scalar
		arrayFits := param.Array != nil && arg.Array != nil && arg.Array.Scalar == param.Array.Scalar && arg.Value.Type() == opgraph.I32
		if !scalarFits && !arrayFits {
			return fmt.Errorf("the argument for %s has another type than in the definition of %s at %s", param.Name(), callee.Name, callee.Pos)
		}
	}
	return nil
}

func (v *verifier) declared(a *Array) error {
	if a.Host != nil {
		a = a.Host
	}
	if !v.arrays[a] && !v.globals[a] {
		return errors.New("an array here belongs neither to the function nor to the program")
	}
	return nil
}

func (v *verifier) expr(e Expr) error {
	for _, operand := range Operands(e) {
		if err := v.expr(operand); err != nil {
			return err
		}
	}
	switch e := e.(type) {
	case nil:
		return errors.New("an expression is missing")
	case *Load:
		if err := v.declared(e.Array); err != nil {
			return err
		}
		if e.Packed && (e.Array.Scalar.Lanes() == 1 || len(e.Index) != 1) {
			return errors.New("a packed load takes one subscript into an array of 8-bit or 16-bit elements")
		}
		return verifyIndex(e.Access)
	case *Origin:
		return v.declared(e.Array)
	case *Op:
		return verifyOp(e)
	}
	return nil
}

func verifyIndex(a Access) error {
	if len(a.Index) != 1 && len(a.Index) != len(a.Array.Dims) {
		return fmt.Errorf("%s has %d dimensions, but %d subscripts here", a.Array.Name, len(a.Array.Dims), len(a.Index))
	}
	for _, index := range a.Index {
		if err := isInteger(index); err != nil {
			return err
		}
	}
	return nil
}

func verifyOp(op *Op) error {
	if !op.Code.Valid() || op.Code.Evaluator() == nil || op.Code == opgraph.Exit || op.Code == opgraph.Br || op.Code.IsOnlyInGraphs() {
		return errors.New("an operation here has no meaning in an expression")
	}
	if arity, _ := op.Code.Arity(); len(op.Args) != arity || !op.Code.Accepts(op.Form) {
		return fmt.Errorf("%s has the wrong type or number of operands", Describe(op))
	}
	for i, arg := range op.Args {
		var err error
		switch {
		case op.IsBitcast():
		case op.Code.IsConversion():
			err = hasType(arg, op.From)
		case op.Code.Role(i) == opgraph.RoleCondition, op.Code.IsShift() && i == 1:
			err = isInteger(arg)
		default:
			err = hasType(arg, op.Form.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hasType(e Expr, t opgraph.Type) error {
	if e.Type() != t {
		return fmt.Errorf("%s has type %s where %s is needed", Describe(e), e.Type(), t)
	}
	return nil
}

func isInteger(e Expr) error {
	if e.Type().IsFloat() {
		return fmt.Errorf("%s has type %s where an integer is needed", Describe(e), e.Type())
	}
	return nil
}
