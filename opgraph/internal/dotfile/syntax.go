// This file gets a syntax tree from gonum. That tree has no places, its parser no limits, and its lexer refuses
// some of what Graphviz takes: bytes that are not UTF-8, "a" + "b", nested HTML, keywords in mixed case and lists of nodes.
// So the text is cut into tokens here, and gonum is given one token a line, with each identifier replaced by its token's number.

package dotfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"cgramap/internal/diag"
)

const syntaxHint = "a graph looks like: digraph g { a [opcode=input]; b [opcode=output]; a -> b [operand=0]; }"

var keywords = []string{"node", "edge", "graph", "digraph", "subgraph", "strict"}

func isKeyword(word string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return len(k) == len(word) && strings.EqualFold(k, word) })
}

type token struct {
	text         string // of an identifier, without its quotes; of a keyword, in lower case
	line, column int32
	isID         bool
	listed       bool // it follows another node and a comma, and gonum does not see it
}

type lexer struct {
	file, text      string
	at              int
	line, lineStart int
	tokens          []token
	depth           int  // of braces
	inList          bool // of attributes
}

// parseTree returns the graphs of a text. Their identifiers are indices of tokens.
func parseTree(file, text string) ([]*ast.Graph, []token, *diag.Error) {
	l := &lexer{file: file, text: text, line: 1}
	for l.skipBlanks(); l.at < len(text); l.skipBlanks() {
		if err := l.scan(); err != nil {
			return nil, nil, err
		}
	}
	if len(l.tokens) == 0 {
		return nil, nil, diag.Errorf(diag.Pos{File: file}, "the file is empty").WithHint(syntaxHint)
	}
	var numbered []byte
	for i, t := range l.tokens {
		if !t.isID {
			numbered = append(numbered, t.text...)
		} else if !t.listed {
			numbered = strconv.AppendInt(numbered, int64(i), 10)
		}
		numbered = append(numbered, '\n')
	}
	parsed, err := dot.ParseBytes(numbered)
	if err != nil {
		return nil, nil, l.explain(err)
	}
	return parsed.Graphs, l.tokens, nil
}

var gonumMessage = regexp.MustCompile(`(?s)^(\d+):\d+: error: (.*); got:`)

func (l *lexer) explain(err error) *diag.Error {
	parts := gonumMessage.FindStringSubmatch(err.Error())
	if parts == nil { // its one other check is for "->" in an undirected graph
		return undirected(diag.Pos{File: l.file, Line: int(l.tokens[0].line)}, "graph")
	}
	number, _ := strconv.Atoi(parts[1])
	expected := strings.NewReplacer("graphx", "graph", "id", "a name", "␚", "the end of the file").Replace(parts[2])
	if number > len(l.tokens) {
		return l.invalid(l.tokens[len(l.tokens)-1], "%s, and the file ends", expected)
	}
	return l.invalid(l.tokens[number-1], "%s, not %.40q", expected, l.tokens[number-1].text)
}

func undirected(at diag.Pos, what string) *diag.Error {
	return diag.Errorf(at, "the %s is undirected", what).WithHint(`write "digraph", and "->" from producer to consumer`)
}

func (l *lexer) place(t token) diag.Pos {
	return diag.Pos{File: l.file, Line: int(t.line), Column: int(t.column)}
}

func (l *lexer) invalid(t token, format string, args ...any) *diag.Error {
	return diag.Errorf(l.place(t), "not valid DOT: "+format, args...).WithHint("put quotes around anything but a plain name or decimal number; " + syntaxHint)
}

// take returns the next bytes, and moves past them.
func (l *lexer) take(bytes int) string {
	taken := l.text[l.at : l.at+bytes]
	if last := strings.LastIndexByte(taken, '\n'); last >= 0 {
		l.line, l.lineStart = l.line+strings.Count(taken, "\n"), l.at+last+1
	}
	l.at += bytes
	return taken
}

func (l *lexer) skipBlanks() {
	for {
		l.take(len(l.text) - l.at - len(strings.TrimLeft(l.text[l.at:], " \t\n\f\v\u00a0")))
		switch rest := l.text[l.at:]; {
		case strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			l.take(len(comment))
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			l.take(strings.Index(rest[2:], "*/") + len("/**/"))
		default:
			return
		}
	}
}

