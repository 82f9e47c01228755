// This file checks static assertions. One that fails stops the file. One that cannot be worked out, as when it names
// a type of the system's that the built-in headers lack, is left out with a warning.

package cfront

import (
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/internal/diag"
)

// span is the tokens from start up to, and without, end.
type span struct{ start, end int }

// disarmAssertion rewrites the _Static_assert whose ( is at open, so that cc checks the types of its test and always finds it true.
func (u *Unit) disarmAssertion(open int) {
	if closing := operandEnd(u.tokens, open+1); u.text(closing+1) == ";" {
		u.assertions = append(u.assertions, span{open - 1, closing + 2})
	}
	switch end := operandEnd(u.tokens, open+1, ","); u.text(end) {
	case ",":
		u.tokens[open].Text, u.tokens[end].Text = "(1 || (", "),"
	case ")":
		u.tokens[open].Text, u.tokens[end].Text = "(1 || (", `), "")`
	}
}

func (u *Unit) checkAssertion(n *cc.StaticAssertDeclaration) {
	either, ok := unwrap(n.ConstantExpression).(*cc.LogicalOrExpression)
	if !ok {
		return
	}
	switch value := u.integerValue(either.LogicalAndExpression); {
	case value == nil:
		u.leaveAssertion(u.position(n), "its test is not an integer constant that cgramap can work out")
	case value.Word == 0:
		panic(diag.Errorf(u.position(n), "%s", strings.TrimSuffix("the static assertion fails: "+n.Token4.SrcStr(), `: ""`)).
			WithHint("types are those of x86-64 Linux, whatever the machine"))
	}
}

func (u *Unit) leaveAssertion(pos diag.Pos, cause string) {
	if warning := fmt.Sprintf("%s: this static assertion is not checked: %s", pos, cause); !slices.Contains(u.warnings, warning) {
		u.warnings = append(u.warnings, warning)
	}
}

// skipAssertion blanks out the innermost assertion that holds a fault, and reports whether there is one.
func (u *Unit) skipAssertion(f *fault) bool {
	for _, a := range slices.Backward(u.assertions) {
		if a.start <= f.at && f.at < a.end && u.text(a.start) != "" {
			u.leaveAssertion(u.tokens[a.start].Pos(), f.Cause)
			u.blank(a.start, a.end)
			return true
		}
	}
	return false
}

// stopsCompiler reports whether a faulty declaration is an assertion in the older style: an array of a negative length.
func (d *topLevel) stopsCompiler(f *fault) bool {
	return d.body == 0 && strings.HasPrefix(f.Cause, "invalid array size")
}
