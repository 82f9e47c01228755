// This file sorts pragmas: those that change a program's meaning are obeyed or refused, and the rest go to the IR.

package cfront

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/frontend/ir"
)

var (
	pragmaSizes    = regexp.MustCompile(`(?i)^(unroll\b|(?:cgra|hlt) \w+)(.*)$`)
	identifier     = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	packPragma     = regexp.MustCompile(`^pack\((|1|2|4|8|16|push(,[A-Za-z_]\w*)?(,(1|2|4|8|16))?|pop(,[A-Za-z_]\w*)?)\)$`) // the forms that cc obeys
	weakPragma     = regexp.MustCompile(`^weak (\w+)$`)
	refusedPragmas = regexp.MustCompile(`^(pack\b|weak |redefine_extname |scalar_storage_order big|STDC (FLOAT_CONST_DECIMAL64 ON|FENV_ROUND ))`)
)

// pragma is one that stands before the token at.
type pragma struct {
	ir.Pragma
	at int
}

func (p *preparation) pragma(t cpp.Token) {
	switch pack := strings.Replace(strings.ReplaceAll(t.Text, " ", ""), "(0)", "()", 1); {
	case packPragma.MatchString(pack):
		p.packs[len(p.tokens)] += fmt.Sprintf("_Pragma(%q) ", pack)
	case weakPragma.MatchString(t.Text):
		p.weak = append(p.weak, strings.TrimPrefix(t.Text, "weak "))
	case refusedPragmas.MatchString(t.Text):
		panic(unsupported(t.Pos(), "#pragma "+t.Text))
	case strings.HasPrefix(t.Text, "GCC optimize"):
		checkOptimize(t.Pos(), t.Text)
	default:
		p.pragmas = append(p.pragmas, pragma{ir.Pragma{At: ir.At{Pos: t.Pos()}, Text: t.Text}, len(p.tokens)})
	}
}

// pragmasIn returns those between a block's braces.
func (u *Unit) pragmasIn(block *cc.CompoundStatement) []pragma {
	after := func(brace cc.Token) int {
		i, _ := slices.BinarySearchFunc(u.pragmas, u.indexOf(brace)+1, func(p pragma, at int) int { return p.at - at })
		return i
	}
	return u.pragmas[after(block.Token):after(block.Token2)]
}

// flushPragmas emits the pragmas that stand before a statement.
func (t *translator) flushPragmas(before cc.Node) {
	for ; len(t.pragmas) > 0 && t.pragmas[0].at <= t.indexOf(before); t.pragmas = t.pragmas[1:] {
		t.emit(&ir.Pragma{At: t.pragmas[0].At, Text: t.withEnumerators(t.pragmas[0].Text, t.scope)})
	}
}

// withEnumerators gives their values to the enumerators among the arguments of a loop's pragma.
func (u *Unit) withEnumerators(text string, scope *cc.Scope) string {
	parts := pragmaSizes.FindStringSubmatch(text)
	if parts == nil || scope == nil {
		return text
	}
	return parts[1] + identifier.ReplaceAllStringFunc(parts[2], func(name string) string {
		owner := scope
		for owner != nil && owner.Nodes[name] == nil {
			owner = owner.Parent
		}
		if owner == nil || declaresBelow(scope, name) { // it may be a loop's counter
			return name
		}
		if enumerator, ok := owner.Nodes[name][0].(*cc.Enumerator); ok && u.enumerators[enumerator] != nil {
			return fmt.Sprint(int64(u.enumerators[enumerator].Word))
		}
		return name
	})
}

func declaresBelow(scope *cc.Scope, name string) bool {
	return slices.ContainsFunc(scope.Children, func(inner *cc.Scope) bool { return inner.Nodes[name] != nil || declaresBelow(inner, name) })
}

// PragmaArguments splits what follows a pragma's name: at the commas of "(4, N / 2)", and else at spaces too.
func PragmaArguments(text string) []string {
	words := split(text, ", ")
	if len(words) == 1 && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return split(text[1:len(text)-1], ",")
	}
	return words
}

// split cuts text at the separators that are outside all brackets.
func split(text, separators string) []string {
	depth, start := 0, 0
	var parts []string
	for i, r := range text {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case depth == 0 && strings.ContainsRune(separators, r):
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return slices.DeleteFunc(append(parts, strings.TrimSpace(text[start:])), func(part string) bool { return part == "" })
}

// Integer returns the value of a constant expression of C, such as a pragma's argument, if that is an integer.
func Integer(expression string) (n int64, ok bool) {
	if n, err := strconv.ParseInt(strings.TrimSpace(expression), 0, 32); err == nil && !strings.ContainsAny(expression, "_oO") {
		return n, true // without the parser, which takes a thousand times as long
	}
	const name = "argument"
	unit, err := Parse(name, fmt.Sprintf("void %s(void) { __typeof__(%s) __value = (%[2]s); }", name, expression), Options{})
	if err != nil {
		return 0, false
	}
	modules, _, err := Translate([]*Unit{unit}, name, nil)
	if err != nil || modules[0].Func(name) == nil {
		return 0, false
	}
	if body := modules[0].Func(name).Body; len(body) == 1 {
		if assign, isAssign := body[0].(*ir.Assign); isAssign {
			return ir.IntValue(assign.Value)
		}
	}
	return 0, false
}
