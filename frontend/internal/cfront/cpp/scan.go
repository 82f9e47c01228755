// This file cuts text into tokens.

package cpp

import (
	"regexp"
	"slices"
	"strings"

	"cgramap/internal/diag"
)

// Kind is a token's class.
type Kind uint8

// The kinds. No source spells the last three.
const (
	end Kind = iota // of the input, or the empty operand of ##
	Identifier
	Number
	Character
	String
	Punctuator
	Stray  // any other character, or a quote that its line does not close, with the rest of the line
	Pragma // Text is what follows #pragma, with the macros after the first word expanded
	Gap    // Text names a header of Options.SkipHeaders
	Fault  // Text is the cause of an error in a macro's use
)

// Token is a preprocessing token. One that a macro gave has the place of the macro's name.
type Token struct {
	Text         string
	file         *file
	line, column int32
	Kind         Kind
	isSpaced     bool // from the token before it
	startsLine   bool
	isPainted    bool // it named a macro inside that macro's expansion, and so never expands
}

// Pos returns the token's place in its file, whatever #line says.
func (t Token) Pos() diag.Pos {
	if t.file == nil {
		return diag.Pos{}
	}
	return diag.Pos{File: t.file.path, Line: int(t.line), Column: int(t.column)}
}

// Line returns the token's place without the column.
func (t Token) Line() diag.Pos { return diag.Pos{File: t.Pos().File, Line: int(t.line)} }

// IsStandard reports whether the token stands in a built-in header.
func (t Token) IsStandard() bool { return t.file != nil && t.file.isStandard }

func (t Token) is(punctuator string) bool { return t.Kind == Punctuator && t.Text == punctuator }

// with returns another token in the same place.
func (t Token) with(kind Kind, text string) Token {
	t.Kind, t.Text, t.isPainted = kind, text, false
	return t
}

var splice = regexp.MustCompile(`\\[ \t]*\n`)

// joinLines removes each backslash that ends a line, and returns the offsets in the result at which those stood.
func joinLines(text string) (joined string, joints []int) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var b strings.Builder
	for at := splice.FindStringIndex(text); at != nil; at = splice.FindStringIndex(text) {
		b.WriteString(text[:at[0]])
		text, joints = text[at[1]:], append(joints, b.Len())
	}
	return b.String() + text, joints
}

// scan returns the tokens of a text of f.
func (p *preprocessor) scan(f *file, text string) (tokens []Token) {
	text, joints := joinLines(text)
	t, lineStart, counted := Token{file: f, line: 1, startsLine: true}, 0, 0
	place := func(offset int) {
		if lines := strings.Count(text[counted:offset], "\n"); lines > 0 {
			t.line, lineStart = t.line+int32(lines), strings.LastIndexByte(text[:offset], '\n')+1
		}
		for ; len(joints) > 0 && joints[0] <= offset; joints = joints[1:] {
			t.line, lineStart = t.line+1, max(lineStart, joints[0])
		}
		t.column, counted = int32(offset-lineStart+1), offset
	}
	for i := 0; i < len(text); {
		switch rest := text[i:]; {
		case strings.IndexByte(" \t\f\v\r\n\x00", rest[0]) >= 0:
			i, t.isSpaced, t.startsLine = i+1, true, t.startsLine || rest[0] == '\n'
		case strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, isClosed := strings.Cut(rest[2:], "*/")
			if !isClosed {
				place(i)
				fail(t, "this comment has no end")
			}
			i, t.isSpaced = i+len(comment)+4, true
		default:
			place(i)
			kind, length := firstToken(rest)
			tokens = append(tokens, t.with(kind, spelled(kind, rest[:length])))
			i, t.isSpaced, t.startsLine = i+length, false, false
			p.spent.scanned++
			if p.spent.scanned > 2*mostTokens {
				panic(tooManyTokens(t))
			}
		}
	}
	return tokens
}

var (
	longPunctuators = strings.Fields("%:%: ... <<= >>= -> ++ -- << >> <= >= == != && || *= /= %= += -= &= ^= |= ## <: :> <% %> %:") // the longest first
	digraphs        = map[string]string{"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}
)

func spelled(kind Kind, text string) string {
	if kind == Punctuator && len(text) > 1 && digraphs[text] != "" {
		return digraphs[text]
	}
	return text
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func firstToken(text string) (kind Kind, length int) {
	switch c := text[0]; {
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		for length = 1; length < len(text); length++ {
			isExponentSign := (text[length] == '+' || text[length] == '-') && strings.IndexByte("eEpP", text[length-1]) >= 0
			if !isWordByte(text[length]) && text[length] != '.' && !isExponentSign {
				break
			}
		}
		return Number, length
	case isWordByte(c):
		for length < len(text) && isWordByte(text[length]) {
			length++
		}
		if length < len(text) && (text[length] == '"' || text[length] == '\'') && slices.Contains([]string{"L", "u", "U", "u8"}, text[:length]) {
			return literal(text, length)
		}
		return Identifier, length
	case c == '"' || c == '\'':
		return literal(text, 0)
	case strings.IndexByte("[](){}~?;,", c) >= 0:
		return Punctuator, 1
	case strings.IndexByte(".&*+-!/%<>^|:=#", c) < 0:
		return Stray, 1
	}
	for _, punctuator := range longPunctuators {
		if strings.HasPrefix(text, punctuator) {
			return Punctuator, len(punctuator)
		}
	}
	return Punctuator, 1
}

// literal measures a string or character constant whose first quote is at open.
func literal(text string, open int) (kind Kind, length int) {
	for length = open + 1; length < len(text) && text[length] != '\n'; length++ {
		switch {
		case text[length] == '\\':
			length++
		case text[length] != text[open]:
		case text[open] == '"':
			return String, length + 1
		default:
			return Character, length + 1
		}
	}
	return Stray, min(length, len(text))
}

// spell returns the text of tokens, with one space wherever they had any.
func spell(tokens []Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if t.isSpaced && i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.Text)
	}
	return b.String()
}

// Scan returns the tokens of a text that needs no preprocessing. They stand in no file.
func Scan(text string) []Token { return new(preprocessor).scan(nil, text) }
