// This file traces which inputs may flow into which variables and arrays, to tell sizes from data and to find the inputs behind a fault.
// It only guides the choice of inputs, so it may be wrong either way.

package inputs

import (
	"slices"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// holder is a variable or an array.
type holder struct {
	variable *ir.Var
	array    *ir.Array
}

// influence says which holders' values flow into which, without regard to the order of statements.
type influence struct {
	data    map[holder][]holder
	control map[holder][]holder // from a loop's tests to its counters
	limits  []holder            // what loops count up to or down from
	links   map[holder][]holder // from an array to what its subscripts are made of
	starts  []holder            // where the loops that count up start
}

// reads returns the holders that e's value is made of. That leaves out subscripts and the conditions of selects.
func reads(e ir.Expr) []holder { return appendReads(nil, e) }

func appendReads(holders []holder, e ir.Expr) []holder {
	switch e := e.(type) {
	case *ir.Var:
		return append(holders, holder{variable: e})
	case *ir.Load:
		return append(holders, holder{array: e.Array})
	case *ir.Op:
		for i, arg := range e.Args {
			if e.Code != opgraph.Select || i > 0 {
				holders = appendReads(holders, arg)
			}
		}
	}
	return holders
}

func trace(p *ir.Program) *influence {
	in := &influence{data: map[holder][]holder{}, control: map[holder][]holder{}, links: map[holder][]holder{}}
	funcs, recursive := ir.FuncsByName(p), ir.Recursive(p)
	for _, f := range p.Funcs {
		for _, a := range f.Arrays() {
			for _, dim := range a.Dims {
				in.limits = append(in.limits, reads(dim.Len)...)
			}
		}
		f.Body.Inspect(func(e ir.Expr) {
			if load, ok := e.(*ir.Load); ok && len(load.Index) == 1 {
				in.links[holder{array: load.Array}] = append(in.links[holder{array: load.Array}], reads(load.Index[0])...)
			}
		})
		for s := range f.Body.All() {
			switch s := s.(type) {
			case *ir.Assign:
				in.flow(holder{variable: s.Var}, reads(s.Value)...)
			case *ir.Store:
				in.flow(holder{array: s.Array}, reads(s.Value)...)
			case *ir.Call:
				in.call(s, funcs[s.Callee])
			case *ir.Loop:
				in.loop(s)
			case *ir.If:
				if recursive[f] && !ir.ReadsMemory(s.Cond) {
					in.recursionTest(f, s.Cond)
				}
			}
		}
	}
	return in
}

func (in *influence) flow(to holder, from ...holder) { in.data[to] = append(in.data[to], from...) }

func (in *influence) call(call *ir.Call, callee *ir.Func) {
	for i, param := range callee.Params {
		formal, arg := holder{param.Var, param.Array}, call.Args[i]
		if arg.Array == nil {
			in.flow(formal, reads(arg.Value)...)
		} else {
			in.flow(formal, holder{array: arg.Array})
			in.flow(holder{array: arg.Array}, formal)
		}
	}
	for i, result := range call.Results {
		in.flow(holder{variable: result}, holder{variable: callee.Results[i]})
	}
}

// recursionTest takes as limits the variables that a recursive function tests, except
// for the lower end of a range: what is subtracted, or the earlier of two parameters that are compared.
func (in *influence) recursionTest(f *ir.Func, cond ir.Expr) {
	op, isOp := cond.(*ir.Op)
	if !isOp {
		in.limits = append(in.limits, reads(cond)...)
		return
	}
	operands := op.Args
	position := func(e ir.Expr) int {
		return slices.IndexFunc(f.Params, func(p ir.Param) bool { return ir.Expr(p.Var) == e })
	}
	switch first, last := position(operands[0]), position(operands[len(operands)-1]); {
	case op.Code == opgraph.Sub, op.Code.IsComparison() && last >= 0 && first > last:
		operands = operands[:1]
	case op.Code.IsComparison() && first >= 0 && last > first:
		operands = operands[1:]
	}
	for _, operand := range operands {
		in.recursionTest(f, operand)
	}
}

func (in *influence) loop(loop *ir.Loop) {
	tests := []ir.Expr{loop.Cond}
	for branch := range ir.Find[*ir.If](ir.Block{loop}) {
		if len(branch.Then) == 1 && ir.JumpsTo(branch.Then, loop.Label) && ir.IsInt(loop.Cond, 1) {
			tests = append(tests, ir.Not(branch.Cond))
		}
	}
	assigned := ir.Block{loop}.Assigned()
	counters := steppedIn(loop)
	var tested []holder
	for _, test := range tests {
		ir.Inspect(test, func(e ir.Expr) {
			op, ok := e.(*ir.Op)
			if !ok || !op.Code.IsComparison() {
				return
			}
			lesser, greater := reads(op.Args[0]), reads(op.Args[1])
			tested, in.limits = slices.Concat(tested, lesser, greater), append(in.limits, greater...)
			if op.Code.IsCommutative() {
				in.limits = append(in.limits, lesser...)
			} else {
				in.starts = append(in.starts, slices.DeleteFunc(lesser, func(h holder) bool { return !counters[h] })...)
			}
		})
	}
	for _, v := range assigned {
		in.control[holder{variable: v}] = append(in.control[holder{variable: v}], tested...)
	}
}

// steppedIn returns the variables to which a loop adds a step. One that only takes elements in turn, as in a sort or a search, is no counter.
func steppedIn(loop *ir.Loop) map[holder]bool {
	counters := map[holder]bool{}
	for assign := range ir.Find[*ir.Assign](ir.Block{loop}) {
		value := assign.Value
		if cast, ok := value.(*ir.Op); ok && cast.Code.IsConversion() {
			value = cast.Args[0]
		}
		h, terms := holder{variable: assign.Var}, reads(value)
		if sum, ok := value.(*ir.Op); ok && sum.Code == opgraph.Add && !ir.ReadsMemory(sum) && (len(terms) == 1 || slices.Contains(terms, h)) {
			counters[h] = true
		}
	}
	return counters
}

// isLinked reports whether an array's elements are subscripts of that array, as in a linked list.
func (in *influence) isLinked(array holder) bool {
	for alias := range in.sources([]holder{array}, false) {
		if in.sources(in.links[alias], false)[array] {
			return true
		}
	}
	return false
}

// sources returns the given holders and all that flow into them, through loops' tests too if asked.
func (in *influence) sources(of []holder, throughControl bool) map[holder]bool {
	found := map[holder]bool{}
	for pending := slices.Clone(of); len(pending) > 0; pending = pending[1:] {
		if h := pending[0]; !found[h] {
			found[h] = true
			pending = append(pending, in.data[h]...)
			if throughControl {
				pending = append(pending, in.control[h]...)
			}
		}
	}
	return found
}
