// This file tells the refusals that the docs allow from faults.

package differ

import (
	"errors"
	"regexp"
	"strings"

	"cgramap"
	"cgramap/internal/diag"
	"cgramap/internal/tools/differ/gen"
	"cgramap/mapper"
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
	HostCode        []string // why loops stayed on the host
	Loops, LoopsRun int
	// Cycles are those of the first data, and HostCycles those under the host's control, if the Checker compares.
	Cycles, HostCycles int64
}

// Class is equal for cases that ended alike.
func (v Verdict) Class() string {
	if v.Outcome == Verified {
		return v.Outcome.String()
	}
	return v.Outcome.String() + " at " + v.Step.String() + ": " + v.Reason
}

func (v *Verdict) judge(err error, c Case) {
	v.Outcome, v.Reason, v.Detail = Refused, mappingRefusal(err, c), err.Error()
	switch {
	case v.Reason != "":
	case errors.Is(err, cgramap.ErrMismatch):
		v.Outcome, v.Reason = Fault, "the results differ"
	default:
		v.Outcome, v.Reason = Fault, gist(v.Detail)
	}
}

// wideType matches what has 64 bits in memory, as a pointer in a list's node, a struct or a table does.
var wideType = regexp.MustCompile(`long|size_t|int64_t|\*next|\*\w+\[\d*\]|\*\*\w|struct[^;]*\{[^}]*\*`)

// mappingRefusal returns the reason if err is one that the docs allow for the case, and else nothing.
func mappingRefusal(err error, c Case) string {
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	switch {
	case says("the exact model at"):
		return "the exact model is past its limit"
	case !errors.Is(err, cgramap.ErrNoMapping):
	case errors.Is(err, errTimedOut):
		return errTimedOut.Error()
	case errors.Is(err, mapper.ErrTooLong):
		return "the bound on II is above the machine's contexts"
	case says("16-bit addresses"):
		return "an array is too long for short words"
	case says(" cannot run ") && !c.Equipped:
		return "the machine lacks an operation or a width"
	case says("memory holds an element in one word") && wideType.MatchString(c.Sources[0].Text):
		return "an integer of 64 bits lies in memory of 32"
	case says(" cannot run "):
	case says("contexts"):
		return "a loop is too long for the contexts, and has no mapping as straight blocks"
	case says("mapper found none"):
		return "the solver found nothing in time"
	case says("the closest"):
		return "the search found nothing"
	}
	return ""
}

var idlePragma = regexp.MustCompile("is not an integer variable that the loop reads|is touched again|has no reduction|has only one statement")

// pragmaRefusal returns the reason if err is one that docs/guide/loops.md allows for the generator's pragmas.
func pragmaRefusal(err error) (reason string, documented bool) {
	if err == nil || !strings.Contains(err.Error(), "#pragma") {
		return "", false
	}
	switch message := err.Error(); {
	case strings.Contains(message, gen.Stacked):
		return "it does not fit the loops that another has made", true
	case strings.Contains(message, "would break a dependence"), strings.Contains(message, "are not independent"):
		return "a dependence", !strings.Contains(message, gen.Independent)
	case strings.Contains(message, string(diag.FastMath)):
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
