// This file looks at C as text, before cc does: to count its tokens, and to mend what cc's scanner reads otherwise than gcc's.

package cfront

import (
	"iter"
	"regexp"
	"strings"
)

// span is where a token lies in a text.
type span struct{ start, end int }

// lexeme is a word, a literal, the end of a line, or any other character alone.
type lexeme struct {
	span
	directive int // its number from 1 on a preprocessor line, or 0
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

// lexemes yields what lies between a text's spaces and comments.
func lexemes(text string) iter.Seq[lexeme] {
	return func(yield func(lexeme) bool) {
		directive, startsLine := 0, true
		for start, end := 0, 0; start < len(text); start = end {
			length, isToken := lexemeLength(text[start:])
			if end = start + length; !isToken {
				continue
			}
			if directive > 0 || startsLine && text[start] == '#' {
				directive++
			}
			if !yield(lexeme{span{start, end}, directive}) {
				return
			}
			if startsLine = text[start] == '\n'; startsLine {
				directive = 0
			}
		}
	}
}

func lexemeLength(text string) (length int, isToken bool) {
	switch c := text[0]; {
	case c == ' ' || c == '\t' || c == '\f' || c == '\v':
		return 1, false
	case isWordByte(c):
		for length < len(text) && isWordByte(text[length]) {
			length++
		}
		return length, true
	case c == '"' || c == '\'':
		for length = 1; length < len(text) && text[length] != '\n'; length++ {
			switch text[length] {
			case c:
				return length + 1, true
			case '\\':
				length++
			}
		}
		return min(length, len(text)), true // an open quote takes the rest of its line
	case strings.HasPrefix(text, "\\\n"):
		return 2, false
	case strings.HasPrefix(text, "/*"):
		comment, _, _ := strings.Cut(text[2:], "*/")
		return min(len(comment)+4, len(text)), false
	case strings.HasPrefix(text, "//"):
		for length < len(text) && (text[length] != '\n' || text[length-1] == '\\') {
			length++
		}
		return length, false
	}
	return 1, true
}

// isOpenQuote reports whether a lexeme is a literal that its line does not close.
func isOpenQuote(token string) bool {
	if token[0] != '"' && token[0] != '\'' {
		return false
	}
	length, _ := lexemeLength(token + " ")
	return length > len(token)
}

var spacedSplice = regexp.MustCompile(`\\[ \t]+\n`)

// plainSplices rewrites the continuations that cc misses: a backslash with spaces after it, and one that is alone on its line.
// The lines that it takes out come back empty after the continued line, so later lines keep their numbers.
func plainSplices(text string) string {
	if text = spacedSplice.ReplaceAllLiteralString(text, "\\\n"); !strings.Contains(text, "\\\n\\\n") {
		return text
	}
	var b strings.Builder
	continued, owed := false, 0
	for line := range strings.Lines(text) {
		if continued && line == "\\\n" {
			owed++
			continue
		}
		b.WriteString(line)
		if continued = strings.HasSuffix(line, "\\\n"); !continued {
			b.WriteString(strings.Repeat("\n", owed))
			owed = 0
		}
	}
	return b.String()
}

// directives maps each that gcc knows to what cc needs in its place. cc passes over any that it does not know.
var directives = map[string]string{
	"if": "", "ifdef": "", "ifndef": "", "elif": "", "else": "", "endif": "", "elifdef": "elif defined", "elifndef": "elif !defined",
	"include": "", "include_next": "", "define": "", "undef": "", "line": "", "error": "", "pragma": "",
	"warning": "", "ident": "", "sccs": "", "assert": "", "unassert": "",
}

var strayQuotes = strings.NewReplacer("'", "`", `"`, "`", "/*", "/`")

// mended returns a text in which cc sees what gcc would. An open quote, as in prose under #if 0, becomes a stray
// character and an unknown directive an #error, so that each is a fault only where its line counts.
func mended(text string) string {
	var b strings.Builder
	copied := 0
	for l := range lexemes(text) {
		token, with := text[l.start:l.end], ""
		switch {
		case isOpenQuote(token):
			with = strayQuotes.Replace(token)
		case l.directive == 2 && token[0] > '9' && !strings.HasPrefix(text[l.end:], "\\\n"):
			var isKnown bool
			if with, isKnown = directives[token]; !isKnown {
				with = "error there is no directive named " + token
			}
		}
		if with != "" {
			b.WriteString(text[copied:l.start] + with)
			copied = l.end
		}
	}
	return b.String() + text[copied:]
}
