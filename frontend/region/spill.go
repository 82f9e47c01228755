// This file moves the coldest variables to the device's memory, for a routine that has more than the registers hold.
// A block loads such a variable if it needs it, and stores it if it leaves a new value.

package region

import (
	"cmp"
	"slices"

	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// spill leaves so many variables in registers, and returns the arrays that it has made for the others.
func (f *flow) spill(kept int, names ir.Names) (arrays []*ir.Array) {
	variables := f.byHeat()
	slots, ofType := map[*ir.Var]ir.Access{}, map[opgraph.Type]*ir.Array{}
	variables = variables[min(kept, len(variables)):]
	for _, v := range variables {
		if ofType[v.Scalar] == nil {
			ofType[v.Scalar] = &ir.Array{Name: names.Fresh("spill"), Elem: ir.Elem{Scalar: v.Scalar}, Dims: []ir.Dim{{Len: ir.Int(0)}}}
			arrays = append(arrays, ofType[v.Scalar])
		}
		a := ofType[v.Scalar]
		used, _ := ir.IntValue(a.Dims[0].Len)
		slots[v], a.Dims[0].Len = ir.Access{Array: a, Index: []ir.Expr{ir.Int(int(used))}}, ir.Int(int(used)+1)
	}
	for _, b := range f.blocks {
		var loads, stores []step
		s, out := f.summaryOf(b), f.liveOut(b)
		for _, v := range variables {
			if b.liveIn[v] && b.loop == nil {
				loads = append(loads, step{variable: v, value: &ir.Load{Access: slots[v]}, line: b.pos.Line})
			}
			if value := s.values[v]; out[v] && value != nil && value.expr != ir.Expr(v) {
				stores = append(stores, step{access: slots[v], value: v, line: b.pos.Line})
			}
		}
		b.steps, b.summary = slices.Concat(loads, b.steps, stores), nil
	}
	f.prune()
	return arrays
}

// byHeat returns the variables that outlive a block and could be spilled, those that are touched most often first.
func (f *flow) byHeat() (variables []*ir.Var) {
	heat, outlives := map[*ir.Var]float64{}, analysis.Vars{}
	for _, b := range f.blocks {
		for v := range b.liveIn {
			outlives[v] = !f.isPort[v]
		}
	}
	for _, b := range f.blocks {
		touch := func(v *ir.Var) {
			if _, isKnown := heat[v]; !isKnown && outlives[v] {
				variables = append(variables, v)
			}
			heat[v] += b.weight
		}
		s := f.summaryOf(b)
		for _, v := range s.assigned {
			touch(v)
		}
		f.needed(s, f.liveOut(b), func(t *term) {
			if v, isVar := t.expr.(*ir.Var); isVar {
				touch(v)
			}
		})
	}
	slices.SortStableFunc(variables, func(a, b *ir.Var) int { return cmp.Compare(heat[b], heat[a]) })
	return variables
}
