// This file writes the preprocessor's tokens out for cc, and finds the token behind each place that cc gives.

package cfront

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/internal/diag"
)

//go:embed headers
var headers embed.FS

// sourceName stands for the written tokens in cc's messages.
const sourceName = "<tokens>"

// lastText ends the source, since at the end of its input cc's parser may look for a name after a * for ever.
const lastText = "\ntypedef int __cgramap_last;\n"

// source is a file after preprocessing. A token's Text may be changed to any C, or to "" to leave it out.
type source struct {
	tokens []cpp.Token
	packs  map[int]string    // the lines of #pragma pack that stand before a token
	texts  map[string]string // of the user's files

	// spellings are written in place of the Text of some tokens, unless that is "". Text still tells the brackets and keywords.
	spellings map[int]string

	offsets, lineStarts []int // of each token and line in the last text that was written, and of lastText
}

// write returns the text of the tokens before end.
func (s *source) write(end int) string {
	var b strings.Builder
	s.offsets, s.lineStarts = s.offsets[:0], append(s.lineStarts[:0], 0)
	for i, t := range s.tokens[:end] {
		if i > 0 && t.Line() != s.tokens[i-1].Line() {
			b.WriteByte('\n')
			s.lineStarts = append(s.lineStarts, b.Len())
		}
		b.WriteString(s.packs[i])
		s.offsets = append(s.offsets, b.Len())
		text := s.spelling(i)
		b.WriteString(text)
		isSeparated := isSeparator(text) || i+1 < end && isSeparator(s.spelling(i+1))
		if text != "" && !isSeparated {
			b.WriteByte(' ') // which costs cc a token
		}
	}
	s.offsets, s.lineStarts = append(s.offsets, b.Len()), append(s.lineStarts, b.Len()+1)
	return b.String() + lastText
}

func isSeparator(text string) bool { return len(text) == 1 && strings.Contains("(){}[],;", text) }

func (s *source) tokenAt(offset int) int { return sort.SearchInts(s.offsets, offset+1) - 1 }

// indexOf returns the index of a node's first token, or -1 if it has none.
func (s *source) indexOf(n cc.Node) int {
	at := n.Position()
	if at.Line == 0 {
		return -1
	}
	return s.tokenAt(at.Offset)
}

func (s *source) token(n cc.Node) cpp.Token {
	if i := s.indexOf(n); i >= 0 && i < len(s.tokens) {
		return s.tokens[i]
	}
	return cpp.Token{}
}

func (s *source) position(n cc.Node) diag.Pos { return s.token(n).Pos() }

// text returns that of a token, or "" past either end.
func (s *source) text(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].Text
}

func (s *source) blank(start, end int) {
	for i := start; i < end; i++ {
		s.tokens[i].Text = ""
	}
}

// operandEnd returns the index of the first token from start on that closes an outer bracket, or is among ends outside all brackets.
func operandEnd(tokens []cpp.Token, start int, ends ...string) int {
	depth := 0
	for i, t := range tokens[min(start, len(tokens)):] {
		depth += nesting(t.Text)
		if depth < 0 || depth == 0 && slices.Contains(ends, t.Text) {
			return start + i
		}
	}
	return len(tokens)
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func joined(tokens []cpp.Token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.Join(texts, " ")
}

// respelled returns a token in a form that cc reads as gcc reads the original.
func respelled(t cpp.Token) string {
	switch t.Kind {
	case cpp.Character:
		if value, cType, ok := cpp.CharacterValue(t.Text); ok {
			return fmt.Sprintf("((%s)%dL)", cType, value)
		}
		return "`"
	case cpp.String:
		return escapedBytes(strings.TrimPrefix(t.Text, "u8"))
	case cpp.Identifier:
		switch t.Text {
		case "__extension__":
			return ""
		case "__const__":
			return "const"
		case "__FUNCTION__", "__PRETTY_FUNCTION__":
			return "__func__"
		case "static_assert":
			return "_Static_assert"
		}
	}
	if t.Kind == cpp.Stray || t.Text == "#" {
		return "`" // a fault, and neither a directive nor the start of a literal
	}
	return t.Text
}

// escapedBytes keeps a string's bytes from being read as UTF-8, which they need not be, and respells the one escape that cc lacks.
func escapedBytes(literal string) string {
	var b strings.Builder
	isEscaped := false
	for _, c := range []byte(literal) {
		switch {
		case isEscaped && c == 'E':
			b.WriteByte('e')
		case c >= 0x80 && literal[0] == '"' && !isEscaped:
			fmt.Fprintf(&b, `\%o`, c)
		default:
			b.WriteByte(c)
		}
		isEscaped = c == '\\' && !isEscaped
	}
	return b.String()
}

// Paths returns the names of the unit's file and of the user's headers that it read.
func (u *Unit) Paths() []string { return slices.Sorted(maps.Keys(u.texts)) }
