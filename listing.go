// This file shows a program for OpenEdgeCGRA as its instructions.

package cgramap

import (
	"fmt"
	"slices"
	"strings"

	"cgramap/arch/openedge"
	"cgramap/mapper"
)

// Code is what one launch of OpenEdgeCGRA runs. What it points to is the program's own, so do not change that.
type Code struct {
	*openedge.Kernel
	Name       string
	FirstBlock int      // the index of its Blocks[0] in a Report's
	BlockNames []string // as its Blocks
	// Sources has, for each of its Blocks, the file whose lines the labels name, or "" if that is not at hand.
	Sources []string
}

// Code returns that of each of a Report's Regions, or nil if the machine is not OpenEdgeCGRA.
func (p *Program) Code() (all []Code) {
	if p.machine.OpenEdge == nil {
		return nil
	}
	names, first := p.blockNames(), 0
	for _, r := range p.compiled.Routines {
		c := Code{Kernel: r.Kernel, Name: r.Name, FirstBlock: first, BlockNames: names[first:][:len(r.Kernel.Blocks)], Sources: make([]string, len(r.Kernel.Blocks))}
		for i := 0; p.origin != nil && i < len(c.Sources); i++ {
			c.Sources[i] = p.origin.textOf(&p.compiled.Blocks[first+i])
		}
		all, first = append(all, c), first+len(c.Blocks)
	}
	return all
}

// Listing returns each instruction of a program for OpenEdgeCGRA, with its cycles and its operations' source lines. Other machines have none.
func (p *Program) Listing() string {
	var parts []string
	for i, c := range p.Code() {
		parts = append(parts, fmt.Sprintf("kernel %d: %d of %d instructions\n%s", i, len(c.Words), p.machine.Contexts, c.Listing(*p.machine.OpenEdge, c.BlockNames...)))
	}
	return strings.Join(parts, "\n")
}

func (p *Program) blockNames() (names []string) {
	for i := range p.compiled.Blocks {
		names = append(names, p.compiled.Blocks[i].Name)
	}
	return names
}

// describeCode adds to each block what only its instructions tell.
func (p *Program) describeCode(explains bool) {
	for _, c := range p.Code() {
		for i := range c.Blocks {
			block, chip, instructions := &p.blocks[c.FirstBlock+i], *p.machine.OpenEdge, c.SteadyState(i)
			for _, pc := range instructions {
				_, most := chip.Cycles(c.Words[pc])
				block.IICycles += most
			}
			if explains {
				block.Explanation = &mapper.Explanation{Bounds: []mapper.BoundReport{}, Failures: []mapper.Failure{}, Remedies: []mapper.Remedy{}, Use: c.use(chip, instructions, block.IICycles)}
			}
			if bound := p.compiled.Blocks[c.FirstBlock+i].Placement.Bound; explains && c.Blocks[i].IsLoop {
				bound.Binds = true
				block.Explanation.Bounds = []mapper.BoundReport{bound}
			}
		}
	}
	if explains {
		p.listing = p.Listing()
	}
}

// use counts what some instructions take, in so many cycles. A register counts if any of them names it.
func (c Code) use(chip openedge.Chip, instructions []int, cycles int) []mapper.Use {
	const neighbours = 4
	var operations, accesses, links int
	registers := map[[2]int]bool{}
	for _, pc := range instructions {
		for cell, o := range c.Operations(pc) {
			operations, links = operations+1, links+len(slices.Compact(slices.Sorted(slices.Values(chip.Reads(cell, o)))))
			if o.Opcode.Accesses() {
				accesses++
			}
			for r := range openedge.Registers {
				if name := openedge.R0 + openedge.Source(r); o.A == name || o.B == name || o.Writes && int(o.Register) == r {
					registers[[2]int{int(cell), r}] = true
				}
			}
		}
	}
	slots := chip.Cells() * len(instructions)
	return []mapper.Use{
		{Resource: "units", Used: operations, Slots: slots}, {Resource: "memory ports", Used: accesses, Slots: chip.Cols * cycles},
		{Resource: "links", Used: links, Slots: neighbours * slots}, {Resource: "registers", Used: len(registers), Slots: chip.Cells() * openedge.Registers},
	}
}
