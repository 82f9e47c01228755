// This file writes a sweep's results as one web page.

package report

import (
	"bytes"
	_ "embed" // for the page's template
	"encoding/base64"
	"html/template"
	"io"

	"cgramap/sweep"
)

//go:embed assets/sweep.html
var sweepTemplate string

// pageFront is the Pareto front for one goal.
type pageFront struct {
	Goal   sweep.Goal
	Notes  []string
	Figure template.URL
	Rows   [][]string
}

// WriteSweepPage writes one HTML file that needs no other: the Pareto front for each goal, the table's own first,
// a chart of that front's best design, a heat map, and a table of the points.
func WriteSweepPage(w io.Writer, title string, t *sweep.Table) error {
	var fronts []pageFront
	for _, goal := range []sweep.Goal{t.Goal, (t.Goal + 1) % sweep.Goals, (t.Goal + 2) % sweep.Goals} {
		other := *t
		other.Goal = goal
		figure, err := inlineSVG(func(w io.Writer) error { return WriteSweepFigure(w, &other) })
		if err != nil {
			return err
		}
		fronts = append(fronts, pageFront{goal, frontNotes(&other), figure, frontTable(&other)})
	}
	chart, err := inlineSVG(func(w io.Writer) error { return WriteSweepChart(w, t, 0) })
	if err != nil {
		return err
	}
	page, err := template.New("sweep").Parse(sweepTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Title, Tally, AboutMeans string
		Warnings                 []string
		Fronts                   []pageFront
		Chart                    template.URL
		Table                    *sweep.Table
	}{title, tally(t), aboutMeans, sweepWarnings(t), fronts, chart, t})
}

func inlineSVG(write func(io.Writer) error) (template.URL, error) {
	var figure bytes.Buffer
	err := write(&figure)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(figure.Bytes())), err
}
