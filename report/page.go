// This file is the page of a mapping: one HTML file with its data, style and script inside.
// Users' text reaches it only as JSON and through html/template, and the script sets it only as text.

package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io/fs"

	"cgramap"
)

//go:embed assets/page*
var pageAssets embed.FS

// The scripts of a mapping's page, and of one for OpenEdgeCGRA. Each list is joined in its order.
var (
	mappingScripts = []string{"page_base.js", "page_layout.js", "page_graph.js", "page_array.js", "page_select.js", "page_panels.js", "page_player.js", "page.js"}
	codeScripts    = []string{"page_base.js", "page_panels.js", "page_player.js", "page_code.js"}
)

// Page is the HTML page of a program. Give its Watch to [cgramap.Program.Verify], and then that call's report to HTML.
type Page struct {
	data  pageData
	parts map[int]recordedPart // by the index into a report's Blocks
}

// recordedPart is some cycles of a mapping, from first on.
type recordedPart struct {
	*blockRecorder
	first int
}

// NewPage returns a page whose values start at an array cycle, as [cgramap.Cycle] counts them.
func NewPage(p *cgramap.Program, from int64) (*Page, error) {
	if p.Machine().OpenEdge != nil {
		return newCodePage(p, from), nil
	}
	blocks, err := p.BlockAnatomy()
	if err != nil {
		return nil, err
	}
	page, weights := &Page{parts: map[int]recordedPart{}}, 0
	for i := range blocks {
		weights += weightOf(&blocks[i])
	}
	b := newMappingBuilder(p.Machine().Machine, blocks)
	for i := range blocks {
		block := &blocks[i]
		recorder := newBlockRecorder(p.Machine(), b.occupancies[i], from, pageValues*weightOf(block)/weights)
		for _, part := range block.Parts {
			page.parts[part.Block] = recordedPart{recorder, part.First}
		}
		b.addBlock(block, b.occupancies[i], &recorder.recording, pageNodes*weightOf(block)/weights)
	}
	page.data, page.data.From = b.pageData, from
	return page, nil
}

// weightOf gives a block's share of the page's size.
func weightOf(a *cgramap.Anatomy) int {
	const loopWeight = 4
	if a.Mapping.IsStraight {
		return 1
	}
	return loopWeight
}

// Watch is a [cgramap.Watcher]. It keeps each block's first cycles, up to a bound on the page's size.
func (p *Page) Watch(c *cgramap.Cycle) error {
	if p.data.Code != nil {
		p.data.Code.record(c)
		return nil
	}
	part := p.parts[c.Block]
	part.record(c, part.first+c.Context)
	return nil
}

// HTML returns the page, for the report of the simulation that it watched.
func (p *Page) HTML(r *cgramap.Report) ([]byte, error) {
	brief := *r
	brief.Seconds, brief.Loops = cgramap.Seconds{}, []cgramap.LoopReport{} // without times, the same run gives the same file
	for _, loop := range r.Loops {
		loop.Placement, loop.Routes, loop.Explanation = nil, nil, nil
		brief.Loops = append(brief.Loops, loop)
	}
	brief.Blocks, brief.Listing = []cgramap.BlockReport{}, ""
	for _, block := range r.Blocks {
		block.Placement, block.Routes, block.Explanation = nil, nil, nil
		brief.Blocks = append(brief.Blocks, block)
	}
	p.data.Report = &brief

	script, names, frame := `"use strict";`, mappingScripts, "cycle"
	if p.data.Code != nil {
		names, frame = codeScripts, "instruction"
	}
	for _, name := range names {
		script += "\n" + pageAsset(name)
	}
	layout, err := template.New("page").Parse(pageAsset("page.html"))
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	sum := sha256.Sum256([]byte(script))
	err = layout.Execute(&file, struct {
		Data       *pageData
		Frame      string // what one step shows
		Style      template.CSS
		Script     template.JS
		ScriptHash string
	}{&p.data, frame, template.CSS(pageAsset("page.css")), template.JS(script), base64.StdEncoding.EncodeToString(sum[:])})
	return file.Bytes(), err
}

// pageAsset has the line ends that a browser hashes, whatever a checkout has made of them.
func pageAsset(name string) string {
	text, _ := fs.ReadFile(pageAssets, "assets/"+name) // an embedded file cannot fail to open
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
}
