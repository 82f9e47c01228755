// This file makes diagnostics of cc's errors, which are plain text and may have no place.

package cfront

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

var (
	messagePattern = regexp.MustCompile(`^(.+?):(\d+):(\d+):? *(.*)$`)
	// cc ends some messages with the places in its own source that made them.
	originPattern = regexp.MustCompile(`\s*\(\w+\.go:\d+:.*$`)
	numberPattern = regexp.MustCompile(`^TODO .* (\S+) FERR `)
)

// firstFault takes the first line of cc's error, which has one message on each.
func (u *Unit) firstFault(err error) *diag.Error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	fault := diag.Errorf(diag.Pos{File: u.name}, "%s", originPattern.ReplaceAllString(strings.TrimSpace(line), ""))
	if match := messagePattern.FindStringSubmatch(fault.Cause); match != nil && !strings.HasPrefix(match[1], "TODO") {
		fault.Pos.File, fault.Cause = match[1], match[4]
		fault.Pos.Line, _ = strconv.Atoi(match[2])
		fault.Pos.Column, _ = strconv.Atoi(match[3])
	}
	switch number := numberPattern.FindStringSubmatch(fault.Cause); {
	case fault.Pos.File == lastFile:
		fault.Pos = diag.Pos{File: u.name, Line: 1 + strings.Count(strings.TrimRight(u.files.texts[u.name], "\n"), "\n")}
		fault.Cause, fault.Hint = "the file ends too early", "look for a missing } or ;"
	case number != nil:
		fault.Cause = "the number " + number[1] + " is malformed or out of range"
	case isInCCsTerms(fault.Cause):
		fault.Cause, fault.Hint = "the C parser finds a fault here that it cannot name", "a C compiler will say more"
	}
	return u.explain(fault)
}

func isInCCsTerms(message string) bool {
	return strings.HasPrefix(message, "TODO") || strings.Contains(message, "internal error")
}

// locate puts a fault that has no place at the first declaration of the unit's file with which it shows.
// It blanks the declarations after one, and asks whether the fault recurs. It returns how often it has asked.
func (u *Unit) locate(fault *diag.Error, recurs func() bool) (readings int) {
	text := u.files.current(u.name)
	all := splitTopLevel(text)
	kept := sort.Search(len(all)+1, func(kept int) bool {
		var gone []span
		for _, d := range all[kept:] {
			gone = append(gone, d.tokens...)
		}
		u.files.edited[u.name], readings = blank(text, gone), readings+1
		return recurs()
	})
	if u.files.edited[u.name] = text; kept > 0 && kept <= len(all) {
		d := all[kept-1]
		before := text[:d.tokens[d.body].start]
		fault.Pos.Line, fault.Pos.Column = 1+strings.Count(before, "\n"), len(before)-strings.LastIndexByte(before, '\n')
		fault.Cause = "in what starts here, " + strings.Replace(fault.Cause, " here", "", 1)
		u.Quote(fault)
	}
	return readings
}

// explain adds the source line, and names the headers whose absence may be the cause.
func (u *Unit) explain(fault *diag.Error) *diag.Error {
	if fault.Hint == "" && len(u.missing) > 0 {
		var names []string
		for _, h := range u.missing {
			names = append(names, h.name)
		}
		fault.Hint = fmt.Sprintf("%s was not found and was taken as empty; if it is needed, give its folder with -I", strings.Join(names, ", "))
	}
	return fault.WithSource(u.files.texts[fault.Pos.File])
}
