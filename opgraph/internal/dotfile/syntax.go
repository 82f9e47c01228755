// This file gets a syntax tree from gonum. That tree has no places, its parser no limits, and its lexer refuses
// some of what Graphviz takes: bytes that are not UTF-8, "a" + "b", nested HTML, keywords in mixed case and lists of nodes.
// So text/scanner cuts the text into tokens, and gonum is given one token a line, with each identifier replaced by its token's number.

package dotfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"cgramap/internal/diag"
)

const (
	syntaxHint   = "a graph looks like: digraph g { a [opcode=input]; b [opcode=output]; a -> b [operand=0]; }"
	noBreakSpace = '\u00a0'
)

var keywords = []string{"node", "edge", "graph", "digraph", "subgraph", "strict"}

func isKeyword(word string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return len(k) == len(word) && strings.EqualFold(k, word) })
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

type token struct {
	text         string // of an identifier, without its quotes; of a keyword, in lower case
	line, offset int32
	isID         bool
	listed       bool // it follows another node and a comma, and gonum does not see it
}

type lexer struct {
	scanner.Scanner
	file, text string
	ahead      rune // what Scan gave last
	tokens     []token
	depth      int  // of braces
	inList     bool // of attributes
}

// parseTree returns the graphs of a text. Their identifiers are indices of tokens.
func parseTree(file, text string) ([]*ast.Graph, []token, *diag.Error) {
	l := &lexer{file: file, text: text}
	l.Init(strings.NewReader(text))
	l.Mode, l.Whitespace = scanner.ScanIdents|scanner.ScanComments, scanner.GoWhitespace|1<<'\f'|1<<'\v'
	l.Error = func(*scanner.Scanner, string) {} // any byte may stand in a name, and read sees an open comment
	l.IsIdentRune = func(r rune, i int) bool {
		return r == '_' || r|0x20 >= 'a' && r|0x20 <= 'z' || r >= utf8.RuneSelf && r != noBreakSpace || i > 0 && isDigit(r)
	}
	for l.advance(); l.ahead != scanner.EOF; {
		t, err := l.read()
		if err == nil {
			err = l.add(t)
		}
		if err != nil {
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

// explain reads gonum's message, "LINE:COLUMN: error: expected ...; got: ...", since the type of its errors is internal.
func (l *lexer) explain(err error) *diag.Error {
	var number int
	message, _, isSyntax := strings.Cut(err.Error(), "; got:")
	if _, err := fmt.Sscanf(message, "%d:", &number); err != nil || !isSyntax { // its one other check is for "->" in an undirected graph
		return undirected(diag.Pos{File: l.file, Line: int(l.tokens[0].line)}, "graph")
	}
	_, expected, _ := strings.Cut(strings.NewReplacer("graphx", "graph", "id", "a name", "␚", "the end of the file").Replace(message), "error: ")
	if number > len(l.tokens) {
		return l.invalid(l.tokens[len(l.tokens)-1], "%s, and the file ends", expected)
	}
	return l.invalid(l.tokens[number-1], "%s, not %.40q", expected, l.tokens[number-1].text)
}

func undirected(at diag.Pos, what string) *diag.Error {
	return diag.Errorf(at, "the %s is undirected", what).WithHint(`write "digraph", and "->" from producer to consumer`)
}

func (l *lexer) place(t token) diag.Pos {
	return diag.Pos{File: l.file, Line: int(t.line), Column: int(t.offset) - strings.LastIndexByte(l.text[:t.offset], '\n')}
}

func (l *lexer) invalid(t token, format string, args ...any) *diag.Error {
	return diag.Errorf(l.place(t), "not valid DOT: "+format, args...).WithHint("put quotes around anything but a plain name or decimal number; " + syntaxHint)
}

// advance scans the start of the next token. It stops at a comment that is never closed.
func (l *lexer) advance() {
	for {
		l.ahead = l.Scan()
		switch {
		case l.ahead == '#':
			l.skip(func(r rune) bool { return r != '\n' && r != scanner.EOF })
		case l.ahead == scanner.Comment && (l.TokenText()[1] == '/' || strings.HasSuffix(l.TokenText()[2:], "*/")):
		case l.ahead != noBreakSpace:
			return
		}
	}
}

func (l *lexer) skip(while func(rune) bool) {
	for while(l.Peek()) {
		l.Next()
	}
}

// read takes the token that is ahead.
func (l *lexer) read() (t token, err *diag.Error) {
	t.line, t.offset = int32(l.Line), int32(l.Offset)
	taken := func() string { return l.text[t.offset:l.Pos().Offset] }
	switch first := l.ahead; {
	case first == '"' || first == '<':
		t.text, t.isID = l.quoted()
		if !t.isID {
			err = l.invalid(t, "this %c is never closed", first)
		}
		return t, err
	case first == scanner.Comment:
		err = l.invalid(t, "this comment is never closed")
	case first == scanner.Ident && isKeyword(taken()):
		t.text = strings.ToLower(taken())
	case first == scanner.Ident:
		t.text, t.isID = asUTF8(taken()), true
	case first == '-' && l.Peek() == '-':
		err = undirected(l.place(t), "edge")
	case first == '-' && l.Peek() == '>':
		t.text = "-" + string(l.Next())
	case strings.ContainsRune("{}[];,=:", first):
		t.text = taken()
	default: // only a number is left
		l.skip(isDigit)
		if first != '.' && l.Peek() == '.' {
			l.Next()
			l.skip(isDigit)
		}
		t.text, t.isID = taken(), true
		if !strings.ContainsFunc(t.text, isDigit) || first != '-' && first != '.' && !isDigit(first) {
			err = l.invalid(t, "unexpected %q", first)
		}
	}
	l.advance()
	return t, err
}

// quoted takes HTML, or strings with + between them.
func (l *lexer) quoted() (text string, closed bool) {
	var joined strings.Builder
	for {
		start, isHTML := l.Offset, l.ahead == '<'
		for depth := 1; depth > 0; {
			switch r := l.Next(); {
			case r == scanner.EOF:
				return "", false
			case !isHTML && r == '\\':
				l.Next()
			case isHTML && r == '<':
				depth++
			case isHTML && r == '>', !isHTML && r == '"':
				depth--
			}
		}
		joined.WriteString(unquote(asUTF8(l.text[start:l.Pos().Offset])))
		l.advance()
		if l.ahead != '+' {
			return joined.String(), true
		}
		l.advance()
		if l.ahead != '"' {
			l.ahead = '+' // for read to refuse
			return joined.String(), true
		}
	}
}

func (l *lexer) add(t token) *diag.Error {
	n := len(l.tokens)
	isSign := func(i int, signs string) bool { return !l.tokens[i].isID && strings.Contains(signs, l.tokens[i].text) }
	switch {
	case n == maxTokens:
		return tooLarge(l.place(t), maxTokens, "names, values and signs")
	case len(t.text) > maxWord:
		return diag.Errorf(l.place(t), "this name or value is longer than the limit of %d bytes", maxWord).WithHint("shorten it")
	case t.isID && !l.inList && n > 2 && isSign(n-1, ",") && l.tokens[n-2].isID && !isSign(n-3, ":="):
		t.listed, l.tokens = true, l.tokens[:n-1]
	case t.isID:
	case t.text == "[" || t.text == "]":
		l.inList = t.text == "["
	case t.text == "}":
		l.depth--
	case t.text == "{" && l.depth > maxNesting:
		return diag.Errorf(l.place(t), "subgraphs nest more than %d deep", maxNesting).WithHint("remove them: they do not change the graph's meaning")
	case t.text == "{":
		l.depth++
	}
	l.tokens = append(l.tokens, t)
	return nil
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
