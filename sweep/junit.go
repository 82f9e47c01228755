// This file writes the outcomes of a suite as JUnit XML.

package sweep

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"

	"cgramap/frontend/native"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"` // none ever is, but Surefire's schema wants the count
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      string        `xml:"time,attr"`
	Failure   *junitFailure `xml:"failure"`
	Error     *junitFailure `xml:"error"` // in place of Failure, for a case that could not run or be compared
	Notes     string        `xml:"system-out,omitempty"`
	Warnings  string        `xml:"system-err,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// Account says what a case that failed expected and got, a line each, and how to repeat it.
func Account(o Outcome) []string {
	var lines []string
	for _, f := range o.Failures {
		lines = append(lines, f.String())
	}
	return append(lines, "repeat with: "+o.Command)
}

// JUnit returns outcomes as JUnit XML.
func (s *Suite) JUnit(outcomes []Outcome) string {
	suite, seconds := junitSuite{Name: s.File, Tests: len(outcomes)}, 0.0
	// Readers take what follows a class's last dot for its own name, and the rest for its package.
	class := strings.ReplaceAll(filepath.ToSlash(strings.TrimSuffix(s.File, filepath.Ext(s.File))), ".", "_")
	for _, o := range outcomes {
		c := junitCase{Name: o.Name, ClassName: class, Time: fmt.Sprintf("%.3f", o.Seconds)}
		for _, warning := range o.Warnings {
			c.Warnings += "warning: " + warning + "\n"
		}
		if o.GCC != nil {
			c.Notes = "gcc: " + o.GCC.String() + "\n"
		}
		if !o.Passed {
			account := &junitFailure{o.Failures[0].String(), o.Failures[0].What, strings.Join(Account(o), "\n")}
			if o.Status == Error || o.failsGCC() && o.GCC.Status != native.Different && len(o.Failures) == 1 {
				c.Error, suite.Errors = account, suite.Errors+1
			} else {
				c.Failure, suite.Failures = account, suite.Failures+1
			}
		}
		suite.Cases, seconds = append(suite.Cases, c), seconds+o.Seconds
	}
	suite.Time = fmt.Sprintf("%.3f", seconds)
	text, _ := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ") // these types always encode
	return xml.Header + string(text) + "\n"
}
