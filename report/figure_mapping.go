// This file draws a mapping: the operations in each tile, and the links that carry values.

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap"
	"cgramap/arch"
	"cgramap/internal/diag"
)

// MappingFigure returns an SVG picture of each loop of a program on its machine, one below the other, and then of each straight block.
// For OpenEdgeCGRA it shows each kernel.
func MappingFigure(p *cgramap.Program) ([]byte, error) {
	if code := p.Code(); len(code) > 0 {
		return codeFigure(code, p.Machine().Machine), nil
	}
	blocks, err := p.BlockAnatomy()
	if err != nil {
		return nil, err
	}
	f, m := &figure{}, p.Machine().Machine
	pairs, stock := linkedTiles(m), stockOf(m)
	for _, isStraight := range []bool{false, true} {
		for i := range blocks {
			if blocks[i].Mapping.IsStraight == isStraight {
				f.block(&blocks[i], pairs, stock)
			}
		}
	}
	key := "A tile lists its operations as number: opcode @ cycle; bold ones lie on a recurrence that binds II. Shaded tiles load and store. " +
		"A black link carries the values of the operations or variables that it names, and a grey one is idle."
	if len(blocks) == 0 {
		key = fmt.Sprintf("No loop of %s is on the array.", p.Kernel().Name)
	}
	f.paragraph(plainLetters, max(f.width, figureWidth), key)
	return f.svg(), nil
}

type tileLine struct {
	text string
	lettering
}

// tileLines lists each tile's operations, and returns their numbers, which follow the order in which they start.
func tileLines(o *occupancy) (lines map[arch.Tile][]tileLine, numbers []int) {
	const mostLines, longestName = 12, 14
	order := make([]int, len(o.Placement))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(o.Placement[a].Cycle, o.Placement[b].Cycle) })
	lines, numbers = map[arch.Tile][]tileLine{}, make([]int, len(order))
	binding := o.bindingCycle()
	for rank, i := range order {
		p, letters := o.Placement[i], plainLetters
		numbers[i] = rank + 1
		if slices.Contains(binding, i) {
			letters = boldLetters
		}
		what := strings.TrimSpace(o.Machine.FunctionName(p.Function) + " " + legible(o.Graph.Nodes[p.Node].Array, longestName))
		tile := o.Machine.Units[p.Unit].Tile
		lines[tile] = append(lines[tile], tileLine{fmt.Sprintf("%d: %s @%d", rank+1, what, p.Cycle), letters})
	}
	for tile, own := range lines {
		if len(own) > mostLines {
			lines[tile] = append(own[:mostLines-1], tileLine{fmt.Sprintf("and %d more", len(own)-mostLines+1), plainLetters})
		}
	}
	return lines, numbers
}

// block shows of a large array, and for a straight block, only the tiles in use.
func (f *figure) block(a *cgramap.Anatomy, pairs []tilePair, stock map[arch.Tile]*tileStock) {
	const padding, mostTiles, longestVariable = 4, 36, 6
	o := newOccupancy(a)
	lines, numbers := tileLines(o)
	width, height := 40.0, 30.0
	for _, own := range lines {
		height = max(height, float64(figureLine*len(own)+2*padding))
		for _, line := range own {
			width = max(width, line.width(line.text)+2*padding)
		}
	}
	m, bound, title := o.Machine, o.Bound(), fmt.Sprintf("%s on %s: II %d", a.Name, o.Machine.Name, o.II)
	if o.IsStraight {
		bound, title = highestOf(a.Explain().Bounds), fmt.Sprintf("%s: a straight block of %s", a.Name, diag.Count(o.II, "cycle"))
	}
	box, caption := wholeArray(m), fmt.Sprintf("%s; the bound is %d, from %s.", diag.Count(len(o.Placement), "operation"), bound.II, bound.Cause)
	if used := o.usedBox(); (o.IsStraight || m.Rows*m.Cols > mostTiles) && used != box {
		box, caption = used, caption+fmt.Sprintf(" Of the %d×%d tiles, those not shown are idle.", m.Rows, m.Cols)
	}
	gap := 34.0
	if slices.ContainsFunc(pairs, tilePair.crowdsGaps) {
		gap = 50
	}
	plan := newFloorplan(pairs, box, width, height, gap)
	textWidth := max(plan.size()[0], figureWidth)
	f.paragraph(titleLetters, textWidth, title)
	f.paragraph(plainLetters, textWidth, caption)
	f.tiles(plan, stock, func(tile arch.Tile) bool { return len(lines[tile]) > 0 })
	for _, tile := range box.tiles() {
		for i, line := range lines[tile] {
			f.text(line.lettering, plan.at(tile, -1, 0, padding, figureLine*(float64(i)-float64(len(lines[tile])-1)/2)), 0, line.text)
		}
	}
	carried := map[tilePair][]string{}
	for _, h := range o.holdings {
		if h.kind == onLink && h.producer == noProducer {
			carried[h.tilePair] = append(carried[h.tilePair], legible(o.valueOf(h.origin).Name, longestVariable))
		} else if h.kind == onLink {
			carried[h.tilePair] = append(carried[h.tilePair], strconv.Itoa(numbers[h.producer]))
		}
	}
	f.links(plan, carried, "values")
}

// crowdsGaps is true of all links but those to the four nearest tiles.
func (p tilePair) crowdsGaps() bool {
	x, y := p.heading()
	return p.span() > 1 || x*y != 0
}

// links draws idle links under busy ones, and those under all labels. A label that would be too long counts what they carry.
func (f *figure) links(plan *floorplan, carried map[tilePair][]string, what string) {
	const widestLabel = 30
	var busy []plannedLink
	for _, link := range plan.links {
		if len(carried[link.tilePair]) > 0 {
			busy = append(busy, link)
		} else {
			f.arrow(link.points, figureFaint, 0.4)
		}
	}
	for _, link := range busy {
		f.arrow(link.points, figureInk, 1.1)
	}
	for _, link := range busy {
		names := slices.Compact(slices.SortedFunc(slices.Values(carried[link.tilePair]), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }))
		label := strings.Join(names, ",")
		if len(names) > 1 && smallLetters.width(label) > widestLabel {
			label = fmt.Sprint(len(names), " ", what)
		}
		width := smallLetters.width(label)
		f.rectangle(figurePaper, spot{link.label[0] - link.left*width - 0.5, link.label[1] - 3.5}, width+1, 7)
		f.text(smallLetters, link.label, link.left, label)
	}
}
