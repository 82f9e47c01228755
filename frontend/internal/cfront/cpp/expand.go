// This file expands macros.

package cpp

import "slices"

// expander reads tokens, and replaces the macros among them.
type expander struct {
	*preprocessor
	pending     []expansion // the innermost last
	readsSource bool        // once nothing is pending
}

// expansion is the tokens that are left of a macro's replacement. The macro does not expand until they have been passed.
type expansion struct {
	tokens []Token
	macro  *macro
}

func (p *preprocessor) expanderOf(tokens []Token) *expander {
	return &expander{preprocessor: p, pending: []expansion{{tokens: tokens}}}
}

// expanded returns tokens with their macros replaced, as if nothing followed them.
func (p *preprocessor) expanded(tokens []Token) (result []Token) {
	e := p.expanderOf(tokens)
	for t := e.next(); t.Kind != end; t = e.next() {
		result = append(result, t)
	}
	return result
}

// innermost returns the expansion that has the next token, or nil.
func (e *expander) innermost() *expansion {
	for ; len(e.pending) > 0; e.pending = e.pending[:len(e.pending)-1] {
		top := &e.pending[len(e.pending)-1]
		if len(top.tokens) > 0 {
			return top
		}
		if top.macro != nil {
			top.macro.isExpanding = false
		}
	}
	return nil
}

// raw returns the next token as it is.
func (e *expander) raw() (t Token) {
	if top := e.innermost(); top != nil {
		t, top.tokens = top.tokens[0], top.tokens[1:]
	} else if e.readsSource {
		t = e.sourceToken()
	}
	e.step(t, 1+len(t.Text)/bytesPerStep)
	if t.Kind == Identifier && e.macros[t.Text] != nil && e.macros[t.Text].isExpanding {
		t.isPainted = true
	}
	return t
}

// opensCall takes the next token if it is a (. It looks past neither a directive nor the end of a file.
func (e *expander) opensCall() bool {
	var ahead []Token
	if top := e.innermost(); top != nil {
		ahead = top.tokens
	} else if e.readsSource {
		ahead = e.current().tokens[e.current().next:]
	}
	return len(ahead) > 0 && ahead[0].is("(") && e.raw().Kind != end
}

// next returns the next token that is no macro's use.
func (e *expander) next() Token {
	for {
		t := e.raw()
		m := e.macros[t.Text]
		if t.Kind != Identifier || t.isPainted || m == nil || m.isOpaque || m.params != nil && !e.opensCall() {
			return t
		}
		if e.lookUp(t.Text); m.compute != nil {
			return m.compute(e, t)
		}
		c := &call{preprocessor: e.preprocessor, macro: m, at: t}
		if m.params != nil {
			if fault := c.readArguments(e); fault.Kind == Fault {
				return fault
			}
		}
		if m.unscanned != "" {
			m.body, m.unscanned = e.scan(nil, m.unscanned), ""
		}
		tokens := slices.DeleteFunc(c.substitute(m.body), func(t Token) bool { return t.Kind == end })
		for i := range tokens {
			tokens[i].file, tokens[i].line, tokens[i].column = t.file, t.line, t.column
		}
		if len(tokens) > 0 {
			tokens[0].isSpaced = t.isSpaced
		}
		e.pending, m.isExpanding = append(e.pending, expansion{tokens, m}), true
	}
}

