// This file plots a sweep's designs as cycles, time or energy against area, with the Pareto front.

package report

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"cgramap/sweep"
)

// plainTicks leaves out the zeros with which the library pads its labels.
var plainTicks = plot.TickerFunc(func(least, most float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(least, most)
	for i, tick := range ticks {
		if !tick.IsMinor() {
			ticks[i].Label = fmt.Sprintf("%.8g", tick.Value)
			if most >= 1e8 {
				ticks[i].Label = fmt.Sprintf("%.4g", tick.Value)
			}
		}
	}
	return ticks
})

// newPlot returns one in the style of all the sweep's figures.
func newPlot() *plot.Plot {
	p := plot.New()
	p.X.Tick.Marker, p.Y.Tick.Marker, p.Legend.Padding = plainTicks, plainTicks, 3
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", 10
	}
	return p
}

var goalAxes = [...]string{sweep.Cycles: "Cycles", sweep.Time: "Estimated time", sweep.Energy: "Estimated energy"}

// WriteSweepFigure draws each design's figure for the table's goal against its area, as SVG. Those on the Pareto front are filled,
// joined and numbered, and have a bar from their best seed to their worst.
func WriteSweepFigure(w io.Writer, t *sweep.Table) error {
	const million, mostLabels = 1e6, 24
	var beaten plotter.XYs
	var front plotter.XYLabels
	var spreads plotter.YErrors
	repeated := false
	for _, d := range t.Designs() {
		figure := t.Goal.Of(d)
		switch at := (plotter.XY{X: d.Area / million, Y: figure.Mean}); {
		case !t.Goal.Ranks(d):
		case !d.OnFront:
			beaten = append(beaten, at)
		case len(front.XYs) == 0 || front.XYs[len(front.XYs)-1] != at:
			front.XYs, front.Labels = append(front.XYs, at), append(front.Labels, fmt.Sprint(d.Design))
			spreads = append(spreads, struct{ Low, High float64 }{figure.Mean - figure.Min, figure.Max - figure.Mean})
			repeated = repeated || d.Seeds > 1
		}
	}
	p := newPlot()
	p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = "Estimated area (millions of transistors)", goalAxes[t.Goal]+" (geometric mean)", true
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 228}, color.Gray{Y: 228}
	p.Add(grid)
	if len(beaten) > 0 {
		others := &plotter.Scatter{XYs: beaten, GlyphStyle: draw.GlyphStyle{Color: color.Gray{Y: 130}, Radius: 2.5, Shape: draw.RingGlyph{}}}
		p.Add(others)
		p.Legend.Add("other designs", others)
	}
	if len(front.XYs) == 0 && lacksAreas(t) {
		p.Title.Text = "No design has an area estimate"
	} else if len(front.XYs) == 0 && lacksDepths(t) {
		p.Title.Text = "No design has an estimate of its time"
	} else if len(front.XYs) == 0 {
		p.Title.Text = "No design has run every kernel"
	} else {
		p.Title.Text = doubts(t)
		steps := &plotter.Line{XYs: front.XYs, StepStyle: plotter.PostStep, LineStyle: plotter.DefaultLineStyle}
		points := &plotter.Scatter{XYs: front.XYs, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: 3, Shape: draw.CircleGlyph{}}}
		p.Add(steps, points)
		p.Legend.Add("Pareto front", steps, points)
	}
	if repeated {
		p.Add(&plotter.YErrorBars{XYs: front.XYs, YErrors: spreads, LineStyle: plotter.DefaultLineStyle, CapWidth: plotter.DefaultCapWidth})
		p.Legend.Add("bars: best to worst seed")
	}
	if labels, err := plotter.NewLabels(front); err == nil && len(front.XYs) <= mostLabels {
		for i := range labels.TextStyle {
			labels.TextStyle[i].XAlign, labels.TextStyle[i].YAlign, labels.TextStyle[i].Font = draw.XRight, draw.YTop, p.Legend.TextStyle.Font
		}
		labels.Offset = vg.Point{X: -3, Y: -2}
		p.Add(labels)
	}
	canvas := vgsvg.New(15*vg.Centimeter, 9.5*vg.Centimeter)
	p.Draw(draw.New(canvas))
	_, err := canvas.WriteTo(w)
	return err
}

// doubts keeps a figure that stands alone from passing for more than it is. It holds no name, since one may be of any length.
func doubts(t *sweep.Table) string {
	var parts []string
	if slices.ContainsFunc(t.Rows, func(r sweep.Row) bool { return r.Status == sweep.Pending }) {
		parts = append(parts, "The sweep is unfinished.")
	}
	if lacksAreas(t) {
		parts = append(parts, "Designs without an area estimate are left out.")
	}
	if leftOut(t) != "" {
		parts = append(parts, "Some kernels are left out.")
	}
	if slices.ContainsFunc(t.Rows, func(r sweep.Row) bool { return len(r.Warnings) > 0 }) {
		parts = append(parts, "Some points have warnings.")
	}
	return strings.Join(parts, "\n")
}
