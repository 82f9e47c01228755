// What does not parse or type-check is blanked out, and the file is read again: first a function's
// body, and else a whole declaration. Its fault is kept, and reported only if the kernel needs it.

package cfront

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/internal/diag"
)

// skipped is a function's body, or a whole declaration, that was blanked out.
type skipped struct {
	fault    *diag.Error
	body     string   // of a function, with its macros expanded
	function string   // what a whole declaration defines, if it is a function
	names    []string // the identifiers that a whole declaration may declare
	words    []string // see Unit.words
}

// blankedCode is what stood in a body from a token on.
type blankedCode struct {
	start int
	words []string
}

// topLevel is the tokens of a declaration or function definition, as far as brackets tell without parsing.
type topLevel struct {
	start, end int
	body       int // the brace that opens a function's body, or 0
	function   string
	names      []string

	first  *skipped // for its first fault
	isGone bool
}

var (
	callPattern = regexp.MustCompile(`(\w+)\s*\(`)
	// operators are the keywords that take parentheses outside a function's body.
	operators = []string{"asm", "__asm", "__asm__", "typeof", "__typeof", "__typeof__", "_Alignas", "_Atomic", "_Static_assert"}
)

func splitTopLevel(tokens []cpp.Token) []*topLevel {
	var all []*topLevel
	current := &topLevel{}
	depth, previous, followsName, inInitializer, isOldStyle := 0, "", false, false, false
	for i, t := range tokens {
		token, isName := t.Text, t.Kind == cpp.Identifier && !slices.Contains(operators, t.Text)
		switch {
		case t.Kind == layoutKind:
			continue
		case depth > 0:
			if isName && (previous == "*" || previous == "(") && depth == 1 && current.body == 0 && !inInitializer && slices.Contains(typeWords, current.function) {
				current.names = append(current.names, token) // int (*name)[2]
			}
		case token == "=" || token == ",":
			inInitializer = token == "="
		case inInitializer:
		case token == "{" && (previous == ")" || previous == ";"):
			current.body = i
		case token == "(" && followsName && !isOldStyle:
			current.function = previous
		case isName:
			current.names = append(current.names, token)
			isOldStyle = isOldStyle || previous == ")" && current.function != "" && hasOldStyleBody(tokens[i:])
		}
		previous, followsName, depth = token, isName, depth+nesting(token)
		if depth == 0 && (token == ";" && !isOldStyle || token == "}" && current.body > 0) {
			current.end = i + 1
			if slices.Contains(typeWords, current.function) {
				current.function = ""
			}
			all, current = append(all, current), &topLevel{start: i + 1}
			previous, inInitializer, isOldStyle = "", false, false
		}
	}
	return all
}

// hasOldStyleBody reports whether the declarations that start the tokens lead to a body, as those of parameters do.
func hasOldStyleBody(tokens []cpp.Token) bool {
	const longest = 1000
	brace := slices.IndexFunc(tokens[:min(len(tokens), longest)], func(t cpp.Token) bool { return t.Text == "{" })
	return brace > 0 && tokens[brace-1].Text == ";"
}

// declarationAt returns the declaration that has a token, or nil if that one never ends.
func (u *Unit) declarationAt(token int) *topLevel {
	if i := sort.Search(len(u.declarations), func(i int) bool { return u.declarations[i].end > token }); i < len(u.declarations) {
		return u.declarations[i]
	}
	return nil
}

// note records a fault of a declaration, unless it has one.
func (u *Unit) note(d *topLevel, f *fault) {
	if d.first != nil {
		return
	}
	d.first = &skipped{fault: u.explain(f.Error), function: d.function, names: d.names}
	d.first.words = u.words(d.start, d.end)
	if d.body > 0 {
		d.first.body = joined(u.tokens[d.body:d.end])
	}
}

// words returns the tokens in a range, and the names in its strings and attributes, which may be those of aliases and handlers.
func (u *Unit) words(start, end int) (words []string) {
	isAssembly := slices.ContainsFunc(u.tokens[start:end], isAsm)
	for i := start; i < end; i++ {
		words = append(append(words, strings.Fields(u.tokens[i].Text)...), u.attributeWords[i]...)
		if isAssembly && u.tokens[i].Kind == cpp.String {
			words = append(words, identifier.FindAllString(u.tokens[i].Text, -1)...)
		}
	}
	return append(words, u.attributeWords[end]...)
}

