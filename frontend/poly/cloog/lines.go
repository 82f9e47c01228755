package cloog

import (
	"errors"
	"strconv"
	"strings"

	"cgramap/internal/diag"
)

// lines reads a file's lines, without comments and blank ones. After the first fault it reads nothing, and gives zeros.
type lines struct {
	at    diag.Pos // of the line last read
	rest  string
	read  int
	fault *diag.Error
}

// fail records a fault at the line last read, unless there is an earlier one.
func (l *lines) fail(hint, format string, args ...any) {
	if l.fault == nil {
		l.fault = diag.Errorf(l.at, format, args...).WithHint("%s", hint)
	}
}

// next returns the words of the next line, or nil at the end.
func (l *lines) next() []string {
	for l.rest != "" && l.fault == nil {
		var line string
		line, l.rest, _ = strings.Cut(l.rest, "\n")
		line, _, _ = strings.Cut(line, "#")
		l.read++
		if words := strings.Fields(line); len(words) > 0 {
			l.at.Line = l.read
			return words
		}
	}
	return nil
}

func (l *lines) atEnd() bool {
	ahead := *l
	return ahead.next() == nil
}

// words returns the next line, which must hold what is named.
func (l *lines) words(what string) []string {
	words := l.next()
	if words == nil {
		l.fail("add it, or check the counts above", "the file ends before %s", what)
	}
	return words
}

// numbers returns the integers with which the next line starts. Words after them are a comment.
func (l *lines) numbers(what string) []int64 {
	var numbers []int64
	for _, word := range l.words(what) {
		n, err := strconv.ParseInt(word, 10, 64)
		if errors.Is(err, strconv.ErrRange) || n > largest || n < -largest {
			l.fail("scale the constraint down", "%.40s is outside the limit of ±2^62", word)
		} else if len(numbers) == 0 && strings.ContainsAny(word[:1], "{[") {
			l.fail("write it as a matrix", "%s is in isl's notation, which is not supported", what)
		} else if err != nil && (len(numbers) == 0 || strings.ContainsAny(word[:1], "0123456789+-.")) {
			l.fail("write integers with blanks between them; a comment starts with #", "expected %s, and found %.40q", what, word)
		}
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// exactly returns a line of n integers.
func (l *lines) exactly(n int, what string) []int64 {
	numbers := l.numbers(what)
	if len(numbers) != n {
		l.fail("check this line, and the counts above it", "expected %s for %s, and found %d", diag.Count(n, "number"), what, len(numbers))
	}
	if l.fault != nil {
		return make([]int64, n)
	}
	return numbers
}

// count checks a number of things against its limits.
func (l *lines) count(n int64, least, most int, what string) int {
	if n < int64(least) || n > int64(most) {
		l.fail("see the format and its limits in docs/guide/loops.md", "%s is %d, and must be from %d to %d", what, n, least, most)
	}
	if l.fault != nil {
		return least
	}
	return int(n)
}
