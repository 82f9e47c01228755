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
	if len(moved) == 0 || p.spellings[len(p.tokens)] != "" {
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
	}
	specifiers, isPlain := p.plainSpecifiers(start, ends[0])
	canSplit, isBitField := len(ends) == 1 || isPlain, operandEnd(p.tokens, start, ":") < len(p.tokens)
	isAlignedTwice := slices.ContainsFunc(texts, func(text string) bool { return strings.Count(text, "aligned") > 1 })
	if !strings.Contains(strings.Join(texts, ""), "packed") && (!canSplit || isBitField || isAlignedTwice) {
		return // cc would lose or refuse it at the end
	} else if !canSplit {
		p.faults = append(p.faults, &fault{misplaced(p.tokens[moved[0]].Pos(), "packed"), moved[0]})
		return
	}
	for _, i := range moved {
		p.spellings[i] = ""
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
	if p.text(stop) == "(" || p.text(stop) == "{" || strings.Contains(joined(p.tokens[start:stop]), "vector_size") {
		return "", false
	}
	if p.text(stop) != "*" { // the last word is the name
		stop--
		for stop > start && p.tokens[stop].Kind == layoutKind {
			stop--
		}
	}
	words := slices.DeleteFunc(slices.Clone(p.tokens[start:max(start, stop)]), func(t cpp.Token) bool { return t.Kind == layoutKind })
	return joined(words), stop > start && !slices.Contains(typeWords, p.text(stop))
}
