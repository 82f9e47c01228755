// This file splits a pragma's text into its arguments.

package ir

import (
	"slices"
	"strings"
)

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
