// A function with a variable number of arguments gets one more parameter, which points to an array of them. Each element has a
// field for each kind of argument, and says which it holds. So va_arg is a load, which can test its type. The types are in predefined.h.

package cfront

import (
	"fmt"
	"regexp"
	"slices"

	"modernc.org/cc/v4"
)

// nextArgument is the function that va_arg calls until it is respelled.
const nextArgument = "__cgramap_next_argument"

// argumentKind is the field that holds an argument, after C's promotions.
type argumentKind uint8

const (
	noArgument argumentKind = iota // it ends the array
	integerArgument
	wideArgument // a pointer to a function too
	realArgument
	pointerArgument
	copiedArgument // the pointer leads to a copy, of a struct or the like
)

// argumentFields gives each kind's field, and the zeros before and after it in an element's initialiser. Leaving those out would cost a loop.
var argumentFields = [...]struct{ name, before, after string }{
	integerArgument: {"integer", "", ", 0, 0, 0"},
	wideArgument:    {"wide", "0, (long)", ", 0, 0"},
	realArgument:    {"real", "0, 0, ", ", 0"},
	pointerArgument: {"pointer", "0, 0, 0, (void *)", ""},
	copiedArgument:  {"pointer", "0, 0, 0, ", ""},
}

func argumentKindOf(ct cc.Type) argumentKind {
	switch {
	case isFunctionPointer(ct), cc.IsIntegerType(ct) && ct.Size() == 8:
		return wideArgument
	case cc.IsIntegerType(ct) && ct.Size() < 8:
		return integerArgument
	case ct.Kind() == cc.Float || ct.Kind() == cc.Double:
		return realArgument
	case ct.Kind() == cc.Ptr || ct.Kind() == cc.Array:
		return pointerArgument
	}
	return copiedArgument
}

// nameBefore returns the name that a list of parameters follows, or "".
func nameBefore(n *cc.DirectDeclarator) string {
	if n.ParameterTypeList == nil || n.DirectDeclarator.Case != cc.DirectDeclaratorIdent {
		return ""
	}
	return n.DirectDeclarator.Token.SrcStr()
}

// formatted matches the functions of stdio.h that old code declares for itself.
var formatted = regexp.MustCompile(`^(f|s|sn)?(printf|scanf)$`)

// variadicLibrary returns the names of the library's functions that the unit does not define. Those keep their arguments.
func (u *Unit) variadicLibrary(nodes []cc.Node) map[string]bool {
	names := map[string]bool{}
	for _, n := range nodes {
		if d, ok := n.(*cc.DirectDeclarator); ok && nameBefore(d) != "" && u.defined[nameBefore(d)] == nil {
			names[nameBefore(d)] = names[nameBefore(d)] || u.token(d.DirectDeclarator).IsStandard() || formatted.MatchString(nameBefore(d))
		}
	}
	return names
}

func (u *Unit) addArgumentsParameter(list *cc.ParameterTypeList) {
	if list != nil && list.Case == cc.ParameterTypeListVar {
		u.surround(u.indexOf(list.Token2), "struct __cgramap_argument *__arguments, ", "")
	}
}

// gatherArguments makes a compound literal of a call's variable arguments.
func (u *Unit) gatherArguments(call *cc.PostfixExpression) {
	function, args := functionTypeOf(call.PostfixExpression.Type()), arguments(call)
	if function == nil || !function.IsVariadic() || len(args) < len(parameters(function)) {
		return
	}
	separators := []int{u.indexOf(call.Token)}
	for range args {
		separators = append(separators, operandEnd(u.tokens, separators[len(separators)-1]+1, ","))
	}
	if slices.Max(separators) != u.indexOf(call.Token2) {
		return
	}
	pending := ", (struct __cgramap_argument[]){" // what goes before the next element
	for i := len(parameters(function)); i < len(args); i++ {
		kind := argumentKindOf(args[i].Type())
		opening, closing := "(", ")"
		if kind == copiedArgument {
			opening, closing = "(__typeof__("+u.spelled(separators[i]+1, separators[i+1])+")[1]){", "}"
		}
		u.spellings[separators[i]] = fmt.Sprintf("%s{%d, %s%s", pending, kind, argumentFields[kind].before, opening)
		pending = closing + argumentFields[kind].after + "}, "
	}
	u.surround(u.indexOf(call.Token2), fmt.Sprintf("%s{%d, 0, 0, 0, 0}}", pending, noArgument), "")
}

func hasGatheredArguments(call *cc.PostfixExpression) bool {
	args := arguments(call)
	if len(args) == 0 {
		return false
	}
	array, isArray := args[len(args)-1].Type().Undecay().(*cc.ArrayType)
	if !isArray {
		return false
	}
	element, isStruct := array.Elem().(*cc.StructType)
	return isStruct && new(element.Tag()).SrcStr() == "__cgramap_argument"
}

// respellNextArgument makes a load of *(type *)__cgramap_next_argument(list), which is what va_arg expands to.
func (u *Unit) respellNextArgument(n *cc.UnaryExpression) {
	cast, isCast := n.CastExpression.(*cc.CastExpression)
	if !isCast || n.Case != cc.UnaryExpressionDeref {
		return
	}
	call, isCall := cast.CastExpression.(*cc.PostfixExpression)
	if !isCall || calleeName(call) != nextArgument {
		return
	}
	kind := argumentKindOf(n.Type())
	if kind != copiedArgument {
		u.spellings[u.indexOf(n.Token)], u.spellings[u.indexOf(cast.Token2)-1] = "", ""
	}
	u.spellings[u.indexOf(call)] = "({ struct __cgramap_list *__list = "
	u.surround(u.indexOf(call.Token2), "", fmt.Sprintf(`; struct __cgramap_argument *__argument = __list->arguments + __list->next++;`+
		` __cgramap_check(__argument->kind != %d, "va_arg reads an argument of another type, or one that the call does not pass"); __argument->%s; })`, kind, argumentFields[kind].name))
}
