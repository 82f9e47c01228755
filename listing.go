// This file shows a program for OpenEdgeCGRA as its instructions.

package cgramap

import (
	"fmt"
	"strings"

	"cgramap/arch/openedge"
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
