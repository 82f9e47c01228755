// This file makes diagnostics of cc's errors, which are plain text and may have no place.

package cfront

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/shape"
	"cgramap/internal/diag"
)

// fault is an error in the source.
type fault struct {
	*diag.Error
	at int // the token, or -1 if it is not known
}

var (
	placePattern = regexp.MustCompile(sourceName + `:(\d+):(\d+)`)
	// cc ends some messages with the places in its own source that made them.
	originPattern = regexp.MustCompile(`\s*\(\w+\.go:\d+:.*$`)
	numberPattern = regexp.MustCompile(`^TODO .* (\S+) FERR `)
)

// tokenOf returns the token at a match of placePattern.
func (u *Unit) tokenOf(place string) int {
	match := placePattern.FindStringSubmatch(place)
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	return u.tokenAt(u.lineStarts[min(line, len(u.lineStarts))-1] + column - 1)
}

// firstFault takes the first line of cc's error, which has one message on each.
func (u *Unit) firstFault(err error) *fault {
	line, _, _ := strings.Cut(err.Error(), "\n")
	cause := originPattern.ReplaceAllString(strings.TrimSpace(line), "")
	f := &fault{diag.Errorf(diag.Pos{File: u.name}, ""), -1}
	if place := placePattern.FindString(cause); place != "" && strings.HasPrefix(cause, place) {
		f.at, cause = u.tokenOf(place), strings.TrimLeft(cause[len(place):], ": ")
	}
	f.Cause = placePattern.ReplaceAllStringFunc(cause, func(place string) string { return u.tokens[min(u.tokenOf(place), len(u.tokens)-1)].Pos().String() })
	if f.at >= 0 && f.at < len(u.tokens) {
		f.Pos = u.tokens[f.at].Pos()
	}
	switch number := numberPattern.FindStringSubmatch(f.Cause); {
	case f.at >= len(u.tokens):
		f.Pos.Line = 1 + strings.Count(strings.TrimRight(u.texts[u.name], "\n"), "\n")
		f.Cause, f.Hint = "the file ends too early", "look for a missing } or ;"
	case number != nil:
		f.Cause = "the number " + number[1] + " is malformed or out of range"
	case isInCCsTerms(f.Cause):
		f.Cause, f.Hint = "the C parser finds a fault here that it cannot name", "a C compiler will say more"
	}
	return f
}

func isInCCsTerms(message string) bool {
	return strings.HasPrefix(message, "TODO") || strings.Contains(message, "internal error")
}

// locate puts a fault that has no place at the first declaration with which it shows.
// It asks whether the fault recurs in the tokens before an end, and returns how often it has asked.
func (u *Unit) locate(f *fault, recurs func(end int) bool) (readings int) {
	first := sort.Search(len(u.declarations), func(i int) bool {
		readings++
		return recurs(u.declarations[i].end)
	})
	if first < len(u.declarations) {
		d := u.declarations[first]
		f.at = max(d.start, d.body)
		f.Pos, f.Cause = u.tokens[f.at].Pos(), "in what starts here, "+strings.Replace(f.Cause, " here", "", 1)
	}
	return readings
}

// explain adds the source line, and names the headers whose absence may be the cause.
func (u *Unit) explain(fault *diag.Error) *diag.Error {
	if fault.Hint == "" && len(u.skippedHeaders) > 0 {
		fault.Hint = fmt.Sprintf("%s was skipped; if it is needed, give its folder with %s", strings.Join(u.skippedHeaders, ", "), diag.Includes)
	}
	return fault.WithSource(u.texts[fault.Pos.File])
}

// refusal is a panic of the translation. The module that recovers it knows where the node stands.
type refusal struct {
	at    cc.Node
	cause *diag.Error
}

func fail(at cc.Node, format string, args ...any) {
	panic(refusal{at, diag.Errorf(diag.Pos{}, format, args...)})
}

func unsupported(pos diag.Pos, construct string) *diag.Error {
	return diag.Errorf(pos, "%s is not supported", construct).WithHint("docs/guide/kernels.md lists the C that kernels may use")
}

func refuse(at cc.Node, construct string) { panic(refusal{at, unsupported(diag.Pos{}, construct)}) }

// portableHint goes with the extensions that code turns to once it sees __GNUC__.
const portableHint = "if this code has a branch for other compilers, choose it: write #undef __GNUC__, or whichever macro it tests, before its #include"

// refuseShape refuses an unsupported type.
func refuseShape(at cc.Node, s *shape.Shape) {
	if s.IsExtension {
		refuseWithHint(at, s.Problem, portableHint)
	}
	if s.Kind == shape.Unsupported && strings.HasPrefix(s.Problem, "the type ") {
		refuseWithHint(at, s.Problem, "the array computes on integers of up to 64 bits, float and double; write a complex number as a struct of two")
	}
	refuse(at, describe(s))
}

func refuseWithHint(at cc.Node, construct, hint string) {
	panic(refusal{at, unsupported(diag.Pos{}, construct).WithHint("%s", hint)})
}

// guard runs a step of the translation and returns its refusal, if any.
func (u *Unit) guard(step func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case refusal:
			fault.cause.Pos = u.position(fault.at)
			err = u.explain(fault.cause)
		case *diag.Error:
			err = u.explain(fault)
		default:
			panic(fault)
		}
	}()
	step()
	return nil
}

// Quote adds to a diagnostic its source line, if the unit has read that file.
func (u *Unit) Quote(fault *diag.Error) {
	_ = fault.WithSource(u.texts[fault.Pos.File])
}
