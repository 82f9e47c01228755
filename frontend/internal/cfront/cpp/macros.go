// This file defines macros.

package cpp

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type macro struct {
	params     map[string]int // nil unless it is like a function
	isVariadic bool           // its last parameter
	body       []Token
	unscanned  string                            // stands for body until that is needed
	compute    func(e *expander, at Token) Token // in place of body, for __LINE__ and the like
	isOpaque   bool                              // the system defines it, as something that is not built in

	isExpanding bool
	use         *Use // if it is of the command line
}

// set defines a macro, or with nil undefines it.
func (p *preprocessor) set(name string, m *macro, at Token) {
	if old := p.macros[name]; old != nil && old.use != nil && at.file != nil {
		old.use.Replaced = at.Line()
	}
	p.macros[name] = m
}

// lookUp returns a macro, or nil, and counts it as read.
func (p *preprocessor) lookUp(name string) *macro {
	m := p.macros[name]
	if m != nil && m.use != nil {
		m.use.IsRead = true
	}
	return m
}

func (p *preprocessor) isDefined(name string) bool { return p.lookUp(name) != nil }

// define takes the tokens after #define.
func (p *preprocessor) define(at Token, line []Token) {
	name, m := macroName(at, line), &macro{body: line[1:]}
	if len(m.body) > 0 && m.body[0].is("(") && !m.body[0].isSpaced {
		m.readParameters(line[0])
	}
	if last := len(m.body) - 1; last >= 0 && (m.body[0].is("##") || m.body[last].is("##")) {
		fail(line[0], "## needs an operand on each side")
	}
	p.set(name, m, at)
}

// readParameters takes the list of parameters off the body.
func (m *macro) readParameters(name Token) {
	m.params = map[string]int{}
	closing := slices.IndexFunc(m.body, func(t Token) bool { return t.is(")") })
	if closing < 0 {
		fail(name, "the parameters of %s lack their )", name.Text)
	}
	for list := m.body[1:closing]; len(list) > 0; {
		param := "__VA_ARGS__"
		if list[0].Kind == Identifier {
			param, list = list[0].Text, list[1:]
		} else if !list[0].is("...") {
			fail(list[0], "a parameter's name is needed here")
		}
		if _, isTaken := m.params[param]; isTaken {
			fail(name, "%s has two parameters named %s", name.Text, param)
		}
		switch m.params[param] = len(m.params); {
		case len(list) == 0:
		case len(list) == 1 && list[0].is("..."):
			m.isVariadic, list = true, nil
		case len(list) > 1 && list[0].is(","):
			list = list[1:]
		default:
			fail(list[0], "the parameters of %s are malformed", name.Text)
		}
	}
	m.body = m.body[closing+1:]
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// defineOperators defines the macros that have no fixed text.
func (p *preprocessor) defineOperators() {
	number := func(name string, value func(e *expander, at Token) int) {
		p.macros[name] = &macro{compute: func(e *expander, at Token) Token { return at.with(Number, strconv.Itoa(value(e, at))) }}
	}
	text := func(name string, value func() string) {
		p.macros[name] = &macro{compute: func(_ *expander, at Token) Token { return at.with(String, value()) }}
	}
	quoted := func(s string) string { return `"` + quoter.Replace(s) + `"` }
	test := func(name string, holds func(at Token, operand []Token) bool) {
		number(name, func(e *expander, at Token) int {
			if !e.opensCall() {
				fail(at, "%s takes an operand in parentheses", name)
			}
			operands, isClosed := e.arguments(1)
			if !isClosed {
				fail(at, "the operand of %s lacks its )", name)
			}
			p.reserve(at, length(operands[0]))
			return int(truth(holds(at, operands[0])).bits)
		})
	}
	number("__LINE__", func(_ *expander, at Token) int { return int(at.line) + p.current().lineShift })
	number("__INCLUDE_LEVEL__", func(*expander, Token) int { return len(p.open) - 1 })
	number("__COUNTER__", func(*expander, Token) int { p.counter++; return p.counter - 1 })
	text("__FILE__", func() string { return cmp.Or(p.current().quotedName, quoted(p.current().path)) })
	text("__FILE_NAME__", func() string { return quoted(filepath.Base(p.current().path)) })
	text("__BASE_FILE__", func() string { return quoted(p.open[0].path) })
	for _, name := range []string{"__has_include", "__has_include_next"} {
		test(name, func(at Token, operand []Token) bool { return p.hasHeader(p.header(at, operand)) })
	}
	for _, name := range []string{"__has_attribute", "__has_c_attribute", "__has_cpp_attribute"} {
		test(name, func(_ Token, operand []Token) bool { return p.HasAttribute(spell(operand)) })
	}
	test("__has_builtin", func(_ Token, operand []Token) bool { return p.HasBuiltin(spell(operand)) })
}
