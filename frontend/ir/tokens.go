// This file cuts the text form into tokens.

package ir

import (
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

const (
	punctuation = "()[]{},=@&"
	spaces      = " \t\r\n"
)

// token is a part of the text. The one at the end of the file is empty.
type token struct{ start, end, line int32 }

// tokenReader splits the text form into punctuation, quoted strings and words. A # starts a comment.
// Its methods panic with a *diag.Error, which Parse recovers.
type tokenReader struct {
	file, text string
	tokens     []token
	next       int
}

func newTokenReader(file, text string) *tokenReader {
	r := &tokenReader{file: file, text: text}
	var number, end int32
	for line := range strings.Lines(text) {
		number, end = number+1, end+int32(len(line))
		for rest := strings.TrimLeft(line, spaces); rest != "" && rest[0] != '#'; {
			length := tokenLength(rest)
			start := end - int32(len(rest))
			r.tokens = append(r.tokens, token{start, start + int32(length), number})
			if len(r.tokens) > mostTokens {
				panic(diag.Errorf(diag.Pos{File: file, Line: int(number)}, "here the IR passes the limit of %d tokens", mostTokens))
			}
			rest = strings.TrimLeft(rest[length:], spaces)
		}
	}
	r.tokens = append(r.tokens, token{line: max(number, 1)})
	return r
}

func tokenLength(text string) int {
	if text[0] == '"' {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return len(text)
		}
		return len(quoted)
	}
	if length := strings.IndexAny(text, punctuation+spaces+`"`); length >= 0 {
		return max(length, 1)
	}
	return len(text)
}

func (r *tokenReader) peek(ahead int) string {
	t := r.tokens[min(r.next+ahead, len(r.tokens)-1)]
	return r.text[t.start:t.end]
}

// fail reports a fault at the token last taken.
func (r *tokenReader) fail(format string, args ...any) {
	at := r.tokens[min(max(r.next-1, 0), len(r.tokens)-1)]
	pos := diag.Pos{File: r.file, Line: int(at.line)}
	if at.end > 0 {
		pos.Column = int(at.start) - strings.LastIndexByte(r.text[:at.start], '\n')
	}
	panic(diag.Errorf(pos, format, args...))
}

func (r *tokenReader) take() string {
	text := r.peek(0)
	r.next++
	if text == "" {
		r.fail("the file ends too early")
	}
	return text
}

func (r *tokenReader) accept(text string) bool {
	if r.peek(0) != text {
		return false
	}
	r.next++
	return true
}

func (r *tokenReader) expect(text string) {
	if found := r.take(); found != text {
		r.fail("expected %q, not %q", text, found)
	}
}

func (r *tokenReader) word() string {
	text := r.take()
	if strings.ContainsAny(text[:1], punctuation+`"`) {
		r.fail("expected a name or a number, not %q", text)
	}
	return text
}

func (r *tokenReader) integer() int {
	text := r.take()
	n, err := strconv.Atoi(text)
	if err != nil {
		r.fail("expected a whole number, not %q", text)
	}
	return n
}

func (r *tokenReader) quoted() string {
	text := r.take()
	unquoted, err := strconv.Unquote(text)
	if err != nil {
		r.fail("expected a quoted string, not %q", text)
	}
	return unquoted
}

// list reads items separated by commas, between two brackets.
func (r *tokenReader) list(opening, closing string, item func()) {
	r.expect(opening)
	for first := true; !r.accept(closing); first = false {
		if !first {
			r.expect(",")
		}
		item()
	}
}
