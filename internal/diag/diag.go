// Package diag formats messages about users' input: where, what, and what to do next.
package diag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Line and Column count from 1; 0 means unknown.
type Pos struct {
	File         string
	Line, Column int
}

// String gives file:line:column, without the parts that are unknown.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a fault in a user's input.
type Error struct {
	Pos    Pos
	Cause  string
	Source string // the line at Pos, if it is at hand
	Hint   string // a way forward
}

// Errorf returns an Error at pos.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Cause: fmt.Sprintf(format, args...)}
}

// WithHint sets the way forward and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithSource quotes e's line from the text of its file and returns e.
func (e *Error) WithSource(text string) *Error {
	const longest = 200
	number := 0
	for line := range strings.Lines(text) {
		if number++; number >= e.Pos.Line {
			if number == e.Pos.Line && len(line) <= longest {
				e.Source = printable(strings.TrimRight(line, "\r\n"))
			}
			break
		}
	}
	return e
}

// printable puts a ? for each byte that is not UTF-8 or that would control a terminal, so columns stay as they are.
func printable(line string) string {
	var b strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == utf8.RuneError || unicode.IsControl(r) && r != '\t' {
			b.WriteString(strings.Repeat("?", size))
		} else {
			b.WriteRune(r)
		}
		line = line[size:]
	}
	return b.String()
}

func (e *Error) Error() string {
	var b strings.Builder
	if at := e.Pos.String(); at != "" {
		b.WriteString(at + ": ")
	}
	b.WriteString(e.Cause)
	if e.Source != "" {
		line := strings.ReplaceAll(e.Source, "\t", " ")
		b.WriteString("\n    " + line)
		if e.Pos.Column > 0 && e.Pos.Column <= len(line)+1 {
			b.WriteString("\n    " + strings.Repeat(" ", utf8.RuneCountInString(line[:e.Pos.Column-1])) + "^")
		}
	}
	if e.Hint != "" {
		b.WriteString(hintMark + e.Hint)
	}
	return b.String()
}

const hintMark = "\n  hint: "

// CutHint parts a finished message, such as a warning or that of a wrapped error, from its hint.
func CutHint(message string) (cause, hint string) {
	cause, hint, _ = strings.Cut(message, hintMark)
	return cause, hint
}

// Suggest returns a hint for a word that is not among choices: the nearest
// choice if it could be a slip of the hand, else all of them.
func Suggest(word string, choices []string) string {
	if len(choices) == 0 {
		return "there are none to choose from"
	}
	const longest = 200 // the distance takes time in proportion
	word = word[:min(len(word), longest)]
	nearest, least := "", 0
	for i, choice := range choices {
		distance := slips(strings.ToLower(word), strings.ToLower(choice))
		if i == 0 || distance < least {
			nearest, least = choice, distance
		}
	}
	if least <= (len(word)+1)/2 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "choose from " + strings.Join(choices, ", ")
}

// Count returns a number with its noun, as in "1 unit" and "2 units".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// slips is the edit distance, but two neighbouring letters that have changed places are one slip.
func slips(word, choice string) int {
	for i := 1; i < len(word) && len(word) == len(choice); i++ {
		if word != choice && word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:] == choice {
			return 1
		}
	}
	return levenshtein.ComputeDistance(word, choice)
}
