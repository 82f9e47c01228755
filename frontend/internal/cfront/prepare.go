// This file takes from the preprocessor's output what cc would drop or misread, and notes what that means.

package cfront

import (
	"regexp"
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/internal/diag"
)

// preparation is one pass over the preprocessor's tokens, which adds those for cc to the unit.
type preparation struct {
	*Unit
	rest   []cpp.Token // unread
	braces []brace     // that are open
	closed brace       // the last one
	tag    brace       // what a { would open now
	faults []*fault
	gaps   []*fault // skipped headers
	weakAt []int    // tokens of declarations
	modes  []modeUse
}

// brace is a { with the keyword that it belongs to, if that is struct, union or enum.
type brace struct {
	keyword  string
	at       int
	lastEnd  int // the ; of its last member
	isNamed  bool
	isPacked bool
}

func (b brace) memberStart() int { return max(b.at, b.lastEnd) + 1 }

func (u *Unit) prepare(tokens []cpp.Token) *preparation {
	p := &preparation{Unit: u, rest: tokens}
	for len(p.rest) > 0 {
		t := p.rest[0]
		p.rest = p.rest[1:]
		switch {
		case t.Kind == cpp.Pragma:
			p.pragma(t)
		case t.Kind == cpp.Gap:
			p.gap(t)
		case t.Kind == cpp.Fault:
			p.refuse(diag.Errorf(t.Pos(), "%s", t.Text))
			p.add(t, "0")
		case t.Kind == cpp.String && (strings.HasPrefix(t.Text, `u"`) || strings.HasPrefix(t.Text, `U"`)):
			p.refuse(unsupported(t.Pos(), "a string of char16_t or char32_t").WithHint("write its characters as a list, or use wchar_t"))
			p.add(t, `""`)
		case !p.attributes(t):
			p.add(t, respelled(t))
		}
	}
	u.declarations = splitTopLevel(u.tokens)
	for _, use := range p.modes {
		p.applyMode(use)
	}
	p.noteWeakNames()
	p.respellLabels()
	p.unnameResultParameters()
	p.refuseAssemblerNames()
	for i, t := range u.tokens {
		if t.Text == "_Static_assert" && u.text(i+1) == "(" {
			u.disarmAssertion(i + 1)
		}
		if t.Text == "?" && u.text(i+1) == ":" {
			u.guardOmittedOperand(i)
		}
		if plainName(t.Text) == "typeof" && (u.text(i+2) == "const" || u.text(i+2) == "volatile") {
			u.postponeQualifier(i + 2)
		}
	}
	return p
}

var (
	beforeCondition = regexp.MustCompile(`^([(\[{},;?:]+|(<<|>>|[-+*/%&|^])?=|return|case|else|do|\.\.\.|.* \()$`)
	onceOnly        = regexp.MustCompile(`\+\+|--|[{?]|(^|[^=!<>]|<<|>>)= |[\w)\]] \(`) // perhaps a side effect, a call or a type
)

// guardOmittedOperand rewrites a ?: b, on which cc fails if a is a constant other than 0. It repeats a plain a, and hides the value of any other.
func (s *source) guardOmittedOperand(question int) {
	start := question
	for start > 0 && !beforeCondition.MatchString(s.text(start-1)) {
		opening := start - 1
		for depth := nesting(s.text(opening)); depth < 0 && opening > 0; depth += nesting(s.text(opening)) {
			opening--
		}
		if slices.Contains([]string{"if", "for", "while", "switch"}, s.text(opening-1)) {
			break
		}
		start = opening
	}
	switch operand := s.spelled(start, question); {
	case start == question || s.text(start) == "goto":
	case s.text(start-1) == "}" && s.tokens[start].Kind == cpp.Punctuator && s.text(start) != "(": // it may go on from a compound literal
	case onceOnly.MatchString(operand):
		s.surround(start, "({ ", "")
		s.surround(question, "; }) ", "")
	default:
		s.surround(question, "", " "+operand)
	}
}

// postponeQualifier makes int const of const int, since cc wants a type first in typeof.
func (s *source) postponeQualifier(at int) {
	last := at + 1
	if word := s.text(last); word == "struct" || word == "union" || word == "enum" {
		last++
	}
	for ; at < last && last < len(s.tokens) && s.tokens[last].Kind == cpp.Identifier; at++ {
		s.tokens[at].Text, s.tokens[at+1].Text = s.tokens[at+1].Text, s.tokens[at].Text
	}
}

// unnameResultParameters blanks c in the definition int (*f(int a))(int c) { }, since cc would declare it in the body.
func (u *Unit) unnameResultParameters() {
	isName := func(i int) bool {
		word := plainName(u.text(i))
		return u.tokens[i].Kind == cpp.Identifier && !slices.Contains(slices.Concat(typeWords, otherWords, operators, []string{"void", "_Bool", "restrict"}), word)
	}
	for _, d := range u.declarations {
		own := d.start + 1 // the function's own list
		for own < d.body && (u.text(own) != "(" || !isName(own-1) || u.text(own+1) == "*") {
			own++
		}
		if own >= d.body || u.text(operandEnd(u.tokens, own+1)+1) != ")" {
			continue
		}
		for i := operandEnd(u.tokens, own+1); i < d.body && u.text(d.body-1) != ";"; i++ {
			before := i - 1
			for slices.Contains(otherWords, u.text(before)) {
				before--
			}
			if isName(i) && slices.Contains([]string{",", ")", "["}, u.text(i+1)) && !slices.Contains([]string{"(", ",", "struct", "union", "enum"}, u.text(before)) {
				u.tokens[i].Text = ""
			}
		}
	}
}

