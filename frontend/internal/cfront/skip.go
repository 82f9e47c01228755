// What does not parse or type-check is blanked out, and the file is read again: first a function's
// body, and else a whole declaration. Its fault is kept, and reported only if the kernel needs it.

package cfront

import (
	"regexp"
	"slices"
	"strings"

	"cgramap/internal/diag"
)

// skipped is a function's body, or a whole declaration, that was blanked out.
type skipped struct {
	fault    *diag.Error
	start    diag.Pos
	body     string   // of a function
	isWhole  bool     // the declaration is gone too
	function string   // what a whole declaration defines, if it is a function
	names    []string // the identifiers that a whole declaration may declare
}

// topLevel is the tokens of a declaration or function definition, as far as brackets tell without parsing.
type topLevel struct {
	tokens   []span
	body     int // the index of the brace that opens a function's body, or 0
	function string
	names    []string
}

var (
	plainWord   = regexp.MustCompile(`^_?[A-Za-z]\w*$`) // an identifier or keyword, but not one such as __attribute__
	callPattern = regexp.MustCompile(`(\w+)\s*\(`)
)

func splitTopLevel(text string) []topLevel {
	var all []topLevel
	var current topLevel
	depth, previous, inInitializer, isOldStyle := 0, "", false, false
	for l := range lexemes(text) {
		token := text[l.start:l.end]
		if token == "\n" || l.directive > 0 {
			continue
		}
		switch {
		case depth > 0:
		case token == "=" || token == ",":
			inInitializer = token == "="
		case inInitializer:
		case token == "{" && (previous == ")" || previous == ";"):
			current.body = len(current.tokens)
		case token == "(" && plainWord.MatchString(previous) && !isOldStyle:
			current.function = previous
		case plainWord.MatchString(token):
			current.names = append(current.names, token)
			isOldStyle = isOldStyle || previous == ")" && current.function != ""
		}
		current.tokens, previous = append(current.tokens, l.span), token
		switch token {
		case "{", "(", "[":
			depth++
		case "}", ")", "]":
			depth--
		}
		if depth == 0 && (token == ";" && !isOldStyle || token == "}" && current.body > 0) {
			all, current = append(all, current), topLevel{}
			inInitializer, isOldStyle = false, false
		}
	}
	return all
}

// skipAround blanks out the body or declaration that holds a fault, keeping its lines and
// its preprocessor directives. It returns nil if the fault is in none that is still there.
func (f *files) skipAround(fault *diag.Error) *skipped {
	file := fault.Pos.File
	text := f.current(file)
	lineAt := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }
	lineStart, lineLength, line := 0, 0, 0
	for content := range strings.Lines(text) {
		if line++; line == fault.Pos.Line {
			lineLength = len(content)
			break
		}
		lineStart += len(content)
	}
	isBeforeFault := func(token span) bool { return token.start < lineStart+min(fault.Pos.Column, lineLength) }
	for _, d := range slices.Backward(splitTopLevel(text)) {
		last := d.tokens[len(d.tokens)-1]
		if !isBeforeFault(d.tokens[0]) {
			continue
		}
		if last.start < lineStart {
			break
		}
		s, gone := &skipped{fault: fault, isWhole: true, names: d.names}, d.tokens
		if open := d.tokens[d.body]; d.body > 0 {
			s.function, s.body = d.function, f.texts[file][open.start:last.end]
			if inner := d.tokens[d.body+1 : len(d.tokens)-1]; isBeforeFault(open) && len(inner) > 0 {
				s.isWhole, s.start, gone = false, diag.Pos{File: file, Line: lineAt(open.start)}, inner
				if statement := statementAt(text, inner, isBeforeFault); d.function == "main" && len(statement) > 0 && f.statementsSkipped < mostStatementsSkipped {
					gone, f.statementsSkipped = statement, f.statementsSkipped+1
				}
			}
		}
		f.edited[file] = blank(text, gone)
		return s
	}
	return nil
}

// mostStatementsSkipped bounds how often a file is read again to save the rest of main, which may give the kernel's sizes.
const mostStatementsSkipped = 40

// statementAt returns the tokens around a fault, up to the nearest semicolons or braces outside parentheses.
func statementAt(text string, tokens []span, isBeforeFault func(span) bool) []span {
	first, depth := 0, 0
	for i, token := range tokens {
		switch char := text[token.start]; {
		case char == '(':
			depth++
		case char == ')':
			depth--
		case depth > 0 || !strings.ContainsRune(";{}", rune(char)):
		case i+1 < len(tokens) && isBeforeFault(tokens[i+1]):
			first = i + 1
		default:
			return tokens[first:i]
		}
	}
	return nil
}

func blank(text string, spans []span) string {
	edited := []byte(text)
	for _, span := range spans {
		for i := span.start; i < span.end; i++ {
			if edited[i] != '\n' {
				edited[i] = ' '
			}
		}
	}
	return string(edited)
}

// callees returns the names that the body seems to call.
func (s *skipped) callees() []string {
	var names []string
	for _, match := range callPattern.FindAllStringSubmatch(s.body, -1) {
		names = append(names, match[1])
	}
	return names
}

// droppedGlobal returns the declaration of a variable or type that was blanked out, or nil if none was.
func (u *Unit) droppedGlobal(name string) *skipped {
	for _, s := range u.dropped {
		if s.body == "" && slices.Contains(s.names, name) {
			return s
		}
	}
	return nil
}

// faultOf returns why the declaration of a variable or type was blanked out, or nil if none was.
func (u *Unit) faultOf(name string) *diag.Error {
	if s := u.droppedGlobal(name); s != nil {
		return s.fault
	}
	return nil
}

// faultOfFunction returns why a function's definition was blanked out, or nil if it was not.
func (u *Unit) faultOfFunction(name string) *diag.Error {
	for _, s := range u.dropped {
		if name != "" && s.function == name {
			return s.fault
		}
	}
	return nil
}

var (
	wordAtFault     = regexp.MustCompile(`^\w*`)
	wordBeforeFault = regexp.MustCompile(`(\w*)\s*$`)
)

// rootCause returns, for a fault at or just after a name whose declaration was blanked out, that declaration's fault.
func (u *Unit) rootCause(fault *diag.Error) *diag.Error {
	lines := strings.Split(u.files.texts[fault.Pos.File], "\n")
	if fault.Pos.Line < 1 || fault.Pos.Line > len(lines) {
		return fault
	}
	line := lines[fault.Pos.Line-1]
	column := min(max(fault.Pos.Column-1, 0), len(line))
	names := []string{wordAtFault.FindString(line[column:]), wordBeforeFault.FindStringSubmatch(line[:column])[1]}
	for _, s := range u.dropped {
		if s.body == "" && len(s.names) > 1 && slices.Contains(names, s.names[len(s.names)-1]) {
			return s.fault
		}
	}
	return fault
}
