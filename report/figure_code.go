// This file draws a program for OpenEdgeCGRA: the operations of each cell, and the links that they read.

package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap"
	"cgramap/arch"
	"cgramap/arch/openedge"
	"cgramap/internal/diag"
)

func codeFigure(code []cgramap.Code, m *arch.Machine) []byte {
	f := &figure{}
	for number, c := range code {
		f.code(number, c, m)
	}
	f.paragraph(plainLetters, max(f.width, figureWidth), "A cell lists its operations as instruction: operation; bold ones are those that a loop repeats. "+
		"A black link is read in the instructions that it names, and a grey one never.")
	return f.svg()
}

func (f *figure) code(number int, c cgramap.Code, m *arch.Machine) {
	const padding, gap, slack = 4, 50, 1.15 // capitals grow most where a wider font stands in
	chip := *m.OpenEdge
	tileOf := func(cell openedge.Cell) arch.Tile { return arch.Tile{Row: chip.Row(cell), Col: chip.Col(cell)} }
	lines, carried := map[arch.Tile][]tileLine{}, map[tilePair][]string{}
	width, height := 40.0, 30.0
	for pc := range c.Words {
		letters := plainLetters
		if block := c.BlockOf(pc); c.Blocks[block].IsLoop && slices.Contains(c.SteadyState(block), pc) {
			letters = boldLetters
		}
		for cell, o := range c.Operations(pc) {
			tile, text := tileOf(cell), fmt.Sprintf("%d: %s", pc, o.FullText())
			lines[tile] = append(lines[tile], tileLine{text, letters})
			width, height = max(width, slack*letters.width(text)+2*padding), max(height, float64(figureLine*len(lines[tile])+2*padding))
			for _, from := range chip.Reads(cell, o) {
				carried[tilePair{tileOf(from), tile}] = append(carried[tilePair{tileOf(from), tile}], strconv.Itoa(pc))
			}
		}
	}
	plan := newFloorplan(linkedTiles(m), wholeArray(m), width, height, gap)
	textWidth := max(plan.size()[0], figureWidth)
	f.paragraph(titleLetters, textWidth, fmt.Sprintf("Kernel %d on %s: %s", number, m.Name, diag.Count(len(c.Words), "instruction")))
	for i, b := range c.Blocks {
		if b.IsLoop {
			f.paragraph(plainLetters, textWidth, fmt.Sprintf("The loop %s lies in %s, and repeats %s.", c.BlockNames[i], instructionRanges(b.Instructions), instructionRanges(c.SteadyState(i))))
		}
	}
	stock := stockOf(m)
	for _, s := range stock {
		s.memory = false // all cells load and store, so shading would say nothing
	}
	f.tiles(plan, stock, func(tile arch.Tile) bool { return len(lines[tile]) > 0 })
	for _, tile := range plan.box.tiles() {
		for i, line := range lines[tile] {
			f.text(line.lettering, plan.at(tile, -1, -1, padding, padding+figureLine*(float64(i)+0.5)), 0, line.text)
		}
	}
	f.links(plan, carried, "reads")
}

// instructionRanges writes as in "instructions 2..5, 9".
func instructionRanges(instructions []int) string {
	if len(instructions) == 1 {
		return fmt.Sprint("instruction ", instructions[0])
	}
	var ranges []string
	for rest := slices.Sorted(slices.Values(instructions)); len(rest) > 0; {
		length := 1
		for length < len(rest) && rest[length] == rest[0]+length {
			length++
		}
		text := strconv.Itoa(rest[0])
		if length > 1 {
			text += fmt.Sprint("..", rest[length-1])
		}
		ranges, rest = append(ranges, text), rest[length:]
	}
	return "instructions " + strings.Join(ranges, ", ")
}