// refuse notes a fault of the declaration or statement that has the next token.
func (p *preparation) refuse(cause *diag.Error) {
	p.faults = append(p.faults, &fault{cause, len(p.tokens)})
}

// previous returns the last token that is not a list of attributes.
func (p *preparation) previous() string {
	for _, t := range slices.Backward(p.tokens[max(len(p.tokens)-longestHead, 0):]) {
		if t.Kind != layoutKind {
			return t.Text
		}
	}
	return ""
}

func (p *preparation) isInStruct() bool {
	return len(p.braces) > 0 && p.braces[len(p.braces)-1].keyword != ""
}

// dropsMember takes back the declaration that a ; ends if it declares no member, since cc would make one of it, and reports whether it has.
func (p *preparation) dropsMember() bool {
	if p.previous() == "}" {
		if p.closed.isNamed || p.closed.keyword == "enum" { // the type stays defined
			p.surround(p.braces[len(p.braces)-1].memberStart(), "_Static_assert(1 + sizeof(", "")
			p.spellings[len(p.tokens)] = `), "");`
		}
		return false
	}
	start := p.statementStart(len(p.tokens))
	words := p.tokens[start:]
	isType := len(words) == 1 || len(words) == 2 && (words[0].Text == "struct" || words[0].Text == "union") ||
		!slices.ContainsFunc(words, func(t cpp.Token) bool { return !slices.Contains(typeWords, t.Text) })
	if !isType || p.text(start-1) == "}" {
		return false
	}
	p.tokens = p.tokens[:start]
	return true
}

func (p *preparation) add(t cpp.Token, text string) {
	tag := p.tag
	switch p.tag = (brace{}); {
	case text == "":
		p.tag = tag
		return
	case text == "const" && (p.previous() == "__auto_type" || len(p.rest) > 0 && p.rest[0].Text == "__auto_type"): // cc takes no qualifier there
		return
	case text == "struct" || text == "union" || text == "enum":
		p.tag.keyword = text
	case text == "{":
		tag.at = len(p.tokens)
		p.braces, p.packedEnums[tag.at] = append(p.braces, tag), tag.isPacked
	case text == "}" && len(p.braces) > 0:
		p.closed, p.braces = p.braces[len(p.braces)-1], p.braces[:len(p.braces)-1]
	case text == ";" && p.isInStruct() && p.dropsMember():
		return
	case text == ";" && p.isInStruct():
		p.placeAttributes(p.braces[len(p.braces)-1].memberStart())
		p.braces[len(p.braces)-1].lastEnd = len(p.tokens)
	case text == "_Alignas" && p.isInStruct() && slices.ContainsFunc(p.tokens[p.statementStart(len(p.tokens)):], func(t cpp.Token) bool { return t.Text == text }):
		p.refuse(unsupported(t.Pos(), "a second _Alignas on one member").WithHint("keep the strictest"))
	case t.Kind == cpp.Identifier && tag.keyword != "" && !tag.isNamed:
		p.tag, p.tag.isNamed = tag, true
	}
	t.Text = text
	p.tokens = append(p.tokens, t)
}

// gap notes a skipped header. It is a fault of a declaration that would have had a part of its text from there.
func (p *preparation) gap(t cpp.Token) {
	if !slices.Contains(p.skippedHeaders, t.Text) {
		p.skippedHeaders = append(p.skippedHeaders, t.Text)
	}
	cause := diag.Errorf(t.Line(), "%s was skipped, and it is a part of the declaration or function around this line", t.Text)
	p.gaps = append(p.gaps, &fault{cause.WithHint("give its folder with %s, in place of %s", diag.Includes, diag.SkipHeaders), len(p.tokens)})
}

// refuseAssemblerNames refuses a declaration such as int f(void) asm("g"), which makes a name stand for another.
func (p *preparation) refuseAssemblerNames() {
	for i, t := range p.tokens {
		if !isAsm(t) {
			continue
		}
		d := p.declarationAt(i)
		if d != nil && i > d.start && (d.body == 0 || slices.ContainsFunc(p.tokens[p.statementStart(i):i], func(t cpp.Token) bool { return t.Text == "extern" })) {
			p.faults = append(p.faults, &fault{unsupported(t.Pos(), "an assembler name").WithHint("files are linked by their names in C; use the other name itself"), i})
		}
	}
}

// longestHead bounds how far back the start of a declaration is looked for.
const longestHead = 100

// statementStart returns the index after the last ;, { or } before a token.
func (s *source) statementStart(i int) int {
	least := max(i-longestHead, 0)
	for i > least && !slices.Contains([]string{";", "{", "}"}, s.text(i-1)) {
		i--
	}
	return i
}
