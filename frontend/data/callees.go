// This file reads and writes a pointer to a function, as the function's name or null.

package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

// nameOf leaves out a static function's file, unless another choice has the same name.
func nameOf(f ir.Callee, choices []ir.Callee) string {
	name, _ := f.Parts()
	if slices.ContainsFunc(choices, func(other ir.Callee) bool { own, _ := other.Parts(); return other != f && own == name }) {
		return string(f)
	}
	return name
}

func parseCallee(t ir.FunctionPointer, text string) (opgraph.Word, error) {
	if ir.Callee(text) == ir.Null {
		return 0, nil
	}
	choices, names := t.Choices(), []string{string(ir.Null)}
	for _, f := range choices[min(1, len(choices)):] {
		if names = append(names, nameOf(f, choices)); text == names[len(names)-1] || text == string(f) {
			return f.Word(), nil
		}
	}
	return 0, fmt.Errorf("%q is no function of this type whose address the source takes; the choices are %s", text, strings.Join(names, ", "))
}

// callee writes a function that was converted from another type as its number.
func (o *output) callee(t ir.FunctionPointer, w opgraph.Word) {
	choices := t.Choices()
	switch i := slices.IndexFunc(choices, func(f ir.Callee) bool { return f.Word() == w }); {
	case w == 0:
		o.add("null")
	case i < 0:
		o.number(opgraph.U64, w)
	default:
		o.text = strconv.AppendQuote(o.text, nameOf(choices[i], choices))
	}
}
