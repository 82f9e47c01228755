// This file draws a machine: its tiles, what each holds, and the links between them.

package report

import (
	"fmt"
	"strings"

	"cgramap/arch"
	"cgramap/internal/diag"
)

// MachineFigure returns an SVG picture of a machine's tiles and links, with a key to its kinds of units.
func MachineFigure(m *arch.Machine) []byte {
	const gap = 26
	kinds, stock, inside := DescribeMachine(m).Units, stockOf(m), map[arch.Tile][]string{}
	width, most, memory := 40.0, 1, false
	for i, kind := range kinds {
		for _, at := range kind.Tiles {
			tile := arch.Tile{Row: at[0], Col: at[1]}
			inside[tile] = append(inside[tile], fmt.Sprint("u", i+1))
			most, memory = max(most, len(inside[tile])), memory || stock[tile].memory
		}
	}
	plan := newFloorplan(linkedTiles(m), wholeArray(m), width, max(width, float64(figureLine*(most+2))), gap)
	textWidth, f := max(plan.size()[0], figureWidth), &figure{}

	f.paragraph(titleLetters, textWidth, fmt.Sprintf("%s: %d×%d tiles, %d-bit words", m.Name, m.Rows, m.Cols, m.Bits))
	f.paragraph(plainLetters, textWidth, m.Description)
	f.tiles(plan, stock, func(arch.Tile) bool { return true })
	for _, link := range plan.links {
		f.arrow(link.points, figureInk, 0.6)
	}
	for _, tile := range plan.box.tiles() {
		registers := stock[tile].registers
		y := -figureLine * float64(len(inside[tile])+min(registers, 1)-1) / 2
		for _, unit := range inside[tile] {
			f.text(boldLetters, plan.at(tile, 0, 0, 0, y), 0.5, unit)
			y += figureLine
		}
		if registers > 0 {
			f.text(smallLetters, plan.at(tile, 0, 0, 0, y), 0.5, diag.Count(registers, "reg"))
		}
	}

	key := "An arrow is one or more wires between two tiles."
	if memory {
		key += " Shaded tiles load and store."
	}
	if m.Banks > 0 {
		key += fmt.Sprintf(" Memory has %s.", diag.Count(m.Banks, "bank"))
	}
	f.paragraph(plainLetters, textWidth, key+" Registers on links are not counted, and a shared file counts in its first tile.")
	for i, kind := range kinds {
		traits, timings, _ := strings.Cut(kind.String(), "\n")
		f.section(spot{0, 3})
		f.paragraph(boldLetters, textWidth, fmt.Sprintf("u%d: %s with %s", i+1, diag.Count(len(kind.Tiles), "unit"), traits))
		for timing := range strings.Lines(strings.ReplaceAll(timings, "\n   ", "")) {
			f.paragraph(smallLetters, textWidth, timing)
		}
	}
	return f.svg()
}
