package cloog

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// nameList is the names of one kind of variable, as a file gives them or else as they are made.
type nameList struct {
	given     []string
	count     int
	automatic func(index int) string
}

func parameterName(i int) string { return letter('M', 'Z', i, "p") }
func iteratorName(i int) string  { return letter('i', 'z', i, "i") }
func levelName(i int) string     { return fmt.Sprintf("c%d", i+1) }

func letter(first, last rune, i int, prefix string) string {
	if first+rune(i) > last {
		return fmt.Sprintf("%s%d", prefix, i+1)
	}
	return string(first + rune(i))
}

// lazily keeps the compiling of a pattern out of every command's start-up.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	identifier = lazily(`^[A-Za-z]\w{0,62}$`)
	// reserved matches the names that the printed code uses, the keywords of C, and macros that compilers define.
	reserved = lazily(`^(S\d+|scan(_floor|_ceil|_min|_max)?|` + strings.Join(strings.Fields(`abort alignas alignof asm auto bool break case
		char const constexpr continue default do double else enum extern false float for goto i386 if inline int linux long nullptr register
		restrict return short signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union unix
		unsigned void volatile while`), "|") + `)$`)
)

// identifiers returns a distinct C name for each variable, from index 1. A name that C cannot take becomes the automatic one.
func identifiers(lists []nameList) []string {
	names, taken := []string{""}, map[string]bool{}
	for _, list := range lists {
		for i := range list.count {
			name := list.automatic(i)
			if list.given != nil && identifier().MatchString(list.given[i]) {
				name = list.given[i]
			}
			for taken[name] || reserved().MatchString(name) {
				name += "_"
			}
			names, taken[name] = append(names, name), true
		}
	}
	return names
}
