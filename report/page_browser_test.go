package report

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/archs"
	"cgramap/internal/testkit/browsertest"
)

var long = flag.Bool("long", false, "show every built-in machine in the browser, and a page of a thousand nodes")

// pageVisit acts on a page as a user would, and reads what it shows.
type pageVisit struct {
	ctx context.Context
	t   *testing.T
}

func (v pageVisit) open(c pageCase) shownProgram {
	s := c.show(v.t)
	browsertest.Show(v.ctx, v.t, s.file(v.t))
	return s
}

func (v pageVisit) press(keys string) { browsertest.Do(v.ctx, v.t, chromedp.KeyEvent(keys)) }

// find goes to an operation's next start. Unlike a keyboard, chromedp types the slash although the page has taken it.
func (v pageVisit) find(name string) { v.press("/" + kb.Backspace + name + kb.Enter + kb.Escape + "g") }

// click aims the mouse at the middle of an element, so it fails if another covers that.
func (v pageVisit) click(selector string) {
	at := browsertest.Eval[[]float64](v.ctx, v.t,
		fmt.Sprintf(`{ const r = document.querySelector(%q).getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`, selector))
	browsertest.Do(v.ctx, v.t, chromedp.MouseClickXY(at[0], at[1]))
}

func (v pageVisit) texts(selector string) []string {
	return browsertest.Eval[[]string](v.ctx, v.t, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector))
}

func (v pageVisit) text(selector string) string { return strings.Join(v.texts(selector), "\n") }

func (v pageVisit) is(condition string) bool { return browsertest.Eval[bool](v.ctx, v.t, condition) }

func (v pageVisit) chosenLines() string { return v.text(".line.on > :first-child") }

func TestPageInABrowser(t *testing.T) {
	ctx := browsertest.Open(t, pageTestFile(t, "empty.html", ""))
	for _, test := range []struct {
		name string
		run  func(*testing.T, pageVisit)
	}{
		{"cycles", visitCycles}, {"selection", visitSelection}, {"loops", visitLoops}, {"blocks", visitBlocks}, {"machines", visitMachines},
		{"instructions", visitInstructions}, {"markup", visitMarkup}, {"nothing ran", visitIdlePages}, {"large", visitLargePage},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, pageVisit{ctx, t})
			browsertest.Screenshot(ctx, t, "map "+test.name)
		})
	}
}

func visitCycles(t *testing.T, v pageVisit) {
	s := v.open(pageCase{kernel: pageTestFile(t, "count.dot", counterGraph), arch: "4x4", inputs: cgramap.Inputs{Trips: 12}})
	require.Equal(t, 1, s.report.Loops[0].II)
	assert.Equal(t, fmt.Sprintf("Values cover all %d cycles of this loop.", s.report.Cycles.Array), v.text("#coverage"))
	assert.Equal(t, []string{"1"}, v.texts(".unit.live .second"), "in the prologue only the counter is live")

	v.press(strings.Repeat(kb.ArrowRight, 5))
	v.click("#forward")
	v.press(kb.ArrowLeft)
	assert.Contains(t, v.text("#now"), "Cycle 5:")
	placed := s.report.Loops[0].Placement
	squared := 6 - max(placed[0].Cycle, placed[1].Cycle)
	assert.ElementsMatch(t, []string{"6", strconv.Itoa(squared * squared)}, v.texts(".unit.live .second"))
	assert.Contains(t, v.texts("#array .label"), "5")
	assert.Contains(t, v.texts(".node.live .second"), "= 6")

	v.click("#source")
	v.press(kb.End + kb.ArrowLeft + " ")
	_, err := chromedp.Run(v.ctx, chromedp.Poll[bool](`document.getElementById("play").textContent === "Play"`))
	require.NoError(t, err)
	assert.Equal(t, []string{"144"}, v.texts(".unit.live .second"), "playing stops at the epilogue's end")

	ground := `getComputedStyle(document.body).backgroundColor`
	before := browsertest.Eval[string](v.ctx, t, ground)
	v.press("t")
	assert.NotEqual(t, before, browsertest.Eval[string](v.ctx, t, ground))
	v.press("?")
	assert.Contains(t, v.text("dialog[open]"), "Play or pause")
	v.press(kb.Escape)
}

