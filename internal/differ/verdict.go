// This file tells the refusals that the docs allow from faults.

package differ

import (
	"errors"
	"regexp"
	"strings"

	"cgramap"
	"cgramap/internal/differ/gen"
)

// Outcome is how a case ended.
type Outcome uint8

// The outcomes.
const (
	Verified Outcome = iota
	Refused          // for a reason that the docs give
	Fault
)

func (o Outcome) String() string { return [...]string{"verified", "refused", "fault"}[o] }

// Verdict is what became of a case.
type Verdict struct {
	Outcome         Outcome
	Step            Step   // the last one
	Reason          string // without the names and numbers that differ from case to case
	Detail          string
	Pragma          string   // why the case went on without its pragmas, if it did
	Extras          []string // the rarer checks that it went through
	Loops, LoopsRun int
}

// Class is equal for cases that ended alike.
func (v Verdict) Class() string {
	if v.Outcome == Verified {
		return v.Outcome.String()
	}
	return v.Outcome.String() + " at " + v.Step.String() + ": " + v.Reason
}

type refusal struct {
	message, reason string
	lack            bool // an equipped machine has no such excuse
}

var mappingRefusals = []refusal{
	{" cannot run ", "the machine lacks an operation or a width", true},
	{"contexts", "the bound on II is above the machine's contexts", false},
	{"the search was stopped", "the time limit ended the search", false},
	{"mapper found none", "the solver found nothing in time", false},
	{"the exact model at", "the exact model is past its limit", false},
	{"the closest", "the search found nothing", false},
}

var dividingPragma = regexp.MustCompile(`flatten|schedule`)

func (v *Verdict) judge(err error, c Case) {
	equipped := c.Equipped && !(dividingPragma.MatchString(c.Sources[0].Text) && strings.Contains(err.Error(), "no unit has div"))
	v.Outcome, v.Reason, v.Detail = Fault, gist(err.Error()), err.Error()
	if errors.Is(err, cgramap.ErrMismatch) || strings.Contains(v.Detail, "and gcc has") {
		v.Reason = "the results differ"
	}
	for _, r := range mappingRefusals {
		if v.Step.String() == "map" && strings.Contains(v.Detail, r.message) && !(r.lack && equipped) {
			v.Outcome, v.Reason = Refused, r.reason
			return
		}
	}
}

var idlePragma = regexp.MustCompile("is not an integer variable that the loop reads|is touched again|has no reduction|has only one statement")

// pragmaRefusal returns the reason if err is one that docs/loops.md allows for the generator's pragmas.
func pragmaRefusal(err error) (reason string, documented bool) {
	if err == nil || !strings.Contains(err.Error(), "#pragma") {
		return "", false
	}
	switch message := err.Error(); {
	case strings.Contains(message, gen.Stacked):
		return "it does not fit the loops that another has made", true
	case strings.Contains(message, "would break a dependence"), strings.Contains(message, "are not independent"):
		return "a dependence", !strings.Contains(message, gen.Independent)
	case strings.Contains(message, "--fast-math"):
		return "it needs --fast-math", true
	case strings.Contains(message, "has a step of"), strings.Contains(message, "could wrap in the joined loops"):
		return "a strided start or an unsigned bound that it cannot follow", true
	case idlePragma.MatchString(message):
		return "there is nothing for it to do", true
	}
	return "", false
}

var particulars = regexp.MustCompile(`^\S+:\d+(:\d+)?: |#pragma [^:]*: |"[^"]*"|[\w.\[\]+-]*\d[\w.\[\]+-]*`)

// gist is a message's first line without its places, numbers and generated names.
func gist(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	words := strings.Fields(particulars.ReplaceAllString(line, ""))
	return strings.Join(words[:min(len(words), 9)], " ")
}
