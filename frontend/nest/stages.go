// This file unrolls loops that are not counted, but whose course follows from constants, as that of a transform's stages does.
// Each copy gets the constants that its variables have, so the loops inside it may become counted ones.

package nest

import (
	"cgramap/frontend/analysis"
	"cgramap/frontend/ir"
)

// constants is the variables whose values are known at some place.
type constants analysis.Bindings

// constantsAfter returns what the assignments at the end of a block leave.
func constantsAfter(b ir.Block) constants {
	start, known := len(b), constants{}
	for start > 0 {
		if _, isAssign := b[start-1].(*ir.Assign); !isAssign {
			break
		}
		start--
	}
	known.pass(b[start:].Clone())
	return known
}

// pass writes the constants into some statements, and then holds those that are known after them.
func (c constants) pass(b ir.Block) {
	for i, s := range b {
		assign, isAssign := s.(*ir.Assign)
		if isAssign {
			assign.Value = analysis.Bindings(c).In(assign.Value)
		}
		for _, v := range b[i : i+1].Assigned() {
			delete(c, v)
		}
		if !isAssign {
			analysis.Bindings(c).Apply(b[i : i+1])
		} else if _, isConstant := ir.IntValue(assign.Value); isConstant {
			c[assign.Var] = assign.Value
		}
	}
}

// stagesOf returns a copy of each iteration, if constants decide every test of a short loop. Before precedes it in its block.
func stagesOf(loop *ir.Loop, before ir.Block) (stages []ir.Block) {
	const short = 32
	known := constantsAfter(before)
	for len(stages) <= short {
		switch goesOn, isDecided := ir.IntValue(analysis.Bindings(known).In(loop.Cond)); {
		case !isDecided:
			return nil
		case goesOn == 0:
			return stages
		}
		body := analysis.Iteration(loop)
		if analysis.Escape(body) != nil || checkCopies(body, int64(len(stages)+1)) != nil {
			return nil
		}
		known.pass(body)
		stages = append(stages, body)
	}
	return nil
}

// assignments returns statements that give the variables of a loop the constants that they have already.
func (c constants) assignments(loop *ir.Loop) (b ir.Block) {
	for _, v := range (ir.Block{loop}).Assigned() {
		if c[v] != nil {
			b = append(b, &ir.Assign{At: loop.At, Var: v, Value: c[v]})
		}
	}
	return b
}