// arguments reads up to the ) of a call. The argument numbered most takes all further commas; with 0, none does.
func (e *expander) arguments(most int) (args [][]Token, isClosed bool) {
	args = [][]Token{nil}
	for depth := 0; ; {
		t := e.raw()
		switch {
		case t.Kind == end:
			return nil, false
		case depth == 0 && t.is(")"):
			return args, true
		case depth == 0 && t.is(",") && len(args) != most:
			args = append(args, nil)
			continue
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		args[len(args)-1] = append(args[len(args)-1], t)
	}
}

// call is one use of a macro.
type call struct {
	*preprocessor
	*macro
	at           Token
	args         [][]Token
	expandedArgs map[int][]Token
	omitsRest    bool // the variable arguments are not even an empty one
}

// readArguments returns a token of kind Fault if they do not suit the macro.
func (c *call) readArguments(e *expander) Token {
	count, most := len(c.params), 0
	if c.isVariadic {
		most = count
	}
	args, isClosed := e.arguments(most)
	if !isClosed {
		return faultAt(c.at, "the arguments of the macro %s lack their )", c.at.Text)
	}
	if len(args) == 1 && len(args[0]) == 0 && (count == 0 || most == 1) {
		args = nil
	}
	c.omitsRest = len(args) == most-1
	if c.omitsRest {
		args = append(args, nil)
	}
	if len(args) != count {
		return faultAt(c.at, "the macro %s takes %d arguments, not %d", c.at.Text, count, len(args))
	}
	c.args = args
	return Token{}
}

func (c *call) expandedArgument(i int) []Token {
	if c.expandedArgs == nil {
		c.expandedArgs = map[int][]Token{}
	}
	if _, isKnown := c.expandedArgs[i]; !isKnown {
		c.expandedArgs[i] = c.expanded(c.args[i])
	}
	return c.expandedArgs[i]
}

// substitute puts the arguments in a part of the body, and carries out # and ##. An empty operand leaves a token of kind end.
func (c *call) substitute(body []Token) (result []Token) {
	for isPasted := false; len(body) > 0; {
		first := body[0]
		if first.is("##") {
			isPasted, body = len(result) > 0, body[1:]
			continue
		}
		var operand []Token
		operand, body = c.operand(body, isPasted)
		if len(operand) == 0 {
			operand = []Token{{}}
		}
		c.step(c.at, len(operand))
		switch last := len(result) - 1; {
		case !isPasted:
			result = append(result, operand...)
			result[last+1].isSpaced = first.isSpaced
		case result[last].is(",") && c.isVariadic && c.parameter(first) == len(c.params)-1:
			if result = append(result, operand...); c.omitsRest { // GNU C drops the comma
				result = result[:last]
			}
		default:
			result[last] = c.paste(result[last], operand[0])
			result = append(result, operand[1:]...)
		}
		isPasted = false
	}
	return result
}

// parameter returns the index of the parameter that a token names, or -1.
func (c *call) parameter(t Token) int {
	if i, isParameter := c.params[t.Text]; isParameter {
		return i
	}
	return -1
}

// operand returns what the start of body stands for, and the rest of body. With isRaw, an argument is not expanded.
func (c *call) operand(body []Token, isRaw bool) (tokens, rest []Token) {
	isOptional := func(t Token) bool { return c.isVariadic && t.Text == "__VA_OPT__" }
	first, rest := body[0], body[1:]
	switch i := c.parameter(first); {
	case first.is("#") && len(rest) > 0 && (c.parameter(rest[0]) >= 0 || isOptional(rest[0])):
		tokens, rest = c.operand(rest, true)
		return []Token{c.stringize(tokens)}, rest
	case i >= 0 && (isRaw || len(rest) > 0 && rest[0].is("##")):
		return c.args[i], rest
	case i >= 0:
		return c.expandedArgument(i), rest
	case isOptional(first):
		inner := c.expanderOf(rest)
		if inner.opensCall() {
			if optional, isClosed := inner.arguments(1); isClosed {
				if len(c.expandedArgument(len(c.params)-1)) > 0 {
					tokens = c.substitute(optional[0])
				}
				return tokens, rest[len(optional[0])+2:]
			}
		}
		fail(first, "__VA_OPT__ takes an operand in parentheses")
	}
	return body[:1], rest
}

func (c *call) paste(left, right Token) Token {
	switch {
	case left.Kind == end || right.Kind == Fault:
		right.isSpaced = left.isSpaced
		return right
	case right.Kind == end || left.Kind == Fault:
		return left
	}
	c.reserve(c.at, len(left.Text)+len(right.Text))
	text := left.Text + right.Text
	kind, length := firstToken(text)
	if length < len(text) {
		return faultAt(left, "pasting %.40s and %.40s does not give one token", left.Text, right.Text)
	}
	return left.with(kind, spelled(kind, text))
}

func (c *call) stringize(tokens []Token) Token {
	if fault := firstFault(tokens); fault != nil {
		return *fault
	}
	c.step(c.at, len(tokens))
	c.reserve(c.at, length(tokens))
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t Token) bool { return t.Kind == end })
	for i, t := range tokens {
		if t.Kind == String || t.Kind == Character {
			tokens[i].Text = quoter.Replace(t.Text)
		}
	}
	text := `"` + spell(tokens) + `"`
	if kind, length := firstToken(text); kind != String || length < len(text) {
		return faultAt(c.at, "# does not give one string here")
	}
	return c.at.with(String, text)
}

// length bounds that of the tokens' spelling.
func length(tokens []Token) (bytes int) {
	for _, t := range tokens {
		bytes += len(t.Text) + 1
	}
	return bytes
}

func firstFault(tokens []Token) *Token {
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Kind == Fault }); i >= 0 {
		return &tokens[i]
	}
	return nil
}
