// This file rewrites a suite's expectations. It replaces values in the text, so that comments and layout stay.

package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/files/outfile"
	"cgramap/internal/files/textfile"
)

// Update returns, by path, the new contents of the files whose expectations differ from the outcomes, and judges the outcomes
// again by those. A case that should be verified and is not, or the other way round, is for the user to look at.
// So is one whose loops do not run as it expects, or that fails the comparison with gcc.
func (s *Suite) Update(outcomes []Outcome) (files map[string][]byte, err error) {
	original, err := os.ReadFile(s.File)
	if err != nil {
		return nil, err
	}
	if now, err := textfile.Read(s.File); err != nil || now != s.Text {
		return nil, diag.Errorf(diag.Pos{File: s.File}, "the file changed while its cases were running, and an update would undo that").WithHint("run the same command again")
	}
	files = map[string][]byte{}
	e := &editor{lines: strings.Split(s.Text, "\n")}
	for _, o := range slices.Backward(outcomes) { // so that the lines of the cases before stay where they are
		c := &s.cases[o.index]
		e.start, e.end = c.line, len(e.lines)
		if o.index+1 < len(s.cases) {
			e.end = s.cases[o.index+1].line - 1
		}
		switch _, withText := c.Refused.(string); {
		case o.Status == Verified && c.Refused == nil && c.NeverRan == (o.unrun != "") && !o.failsGCC():
			updateLimits(e, c, o)
			if err := s.updateOutputs(e, c, o, files); err != nil {
				return nil, diag.Errorf(diag.Pos{File: s.File, Line: c.line}, "%v", err)
			}
		case withText && o.Status == Unmappable && !o.Passed:
			e.set("refused", literal(o.Reason[max(strings.Index(o.Reason, cgramap.ErrNoMapping.Error()), 0):]))
		}
	}
	text := strings.Join(e.lines, "\n")
	after, err := parseSuite(s.File, text)
	if err != nil || !slices.EqualFunc(s.cases, after.cases, func(a, b testCase) bool { return a.Name == b.Name && a.job.command() == b.job.command() }) {
		return nil, diag.Errorf(diag.Pos{File: s.File}, "the file cannot be updated as it is laid out").WithHint("give each expectation a line of its own, as KEY = VALUE")
	}
	after.updated = files
	for i, before := range outcomes {
		after.judge(&outcomes[i])
		if before.Passed && !outcomes[i].Passed {
			return nil, diag.Errorf(diag.Pos{File: s.File, Line: s.cases[before.index].line}, "this case passes, and would fail once its outputs are updated for another").
				WithHint("give each a file of its own")
		}
	}
	if text != s.Text {
		files[s.File] = asWritten(text, original)
	}
	return files, nil
}

// asWritten gives a text the byte-order mark and the ends of lines that the user's file has.
func asWritten(text string, original []byte) []byte {
	const mark = "\ufeff"
	if bytes.Contains(original, []byte("\r\n")) {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	if bytes.HasPrefix(original, []byte(mark)) {
		text = mark + text
	}
	return []byte(text)
}

// updateLimits gives both limits to a case that expects nothing but to be verified. A loop that is not pipelined has no II.
func updateLimits(e *editor, c *testCase, o Outcome) {
	expectsNothing := c.MaxII == nil && c.MaxCycles == nil && c.Outputs == nil
	if !o.unpipelined && (expectsNothing || c.MaxII != nil && *c.MaxII != o.II) {
		e.set("max_ii", fmt.Sprint(o.II))
	}
	if expectsNothing || c.MaxCycles != nil && *c.MaxCycles != o.Cycles {
		e.set("max_cycles", fmt.Sprint(o.Cycles))
	}
}

// updateOutputs leaves alone a case that names what is no output, since dropping that name would weaken it unseen.
func (s *Suite) updateOutputs(e *editor, c *testCase, o Outcome, files map[string][]byte) error {
	if c.Outputs == nil || len(s.compareOutputs(c, o.data)) == 0 {
		return nil
	}
	expected, err := s.expectedOutputs(c) // with none, all values become expected
	path, isFile := c.Outputs.(string)
	path = pathIn(s.folder(), path)
	switch {
	case isFile && slices.ContainsFunc(s.document.Files(), func(input string) bool { return outfile.Same(path, input) }):
		return fmt.Errorf("%s would overwrite the input %s\n  hint: give the outputs a file of their own", diag.Update, path)
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s would overwrite %s, which holds no JSON object: %w\n  hint: mend or remove it", diag.Update, path, err)
	}
	actual, _ := decodeValues(string(o.data))
	if len(expected) > 0 {
		maps.DeleteFunc(actual, func(name string, _ any) bool { _, named := expected[name]; return !named })
	}
	switch {
	case len(actual) < len(expected):
	case isFile && len(expected) == 0:
		files[path] = o.data
	case isFile:
		text, _ := json.Marshal(actual) // it was decoded from JSON
		files[path] = append(text, '\n')
	case e.find("outputs") >= 0:
		e.set("outputs", literal(actual))
	default:
		e.setTable("outputs", actual)
	}
	return nil
}