func isAsm(t cpp.Token) bool { return t.Text == "asm" || t.Text == "__asm" || t.Text == "__asm__" }

// hiddenWords returns those of the blanked declarations that may declare a name.
func (u *Unit) hiddenWords(name string) (words []string) {
	isKeyword := slices.Contains(typeWords, name) || slices.Contains(otherWords, name) || name == "void" || name == "struct"
	for _, s := range u.dropped {
		if name != "" && (s.function == name || s.body == "" && !isKeyword && slices.Contains(s.names, name)) {
			words = append(words, s.words...)
		}
	}
	return words
}

func (d *topLevel) hasInBody(token int) bool { return d.body > 0 && token >= d.body }

// skipAround blanks out the body or declaration that holds a fault, and reports whether there is one that may go.
func (u *Unit) skipAround(f *fault) bool {
	if u.skipAssertion(f) {
		return true
	}
	d := u.declarationAt(f.at)
	if f.at < 0 || d == nil || d.isGone || d.stopsCompiler(f) {
		return false
	}
	u.note(d, f)
	start, end := d.body+1, d.end-1
	switch first, last := u.statementAt(d, f.at); {
	case !d.hasInBody(f.at) || !u.hasText(start, end):
		start, end, d.isGone = d.start, d.end, true
		u.dropped = append(u.dropped, d.first)
	case d.function == "main" && u.hasText(first, last) && u.statementsSkipped < mostStatementsSkipped:
		start, end, u.statementsSkipped = first, last, u.statementsSkipped+1
	}
	if d.function == "main" {
		u.blankedInMain = append(u.blankedInMain, blankedCode{start, u.words(start, end)})
	}
	u.blank(start, end)
	return true
}

func (s *source) hasText(start, end int) bool {
	return slices.ContainsFunc(s.tokens[start:end], func(t cpp.Token) bool { return t.Text != "" })
}

// mostStatementsSkipped bounds how often a file is read again to save the rest of main, which may give the kernel's sizes.
const mostStatementsSkipped = 40

// statementAt returns the tokens of a body around one, up to the nearest semicolons or braces outside parentheses.
func (s *source) statementAt(d *topLevel, token int) (start, end int) {
	start, depth := d.body+1, 0
	for i := start; d.body > 0 && i < d.end-1; i++ {
		switch text := s.text(i); {
		case text == "(" || text == ")":
			depth += nesting(text)
		case depth > 0 || text != ";" && text != "{" && text != "}":
		case i < token:
			start = i + 1
		default:
			return start, i
		}
	}
	return 0, 0
}

// callees returns the names that the body seems to call.
func (s *skipped) callees() []string {
	var names []string
	for _, match := range callPattern.FindAllStringSubmatch(s.body, -1) {
		names = append(names, match[1])
	}
	return names
}

// droppedGlobal returns the declaration of a variable or type that was blanked out, or nil if none was.
func (u *Unit) droppedGlobal(name string) *skipped {
	for _, s := range u.dropped {
		if s.body == "" && slices.Contains(s.names, name) {
			return s
		}
	}
	return nil
}

// faultOf returns why the declaration of a variable or type was blanked out, or nil if none was.
func (u *Unit) faultOf(name string) *diag.Error {
	if s := u.droppedGlobal(name); s != nil {
		return s.fault
	}
	return nil
}

// faultOfFunction returns why a function's definition was blanked out, or nil if it was not.
func (u *Unit) faultOfFunction(name string) *diag.Error {
	for _, s := range u.dropped {
		if name != "" && s.function == name {
			return s.fault
		}
	}
	return nil
}

// rootCause returns, for a fault at or just after a name whose declaration was blanked out, that declaration's fault.
func (u *Unit) rootCause(f *fault) *fault {
	names := []string{u.text(f.at), u.text(f.at - 1)}
	isEmptyTag := func(name string) bool { return strings.Contains(f.Cause, "struct "+name+" {}") } // as cc prints one without a definition
	for _, s := range u.dropped {
		if s.body == "" && len(s.names) > 1 && (slices.Contains(names, s.names[len(s.names)-1]) || slices.ContainsFunc(s.names, isEmptyTag)) {
			return &fault{s.fault, f.at}
		}
	}
	return f
}
