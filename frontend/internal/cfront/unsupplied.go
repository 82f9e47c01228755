// This file says why a function of the C library is not supplied, and what to do without it.

package cfront

import (
	"regexp"
	"strings"

	"modernc.org/cc/v4"
)

const (
	roundingMath = `a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|hypot|erfc?|[lt]gamma|fmod|remainder|ldexp|scalbl?n|ilogb|fdim|next(after|toward)|sincos`
	exactMath    = `fabs|cbrt|floor|ceil|trunc|l{0,2}r(ound|int)|nearbyint|fm(in|ax|a|od)|copysign|frexp|modf|remquo|nan`
)

var unsupplied = []struct {
	names *regexp.Regexp
	hint  string
}{
	{wholeName(`fe(get|set|clear|test|raise|hold|update|enable|disable)(round|env|except|exceptflag)`),
		"the array always rounds to the nearest and keeps no exception flags; round with floor, ceil or trunc, and test results with isnan or isinf"},
	{wholeName(`(c(real|imag|abs|arg|proj|exp|log|pow|sqrt|a?(sin|cos|tan)h?)|conj)[fl]?`), "there is no complex type; keep the two parts in a struct"},
	{wholeName(`(` + roundingMath + `|` + exactMath + `)l`), "a word has at most 64 bits, so there is no long double; call the function for double"},
	{wholeName(`_?(sig)?(set|long)jmp`), "the array has no stack to unwind; return a status, or use goto"},
	{wholeName(`v?(sn?printf|[fs]?scanf)|f(open|close|read|write|getc|gets|seek|tell|eof)|getc(har)?|getenv|open|close|read|write`),
		"a kernel has no files and formats no text; do that in its caller, and pass the data"},
	{wholeName(`strtok`), "call strtok_r, which keeps its place in a variable of yours"},
	{wholeName(strings.Join(printing, "|")), "what a kernel prints is dropped, so the call has no result; make it a statement of its own"},
}

// setsErrno matches the functions that set errno in glibc, and not here.
var setsErrno = wholeName(`(__cgramap_generic_)?(` + roundingMath + `)f?|atol?l|atoi`)

// errnoSetterIn returns such a function that the units call, or "".
func errnoSetterIn(units []*Unit) string {
	for _, u := range units {
		for _, definition := range u.definitions {
			for _, call := range descendants[*cc.PostfixExpression](definition) {
				if name := calleeName(call); setsErrno.MatchString(name) && !u.isSupplied(definition) {
					return strings.TrimPrefix(name, genericPrefix)
				}
			}
		}
	}
	return ""
}

func wholeName(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:__builtin_)?(?:` + pattern + `)$`)
}

// refuseCall refuses a call of a function that nothing defines.
func refuseCall(call cc.Node, name string) {
	hint := "define the function in one of the files, or keep the call out of the kernel"
	if strings.HasPrefix(name, "_") { // a builtin or an intrinsic
		hint = portableHint
	}
	for _, family := range unsupplied {
		if family.names.MatchString(name) {
			hint = family.hint
		}
	}
	refuseWithHint(call, "a call of "+name, hint)
}
