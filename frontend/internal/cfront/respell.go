// Some constructs stand for plainer C. Once a reading has given the types, they are spelled as that C for one more,
// so that no later step meets them: variable arguments (variadic.go), computed gotos and ranges in designators.

package cfront

import (
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// respell reports whether it has changed the source, which it does only the first time.
func (u *Unit) respell() bool {
	if u.isRespelled || !u.mayNeedRespelling() {
		return false
	}
	u.isRespelled = true
	before := len(u.spellings)
	var nodes []cc.Node
	walk(u.syntax, func(n cc.Node) { nodes = append(nodes, n) })
	library, room := u.variadicLibrary(nodes), mostRepeatedBytes
	for _, function := range u.definitions {
		u.respellComputedGotos(function.CompoundStatement)
	}
	for _, n := range slices.Backward(nodes) { // what is copied has been respelled by then
		switch n := n.(type) {
		case *cc.DirectDeclarator:
			if !library[nameBefore(n)] {
				u.addArgumentsParameter(n.ParameterTypeList)
			}
		case *cc.DirectAbstractDeclarator:
			u.addArgumentsParameter(n.ParameterTypeList)
		case *cc.PostfixExpression:
			if n.Case == cc.PostfixExpressionCall && (u.isIndirect(n) || !library[calleeName(n)]) {
				u.gatherArguments(n)
			}
		case *cc.UnaryExpression:
			u.respellNextArgument(n)
		case *cc.InitializerList:
			room -= u.repeatForRange(n, room)
		}
	}
	return len(u.spellings) > before
}

// mayNeedRespelling saves most files a walk of their whole syntax.
func (u *Unit) mayNeedRespelling() bool {
	for i, t := range u.tokens {
		if (t.Text == "..." || t.Text == nextArgument) && !t.IsStandard() || t.Text == "goto" && u.text(i+1) == "*" || t.Text == "&&" && u.isLabel(i+1) {
			return true
		}
	}
	return false
}

// spelled returns what cc reads for the tokens from start up to end.
func (s *source) spelled(start, end int) string {
	var texts []string
	for i := start; i < end; i++ {
		texts = append(texts, s.spelling(i))
	}
	return strings.Join(texts, " ")
}

func (s *source) spelling(i int) string {
	if text, isRespelled := s.spellings[i]; isRespelled && s.tokens[i].Text != "" {
		return text
	}
	return s.tokens[i].Text
}

func (s *source) surround(i int, before, after string) {
	s.spellings[i] = before + s.spelling(i) + after
}

// spellAs gives the tokens from start up to end one text.
func (s *source) spellAs(start, end int, text string) {
	for i := start; i < end; i++ {
		s.spellings[i] = ""
	}
	s.spellings[start] = text
}

// labelTable is the array in predefined.h that the addresses of labels point into. It is no part of the kernel's data.
const labelTable = "__cgramap_labels"

// respellComputedGotos numbers the labels whose address a function takes, and sends each computed goto to one switch among them, which stands at the first.
// An address is that number as an offset in an array, so that it is a pointer, and two of them have a difference.
func (u *Unit) respellComputedGotos(body *cc.CompoundStatement) {
	var labels []string
	for _, n := range descendants[*cc.UnaryExpression](body) {
		if n.Case == cc.UnaryExpressionLabelAddr {
			if !slices.Contains(labels, n.Token2.SrcStr()) {
				labels = append(labels, n.Token2.SrcStr())
			}
			u.spellAs(u.indexOf(n.Token), u.indexOf(n.Token2)+1, fmt.Sprintf("((char *)__cgramap_labels + %d)", slices.Index(labels, n.Token2.SrcStr())+1))
		}
	}
	jumps := slices.DeleteFunc(descendants[*cc.JumpStatement](body), func(n *cc.JumpStatement) bool { return n.Case != cc.JumpStatementGotoExpr })
	cases := "default:"
	for i, label := range labels {
		cases += fmt.Sprintf(" case %d: goto %s;", i+1, label)
	}
	for i, jump := range jumps {
		dispatch := "goto __dispatch;"
		if i == 0 {
			u.surround(u.indexOf(body.Token), "", " int __target;")
			dispatch = "__dispatch: switch (__target) { " + cases + "; }"
		}
		u.spellAs(u.indexOf(jump.Token), u.indexOf(jump.Token2)+1, "{ __target = (const char *)(")
		u.spellings[u.indexOf(jump.Token3)] = fmt.Sprintf(
			`) - __cgramap_labels; __cgramap_check(__target - 1u >= %d, "this jumps to no label of its function"); %s }`, len(labels), dispatch)
	}
}

// mostRepeatedBytes bounds the text that the ranges of one file stand for.
const mostRepeatedBytes = 1 << 20

// repeatForRange writes an initialiser whose designator is a range once for each element, and returns the length of that text.
// It leaves one that has a side effect, which happens once, or whose text exceeds the room. cc takes a range only as the first designator.
func (u *Unit) repeatForRange(item *cc.InitializerList, room int) int {
	if item.Designation == nil || item.Designation.DesignatorList.Designator.Case != cc.DesignatorIndex2 ||
		slices.ContainsFunc(leafInitializers(item.Initializer), func(leaf *cc.Initializer) bool { return hasEffect(leaf.AssignmentExpression) }) {
		return 0
	}
	d := item.Designation.DesignatorList.Designator
	end := operandEnd(u.tokens, u.indexOf(d), ",")
	low, high, rest := u.integerValue(d.ConstantExpression), u.integerValue(d.ConstantExpression2), u.spelled(u.indexOf(d.Token3)+1, end)
	if low == nil || high == nil || uint64(high.Word-low.Word) >= uint64(max(room, 0)/len(rest+"[],")) {
		return 0
	}
	var copies []string
	for index := low.Word; index <= high.Word; index++ {
		copies = append(copies, fmt.Sprintf("[%d]%s", uint64(index), rest))
	}
	u.spellAs(u.indexOf(d), end, strings.Join(copies, ","))
	return len(u.spelling(u.indexOf(d)))
}
