// cc recurses as deep as its input nests, and follows #include without end. So before it parses a file, the
// preprocessor runs alone, on texts with a marker before each line, and a gauge watches what comes out.

package cfront

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/internal/diag"
)

// The limits of a C file with its headers.
const (
	mostBytes       = 16 << 20 // counting a header each time that it is included
	mostTokens      = 1_000_000
	mostIncludes    = 10_000
	deepestIncludes = 200
	deepestNesting  = 256       // of brackets, of #if, and of types
	longestRun      = 20_000    // tokens of a statement or a directive
	mostLeaves      = 4096      // of a struct
	mostReread      = 1_000_000 // tokens, over the readings that each leave out one more faulty declaration
	leastSkipped    = 4         // such declarations, however long the file
	// expansionLimit bounds the work of macro expansion, which can grow exponentially.
	expansionLimit = 5_000_000
	// mostSquares bounds the sum of the squares of the statements' tokens: cc evaluates an operand again for each operator above it.
	mostSquares     = 500_000_000
	squaresPerToken = 500 // that take about as long as reading one
)

const (
	lineMarker   = "__cgramap_line" // followed by the number
	endMarker    = "__cgramap_end"
	absentMarker = "__cgramap_absent" // all that a missing header holds
)

func pastLimit(pos diag.Pos, format string, limit int) *diag.Error {
	return diag.Errorf(pos, format, fmt.Sprint("the limit of ", limit)).WithHint("docs/limits.md lists the limits")
}

// checkText refuses a file that is too much for the preprocessor itself. It adds its tokens to those of the files before it.
func checkText(name, text string, tokens int) int {
	conditionals := 0
	for l := range lexemes(text) {
		if token := text[l.start:l.end]; l.directive == 2 && strings.HasPrefix(token, "if") {
			conditionals++
		} else if l.directive == 2 && token == "endif" {
			conditionals = max(conditionals-1, 0)
		}
		at := func() diag.Pos { return diag.Pos{File: name, Line: 1 + strings.Count(text[:l.start], "\n")} }
		switch tokens++; {
		case tokens > 2*mostTokens: // line ends count, and a number such as 1.5e-3 is several
			panic(tooManyTokens(at()))
		case conditionals > deepestNesting:
			panic(pastLimit(at(), "#if is nested deeper than %s", deepestNesting))
		case l.directive > longestRun:
			panic(pastLimit(at(), "this directive is longer than %s tokens", longestRun))
		}
	}
	return tokens
}

func tooManyTokens(pos diag.Pos) *diag.Error {
	return pastLimit(pos, "here the source passes %s tokens", mostTokens).WithHint("give large tables with --data")
}

func tooManyBytes(pos diag.Pos) *diag.Error {
	return pastLimit(pos, "the source is larger than %s MB", mostBytes>>20).WithHint("give large tables with --data")
}

var includePattern = regexp.MustCompile(`^#[ \t]*include`)

// marked returns a text with pragmas that tell the gauge where it is. In a very long one, only some lines, and each #include, get a marker.
func marked(text string) string {
	const mostMarkers = 20_000
	var b strings.Builder
	b.WriteString("#pragma " + lineMarker + " 0\n")
	stride := 1 + strings.Count(text, "\n")/mostMarkers
	line, last, copied, counted, lineStart := 1, -stride, 0, 0, 0
	for l := range lexemes(text) {
		if lineStart >= 0 && text[l.start] != '\n' {
			line, counted = line+strings.Count(text[counted:l.start], "\n"), l.start
			if line >= last+stride || l.directive == 1 && includePattern.MatchString(text[l.start:]) {
				fmt.Fprintf(&b, "%s#pragma %s %d\n", text[copied:lineStart], lineMarker, line)
				copied, last = lineStart, line
			}
		}
		if lineStart = -1; text[l.start] == '\n' {
			lineStart = l.end
		}
	}
	return b.String() + text[copied:] + "#pragma " + endMarker + "\n"
}

// gauge takes the preprocessor's tokens and pragmas, and panics with a *diag.Error where they pass a limit.
type gauge struct {
	files           *files
	open            []diag.Pos // the line that each file has reached, the innermost last
	once            includedOnce
	includes, bytes int // read
	tokens, written int // that come out, and their bytes
	tokensAtMarker  int
	levels          []level // the open brackets, after one for the file
	isComplete      bool
	previous        string
	operators       []diag.Pos      // where each _Pragma stands, which cc does not say
	squares         int             // see mostSquares
	missing         []missingHeader // the first of each name
	holes           []missingHeader // the first inside each declaration
	hasHole         bool            // the current declaration
}

// level counts tokens in a way that bounds the depth of the syntax tree: those of a statement add to those of
// the statements around it, and of a block or an initialiser's list only the longest part counts.
type level struct {
	base, run, longest int
	isList             bool
	length             int // of the current statement or item alone
}

