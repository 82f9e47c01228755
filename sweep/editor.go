// This file changes the keys of one case in a suite's text. The TOML library cannot write a file back with its comments and layout,
// so it serves only to find where a value ends.

package sweep

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// editor changes the keys of one case, which has the lines from start up to end.
type editor struct {
	lines      []string
	start, end int
}

var tableHeader = regexp.MustCompile(`(?i)^\s*\[+\s*["']?case["']?\s*\.`)

func keyPattern(key string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*["']?` + strings.ReplaceAll(regexp.QuoteMeta(key), `\.`, `["']?\s*\.\s*["']?`) + `["']?\s*=\s*`)
}

// own returns the end of the lines that come before any table within the case.
func (e *editor) own() int {
	if i := slices.IndexFunc(e.lines[e.start:e.end], tableHeader.MatchString); i >= 0 {
		return e.start + i
	}
	return e.end
}

func (e *editor) find(key string) int {
	if i := slices.IndexFunc(e.lines[e.start:e.own()], keyPattern(key).MatchString); i >= 0 {
		return e.start + i
	}
	return -1
}

// set replaces a key's value and keeps the comment after it, or adds the key below the last one.
func (e *editor) set(key, value string) {
	first := e.find(key)
	if first < 0 {
		at := e.own()
		for at > e.start && (strings.TrimSpace(e.lines[at-1]) == "" || strings.HasPrefix(strings.TrimSpace(e.lines[at-1]), "#")) {
			at--
		}
		above := e.lines[min(e.start, at-1)]
		indent := above[:len(above)-len(strings.TrimLeft(above, " \t"))]
		e.lines, e.end = slices.Insert(e.lines, at, indent+key+" = "+value), e.end+1
		return
	}
	last := first
	for last+1 < e.end && !isTOML(strings.Join(e.lines[first:last+1], "\n")) {
		last++
	}
	statement, comment := strings.Join(e.lines[first:last+1], "\n"), ""
	for i := len(statement) - len(e.lines[last]); i < len(statement) && comment == ""; i++ {
		if statement[i] == '#' && isTOML(statement[:i]) {
			comment = statement[len(strings.TrimRight(statement[:i], " \t")):]
		}
	}
	e.lines, e.end = slices.Replace(e.lines, first, last+1, keyPattern(key).FindString(statement)+value+comment), e.end-(last-first)
}

// setTable sets values that stand under a header of their own, or as dotted keys.
func (e *editor) setTable(table string, values map[string]any) {
	inner, prefix := *e, table+"."
	if e.own() < e.end {
		inner.start, prefix = e.own()+1, ""
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		inner.set(prefix+name, literal(values[name]))
	}
	e.lines, e.end = inner.lines, inner.end
}
