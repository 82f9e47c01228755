// This file carries out the preprocessor's own pragmas, and hands on the others.

package cpp

import (
	"regexp"
	"strings"
)

var (
	macroStackPattern = regexp.MustCompile(`^(push|pop)_macro ?\( ?"(\w+)" ?\)`)
	unquoter          = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// pragma takes the tokens after #pragma.
func (p *preprocessor) pragma(line []Token) {
	if len(line) == 0 {
		return
	}
	at, text := line[0], spell(line)
	switch stack := macroStackPattern.FindStringSubmatch(text); {
	case text == "once":
		p.once[absolute(p.current().path)] = true
	case stack != nil && stack[1] == "push":
		p.pushed[stack[2]] = append(p.pushed[stack[2]], p.macros[stack[2]])
	case stack != nil:
		if pushed := p.pushed[stack[2]]; len(pushed) > 0 {
			p.set(stack[2], pushed[len(pushed)-1], at)
			p.pushed[stack[2]] = pushed[:len(pushed)-1]
		}
	case strings.HasPrefix(text, "GCC error"):
		fail(at, "#pragma %s", text)
	case at.Text == "pack" || at.Text == "STDC": // gcc expands no macro in these
		p.emit(at.with(Pragma, text))
	default:
		expanded := append([]Token{at}, p.expanded(line[1:])...)
		if firstFault(expanded) == nil { // else it stays as written, since it may be another tool's
			p.reserve(at, length(expanded))
			text = spell(expanded)
		}
		p.emit(at.with(Pragma, text))
	}
}

// pragmaOperator reads what follows _Pragma.
func (e *expander) pragmaOperator(at Token) {
	open, operand, closing := e.next(), e.next(), e.next()
	if !open.is("(") || operand.Kind != String || !closing.is(")") {
		fail(at, "_Pragma takes one string in parentheses")
	}
	e.reserve(at, len(operand.Text))
	_, text, _ := strings.Cut(operand.Text[:len(operand.Text)-1], `"`)
	line := e.scan(at.file, unquoter.Replace(text))
	for i := range line {
		line[i].line, line[i].column = at.line, at.column
	}
	checkDirective(at, line)
	e.pragma(line)
}
