// This file makes use of what the host program shows about the values that it gives to each launch.

package region

import (
	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// startFromLiterals gives the routine's variables the literals that the host assigns them just before the launch.
func (f *flow) startFromLiterals(before ir.Block) {
	latest := map[ir.Expr]ir.Expr{}
	for _, s := range before {
		if assign, isAssign := s.(*ir.Assign); isAssign {
			latest[assign.Var] = assign.Value
		} else {
			clear(latest)
		}
	}
	entry := f.blocks[0]
	for i := range entry.steps {
		if literal, isLiteral := latest[entry.steps[i].value].(*ir.Const); isLiteral {
			entry.steps[i].value, entry.summary = literal, nil
		}
	}
}

// DescribeLiveIns fills in the LiveIns of the routines that [Form] has returned for p.
func DescribeLiveIns(p *ir.Program, routines []Routine) {
	for _, f := range p.Funcs {
		widened := widenedIn(f)
		for launch := range ir.Find[*ir.Launch](f.Body) {
			types := map[string]opgraph.Type{}
			for _, in := range launch.LiveIns {
				types[in.Name] = in.Value.Type()
				if v, isVar := in.Value.(*ir.Var); isVar && widened[v] != nil {
					types[in.Name] = widened[v].From
				}
			}
			routines[launch.Loop].LiveIns = types
		}
	}
}

// widenedIn returns the variables whose only value is a narrower integer, each with its cast.
func widenedIn(f *ir.Func) map[*ir.Var]*ir.Op {
	casts, isAssigned := map[*ir.Var]*ir.Op{}, analysis.Vars{}
	for _, p := range f.Params {
		isAssigned[p.Var] = true
	}
	for s := range f.Body.All() {
		for _, target := range ir.Targets(s) {
			delete(casts, *target)
			if assign, isAssign := s.(*ir.Assign); isAssign && !isAssigned[*target] {
				if op, isOp := assign.Value.(*ir.Op); isOp && op.Code == opgraph.Cast && analysis.KeepsValue(op) {
					casts[*target] = op
				}
			}
			isAssigned[*target] = true
		}
	}
	return casts
}
