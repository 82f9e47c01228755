package cprint

import (
	"slices"

	"cgramap/frontend/ir"
)

// spans says how far each statement and variable reaches, by the numbers of statements in the order of the text.
type spans struct {
	end             map[ir.Stmt]int // the last statement inside it, or itself
	lastUse         map[*ir.Var]int
	declaredInPlace map[*ir.Var]bool // it is assigned before all its uses, and in a block that holds them
	firstSet        map[*ir.Var]ir.Stmt
}

func spansOf(body ir.Block) *spans {
	s := &spans{map[ir.Stmt]int{}, map[*ir.Var]int{}, map[*ir.Var]bool{}, map[*ir.Var]ir.Stmt{}}
	s.number(body, 0)
	var steps []ir.Stmt // the head of a for loop has no room for their declarations
	for loop := range ir.Find[*ir.Loop](body) {
		steps = append(steps, loop.Next...)
	}
	for _, b := range blocksOf(body) {
		for _, stmt := range b {
			for _, v := range ir.Targets(stmt) {
				if s.firstSet[*v] == stmt && s.lastUse[*v] <= s.end[b[len(b)-1]] && !slices.Contains(steps, stmt) {
					s.declaredInPlace[*v] = true
				}
			}
		}
	}
	return s
}

// number gives b's statements the numbers after last, and returns the highest.
func (s *spans) number(b ir.Block, last int) int {
	for _, stmt := range b {
		last++
		for _, e := range ir.Exprs(stmt) {
			ir.Inspect(*e, func(e ir.Expr) {
				if v, ok := e.(*ir.Var); ok {
					s.lastUse[v] = last
				}
			})
		}
		for _, v := range ir.Targets(stmt) {
			if s.lastUse[*v] == 0 {
				s.firstSet[*v] = stmt
			}
			s.lastUse[*v] = last
		}
		for _, inner := range ir.Blocks(stmt) {
			last = s.number(*inner, last)
		}
		s.end[stmt] = last
	}
	return last
}

// blocksOf returns body and every block inside it.
func blocksOf(body ir.Block) []ir.Block {
	blocks := []ir.Block{body}
	for s := range body.All() {
		for _, inner := range ir.Blocks(s) {
			blocks = append(blocks, *inner)
		}
	}
	return blocks
}
