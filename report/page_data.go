// This file is what the page's script reads. Tiles count row by row, and everything else refers to things by index.

package report

import (
	"cmp"
	"slices"
	"strings"

	"cgramap"
	"cgramap/arch"
	"cgramap/mapper"
	"cgramap/opgraph"
)

type pageData struct {
	Report  *cgramap.Report `json:"report"`
	From    int64           `json:"from"`
	Array   pageArray       `json:"array"`
	Sources []pageSource    `json:"sources"`
	Blocks  []pageBlock     `json:"blocks"`
	Code    *pageCode       `json:"code,omitempty"` // for OpenEdgeCGRA, whose Blocks have only their Parts
}

type pageArray struct {
	Rows     int        `json:"rows"`
	Cols     int        `json:"cols"`
	TileSize spot       `json:"tileSize"`
	Tiles    []pageTile `json:"tiles"`
	Links    []pageLink `json:"links"`
}

type pageTile struct {
	At        spot `json:"at"`
	Units     int  `json:"units"`
	Registers int  `json:"registers"`
	Memory    bool `json:"memory,omitempty"`
}

type pageLink struct {
	From   int     `json:"from"`
	To     int     `json:"to"`
	Points []spot  `json:"points"`
	Label  spot    `json:"label"`
	Left   float64 `json:"left"`
}

type pageSource struct {
	First int      `json:"first"` // the number of the first line
	Lines []string `json:"lines"`
	Total int      `json:"total"` // of the file
}

// pageBlock is a loop, or a straight block with all its parts.
type pageBlock struct {
	Parts       []cgramap.Part     `json:"parts"`
	Source      int                `json:"source"`
	Explanation mapper.Explanation `json:"explanation"`
	Graphs      []pageGraph        `json:"graphs"` // the first is the mapped one: its nodes are Ops, and its first edges Routes
	Stages      []pageStage        `json:"stages"`
	Ops         []pageOp           `json:"ops"`
	Routes      [][]int            `json:"routes"` // indices into Holdings
	Holdings    []pageHolding      `json:"holdings"`
	Recording   *recording         `json:"recording"`
}

type pageOp struct {
	Unit   string `json:"unit"`
	Tile   int    `json:"tile"`
	Cycle  int    `json:"cycle"`
	Busy   uint8  `json:"busy"`
	Memory bool   `json:"memory,omitempty"`
}

type pageHolding struct {
	Kind     holderKind `json:"kind"`
	Place    int        `json:"place"` // a link, or else a tile
	Resource string     `json:"resource"`
	Cycle    int        `json:"cycle"`
	Producer int        `json:"producer"`
	Variable string     `json:"variable,omitempty"` // if it has no producer
}

type pageBuilder struct {
	pageData
	machine     *arch.Machine
	occupancies []*occupancy
	linkIndex   map[tilePair]int
	sourceIndex map[string]int
}

func newMappingBuilder(m *arch.Machine, blocks []cgramap.Anatomy) *pageBuilder {
	const width, gap, frame, unitHeight = 124, 66, 66, 32 // page_array.js fills a tile to match
	var occupancies []*occupancy
	units := 1
	for i := range blocks {
		o := newOccupancy(&blocks[i])
		occupancies, units = append(occupancies, o), max(units, mostUnitsInATile(o))
	}
	b := newPageBuilder(m, width, float64(frame+units*unitHeight), gap)
	b.occupancies = occupancies
	return b
}

