// This file charts one design of a sweep: each kernel's speed-up, and where its cycles go.

package report

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"cgramap/sweep"
)

const (
	barHeight = 13
	rowHeight = 21
)

// cycleParts add up to a point's cycles. The colours are Okabe and Ito's, which the colour-blind can tell apart.
var cycleParts = []struct {
	name   string
	colour color.Color
	of     func(*sweep.Figures) int64
}{
	{"array", color.RGBA{0, 114, 178, 255}, func(f *sweep.Figures) int64 { return f.ArrayCycles - f.StallCycles }},
	{"stalls", color.RGBA{213, 94, 0, 255}, func(f *sweep.Figures) int64 { return f.StallCycles }},
	{"transfer", color.RGBA{230, 159, 0, 255}, func(f *sweep.Figures) int64 { return f.TransferCycles }},
	{"config", color.RGBA{0, 158, 115, 255}, func(f *sweep.Figures) int64 { return f.ConfigCycles }},
	{"launch", color.RGBA{204, 121, 167, 255}, func(f *sweep.Figures) int64 { return f.LaunchCycles }},
	{"host", color.Gray{Y: 150}, func(f *sweep.Figures) int64 { return f.HostCycles }},
}

// WriteSweepChart draws, as SVG, each kernel's speed-up over the host alone, and the shares of its cycles. It shows the design of
// the given point, with that point's seed. For point 0 it takes the best design of the front.
func WriteSweepChart(w io.Writer, t *sweep.Table, point int) error {
	if front := t.Front(); point == 0 && len(front) > 0 {
		point = slices.MinFunc(front, func(a, b sweep.Design) int { return cmp.Compare(t.Goal.Of(a).Mean, t.Goal.Of(b).Mean) }).Design
	}
	title, rows := "No design has run every kernel", []sweep.Row(nil)
	if i := slices.IndexFunc(t.Rows, func(r sweep.Row) bool { return r.Point == point }); i >= 0 {
		chosen := t.Rows[i]
		rows = slices.DeleteFunc(slices.Clone(t.Rows), func(r sweep.Row) bool { return !slices.Equal(r.Values, chosen.Values) })
		title = fmt.Sprint("Design ", chosen.Design)
		for i, key := range t.Keys {
			title += fmt.Sprintf(", %s = %s", key, chosen.Values[i])
		}
	} else if point != 0 {
		return fmt.Errorf("the sweep has no point %d", point)
	}
	slices.Reverse(rows) // the axis runs upwards
	const width, split, heading = 20 * vg.Centimeter, 0.47, 40
	canvas := vgsvg.New(width, vg.Length(rowHeight*len(rows)+heading+40))
	whole := draw.New(canvas)
	whole.FillPolygon(color.White, []vg.Point{whole.Min, {X: whole.Max.X}, whole.Max, {Y: whole.Max.Y}})
	style := newPlot().Legend.TextStyle
	style.YAlign = draw.YCenter
	whole.FillText(style, vg.Point{X: 4, Y: whole.Max.Y - 10}, label(title, 110))
	if len(rows) > 0 {
		speedupPlot(rows).Draw(draw.Crop(whole, 8, -(1-split)*width-10, 4, -heading))
		sharesPlot(rows).Draw(draw.Crop(whole, split*width, -6, 4, -heading))
		drawKey(whole, vg.Point{X: split*width + 6, Y: whole.Max.Y - 30})
	}
	_, err := canvas.WriteTo(w)
	return err
}

// label makes a user's text fit a figure.
func label(text string, most int) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	if len(letters) > most {
		return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2:])
	}
	return string(letters)
}

// bars returns one for each row, which is empty unless that was verified.
func bars(rows []sweep.Row, colour color.Color, length func(*sweep.Figures) float64) *plotter.BarChart {
	lengths := make(plotter.Values, len(rows))
	for i, row := range rows {
		if row.Figures != nil {
			lengths[i] = length(row.Figures)
		}
	}
	return &plotter.BarChart{Values: lengths, Width: barHeight, Color: colour, Horizontal: true}
}

func barPlot(axis string, names []string) *plot.Plot {
	p := newPlot()
	p.NominalY(names...)
	p.X.Label.Text, p.X.Min, p.Y.Min, p.Y.Max = axis, 0, -0.5, float64(len(names))-0.5
	return p
}

func speedupPlot(rows []sweep.Row) *plot.Plot {
	lengths := bars(rows, color.Gray{Y: 90}, func(f *sweep.Figures) float64 { return f.Speedup })
	var names []string
	var ends plotter.XYLabels
	for i, row := range rows {
		text := string(row.Status)
		if row.Figures != nil && row.CPUCycles > 0 {
			text = fmt.Sprintf("%.3g", row.Speedup)
		} else if row.Figures != nil {
			text = "no estimate"
		}
		names, ends.Labels, ends.XYs = append(names, label(row.Kernel, 24)), append(ends.Labels, text), append(ends.XYs, plotter.XY{X: lengths.Values[i], Y: float64(i)})
	}
	p := barPlot("Estimated speed-up over the host", names)
	p.Add(lengths)
	if labels, err := plotter.NewLabels(ends); err == nil {
		for i := range labels.TextStyle {
			labels.TextStyle[i].YAlign, labels.TextStyle[i].Font = draw.YCenter, p.Legend.TextStyle.Font
		}
		labels.Offset.X = 3
		p.Add(labels)
	}
	p.X.Max = max(p.X.Max, 1)
	return p
}

func sharesPlot(rows []sweep.Row) *plot.Plot {
	p := barPlot("Where the cycles go (%)", make([]string, len(rows)))
	var below *plotter.BarChart
	for _, part := range cycleParts {
		shares := bars(rows, part.colour, func(f *sweep.Figures) float64 { return 100 * float64(part.of(f)) / float64(max(f.Cycles, 1)) })
		if below != nil {
			shares.StackOn(below)
		}
		p.Add(shares)
		below = shares
	}
	p.X.Max = 100
	return p
}

// drawKey names the parts' colours in one line.
func drawKey(c draw.Canvas, at vg.Point) {
	style := newPlot().Legend.TextStyle
	style.YAlign = draw.YCenter
	for _, part := range cycleParts {
		c.DrawGlyph(draw.GlyphStyle{Color: part.colour, Radius: 4, Shape: draw.BoxGlyph{}}, at)
		c.FillText(style, vg.Point{X: at.X + 6, Y: at.Y}, part.name)
		at.X += style.Width(part.name) + 22
	}
}