func (l *lexer) scan() *diag.Error {
	t, rest := token{line: int32(l.line), column: int32(l.at - l.lineStart + 1)}, l.text[l.at:]
	switch length := wordLength(rest); {
	case len(l.tokens) == maxTokens:
		return tooLarge(l.place(t), maxTokens, "names, values and signs")
	case rest[0] == '"' || rest[0] == '<':
		if t.text, t.isID = l.quoted(); !t.isID {
			return l.invalid(t, "this %c is never closed", rest[0])
		}
	case length > 0:
		if t.text, t.isID = asUTF8(l.take(length)), true; isKeyword(t.text) {
			t.text, t.isID = strings.ToLower(t.text), false
		}
	case strings.HasPrefix(rest, "--"):
		return undirected(l.place(t), "edge")
	case strings.HasPrefix(rest, "->"):
		t.text = l.take(len("->"))
	case strings.HasPrefix(rest, "/*"):
		return l.invalid(t, "this comment is never closed")
	case strings.IndexByte("{}[];,=:", rest[0]) >= 0:
		t.text = l.take(1)
	default:
		return l.invalid(t, "unexpected %q", rest[0])
	}
	return l.add(t)
}

func (l *lexer) add(t token) *diag.Error {
	n := len(l.tokens)
	isSign := func(i int, signs string) bool { return !l.tokens[i].isID && strings.Contains(signs, l.tokens[i].text) }
	switch {
	case len(t.text) > maxWord:
		return diag.Errorf(l.place(t), "this name or value is longer than the limit of %d bytes", maxWord).WithHint("shorten it")
	case t.isID:
		if t.listed = !l.inList && n > 2 && isSign(n-1, ",") && l.tokens[n-2].isID && !isSign(n-3, ":="); t.listed {
			l.tokens = l.tokens[:n-1]
		}
	case t.text == "[" || t.text == "]":
		l.inList = t.text == "["
	case t.text == "}":
		l.depth--
	case t.text == "{":
		if l.depth++; l.depth > 1+maxNesting {
			return diag.Errorf(l.place(t), "subgraphs nest more than %d deep", maxNesting).WithHint("remove them: they do not change the graph's meaning")
		}
	}
	l.tokens = append(l.tokens, t)
	return nil
}

// wordLength returns the length of the name or number that text starts with, or 0.
func wordLength(text string) int {
	isDigit := func(b byte) bool { return b >= '0' && b <= '9' }
	end := 0
	for end < len(text) && !strings.HasPrefix(text[end:], "\u00a0") {
		if b := text[end]; b != '_' && b < 0x80 && (b|0x20 < 'a' || b|0x20 > 'z') && (end == 0 || !isDigit(b)) {
			break
		}
		end++
	}
	if end > 0 {
		return end
	}
	const digits = "0123456789"
	unsigned := strings.TrimPrefix(text, "-")
	rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(unsigned, digits), "."), digits)
	if !strings.ContainsAny(unsigned[:len(unsigned)-len(rest)], digits) {
		return 0
	}
	return len(text) - len(rest)
}

// quoted takes HTML, or strings with + between them.
func (l *lexer) quoted() (text string, closed bool) {
	var joined strings.Builder
	for {
		length := quotedLength(l.text[l.at:])
		if length == 0 {
			return "", false
		}
		joined.WriteString(unquote(asUTF8(l.take(length))))
		if l.skipBlanks(); !strings.HasPrefix(l.text[l.at:], "+") {
			return joined.String(), true
		}
		before := *l
		l.take(1)
		if l.skipBlanks(); !strings.HasPrefix(l.text[l.at:], `"`) {
			*l = before
			return joined.String(), true
		}
	}
}

// quotedLength returns the length of the string or HTML that text starts with, or 0 if it has no end.
func quotedLength(text string) int {
	isHTML, depth := text[0] == '<', 1
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case !isHTML && b == '\\':
			i++
		case isHTML && b == '<':
			depth++
		case isHTML && b == '>' || !isHTML && b == '"':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// asUTF8 takes other text as Latin-1, as Graphviz does. Names go into JSON, which could not tell such bytes apart.
func asUTF8(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.ISO8859_1.NewDecoder().String(text) // every byte has a meaning
	}
	return text
}

var continuations = strings.NewReplacer(`\\`, `\\`, "\\\n", "")

// unquote undoes quote. Text with escapes that Go lacks loses only those of quotation marks, as in Graphviz.
func unquote(id string) string {
	if id[0] == '<' || !strings.Contains(id, `\`) {
		return id[1 : len(id)-1]
	}
	id = continuations.Replace(id)
	if text, err := strconv.Unquote(id); err == nil {
		return text
	}
	return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
}