func visitSelection(t *testing.T, v pageVisit) {
	loop := v.open(pageCase{kernel: "fir", arch: "4x4"}).report.Loops[0]
	tileOf, onLine := map[string]string{}, []string{}
	mul := loop.Placement[slices.IndexFunc(loop.Placement, func(p cgramap.Placement) bool { return p.Opcode == "mul" })]
	for _, p := range loop.Placement {
		tileOf[p.Name] = fmt.Sprintf("r%dc%d", p.Row, p.Col)
		if p.Line == mul.Line {
			onLine = append(onLine, p.Name)
		}
	}
	shows := func(names ...string) {
		t.Helper()
		var nodes, tiles []string
		for _, title := range v.texts(".node.on title") {
			nodes = append(nodes, strings.Split(title, ":")[0])
		}
		for _, name := range names {
			tiles = append(tiles, tileOf[name])
		}
		assert.ElementsMatch(t, names, nodes)
		assert.ElementsMatch(t, tiles, v.texts(".tile.on .name:not(.port)"))
		assert.Equal(t, strconv.Itoa(mul.Line), v.chosenLines())
	}
	v.click(fmt.Sprintf(`.line[data-line="%d"]`, mul.Line))
	shows(onLine...)

	v.find(mul.Name)
	shows(mul.Name)
	assert.Regexp(t, `Iteration 0: mul\.i32\(-?\d+, -?\d+\) = -?\d+`, v.text("#selection"))

	v.press("r")
	route := loop.Routes[slices.IndexFunc(loop.Routes, func(r cgramap.Route) bool { return r.To == mul.Name || r.From == mul.Name })]
	shows(route.From, route.To)
	assert.Len(t, v.texts("#graph .wire.on"), 1)
	assert.Len(t, v.texts("#selection tr"), len(route.Path))

	for _, target := range []string{"#graph .wire.on", "#array .wire.on .head", ".node.on", ".unit.on"} {
		require.True(t, v.is(fmt.Sprintf(`document.querySelector(%q).id = "target", true`, target)))
		v.press(kb.Escape)
		require.Empty(t, v.texts(".on"))
		v.click("#target")
		assert.True(t, v.is(`{ const e = document.getElementById("target"); e.id = ""; e.closest(".on") !== null }`), target)
		assert.NotEmpty(t, v.chosenLines(), target)
		assert.NotEmpty(t, v.texts(".tile.on"), target)
	}
}

func visitLoops(t *testing.T, v pageVisit) {
	s := v.open(pageCase{kernel: "editdist", arch: "4x4"})
	loop := s.report.Loops[1]
	require.Equal(t, "recurrence", loop.Bound)
	assert.Equal(t, loop.Name, v.text("#file"), "the loop with the most cycles comes first")
	assert.Contains(t, v.text("#why .binds"), loop.BoundDetail)
	assert.Equal(t, strconv.FormatInt(s.report.Cycles.Config, 10), v.text("#cycles table:first-child tr:nth-child(3) td:nth-child(2)"))

	v.press("b")
	assert.Len(t, v.texts(".node.on.binds"), loop.MII)
	assert.Len(t, v.texts("#graph .wire.on"), loop.MII)
	assert.Contains(t, v.text(".line.on"), "left = min(")

	v.press("h")
	slots := 0.0
	for _, share := range v.texts(".heat") {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(share, "%"), 64)
		require.NoError(t, err)
		slots += percent / 100 * float64(loop.II)
	}
	assert.InDelta(t, loop.Ops, slots, 0.5)
	v.press("h")
	assert.Regexp(t, `\d+%`, v.text("#array .label"))
	v.press("hh")

	shown := s.data.Blocks[loop.Block]
	for _, stage := range shown.Stages {
		v.press("]")
		assert.Len(t, v.texts(".node"), len(shown.Graphs[stage.Graph].Nodes), stage.Pass)
	}

	s = v.open(pageCase{kernel: "dot", arch: "4x4", options: cgramap.Options{Auto: true}})
	assert.Contains(t, v.text("#cycles"), s.report.Auto.Pragmas[0].Lines[0])
}

func visitBlocks(t *testing.T, v pageVisit) {
	s := v.open(pageCase{kernel: rowsKernel, arch: "4x4"})
	loops, straight := byCost(s.report.Blocks)
	require.Greater(t, straight[0].Cost.Total, loops[0].Cost.Total)
	assert.Equal(t, loops[0].Name, v.text("#file"), "it opens on a loop, although a block costs more")
	assert.Contains(t, v.texts("#block option")[0], straight[0].Name)
	assert.Equal(t, straight[0].Name, v.texts("#cycles button")[0])
	seen := map[string]bool{}
	for range s.report.Blocks {
		v.press("l" + everyKey)
		seen[v.text("#file")] = true
		v.press("]")
		index := slices.IndexFunc(s.report.Blocks, func(b cgramap.BlockReport) bool { return b.Name == v.text("#file") })
		b := s.report.Blocks[index]
		assert.Len(t, v.texts(".node"), b.Ops, b.Name)
		assert.Equal(t, !b.IsLoop, strings.HasPrefix(v.text("#why-title"), "This straight block takes"), b.Name)
	}
	assert.Len(t, seen, len(s.report.Blocks))

	v.open(pageCase{kernel: tooLongKernel, arch: "4x4"})
	assert.Regexp(t, `takes \d+ cycles, in 2 regions`, v.text("#why-title"))
	assert.Contains(t, v.text("#cycles"), "is not pipelined")
	assert.Contains(t, v.text("#why"), "y at r")
	v.find("fadd_40")
	assert.Regexp(t, `fadd\.f32\(.*\) = `, v.text("#selection"), "the second part has values too")
}

// everyKey leaves the graph that comes before the mapped one.
const everyKey = " " + kb.End + kb.ArrowDown + "grbh[+wf0f"