// newPageBuilder takes the size of a tile, and the gap between two.
func newPageBuilder(m *arch.Machine, width, height, gap float64) *pageBuilder {
	b := &pageBuilder{machine: m, linkIndex: map[tilePair]int{}, sourceIndex: map[string]int{}}
	b.Blocks = []pageBlock{}
	plan, stock := newFloorplan(linkedTiles(m), wholeArray(m), width, height, gap), stockOf(m)
	b.Array = pageArray{Rows: m.Rows, Cols: m.Cols, TileSize: spot{plan.width, plan.height}, Links: []pageLink{}}
	for _, tile := range plan.box.tiles() {
		b.Array.Tiles = append(b.Array.Tiles, pageTile{plan.corner(tile), stock[tile].units, stock[tile].registers, stock[tile].memory})
	}
	for i, link := range plan.links {
		b.linkIndex[link.tilePair] = i
		b.Array.Links = append(b.Array.Links, pageLink{b.tileIndex(link.from), b.tileIndex(link.to), link.points, link.label, link.left})
	}
	return b
}

// mostUnitsInATile counts only those that the block uses.
func mostUnitsInATile(o *occupancy) (most int) {
	used, byTile := map[arch.ResourceID]bool{}, map[arch.Tile]int{}
	for _, p := range o.Placement {
		used[o.Machine.Units[p.Unit].Result] = true
	}
	for _, h := range o.holdings {
		if h.kind == inUnit {
			used[h.Resource] = true
		}
	}
	for id := range used {
		tile := o.Machine.Resources[id].Tile
		byTile[tile]++
		most = max(most, byTile[tile])
	}
	return most
}

func (b *pageBuilder) tileIndex(t arch.Tile) int { return t.Row*b.machine.Cols + t.Col }

func (b *pageBuilder) addBlock(a *cgramap.Anatomy, o *occupancy, r *recording, nodeRoom int) {
	block := pageBlock{
		Parts: a.Parts, Source: b.addSource(a.Source, firstLineOf(o.Graph)), Explanation: a.Explain(), Recording: r,
		Ops: []pageOp{}, Routes: append([][]int{}, o.byRoute...), Holdings: []pageHolding{},
	}
	block.Graphs, block.Stages = stagesOf(a.Stages, o, nodeRoom)
	for _, p := range o.Placement {
		unit := &b.machine.Units[p.Unit]
		block.Ops = append(block.Ops, pageOp{unit.Name, b.tileIndex(unit.Tile), p.Cycle, unit.Timing(p.Function).Busy, o.Graph.Nodes[p.Node].Op.Class() == opgraph.ClassMemory})
	}
	for _, h := range o.holdings {
		place := b.tileIndex(h.to)
		if h.kind == onLink {
			place = b.linkIndex[h.tilePair]
		}
		held := pageHolding{Kind: h.kind, Place: place, Resource: b.machine.Resources[h.Resource].Name, Cycle: h.Cycle, Producer: h.producer}
		if h.producer == noProducer {
			held.Variable = o.valueOf(h.origin).Name
		}
		block.Holdings = append(block.Holdings, held)
	}
	b.Blocks = append(b.Blocks, block)
}

// addSource returns the index of a file's text. Of a very long file it keeps the lines from shortly before first, which may be 0.
func (b *pageBuilder) addSource(text string, first int) int {
	const mostLines, longestLine, lead = 10_000, 400, 100
	if i, found := b.sourceIndex[text]; found {
		return i
	}
	lines := slices.Collect(strings.Lines(text))
	source := pageSource{First: 1, Lines: []string{}, Total: len(lines)}
	if len(lines) <= mostLines {
		b.sourceIndex[text] = len(b.Sources)
	} else {
		source.First = max(1, min(first-lead, len(lines)-mostLines+1))
		lines = lines[source.First-1:][:mostLines]
	}
	for _, line := range lines {
		source.Lines = append(source.Lines, legible(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "), longestLine))
	}
	b.Sources = append(b.Sources, source)
	return len(b.Sources) - 1
}

func firstLineOf(g *opgraph.Graph) (first int) {
	for _, n := range g.Nodes {
		first = earlierLine(first, n.Line)
	}
	return first
}

// earlierLine takes 0 for no line.
func earlierLine(a, b int) int { return cmp.Or(min(a, b), a, b) }
