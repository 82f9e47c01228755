// This file works out the numbers in the pragmas that transform loops, so that later stages read only literals and names.

package cfront

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
)

var (
	loopPragma = regexp.MustCompile(`(?i)^(unroll\b|(?:cgra|hlt)\s+\w+)(.*?)(\s*\bon\s*\([^()]*\))?$`) // the name, the arguments and the clause
	oneNumber  = regexp.MustCompile(`(?i)\b(unroll|unroll_and_jam|split|skew|fuse)$`)                  // spaces do not separate arguments here
	setting    = regexp.MustCompile(`^(\w+\s*=\s*)([^=].*)$`)
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)
)

// FoldPragmas replaces the constant expressions in the loop pragmas of a stored program by their values.
func FoldPragmas(p *ir.Program) {
	for _, f := range p.Funcs {
		for pragma := range ir.Find[*ir.Pragma](f.Body) {
			pragma.Text = foldPragma(pragma.Text)
		}
	}
}

// foldPragma leaves alone what is not constant, for the stage that applies the pragma to understand or refuse.
func foldPragma(text string) string {
	parts := loopPragma.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	name, rest, clause := parts[1], parts[2], parts[3]
	if open := strings.Index(clause, "("); open >= 0 {
		clause = clause[:open] + foldEach(clause[open:])
	}
	if whole := strings.TrimSpace(rest); oneNumber.MatchString(name) && whole != "" && whole[0] != '(' {
		return name + " " + foldArgument(whole) + clause
	}
	return name + foldEach(rest) + clause
}

// foldEach folds the arguments of a list, and keeps what stands between them.
func foldEach(list string) string {
	var folded strings.Builder
	for _, argument := range ir.PragmaArguments(strings.TrimSpace(list)) {
		before, after, _ := strings.Cut(list, argument)
		folded.WriteString(before + foldArgument(argument))
		list = after
	}
	return folded.String() + list
}

// foldArgument folds EXPRESSION or NAME=EXPRESSION.
func foldArgument(argument string) string {
	name, value := "", argument
	if parts := setting.FindStringSubmatch(argument); parts != nil {
		name, value = parts[1], parts[2]
	}
	if n, ok := Integer(value); ok {
		return name + strconv.FormatInt(n, 10)
	}
	return argument
}

// withEnumerators gives their values to the enumerators among the arguments of a loop's pragma.
func (u *Unit) withEnumerators(text string, scope *cc.Scope) string {
	parts := loopPragma.FindStringSubmatch(text)
	if parts == nil || scope == nil {
		return text
	}
	return parts[1] + identifier.ReplaceAllStringFunc(parts[2]+parts[3], func(name string) string {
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

// Integer returns the value of a constant expression of C, such as a pragma's argument, if that is an integer.
func Integer(expression string) (n int64, ok bool) {
	if n, err := strconv.ParseInt(strings.TrimSpace(expression), 0, 32); err == nil && !strings.ContainsAny(expression, "_oO") {
		return n, true // without the parser, which takes a thousand times as long
	}
	if identifier.FindString(expression) == expression {
		return 0, false
	}
	const name = "argument"
	unit, err := Parse(name, fmt.Sprintf("void %s(void) { __typeof__(%s) __value = (%[2]s); }", name, expression), Options{})
	if err != nil {
		return 0, false
	}
	modules, _, err := Translate([]*Unit{unit}, nil, name, nil)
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