// overlap tells whether any two of the graph's nodes do.
const overlap = `{
	const boxes = [...document.querySelectorAll(".node rect")].map((e) => e.getBoundingClientRect());
	boxes.some((a, i) => !(a.width > 0) || boxes.slice(0, i).some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom))
}`

func visitMachines(t *testing.T, v pageVisit) {
	names := []string{"adres", "twohop"} // several units in a tile; links that pass a tile
	if *long {
		names = archs.Generic()
	}
	for _, name := range names {
		s := v.open(pageCase{kernel: "fir", arch: name})
		v.press(kb.ArrowDown + "g")
		assert.Len(t, v.texts(".tile"), s.data.Array.Rows*s.data.Array.Cols, name)
		assert.Len(t, v.texts(".unit.live.on"), 1, name)
		assert.False(t, v.is(overlap), name)
	}
}

func visitMarkup(t *testing.T, v pageVisit) {
	staysText := func() {
		t.Helper()
		assert.Empty(t, v.texts("img, b, i, u"))
		assert.Len(t, v.texts("script"), 2)
	}
	v.open(markupCase(t))
	v.press(kb.ArrowDown + "g")
	assert.Contains(t, v.text("h1"), "<i>{{.}} on ")
	assert.Contains(t, v.text("#selection"), markupName+" → __proto__")
	assert.Contains(t, v.text(".line.on"), markupName)
	v.press("r]")
	staysText()

	kernel := "int f(int a[8]) {\n  int s = 0;\n  for (int i = 0; i < 8; i++) s += a[i]; // " + markupName + "<script>\n  return s;\n}\n"
	s := pageCase{kernel: pageTestFile(t, "<b>.c", kernel), arch: "4x4"}.show(t)
	s.report.Verified, s.report.Mismatch, s.report.Warnings = false, markupName, []string{markupName}
	browsertest.Show(v.ctx, t, s.file(t))
	for _, place := range []string{"#source", "#verdict.bad", "#cycles"} {
		assert.Contains(t, v.text(place), markupName)
	}
	staysText()
}

func visitIdlePages(t *testing.T, v pageVisit) {
	v.open(pageCase{kernel: pageTestFile(t, "flat.c", "int f(int a) { return a + 1; }"), arch: "4x4"})
	assert.Contains(t, v.text("#cycles"), "No loop is on the array.")

	kernel := pageTestFile(t, "never.c", "void f(int n, int a[8]) { for (int i = 0; i < n; i++) a[i]++; }")
	v.open(pageCase{kernel: kernel, arch: "4x4", inputs: cgramap.Inputs{Args: []string{"n=0"}}})
	v.press(everyKey)
	assert.Contains(t, v.text("#coverage"), "never ran")

	v.open(pageCase{kernel: "fir", arch: "4x4", from: 5000})
	v.press(everyKey)
	assert.Contains(t, v.text("#coverage"), "does not run from cycle 5,000 on")
}

// treesGraph sums many multiples of a few counters, so it is as wide as a dense kernel and yet maps quickly.
func treesGraph(trees, leaves int) string {
	var dot strings.Builder
	for tree := range trees {
		fmt.Fprintf(&dot, "t%d_0 [opcode=add]; t%[1]d_0 -> t%[1]d_0 [distance=1]\n", tree)
		for n := 1; n < 2*leaves; n++ {
			if n < leaves {
				fmt.Fprintf(&dot, "t%d_%d [opcode=add]; t%[1]d_%[3]d -> t%[1]d_%[2]d; t%[1]d_%[4]d -> t%[1]d_%[2]d\n", tree, n, 2*n, 2*n+1)
			} else {
				fmt.Fprintf(&dot, "t%d_%d [opcode=mul]; t%[1]d_0 -> t%[1]d_%[2]d\n", tree, n)
			}
		}
	}
	return "digraph {\n" + dot.String() + "}"
}

func visitLargePage(t *testing.T, v pageVisit) {
	trees, arch, trips := 8, "8x8", 800
	if *long {
		trees, arch, trips = 32, "16x16", 200
	}
	kernel := pageTestFile(t, "trees.dot", treesGraph(trees, 16))
	s := v.open(pageCase{kernel: kernel, arch: arch, options: cgramap.Options{Passes: "none", II: 8}, inputs: cgramap.Inputs{Trips: trips}})
	page, err := s.HTML(s.report)
	require.NoError(t, err)
	assert.Less(t, len(page), 8<<20)
	assert.Regexp(t, `^Values cover [\d,]+ of this loop's \d,\d{3} cycles, from 0 to [\d,]+;`, v.text("#coverage"))
	assert.Len(t, v.texts(".node"), 32*trees)
	assert.False(t, v.is(overlap))

	v.find(fmt.Sprintf("t%d_20", trees-1))
	for _, chosen := range []string{".line.on", ".node.on", ".unit.on.live"} {
		assert.True(t, v.is(fmt.Sprintf(`{
			const e = document.querySelector(%q), r = e.getBoundingClientRect();
			r.width > 30 && e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2))
		}`, chosen)), "%s is in sight, and large enough to read", chosen)
	}
}
