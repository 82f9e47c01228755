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

// WriteSweepPage writes one HTML file that needs no other: the Pareto plot, a heat map, and a table of the points.
func WriteSweepPage(w io.Writer, title string, t *sweep.Table) error {
	var figure bytes.Buffer
	if err := WriteSweepFigure(&figure, t); err != nil {
		return err
	}
	page, err := template.New("sweep").Parse(sweepTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Title, Tally    string
		Warnings, Notes []string
		Figure          template.URL
		Front           [][]string
		Table           *sweep.Table
	}{
		title, tally(t), sweepWarnings(t), frontNotes(t),
		template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(figure.Bytes())), frontTable(t), t,
	})
}
