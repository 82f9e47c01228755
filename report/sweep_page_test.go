package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/browsertest"
	"cgramap/sweep"
)

func TestTheSweepsPageSortsFiltersAndKeepsNamesText(t *testing.T) {
	const hostile = `</script><img src=x onerror=alert(1)>"'`
	table := &sweep.Table{Keys: []string{"rows", hostile}}
	for _, kernel := range []string{"fir", hostile} {
		for design := range 6 {
			rows, cols := int64(2<<(design/2)*5), int64(1+design%2)
			table.Rows = append(table.Rows, sweep.Row{
				Point: len(table.Rows) + 1, Design: design + 1, Kernel: kernel, Values: []string{fmt.Sprint(rows), fmt.Sprint(cols)}, Command: "cgramap map " + kernel,
				Result: sweep.Result{Status: sweep.Verified, Figures: &sweep.Figures{II: 1, Cycles: 1600 / rows / cols, Area: float64(rows * (cols + 2) * 1e5), Energy: float64(rows)}},
			})
		}
	}
	table.Rows[6].Result = sweep.Result{Status: sweep.Unmappable, Reason: hostile, Warnings: []string{hostile}}
	var page bytes.Buffer
	require.NoError(t, WriteSweepPage(&page, hostile, table))
	path := filepath.Join(t.TempDir(), "sweep.html")
	require.NoError(t, os.WriteFile(path, page.Bytes(), 0o600))

	browser := browsertest.Open(t, path)
	texts := func(action, selector string) []string {
		return browsertest.Eval[[]string](browser, t, fmt.Sprintf(`%s; [...document.querySelectorAll(%q)].map(e => e.textContent)`, action, selector))
	}
	set := func(id, value string) string {
		return fmt.Sprintf(`byId(%q).value = %q; for (const name of ["input", "change"]) byId(%[1]q).dispatchEvent(new Event(name))`, id, value)
	}
	const points = "#points tbody td:first-child"
	browsertest.Screenshot(browser, t, "sweep")
	assert.Equal(t, []string{hostile}, texts("", "h1"))
	assert.Equal(t, []string{"warning for point 7: " + hostile}, texts("", "#warnings li"))
	assert.Positive(t, browsertest.Eval[int](browser, t, `document.querySelector("img").naturalWidth`))
	assert.Equal(t, []string{"2", "4", "6"}, texts("", "#front td:first-child"))
	assert.Equal(t, []string{"2"}, texts(set("goal", "energy"), ".front:not([hidden]) td:first-child"))
	assert.Positive(t, browsertest.Eval[int](browser, t, `[...document.querySelectorAll("img")].at(-1).naturalWidth`), "the chart is well formed")
	assert.Equal(t, []string{"1 of 2 ✕", "80", "80", "40", "40", "20"}, texts("", "#heat td"))
	assert.Equal(t, "160", texts(set("kernel", "fir"), "#heat td")[0])
	assert.Equal(t, []string{"3", "4", "5"}, texts(set("filter", "FIR rows>10 cycles>=40"), points))
	assert.Equal(t, []string{"4", "5", "3"}, texts(`headers[5].firstChild.click()`, points))
	assert.Equal(t, []string{"cgramap map " + hostile}, texts(set("filter", "status!=verified"), "#points code"))
	assert.Equal(t, []string{hostile}, texts("", "#points td:last-child"))
}
