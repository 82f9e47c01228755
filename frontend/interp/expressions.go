package interp

import (
	"cmp"
	"encoding/binary"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

type evaluator func(*machine) opgraph.Word

func (c *compiler) expr(e ir.Expr) evaluator {
	switch e := e.(type) {
	case *ir.Var:
		place := c.current.vars[e]
		return func(m *machine) opgraph.Word { return m.vars[place] }
	case *ir.Load:
		element := c.watched(e.Access, false)
		if e.Array.Scalar.Size() == 8 { // which needs no extension, and so no call
			return func(m *machine) opgraph.Word {
				m.Loads++
				elements, i := element(m)
				return opgraph.Word(binary.LittleEndian.Uint64(elements.Bytes[8*i : 8*i+8]))
			}
		}
		if e.Packed {
			return func(m *machine) opgraph.Word {
				m.Loads++
				if elements, i := element(m); i+elements.Type.Lanes() <= elements.Len() {
					return elements.Packed(i)
				}
				return 0 // it was moved out of a loop, from under a false condition
			}
		}
		return func(m *machine) opgraph.Word {
			m.Loads++
			elements, i := element(m)
			return elements.At(i)
		}
	case *ir.Origin:
		array := c.view(cmp.Or(e.Array.Host, e.Array))
		return func(m *machine) opgraph.Word {
			v := array(m)
			return opgraph.Word(int64(v.address) + v.origin)
		}
	case *ir.Op:
		return c.operation(e)
	}
	word := e.(*ir.Const).Word
	return func(*machine) opgraph.Word { return word }
}

func (c *compiler) operation(op *ir.Op) evaluator {
	evaluate, form, first := op.Code.Evaluator(), op.Form, c.expr(op.Args[0])
	if tap := c.machine.options.Taps[op]; tap != nil {
		return func(m *machine) opgraph.Word { word := first(m); tap(word); return word }
	}
	if op.Code.Class() == opgraph.ClassMath { // pow and the like take as long as many steps
		operand := first
		first = func(m *machine) opgraph.Word { m.otherSteps += 16; return operand(m) }
	}
	if ir.IsCheckedConversion(op) && !c.unchecked {
		return c.checkedConversion(op, first)
	}
	if op.Code == opgraph.Clz && !c.unchecked {
		return c.checkedCount(op, first)
	}
	if len(op.Args) == 1 {
		return func(m *machine) opgraph.Word { m.Operations++; return evaluate(form, first(m), 0, 0) }
	}
	second := c.expr(op.Args[1])
	switch {
	case op.Code == opgraph.Select:
		first, third := c.tallied(op, first), c.expr(op.Args[2])
		return func(m *machine) opgraph.Word {
			m.Operations++
			if first(m) != 0 {
				return second(m)
			}
			return third(m)
		}
	case ir.IsDivision(op.Code) && !c.unchecked:
		return c.checkedDivision(op, first, second)
	}
	// The commonest operands are read in place, which saves a call for each.
	left, isLeftVar := c.place(op.Args[0])
	right, isRightVar := c.place(op.Args[1])
	switch literal, isConst := op.Args[1].(*ir.Const); {
	case isLeftVar && isRightVar:
		return func(m *machine) opgraph.Word { m.Operations++; return evaluate(form, m.vars[left], m.vars[right], 0) }
	case isLeftVar && isConst:
		return func(m *machine) opgraph.Word { m.Operations++; return evaluate(form, m.vars[left], literal.Word, 0) }
	case isConst:
		return func(m *machine) opgraph.Word { m.Operations++; return evaluate(form, first(m), literal.Word, 0) }
	}
	return func(m *machine) opgraph.Word { m.Operations++; return evaluate(form, first(m), second(m), 0) }
}

// place returns where the frame holds e, if that is a variable.
func (c *compiler) place(e ir.Expr) (place int, isVar bool) {
	v, isVar := e.(*ir.Var)
	return c.current.vars[v], isVar
}

func (c *compiler) view(a *ir.Array) func(*machine) view {
	if place, isParam := c.current.views[a]; isParam {
		return func(m *machine) view { return m.views[place] }
	}
	if a.Host != nil && c.machine.windows != nil {
		return c.windowView(a)
	}
	whole := c.machine.regions[a.Name]
	if a.Host != nil {
		whole = c.deviceCopy(a)
	}
	return func(*machine) view { return whole }
}

// locator returns an array and the index of an element in it.
type locator func(*machine) (*opgraph.Elements, int)

// element compiles an access. In unchecked code, one that is out of bounds gets a zero of its own.
func (c *compiler) element(a ir.Access) locator {
	array, pos, unchecked := c.view(a.Array), c.pos, c.unchecked
	if isWindow := a.Array.Host != nil && c.machine.windows != nil; c.machine.options.ChecksEveryAccess && !isWindow { // a driver knows a window's ends
		unchecked = false
	}
	outside := func(fault Fault, format string, args ...any) (*opgraph.Elements, int) {
		if unchecked {
			return new(opgraph.NewElements(a.Array.Scalar, 1)), 0
		}
		fault.Diagnostic = diag.Errorf(pos, "out of bounds: "+format, args...)
		panic(abort{new(fault)})
	}
	outermost := c.expr(ir.Int(0))
	var subscripts, extents []evaluator
	for dim, index := range a.Index {
		if dim == 0 {
			outermost = c.expr(index)
		} else {
			subscripts, extents = append(subscripts, c.expr(index)), append(extents, c.expr(a.Array.Dims[dim].Len))
		}
	}
	general := func(m *machine) (*opgraph.Elements, int) {
		v := array(m)
		first := int64(outermost(m))
		flat, stride := first, int64(1)
		for i, subscript := range subscripts {
			index, extent := int64(subscript(m)), int64(extents[i](m))
			if index < 0 || index >= extent {
				return outside(Fault{Culprits: a.Index[i+1 : i+2], Index: index, Extent: extent},
					"subscript %d of %s is %d, but that dimension has %d elements", i+2, a.Array.Name, index, extent)
			}
			flat, stride = flat*extent+index, stride*extent
			m.Operations += 2
		}
		flat += v.origin
		if length := v.length; flat < 0 || flat >= length || first != int64(int32(first)) {
			fault := Fault{Culprits: a.Index[:min(len(a.Index), 1)], Array: v.name, Index: first + v.origin/stride, Extent: length / stride}
			if len(subscripts) > 0 {
				return outside(fault, "subscript 1 of %s is %d, but that dimension has %d elements", v.name, fault.Index, fault.Extent)
			}
			return outside(fault, "%s[%d], but %s has %d elements", v.name, flat, v.name, length)
		}
		v.reach = max(v.reach, flat+1)
		return &v.Elements, int(flat)
	}
	return c.plainElement(a, general)
}

// plainElement speeds up a[i] and a[i][j] of a parameter, where i and j are variables. It leaves the rest, and all faults, to general.
func (c *compiler) plainElement(a ir.Access, general locator) locator {
	param, isParam := c.current.views[a.Array]
	if !isParam || len(a.Index) != 1 && len(a.Index) != 2 {
		return general
	}
	first, isFirstVar := c.place(a.Index[0])
	last, isLastVar := c.place(a.Index[len(a.Index)-1])
	stride, columns, isFixed, operations := int64(0), int64(ir.MaxElements), true, int64(0)
	if len(a.Index) == 2 {
		columns, isFixed = ir.IntValue(a.Array.Dims[1].Len)
		stride, operations = columns, 2
	}
	if !isFirstVar || !isLastVar || !isFixed {
		return general
	}
	return func(m *machine) (*opgraph.Elements, int) {
		v, row, column := m.views[param], int64(m.vars[first]), int64(m.vars[last])
		flat := v.origin + row*stride + column
		if column < 0 || column >= columns || row != int64(int32(row)) || flat < 0 || flat >= v.length {
			return general(m)
		}
		m.Operations += operations
		v.reach = max(v.reach, flat+1)
		return &v.Elements, int(flat)
	}
}
