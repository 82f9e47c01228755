// cc recurses as deep as its input nests. So before it parses a file, a gauge measures the tokens.

package cfront

import "cgramap/frontend/internal/cfront/cpp"

// The limits of a C file with its headers, beside the preprocessor's.
const (
	deepestNesting = 256       // of brackets, and of types
	longestRun     = 20_000    // tokens of a statement
	mostLeaves     = 4096      // of a struct
	mostReread     = 1_000_000 // tokens, over the readings that each leave out one more faulty declaration
	leastSkipped   = 4         // such declarations, however long the file
	// mostSquares bounds the sum of the squares of the statements' tokens: cc evaluates an operand again for each operator above it.
	mostSquares     = 500_000_000
	squaresPerToken = 500 // that take about as long as reading one
)

type gauge struct {
	levels   []level // the open brackets, after one for the file
	previous string
	squares  int // see mostSquares
}

// level counts tokens in a way that bounds the depth of the syntax tree: those of a statement add to those of
// the statements around it, and of a block or an initialiser's list only the longest part counts.
type level struct {
	base, run, longest int
	isList             bool
	length             int // of the current statement or item alone
}

// measure returns what cc's reading of the tokens costs, in tokens. It panics with a *diag.Error where they pass a limit.
func measure(tokens []cpp.Token) int {
	g := &gauge{levels: []level{{}}}
	for _, t := range tokens {
		g.follow(t)
		switch g.previous = t.Text; {
		case len(g.levels) > deepestNesting+1:
			panic(cpp.PastLimit(t.Line(), "brackets are nested deeper than %s", deepestNesting))
		case g.levels[len(g.levels)-1].run > longestRun:
			panic(cpp.PastLimit(t.Line(), "this statement is longer than %s tokens", longestRun).WithHint("split it, or write a loop"))
		case g.squares > mostSquares:
			panic(cpp.PastLimit(t.Line(), "the statements up to here are too long: the squares of their numbers of tokens add up to more than %s", mostSquares).
				WithHint("split the longest, or write loops"))
		}
	}
	return len(tokens) + g.squares/squaresPerToken
}

func (g *gauge) follow(t cpp.Token) {
	token := t.Text
	top := &g.levels[len(g.levels)-1]
	if g.previous == ";" || g.previous == "}" && (t.Kind == cpp.Identifier || t.Kind == cpp.Number) || g.previous == "," && top.isList {
		top.length = 0
		if token != "else" {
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