// measure runs the preprocessor under a gauge. It leaves the preprocessor's other faults for the parse to report.
func (u *Unit) measure(config cc.Config, sources []cc.Source) *gauge {
	g := &gauge{files: u.files, open: []diag.Pos{{File: u.name}}, once: includedOnce{}, levels: []level{{}}}
	u.files.isMarking = true
	defer func() { u.files.isMarking = false }()
	config.PragmaHandler = g.pragma
	err := cc.Preprocess(&config, sources, g)
	switch u.missing = g.missing; {
	case err == nil:
	case strings.Contains(err.Error(), "Config.ExpansionLimit"):
		panic(pastLimit(g.at(), "expanding the macros up to here takes more than %s steps", expansionLimit).
			WithHint("look for macros that repeat each other many times, or give large tables with --data"))
	case !g.isComplete: // the parser needs lastText
		u.files.isMarking, config.PragmaHandler = false, includedOnce{}.handle
		panic(u.firstFault(cmp.Or(cc.Preprocess(&config, sources, io.Discard), err)))
	}
	return g
}

func (g *gauge) at() diag.Pos { return g.open[len(g.open)-1] }

func (g *gauge) pragma(tokens []cc.Token) error {
	switch {
	case len(tokens) == 0:
	case tokens[0].SrcStr() == lineMarker && len(tokens) == 2:
		if line, _ := strconv.Atoi(tokens[1].SrcStr()); line > 0 {
			g.open[len(g.open)-1].Line, g.tokensAtMarker = line, g.tokens
		} else {
			g.enter(position(tokens[0]).File)
		}
	case tokens[0].SrcStr() == endMarker:
		g.leave()
	case tokens[0].SrcStr() == absentMarker:
		g.miss(position(tokens[0]).File)
	case g.once.repeats(tokens):
		g.leave()
		return cc.SkipSource
	case position(tokens[0]).File != operatorFile:
	case g.tokens == g.tokensAtMarker:
		g.operators = append(g.operators, g.at())
	default: // a line does not tell which of its statements follows
		g.operators = append(g.operators, diag.Pos{})
	}
	return nil
}

func (g *gauge) enter(file string) {
	g.includes, g.bytes = g.includes+1, g.bytes+len(g.files.texts[file])
	switch {
	case len(g.open) > deepestIncludes+1:
		panic(pastLimit(g.at(), "#include is nested deeper than %s", deepestIncludes).
			WithHint("if %s includes itself, give it an include guard or #pragma once", path.Base(file)))
	case g.includes > mostIncludes:
		panic(pastLimit(g.at(), "headers are included more often than %s times", mostIncludes).WithHint("give them include guards"))
	case g.bytes > mostBytes:
		panic(tooManyBytes(g.at()))
	}
	g.open = append(g.open, diag.Pos{File: file})
}

func (g *gauge) leave() { g.open = g.open[:max(len(g.open)-1, 1)] }

// Write takes one token.
func (g *gauge) Write(text []byte) (int, error) {
	token := strings.TrimSpace(string(text))
	if token == "" {
		return len(text), nil
	}
	g.follow(token)
	g.isComplete = g.isComplete || token == lastName
	g.tokens, g.written, g.previous = g.tokens+1, g.written+len(token), token
	g.hasHole = g.hasHole && !g.isBetweenDeclarations()
	switch {
	case len(g.levels) > deepestNesting+1:
		panic(pastLimit(g.at(), "brackets are nested deeper than %s", deepestNesting))
	case g.levels[len(g.levels)-1].run > longestRun:
		panic(pastLimit(g.at(), "this statement is longer than %s tokens", longestRun).WithHint("split it, or write a loop"))
	case g.squares > mostSquares:
		panic(pastLimit(g.at(), "the statements up to here are too long: the squares of their numbers of tokens add up to more than %s", mostSquares).
			WithHint("split the longest, or write loops"))
	case g.tokens > mostTokens:
		panic(tooManyTokens(g.at()))
	case g.written > mostBytes:
		panic(tooManyBytes(g.at()))
	}
	return len(text), nil
}

func (g *gauge) follow(token string) {
	top := &g.levels[len(g.levels)-1]
	if g.previous == ";" || g.previous == "}" && isWordByte(token[0]) || g.previous == "," && top.isList {
		if top.length = 0; token != "else" {
			top.run = top.base
		}
	}
	g.squares += 2*top.length + 1
	top.run, top.length = top.run+1, top.length+1
	top.longest = max(top.longest, top.run)
	switch token {
	case "(", "[":
		g.levels = append(g.levels, level{base: top.run, run: top.run, length: top.length})
	case "{":
		g.levels = append(g.levels, level{base: top.run, run: top.run, isList: g.previous == "=" || top.isList})
	case ")", "]", "}":
		if outer := len(g.levels) - 2; outer >= 0 {
			if token != "}" {
				g.levels[outer].length = top.length
			}
			g.levels[outer].run, g.levels = top.longest, g.levels[:outer+1]
		}
	}
}
