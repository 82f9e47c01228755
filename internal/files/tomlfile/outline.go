// This file makes one pass over the text before the library does. The library keeps the places of keys
// private, and has no limits: it recurses into brackets, and takes time with the square of a key's parts.

package tomlfile

import (
	"regexp"
	"slices"
	"strings"

	"cgramap/internal/diag"
)

const (
	maxBytes   = 2 << 20
	maxNesting = 16 // of brackets, and of a key's parts
)

// Key is a path of keys, from the top of a file.
type Key []string

// SplitKey reads a dotted key, and puts it in lower case.
func SplitKey(dotted string) Key {
	var parts Key
	for part := range strings.SplitSeq(dotted, ".") {
		parts = append(parts, strings.ToLower(strings.Trim(part, " \t\"'")))
	}
	return parts
}

// With returns a longer key, and leaves k as it is.
func (k Key) With(parts ...string) Key { return append(slices.Clip(k), parts...) }

func (k Key) String() string { return strings.Join(k, ".") }

// Shared returns how many parts k and another begin with alike.
func (k Key) Shared(other Key) int {
	n := 0
	for n < min(len(k), len(other)) && strings.EqualFold(k[n], other[n]) {
		n++
	}
	return n
}

// statement is a table's header, or a line that sets a key.
type statement struct {
	key  Key
	line int
}

// LineOf returns the first line after another that holds the most of a key's path, or 0.
func (d *Document) LineOf(afterLine int, key Key) (line int) {
	key = SplitKey(key.String())
	longest := 0
	for _, s := range d.statements {
		if shared := s.key.Shared(key); shared > longest && s.line > afterLine {
			longest, line = shared, s.line
		}
	}
	return line
}

var stringOrComment = regexp.MustCompile(`^(?:#.*|"""(?s:\\.|[^\\])*?"{3,5}|'''(?s:.)*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*')`)

// outline lists the statements. What is not TOML it leaves for the library to refuse.
// It returns the text with blanks for comments, in which the library would take only UTF-8.
func (d *Document) outline() (string, *diag.Error) {
	file, text := d.File, d.Text
	if len(text) > maxBytes {
		return "", diag.Errorf(diag.Pos{File: file}, "the file is larger than the limit of %d MB for TOML", maxBytes>>20)
	}
	var table Key
	blanked := []byte(text)
	line, lineStart, depth, dots, inValue := 1, 0, 0, 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '#', '"', '\'':
			skipped := stringOrComment.FindString(text[i:])
			if skipped == "" {
				return string(blanked), nil
			}
			if text[i] == '#' {
				copy(blanked[i:], strings.Repeat(" ", len(skipped)))
			}
			i, line = i+len(skipped)-1, line+strings.Count(skipped, "\n")
		case '\n':
			line, lineStart, dots, inValue = line+1, i+1, 0, depth > 0
		case '.':
			dots++
		case ',':
			dots = 0
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; !inValue {
				table, inValue = SplitKey(strings.TrimLeft(text[lineStart:i], " \t[")), true
				d.statements = append(d.statements, statement{table, line})
			}
		case '=':
			if dots = 0; !inValue {
				d.statements, inValue = append(d.statements, statement{table.With(SplitKey(text[lineStart:i])...), line}), true
			}
		}
		if max(depth, dots) > maxNesting {
			return "", diag.Errorf(diag.Pos{File: file, Line: line}, "lists, tables or dotted keys nest deeper than the limit of %d", maxNesting)
		}
	}
	return string(blanked), nil
}
