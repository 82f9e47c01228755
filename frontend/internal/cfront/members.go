// This file moves the attributes of a struct's members to just before a ;, the one place where cc binds them as gcc does.

package cfront

import (
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront/cpp"
)

// placeAttributes rewrites the declaration of members that runs from start to the ; that comes next. Several members get a declaration each.
func (p *preparation) placeAttributes(start int) {
	var ends []int // of each declarator
	for i := start; i < len(p.tokens); i = ends[len(ends)-1] + 1 {
		ends = append(ends, operandEnd(p.tokens, i, ","))
	}
	moved := p.memberAttributes(start)
	isPacked := slices.ContainsFunc(moved, func(i int) bool { return strings.Contains(p.text(i), "packed") })
	if len(moved) == 0 || p.spellings[len(p.tokens)] != "" || !isPacked && (len(moved) > 1 || len(ends) > 1 || operandEnd(p.tokens, start, ":") < len(p.tokens)) {
		return
	}
	texts := make([]string, len(ends))
	for _, i := range moved {
		member, _ := slices.BinarySearch(ends, i)
		isOfAll := member == 0 && slices.ContainsFunc(p.tokens[i:ends[0]], func(t cpp.Token) bool { return t.Kind != layoutKind })
		for k := range texts {
			if isOfAll || k == member {
				texts[k] += " " + p.text(i)
			}
		}
		p.tokens[i].Text = ""
	}
	specifiers, isPlain := p.plainSpecifiers(start, ends[0])
	if len(ends) > 1 && !isPlain {
		p.faults = append(p.faults, &fault{misplaced(p.tokens[moved[0]].Pos(), "packed"), moved[0]})
		return
	}
	for k, end := range ends {
		p.spellings[end] = texts[k] + ";"
		if end < len(p.tokens) {
			p.spellings[end] += specifiers
		}
	}
}

// memberAttributes returns the attributes from start on that belong to a member, and not to a type.
func (p *preparation) memberAttributes(start int) (found []int) {
	before := ""
	for i := start; i < len(p.tokens); i++ {
		if t := p.tokens[i]; t.Kind == layoutKind {
			if !slices.Contains([]string{"struct", "union", "enum", "}", "*"}, before) && !strings.Contains(t.Text, "vector_size") {
				found = append(found, i)
			}
		} else if before = t.Text; nesting(t.Text) > 0 {
			i = operandEnd(p.tokens, i+1) - 1
		}
	}
	return found
}

// plainSpecifiers returns the words before the first declarator, if that is a name with only stars, lengths or a width around it.
func (p *preparation) plainSpecifiers(start, end int) (string, bool) {
	stop := start
	for stop < end && (p.tokens[stop].Kind == cpp.Identifier || p.tokens[stop].Kind == layoutKind) {
		stop++
	}
	if p.text(stop) == "(" || p.text(stop) == "{" {
		return "", false
	}
	if p.text(stop) != "*" { // the last word is the name
		stop--
		for stop > start && p.tokens[stop].Kind == layoutKind {
			stop--
		}
	}
	return joined(p.tokens[start:max(start, stop)]), stop > start && !slices.Contains(typeWords, p.text(stop))
}
