// This file reads the open files, and carries out their directives.

package cpp

import (
	"slices"
	"strconv"
	"strings"
)

// source is a file that is being read.
type source struct {
	*file
	next       int           // token
	searched   int           // folders of -I up to the one that holds the file, for #include_next
	ifs        []conditional // the innermost last
	lineShift  int           // by #line
	quotedName string        // by #line
}

// conditional is an #if that has not ended.
type conditional struct {
	at                        Token
	isActive, isDone, hasElse bool // isDone: no later branch can be taken
}

func (s *source) isActive() bool { return len(s.ifs) == 0 || s.ifs[len(s.ifs)-1].isActive }

func (p *preprocessor) current() *source { return p.open[len(p.open)-1] }

// sourceToken returns the next token of text that no #if leaves out.
func (p *preprocessor) sourceToken() Token {
	for {
		s := p.current()
		if s.next == len(s.tokens) {
			if len(s.ifs) > 0 {
				fail(s.ifs[len(s.ifs)-1].at, "this conditional has no #endif")
			}
			if len(p.open) == 1 {
				return Token{}
			}
			p.open = p.open[:len(p.open)-1]
			continue
		}
		t := s.tokens[s.next]
		s.next++
		if t.startsLine && t.is("#") {
			start := s.next
			for s.next < len(s.tokens) && !s.tokens[s.next].startsLine {
				s.next++
			}
			p.directive(s, s.tokens[start:s.next:s.next])
		} else if s.isActive() {
			return t
		}
	}
}

// directive carries out a line, which is given without its #.
func (p *preprocessor) directive(s *source, line []Token) {
	if len(line) == 0 {
		return
	}
	name, rest := line[0], line[1:]
	if p.conditional(s, name, rest) || !s.isActive() {
		return
	}
	checkDirective(name, line)
	switch name.Text {
	case "define":
		p.define(name, rest)
	case "undef":
		p.set(macroName(name, rest), nil, name)
	case "include", "include_next", "import":
		p.include(name, rest)
	case "pragma":
		p.pragma(rest)
	case "line":
		s.renumber(name, p.expanded(rest))
	case "error":
		fail(name, "#error %s", spell(rest))
	case "warning", "ident", "sccs", "assert", "unassert":
	default:
		if name.Kind != Number {
			fail(name, "there is no directive named %s", name.Text)
		}
		s.renumber(name, line)
	}
}

// conditional carries out #if and its kin, and reports whether the directive is one of them.
func (p *preprocessor) conditional(s *source, name Token, rest []Token) bool {
	switch name.Text {
	case "if", "ifdef", "ifndef":
		if len(s.ifs) == deepestIfs {
			panic(PastLimit(name.Line(), "#if is nested deeper than %s", deepestIfs))
		}
		s.ifs = append(s.ifs, conditional{at: name, isDone: !s.isActive()})
	case "elif", "elifdef", "elifndef", "else", "endif":
		if len(s.ifs) == 0 {
			fail(name, "this #%s has no #if", name.Text)
		}
	default:
		return false
	}
	switch top := &s.ifs[len(s.ifs)-1]; {
	case name.Text == "endif":
		s.ifs = s.ifs[:len(s.ifs)-1]
	case top.hasElse:
		fail(name, "this #%s follows an #else", name.Text)
	default:
		top.isActive = !top.isDone && p.holds(name, rest)
		top.isDone, top.hasElse = top.isDone || top.isActive, name.Text == "else"
	}
	return true
}

func (p *preprocessor) holds(name Token, rest []Token) bool {
	if strings.HasSuffix(name.Text, "def") {
		return p.isDefined(macroName(name, rest)) != strings.HasSuffix(name.Text, "ndef")
	}
	return name.Text == "else" || p.evaluate(name, rest)
}

func macroName(directive Token, rest []Token) string {
	if len(rest) == 0 || rest[0].Kind != Identifier || rest[0].Text == "defined" {
		fail(directive, "a macro's name must follow #%s", directive.Text)
	}
	return rest[0].Text
}

// renumber carries out #line, which changes __LINE__ and __FILE__ alone.
func (s *source) renumber(at Token, rest []Token) {
	rest = append(slices.Clip(rest), Token{}, Token{})
	number, err := strconv.ParseUint(rest[0].Text, 10, 31)
	if err != nil {
		fail(at, "a line number must follow #line")
	}
	s.lineShift = int(number) - int(at.line) - 1
	if rest[1].Kind == String {
		s.quotedName = rest[1].Text
	}
}
