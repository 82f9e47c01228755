package cpp

import (
	"fmt"

	"cgramap/internal/diag"
)

// The limits of a C file with its headers.
const (
	mostBytes        = 16 << 20 // each of: the text, counting a header each time that it is included; the output; all that # and ## make
	mostTokens       = 1_000_000
	mostIncludes     = 10_000
	deepestIncludes  = 200
	deepestIfs       = 256
	longestDirective = 20_000    // tokens
	mostSteps        = 5_000_000 // of macro expansion, which can grow exponentially
	bytesPerStep     = 64        // of a long token, which takes that much longer to look up
)

// budget is what has been used of the limits.
type budget struct{ read, written, made, scanned, includes, steps int }

// PastLimit returns the error for a limit on C. The format has one %s, for the words "the limit of N".
func PastLimit(pos diag.Pos, format string, limit int) *diag.Error {
	return diag.Errorf(pos, format, fmt.Sprint("the limit of ", limit)).WithHint("docs/guide/limits.md lists the limits")
}

func tooManyTokens(at Token) *diag.Error {
	return PastLimit(at.Line(), "here the source passes %s tokens", mostTokens).WithHint("give large tables with %s", diag.Data)
}

func tooManyBytes(pos diag.Pos) *diag.Error {
	return PastLimit(pos, "the source is larger than %s MB", mostBytes>>20).WithHint("give large tables with %s", diag.Data)
}

func checkDirective(at Token, tokens []Token) {
	if len(tokens) > longestDirective {
		panic(PastLimit(at.Line(), "this directive is longer than %s tokens", longestDirective))
	}
}

func (p *preprocessor) step(at Token, steps int) {
	p.spent.steps += steps
	if p.spent.steps > mostSteps {
		panic(PastLimit(at.Line(), "expanding the macros up to here takes more than %s steps", mostSteps).
			WithHint("look for macros that repeat each other many times, or give large tables with %s", diag.Data))
	}
}

// reserve comes before # or ## makes a token, whose length may double at each level of a macro.
func (p *preprocessor) reserve(at Token, bytes int) {
	p.spent.made += bytes
	if p.spent.made > mostBytes {
		panic(PastLimit(at.Line(), "the tokens that # and ## make up to here are longer than %s MB", mostBytes>>20).
			WithHint("look for a macro that pastes or quotes its own result many times"))
	}
}

func (p *preprocessor) emit(t Token) {
	p.Tokens, p.spent.written = append(p.Tokens, t), p.spent.written+len(t.Text)
	switch {
	case len(p.Tokens) > mostTokens:
		panic(tooManyTokens(t))
	case p.spent.written > mostBytes:
		panic(tooManyBytes(t.Line()))
	}
}
